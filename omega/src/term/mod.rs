//! Integer terms, and formulas over them.
//!
//! A term is a sum of multiples of atoms, plus a constant. `2i + floor((i + 1) / 4) - 3` has two atoms:
//! the variable `i`, and an operation on the smaller term `i + 1`. Operations are shared, not copied,
//! so a term that doubles sixty times takes sixty nodes.

mod affine;
mod evaluate;
mod formula;
mod measure;
mod ops;
mod print;
mod product;
mod quantifier;
mod shared;
mod substitute;

pub use formula::Formula;
pub use product::Rounding;
#[cfg(feature = "text")]
pub(crate) use shared::SMALL;
pub use shared::Shared;
pub(crate) use shared::{Lists, Memo};

use crate::{Error, Int};
use smallvec::SmallVec;
use std::hash::{Hash, Hasher};

/// The most operations among which like ones are gathered, which takes quadratic time.
const MAX_GATHERED: usize = 64;

/// An integer variable: a position in its [`System`](crate::System).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(pub(crate) u32);

impl Var {
    /// The variable at this position, counted from 0.
    #[inline]
    pub fn at(index: usize) -> Var {
        // The count of variables, which is one more, must fit too.
        Var(index.min(u32::MAX as usize - 1) as u32)
    }

    /// The variable's position.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A part of a [`Term`] that is not affine.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Op {
    /// The quotient by a divisor of 2 or more, rounded down.
    Floor(Term, Int),
    /// The remainder of that division, which is never negative.
    Mod(Term, Int),
    /// The least of two or more terms.
    Min(Vec<Term>),
    /// The greatest of two or more terms.
    Max(Vec<Term>),
    /// The first term where the formula holds, and the second elsewhere.
    Select(Formula, Term, Term),
    /// The product of two terms, neither of them constant.
    Product(Term, Term),
    /// The quotient by a term that is not constant. It is 0 where the divisor is.
    Quotient(Term, Term, Rounding),
    /// The dividend, less the divisor times that quotient.
    Remainder(Term, Term, Rounding),
    /// 1 if the formula has a point, and 0 if not. The formula has variables of its own: the first stand for these
    /// terms, and the rest are bound. See [`Formula::exists`].
    Exists(Formula, Vec<Term>),
    /// SMT-LIB's `div` of a term with bound variables by 0, or its `mod` if the flag is set. It has no value.
    ByZero(Term, bool),
    /// What is left of an operation nested deeper than [`Term::MAX_DEPTH`]. It has no value.
    TooDeep,
}

/// An integer expression: sums, products and quotients of variables, `mod`, `min` and `max`.
///
/// ```
/// use omega::{System, Term};
///
/// let mut system = System::new();
/// let [i, n] = system.vars(["i", "n"]);
/// let tile = (2 * i + 1).floor_div(8)?.min(n);
/// assert_eq!(tile.named(system.names()).to_string(), "min(floor((2i + 1) / 8), n)");
/// assert_eq!(tile.evaluate(&[(-1).into(), 5.into()]), Some((-1).into()));
/// # Ok::<(), omega::Error>(())
/// ```
#[derive(Debug, Default, Eq)]
pub struct Term {
    /// Sorted by variable. No coefficient is zero. Most terms are so short that they need no memory of their own.
    vars: SmallVec<[(Var, Int); 2]>,
    ops: Vec<(Shared<Op>, Int)>,
    constant: Int,
}

impl PartialEq for Term {
    #[inline(always)]
    fn eq(&self, other: &Term) -> bool {
        // The cheapest differences come first.
        self.ops.len() == other.ops.len()
            && self.constant == other.constant
            && self.vars() == other.vars()
            && (self.ops.is_empty() || self.ops == other.ops)
    }
}

impl Hash for Term {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.vars(), &self.ops, &self.constant).hash(state);
    }
}

impl Clone for Term {
    #[inline]
    fn clone(&self) -> Term {
        // `SmallVec`'s own copy goes through an iterator, at several times the cost.
        let mut copy = Term { constant: self.constant.clone(), ..Term::ZERO };
        if self.vars.spilled() {
            copy.vars.reserve_exact(self.vars.len());
        }
        self.vars.iter().for_each(|part| copy.vars.push(part.clone()));
        if !self.ops.is_empty() {
            copy.ops = self.ops.clone();
        }
        copy
    }
}

impl Term {
    /// The constant 0.
    pub const ZERO: Term = Term { vars: SmallVec::new_const(), ops: Vec::new(), constant: Int::ZERO };
    /// How deep operations and connectives may nest. A deeper term leaves its question undecided.
    pub const MAX_DEPTH: usize = shared::MAX_DEPTH;

    /// `constant + Σ coefficient · variable`. A variable may appear more than once.
    pub fn affine<C: Into<Int>>(terms: impl IntoIterator<Item = (Var, C)>, constant: impl Into<Int>) -> Term {
        let mut sum = Term { constant: constant.into(), ..Term::ZERO };
        terms.into_iter().for_each(|(var, coefficient)| sum.push_var(var, coefficient.into()));
        sum.tidy();
        sum
    }

    /// Adds a multiple of a variable at the end, where it may be out of order until [`Term::tidy`].
    #[inline]
    fn push_var(&mut self, var: Var, coefficient: Int) {
        if !coefficient.is_zero() {
            self.vars.push((var, coefficient));
        }
    }

