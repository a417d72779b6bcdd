//! JSON as the formats need it: keys in any letter case, integers of any length, errors with a path.

mod any_case;
mod matrix;
mod message;
mod number;
mod pairs;

pub(crate) use any_case::{AnyCase, any_case};
pub use matrix::Matrix;
pub use number::{Name, Number, Text, Word};
pub use pairs::Pairs;

use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;

pub fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    ensure!(!text.trim().is_empty(), "it is empty; expected a JSON object");
    // Tracking the path is slow, so it waits for an error.
    serde_json::from_str(text).map_err(|error| {
        let tracked = serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(text));
        anyhow!(message::explain(text, &error, tracked.as_ref().err().map(|error| error.path())))
    })
}
