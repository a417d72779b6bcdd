//! `schema` and `completions`: what the program says about its own formats and arguments.

use super::sets::{CompareResult, ProjectResult};
use super::verify::VerifyResult;
use crate::args::{Args, Document};
use crate::batch::BadLine;
use crate::c::result::{Entry, FileResult};
use crate::format::dependences::DependencesFile;
use crate::format::launch::LaunchFile;
use crate::format::loops::LoopsFile;
use crate::format::races::RacesFile;
use crate::format::system::{Answer, SystemFile};
use crate::format::verdict::{VerdictFile, VerdictList};
use crate::report::{Report, Status};
use anyhow::Result;
use clap::CommandFactory;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};

type Part = fn(&mut SchemaGenerator) -> Schema;

fn part<T: JsonSchema>() -> Part {
    SchemaGenerator::subschema_for::<T>
}

pub fn schema(document: Document) -> Result<Status> {
    let (mut parts, is_read) = match document {
        Document::Problem => (vec![part::<LoopsFile>(), part::<SystemFile>(), part::<LaunchFile>()], true),
        Document::Check => (vec![part::<LoopsFile>()], true),
        Document::Solve => (vec![part::<SystemFile>()], true),
        Document::Race => (vec![part::<LaunchFile>()], true),
        Document::CheckResult => {
            (vec![part::<VerdictFile>(), part::<VerdictList>(), part::<FileResult<Entry>>()], false)
        }
        Document::DepsResult => (vec![part::<DependencesFile>(), part::<FileResult<DependencesFile>>()], false),
        Document::SolveResult => (vec![part::<Answer>()], false),
        Document::RaceResult => (vec![part::<RacesFile>()], false),
        Document::ProjectResult => (vec![part::<ProjectResult>()], false),
        Document::CompareResult => (vec![part::<CompareResult>()], false),
        Document::VerifyResult => (vec![part::<VerifyResult>()], false),
    };
    if !is_read && !matches!(document, Document::CompareResult) {
        parts.push(part::<BadLine>());
    }
    let settings = SchemaSettings::draft2020_12();
    let mut generator = if is_read { settings.for_deserialize() } else { settings.for_serialize() }.into_generator();
    let choices: Vec<Schema> = parts.into_iter().map(|part| part(&mut generator)).collect();
    let schema = serde_json::json!({"$schema": generator.settings().meta_schema, "anyOf": choices, "$defs": generator.take_definitions(true)});
    let mut report = Report::default();
    report.line(serde_json::to_string_pretty(&schema)?);
    Ok(report.print()?)
}

pub fn completions(shell: clap_complete::Shell) -> Result<Status> {
    let mut report = Report::default();
    clap_complete::generate(shell, &mut Args::command(), "omega-cli", &mut report.bytes);
    Ok(report.print()?)
}
