//! Certificates of formulas through the command: `verify` and `tools/certificates.py` accept them, and no altered ones.

mod common;

use common::run;
use serde_json::{Value, json};
use std::process::Command;

/// The result of `solve --proof`, and a judge that tells what both checkers say of a result.
fn solved(suffix: &str, problem: &str) -> (Value, impl Fn(&Value) -> [bool; 2] + use<>) {
    let folder = tempfile::tempdir().unwrap();
    let [path, saved] =
        [&format!("problem.{suffix}"), "result.json"].map(|name| folder.path().join(name).display().to_string());
    std::fs::write(&path, problem).unwrap();
    let result = run(&["solve", &path, "--proof", "--format", "json"], "").result();
    (result, move |result: &Value| {
        let _kept = &folder;
        std::fs::write(&saved, result.to_string()).unwrap();
        let audit = run(&["verify", &path, &saved], "").result();
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../tools/certificates.py");
        let python = Command::new("python3").args(["-B", script, &path, &saved]).output().unwrap();
        [audit["Verified"] == true && audit.get("Recomputed").is_none(), python.status.success()]
    })
}

#[test]
fn each_kind_passes_both_checkers_until_it_is_altered() {
    let system = |constraints: &str, goal: &str| {
        format!(r#"{{"Vars": ["x", "y", "n"], "Constraints": ["{constraints}"]{goal}}}"#)
    };
    let table = [
        (
            system("x mod 2 = 1 and (x = 0 or x = max(2, 2y))", ""),
            "/Certificate/Definitions/0",
            json!({"Holds": [[], -1]}),
        ),
        (system("0 <= y < n and floor((x*n + y) / n) != x", ""), "/Certificate/Laws", json!([])),
        (
            system("n < 0 => ceil(x / n) < ediv(x, n) - 1 and n < 0", r#", "Ge": [[0, 0, -1, -1]]"#),
            "/Certificate/Steps/0",
            json!({"Chain": [[], []]}),
        ),
        (system("x >= 7 or x = 2", r#", "Minimize": "3x""#), "/Optimum", json!(21)),
        (system("1 <= x <= 9 and x + y = 10", r#", "Maximize": "x*y""#), "/Certificate/Vars", json!(2)),
        (system("x mod 3 = 1", r#", "Maximize": "floor(x / 2)""#), "/Ray/Direction/0", json!(2)),
    ];
    for (problem, pointer, value) in table {
        let (mut result, judge) = solved("json", &problem);
        assert_eq!(judge(&result), [true; 2], "{problem}: {result}");
        *result.pointer_mut(pointer).unwrap() = value;
        assert_eq!(judge(&result), [false; 2], "{problem}: {result}");
    }
}

#[test]
fn scripts_are_read_alike_by_both_checkers() {
    let table = [
        "(assert (xor p q (> x 0))) (assert (= p q)) (assert (<= x 0))",
        "(assert (ite p (> (abs x) y) (distinct p q true))) (assert (>= y x (- y)))",
        "(define-fun f ((a Int)) Int (ite p a (- a 4))) (assert (let ((z (f x))) (distinct (mod z (- 4)) (mod x 4))))",
        "(push) (assert (= (div y x) 1)) (pop) (assert (= x y 0)) (assert (distinct (div 3 x) (div 3 y)))",
        "(assert (=> p q ((_ divisible 6) x))) (assert (! (and p q) :named both)) (assert (= (mod x 3) 1))",
        "(assert (> x y)) (assert (> y x))",
    ];
    let start = "(declare-const p Bool) (declare-const x Int) (declare-fun q () Bool) (declare-const |y| Int)";
    for assertions in table {
        let (result, judge) = solved("smt2", &format!("{start} {assertions} (check-sat)"));
        assert_eq!(judge(&result), [true; 2], "{assertions}: {result}");
        assert_eq!(solved("smt2", &format!("{start} (check-sat)")).1(&result), [false; 2], "{assertions}");
    }
}

#[test]
fn an_answer_with_a_quantifier_says_that_it_has_no_certificate() {
    let (result, judge) = solved("json", r#"{"Vars": ["x"], "Constraints": ["forall (k : k != x)"]}"#);
    assert_eq!(result, json!({"Status": "unsat", "Reason": "answers with quantifiers have no certificate"}));
    assert_eq!(judge(&result), [false; 2]);
}

#[test]
fn the_reason_names_an_open_product() {
    let done = run(&["solve", "-"], r#"{"Vars": ["p", "q"], "Constraints": ["p*p = 2(q*q)", "q >= 1"]}"#);
    let reason = done.result()["Reason"].to_string();
    assert!(done.status == 3 && (reason.contains("`p*p`") || reason.contains("`q*q`")), "{reason}");
}

#[test]
fn false_models_are_rejected_by_both_checkers() {
    let table = [
        r#"{"Vars": ["x", "n"], "Constraints": ["x = 4", "n = -2", "ceil(x / n) = -1"]}"#,
        r#"{"Vars": ["x", "n"], "constraints": ["x*x = 2"]}"#,
    ];
    for problem in table {
        let (_, judge) = solved("json", problem);
        assert_eq!(judge(&json!({"Status": "sat", "Model": {"x": 4, "n": -2}})), [false; 2], "{problem}");
    }
}
