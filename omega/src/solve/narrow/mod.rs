//! The Omega test's cheap steps on 16-bit vectors, for the small systems that compilers ask about.
//!
//! With at most 32 variables a row is one or two vectors, and a bit mask tells where it is positive, negative or
//! steep. For `i' = i + 1, 0 <= i - 8t <= 7, 0 <= i' - 8t' <= 7, t > t'`: the equality is solved first, each
//! inequality is written once in what is left, and variables are projected until `t' >= t` meets `t > t'`.
//!
//! Only real shadows are taken, so "no" is final, and a point counts if it lifts. A number that might not
//! fit, or a point that does not lift, is [`Exit::Unsure`]: the general engine then starts afresh.

mod project;
mod source;
mod substitute;

use super::{Counts, Method, engine::Context};
use crate::int::lanes::{Lanes, MAX_LANES, Shape, bits};
use log::debug;
use project::Ballot;
use source::Source;
use std::{hint::select_unpredictable, ops::Range};

/// The most rows at one time, so that a set of them is one word.
const MAX_ROWS: usize = 64;

/// The most rows that one projection may pair. Past it, the general engine's guards cost less.
const MAX_PAIRED: usize = 16;

/// Constants stay below this in size, so that two products with 16-bit factors add up within 64 bits.
const MAX_CONSTANT: i64 = 1 << 46;

/// The mask of each lane alone.
const SINGLES: [u32; MAX_LANES] = {
    let (mut masks, mut lane) = ([0; MAX_LANES], 0);
    while lane < MAX_LANES {
        masks[lane] = 1 << lane;
        lane += 1;
    }
    masks
};

/// The constant of a side that is not there.
const OPEN: i64 = i64::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Empty,
    Unsure,
}

type OrExit<T = ()> = Result<T, Exit>;

/// `form + sides[0] >= 0` and `-form + sides[1] >= 0`.
#[derive(Clone, Copy, Debug)]
struct Row<const N: usize> {
    form: Lanes<N>,
    shape: Shape,
    sides: [i64; 2],
}

/// The memory for systems of up to 16 variables, and of up to 32.
#[derive(Debug, Default)]
pub(crate) struct VectorPath(Option<Box<Narrow<1>>>, Option<Box<Narrow<2>>>);

impl VectorPath {
    #[inline]
    pub fn run(&mut self, rows: &impl Source, vars: usize, context: &mut Context) -> OrExit<&[i64]> {
        if context.method != Method::Guarded || vars > MAX_LANES {
            return Err(Exit::Unsure);
        }
        // A limit that is reached here is reached again by the general engine, which reports it.
        if rows.len() > 4 * MAX_ROWS || context.meter.spend(4 * (rows.len() + vars)).is_err() {
            return Err(Exit::Unsure);
        }
        let point = match vars {
            ..=16 => self.0.get_or_insert_default().run(rows, &mut context.counts),
            _ => self.1.get_or_insert_default().run(rows, &mut context.counts),
        };
        if point == Err(Exit::Unsure) {
            debug!("16-bit vectors do not settle it: going on with 64 bits");
        }
        Ok(&point?[..vars])
    }
}

#[derive(Debug)]
struct Narrow<const N: usize> {
    /// Each of the caller's variables, in terms of the lanes, and its constant.
    images: [(Lanes<N>, i64); MAX_LANES],
    /// For each lane, the variables whose images may have it.
    users: [u32; MAX_LANES],
    /// The variables whose images are not simply their own lanes.
    moved: u32,
    bounds: [[i64; 2]; MAX_LANES],
    /// The lanes with a lower bound, and with an upper one.
    bounded: [u32; 2],
    rows: [Row<N>; MAX_ROWS],
    ballots: [Ballot; MAX_ROWS],
    /// The places in `rows` that hold one.
    alive: u64,
    /// Where a row of a given shape was last put. A stale entry only misses a parallel row.
    slots: [u8; 64],
    /// The rows that projections have consumed.
    spent: Vec<Row<N>>,
    /// Each projected lane, with the spent rows that bounded it.
    trail: Vec<(usize, Range<usize>)>,
    point: [i64; MAX_LANES],
}

