//! The result of `verify`.

use crate::json::Name;
use schemars::JsonSchema;
use serde::Serialize;

/// Whether the claims of a saved result hold, and how each key was checked.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
#[schemars(rename = "VerifyResult")]
pub struct AuditFile {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<Name>,
    /// `null` means that the result is undecided, or that a claim could not be settled within the limits.
    pub verified: Option<bool>,
    /// What was checked, or which claim fails.
    pub reason: String,
    /// The keys that were checked from the problem and a certificate, with no search.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub certified: Vec<&'static str>,
    /// The keys that were computed again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub recomputed: Vec<&'static str>,
    /// The keys that claim nothing: prose, times, and keys that no command writes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<String>,
}
