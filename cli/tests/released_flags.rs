//! The command line of release 0.1.0 (commit fa2f79f), as its users' scripts call it.
//!
//! This file is never edited to fit a change: if it fails, the change breaks a user. A later release adds
//! a file of its own. So it shares nothing with other tests, and holds its own inputs. It leaves free the
//! wording, the choice of model or witness, further keys, and the answer to what was refused or undecided.
//! The one exception is a result that was wrong, since correcting that is no break.

use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Seek, Write};
use std::process::{Command, Stdio};
use std::{sync::mpsc, time::Duration};
use tempfile::TempDir;

const SAT: &str = r#"{"Name": "fares", "Vars": ["x", "y"], "Eq": [[1, 1, -19]], "Constraints": ["13x + 7y = 181"]}"#;
const UNSAT: &str = r#"{"Vars": ["x", "y"], "Ge": [[11, 13, -27], [-11, -13, 45], [7, -9, 10], [-7, 9, 4]]}"#;
const SCRIPT: &str = "(declare-const x Int) (assert (< 2 x 4)) (check-sat) (get-value (x))
    (push 1) (assert (> x 3)) (check-sat) (pop 1)";

/// Its one dependence has the distance (1, -1).
fn nest(schedule: &str) -> String {
    let access = |write: bool, i: i32, j: i32| {
        let index = json!([{"Coef": [1, 0], "Const": i}, {"Coef": [0, 1], "Const": j}]);
        json!({"Array": "A", "Write": write, "Index": index})
    };
    let nest = json!({"Lo": [0, 0], "Hi": [3, 3], "Accesses": [access(true, 0, 0), access(false, -1, 1)]});
    format!(r#"{{"Nest": {nest}, {schedule}}}"#)
}
const KEPT: &str = r#""Schedule": {"Sizes": [2, 2], "Perm": [0, 1, 2, 3]}"#;
const TILED: &str = r#""Schedule": {"Sizes": [2, 2], "Perm": [0, 2, 1, 3]}"#;

/// Reversing the loop is legal exactly when N <= 4.
const PROGRAM: &str = r#"{"Program": {"Params": ["N"], "Statements": [{"Name": "S", "Iters": ["i"],
    "Domain": "0 <= i < N", "Order": ["i"], "Writes": ["A[i + 4]"], "Reads": ["A[i]"]}]},
    "Schedule": {"Steps": [{"Reverse": "i"}]}}"#;

/// The two instances race if they write more than 4 elements each.
fn launch(lanes: u32) -> String {
    let store = json!({"Name": "put", "Op": "store", "At": "y[4*pid0 + i]", "Lanes": ["i"]});
    json!({"Grid": [2], "Lanes": {"i": lanes}, "Tensors": {"y": {}}, "Ops": [store]}).to_string()
}

/// Legal if `STEP` is 0, and not if it is 1.
const C: &str = "#include <step.h>
void f(double a[200]) {
#pragma omp parallel for
    for (int i = 0; i < 100; i++)
        a[i + STEP] = a[i] + 1;
}
";
const SCOP: &str = "void f(int n, double a[n]) {
#pragma scop
    for (int i = 1; i < n; i++)
        a[i] = a[i - 1];
#pragma endscop
}
";

/// A folder of inputs, in which the commands run.
struct Folder(TempDir);

