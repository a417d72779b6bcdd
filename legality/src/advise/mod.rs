//! Beyond yes and no: a program's dependences, the sizes at which a schedule is legal, and legal schedules near it.
//!
//! Each module adds its methods to [`Checker`](crate::Checker).

mod conditions;
mod dataflow;
mod dependence;
mod mend;
mod permute;
mod relations;
mod repair;

pub use dataflow::{Dataflow, Private};
pub use dependence::{Dependence, Dependences, Distance};
pub use mend::{Concession, Obstruction, Remedy};
#[cfg(feature = "isl")]
pub(crate) use mend::{Keys, mend};
pub use repair::Repair;
