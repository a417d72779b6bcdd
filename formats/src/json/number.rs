//! Integers, read from their JSON text so that none passes through a float.
//!
//! `4`, `"4"`, `4.0` and `0.4e1` are all 4. `4.0000000000000000001` is an error, though a float would be 4.

use omega::Int;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;
use std::borrow::Cow;

/// An integer of any length.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Number(pub Int);

/// An integer that must fit `T`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct Word<T = i64>(pub T);

/// Text in the notation of terms and conditions. A JSON integer or Boolean stands for its own spelling.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Text(pub String);

/// A problem's name, a string or a number, which its result repeats.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct Name(Box<RawValue>);

fn integer(raw: &str) -> Result<Int, String> {
    if let Ok(n) = raw.parse::<i64>() {
        return Ok(n.into());
    }
    let refusal = || {
        format!(
            "expected an integer, found {}",
            raw.split_whitespace().flat_map(str::chars).take(40).collect::<String>()
        )
    };
    let text = raw.trim_matches('"').trim();
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let shift = i64::from(exponent.parse::<i32>().map_err(|_| refusal())?) - fraction.len() as i64;
    if !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(refusal());
    }
    let digits = format!("{whole}{fraction}");
    if shift > Int::MAX_DIGITS as i64 {
        return Err(omega::Error::TooManyDigits(digits.len() + shift as usize).to_string());
    }
    let significant = digits.trim_end_matches('0');
    if significant.len() < digits.len() && matches!(significant, "" | "-" | "+") {
        return Ok(Int::ZERO);
    }
    let zeros = usize::try_from(shift + (digits.len() - significant.len()) as i64).map_err(|_| refusal())?;
    let length = significant.trim_start_matches(['-', '+']).len() + zeros;
    match significant.parse::<Int>() {
        Ok(_) if length > Int::MAX_DIGITS => Err(omega::Error::TooManyDigits(length).to_string()),
        Ok(significant) => Ok(significant * power_of_ten(zeros)),
        Err(error @ omega::Error::TooManyDigits(_)) => Err(error.to_string()),
        Err(_) => Err(refusal()),
    }
}

fn power_of_ten(exponent: usize) -> Int {
    let root = if exponent > 1 { power_of_ten(exponent / 2) } else { Int::ONE };
    &root * &root * if exponent % 2 == 1 { 10 } else { 1 }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Number, D::Error> {
        integer(<&RawValue>::deserialize(deserializer)?.get()).map(Number).map_err(D::Error::custom)
    }
}

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.to_i64() {
            Some(n) => serializer.serialize_i64(n),
            None => RawValue::from_string(self.0.to_string()).map_err(serde::ser::Error::custom)?.serialize(serializer),
        }
    }
}

impl From<Number> for Int {
    fn from(number: Number) -> Int {
        number.0
    }
}

impl Number {
    pub fn list(values: &[Int]) -> Vec<Number> {
        values.iter().cloned().map(Number).collect()
    }

    pub fn values(numbers: &[Number]) -> Vec<Int> {
        numbers.iter().map(|number| number.0.clone()).collect()
    }
}

impl<'de, T: TryFrom<i64>> Deserialize<'de> for Word<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Word<T>, D::Error> {
        let Number(n) = Number::deserialize(deserializer)?;
        let small = n.to_i64().ok_or_else(|| D::Error::custom("this number must fit 64 bits"))?;
        small.try_into().map(Word).map_err(|_| D::Error::custom(format!("{small} is negative or too large here")))
    }
}

impl<T: Copy> Word<T> {
    pub fn list(values: &[T]) -> Vec<Word<T>> {
        values.iter().copied().map(Word).collect()
    }

    pub fn values(words: &[Word<T>]) -> Vec<T> {
        words.iter().map(|word| word.0).collect()
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Text, D::Error> {
        let raw = <&RawValue>::deserialize(deserializer)?.get();
        match raw.bytes().next() {
            Some(b'"') if !raw.contains('\\') => Ok(raw[1..raw.len() - 1].into()),
            Some(b'"') => serde_json::from_str(raw).map_err(|_| "the text has a broken escape".into()),
            Some(b't' | b'f') => Ok(raw.into()),
            Some(b'-' | b'0'..=b'9') => integer(raw).map(|n| n.to_string()),
            _ => Err("expected an expression in quotes".into()),
        }
        .map(Text)
        .map_err(D::Error::custom)
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Name, D::Error> {
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        if raw.get().starts_with(['[', '{']) {
            Err(D::Error::custom("expected a string or a number"))
        } else {
            Ok(Name(raw))
        }
    }
}

impl Name {
    pub fn new(text: &str) -> serde_json::Result<Name> {
        serde_json::value::to_raw_value(text).map(Name)
    }

    /// The name without quotes or escapes.
    pub fn plain(&self) -> String {
        serde_json::from_str(self.0.get()).unwrap_or_else(|_| self.0.get().to_owned())
    }

    /// What text output starts with: `name: `, or nothing.
    pub fn prefix(name: &Option<Name>) -> String {
        name.as_ref().map_or(String::new(), |name| name.plain().replace('\n', "\\n") + ": ")
    }
}

impl JsonSchema for Number {
    fn schema_name() -> Cow<'static, str> {
        "Integer".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["integer", "string"], "pattern": "^[-+]?[0-9]+$", "description": "An integer of any length."})
    }
}

impl JsonSchema for Text {
    fn schema_name() -> Cow<'static, str> {
        "Expression".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "integer", "boolean"], "description": "A term or a condition, such as `0 <= i < N`."})
    }
}

#[cfg(test)]
mod tests {
    use super::integer;

    #[test]
    fn only_whole_numbers_are_read_and_exactly() {
        let read = [
            ("4.0", "4"),
            ("\"4\"", "4"),
            ("0.4e1", "4"),
            ("-1200e-2", "-12"),
            ("-0.0", "0"),
            ("1E+20", "100000000000000000000"),
            ("9007199254740993.0", "9007199254740993"),
        ];
        for (raw, value) in read {
            assert_eq!(integer(raw).unwrap().to_string(), value);
        }
        for raw in [
            "4.5",
            "4.0000000000000000001",
            "1e-1",
            "\"\"",
            "\"e5\"",
            "\"1_0\"",
            "true",
            "null",
            "[1]",
            "1e999999999",
            "1e99999999999",
        ] {
            assert!(integer(raw).is_err(), "{raw}");
        }
    }
}
