//! Questions about all the points of a system, each answered by asking the solver for one point at a time.

mod optimum;
mod projection;

pub use optimum::Optimum;
pub use projection::Validity;
