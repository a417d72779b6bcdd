//! Decides a question with products, on a linear solver.
//!
//! For `p = row·S` and `p' = row'·S`, the facts `row = row' → p = p'` and `row > row' → p >= p' + S` already
//! separate `p + col` from `p' + col'` when both columns are below `S`. Such facts only add solutions, so "no"
//! is final. "Yes" counts once every product is exact, which `search` sees to.

use super::search::{Answer, Search};
use crate::encode::{Encoding, Product};
use crate::model::Doubt;
use omega::{Int, Solver, Term, Var};

/// The most instances whose pids are enumerated.
const MAX_INSTANCES: i64 = 32;
/// The most products in one question. The facts about them take quadratic space.
const MAX_PRODUCTS: usize = 400;

impl Encoding<'_> {
    /// Whether the question has no point even with the products only related by the mixed-radix facts.
    pub fn is_refuted(&mut self, solver: &mut Solver) -> Result<bool, Doubt> {
        self.relax(solver)?;
        Ok(solver.solve(&self.system).decided()?.is_none())
    }

    fn relax(&mut self, solver: &mut Solver) -> Result<(), Doubt> {
        self.finish();
        if self.products.len() > MAX_PRODUCTS {
            let cause = format!("a question has more than {MAX_PRODUCTS} products, which is the limit");
            return Err(Doubt::Unsupported(cause));
        }
        for (at, Product { value, factors: [digit, radix] }) in self.products.iter().enumerate() {
            let alike = self.products[..at].iter().filter(|other| other.factors[1] == *radix);
            let gaps = alike.map(|other| (digit - &other.factors[0], *value - other.value));
            for (digits, values) in gaps.chain([(digit.clone(), Term::from(value))]) {
                solver.spend(1000)?;
                self.system.require(digits.equals(0).implies(values.equals(0)));
                for sign in [1, -1] {
                    let is_ahead = radix.at_least(0).and((&digits * sign).at_least(1));
                    self.system.require(is_ahead.implies((&values * sign).at_least(radix)));
                }
            }
        }
        Ok(())
    }

    /// The pids of all copies, each with its extent, if the grid is constant and small.
    fn few_pids(&mut self) -> Option<Vec<(Term, i64)>> {
        let size =
            |extent: &Term| extent.as_constant().and_then(Int::to_i64).filter(|n| (1..=MAX_INSTANCES).contains(n));
        let sizes: Vec<i64> = self.extents.iter().map(size).collect::<Option<_>>()?;
        if sizes.iter().product::<i64>() > MAX_INSTANCES {
            return None;
        }
        let pids = self.copies().into_iter().flat_map(|copy| self.pids(copy).into_iter().zip(sizes.clone()));
        Some(pids.filter(|(_, size)| *size > 1).collect())
    }

    pub fn decide(&mut self, solver: &mut Solver) -> Answer {
        self.relax(solver)?;
        let answer = Search::new(self, solver).split();
        if answer != Err(Doubt::Nonlinear) {
            return answer;
        }
        let factors = self.products.iter().flat_map(|product| &product.factors);
        let in_factors: Vec<Var> = factors.flat_map(Term::variables).collect();
        let params: Vec<Var> = self.param_vars().into_iter().filter(|param| in_factors.contains(param)).collect();
        if let Some(model) = Search::new(self, solver).small_params(&params)? {
            return Ok(Some(model));
        }
        match self.few_pids() {
            Some(pids) => Search::new(self, solver).enumerate(&pids),
            None => Err(Doubt::Nonlinear),
        }
    }
}
