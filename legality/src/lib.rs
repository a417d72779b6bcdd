//! May these loops be tiled, permuted, fused or run in parallel? The answer is yes, or two iterations
//! that the new order breaks.
//!
//! ```
//! use legality::{Access, Nest, Schedule, Verdict};
//!
//! // for i in 0..=3 { for j in 0..=5 { A[5i + j] = … } }
//! let nest = Nest::new([0..=3, 0..=5]).access(Access::write("A").index([5, 1], 0));
//! match legality::analyze(&nest, &Schedule::tiled([2, 2]))? {
//!     Verdict::Legal => println!("safe to tile"),
//!     Verdict::Illegal(witness) => println!("{witness}"),
//!     Verdict::Unknown(stop) => println!("undecided: {stop}"),
//! }
//! # Ok::<(), legality::Error>(())
//! ```
//!
//! A [`Program`] has several statements, symbolic sizes and any quasi-affine order. To check many
//! schedules of one program or nest, [prepare](Program::prepare) it once.

mod brute;
#[cfg(feature = "c")]
pub mod c;
mod certificate;
mod checker;
mod conditions;
mod dependence;
mod disjunct;
mod error;
mod lower;
mod nest;
mod order;
mod permute;
mod prepared;
mod program;
mod repair;
mod screen;
mod search;
mod steps;
mod witness;

pub use certificate::{Certificate, Certified, Refutation};
pub use checker::{Checker, Verdict};
pub use dependence::{Dependence, Dependences, Distance, Loop};
pub use disjunct::Disjunct;
pub use error::{Error, Rejection};
pub use nest::{Access, Affine, Nest, Schedule};
pub use omega;
pub use order::{AffineSchedule, Candidate};
pub use prepared::Prepared;
pub use program::{Notation, Program, ProgramBuilder, Reference, Site, Statement};
pub use repair::Repair;
pub use steps::{Step, Steps};
pub use witness::{Breach, Instance, Kind, Witness};

/// Whether a nest may run in the order of a schedule, under the default limits.
pub fn analyze(nest: &Nest, schedule: &Schedule) -> Result<Verdict, Error> {
    nest.program()?.prepare()?.checker().check(schedule)
}

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/solver.md")]
struct Manual;
