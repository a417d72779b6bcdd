//! From a preprocessor's output to the [typed form](super::ir). Only this folder knows the parser.
//!
//! `tokens` and `outline` cut the text into declarations, so that each is parsed alone and may fail alone.
//! `lower` then binds names and gives every expression its type.

mod fragment;
mod lower;
mod macros;
mod outline;
mod parse;
mod pragma;
mod preprocess;
mod tokens;

pub use fragment::wrap_fragments;
pub use lower::unit;
pub use outline::Outline;
pub use preprocess::{PreprocessError, Preprocessor};
pub use tokens::Tokens;
