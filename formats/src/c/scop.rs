//! `deps`, `extract` and `convert` on the `#pragma scop` regions of a C file.

use super::{assumed::Assumed, diagnostic, entry, unit::Unit};
use crate::command::deps::{dependences, explain};
use crate::command::relations::relations;
use crate::error::{Error, refusing};
use crate::json::Name;
use crate::options::{Basis, Format};
use crate::problem::loops::{LoopsFile, Problem};
use crate::report::{Report, Status};
use crate::result::{c::FileResult, dependences::DependencesFile, relations::RelationsFile};
use crate::worker::Worker;
use anyhow::Result;
use legality::Program;
use legality::c::{Scop, Source};
use std::collections::BTreeSet;

/// A region's place, and its program or what is in the way of one.
type Region = (Name, Result<Program, String>);

/// The regions, once for each reading that gives another program. What is in the way of a program goes into the report's notes.
fn regions(unit: &Unit, Worker { options, solver, .. }: &mut Worker, report: &mut Report) -> Result<Vec<Region>> {
    let (readings, mut sources) = unit.readings()?;
    let (mut scops, mut regions) = (Vec::<(Scop, Option<&String>)>::new(), Vec::new());
    let mut assumed = Assumed::new(&options.assume);
    for (at, reading) in readings.iter().enumerate() {
        let (source, known) = (Source::new(&reading.text), scops.len());
        for scop in assumed.apply(|texts| source.scops(texts, solver))? {
            if scops[..known].iter().all(|(old, _)| (&old.location, &old.program) != (&scop.location, &scop.program)) {
                scops.push((scop, reading.name.as_ref().filter(|_| at > 0)));
            }
        }
    }
    if let Some(error) = assumed.unsuited().into_iter().flatten().next() {
        return Err(error.into());
    } else if scops.is_empty() {
        report.note(format_args!("{}: no `#pragma scop` regions", unit.name));
    }
    for assumption in BTreeSet::from_iter(readings.iter().flat_map(|it| &it.assumptions)) {
        report.note(format_args!("{}: this assumes that {assumption}", unit.name));
    }
    for (scop, reading) in scops {
        for obstacle in scop.program.as_ref().err().into_iter().flatten() {
            report.raise(Status::Undecided);
            report.notes += &(diagnostic::region(&scop.location, obstacle, &mut sources, options) + "\n\n");
        }
        let place = format!("{}:{}", sources.name(&scop.location), scop.location.line);
        let name = Name::new(&reading.iter().fold(place, |place, reading| format!("{place}, {reading}")))?;
        let program = scop
            .program
            .map_err(|obstacles| Vec::from_iter(obstacles.iter().map(|it| entry::reason(it, options))).join("; "));
        regions.push((name, program));
    }
    Ok(regions)
}

/// The dependences of each region.
pub fn deps(unit: &Unit, worker: &mut Worker) -> Result<Report, Error> {
    refusing(|| {
        if let Some(basis) = worker.options.relations {
            return as_relations(unit, basis, worker);
        }
        let (mut report, mut results) = (Report::default(), Vec::new());
        for (name, program) in regions(unit, worker, &mut report)? {
            let file = match program {
                Ok(program) => dependences(&worker.options, || Ok(program), &mut worker.solver, &mut report)?,
                Err(reason) => DependencesFile { reason: Some(reason), ..DependencesFile::default() },
            };
            results.push(DependencesFile { name: Some(name), ..file });
        }
        match worker.options.format {
            Some(Format::Json) => report.json(&FileResult { file: unit.name.clone(), results, stats: None })?,
            _ => results.iter().for_each(|file| explain(file, &mut report)),
        }
        Ok(report)
    })
}

fn as_relations(unit: &Unit, basis: Basis, worker: &mut Worker) -> Result<Report> {
    let (mut report, mut results) = (Report::default(), Vec::new());
    for (name, program) in regions(unit, worker, &mut report)? {
        let file = match program {
            Ok(program) => relations(&worker.options, basis, &program, &mut worker.solver, &mut report)?,
            Err(reason) => RelationsFile { reason: Some(reason), ..RelationsFile::new(basis) },
        };
        results.push(RelationsFile { name: Some(name), ..file });
    }
    match worker.options.format {
        Some(Format::Json) => report.json(&FileResult { file: unit.name.clone(), results, stats: None })?,
        _ => results.iter().try_for_each(|file| file.report(true, &mut report))?,
    }
    Ok(report)
}

/// Each region in isl's terms, on a line of its own.
pub fn to_isl(unit: &Unit, worker: &mut Worker) -> Result<Report, Error> {
    refusing(|| {
        let mut report = Report::default();
        for (name, program) in regions(unit, worker, &mut report)? {
            let Ok(program) = program else { continue };
            match LoopsFile::in_isl(Some(name.clone()), &program) {
                Ok(file) => report.json(&file)?,
                Err(error) => {
                    report.note(format_args!("{}{error}", Name::prefix(&Some(name))));
                    report.raise(Status::Undecided);
                }
            }
        }
        Ok(report)
    })
}

/// Each region as a program, on a line of its own.
pub fn extract(unit: &Unit, worker: &mut Worker) -> Result<Report, Error> {
    refusing(|| {
        let mut report = Report::default();
        for (name, program) in regions(unit, worker, &mut report)? {
            let Ok(program) = program else { continue };
            let file = LoopsFile::of(name, &program);
            if Problem::parse(&serde_json::to_string(&file)?).is_ok() {
                report.json(&file)?;
            } else {
                let cause = "a bound or subscript has a `?:` that is no `min` or `max`, which a Program cannot express";
                report.note(format_args!("{}{cause}", Name::prefix(&file.name)));
                report.raise(Status::Undecided);
            }
        }
        Ok(report)
    })
}
