//! The commands. Each reads a problem, asks a library, and reports.

mod check;
mod deps;
mod disjuncts;
mod sets;
mod smtlib;
mod solve;
mod verify;

use crate::args::{Command, Files, Input};
use crate::batch::{self, Task};
use crate::{input, report::Status};
use anyhow::{Context, Result};
use std::io::Write;
use std::path::Path;

pub fn run(command: &'static Command) -> Result<Status> {
    match command {
        Command::Check(args) => {
            each_json(&args.files, |job, worker, report| check::answer(args, job.problem, worker, report))
        }
        Command::Deps(files) => {
            each_json(files, |job, worker, report| deps::answer(&files.options, job.problem, worker, report))
        }
        Command::Solve(args) => each(&args.files, |path| match input::kind(path, &args.files.options) {
            Input::Smt2 => smtlib::run(path, args),
            Input::Isl => batch::run(path, None, &args.files.options, |job, worker, report| {
                sets::solve_isl(args, job.problem, worker, report)
            }),
            _ => batch::run(path, None, &args.files.options, |job, worker, report| {
                solve::answer(args, job.problem, worker, report)
            }),
        }),
        Command::Project(args) => each(&args.files, |path| sets::project(path, args)),
        Command::Convert(args) => each(&args.files, |path| sets::convert(path, args)),
        Command::Implies(args) => sets::compare(args, false),
        Command::Equivalent(args) => sets::compare(args, true),
        Command::Disjuncts(files) => {
            each_json(files, |job, worker, report| disjuncts::answer(job.problem, worker, report))
        }
        Command::Verify(args) => batch::run(&args.file, Some(&args.result), &args.options, |job, worker, report| {
            verify::answer(&args.options, job, worker, report)
        })
        .with_context(|| input::name(&args.file)),
    }
}

fn each_json(files: &'static Files, task: impl Task) -> Result<Status> {
    each(files, |path| batch::run(path, None, &files.options, task))
}

/// Runs on every file. A bad one is reported, and the rest still run.
fn each(files: &Files, mut run: impl FnMut(&Path) -> Result<Status>) -> Result<Status> {
    files.paths.iter().try_fold(Status::Fine, |worst, path| match run(path) {
        Ok(status) => Ok(worst.max(status)),
        Err(error) if crate::is_closed_pipe(&error) => Err(error),
        Err(error) => {
            _ = writeln!(anstream::stderr(), "error: {}: {error:#}", input::name(path));
            Ok(Status::Bad)
        }
    })
}
