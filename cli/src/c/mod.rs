//! `check`, `deps` and `extract` on C files.

mod diagnostic;
mod flags;
pub mod result;
pub mod sarif;

use crate::args::{CFlags, Check, Format, Options};
use crate::command::deps;
use crate::format::dependences::DependencesFile;
use crate::format::loops::LoopsFile;
use crate::input;
use crate::json::Name;
use crate::report::{Report, Status, timed};
use anyhow::Result;
use diagnostic::Sources;
use legality::Program;
use legality::c::{Finding, Judgement, Location, Obstacle, Source};
use result::{Entry, FileResult};
use std::io::Write;
use std::path::Path;

/// The preprocessed text of a file, and its original lines.
fn load(path: &Path, flags: &CFlags) -> Result<(String, Sources)> {
    let (text, is_plain) = input::read_source(path)?;
    let (preprocessor, directory) = flags::preprocessor(path, flags)?;
    let name = if directory.is_some() { std::path::absolute(path)? } else { path.into() };
    let expanded = if is_plain { preprocessor.run(&name)? } else { preprocessor.run_text(&name, &text)? };
    Ok((expanded, Sources::new(input::name(path), &name, text, directory)))
}

/// Reports on a file, and returns its findings.
pub fn check(path: &Path, args: &Check, log: &mut sarif::Log) -> Result<(Status, Vec<Finding>)> {
    let options = &args.files.options;
    let (text, mut sources) = load(path, &args.c)?;
    let (findings, stats) = timed(options, || Source::new(&text).check(&args.c.assume, &mut options.solver()));
    let (findings, mut report) = (findings?, Report::default());
    let entries: Vec<Entry> = findings.iter().map(|finding| Entry::of(finding, &mut sources, options)).collect();
    for entry in &entries {
        report.raise(Status::of(entry.legal));
    }
    match options.format {
        Some(Format::Json) => report.json(&FileResult { file: input::name(path), results: entries, stats })?,
        Some(Format::Sarif) => {
            for (finding, entry) in findings.iter().zip(&entries) {
                log.add(finding, entry, &mut sources);
            }
        }
        _ => {
            let mut out = anstream::stdout().lock();
            if findings.is_empty() {
                writeln!(out, "{}: no OpenMP loop directives to check", input::name(path))?;
            }
            for (finding, entry) in findings.iter().zip(&entries) {
                let gap = if matches!(finding.judgement, Judgement::Legal(_)) { "" } else { "\n" };
                writeln!(out, "{}{gap}", diagnostic::finding(finding, entry, &mut sources))?;
            }
            if let Some(stats) = &stats {
                report.line(stats);
            }
        }
    }
    Ok((report.print()?, findings))
}

/// Calls `work` on each region that is an exact program, and tells what is in the way of the others.
fn each_scop(
    path: &Path,
    flags: &CFlags,
    options: &Options,
    mut work: impl FnMut(Name, Result<Program, String>, &mut Report) -> Result<()>,
) -> Result<Report> {
    let (text, mut sources) = load(path, flags)?;
    let (scops, mut report) = (Source::new(&text).scops(&flags.assume, &mut options.solver())?, Report::default());
    if scops.is_empty() {
        writeln!(anstream::stderr(), "{}: no `#pragma scop` regions", input::name(path))?;
    }
    for scop in scops {
        let place = |sources: &Sources, location: &Location| format!("{}:{}", sources.name(location), location.line);
        for obstacle in scop.program.as_ref().err().into_iter().flatten() {
            report.raise(Status::Undecided);
            writeln!(anstream::stderr(), "{}\n", diagnostic::region(&scop.location, obstacle, &mut sources, options))?;
        }
        let reasons = |obstacles: Vec<Obstacle>| {
            Vec::from_iter(obstacles.iter().map(|it| result::reason(it, options))).join("; ")
        };
        work(Name::new(&place(&sources, &scop.location))?, scop.program.map_err(reasons), &mut report)?;
    }
    Ok(report)
}

pub fn dependences(path: &Path, flags: &CFlags, options: &Options) -> Result<Status> {
    let (mut solver, mut results) = (options.solver(), Vec::new());
    let mut report = each_scop(path, flags, options, |name, program, report| {
        let mut file = DependencesFile::default();
        match program {
            Ok(program) => file = deps::dependences(options, || Ok(program), &mut solver, report)?,
            Err(reason) => file.reason = Some(reason),
        }
        file.name = Some(name);
        results.push(file);
        Ok(())
    })?;
    match options.format {
        Some(Format::Json) => report.json(&FileResult { file: input::name(path), results, stats: None })?,
        _ => results.iter().for_each(|file| deps::explain(file, &mut report)),
    }
    Ok(report.print()?)
}

pub fn extract(path: &Path, flags: &CFlags, options: &Options) -> Result<Status> {
    let report = each_scop(path, flags, options, |name, program, report| {
        let Ok(program) = program else { return Ok(()) };
        let file = LoopsFile::of(name, &program);
        if crate::format::loops::Problem::parse(&serde_json::to_string(&file)?).is_ok() {
            return report.json(&file);
        }
        report.raise(Status::Undecided);
        let cause = "a bound or subscript has a `?:` that is no `min` or `max`, which a Program cannot express";
        Ok(writeln!(anstream::stderr(), "{}{cause}", Name::prefix(&file.name))?)
    });
    Ok(report?.print()?)
}
