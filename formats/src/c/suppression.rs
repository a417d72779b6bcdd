//! A comment that allows a finding: `// omega: allow(race) every thread stores the same flag`.
//!
//! It stands on a directive's own lines, or among the comments and `#if` lines just above them. It names rules, or `undecided`.

use super::entry::faults;
use super::sources::Sources;
use crate::report::Report;
use legality::c::{Construct, Rule, Ruling};

const UNDECIDED: &str = "undecided";

#[derive(Debug, Default)]
pub struct Suppression {
    names: Vec<String>,
    pub reason: String,
}

/// What follows `omega: allow` in a line.
fn marked(line: &str) -> Option<&str> {
    line.split_once("omega:")?.1.trim_start().strip_prefix("allow")
}

/// The names and the reason in what follows the mark.
fn parse(rest: &str) -> Result<(Vec<&str>, &str), String> {
    let list = rest.trim_start().strip_prefix('(').and_then(|it| it.split_once(')'));
    let (list, reason) = list.ok_or("it names no rule, as `omega: allow(race)` does")?;
    let known = Vec::from_iter(Rule::ALL.iter().map(|rule| rule.name()).chain([UNDECIDED]));
    let names = Vec::from_iter(list.split(',').map(str::trim));
    if let Some(name) = names.iter().find(|name| !known.contains(name)) {
        return Err(format!("`{name}` is none of {}", known.join(", ")));
    }
    let reason = reason.split("*/").next().unwrap_or_default().trim_matches([' ', '\t', ':', '-', '\\']);
    if reason.is_empty() { Err("it gives no reason".into()) } else { Ok((names, reason)) }
}

impl Suppression {
    /// What is allowed for a construct. A comment that cannot be read allows nothing, and gets a note.
    pub fn beside(construct: &Construct, sources: &mut Sources, report: &mut Report) -> Suppression {
        let (top, mut found) = (&construct.directives[0].location, Suppression::default());
        let bottom = construct.directives.last().map(|it| &it.location).filter(|it| it.file == top.file).unwrap_or(top);
        let (first, last, name) =
            (sources.directive_line(top), *sources.directive_lines(bottom).end(), sources.name(top));
        let text = sources.text(top);
        let mut is_in_block = false;
        let is_comment = |number: &usize| {
            let line = text.line(*number).unwrap_or_default();
            let is_inside = is_in_block || line.ends_with("*/");
            is_in_block = is_inside && !line.contains("/*");
            is_in_block || (is_inside && line.starts_with("/*")) || line.starts_with("//") || line.starts_with("#if")
        };
        let above = (1..first).rev().take_while(is_comment);
        for (number, rest) in above
            .chain((first..=last).take_while(|number| text.line(*number).is_some()))
            .filter_map(|number| Some((number, marked(text.line(number)?)?)))
        {
            match parse(rest) {
                Ok((names, reason)) => {
                    found.names.extend(names.into_iter().map(String::from));
                    found.reason =
                        if found.reason.is_empty() { reason.into() } else { format!("{}; {reason}", found.reason) };
                }
                Err(cause) => {
                    report.note(format_args!("warning: {name}:{number}: this comment allows nothing: {cause}"))
                }
            }
        }
        found
    }

    /// Whether it allows a rule or, for `None`, no verdict.
    pub fn allows(&self, rule: Option<Rule>) -> bool {
        self.names.iter().any(|name| name == rule.map_or(UNDECIDED, Rule::name))
    }

    /// Leaves a construct undecided if its faults are allowed and its doubts are not.
    pub fn uncover(&self, construct: &mut Construct) {
        if self.covers(construct) && !construct.doubts.is_empty() && !self.allows(None) {
            construct.ruling = Ruling::Undecided(std::mem::take(&mut construct.doubts));
        }
    }

    /// Whether a construct is not legal, and all that is said against it is allowed.
    pub fn covers(&self, construct: &Construct) -> bool {
        match construct.ruling {
            Ruling::Illegal(_) => faults(construct).iter().all(|fault| self.allows(Some(fault.rule))),
            Ruling::Undecided(_) => self.allows(None),
            _ => false,
        }
    }
}
