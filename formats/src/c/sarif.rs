//! Findings as one SARIF 2.1.0 log, for code review tools. Legal directives add no result.

use super::diagnostic::{Story, story};
use super::sources::Sources;
use super::suppression::Suppression;
use super::{edit, entry};
use crate::options::Options;
use crate::sarif::{Log, artifact, message, place};
use legality::c::{Construct, Fault, Fix, Location, Rule};
use serde_json::{Value, json};

/// The name under which a log lists the rules of [`Rule`].
const TAXONOMY: &str = "OpenMP rules";

/// One SARIF 2.1.0 log, for any number of files.
#[derive(Debug, Default)]
pub struct Sarif(Log);

/// A region with no columns is whole lines, without the last one's line break.
fn fix(fix: &Fix, sources: &mut Sources) -> Option<Value> {
    let (location, lines) = (&fix.directive.location, sources.directive_lines(&fix.directive.location));
    let text = edit::edited(sources.text(location).lines(&lines)?, fix)?;
    let replacement = json!({"deletedRegion": {"startLine": lines.start(), "endLine": lines.end()}, "insertedContent": {"text": text}});
    let change = json!({"artifactLocation": artifact(&sources.name(location)), "replacements": [replacement]});
    Some(json!({"description": message(&fix.hint), "artifactChanges": [change]}))
}

fn result(
    construct: &Construct,
    (fault, allowed): (Option<&Fault>, &Suppression),
    text: String,
    related: Vec<(&Location, String)>,
    sources: &mut Sources,
) -> Value {
    let (top, rule) = (&construct.directives[0].location, fault.map(|it| it.rule));
    let line = sources.directive_line(top);
    let related = related.into_iter().enumerate().map(|(id, (location, text))| {
        json!({"id": id, "physicalLocation": place(&sources.name(location), location.line), "message": message(&text)})
    });
    let [id, level] = if rule.is_some() { ["illegal-directive", "error"] } else { ["undecided-directive", "warning"] };
    // A clause that lists variables is no fix for a fault in another.
    let is_for_it = |it: &&Fix| {
        let mut words = it.clauses.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '$'));
        let has_list = it.clauses.contains("private") || it.clauses.contains("reduction");
        !has_list || fault.is_none_or(|fault| words.any(|word| word == fault.variable))
    };
    let mut result = json!({
        "ruleId": id,
        "level": level,
        "message": message(&construct.hints.iter().fold(text, |text, hint| format!("{text}\nhelp: {hint}"))),
        "locations": [{"physicalLocation": place(&sources.name(top), line)}],
        "relatedLocations": related.collect::<Vec<_>>(),
    });
    if let Some(name) = rule.map(Rule::name) {
        result["properties"] = json!({"rule": name, "tags": [name]});
        result["taxa"] = json!([{"id": name, "toolComponent": {"name": TAXONOMY}}]);
    }
    if allowed.allows(rule) {
        result["suppressions"] = json!([{"kind": "inSource", "justification": allowed.reason}]);
    }
    if let fixes @ [_, ..] =
        &Vec::from_iter(construct.fixes.iter().filter(is_for_it).filter_map(|it| fix(it, sources)))[..]
    {
        result["fixes"] = fixes.into();
    }
    result
}

impl Sarif {
    pub(super) fn add(
        &mut self,
        construct: &Construct,
        allowed: &Suppression,
        sources: &mut Sources,
        options: &Options,
    ) {
        for fault in entry::faults(construct) {
            let Story { accesses, when } = story(fault);
            let deeds = Vec::from_iter(accesses.iter().map(|it| &it.2[..])).join(", ");
            let text = when
                .iter()
                .fold(format!("{}: {}: {deeds}", fault.rule, fault.message), |text, when| format!("{text}; {when}"));
            let related = accesses.into_iter().map(|(access, _, deed)| (&access.location, deed)).collect();
            self.0.results.push(result(construct, (Some(fault), allowed), text, related, sources));
        }
        if let obstacles @ [first, ..] = entry::obstacles(construct) {
            let text = format!("undecided: {}", entry::reason(first, options));
            let related = obstacles.iter().map(|it| (&it.excerpt.location, entry::cause(it, options))).collect();
            self.0.results.push(result(construct, (None, allowed), text, related, sources));
        }
    }

    /// Notes a file that could not be checked.
    pub fn fail(&mut self, text: &str) {
        self.0.fail(text);
    }

    /// The log, as a line of JSON.
    pub fn finish(self) -> String {
        let rules = [
            ["illegal-directive", "An OpenMP construct can race, or change what the program computes."],
            ["undecided-directive", "It is not known whether an OpenMP construct is legal."],
        ];
        let taxa = Vec::from_iter(Rule::ALL.iter().map(|it| json!({"id": it.name()})));
        self.0.finish(&rules, json!([{"name": TAXONOMY, "taxa": taxa}]))
    }
}
