//! Quantifiers against enumeration in a box, and in each notation.

#![cfg(all(feature = "sat", feature = "text"))]

mod common;

use common::dice::{Tally, for_all, points};
use common::expr::Expr;
use common::general::Claim;
use common::{in_box, ints, text, words};
use omega::smtlib::{self, Session};
use omega::{Evidence, Formula, IslSet, Limits, Optimum, Outcome, Solver, Stop, System, Var};

const REACH: i64 = 2;

fn is_sat(system: &System) -> bool {
    system.solve().decided().unwrap().is_some()
}

#[test]
fn every_question_equals_enumeration() {
    let (mut solver, mut tally) = (Solver::default(), Tally::default());
    for_all(400, |dice| {
        let claim = Claim::All(dice.list(1..=2, |dice| Claim::with_quantifiers(dice, 2, 3)));
        let (system, all) = (in_box(2, REACH, claim.formula()), points(&[-REACH..=REACH, -REACH..=REACH]));
        let inside = Vec::from_iter(all.iter().filter(|point| claim.holds(point)));
        match solver.solve(&system) {
            Outcome::Sat(model) => assert!(inside.contains(&&words(model.values())), "{}", text(&system)),
            other => assert!(other == Outcome::Unsat && inside.is_empty(), "{other:?}: {}", text(&system)),
        }
        let shadow = solver.project(&system, &[Var::at(0)]).unwrap();
        for x in -REACH..=REACH {
            assert_eq!(
                shadow.evaluate(&ints(&[x])),
                Some(inside.iter().any(|point| point[0] == x)),
                "{}",
                text(&system)
            );
        }
        let goal = Expr::affine(dice, 2);
        match (solver.minimize(&system, goal.term()), inside.iter().map(|point| goal.value(point)).min()) {
            (Optimum::Attained(value, model), Some(least)) if value == least && model.values().len() == 2 => {}
            (Optimum::Unsat, None) => {}
            other => panic!("{other:?}: {}", text(&system)),
        }
        let core = solver.core(&in_box(2, REACH, true.into()), &[claim.formula()]).unwrap();
        assert_eq!(core.is_some(), inside.is_empty(), "{}", text(&system));
        tally.add(inside.is_empty());
    });
    tally.assert_mixed();
}

#[test]
fn each_notation_reads_back_what_is_written() {
    for_all(300, |dice| {
        let (claim, point) = (Claim::with_quantifiers(dice, 2, 3), dice.list(2..=2, |dice| dice.int(-REACH..=REACH)));
        let mut system = in_box(2, REACH, claim.formula());
        (0..2).for_each(|at| system.require(Var::at(at).equals(point[at])));
        let isl = IslSet::write(&system.formula(), system.names(), &[], &[0, 1].map(Var::at));
        let read = [
            smtlib::read(&smtlib::write(&system).unwrap()).unwrap(),
            IslSet::parse_within(&isl, dice.pick(&[0, 1 << 30])).unwrap().system().clone(),
            System::parse(["x", "y"], &text(&system)).unwrap(),
        ];
        read.iter().for_each(|it| assert_eq!(is_sat(it), claim.holds(&point), "{isl}"));
    });
}

#[test]
fn statements_about_all_integers() {
    let table = [
        ("forall (x : exists (y : y > x))", true),
        ("exists (y : forall (x : y > x))", false),
        ("forall x : x >= 8 => exists a, b : a >= 0 and b >= 0 and x = 3a + 5b", true),
        ("forall x : x >= 7 => exists a, b : a >= 0 and b >= 0 and x = 3a + 5b", false),
        ("n = 3 and forall (n : n != 4)", false),
        ("forall (x : exists (x : x = 1))", true),
        ("exists = 2 and forall (k : k != exists + forall or k = 5)", true),
        ("n = 24 and not exists (k : 48 = k*n)", false),
        ("n > 1 and exists (k : 7 = k*n and k > 1 and n < 7)", false),
        ("n*n = 9 and forall (k : 0 <= k < n*n => k < 8)", false),
    ];
    for (condition, expected) in table {
        assert_eq!(is_sat(&System::parse(["n", "exists", "forall"], condition).unwrap()), expected, "{condition}");
    }
    let (system, mut solver) = (System::parse(["n"], "forall (k : k*n != 7)").unwrap(), Solver::default());
    assert_eq!(solver.solve(&system), Outcome::Unknown(Stop::Product));
    assert!(solver.explain(Stop::Product, system.names()).contains("*n`"));
    assert_eq!(solver.certify(&system), Evidence::Unknown(Stop::Quantifier));
}

