//! Questions about all the points of a system.

mod compare;
mod optimum;
mod projection;

pub use compare::Validity;
pub use optimum::Optimum;
