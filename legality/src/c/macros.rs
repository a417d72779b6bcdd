//! Expands the macros that a preprocessor leaves in directives that it does not know.
//!
//! With `#define BS 4` and `#define TWICE(x) (2 * (x))`, gcc 12 keeps `sizes(TWICE(BS))` as it is, and this
//! makes it `sizes((2 * (4)))`. `#` and `##` are not expanded, which leaves such a directive unreadable.

use super::tokens::{nesting, split};
use rustc_hash::FxHashMap;

/// The most tokens that one directive may go through, and the deepest that macros may nest in it.
const MAX_TOKENS: usize = 100_000;
const MAX_DEPTH: usize = 64;

/// For each name, the text after it in its `#define`.
#[derive(Debug, Default)]
pub(super) struct Macros<'a>(FxHashMap<&'a str, &'a str>);

impl<'a> Macros<'a> {
    pub fn define(&mut self, line: &'a str) {
        let line = line.trim_start();
        let (name, rest) = line.split_at(line.find(|c: char| c == '(' || c.is_whitespace()).unwrap_or(line.len()));
        self.0.insert(name, rest);
    }

    pub fn undefine(&mut self, name: &str) {
        self.0.remove(name);
    }

    /// `None` if the expansion is too large.
    pub fn expand(&self, tokens: &[&'a str]) -> Option<Vec<&'a str>> {
        self.expand_within(tokens, &mut Vec::new(), 0, &mut { MAX_TOKENS })
    }

    fn expand_within(
        &self,
        mut rest: &[&'a str],
        open: &mut Vec<&'a str>,
        depth: usize,
        budget: &mut usize,
    ) -> Option<Vec<&'a str>> {
        *budget = budget.checked_sub(rest.len()).filter(|_| depth < MAX_DEPTH)?;
        let mut expanded = Vec::new();
        while let [name, after @ ..] = rest {
            rest = after;
            let definition = self
                .0
                .get(name)
                .filter(|text| !open.contains(name) && (!text.starts_with('(') || after.first() == Some(&"(")));
            let Some(definition) = definition else {
                expanded.push(*name);
                continue;
            };
            let mut body: Vec<&str> = split(definition).map(|(token, _)| token).collect();
            if definition.starts_with('(') {
                let ((params, text), (arguments, after)) = (arguments(&body)?, arguments(after)?);
                let mut replaced = Vec::new();
                for token in text {
                    let argument = match params
                        .iter()
                        .position(|param| *param == [*token] || (*param == ["..."] && *token == "__VA_ARGS__"))
                    {
                        Some(at) if params[at] == ["..."] => arguments.get(at..)?.join(&","),
                        Some(at) => arguments.get(at)?.to_vec(),
                        None => {
                            replaced.push(*token);
                            continue;
                        }
                    };
                    replaced.extend(self.expand_within(&argument, open, depth + 1, budget)?);
                }
                (body, rest) = (replaced, after);
            }
            open.push(name);
            expanded.extend(self.expand_within(&body, open, depth + 1, budget)?);
            open.pop();
        }
        Some(expanded)
    }
}

/// The parts of a list in parentheses at the start of the tokens, and what follows it.
pub(super) fn arguments<'t, 'a>(tokens: &'t [&'a str]) -> Option<(Vec<&'t [&'a str]>, &'t [&'a str])> {
    let mut depth = 0;
    let close = tokens.iter().position(|token| (depth += nesting(token), depth <= 0).1).filter(|close| *close > 0)?;
    Some((split_at_top(&tokens[1..close], ","), &tokens[close + 1..]))
}

/// Splits at a separator that is outside all brackets.
pub(super) fn split_at_top<'t, 'a>(tokens: &'t [&'a str], separator: &str) -> Vec<&'t [&'a str]> {
    let mut depth = 0;
    tokens.split(|token| (depth += nesting(token), depth == 0 && *token == separator).1).collect()
}
