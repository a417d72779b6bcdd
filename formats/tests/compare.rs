//! `implies` and `equivalent` match every variable that a file declares.

use formats::{Comparison, Notation, Operand, Status, Worker};

fn are_equivalent(texts: [&str; 2], notation: Notation) -> bool {
    let operands = texts.map(|text| Operand::new("a file", text, notation));
    formats::compare(Comparison::Equivalent, operands, &mut Worker::default()).unwrap().status() == Status::Fine
}

#[test]
fn booleans_match_by_name() {
    let script = |formula: &str| format!("(declare-const p Bool) (assert {formula})");
    assert!(!are_equivalent([&script("p"), &script("(not p)")], Notation::Smt2));
    assert!(are_equivalent([&script("p"), &script("(not (not p))")], Notation::Smt2));
}

#[test]
fn an_empty_name_is_a_name() {
    let system = |value: i32| format!(r#"{{"Vars": [""], "Eq": [[-1, {value}]]}}"#);
    assert!(!are_equivalent([&system(3), &system(4)], Notation::Json));
    let result = formats::solve(&system(3), Notation::Json, &mut Worker::default()).unwrap();
    assert_eq!(
        formats::verify(&system(3), Notation::Json, result.text(), &mut Worker::default()).unwrap().status(),
        Status::Fine
    );
}

#[test]
fn a_projection_with_tuples_needs_its_dimensions() {
    let result = r#"{"Projection": "{ A[i] : i = 1; B[i] : i = 0 }"}"#;
    let report = formats::verify("{ A[i] : i = 0; B[i] : i = 1 }", Notation::Isl, result, &mut Worker::default());
    assert_eq!(report.unwrap().status(), Status::Failed);
}
