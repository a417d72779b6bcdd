//! Text to numbers, terms and systems. `notation` is the grammar of expressions, on which `isl` builds its sets.

#[cfg(feature = "text")]
pub(crate) mod explicit;
#[cfg(feature = "text")]
pub(crate) mod isl;
#[cfg(feature = "text")]
pub(crate) mod notation;
mod number;
#[cfg(feature = "text")]
pub mod smtlib;
