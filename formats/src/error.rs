//! Bad input.

use std::fmt;

/// Why a problem was refused. It prints the place, and then the cause.
#[derive(Debug)]
pub struct Error(anyhow::Error);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", self.0)
    }
}

impl std::error::Error for Error {}

impl Error {
    /// The limit that was reached while the input was read. Then the input may be good.
    pub fn stop(&self) -> Option<omega::Stop> {
        self.0.chain().find_map(|cause| match (cause.downcast_ref(), cause.downcast_ref()) {
            (Some(legality::Error::Stopped(stop)), _) | (_, Some(omega::Error::Stopped(stop))) => Some(*stop),
            _ => None,
        })
    }
}

impl From<legality::Error> for Error {
    fn from(error: legality::Error) -> Error {
        Error(error.into())
    }
}

/// Runs the body of a public function. Inside the crate, errors gather their places as `anyhow` contexts.
pub(crate) fn refusing<T>(work: impl FnOnce() -> anyhow::Result<T>) -> Result<T, Error> {
    work().map_err(Error)
}
