//! What every SARIF 2.1.0 log has, whatever its findings are about.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

#[derive(Debug, Default)]
pub struct Log {
    pub results: Vec<Value>,
    failures: Vec<Value>,
}

pub fn artifact(file: &str) -> Value {
    json!({"uri": format!("{}{}", if file.starts_with('/') { "file://" } else { "" }, utf8_percent_encode(file, ESCAPED))})
}

pub fn place(file: &str, line: usize) -> Value {
    json!({"artifactLocation": artifact(file), "region": {"startLine": line.max(1)}})
}

/// In a SARIF message, brackets would start a link and braces a placeholder.
pub fn message(text: &str) -> Value {
    json!({"text": text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")})
}

impl Log {
    pub fn fail(&mut self, text: &str) {
        self.failures.push(json!({"level": "error", "message": message(text)}));
    }

    /// The log as a line of JSON. Each rule is an id and a sentence.
    pub fn finish(self, rules: &[[&str; 2]], taxonomies: Value) -> String {
        let rules =
            Vec::from_iter(rules.iter().map(|[id, text]| json!({"id": id, "shortDescription": {"text": text}})));
        let log = json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": {"driver": {"name": "omega-cli", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
                "taxonomies": taxonomies,
                "invocations": [{"executionSuccessful": self.failures.is_empty(), "toolExecutionNotifications": self.failures}],
                "results": self.results,
            }],
        });
        format!("{log}\n")
    }
}
