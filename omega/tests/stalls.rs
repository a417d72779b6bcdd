//! Kinds of problem that take the plain methods exponential time or memory. Each must end within an allowance of steps.

mod common;

use common::dice::{Dice, Tally, for_all};
use common::{Rows, certified, words};
use omega::{Limits, Outcome, Solver};

fn solver(steps: u64) -> Solver {
    Solver::new(Limits::default().steps(steps))
}

/// Dense equalities that a point with two digits satisfies.
fn planted(dice: &mut Dice, vars: usize, equalities: usize) -> Rows {
    // The tape of the dice is too short for a matrix.
    let mut state = dice.int(1..=1 << 30);
    let mut draw = |count: i64| {
        state = state * 48_271 % 2_147_483_647;
        state % count
    };
    let point = Vec::from_iter((0..vars).map(|_| draw(100)));
    let eq = (0..equalities).map(|_| {
        let row = Vec::from_iter((0..vars).map(|_| draw(19) - 9));
        let value: i64 = row.iter().zip(&point).map(|(a, x)| a * x).sum();
        [row, vec![-value]].concat()
    });
    Rows { vars, eq: eq.collect(), ge: Vec::new() }
}

#[test]
fn dense_equalities_get_small_models() {
    for_all(12, |dice| {
        let vars = dice.pick(&[8, 12, 20, 30]);
        let equalities = dice.pick(&[vars / 2, vars - 2, vars - 1]);
        let rows = planted(dice, vars, equalities);
        let Outcome::Sat(model) = solver(200_000_000).solve(&rows.system()) else { panic!("{rows:?}") };
        assert!(words(model.values()).iter().all(|value| value.abs() < 1000), "{model:?}");
    });
}

#[test]
fn dense_equalities_have_certificates() {
    let mut tally = Tally::default();
    for_all(150, |dice| {
        let (vars, spare) = (dice.int(7..=10) as usize, dice.int(-1..=3));
        let mut rows = planted(dice, vars, (vars as i64 - spare) as usize);
        rows.eq[0][vars] += dice.pick(&[0, 1]);
        let rows = if dice.one_in(2) { rows.boxed(dice.pick(&[60, 99])) } else { rows };
        tally.add(certified(&mut solver(200_000_000), &rows).expect("the steps are enough"));
    });
    tally.assert_mixed();
}

#[test]
fn congruences_of_one_variable_equal_enumeration() {
    let mut tally = Tally::default();
    for_all(500, |dice| {
        let (first, last) = (dice.int(-50..=0), dice.int(1..=200));
        let (near, count) = (dice.pick(&[first - 1, first, 1, last, last + 1]), dice.int(4..=6) as usize);
        let slabs = dice.list(count..=count, |dice| (dice.int(2..=40), dice.pick(&[0, 0, 1])));
        let row = |cells: &[(usize, i64)]| {
            Vec::from_iter((0..count + 2).map(|at| cells.iter().find(|it| it.0 == at).map_or(0, |it| it.1)))
        };
        let mut ge = vec![row(&[(0, 1), (count + 1, -first)]), row(&[(0, -1), (count + 1, last)])];
        for (at, (modulus, width)) in (1..).zip(&slabs) {
            ge.push(row(&[(0, 1), (at, -modulus), (count + 1, -near)]));
            ge.push(row(&[(0, -1), (at, *modulus), (count + 1, near + width)]));
        }
        let expected =
            (first..=last).any(|x| slabs.iter().all(|(modulus, width)| (x - near).rem_euclid(*modulus) <= *width));
        let rows = Rows { vars: count + 1, eq: Vec::new(), ge };
        assert_eq!(certified(&mut solver(10_000_000), &rows), Some(expected), "{rows:?}");
        tally.add(expected);
    });
    tally.assert_mixed();
}

#[cfg(feature = "sat")]
mod choices {
    use super::*;
    use common::dice::points;
    use common::ints;
    use omega::{Formula, System, Term, Var};

