//! `solve` on SMT-LIB scripts: statuses, formats, and a dialogue over a pipe.

mod common;

use common::{Run, cli, read, run};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::{sync::mpsc, time::Duration};

fn solve(flags: &[&str], script: &str) -> Run {
    run(&[&["solve", "--input", "smt2", "-"], flags].concat(), &format!("(declare-const x Int)\n{script}"))
}

#[test]
fn the_reference_scripts_get_their_answers() {
    let cases = read("cases/text/expected.jsonl");
    let cases: Vec<Value> =
        cases.lines().filter(|line| line.contains(".smt2")).map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(!cases.is_empty());
    for case in cases {
        let found = run(&["solve", &format!("cases/text/{}", case["Name"].as_str().unwrap())], "");
        let answers: Vec<_> = found.stdout.lines().filter(|line| line.ends_with("sat")).collect();
        assert_eq!((found.status, &json!(answers)), (0, &case["Expect"]["Answers"]), "{case}");
    }
}

#[test]
fn the_status_is_that_of_the_worst_reply() {
    assert_eq!(solve(&[], "(assert false) (check-sat)").status, 0);
    assert_eq!(solve(&[], "(get-proof) (check-sat)").status, 3);
    assert_eq!(solve(&[], "(get-proof) (pop 1) (check-sat)").status, 2);
    for (file, status) in [("bad-unclosed", 2), ("bad-undeclared-name", 2), ("untidy-bom-crlf", 0)] {
        assert_eq!(run(&["solve", &format!("cases/input/{file}.smt2")], "").status, status, "{file}");
    }
}

#[test]
fn unknown_names_the_flag_that_would_help() {
    let found = solve(&["--max-steps", "1"], "(assert (distinct x 0)) (check-sat) (get-info :reason-unknown)");
    let reason = "the step limit was reached; --max-steps raises it";
    let (stdout, stderr) = (format!("unknown\n(:reason-unknown \"{reason}\")\n"), format!("unknown: {reason}\n"));
    assert_eq!(found, Run { status: 3, stdout, stderr });
}

#[test]
fn json_has_one_line_for_each_check() {
    let script = "(declare-const p Bool) (assert (and p (< 2 x 4))) (check-sat) (get-model)
                  (check-sat-assuming ((> x 3))) (assert (> y 0)) (check-sat)";
    let found = solve(&["--format", "json", "--proof", "--stats"], script);
    let [sat, unsat, unknown] = &found.results()[..] else { panic!("{found:?}") };
    assert_eq!(sat["Model"], json!({"x": 3, "p": 1}));
    assert!(unsat["Proof"].is_array() && unsat["Stats"]["Nanos"].is_u64(), "{unsat}");
    assert_eq!((&unknown["Status"], &unknown["Model"]), (&json!("unknown"), &Value::Null));
    assert!(found.status == 2 && found.stderr.contains("line 3, column 61: unknown name `y`"), "{found:?}");
}

#[test]
fn bytes_that_are_not_utf8_matter_only_in_names() {
    let solve = |bytes: &[u8]| {
        let mut file = tempfile::Builder::new().suffix(".smt2").tempfile().unwrap();
        file.write_all(bytes).unwrap();
        run(&["solve", file.path().to_str().unwrap()], "")
    };
    let found = solve(b"(set-info :source |Gr\xf6\xdfe|) (check-sat ; caf\xe9\n) (check-sat) ; \xe2\x82");
    assert_eq!((found.status, &found.stdout[..]), (0, "sat\nsat\n"));
    let found = solve(b"\n(assert (let ((|\xe9| true)) (let ((|\xe8| false)) |\xe9|))) (check-sat)");
    assert!(found.status == 2 && found.stdout.starts_with("(error \"line 2 column 16: "), "{found:?}");
    assert!(found.stdout.ends_with("is not UTF-8\")\nunknown\n"), "{found:?}");
}

#[test]
fn output_goes_to_the_channels_that_the_script_names() {
    let folder = tempfile::tempdir().unwrap();
    let [replies, remarks, nowhere] = ["replies", "remarks", "no/where"].map(|name| folder.path().join(name));
    std::fs::write(&replies, "earlier\n").unwrap();
    let script = format!(
        r#"(set-option :regular-output-channel "{}") (set-option :diagnostic-output-channel "{}")
           (check-sat) (get-proof) (set-option :regular-output-channel "stderr") (echo "e")
           (set-option :regular-output-channel "stdout") (set-option :regular-output-channel "{}") (check-sat)"#,
        replies.display(),
        remarks.display(),
        nowhere.display()
    );
    let found = solve(&["--format", "json"], &script);
    assert!(found.results().len() == 2 && !remarks.exists(), "{found:?}");

    let found = solve(&[], &script);
    assert_eq!((found.status, &found.stderr[..]), (2, "\"e\"\n"));
    assert!(found.stdout.contains("cannot open") && found.stdout.ends_with("\")\nsat\n"), "{found:?}");
    assert_eq!(std::fs::read_to_string(replies).unwrap(), "earlier\nsat\nunsupported\n");
    assert!(std::fs::read_to_string(remarks).unwrap().contains("`get-proof` is not supported"));
}

#[test]
fn joined_channels_carry_only_replies() {
    let found = solve(&[], "(set-option :diagnostic-output-channel \"stdout\") (get-proof) (check-sat)");
    assert_eq!(found, Run { status: 3, stdout: "unsupported\nsat\n".into(), stderr: String::new() });
}

#[test]
fn a_pipe_gets_each_reply_before_it_sends_more() {
    let mut child =
        cli(&["solve", "--input", "smt2", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdin, stdout) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
    let (sender, replies) = mpsc::channel();
    std::thread::spawn(move || stdout.lines().try_for_each(|line| sender.send(line.unwrap())));
    for (bytes, reply) in [
        (&b"(set-option :print-success true)"[..], "success"),
        // The two bytes of one letter arrive apart.
        (b"(declare-const |\xc3\xa9| Int) (assert (< 2 |\xc3", "success"),
        (b"\xa9| 4))", "success"),
        (b"(check-sat)", "sat"),
        ("(get-value (|é|))".as_bytes(), "((|é| 3))"),
        (b"(exit)", "success"),
    ] {
        stdin.write_all(bytes).unwrap();
        assert_eq!(replies.recv_timeout(Duration::from_secs(60)).as_deref(), Ok(reply));
    }
    assert!(child.wait().unwrap().success());
}
