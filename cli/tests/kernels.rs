//! The example kernels, and advice about them.

mod common;

use common::{read, run, testdata};
use serde_json::{Value, json};

#[test]
fn each_kernel_has_a_legal_and_then_an_illegal_schedule() {
    let paths: Vec<_> = testdata("kernels").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(paths.len() >= 6);
    for path in paths {
        let result = run(&["check", path.to_str().unwrap()], "").result();
        let verdicts: Value = result["Results"].as_array().unwrap().iter().map(|it| it["Legal"].clone()).collect();
        assert_eq!(verdicts, json!([true, false]), "{path:?}");
    }
}

#[test]
fn the_suggestion_for_jacobi_is_its_legal_schedule() {
    let file: Value = serde_json::from_str(&read("kernels/jacobi.json")).unwrap();
    let result = run(&["check", "kernels/jacobi.json", "--find-legal", "--conditions"], "").result();
    assert_eq!(result["Results"][1]["Suggestion"], file["Schedules"][0]);
    assert_eq!(result["Results"][0]["Conditions"], "true");
}

#[test]
fn a_projection_is_a_set_that_reads_back() {
    let system = r#"{"Vars": ["x", "y"], "Constraints": ["x = 3y + 1", "y >= 0"]}"#;
    let shadow = run(&["project", "-", "--onto", "x"], system).stdout;
    assert_eq!(shadow, "{ [x] : x >= 1 and x mod 3 = 1 }\n");
    assert_eq!(run(&["project", "-", "--input", "isl", "--onto", "x"], &shadow).stdout, shadow);
}
