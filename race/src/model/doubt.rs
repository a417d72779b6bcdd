//! Why there is no answer. Every stage can end with one of these.

use omega::Stop;

/// Why a question was left open.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Doubt {
    /// The solver reached one of its limits.
    #[error("{0}")]
    Stop(Stop),
    /// One question took longer than [`Check::query_time`](crate::Check::query_time).
    #[error("a question ran out of its own time")]
    QueryTime,
    /// Products of variables could not be settled, or a race would need a term that has no value.
    #[error("a product of variables could not be settled, or a divisor or a lookup may be out of range")]
    Nonlinear,
    /// This product or division could not be settled.
    #[error("no race with exact products was found, and none was ruled out: `{0}` stays open")]
    Product(String),
    /// The launch has something that the model does not cover.
    #[error("{0}")]
    Unsupported(String),
    /// The launch has no execution, or an await that can start can never end.
    #[error("{0}")]
    Infeasible(String),
}

impl From<Stop> for Doubt {
    fn from(stop: Stop) -> Doubt {
        Doubt::Stop(stop)
    }
}
