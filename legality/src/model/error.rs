//! Bad input. Illegal and undecided are answers, not errors.

/// Why a nest, program or schedule was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A name or an expression cannot be read.
    #[error("{place}: {error}")]
    Notation {
        /// The part of the input.
        place: String,
        /// What is wrong with its text.
        error: omega::Error,
    },
    /// A part of the input does not fit the rest.
    #[error("{place}: {cause}")]
    Invalid {
        /// The part of the input.
        place: String,
        /// What is wrong with it.
        cause: String,
    },
    /// The input is past one of the limits on size.
    #[error("there are more than {limit} {what}, which is the limit")]
    TooLarge {
        /// What there is too much of.
        what: &'static str,
        /// How many are allowed.
        limit: usize,
    },
    /// Reading or checking reached one of the caller's limits. The input may be good.
    #[error("{0}")]
    Stopped(omega::Stop),
}

impl Error {
    pub(crate) fn invalid(place: impl Into<String>, cause: impl Into<String>) -> Error {
        Error::Invalid { place: place.into(), cause: cause.into() }
    }

    pub(crate) fn at_most(limit: usize, what: &'static str, count: usize) -> Result<(), Error> {
        if count <= limit { Ok(()) } else { Err(Error::TooLarge { what, limit }) }
    }
}