impl Folder {
    fn new() -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        std::fs::create_dir(folder.0.path().join("include")).unwrap();
        for (name, text) in [
            ("sat.json", SAT),
            ("unsat.json", UNSAT),
            ("script.smt2", SCRIPT),
            ("small.isl", "{ [x] : 3 <= x <= 5 }"),
            ("pairs.isl", "{ [x, z] : 3 <= x <= 5 }"),
            ("large.isl", "{ [x] : 3 <= x <= 6 }"),
            ("triangle.isl", "{ [x, y, z] : 3 <= x < y <= 6 and z = x }"),
            ("legal.json", &nest(KEPT)),
            ("illegal.json", &nest(TILED)),
            ("program.json", PROGRAM),
            ("free.json", &launch(4)),
            ("racy.json", &launch(5)),
            ("loop.c", C),
            ("include/step.h", "#ifndef STEP\n#define STEP 1\n#endif\n"),
            ("scop.c", SCOP),
        ] {
            folder.write(name, text);
        }
        folder
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.0.path().join(name), text).unwrap();
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_omega-cli"));
        command.args(line.split_whitespace()).current_dir(&self.0).env_remove("RUST_LOG");
        command
    }

    /// The standard output of a command that must end with this status.
    #[track_caller]
    fn piped(&self, stdin: &str, line: &str, status: i32) -> String {
        let mut input = tempfile::tempfile().unwrap();
        input.write_all(stdin.as_bytes()).and_then(|()| input.rewind()).unwrap();
        let output = self.command(line).stdin(input).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{line}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn text(&self, line: &str, status: i32) -> String {
        self.piped("", line, status)
    }

    #[track_caller]
    fn json(&self, line: &str, status: i32) -> Value {
        parse(&self.text(line, status))
    }
}

#[track_caller]
fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|error| panic!("{error}: {text}"))
}

fn lines(text: &str) -> Value {
    text.lines().map(parse).collect()
}

/// An object may have further keys. The strings `<string>`, `<number>`, `<array>` and `<object>` match any such value.
fn fits(found: &Value, pattern: &Value) -> bool {
    match (found, pattern) {
        (Value::Object(found), Value::Object(pattern)) => {
            pattern.iter().all(|(key, pattern)| found.get(key).is_some_and(|found| fits(found, pattern)))
        }
        (Value::Array(found), Value::Array(pattern)) => {
            found.len() == pattern.len() && found.iter().zip(pattern).all(|(found, pattern)| fits(found, pattern))
        }
        _ => match pattern.as_str() {
            Some("<string>") => found.is_string(),
            Some("<number>") => found.is_number(),
            Some("<array>") => found.is_array(),
            Some("<object>") => found.is_object(),
            _ => found == pattern,
        },
    }
}

macro_rules! assert_fits {
    ($found:expr, $($pattern:tt)+) => {{
        let (found, pattern): (&Value, Value) = (&$found, json!($($pattern)+));
        assert!(fits(found, &pattern), "{found} does not fit {pattern}");
    }};
}

