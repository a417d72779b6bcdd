//! Reads integers of any length, up to [`Int::MAX_DIGITS`].

use crate::{Error, Int};
use std::str::FromStr;

impl FromStr for Int {
    type Err = Error;

    /// Reads decimal digits, with an optional sign.
    fn from_str(text: &str) -> Result<Int, Error> {
        if let Ok(n) = text.parse::<i64>() {
            return Ok(n.into());
        }
        let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
        let refusal = || Error::NotAnInteger(text.chars().take(40).collect());
        if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(refusal());
        }
        if digits.len() > Int::MAX_DIGITS {
            return Err(Error::TooManyDigits(digits.len()));
        }
        text.parse().map(Int::from_big).map_err(|_| refusal())
    }
}
