//! The reference cases of `testdata/cases`: every answer is the expected one, and every certificate verifies.

mod common;

use common::{read, run, verify};
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

/// A budget in place of the default timeout, so that a slow machine gives the same answers.
const STEPS: &str = "20000000000";

/// The problem stays text, since its numbers need not fit a float.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Case {
    name: String,
    problem: Box<RawValue>,
    expect: Value,
}

/// What is compared of a result. Models and proofs are left to `verify`.
#[derive(Debug, Deserialize, PartialEq)]
#[serde(rename_all = "PascalCase")]
struct Answer {
    status: Option<String>,
    optimum: Option<Value>,
    legal: Option<bool>,
    results: Option<Vec<Answer>>,
}

fn cases(path: &str) -> Vec<Case> {
    read(&format!("cases/{path}")).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn batch(cases: &[Case]) -> String {
    cases.iter().map(|case| format!("{}\n", case.problem)).collect()
}

/// Runs the cases, compares the answers, and returns the results.
fn answers(command: &str, flags: &[&str], cases: &[Case]) -> String {
    let done = run(&[&[command, "--batch", "-", "--max-steps", STEPS], flags].concat(), &batch(cases));
    assert!(!cases.is_empty() && done.stdout.lines().count() == cases.len(), "{}", done.stderr);
    for (case, line) in cases.iter().zip(done.stdout.lines()) {
        let expected = Answer::deserialize(&case.expect).unwrap();
        assert_eq!(serde_json::from_str::<Answer>(line).unwrap(), expected, "{}: {line:.200}", case.name);
    }
    done.stdout
}

fn answers_with_certificates(command: &str, cases: &[Case]) {
    let verified = verify(&batch(cases), &answers(command, &["--proof"], cases)).results();
    assert_eq!(verified.len(), cases.len());
    for (case, result) in cases.iter().zip(verified) {
        assert_eq!(result["Verified"], true, "{}: {result}", case.name);
        let is_certified =
            result["Certified"].as_array().is_some_and(|keys| keys.iter().any(|key| key == "Status" || key == "Legal"));
        assert!(is_certified, "{}: {result}", case.name);
    }
}

#[test]
fn systems() {
    for file in ["small", "dependence", "formulas", "reported"] {
        let cases = cases(&format!("solve/{file}.jsonl"));
        answers("solve", &[], &cases);
        answers_with_certificates("solve", &cases);
    }
}

/// `tools/conform` runs them all, on an optimised build.
#[test]
fn the_shorter_hard_systems() {
    let mut cases = cases("solve/hard.jsonl");
    cases.retain(|case| case.problem.get().len() < 1500);
    answers_with_certificates("solve", &cases);
}

#[test]
fn nests_and_programs() {
    for file in ["nests-small", "nests-large", "programs"] {
        let cases = cases(&format!("check/{file}.jsonl"));
        answers("check", &[], &cases);
        answers_with_certificates("check", &cases);
    }
}

#[test]
fn lists_of_schedules() {
    let cases = cases("check/search.jsonl");
    answers("check", &[], &cases);
    answers_with_certificates("check", &cases[..2]);
}

#[test]
fn directions() {
    for file in ["nests-small", "nests-large"] {
        let mut cases = cases(&format!("check/{file}.jsonl"));
        cases.retain(|case| case.expect.get("Directions").is_some());
        let results = run(&["deps", "--batch", "-", "--max-steps", STEPS], &batch(&cases)).results();
        assert!(!cases.is_empty() && results.len() == cases.len());
        for (case, result) in cases.iter().zip(results) {
            assert_eq!(result["Directions"], case.expect["Directions"], "{}", case.name);
        }
    }
}

#[test]
fn bad_and_untidy_json_files() {
    let mut count = 0;
    for line in read("cases/input/expected.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let path = format!("cases/input/{}", case["Name"].as_str().unwrap());
        if path.contains(".json") {
            let done = run(&[case["Command"].as_str().unwrap(), &path], "");
            assert_eq!(done.status, case["Expect"]["Exit"], "{path}: {done:?}");
            let said = (done.stdout + &done.stderr).replace(&path, "").to_lowercase();
            for word in case["Expect"]["Mentions"].as_array().into_iter().flatten() {
                assert!(said.contains(word.as_str().unwrap()), "{path} does not mention {word}: {said}");
            }
            count += 1;
        }
    }
    assert!(count >= 48, "{count}");
}
