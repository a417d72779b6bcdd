//! The JSON Schemas of the formats.

use crate::problem::launch::LaunchFile;
use crate::problem::loops::LoopsFile;
use crate::problem::system::SystemFile;
use crate::report::BadLine;
use crate::result::answer::Answer;
use crate::result::audit::AuditFile;
#[cfg(feature = "c")]
use crate::result::c::{Entry, FileResult};
use crate::result::dependences::DependencesFile;
use crate::result::races::RacesFile;
use crate::result::relations::RelationsFile;
use crate::result::sets::{CompareResult, ProjectResult};
use crate::result::verdict::{VerdictFile, VerdictList};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};

/// A kind of file that has a schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Document {
    /// The input of any command.
    Problem,
    /// A nest or a program, with its schedules.
    Check,
    /// An integer system.
    Solve,
    /// A kernel launch.
    Race,
    /// What `check` prints.
    CheckResult,
    /// What `deps` prints.
    DepsResult,
    /// What `solve` prints.
    SolveResult,
    /// What `race` prints.
    RaceResult,
    /// What `project` prints.
    ProjectResult,
    /// What `implies` and `equivalent` print.
    CompareResult,
    /// What `verify` prints.
    VerifyResult,
}

type Part = fn(&mut SchemaGenerator) -> Schema;

fn part<T: JsonSchema>() -> Part {
    SchemaGenerator::subschema_for::<T>
}

/// The JSON Schema of a kind of file, with keys in their usual case.
pub fn schema(document: Document) -> String {
    let (mut parts, is_read) = match document {
        Document::Problem => (vec![part::<LoopsFile>(), part::<SystemFile>(), part::<LaunchFile>()], true),
        Document::Check => (vec![part::<LoopsFile>()], true),
        Document::Solve => (vec![part::<SystemFile>()], true),
        Document::Race => (vec![part::<LaunchFile>()], true),
        Document::CheckResult => (vec![part::<VerdictFile>(), part::<VerdictList>()], false),
        Document::DepsResult => (vec![part::<DependencesFile>(), part::<RelationsFile>()], false),
        Document::SolveResult => (vec![part::<Answer>()], false),
        Document::RaceResult => (vec![part::<RacesFile>()], false),
        Document::ProjectResult => (vec![part::<ProjectResult>()], false),
        Document::CompareResult => (vec![part::<CompareResult>()], false),
        Document::VerifyResult => (vec![part::<AuditFile>()], false),
    };
    #[cfg(feature = "c")]
    match document {
        Document::CheckResult => parts.push(part::<FileResult<Entry>>()),
        Document::DepsResult => {
            parts.extend([part::<FileResult<DependencesFile>>(), part::<FileResult<RelationsFile>>()])
        }
        _ => {}
    }
    if !is_read && !matches!(document, Document::CompareResult) {
        parts.push(part::<BadLine>());
    }
    let settings = SchemaSettings::draft2020_12();
    let mut generator = if is_read { settings.for_deserialize() } else { settings.for_serialize() }.into_generator();
    let choices: Vec<Schema> = parts.into_iter().map(|part| part(&mut generator)).collect();
    let schema = serde_json::json!({"$schema": generator.settings().meta_schema, "anyOf": choices, "$defs": generator.take_definitions(true)});
    format!("{schema:#}\n")
}
