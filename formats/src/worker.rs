//! One thread's options and memory.

use crate::error::{Error, refusing};
use crate::json::Pairs;
use crate::options::{Notation, Options};
use crate::report::{Report, Status};
use omega::{Int, Solver, Stop, System};

/// A problem up to this size is read under any limit on memory.
const ALWAYS_READ: usize = 1 << 20;

/// At most about how many bytes are held for a byte of a number in JSON, and for one of anything else.
const PER_DIGIT: usize = 16;
const PER_BYTE: usize = 48;

/// A shorter problem has too few exponents to matter.
const FEW_EXPONENTS: usize = 4096;

/// At most about how many bytes a problem takes once it is read. A script counts its own size as it goes.
fn footprint((text, notation): &(&str, Notation)) -> usize {
    let cost = |byte: u8| match byte {
        _ if byte.is_ascii_whitespace() => 1,
        b'0'..=b'9' | b',' | b'-' if *notation == Notation::Json => PER_DIGIT,
        _ => PER_BYTE,
    };
    let zeros = if *notation == Notation::Json && text.len() > FEW_EXPONENTS { exponents(text) } else { 0 };
    let own = if text.len() <= ALWAYS_READ || *notation == Notation::Smt2 { 0 } else { text.bytes().map(cost).sum() };
    own + PER_DIGIT * zeros
}

/// The zeros that numbers such as `1e9999` stand for. A name such as `x1e9999` has none.
fn exponents(text: &str) -> usize {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let exponent = |(at, _): (usize, &str)| {
        let before = text[..at].trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let rest = (before.len() < at && !before.ends_with(is_word)).then(|| text[at + 1..].trim_start_matches('+'))?;
        let (digits, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        Some(digits.parse::<usize>().ok().filter(|_| !after.starts_with(is_word))?.min(Int::MAX_DIGITS))
    };
    text.match_indices('e').chain(text.match_indices('E')).filter_map(exponent).sum()
}

/// The key that would hold a command's answer, and its value when that is undecided.
pub(crate) struct Unanswered(pub &'static str, pub Option<&'static str>);

impl From<&'static str> for Unanswered {
    fn from(key: &'static str) -> Unanswered {
        Unanswered(key, None)
    }
}

/// Options, and scratch memory that is kept between problems. No answer carries over. Keep one for each thread.
#[derive(Debug)]
pub struct Worker {
    pub(crate) options: Options,
    pub(crate) solver: Solver,
    pub(crate) system: System,
}

impl Worker {
    /// A worker that applies these options to each problem.
    pub fn new(options: Options) -> Worker {
        Worker { solver: options.solver(), system: System::new(), options }
    }

    /// Runs a command on its problems. If a limit is reached before they are read, the answer is undecided.
    pub(crate) fn limited(
        &mut self,
        problems: &[(&str, Notation)],
        unanswered: impl Into<Unanswered>,
        work: impl FnOnce(&mut Worker) -> anyhow::Result<Report>,
    ) -> Result<Report, Error> {
        let stop = if problems.iter().map(footprint).sum::<usize>() >> 20 > self.options.max_memory {
            Stop::Memory
        } else {
            match refusing(|| work(self)) {
                Err(error) if let Some(stop) = error.stop() => stop,
                done => return done,
            }
        };
        let (mut report, reason) = (Report::of(Status::Undecided), self.options.reason(stop));
        if self.options.wants_text() {
            report.line(format_args!("undecided: {reason}"));
            return Ok(report);
        }
        let Unanswered(key, answer) = unanswered.into();
        refusing(|| report.json(&Pairs::from_iter([(key, answer), ("Reason", Some(&reason[..]))]))).map(|()| report)
    }

    /// Its options.
    pub fn options(&self) -> &Options {
        &self.options
    }
}

impl Default for Worker {
    fn default() -> Worker {
        Worker::new(Options::default())
    }
}
