//! `check` on folders and compilation databases: what is read, the summary, suppressions, and SARIF's fixes.

mod common;

use common::{Run, run};
use serde_json::json;
use std::path::Path;
use tempfile::TempDir;

const LEGAL: &str =
    "void zero(int n, double *a) {\n#pragma omp parallel for\nfor (int i = 0; i < n; i++) a[i] = 0;\n}\n";
const UNDECIDED: &str =
    "void g(int);\nvoid each(int n) {\n#pragma omp parallel for\nfor (int i = 0; i < n; i++) g(i);\n}\n";

/// A loop that races on `t`, with this text in place of its directive.
fn racy(directive: &str) -> String {
    format!(
        "void f(int n, double *a, double t, double by) {{\n{directive}\nfor (int i = 0; i < n; i++) {{ t = a[i]; a[i] = t * by; }}\n}}\n"
    )
}

fn project(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::write(path, text)).unwrap();
    }
    folder
}

fn check(path: &Path, flags: &[&str]) -> Run {
    run(&[&["check", path.to_str().unwrap()], flags].concat(), "")
}

#[test]
fn a_folder_reports_a_header_once_and_goes_on_after_a_bad_file() {
    let (user, bad) = ("#include \"../zero.h\"\n", "#include \"missing.h\"\n");
    let files =
        [("zero.h", LEGAL), ("a/one.c", user), ("b/two.c", user), ("a/bad.c", bad), ("z.c", UNDECIDED), ("x.cpp", "")];
    let folder = project(&files);
    let done = check(folder.path(), &[]);
    assert_eq!((done.status, done.stdout.matches(": legal: ").count()), (2, 1), "{done:?}");
    assert!(done.stderr.contains("bad.c") && done.stderr.contains("missing.h"));
    let summary = "3 files: 1 legal, 0 illegal, 1 undecided; 1 file could not be checked; 1 file in other languages not read\nThe commonest obstacles:\n     1  the call of … is not followed\n";
    assert!(done.stdout.ends_with(summary), "{done:?}");
    assert_eq!(check(folder.path(), &["--threads", "1"]), done);
    let json = check(folder.path(), &["--format", "json"]);
    assert_eq!(Vec::from_iter(json.results().iter().map(|it| it["Results"].as_array().unwrap().len())), [1, 0, 1]);
    assert!(json.stderr.ends_with(summary));
}

#[test]
fn a_header_is_reported_again_where_it_is_worse() {
    let header = LEGAL.replace("a[i] = 0", "a[i] = a[i + GAP]");
    let user = |gap: i32| format!("#define GAP {gap}\n#include \"zero.h\"\n");
    let folder = project(&[("zero.h", &header), ("a.c", &user(0)), ("b.c", &user(1)), ("c.c", &user(1))]);
    let done = check(folder.path(), &[]);
    assert_eq!((done.status, done.stdout.matches("error[race]").count()), (1, 1));
    assert!(done.stdout.ends_with("3 files: 0 legal, 1 illegal, 0 undecided\n"), "{done:?}");
}

#[test]
fn a_database_gives_the_files_and_their_flags() {
    let entry = |file: &str| json!({"directory": "../src", "file": file, "command": format!("cc -DGAP=0 -c {file}")});
    let database = json!([entry("a.c"), entry("deep/b.c"), entry("c.cpp")]).to_string();
    let text = LEGAL.replace("a[i] = 0", "a[i] = a[i + GAP]");
    let unlisted = racy("#pragma omp parallel for");
    let folder = project(&[
        ("build/compile_commands.json", &database),
        ("src/a.c", &text),
        ("src/deep/b.c", UNDECIDED),
        ("src/old.c", &unlisted),
    ]);
    let build = folder.path().join("build");
    let flags = ["-p", build.to_str().unwrap()];
    let done = run(&[&["check"], &flags[..]].concat(), "");
    assert!(
        done.stdout.contains("2 files: 1 legal, 0 illegal, 1 undecided; 1 file in other languages not read"),
        "{done:?}"
    );
    assert_eq!([done.status, run(&[&["check", "--fail-on", "illegal"], &flags[..]].concat(), "").status], [3, 0]);
    assert!(check(&folder.path().join("src/deep"), &flags).stdout.contains("1 file: 0 legal"));
    assert_eq!(check(&folder.path().join("src"), &["--fail-on", "illegal", "-DGAP=0"]).status, 1);
    assert_eq!([run(&["check"], "").status, check(&build, &[]).status], [2, 2]);
}

#[test]
fn a_condition_must_suit_one_file() {
    let gap = "void f(int n, int k, double *a) {\n#pragma omp parallel for\nfor (int i = 0; i < n; i++) a[i] = a[i + k];\n}\n";
    let folder = project(&[("a.c", LEGAL), ("b.c", gap), ("c.c", "")]);
    assert_eq!(check(folder.path(), &["--assume", "k >= n"]).status, 0);
    let misspelt = check(folder.path(), &["--assume", "kk >= n"]);
    assert!(misspelt.status == 2 && misspelt.stderr.contains("`kk >= n`"), "{misspelt:?}");
}

