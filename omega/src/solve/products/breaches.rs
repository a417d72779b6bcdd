//! The instances of the law of signs that a point breaks, for one factor.
//!
//! Say the point has `i = 3, n = 2`, and 1 for `i·n`. That is an *error* of -5, and `(i - a)·(n - b)` errs by as much for any
//! `a` and `b`. So `i - 1 >= 0` times `n >= 0` is broken, as `2·2 - 5 < 0`. No term is built to see that.

use super::cofactors::{Factor, Provenance};
use super::survey::Survey;
use crate::solve::cases::circuit::Circuit;
use crate::{Int, Term, Var};
use rustc_hash::FxHashSet;

/// The most new monomials that an instance may bring.
const MAX_NEW: usize = 3;

/// Each `(a, b)` makes a term `a·cofactor + b`. Together they tell a cofactor's sign, and whether it is 0.
const SIGNS: [(i32, i32); 4] = [(1, -1), (1, 0), (-1, -1), (-1, 0)];

/// Terms to multiply by a side of a factor. The point breaks one of those instances.
pub(super) struct Breach {
    pub margins: Vec<Term>,
    pub side: Term,
    /// The lower it is, the likelier they are to help.
    pub rank: usize,
}

/// At most one for each of the terms. No product goes past the degree.
pub(super) fn breaches<'a>(
    circuit: &Circuit,
    survey: &Survey,
    factor: &Factor,
    degree: usize,
    terms: impl Iterator<Item = (&'a Term, Provenance)>,
) -> Vec<Breach> {
    let mut products = Products { circuit, survey, factor: &factor.term, degree, known: Vec::new() };
    let (mut breaches, mut seen, size) = (Vec::new(), FxHashSet::default(), survey.value(circuit, &factor.term));
    for (term, source) in terms {
        let Some((product, new)) = products.of(term).filter(|(_, new)| *new <= MAX_NEW) else { continue };
        let value = survey.value(circuit, term);
        let error = product - &value * &size;
        let signs = if source == Provenance::Row { &[(1, 0)] } else { &SIGNS[..] };
        let is_broken = |(_, direction, room): &&(Term, i32, Int)| {
            signs.iter().any(|(sign, offset)| {
                let margin = &value * Int::from(*sign) + Int::from(*offset);
                margin >= 0 && margin * room + &error * Int::from(sign * direction) < 0
            })
        };
        if !error.is_zero()
            && let Some((side, ..)) = factor.sides.iter().find(is_broken)
            && seen.insert(term.vars())
        {
            let margins = signs.iter().map(|(sign, offset)| term * *sign + *offset).collect();
            let rank = 2 * new + usize::from(source == Provenance::Difference) + usize::from(!factor.is_size);
            breaches.push(Breach { margins, side: side.clone(), rank });
        }
    }
    breaches
}

/// The point's values of multiples of one factor.
struct Products<'a> {
    circuit: &'a Circuit,
    survey: &'a Survey,
    factor: &'a Term,
    degree: usize,
    known: Vec<Option<Option<(Int, usize)>>>,
}

impl Products<'_> {
    /// The value of a term times the factor, and how many monomials of that are new. `None` past the degree.
    fn of(&mut self, term: &Term) -> Option<(Int, usize)> {
        let mut sum = (term.constant() * self.survey.value(self.circuit, self.factor), 0);
        for (var, a) in term.vars() {
            self.known.resize(self.known.len().max(var.index() + 1), None);
            if self.known[var.index()].is_none() {
                self.known[var.index()] = Some(self.of_var(*var));
            }
            let (value, new) = self.known[var.index()].as_ref()?.as_ref()?;
            sum = (sum.0 + a * value, sum.1 + new);
        }
        Some(sum)
    }

    fn of_var(&self, var: Var) -> Option<(Int, usize)> {
        self.factor.vars().iter().try_fold((Int::ZERO, 0), |(sum, new), (other, b)| {
            let factors = Some(self.circuit.factors_of_product(var, *other)).filter(|it| it.len() <= self.degree)?;
            Some(match self.circuit.find_monomial(&factors).filter(|it| self.survey.is_live(*it)) {
                Some(monomial) => (sum + b * &self.survey.point[monomial.index()], new),
                None => (sum + b * self.survey.true_value(&factors), new + 1),
            })
        })
    }
}
