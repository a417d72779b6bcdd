//! Options, and what the solver says about itself.
//!
//! `(set-option :produce-models true)` is remembered for `get-option`, but models, cores and the rest are
//! there whether or not a script asks first. No search is random, so `:random-seed` changes nothing either.

use super::channel::{Channel, Open};
use super::syntax::{Expr, Kind, string};
use super::{Reply, reply::unsupported, stack::Stack};
use crate::Error;
use std::collections::HashMap;

const PRINT_SUCCESS: &str = ":print-success";
const GLOBAL_DECLARATIONS: &str = ":global-declarations";
const REGULAR: &str = ":regular-output-channel";
const DIAGNOSTIC: &str = ":diagnostic-output-channel";
const VERBOSITY: &str = ":verbosity";

/// Each option, its first value, and whether it can have another.
const OPTIONS: [(&str, &str, bool); 14] = [
    (PRINT_SUCCESS, "false", true),
    (GLOBAL_DECLARATIONS, "false", true),
    (REGULAR, "\"stdout\"", true),
    (DIAGNOSTIC, "\"stderr\"", true),
    (VERBOSITY, "1", true),
    (":interactive-mode", "false", true),
    (":produce-assertions", "false", true),
    (":produce-assignments", "false", true),
    (":produce-models", "false", true),
    (":produce-proofs", "false", false),
    (":produce-unsat-assumptions", "false", true),
    (":produce-unsat-cores", "false", true),
    (":random-seed", "0", true),
    (":reproducible-resource-limit", "0", false),
];

#[derive(Debug)]
pub(super) struct Settings {
    /// Each option's value, as it was written.
    values: HashMap<&'static str, String>,
    regular: Channel,
    diagnostic: Channel,
    has_logic: bool,
}

impl Default for Settings {
    fn default() -> Settings {
        let values = OPTIONS.map(|(option, first, _)| (option, first.into())).into();
        Settings { values, regular: Channel::Stdout, diagnostic: Channel::Stderr, has_logic: false }
    }
}

impl Settings {
    pub fn prints_success(&self) -> bool {
        self.values[PRINT_SUCCESS] == "true"
    }

    pub fn has_global_declarations(&self) -> bool {
        self.values[GLOBAL_DECLARATIONS] == "true"
    }

    pub fn regular_channel(&self) -> &Channel {
        &self.regular
    }

    pub fn diagnostic(&self, text: &str) -> Option<(&Channel, String)> {
        let is_among_replies = self.values[REGULAR] == self.values[DIAGNOSTIC];
        match (self.values[VERBOSITY].parse().unwrap_or(u64::MAX), is_among_replies) {
            // Clients such as pySMT join the channels, and then take every line for a reply.
            (0, _) | (1, true) => None,
            (_, true) => Some((&self.diagnostic, format!("; {}", text.replace('\n', "\n; ")))),
            (_, false) => Some((&self.diagnostic, text.into())),
        }
    }

    /// A script in a wider logic may well stay within ours, and is refused where it does not.
    pub fn set_logic(&mut self, logic: Expr<'_>) -> Result<Reply, Error> {
        let name = logic.symbol()?;
        let has_integers = ["IA", "IRA", "IDL"].iter().any(|integers| name.ends_with(integers));
        // Z3 and pySMT give the last three names to scripts of Booleans and bounded integers.
        if !(has_integers || matches!(name, "ALL" | "QF_UF" | "QF_FD" | "QF_BOOL")) {
            return Ok(unsupported(logic, "the logic"));
        }
        if std::mem::replace(&mut self.has_logic, true) {
            return Err(logic.error("the logic is set already"));
        }
        Ok(Reply::Success)
    }

    pub fn set(&mut self, key: Expr<'_>, value: Expr<'_>, stack: &Stack, open: Option<Open>) -> Result<Reply, Error> {
        let Some((option, first, is_free)) = find(key)? else { return Ok(unsupported(key, "the option")) };
        match first {
            "false" if !matches!(value.text(), "true" | "false") => {
                return Err(value.error(format!("expected `true` or `false`, not {}", value.cited())));
            }
            "0" | "1" => _ = value.of_kind(Kind::Numeral, "a number")?,
            _ => {}
        }
        match option {
            _ if value.text() == self.values[option] => {}
            _ if !is_free => return Ok(unsupported(key, "a change of the option")),
            GLOBAL_DECLARATIONS if !stack.is_empty() => {
                return Err(key.error("this option can change only before the first declaration, assertion or `push`"));
            }
            REGULAR | DIAGNOSTIC => {
                let Some(channel) = channel(value, open)? else { return Ok(unsupported(value, "output to the file")) };
                *(if option == REGULAR { &mut self.regular } else { &mut self.diagnostic }) = channel;
            }
            _ => {}
        }
        self.values.insert(option, value.text().into());
        Ok(Reply::Success)
    }

    pub fn get(&self, key: Expr<'_>) -> Result<Reply, Error> {
        let value = find(key)?.map(|(option, ..)| self.values[option].clone());
        Ok(value.map_or_else(|| unsupported(key, "the option"), Reply::Text))
    }
}

fn find(key: Expr<'_>) -> Result<Option<(&'static str, &'static str, bool)>, Error> {
    let key = key.of_kind(Kind::Keyword, "an option such as `:print-success`")?.text();
    Ok(OPTIONS.into_iter().find(|(known, ..)| *known == key))
}

/// `None` for a file, if there is no way to open one.
fn channel(name: Expr<'_>, open: Option<Open>) -> Result<Option<Channel>, Error> {
    Ok(match name.string()?.as_str() {
        "stdout" => Some(Channel::Stdout),
        "stderr" => Some(Channel::Stderr),
        path => open
            .map(|open| open(path).map(Channel::File))
            .transpose()
            .map_err(|error| name.error(format!("cannot open {}: {error}", name.cited())))?,
    })
}

/// The answer to `get-info`.
pub(super) fn info(key: Expr<'_>, stack: &Stack) -> Result<Reply, Error> {
    let value = match key.of_kind(Kind::Keyword, "a keyword such as `:name`")?.text() {
        ":name" => string("omega"),
        ":version" => string(env!("CARGO_PKG_VERSION")),
        ":authors" => string("the Omega developers"),
        ":error-behavior" => "continued-execution".into(),
        ":assertion-stack-levels" => stack.depth().to_string(),
        ":all-statistics" => {
            let (names, assertions) = (stack.symbols().count(), stack.assertions().len());
            return Ok(Reply::Text(format!("(:names {names} :assertions {assertions})")));
        }
        _ => return Ok(unsupported(key, "the information")),
    };
    Ok(Reply::Text(format!("({} {value})", key.text())))
}
