//! Machine integers as exact terms with bounds.
//!
//! Sums and products wrap alike wherever they wrap, so they are computed exactly, and only what looks at their size must know
//! that they fit: a comparison, a division, an address. Most bounds show that at once. Where they do not, the value carries a
//! *hazard*. The bounds also spare cases: `x / 4` truncates, and is `floor(x / 4)` if `x` is not negative.

use super::Lowering;
use omega::{Formula, Int, Term};
use std::collections::BTreeSet;

/// What a value or a condition rests on.
#[derive(Clone, Debug, Default)]
pub struct Basis {
    /// Positions in [`Lowering::hazards`].
    pub hazards: BTreeSet<usize>,
    /// Whether it depends on sizes or data that were not given.
    pub is_open: bool,
    /// Whether it has a factor that no stride is as large as. Such a hash is meant to wrap.
    pub is_hashed: bool,
}

#[derive(Clone, Debug)]
pub struct Integer {
    pub term: Term,
    pub least: Int,
    pub most: Int,
    pub basis: Basis,
}

#[derive(Clone, Debug, Default)]
pub struct Truth {
    pub formula: Formula,
    pub basis: Basis,
}

impl Basis {
    pub fn and(&self, other: &Basis) -> Basis {
        let (is_open, is_hashed) = (self.is_open || other.is_open, self.is_hashed || other.is_hashed);
        Basis { hazards: &self.hazards | &other.hazards, is_open, is_hashed }
    }
}

pub fn power_of_two(exponent: u32) -> Int {
    (1_u128 << exponent).into()
}

fn is_multiplier(factor: &Int) -> bool {
    factor.abs() >= power_of_two(32)
}

/// The values of a type. A Boolean is 0 or 1.
pub fn range(bits: u32) -> (Int, Int) {
    if bits == 1 { (Int::ZERO, Int::ONE) } else { (-power_of_two(bits - 1), power_of_two(bits - 1) - 1) }
}

/// The value of the type that has the same lowest bits.
pub fn signed(value: &Int, bits: u32) -> Int {
    let least = range(bits).0;
    (value - &least).mod_floor(&power_of_two(bits)).unwrap_or_default() + least
}

impl Truth {
    pub fn with(&self, other: &Truth, join: impl FnOnce(Formula, Formula) -> Formula) -> Truth {
        Truth { formula: join(self.formula.clone(), other.formula.clone()), basis: self.basis.and(&other.basis) }
    }

    pub fn not(&self) -> Truth {
        Truth { formula: !self.formula.clone(), basis: self.basis.clone() }
    }

    pub fn select(&self, then: &Integer, otherwise: &Integer) -> Integer {
        let (least, most, basis) = match self.formula {
            Formula::Const(holds) => return if holds { then } else { otherwise }.resting_on(&self.basis),
            _ => (
                (&then.least).min(&otherwise.least),
                (&then.most).max(&otherwise.most),
                then.basis.and(&otherwise.basis),
            ),
        };
        let term = Term::select(self.formula.clone(), &then.term, &otherwise.term);
        Integer::new(term, least.clone(), most.clone(), basis.and(&self.basis))
    }
}

impl Integer {
    pub fn new(term: Term, least: Int, most: Int, basis: Basis) -> Integer {
        match term.as_constant().cloned().or((least == most).then(|| least.clone())) {
            Some(value) => Integer { term: (&value).into(), least: value.clone(), most: value, basis },
            None => Integer { term, least, most, basis },
        }
    }

    pub fn constant(value: impl Into<Int>) -> Integer {
        let value = value.into();
        Integer::new((&value).into(), value.clone(), value, Basis::default())
    }

    pub fn open(term: Term, least: Int, most: Int) -> Integer {
        Integer { term, least, most, basis: Basis { is_open: true, ..Basis::default() } }
    }

    pub fn any(term: Term, bits: u32) -> Integer {
        Integer::open(term, range(bits).0, range(bits).1)
    }

    pub fn resting_on(&self, basis: &Basis) -> Integer {
        Integer { basis: self.basis.and(basis), ..self.clone() }
    }

    /// The same value, which is known to lie within these bounds too.
    pub fn within(self, least: &Int, most: &Int) -> Integer {
        let least = self.least.max(least.clone());
        Integer::new(self.term, least.clone(), self.most.min(most.clone()).max(least), self.basis)
    }

    pub fn plus(&self, other: &Integer) -> Integer {
        Integer::new(
            &self.term + &other.term,
            &self.least + &other.least,
            &self.most + &other.most,
            self.basis.and(&other.basis),
        )
    }

    pub fn minus(&self, other: &Integer) -> Integer {
        self.plus(&other.scaled(-1))
    }

    pub fn scaled(&self, factor: impl Into<Int>) -> Integer {
        let factor = factor.into();
        let [a, b] = [&self.least, &self.most].map(|bound| bound * &factor);
        let is_hashed = self.basis.is_hashed || is_multiplier(&factor);
        Integer::new(&self.term * factor, a.clone().min(b.clone()), a.max(b), Basis { is_hashed, ..self.basis.clone() })
    }

    pub fn at_most(&self, other: &Integer) -> Truth {
        let is_clear = self.most <= other.least || self.least > other.most;
        let formula = if is_clear { (self.most <= other.least).into() } else { self.term.at_most(&other.term) };
        Truth { formula, basis: self.basis.and(&other.basis) }
    }

