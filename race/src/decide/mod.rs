//! Puts the encoded questions to the solver, and settles the lookups that it cannot.

mod asker;
mod classify;
mod counters;
mod disciplines;
mod precheck;
mod search;

pub(crate) use asker::{Asker, Awaits, Found};
pub(crate) use precheck::Precheck;
