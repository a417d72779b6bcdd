//! `check`, `deps` and `extract` on C files.
//!
//! ```
//! use formats::c::{self, Flags, Unit};
//!
//! let text = "void scan(int n, double *a) {
//!     #pragma omp parallel for
//!     for (int i = 1; i < n; i++) a[i] += a[i - 1];
//! }";
//! let unit = Unit::new("scan.c".as_ref(), text, &Flags::default());
//! let report = c::check(&unit, &mut formats::Worker::default())?;
//! assert_eq!(report.status(), formats::Status::Failed);
//! # Ok::<(), formats::Error>(())
//! ```

mod assumed;
mod check;
mod compiler;
mod diagnostic;
mod edit;
mod entry;
mod flags;
mod project;
mod reading;
mod sarif;
mod scop;
mod sources;
mod suppression;
mod unit;
mod versions;
mod words;

pub use check::{Checked, check};
pub use flags::Flags;
pub use project::Project;
pub use sarif::Sarif;
pub use scop::{deps, extract, to_isl};
pub use unit::{Unit, is_cpp};
