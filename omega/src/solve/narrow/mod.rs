//! The Omega test on vectors of 16 or 32 bits, for the small systems that compilers ask about.
//!
//! With at most 32 variables left after the equalities, a row is one or two vectors, and a bit mask tells where it is
//! positive, negative or beyond ±1. For `i' = i + 1, 0 <= i - 8t <= 7, 0 <= i' - 8t' <= 7, t > t'`: `load` solves the
//! equality and writes each inequality once in what is left. Then variables are projected until `t' >= t` meets
//! `t > t'`. Where a projection is not exact, `search` goes on to the dark shadow and a few splinters.
//!
//! A number that might not fit starts the problem again on wider lanes. Past those, or past a small allowance of work,
//! the general engine takes it.

mod choose;
mod lift;
mod load;
mod project;
mod row;
mod search;
mod sides;
mod source;

use super::engine::{BYTES_PER_VAR, Context};
use super::{Counts, Method};
use crate::int::lanes::{Lane, MAX_LANES, OPEN, PER_VECTOR};
use crate::system::Rows;
use lift::Undo;
use load::{MAX_VARS, Variables};
use log::debug;
use row::{Body, Row, SLOTS};
use source::Source;

/// The most rows at one time, so that a set of them is one word.
const MAX_ROWS: usize = 64;

/// The most rows that are read. Most are bounds or parallel, and take no place; far more would hardly fit.
const MAX_INPUT_ROWS: usize = 4 * MAX_ROWS;

/// The steps that an attempt counts for, for each row and variable. It is short, so it is charged once, beforehand.
const COST: usize = 4;

/// The pairs of rows that an attempt may combine, in all its shadows and splinters. That is about the work of the
/// simplex method on such a problem, so a failed attempt at most doubles the time.
const ALLOWANCE: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    /// There is no integer point.
    Empty,
    /// The variables need more lanes.
    Crowded,
    /// A number needs wider lanes.
    Overflow,
    /// No vectors serve: a coefficient is too long, or the problem too large.
    Unfit,
    /// Pugh's steps cost too much here, so the guards should have it.
    Costly,
}

type OrExit<T = ()> = Result<T, Exit>;

/// The memory for each kind of vector.
#[derive(Debug, Default)]
pub(crate) struct VectorPath {
    short: Option<Box<Narrow<i16, 1>>>,
    long: Option<Box<Narrow<i16, 2>>>,
    wide: Option<Box<Narrow<i32, 2>>>,
    point: Vec<i64>,
}

impl VectorPath {
    /// As [`VectorPath::run`]. The system may have any number of variables, if its rows have few of them.
    pub fn run_sparse(&mut self, rows: &Rows, vars: usize, context: &mut Context) -> OrExit<&[i64]> {
        if vars <= MAX_VARS {
            return self.run(rows, vars, context);
        }
        if rows.len() > MAX_INPUT_ROWS || context.meter.hold(vars.saturating_mul(BYTES_PER_VAR)).is_err() {
            return Err(Exit::Unfit);
        }
        let (renumbered, used) = rows.renumbered(MAX_VARS).ok_or(Exit::Unfit)?;
        let values = self.run(&renumbered, used.len(), context)?.to_vec();
        self.point.clear();
        self.point.resize(vars, 0);
        used.into_iter().zip(values).for_each(|(var, value)| self.point[var as usize] = value);
        Ok(&self.point)
    }

    pub fn run(&mut self, rows: &impl Source, vars: usize, context: &mut Context) -> OrExit<&[i64]> {
        let is_small = vars <= MAX_VARS && rows.len() <= MAX_INPUT_ROWS;
        // A limit that is reached here is reached again by the general engine, which reports it.
        if context.method != Method::Guarded || !is_small || context.meter.spend(COST * (rows.len() + vars)).is_err() {
            return Err(Exit::Unfit);
        }
        self.point.resize(vars, 0);
        let (point, counts) = (&mut self.point[..], &mut context.counts);
        let mut outcome = self.short.get_or_insert_default().run(rows, point, counts);
        if outcome == Err(Exit::Crowded) {
            outcome = self.long.get_or_insert_default().run(rows, point, counts);
        }
        if outcome == Err(Exit::Overflow) {
            debug!("a number outgrew the 16-bit lanes: starting again with 32 bits");
            outcome = self.wide.get_or_insert_default().run(rows, point, counts);
        }
        if outcome.is_err_and(|exit| exit != Exit::Empty) {
            debug!("vectors do not settle it ({outcome:?}): going on with 64 bits");
        }
        outcome.map(|()| &self.point[..])
    }
}

#[derive(Debug)]
struct Narrow<L, const N: usize> {
    variables: Variables<L, N>,
    body: Body,
    rows: [Row<L, N>; MAX_ROWS],
    /// Where a row of a given shape was last put. A stale entry only misses a parallel row.
    slots: [u8; SLOTS],
    /// The rows that the trail refers to.
    spent: Vec<Row<L, N>>,
    trail: Vec<Undo>,
    /// The rows of the problems that the search may come back to.
    saved: Vec<Row<L, N>>,
    /// The point found so far.
    values: [i64; MAX_LANES],
    /// How many more pairs of rows may be combined.
    allowance: usize,
}

impl<L: Lane, const N: usize> Default for Narrow<L, N> {
    #[cold]
    fn default() -> Self {
        Narrow {
            variables: Variables::NONE,
            body: Body::WHOLE_SPACE,
            rows: [Row::NONE; MAX_ROWS],
            slots: [0; SLOTS],
            spent: Vec::with_capacity(MAX_ROWS),
            trail: Vec::with_capacity(MAX_LANES),
            saved: Vec::new(),
            values: [0; MAX_LANES],
            allowance: 0,
        }
    }
}

impl<L: Lane, const N: usize> Narrow<L, N> {
    #[inline(never)]
    fn run(&mut self, rows: &impl Source, point: &mut [i64], counts: &mut Counts) -> OrExit {
        self.body.bounds[..PER_VECTOR * N].fill([OPEN; 2]);
        (self.body.bounded, self.body.fixed, self.body.alive) = (0, 0, 0);
        self.load(rows, counts)?;
        self.spent.clear();
        self.trail.clear();
        self.saved.clear();
        self.allowance = ALLOWANCE;
        self.search(counts)?;
        self.variables.values_at(&self.values, point)
    }
}

#[cold]
fn contradiction() -> OrExit {
    debug!("contradiction: after normalisation, the constraints leave no integer between them");
    Err(Exit::Empty)
}

/// Whether a set of lanes, variables or rows has this member.
#[inline(always)]
fn has(set: impl Into<u64>, member: usize) -> bool {
    set.into() >> (member % 64) & 1 == 1
}
