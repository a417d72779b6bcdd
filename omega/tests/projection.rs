//! Projection, gist and implication, against trying every point.

#![cfg(feature = "sat")]

mod common;

use common::dice::{Dice, Tally, for_all, points};
use common::expr::Cond;
use common::{Rows, ints, words};
use omega::{Formula, Limits, Outcome, Solver, System, Validity, Var};
use std::collections::BTreeSet;

const REACH: i64 = 3;
const NAMES: [&str; 5] = ["a", "b", "c", "d", "e"];

fn cube(vars: usize) -> Formula {
    Formula::all((0..vars).map(|at| Var::at(at).within(-REACH..=REACH)))
}

/// One to three of the variables, but not all.
fn choose(dice: &mut Dice, vars: usize) -> Vec<Var> {
    let mut kept: Vec<Var> = (0..vars).map(Var::at).collect();
    dice.shuffle(&mut kept);
    kept.truncate(1 + dice.below(3.min(vars - 1)));
    kept
}

fn project(system: &System, kept: &[Var]) -> Formula {
    let shadow = Solver::new(Limits::default().steps(2_000_000_000)).project(system, kept);
    shadow.unwrap_or_else(|stop| panic!("{stop}: {} onto {kept:?}", system.formula().named(&NAMES)))
}

/// Hidden variables get a value that no box has, so a shadow that uses one is found out.
fn holds(shadow: &Formula, kept: &[Var], values: &[i64]) -> bool {
    let mut point = [1000; 5];
    kept.iter().zip(values).for_each(|(var, value)| point[var.index()] = *value);
    shadow.evaluate(&ints(&point)).unwrap()
}

/// No piece of the union, and no constraint of a piece, can go without changing it in the context.
fn assert_irredundant(union: &Formula, context: &Formula) {
    let pieces = if let Formula::Or(pieces) = union { pieces.to_vec() } else { vec![union.clone()] };
    for (at, piece) in pieces.iter().enumerate().filter(|(_, piece)| !matches!(piece, Formula::Const(_))) {
        let parts = if let Formula::And(parts) = piece { parts.to_vec() } else { vec![piece.clone()] };
        let widened = (0..parts.len()).map(|gone| Formula::all([&parts[..gone], &parts[gone + 1..]].concat()));
        for replacement in widened.chain([false.into()]) {
            let changed = Formula::any([&pieces[..at], &[replacement], &pieces[at + 1..]].concat());
            let [before, after] = [union.clone(), changed].map(|formula| formula.and(context.clone()));
            let answer = Solver::default().equivalent(&before, &after);
            assert!(matches!(answer, Validity::Fails(_)), "{} is {}", before.named(&NAMES), after.named(&NAMES));
        }
    }
}

/// The system lies in the cube, and `is_in` tells its points. Returns whether it has any.
fn assert_exact(system: &System, kept: &[Var], is_in: impl Fn(&[i64]) -> bool) -> bool {
    let inside = points(&vec![-REACH..=REACH; system.var_count()]).into_iter().filter(|point| is_in(point));
    let expected: BTreeSet<Vec<i64>> =
        inside.map(|point| kept.iter().map(|var| point[var.index()]).collect()).collect();
    let shadow = project(system, kept);
    let window = points(&vec![-REACH - 2..=REACH + 2; kept.len()]);
    let found: BTreeSet<Vec<i64>> = window.into_iter().filter(|values| holds(&shadow, kept, values)).collect();
    assert_eq!(found, expected, "{} onto {kept:?} gave {}", system.formula().named(&NAMES), shadow.named(&NAMES));
    assert_irredundant(&shadow, &true.into());
    !expected.is_empty()
}

#[test]
fn bounded_rows_project_exactly() {
    let mut tally = Tally::default();
    for_all(300, |dice| {
        let (vars, size) = (2 + dice.below(3), dice.pick(&[2, 5, 9]));
        let rows = Rows::random(dice, vars, size).boxed(REACH);
        tally.add(assert_exact(&rows.system(), &choose(dice, vars), |point| rows.holds(point)));
    });
    tally.assert_mixed();
}

#[test]
fn bounded_formulas_project_exactly() {
    for_all(200, |dice| {
        let vars = 2 + dice.below(2);
        let cond = Cond::All(dice.list(1..=2, |dice| Cond::random(dice, vars, 2, true)));
        assert_exact(&System::from(&cond.formula().and(cube(vars))), &choose(dice, vars), |point| cond.holds(point));
    });
}

