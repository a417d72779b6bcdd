//! Asks the solver about rows with quotients, adding and taking back a few at a time.
//!
//! A row with the variable `q` of `floor(x / 4)` brings `0 <= x - 4q <= 3` with it. That holds at every point, so a row
//! can be negated like any other.

use super::variables::Variables;
use crate::{Model, Solver, Stop, System, Term, Var};

#[derive(Default)]
pub(super) struct Region {
    system: System,
    /// The quotients that have their rows.
    defined: Vec<Var>,
}

impl Region {
    pub fn within(context: System) -> Region {
        Region { system: context, defined: Vec::new() }
    }

    /// Runs `work`, and takes back what it required.
    pub fn scope<T>(&mut self, work: impl FnOnce(&mut Region) -> T) -> T {
        let defined = self.defined.len();
        self.system.push();
        let result = work(self);
        self.system.pop();
        self.defined.truncate(defined);
        result
    }

    /// Requires `term >= 0`, or the opposite.
    pub fn require(&mut self, term: &Term, holds: bool, variables: &Variables) {
        for (var, _) in term.vars() {
            if let Some((dividend, divisor)) = variables.division(*var).filter(|_| !self.defined.contains(var)) {
                self.defined.push(*var);
                let remainder = dividend - *var * divisor;
                self.require(&remainder, true, variables);
                self.require(&(remainder - divisor), false, variables);
            }
        }
        self.system.push_affine(term, holds);
    }

    pub fn point(&self, solver: &mut Solver) -> Result<Option<Model>, Stop> {
        solver.solve(&self.system).decided()
    }

    /// A point at which these terms are all zero or more too.
    pub fn point_of(
        &mut self,
        terms: &mut dyn Iterator<Item = Term>,
        variables: &Variables,
        solver: &mut Solver,
    ) -> Result<Option<Model>, Stop> {
        self.scope(|region| {
            terms.for_each(|term| region.require(&term, true, variables));
            region.point(solver)
        })
    }
}
