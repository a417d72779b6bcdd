//! Beyond yes and no: a program's dependences, the sizes at which a schedule is legal, and legal schedules near it.
//!
//! Each file adds one method to [`Checker`](crate::Checker).

mod conditions;
mod dependence;
mod permute;
mod repair;

pub use dependence::{Dependence, Dependences, Distance};
pub use repair::Repair;
