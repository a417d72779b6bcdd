//! Turns a question about a launch into a system over a few symbolic instances.

mod class;
mod encoding;
mod execution;
mod lookup;
mod order;
mod question;

pub(crate) use class::{Class, Counted};
pub(crate) use encoding::{Encoding, Event, Subject};
pub(crate) use execution::{require_execution, require_reads};
pub(crate) use lookup::{Lookup, Tables};
pub(crate) use order::Fences;
pub(crate) use question::{Question, Variant, variants};
