//! Stands a new variable in for each operation, and says what it must satisfy.
//!
//! `floor(i / 4)` is a variable `q` with `0 <= i - 4q <= 3`, and `i mod 4` is `i - 4q`. Equal definitions are made once.
//! A product is multiplied out, and each monomial is a variable of which nothing is said here.

use super::circuit::{Circuit, Wire};
use super::monomials::Factors;
use crate::{Int, Op, Rounding, Shared, Stop, Term, Var, solve::Meter};

/// The steps that it counts for to hash and store an operation, and one variable of a term.
const OP_COST: usize = 32;
const TERM_COST: usize = 4;

/// What a new variable stands for. Its terms are affine.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Definition {
    Floor(Term, Int),
    Quotient(Term, Term, Rounding),
    Greatest(Vec<Term>),
    Select(Wire, Term, Term),
    Monomial(Factors),
}

impl Circuit {
    /// `None` for a variable of the caller's.
    pub fn definition(&self, var: Var) -> Option<&Definition> {
        let at = (var.index() + self.definitions.len()).checked_sub(self.vars)?;
        self.definitions.get_index(at).map(|(definition, _)| definition)
    }

    /// The term with a variable for each operation.
    pub fn affine(&mut self, term: &Term, meter: &mut Meter) -> Result<Term, Stop> {
        meter.spend(TERM_COST * term.vars().len())?;
        let mut parts = vec![Term::affine(term.vars().iter().cloned(), term.constant())];
        for (op, factor) in term.ops() {
            parts.push(self.op(op, meter)? * factor);
        }
        Ok(parts.into_iter().sum())
    }

    fn op(&mut self, op: &Shared<Op>, meter: &mut Meter) -> Result<Term, Stop> {
        if let Some(known) = self.terms.get(op) {
            return meter.spend(TERM_COST * known.vars().len()).map(|()| known);
        }
        self.charge(OP_COST, meter)?;
        let value = match &**op {
            Op::Floor(term, divisor) | Op::Mod(term, divisor) => {
                let term = self.affine(term, meter)?;
                let quotient = self.quotient(&term, divisor);
                if matches!(**op, Op::Floor(..)) { quotient.into() } else { term - quotient * divisor }
            }
            Op::Min(options) | Op::Max(options) => {
                let sign = if matches!(**op, Op::Max(_)) { 1 } else { -1 };
                let options = options.iter().map(|option| Ok(self.affine(option, meter)? * sign));
                let options = options.collect::<Result<_, Stop>>()?;
                self.define(Definition::Greatest(options)) * sign
            }
            Op::Select(condition, then, otherwise) => {
                let condition = self.formula(condition, meter)?;
                let (then, otherwise) = (self.affine(then, meter)?, self.affine(otherwise, meter)?);
                self.select(condition, then, otherwise)
            }
            Op::Product(left, right) => {
                let (left, right) = (self.affine(left, meter)?, self.affine(right, meter)?);
                self.multiply_out(op, &left, &right, meter)?
            }
            Op::Quotient(dividend, divisor, rounding) | Op::Remainder(dividend, divisor, rounding) => {
                let (dividend, divisor) = (self.affine(dividend, meter)?, self.affine(divisor, meter)?);
                let (quotient, remainder) = self.divide(op, [dividend, divisor], *rounding, meter)?;
                if matches!(**op, Op::Quotient(..)) { quotient.into() } else { remainder }
            }
            Op::Exists(..) => return Err(Stop::Quantifier),
            Op::ByZero(..) => return Err(Stop::ByZero),
            Op::TooDeep => return Err(Stop::Depth),
        };
        self.held_terms += value.vars().len();
        self.owe(&value);
        self.charge(0, meter).map(|()| self.terms.keep(op, value))
    }

    /// `floor(floor(x / 2) / 4)` is the variable of `floor(x / 8)`, so that the digits of a number share their quotients.
    /// A circuit that keeps the shape has both variables, and a hint that they are equal.
    fn quotient(&mut self, dividend: &Term, divisor: &Int) -> Var {
        let plain = Definition::Floor(dividend.clone(), divisor.clone());
        if let [(var, factor)] = dividend.vars()
            && *factor == 1
            && let Some(Definition::Floor(inner, by)) = self.definition(*self.merged.get(var).unwrap_or(var))
        {
            let merged = self.define(Definition::Floor(inner + dividend.constant() * by, by * divisor));
            let quotient = if self.keeps_shape { self.define(plain) } else { merged };
            let (remainder, is_same) = (dividend - quotient * divisor, self.zero(&(quotient - merged)));
            let facts = [self.atom(&remainder), !self.atom(&(remainder - divisor)), is_same];
            if self.keeps_shape { &mut self.hints } else { &mut self.roots }.extend(facts);
            self.merged.insert(quotient, merged);
            return quotient;
        }
        self.define(plain)
    }

