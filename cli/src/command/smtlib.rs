//! `solve` on SMT-LIB scripts, and SMT-LIB for the other commands.
//!
//! Whatever text has arrived goes to the session, and each reply is written at once, so a program on
//! the other end of a pipe can wait for `sat` before it sends `(get-model)`.

use super::solve::find;
use crate::args::{Format, Solve};
use crate::format::system::Answer;
use crate::input::{self, Source};
use crate::report::{Report, Status, timed};
use anyhow::{Context, Result};
use omega::smtlib::{self, Channel, Doubt, Reply, Session};
use omega::{Error, System};
use std::fs::File;
use std::io::{BufRead, Write};
use std::path::Path;

pub fn run(path: &Path, args: &Solve) -> Result<Status> {
    let mut source = Source::open(path)?;
    let mut session = Session::new(args.files.options.solver());
    if args.files.options.format != Some(Format::Json) {
        session = session.open_files_with(|name| File::options().append(true).create(true).open(name));
    }
    let mut dialogue = Dialogue { session, path, args };
    let (mut report, mut bytes) = (Report::default(), Vec::new());
    while !dialogue.session.is_finished() {
        let arrived = source.reader.fill_buf().context("cannot read it")?;
        let length = arrived.len();
        bytes.extend_from_slice(arrived);
        source.reader.consume(length);
        // The last character may have arrived only in part.
        let unfinished = bytes.utf8_chunks().last().filter(|_| length > 0).map_or(0, |chunk| chunk.invalid().len());
        let rest = bytes.split_off(bytes.len() - unfinished);
        dialogue.session.feed(&String::from_utf8_lossy(&bytes));
        bytes = rest;
        if length == 0 {
            dialogue.session.close();
        }
        while dialogue.reply(&mut report)? {}
    }
    Ok(report.status)
}

struct Dialogue<'a> {
    session: Session,
    path: &'a Path,
    args: &'a Solve,
}

impl Dialogue<'_> {
    /// Reports the next reply, and tells whether there was one.
    fn reply(&mut self, report: &mut Report) -> Result<bool> {
        let (args, options) = (self.args, &self.args.files.options);
        let is_json = options.format == Some(Format::Json);
        let (mut answer, mut stats) = (None, None);
        let reply = self.session.reply_with(|solver, system| {
            let found;
            (found, stats) = timed(options, || find(solver, system, None, args.proof && is_json, false));
            let outcome = found.outcome.clone();
            answer = is_json.then(|| found.answer(args, system, system.names()));
            outcome
        });
        let Some(reply) = reply else { return Ok(false) };
        let remark = match (&reply, is_json) {
            (Reply::Error(error), true) => Some(format!("error: {}", self.located(error))),
            (Reply::Unsupported(error), _) => Some(format!("unsupported: {}", self.located(error))),
            (Reply::Unknown(doubt), false) => Some(format!("unknown: {}", self.reason(*doubt))),
            _ => None,
        };
        // The script's options shape only SMT-LIB output, so that JSON stays alone on standard output.
        let remark = remark.and_then(|remark| match is_json {
            true => Some((&Channel::Stderr, remark)),
            false => self.session.diagnostic(&remark),
        });
        if let Some((channel, remark)) = remark {
            note(channel, remark);
        }
        match (&reply, answer.transpose()?) {
            (Reply::Unknown(doubt), Some(_)) => {
                report.json(&Answer { reason: Some(self.reason(*doubt)), stats, ..Answer::default() })?;
            }
            (_, Some(mut answer)) => {
                // Variables without a name stand for large terms.
                if let Some(model) = &mut answer.model {
                    model.0.retain(|(name, _)| !name.is_empty());
                }
                report.json(&Answer { stats, ..answer })?;
            }
            _ if is_json => {}
            (Reply::Reason(doubt), _) => report.line(format_args!("(:reason-unknown \"{}\")", self.reason(*doubt))),
            _ => {
                report.line(&reply);
                if let Some(stats) = &stats {
                    note(&Channel::Stderr, stats);
                }
            }
        }
        send(if is_json { &Channel::Stdout } else { self.session.regular_channel() }, report)?;
        report.raise(match reply {
            Reply::Error(_) => Status::Bad,
            Reply::Unknown(_) | Reply::Unsupported(_) => Status::Undecided,
            _ => Status::Fine,
        });
        Ok(true)
    }

    fn reason(&self, doubt: Doubt) -> String {
        if let Doubt::Stopped(stop) = doubt { self.args.files.options.reason(stop) } else { doubt.to_string() }
    }

    fn located(&self, error: &Error) -> String {
        format!("{}: {error}", input::name(self.path))
    }
}

fn send(channel: &Channel, report: &mut Report) -> std::io::Result<()> {
    match channel {
        Channel::Stdout => report.print().map(drop),
        Channel::Stderr => std::io::stderr().write_all(&std::mem::take(&mut report.bytes)),
        Channel::File(file) => (&*file).write_all(&std::mem::take(&mut report.bytes)),
    }
}

/// Says what the standard's replies have no room for. The script goes on even if nobody listens.
fn note(channel: &Channel, text: impl std::fmt::Display) {
    let mut note = Report::default();
    note.line(text);
    _ = send(channel, &mut note);
}

pub fn read(text: &str) -> Result<System> {
    Ok(smtlib::read(text)?)
}

pub fn write(system: &System) -> Result<String> {
    Ok(smtlib::write(system)?)
}
