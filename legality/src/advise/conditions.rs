//! The sizes for which a schedule is legal.
//!
//! If tiles of 32 break a dependence only when there is a second tile, each non-empty disjunct projects
//! onto the parameters as `N >= 33`. The schedule is legal outside their union: `N <= 32`.

use crate::certify::Disjunct;
use crate::check::{Checker, Search};
use crate::model::{AffineSchedule, Candidate, Error, Site, resolve};
use omega::{Formula, Solver, Stop, Var};
use rustc_hash::FxHashSet;
use std::borrow::BorrowMut;

impl<S: BorrowMut<Solver>> Checker<'_, S> {
    /// The exact condition on the parameters under which the schedule is legal, given the assumption.
    ///
    /// ```
    /// use legality::{Program, Steps};
    ///
    /// let program = Program::builder(["N"])
    ///     .statement("S", ["i"]).domain("0 <= i < N").order(["i"]).writes("A[i + 32]").reads("A[i]")
    ///     .build()?;
    /// let condition = program.prepare()?.checker().conditions(&Steps::new().parallel("i"))?.unwrap();
    /// assert_eq!(condition.named(program.params()).to_string(), "N <= 32");
    /// # Ok::<(), legality::Error>(())
    /// ```
    pub fn conditions(&mut self, schedule: &impl Candidate) -> Result<Result<Formula, Stop>, Error> {
        conditions(self.search(), schedule)
    }
}

fn conditions(search: Search, schedule: &dyn Candidate) -> Result<Result<Formula, Stop>, Error> {
    let program = &search.prepared.program;
    let schedule = resolve(schedule, program)?;
    Ok(search.ask(|search| {
        let broken =
            search.all_witnesses(&schedule)?.iter().map(|witness| (witness.src.site, witness.dst.site)).collect();
        let illegal = search.illegal_sizes(&schedule, broken)?;
        search.solver.gist(&!illegal, program.assumption())
    }))
}

impl Search<'_> {
    /// The values of the parameters at which the schedule breaks one of these pairs of references.
    pub(crate) fn illegal_sizes(
        &mut self,
        schedule: &AffineSchedule,
        pairs: FxHashSet<(Site, Site)>,
    ) -> Result<Formula, Stop> {
        let program = &self.prepared.program;
        let params: Vec<Var> = (0..program.params().len()).map(Var::at).collect();
        let dependences = Disjunct::dependences(program).filter(|it| pairs.contains(&(it.src, it.dst)));
        let mut illegal = Formula::from(false);
        for disjunct in dependences.flat_map(|dependence| dependence.breaches(schedule)) {
            self.lowering.disjunct(program, schedule, disjunct);
            if self.lowering.solve(self.solver)?.is_none() {
                continue;
            }
            let mut system = self.lowering.whole();
            system.push();
            system.require(!illegal.clone());
            if self.solver.solve(&system).decided()?.is_some() {
                system.pop();
                illegal = illegal.or(self.solver.project(&system, &params)?);
            }
        }
        self.solver.gist(&illegal, program.assumption())
    }
}
