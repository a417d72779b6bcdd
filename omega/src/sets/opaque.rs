//! Takes products out of a projection's way.
//!
//! Projecting `i` out of `0 <= i < n·m` needs nothing about `n·m`: it is one more kept variable, which is put back
//! afterwards. Beside `size = 24`, the product `i·size` is affine. A product of a hidden variable that is left after that
//! cannot be projected.

use crate::{Formula, Op, Solver, Stop, System, Term, Var};
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

/// The products that variables stand in for, from the variable `first` on.
pub(super) struct StandIns {
    first: usize,
    products: IndexSet<Term>,
}

impl Solver {
    /// The formulas, with a constant for each variable of a product that the system's rows leave one value.
    pub(super) fn with_fixed_factors(&mut self, system: &System, formulas: &[Formula]) -> Result<Vec<Formula>, Stop> {
        let suspects = FxHashSet::from_iter(formulas.iter().filter(|it| it.has_product()).flat_map(Formula::variables));
        let (mut rows, mut values) = (system.only_rows(), FxHashMap::default());
        if !suspects.is_empty()
            && let Some(model) = self.solve(&rows).decided()?
        {
            for var in suspects.into_iter().filter(|var| var.index() < system.var_count()) {
                let mut is_fixed = true;
                for other in [var.less_than(&model[var]), var.greater_than(&model[var])] {
                    rows.push();
                    rows.require(other);
                    is_fixed = is_fixed && self.solve(&rows).decided()?.is_none();
                    rows.pop();
                }
                values.extend(is_fixed.then(|| (var, Term::from(&model[var]))));
            }
        }
        let fixed = |it: &Formula| it.substitute(|var| values.get(&var).cloned().unwrap_or_else(|| var.into()));
        Ok(formulas
            .iter()
            .map(|it| if it.has_product() && !values.is_empty() { fixed(it) } else { it.clone() })
            .collect())
    }
}

impl StandIns {
    pub fn new(first: usize) -> StandIns {
        StandIns { first, products: IndexSet::new() }
    }

    pub fn vars(&self) -> impl Iterator<Item = Var> + use<> {
        (self.first..self.first + self.products.len()).map(Var::at)
    }

    /// The system with a stand-in for each product.
    pub fn hide(
        &mut self,
        system: &System,
        is_kept: &dyn Fn(Var) -> bool,
        solver: &mut Solver,
    ) -> Result<System, Stop> {
        let (mut linear, mut open) = (system.only_rows(), None);
        for condition in solver.with_fixed_factors(system, system.conditions())? {
            linear.require(condition.rewrite(&mut |op| {
                let (Op::Product(..) | Op::Quotient(..) | Op::Remainder(..)) = &**op else { return None };
                let product = Term::of((**op).clone()).substitute(|var| self.meaning(var));
                if !product.variables().into_iter().all(is_kept) {
                    open.get_or_insert_with(|| product.clone());
                }
                Some(Var::at(self.first + self.products.insert_full(product).0).into())
            }));
        }
        let Some(product) = open else { return Ok(linear) };
        solver.rows.open_product = Some(product);
        Err(Stop::Product)
    }

    pub fn meaning(&self, var: Var) -> Term {
        var.index()
            .checked_sub(self.first)
            .and_then(|at| self.products.get_index(at))
            .cloned()
            .unwrap_or_else(|| var.into())
    }
}
