//! Multiplies products out, so that equal monomials are one variable.
//!
//! `(i + 1)·n` and `n·i` share the variable of `i·n`. A polynomial is then an affine term, and stays one when it is
//! multiplied by another.

use super::circuit::Circuit;
use super::definitions::Definition;
use crate::solve::engine::word::{MAX_BITS, Word};
use crate::{Op, Shared, Stop, Term, Var, solve::Meter};
use smallvec::{SmallVec, smallvec};

/// Variables that are not monomials themselves, in order, each as often as it is a factor.
pub(crate) type Factors = SmallVec<[Var; 4]>;

/// A product with more terms or a higher degree gets a variable for each operand, and is not multiplied out.
const MAX_TERMS: usize = 256;
const MAX_DEGREE: usize = 16;

const MONOMIAL_COST: usize = 32;

/// A product or a division of the caller's.
pub(crate) struct Origin {
    pub op: Shared<Op>,
    pub operands: [Term; 2],
    pub result: Term,
}

impl Circuit {
    pub fn factors(&self, var: Var) -> Factors {
        if let Some(Definition::Monomial(factors)) = self.definition(var) { factors.clone() } else { smallvec![var] }
    }

    pub fn is_monomial(&self, var: Var) -> bool {
        matches!(self.definition(var), Some(Definition::Monomial(_)))
    }

    pub fn degree(&self, term: &Term) -> usize {
        term.vars().iter().map(|(var, _)| self.factors(*var).len()).max().unwrap_or(0)
    }

    pub fn factors_of_product(&self, left: Var, right: Var) -> Factors {
        let mut factors = self.factors(left);
        factors.extend(self.factors(right));
        factors.sort_unstable();
        factors
    }

    /// The variable of two or more factors, if it has been made.
    pub fn find_monomial(&self, factors: &Factors) -> Option<Var> {
        self.definitions.get(&Definition::Monomial(factors.clone())).map(|(var, _)| *var)
    }

    /// The variable of one or more factors.
    pub fn monomial(&mut self, factors: Factors) -> Var {
        if let [only] = factors[..] { only } else { self.define(Definition::Monomial(factors)) }
    }

    pub fn times(&mut self, left: &Term, right: &Term) -> Term {
        let mut parts = Vec::from_iter(right.vars().iter().map(|(var, b)| (*var, left.constant() * b)));
        for (x, a) in left.vars() {
            parts.push((*x, a * right.constant()));
            for (y, b) in right.vars() {
                parts.push((self.monomial(self.factors_of_product(*x, *y)), a * b));
            }
        }
        Term::affine(parts, left.constant() * right.constant())
    }

    pub(super) fn multiply_out(
        &mut self,
        op: &Shared<Op>,
        left: &Term,
        right: &Term,
        meter: &mut Meter,
    ) -> Result<Term, Stop> {
        let mut operands = [left.clone(), right.clone()];
        let terms = left.vars().len().saturating_mul(right.vars().len());
        if terms > MAX_TERMS || self.degree(left) + self.degree(right) > MAX_DEGREE {
            operands = operands.map(|operand| self.define(Definition::Greatest(vec![operand])).into());
        }
        let longest = operands.each_ref().map(|operand| operand.numbers().max_by_key(|it| it.bits()));
        if longest.iter().flatten().map(|it| it.bits()).sum::<u64>() > MAX_BITS {
            return Err(Stop::Digits);
        }
        let cost = longest.into_iter().flatten().map(Word::cost).max().unwrap_or(0);
        meter.spend((MONOMIAL_COST + cost) * terms.min(MAX_TERMS))?;
        let result = self.times(&operands[0], &operands[1]);
        self.origins.push(Origin { op: op.clone(), operands, result: result.clone() });
        Ok(result)
    }
}
