//! Batches: one result a line, in order, whatever the threads and the bad lines.

mod common;

use common::{cli, line, run};
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Duration;

/// A system whose only point is `x = value`.
fn system(value: usize) -> String {
    format!("{{\"Name\": \"case {value}\", \"Vars\": [\"x\"], \"Eq\": [[1, -{value}]]}}\n")
}

#[test]
fn results_keep_the_order_of_the_input_on_any_number_of_threads() {
    let batch: String = (1..=5000).map(system).collect();
    for threads in ["1", "2", "7"] {
        let results = run(&["solve", "--batch", "-", "--threads", threads], &batch).results();
        assert_eq!(results.len(), 5000);
        for (value, result) in (1..).zip(results) {
            assert!(result["Name"] == format!("case {value}") && result["Model"]["x"] == value, "{value}: {result}");
        }
    }
}

#[test]
fn a_bad_line_gets_its_number_and_the_rest_still_run() {
    let done = run(&["solve", "--batch", "-"], &format!("{}\n{{\"Vars\": [\n{}", system(1), system(2)));
    let [first, bad, last] = &done.results()[..] else { panic!("{done:?}") };
    assert_eq!([&first["Model"]["x"], &bad["Line"], &last["Model"]["x"]], [1, 3, 2]);
    assert!(bad["Error"].is_string() && done.status == 2, "{done:?}");
}

#[test]
fn a_note_names_its_line() {
    let problem = |assume: &str| {
        let statement = r#"{"Name": "S", "Iters": ["i"], "Domain": "0 <= i < N", "Order": ["i"], "Writes": ["A[i]"]}"#;
        let program = format!(r#"{{"Params": ["N"], "Assume": "{assume}", "Statements": [{statement}]}}"#);
        format!(r#"{{"Program": {program}, "Schedule": {{"Steps": []}}}}"#) + "\n"
    };
    let done = run(&["check", "--batch", "-"], &(problem("N > 0") + &problem("N > 0 and N < 0")));
    assert_eq!(done.stderr, "line 2: note: the assumptions allow no sizes at all, so every schedule is legal\n");
}

#[test]
fn blank_lines_and_line_endings_change_nothing() {
    let plain = run(&["solve", "--batch", "-"], &(system(1) + &system(2)));
    assert_eq!(plain.results().len(), 2);
    let untidy = format!("\u{feff}\r\n{}\r\n \t\n\n{}", system(1).trim_end(), system(2).trim_end());
    assert_eq!(run(&["solve", "--batch", "-"], &untidy), plain);
}

#[test]
fn the_status_is_bad_then_illegal_then_undecided() {
    let (legal, illegal) = (line("cases/input/clean-legal.json"), line("illegal2d.json"));
    // Each schedule of a list draws on the one budget.
    let (nest, _) = illegal.split_once("\"Schedule\"").unwrap();
    let schedules = [r#"{"Sizes": [2, 2], "Perm": [0, 1, 2, 3]}"#; 2000].join(",");
    let undecided = format!("{nest} \"Schedules\": [{schedules}]}}");
    let table: [(&[&str], i32); 4] = [
        (&[&legal, &legal], 0),
        (&[&undecided, &legal], 3),
        (&[&illegal, &undecided, &legal], 1),
        (&["{", &illegal, &undecided], 2),
    ];
    for (lines, status) in table {
        let done = run(&["check", "--batch", "-", "--max-steps", "10000"], &lines.join("\n"));
        assert_eq!((done.status, done.results().len()), (status, lines.len()));
    }
}

#[test]
fn a_line_on_a_pipe_is_answered_before_the_pipe_closes() {
    for threads in ["1", "2"] {
        let mut command = cli(&["solve", "--batch", "-", "--threads", threads]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut input, output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
        let (sender, answers) = std::sync::mpsc::channel();
        std::thread::spawn(move || output.lines().try_for_each(|line| sender.send(line.unwrap())));
        for value in 1..=3 {
            input.write_all(system(value).as_bytes()).unwrap();
            // The wait only turns a hang into a failure.
            let answer = answers.recv_timeout(Duration::from_secs(60)).expect("an answer while the pipe is open");
            assert!(answer.contains(&format!("case {value}")), "{answer}");
        }
        drop(input);
        assert!(child.wait().unwrap().success());
    }
}