impl<const N: usize> Default for Narrow<N> {
    fn default() -> Self {
        let (images, users, bounds) =
            (std::array::from_fn(|lane| (*Lanes::unit(lane), 0)), [0; MAX_LANES], [[OPEN; 2]; MAX_LANES]);
        let rows = [Row { form: Lanes::ZERO, shape: Shape::default(), sides: [OPEN; 2] }; MAX_ROWS];
        Narrow {
            images,
            users,
            moved: 0,
            bounds,
            bounded: [0; 2],
            rows,
            ballots: [Ballot::default(); MAX_ROWS],
            alive: 0,
            slots: [0; 64],
            spent: Vec::new(),
            trail: Vec::new(),
            point: [0; MAX_LANES],
        }
    }
}

#[inline]
fn fit(constant: i64) -> OrExit<i64> {
    if constant.unsigned_abs() < MAX_CONSTANT as u64 { Ok(constant) } else { Err(Exit::Unsure) }
}

#[inline(always)]
fn fit_sides(sides: [i64; 2]) -> OrExit<[i64; 2]> {
    let [lower, upper] = sides.map(|side| select_unpredictable(side == OPEN, 0, side).unsigned_abs());
    fit((lower | upper) as i64).and(Ok(sides))
}

/// The sides of `form`, given those of `form + by`.
#[inline(always)]
fn shifted([lower, upper]: [i64; 2], by: i64) -> [i64; 2] {
    let moved = |side: i64, by: i64| select_unpredictable(side == OPEN, OPEN, side.wrapping_add(by));
    [moved(lower, by), moved(upper, -by)]
}

#[inline(always)]
fn swapped([lower, upper]: [i64; 2], is_swapped: bool) -> [i64; 2] {
    [select_unpredictable(is_swapped, upper, lower), select_unpredictable(is_swapped, lower, upper)]
}

/// Floor division of a side's constant by a positive number.
#[inline]
fn divide(side: i64, divisor: i64) -> i64 {
    if side == OPEN { OPEN } else { side.div_euclid(divisor) }
}

/// The sum of both constants. It is negative if they cross, and very large if one is open.
#[inline]
fn width([lower, upper]: [i64; 2]) -> i64 {
    lower.saturating_add(upper)
}

#[inline]
fn nearest_zero([lower, upper]: [i64; 2]) -> i64 {
    (-lower).max(0).min(upper)
}

/// A real shadow is thinnest at its edges, so a point that does not lift there may do so further in.
fn middle(range @ [lower, upper]: [i64; 2]) -> i64 {
    let value = nearest_zero(range);
    let room = (width(range) / 2).min(64);
    value.max(room - lower).min(upper - room)
}

impl<const N: usize> Narrow<N> {
    fn run(&mut self, rows: &impl Source, counts: &mut Counts) -> OrExit<&[i64; MAX_LANES]> {
        // Only what the last problem changed needs putting back.
        for var in bits(self.moved) {
            self.images[var % MAX_LANES] = (*Lanes::unit(var), 0);
        }
        self.users = SINGLES;
        self.bounds[..16 * N].fill([OPEN; 2]);
        (self.bounded, self.moved, self.alive) = ([0; 2], 0, 0);
        self.spent.clear();
        self.trail.clear();
        self.load(rows, counts)?;
        while self.alive != 0 {
            self.project_one(counts)?;
        }
        let lanes = self.lift(nearest_zero).or_else(|_| self.lift(middle))?;
        self.point = lanes;
        for var in bits(self.moved) {
            let (form, constant) = &self.images[var % MAX_LANES];
            self.point[var % MAX_LANES] = value_at(form, form.shape().support(), &lanes, *constant)?;
        }
        Ok(&self.point)
    }

