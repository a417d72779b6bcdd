//! Random formulas, optima and cores against brute force in a box.

#![cfg(feature = "sat")]

mod common;

use common::dice::{Dice, Tally, for_all, points};
use common::expr::{Cond, Expr};
use common::{ints, text, words};
use omega::{Formula, Optimum, Outcome, Solver, System, Term};

const REACH: i64 = 3;

/// A system, and all its points.
fn problem(dice: &mut Dice, conditions: usize) -> (System, Vec<Vec<i64>>) {
    let (mut system, vars) = (System::new(), 1 + dice.below(3));
    for _ in 0..vars {
        let var = system.fresh();
        system.require(var.within(-REACH..=REACH));
    }
    let condition = Cond::All(dice.list(1..=conditions, |dice| Cond::random(dice, vars, 2, true)));
    system.require(condition.formula());
    (system, points(&vec![-REACH..=REACH; vars]).into_iter().filter(|point| condition.holds(point)).collect())
}

#[test]
fn evaluation_equals_plain_arithmetic() {
    for_all(2000, |dice| {
        let (expr, cond) = (Expr::random(dice, 3, 3, true), Cond::random(dice, 3, 3, true));
        let point = dice.list(3..=3, |dice| dice.int(-20..=20));
        assert_eq!(expr.term().evaluate(&ints(&point)), Some(expr.value(&point).into()), "{expr:?} at {point:?}");
        assert_eq!(cond.formula().evaluate(&ints(&point)), Some(cond.holds(&point)), "{cond:?} at {point:?}");
    });
}

#[test]
fn solving_equals_brute_force() {
    let (mut solver, mut tally) = (Solver::default(), Tally::default());
    for_all(2000, |dice| {
        let (system, points) = problem(dice, 5);
        let proved = solver.prove(&system);
        assert!(proved.proof().is_none_or(|proof| proof.check(&system).is_ok()), "{}", text(&system));
        for outcome in [solver.solve(&system), proved.outcome().clone()] {
            match outcome {
                Outcome::Sat(model) => assert!(points.contains(&words(model.values())), "{}", text(&system)),
                other => assert!(other == Outcome::Unsat && points.is_empty(), "{other:?}: {}", text(&system)),
            }
        }
        tally.add(points.is_empty());
    });
    tally.assert_mixed();
}

#[test]
fn optima_equal_brute_force() {
    let mut solver = Solver::default();
    for_all(700, |dice| {
        let (system, points) = problem(dice, 2);
        let goal = Expr::random(dice, system.var_count(), 2, true);
        let values = || points.iter().map(|point| goal.value(point));
        let found = [solver.minimize(&system, goal.term()), solver.maximize(&system, goal.term())];
        for (found, expected) in found.into_iter().zip([values().min(), values().max()]) {
            match (found, expected) {
                (Optimum::Attained(value, model), Some(best)) if value == best => {
                    let point = words(model.values());
                    assert!(points.contains(&point) && goal.value(&point) == best, "{goal:?}: {}", text(&system));
                }
                (Optimum::Unsat, None) => {}
                other => panic!("{other:?} for {goal:?}: {}", text(&system)),
            }
        }
    });
}

#[test]
fn lexmin_equals_brute_force() {
    let mut solver = Solver::default();
    for_all(500, |dice| {
        let (system, points) = problem(dice, 2);
        let goals = dice.list(0..=3, |dice| Expr::random(dice, system.var_count(), 1, true));
        let values = |point: &Vec<i64>| goals.iter().map(|goal| goal.value(point)).collect::<Vec<_>>();
        let terms: Vec<Term> = goals.iter().map(Expr::term).collect();
        match (solver.lexmin(&system, &terms), points.iter().map(values).min()) {
            (Optimum::Attained(least, model), Some(best)) if words(&least) == best => {
                assert_eq!(values(&words(model.values())), best, "{goals:?}: {}", text(&system));
            }
            (Optimum::Unsat, None) => {}
            other => panic!("{other:?} for {goals:?}: {}", text(&system)),
        }
    });
}