#[test]
fn substitution_captures_nothing() {
    let [x, k] = [0, 1].map(Var::at);
    let is_even = Formula::exists([k], x.equals(2 * k)).substitute(|_| k.into());
    assert!(!is_sat(&System::from(&is_even.and(k.equals(3)))));
}

#[test]
fn binders_in_scripts() {
    let wide = Vec::from_iter((0..600).map(|at| format!("(div (+ k {at}) 1000)"))).join(" ");
    let table = [
        ("(assert (forall ((p Bool) (q Bool)) (=> (and p q) (or p q))))".into(), "sat"),
        ("(assert (forall ((p Bool)) p))".into(), "unsat"),
        (
            "(define-fun even ((n Int)) Bool (exists ((k Int)) (= n (* 2 k)))) (assert (forall ((k Int)) (even k)))"
                .into(),
            "unsat",
        ),
        ("(assert (let ((y x)) (forall ((x Int)) (= x y))))".into(), "unsat"),
        ("(assert (forall ((k Int)) (! (>= (+ k x) k) :pattern (k))))".into(), "sat"),
        (format!("(assert (exists ((k Int)) (let ((s (+ {wide}))) (and (= k 0) (= s 1)))))"), "unsat"),
    ];
    for (commands, answer) in table {
        let commands: String = commands;
        let replies = Session::new(Solver::default()).run(&format!("(declare-const x Int) {commands} (check-sat)"));
        assert_eq!(Vec::from_iter(replies.iter().map(ToString::to_string)), [answer], "{commands}");
    }
    for refused in ["(assert (forall ((k Int)) (! (> k 0) :named p)))", "(assert (exists ((k Int)) k))"] {
        assert!(smtlib::read(refused).is_err(), "{refused}");
    }
}

#[test]
fn the_limits_hold_inside_an_elimination() {
    let condition =
        "not exists (a, b, c : 0 <= 97a + 89b - 83c - x <= 3 and 0 <= 79a - 73b + 71c - y <= 5 and 0 <= a, b, c <= z)";
    let set = IslSet::parse_within(&format!("{{ [x, y, z] : {condition} }}"), 1000).unwrap();
    assert_eq!(Solver::new(Limits::default().steps(10_000)).solve(set.system()), Outcome::Unknown(Stop::Steps));
}

#[test]
fn many_alternations_need_no_deep_stack() {
    let steps = |depth: usize| {
        (0..depth).rev().fold(true.into(), |inner: Formula, at| {
            let (last, next) = (Var::at(at), Var::at(at + 1));
            let is_next = next.greater_than(last);
            if at % 2 == 0 {
                Formula::exists([next], is_next.and(inner))
            } else {
                Formula::forall([next], is_next.implies(inner))
            }
        })
    };
    assert!(is_sat(&System::from(&steps(200))));
    assert!(matches!(System::from(&steps(2000)).solve(), Outcome::Sat(_) | Outcome::Unknown(Stop::Depth)));
}

#[test]
fn quantifiers_that_double_at_each_level_are_not_written_out() {
    let (x, bound) = (Var::at(0), Var::at(1));
    let tower = (0..40).fold(x.at_least(0), |last, _| {
        Formula::forall([bound], last.clone().or(bound.at_least(x)).and(last.or(bound.at_most(x))))
    });
    assert_eq!(omega::smtlib::write(&System::from(&tower)), Err(omega::Stop::Depth));
}
