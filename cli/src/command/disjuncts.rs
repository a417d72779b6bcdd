//! `disjuncts`: the systems behind a verdict, for a second opinion.

use crate::batch::Worker;
use crate::format::loops::{Problem, in_list};
use crate::format::system::SystemFile;
use crate::json::Name;
use crate::report::Report;
use anyhow::{Result, ensure};

const MAX_BYTES: usize = 64 << 20;

pub fn answer(text: &str, worker: &mut Worker, report: &mut Report) -> Result<()> {
    let problem = Problem::with_schedule(text)?;
    let prepared = problem.subject.program()?.prepare_with(&mut worker.solver)?;
    for (at, plan) in problem.plans.iter().enumerate() {
        let place =
            Name::prefix(&problem.name) + &if problem.is_list { format!("schedule {at}: ") } else { String::new() };
        for (disjunct, system) in in_list(prepared.disjuncts(plan).map_err(Into::into), problem.is_list, at)? {
            report.json(&SystemFile::of(Some(Name::new(&format!("{place}{disjunct}"))?), &system))?;
            ensure!(
                report.bytes.len() <= MAX_BYTES,
                "the disjuncts take more than {} MiB, which is the limit",
                MAX_BYTES >> 20
            );
        }
    }
    Ok(())
}
