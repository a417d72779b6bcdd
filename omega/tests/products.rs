//! Products and divisions by terms, against brute force in a box and against known identities.

#![cfg(all(feature = "sat", feature = "text"))]

mod common;

use common::dice::{Tally, for_all, points};
use common::general::{Claim, Polynomial};
use common::{in_box, ints, text, words};
use omega::smtlib::{self, Session};
use omega::{Evidence, Formula, Limits, Names, Optimum, Outcome, Solver, Stop, System, Term, Var};

const REACH: i64 = 3;
const NAMES: [&str; 10] = ["x", "y", "z", "i", "j", "k", "n", "m", "a", "b"];

fn parse(condition: &str) -> System {
    System::parse(NAMES, condition).unwrap()
}

#[test]
fn evaluation_and_substitution_equal_plain_arithmetic() {
    for_all(2000, |dice| {
        let (term, point) = (Polynomial::random(dice, 3, 3), dice.list(3..=3, |dice| dice.int(-6..=6)));
        assert_eq!(term.term().evaluate(&ints(&point)), Some(term.value(&point).into()), "{term:?} at {point:?}");
        let partly = term.term().substitute(|var| if var.index() > 0 { point[var.index()].into() } else { var.into() });
        assert_eq!(partly.evaluate(&ints(&point)), Some(term.value(&point).into()), "{term:?} at {point:?}");
    });
}

#[test]
fn solving_in_a_box_equals_brute_force() {
    let (mut solver, mut tally, mut open) = (Solver::default(), Tally::default(), Tally::default());
    for_all(300, |dice| {
        let vars = 2 + dice.below(2);
        let claim = Claim::with_products(dice, vars);
        let system = in_box(vars, REACH, claim.formula());
        let is_empty = !points(&vec![-REACH..=REACH; vars]).iter().any(|point| claim.holds(point));
        let (outcome, evidence) = (solver.solve(&system), solver.certify(&system));
        open.add(outcome == Outcome::Unknown(Stop::Product));
        match outcome {
            Outcome::Sat(model) => assert!(claim.holds(&words(model.values())), "{}", text(&system)),
            Outcome::Unsat => assert!(is_empty, "{}", text(&system)),
            Outcome::Unknown(stop) => assert_eq!(stop, Stop::Product, "{}", text(&system)),
        }
        match evidence {
            Evidence::Unsat(certificate) => {
                assert!(is_empty && certificate.check(&system).is_ok(), "{}", text(&system))
            }
            Evidence::Sat(model) => assert!(claim.holds(&words(model.values())), "{}", text(&system)),
            other => assert_eq!(other, Evidence::Unknown(Stop::Product), "{}", text(&system)),
        }
        tally.add(is_empty);
    });
    tally.assert_mixed();
    open.assert_rare();
}

#[test]
fn without_a_box_no_small_point_is_missed() {
    let (mut solver, mut tally) = (Solver::new(Limits::default().steps(2_000_000)), Tally::default());
    for_all(200, |dice| {
        let claim = Claim::All(dice.list(1..=3, |dice| Claim::with_products(dice, 2)));
        let is_refuted = solver.solve(&System::from(&claim.formula())) == Outcome::Unsat;
        assert!(!is_refuted || !points(&vec![-8..=8; 2]).iter().any(|point| claim.holds(point)), "{claim:?}");
        tally.add(is_refuted);
    });
    tally.assert_mixed();
}

#[test]
fn optima_in_a_box_equal_brute_force() {
    let (mut solver, mut open) = (Solver::default(), Tally::default());
    for_all(200, |dice| {
        let (claim, goal) = (Claim::with_products(dice, 2), Polynomial::random(dice, 2, 2));
        let system = in_box(2, REACH, claim.formula());
        let inside = points(&[-REACH..=REACH, -REACH..=REACH]).into_iter().filter(|point| claim.holds(point));
        let found = solver.minimize(&system, goal.term());
        open.add(found == Optimum::Unknown(Stop::Product));
        match (found, inside.map(|point| goal.value(&point)).min()) {
            (Optimum::Attained(value, _), Some(least)) if value == least => {}
            (Optimum::Unsat, None) | (Optimum::Unknown(Stop::Product), _) => {}
            other => panic!("{other:?} for {goal:?}: {}", text(&system)),
        }
    });
    open.assert_rare();
}