    /// The quotient and the remainder by a term.
    fn divide(
        &mut self,
        op: &Shared<Op>,
        [dividend, divisor]: [Term; 2],
        rounding: Rounding,
        meter: &mut Meter,
    ) -> Result<(Var, Term), Stop> {
        let known = self.vars;
        let quotient = self.define(Definition::Quotient(dividend.clone(), divisor.clone(), rounding));
        let remainder = dividend - self.multiply_out(op, &quotient.into(), &divisor, meter)?;
        if quotient.index() >= known {
            let (positive, negative) = (self.atom(&(&divisor - 1)), !self.atom(&divisor));
            let magnitude = if rounding == Rounding::Down { -&remainder } else { remainder.clone() };
            for (sign, size, limit) in [(positive, &remainder, divisor.clone()), (negative, &magnitude, -&divisor)] {
                for within in [self.atom(size), !self.atom(&(size - &limit))] {
                    let fact = self.any(vec![!sign, within]);
                    self.require_of_variable(fact);
                }
            }
            let is_zero = self.zero(&quotient.into());
            let fact = self.any(vec![positive, negative, is_zero]);
            self.require_of_variable(fact);
        }
        Ok((quotient, remainder))
    }

    fn require_of_variable(&mut self, fact: Wire) {
        self.roots.push(fact);
        self.defining.extend(self.keeps_shape.then_some(fact));
    }

    /// Only what differs between the branches gets a variable: `c ? x : x - 256` is `x - 256 + 256 * (c ? 1 : 0)`.
    /// So the arithmetic knows the residue before it knows `c`, and choices on one condition share the variable.
    fn select(&mut self, condition: Wire, then: Term, otherwise: Term) -> Term {
        if condition.is_negated() {
            return self.select(!condition, otherwise, then);
        }
        let common = then.vars().iter().filter(|(var, a)| otherwise.coefficient(*var) == *a);
        let common = Term::affine(common.cloned(), otherwise.constant());
        let rests = [&then - &common, otherwise - &common];
        let numbers = || rests.iter().flat_map(Term::vars).map(|(_, a)| a).chain([rests[0].constant()]);
        let sign = numbers().next().map_or(0, Int::signum);
        let unit = numbers().fold(Int::ZERO, |gcd, a| gcd.gcd(a)) * Int::from(sign);
        if condition == Wire::TRUE || unit.is_zero() {
            return then;
        }
        let [then, otherwise] = rests.map(|rest| {
            Term::affine(rest.vars().iter().map(|(var, a)| (*var, a.quotient(&unit))), rest.constant().quotient(&unit))
        });
        common + self.define(Definition::Select(condition, then, otherwise)) * unit
    }

    pub fn define(&mut self, definition: Definition) -> Var {
        if let Some((known, _)) = self.definitions.get(&definition) {
            return *known;
        }
        let (var, gates) = (Var::at(self.vars), self.gates.len());
        self.vars += 1;
        let mut facts = Vec::new();
        match &definition {
            Definition::Floor(term, divisor) => {
                let remainder = term - var * divisor;
                facts.extend([self.atom(&remainder), !self.atom(&(remainder - divisor))]);
            }
            Definition::Greatest(options) => {
                facts.extend(options.iter().map(|option| self.atom(&(var - option))));
                let reached = options.iter().map(|option| self.atom(&(option - var))).collect();
                facts.push(self.any(reached));
            }
            Definition::Select(condition, then, otherwise) => {
                for (skipped, value) in [(!*condition, then), (*condition, otherwise)] {
                    let equal = self.zero(&(var - value));
                    facts.push(self.any(vec![skipped, equal]));
                }
                if let (Some(a), Some(b)) = (then.as_constant(), otherwise.as_constant()) {
                    let range = [self.atom(&(var - a.min(b))), self.atom(&(-var + a.max(b)))];
                    self.hints.extend(range);
                }
            }
            Definition::Quotient(..) | Definition::Monomial(_) => {}
        }
        facts.into_iter().for_each(|fact| self.require_of_variable(fact));
        self.definitions.insert(definition, (var, gates));
        var
    }
}
