//! Arithmetic on affine terms for the solver's own use, with no copies on the way.

use super::Term;
use crate::Int;
use std::cmp::Ordering;

impl Term {
    /// `p·a + q·b`.
    pub(crate) fn combined(p: &Int, a: &Term, q: &Int, b: &Term) -> Term {
        debug_assert!(a.ops.is_empty() && b.ops.is_empty());
        let mut sum = Term::from(p * &a.constant + q * &b.constant);
        let (mut left, mut right) = (a.vars(), b.vars());
        while let ([(x, c), after_left @ ..], [(y, d), after_right @ ..]) = (left, right) {
            let (var, coefficient, rests) = match x.cmp(y) {
                Ordering::Less => (x, p * c, (after_left, right)),
                Ordering::Equal => (x, p * c + q * d, (after_left, after_right)),
                Ordering::Greater => (y, q * d, (left, after_right)),
            };
            sum.push_var(*var, coefficient);
            (left, right) = rests;
        }
        left.iter().for_each(|(var, c)| sum.push_var(*var, p * c));
        right.iter().for_each(|(var, d)| sum.push_var(*var, q * d));
        sum
    }

    /// The gcd of the variables' coefficients, which is 0 if there are none.
    pub(crate) fn content(&self) -> Int {
        if self.vars.iter().any(|(_, a)| matches!(a.to_i64(), Some(1 | -1))) {
            return Int::ONE;
        }
        self.vars.iter().fold(Int::ZERO, |gcd, (_, a)| gcd.gcd(a))
    }

    /// The term over a positive common divisor of its coefficients, with the constant rounded down.
    pub(crate) fn divided(mut self, divisor: &Int) -> Term {
        for number in self.vars.iter_mut().map(|(_, a)| a).chain([&mut self.constant]) {
            *number = number.quotient(divisor);
        }
        self
    }

    #[inline]
    pub(crate) fn add_constant(&mut self, amount: &Int) {
        self.constant += amount;
    }
}
