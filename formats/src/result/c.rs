//! The result for a C file.

use super::verdict::WitnessFile;
use crate::report::Stats;
use schemars::JsonSchema;
use serde::Serialize;

/// One entry for each loop with directives, or for each `#pragma scop` region.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
#[schemars(rename = "CResult")]
pub struct FileResult<T> {
    pub file: String,
    pub results: Vec<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stats: Option<Stats>,
}

/// The verdict on one loop's directives.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
#[schemars(rename = "CVerdict")]
pub struct Entry {
    /// The header that holds the loop, if the file itself does not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line of the first directive.
    pub line: usize,
    pub directives: Vec<String>,
    /// `null` means undecided.
    pub legal: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verified: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub witness: Option<WitnessFile>,
    /// What a legal verdict rests on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assumptions: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Changes that have been checked to make it legal.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hints: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}
