//! The results of `project`, `implies` and `equivalent`.

use crate::json::{Name, Number, Pairs, Version, any_case};
use crate::stats::Stats;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A projection.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase")]
#[schemars(!remote)]
pub struct ProjectResult {
    #[serde(rename = "Version", skip_serializing)]
    pub _version: Option<Version>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<Name>,
    /// The set, in isl's notation. `null` means undecided.
    pub projection: Option<String>,
    /// The dimensions that were kept, if the problem spans several spaces.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub onto: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stats: Option<Stats>,
}
any_case!(open ProjectResult);
any_case!(written ProjectResult);

/// Whether one set lies in another, or equals it.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct CompareResult {
    /// `null` means undecided.
    pub holds: Option<bool>,
    /// A point that is in only one of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counterexample: Option<Pairs<Number>>,
    /// That point's tuples, such as `B[0]`, if both are isl sets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub point: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stats: Option<Stats>,
}
