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

mod builder;
mod check;
mod classify;
mod confirm;
mod decide;
mod encode;
mod execution;
mod launch;
mod op;
mod order;
mod precheck;
mod question;
mod report;
mod search;
mod story;
mod table;
mod text;
mod validate;
mod witness;

pub use builder::Builder;
pub use check::Check;
pub use launch::{Init, Launch, Tensor, TensorId};
pub use omega;
pub use op::{Action, Op, Scope, Semantics};
pub use report::{Doubt, Kind, Limit, Point, Race, Report, Verdict};

/// Bad input: a place in the launch, and what is wrong there.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {cause}")]
#[non_exhaustive]
pub struct Error {
    /// The part of the launch.
    pub place: String,
    /// What is wrong with it.
    pub cause: String,
}

impl Error {
    fn new(place: impl Into<String>, cause: impl ToString) -> Error {
        Error { place: place.into(), cause: cause.to_string() }
    }
}

/// Checks a launch with the default options.
pub fn check(launch: &Launch) -> Report {
    Check::new(launch).run(&mut omega::Solver::default())
}
