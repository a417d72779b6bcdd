//! The commands. Each reads one problem, asks a library, and reports.

pub(crate) mod check;
pub(crate) mod claims;
mod compare;
pub(crate) mod deps;
mod disjuncts;
mod find;
mod race;
pub(crate) mod relations;
mod schema;
mod sets;
mod smtlib;
mod solve;

pub use self::race::race;
pub use check::check;
pub use compare::{Comparison, Operand, compare};
pub use deps::deps;
pub use disjuncts::disjuncts;
pub use schema::{Document, schema};
pub use sets::{convert, project};
pub use smtlib::Dialogue;
pub use solve::solve;
