//! An object whose keys are the author's names: they keep their case and order, and may not repeat.

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::{collections::BTreeMap, fmt, marker::PhantomData};

#[derive(Clone, Debug, PartialEq, JsonSchema)]
#[schemars(inline)]
pub struct Pairs<V>(#[schemars(with = "BTreeMap<String, V>")] pub Vec<(String, V)>);

impl<V> Default for Pairs<V> {
    fn default() -> Pairs<V> {
        Pairs(Vec::new())
    }
}

impl<V> Pairs<V> {
    /// The values of exactly these names, in their order.
    pub fn select<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Result<Vec<&V>, String> {
        let names: Vec<&str> = names.into_iter().collect();
        let mut values: rustc_hash::FxHashMap<&str, &V> =
            self.0.iter().map(|(name, value)| (name.as_str(), value)).collect();
        let selected: Vec<_> =
            names.iter().map(|name| values.remove(name).ok_or_else(|| format!("`{name}` has no value"))).collect();
        match values.into_keys().min() {
            Some(extra) => Err(omega::Names::unknown("name", extra, names)),
            None => selected.into_iter().collect(),
        }
    }
}

impl<K: Into<String>, V> FromIterator<(K, V)> for Pairs<V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Pairs<V> {
        Pairs(pairs.into_iter().map(|(name, value)| (name.into(), value)).collect())
    }
}

impl<V: Serialize> Serialize for Pairs<V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

impl<'de, V: Deserialize<'de>> Deserialize<'de> for Pairs<V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Pairs<V>, D::Error> {
        deserializer.deserialize_map(Entries(PhantomData))
    }
}

struct Entries<V>(PhantomData<V>);

impl<'de, V: Deserialize<'de>> Visitor<'de> for Entries<V> {
    type Value = Pairs<V>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object that maps names to values")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Pairs<V>, M::Error> {
        let pairs: Vec<(String, V)> = std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>()?;
        let mut seen = FxHashSet::default();
        if let Some((name, _)) = pairs.iter().find(|(name, _)| !seen.insert(name)) {
            return Err(M::Error::custom(format!("`{name}` appears twice")));
        }
        Ok(Pairs(pairs))
    }
}
