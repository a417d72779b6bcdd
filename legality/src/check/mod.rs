//! Decides whether a schedule is legal.
//!
//! A program is [prepared](prepare) once. For each schedule the [search] then goes through the dependences. The
//! [screen] rules out most of them by cheap bounds, and what it leaves is [lowered](lower) for the solver.

mod checker;
mod lower;
mod prepare;
mod screen;
mod search;
mod side;

pub use checker::Checker;
pub use prepare::Prepared;

pub(crate) use screen::Screen;
pub(crate) use search::Search;
pub(crate) use side::Direction;
