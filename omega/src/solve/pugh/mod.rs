//! The steps of the Omega test (William Pugh, "The Omega test: a fast and practical integer programming algorithm for
//! dependence analysis", 1991).
//!
//! Every row goes through `normalise`. `equality` removes a variable for each equality, and `shadow` projects the
//! others out. Where a projection is not exact, `splinter` searches the dark and grey shadows, each as a smaller
//! problem. `lift` undoes the steps to find a point.

mod equality;
mod lift;
mod normalise;
mod shadow;
mod splinter;

pub(super) use equality::Image;
pub(super) use shadow::Shadow;
