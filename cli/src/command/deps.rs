//! `deps` on JSON.

use crate::args::{Deps, Options};
use crate::batch::Worker;
use crate::format::{dependences::DependencesFile, loops::Problem};
use crate::json::Name;
use crate::report::{Report, Status, timed};
use anyhow::Result;
use legality::Program;
use omega::Solver;

pub fn answer(args: &Deps, text: &str, worker: &mut Worker, report: &mut Report) -> Result<()> {
    let (problem, options) = (Problem::parse(text)?.assuming(&args.c.assume)?, &args.files.options);
    let mut file = dependences(options, || problem.subject.program(), &mut worker.solver, report)?;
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
    let (found, stats) = timed(options, || {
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
    report.line(Name::prefix(&file.name) + &file.lines().join("\n"));
    if let Some(stats) = &file.stats {
        report.line(stats);
    }
}
