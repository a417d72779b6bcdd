//! `disjuncts`: the systems behind a verdict, for a second opinion.

use crate::error::Error;
use crate::json::Name;
use crate::problem::loops::{Problem, in_list};
use crate::problem::system::SystemFile;
use crate::report::Report;
use crate::worker::Worker;
use anyhow::{Result, ensure};

const MAX_BYTES: usize = 64 << 20;

/// The steps that it counts for to write one number. A system has about as many rows as variables.
const CELL_STEPS: usize = 100;

/// Each way in which a schedule could be illegal, as a line of [`solve`](crate::solve) input.
pub fn disjuncts(problem: &str, worker: &mut Worker) -> Result<Report, Error> {
    let mut report = Report::default();
    let work =
        |worker: &mut Worker| worker.solver.question(|solver| answer(problem, solver, &mut report)).map(|()| report);
    worker.limited(&[(problem, crate::Notation::Json)], "Vars", work)
}

fn answer(text: &str, solver: &mut omega::Solver, report: &mut Report) -> Result<()> {
    let problem = Problem::with_schedule(text, solver)?.within_limits(solver)?;
    let prepared = problem.program()?.prepare_with(solver)?;
    for (at, plan) in problem.plans.iter().enumerate() {
        let place =
            Name::prefix(&problem.name) + &if problem.is_list { format!("schedule {at}: ") } else { String::new() };
        for (disjunct, system) in in_list(prepared.disjuncts(plan).map_err(Into::into), problem.is_list, at)? {
            solver
                .spend(CELL_STEPS * system.var_count() * (1 + system.var_count()))
                .map_err(legality::Error::Stopped)?;
            report.json(&SystemFile::of(Some(Name::new(&format!("{place}{disjunct}"))?), &system))?;
            ensure!(
                report.text.len() <= MAX_BYTES,
                "the disjuncts take more than {} MiB, which is the limit",
                MAX_BYTES >> 20
            );
        }
    }
    Ok(())
}
