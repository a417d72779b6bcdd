//! Equations with products, which the solver takes for variables of their own.
//!
//! `a[i * n + j]` meets `a[i' * n + j']` where `q * n + r = 0`, for `q = i - i'` and `r = j - j'`. It is true of all
//! integers that `q * n` is 0, `n` or `-n` where `q` is 0, 1 or -1, and at least twice as far out otherwise. With
//! `|r| < n` those facts leave only `q = 0`. A point counts as a witness only once its products are exact.

use super::Judge;
use super::query::Point;
use crate::c::flow::Role;
use omega::{Formula, Int, Stop, Term, Var};

/// How many times a polynomial is divided in turn, and by how many strides each time.
const MAX_DEPTH: usize = 4;
const MAX_STRIDES: usize = 2;

impl Judge<'_, '_> {
    /// Ways to write a polynomial as `quotient * stride + remainder`, the best first.
    pub fn divisions(&mut self, term: &Term) -> Vec<[Term; 3]> {
        let factors = term.vars().iter().filter(|(var, _)| self.variables[*var].role == Role::Product);
        let factors = Vec::from_iter(factors.flat_map(|(var, _)| self.variables.factors(*var)));
        let is_size =
            |var: &Var| !self.variables[*var].scope.is_inside(self.root) && self.variables[*var].role != Role::Counter;
        let suits = |stride: &Term| {
            stride.vars().first().is_some_and(|(lead, _)| factors.contains(lead))
                && stride.variables().iter().all(is_size)
        };
        let mut strides =
            Vec::from_iter(self.variables.strides.iter().cloned().chain(factors.iter().map(Term::from)).filter(suits));
        let mut all: Vec<[Term; 3]> = Vec::new();
        for stride in strides.drain(..) {
            if let Some((quotient, remainder)) =
                self.variables.divide(term, &stride).filter(|_| all.iter().all(|it| it[1] != stride))
            {
                all.push([quotient, stride, remainder]);
            }
        }
        if all.iter().any(|[_, _, remainder]| !self.variables.has_products(remainder)) {
            all.retain(|[_, _, remainder]| !self.variables.has_products(remainder));
        }
        all.truncate(MAX_STRIDES);
        all
    }

    /// True facts about the products in a polynomial, and a linear condition under which it is 0 whatever the strides.
    /// With `may_overrun`, that includes a subscript that has left its row and meets one in the next.
    pub fn vanishing(&mut self, term: &Term, depth: usize, may_overrun: bool) -> (Formula, Formula) {
        let is_varying = |(var, _): &(Var, Int)| {
            self.variables[*var].role == Role::Product && self.variables[*var].scope.is_inside(self.root)
        };
        if !term.vars().iter().any(is_varying) {
            return (true.into(), term.equals(0));
        }
        let (mut facts, mut ways) = (Vec::new(), Vec::new());
        for [quotient, stride, remainder] in if depth < MAX_DEPTH { self.divisions(term) } else { Vec::new() } {
            let product = term - &remainder;
            facts.extend((-1..=1).map(|times| quotient.equals(times).implies(product.equals(&stride * times))));
            facts.push(stride.equals(0).implies(product.equals(0)));
            for (q_sign, s_sign) in [(1, 1), (1, -1), (-1, 1), (-1, -1)] {
                // `(q - 2) * (s - 1) >= 0`, for the sizes of the quotient and the stride.
                let (q, s) = (&quotient * q_sign, &stride * s_sign);
                facts.push(
                    q.at_least(2).and(s.at_least(1)).implies((&product * (q_sign * s_sign)).at_least(&s * 2 + &q - 2)),
                );
            }
            if may_overrun && !self.variables.has_products(&quotient) && !self.variables.has_products(&remainder) {
                ways.extend([1, -1].map(|times| quotient.equals(times).and(remainder.equals(&stride * -times))));
            }
            let [(first, q_is_zero), (second, r_is_zero)] =
                [quotient, remainder].map(|part| self.vanishing(&part, depth + 1, may_overrun));
            facts.extend([first, second]);
            ways.push(q_is_zero.and(r_is_zero));
        }
        (Formula::all(facts), Formula::any(ways))
    }

    /// A point of a formula at which each product is that of its factors.
    pub fn exact_point(&mut self, formula: &Formula) -> Result<Option<Point>, Stop> {
        let products =
            Vec::from_iter(formula.variables().into_iter().filter(|var| self.variables[*var].role == Role::Product));
        let factors = Vec::from_iter(products.iter().flat_map(|product| self.variables.factors(*product)));
        // A factor that nothing else mentions still needs a value.
        let formula = formula.clone().and(Formula::all(factors.iter().map(|factor| factor.at_least(i64::MIN))));
        let Some(rough) = self.solve(&formula)? else { return Ok(None) };
        if products.is_empty() {
            return Ok(Some(rough));
        }
        // With all factors but one held to a number, a product is linear.
        for size in [None, Some(4), Some(2), Some(1), Some(16)] {
            let mut pins = vec![formula.clone()];
            for product in &products {
                let mut factors = self.variables.factors(*product);
                let is_counter = |var: &Var| self.variables[self.variables.original(*var)].role == Role::Counter;
                factors.sort_by_cached_key(|it| usize::from(is_counter(it)));
                let free = factors.pop().map_or(Term::ZERO, Term::from);
                let value = |var: &Var| size.filter(|_| !is_counter(var)).map_or(rough.value(&var.into()), Int::from);
                pins.extend(factors.iter().map(|factor| factor.equals(value(factor))));
                pins.push(product.equals(factors.iter().fold(free, |product, factor| product * value(factor))));
            }
            if let Some(point) = self.solve(&Formula::all(pins))? {
                return Ok(Some(point));
            }
        }
        Ok(None)
    }
}