#[test]
#[cfg(feature = "text")]
fn optima_without_a_box() {
    let table = [
        ("true", "x", None),
        ("true", "x mod 3", Some(0)),
        ("true", "max(x, 7 - x)", Some(4)),
        ("x >= 7 or x = 2", "x", Some(2)),
        ("x >= 7 or x <= -100", "x", None),
        ("x >= 0 or (2y = 1 and x < 0)", "x", Some(0)),
        ("3x = 7y + 1 and y >= 0", "x", Some(5)),
        ("1 <= 3x - 3y <= 5", "x - y", Some(1)),
        ("1 <= 3x - 3y <= 5", "x + y", None),
        ("x >= -1000000000000000000", "floor(x / 7)", Some(-142_857_142_857_142_858)),
    ];
    for (condition, goal, expected) in table {
        let system = System::parse(["x", "y"], condition).unwrap();
        let goal = Term::parse(goal, &omega::Names::new(["x", "y"]).unwrap()).unwrap();
        for method in [omega::Method::Guarded, omega::Method::Pure] {
            match (Solver::default().method(method).minimize(&system, &goal), expected) {
                (Optimum::Attained(value, _), Some(least)) if value == least => {}
                (Optimum::Unbounded(model), None) => assert!(system.holds_at(model.values())),
                other => panic!("{other:?}: {condition}"),
            }
        }
    }
}

#[test]
fn a_core_of_assumptions_is_contradictory_by_brute_force() {
    let (mut solver, mut tally) = (Solver::default(), Tally::default());
    for_all(1000, |dice| {
        let (system, points) = problem(dice, 1);
        let assumed = dice.list(0..=6, |dice| Cond::random(dice, system.var_count(), 1, true));
        let formulas: Vec<Formula> = assumed.iter().map(Cond::formula).collect();
        let core = solver.core(&system, &formulas).unwrap();
        let chosen = core.clone().unwrap_or_else(|| (0..assumed.len()).collect());
        let has_point = points.iter().any(|point| chosen.iter().all(|at| assumed[*at].holds(point)));
        assert_eq!(has_point, core.is_none(), "{core:?} of {assumed:?}: {}", text(&system));
        tally.add(has_point);
    });
    tally.assert_mixed();
}

#[test]
fn sums_of_many_choices_equal_brute_force() {
    let (mut solver, mut tally) = (Solver::default(), Tally::default());
    for_all(400, |dice| {
        let choice = |dice: &mut Dice| {
            let var = dice.below(2);
            (0..=dice.below(3)).fold(Expr::Const(dice.int(-2..=2)), |rest, _| {
                let test =
                    Cond::Compare(Expr::Var(var), dice.pick(&["<", "=", "!=", ">="]), Expr::Const(dice.int(-4..=4)));
                Expr::Select(test.into(), [Expr::Const(dice.int(-2..=2)), rest].into())
            })
        };
        let sum = Expr::Sum(dice.list(5..=8, |dice| (1, choice(dice))));
        let condition = Cond::Compare(sum, "=", Expr::Const(dice.int(-6..=6)));
        let expected = points(&[-REACH..=REACH, -REACH..=REACH]).iter().any(|point| condition.holds(point));
        let system = common::in_box(2, REACH, condition.formula());
        assert_eq!(solver.solve(&system).decided().unwrap().is_some(), expected, "{}", text(&system));
        assert_eq!(matches!(solver.certify(&system), omega::Evidence::Unsat(_)), !expected, "{}", text(&system));
        tally.add(expected);
    });
    tally.assert_mixed();
}

#[test]
fn one_list_may_stand_under_both_connectives() {
    let x = omega::Var::at(0);
    let all = omega::Formula::all((1..40).map(|least| x.at_least(least).or(x.equals(-100 - least))));
    let omega::Formula::And(parts) = &all else { panic!("{all:?}") };
    let only_some = omega::Formula::Or(parts.clone()).and(!all.clone()).and(x.equals(3));
    assert_eq!(only_some.substitute(|_| 3.into()), true.into());
    assert!(matches!(System::from(&only_some).solve(), Outcome::Sat(_)));
}