/// No box holds the hidden values, so the solver looks for them at each value of the kept variables.
#[test]
fn unbounded_systems_project_exactly() {
    let mut tally = Tally::default();
    for_all(300, |dice| {
        let vars = 2 + dice.below(3);
        let mut system = Rows::random(dice, vars, 4).system();
        if dice.one_in(3) {
            system.require(Cond::random(dice, vars, 1, false).formula());
        }
        let kept = choose(dice, vars);
        let shadow = project(&system, &kept);
        for _ in 0..30 {
            let reach = dice.pick(&[2, 6, 1000]);
            let values: Vec<i64> = kept.iter().map(|_| dice.int(-reach..=reach)).collect();
            let mut fixed = system.clone();
            kept.iter().zip(&values).for_each(|(var, value)| fixed.require(var.equals(*value)));
            let expected = fixed.solve().decided().unwrap().is_some();
            assert_eq!(holds(&shadow, &kept, &values), expected, "{}", fixed.formula().named(&NAMES));
            tally.add(expected);
        }
        assert_irredundant(&shadow, &true.into());
    });
    tally.assert_mixed();
}

#[test]
fn the_sizes_of_loops_project_exactly() {
    for_all(150, |dice| {
        let [i, j, k, n, m] = [0, 1, 2, 3, 4].map(Var::at);
        let rows = Rows::random(dice, 3, 9).boxed(REACH);
        let mut system = rows.system();
        let limits = [i.less_than(n), (j + k).less_than(m), (2 * k).at_most(n + m), n.at_least(-5), m.at_least(-5)];
        system.require(Formula::all(limits));
        let shadow = project(&system, &[n, m]);
        let inside: Vec<_> = points(&vec![-REACH..=REACH; 3]).into_iter().filter(|point| rows.holds(point)).collect();
        for sizes in points(&vec![-6..=8; 2]) {
            let fits = |p: &Vec<i64>| p[0] < sizes[0] && p[1] + p[2] < sizes[1] && 2 * p[2] <= sizes[0] + sizes[1];
            let expected = sizes.iter().all(|size| *size >= -5) && inside.iter().any(fits);
            assert_eq!(holds(&shadow, &[n, m], &sizes), expected, "{rows:?} at {sizes:?}");
        }
    });
}

#[test]
fn a_gist_agrees_in_its_context_and_says_no_more() {
    for_all(200, |dice| {
        let (cond, context) = (Cond::random(dice, 2, 2, false), Cond::random(dice, 2, 1, false));
        let gist = Solver::default().gist(&cond.formula(), &context.formula()).unwrap();
        for point in points(&[-7..=7, -7..=7]).iter().filter(|point| context.holds(point)) {
            assert_eq!(gist.evaluate(&ints(point)), Some(cond.holds(point)), "{cond:?} given {context:?}");
        }
        assert_irredundant(&gist, &context.formula());
    });
}

#[test]
fn implication_and_equivalence_equal_enumeration() {
    let mut tally = Tally::default();
    for_all(400, |dice| {
        let (a, b) = (Cond::random(dice, 2, 2, true), Cond::random(dice, 2, 2, true));
        let [first, second] = [&a, &b].map(|cond| cond.formula().and(cube(2)));
        let all = points(&vec![-REACH..=REACH; 2]);
        let mut judge = |answer: Validity, refutes: &dyn Fn(&Vec<i64>) -> bool| {
            tally.add(answer == Validity::Holds);
            match answer {
                Validity::Holds => assert!(!all.iter().any(refutes), "{a:?} and {b:?}"),
                Validity::Fails(model) => assert!(refutes(&words(model.values())), "{a:?} and {b:?}"),
                Validity::Unknown(stop) => panic!("{stop}"),
            }
        };
        judge(Solver::default().implies(&first, &second), &|point| a.holds(point) && !b.holds(point));
        judge(Solver::default().equivalent(&first, &second), &|point| a.holds(point) != b.holds(point));
    });
    tally.assert_mixed();
}

fn pieces(union: &Formula) -> usize {
    if let Formula::Or(pieces) = union { pieces.len() } else { 1 }
}

