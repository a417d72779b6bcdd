//! `verify` accepts the results that releases have saved, and rejects them once altered.
//!
//! The files under `testdata/released` are never regenerated: every later release must accept them as they are.

mod common;

use common::{line, read, run, testdata, verify};
use serde_json::{Value, json};

fn problem(name: &str) -> String {
    line(&format!("released/1/{name}.json"))
}

fn saved(name: &str) -> String {
    read(&format!("released/1/{name}.result.json"))
}

#[test]
fn every_released_result_verifies() {
    let releases = std::fs::read_dir(testdata("released")).unwrap();
    let files = releases.flat_map(|release| std::fs::read_dir(release.unwrap().path()).unwrap());
    let mut count = 0;
    for result in files.map(|file| file.unwrap().path().display().to_string()) {
        if let Some(stem) = result.strip_suffix(".result.json") {
            let done = run(&["verify", &format!("{stem}.json"), &result], "");
            assert_eq!((done.status, &done.result()["Verified"]), (0, &json!(true)), "{result}: {done:?}");
            count += 1;
        }
    }
    assert!(count >= 5 && saved("proof").contains("Assume") && saved("certificate").contains("Cases"));
}

#[test]
fn an_altered_result_is_rejected() {
    let table = [
        ("model", "/Model/y", json!(0)),
        ("model", "/Model", json!({"x": 1})),
        ("proof", "/Proof", json!([])),
        ("proof", "/Proof", json!([{"Sum": [[0, -1], [1, -1]]}])),
        ("proof", "/Proof", json!([{"Assume": [0, 0, -1]}, {"Sum": [[4, 1]]}])),
        ("proof", "/Proof/0", json!({"Sum": [[99, 1]]})),
        ("nest-witness", "/Witness/SrcIter", json!([0, 4])),
        ("nest-witness", "/Witness/DstIter", json!([0, 5])),
        ("nest-witness", "/Witness/Dst", json!(1)),
        ("nest-witness", "/Witness/Distance", json!([1, 5])),
        ("nest-witness", "/Witness/Dir", json!("++")),
        ("program-witness", "/Witness/Params/N", json!(0)),
        ("program-witness", "/Witness/SrcStmt", json!("use")),
        ("program-witness", "/Witness/DstAccess", json!("B[i]")),
        ("program-witness", "/Witness/Element", json!([-5])),
        ("program-witness", "/Witness/Kind", json!("anti")),
        ("certificate", "/Proofs", json!([])),
        ("certificate", "/Proofs/0/Proof", json!([])),
        ("certificate", "/Proofs/0/Level", json!(9)),
    ];
    for (name, pointer, value) in table {
        let mut result: Value = serde_json::from_str(&saved(name)).unwrap();
        assert_eq!(verify(&problem(name), &result.to_string()).status, 0, "{name}");
        *result.pointer_mut(pointer).unwrap() = value;
        let done = verify(&problem(name), &result.to_string());
        assert_eq!((done.status, &done.result()["Verified"]), (1, &json!(false)), "{name} {pointer}: {done:?}");
    }
}

#[test]
fn a_certificate_without_any_one_of_its_proofs_is_rejected() {
    let whole: Value = serde_json::from_str(&saved("certificate")).unwrap();
    let count = whole["Proofs"].as_array().unwrap().len();
    let without = |at| {
        let mut result = whole.clone();
        result["Proofs"].as_array_mut().unwrap().remove(at);
        format!("{result}\n")
    };
    let done = verify(&(problem("certificate") + "\n").repeat(count), &(0..count).map(without).collect::<String>());
    let verified: Vec<Value> = done.results().iter().map(|result| result["Verified"].clone()).collect();
    assert_eq!((done.status, verified), (1, vec![json!(false); count]));
}

#[test]
fn a_result_for_another_problem_is_rejected() {
    let table = [
        ("model", "-7", "-8"),
        ("proof", "45", "99"),
        ("nest-witness", "[0, 2, 1, 3]", "[0, 1, 2, 3]"),
        ("program-witness", r#""use": ["i"]"#, r#""use": ["i + 1"]"#),
        ("certificate", "i = 2", "i = 1"),
        ("certificate", "[2]", "[1]"),
    ];
    for (name, from, to) in table {
        assert_eq!(verify(&problem(name).replace(from, to), &saved(name)).status, 1, "{name}: {to}");
    }
}

#[test]
fn an_undecided_result_is_not_verified() {
    for (name, result) in [("model", r#"{"Status": "unknown"}"#), ("nest-witness", r#"{"Legal": null}"#)] {
        let done = verify(&problem(name), result);
        assert_eq!((done.status, done.result().get("Verified")), (3, Some(&Value::Null)), "{result}: {done:?}");
    }
}

#[test]
fn a_batch_needs_one_result_for_each_problem() {
    let (problem, result) = (problem("proof") + "\n", saved("proof"));
    assert_eq!(verify(&problem.repeat(2), &result).status, 2);
    assert_eq!(verify(&problem, &result.repeat(2)).status, 2);
}

const FENCED: &str = r#"{"Grid":[3],"Tensors":{"x":{}},"Ops":[{"Name":"w","Op":"store","At":"x[pid0]"},{"Op":"fence"},{"Name":"r","Op":"load","At":"x[0]"}]}"#;

#[test]
fn a_race_is_checked_at_its_own_values() {
    let result = run(&["race", "-"], FENCED).result();
    let with = |pointer: &str, value: Value| {
        let mut result = result.clone();
        *result.pointer_mut(pointer).unwrap() = value;
        verify(FENCED, &result.to_string()).status
    };
    assert_eq!([0, 1, 2].map(|reader| with("/Races/0/SecondAt/Pid/0", json!(reader))), [1, 0, 0]);
    assert_eq!([with("/Races/0/Params", json!({"typo": 1})), with("/Races", json!([]))], [1, 1]);
}

#[test]
fn a_race_verdict_holds_only_within_its_limits() {
    let launch = r#"{"Params":["N"],"Grid":[2],"Lanes":{"i":4},"Launch":{"N":4},"Tensors":{"x":{}},"Ops":[{"Name":"w","Op":"store","At":"x[N*pid0+i]","Lanes":["i"]}]}"#;
    let status = |launch: &str, rest: &str| verify(launch, &format!(r#"{{"Race":false,"Races":[]{rest}}}"#)).status;
    assert_eq!(status(launch, r#","Limits":["Launch"]"#), 0);
    assert_eq!(status(launch, r#","Limits":["Launch"],"Undecided":[["w","w"]]"#), 1);
    assert_eq!(status(launch, ""), 1);
    assert_eq!(status(&launch.replace(r#""Grid""#, r#""LaunchOnly":true,"Grid""#), ""), 3);
}

#[test]
fn a_claim_from_another_kind_of_result_does_not_pass_unread() {
    let done = verify(&problem("nest-witness"), r#"{"Legal":false,"Bands":[[0,1]]}"#);
    assert!(done.status == 3 && done.stdout.contains("`Bands`"), "{done:?}");
}

#[test]
fn a_projection_may_keep_a_variable_that_looks_like_a_stand_in() {
    let problem = r#"{"Vars":["_1","y"],"Constraints":["0 <= _1 <= 5","y >= 100"]}"#;
    let status = |set: &str| verify(problem, &json!({"Projection": set}).to_string()).status;
    assert_eq!([status("{ [_1] : 0 <= _1 <= 5 }"), status("{ [_1] : _1 >= 100 }")], [0, 1]);
}
