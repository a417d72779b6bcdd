//! Scripts and their replies, and systems that are written out and read back.

#![cfg(all(feature = "sat", feature = "text"))]

mod common;
#[path = "../../.ci/fuzz/fuzz_targets/script.rs"]
mod script;

use common::dice::{Tally, for_all, points};
use common::expr::Cond;
use common::ints;
use omega::smtlib::{self, Channel, Doubt, Reply, Session};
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
        "(and and (not or) (= (and p) (or p)) (= (+ x) (* x)) (distinct x))",
        "(let ((?x1 (+ x 1)) ($x2 p) (a!1 q) (x' 2) (|a\\|)| 3)) (and (> ?x1 x) (= $x2 p) (= a!1 q) (< |x'| |a\\|)|)))",
        "(and (= (rem 7 3) 1) (= (rem (- 7) 3) 2) (= (rem 7 (- 3)) (- 1)) (= (rem x (- 3)) (- (mod x 3))))",
        "(iff (implies p q) (if p q true) (equiv (or p q) q))",
        "(and (= (** (- 2) 5) (- 32)) (= (^ x 1) x) (= (** x 0) 1 (** 1 9000000000000000000)))",
        "(= ((_ at-most 1) p q) (not (and p q)) (not ((_ at-least 2) p q)))",
        "(= ((_ pble -1 2 -3) p q) q)",
        "(= ((_ pbge 2 1 3) p (> x 0)) (> x 0))",
        "(= ((_ pbeq 3 1 3) p q) (and q (not p)))",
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
        ("(assert (=> p (< x x))) (check-sat p q) (get-unsat-core) (check-sat q)", "unsat (p) sat"),
        (
            "(assert (= x 2)) (model-del k!1) (pb2bv-model-converter) (model-add x () Int 7) (check-sat) (get-value (x))",
            "sat ((x 2))",
        ),
        ("(assert p) (get-info :all-statistics)", "(:names 4 :assertions 1)"),
        (
            "(declare-const if Int) (define-fun rem ((a Int) (b Int)) Int (+ a b)) (assert (= if (rem 7 3)))
             (check-sat) (get-value (if))",
            "sat ((if 10))",
        ),
        ("(declare-const x' Int) (assert (= x' 1)) (check-sat) (get-value (|x'|))", "sat ((|x'| 1))"),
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
        ("(assert (> x 0.5))", "14: `0.5` is not a term of integer arithmetic"),
        ("(assert (> x p))", "14: `p` has the sort Bool, but Int is needed here"),
        ("(assert (not p q))", "9: `not` takes 1 argument, not 2"),
        ("(assert (let ((a p) (a q)) a))", "22: `a` is bound twice"),
        ("(assert (let ((wide p)) wdie))", "25: unknown name `wdie`; did you mean `wide`?"),
        ("(assert (distnct x y))", "10: unknown function `distnct`; did you mean `distinct`?"),
        ("(asert p)", "2: unknown command `asert`; did you mean `assert`?"),
        ("(declare-const é int)", "18: unknown sort `int`; did you mean `Int`?"),
        ("(declare-const a Real)", "18: the sort `Real` is outside integer arithmetic"),
        ("(declare-const a (Array Int Int))", "18: the sort `(Array Int Int)` is outside integer arithmetic"),
        ("(declare-const |x| Int)", "16: `|x|` is declared twice"),
        ("(declare-fun f (Int) Int)", "16: a declared function with parameters is outside integer arithmetic"),
        ("(define-fun f ((a Int)) Int (f a))", "30: unknown function `f`"),
        (
            "(define-fun f ((a Int)) Int (** 2 a)) (assert (> (f x) 0))",
            "50: in `f`: an exponent must be a constant from 0 to 2^63 - 1",
        ),
        ("(assert (> (** 2 x) 0))", "12: an exponent must be a constant from 0 to 2^63 - 1"),
        ("(assert (> (** 2 1000000000000) 0))", "12: a number grows past the limit of 20000 digits"),
        ("(assert ((_ pble 1 2) p q))", "10: `pble` has the wrong number of indices: 2, not 3"),
        ("(assert ((_ at-most x) p))", "21: expected a number, not `x`"),
        ("(assert ((_ at-most 1) p x))", "26: `x` has the sort Int, but Bool is needed here"),
        ("(declare-const |\u{fffd}| Int)", "16: the name `|\u{fffd}|` is not UTF-8"),
        ("(set-option :regular-output-channel stdout)", "37: expected a string, not `stdout`"),
        (
            "(set-option :global-declarations true)",
            "13: this option can change only before the first declaration, assertion or `push`",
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
        ["(assert (< (/ x 2) 0))", "(asert false)", "(assert false false)", "(define-fun-rec f () Int (+ f 1))"]
    {
        let found =
            replies(&format!("(push 1) {refused} (check-sat) (check-sat-assuming (false)) (pop 1) (check-sat)"));
        assert_eq!(found[1..], [Reply::Unknown(Doubt::Refused { line: 2 }), Reply::Unsat, Reply::Sat], "{refused}");
    }
}

