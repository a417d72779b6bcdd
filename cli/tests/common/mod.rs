//! Runs the binary, and finds the test data.

#![allow(dead_code, reason = "each test file uses a part")]

use serde_json::Value;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::NamedTempFile;

pub fn testdata(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../testdata").join(path)
}

pub fn read(path: &str) -> String {
    std::fs::read_to_string(testdata(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

/// A file of `testdata` as one line.
pub fn line(path: &str) -> String {
    read(path).replace(['\r', '\n'], " ")
}

/// The command, to be run in `testdata`.
pub fn cli(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_omega-cli"));
    command.args(args).current_dir(testdata("")).env_remove("RUST_LOG");
    command
}

#[derive(Debug, PartialEq)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn results(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("{line}"))).collect()
    }

    #[track_caller]
    pub fn result(&self) -> Value {
        let [only] = &self.results()[..] else { panic!("{self:?}") };
        only.clone()
    }
}

pub fn run(args: &[&str], stdin: &str) -> Run {
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(stdin.as_bytes()).and_then(|()| input.rewind()).unwrap();
    let output = cli(args).stdin(input).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { status: output.status.code().expect("no signal ends it"), stdout, stderr }
}

/// `verify` on problems and their results, one a line.
pub fn verify(problems: &str, results: &str) -> Run {
    let mut saved = NamedTempFile::new().unwrap();
    saved.write_all(results.as_bytes()).unwrap();
    run(&["verify", "--timeout", "600", "--batch", "-", saved.path().to_str().unwrap()], problems)
}
