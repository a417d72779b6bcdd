//! C files as users have them: through real preprocessors, which must agree, with headers and flags.

mod common;

use common::{Run, cli};
use serde_json::{Value, json};
use std::process::Command;
use tempfile::TempDir;

/// Legal under `simd` if `STEP` is not negative.
const SHIFT: &str =
    "void f(int n, double *a) {\n#pragma omp simd\nfor (int i = 0; i < n; i++) a[i] = a[i + STEP];\n}\n";

struct Project(TempDir);

impl Project {
    fn new<T: AsRef<[u8]>>(files: &[(&str, T)]) -> Project {
        let folder = TempDir::new().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::write(path, text)).unwrap();
        }
        Project(folder)
    }

    fn run_with(&self, compiler: &str, args: &[&str]) -> Run {
        let output = cli(args).current_dir(&self.0).env("CC", compiler).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Run { status: output.status.code().expect("no signal ends it"), stdout, stderr }
    }

    fn run(&self, args: &[&str]) -> Run {
        self.run_with("cc", args)
    }

    /// Each compiler that is installed must lead to these lines and verdicts for `main.c`.
    #[track_caller]
    fn assert_verdicts(&self, flags: &[&str], expected: Value) {
        let is_installed = |name: &&str| Command::new(name).arg("--version").output().is_ok();
        for compiler in ["cc"].into_iter().chain(["clang"].into_iter().filter(is_installed)) {
            let result = self.run_with(compiler, &[&["check", "main.c", "--format", "json"], flags].concat()).result();
            let entries = result["Results"].as_array().unwrap().iter().map(|it| json!([it["Line"], it["Legal"]]));
            assert_eq!(Value::from_iter(entries), expected, "{compiler}: {result}");
        }
    }
}

#[test]
fn lines_are_where_directives_start() {
    let text = r#"#define PRAGMA(x) _Pragma(#x)
#define SIMD _Pragma("omp simd")
void größe(int n, double *é) {
#pragma omp parallel \
    for \
    schedule(static)
    for (int i = 0; i < n; i++) é[i] = é[i + 1];
    n = n + \
        1; SIMD for (int i = 0; i < n; i++) é[i] = é[i + 1];
    PRAGMA(omp reverse)
    for (int i = 0; i < n; i++) é[i] = 0;
#pragma omp simd /* a comment
    that goes on */ safelen(2)
    for (int i = 0; i < n; i++) é[i + 2] = é[i];
    PRAGMA(omp parallel for
           schedule(static))
    for (int i = 0; i < n; i++) é[i] = 0;
  # pragma omp tile \
        sizes(2)
    for (int i = 0; i < n; i++) é[i] = 0;
}
"#;
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.into(), text.replace('\n', "\r\n").into(), format!("\u{feff}{text}").into(), utf16] {
        let expected = json!([[4, false], [9, true], [10, true], [12, true], [15, true], [18, true]]);
        Project::new(&[("main.c", bytes)]).assert_verdicts(&[], expected);
    }
}

#[test]
fn macros_in_clauses_mean_the_same_to_every_compiler() {
    let head = "#define B2 2\n#define ADD(x, y) ((x) + (y))\n#define PLUS ADD\n#define B(level) B##level\n\
        #define ALL(...) __VA_ARGS__\nvoid f(int n, double *a) {\n";
    let nest = |size| format!("#pragma omp stripe sizes({size})\nfor (int i = 0; i < n; i++) a[i + 4] = a[i];\n");
    let nests = ["ADD(B2, ADD(1, 1))", "PLUS(1, 2)", "B(2)", "ALL(B2)"].map(nest).concat();
    let text = format!("{head}{nests}#undef B2\n#define B2 3\n{}}}", nest("B2"));
    let expected = json!([[7, true], [9, false], [11, true], [13, true], [17, false]]);
    Project::new(&[("main.c", text)]).assert_verdicts(&[], expected);
}

#[test]
fn headers_and_other_functions_cost_no_verdict() {
    let text = "#include <assert.h>\n#include <math.h>\n#include <stdint.h>\n#include <stdio.h>\n#include <stdlib.h>
#if __has_include(<omp.h>)\n#include <omp.h>\n#endif\n#ifdef __x86_64__\n#include <immintrin.h>\n#endif
static __int128 odd(int x) { not C at all; }
void old(n, a) double *a; {
#pragma omp simd
    for (int i = 0; i < n; i++) a[i + 1] = a[i];
}
[[nodiscard]] int new(size_t n, float *restrict a) {
    assert(a != NULL && n > 0);
    const uint16_t width = 640;
#pragma omp parallel for
    for (size_t i = 0; i < width; i++) a[i] = isnan(a[i]) ? INFINITY : powf(a[i + width], M_PI);
    return 0;
}";
    Project::new(&[("main.c", text)]).assert_verdicts(&[], json!([[14, false], [20, true]]));
}

