//! Deep, wide and doubling scripts get an answer or a refusal, on a test thread's small stack.

#![cfg(all(feature = "sat", feature = "text"))]

use omega::{Solver, smtlib::Session};

const MANY: usize = 100_000;

/// The replies to a check of `formula`, in which `x` and `p` are declared.
fn check(definitions: &str, formula: &str) -> String {
    let script = format!("(declare-const x Int) (declare-const p Bool) {definitions} (assert {formula}) (check-sat)");
    Session::new(Solver::default()).run(&script).iter().map(ToString::to_string).collect()
}

fn lets(count: usize, first: &str, next: &str, body: &str) -> String {
    format!("(let ((a {first})) {}{body}{})", format!("(let ((a {next})) ").repeat(count), ")".repeat(count))
}

/// Defines `f60`. In the body, `F` is the function before.
fn functions(body: &str) -> String {
    let define = |n: usize| format!("(define-fun f{} ((a Int)) Int {})", n + 1, body.replace('F', &format!("f{n}")));
    format!("(define-fun f0 ((a Int)) Int a) {}", (0..60).map(define).collect::<String>())
}

/// Declarations of many variables, and their names.
fn variables(count: usize) -> (String, String) {
    (0..count).map(|n| (format!("(declare-const v{n} Int)"), format!(" v{n}"))).unzip()
}

#[test]
fn deep_nests() {
    assert!(check("", &("(".repeat(MANY) + &")".repeat(MANY))).starts_with("(error"));
    assert_eq!(check("(assert (= x 1))", &format!("{}(= x 2){}", "(not ".repeat(MANY), ")".repeat(MANY))), "unsat");
    assert_eq!(check("", &lets(MANY, "x", "(+ a 1)", &format!("(distinct a (+ x {MANY}))"))), "unsat");
}

#[test]
fn cutting_deep_terms_keeps_their_meaning() {
    let formula = lets(1500, "p", "(or (> x 0) (and a (> x (- 5))))", "a");
    assert_eq!(check("(assert (and p (= x 0)))", &formula), "sat");
    assert_eq!(check("(assert (and (not p) (= x 0)))", &formula), "unsat");
    assert_eq!(check("(assert (= x 0))", &lets(210, "x", "(div (+ a 4) 2)", "(distinct a 3)")), "unsat");
}

#[test]
fn doubling_stays_shared() {
    assert_eq!(check("", &lets(60, "x", "(+ a a)", "(= a 4096)")), "unsat");
    assert_eq!(check("", &lets(60, "(and p (> x 0))", "(and a a)", "(and a (< x 0))")), "unsat");
    assert_eq!(check("", &lets(60, "p", "(xor a (and a (> x 0)))", "a")), "sat");
    assert_eq!(check("", &lets(60, "x", "(ite (> a 0) (+ a a) (- a 1))", "(> a 7)")), "sat");
    let negated = lets(60, "(> x y)", "(not (and (or a (> x 5)) (or a (> x 6))))", "a");
    assert_eq!(check("", &format!("(exists ((y Int)) {negated})")), "sat");
    assert_eq!(check(&functions("(+ (F a) (F a))"), "(= (f60 x) 4096)"), "unsat");
}

#[test]
fn long_sums() {
    let (declarations, names) = variables(MANY);
    assert_eq!(check(&declarations, &format!("(= (* 2 (+{names})) 7)")), "unsat");
    let (declarations, names) = variables(2000);
    assert_eq!(check(&declarations, &format!("(let ((s (+{names}))) (< s x (+{names})))")), "unsat");
}

#[test]
fn what_cannot_fit_is_refused() {
    let (declarations, names) = variables(MANY);
    for (found, reason) in [
        (check(&declarations, &format!("(distinct{names})")), "too large"),
        (check(&functions("(F (+ 1 (F a)))"), "(> (f60 x) 0)"), "too large"),
        (check("", &format!("(> x {})", "9".repeat(1_000_000))), "1000000 digits"),
        (check("", &lets(60, "3", "(* a a)", "(> a x)")), "20000 digits"),
        (
            check("(define-const a Int (** 2 66000))", "(distinct (div (* a a) 2) (div (* (+ a 2) a) 2))"),
            "20000 digits",
        ),
    ] {
        assert!(found.contains(reason) && found.ends_with("unknown"), "{found}");
    }
}

#[test]
fn a_script_ends_once_nothing_fits() {
    let (declarations, names) = variables(3000);
    let script = declarations + &format!("(assert (distinct{names}))").repeat(100) + "(check-sat)";
    let replies = Session::new(Solver::default()).run(&script);
    assert!(replies.len() == 16 && replies[15].to_string().contains("the rest is not read"), "{replies:?}");
}
