//! What a question is about: a program or a nest, and a schedule in one of its forms. Nothing here solves anything.

mod error;
mod loops;
mod nest;
mod product;
mod program;
mod schedule;
mod steps;

pub use error::Error;
pub use loops::Loop;
pub use nest::{Access, Affine, Nest, Schedule};
pub use program::{Notation, Program, ProgramBuilder, Reference, Site, Statement};
pub use schedule::{AffineSchedule, Candidate};
pub use steps::{Step, Steps};

pub(crate) use loops::loops;
pub(crate) use product::placed_product;
pub(crate) use schedule::{padded, resolve, validate_extent, validate_key};