#[test]
fn flags_reach_the_preprocessor() {
    let main = format!("#include <step.h>\n{SHIFT}");
    let database = r#"[{"directory": "build", "file": "../main.c", "command": "cc -I ../inc '-DSTEP=(1 + 1)' -o out -c ../main.c"}]"#;
    let header = "#ifndef STEP\n#define STEP -1\n#endif\n";
    let project = Project::new(&[
        ("main.c", &main[..]),
        ("inc/step.h", header),
        ("compile_commands.json", database),
        ("build/empty", ""),
    ]);
    project.assert_verdicts(&["-I", "inc"], json!([[3, false]]));
    project.assert_verdicts(&["-Iinc", "-DSTEP=1"], json!([[3, true]]));
    project.assert_verdicts(&["-Iinc", "-DSTEP=1", "-USTEP"], json!([[3, false]]));
    project.assert_verdicts(&["-p", "."], json!([[3, true]]));
    project.assert_verdicts(&["-Iinc", "-DSTEP=n - 9", "--assume", "n >= 9"], json!([[3, true]]));
    assert_eq!(project.run(&["check", "main.c", "-Iinc", "--assume", "typo > 0"]).status, 2);
    let failed = project.run(&["check", "main.c"]);
    assert!(failed.status == 2 && failed.stderr.contains("step.h"), "{failed:?}");
}

#[test]
fn a_directive_in_a_header_is_reported_there() {
    let project = Project::new(&[("main.c", "\n\n#include \"loop.h\"\n"), ("loop.h", SHIFT)]);
    project.assert_verdicts(&["-DSTEP=-1"], json!([[2, false]]));
    assert!(project.run(&["check", "main.c", "-DSTEP=-1"]).stdout.contains("loop.h:2"));
}

