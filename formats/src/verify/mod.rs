//! `verify`: goes through every key of a saved result.
//!
//! In `{"Status": "sat", "Model": {"x": 5}, "Optimum": 5}` the model certifies `Status`, by evaluation. With no
//! `Certificate` that no point is better, `Optimum` is computed again. The reply lists the keys of each kind.
//!
//! A part takes its result type apart with no `..`, so that a new key does not compile until it has a check.

mod audit;
mod dependences;
mod races;
mod relations;
mod sets;
mod verdict;

use crate::error::Error;
use crate::json::{self, Name};
use crate::options::Notation;
use crate::problem::{loops, marks::Marks, set::Set};
use crate::report::{Report, Status};
use crate::result::audit::AuditFile;
use crate::worker::Worker;
use anyhow::{Context, Result, bail};
use audit::Audit;

/// Whether every claim holds in what `solve`, `project`, `check`, `deps` or `race` printed for a problem, as JSON.
///
/// A claim is checked from its certificate if it has one, and is otherwise computed again.
pub fn verify(problem: &str, notation: Notation, result: &str, worker: &mut Worker) -> Result<Report, Error> {
    worker.limited(&[(problem, notation), (result, Notation::Json)], "Verified", |worker| {
        let file = audit(problem, notation, result, worker)?;
        let mut report = Report::of(Status::of(file.verified));
        if !worker.options.wants_text() {
            return report.json(&file).map(|()| report);
        }
        let word = file.verified.map_or("not verified", |holds| if holds { "verified" } else { "rejected" });
        report.line(format_args!("{}{word}: {}", Name::prefix(&file.name), file.reason));
        let lists = [
            ("checked with no search", file.certified.join(", ")),
            ("computed again", file.recomputed.join(", ")),
            ("no claim", file.remarks.join(", ")),
        ];
        for (how, keys) in lists.iter().filter(|(_, keys)| !keys.is_empty()) {
            report.line(format_args!("  {how}: {keys}"));
        }
        Ok(report)
    })
}

fn audit(problem: &str, notation: Notation, result: &str, worker: &mut Worker) -> Result<AuditFile> {
    let Worker { options, solver, .. } = worker;
    let asked: Marks = match notation {
        Notation::Json => json::parse(problem)?,
        Notation::Isl | Notation::Smt2 => Marks { vars: true, ..Marks::default() },
    };
    let answered: Marks = json::parse(result).context("the result")?;
    if answered.holds && !answered.status && !answered.projection && asked.vars {
        bail!("a result of `implies` or `equivalent` is about two problems, and `verify` takes one; ask again instead");
    }
    let mut audit = Audit::new(asked.name, options);
    audit.remark("--assume", (asked.vars || asked.ops) && !options.assume.is_empty());
    solver.question(|solver| {
        if asked.vars && answered.projection && !answered.status {
            sets::projection(&Set::parse(problem, notation, solver)?, result, solver, &mut audit)
        } else if asked.vars {
            sets::answer(problem, notation, result, solver, &mut audit)
        } else if asked.ops {
            races::races(&json::parse(problem)?, result, solver, &mut audit)
        } else if answered.basis && !answered.legal && !answered.results && !answered.directions {
            relations::relations(
                &loops::Problem::parse_with(problem, solver)?.assuming(&options.assume)?,
                result,
                solver,
                &mut audit,
            )
        } else if answered.directions && !answered.legal && !answered.results {
            let problem = loops::Problem::parse_with(problem, solver)?.assuming(&options.assume)?;
            dependences::dependences(&problem, result, solver, &mut audit)
        } else {
            let problem =
                loops::Problem::with_schedule(problem, solver)?.within_limits(solver)?.assuming(&options.assume)?;
            verdict::verdicts(&problem, (result, answered.results), solver, &mut audit)
        }
    })?;
    Ok(audit.finish())
}
