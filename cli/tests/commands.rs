//! What each command says of one problem, and its exit status.

mod common;

use common::{line, read, run};
use serde_json::json;

#[test]
fn the_example_gets_a_verified_witness() {
    let result = run(&["check", "illegal2d.json"], "").result();
    assert_eq!([&result["Legal"], &result["Verified"]], [false, true]);
    let expected = json!({"Src": 0, "Dst": 0, "SrcIter": [0, 5], "DstIter": [1, 0], "Distance": [1, -5], "Dir": "+-"});
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(result["Witness"][key], *value, "{key}");
    }
}

#[test]
fn text_names_the_element_the_iterations_and_the_keys() {
    let said = run(&["check", "illegal2d.json", "--format", "text"], "").stdout;
    for part in ["illegal", "A[5]", "(0, 5)", "(1, 0)", "(0, 2, 0, 1)", "(0, 0, 1, 0)"] {
        assert!(said.contains(part), "{part} is not in {said}");
    }
}

#[test]
fn text_names_the_rows_of_the_core() {
    let system = r#"{"Vars": ["x", "spare"], "Constraints": ["spare >= 7", "x >= 3", "x <= 2"]}"#;
    let said = run(&["solve", "-", "--format", "text"], system).stdout;
    assert!(said.contains("x >= 3") && said.contains("x <= 2") && !said.contains("spare"), "{said}");
}

#[test]
fn the_suggestion_is_legal_by_the_exhaustive_check() {
    let result = run(&["check", "illegal2d.json", "--find-legal", "--brute"], "").result();
    assert_eq!(result["Brute"], false);
    let mut problem: serde_json::Value = serde_json::from_str(&read("illegal2d.json")).unwrap();
    problem["Schedule"] = result["Suggestion"].clone();
    let again = run(&["check", "-", "--brute"], &problem.to_string()).result();
    assert_eq!([&again["Legal"], &again["Brute"]], [true, true]);
}

#[test]
fn exit_statuses() {
    let table: [(&[&str], i32); 13] = [
        (&["check", "cases/input/clean-legal.json"], 0),
        (&["check", "illegal2d.json"], 1),
        (&["check", "illegal2d.json", "--max-steps", "1"], 3),
        (&["deps", "illegal2d.json"], 0),
        (&["deps", "illegal2d.json", "--max-steps", "1"], 3),
        (&["solve", "released/1/model.json"], 0),
        (&["solve", "released/1/proof.json", "--method", "pure"], 0),
        (&["solve", "released/1/proof.json", "--max-steps", "1"], 3),
        (&["solve", "illegal2d.json"], 2),
        (&["check", "no-such-file.json"], 2),
        (&["check", "illegal2d.json", "--timeout", "0"], 2),
        (&["check", "illegal2d.json", "--threads", "0"], 2),
        (&["check"], 2),
    ];
    for (args, status) in table {
        let done = run(args, "");
        assert_eq!((done.status, done.stdout.is_empty()), (status, status == 2), "{args:?}: {done:?}");
    }
}

#[test]
fn an_undecided_result_names_the_flag_that_would_help() {
    let result = run(&["check", "illegal2d.json", "--max-steps", "1"], "").result();
    assert_eq!(result.get("Legal"), Some(&json!(null)));
    assert!(result["Reason"].as_str().unwrap().contains("--max-steps"), "{result}");
}

#[test]
fn stats_come_only_when_asked_for() {
    assert!(run(&["check", "illegal2d.json", "--stats"], "").result()["Stats"]["Nanos"].is_u64());
    assert_eq!(run(&["check", "illegal2d.json"], "").result().get("Stats"), None);
}

#[test]
fn long_numbers_do_not_pass_through_a_float() {
    let system = r#"{"Vars": ["x"], "Eq": [[1, -100000000000000000000000000000000000000001]]}"#;
    assert!(run(&["solve", "-"], system).stdout.contains("100000000000000000000000000000000000000001"));
}

#[test]
fn a_schedule_is_illegal_exactly_when_a_disjunct_is_sat() {
    let table = [
        ("illegal2d.json", true),
        ("cases/input/clean-legal.json", false),
        ("released/1/program-witness.json", true),
        ("released/1/certificate.json", false),
    ];
    for (path, is_illegal) in table {
        let solved = run(&["solve", "--batch", "-"], &run(&["disjuncts", "-"], &line(path)).stdout);
        assert!(solved.status == 0 && !solved.stdout.is_empty(), "{path}: {solved:?}");
        assert_eq!(solved.results().iter().any(|result| result["Status"] == "sat"), is_illegal, "{path}");
    }
}
