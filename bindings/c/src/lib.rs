//! The C interface. `edge` turns pointers into references, and all else is safe code over `formats`.
//!
//! `include/omega.h` is made from `types` and `edge`. `HEADER=overwrite cargo test -p omega-ilp-c` writes it again.

#[expect(unsafe_code, reason = "C passes pointers")]
mod edge;
mod program;
mod solver;
mod types;

pub use edge::*;
pub use program::Program;
pub use solver::Solver;
pub use types::{Legality, Outcome, Rows, Status};
