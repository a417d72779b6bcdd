//! The JSON files: their types, and the way to and from the libraries' own.

pub mod dependences;
pub mod launch;
pub mod loops;
pub mod races;
pub mod schedule;
pub mod step;
pub mod system;
pub mod verdict;
