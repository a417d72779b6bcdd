//! The result of `deps --relations`.

use crate::json::{Name, Version, any_case};
use crate::options::Basis;
use crate::report::Report;
use crate::stats::Stats;
use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The dependences of a program, as isl relations.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase")]
#[schemars(!remote, rename = "RelationsResult")]
pub struct RelationsFile {
    #[serde(rename = "Version", skip_serializing)]
    pub _version: Option<Version>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<Name>,
    /// `memory` or `value`.
    pub basis: String,
    /// From a write to each later read of its element, or by value only to those that see it. `null` means undecided.
    pub flow: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub anti: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// From each instance to the elements that it reads before any write.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unwritten: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub private: Option<Vec<PrivateFile>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stats: Option<Stats>,
}

/// An array of which each iteration of a loop could have its own copy.
#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase")]
#[schemars(!remote, rename = "Private")]
pub struct PrivateFile {
    pub array: String,
    pub r#loop: String,
    /// The loop's position in the original order.
    pub position: usize,
    pub statements: Vec<String>,
    /// Whether a statement outside the loop reads a value that it wrote.
    pub read_later: bool,
}
any_case!(open RelationsFile, PrivateFile);
any_case!(written RelationsFile, PrivateFile);

impl RelationsFile {
    pub fn new(basis: Basis) -> RelationsFile {
        RelationsFile {
            basis: if basis == Basis::Memory { "memory" } else { "value" }.into(),
            ..RelationsFile::default()
        }
    }

    /// Each relation, with its key.
    pub fn texts(&self) -> [(&'static str, &Option<String>); 4] {
        [("Flow", &self.flow), ("Anti", &self.anti), ("Output", &self.output), ("Unwritten", &self.unwritten)]
    }

    pub fn report(&self, as_text: bool, report: &mut Report) -> Result<()> {
        if !as_text {
            return report.json(self);
        }
        let outcome =
            self.reason.as_ref().map_or(format!("dependences by {}", self.basis), |it| format!("undecided: {it}"));
        report.line(Name::prefix(&self.name) + &outcome);
        for (key, text) in self.texts() {
            text.iter().for_each(|text| report.line(format_args!("  {}: {text}", key.to_lowercase())));
        }
        for PrivateFile { array, r#loop: name, statements, read_later, .. } in self.private.iter().flatten() {
            let unless = if *read_later { ", if its last values are copied out" } else { "" };
            report.line(format_args!("loop {name} around {}: `{array}` can be private{unless}", statements.join(", ")));
        }
        self.stats.iter().for_each(|stats| report.line(stats));
        Ok(())
    }
}
