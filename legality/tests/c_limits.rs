//! Huge and broken C gets an answer or a refusal, without a limit on the solver to end it.

#![cfg(feature = "c")]

mod common;

use common::dice::for_all;
use legality::c::{Judgement, Source};
use omega::Solver;

/// Whether the first directive is legal, or why that is not known.
fn answer(before: &str, directive: &str, body: &str) -> Result<bool, String> {
    let nest = format!("#pragma omp {directive}\nfor (int i = 0; i < n; i++) {body}");
    let text = format!("void f(int n, double *a) {{ {before}\n{nest} }}");
    match Source::new(&text).check(&[], &mut Solver::default()).unwrap().remove(0).judgement {
        Judgement::Unknown(obstacle) => Err(obstacle.cause),
        decided => Ok(matches!(decided, Judgement::Legal(_))),
    }
}

fn subscript(text: &str) -> Result<bool, String> {
    answer("", "parallel for", &format!("a[{text}] = 0;"))
}

fn nested(depth: usize, inside: &str) -> String {
    format!("{}{inside}{}", "(".repeat(depth), ")".repeat(depth))
}

#[track_caller]
fn assert_refused(answer: Result<bool, String>, cause: &str) {
    assert!(answer.as_ref().is_err_and(|actual| actual.contains(cause)), "{answer:?}");
}

#[test]
fn deep_brackets() {
    assert_eq!(subscript(&nested(190, "i")), Ok(true));
    assert_refused(subscript(&nested(190, "i +")), "cannot read");
    assert_refused(subscript(&nested(100_000, "i")), "limits");
    assert_refused(answer("", &format!("tile sizes{}", nested(40_000, "2")), ";"), "cannot be read");
    assert_eq!(answer(&format!("int {};", nested(60, "x")), "simd", ";"), Ok(true));
}

#[test]
fn long_expressions() {
    assert_eq!(subscript(&format!("i{}", " + 1".repeat(9000))), Ok(true));
    assert_eq!(subscript(&format!("{}i", "- ".repeat(19_000))), Ok(true));
    assert_refused(subscript(&format!("i{}", " + 1".repeat(100_000))), "limits");
    assert_refused(subscript(&format!("i + {}", "9".repeat(1_000_000))), "this large");
    assert_ne!(subscript(&format!("(i - n){}", " % 3".repeat(60))), Ok(true));
    assert_eq!(answer("", "simd", &format!("a[i] = n{};", " && n".repeat(900))), Ok(true));
}

#[test]
fn deep_statements() {
    assert_refused(answer("", "simd", &format!("{};", "for (int j = 0; j < n; j++)".repeat(10_000))), "limit");
    let chain = |length: usize| (0..length).map(|at| format!("if (n == {at}) a[i] = 0; else ")).collect::<String>();
    assert_eq!(answer("", "parallel for", &format!("{};", chain(30))), Ok(true));
    assert_refused(answer("", "parallel for", &format!("{};", chain(5000))), "limit");
}

#[test]
fn aliases_that_double() {
    let chain =
        |value: fn(usize) -> String| (0..60).map(|at| format!("long x{} = {};", at + 1, value(at))).collect::<String>();
    let answer = |chain: String| answer(&format!("long x0 = n; {chain}"), "parallel for", "a[i + x60] = 0;");
    assert_eq!(answer(chain(|at| format!("x{at} + x{at}"))), Ok(true));
    assert_eq!(answer(chain(|at| format!("x{at} / 2 + x{at} / 3"))), Ok(true));
}

const SAMPLE: &str = "# 1 \"a.c\"\n#define T(x) x ## 2\ntypedef int row [ 4 ] ; enum { N = 2 } ; \
    void f ( n , a ) int n ; row * a ; { int j , s = 0 ; \n#pragma scop\n \
    \n#pragma omp parallel for private ( j ) reduction ( + : s , a [ 0 : N ] )\n \n#pragma omp tile sizes ( N )\n \
    for ( int i = 0 ; i < n ; i ++ ) for ( j = 3 ; j > 0 ; j -= 1 ) { if ( i % 2 ) a [ i ] [ j ] += 'é' ; else \
    \n#pragma omp atomic\n s += ( int ) sizeof \"x\" ? i / 2 : - j ; } \n#pragma endscop\n }";

/// Every finding and region points into the text.
fn assert_survives(text: &str) {
    let (source, solver) = (Source::new(text), &mut Solver::default());
    let findings = source.check(&[], solver).unwrap().into_iter().map(|finding| finding.directives[0].location.line);
    let mut lines = findings.chain(source.scops(&[], solver).unwrap().into_iter().map(|scop| scop.location.line));
    assert!(lines.all(|line| line <= text.lines().count() + 4), "{text}");
}

#[test]
fn truncated_files() {
    SAMPLE.char_indices().for_each(|(end, _)| assert_survives(&SAMPLE[..end]));
}

#[test]
fn shuffled_tokens() {
    let words: Vec<&str> = SAMPLE.split(' ').collect();
    for_all(500, |dice| {
        let mut soup = words.clone();
        for _ in 0..dice.pick(&[1, 1, 2, 5, 100]) {
            let at = dice.below(soup.len());
            soup.splice(at..at + dice.below(2), dice.list(0..=2, |dice| dice.pick(&words)));
        }
        assert_survives(&soup.join(" "));
    });
}

#[test]
fn chains_that_branch_are_followed_once() {
    let unions = String::from_iter((0..60).map(|at| format!("union u{} {{ union u{at} a, b; }};", at + 1)));
    assert_eq!(answer(&format!("union u0 {{ int *p; }}; {unions} union u60 x, y; x = y;"), "simd", ";"), Ok(true));
    let mixed = String::from_iter((2..80).map(|at| format!("int x{at} = x{} ^ x{};", at - 1, at - 2)));
    let text = format!("void f(int x0, int x1, int *a) {{\n#pragma scop\n{mixed} a[x79] = 0;\n#pragma endscop\n}}");
    assert!(Source::new(&text).scops(&[], &mut Solver::default()).unwrap()[0].program.is_ok());
}

#[test]
fn following_the_code_counts_as_work() {
    let text =
        format!("void f(int n) {{ {}\n#pragma omp simd\nfor (int i = 0; i < n; i++); }}", "n = n + 0;".repeat(5000));
    let judgement = |steps| {
        let mut solver = Solver::new(omega::Limits::default().steps(steps));
        Source::new(&text).check(&[], &mut solver).unwrap().remove(0).judgement
    };
    assert!(matches!(judgement(10_000), Judgement::Unknown(it) if it.stop == Some(omega::Stop::Steps)));
    assert!(matches!(judgement(1_000_000), Judgement::Legal(_)));
}
