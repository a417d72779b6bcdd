//! The commands. Each reads a problem, asks a library, and reports.

mod about;
mod check;
pub mod deps;
mod disjuncts;
mod race;
mod sets;
mod smtlib;
mod solve;
mod verify;

use crate::args::{Check, Command, Files, Format, Input, Options};
use crate::batch::{self, Task};
use crate::report::{Report, Status, complain};
use crate::{c, input, picture};
use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use legality::c::{Finding, Judgement};
use std::path::Path;

pub fn run(command: &'static Command) -> Result<Status> {
    match command {
        Command::Check(args) => check(args),
        Command::Deps(args) => each(&args.files, |path, kind, options| match kind {
            Input::C => c::dependences(path, &args.c, options),
            _ => json(path, options, |job, worker, report| deps::answer(args, job.problem, worker, report)),
        }),
        Command::Extract(args) => each(&args.files, |path, _, options| c::extract(path, &args.c, options)),
        Command::Solve(args) => each(&args.files, |path, kind, options| match kind {
            Input::Smt2 => smtlib::run(path, args),
            Input::Isl => batch::run(path, None, options, |job, worker, report| {
                sets::solve_isl(args, job.problem, worker, report)
            }),
            _ => json(path, options, |job, worker, report| solve::answer(args, job.problem, worker, report)),
        }),
        Command::Race(files) => each(files, |path, _, options| {
            json(path, options, |job, worker, report| race::answer(options, job.problem, worker, report))
        }),
        Command::Project(args) => each(&args.files, |path, _, _| sets::project(path, args)),
        Command::Convert(args) => each(&args.files, |path, _, _| sets::convert(path, args)),
        Command::Implies(args) => sets::compare(args, false),
        Command::Equivalent(args) => sets::compare(args, true),
        Command::Disjuncts(files) => each(files, |path, _, options| {
            json(path, options, |job, worker, report| disjuncts::answer(job.problem, worker, report))
        }),
        Command::Schema { document } => about::schema(*document),
        Command::Completions { shell } => about::completions(*shell),
        Command::Verify(args) => {
            let kind = input::kind(&args.file, &args.options);
            let task = move |job: batch::Job, worker: &mut _, report: &mut _| {
                verify::answer(&args.options, kind, job, worker, report)
            };
            batch::run(&args.file, Some(&args.result), &args.options, task).with_context(|| input::name(&args.file))
        }
    }
}

fn check(args: &'static Check) -> Result<Status> {
    let (mut log, wants_log) = (c::sarif::Log::default(), args.files.options.format == Some(Format::Sarif));
    let status = each_in_any_format(&args.files, |path, kind, options| {
        ensure!(
            args.svg.is_none() || (kind != Input::Jsonl && args.files.paths.len() == 1),
            "--svg needs a single problem"
        );
        if kind != Input::C {
            ensure!(!wants_log, "--format sarif suits only C files");
            return json(path, options, |job, worker, report| check::answer(args, job.problem, worker, report));
        }
        ensure!(
            !(args.proof || args.brute || args.all),
            "--proof, --brute and --all suit only JSON; `omega-cli extract` turns C into that"
        );
        let (status, findings) = c::check(path, args, &mut log)
            .inspect_err(|error| log.fail(&format!("{}: {error:#}", input::name(path))))?;
        args.svg
            .iter()
            .try_for_each(|file| picture::save(file, &subjects(&findings), &mut options.solver()))
            .map(|()| status)
    })?;
    let mut report = Report { status, ..Report::default() };
    if wants_log {
        report.json(&log.finish())?;
    }
    Ok(report.print()?)
}

fn subjects(findings: &[Finding]) -> Vec<picture::Subject<'_>> {
    let subjects = findings.iter().filter_map(|finding| {
        let witness = match &finding.judgement {
            Judgement::Legal(_) => None,
            Judgement::Illegal(conflict) => Some(&conflict.witness),
            Judgement::Unknown(_) => return None,
        };
        finding.model.as_ref().map(|(program, schedule)| picture::Subject { program, schedule, witness })
    });
    subjects.collect()
}

fn json(path: &Path, options: &'static Options, task: impl Task) -> Result<Status> {
    match input::kind(path, options) {
        Input::Json | Input::Jsonl => batch::run(path, None, options, task),
        other => {
            let (name, reader) =
                (other.to_possible_value().unwrap_or_default(), if other == Input::C { "check" } else { "solve" });
            bail!("this command does not read {} files; `omega-cli {reader}` does", name.get_name())
        }
    }
}

fn each(files: &'static Files, run: impl FnMut(&Path, Input, &'static Options) -> Result<Status>) -> Result<Status> {
    ensure!(files.options.format != Some(Format::Sarif), "--format sarif suits only `check` on C files");
    each_in_any_format(files, run)
}

/// Runs on every file. A bad one is reported, and the rest still run.
fn each_in_any_format(
    files: &'static Files,
    mut run: impl FnMut(&Path, Input, &'static Options) -> Result<Status>,
) -> Result<Status> {
    files.paths.iter().try_fold(Status::Fine, |worst, path| {
        match run(path, input::kind(path, &files.options), &files.options) {
            Ok(status) => Ok(worst.max(status)),
            Err(error) if crate::is_closed_pipe(&error) => Err(error),
            Err(error) => {
                complain(error.context(input::name(path)));
                Ok(Status::Bad)
            }
        }
    })
}
