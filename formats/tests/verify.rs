//! `verify` reads every key of a result, and rejects each once it is false.

use formats::{Error, Format, Notation, Options, Report, Status, Worker};
use serde_json::{Value, json};

type Command = fn(&str, &mut Worker) -> Result<Report, Error>;

const SOLVE: Command = |problem, worker| formats::solve(problem, Notation::Json, worker);
const PROJECT: Command = |problem, worker| formats::project(problem, Notation::Json, &["x".into()], worker);

const BOUNDED: &str = r#"{"Name": "n", "Vars": ["x", "y"], "Constraints": ["0 <= x <= 5", "x = 5y"], "Maximize": "x"}"#;
const UNBOUNDED: &str = r#"{"Vars": ["x"], "Constraints": ["x >= 0"], "Maximize": "x"}"#;
const EMPTY: &str = r#"{"Vars": ["x", "y"], "Ge": [[1, 0, -1], [0, 1, 0], [-1, 0, 0]]}"#;

fn stencil(step: &str) -> String {
    format!(
        r#"{{"Program": {{"Params": ["N"], "Statements": [{{"Name": "S", "Iters": ["i"], "Domain": "0 < i < N",
            "Order": ["i"], "Writes": ["A[i]"], "Reads": ["A[i - 1]", "A[i + 1]"]}}]}}, "Schedule": {{"Steps": [{step}]}}}}"#
    )
}

