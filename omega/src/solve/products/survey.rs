//! What a point of the linear search says about the products.
//!
//! At `i = 2, n = 3` the variable of `i·n` may well be 5: it is *inexact*. That matters only if the point's case has it.
//! A monomial that no comparison has yet is taken at its true value.

use crate::solve::cases::circuit::{Circuit, Wire};
use crate::solve::cases::monomials::Factors;
use crate::{Int, Term, Var};

/// Factors beyond this are not multiplied.
const MAX_BITS: u64 = 1 << 14;

pub(super) struct Survey {
    pub point: Vec<Int>,
    /// The case: terms that are zero or more.
    pub rows: Vec<Term>,
    /// The monomials that the case has, and the first whose value is wrong.
    pub monomials: Vec<Var>,
    pub inexact: Option<Var>,
    /// For each variable of the point, whether some comparison has it.
    is_live: Vec<bool>,
}

pub(super) fn monomials_of(circuit: &Circuit, rows: &[Term]) -> Vec<Var> {
    let vars = rows.iter().flat_map(Term::vars).map(|(var, _)| *var);
    let mut monomials = Vec::from_iter(vars.filter(|var| circuit.is_monomial(*var)));
    monomials.sort_unstable();
    monomials.dedup();
    monomials
}

impl Survey {
    /// `None` if the numbers have run away.
    pub fn new(circuit: &Circuit, atoms: &[Wire], point: Vec<Int>) -> Option<Survey> {
        let is_long = |var: Var| point[var.index()].bits() > MAX_BITS;
        let mut monomials = (0..point.len()).map(Var::at).filter(|var| circuit.is_monomial(*var));
        if monomials.any(|var| is_long(var) || circuit.factors(var).into_iter().any(is_long)) {
            return None;
        }
        let rows = Vec::from_iter(atoms.iter().map(|atom| circuit.margin(*atom)));
        let mut is_live = vec![false; point.len()];
        circuit.forms.iter().flatten().for_each(|(var, _)| is_live[var.index()] = true);
        let mut survey = Survey { monomials: monomials_of(circuit, &rows), point, rows, inexact: None, is_live };
        survey.inexact = survey.monomials.iter().copied().find(|var| !survey.is_exact(circuit, *var));
        Some(survey)
    }

    pub fn is_live(&self, var: Var) -> bool {
        self.is_live.get(var.index()) == Some(&true)
    }

    pub fn live_monomials(&self, circuit: &Circuit) -> Vec<Var> {
        (0..self.point.len()).map(Var::at).filter(|var| self.is_live(*var) && circuit.is_monomial(*var)).collect()
    }

    pub fn is_exact(&self, circuit: &Circuit, var: Var) -> bool {
        !self.is_live(var) || self.point[var.index()] == self.true_value(&circuit.factors(var))
    }

    pub fn true_value(&self, factors: &Factors) -> Int {
        factors.iter().fold(Int::ONE, |product, factor| product * &self.point[factor.index()])
    }

    pub fn value(&self, circuit: &Circuit, term: &Term) -> Int {
        term.vars().iter().fold(term.constant().clone(), |sum, (var, a)| match self.is_live(*var) {
            true => sum + a * &self.point[var.index()],
            false => sum + a * self.true_value(&circuit.factors(*var)),
        })
    }

    /// The point, with every monomial at its true value.
    pub fn exact_point(&self, circuit: &Circuit) -> Vec<Int> {
        (0..circuit.vars).map(|at| self.true_value(&circuit.factors(Var::at(at)))).collect()
    }
}
