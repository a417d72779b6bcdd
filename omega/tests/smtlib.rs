//! Scripts and their replies, and systems that are written out and read back.

#![cfg(all(feature = "sat", feature = "text"))]

mod common;
#[path = "../../.ci/fuzz/fuzz_targets/script.rs"]
mod script;

use common::dice::{Tally, for_all, points};
use common::expr::Cond;
use common::ints;
use omega::smtlib::{self, Doubt, Reply, Session};
use omega::{Limits, Outcome, Solver, Stop, System, Term};

const DECLARATIONS: &str =
    "(declare-const x Int) (declare-const y Int) (declare-const p Bool) (declare-fun q () Bool)\n";

fn replies(script: &str) -> Vec<Reply> {
    Session::new(Solver::default()).run(&format!("{DECLARATIONS}{script}"))
}

fn transcript(script: &str) -> String {
    replies(script).iter().map(Reply::to_string).collect::<Vec<_>>().join(" ")
}

#[test]
fn these_formulas_are_valid() {
    for formula in [
        "(= (div (- 17) 5) (- 4) (div 21 (- 5)) (div 100 5 (- 5)))",
        "(= x (+ (* (- 6) (div x (- 6))) (mod x (- 6))))",
        "(<= 0 (mod x (- 6)) 5)",
        "(= ((_ divisible 3) x) (= (mod x 3) 0))",
        "(= (abs x) (ite (< x 0) (- x) x))",
        "(= (- x y 1) (+ x (* y 1 (- 1)) -1))",
        "(= (=> p q false) (not (and p q)))",
        "(= (xor p q p) q)",
        "(= (xor p q) (distinct p q))",
        "(not (distinct p q (> x 0)))",
        "(not (distinct x y x))",
        "(= (ite p q (not q)) (= p q))",
        "(and (and) (not (or)))",
        "(= (let ((x y) (y x)) (- x y)) (- y x))",
        "(= (+ (let ((x 1)) (let ((x (+ x 1))) x)) x) (+ 2 |x|))",
        "(= (as x Int) (! x :weight 3 :named z) z)",
        "(= (mod (ite p x (- x 256)) 256) (mod x 256))",
    ] {
        assert_eq!(transcript(&format!("(check-sat-assuming ({formula})) (reset)")), "sat", "{formula}");
        assert_eq!(transcript(&format!("(assert (not {formula})) (check-sat)")), "unsat", "{formula}");
    }
}

#[test]
fn commands_get_the_standard_replies() {
    for (script, expected) in [
        (
            "(set-option :print-success true) (push 1) (echo \"a\"\"b\") (reset) (push 1)",
            "success success \"a\"\"b\" success",
        ),
        ("(get-option :produce-models) (set-option :produce-models true) (get-option :produce-models)", "false true"),
        ("(set-option :produce-proofs true) (get-option :tea) (get-proof)", "unsupported unsupported unsupported"),
        ("(set-logic QF_BV) (set-logic QF_IDL) (get-info :name)", "unsupported (:name \"omega\")"),
        (
            "(push 7) (assert false) (pop 1) (check-sat) (get-info :assertion-stack-levels)",
            "sat (:assertion-stack-levels 6)",
        ),
        ("(assert false) (push 0) (pop 0) (check-sat) (reset-assertions) (check-sat) (get-model)", "unsat sat (\n)"),
        ("(push 1) (define-sort I () Int) (declare-const z I) (pop 1) (declare-const z Bool) (check-sat)", "sat"),
        ("(check-sat) (exit) (check-sat) (", "sat"),
        ("(assert (> x ; why\n 0)) (assert p) (get-assertions)", "((> x 0) p)"),
        (
            "(assert (and (! p :named a) (not (! q :named |b c|)))) (check-sat) (get-assignment)",
            "sat ((a true) (|b c| false))",
        ),
        (
            "(define-fun times ((a Int) (x Int)) Int (* a x)) (define-const z Int (times 2 x)) (assert (= z (- 6)))
             (check-sat) (get-value (z (times x x) (< x 0)))",
            "sat ((z (- 6)) ((times x x) 9) ((< x 0) true))",
        ),
        (
            "(assert (and (= x 1) (= y (- 2)) p (not q))) (check-sat) (get-model)",
            "sat (\n  (define-fun x () Int 1)\n  (define-fun y () Int (- 2))\n  (define-fun p () Bool true)\n  \
             (define-fun q () Bool false)\n)",
        ),
        (
            "(assert (! (> x 4) :named a)) (assert (! p :named b)) (assert (! (< y 2) :named c)) (assert (< x y))
             (check-sat) (get-unsat-core) (get-unsat-assumptions)",
            "unsat (a c) ()",
        ),
        (
            "(assert (! (or p (> x x)) :named a)) (check-sat-assuming (q (not p))) (get-unsat-assumptions)
             (get-unsat-core) (check-sat)",
            "unsat ((not p)) (a (not p)) sat",
        ),
    ] {
        assert_eq!(transcript(script), expected, "{script}");
    }
}

