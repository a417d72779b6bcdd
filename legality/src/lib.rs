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

// Each stage uses only those before it: `model`, `certify`, `check`, `advise`, and the front ends `c` and `isl`.
mod advise;
#[cfg(feature = "c")]
pub mod c;
mod certify;
mod check;
#[cfg(feature = "isl")]
pub mod isl;
mod model;

pub use advise::{Concession, Dataflow, Dependence, Dependences, Distance, Obstruction, Private, Remedy, Repair};
pub use certify::{Breach, Certificate, Certified, Disjunct, Instance, Kind, Refutation, Rejection, Verdict, Witness};
pub use check::{Checker, Legality, Prepared};
pub use model::{
    Access, Affine, AffineSchedule, Candidate, Error, Loop, Nest, Notation, Program, ProgramBuilder, Reference,
    Schedule, Site, Statement, Step, Steps,
};
pub use omega;

/// Whether a nest may run in the order of a schedule, under the default limits.
pub fn analyze(nest: &Nest, schedule: &Schedule) -> Result<Verdict, Error> {
    nest.program()?.prepare()?.checker().check(schedule)
}

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/solver.md")]
struct Manual;
