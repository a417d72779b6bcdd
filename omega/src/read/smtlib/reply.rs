//! What a command answers. A reply displays as the standard words it: `unsat`, or `(error "line 3 column 9: …")`.

use super::syntax::{Expr, string};
use crate::{Error, Stop};
use std::fmt::{self, Display, Formatter};

/// The answer to one command.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reply {
    /// The command was carried out. This is sent only under `:print-success`.
    Success,
    /// The assertions have a model, which plain evaluation has confirmed.
    Sat,
    /// They have none.
    Unsat,
    /// Neither is known.
    Unknown(Doubt),
    /// The answer to `(get-info :reason-unknown)`.
    Reason(Doubt),
    /// The answer to any other query, such as a model.
    Text(String),
    /// The command is one that this solver does not offer. It displays without the error, which says what.
    Unsupported(Error),
    /// The command is wrong or outside the logic, and has changed nothing.
    Error(Error),
}

/// Why a check stayed undecided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Doubt {
    /// The search was stopped.
    #[error(transparent)]
    Stopped(Stop),
    /// The assertions that were accepted have a model, but a command that was refused may rule it out.
    #[error("the command on line {line} was refused, and the assertions have a model without it")]
    Refused {
        /// Where the fault was, counted from 1.
        line: usize,
    },
}

impl Display for Reply {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Reply::Success => f.write_str("success"),
            Reply::Sat => f.write_str("sat"),
            Reply::Unsat => f.write_str("unsat"),
            Reply::Unknown(_) => f.write_str("unknown"),
            Reply::Reason(doubt) => write!(f, "(:reason-unknown {})", string(&doubt.to_string())),
            Reply::Text(text) => f.write_str(text),
            Reply::Unsupported(_) => f.write_str("unsupported"),
            Reply::Error(Error::Syntax { line, column, message }) => {
                write!(f, "(error {})", string(&format!("line {line} column {column}: {message}")))
            }
            Reply::Error(error) => write!(f, "(error {})", string(&error.to_string())),
        }
    }
}

pub(super) fn unsupported(what: Expr<'_>, kind: &str) -> Reply {
    Reply::Unsupported(what.error(format!("{kind} {} is not supported", what.cited())))
}
