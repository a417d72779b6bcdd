//! What a command says of one problem: a line of JSON or some text, and a status.

use crate::options::Options;
use serde::Serialize;
use std::fmt::Display;

/// What an answer comes to. A run over several problems ends with the greatest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// Legal, race-free, verified, or answered.
    #[default]
    Fine,
    /// Neither a yes nor a no.
    Undecided,
    /// Illegal, a race, or a claim that does not hold.
    Failed,
    /// Bad input.
    Bad,
}

impl Status {
    /// The command's exit status.
    pub fn code(self) -> u8 {
        match self {
            Status::Fine => 0,
            Status::Failed => 1,
            Status::Bad => 2,
            Status::Undecided => 3,
        }
    }

    /// The status of a yes, a no or neither.
    pub(crate) fn of(answer: Option<bool>) -> Status {
        answer.map_or(Status::Undecided, |yes| if yes { Status::Fine } else { Status::Failed })
    }
}

/// A result, as the command prints it.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Report {
    pub(crate) text: String,
    pub(crate) notes: String,
    pub(crate) svg: Option<String>,
    status: Status,
}

/// What a batch says of a line that it cannot read.
#[derive(Serialize, schemars::JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct BadLine {
    error: String,
    line: usize,
}

impl Report {
    /// The result: whole lines, each with its line break.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Lines for people that the result has no room for. The command writes them to standard error.
    pub fn notes(&self) -> &str {
        &self.notes
    }

    /// The picture, if [`Options::svg`] asked for one and a schedule has a verdict.
    pub fn svg(&self) -> Option<&str> {
        self.svg.as_deref()
    }

    /// What the result comes to.
    pub fn status(&self) -> Status {
        self.status
    }

    /// Adds the next result of a batch.
    pub fn append(&mut self, next: Report) {
        self.text += &next.text;
        self.notes += &next.notes;
        self.svg = self.svg.take().or(next.svg);
        self.raise(next.status);
    }

    /// The result of a batch's line, counted from 1. Its notes name the line, since they are printed apart from it.
    pub fn at_line(self, line: usize) -> Report {
        let notes = self.notes.lines().map(|note| format!("line {line}: {note}\n")).collect();
        Report { notes, ..self }
    }

    /// What stands in a batch for a line, counted from 1, that was refused.
    pub fn bad_line(line: usize, error: &dyn Display, options: &Options) -> Report {
        let mut report = Report::of(Status::Bad);
        if options.wants_text() {
            report.line(format_args!("error: line {line}: {error:#}"));
        } else {
            // A string and a number can always be written.
            _ = report.json(&BadLine { error: format!("{error:#}"), line });
        }
        report
    }

    pub(crate) fn of(status: Status) -> Report {
        Report { status, ..Report::default() }
    }

    pub(crate) fn with_text(self, text: String) -> Report {
        Report { text, ..self }
    }

    pub(crate) fn json(&mut self, value: &impl Serialize) -> anyhow::Result<()> {
        let line = serde_json::to_string(value)?;
        if self.text.is_empty() {
            self.text = line;
        } else {
            self.text += &line;
        }
        self.text.push('\n');
        Ok(())
    }

    /// One line, even if a name in it holds a line break.
    pub(crate) fn line(&mut self, text: impl Display) {
        self.lines(one_line(&text.to_string()));
    }

    /// Text whose line breaks are its own.
    pub(crate) fn lines(&mut self, text: impl Display) {
        self.text += &escaped(&text.to_string());
        self.text.push('\n');
    }

    pub(crate) fn note(&mut self, text: impl Display) {
        self.notes += &escaped(&text.to_string());
        self.notes.push('\n');
    }

    pub(crate) fn raise(&mut self, status: Status) {
        self.status = self.status.max(status);
    }
}

pub(crate) fn one_line(text: &str) -> String {
    text.replace('\n', "\\n")
}

/// Text from a user's file, made safe for a terminal: control characters other than line breaks become escapes.
pub fn escaped(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() && c != '\n' {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe
}
