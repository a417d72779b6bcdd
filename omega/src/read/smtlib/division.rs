//! `div` and `mod` by a term that may be 0.
//!
//! The standard lets `(div x 0)` be any function of `x`, and `(mod x 0)` another. So `(div x n)` is `n = 0 ? z : ediv(x, n)`
//! for a new variable `z`. Two such variables must agree where both divisors are 0 and the dividends are equal.

use super::builder::{Builder, OPERATION, weight};
use crate::{Formula, Int, Op, Rounding, Term, Var};

/// A division, and its value where the divisor is 0.
#[derive(Clone, Debug)]
pub(super) struct ByZero {
    is_remainder: bool,
    dividend: Term,
    divisor: Term,
    value: Term,
}

impl ByZero {
    /// The same in constants, at a point where the divisor is 0.
    pub fn at(&self, point: &[Int]) -> Option<ByZero> {
        let [dividend, divisor, value] =
            [&self.dividend, &self.divisor, &self.value].map(|it| it.evaluate(point).map(Term::from));
        Some(ByZero { dividend: dividend?, divisor: divisor.filter(|it| *it == Term::ZERO)?, value: value?, ..*self })
    }
}

impl Builder {
    pub fn divide(&mut self, dividend: Term, divisor: Term, is_remainder: bool) -> Result<Term, String> {
        let is_zero = divisor.equals(0);
        let by_zero = if is_zero == Formula::Const(false) {
            Term::ZERO
        } else {
            self.by_zero(&dividend, &divisor, is_remainder)?
        };
        let divide = if is_remainder { Term::remainder_by } else { Term::quotient_by };
        Ok(Term::select(is_zero, by_zero, divide(dividend, divisor, Rounding::Euclid)))
    }

    fn by_zero(&mut self, dividend: &Term, divisor: &Term, is_remainder: bool) -> Result<Term, String> {
        if dividend.var_count().max(divisor.var_count()) > Var::FIRST_BOUND {
            return Ok(Term::of(Op::ByZero(dividend.clone(), is_remainder)));
        }
        self.spend(self.divisions.len() + 4 * (weight(dividend) + weight(divisor)))?;
        let divisions = self.divisions.clone();
        let alike = || divisions.iter().filter(|other| other.is_remainder == is_remainder);
        match alike().find(|other| other.dividend == *dividend && other.divisor == *divisor) {
            Some(known) => return Ok(known.value.clone()),
            // No assertion has this one, so any value completes the model.
            None if self.is_evaluating => return Ok(Term::ZERO),
            None => {}
        }
        let value = Term::from(self.fresh());
        for other in alike() {
            self.spend(
                4 * OPERATION + weight(dividend) + weight(divisor) + weight(&other.dividend) + weight(&other.divisor),
            )?;
            let clash = [divisor.equals(0), other.divisor.equals(0), dividend.equals(&other.dividend)];
            self.definitions.push(Formula::all(clash).implies(value.equals(&other.value)));
        }
        drop(divisions);
        let division =
            ByZero { is_remainder, dividend: dividend.clone(), divisor: divisor.clone(), value: value.clone() };
        std::sync::Arc::make_mut(&mut self.divisions).push(division);
        Ok(value)
    }
}
