//! Decides a conjunction of rows, on the narrowest numbers that serve.
//!
//! A small problem is first tried on 16-bit vectors, unless a record is wanted. Then it starts on `i64`; if a number
//! overflows, it starts again on `i128`, and then on long integers. An attempt that overflows leaves nothing behind
//! but its cost.

use super::Stop;
use super::engine::{Context, Engine, Goal, Halt, Scratch};
#[cfg(feature = "simd")]
use super::narrow::{Exit, VectorPath};
use crate::Int;
use crate::system::{Dense, Rows};
use log::debug;

/// About what the engine keeps for a variable that is in no row: its bounds and its value.
const BYTES_PER_VAR: usize = 64;

/// A point, or `None` if there is none.
type Answer = Result<Option<Vec<Int>>, Stop>;

#[derive(Debug, Default)]
pub(crate) struct RowSolver {
    pub context: Context,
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
        match self.narrow.run(rows, vars, &mut self.context) {
            Ok(point) => return Ok(Some(point.iter().copied().map(Int::from).collect())),
            Err(Exit::Empty) => return Ok(None),
            Err(Exit::Unsure) => {}
        }
        self.on_words(rows, vars, Goal::Answer)
    }

    /// As [`RowSolver::solve`]. If there is no point, the context's record tells why.
    pub fn solve_recording(&mut self, rows: &Rows, vars: usize) -> Answer {
        self.on_words(rows, vars, Goal::Record)
    }

    /// As [`RowSolver::solve`], but the point has been evaluated.
    pub fn solve_dense(&mut self, dense: Dense) -> Answer {
        self.context.meter.hold(dense.vars.saturating_mul(BYTES_PER_VAR))?;
        #[cfg(feature = "simd")]
        match self.narrow.run(&dense, dense.vars, &mut self.context) {
            Ok(point) if dense.holds_at(point) == Some(true) => {
                return Ok(Some(point.iter().copied().map(Int::from).collect()));
            }
            Err(Exit::Empty) => return Ok(None),
            _ => {}
        }
        let mut rows = std::mem::take(&mut self.copied);
        dense.copy_to(&mut rows);
        let answer = match self.on_words(&rows, dense.vars, Goal::Answer) {
            Ok(Some(point)) if !rows.all_hold(&point) => Err(Stop::Unverified),
            answer => answer,
        };
        self.copied = rows;
        answer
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
            Err(Halt::Overflow) => Err(Stop::Memory),
        }
    }
}
