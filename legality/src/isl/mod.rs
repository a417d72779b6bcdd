//! Programs and schedules in isl's terms: union maps and schedule trees.
//!
//! ```
//! use legality::isl::{IslProgram, IslSchedule};
//!
//! let program = IslProgram::new("[n] -> { S[i, j] : 0 < i < n and 0 <= j < n }", "{ S[i, j] -> [i, j] }")
//!     .reads("{ S[i, j] -> A[i - 1, j + 1] }")
//!     .writes("{ S[i, j] -> A[i, j] }")
//!     .to_program()?;
//! let prepared = program.prepare()?;
//! let swapped = IslSchedule::parse("{ S[i, j] -> [j, i] }", &program)?;
//! assert!(prepared.checker().check(&swapped)?.witness().is_some());
//! let skewed = IslSchedule::parse("{ S[i, j] -> [i + j, i] }", &program)?;
//! assert!(prepared.checker().check(&skewed)?.is_known_legal());
//! # Ok::<(), legality::Error>(())
//! ```

mod claims;
mod function;
mod program;
mod reader;
mod schedule;
mod times;
mod tree;
mod write;
mod yaml;

pub use claims::{Claim, Property};
pub use program::IslProgram;
pub use schedule::IslSchedule;
