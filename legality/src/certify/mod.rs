//! Evidence for a verdict, and its checks: witnesses, certificates and brute force.
//!
//! This is all that a reader must trust, beside the model and the solver's proof checker. It uses nothing of the
//! search, so a fault there cannot vouch for itself. One premise comes from outside: that no two instances have the same
//! original key, which `Program::prepare` shows, with the solver if the order is unusual.

mod breach;
mod brute;
mod certificate;
mod disjunct;
mod lower;
mod rejection;
mod verdict;
mod witness;

pub use breach::Breach;
pub use certificate::{Certificate, Certified, Refutation};
pub use disjunct::Disjunct;
pub use rejection::Rejection;
pub use verdict::Verdict;
pub use witness::{Instance, Kind, Witness};

pub(crate) use brute::brute_force;
pub(crate) use certificate::{disjuncts, prove, verify};
pub(crate) use disjunct::first_differences;
pub(crate) use witness::{Conflict, Tuple};
