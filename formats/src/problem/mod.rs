//! Problem files: their JSON types, and the way to and from the libraries' own.

pub mod launch;
pub mod loops;
pub mod marks;
pub mod rows;
pub mod schedule;
pub mod set;
mod step;
pub mod system;
