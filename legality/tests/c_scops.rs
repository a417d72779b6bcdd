//! `#pragma scop` regions as programs.

#![cfg(feature = "c")]

#[path = "common/c.rs"]
mod c;

use c::{HEAD, source};
use legality::Program;
use legality::c::Source;
use omega::Solver;

#[test]
fn a_region_has_a_statement_for_each_statement_and_initialiser() {
    let names = |body: &str| {
        let text = format!("{HEAD} {{\n#pragma scop\n{body}\n#pragma endscop\n}}");
        let program = Source::new(&text).scops(&[], &mut Solver::default()).unwrap().remove(0).program;
        program.map(|program| Vec::from_iter(program.statements().iter().map(|it| it.name())).join(" ")).ok()
    };
    let guarded = "for (int i = 0; i < n; i++) { int k = i + 1; double v[(n)]; if (k < n) a[k] = b[k] = 0; }";
    assert_eq!(names(guarded).unwrap(), "S0 S1");
    assert_eq!(names("s = a[0] > t ? a[0] : t;").unwrap(), "S0");
    assert_eq!(names("s = a[0] > t ? a[1] : t;"), None);
}

#[test]
fn a_region_keeps_what_it_assumes() {
    let program = |body: &str| {
        let text = source(&format!("static double G[9][100];\n#pragma scop\n{body}\n#pragma endscop\n"));
        Source::new(&text).scops(&[], &mut Solver::default()).unwrap().remove(0).program.unwrap()
    };
    let allows = |body: &str, size: i64| program(body).assumption().substitute(|_| size.into()) == true.into();
    let (row, short) = ("for (int j = 0; j < m; j++) G[0][j] = 0;", "for (unsigned i = 0; i < u - 1; i++) a[i] = 0;");
    assert!(allows(row, 100) && !allows(row, 101) && allows(short, 1) && !allows(short, 0));
    let overrun = program("FOR(i) for (int j = 0; j < 200; j++) G[i][j] = 0;");
    assert_eq!(overrun.statements()[0].references()[0].subscripts().len(), 1);
}

fn region(body: &str) -> Option<Program> {
    let text = format!("{HEAD} {{\n#pragma scop\n{body}\n#pragma endscop\n}}");
    Source::new(&text).scops(&[], &mut Solver::default()).unwrap().remove(0).program.ok()
}

#[test]
fn a_domain_holds_just_where_the_statement_runs() {
    type Runs = fn(i64, i64) -> bool;
    let table: [(&str, Runs); 5] = [
        ("for (int i = -9; i < n; i++) if (i % 2 == 1)", |n, i| i < n && i % 2 == 1),
        ("for (int i = 0; i < n; i++) if (i < 1 ? 1 : 0)", |n, i| i < n && i == 0),
        ("for (int i = 0; i < n; i++) if ((i % 2 == 1) + 0)", |n, i| i < n && i % 2 == 1),
        ("for (int i = 0; i < n / 2; i++)", |n, i| (0..n / 2).contains(&i)),
        ("for (int i = n / 2; i < n; i++)", |n, i| (n / 2..n).contains(&i)),
    ];
    for (head, runs) in table {
        let program = region(&format!("{head} a[i] = 0;")).unwrap();
        for (n, i) in (-9..9).flat_map(|n| (-9..9).map(move |i| (n, i))) {
            let holds = program.statements()[0].domain().evaluate(&[n.into(), i.into()]);
            assert_eq!(holds, Some(runs(n, i)), "{head} at n = {n}, i = {i}");
        }
    }
}

#[test]
fn a_guarded_access_does_not_overtake_its_own_statement() {
    assert!(region("for (int i = 0; i < n; i++) b[i] = (t = a[i], i > 2 ? t : 0);").is_none());
    assert!(region("for (int i = 0; i < n; i++) a[i] += i > 2 ? a[i - 1] : 0;").is_some());
}
