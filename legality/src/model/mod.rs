//! What a question is about: a program or a nest, and a schedule in one of its forms. Nothing here solves anything.

mod error;
mod loops;
mod names;
mod nest;
mod parts;
mod product;
mod program;
mod reduction;
mod schedule;
mod steps;

pub use error::Error;
pub use loops::Loop;
pub use nest::{Access, Affine, Nest, Schedule};
pub use program::{Notation, Program, ProgramBuilder, Reference, Site, Statement};
pub use schedule::{AffineSchedule, Candidate};
pub use steps::{Step, Steps};

pub(crate) use loops::loops;
pub(crate) use names::IslNames;
pub(crate) use product::placed_product;
#[cfg(feature = "isl")]
pub(crate) use program::{MAX_LOOPS, MAX_PARAMS};
#[cfg(feature = "isl")]
pub(crate) use schedule::validate_length;
pub(crate) use schedule::{moved_from, padded, resolve, resolve_with, validate_extent, validate_key};
