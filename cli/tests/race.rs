//! `race`: the reference launches, small launches for each rule of the model, and bad input.

mod common;

use common::{read, run, verify};
use serde_json::{Value, json};

/// A budget in place of the default timeout, so that a slow machine gives the same answers.
const STEPS: &str = "20000000000";

fn batch(launches: &[Value]) -> String {
    launches.iter().map(|launch| format!("{launch}\n")).collect()
}

fn results(launches: &[Value]) -> Vec<Value> {
    let done = run(&["race", "--batch", "-", "--max-steps", STEPS], &batch(launches));
    assert_eq!(done.results().len(), launches.len(), "{}", done.stderr);
    done.results()
}

fn pairs(result: &Value) -> Value {
    let races = result["Races"].as_array().into_iter().flatten();
    let mut pairs = Vec::from_iter(races.map(|race| ["First", "Second"].map(|key| race[key].as_str().unwrap())));
    pairs.iter_mut().for_each(|pair| pair.sort_unstable());
    pairs.sort_unstable();
    json!(pairs)
}

/// Compares each expected key with the result's, or else with its first race's. `Says` is a part of any text, and
/// `OrRace` the true answer where none is required.
fn compare(name: &Value, result: &Value, expected: &Value) {
    for (key, value) in expected.as_object().unwrap() {
        let holds = match &key[..] {
            "OrRace" => true,
            "Race" if expected.get("OrRace") == Some(&result["Race"]) => true,
            "Pairs" => pairs(result) == *value,
            "Says" => result.to_string().contains(value.as_str().unwrap()),
            "Omits" => !result.to_string().contains(value.as_str().unwrap()),
            _ => result.get(key).or(result["Races"][0].get(key)) == Some(value),
        };
        assert!(holds, "{name}: {key} is not {value} in {result}");
    }
}

/// Runs a file of cases, and verifies their witnesses.
fn conform(path: &str) {
    let cases: Vec<Value> = read(path).lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let launches = Vec::from_iter(cases.iter().map(|case| case["Problem"].clone()));
    let results = results(&launches);
    let verified = verify(&batch(&launches), &batch(&results)).results();
    assert!(!cases.is_empty() && verified.len() == cases.len());
    for ((case, result), verified) in cases.iter().zip(&results).zip(verified) {
        compare(&case["Name"], result, &case["Expect"]);
        assert_eq!(verified["Verified"] == true, !result["Race"].is_null(), "{}: {verified}", case["Name"]);
    }
}

#[test]
fn the_reference_launches() {
    conform("cases/race/launches.jsonl");
    conform("cases/race/third-instance.jsonl");
}

#[test]
fn the_rules_of_the_model() {
    conform("launches/cases/rules.jsonl");
}