    /// The variables outside any operation, in order, with their coefficients.
    #[inline]
    pub fn vars(&self) -> &[(Var, Int)] {
        &self.vars
    }

    /// The operations, with their coefficients. An affine term has none.
    #[inline]
    pub fn ops(&self) -> &[(Shared<Op>, Int)] {
        &self.ops
    }

    /// The constant that is added to the variables and operations.
    #[inline]
    pub fn constant(&self) -> &Int {
        &self.constant
    }

    /// The coefficients and the constant.
    #[inline]
    pub(crate) fn numbers(&self) -> impl Iterator<Item = &Int> {
        self.vars.iter().map(|(_, a)| a).chain(self.ops.iter().map(|(_, a)| a)).chain([&self.constant])
    }

    /// The term's value, if it is only a constant.
    #[inline]
    pub fn as_constant(&self) -> Option<&Int> {
        (self.ops.is_empty() && self.vars.is_empty()).then_some(&self.constant)
    }

    /// The coefficient of a variable outside any operation.
    pub fn coefficient(&self, var: Var) -> Int {
        self.vars.binary_search_by_key(&var, |(var, _)| *var).map_or(Int::ZERO, |at| self.vars[at].1.clone())
    }

    /// The quotient by a positive constant, rounded down.
    pub fn floor_div(self, divisor: impl Into<Int>) -> Result<Term, Error> {
        Ok(self.floor_by(positive(divisor.into())?))
    }

    /// The quotient by a positive constant, rounded up.
    pub fn ceil_div(self, divisor: impl Into<Int>) -> Result<Term, Error> {
        let divisor = positive(divisor.into())?;
        Ok((self + (&divisor - 1)).floor_by(divisor))
    }

    /// The remainder by a positive constant, from 0 to `divisor - 1`.
    pub fn modulo(self, divisor: impl Into<Int>) -> Result<Term, Error> {
        Ok(self.mod_by(positive(divisor.into())?))
    }

    pub(crate) fn floor_by(self, divisor: Int) -> Term {
        match self.as_constant() {
            Some(n) => n.quotient(&divisor).into(),
            None if divisor == 1 => self,
            None => Term::of(Op::Floor(self, divisor)),
        }
    }

    pub(crate) fn mod_by(self, divisor: Int) -> Term {
        match self.as_constant() {
            Some(n) => (n - n.quotient(&divisor) * &divisor).into(),
            None if divisor == 1 => Term::default(),
            None => Term::of(Op::Mod(self, divisor)),
        }
    }

    /// The lesser of two terms.
    pub fn min(self, other: impl Into<Term>) -> Term {
        Term::extreme(vec![self, other.into()], false)
    }

    /// The greater of two terms.
    pub fn max(self, other: impl Into<Term>) -> Term {
        Term::extreme(vec![self, other.into()], true)
    }

    /// The greatest or the least of one or more terms.
    pub(crate) fn extreme(terms: Vec<Term>, greatest: bool) -> Term {
        let (constants, mut terms): (Vec<_>, Vec<_>) = terms.into_iter().partition(|term| term.as_constant().is_some());
        let constants = constants.into_iter().map(|term| term.constant);
        terms.extend(if greatest { constants.max() } else { constants.min() }.map(Term::from));
        terms.dedup();
        match <[Term; 1]>::try_from(terms) {
            Ok([only]) => only,
            Err(terms) => Term::of(if greatest { Op::Max(terms) } else { Op::Min(terms) }),
        }
    }

    /// `then` where the condition holds, and `otherwise` elsewhere.
    pub fn select(condition: Formula, then: impl Into<Term>, otherwise: impl Into<Term>) -> Term {
        match (condition, then.into(), otherwise.into()) {
            (Formula::Const(true), then, _) => then,
            (Formula::Const(false), _, otherwise) => otherwise,
            (_, then, otherwise) if then == otherwise => then,
            (condition, then, otherwise) => Term::of(Op::Select(condition, then, otherwise)),
        }
    }

    pub(crate) fn of(op: Op) -> Term {
        let op = Shared::new(op).unwrap_or_else(|| Shared::gap(Op::TooDeep));
        Term { ops: vec![(op, Int::ONE)], ..Term::ZERO }
    }

    /// Restores the order of the variables, and gathers like parts.
    #[inline]
    pub(crate) fn tidy(&mut self) {
        if self.vars.len() > 1 || self.ops.len() > 1 {
            self.gather();
        }
    }

    fn gather(&mut self) {
        if !self.vars.is_sorted_by(|a, b| a.0 < b.0) {
            self.vars.sort_by_key(|(var, _)| *var);
            self.vars.dedup_by(|(var, coefficient), (kept, sum)| {
                if var == kept {
                    *sum += &*coefficient;
                }
                var == kept
            });
            self.vars.retain(|(_, coefficient)| !coefficient.is_zero());
        }
        // Like operations that stay apart are harmless, so a long sum is not searched.
        if (2..=MAX_GATHERED).contains(&self.ops.len()) {
            for (op, coefficient) in std::mem::take(&mut self.ops) {
                match self.ops.iter_mut().find(|(other, _)| *other == op) {
                    Some((_, sum)) => *sum += coefficient,
                    None => self.ops.push((op, coefficient)),
                }
            }
            self.ops.retain(|(_, coefficient)| !coefficient.is_zero());
        }
    }
}

fn positive(divisor: Int) -> Result<Int, Error> {
    if divisor > 0 { Ok(divisor) } else { Err(Error::Divisor(divisor)) }
}
