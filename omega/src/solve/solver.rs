//! The entry to the solver.
//!
//! A system of rows alone goes to the row solver, and one with conditions is split into cases first. Whatever point
//! comes back is evaluated against the caller's system before it is returned.
//!
//! No function that reaches the engine is generic or inline. So the engine is compiled here, and not again in each
//! crate that calls it.

use super::{Certified, Counts, Limits, Meter, Method, Model, Outcome, Stop};
use super::{cases, row_solver::RowSolver};
use crate::{Error, Formula, System, system::Dense};
use log::debug;
use std::time::Duration;

/// Decides systems. It owns its limits and its scratch memory, so keep one for each thread.
///
/// ```
/// use omega::{Limits, Outcome, Solver, Stop, System};
///
/// let mut system = System::new();
/// let [x, y] = system.vars(["x", "y"]);
/// system.require((11 * x + 13 * y).within(27..=45));
/// system.require((7 * x - 9 * y).within(-10..=4));
///
/// assert_eq!(Solver::default().solve(&system), Outcome::Unsat);
/// let mut hasty = Solver::new(Limits::default().steps(3));
/// assert_eq!(hasty.solve(&system), Outcome::Unknown(Stop::Steps));
/// ```
#[derive(Debug, Default)]
pub struct Solver {
    pub(crate) rows: RowSolver,
    /// Whether a question is under way, whose budget any further ones share.
    asking: bool,
}

impl Solver {
    /// A solver that applies these limits to each question.
    pub fn new(limits: Limits) -> Solver {
        let mut solver = Solver::default();
        solver.meter().limits = limits;
        solver
    }

    /// Chooses the steps that the solver may take.
    pub fn method(mut self, method: Method) -> Solver {
        self.rows.context.method = method;
        self
    }

    /// How often each step has been taken.
    pub fn counts(&self) -> Counts {
        self.rows.context.counts
    }

    /// Whether the system has an integer point.
    pub fn solve(&mut self, system: &System) -> Outcome {
        self.question(|solver| solver.decide(system)).into()
    }

    /// As [`Solver::solve`], for equalities and inequalities in two row-major matrices. Each row is `vars`
    /// coefficients and a constant, as for [`System::push_ge`](crate::System::push_ge). This is the fastest way to
    /// ask about a system that shares nothing with the last.
    ///
    /// ```
    /// use omega::{Outcome, Solver};
    ///
    /// // x - 2y = 0, with x - 1 >= 0 and -x + 1 >= 0
    /// let outcome = Solver::default().solve_dense(2, &[1, -2, 0], &[1, 0, -1, -1, 0, 1])?;
    /// assert_eq!(outcome, Outcome::Unsat);
    /// # Ok::<(), omega::Error>(())
    /// ```
    pub fn solve_dense(&mut self, vars: usize, eq: &[i64], ge: &[i64]) -> Result<Outcome, Error> {
        let expected = vars.saturating_add(1);
        if let Some(found) = [eq, ge].into_iter().map(|cells| cells.len() % expected).find(|rest| *rest != 0) {
            return Err(Error::RowLength { expected, found });
        }
        let dense = Dense { vars, equalities: eq, inequalities: ge };
        Ok(self.question(|solver| Ok(solver.rows.solve_dense(dense)?.map(Model))).into())
    }

    /// A point of rows over this many lanes, which the caller must evaluate. It is internal to the Omega workspace.
    #[cfg(feature = "simd")]
    #[doc(hidden)]
    pub fn solve_lanes(
        &mut self,
        rows: &[crate::lanes::Constraint],
        lanes: usize,
    ) -> Result<Option<Vec<crate::Int>>, Stop> {
        self.question(|solver| solver.rows.solve_lanes(rows, lanes))
    }

    /// As [`Solver::solve`], with a [`Proof`](crate::Proof) if the system's rows have no solution.
    pub fn prove(&mut self, system: &System) -> Certified {
        self.question(|solver| match solver.rows.solve_recording(&system.rows, system.var_count()) {
            Ok(None) => Certified { outcome: Outcome::Unsat, proof: Some(solver.rows.context.record.proof()) },
            Ok(Some(point)) if system.holds_at(&point) => {
                Certified { outcome: Outcome::Sat(Model(point)), proof: None }
            }
            Ok(Some(_)) => Certified { outcome: solver.solve(system), proof: None },
            Err(stop) => Certified { outcome: Outcome::Unknown(stop), proof: None },
        })
    }

    /// Positions of some `assumptions` that contradict the system, or `None` if all can hold with it.
    /// The list is empty if the system has no point of its own. It need not be the shortest.
    ///
    /// ```
    /// # #[cfg(feature = "sat")] {
    /// use omega::{Solver, System};
    ///
    /// let mut system = System::new();
    /// let [x, y] = system.vars(["x", "y"]);
    /// system.require(x.less_than(y));
    /// let assumptions = [y.at_most(4), x.differs_from(0), x.at_least(4)];
    /// assert_eq!(Solver::default().core(&system, &assumptions), Ok(Some(vec![0, 2])));
    /// # }
    /// ```
    pub fn core(&mut self, system: &System, assumptions: &[Formula]) -> Result<Option<Vec<usize>>, Stop> {
        match self.question(|solver| cases::solve(&mut solver.rows, system, assumptions))? {
            Ok(point) if system.holds_at(&point) && Formula::all_hold(assumptions, &point) => Ok(None),
            Ok(_) => Err(Stop::Unverified),
            Err(core) => Ok(Some(core)),
        }
    }

    /// Runs `work` as one question: everything that it asks shares one allowance of steps and time.
    #[inline]
    pub fn question<T>(&mut self, work: impl FnOnce(&mut Solver) -> T) -> T {
        let nested = std::mem::replace(&mut self.asking, true);
        if !nested {
            self.meter().restart();
        }
        let answer = work(self);
        self.asking = nested;
        answer
    }

    /// As [`Solver::question`], with at most this much of the time that is left.
    pub fn within<T>(&mut self, time: Duration, work: impl FnOnce(&mut Solver) -> T) -> T {
        self.question(|solver| {
            let outer = solver.meter().hurry(time);
            let answer = work(solver);
            solver.meter().deadline = outer;
            answer
        })
    }

    /// Charges the caller's own work to the present [question](Solver::question), and fails at a limit.
    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<(), Stop> {
        self.meter().spend(steps)
    }

    #[inline]
    pub(crate) fn meter(&mut self) -> &mut Meter {
        &mut self.rows.context.meter
    }

    fn decide(&mut self, system: &System) -> Result<Option<Model>, Stop> {
        if !system.names().is_empty() {
            debug!("solving for x0, x1, … = {}", system.names().join(", "));
        }
        let point = match system.conditions[..] {
            [] => self.rows.solve(&system.rows, system.var_count())?,
            _ => cases::solve(&mut self.rows, system, &[])?.ok(),
        };
        match point {
            Some(point) if !system.holds_at(&point) => Err(Stop::Unverified),
            point => Ok(point.map(Model)),
        }
    }
}

impl System {
    /// Decides the system with a new [`Solver`] and the default limits.
    pub fn solve(&self) -> Outcome {
        Solver::default().solve(self)
    }
}