#[test]
fn bad_input_is_named() {
    let launch = |outer: Value, op: Value| {
        let mut launch = json!({"Params": ["N"], "Grid": [2], "Lanes": {"i": 4}, "Loops": {"k": "0 <= k < N"},
            "Tensors": {"x": {}}, "Ops": [{"Name": "get", "Op": "load", "At": "x[i]", "Lanes": ["i"], "Result": "v"},
                                          {"Name": "put", "Op": "store", "At": "x[0]"}]});
        launch["Ops"][1].as_object_mut().unwrap().extend(op.as_object().unwrap().clone());
        launch.as_object_mut().unwrap().extend(outer.as_object().unwrap().clone());
        launch
    };
    let in_launch = [
        (json!({"Grid": []}), "Grid"),
        (json!({"Grid": [1, 1, 1, 1]}), "Grid"),
        (json!({"Grid": ["pid0"]}), "pid0"),
        (json!({"Assume": "i > 0"}), "`i`"),
        (json!({"Params": ["N", "N"]}), "twice"),
        (json!({"Lanes": {"i": 0}}), "at least 1"),
        (json!({"Let": {"a": "b", "b": "a + 1"}}), "itself"),
        (json!({"Let": {"a": "n"}}), "`n`"),
        (json!({"Tensors": {"x": {"ElemSize": 0}}}), "ElemSize"),
        (json!({"Tensors": {"x": {"Init": [1.5]}}}), "Init"),
        (json!({"Tensors": {"x": {"Init": [1], "Length": 2}}}), "Length"),
        (json!({"Fences": "none"}), "Fences"),
        (json!({"Fences": [["put", "get"]]}), "before"),
        (json!({"OnlyPairs": [["put", "set"]]}), "`set`"),
        (json!({"Assume": "N > 3", "Launch": {"N": 3}}), "Assume"),
        (json!({"Launch": {}}), "`N`"),
        (json!({"LaunchOnly": true}), "Launch"),
        (json!({"QueryTimeout": 0}), "QueryTimeout"),
    ];
    let in_op = [
        (json!({"Op": "swap"}), "swap"),
        (json!({"Op": "fence"}), "no other key"),
        (json!({"Name": "get"}), "two of that name"),
        (json!({"At": "y[0]"}), "`y`"),
        (json!({"At": "x[i]"}), "Lanes"),
        (json!({"At": "x[k]"}), "Loops"),
        (json!({"At": "x[v]"}), "`v`"),
        (json!({"At": "x[x[0]]"}), "Init"),
        (json!({"At": "x[N mod 0]"}), "divisor"),
        (json!({"Width": 0}), "Width"),
        (json!({"Result": "w"}), "Result"),
        (json!({"Sem": "release"}), "Sem"),
        (json!({"Scope": "gpu"}), "Scope"),
        (json!({"After": ["get"]}), "other lanes"),
        (json!({"After": ["put"]}), "before"),
        (json!({"Until": "true"}), "await"),
        (json!({"Op": "add", "Scope": "warp"}), "warp"),
        (json!({"Op": "add", "Result": "w", "Mask": "w = 0"}), "before that is read"),
        (json!({"Op": "cas", "Value": 1}), "Compare"),
        (json!({"Op": "await"}), "Until"),
        (json!({"Op": "await", "Until": "true", "Lanes": ["i"]}), "Lanes"),
        (json!({"Op": "await", "Until": "true", "Poll": "xchg"}), "xchg"),
    ];
    let in_launch = in_launch.map(|(outer, word)| (launch(outer, json!({})), word));
    let in_op = in_op.map(|(op, word)| (launch(json!({}), op), word));
    let (launches, words): (Vec<_>, Vec<_>) = in_launch.into_iter().chain(in_op).unzip();
    for ((launch, word), result) in launches.iter().zip(words).zip(results(&launches)) {
        assert!(result["Error"].as_str().is_some_and(|message| message.contains(word)), "{launch}: {result}");
    }
}

#[test]
fn the_sample_launches_and_their_exit_status() {
    for (name, status, words) in [
        ("vector-add", 0, "race-free"),
        ("flag", 0, "at most 3 instances"),
        ("tail-mask", 1, "ranges overlap"),
        ("last-block-relaxed", 1, "`done` could have ordered them, but it does not release"),
    ] {
        let done = run(&["race", &format!("launches/{name}.json"), "--format", "text"], "");
        assert!(done.status == status && done.stdout.contains(words), "{name}: {done:?}");
    }
    assert_eq!(run(&["race", "launches/flag.json", "--max-steps", "1"], "").status, 3);
}

#[test]
fn a_race_behind_a_chain_of_waits_is_found_and_verified() {
    let launch = json!({"Grid": [8], "Tensors": {"flag": {"Init": 0}, "x": {}}, "Ops": [
        {"Name": "wait", "Op": "await", "At": "flag[pid0]", "Mask": "pid0 > 0", "Result": "r", "Until": "r = 1"},
        {"Op": "fence"},
        {"Name": "set", "Op": "xchg", "At": "flag[pid0 + 1]", "Value": 1},
        {"Op": "fence"},
        {"Name": "put", "Op": "store", "At": "x[0]", "Mask": "pid0 = 0 or pid0 = 3"}]});
    let result = results(std::slice::from_ref(&launch)).remove(0);
    assert_eq!(result["Race"], true, "{result}");
    let verified =
        |result: Value| verify(&batch(std::slice::from_ref(&launch)), &batch(&[result])).result()["Verified"].clone();
    assert_eq!(verified(result), true);
    assert_eq!(verified(json!({"Race": false, "Limits": []})), false);
}