#[test]
fn faults_are_placed_and_named() {
    for (script, expected) in [
        ("(assert (> (* x y) 0))", "12: a product of two variables is outside QF_LIA"),
        ("(assert (> (div x 0) 0))", "12: division by zero is outside QF_LIA"),
        ("(assert (> (mod 3 x) 0))", "12: division by a variable is outside QF_LIA"),
        ("(assert (> x 0.5))", "14: `0.5` is not a term of QF_LIA"),
        ("(assert (forall ((z Int)) p))", "10: a quantifier is outside QF_LIA"),
        ("(assert (> x p))", "14: `p` has the sort Bool, but Int is needed here"),
        ("(assert (not p q))", "9: `not` takes 1 argument, not 2"),
        ("(assert (let ((a p) (a q)) a))", "22: `a` is bound twice"),
        ("(assert (let ((wide p)) wdie))", "25: unknown name `wdie`; did you mean `wide`?"),
        ("(assert (distnct x y))", "10: unknown function `distnct`; did you mean `distinct`?"),
        ("(asert p)", "2: unknown command `asert`; did you mean `assert`?"),
        ("(declare-const é int)", "18: unknown sort `int`; did you mean `Int`?"),
        ("(declare-const a Real)", "18: the sort `Real` is outside QF_LIA"),
        ("(declare-const a (Array Int Int))", "18: the sort `(Array Int Int)` is outside QF_LIA"),
        ("(declare-const |x| Int)", "16: `|x|` is declared twice"),
        ("(declare-fun f (Int) Int)", "16: a declared function with parameters is outside QF_LIA"),
        ("(define-fun f ((a Int)) Int (f a))", "30: unknown function `f`"),
        (
            "(define-fun f ((a Int)) Int (* a a)) (assert (> (f x) 0))",
            "49: in `f`: a product of two variables is outside QF_LIA",
        ),
        ("(pop 1)", "1: cannot pop 1 of 0 levels"),
        ("(get-model)", "1: this needs a check that answered `sat`, with no change to the assertions since"),
        ("(assert p))", "11: expected `(` and a command, not `)`"),
        ("(assert |p)", "1: the text ends inside this command: a `|` is missing"),
    ] {
        assert_eq!(transcript(script), format!("(error \"line 2 column {expected}\")"));
    }
}

#[test]
fn a_refused_assertion_forbids_sat_until_it_is_popped() {
    for refused in
        ["(assert (< (* x x) 0))", "(asert false)", "(assert false false)", "(define-fun-rec f () Int (+ f 1))"]
    {
        let found =
            replies(&format!("(push 1) {refused} (check-sat) (check-sat-assuming (false)) (pop 1) (check-sat)"));
        assert_eq!(found[1..], [Reply::Unknown(Doubt::Refused { line: 2 }), Reply::Unsat, Reply::Sat], "{refused}");
    }
}

#[test]
fn a_command_in_error_leaves_no_name_behind() {
    let found =
        replies("(define-const a Int (+ (! x :named b) p)) (declare-const a Int) (declare-const b Int) (check-sat)");
    assert!(matches!(found[..], [Reply::Error(_), Reply::Sat]), "{found:?}");
}

#[test]
fn a_limit_is_the_reason_for_unknown() {
    let script = format!("{DECLARATIONS} (assert (or p q)) (check-sat) (get-info :reason-unknown)");
    let doubt = Doubt::Stopped(Stop::Steps);
    assert_eq!(
        Session::new(Solver::new(Limits::default().steps(1))).run(&script),
        [Reply::Unknown(doubt), Reply::Reason(doubt)]
    );
}

#[test]
fn jumbled_scripts_are_answered_alike_however_they_arrive() {
    let mut tally = Tally::default();
    for_all(1000, |dice| {
        let bytes =
            dice.list(0..=40, |dice| (if dice.one_in(30) { dice.below(256) } else { 128 + dice.below(128) }) as u8);
        script::run_and_check(&bytes).into_iter().for_each(|answer| tally.add(answer));
    });
    tally.assert_mixed();
}

#[test]
fn a_written_system_reads_back_with_the_same_points() {
    let names = ["x", "x", "", "a b", "a|b", "and", "let", "t!0", "v!1", "12", "é", "-1", "x) (assert false"];
    let mut tally = Tally::default();
    for_all(400, |dice| {
        let mut system = System::new();
        for _ in 0..2 {
            let var = system.var(dice.pick(&names));
            system.require(var.within(-2..=2));
        }
        let condition = Cond::All(dice.list(1..=3, |dice| Cond::random(dice, 2, 2, true)));
        system.require(condition.formula());
        let script = smtlib::write(&system).unwrap();
        let (copy, points) = (smtlib::read(&script).unwrap(), points(&[-2..=2, -2..=2]));
        assert!(points.iter().all(|point| copy.holds_at(&ints(point)) == condition.holds(point)), "{script}");
        let has_point = points.iter().any(|point| condition.holds(point));
        assert_eq!(Session::new(Solver::default()).run(&script), [if has_point { Reply::Sat } else { Reply::Unsat }]);
        tally.add(has_point);
    });
    tally.assert_mixed();
}

#[test]
fn shared_parts_are_written_once() {
    let mut system = System::new();
    let [x, y] = system.vars(["x", "y"]);
    let (mut term, mut formula) = (Term::from(x), x.at_least(0));
    for step in 0..60 {
        term = (&term + 1).max(-term);
        formula = formula.clone().or(y.equals(step)).and(formula.or(y.at_most(step)));
    }
    system.require(term.at_least(y).and(formula));
    let script = smtlib::write(&system).unwrap();
    assert!(script.len() < 30_000, "{}", script.len());
    assert!(matches!(smtlib::read(&script).unwrap().solve(), Outcome::Sat(_)));
}

#[test]
fn reading_stops_at_the_first_check_or_fault() {
    let read = |script: &str| smtlib::read(&format!("{DECLARATIONS}{script}"));
    let system = read("(push 1) (assert false) (pop 1) (assert (> y x)) (check-sat-assuming (q)) (oops)").unwrap();
    assert_eq!(system.formula().named(system.names()).to_string(), "y >= x + 1 and _3 >= 1");
    assert!(read("(assert z) (check-sat)").is_err_and(|error| error.to_string().starts_with("line 2, column 9")));
}
