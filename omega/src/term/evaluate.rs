//! Plain evaluation, which every model and witness must pass. It shares nothing with the search.
//!
//! At `i = -1`, `floor(i / 4)` is -1 and `i mod 4` is 3: division rounds down, not towards zero.

use super::{Formula, Memo, Op, Shared, Term};
use crate::Int;

/// Sixty shared squarings would otherwise fill the memory.
const MAX_PRODUCT_BITS: u64 = 1 << 20;

struct Evaluator<'a> {
    point: &'a [Int],
    values: Memo<Op, Int>,
    /// For each list, whether some part is false, and whether some part is true.
    truths: [Memo<Vec<Formula>, bool>; 2],
}

impl Term {
    /// The value where variable `k` is `point[k]`. `None` if the point is too short, if the term is too deep or has
    /// a quantifier, or if a product passes 2^20 bits.
    #[inline]
    pub fn evaluate(&self, point: &[Int]) -> Option<Int> {
        self.in_words(point).map(Int::from).or_else(|| Evaluator::at(point).term(self))
    }

    /// The value of a small term of sums and divisions, if all numbers fit 64 bits. That is nearly every term.
    #[inline]
    fn in_words(&self, point: &[Int]) -> Option<i64> {
        let mut sum = self.constant.to_i64()?;
        for (var, coefficient) in &self.vars {
            sum = sum.checked_add(coefficient.to_i64()?.checked_mul(point.get(var.index())?.to_i64()?)?)?;
        }
        for (op, coefficient) in &self.ops {
            sum = sum.checked_add(coefficient.to_i64()?.checked_mul(op_in_words(op, point)?)?)?;
        }
        Some(sum)
    }
}

fn op_in_words(op: &Shared<Op>, point: &[Int]) -> Option<i64> {
    // The divisor is positive, so Euclid's division rounds down.
    match &**op {
        _ if op.is_worth_a_memo() => None,
        Op::Floor(term, divisor) => term.in_words(point)?.checked_div_euclid(divisor.to_i64()?),
        Op::Mod(term, divisor) => term.in_words(point)?.checked_rem_euclid(divisor.to_i64()?),
        _ => None,
    }
}

impl Formula {
    /// Whether this holds where variable `k` is `point[k]`. See [`Term::evaluate`].
    #[inline]
    pub fn evaluate(&self, point: &[Int]) -> Option<bool> {
        Evaluator::at(point).formula(self)
    }

    /// Whether all hold. Parts that they share are evaluated once.
    pub(crate) fn all_hold<'a>(formulas: impl IntoIterator<Item = &'a Formula>, point: &[Int]) -> bool {
        let mut evaluator = Evaluator::at(point);
        formulas.into_iter().all(|formula| evaluator.formula(formula) == Some(true))
    }
}

impl<'a> Evaluator<'a> {
    #[inline]
    fn at(point: &'a [Int]) -> Evaluator<'a> {
        Evaluator { point, values: Memo::default(), truths: Default::default() }
    }

    #[inline]
    fn term(&mut self, term: &Term) -> Option<Int> {
        if let Some(value) = term.in_words(self.point) {
            return Some(value.into());
        }
        let mut sum = term.constant.clone();
        for (var, coefficient) in &term.vars {
            sum += coefficient * self.point.get(var.index())?;
        }
        for (op, coefficient) in &term.ops {
            sum += coefficient * self.op(op)?;
        }
        Some(sum)
    }

    fn op(&mut self, op: &Shared<Op>) -> Option<Int> {
        if let Some(known) = self.values.get(op) {
            return Some(known);
        }
        let value = match &**op {
            Op::Floor(term, divisor) => self.term(term)?.div_floor(divisor)?,
            Op::Mod(term, divisor) => self.term(term)?.mod_floor(divisor)?,
            Op::Min(terms) => self.terms(terms)?.into_iter().min()?,
            Op::Max(terms) => self.terms(terms)?.into_iter().max()?,
            Op::Select(condition, then, otherwise) => {
                let chosen = if self.formula(condition)? { then } else { otherwise };
                self.term(chosen)?
            }
            Op::Product(left, right) => {
                Some(self.term(left)? * self.term(right)?).filter(|product| product.bits() <= MAX_PRODUCT_BITS)?
            }
            Op::Quotient(dividend, divisor, rounding) | Op::Remainder(dividend, divisor, rounding) => {
                let (dividend, divisor) = (self.term(dividend)?, self.term(divisor)?);
                let quotient = rounding.quotient(&dividend, &divisor);
                if matches!(**op, Op::Quotient(..)) { quotient } else { dividend - quotient * divisor }
            }
            Op::Exists(..) | Op::ByZero(..) | Op::TooDeep => return None,
        };
        Some(self.values.keep(op, value))
    }

    fn terms(&mut self, terms: &[Term]) -> Option<Vec<Int>> {
        terms.iter().map(|term| self.term(term)).collect()
    }

    fn formula(&mut self, formula: &Formula) -> Option<bool> {
        match formula {
            Formula::Const(holds) => Some(*holds),
            Formula::Ge(term) => Some(self.term(term)? >= 0),
            Formula::Eq(term) => Some(self.term(term)?.is_zero()),
            Formula::Not(inner) => Some(!self.formula(inner)?),
            Formula::And(parts) => self.some_part_is(false, parts).map(|fails| !fails),
            Formula::Or(parts) => self.some_part_is(true, parts),
        }
    }

    fn some_part_is(&mut self, decisive: bool, parts: &Shared<Vec<Formula>>) -> Option<bool> {
        if let Some(known) = self.truths[usize::from(decisive)].get(parts) {
            return Some(known);
        }
        for part in parts.iter() {
            if self.formula(part)? == decisive {
                return Some(self.truths[usize::from(decisive)].keep(parts, true));
            }
        }
        Some(self.truths[usize::from(decisive)].keep(parts, false))
    }
}
