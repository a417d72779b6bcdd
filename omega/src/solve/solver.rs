//! The entry to the solver.
//!
//! A system of rows alone goes to the row solver, and one with conditions is split into cases first. Whatever point
//! comes back is evaluated against the caller's system before it is returned.
//!
//! No function that reaches the engine is generic or inline. So the engine is compiled here, and not again in each
//! crate that calls it.

use super::cases::{Finding, circuit::Circuit};
use super::{Certified, Counts, Evidence, Limits, Meter, Method, Model, Outcome, Stop};
use super::{products, row_solver::RowSolver};
use crate::{Error, Formula, System, Term, system::Dense};
use log::debug;
use std::time::Duration;

/// A larger product is not written into a message.
const MAX_NAMED_SIZE: usize = 64;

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

    /// Changes the limits, and keeps the scratch memory. Inside a [question](Solver::question) it starts a new allowance.
    pub fn set_limits(&mut self, limits: Limits) {
        self.meter().limits = limits;
        if self.asking {
            self.meter().restart();
        }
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
        if !self.asking {
            self.meter().restart_untimed();
        }
        Ok(self.rows.solve_dense(dense).map(|point| point.map(Model)).into())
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

    /// As [`Solver::solve`], with a [`Certificate`](crate::Certificate) if there is no point. It takes a few times as
    /// long. A system with a quantifier gets [`Stop::Quantifier`].
    pub fn certify(&mut self, system: &System) -> Evidence {
        #[cfg(feature = "sat")]
        let answer = self.question(|solver| super::certify::certify(&mut solver.rows, system));
        #[cfg(not(feature = "sat"))]
        let answer = Err::<Result<_, Vec<_>>, _>(Stop::Disjunction);
        match answer {
            Ok(Ok(certificate)) => Evidence::Unsat(certificate),
            Ok(Err(point)) => system.model(point).map_or_else(Evidence::Unknown, Evidence::Sat),
            Err(stop) => Evidence::Unknown(stop),
        }
    }

    /// The product or division that the latest [`Stop::Product`] was about.
    ///
    /// ```
    /// # #[cfg(feature = "sat")] {
    /// use omega::{Outcome, Solver, Stop, System};
    ///
    /// let mut system = System::new();
    /// let [x, y] = system.vars(["x", "y"]);
    /// system.require(x.times(x).equals(2 * y.times(y)).and(y.at_least(1)));
    ///
    /// let mut solver = Solver::default();
    /// assert_eq!(solver.solve(&system), Outcome::Unknown(Stop::Product));
    /// assert!([x.times(x), y.times(y)].contains(solver.open_product().unwrap()));
    /// # }
    /// ```
    pub fn open_product(&self) -> Option<&Term> {
        self.rows.open_product.as_ref()
    }

    /// Why a question stayed undecided, in words that name an open product. Variable `k` is called `names[k]`.
    pub fn explain(&self, stop: Stop, names: &[impl AsRef<str>]) -> String {
        match self.open_product().filter(|term| stop == Stop::Product && term.size() <= MAX_NAMED_SIZE) {
            Some(term) if term.var_count() > names.len() => {
                format!("`{}` stays open, where a name that starts with `_` is a bound variable", term.named(names))
            }
            Some(term) => format!(
                "no point with exact products was found, and none was ruled out: `{}` stays open",
                term.named(names)
            ),
            None => stop.to_string(),
        }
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
        self.question(|solver| {
            let vars = assumptions.iter().map(Formula::var_count).fold(system.var_count(), usize::max);
            let (system, assumptions) = solver.without_quantifiers(system, assumptions, vars)?;
            match solver.split(&system, &assumptions)? {
                Ok(point) if system.holds_at(&point) && Formula::all_hold(assumptions.iter(), &point) => Ok(None),
                Ok(_) => Err(Stop::Unverified),
                Err(core) => Ok(Some(core)),
            }
        })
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

    /// Runs `work` with steps of its own, and the default method and memory, so that its result is the same under any
    /// limits. Only the time limit and the cancel flag still end it. Readers use this, since proofs name the rows that they leave.
    pub fn aside<T>(&mut self, steps: u64, work: impl FnOnce(&mut Solver) -> T) -> T {
        self.question(|solver| {
            let own = solver.meter().aside(steps);
            let outer = (std::mem::replace(solver.meter(), own), std::mem::take(&mut solver.rows.context.method));
            let answer = work(solver);
            (*solver.meter(), solver.rows.context.method) = outer;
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
            _ if system.has_quantifier() => {
                let (plain, _) = self.without_quantifiers(system, &[], system.var_count())?;
                return Ok(self.decide(&plain)?.map(|model| Model(model.0[..system.var_count()].to_vec())));
            }
            _ => self.split(system, &[])?.ok(),
        };
        point.map(|point| system.model(point)).transpose()
    }

    fn split(&mut self, system: &System, assumptions: &[Formula]) -> Result<Finding, Stop> {
        let vars = assumptions.iter().map(Formula::var_count).fold(system.var_count(), usize::max);
        let meter = self.meter();
        let mut circuit = Circuit::of(system, vars, meter)?;
        let assumed =
            assumptions.iter().map(|formula| circuit.formula(formula, meter)).collect::<Result<Vec<_>, _>>()?;
        products::search(&mut self.rows, &mut circuit, &assumed)
    }
}

impl System {
    /// The model of a point that passes plain evaluation. Values past the system's variables are dropped.
    #[inline]
    pub(crate) fn model(&self, mut point: Vec<crate::Int>) -> Result<Model, Stop> {
        point.truncate(self.var_count());
        if self.holds_at(&point) { Ok(Model(point)) } else { Err(Stop::Unverified) }
    }

    /// Decides the system with a new [`Solver`] and the default limits.
    pub fn solve(&self) -> Outcome {
        Solver::default().solve(self)
    }
}
