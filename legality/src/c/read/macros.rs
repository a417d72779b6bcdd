//! Expands the macros that a preprocessor leaves in directives that it does not know.
//!
//! With `#define BS 4` and `#define TWICE(x) (2 * (x))`, gcc 12 keeps `sizes(TWICE(BS))` as it is, and this
//! makes it `sizes((2 * (4)))`. `##` is expanded only where it pastes the name of another macro, as in `BS_##level`.

use super::tokens::{nesting, split};
use rustc_hash::FxHashMap;

/// The most tokens that one directive may go through, and the deepest that macros may nest in it.
const MAX_TOKENS: usize = 100_000;
const MAX_DEPTH: usize = 64;

/// For each name, the text after it in its `#define`.
#[derive(Debug, Default)]
pub struct Macros<'a>(FxHashMap<&'a str, &'a str>);

impl<'a> Macros<'a> {
    pub fn define(&mut self, line: &'a str) {
        let line = line.trim_start();
        let (name, rest) = line.split_at(line.find(|c: char| c == '(' || c.is_whitespace()).unwrap_or(line.len()));
        self.0.insert(name, rest);
    }

    pub fn undefine(&mut self, name: &str) {
        self.0.remove(name);
    }

    /// `None` if the expansion is too large, or cannot be made.
    pub fn expand(&self, tokens: &[&'a str]) -> Option<Vec<&'a str>> {
        let mut budget = MAX_TOKENS;
        self.expand_within(tokens, &mut Vec::new(), 0, &mut budget)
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
        // The last token of an expansion may be a function-like macro whose arguments follow it.
        let mut again = None;
        while let Some(name) = again.take().or_else(|| rest.split_off_first().copied()) {
            let is_called = rest.first() == Some(&"(");
            let definition =
                self.0.get(name).filter(|text| !open.contains(&name) && (is_called || !text.starts_with('(')));
            let Some(definition) = definition else {
                expanded.push(name);
                continue;
            };
            let mut body: Vec<&str> = split(definition).map(|(token, _)| token).collect();
            if definition.starts_with('(') {
                let ((params, text), (given, after)) = (arguments(&body)?, arguments(rest)?);
                let mut replaced = Vec::new();
                for (at, token) in text.iter().enumerate() {
                    let is_pasted = text.get(at + 1) == Some(&"#") || text[..at].last() == Some(&"#");
                    match argument(token, &params, &given) {
                        None => replaced.push(*token),
                        Some(tokens) if is_pasted => {
                            *budget = budget.checked_sub(tokens.len())?;
                            replaced.extend(tokens);
                        }
                        Some(tokens) => replaced.extend(self.expand_within(&tokens, open, depth + 1, budget)?),
                    }
                }
                (body, rest) = (replaced, after);
            }
            open.push(name);
            let mut result = self.expand_within(&self.paste(&body)?, open, depth + 1, budget)?;
            open.pop();
            again = result.pop_if(|last| *last != name && self.0.get(last).is_some_and(|text| text.starts_with('(')));
            expanded.extend(result);
        }
        Some(expanded)
    }

    /// Joins the tokens around each `##`. `None` if that makes something other than a macro's name.
    fn paste(&self, mut rest: &[&'a str]) -> Option<Vec<&'a str>> {
        let mut pasted = Vec::new();
        while let Some(first) = rest.split_off_first() {
            let mut name = (*first).to_owned();
            while let ["#", "#", next, after @ ..] = rest {
                name += next;
                rest = after;
            }
            pasted.push(if name == *first { *first } else { *self.0.get_key_value(&name[..])?.0 });
        }
        Some(pasted)
    }
}

/// What a token of a macro's body stands for, if it is one of the parameters.
fn argument<'a>(token: &str, params: &[&[&str]], given: &[&[&'a str]]) -> Option<Vec<&'a str>> {
    match params.iter().position(|param| *param == [if token == "__VA_ARGS__" { "..." } else { token }])? {
        at if token == "__VA_ARGS__" => Some(given.get(at..)?.join(&",")),
        at => Some(given.get(at)?.to_vec()),
    }
}

/// The parts of a list in parentheses at the start of the tokens, and what follows it.
pub fn arguments<'t, 'a>(tokens: &'t [&'a str]) -> Option<(Vec<&'t [&'a str]>, &'t [&'a str])> {
    let mut depth = 0;
    let closes = |token: &&str| {
        depth += nesting(token);
        depth <= 0
    };
    let close = tokens.iter().position(closes).filter(|close| *close > 0)?;
    Some((split_at_top(&tokens[1..close], ","), &tokens[close + 1..]))
}

/// Splits at a separator that is outside all brackets.
pub fn split_at_top<'t, 'a>(tokens: &'t [&'a str], separator: &str) -> Vec<&'t [&'a str]> {
    let mut depth = 0;
    let separates = |token: &&str| {
        depth += nesting(token);
        depth == 0 && *token == separator
    };
    tokens.split(separates).collect()
}
