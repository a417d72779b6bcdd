//! The commands on problems in isl's terms.

mod common;

use common::{line, read, run, verify};
use serde_json::{Value, json};

fn rows() -> Value {
    serde_json::from_str(&read("isl/rows.json")).unwrap()
}

fn assert_verifies(problem: &str, result: &Value, is_true: bool) {
    let audit = verify(problem, &result.to_string());
    assert_eq!(audit.status, i32::from(!is_true), "{result}: {}{}", audit.stdout, audit.stderr);
}

#[test]
fn every_reference_result_verifies_and_survives_conversion() {
    let cases = read("cases/check/isl-programs.jsonl");
    let cases = Vec::from_iter(cases.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    let problems: String = cases.iter().map(|case| format!("{}\n", case["Problem"])).collect();
    let results = run(&["check", "-", "--batch", "--proof", "--all"], &problems);
    assert_eq!(verify(&problems, &results.stdout).status, 0);
    let converted = run(&["convert", "-", "--batch", "--to", "isl"], &problems).stdout;
    let again = run(&["check", "-", "--batch"], &converted).results();
    assert_eq!(again.len(), cases.len());
    for ((case, result), again) in cases.iter().zip(results.results()).zip(again) {
        for (key, expected) in case["Expect"].as_object().unwrap() {
            assert_eq!([&result[key], &again[key]], [expected; 2], "{}", case["Name"]);
        }
    }
}

#[test]
fn a_converted_program_keeps_its_verdicts() {
    let cases = read("cases/check/programs.jsonl");
    let cases = Vec::from_iter(cases.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    let problems: String = cases.iter().map(|case| format!("{}\n", case["Problem"])).collect();
    let converted = run(&["convert", "-", "--batch", "--to", "isl"], &problems).stdout;
    let results = run(&["check", "-", "--batch"], &converted).results();
    assert_eq!(results.len(), cases.len());
    for (case, result) in cases.iter().zip(results) {
        let is_legal = result["Legal"].as_bool().map(|legal| legal && result["CoincidentHolds"] != false);
        assert_eq!(is_legal, case["Expect"]["Legal"].as_bool(), "{}: {result}", case["Name"]);
    }
}

#[test]
fn false_claims_about_a_tree_are_rejected() {
    let problem = line("isl/rows.json");
    let result = run(&["check", "-", "--find-legal", "--conditions"], &problem).result();
    assert_verifies(&problem, &result, true);
    let changes = [
        ("/Results/1/CoincidentHolds", json!(true)),
        ("/Results/1/PermutableHolds", json!(false)),
        ("/Results/1/CoincidentWitness/Member", json!(1)),
        ("/Results/1/CoincidentWitness/Witness/DstIter", json!([1, 0])),
        ("/Results/0/Suggestion", rows()["Schedules"][0].clone()),
    ];
    for (place, value) in changes {
        let mut changed = result.clone();
        *changed.pointer_mut(place).unwrap() = value;
        assert_verifies(&problem, &changed, false);
    }
}

#[test]
fn relations_are_verified() {
    let problem = line("isl/rows.json");
    for (basis, key) in [("value", "Flow"), ("value", "Unwritten"), ("memory", "Anti")] {
        let mut result = run(&["deps", "-", "--relations", basis], &problem).result();
        assert_verifies(&problem, &result, true);
        result[key] = json!("{ }");
        assert_verifies(&problem, &result, false);
    }
}

#[test]
fn a_verdict_names_the_reductions_that_it_relies_on() {
    let isl = json!({
        "Domain": "{ S[i] : 0 <= i < 9; T[i] : 0 <= i < 9 }", "Original": "{ S[i] -> [0, i]; T[i] -> [1, i] }",
        "Reads": "{ S[i] -> s[]; T[i] -> t[] }", "Writes": "{ S[i] -> s[]; T[i] -> t[] }",
    });
    let problem =
        json!({"Isl": isl, "Reductions": ["S", "T"], "Schedule": "{ S[i] -> [i]; T[i] -> [-i] }"}).to_string();
    let mut result = run(&["check", "-", "--proof"], &problem).result();
    assert_eq!([&result["Legal"], &result["Reductions"]], [&json!(true), &json!(["T"])]);
    assert_verifies(&problem, &result, true);
    result["Reductions"] = json!([]);
    assert_verifies(&problem, &result, false);
}

#[test]
fn odd_names_stay_text() {
    let statement = json!({"Name": "a\"; b", "Iters": ["min"], "Order": ["min"], "Writes": ["größe[min]"], "Reads": ["größe[min]"]});
    let program = json!({"Program": {"Statements": [statement]}, "Reductions": ["a\"; b"]}).to_string();
    let converted = run(&["convert", "-", "--to", "isl"], &program).result();
    assert_eq!(converted["Isl"]["Writes"], "{ a___b[min_] -> gr__e[min_] }");
    assert_eq!(converted["Reductions"], json!(["a___b"]));
}

#[test]
fn a_projection_of_several_spaces_is_verified() {
    let set = "cases/relations/two_arrays.isl";
    let path = common::testdata(set).display().to_string();
    let mut result = run(&["project", &path, "--onto", "_1", "--format", "json"], "").result();
    assert_eq!(run(&["verify", &path, "-"], &result.to_string()).status, 0);
    result["Projection"] = json!(result["Projection"].as_str().unwrap().replace("B[", "A["));
    assert_eq!(run(&["verify", &path, "-"], &result.to_string()).status, 1);
}
