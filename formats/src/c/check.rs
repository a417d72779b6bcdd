//! `check` on a C file.

use super::{diagnostic, sarif::Sarif, unit::Unit};
use crate::error::{Error, refusing};
use crate::options::Format;
use crate::picture::{self, Subject};
use crate::report::{Report, Status, timed};
use crate::result::c::{Entry, FileResult};
use crate::worker::Worker;
use anyhow::Result;
use legality::c::{Finding, Judgement, Source};

/// The verdict on each OpenMP directive of a file.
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
    let (text, mut sources) = unit.preprocess()?;
    let (findings, stats) = timed(options, || Source::new(&text).check(&options.assume, solver));
    let (findings, mut report) = (findings?, Report::default());
    let entries: Vec<Entry> = findings.iter().map(|finding| Entry::of(finding, &mut sources, options)).collect();
    for entry in &entries {
        report.raise(Status::of(entry.legal));
    }
    if options.svg {
        picture::add(&subjects(&findings), solver, &mut report);
    }
    if let Some(log) = log {
        findings.iter().zip(&entries).for_each(|(finding, entry)| log.add(finding, entry, &mut sources));
    } else if options.format == Some(Format::Json) {
        report.json(&FileResult { file: unit.name.clone(), results: entries, stats })?;
    } else {
        if findings.is_empty() {
            report.line(format_args!("{}: no OpenMP loop directives to check", unit.name));
        }
        for (finding, entry) in findings.iter().zip(&entries) {
            report.text += &diagnostic::finding(finding, entry, &mut sources, options);
            report.text += if entry.legal == Some(true) { "\n" } else { "\n\n" };
        }
        stats.iter().for_each(|stats| report.line(stats));
    }
    Ok(report)
}

fn subjects(findings: &[Finding]) -> Vec<Subject<'_>> {
    let subjects = findings.iter().filter_map(|finding| {
        let witness = match &finding.judgement {
            Judgement::Legal(_) => None,
            Judgement::Illegal(conflict) => Some(&conflict.witness),
            Judgement::Unknown(_) => return None,
        };
        finding.model.as_ref().map(|(program, schedule)| Subject { program, schedule, witness })
    });
    subjects.collect()
}
