//! The Omega test's cheap steps on 16-bit vectors, for the small systems that compilers ask about.
//!
//! With at most 32 variables a row is one or two vectors, and a bit mask tells where it is positive, negative or
//! beyond ±1. For `i' = i + 1, 0 <= i - 8t <= 7, 0 <= i' - 8t' <= 7, t > t'`: the equality is solved first, each
//! inequality is written once in what is left, and variables are projected until `t' >= t` meets `t > t'`.
//!
//! Only real shadows are taken, so "no" is final, and a point counts if it lifts. A number that might not
//! fit, or a point that does not lift, is [`Exit::Unsure`]: the general engine then starts afresh.

mod project;
mod sides;
mod source;
mod substitute;

use super::engine::side::Side::{Lower, Upper};
use super::{Counts, Method, engine::Context};
use crate::int::lanes::{Lanes, MAX_LANES, PER_VECTOR, Shape, bits};
use log::debug;
use project::Occurrences;
use sides::{OPEN, Sides, divide, middle, nearest_zero, shifted, swapped, width};
use source::Source;
use std::{hint::select_unpredictable, ops::Range};

/// The most rows at one time, so that a set of them is one word.
const MAX_ROWS: usize = 64;

/// The most rows that are read. Most are bounds or parallel, and take no place; far more would hardly fit.
const MAX_INPUT_ROWS: usize = 4 * MAX_ROWS;

/// The steps that an attempt counts for, for each row and variable. It is short, so it is charged once, beforehand.
const COST: usize = 4;

/// The slots of the hash table that finds parallel rows: one for each row.
const SLOTS: usize = MAX_ROWS;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    /// There is no integer point.
    Empty,
    /// The general engine must decide.
    Unsure,
}

type OrExit<T = ()> = Result<T, Exit>;

/// `form + sides[Lower] >= 0` and `-form + sides[Upper] >= 0`.
#[derive(Clone, Copy, Debug)]
struct Row<const N: usize> {
    form: Lanes<N>,
    shape: Shape,
    sides: Sides,
}

/// The memory for systems of up to 16 variables, and of up to 32.
#[derive(Debug, Default)]
pub(crate) struct VectorPath {
    one_vector: Option<Box<Narrow<1>>>,
    two_vectors: Option<Box<Narrow<2>>>,
}