#[test]
fn a_comment_allows_only_its_own_rule_and_needs_a_reason() {
    let omp = "#pragma omp parallel for";
    for (directive, status, warns) in [
        (format!("// omega: allow(race) it is dead code\n{omp}"), 0, false),
        (format!("/* omega: allow(reorder, race): it is dead code */\n// more\n{omp}"), 0, false),
        (format!("{omp} \\\n  schedule(static) // omega: allow(race) it is dead code"), 0, false),
        ("#pragma omp parallel\n// omega: allow(race) it is dead code\n#pragma omp for".into(), 0, false),
        (format!("// omega: allow(race) it is dead code\n{omp} private(by)"), 1, false),
        (format!("// omega: allow(undecided) it is dead code\n{omp}"), 1, false),
        (format!("// omega: allow(race) it is dead code\nt = 0;\n{omp}"), 1, false),
        (format!("/* Old.\n * omega:allow(race) it is dead code\n */\n#ifdef _OPENMP\n{omp}\n#endif"), 0, false),
        (format!("// omega: allow(race)\n{omp}"), 1, true),
        (format!("// omega: allow(races) it is dead code\n{omp}"), 1, true),
    ] {
        let done = check(project(&[("a.c", &racy(&directive))]).path(), &[]);
        assert_eq!((done.status, done.stderr.contains("allows nothing")), (status, warns), "{directive}: {done:?}");
        assert_eq!(done.stdout.contains("0 undecided, 1 suppressed"), status == 0, "{directive}: {done:?}");
    }
    let folder = project(&[("a.c", &racy(&format!("// omega: allow(race) it is dead code\n{omp}")))]);
    let [entry, log] =
        ["json", "sarif"].map(|format| check(&folder.path().join("a.c"), &["--format", format]).result());
    assert_eq!(
        [&entry["Results"][0]["Legal"], &entry["Results"][0]["Suppressed"]],
        [&json!(false), &json!("it is dead code")]
    );
    let result = &log["runs"][0]["results"][0];
    assert_eq!([&result["suppressions"][0]["justification"], &result["taxa"][0]["id"]], ["it is dead code", "race"]);
}

#[test]
fn a_sarif_fix_makes_the_directive_legal() {
    let shifted = "void f(int n, double *a) {\n#pragma omp simd simdlen(8) safelen(8)\nfor (int i = 3; i < n; i++) a[i] = a[i - 3];\n}\n";
    for (text, fixed) in [
        (racy("  #pragma omp parallel for // hot"), "  #pragma omp parallel for private(t) // hot"),
        (
            racy("#pragma omp parallel for \\\r\n  shared(a, t)"),
            "#pragma omp parallel for \\\r\n  shared(a) private(t)",
        ),
        (racy("#pragma omp parallel for private(by, t)"), "#pragma omp parallel for private(t) firstprivate(by)"),
        (
            racy("#pragma omp parallel for private(t), private(by)"),
            "#pragma omp parallel for private(t) firstprivate(by)",
        ),
        (
            racy("#pragma omp parallel for shared(t), schedule(static)"),
            "#pragma omp parallel for schedule(static) private(t)",
        ),
        (shifted.into(), "#pragma omp simd safelen(3)"),
    ] {
        let log = check(project(&[("a.c", &text)]).path(), &["--format", "sarif"]).result();
        let change = &log["runs"][0]["results"][0]["fixes"][0]["artifactChanges"][0]["replacements"][0];
        assert_eq!(change["insertedContent"]["text"], fixed, "{log}");
        let [first, last] = ["startLine", "endLine"].map(|key| change["deletedRegion"][key].as_u64().unwrap() as usize);
        let mut lines = Vec::from_iter(text.lines());
        lines.splice(first - 1..last, [fixed]);
        assert_eq!(check(project(&[("a.c", &lines.join("\n"))]).path(), &[]).status, 0, "{fixed}");
    }
    let hidden = format!("#define OWN private(by, t)\n{}", racy("#pragma omp parallel for OWN"));
    let log = check(project(&[("a.c", &hidden)]).path(), &["--format", "sarif"]).result();
    assert!(log["runs"][0]["results"][0]["fixes"].is_null());
}

#[test]
fn allowing_a_fault_does_not_allow_a_doubt() {
    let text = |allowed: &str| {
        racy(&format!("// omega: allow({allowed}) known\n#pragma omp simd")).replace("a[i] = t * by", "a[(int)t] += by")
    };
    let status = |allowed| check(&project(&[("a.c", &text(allowed))]).path().join("a.c"), &[]).status;
    assert_eq!([status("simd-temporary"), status("simd-temporary, undecided")], [3, 0]);
}

#[test]
fn every_version_that_a_header_tells_apart_is_read() {
    let main = format!("#if _OPENMP >= 201811\n#include \"new.h\"\n#else\n#define GAP 0\n#endif\n{LEGAL}");
    let header = "#if _OPENMP == 202011\n#define GAP 1\n#else\n#define GAP 0\n#endif\n";
    let region = "void f(int *a) {\n#pragma scop\nfor (int i = 0; i < 9; i++) a[i] = a[i + GAP];\n#pragma endscop\n}\n";
    let folder = project(&[("a.c", &(main.replace("a[i] = 0", "a[i] = a[i + GAP]") + region)), ("new.h", header)]);
    let file = folder.path().join("a.c");
    let status = |flags: &[&str]| check(&file, flags).status;
    assert_eq!([status(&[]), status(&["-DUSE_OPENMP=1"]), status(&["-D_OPENMP=201511"])], [1, 1, 0]);
    let programs = run(&["extract", file.to_str().unwrap()], "").results();
    assert!(programs.len() == 2 && programs[1]["Name"].to_string().contains("202011"), "{programs:?}");
}