    pub fn less_than(&self, other: &Integer) -> Truth {
        other.at_most(self).not()
    }

    pub fn equals(&self, other: &Integer) -> Truth {
        let are_apart = self.most < other.least || self.least > other.most;
        Truth {
            formula: if are_apart { false.into() } else { self.term.equals(&other.term) },
            basis: self.basis.and(&other.basis),
        }
    }

    pub fn min(&self, other: &Integer) -> Integer {
        let term = match (self.most <= other.least, other.most <= self.least) {
            (true, _) => self.term.clone(),
            (_, true) => other.term.clone(),
            _ => self.term.clone().min(&other.term),
        };
        Integer::new(
            term,
            (&self.least).min(&other.least).clone(),
            (&self.most).min(&other.most).clone(),
            self.basis.and(&other.basis),
        )
    }

    pub fn max(&self, other: &Integer) -> Integer {
        self.scaled(-1).min(&other.scaled(-1)).scaled(-1)
    }

    pub fn is_negative(&self) -> Truth {
        self.less_than(&Integer::constant(0))
    }

    /// The quotient by a positive constant, rounded down, and the remainder.
    pub fn floor_by(&self, divisor: &Int) -> (Integer, Integer) {
        let [least, most] = [&self.least, &self.most].map(|bound| bound.div_floor(divisor).unwrap_or_default());
        let (quotient, remainder) = self.term.div_mod(divisor);
        let quotient = Integer::new(quotient, least, most, self.basis.clone());
        match quotient.term.as_constant() {
            Some(_) => (quotient.clone(), self.minus(&quotient.scaled(divisor))),
            None => (quotient, Integer::new(remainder, Int::ZERO, divisor - 1, self.basis.clone())),
        }
    }
}

impl Lowering<'_> {
    pub(super) fn product(&mut self, a: &Integer, b: &Integer) -> Integer {
        let mut corners = [&a.least * &b.least, &a.least * &b.most, &a.most * &b.least, &a.most * &b.most];
        corners.sort();
        let ([least, _, _, most], mut basis) = (corners, a.basis.and(&b.basis));
        basis.is_hashed |= [a, b].iter().any(|it| it.term.as_constant().is_some_and(is_multiplier));
        let is_bit = |it: &&Integer| it.least == 0 && it.most == 1;
        let term =
            match [(a, b), (b, a)].into_iter().find(|(it, other)| is_bit(it) && other.term.as_constant().is_none()) {
                Some((bit, other)) => Term::select(bit.term.at_least(1), &other.term, 0),
                None => self.builder.product(&a.term, &b.term),
            };
        Integer::new(term, least, most, basis)
    }

    /// The quotient, rounded towards 0, and the remainder. By a divisor that may be 0 or less, they may be anything then.
    pub(super) fn division(&mut self, dividend: &Integer, divisor: &Integer) -> (Integer, Integer) {
        if dividend.most < 0 || divisor.most < 0 {
            let [a, b] = [dividend, divisor].map(|it| if it.most < 0 { -1 } else { 1 });
            let (quotient, remainder) = self.division(&dividend.scaled(a), &divisor.scaled(b));
            return (quotient.scaled(a * b), remainder.scaled(a));
        }
        let (quotient, remainder) = self.floor_division(dividend, divisor);
        let (zero, one) = (Integer::constant(0), Integer::constant(1));
        let is_rounded = dividend.is_negative().with(&remainder.equals(&zero).not(), Formula::and);
        if is_rounded.formula == false.into() {
            return (quotient, remainder);
        }
        let size = dividend.least.abs().max(dividend.most.abs());
        let remainder = match remainder.minus(&is_rounded.select(divisor, &zero)) {
            // Its bounds so far take the divisor to be positive.
            Integer { term, basis, .. } if divisor.least < 0 => Integer::new(term, -&size, size.clone(), basis),
            remainder => remainder.within(&-&size, &size),
        };
        (quotient.plus(&is_rounded.select(&one, &zero)).within(&-&size, &size), remainder)
    }

    /// If the dividend is not negative, its bounds also hold of the machine's results by a negative divisor.
    pub(super) fn floor_division(&mut self, dividend: &Integer, divisor: &Integer) -> (Integer, Integer) {
        let basis = dividend.basis.and(&divisor.basis);
        if let Some(divisor) = divisor.term.as_constant().filter(|it| **it > 0) {
            return dividend.resting_on(&basis).floor_by(divisor);
        }
        if dividend.least >= 0 && dividend.most < divisor.least {
            return (Integer::constant(0).resting_on(&basis), dividend.resting_on(&basis));
        }
        let (quotient, remainder) = self.builder.division(&dividend.term, &divisor.term);
        let (size, largest) =
            (dividend.least.abs().max(dividend.most.abs()) + 1, divisor.least.abs().max(divisor.most.abs()));
        let (least, most, rest) = match dividend.least >= 0 {
            true if divisor.least >= 0 => {
                (Int::ZERO, dividend.most.div_floor(&divisor.least).unwrap_or(size.clone()), size.min(largest))
            }
            true => (-&size, size.clone(), size.min(largest)),
            false => (-&size, size, largest),
        };
        (
            Integer::new(quotient, least, most, basis.clone()),
            Integer::new(remainder, Int::ZERO, rest.max(2.into()) - 1, basis),
        )
    }
}
