//! The commands. Each reads one problem, asks a library, and reports.

mod check;
pub(crate) mod deps;
mod disjuncts;
mod find;
mod race;
mod schema;
mod sets;
mod smtlib;
mod solve;

pub use self::race::race;
pub use check::check;
pub use deps::deps;
pub use disjuncts::disjuncts;
pub use schema::{Document, schema};
pub use sets::{Comparison, Operand, compare, convert, project};
pub use smtlib::Dialogue;
pub use solve::solve;
