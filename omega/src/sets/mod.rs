//! Questions about all the points of a system.

mod compare;
mod opaque;
mod optimum;
mod projection;
mod quantifiers;
#[cfg(feature = "text")]
mod relation;

pub use compare::Validity;
pub use optimum::Optimum;
#[cfg(feature = "text")]
pub(crate) use relation::Space;
#[cfg(feature = "text")]
pub use relation::{Point, Relation, Tuple};