    /// Normalises a row, and keeps it as a bound, as tighter sides of a parallel row, or as a new row.
    #[inline(always)]
    fn add_row(&mut self, mut form: Lanes<N>, mut sides: [i64; 2]) -> OrExit {
        let mut shape = form.shape();
        if shape.support() == shape.non_unit {
            if shape.non_unit == 0 {
                return if sides[0].min(sides[1]) < 0 { contradiction() } else { Ok(()) };
            }
            let gcd;
            (form, gcd) = form.primitive(shape.non_unit);
            if gcd > 1 {
                (shape, sides) = (form.shape(), [divide(sides[0], gcd), divide(sides[1], gcd)]);
            }
        }
        let (support, lead) = (shape.support(), shape.support().trailing_zeros() as usize);
        let is_turned = shape.negative >> lead & 1 == 1;
        let sides = swapped(sides, is_turned);
        if support & (support - 1) == 0 {
            return self.add_bounds(lead, sides);
        }
        let (form, shape) = (form.negated_if(is_turned), shape.negated_if(is_turned));
        let slot = &mut self.slots[hash(shape) % 64];
        let known = usize::from(*slot) % MAX_ROWS;
        if self.alive >> known & 1 == 1 && self.rows[known].form == form {
            tighten(&mut self.rows[known].sides, sides)?;
            self.ballots[known] = self.rows[known].ballot();
            return Ok(());
        }
        let free = self.alive.trailing_ones() as usize;
        *slot = free as u8;
        let row = Row { form: form.measured(), shape, sides };
        *self.rows.get_mut(free).ok_or(Exit::Unsure)? = row;
        self.ballots[free] = row.ballot();
        self.alive |= 1 << free;
        if width(sides) < 0 { contradiction() } else { Ok(()) }
    }

    #[inline(always)]
    fn add_bounds(&mut self, lane: usize, sides: [i64; 2]) -> OrExit {
        for (bounded, side) in self.bounded.iter_mut().zip(sides) {
            *bounded |= u32::from(side != OPEN) << lane;
        }
        tighten(&mut self.bounds[lane % MAX_LANES], sides)
    }

    /// Gives each lane a value in its range, the projected ones in reverse.
    fn lift(&self, choose: impl Fn([i64; 2]) -> i64) -> OrExit<[i64; MAX_LANES]> {
        let mut values = [0; MAX_LANES];
        for (value, bounds) in values.iter_mut().zip(&self.bounds[..16 * N]) {
            *value = choose(*bounds);
        }
        for &(lane, ref rows) in self.trail.iter().rev() {
            let mut range = self.bounds[lane % MAX_LANES];
            for row in &self.spent[rows.clone()] {
                let (rest, rate) =
                    (value_at(&row.form, row.shape.support() & !(1 << lane), &values, 0)?, row.form.lane(lane));
                let [mut lower, mut upper] = swapped(shifted(row.sides, rest), rate < 0);
                if rate.abs() > 1 {
                    (lower, upper) = (divide(lower, rate.abs()), divide(upper, rate.abs()));
                }
                range = [range[0].min(lower), range[1].min(upper)];
            }
            if width(range) < 0 {
                debug!("the point of the real shadow of x{lane} does not lift");
                return Err(Exit::Unsure);
            }
            values[lane] = fit(choose(range))?;
        }
        Ok(values)
    }
}

#[inline(always)]
fn tighten(sides: &mut [i64; 2], offered: [i64; 2]) -> OrExit {
    *sides = [sides[0].min(offered[0]), sides[1].min(offered[1])];
    if width(*sides) < 0 { contradiction() } else { Ok(()) }
}

#[cold]
fn contradiction() -> OrExit {
    debug!("contradiction: after normalisation, the constraints leave no integer between them");
    Err(Exit::Empty)
}

#[inline(always)]
fn hash(shape: Shape) -> usize {
    ((u64::from(shape.positive) << 32 | u64::from(shape.negative)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58) as usize
}

/// The constant plus these lanes at a point, whose values are no larger than constants may be.
#[inline(always)]
fn value_at<const N: usize>(form: &Lanes<N>, support: u32, point: &[i64; MAX_LANES], mut sum: i64) -> OrExit<i64> {
    for lane in bits(support) {
        sum = sum.checked_add(form.lane(lane) * point[lane % MAX_LANES]).ok_or(Exit::Unsure)?;
    }
    fit(sum)
}
