//! Reads text as a term, a formula or an isl set. What is accepted must print, and read back the same.

#![allow(dead_code, reason = "each target uses a part")]

use omega::{Formula, Int, IslSet, Limits, Names, Solver, Term, Var};

const NAMES: [&str; 3] = ["i", "j", "N"];

/// Shared parts print once for each use, so a short text can stand for a vast one.
const MAX_SIZE: usize = 2000;

fn points(vars: usize) -> impl Iterator<Item = Vec<Int>> {
    (0..8)
        .map(move |seed| (0..vars as i64).map(|at| Int::from((seed * (2 * at + 5) + at * seed / 2) % 9 - 4)).collect())
}

/// Printing adds parentheses and multiplies numbers out, which may pass a limit of the reader.
#[track_caller]
fn reread<T>(parsed: Result<T, omega::Error>, text: &str) -> Option<T> {
    parsed.inspect_err(|error| assert!(error.to_string().contains("the limit"), "{text}: {error}")).ok()
}

/// Whether the text is a term or a formula.
pub fn notation(text: &str) -> bool {
    let names = Names::new(NAMES).unwrap();
    let (term, formula) = (Term::parse(text, &names).ok(), Formula::parse(text, &names).ok());
    if let Some(term) = &term {
        let printed = term.named(&NAMES).to_string();
        if let Some(again) = reread(Term::parse(&printed, &names), &printed) {
            points(3).for_each(|point| assert_eq!(term.evaluate(&point), again.evaluate(&point), "{printed}"));
        }
    }
    if let Some(formula) = formula.as_ref().filter(|formula| formula.size() <= MAX_SIZE) {
        let printed = formula.named(&NAMES).to_string();
        if let Some(again) = reread(Formula::parse(&printed, &names), &printed) {
            points(3).for_each(|point| assert_eq!(formula.evaluate(&point), again.evaluate(&point), "{printed}"));
        }
    }
    term.is_some() || formula.is_some()
}

/// Whether the text is an isl set.
pub fn isl(text: &str) -> bool {
    let Ok(set) = IslSet::parse(text) else { return false };
    let (system, formula) = (set.system(), set.system().formula());
    let mut solver = Solver::new(Limits::default().steps(50_000));
    assert_ne!(solver.solve(system).decided().err(), Some(omega::Stop::Unverified));
    if formula.size() <= MAX_SIZE {
        let vars: Vec<Var> = (0..system.var_count()).map(Var::at).collect();
        let printed = IslSet::write(&formula, system.names(), &[], &vars);
        if let Some(again) = reread(IslSet::parse(&printed), &printed) {
            for point in points(vars.len()) {
                assert_eq!(system.holds_at(&point), again.system().holds_at(&point), "{printed}");
            }
        }
    }
    true
}
