//! Omega's files, and the work of each `omega-cli` command as a function from text to a [`Report`].
//!
//! ```
//! use formats::{Status, Worker};
//!
//! let problem = r#"{
//!     "Nest": {"Lo": [0, 0], "Hi": [3, 5], "Accesses": [{"Array": "A", "Write": true, "Index": [{"Coef": [5, 1]}]}]},
//!     "Schedule": {"Sizes": [2, 2], "Perm": [0, 2, 1, 3]}
//! }"#;
//! let mut worker = Worker::default();
//! let result = formats::check(problem, &mut worker)?;
//! assert_eq!(result.status(), Status::Failed);
//! assert!(result.text().starts_with(r#"{"Legal":false"#));
//!
//! let audit = formats::verify(problem, formats::Notation::Json, result.text(), &mut worker)?;
//! assert_eq!(audit.status(), Status::Fine);
//! # Ok::<(), formats::Error>(())
//! ```
//!
//! [`Options`] stand for the command's flags. To get at a problem's own types instead, see [`load`]. The bindings
//! use a [`Request`], which names any command and its flags in text, and a [`PreparedProblem`], for many schedules.

#[cfg(feature = "c")]
pub mod c;
mod command;
mod error;
pub mod file;
mod json;
pub mod load;
mod options;
mod picture;
mod prepared;
mod problem;
mod report;
mod request;
mod result;
#[cfg(any(feature = "c", feature = "triton"))]
mod sarif;
mod stats;
#[cfg(feature = "triton")]
pub mod triton;
mod verify;
mod worker;

pub use command::{
    Comparison, Dialogue, Document, Operand, check, compare, convert, deps, disjuncts, project, race, schema, solve,
};
pub use error::Error;
pub use options::{Basis, Format, Notation, Options};
pub use prepared::{PreparedProblem, Proposal, Ruling};
pub use problem::rows::Rows;
pub use report::{Report, Status, escaped};
pub use request::Request;
pub use verify::verify;
pub use worker::Worker;
pub use {::legality, ::omega, ::race};
