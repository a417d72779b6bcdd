//! `check` on many C files: folders, a compilation database, or a list. Threads judge them, and they are reported in order.

use crate::args::{Check, Format};
use crate::output::{self, print, send};
use crate::{batch, input};
use anyhow::{Context, Result, ensure};
use formats::c::{Checked, Flags, Project, Sarif, is_cpp};
use formats::omega::smtlib::Channel;
use formats::{Status, Worker};
use indicatif::{ProgressBar, ProgressStyle};
use std::path::{Path, PathBuf};
use std::sync::mpsc;

/// The files to check, and how many are in other languages.
fn files(paths: &[PathBuf], flags: &mut Flags) -> Result<(Vec<PathBuf>, usize)> {
    if !paths.is_empty() && !paths.iter().any(|path| path.is_dir()) {
        // Each file reports a bad database for itself.
        _ = flags.files();
        return Ok((paths.to_vec(), 0));
    }
    let (listed, here) = (flags.files()?, Path::new(".").canonicalize()?);
    let (mut files, mut skipped, is_c) = (Vec::new(), 0, |path: &PathBuf| path.extension().is_some_and(|it| it == "c"));
    let mut in_cpp = 0;
    let mut add_listed = |folder: &Path, files: &mut Vec<PathBuf>| {
        let (own, others): (Vec<_>, Vec<_>) =
            listed.iter().filter(|it| it.starts_with(folder)).cloned().partition(is_c);
        files.extend(own.iter().map(|it| it.strip_prefix(&here).unwrap_or(it).into()));
        skipped += others.len();
    };
    if paths.is_empty() {
        add_listed(Path::new(""), &mut files);
    }
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
        } else if flags.compile_commands.is_some() {
            add_listed(&path.canonicalize()?, &mut files);
        } else {
            // What cannot be read is kept, to be reported as any other file is.
            for entry in ignore::WalkBuilder::new(path).sort_by_file_path(Path::cmp).build() {
                match entry {
                    Ok(entry) if is_cpp(entry.path()) => in_cpp += 1,
                    Ok(entry) => files.extend(Some(entry.into_path()).filter(|it| is_c(it) && !it.is_dir())),
                    Err(ignore::Error::WithPath { path, .. }) => files.push(path),
                    Err(error) => return Err(error).with_context(|| input::name(path)),
                }
            }
        }
    }
    let mut seen = std::collections::HashSet::new();
    // A file that is named outright is checked each time, as any other input is.
    files.retain(|it| seen.insert(it.canonicalize().unwrap_or_else(|_| it.clone())) || paths.contains(it));
    ensure!(!files.is_empty(), "found no C files to check");
    Ok((files, skipped + in_cpp))
}

pub fn check(args: &Check, settings: formats::Options, mut log: Option<Sarif>) -> Result<Status> {
    let (paths, options, mut flags) = (&args.files.paths, &args.files.options, args.c.flags());
    let (files, skipped) = files(paths, &mut flags)?;
    let (is_listed, pool) = (files == *paths, batch::pool(batch::threads(options)?)?);
    let bar = ProgressBar::new(files.len() as u64)
        .with_style(ProgressStyle::with_template("{bar} {pos}/{len} files in {elapsed}")?);
    let spawn = |path: &PathBuf| {
        let ((sender, receiver), path, flags, bar) = (mpsc::sync_channel(1), path.clone(), flags.clone(), bar.clone());
        let settings = settings.clone();
        pool.spawn_fifo(move || {
            _ = sender.send(
                input::read_c(&path, &flags).and_then(|unit| Ok(Checked::new(&unit, &mut Worker::new(settings))?)),
            );
            bar.inc(1);
        });
        receiver
    };
    let jobs = Vec::from_iter(files.iter().map(spawn));
    let (mut project, mut worst) = (Project::new(settings).listed(is_listed), Status::Fine);
    project.skip(skipped);
    for (path, job) in files.iter().zip(jobs) {
        let report = job.recv()?.and_then(|checked| Ok(project.add(checked, log.as_mut())?));
        worst = worst.max(match report.with_context(|| input::name(path)) {
            Ok(report) => bar.suspend(|| print(&report))?,
            Err(error) => {
                log.iter_mut().for_each(|log| log.fail(&format!("{error:#}")));
                bar.suspend(|| output::complain(&error));
                project.fail();
                Status::Bad
            }
        });
    }
    bar.finish_and_clear();
    let summary = project.summary();
    if summary.status() == Status::Bad && !summary.notes().is_empty() {
        log.iter_mut().for_each(|log| log.fail(summary.notes().trim_end()));
    }
    log.map(|log| send(&Channel::Stdout, &log.finish())).transpose()?;
    // Standard output is for programs, unless it is the text of a whole project.
    let is_for_people = !is_listed && options.format.is_none_or(|format| format == Format::Text);
    send(if is_for_people { &Channel::Stdout } else { &Channel::Stderr }, summary.text())?;
    send(&Channel::Stderr, summary.notes())?;
    Ok(worst.max(summary.status()))
}
