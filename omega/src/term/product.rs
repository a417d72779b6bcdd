//! Products of terms, and division by a term.
//!
//! `(i + 1)·n` is kept as it was written, and the solver multiplies it out. A constant factor or divisor never makes
//! such an operation, so putting 24 in the place of `n` leaves the affine `24i + 24`.

use super::{Op, Term};
use crate::Int;

/// Longer constants are not multiplied together, since each level of a tower of squares doubles their length.
const MAX_FOLDED_BITS: u64 = 1 << 16;

/// Which way a quotient is rounded. The ways agree where the divisor is positive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Rounding {
    /// Down, so the remainder has the divisor's sign: Python's `//` and `%`.
    Down,
    /// So that the remainder is never negative: SMT-LIB's `div` and `mod`.
    Euclid,
}

impl Term {
    /// The product with any term. For a constant factor, `*` does the same.
    ///
    /// ```
    /// # #[cfg(feature = "sat")] {
    /// use omega::{Solver, Validity, Var};
    ///
    /// let [i, j, n] = [0, 1, 2].map(Var::at);
    /// let (row, column) = (i.times(n) + j).div_mod(n);
    /// let is_recovered = row.equals(i).and(column.equals(j));
    /// let is_in_row = j.at_least(0).and(j.less_than(n));
    /// assert_eq!(Solver::default().implies(&is_in_row, &is_recovered), Validity::Holds);
    /// # }
    /// ```
    pub fn times(&self, factor: impl Into<Term>) -> Term {
        Term::product(self.clone(), factor.into())
    }

    /// The quotient by any term, rounded down, and the remainder. Where the divisor is 0 they are 0 and the dividend.
    pub fn div_mod(&self, divisor: impl Into<Term>) -> (Term, Term) {
        self.div_mod_rounding(divisor, Rounding::Down)
    }

    /// As [`Term::div_mod`], rounding this way.
    ///
    /// ```
    /// use omega::{Rounding, Term};
    ///
    /// assert_eq!(Term::from(7).div_mod_rounding(-2, Rounding::Down), ((-4).into(), (-1).into()));
    /// assert_eq!(Term::from(7).div_mod_rounding(-2, Rounding::Euclid), ((-3).into(), 1.into()));
    /// ```
    pub fn div_mod_rounding(&self, divisor: impl Into<Term>, rounding: Rounding) -> (Term, Term) {
        let divisor = divisor.into();
        (self.clone().quotient_by(divisor.clone(), rounding), self.clone().remainder_by(divisor, rounding))
    }

    pub(crate) fn product(left: Term, right: Term) -> Term {
        match (left.as_constant(), right.as_constant()) {
            (Some(a), Some(b)) if a.bits().min(b.bits()) > MAX_FOLDED_BITS => Term::of(Op::TooDeep),
            (Some(factor), _) => right * factor,
            (_, Some(factor)) => left * factor,
            _ => Term::of(Op::Product(left, right)),
        }
    }

    pub(crate) fn quotient_by(self, divisor: Term, rounding: Rounding) -> Term {
        match (divisor.as_constant().map(|by| (by.signum(), by.abs())), rounding) {
            (None, _) => Term::of(Op::Quotient(self, divisor, rounding)),
            (Some((0, _)), _) => Term::ZERO,
            (Some((sign, size)), Rounding::Down) => (self * sign).floor_by(size),
            (Some((sign, size)), Rounding::Euclid) => self.floor_by(size) * sign,
        }
    }

    pub(crate) fn remainder_by(self, divisor: Term, rounding: Rounding) -> Term {
        match (divisor.as_constant().map(|by| (by.signum(), by.abs())), rounding) {
            (None, _) => Term::of(Op::Remainder(self, divisor, rounding)),
            (Some((0, _)), _) => self,
            (Some((sign, size)), Rounding::Down) => (self * sign).mod_by(size) * sign,
            (Some((_, size)), Rounding::Euclid) => self.mod_by(size),
        }
    }
}

impl super::Var {
    /// See [`Term::times`].
    pub fn times(&self, factor: impl Into<Term>) -> Term {
        Term::product(self.into(), factor.into())
    }

    /// See [`Term::div_mod`].
    pub fn div_mod(&self, divisor: impl Into<Term>) -> (Term, Term) {
        Term::from(self).div_mod(divisor)
    }
}

impl Rounding {
    pub(crate) fn quotient(self, dividend: &Int, divisor: &Int) -> Int {
        let quotient = match self {
            Rounding::Down => dividend.div_floor(divisor),
            Rounding::Euclid => dividend.div_floor(&divisor.abs()).map(|size| size * Int::from(divisor.signum())),
        };
        quotient.unwrap_or_default()
    }
}
