//! Is there an integer point in these constraints? An exact solver built on Pugh's Omega test, with a
//! model for yes and a checkable proof for no.
//!
//! ```
//! use omega::{Outcome, Solver, System};
//!
//! let mut system = System::new();
//! let [x, y] = system.vars(["x", "y"]);
//! system.require((11 * x + 13 * y).within(27..=45));
//! system.require((7 * x - 9 * y).within(-10..=4));
//!
//! match system.solve() {
//!     Outcome::Sat(model) => println!("x = {}", model[x]),
//!     Outcome::Unsat => println!("no integer point"),
//!     Outcome::Unknown(stop) => println!("undecided: {stop}"),
//! }
//!
//! // The checker shares no code with the search.
//! let answer = Solver::default().prove(&system);
//! answer.proof().expect("the rows have only fractional solutions").check(&system)?;
//! # Ok::<(), omega::ProofError>(())
//! ```
//!
//! Numbers have any length, and callers never choose a width. `Err` means bad input; unsat and
//! undecided are answers. `RUST_LOG=omega=debug` tells each step, through the `log` crate.

mod error;
mod int;
mod proof;
mod read;
mod sets;
mod solve;
mod system;
mod term;

pub use error::Error;
pub use int::Int;
#[cfg(feature = "simd")]
#[doc(hidden)]
pub use int::lanes;
pub use proof::{Certificate, Definition, Inference, Law, Literal, Proof, ProofError, ProofStep, Ray};
#[cfg(feature = "text")]
#[doc(hidden)]
pub use read::explicit::Explicit;
#[cfg(feature = "text")]
pub use read::{isl::IslSet, notation::Names, notation::Scope, smtlib};
pub use sets::{Optimum, Validity};
#[cfg(feature = "text")]
pub use sets::{Point, Relation, Tuple};
pub use solve::{Certified, Counts, Evidence, Limits, Method, Model, Outcome, Solver, Stop};
pub use system::System;
pub use term::{Formula, Op, Rounding, Shared, Term, Var};
