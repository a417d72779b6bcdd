//! Decides a conjunction of rows, on the narrowest numbers that serve.
//!
//! A small problem is first tried on vectors of 16 or 32 bits, unless a record is wanted. Then it starts on `i64`; if a number
//! overflows, it starts again on `i128`, and then on long integers. An attempt that overflows leaves nothing behind
//! but its cost.

use super::Stop;
use super::engine::{BYTES_PER_VAR, Context, Engine, Goal, Halt, Scratch};
#[cfg(feature = "simd")]
use super::narrow::{Exit, VectorPath};
#[cfg(feature = "simd")]
use crate::int::lanes::{Constraint, OPEN, bits};
use crate::system::{Dense, Rows};
use crate::{Int, Term};
use log::debug;

/// A point, or `None` if there is none.
type Answer = Result<Option<Vec<Int>>, Stop>;

#[derive(Debug, Default)]
pub(crate) struct RowSolver {
    pub context: Context,
    /// The product that the latest [`Stop::Product`] was about.
    pub open_product: Option<Term>,
    #[cfg(feature = "simd")]
    narrow: VectorPath,
    /// Where a caller's matrices are copied for the general engine.
    copied: Rows,
    words: Scratch<i64>,
    double_words: Scratch<i128>,
    long: Scratch<Int>,
}

impl RowSolver {
    /// The caller must evaluate the point before a user sees it.
    pub fn solve(&mut self, rows: &Rows, vars: usize) -> Answer {
        #[cfg(feature = "simd")]
        return match self.narrow.run_sparse(rows, vars, &mut self.context) {
            Ok(point) => Ok(Some(point.iter().copied().map(Int::from).collect())),
            Err(exit) => self.after(exit, rows, vars),
        };
        #[cfg(not(feature = "simd"))]
        self.on_words(rows, vars, Goal::Answer)
    }

    /// Goes on from where the vector path ended.
    #[cfg(feature = "simd")]
    fn after(&mut self, exit: Exit, rows: &Rows, vars: usize) -> Answer {
        match exit {
            Exit::Empty => Ok(None),
            Exit::Costly => self.on_words(rows, vars, Goal::AnswerByGuards),
            Exit::Crowded | Exit::Overflow | Exit::Unfit => self.on_words(rows, vars, Goal::Answer),
        }
    }

    /// As [`RowSolver::solve`]. If there is no point, the context's record tells why.
    pub fn solve_recording(&mut self, rows: &Rows, vars: usize) -> Answer {
        self.on_words(rows, vars, Goal::Record)
    }

    /// As [`RowSolver::solve_recording`], for rows that may well have a point.
    #[cfg(feature = "sat")]
    pub fn solve_or_record(&mut self, rows: &Rows, vars: usize) -> Answer {
        #[cfg(feature = "simd")]
        if let Ok(point) = self.narrow.run_sparse(rows, vars, &mut self.context) {
            return Ok(Some(point.iter().copied().map(Int::from).collect()));
        }
        self.solve_recording(rows, vars)
    }

    /// As [`RowSolver::solve`], but the point has been evaluated.
    pub fn solve_dense(&mut self, dense: Dense) -> Answer {
        self.context.meter.hold(dense.vars.saturating_mul(BYTES_PER_VAR))?;
        #[cfg(feature = "simd")]
        let exit = match self.narrow.run(&dense, dense.vars, &mut self.context) {
            Ok(point) if dense.holds_at(point) == Some(true) => {
                return Ok(Some(point.iter().copied().map(Int::from).collect()));
            }
            Ok(point) => {
                let point: Vec<Int> = point.iter().copied().map(Int::from).collect();
                dense.copy_to(&mut self.copied);
                return if self.copied.all_hold(&point) { Ok(Some(point)) } else { Err(Stop::Unverified) };
            }
            Err(Exit::Empty) => return Ok(None),
            Err(exit) => exit,
        };
        let mut rows = std::mem::take(&mut self.copied);
        dense.copy_to(&mut rows);
        #[cfg(feature = "simd")]
        let answer = self.after(exit, &rows, dense.vars);
        #[cfg(not(feature = "simd"))]
        let answer = self.solve(&rows, dense.vars);
        let answer = match answer {
            Ok(Some(point)) if !rows.all_hold(&point) => Err(Stop::Unverified),
            answer => answer,
        };
        self.copied = rows;
        answer
    }

    /// As [`RowSolver::solve`], over this many lanes.
    #[cfg(feature = "simd")]
    pub fn solve_lanes(&mut self, constraints: &[Constraint], lanes: usize) -> Answer {
        let exit = match self.narrow.run(&constraints, lanes, &mut self.context) {
            Ok(point) => return Ok(Some(point.iter().copied().map(Int::from).collect())),
            Err(Exit::Empty) => return Ok(None),
            Err(exit) => exit,
        };
        let mut rows = Rows::default();
        for Constraint { form, support, sides } in constraints {
            for (sign, constant) in [1, -1].into_iter().zip(*sides).filter(|(sign, side)| *sign > 0 || *side != OPEN) {
                let terms = bits(*support).map(|lane| (lane as u32, (sign * form.lane(lane)).into()));
                rows.push(terms, constant.into(), false);
            }
        }
        self.after(exit, &rows, lanes)
    }

    fn on_words(&mut self, rows: &Rows, vars: usize, goal: Goal) -> Answer {
        let context = &mut self.context;
        context.meter.spend(1)?;
        context.meter.hold(vars.saturating_mul(BYTES_PER_VAR))?;
        let mut outcome = Engine::run(&mut self.words, context, rows, vars, goal);
        if matches!(outcome, Err(Halt::Overflow)) {
            debug!("a number overflowed 64 bits: starting again with 128");
            outcome = Engine::run(&mut self.double_words, context, rows, vars, goal);
        }
        if matches!(outcome, Err(Halt::Overflow)) {
            debug!("a number overflowed 128 bits: starting again with long integers");
            outcome = Engine::run(&mut self.long, context, rows, vars, goal);
        }
        match outcome {
            Ok(point) => Ok(Some(point)),
            Err(Halt::Empty) => Ok(None),
            Err(Halt::Stop(stop)) => Err(stop),
            // Long integers do not overflow, and no trial outlives its step.
            Err(Halt::Overflow | Halt::Costly) => Err(Stop::Unverified),
        }
    }
}