#[test]
fn both_notations_read_back_what_is_written() {
    for_all(300, |dice| {
        let (claim, point) = (Claim::with_products(dice, 3), dice.list(3..=3, |dice| dice.int(-3..=3)));
        let system = in_box(3, REACH, claim.formula());
        let mut script = smtlib::read(&smtlib::write(&system).unwrap()).unwrap();
        (0..3).for_each(|at| script.require(Var::at(at).equals(point[at])));
        assert_eq!(script.solve().decided().unwrap().is_some(), claim.holds(&point), "{} at {point:?}", text(&system));
        let read = System::parse(["x", "y", "z"], &text(&system)).unwrap();
        assert_eq!(read.holds_at(&ints(&point)), claim.holds(&point), "{} at {point:?}", text(&system));
    });
}

#[test]
fn identities_hold_for_all_sizes() {
    let exceptions = [
        "x*x < x",
        "x*x + y*y < 2x*y",
        "(x + y)*(x - y) != x*x - y*y",
        "n = 24 and x mod n = 0 and (x + n) mod n != 0",
        "n = 2k and k = 12 and x*n = 36",
        "n > 0 and n*ceil(x / n) < x",
        "n < 0 and x mod n > 0",
        "n != 0 and emod(x, n) < 0",
        "floor(x / n)*n + (x mod n) != x",
        "n > 0 and (x + k*n) mod n != x mod n",
        "n > 0 and ((x mod n) + (y mod n)) mod n != (x + y) mod n",
        "n > 0 and x <= y and floor(x / n) > floor(y / n)",
        "n > 0 and ceil(x / n) != floor((x + n - 1) / n)",
        "n > 0 and m > 0 and floor((x*m) / (n*m)) != floor(x / n)",
        "n > 0 and m > 0 and floor(floor(x / n) / m) != floor(x / (n*m))",
        "0 < n <= m and x >= 0 and floor(x / n) < floor(x / m)",
        "0 <= x <= y and 0 <= a <= b and x*a > y*b",
        "a + b > 0 and 0 <= j < a + b and floor((i*(a + b) + j) / (a + b)) != i",
        "n < 0 and 0 <= j < -n and 0 <= y < -n and i*n + j = x*n + y and i != x",
        "0 <= i < a and 0 <= j < b and 0 <= k < n and (i*b + j)*n + k >= a*b*n",
        "(x*(x + 1)) mod 2 = 1",
        "2 <= x <= y and x*y = 97",
        "m > 0 and k > 0 and n = m*k and x mod n = 0 and x mod m != 0",
        "n > 0 and m > 0 and m mod n = 0 and x mod m = 0 and x mod n != 0",
        "n > 0 and m > 0 and m mod n = 0 and (x mod m) mod n != x mod n",
        "n > 0 and m mod n = 0 and (i*m + j*n) mod n != 0",
    ];
    for exception in exceptions {
        let system = parse(exception);
        assert_eq!(system.solve(), Outcome::Unsat, "{exception}");
        assert!(matches!(Solver::default().certify(&system), Evidence::Unsat(_)), "{exception}");
    }
}

#[test]
fn models_are_found_beyond_the_smallest_sizes() {
    for condition in [
        "2 <= x <= y and x*y = 8051",
        "x*x = 1369",
        "x*x + y*y = z*z and x >= 1 and y >= 1",
        "n >= 1000 and m >= 1000 and i*n + j = m*k + 7 and 0 <= j < 5 and i > 3",
        "x*y*z = -30 and x < y < z",
    ] {
        assert!(matches!(parse(condition).solve(), Outcome::Sat(_)), "{condition}");
    }
}

#[test]
fn optima_without_a_box() {
    let table = [
        ("x >= 2 and y >= 3", "x*y", Some(6)),
        ("true", "x*x - 6x", Some(-9)),
        ("n >= 1", "x mod n", Some(0)),
        ("n >= 1 and x*n = y", "y", None),
        ("n >= 2", "floor(x / n)", None),
    ];
    for (condition, goal, expected) in table {
        let (system, goal) = (parse(condition), Term::parse(goal, &Names::new(NAMES).unwrap()).unwrap());
        match (Solver::default().certify_minimum(&system, &goal), expected) {
            (Evidence::Least(value, _, proof), Some(least)) if value == least => {
                proof.check_bound(&system, &goal, &value).unwrap()
            }
            (Evidence::Unbounded(_, ray), None) => ray.check(&system, &goal).unwrap(),
            other => panic!("{other:?}: {condition}"),
        }
    }
    assert_eq!(Solver::default().maximize(&parse("y = x*x"), Var::at(1)), Optimum::Unknown(Stop::Product));
}