fn file(path: &str) -> String {
    formats::file::read(format!("{}/../testdata/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn everything() -> Worker {
    let mut options = Options::default();
    (options.timeout, options.format, options.params) = (None, Some(Format::Json), vec![("N".into(), 6.into())]);
    (options.proof, options.stats, options.brute) = (true, true, true);
    (options.all, options.conditions, options.find_legal) = (true, true, true);
    Worker::new(options)
}

fn audit(problem: &str, result: &Value) -> (Status, Value) {
    let report = formats::verify(problem, Notation::Json, &result.to_string(), &mut everything()).unwrap();
    (report.status(), serde_json::from_str(report.text()).unwrap())
}

/// The true result verifies, with every key accounted for. With any one of the changes, it is rejected.
#[track_caller]
fn rejects(command: Command, problem: &str, changes: &[(&str, Value)]) -> Value {
    let result: Value = serde_json::from_str(command(problem, &mut everything()).unwrap().text()).unwrap();
    let (status, reply) = audit(problem, &result);
    assert_eq!(status, Status::Fine, "{result} {reply}");
    for key in result.as_object().unwrap().keys() {
        let lists = ["Certified", "Recomputed", "Remarks"].map(|list| reply[list].as_array());
        assert!(lists.into_iter().flatten().flatten().any(|listed| listed == key), "{key} is not in {reply}");
    }
    for (pointer, value) in changes {
        let mut altered = result.clone();
        match altered.pointer_mut(pointer) {
            Some(place) => *place = value.clone(),
            None => altered[&pointer[1..]] = value.clone(),
        }
        assert_ne!(altered, result);
        let (status, reply) = audit(problem, &altered);
        assert_eq!(status, Status::Failed, "{altered} {reply}");
    }
    reply
}

#[test]
fn answers() {
    let changes = [
        ("/Name", json!("other")),
        ("/Status", json!("unsat")),
        ("/Model/y", json!(0)),
        ("/Model", json!({"x": 0, "y": 0})),
        ("/Optimum", json!("unbounded")),
        ("/Optimum", json!(0)),
        ("/Optimum", json!("five")),
        ("/Core", json!([0])),
        ("/Proof", json!([])),
    ];
    let reply = rejects(SOLVE, BOUNDED, &changes);
    assert_eq!(reply["Recomputed"], Value::Null);
    assert_eq!(audit(BOUNDED, &json!({"Status": "sat", "Model": {"x": 0, "y": 0}, "Optimum": 0})).0, Status::Failed);
    rejects(SOLVE, UNBOUNDED, &[("/Optimum", json!(0)), ("/Model/x", json!(-1))]);
    let changes = [
        ("/Status", json!("sat")),
        ("/Core", json!([0, 1])),
        ("/Model", json!({"x": 0, "y": 0})),
        ("/Optimum", json!(0)),
    ];
    assert_eq!(rejects(SOLVE, EMPTY, &changes).get("Recomputed"), None);
}

#[test]
fn projections() {
    rejects(PROJECT, BOUNDED, &[("/Projection", json!("{ [x] : 0 <= x <= 5 }")), ("/Projection", json!("{ [z] }"))]);
}

#[test]
fn verdicts() {
    let changes = [
        ("/Legal", json!(true)),
        ("/Method", json!("guess")),
        ("/Verified", json!(false)),
        ("/Witness/Array", json!("B")),
        ("/Witness/SrcKey", json!([77])),
        ("/Witnesses", json!([])),
        ("/Witnesses/1/Element", json!([77])),
        ("/Schedule", json!({"Steps": []})),
        ("/Suggestion", json!({"Steps": [{"Reverse": "i"}]})),
        ("/Conditions", json!("N <= 3")),
        ("/Brute", json!(true)),
        ("/Proofs", json!([])),
    ];
    rejects(formats::check, &stencil(r#"{"Reverse": "i"}"#), &changes);
    let changes =
        [("/Legal", json!(false)), ("/Conditions", json!("N >= 0")), ("/Brute", json!(false)), ("/Proofs", json!([]))];
    rejects(formats::check, &stencil(r#"{"Shift": "i", "By": 1}"#), &changes);
    rejects(
        formats::check,
        &file("illegal2d.json"),
        &[("/Suggestion", json!({"Sizes": [2, 2], "Perm": [0, 2, 1, 3]}))],
    );
}

#[test]
fn dependences() {
    let changes = [
        ("/Directions", json!([])),
        ("/Dependences", json!([])),
        ("/Dependences/0/Kind", json!("flow")),
        ("/Loops/0/Parallel", json!(true)),
        ("/Bands", json!([])),
    ];
    rejects(formats::deps, &file("kernels/gauss-seidel.json"), &changes);
}

#[test]
fn races() {
    let changes = [
        ("/Race", json!(false)),
        ("/Feasible", json!(false)),
        ("/Races", json!([])),
        ("/Races/0/Byte", json!(4000)),
        ("/Races/0/Kind", json!("WAW")),
        ("/Races/0/Tensor", json!("other")),
        ("/Races/0/Verified", json!(false)),
        ("/Limits", json!(["Nonsense"])),
    ];
    rejects(formats::race, &file("launches/last-block-relaxed.json"), &changes);
    rejects(formats::race, &file("launches/vector-add.json"), &[("/Race", json!(true))]);
}

#[test]
fn a_claim_without_a_certificate_is_computed_again() {
    let reversed = stencil(r#"{"Reverse": "i"}"#);
    let table = [
        (EMPTY, json!({"Status": "unsat"}), Status::Fine),
        (EMPTY, json!({"Status": "sat"}), Status::Failed),
        (EMPTY, json!({"Status": "unsat", "Core": [0, 1]}), Status::Failed),
        (EMPTY, json!({"Status": "unknown"}), Status::Undecided),
        (&reversed, json!({"Legal": false}), Status::Fine),
        (&reversed, json!({"Legal": true, "Verified": true}), Status::Failed),
        (&reversed, json!({"Legal": null}), Status::Undecided),
    ];
    for (problem, result, expected) in table {
        let (status, reply) = audit(problem, &result);
        assert_eq!(status, expected, "{result} {reply}");
        assert_eq!(reply.get("Recomputed").is_some(), status == Status::Fine, "{result} {reply}");
    }
}

#[test]
fn a_key_that_no_command_writes_is_named() {
    assert_eq!(audit(EMPTY, &json!({"Status": "unsat", "Fastest": true})).1["Remarks"], json!(["Fastest"]));
}
