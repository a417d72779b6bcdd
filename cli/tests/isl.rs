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

fn loop_over(reads: &str, writes: &str, node: &str) -> Value {
    let domain = "[n] -> { S[i] : 0 <= i < n }";
    let isl = json!({"Domain": domain, "Original": "{ S[i] -> [i] }", "Reads": reads, "Writes": writes});
    json!({"Isl": isl, "Schedule": format!("{{ domain: \"{domain}\", child: {node} }}")})
}

#[test]
fn a_claim_that_needs_a_reduction_says_so() {
    let mut problem =
        loop_over("{ S[i] -> s[] }", "{ S[i] -> s[] }", r#"{ schedule: "[{ S[i] -> [(i)] }]", coincident: [ 1 ] }"#);
    problem["Reductions"] = json!(["S"]);
    let mut result = run(&["check", "-"], &problem.to_string()).result();
    assert_eq!([&result["CoincidentHolds"], &result["Reductions"]], [&json!(true), &json!(["S"])]);
    result.as_object_mut().unwrap().remove("Reductions");
    assert_verifies(&problem.to_string(), &result, false);
}

#[test]
fn a_verdict_shows_the_context_that_it_assumes() {
    let problem = |context: &str| {
        let node =
            format!(r#"{{ context: "[n] -> {{ [] : {context} }}", child: {{ schedule: "([] : {{ S[i] }})" }} }}"#);
        loop_over("{ }", "{ S[i] -> s[] }", &node).to_string()
    };
    let result = run(&["check", "-"], &problem("n <= 1")).result();
    assert_eq!([&result["Legal"], &result["Context"]], [&json!(true), &json!("n <= 1")]);
    assert_verifies(&problem("n <= 1"), &result, true);
    assert!(
        run(&["check", "-", "--brute", "--param", "n=5"], &problem("n <= 1"))
            .stderr
            .contains("outside the tree's context")
    );
    assert!(run(&["check", "-"], &problem("0 < n < 1")).stderr.contains("no values of the parameters"));
}

#[test]
fn tuples_survive_what_is_written() {
    let problem = loop_over("{ S[i] -> s_f[s[i - 1] -> f[]] }", "{ S[i] -> s_f[s[i] -> f[]] }", "leaf").to_string();
    let unwritten = &run(&["deps", "-", "--relations", "value"], &problem).result()["Unwritten"];
    assert!(unwritten.as_str().unwrap().contains("S[i] -> s_f[s[e0] -> f[]]"), "{unwritten}");
    assert_eq!(
        run(&["convert", "-", "--to", "isl"], &problem).result()["Isl"]["Writes"],
        "[n] -> { S[i] -> s_f[s[i] -> f[]] }"
    );
    let union = "{ A[i] : i = 0; B[i] -> [] : i = 1 }\n";
    assert_eq!(run(&["convert", "-", "--input", "isl", "--to", "isl"], union).stdout, union);
}

#[test]
fn a_value_from_its_own_statement_is_no_flow() {
    let source = "#pragma scop\nfor (i = 0; i < n; i++) B[i] = (t = A[i], t);\n#pragma endscop\n";
    let result = run(&["deps", "-", "--input", "c", "--relations", "value", "--format", "json"], source).result();
    assert_eq!(result["Results"][0]["Flow"], "[n] -> { }");
}

#[test]
fn verify_rejects_what_only_looks_right() {
    let domain = "[n] -> { S[i] : 0 < i < n }";
    let isl = json!({"Domain": domain, "Reads": "{ S[i] -> A[i - 1] }", "Writes": "{ S[i] -> A[i] }", "Original": "{ S[i] -> [i] }"});
    let problem = json!({"Isl": isl, "Schedule": "{ S[i] -> [-i] }"}).to_string();
    let verified =
        |result: serde_json::Value| common::verify(&problem, &result.to_string()).result()["Verified"].clone();
    let suggesting =
        |child: &str| json!({"Legal": false, "Suggestion": format!(r#"{{ domain: "{domain}", child: {child} }}"#)});
    assert_eq!(verified(suggesting(r#"{ schedule: "[{ S[i] -> [(i)] }]" }"#)), true);
    assert_eq!(verified(suggesting(r#"{ schedule: "[{ S[i] -> [(i)] }]", coincident: [1] }"#)), false);
    let narrowed = r#"{ context: "[n] -> { [] : n <= 2 }", child: { schedule: "[{ S[i] -> [(-i)] }]" } }"#;
    assert_eq!(verified(suggesting(narrowed)), false);
    assert_eq!(verified(json!({"Directions": ["+"], "Flow": "{ }"})), json!(null));
}
