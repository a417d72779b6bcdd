//! `check` on a C file.

use super::suppression::Suppression;
use super::{assumed::Unsuited, reading};
use super::{diagnostic, entry::faults, sarif::Sarif, sources::Sources, unit::Unit};
use crate::error::{Error, refusing};
use crate::options::{Format, Options};
use crate::picture::{self, Subject};
use crate::report::{Report, Status};
use crate::result::c::{Entry, FileResult};
use crate::stats::{Stats, timed};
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

fn answer(unit: &Unit, log: Option<&mut Sarif>, worker: &mut Worker) -> Result<Report> {
    let mut checked = Checked::new(unit, worker)?;
    if let Some(error) = std::mem::take(&mut checked.unsuited).into_iter().flatten().next() {
        return Err(error.into());
    }
    checked.report(log, &worker.options, true)
}

/// A file's verdicts, not yet written. [`Project::add`](super::Project::add) takes them.
pub struct Checked {
    name: String,
    /// Each construct, with what the comment beside it allows.
    pub(super) constructs: Vec<(Construct, Suppression)>,
    pub(super) sources: Sources,
    pub(super) unsuited: Unsuited,
    stats: Option<Stats>,
    report: Report,
}

impl std::fmt::Debug for Checked {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Checked").field("name", &self.name).finish_non_exhaustive()
    }
}

impl Checked {
    /// Judges a file. Several threads may do so at once, each with its own worker.
    pub fn new(unit: &Unit, Worker { options, solver, .. }: &mut Worker) -> Result<Checked, Error> {
        refusing(|| {
            let ((readings, mut sources), mut report) = (unit.readings()?, Report::default());
            let (found, stats) = timed(options, solver, |solver| reading::constructs(&readings, options, solver));
            let (constructs, unsuited) = found?;
            if options.svg {
                picture::add(&subjects(&constructs), solver, &mut report);
            }
            let constructs = Vec::from_iter(constructs.into_iter().map(|mut construct| {
                let allowed = Suppression::beside(&construct, &mut sources, &mut report);
                allowed.uncover(&mut construct);
                (construct, allowed)
            }));
            // What follows from another construct's verdict is allowed with that.
            let has_allowed = constructs.iter().any(|(it, allowed)| allowed.covers(it));
            for (it, _) in
                constructs.iter().filter(|(it, allowed)| !(allowed.covers(it) || (it.is_derived && has_allowed)))
            {
                report.raise(Status::of(it.ruling.is_legal()));
            }
            Ok(Checked { name: unit.name.clone(), constructs, sources, unsuited, stats, report })
        })
    }

    /// `is_named` says whether the user named the file, and so should hear that it has nothing to check.
    pub(super) fn report(self, log: Option<&mut Sarif>, options: &Options, is_named: bool) -> Result<Report> {
        let Checked { name, constructs, mut sources, stats, mut report, .. } = self;
        let own = constructs.iter().filter(|(construct, _)| !construct.is_derived);
        if let Some(log) = log {
            own.for_each(|(construct, allowed)| log.add(construct, allowed, &mut sources, options));
        } else if options.format == Some(Format::Json) {
            let entry = |(construct, allowed): &(Construct, Suppression)| Entry {
                suppressed: allowed.covers(construct).then(|| allowed.reason.clone()),
                ..Entry::of(construct, &mut sources, options)
            };
            report.json(&FileResult { file: name, results: constructs.iter().map(entry).collect(), stats })?;
            for (it, allowed) in own.filter(|_| options.diagnostics) {
                report.notes += &diagnostic::construct(it, allowed, &mut sources, options);
            }
        } else {
            if constructs.is_empty() && is_named {
                report.line(format_args!("{name}: found no OpenMP constructs to check"));
            }
            own.for_each(|(it, allowed)| report.text += &diagnostic::construct(it, allowed, &mut sources, options));
            stats.iter().for_each(|stats| report.line(stats));
        }
        Ok(report)
    }
}

fn subjects(constructs: &[Construct]) -> Vec<Subject<'_>> {
    let subjects = constructs.iter().filter(|it| it.ruling.is_legal().is_some()).filter_map(|construct| {
        let witness = faults(construct).iter().find_map(|fault| fault.conflict.as_ref()).map(|it| &it.witness);
        construct.model.as_ref().map(|(program, schedule)| Subject { program, schedule, context: true.into(), witness })
    });
    subjects.collect()
}
