//! Tables of C programs with their verdicts.
//!
//! A row is the body of a function whose parameters are in `HEAD`. In it, `` `simd` `` stands for a line
//! `#pragma omp simd`, and `FOR(i)` for `for (int i = 0; i < n; i++)`. The verdicts are a letter for each
//! construct that has a verdict of its own: `y` legal, `f` free of races, `?` undecided, `n` a race or a
//! reordering, or else the rule: `u`ninitialised, `l`ost-value, re`d`uction, simd-`t`emporary, `s`chedule.

#![allow(dead_code, reason = "each test file uses a part")]

use legality::c::{Construct, Rule, Ruling, Source};
use omega::Solver;

pub const HEAD: &str = "enum { ONE = 1, TWO, FOUR = TWO << 1 }; const int EIGHT = 8; int size; double total, total_of[99]; void g(); \
    struct point { double x, y; }; void *malloc(unsigned long); double sqrt(double), fmin(double, double); \
    float fmaxf(float, float); int abs(int), omp_get_thread_num(void), omp_get_num_threads(void); \
    void f(int n, int m, unsigned u, double *a, double *b, int *c, double A[n][n], double **R, double s, double t)";

/// What comes before `@@` goes before the function, and what follows `%%` after it.
pub fn source(row: &str) -> String {
    let with_loop = |text: String, i| text.replace(&format!("FOR({i})"), &format!("for (int {i} = 0; {i} < n; {i}++)"));
    let row = ["i", "j", "k"].into_iter().fold(row.to_owned(), with_loop);
    let piece = |(at, text): (usize, &str)| if at % 2 == 1 { format!("\n#pragma omp {text}\n") } else { text.into() };
    let row: String = row.split('`').enumerate().map(piece).collect();
    let (body, after) = row.split_once("%%").unwrap_or((&row, ""));
    let (before, body) = body.split_once("@@").unwrap_or(("", body));
    format!("{before}{HEAD} {{ {body} }} {after}")
}

pub fn findings(row: &str, assumed: &[String]) -> Vec<Construct> {
    let mut all = Source::new(&source(row)).constructs(assumed, &mut Solver::default()).unwrap();
    all.retain(|it| !it.is_derived);
    all
}

pub fn letters(findings: &[Construct]) -> String {
    let letter = |finding: &Construct| match &finding.ruling {
        Ruling::Legal(_) => 'y',
        Ruling::RaceFree(_) => 'f',
        Ruling::Illegal(faults) => match faults[0].rule {
            Rule::Uninitialised => 'u',
            Rule::LostValue => 'l',
            Rule::Reduction => 'd',
            Rule::SimdTemporary => 't',
            Rule::Schedule => 's',
            _ => 'n',
        },
        _ => '?',
    };
    findings.iter().map(letter).collect()
}

pub fn assumptions(body: &str) -> String {
    match findings(body, &[]).remove(0).ruling {
        Ruling::Legal(list) => list.join("; "),
        other => panic!("{other:?}"),
    }
}

/// Each line of the table has the verdicts, a space, and the body.
#[track_caller]
pub fn assert_verdicts(table: &str) {
    let rows = table.lines().filter_map(|row| row.trim().split_once(' '));
    let wrong = rows.filter_map(|(expected, body)| {
        let found = findings(body, &[]);
        let obstacles = found.iter().filter_map(|it| match &it.ruling {
            Ruling::Undecided(obstacles) => Some(&obstacles[0].cause),
            _ => None,
        });
        let actual = letters(&found);
        (actual != expected).then(|| format!("{actual}, not {expected}: {body} {:?}", Vec::from_iter(obstacles)))
    });
    let wrong: Vec<String> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