#[test]
fn several_files_and_sarif() {
    let [good, bad, unclear] = ["1", "-1", "(int) a[-1]"].map(|step| SHIFT.replace("STEP", step));
    let project =
        Project::new(&[("good.c", good), ("b ad.c", bad), ("unclear.c", unclear), ("none.c", "int x;".into())]);
    let none = project.run(&["check", "none.c"]);
    assert!(none.status == 0 && none.stdout.contains("no OpenMP constructs"), "{none:?}");
    assert_eq!(project.run(&["check", "good.c", "unclear.c", "none.c"]).status, 3);

    let run = project.run(&["check", "good.c", "b ad.c", "unclear.c", "--format", "sarif"]);
    let log: Value = serde_json::from_str(&run.stdout).unwrap();
    let summary = |it: &Value| json!([it["level"], it["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]]);
    let results = Value::from_iter(log["runs"][0]["results"].as_array().unwrap().iter().map(summary));
    assert_eq!((run.status, results), (1, json!([["error", "b%20ad.c"], ["warning", "unclear.c"]])));
}

#[test]
fn a_missing_compiler_says_how_to_name_one() {
    let run = Project::new(&[("main.c", "")]).run_with("./no-such-compiler", &["check", "main.c"]);
    assert!(run.status == 2 && run.stderr.contains("set CC"), "{run:?}");
}

#[test]
fn an_extracted_program_is_legal_under_its_own_order() {
    let mut program = common::run(&["extract", "c/matrix.c"], "").result();
    let statement = &program["Program"]["Statements"][0];
    program["Schedule"] = json!({"Order": {"S0": statement["Order"]}});
    assert_eq!(common::run(&["check", "-"], &program.to_string()).result()["Legal"], true);

    let inexact = "void f(int *a) {\n#pragma scop\na[a[0]] = 1;\n#pragma endscop\n}";
    let run = Project::new(&[("main.c", inexact)]).run(&["extract", "main.c"]);
    assert!(run.status == 3 && run.stderr.contains("`a[a[0]]` is inexact"), "{run:?}");
}

#[test]
fn a_flag_that_the_preprocessor_rejects_is_named_in_a_legal_verdict() {
    let database = r#"[{"directory": ".", "file": "main.c", "command": "cc -mno-such-target -DSTEP=1 -c main.c"}]"#;
    let run =
        Project::new(&[("main.c", SHIFT), ("compile_commands.json", database)]).run(&["check", "main.c", "-p", "."]);
    assert!(run.status == 0 && run.stdout.contains("`-mno-such-target`, which the preprocessor rejects"), "{run:?}");
}

#[test]
fn a_fault_with_no_pair_has_a_rule_and_no_witness() {
    let project = Project::new(&[("main.c", SHIFT.replace("simd", "simd private(a)").replace("STEP", "0"))]);
    let entry = &project.run(&["check", "main.c", "--format", "json"]).result()["Results"][0];
    assert_eq!(json!([entry["Legal"], entry["Rule"], entry["Witness"]]), json!([false, "uninitialised", null]));
}

#[test]
fn an_order_that_only_compilers_keep_is_an_assumption() {
    let table = [
        ("parallel for schedule(dynamic) if(0)", "a[i + 1][0] = a[i][0];", Some("in order")),
        ("simd", "for (int j = 1; j < 4; j++) a[j][i] = a[j - 1][i - 1];", Some("in step")),
        ("simd", "for (int j = 1; j < 4; j++) a[j][i] = a[j - 1][i];", None),
    ];
    for (directive, body, assumed) in table {
        let text = format!(
            "int a[99][99];\nvoid f(void) {{\n#pragma omp {directive}\nfor (int i = 1; i < 64; i++) {body}\n}}\n"
        );
        let done = Project::new(&[("main.c", text)]).run(&["check", "main.c"]);
        assert_eq!((done.status, done.stdout.contains("assuming")), (0, assumed.is_some()), "{done:?}");
        assert!(assumed.is_none_or(|words| done.stdout.contains(words)), "{done:?}");
    }
}

#[test]
fn a_directive_at_the_limit_of_nesting_is_undecided() {
    let loops = String::from_iter((0..48).map(|at| format!("for (int k{at} = 0; k{at} < n; k{at}++)\n")));
    let text =
        format!("void f(int n, int *a) {{\n{loops}#pragma omp simd\nfor (int i = 0; i < n; i++) a[i] = 0;\n}}\n");
    let done = Project::new(&[("main.c", text)]).run(&["check", "main.c"]);
    assert!(done.status == 3 && done.stdout.contains("nested more than 48"), "{done:?}");
}

#[test]
fn only_the_library_s_own_names_are_known() {
    let table = [
        ("int inf(int);", "", "a[i] = inf(i);", 3),
        ("int absl(int);", "", "a[i] = absl(i);", 3),
        ("int abs(int);", "", "a[i] = abs(i);", 0),
        ("void trap(int);", "", "trap(i);", 3),
        ("void omp_get_schedule(int *, int *);", "if((omp_get_schedule(&n, &n), 1))", "a[i] = 0;", 3),
        ("int omp_in_parallel(void);", "if(!omp_in_parallel())", "a[i] = 0;", 0),
    ];
    for (declaration, clause, body, status) in table {
        let text = format!(
            "{declaration}\nvoid f(int n, int *a) {{\n#pragma omp parallel for {clause}\nfor (int i = 0; i < 9; i++) {body}\n}}\n"
        );
        assert_eq!(Project::new(&[("main.c", text)]).run(&["check", "main.c"]).status, status, "{declaration}");
    }
}

#[test]
fn a_folder_s_files_are_checked_once_unless_ignored() {
    let project = Project::new(&[("src/a.c", SHIFT), ("src/b.c", SHIFT), ("src/.gitignore", "b.c"), (".git/HEAD", "")]);
    let done = project.run(&["check", "src", "src", "-DSTEP=1"]);
    assert!(done.stdout.contains("1 file"), "{done:?}");
}

#[test]
fn a_log_tells_of_each_failure() {
    let project = Project::new(&[("src/a.c", SHIFT)]);
    for more in [&["src", "--assume", "zz > 0"][..], &["src/a.c", "missing.json"]] {
        let done = project.run(&[&["check", "-DSTEP=1", "--format", "sarif"], more].concat());
        assert!(done.status == 2 && done.stdout.contains(r#""executionSuccessful":false"#), "{done:?}");
    }
}

#[test]
fn each_reading_gets_the_conditions_that_suit_it() {
    let scop = |name: &str| {
        let body = format!("for (int i = 0; i < 9; i++) a[i] = a[i + {name}];");
        format!("void f{name}(int {name}, int *a) {{\n#pragma scop\n{body}\n#pragma endscop\n}}\n")
    };
    for test in [">=", "<"] {
        let project =
            Project::new(&[("a.c", format!("{}#if _OPENMP {test} 201307\n{}#endif\n", scop("m"), scop("k")))]);
        let done = project.run(&["extract", "a.c", "--assume", "m == 0", "--assume", "k >= 1"]);
        assert_eq!((done.status, done.stdout.lines().count()), (0, 2), "{done:?}");
        assert_eq!(project.run(&["extract", "a.c", "--assume", "zz > 0"]).status, 2);
    }
}

#[test]
fn a_file_may_tell_only_so_many_versions_apart() {
    let text = String::from_iter((0..600).map(|at| format!("#if _OPENMP > {}\nint v{at};\n#endif\n", 300_000 + at)));
    let done = Project::new(&[("a.c", text + SHIFT)]).run(&["check", "a.c", "-DSTEP=1"]);
    assert!(done.status == 2 && done.stderr.contains("values of `_OPENMP`"), "{done:?}");
}

#[test]
fn labels_far_apart_keep_their_line_numbers() {
    let gap = "\n".repeat(500);
    let text =
        format!("void f(int n, int *a) {{\n#pragma omp parallel for\nfor (int i = 0; i < n; i++){gap}a[0] = i;\n}}\n");
    let done = Project::new(&[("a.c", text)]).run(&["check", "a.c"]);
    assert!(done.stdout.contains("2 | #pragma omp") && done.stdout.contains("503 | a[0] = i;"), "{done:?}");
}
