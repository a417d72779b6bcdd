//! One thread's options and memory.

use crate::error::{Error, refusing};
use crate::json::Pairs;
use crate::options::{Notation, Options};
use crate::report::{Report, Status};
use omega::{Solver, Stop, System};

/// A problem up to this size is read under any limit on memory.
const ALWAYS_READ: usize = 1 << 20;

/// At most about how many bytes a problem takes once it is read. A script counts its own size as it goes.
fn footprint((text, notation): &(&str, Notation)) -> usize {
    let cost = |byte: u8| match byte {
        _ if byte.is_ascii_whitespace() => 1,
        b'0'..=b'9' | b',' | b'-' if *notation == Notation::Json => 16,
        _ => 48,
    };
    if text.len() <= ALWAYS_READ || *notation == Notation::Smt2 { 0 } else { text.bytes().map(cost).sum() }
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

    /// Runs a command on its problems. If a limit is reached before they are read, the answer is undecided, and `key` is the
    /// one that would hold it.
    pub(crate) fn limited(
        &mut self,
        problems: &[(&str, Notation)],
        key: &str,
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
        let answer = (key == "Status").then_some("unknown");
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
