//! Implication and equivalence. `a` implies `b` just if `a and not b` has no point.

use crate::{Formula, Model, Outcome, Solver, Stop, System};

/// Whether a claim holds at every integer point.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub enum Validity {
    /// It does.
    Holds,
    /// It fails at this point.
    Fails(Model),
    /// A limit ended the search.
    Unknown(Stop),
}

impl Solver {
    /// Whether the conclusion holds wherever the premise does.
    ///
    /// ```
    /// use omega::{Solver, Validity, Var};
    ///
    /// let [i, n] = [0, 1].map(Var::at);
    /// assert_eq!(Solver::default().implies(&(2 * i).less_than(2 * n + 1), &i.at_most(n)), Validity::Holds);
    /// ```
    pub fn implies(&mut self, premise: &Formula, conclusion: &Formula) -> Validity {
        let mut system = System::from(premise);
        system.require(!conclusion.clone());
        match self.solve(&system) {
            Outcome::Sat(model) => Validity::Fails(model),
            Outcome::Unsat => Validity::Holds,
            Outcome::Unknown(stop) => Validity::Unknown(stop),
        }
    }

    /// Whether two formulas hold at the same points.
    pub fn equivalent(&mut self, first: &Formula, second: &Formula) -> Validity {
        self.question(|solver| match solver.implies(first, second) {
            Validity::Holds => solver.implies(second, first),
            other => other,
        })
    }
}
