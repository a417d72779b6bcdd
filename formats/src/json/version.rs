//! The `Version` key, which any problem or result may have.

use super::{number::Number, pairs::Pairs};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de::Error};
use serde_json::value::RawValue;
use std::borrow::Cow;

/// The newest format that this release reads, and the one that it writes.
const CURRENT: i64 = 1;

/// A format version that this release reads.
#[derive(Clone, Copy, Debug)]
pub struct Version;

impl Version {
    fn new(Number(version): Number) -> Result<Version, String> {
        match version {
            _ if version > CURRENT => Err(format!(
                "this file is in format version {version}, and this release reads up to version {CURRENT}; it needs a newer release"
            )),
            _ if version < 1 => Err(format!("there is no format version {version}; the first is 1")),
            _ => Ok(Version),
        }
    }

    /// What is wrong with an object's version. A later format may have keys that fail before this one is reached.
    pub fn fault(text: &str) -> Option<String> {
        let Pairs(keys) = serde_json::from_str::<Pairs<&RawValue>>(text).ok()?;
        let (_, value) = keys.iter().find(|(key, _)| key.eq_ignore_ascii_case("Version"))?;
        Version::new(serde_json::from_str(value.get()).ok()?).err()
    }
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Version, D::Error> {
        Version::new(Number::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

impl JsonSchema for Version {
    fn schema_name() -> Cow<'static, str> {
        "Version".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "integer", "minimum": 1, "maximum": CURRENT, "description": "The format's version. The default is 1."})
    }
}
