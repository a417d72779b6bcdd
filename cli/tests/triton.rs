//! `race` on Triton's IR: the reference kernels, each way of writing the result, and the launch as JSON.

mod common;

use common::{read, run};
use serde_json::{Value, json};

const RACY: [&str; 6] = ["race", "cases/triton/rmsnorm_wrong_stride.ttir", "--grid", "5", "--arg", "x_stride=0"];

#[test]
fn each_kernel_and_its_written_launch_get_the_expected_verdict() {
    for line in read("cases/triton/expected.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let path = format!("cases/triton/{}", case["Name"].as_str().unwrap());
        let mut command = vec!["race", &path, "--timeout", "600"];
        command.extend(case["Args"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()));
        let status = run(&command, "").status;
        let exit = &case["Expect"]["Exit"];
        assert!(*exit == status || exit.as_array().is_some_and(|any| any.contains(&json!(status))), "{path}: {status}");

        let launch = run(&[&command[..], &["--emit-launch"]].concat(), "").stdout;
        assert_eq!(run(&["race", "-", "--timeout", "600"], &launch).status, status, "{path}: {launch}");
    }
}

#[test]
fn a_race_is_placed_in_the_python_source() {
    let race = &run(&[&RACY[..], &["--format", "json"]].concat(), "").result()["Races"][0];
    assert_eq!([&race["FirstLine"], &race["SecondLine"], &race["Tensor"]], [&json!(11), &json!(11), &json!("y")]);

    let log: Value = serde_json::from_str(&run(&[&RACY[..], &["--format", "sarif"]].concat(), "").stdout).unwrap();
    let place = &log["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["region"]["startLine"], 11);
    assert!(place["artifactLocation"]["uri"].as_str().unwrap().ends_with("rmsnorm_wrong_stride.py"));
}

#[test]
fn a_misspelt_argument_is_refused_by_name() {
    let done = run(&[&RACY[..], &["--arg", "widht=3"]].concat(), "");
    assert!(done.status == 2 && done.stderr.contains("`widht`"), "{done:?}");
}
