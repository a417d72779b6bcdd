//! JSON as the formats need it: keys in any letter case, integers of any length, errors with a path.

mod any_case;
mod cut;
mod matrix;
mod message;
mod number;
mod pairs;
mod version;

pub(crate) use any_case::{AnyCase, any_case};
pub use cut::cut_matrices;
pub use matrix::Matrix;
pub use number::{Name, Number, Text, Word};
pub use pairs::Pairs;
pub use version::Version;

use anyhow::{Result, anyhow};
use serde::Deserialize;
use serde_json::Deserializer;
use serde_path_to_error::{Path, Track};

pub fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    // Tracking the path is slow, so it waits for an error.
    serde_json::from_str(text).map_err(|error| {
        let tracked = serde_path_to_error::deserialize::<_, T>(&mut Deserializer::from_str(text));
        refusal(text, &error, tracked.as_ref().err().map(|error| error.path()))
    })
}

/// As [`parse`], for types that allow keys of the author's own. Those are added to `unknown`.
pub fn parse_open<'a, T: Deserialize<'a>>(text: &'a str, unknown: &mut Vec<String>) -> Result<T> {
    let (mut source, mut track) = (Deserializer::from_str(text), Track::new());
    let value = serde_ignored::deserialize(serde_path_to_error::Deserializer::new(&mut source, &mut track), |path| {
        if let serde_ignored::Path::Map { key, .. } = path {
            unknown.push(key);
        }
    });
    let value = value.map_err(|error| refusal(text, &error, Some(&track.path())))?;
    source.end().map(|()| value).map_err(|error| refusal(text, &error, None))
}

fn refusal(text: &str, error: &serde_json::Error, path: Option<&Path>) -> anyhow::Error {
    match Version::fault(text) {
        Some(fault) => anyhow!("Version: {fault}"),
        None if text.trim().is_empty() => anyhow!("it is empty; expected a JSON object"),
        None => anyhow!(message::explain(text, error, path)),
    }
}
