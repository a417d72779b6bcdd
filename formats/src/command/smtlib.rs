//! `solve` on SMT-LIB scripts, as a dialogue.
//!
//! Whatever text has arrived goes to the session, and each reply is sent at once, so a program on
//! the other end of a pipe can wait for `sat` before it sends `(get-model)`.

use super::find::{Wanted, find};
use crate::options::{Format, Options};
use crate::report::{Report, Status, escaped};
use crate::result::answer::Answer;
use crate::stats::timed;
use omega::Stop;
use omega::smtlib::{Channel, Doubt, Reply, Session};
use std::{fs::File, io};

/// Writes whole lines to a channel.
type Sink<'a> = &'a mut dyn FnMut(&Channel, &str) -> io::Result<()>;

/// An SMT-LIB script that arrives in pieces.
///
/// ```
/// let mut dialogue = formats::Dialogue::new("script", formats::Options::default());
/// let mut said = String::new();
/// dialogue.feed(b"(declare-const x Int) (assert (= (* 2 x) 1)) (check-sat)");
/// dialogue.answer(&mut |_channel, lines| Ok(said += lines))?;
/// assert_eq!(said, "unsat\n");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct Dialogue {
    session: Session,
    options: Options,
    name: String,
    /// The start of a character whose rest has not arrived.
    unfinished: Vec<u8>,
}

impl Dialogue {
    /// A dialogue whose messages call the script `name`.
    pub fn new(name: &str, options: Options) -> Dialogue {
        Dialogue { session: Session::new(options.solver()), options, name: name.into(), unfinished: Vec::new() }
    }

    /// Lets the script name files as its output channels. JSON always goes to standard output.
    pub fn open_files_with(self, open: fn(&str) -> io::Result<File>) -> Dialogue {
        if self.is_json() { self } else { Dialogue { session: self.session.open_files_with(open), ..self } }
    }

    /// Adds more of the script.
    pub fn feed(&mut self, bytes: &[u8]) {
        let mut text = std::mem::take(&mut self.unfinished);
        text.extend_from_slice(bytes);
        let tail = text.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        self.unfinished = text.split_off(text.len() - tail);
        self.session.feed(&String::from_utf8_lossy(&text));
    }

    /// Says that the script has no more text.
    pub fn close(&mut self) {
        self.session.feed(&String::from_utf8_lossy(&std::mem::take(&mut self.unfinished)));
        self.session.close();
    }

    /// Whether the script has ended, and every reply has been sent.
    pub fn is_finished(&self) -> bool {
        self.session.is_finished()
    }

    /// Runs the commands that have arrived whole, and gives `send` each reply as soon as it is known.
    pub fn answer(&mut self, send: Sink) -> io::Result<Status> {
        let mut worst = Status::Fine;
        while let Some(status) = self.reply(send)? {
            worst = worst.max(status);
        }
        Ok(worst)
    }

    fn is_json(&self) -> bool {
        self.options.format == Some(Format::Json)
    }

    fn reply(&mut self, send: Sink) -> io::Result<Option<Status>> {
        let (options, is_json) = (&self.options, self.is_json());
        let wanted = if options.proof && is_json { Wanted::Evidence { is_bare: false } } else { Wanted::Nothing };
        let (mut answer, mut stats) = (None, None);
        let reply = self.session.reply_with(|solver, system| {
            let found;
            (found, stats) = timed(options, solver, |solver| find(solver, system, None, wanted));
            let outcome = found.outcome.clone();
            answer = is_json.then(|| found.answer(options, solver, system, system.names().to_vec()));
            outcome
        });
        let Some(reply) = reply else { return Ok(None) };
        // The script goes on even if nobody listens to its diagnostics.
        if let Some((channel, remark)) = self.remark(&reply) {
            _ = send(channel, &(escaped(&remark) + "\n"));
        }
        let mut report = Report::default();
        match (&reply, answer.transpose().map_err(io::Error::other)?) {
            (_, Some(mut answer)) => {
                if let Reply::Unknown(doubt) = reply {
                    answer = Answer { reason: Some(self.reason(doubt)), ..Answer::default() };
                }
                // Variables without a name stand for large terms, and for quotients by 0.
                if let Some(model) = &mut answer.model {
                    model.0.retain(|(name, _)| !name.is_empty());
                }
                report.json(&Answer { stats, ..answer }).map_err(io::Error::other)?;
            }
            _ if is_json => {}
            (Reply::Reason(doubt), _) => {
                report.line(format_args!("(:reason-unknown \"{}\")", self.reason(*doubt).replace('"', "\"\"")))
            }
            _ => {
                report.lines(&reply);
                if let Some(stats) = &stats {
                    _ = send(&Channel::Stderr, &format!("{stats}\n"));
                }
            }
        }
        send(if is_json { &Channel::Stdout } else { self.session.regular_channel() }, report.text())?;
        Ok(Some(match reply {
            Reply::Error(_) => Status::Bad,
            Reply::Unknown(_) | Reply::Unsupported(_) => Status::Undecided,
            _ => Status::Fine,
        }))
    }

    /// What the standard's reply has no room for, and where it goes.
    fn remark(&self, reply: &Reply) -> Option<(&Channel, String)> {
        let remark = match (reply, self.is_json()) {
            (Reply::Error(error), true) => format!("error: {}: {error}", self.name),
            (Reply::Unsupported(error), _) => format!("unsupported: {}: {error}", self.name),
            (Reply::Unknown(doubt), false) => format!("unknown: {}", self.reason(*doubt)),
            _ => return None,
        };
        // The script's options shape only SMT-LIB output, so that JSON stays alone on standard output.
        if self.is_json() { Some((&Channel::Stderr, remark)) } else { self.session.diagnostic(&remark) }
    }

    fn reason(&self, doubt: Doubt) -> String {
        match doubt {
            Doubt::Stopped(stop) if stop != Stop::Product => self.options.reason(stop),
            _ => self.session.explain(doubt),
        }
    }
}
