//! The keys that tell one kind of problem or result from another.

use crate::json::{Name, any_case};
use serde::{Deserialize, de::IgnoredAny};

#[derive(Default, Deserialize)]
#[serde(remote = "Self", rename_all = "PascalCase")]
pub struct Marks {
    pub name: Option<Name>,
    #[serde(default, deserialize_with = "is_present")]
    pub vars: bool,
    #[serde(default, deserialize_with = "is_present")]
    pub ops: bool,
    #[serde(default, deserialize_with = "is_present")]
    pub status: bool,
    #[serde(default, deserialize_with = "is_present")]
    pub projection: bool,
    #[serde(default, deserialize_with = "is_present")]
    pub legal: bool,
    #[serde(default, deserialize_with = "is_present")]
    pub results: bool,
    #[serde(default, deserialize_with = "is_present")]
    pub directions: bool,
    #[serde(default, deserialize_with = "is_present")]
    pub holds: bool,
    #[serde(default, deserialize_with = "is_present")]
    pub basis: bool,
    #[serde(default, deserialize_with = "is_present")]
    pub nest: bool,
    #[serde(default, deserialize_with = "is_present")]
    pub program: bool,
    #[serde(default, deserialize_with = "is_present")]
    pub isl: bool,
}
any_case!(open Marks);

impl Marks {
    pub fn has_loops(&self) -> bool {
        self.nest || self.program || self.isl
    }
}

fn is_present<'de, D: serde::Deserializer<'de>>(value: D) -> Result<bool, D::Error> {
    IgnoredAny::deserialize(value).map(|_| true)
}