#[test]
fn solve() {
    let cli = Folder::new();
    assert_fits!(cli.json("solve sat.json", 0), {"Name": "fares", "Status": "sat", "Model": {"x": 8, "y": 11}});
    assert_fits!(cli.json("solve unsat.json --proof", 0), {"Status": "unsat", "Proof": "<array>", "Core": "<array>"});
    assert_fits!(lines(&cli.text("solve sat.json unsat.json", 0)), [{"Status": "sat"}, {"Status": "unsat"}]);
    assert_fits!(cli.json("solve small.isl", 0), {"Status": "sat", "Model": {"x": "<number>"}});
    let best = |goal: &str| {
        parse(&cli.piped(&format!(r#"{{"Vars": ["x"], "Constraints": ["2x <= 11"], "{goal}": "x"}}"#), "solve -", 0))
    };
    assert_fits!(best("Maximize"), {"Status": "sat", "Optimum": 5, "Model": {"x": 5}});
    assert_fits!(best("Minimize"), {"Status": "sat", "Optimum": "unbounded"});
}

#[test]
fn solve_scripts() {
    let cli = Folder::new();
    assert_eq!(cli.text("solve script.smt2", 0), "sat\n((x 3))\nunsat\n");
    assert_fits!(
        lines(&cli.text("solve script.smt2 --format json --proof --stats", 0)),
        [{"Status": "sat", "Model": {"x": 3}}, {"Status": "unsat", "Proof": "<array>", "Stats": {"Nanos": "<number>"}}]
    );
    assert!(cli.piped("(pop 1)", "solve --input smt2 -", 2).starts_with("(error \""));
    assert_eq!(cli.piped("(set-option :no-such-option 1)", "solve --input smt2 -", 3), "unsupported\n");
}

#[test]
fn check_nests() {
    let cli = Folder::new();
    assert_fits!(
        cli.json("check legal.json --proof --brute", 0),
        {"Legal": true, "Method": "omega", "Verified": true, "Proofs": "<array>", "Brute": true,
         "Schedule": {"Sizes": [2, 2], "Perm": [0, 1, 2, 3]}}
    );
    let result = cli.json("check illegal.json --all --brute --find-legal", 1);
    let witness = json!({"Src": 0, "Dst": 1, "SrcIter": "<array>", "DstIter": "<array>", "Distance": [1, -1],
        "Dir": "+-", "Array": "A", "Element": "<array>", "Kind": "flow", "SrcKey": "<array>", "DstKey": "<array>"});
    assert_fits!(result, {"Legal": false, "Verified": true, "Brute": false});
    assert_fits!(result, {"Witness": witness, "Witnesses": [witness]});
    assert_fits!(result["Suggestion"], {"Sizes": "<array>", "Perm": "<array>"});
    cli.piped(&nest(&format!(r#""Schedule": {}"#, result["Suggestion"])), "check -", 0);

    let both = r#""Schedules": [{"Sizes": [2, 2], "Perm": [0, 1, 2, 3]}, {"Sizes": [2, 2], "Perm": [0, 2, 1, 3]}]"#;
    assert_fits!(parse(&cli.piped(&nest(both), "check -", 1)), {"Results": [{"Legal": true}, {"Legal": false}]});

    cli.text("check illegal.json --svg picture.svg", 1);
    assert!(std::fs::read_to_string(cli.0.path().join("picture.svg")).unwrap().contains("<svg"));
}

#[test]
fn check_programs() {
    let cli = Folder::new();
    let result = cli.json("check program.json --conditions --brute --param N=5", 1);
    assert_fits!(
        result,
        {"Legal": false, "Brute": false, "Conditions": "<string>", "Witness": {"SrcStmt": "S", "DstStmt": "S",
         "SrcAccess": "A[i + 4]", "DstAccess": "A[i]", "Params": {"N": "<number>"}, "Kind": "flow"}}
    );
    cli.write("found.json", &json!({"Vars": ["N"], "Constraints": [result["Conditions"]]}).to_string());
    cli.piped(r#"{"Vars": ["N"], "Constraints": ["N <= 4"]}"#, "equivalent found.json -", 0);
    assert_fits!(cli.json("check program.json --brute --param N=4", 1), {"Legal": false, "Brute": true});
    let proved = cli.json("check program.json --assume N<=9 --assume -N>=-4 --proof", 0);
    assert_fits!(proved, {"Legal": true, "Verified": true, "Proofs": "<array>"});
}

#[test]
fn deps_and_disjuncts() {
    let cli = Folder::new();
    assert_fits!(
        cli.json("deps illegal.json", 0),
        {"Directions": ["+-"], "Bands": "<array>",
         "Dependences": [{"Src": 0, "Dst": 1, "Kind": "flow", "LoopIndependent": false, "Loops": [0, 1],
                          "Directions": ["+-"], "Distance": [1, -1]}],
         "Loops": [{"Name": "<string>", "Position": 0, "Statements": "<array>", "Parallel": false}, {"Parallel": true}]}
    );
    assert_fits!(
        cli.json("deps program.json", 0)["Dependences"],
        [{"SrcStmt": "S", "DstStmt": "S", "SrcAccess": "A[i + 4]", "DstAccess": "A[i]", "Distance": [4]}]
    );
    assert_fits!(cli.json("deps program.json --assume N<=4", 0), {"Dependences": []});
    for (file, is_illegal) in [("legal.json", false), ("illegal.json", true)] {
        let answers = cli.piped(&cli.text(&format!("disjuncts {file}"), 0), "solve --batch -", 0);
        assert_eq!(answers.lines().any(|line| parse(line)["Status"] == "sat"), is_illegal, "{file}");
    }
}

#[test]
fn check_c() {
    let cli = Folder::new();
    assert_fits!(
        cli.json("check loop.c -I include --format json", 1),
        {"File": "loop.c", "Results": [{"Line": 3, "Directives": ["<string>"], "Legal": false, "Verified": true,
         "Witness": {"Array": "a", "Kind": "flow", "SrcLine": 5, "DstLine": 5, "SrcIter": "<array>",
                     "DstIter": "<array>", "Element": "<array>"}}]}
    );
    assert_fits!(
        cli.json("check loop.c -Iinclude -D STEP=0 --format json", 0),
        {"Results": [{"Line": 3, "Legal": true, "Assumptions": "<array>"}]}
    );
    assert!(!cli.text("check loop.c -I include -DSTEP=0 -U STEP", 1).is_empty());
    let entry = json!({"directory": cli.0.path(), "file": "loop.c", "command": "cc -Iinclude -DSTEP=0 -c loop.c"});
    cli.write("compile_commands.json", &json!([entry]).to_string());
    cli.text("check loop.c -p .", 0);
    cli.text("check loop.c -p compile_commands.json", 0);
    for input in ["c", "h", "i"] {
        cli.piped(&C.replace("#include <step.h>", "").replace("STEP", "1"), &format!("check - --input {input}"), 1);
    }
    let sized = C.replace("#include <step.h>", "").replace("double a[200]", "int k, double *a").replace("STEP", "k");
    cli.write("sized.c", &sized);
    cli.text("check sized.c", 1);
    cli.text("check sized.c --assume k==0", 0);
    let location = json!({"physicalLocation": {"artifactLocation": {"uri": "loop.c"}, "region": {"startLine": 3}}});
    assert_fits!(
        cli.json("check loop.c -I include --format sarif", 1),
        {"version": "2.1.0",
         "runs": [{"results": [{"ruleId": "illegal-directive", "level": "error", "locations": [location]}]}]}
    );
}

#[test]
fn regions_of_c() {
    let cli = Folder::new();
    cli.write("compile_commands.json", r#"[{"directory": ".", "file": "scop.c", "arguments": ["cc", "scop.c"]}]"#);
    for flags in ["", "-D A=1 -U B -I include -p . --assume n>=2"] {
        let program = cli.text(&format!("extract scop.c {flags}"), 0);
        let statement = json!({"Name": "<string>", "Iters": ["i"], "Writes": ["<string>"], "Reads": ["<string>"]});
        assert_fits!(parse(&program), {"Name": "<string>", "Program": {"Params": ["n"], "Statements": [statement]}});
        assert_fits!(parse(&cli.piped(&program, "deps -", 0)), {"Directions": ["+"]});
        let found = cli.json(&format!("deps scop.c --format json {flags}"), 0);
        assert_fits!(found, {"File": "scop.c", "Results": [{"Directions": ["+"]}]});
    }
}

#[test]
fn race() {
    let cli = Folder::new();
    assert_fits!(cli.json("race free.json", 0), {"Race": false, "Feasible": true, "Races": [], "Limits": "<array>"});
    let at = json!({"Pid": "<array>", "Lanes": {"i": "<number>"}, "Loops": "<object>", "Results": "<object>"});
    assert_fits!(
        cli.json("race racy.json", 1),
        {"Race": true, "Races": [{"First": "put", "Second": "put", "Kind": "WAW", "Tensor": "y", "Byte": 16,
         "Params": "<object>", "FirstAt": at, "SecondAt": at, "Verified": true, "Definite": true,
         "Explanation": "<string>"}]}
    );
}

#[test]
fn sets() {
    let cli = Folder::new();
    assert_fits!(cli.json("implies small.isl large.isl", 0), {"Holds": true});
    for line in ["implies large.isl small.isl", "equivalent small.isl large.isl"] {
        assert_fits!(cli.json(line, 1), {"Holds": false, "Counterexample": {"x": 6}, "Reason": "<string>"});
    }
    cli.write("shadow.isl", &cli.text("project triangle.isl --onto x", 0));
    assert_fits!(cli.json("equivalent shadow.isl small.isl", 0), {"Holds": true});
    for onto in ["--onto x,z", "--onto x --onto z"] {
        let result = cli.json(&format!("project triangle.isl {onto} --format json"), 0);
        cli.piped(result["Projection"].as_str().unwrap(), "implies - pairs.isl --input isl", 0);
    }
    for notation in ["smt2", "isl", "json", "JSON"] {
        cli.write(&format!("copy.{notation}"), &cli.text(&format!("convert small.isl --to {notation}"), 0));
        cli.text(&format!("equivalent copy.{notation} small.isl"), 0);
        cli.text(&format!("equivalent copy.{notation} large.isl"), 1);
    }
}

#[test]
fn verify() {
    let cli = Folder::new();
    for (command, file, status, other) in [
        ("solve", "sat.json", 0, "unsat.json"),
        ("solve --proof", "unsat.json", 0, "sat.json"),
        ("check --proof", "legal.json", 0, "illegal.json"),
        ("check", "illegal.json", 1, "legal.json"),
        ("race", "racy.json", 1, "free.json"),
    ] {
        cli.write("result.json", &cli.text(&format!("{command} {file}"), status));
        assert_fits!(cli.json(&format!("verify {file} result.json"), 0), {"Verified": true, "Reason": "<string>"});
        assert_fits!(cli.json(&format!("verify {other} result.json"), 1), {"Verified": false, "Reason": "<string>"});
    }
    cli.write("both.jsonl", &format!("{SAT}\n{UNSAT}\n"));
    cli.write("results.jsonl", &cli.text("solve both.jsonl --proof", 0));
    let results = lines(&cli.text("verify both.jsonl results.jsonl", 0));
    assert_fits!(results, [{"Name": "fares", "Verified": true}, {"Verified": true}]);
}

#[test]
fn every_command_takes_the_shared_options() {
    let cli = Folder::new();
    cli.write("result.json", &cli.text("solve sat.json", 0));
    let limits = "--stats --threads 2 --timeout 60.5 --max-steps 1000000000 --max-memory 256";
    for line in [
        "check legal.json",
        "deps legal.json",
        "disjuncts illegal.json",
        "extract scop.c",
        "solve sat.json",
        "race free.json",
        "project sat.json --onto x",
        "implies sat.json sat.json",
        "equivalent sat.json sat.json",
        "convert sat.json --to isl",
        "verify sat.json result.json",
    ] {
        let input = if line.contains(".json") { "json" } else { "c" };
        assert!(!cli.text(&format!("{line} {limits} --method pure --format text --input {input}"), 0).is_empty());
        assert!(!cli.text(&format!("{line} --method guarded --format JSON"), 0).is_empty());
    }
    for line in ["check legal.json", "deps legal.json", "solve sat.json", "race free.json", "implies sat.json sat.json"]
    {
        assert_fits!(cli.json(&format!("{line} --stats"), 0), {"Stats": {"Nanos": "<number>"}});
        assert!(serde_json::from_str::<Value>(&cli.text(&format!("{line} --format text"), 0)).is_err(), "{line}");
    }
}

#[test]
fn batches() {
    let cli = Folder::new();
    let batch = format!("{SAT}\n{{\n{UNSAT}\n");
    cli.write("batch.jsonl", &batch);
    cli.write("batch.ndjson", &batch);
    for source in ["batch.jsonl", "batch.ndjson --threads 1", "- --batch", "- --input jsonl", "- --input NDJSON"] {
        let results = lines(&cli.piped(&batch, &format!("solve {source}"), 2));
        assert_fits!(results, [{"Status": "sat"}, {"Error": "<string>", "Line": 2}, {"Status": "unsat"}]);
    }
    let verdicts = cli.piped(&format!("{}\n{}\n", nest(TILED), nest(KEPT)), "check --batch -", 1);
    assert_fits!(lines(&verdicts), [{"Legal": false}, {"Legal": true}]);
    let races = cli.piped(&format!("{}\n{}\n", launch(4), launch(5)), "race --batch -", 1);
    assert_fits!(lines(&races), [{"Race": false}, {"Race": true}]);
}

#[test]
fn a_pipe_is_answered_before_it_ends() {
    let cli = Folder::new();
    for (line, question, answer) in
        [("solve --batch -", UNSAT, "\"unsat\""), ("solve --input smt2 -", "(check-sat)", "sat")]
    {
        let mut child = cli.command(line).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut stdin, stdout) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
        let (sender, replies) = mpsc::channel();
        std::thread::spawn(move || stdout.lines().try_for_each(|line| sender.send(line.unwrap())));
        for _ in 0..2 {
            writeln!(stdin, "{question}").unwrap();
            assert!(replies.recv_timeout(Duration::from_secs(60)).unwrap().contains(answer), "{line}");
        }
        drop(stdin);
        assert!(child.wait().unwrap().success(), "{line}");
    }
}

#[test]
fn exit_statuses() {
    let cli = Folder::new();
    assert_fits!(cli.json("solve unsat.json --max-steps 1", 3), {"Status": "unknown", "Reason": "<string>"});
    assert_fits!(cli.json("check illegal.json --max-steps 1", 3), {"Legal": null, "Reason": "<string>"});
    assert_fits!(cli.json("deps illegal.json --max-steps 1", 3), {"Directions": null, "Reason": "<string>"});
    assert_fits!(cli.json("race racy.json --max-steps 1", 3), {"Race": null, "Reason": "<string>"});
    for line in
        ["", "no-such-command", "check", "check missing.json", "solve legal.json", "solve sat.json --no-such-flag"]
    {
        assert_eq!(cli.text(line, 2), "", "{line}");
    }
    cli.text("check legal.json illegal.json", 1);
    cli.text("check illegal.json missing.json legal.json", 2);

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut child = cli.command("solve --batch -").stdin(Stdio::piped()).stdout(writer).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    // Another test's child may hold the reading end for a moment, so one line need not be enough.
    while writeln!(stdin, "{SAT}").is_ok() {}
    assert_eq!(child.wait().unwrap().code(), Some(141));
}

#[test]
#[cfg(unix)]
fn an_interrupted_batch_ends_with_130() {
    let cli = Folder::new();
    let mut child = cli.command("solve --batch -").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdin, mut stdout) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
    writeln!(stdin, "{SAT}").unwrap();
    stdout.read_line(&mut String::new()).unwrap();
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    assert_eq!(child.wait().unwrap().code(), Some(130));
}

#[test]
fn about_itself() {
    let cli = Folder::new();
    let commands =
        "check deps extract solve race project implies equivalent convert verify disjuncts schema completions";
    for command in commands.split(' ') {
        for line in [
            "--help".into(),
            "-h".into(),
            format!("{command} --help"),
            format!("{command} -h"),
            format!("help {command}"),
        ] {
            assert!(cli.text(&line, 0).contains(command), "{line}");
        }
    }
    for flag in ["--version", "-V"] {
        assert_eq!(cli.text(flag, 0).trim(), concat!("omega-cli ", env!("CARGO_PKG_VERSION")));
    }
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        assert!(cli.text(&format!("completions {shell}"), 0).contains("find-legal"), "{shell}");
    }
    for (document, key) in [
        ("", "Vars"),
        ("problem", "Nest"),
        ("check", "Schedule"),
        ("solve", "Vars"),
        ("race", "Ops"),
        ("check-result", "Legal"),
        ("deps-result", "Directions"),
        ("solve-result", "Status"),
        ("race-result", "Races"),
        ("project-result", "Projection"),
        ("compare-result", "Holds"),
        ("verify-result", "Verified"),
    ] {
        let schema = cli.json(&format!("schema {document}"), 0);
        assert!(schema["$schema"].is_string() && schema.to_string().contains(&format!("\"{key}\"")), "{document}");
    }
}
