//! Can two accesses of a GPU tile kernel race? The answer holds for every grid size, at a cost that does
//! not depend on it.
//!
//! ```
//! use race::{Action, Launch, Op, Tensor, Verdict};
//!
//! // Each instance stores 64 lanes, but the instances are only 60 apart.
//! let mut builder = Launch::builder();
//! let (blocks, i) = (builder.param("G"), builder.lane("i", 64));
//! let out = builder.tensor(Tensor::new("out"));
//! builder.grid([blocks]);
//! builder.op(Op::new("put", Action::Store, out, 60 * Launch::pid(0) + i).lanes([i]));
//!
//! let report = race::check(&builder.build()?);
//! assert_eq!(report.verdict, Verdict::Races);
//! println!("{}", report.races[0].explanation);
//! # Ok::<(), race::Error>(())
//! ```
//!
//! Two or three symbolic instances are encoded as a formula for [`omega`], and a point of it is a race.
//! [`Check`] has the options. Nothing is global, so launches can be checked on many threads.

// Each stage uses only those before it: `model`, `encode`, `decide`, `report`. `check` runs them all, and
// `triton` is a front end over them.
mod check;
mod decide;
mod encode;
mod model;
mod report;
#[cfg(feature = "triton")]
pub mod triton;

pub use check::Check;
pub use model::{
    Action, Builder, Doubt, Error, Init, Launch, Listing, Op, OpListing, Scope, Semantics, Tensor, TensorId,
    TensorListing,
};
pub use omega;
pub use report::{Flaw, Kind, Limit, Point, Race, Report, Verdict};

/// Checks a launch with the default options.
pub fn check(launch: &Launch) -> Report {
    Check::new(launch).run(&mut omega::Solver::default())
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/race.md")]
struct Manual;
