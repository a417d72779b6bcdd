//! What a check is about: a launch with its tensors and operations, and how one is built and validated.

mod builder;
mod doubt;
mod error;
mod launch;
mod listing;
mod op;
mod summary;
mod tensor;
mod validate;

pub use builder::Builder;
pub use doubt::Doubt;
pub use error::Error;
pub use launch::Launch;
pub use listing::{Listing, OpListing, TensorListing};
pub use op::{Action, Op, Scope, Semantics};
pub use tensor::{Init, Tensor, TensorId};

pub(crate) use launch::{MAX_EXTENTS, Meaning};
pub(crate) use summary::Summary;
#[cfg(feature = "triton")]
pub(crate) use validate::MAX_OPS;
