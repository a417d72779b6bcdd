//! Reads the assumptions that a legal verdict prints, as its user would, and says which inputs meet them.
//!
//! A condition on sizes is taken at its word: where `m <= 16` holds, the program must be right even if a subscript does
//! leave its row. An assumption that is not known here is an error, so that none can excuse a run unseen.

use crate::language::Var;
use crate::run::{self, Events, Input};

/// Every run meets these: the arrays are apart, the data are integers, and `x` holds subscripts that fit. Nothing
/// calls the function from a region and the device holds nothing of its own. Where a region
/// calls an orphaned construct, its own verdict must answer for the arguments and for what else its threads do.
const ALWAYS_MET: [&str; 8] = [
    "with the same arguments, and nothing else that they do conflicts with it",
    "only the regions of this file call its function",
    "what the device holds from elsewhere agrees with the host",
    "has its plain value afterwards",
    "different pointers do not overlap",
    "may happen in any order",
    "stays in the section of its",
    "partial tiles run",
];

/// A plain run has no device, so [`is_broken_on_device`] tests this one.
const ON_DEVICE: &str = "` is on the device";

/// The caller meets this one by not looking: see [`is_unread`].
const UNREAD: &str = "nothing outside the function reads what the construct leaves in ";

/// C's binary operators, from the loosest to the tightest.
const LEVELS: [&[&str]; 6] = [&["||"], &["&&"], &["==", "!="], &["<=", ">=", "<", ">"], &["+", "-"], &["*", "/", "%"]];

/// Whether a plain run on this input meets an assumption.
pub fn is_met(assumption: &str, input: Input, plain: &Events) -> Result<bool, String> {
    if let Some((condition, _)) = assumption.split_once(", so that ") {
        let mut parser = Parser { rest: condition, input };
        let value = parser.expression(0).filter(|_| parser.rest.is_empty());
        value.map(|it| it != 0).ok_or_else(|| format!("`{condition}` is no condition on the sizes"))
    } else if assumption.ends_with("stays in its row") {
        Ok(!plain.left_row)
    } else if assumption.ends_with("does not wrap round") {
        Ok(!plain.wrapped)
    } else if assumption.ends_with(ON_DEVICE)
        || assumption.starts_with(UNREAD)
        || ALWAYS_MET.iter().any(|it| assumption.contains(it))
    {
        Ok(true)
    } else {
        Err(format!("the oracle does not know the assumption \"{assumption}\""))
    }
}

/// Whether a run left the section of the very array that an assumption takes to be on the device.
pub fn is_broken_on_device(assumption: &str, run: &Events) -> bool {
    let Some(access) = assumption.strip_suffix(ON_DEVICE) else { return false };
    let named = access.split(|it: char| !it.is_alphanumeric()).find(|it| !it.is_empty()).unwrap_or_default();
    run.unmapped.iter().any(|it| it.to_string() == named || named == Var::Row.to_string())
}

/// Whether an assumption says that the caller does not look at this array afterwards.
pub fn is_unread(assumption: &str, array: Var) -> bool {
    assumption.strip_prefix(UNREAD).is_some_and(|it| it == format!("`{array}`"))
}

struct Parser<'a> {
    rest: &'a str,
    input: Input,
}

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn expression(&mut self, level: usize) -> Option<i64> {
        let Some(operators) = LEVELS.get(level) else { return self.operand() };
        let mut left = self.expression(level + 1)?;
        while let Some(&operator) = operators.iter().find(|it| self.eat(it)) {
            let right = self.expression(level + 1)?;
            left = match operator {
                "||" => (left != 0 || right != 0).into(),
                "&&" => (left != 0 && right != 0).into(),
                "==" => (left == right).into(),
                "!=" => (left != right).into(),
                "<=" => (left <= right).into(),
                ">=" => (left >= right).into(),
                "<" => (left < right).into(),
                ">" => (left > right).into(),
                "+" => left + right,
                "-" => left - right,
                "*" => left * right,
                "/" => left.checked_div(right)?,
                _ => left.checked_rem(right)?,
            };
        }
        Some(left)
    }

    fn operand(&mut self) -> Option<i64> {
        if self.eat("(") {
            self.expression(0).filter(|_| self.eat(")"))
        } else if self.eat("-") {
            Some(-self.operand()?)
        } else if self.eat("!") {
            Some((self.operand()? == 0).into())
        } else if let Some(size) = ["n", "m", "k"].iter().position(|it| self.eat(it)) {
            Some(self.input.sizes[size])
        } else if self.eat("x[") {
            let index = self.expression(0).filter(|_| self.eat("]"))?;
            Some(run::input(self.input.data, Var::X, index))
        } else {
            let digits = self.rest.split(|it: char| !it.is_ascii_digit()).next()?;
            self.eat(digits);
            digits.parse().ok()
        }
    }
}
