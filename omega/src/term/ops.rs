//! `+`, `-` and `*` on variables and terms, so that `11 * x + 13 * y - 27` is a [`Term`].

use super::{Term, Var};
use crate::Int;
use std::iter::Sum;
use std::ops::{Add, Mul, Neg, Sub};

impl From<Var> for Term {
    #[inline]
    fn from(var: Var) -> Term {
        let mut term = Term::ZERO;
        term.push_var(var, Int::ONE);
        term
    }
}

impl From<&Var> for Term {
    #[inline]
    fn from(var: &Var) -> Term {
        Term::from(*var)
    }
}

impl From<&Term> for Term {
    fn from(term: &Term) -> Term {
        term.clone()
    }
}

macro_rules! constants {
    ($($Number:ty)*) => {$(
        impl From<$Number> for Term {
            #[inline]
            fn from(n: $Number) -> Term {
                Term { constant: n.into(), ..Term::default() }
            }
        }
    )*};
}
constants!(i32 i64 i128 u32 u64 usize Int &Int);

impl Term {
    fn plus(mut self, other: Term) -> Term {
        self.absorb(other);
        self.tidy();
        self
    }

    /// Adds a term, leaving the parts out of order until [`Term::tidy`].
    #[inline]
    pub(crate) fn absorb(&mut self, mut other: Term) {
        if self.vars.is_empty() {
            std::mem::swap(&mut self.vars, &mut other.vars);
        }
        other.vars.iter_mut().for_each(|(var, coefficient)| self.vars.push((*var, std::mem::take(coefficient))));
        if self.ops.is_empty() {
            std::mem::swap(&mut self.ops, &mut other.ops);
        } else {
            self.ops.append(&mut other.ops);
        }
        self.constant += &other.constant;
    }

    #[inline]
    pub(crate) fn negate(&mut self) {
        self.vars.iter_mut().for_each(|(_, a)| *a = -&*a);
        self.ops.iter_mut().for_each(|(_, a)| *a = -&*a);
        self.constant = -&self.constant;
    }

    fn scaled(mut self, factor: &Int) -> Term {
        if factor.is_zero() {
            return Term::default();
        }
        let coefficients = self.vars.iter_mut().map(|(_, a)| a).chain(self.ops.iter_mut().map(|(_, a)| a));
        coefficients.chain([&mut self.constant]).for_each(|number| *number *= factor);
        self
    }
}

impl<T: Into<Term>> Sum<T> for Term {
    fn sum<I: Iterator<Item = T>>(terms: I) -> Term {
        let mut sum = Term::default();
        terms.for_each(|term| sum.absorb(term.into()));
        sum.tidy();
        sum
    }
}

macro_rules! operators {
    ($($Left:ty),*) => {$(
        impl<T: Into<Term>> Add<T> for $Left {
            type Output = Term;
            fn add(self, other: T) -> Term {
                Term::from(self).plus(other.into())
            }
        }

        impl<T: Into<Term>> Sub<T> for $Left {
            type Output = Term;
            fn sub(self, other: T) -> Term {
                self.add(other.into().neg())
            }
        }

        impl Neg for $Left {
            type Output = Term;
            fn neg(self) -> Term {
                let mut term = Term::from(self);
                term.negate();
                term
            }
        }

        impl<T: Into<Int>> Mul<T> for $Left {
            type Output = Term;
            fn mul(self, factor: T) -> Term {
                Term::from(self).scaled(&factor.into())
            }
        }

        impl Mul<$Left> for i64 {
            type Output = Term;
            fn mul(self, term: $Left) -> Term {
                term.mul(self)
            }
        }
    )*};
}
operators!(Var, Term, &Term);
