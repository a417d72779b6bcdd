//! Launches and options that are refused. A race and a doubt are answers, not errors.

/// Bad input: a place in the launch, and what is wrong there.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {cause}")]
#[non_exhaustive]
pub struct Error {
    /// The part of the launch.
    pub place: String,
    /// What is wrong with it.
    pub cause: String,
}

impl Error {
    pub(crate) fn new(place: impl Into<String>, cause: impl ToString) -> Error {
        Error { place: place.into(), cause: cause.to_string() }
    }
}
