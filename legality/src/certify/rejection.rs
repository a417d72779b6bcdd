//! Witnesses and certificates that do not hold.

use super::disjunct::Disjunct;
use crate::model::Error;

/// Why a witness or a certificate does not hold.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Rejection {
    /// The schedule does not fit the program, or the check was [stopped](Error::Stopped).
    #[error(transparent)]
    Input(#[from] Error),
    /// Evaluation contradicts the witness.
    #[error("{0}")]
    Witness(&'static str),
    /// No proof covers a way in which the schedule could break a dependence.
    #[error("no proof covers {0}")]
    Uncovered(Disjunct),
    /// The proof for a disjunct is wrong.
    #[error("the proof for {0} is wrong: {1}")]
    Proof(Disjunct, omega::ProofError),
}
