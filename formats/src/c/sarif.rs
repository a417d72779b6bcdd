//! Findings as one SARIF 2.1.0 log, for code review tools. Legal directives add no result.

use super::diagnostic::story;
use super::sources::Sources;
use crate::result::c::Entry;
use legality::c::{Finding, Judgement, Location};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// One SARIF 2.1.0 log, for any number of files.
#[derive(Debug, Default)]
pub struct Sarif {
    results: Vec<Value>,
    failures: Vec<Value>,
}

fn place(file: &str, line: usize) -> Value {
    let uri = format!("{}{}", if file.starts_with('/') { "file://" } else { "" }, utf8_percent_encode(file, ESCAPED));
    json!({"artifactLocation": {"uri": uri}, "region": {"startLine": line.max(1)}})
}

/// In a SARIF message, brackets would start a link and braces a placeholder.
fn message(text: &str) -> Value {
    json!({"text": text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")})
}

impl Sarif {
    pub(super) fn add(&mut self, finding: &Finding, entry: &Entry, sources: &mut Sources) {
        let (rule, level, text, related): (_, _, _, Vec<(&Location, String)>) = match &finding.judgement {
            Judgement::Legal(_) => return,
            Judgement::Illegal(conflict) => {
                let story = story(conflict);
                let text = format!("{}: {}; {}", story.title, story.accesses.join(", "), story.when);
                (
                    "illegal-directive",
                    "error",
                    text,
                    conflict.accesses.iter().map(|access| &access.location).zip(story.accesses).collect(),
                )
            }
            Judgement::Unknown(obstacle) => {
                let text = format!("undecided: {}", entry.reason.as_deref().unwrap_or_default());
                ("undecided-directive", "warning", text, vec![(&obstacle.excerpt.location, obstacle.cause.clone())])
            }
        };
        let top = &finding.directives[0].location;
        let line = sources.directive_line(top);
        let related = related.into_iter().enumerate().map(|(id, (location, text))| {
            json!({"id": id, "physicalLocation": place(&sources.name(location), location.line), "message": message(&text)})
        });
        self.results.push(json!({
            "ruleId": rule,
            "level": level,
            "message": message(&finding.hints.iter().fold(text, |text, hint| format!("{text}\nhelp: {hint}"))),
            "locations": [{"physicalLocation": place(&sources.name(top), line)}],
            "relatedLocations": related.collect::<Vec<_>>(),
        }));
    }

    /// Notes a file that could not be checked.
    pub fn fail(&mut self, text: &str) {
        self.failures.push(json!({"level": "error", "message": message(text)}));
    }

    /// The log, as a line of JSON.
    pub fn finish(self) -> String {
        let rules = json!([
            {"id": "illegal-directive", "shortDescription": {"text": "An OpenMP loop directive breaks a dependence."}},
            {"id": "undecided-directive", "shortDescription": {"text": "It is not known whether an OpenMP loop directive is legal."}},
        ]);
        let log = json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": {"driver": {"name": "omega-cli", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
                "invocations": [{"executionSuccessful": self.failures.is_empty(), "toolExecutionNotifications": self.failures}],
                "results": self.results,
            }],
        });
        format!("{log}\n")
    }
}
