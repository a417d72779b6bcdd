//! `check` on a C file.

use super::{diagnostic, entry::faults, reading, sarif::Sarif, unit::Unit};
use crate::error::{Error, refusing};
use crate::options::Format;
use crate::picture::{self, Subject};
use crate::report::{Report, Status};
use crate::result::c::{Entry, FileResult};
use crate::stats::timed;
use crate::worker::Worker;
use anyhow::Result;
use legality::c::Construct;

/// The verdict on each OpenMP construct of a file.
pub fn check(unit: &Unit, worker: &mut Worker) -> Result<Report, Error> {
    refusing(|| answer(unit, None, worker))
}

impl Sarif {
    /// As [`check`], with the findings added to the log, and not to the report's text.
    pub fn check(&mut self, unit: &Unit, worker: &mut Worker) -> Result<Report, Error> {
        refusing(|| answer(unit, Some(self), worker))
    }
}

fn answer(unit: &Unit, log: Option<&mut Sarif>, Worker { options, solver, .. }: &mut Worker) -> Result<Report> {
    let (readings, mut sources) = unit.readings()?;
    let (constructs, stats) = timed(options, solver, |solver| reading::constructs(&readings, &options.assume, solver));
    let (constructs, mut report) = (constructs?, Report::default());
    constructs.iter().for_each(|construct| report.raise(Status::of(construct.ruling.is_legal())));
    if options.svg {
        picture::add(&subjects(&constructs), solver, &mut report);
    }
    let own = constructs.iter().filter(|construct| !construct.is_derived);
    if let Some(log) = log {
        own.for_each(|construct| log.add(construct, &mut sources, options));
    } else if options.format == Some(Format::Json) {
        let results = constructs.iter().map(|construct| Entry::of(construct, &mut sources, options)).collect();
        report.json(&FileResult { file: unit.name.clone(), results, stats })?;
    } else {
        if constructs.is_empty() {
            report.line(format_args!("{}: found no OpenMP constructs to check", unit.name));
        }
        own.for_each(|construct| report.text += &diagnostic::construct(construct, &mut sources, options));
        stats.iter().for_each(|stats| report.line(stats));
    }
    Ok(report)
}

fn subjects(constructs: &[Construct]) -> Vec<Subject<'_>> {
    let subjects = constructs.iter().filter(|it| it.ruling.is_legal().is_some()).filter_map(|construct| {
        let witness = faults(construct).iter().find_map(|fault| fault.conflict.as_ref()).map(|it| &it.witness);
        construct.model.as_ref().map(|(program, schedule)| Subject { program, schedule, witness })
    });
    subjects.collect()
}