#[test]
fn unequal_tiles_project_to_one_piece() {
    let [x, y, p, q] = [0, 1, 2, 3].map(Var::at);
    for_all(60, |dice| {
        let [a, b, c] = [(); 3].map(|()| dice.pick(&[2, 3, 7, 24, 64, 128, 512]));
        let rows = [(a * p).at_most(x), (x + y - b * p).at_most(c * q), (c * q).at_most(y - x + 256)];
        let shadow =
            Solver::new(Limits::default().steps(100_000)).project(&(&Formula::all(rows)).into(), &[x, y]).unwrap();
        assert_eq!(pieces(&shadow), 1, "{}", shadow.named(&NAMES));
        for _ in 0..100 {
            let (i, j) = (dice.int(-600..=600), dice.int(-600..=600));
            let expected = (-400..=400).any(|p| a * p <= i && i + j - b * p <= c * (j - i + 256).div_euclid(c));
            assert_eq!(holds(&shadow, &[x, y], &[i, j]), expected, "{} at {i}, {j}", shadow.named(&NAMES));
        }
    });
}

#[test]
fn modular_layouts_project_exactly_to_few_pieces() {
    let [bag, slot, plane, row, column] = [0, 1, 2, 3, 4].map(Var::at);
    for_all(20, |dice| {
        let (side, planes, step, slots) =
            (dice.pick(&[5, 7, 11]), dice.int(2..=5), dice.int(1..=40), dice.pick(&[128, 512]));
        let place = |b: i64, p: i64, r: i64, c: i64| (side * side * p + 2 * side * r + 2 * c + step * b) % slots;
        let address = side * side * plane + 2 * side * row + 2 * column + step * bag;
        let ranges = [0..=3, 0..=planes - 1, 0..=side / 2, 0..=side / 2];
        let block = [bag, plane, row, column].into_iter().zip(ranges.clone()).map(|(var, range)| var.within(range));
        let system = System::from(&Formula::all(block).and(slot.equals(address.modulo(slots).unwrap())));
        for kept in [&[bag, slot][..], &[slot]] {
            let shadow = Solver::new(Limits::default().steps(200_000_000)).project(&system, kept).unwrap();
            let cell = |it: Vec<i64>| [it[0], place(it[0], it[1], it[2], it[3])][2 - kept.len()..].to_vec();
            let window = points(&[-1..=4, -1..=slots][2 - kept.len()..]);
            let found: BTreeSet<_> = window.into_iter().filter(|values| holds(&shadow, kept, values)).collect();
            assert_eq!(found, points(&ranges).into_iter().map(cell).collect(), "{}", shadow.named(&NAMES));
            assert!(pieces(&shadow) <= 24, "{}", shadow.named(&NAMES));
        }
    });
}

#[test]
fn steep_rows_project_within_a_budget() {
    let ge = [[0, 5, 0, 13, 9, 9], [0, -5, 0, -13, -9, 19], [0, 26, 0, 21, 0, 12], [20, -2, 8, -12, 21, 51]];
    let system = Rows { vars: 5, eq: Vec::new(), ge: ge.map(Vec::from).into() }.system();
    let shadow = Solver::new(Limits::default().steps(50_000_000)).project(&system, &[0, 1, 2].map(Var::at)).unwrap();
    assert_eq!(System::from(&system.formula().and(!shadow)).solve(), Outcome::Unsat);
}

#[cfg(feature = "text")]
#[test]
fn written_sets_read_back() {
    use omega::IslSet;
    for_all(200, |dice| {
        let (cond, vars) = (Cond::random(dice, 4, 2, true), [0, 1, 2].map(Var::at));
        let shadow = project(&System::from(&Cond::random(dice, 4, 1, false).formula()), &vars);
        let names = dice.pick(&[["n", "i", "i'"], ["θ", "_0", "Floor"], ["", "exists", "a'b"]]);
        for formula in [shadow, cond.formula().substitute(|var| vars[var.index() % 3].into())] {
            let text = IslSet::write(&formula, &names, &vars[..1], &vars[1..]);
            let set = IslSet::parse(&text).unwrap_or_else(|error| panic!("{text}: {error}"));
            assert_eq!((set.params(), set.system().var_count()), (&vars[..1], 3), "{text}");
            assert_eq!(Solver::default().equivalent(&formula, &set.system().formula()), Validity::Holds, "{text}");
        }
    });
}
