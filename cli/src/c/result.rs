//! The JSON result for a C file.

use super::diagnostic::Sources;
use crate::args::Options;
use crate::format::verdict::WitnessFile;
use crate::report::Stats;
use legality::c::{Finding, Judgement, Obstacle};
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
    file: Option<String>,
    /// The line of the first directive.
    line: usize,
    directives: Vec<String>,
    /// `null` means undecided.
    pub legal: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    verified: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    witness: Option<WitnessFile>,
    /// What a legal verdict rests on.
    #[serde(skip_serializing_if = "Option::is_none")]
    assumptions: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Changes that have been checked to make it legal.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    hints: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

pub fn cause(obstacle: &Obstacle, options: &Options) -> String {
    obstacle.stop.map_or(obstacle.cause.clone(), |stop| options.reason(stop))
}

pub fn reason(obstacle: &Obstacle, options: &Options) -> String {
    format!("line {}: {}", obstacle.excerpt.location.line, cause(obstacle, options))
}

impl Entry {
    pub fn of(finding: &Finding, sources: &mut Sources, options: &Options) -> Entry {
        let location = &finding.directives[0].location;
        let entry = Entry {
            file: (!sources.is_main(location)).then(|| sources.name(location)),
            line: sources.directive_line(location),
            directives: finding.directives.iter().map(|directive| directive.text.clone()).collect(),
            hints: finding.hints.clone(),
            notes: finding.notes.clone(),
            ..Entry::default()
        };
        match &finding.judgement {
            Judgement::Legal(assumptions) => {
                Entry { legal: Some(true), assumptions: Some(assumptions.clone()), ..entry }
            }
            Judgement::Unknown(obstacle) => Entry { reason: Some(reason(obstacle, options)), ..entry },
            Judgement::Illegal(conflict) => {
                let mut as_in_c = conflict.witness.clone();
                as_in_c.element.clone_from(&conflict.element);
                let mut witness = WitnessFile::of(&as_in_c, false);
                [witness.src_line, witness.dst_line] =
                    conflict.accesses.each_ref().map(|access| Some(access.location.line));
                Entry { legal: Some(false), verified: Some(true), witness: Some(witness), ..entry }
            }
        }
    }
}
