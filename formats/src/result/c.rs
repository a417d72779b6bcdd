//! The result for a C file.

use super::verdict::WitnessFile;
use crate::json::{Number, Pairs};
use crate::stats::Stats;
use schemars::JsonSchema;
use serde::Serialize;

/// One entry for each OpenMP construct, or for each `#pragma scop` region.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
#[schemars(rename = "CResult")]
pub struct FileResult<T> {
    pub file: String,
    pub results: Vec<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stats: Option<Stats>,
}

/// The verdict on one construct, or on one loop's stack of directives.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
#[schemars(rename = "CVerdict")]
pub struct Entry {
    /// The header that holds the construct, if the file itself does not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line of the first directive.
    pub line: usize,
    pub directives: Vec<String>,
    /// `null` means undecided.
    pub legal: Option<bool>,
    /// The result rightly depends on the team, so `Legal` claims only that there is no race.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub only_races: Option<bool>,
    /// The rule of the fault that `Witness` shows, or else of the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verified: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub witness: Option<WitnessFile>,
    /// One for each variable that is at fault.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<FaultFile>,
    /// What a legal verdict rests on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assumptions: Option<Vec<String>>,
    /// The first of `Obstacles`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// All that leaves it undecided.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub obstacles: Vec<String>,
    /// The reason in a comment that allows all that is wrong or undecided. The exit status then leaves it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suppressed: Option<String>,
    /// Changes that have been checked to remove a fault or a doubt.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hints: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// Something that can go wrong.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
#[schemars(rename = "CFault")]
pub struct FaultFile {
    pub rule: &'static str,
    pub message: String,
    /// The line of the access at which it shows.
    pub line: usize,
    /// Sizes and counters at which it happens.
    pub values: Pairs<Number>,
}
