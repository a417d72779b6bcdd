//! `disjuncts`: the systems behind a verdict, for a second opinion.

use crate::error::{Error, refusing};
use crate::json::Name;
use crate::problem::loops::{Problem, in_list};
use crate::problem::system::SystemFile;
use crate::report::Report;
use crate::worker::Worker;
use anyhow::{Result, ensure};

const MAX_BYTES: usize = 64 << 20;

/// Each way in which a schedule could be illegal, as a line of [`solve`](crate::solve) input.
pub fn disjuncts(problem: &str, worker: &mut Worker) -> Result<Report, Error> {
    let mut report = Report::default();
    refusing(|| answer(problem, worker, &mut report)).map(|()| report)
}

fn answer(text: &str, worker: &mut Worker, report: &mut Report) -> Result<()> {
    let problem = Problem::with_schedule(text)?;
    let prepared = problem.program()?.prepare_with(&mut worker.solver)?;
    for (at, plan) in problem.plans.iter().enumerate() {
        let place =
            Name::prefix(&problem.name) + &if problem.is_list { format!("schedule {at}: ") } else { String::new() };
        for (disjunct, system) in in_list(prepared.disjuncts(plan).map_err(Into::into), problem.is_list, at)? {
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