#[test]
fn global_declarations_outlive_their_level() {
    let run = |script: &str| {
        let replies = Session::new(Solver::default()).run(&format!("(set-option :global-declarations true) {script}"));
        replies.iter().map(Reply::to_string).collect::<Vec<_>>().join(" ")
    };
    // So deep a term is replaced by a variable, whose definition must stay too.
    let deep = format!("{}x{}", "(abs ".repeat(250), ")".repeat(250));
    for end in ["(pop 2)", "(reset-assertions)"] {
        let start = format!(
            "(push 2) (define-sort I () Int) (declare-const x I) (define-fun next ((a I)) I (+ a 1))
             (define-const d I {deep}) (assert (! (< x 0) :named low)) (assert (< (/ x 2) 0)) {end}"
        );
        let found = run(&format!(
            "{start} (declare-const y I) (assert (= 5 x (next y))) (check-sat) (get-value (y d low)) (declare-const x I)"
        ));
        assert!(found.contains(" sat ((y 4) (d 5) (low false)) ") && found.contains("declared twice"), "{found}");
    }
    assert_eq!(run("(push 1) (define-fun-rec f () Int (+ f 1)) (pop 1) (check-sat)"), "unsupported unknown");
    assert_eq!(run("(declare-const x Int) (reset) (declare-const x Int) (get-option :global-declarations)"), "false");
}

#[test]
fn reset_assertions_frees_a_name_that_can_still_be_used() {
    for (script, expected) in [
        (
            "(assert (and p (= x 3))) (check-sat) (get-model)",
            "sat (\n  (define-fun p () Bool true)\n  (define-fun x () Int 3)\n)",
        ),
        (
            "(declare-const x Bool) (assert x) (check-sat) (get-value (x (< y (+ y 1))))",
            "sat ((x true) ((< y (+ y 1)) true))",
        ),
        ("(assert (let ((x 1)) (> x 0))) (declare-const x Bool) (check-sat)", "sat"),
        ("(push 1) (assert (> x 0)) (pop 1) (assert (< x 0)) (check-sat) (check-sat (> x y 0))", "sat unsat"),
    ] {
        assert_eq!(transcript(&format!("(assert false) (reset-assertions) {script}")), expected, "{script}");
    }
}

#[test]
fn a_session_tracks_the_channels_and_opens_no_file() {
    let mut session = Session::new(Solver::default());
    for (command, regular, diagnostic) in [
        ("", "Stdout", Some("Stderr a\nb")),
        ("(set-option :diagnostic-output-channel \"stdout\")", "Stdout", None),
        ("(set-option :verbosity 2)", "Stdout", Some("Stdout ; a\n; b")),
        ("(set-option :regular-output-channel \"stderr\")", "Stderr", Some("Stdout a\nb")),
        ("(set-option :verbosity 0)", "Stderr", None),
        ("(reset)", "Stdout", Some("Stderr a\nb")),
    ] {
        session.feed(command);
        assert_eq!(session.reply(), None, "{command}");
        assert_eq!(format!("{:?}", session.regular_channel()), regular, "{command}");
        let remark = session.diagnostic("a\nb").map(|(channel, text)| format!("{channel:?} {text}"));
        assert_eq!(remark.as_deref(), diagnostic, "{command}");
    }
    session.feed("(set-option :regular-output-channel \"replies.txt\")");
    assert!(matches!((session.reply(), session.regular_channel()), (Some(Reply::Unsupported(_)), Channel::Stdout)));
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

#[test]
fn a_body_keeps_the_meanings_of_its_definition() {
    let table =
        [("(rem x 2))(define-fun rem ((a Int) (b Int)) Int 7", "sat"), ("(+ x -5))(declare-const |-5| Int", "unsat")];
    for (body, expected) in table {
        let script = format!("(define-fun f ((x Int)) Int {body})(assert (= (f 5) 1))(check-sat)");
        assert_eq!(transcript(&script).trim(), expected, "{script}");
    }
}

#[test]
fn a_value_that_cannot_be_computed_is_an_error() {
    assert!(matches!(replies("(check-sat)(get-value ((^ 2 262144)))").last(), Some(Reply::Error(_))));
}

#[test]
fn a_name_takes_no_other_meaning_than_it_was_given() {
    for (script, end) in [
        ("(declare-fun rem (Int Int) Int) (assert (= (rem 7 3) 5)) (check-sat)", "was refused\") unknown"),
        ("(define-fun-rec rem ((a Int) (b Int)) Int 10) (assert (= (rem 7 3) 10)) (check-sat)", "unknown"),
        ("(declare-datatype P ((rem (a Int) (b Int)))) (assert (distinct (rem 7 3) (rem 4 3))) (check-sat)", "unknown"),
        ("(push 1) (declare-fun rem (Int Int) Int) (pop 1) (assert (= (rem 7 3) 5)) (check-sat)", "unsat"),
        ("(reset-assertions) (define-fun x () Int (to_int 1.5)) (assert (= x 7)) (check-sat)", "unknown"),
        ("(declare-const z Real) (declare-const z Int) (assert (= z 7)) (check-sat)", " sat"),
        (
            "(reset-assertions) (define-fun f ((a Int)) Int x) (define-fun x () Int 5) (assert (= (f 0) 7)) (check-sat)",
            "twice\") sat",
        ),
    ] {
        assert!(transcript(script).ends_with(end), "{script}: {}", transcript(script));
    }
}