    #[test]
    fn the_digits_of_a_word_add_up_to_it() {
        for (base, digits) in [(2_i64, 16), (2, 30), (4, 8)] {
            let word = Var::at(0);
            let share = |place: i64| {
                let digit = Term::from(word).floor_div(place).unwrap().modulo(base).unwrap();
                (1..base).map(move |least| Term::select(digit.at_least(least), place, 0))
            };
            let sum: Term = (0..digits).flat_map(|at| share(base.pow(at))).sum();
            let claim = word.within(0..=base.pow(digits) - 1).and(word.differs_from(sum));
            assert_eq!(
                solver(100_000_000).solve(&System::from(&claim)),
                Outcome::Unsat,
                "{digits} digits in base {base}"
            );
        }
    }

    #[test]
    fn a_count_of_large_values_is_bounded_by_their_sum() {
        let vars = Vec::from_iter((0..40).map(Var::at));
        let count: Term = vars.iter().map(|x| Term::select(x.at_least(6), 1, 0)).sum();
        let mut system = System::from(&Formula::all(vars.iter().map(|x| x.within(0..=9))));
        system.require(count.at_least(20).and(vars.iter().sum::<Term>().less_than(120)));
        assert_eq!(solver(10_000_000).solve(&system), Outcome::Unsat);
    }

    #[test]
    fn sums_of_choices_equal_enumeration() {
        let (all, mut tally) = (points(&[-2..=3, 0..=1, 0..=1]), Tally::default());
        let [x, y, z] = [0, 1, 2].map(Var::at);
        for_all(1500, |dice| {
            let comparison = |dice: &mut Dice| {
                let term =
                    dice.pick(&[x.into(), y.into(), z.into(), x - 2 * y, y + z, Term::from(x).modulo(2).unwrap()]);
                let bound = dice.int(-3..=3);
                dice.pick(&[term.at_least(bound), term.at_most(bound), term.equals(bound), term.differs_from(bound)])
            };
            let choices = dice.list(1..=4, |dice| {
                let parts = dice.list(1..=3, comparison);
                let condition = if dice.one_in(3) { Formula::any(parts) } else { Formula::all(parts) };
                Term::select(condition, dice.int(-2..=2), dice.int(-2..=2))
            });
            let claim = choices.into_iter().sum::<Term>().equals(x + dice.int(-4..=4));
            let expected = all.iter().any(|point| claim.evaluate(&ints(point)) == Some(true));
            let system = System::from(&Formula::all([x.within(-2..=3), y.within(0..=1), z.within(0..=1), claim]));
            assert_eq!(system.solve().decided().unwrap().is_some(), expected, "{:?}", system.formula());
            tally.add(expected);
        });
        tally.assert_mixed();
    }
}

/// Several choices on each of 24 variables add up to the variable itself.
#[test]
#[cfg(feature = "sat")]
fn staircases_of_choices_are_not_tried_in_turn() {
    use omega::{Evidence, System, Term, Var};
    let spellings: [fn(Var) -> Term; 3] = [
        |b| Term::select(b.at_least(1), 1, 0) + Term::select(b.at_least(2), 1, 0),
        |b| Term::select(b.equals(0), 0, Term::select(b.equals(1), 1, 2)),
        |b| Term::select(b.equals(0).or(b.equals(2)), 0, 1) + Term::select(b.equals(2), 2, 0),
    ];
    for spelling in spellings {
        let (mut system, vars) = (System::new(), || (0..24).map(Var::at));
        vars().for_each(|b| system.require(b.within(0..=2)));
        system.require(vars().map(spelling).sum::<Term>().differs_from(vars().sum::<Term>()));
        assert_eq!(solver(50_000_000).solve(&system), Outcome::Unsat);
        assert!(matches!(solver(500_000_000).certify(&system), Evidence::Unsat(_)));
    }
}