impl VectorPath {
    pub fn run(&mut self, rows: &impl Source, vars: usize, context: &mut Context) -> OrExit<&[i64]> {
        if context.method != Method::Guarded || vars > MAX_LANES {
            return Err(Exit::Unsure);
        }
        // A limit that is reached here is reached again by the general engine, which reports it.
        if rows.len() > MAX_INPUT_ROWS || context.meter.spend(COST * (rows.len() + vars)).is_err() {
            return Err(Exit::Unsure);
        }
        let point = match vars {
            ..=PER_VECTOR => self.one_vector.get_or_insert_default().run(rows, &mut context.counts),
            _ => self.two_vectors.get_or_insert_default().run(rows, &mut context.counts),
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
    bounds: [Sides; MAX_LANES],
    /// The lanes with a lower bound, and with an upper one.
    bounded: [u32; 2],
    rows: [Row<N>; MAX_ROWS],
    occurrences: [Occurrences; MAX_ROWS],
    /// The places in `rows` that hold one.
    alive: u64,
    /// Where a row of a given shape was last put. A stale entry only misses a parallel row.
    slots: [u8; SLOTS],
    /// The rows that projections have consumed.
    spent: Vec<Row<N>>,
    /// Each projected lane, with the spent rows that bounded it.
    trail: Vec<(usize, Range<usize>)>,
    point: [i64; MAX_LANES],
}

impl<const N: usize> Default for Narrow<N> {
    fn default() -> Self {
        const NO_SHAPE: Shape = Shape { positive: 0, negative: 0, non_unit: 0 };
        const {
            Narrow {
                images: [(Lanes::ZERO, 0); MAX_LANES],
                users: SINGLES,
                // So the first run sets every image.
                moved: u32::MAX,
                bounds: [[OPEN; 2]; MAX_LANES],
                bounded: [0; 2],
                rows: [Row { form: Lanes::ZERO, shape: NO_SHAPE, sides: [OPEN; 2] }; MAX_ROWS],
                occurrences: [Occurrences::NONE; MAX_ROWS],
                alive: 0,
                slots: [0; SLOTS],
                spent: Vec::new(),
                trail: Vec::new(),
                point: [0; MAX_LANES],
            }
        }
    }
}

/// The constant, if it is below [`MAX_CONSTANT`] in size. Every stored one has passed here, so no sum wraps.
#[inline]
fn fit(constant: i64) -> OrExit<i64> {
    if constant.unsigned_abs() < MAX_CONSTANT as u64 { Ok(constant) } else { Err(Exit::Unsure) }
}

#[inline(always)]
fn fit_sides(sides: Sides) -> OrExit<Sides> {
    let [lower, upper] = sides.map(|side| select_unpredictable(side == OPEN, 0, side).unsigned_abs());
    // The limit is a power of two, so both are below it just if their union is.
    fit((lower | upper) as i64).and(Ok(sides))
}

impl<const N: usize> Narrow<N> {
    fn run(&mut self, rows: &impl Source, counts: &mut Counts) -> OrExit<&[i64; MAX_LANES]> {
        // Only what the last problem changed needs putting back.
        for var in bits(self.moved) {
            self.images[var % MAX_LANES] = (*Lanes::unit(var), 0);
        }
        self.users = SINGLES;
        self.bounds[..PER_VECTOR * N].fill([OPEN; 2]);
        (self.bounded, self.moved, self.alive) = ([0; 2], 0, 0);
        self.spent.clear();
        self.trail.clear();
        self.load(rows, counts)?;
        self.search(counts)
    }

    /// Projects until no row is left, and lifts a point back to the caller's variables.
    fn search(&mut self, counts: &mut Counts) -> OrExit<&[i64; MAX_LANES]> {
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
    fn add_row(&mut self, mut form: Lanes<N>, mut sides: Sides) -> OrExit {
        debug_assert!(fit_sides(sides).is_ok());
        let mut shape = form.shape();
        // A lane of ±1 makes the gcd 1.
        if shape.support() == shape.non_unit {
            if shape.non_unit == 0 {
                return if sides[Lower].min(sides[Upper]) < 0 { contradiction() } else { Ok(()) };
            }
            let gcd;
            (form, gcd) = form.primitive(shape.non_unit);
            if gcd > 1 {
                // The form is an integer at every point, so rounding the constants down loses none.
                (shape, sides) = (form.shape(), [divide(sides[Lower], gcd), divide(sides[Upper], gcd)]);
            }
        }
        let (support, lead) = (shape.support(), shape.support().trailing_zeros() as usize);
        // With the first lane positive, parallel rows have equal forms.
        let is_negated = has(shape.negative, lead);
        let sides = swapped(sides, is_negated);
        let is_bound = support & (support - 1) == 0;
        if is_bound {
            debug_assert_eq!(form.lane(lead).abs(), 1);
            return self.add_bounds(lead, sides);
        }
        let (form, shape) = (form.negated_if(is_negated), shape.negated_if(is_negated));
        let slot = &mut self.slots[slot_of(shape)];
        let known = usize::from(*slot) % MAX_ROWS;
        if has(self.alive, known) && self.rows[known].form == form {
            tighten(&mut self.rows[known].sides, sides)?;
            self.occurrences[known] = self.rows[known].occurrences();
            return Ok(());
        }
        let free = self.alive.trailing_ones() as usize;
        *slot = free as u8;
        let row = Row { form: form.measured(), shape, sides };
        *self.rows.get_mut(free).ok_or(Exit::Unsure)? = row;
        self.occurrences[free] = row.occurrences();
        self.alive |= 1 << free;
        if width(sides) < 0 { contradiction() } else { Ok(()) }
    }

    #[inline(always)]
    fn add_bounds(&mut self, lane: usize, sides: Sides) -> OrExit {
        for (bounded, side) in self.bounded.iter_mut().zip(sides) {
            *bounded |= u32::from(side != OPEN) << lane;
        }
        tighten(&mut self.bounds[lane % MAX_LANES], sides)
    }

    /// Gives each lane a value in its range, the projected ones in reverse.
    fn lift(&self, choose: impl Fn(Sides) -> i64) -> OrExit<[i64; MAX_LANES]> {
        let mut values = [0; MAX_LANES];
        for (value, bounds) in values.iter_mut().zip(&self.bounds[..PER_VECTOR * N]) {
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
                range = [range[Lower].min(lower), range[Upper].min(upper)];
            }
            if width(range) < 0 {
                // Another point of the shadow might lift, so this refutes nothing.
                debug!("the point of the real shadow of x{lane} does not lift");
                return Err(Exit::Unsure);
            }
            values[lane] = fit(choose(range))?;
        }
        Ok(values)
    }
}

#[inline(always)]
fn tighten(sides: &mut Sides, offered: Sides) -> OrExit {
    *sides = [sides[Lower].min(offered[Lower]), sides[Upper].min(offered[Upper])];
    if width(*sides) < 0 { contradiction() } else { Ok(()) }
}

#[cold]
fn contradiction() -> OrExit {
    debug!("contradiction: after normalisation, the constraints leave no integer between them");
    Err(Exit::Empty)
}

/// Fibonacci hashing: the top bits of a product with 2^64 over the golden ratio.
#[inline(always)]
fn slot_of(shape: Shape) -> usize {
    let signs = u64::from(shape.positive) << MAX_LANES | u64::from(shape.negative);
    (signs.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - SLOTS.ilog2())) as usize
}

/// Whether a set of lanes or of rows has this member.
#[inline(always)]
fn has(set: impl Into<u64>, member: usize) -> bool {
    set.into() >> member & 1 == 1
}

/// The constant plus these lanes at a point, whose values are no larger than constants may be.
#[inline(always)]
fn value_at<const N: usize>(form: &Lanes<N>, support: u32, point: &[i64; MAX_LANES], mut sum: i64) -> OrExit<i64> {
    for lane in bits(support) {
        sum = sum.checked_add(form.lane(lane) * point[lane % MAX_LANES]).ok_or(Exit::Unsure)?;
    }
    fit(sum)
}