#[test]
fn what_stays_open_is_named() {
    let (system, mut solver) = (parse("x*x = 2(y*y) and y >= 1 and n*m >= 0"), Solver::default());
    assert_eq!(solver.solve(&system), Outcome::Unknown(Stop::Product));
    let reason = solver.explain(Stop::Product, system.names());
    assert!(reason.contains("`x*x`") || reason.contains("`y*y`"), "{reason}");
}

#[test]
fn a_projection_keeps_products_of_kept_variables() {
    let (mut solver, kept) = (Solver::default(), [6, 7].map(Var::at));
    let shadow = solver.project(&parse("0 <= i < n*m"), &kept).unwrap();
    assert_eq!(shadow, Formula::parse("n*m >= 1", &Names::new(NAMES).unwrap()).unwrap());
    assert_eq!(solver.project(&parse("m = i*n"), &kept), Err(Stop::Product));
    let shadow = solver.project(&parse("m = i*k and 3 <= k <= 3"), &kept).unwrap();
    assert_eq!(shadow.named(&NAMES).to_string(), "m mod 3 = 0");
}

#[test]
fn a_quotient_by_zero_is_any_function_in_a_script() {
    let table = [
        ("(assert (= (div x 0) 5))", "sat"),
        ("(assert (= n 0)) (assert (= (div 7 n) 3)) (assert (= (mod 7 n) (- 9)))", "sat"),
        ("(assert (distinct (div x 0) (div y 0)))", "sat"),
        ("(assert (= x y)) (assert (= n 0)) (assert (distinct (div x n) (div y 0)))", "unsat"),
        ("(assert (distinct n 0)) (assert (< (mod x n) 0))", "unsat"),
        ("(assert (= n (- 2))) (assert (= x 7)) (assert (distinct (div x n) (- 3)))", "unsat"),
        ("(push) (assert (= (div x 0) 5)) (pop) (assert (= (div x 0) 6))", "sat"),
        ("(assert (exists ((k Int)) (distinct (div k 0) (div x 0))))", "unknown"),
    ];
    let run = |commands: &str| {
        let script = format!("(declare-const x Int) (declare-const y Int) (declare-const n Int) {commands}");
        Vec::from_iter(Session::new(Solver::default()).run(&script).iter().map(ToString::to_string))
    };
    for (assertions, answer) in table {
        assert_eq!(run(&format!("{assertions} (check-sat)")), [answer], "{assertions}");
    }
    let replies = run("(assert (= x 4)) (assert (= (div x 0) 5)) (check-sat) (get-value ((div 4 0)))");
    assert_eq!(replies, ["sat", "(((div 4 0) 5))"]);
}

#[test]
fn vast_products_end_within_the_limits() {
    let (x, sum) = (Var::at(0), (0..40).map(Var::at).sum::<Term>());
    let tower = (0..60).fold(Term::from(x), |power, _| power.times(&power));
    assert_eq!(System::from(&tower.substitute(|_| 3.into()).at_least(x)).solve(), Outcome::Unknown(Stop::Depth));
    let wide = (0..12).fold(sum.clone(), |product, _| product.times(&sum));
    for formula in [tower.at_least(5), wide.equals(3)] {
        let outcome = Solver::new(Limits::default().steps(20_000_000)).solve(&System::from(&formula));
        assert!(
            matches!(outcome, Outcome::Unknown(stop) if stop != Stop::Unverified)
                || outcome == Outcome::Unsat && formula == wide.equals(3)
        );
    }
}

#[test]
fn an_optimum_keeps_the_laws_of_residues() {
    let system = System::parse(["x", "z"], "z = (x*x) mod 8").unwrap();
    let best = Solver::default().maximize(&system, Var::at(1));
    assert!(matches!(&best, omega::Optimum::Attained(value, _) if *value == 4), "{best:?}");
}

#[test]
fn a_long_number_beside_a_product_does_no_harm() {
    let system = System::parse(["x", "y", "z"], &format!("x*y = 6 and z >= 1{}", "0".repeat(6000))).unwrap();
    assert!(system.solve().decided().unwrap().is_some());
}
