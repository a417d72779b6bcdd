//! The sizes for which a schedule is legal.
//!
//! If tiles of 32 break a dependence only when there is a second tile, each non-empty disjunct projects
//! onto the parameters as `N >= 33`. The schedule is legal outside their union: `N <= 32`.

use crate::order::resolve;
use crate::{Candidate, Checker, Disjunct, Error};
use omega::{Formula, Solver, Stop, Var};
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
        let program = &self.prepared.program;
        let schedule = resolve(schedule, program)?;
        let params: Vec<Var> = (0..program.params().len()).map(Var::at).collect();
        Ok(self.ask(|search| {
            let broken: Vec<_> =
                search.all_witnesses(&schedule)?.iter().map(|witness| (witness.src.site, witness.dst.site)).collect();
            let dependences =
                Disjunct::dependences(program).filter(|it| broken.binary_search(&(it.src, it.dst)).is_ok());
            let mut illegal = Formula::from(false);
            for disjunct in dependences.flat_map(|dependence| dependence.breaches(&schedule)) {
                disjunct.lower(program, &schedule, search.lowering);
                if search.lowering.solve(search.solver)?.is_none() {
                    continue;
                }
                let mut system = search.lowering.whole();
                system.push();
                system.require(!illegal.clone());
                if search.solver.solve(&system).decided()?.is_some() {
                    system.pop();
                    illegal = illegal.or(search.solver.project(&system, &params)?);
                }
            }
            let illegal = search.solver.gist(&illegal, program.assumption())?;
            search.solver.gist(&!illegal, program.assumption())
        }))
    }
}
