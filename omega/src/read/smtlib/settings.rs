//! Options, and what the solver says about itself.
//!
//! `(set-option :produce-models true)` is remembered for `get-option`, but models, cores and the rest are
//! there whether or not a script asks first. Only `:print-success` changes what a session does.

use super::syntax::{Expr, Kind, string};
use super::{Reply, reply::unsupported};
use crate::Error;

/// Each option, its first value, and whether it can have another.
const OPTIONS: [(&str, &str, bool); 14] = [
    (":print-success", "false", true),
    (":diagnostic-output-channel", "\"stderr\"", false),
    (":global-declarations", "false", false),
    (":interactive-mode", "false", true),
    (":produce-assertions", "false", true),
    (":produce-assignments", "false", true),
    (":produce-models", "false", true),
    (":produce-proofs", "false", false),
    (":produce-unsat-assumptions", "false", true),
    (":produce-unsat-cores", "false", true),
    (":random-seed", "0", true),
    (":regular-output-channel", "\"stdout\"", false),
    (":reproducible-resource-limit", "0", false),
    (":verbosity", "0", true),
];

#[derive(Debug)]
pub(super) struct Settings {
    values: [String; OPTIONS.len()],
    has_logic: bool,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { values: OPTIONS.map(|(_, first, _)| first.into()), has_logic: false }
    }
}

impl Settings {
    pub fn prints_success(&self) -> bool {
        self.values[0] == "true"
    }

    /// A script in a wider logic may well stay within ours, and is refused where it does not.
    pub fn set_logic(&mut self, logic: Expr<'_>) -> Result<Reply, Error> {
        let name = logic.symbol()?;
        if name != "ALL" && !["IA", "IRA", "IDL"].iter().any(|integers| name.ends_with(integers)) {
            return Ok(unsupported(logic, "the logic"));
        }
        if std::mem::replace(&mut self.has_logic, true) {
            return Err(logic.error("the logic is set already"));
        }
        Ok(Reply::Success)
    }

    pub fn set(&mut self, key: Expr<'_>, value: Expr<'_>) -> Result<Reply, Error> {
        let Some(at) = position(key)? else { return Ok(unsupported(key, "the option")) };
        let (_, first, is_free) = OPTIONS[at];
        match first {
            "false" if !matches!(value.text(), "true" | "false") => {
                return Err(value.error(format!("expected `true` or `false`, not {}", value.cited())));
            }
            "0" => _ = value.of_kind(Kind::Numeral, "a number")?,
            _ => {}
        }
        if !is_free && value.text() != first {
            return Ok(unsupported(key, "a change of the option"));
        }
        self.values[at] = value.text().into();
        Ok(Reply::Success)
    }

    pub fn get(&self, key: Expr<'_>) -> Result<Reply, Error> {
        Ok(position(key)?.map_or_else(|| unsupported(key, "the option"), |at| Reply::Text(self.values[at].clone())))
    }
}

fn position(key: Expr<'_>) -> Result<Option<usize>, Error> {
    let key = key.of_kind(Kind::Keyword, "an option such as `:print-success`")?.text();
    Ok(OPTIONS.iter().position(|(known, ..)| *known == key))
}

/// The answer to `get-info`, with this many levels open.
pub(super) fn info(key: Expr<'_>, levels: u64) -> Result<Reply, Error> {
    let value = match key.of_kind(Kind::Keyword, "a keyword such as `:name`")?.text() {
        ":name" => string("omega"),
        ":version" => string(env!("CARGO_PKG_VERSION")),
        ":authors" => string("the Omega developers"),
        ":error-behavior" => "continued-execution".into(),
        ":assertion-stack-levels" => levels.to_string(),
        _ => return Ok(unsupported(key, "the information")),
    };
    Ok(Reply::Text(format!("({} {value})", key.text())))
}
