//! Dependences on vectors, and what they show of a schedule at little cost.
//!
//! For `A[i][j] = A[i - 1][j]` the subscripts give `i' = i + 1` and `j' = j`. Once they are solved, the dependence is
//! [reduced]: the *gap* of a key, the target's value minus the source's, is 1 for `i + j` and 0 for `j`. The [sieve]
//! finds the signs of a key's gap for many dependences at once. Where a sign stays unknown, the dependence's [body]
//! gives a better bound, and then goes to the solver.
//!
//! "Legal" rests on one invariant: all that is recorded in [facts] follows from what was assumed. Less may be recorded,
//! and is wherever a step here gives up with `None`. Knowing less can cost time, but never a wrong verdict.

mod body;
mod digits;
mod facts;
mod form;
mod reduced;
mod sieve;

pub(super) use body::{Body, Reply};
pub(crate) use facts::Facts;
pub(super) use reduced::{Dependence, Emptiness, Reduced, Reducer};
pub(super) use sieve::{KnownGaps, Sieve, WIDTH};
