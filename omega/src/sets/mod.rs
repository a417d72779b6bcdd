//! Questions about all the points of a system.

mod compare;
mod opaque;
mod optimum;
mod projection;
mod quantifiers;

pub use compare::Validity;
pub use optimum::Optimum;
