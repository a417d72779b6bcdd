//! Decides whether a schedule is legal.
//!
//! A program is [prepared](prepare) once. For each schedule the [search] then [walks](walk) its dependences through the
//! keys. The [screen] rules out most breaches by cheap bounds, and hands the rest to the solver as vectors. What does not
//! fit those is [lowered](lower) to a system.

mod checker;
mod goal;
mod lower;
mod prepare;
mod screen;
mod search;
mod side;
mod walk;

pub use checker::{Checker, Legality};
pub use prepare::Prepared;

pub(crate) use screen::Facts;
pub(crate) use search::Search;
pub(crate) use side::Direction;
