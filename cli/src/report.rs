//! What a command says of one problem: a line of JSON or some text, and a status.

use crate::args::Options;
use serde::{Deserialize, Serialize};
use std::io::Write;
use std::process::ExitCode;
use std::time::Instant;

/// A run ends with the greatest status of its problems.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    #[default]
    Fine,
    Undecided,
    /// Illegal, a race, or a certificate that does not hold.
    Failed,
    Bad,
}

impl Status {
    /// The status of a yes, a no or neither.
    pub fn of(answer: Option<bool>) -> Status {
        answer.map_or(Status::Undecided, |yes| if yes { Status::Fine } else { Status::Failed })
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> ExitCode {
        ExitCode::from([0, 3, 1, 2][status as usize])
    }
}

/// Whole lines, waiting to be written.
#[derive(Debug, Default)]
pub struct Report {
    pub bytes: Vec<u8>,
    pub status: Status,
}

impl Report {
    pub fn json(&mut self, value: &impl Serialize) -> anyhow::Result<()> {
        serde_json::to_writer(&mut self.bytes, value)?;
        self.bytes.push(b'\n');
        Ok(())
    }

    /// Adds a line of text. Control characters from the input are shown as escapes, not sent to the terminal.
    pub fn line(&mut self, text: impl std::fmt::Display) {
        for c in text.to_string().chars() {
            _ = if c.is_control() && c != '\n' {
                write!(self.bytes, "{}", c.escape_default())
            } else {
                write!(self.bytes, "{c}")
            };
        }
        self.bytes.push(b'\n');
    }

    pub fn raise(&mut self, status: Status) {
        self.status = self.status.max(status);
    }

    /// Writes the lines to standard output, and returns the status.
    pub fn print(&mut self) -> std::io::Result<Status> {
        let mut out = std::io::stdout().lock();
        out.write_all(&self.bytes)?;
        self.bytes.clear();
        out.flush().map(|()| self.status)
    }
}

/// Writes an error to standard error, escaped as a line of a report is.
pub fn complain(error: impl std::fmt::Display) {
    let mut report = Report::default();
    report.line(format_args!("error: {error:#}"));
    _ = std::io::stderr().write_all(&report.bytes);
}

/// The time from the decoded problem to its answer.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Stats {
    nanos: u64,
}

impl std::fmt::Display for Stats {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "took {:.1?}", std::time::Duration::from_nanos(self.nanos))
    }
}

/// Runs `work`, timing it if `--stats` asks.
#[inline]
pub fn timed<T>(options: &Options, work: impl FnOnce() -> T) -> (T, Option<Stats>) {
    let start = options.stats.then(Instant::now);
    let result = work();
    (result, start.map(|start| Stats { nanos: start.elapsed().as_nanos() as u64 }))
}
