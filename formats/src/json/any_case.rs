//! Reads a struct's keys in any letter case: `"perm"` reaches the derived code as `"Perm"`.

use serde::de::{DeserializeSeed, Deserializer, Error, IntoDeserializer, MapAccess, Visitor};
use std::fmt;

/// Implements `Deserialize` for structs derived with `remote = "Self"`. A `strict` one refuses unknown
/// keys; an `open` one skips them. `written` ones get `Serialize` too.
macro_rules! any_case {
    (strict $($Type:ident),*) => { $(any_case!(@read $Type, true);)* };
    (open $($Type:ident),*) => { $(any_case!(@read $Type, false);)* };
    (written $($Type:ident),*) => {$(
        impl serde::Serialize for $Type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                $Type::serialize(self, serializer)
            }
        }
    )*};
    (@read $Type:ident, $strict:expr) => {
        impl<'de> serde::Deserialize<'de> for $Type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $Type::deserialize(crate::json::AnyCase::new(deserializer, $strict))
            }
        }
    };
}
pub(crate) use any_case;

/// Wraps in turn the deserializer, the struct's visitor, its map, and the seed of each key.
pub struct AnyCase<T> {
    inner: T,
    fields: &'static [&'static str],
    strict: bool,
}

impl<T> AnyCase<T> {
    pub fn new(inner: T, strict: bool) -> AnyCase<T> {
        AnyCase { inner, fields: &[], strict }
    }
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for AnyCase<D> {
    type Error = D::Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.inner.deserialize_map(AnyCase { inner: visitor, fields, strict: self.strict })
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.inner.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

impl<'de, V: Visitor<'de>> Visitor<'de> for AnyCase<V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    #[inline(never)]
    fn visit_map<M: MapAccess<'de>>(self, map: M) -> Result<V::Value, M::Error> {
        self.inner.visit_map(AnyCase { inner: map, fields: self.fields, strict: self.strict })
    }
}

impl<'de, M: MapAccess<'de>> MapAccess<'de> for AnyCase<M> {
    type Error = M::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, M::Error> {
        self.inner.next_key_seed(Key(AnyCase { inner: seed, fields: self.fields, strict: self.strict }))
    }

    // A struct with all its values' readers inlined takes the compiler seconds.
    #[inline(never)]
    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, M::Error> {
        self.inner.next_value_seed(seed)
    }
}

struct Key<K>(AnyCase<K>);

impl<'de, K: DeserializeSeed<'de>> DeserializeSeed<'de> for Key<K> {
    type Value = K::Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<K::Value, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<'de, K: DeserializeSeed<'de>> Visitor<'de> for Key<K> {
    type Value = K::Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E: Error>(self, key: &str) -> Result<K::Value, E> {
        let AnyCase { inner, fields, strict } = self.0;
        let is_named = |field: &&&str| field.len() == key.len() && (**field == key || field.eq_ignore_ascii_case(key));
        match fields.iter().find(is_named) {
            None if strict => Err(E::custom(omega::Names::unknown("key", key, fields.iter().copied()))),
            field => inner.deserialize(field.map_or(key, |field| field).into_deserializer()),
        }
    }
}
