//! Decides systems. Each part imports only those after it.
//!
//! `solver` is the entry. It hands `x >= 0 and x != 3` to `cases`, which splits it into conjunctions of rows, here
//! `0 <= x <= 2` and `x >= 4`. `row_solver` tries each on the vectors of `narrow`, and then on wider and wider
//! words. There `search` chooses among the steps of `guard` and `pugh`, which all work on the state in `engine`.
//! The test is recursive, so a step that makes a smaller problem hands it back to `search`.
//!
//! Between `solver` and `cases` stand `products`, which asks `cases` again with more facts until its products are exact,
//! and `certify`, which writes down why there is no case.

pub(crate) mod cases;
#[cfg(feature = "sat")]
mod certify;
mod engine;
mod guard;
mod limits;
mod method;
#[cfg(feature = "simd")]
mod narrow;
mod outcome;
pub(crate) mod products;
mod pugh;
mod row_solver;
mod search;
mod solver;

pub(crate) use limits::Meter;
pub use limits::{Limits, Stop};
pub use method::{Counts, Method};
pub use outcome::{Certified, Evidence, Model, Outcome};
pub use solver::Solver;
