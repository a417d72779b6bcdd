//! `deps` on JSON.

use super::relations::relations;
use crate::error::Error;
use crate::json::Name;
use crate::options::Options;
use crate::problem::loops::Problem;
use crate::report::{Report, Status};
use crate::result::dependences::DependencesFile;
use crate::result::relations::RelationsFile;
use crate::stats::timed;
use crate::worker::Worker;
use anyhow::Result;
use legality::Program;
use omega::Solver;

/// The dependences of a nest or a program, its parallel loops and its tileable bands; or with
/// [`relations`](Options::relations), the dependences as isl relations.
pub fn deps(problem: &str, worker: &mut Worker) -> Result<Report, Error> {
    let mut report = Report::default();
    worker.limited(&[(problem, crate::Notation::Json)], "Directions", |worker| {
        answer(problem, worker, &mut report).map(|()| report)
    })
}

fn answer(text: &str, worker: &mut Worker, report: &mut Report) -> Result<()> {
    let Worker { options, solver, .. } = worker;
    let problem = Problem::parse_with(text, solver)?.assuming(&options.assume)?;
    if let Some(basis) = options.relations {
        let file = relations(options, basis, &problem.subject.program()?, solver, report)?;
        return RelationsFile { name: problem.name, ..file }.report(options.wants_text(), report);
    }
    let mut file = dependences(options, || problem.program(), solver, report)?;
    if !problem.reductions.is_empty() {
        let names = problem.reductions.join(", ");
        report.note(format_args!("note: the updates of {names} may run in any order, as `Reductions` declares"));
    }
    file.name = problem.name;
    if !options.wants_text() {
        return report.json(&file);
    }
    explain(&file, report);
    Ok(())
}

pub fn dependences(
    options: &Options,
    program: impl FnOnce() -> Result<Program, legality::Error>,
    solver: &mut Solver,
    report: &mut Report,
) -> Result<DependencesFile> {
    let (found, stats) = timed(options, solver, |solver| {
        solver.question(|solver| {
            let program = program()?;
            anyhow::Ok((program.prepare_with(solver)?.checker_with(solver).dependences(), program))
        })
    });
    let mut file = DependencesFile::default();
    match found? {
        (Ok(found), program) => file = DependencesFile::of(&found, &program),
        (Err(stop), _) => {
            file.reason = Some(options.reason(stop));
            report.raise(Status::Undecided);
        }
    }
    file.stats = stats;
    Ok(file)
}

pub fn explain(file: &DependencesFile, report: &mut Report) {
    let mut prefix = Name::prefix(&file.name);
    file.lines().iter().for_each(|line| report.line(std::mem::take(&mut prefix) + line));
    if let Some(stats) = &file.stats {
        report.line(stats);
    }
}
