//! Reads a flat subscript as rows and columns.
//!
//! `(i - 1) * n + j` over the *stride* `n` is the row `i - 1` and the column `j`. No verdict of legal rests on this: the
//! solver decides products as they are. But `a[i * lda + j]` meets itself in another row only for an `lda` that no caller
//! would pass, so a witness counts only if it holds whatever the strides are.

use super::Judge;
use crate::c::flow::Role;
use omega::{Formula, Int, Op, Term, Var};
use std::collections::BTreeMap;

/// How many times a subscript is divided in turn, and by how many strides each time.
const MAX_DEPTH: usize = 4;
const MAX_STRIDES: usize = 2;

/// The most monomials that a subscript is multiplied out to.
const MAX_MONOMIALS: usize = 64;

/// A larger formula is mostly parts that are shared, and is not walked.
const MAX_SIZE: usize = 10_000;

/// A term as a sum of products of variables, and its other operations.
#[derive(Default)]
struct Expanded {
    monomials: BTreeMap<Vec<Var>, Int>,
    rest: Term,
}

impl Expanded {
    /// Notes each factor as it was written. `None` if a factor has other operations, or there are too many monomials.
    fn of(term: &Term, factors: &mut Vec<Term>) -> Option<Expanded> {
        let plain = term.vars().iter().map(|(var, times)| (vec![*var], times.clone()));
        let mut sum =
            Expanded { monomials: plain.chain([(Vec::new(), term.constant().clone())]).collect(), rest: term.clone() };
        for (op, times) in term.ops() {
            let Op::Product(left, right) = &**op else { continue };
            factors.extend([left, right].into_iter().filter(|factor| factor.ops().is_empty()).cloned());
            sum.rest = sum.rest - left.times(right) * times;
            let (left, right) = (Expanded::of(left, factors)?, Expanded::of(right, factors)?);
            if left.rest != Term::ZERO || right.rest != Term::ZERO || sum.monomials.len() > MAX_MONOMIALS {
                return None;
            }
            for ((x, a), (y, b)) in left.monomials.iter().flat_map(|x| right.monomials.iter().map(move |y| (x, y))) {
                let mut monomial = [&x[..], y].concat();
                monomial.sort_unstable();
                *sum.monomials.entry(monomial).or_default() += a * b * times;
            }
        }
        sum.monomials.retain(|_, times| !times.is_zero());
        sum.rest = sum.rest - Term::affine(term.vars().iter().cloned(), term.constant());
        Some(sum)
    }

    fn term(&self) -> Term {
        let product =
            |(vars, times): (&Vec<Var>, &Int)| vars.iter().fold(Term::from(1), |it, var| it.times(var)) * times;
        self.monomials.iter().map(product).sum::<Term>() + &self.rest
    }
}

/// The row and the column of a subscript under an affine stride, as far as the stride's first variable tells.
pub fn divide(term: &Term, stride: &Term) -> Option<(Term, Term)> {
    let ((lead, unit), mut row) = (stride.vars().first()?, Expanded::default());
    for (mut vars, times) in Expanded::of(term, &mut Vec::new())?.monomials {
        if let Some(at) = vars.iter().position(|var| var == lead) {
            vars.remove(at);
            row.monomials.insert(vars, times.div_floor(unit)?);
        }
    }
    let row = row.term();
    let column = Expanded::of(&(term - row.times(stride)), &mut Vec::new())?.term();
    Some((row, column))
}

impl Judge<'_, '_> {
    /// Ways to write a subscript as `row * stride + column`, the best first.
    pub fn divisions(&self, term: &Term) -> Vec<[Term; 3]> {
        let mut strides = Vec::new();
        let Some(expanded) = Expanded::of(term, &mut strides) else { return Vec::new() };
        let factors = Vec::from_iter(expanded.monomials.into_keys().filter(|vars| vars.len() > 1).flatten());
        strides.extend(factors.iter().map(Term::from));
        let is_size =
            |var: &Var| !self.variables[*var].scope.is_inside(self.root) && self.variables[*var].role != Role::Counter;
        let mut all: Vec<[Term; 3]> = Vec::new();
        for stride in strides {
            let suits = stride.vars().first().is_some_and(|(lead, _)| factors.contains(lead))
                && stride.variables().iter().all(is_size)
                && all.iter().all(|it| it[1] != stride);
            all.extend(divide(term, &stride).filter(|_| suits).map(|(row, column)| [row, stride, column]));
        }
        if all.iter().any(|[_, _, column]| !column.has_product()) {
            all.retain(|[_, _, column]| !column.has_product());
        }
        all.truncate(MAX_STRIDES);
        all
    }

    /// Part of a failure with flat subscripts, as a linear formula: where they meet in one row, or in two that are next to
    /// each other. A condition that rules this out usually rules out the whole.
    pub fn in_near_rows(&self, failure: &Formula) -> Formula {
        let each = |parts: &[Formula]| Vec::from_iter(parts.iter().map(|part| self.in_near_rows(part)));
        match failure {
            _ if !failure.has_product() || failure.size() > MAX_SIZE => failure.clone(),
            Formula::Eq(difference) => self.vanishing(difference, 0, true),
            Formula::And(parts) => Formula::all(each(parts)),
            Formula::Or(parts) => Formula::any(each(parts)),
            _ => failure.clone(),
        }
    }

    /// A condition under which a difference of subscripts is 0 whatever the strides are. With `may_overrun`, that
    /// includes a subscript that has left its row and meets one in the next.
    pub fn vanishing(&self, term: &Term, depth: usize, may_overrun: bool) -> Formula {
        let is_inner = |var: &Var| self.variables[*var].scope.is_inside(self.root);
        let is_varying = |vars: &Vec<Var>| vars.len() > 1 && vars.iter().any(is_inner);
        match term.has_product().then(|| Expanded::of(term, &mut Vec::new())) {
            Some(Some(expanded)) if expanded.rest.has_product() => return false.into(),
            Some(Some(expanded)) if expanded.monomials.keys().any(is_varying) => {}
            Some(None) => return false.into(),
            Some(Some(_)) | None => return term.equals(0),
        }
        let mut ways = Vec::new();
        for [row, stride, column] in if depth < MAX_DEPTH { self.divisions(term) } else { Vec::new() } {
            if may_overrun && !row.has_product() && !column.has_product() {
                ways.extend([1, -1].map(|times| row.equals(times).and(column.equals(&stride * -times))));
            }
            ways.push(Formula::all([row, column].map(|part| self.vanishing(&part, depth + 1, may_overrun))));
        }
        // Without a stride, as in `i * j`, there is no contract that a witness could break.
        if ways.is_empty() { term.equals(0) } else { Formula::any(ways) }
    }
}
