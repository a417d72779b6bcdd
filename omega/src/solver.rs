//! The solver: limits, scratch memory, and the choice of word size.
//!
//! A small problem is first tried on 16-bit vectors, unless a proof is wanted. Then it starts on `i64`; if a
//! number overflows, it starts again on `i128`, and then on long integers. Whatever point comes back is
//! evaluated against the caller's system before it is returned.

use crate::engine::{Engine, Halt, Scratch, Shared, Step};
#[cfg(feature = "simd")]
use crate::narrow::{Exit, Narrows};
use crate::{Certified, Int, Limits, Model, Outcome, Stop, System, rows::Rows};
use log::debug;
use std::time::Duration;

/// Which steps the solver may take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// The Omega test, with the simplex method and lattice reduction where they cost less.
    #[default]
    Guarded,
    /// Only the steps of Pugh's paper. It is complete, but can be very slow.
    Pure,
}

/// How often a solver has taken each step, over its whole life.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Changes of variable that shrank the coefficients of an equality.
    pub mod_hat: u64,
    /// Projections whose real and dark shadows were the same.
    pub exact_projections: u64,
    /// Real shadows that were not exact.
    pub real_shadows: u64,
    /// Dark shadows.
    pub dark_shadows: u64,
    /// Splinters of grey shadows.
    pub splinters: u64,
    /// Rational relaxations.
    pub relaxations: u64,
    /// Splits on a fractional value.
    pub branches: u64,
    /// Lattice basis reductions.
    pub reductions: u64,
}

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
    pub(crate) shared: Shared,
    #[cfg(feature = "simd")]
    pub(crate) narrow: Narrows,
    /// Where a caller's matrices are copied for the general engine.
    pub(crate) spare: Rows,
    words: Scratch<i64>,
    double_words: Scratch<i128>,
    long: Scratch<Int>,
    /// Whether a question is under way, whose budget any further ones share.
    asking: bool,
}

impl Solver {
    /// A solver that applies these limits to each question.
    pub fn new(limits: Limits) -> Solver {
        let mut solver = Solver::default();
        solver.shared.meter.limits = limits;
        solver
    }

    /// Chooses the steps that the solver may take.
    pub fn method(mut self, method: Method) -> Solver {
        self.shared.method = method;
        self
    }

    /// How often each step has been taken.
    pub fn counts(&self) -> Counts {
        self.shared.counts
    }

    /// Whether the system has an integer point.
    #[inline]
    pub fn solve(&mut self, system: &System) -> Outcome {
        self.question(|solver| solver.decide(system)).into()
    }

    /// As [`Solver::solve`], with a [`Proof`](crate::Proof) if the system's rows have no solution.
    pub fn prove(&mut self, system: &System) -> Certified {
        self.question(|solver| match solver.run::<true>(&system.rows, system.var_count()) {
            Ok(None) => Certified { outcome: Outcome::Unsat, proof: Some(solver.shared.record.proof()) },
            Ok(Some(point)) if system.holds_at(&point) => {
                Certified { outcome: Outcome::Sat(Model(point)), proof: None }
            }
            Ok(Some(_)) => Certified { outcome: solver.solve(system), proof: None },
            Err(stop) => Certified { outcome: Outcome::Unknown(stop), proof: None },
        })
    }

    /// Runs `work` as one question: everything that it asks shares one allowance of steps and time.
    #[inline]
    pub fn question<T>(&mut self, work: impl FnOnce(&mut Solver) -> T) -> T {
        let nested = std::mem::replace(&mut self.asking, true);
        if !nested {
            self.shared.meter.restart();
        }
        let answer = work(self);
        self.asking = nested;
        answer
    }

    /// As [`Solver::question`], with at most this much of the time that is left.
    pub fn within<T>(&mut self, time: Duration, work: impl FnOnce(&mut Solver) -> T) -> T {
        self.question(|solver| {
            let outer = solver.shared.meter.hurry(time);
            let answer = work(solver);
            solver.shared.meter.deadline = outer;
            answer
        })
    }

    /// Charges the caller's own work to the present [question](Solver::question), and fails at a limit.
    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<(), Stop> {
        self.shared.meter.spend(steps)
    }

    #[inline]
    pub(crate) fn decide(&mut self, system: &System) -> Result<Option<Model>, Stop> {
        if !system.names().is_empty() {
            debug!("solving for x0, x1, … = {}", system.names().join(", "));
        }
        let point = match system.conditions[..] {
            [] => self.run::<false>(&system.rows, system.var_count())?,
            _ => crate::cases::solve(self, system, &[])?.ok(),
        };
        match point {
            Some(point) if !system.holds_at(&point) => Err(Stop::Unverified),
            point => Ok(point.map(Model)),
        }
    }

    /// A point of the rows. With `PROVE`, the record tells why there is none.
    pub(crate) fn run<const PROVE: bool>(&mut self, rows: &Rows, vars: usize) -> Result<Option<Vec<Int>>, Stop> {
        #[cfg(feature = "simd")]
        if !PROVE {
            match self.narrow.run(rows, vars, &mut self.shared) {
                Ok(point) => return Ok(Some(point.iter().copied().map(Int::from).collect())),
                Err(Exit::Empty) => return Ok(None),
                Err(Exit::Unsure) => {}
            }
        }
        self.run_on_words::<PROVE>(rows, vars)
    }

    /// As [`Solver::run`], on the general engine.
    pub(crate) fn run_on_words<const PROVE: bool>(
        &mut self,
        rows: &Rows,
        vars: usize,
    ) -> Result<Option<Vec<Int>>, Stop> {
        self.shared.meter.spend(1)?;
        self.shared.meter.hold(vars.saturating_mul(64))?;
        let mut outcome: Step<_> = Engine::<_, PROVE>::run(&mut self.words, &mut self.shared, rows, vars);
        if matches!(outcome, Err(Halt::Overflow)) {
            debug!("a number overflowed 64 bits: starting again with 128");
            outcome = Engine::<_, PROVE>::run(&mut self.double_words, &mut self.shared, rows, vars);
        }
        if matches!(outcome, Err(Halt::Overflow)) {
            debug!("a number overflowed 128 bits: starting again with long integers");
            outcome = Engine::<_, PROVE>::run(&mut self.long, &mut self.shared, rows, vars);
        }
        match outcome {
            Ok(point) => Ok(Some(point)),
            Err(Halt::Empty) => Ok(None),
            Err(Halt::Stop(stop)) => Err(stop),
            Err(Halt::Overflow) => Err(Stop::Memory),
        }
    }
}
