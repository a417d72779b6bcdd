//! The answer about a schedule.

use super::witness::Witness;
use omega::Stop;

/// Whether a schedule keeps every dependence, for all values of the parameters.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub enum Verdict {
    /// It does.
    Legal,
    /// It breaks this one.
    Illegal(Box<Witness>),
    /// A limit ended the search.
    Unknown(Stop),
}

impl Verdict {
    /// True only for [`Verdict::Legal`]. Undecided is not legal.
    pub fn is_known_legal(&self) -> bool {
        matches!(self, Verdict::Legal)
    }

    /// The witness of an illegal schedule.
    pub fn witness(&self) -> Option<&Witness> {
        if let Verdict::Illegal(witness) = self { Some(witness) } else { None }
    }
}

impl From<Result<Option<Witness>, Stop>> for Verdict {
    fn from(found: Result<Option<Witness>, Stop>) -> Verdict {
        match found {
            Ok(None) => Verdict::Legal,
            Ok(Some(witness)) => Verdict::Illegal(witness.into()),
            Err(stop) => Verdict::Unknown(stop),
        }
    }
}
