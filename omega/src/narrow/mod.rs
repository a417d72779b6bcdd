//! The Omega test's cheap steps on 16-bit vectors, for the small systems that compilers ask about.
//!
//! With at most 32 variables a row is one or two vectors, and a bit mask tells where it is positive, negative or
//! steep. For `i' = i + 1, 0 <= i - 8t <= 7, 0 <= i' - 8t' <= 7, t > t'`: the equality is solved first, each
//! inequality is written once in what is left, and variables are projected until `t' >= t` meets `t > t'`.
//!
//! Only real shadows are taken, so "no" is final, and a point counts if it lifts. A number that might not
//! fit, or a point that does not lift, is [`Exit::Unsure`]: the general engine then starts afresh.

mod lanes;
mod project;
mod substitute;

use crate::{Counts, Int, engine::Shared, rows::Rows};
use lanes::{Form, LANES, Shape, bits};
use log::debug;
use std::hint::select_unpredictable;

/// The most rows that are ever made, so that a set of them is one word.
const MAX_ROWS: usize = 64;

/// Constants stay below this in size, so that two products with 16-bit factors add up within 64 bits.
const MAX_CONSTANT: i64 = 1 << 46;

/// The constant of a side that is not there.
const OPEN: i64 = i64::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Empty,
    Unsure,
}

type Step<T = ()> = Result<T, Exit>;

/// `form + sides[0] >= 0` and `-form + sides[1] >= 0`.
#[derive(Clone, Copy, Debug)]
struct Row<const N: usize> {
    form: Form<N>,
    shape: Shape,
    sides: [i64; 2],
}

/// The memory for systems of up to 16 variables, and of up to 32.
#[derive(Debug, Default)]
pub(crate) struct Narrows(Option<Box<Narrow<1>>>, Option<Box<Narrow<2>>>);

impl Narrows {
    #[inline]
    pub fn run(&mut self, rows: &Rows, vars: usize, shared: &mut Shared) -> Step<Vec<Int>> {
        // A limit that is reached here is reached again by the general engine, which reports it.
        if vars > LANES || rows.len() > 4 * MAX_ROWS || shared.meter.spend(4 * (rows.len() + vars)).is_err() {
            return Err(Exit::Unsure);
        }
        match vars {
            ..=16 => self.0.get_or_insert_default().run(rows, vars, &mut shared.counts),
            _ => self.1.get_or_insert_default().run(rows, vars, &mut shared.counts),
        }
    }
}

#[derive(Debug)]
struct Narrow<const N: usize> {
    /// Each of the caller's variables, in terms of the lanes, and its constant.
    images: [(Form<N>, i64); LANES],
    /// For each lane, the variables whose images may have it.
    users: [u32; LANES],
    /// The variables whose images are not simply their own lanes.
    moved: u32,
    bounds: [[i64; 2]; LANES],
    /// The lanes with a lower bound, and with an upper one.
    bounded: [u32; 2],
    rows: [Row<N>; MAX_ROWS],
    row_count: usize,
    /// The rows that no projection has consumed.
    alive: u64,
    /// Where a row of a given shape was last put. A stale entry only misses a parallel row.
    slots: [u8; 64],
    /// Each projected lane, with the rows that bounded it.
    trail: Vec<(usize, u64)>,
}

impl<const N: usize> Default for Narrow<N> {
    fn default() -> Self {
        let (images, users, bounds) = (Form::UNITS, [0; LANES], [[OPEN; 2]; LANES]);
        let rows = [Row { form: Form::ZERO, shape: Shape::default(), sides: [OPEN; 2] }; MAX_ROWS];
        Narrow {
            images,
            users,
            moved: 0,
            bounds,
            bounded: [0; 2],
            rows,
            row_count: 0,
            alive: 0,
            slots: [0; 64],
            trail: Vec::new(),
        }
    }
}

#[inline]
fn fit(constant: i64) -> Step<i64> {
    if constant.unsigned_abs() < MAX_CONSTANT as u64 { Ok(constant) } else { Err(Exit::Unsure) }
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

impl<const N: usize> Narrow<N> {
    fn run(&mut self, rows: &Rows, vars: usize, counts: &mut Counts) -> Step<Vec<Int>> {
        // Only what the last problem changed needs putting back.
        for var in bits(self.moved) {
            self.images[var % LANES] = (*Form::unit(var), 0);
        }
        self.users = std::array::from_fn(|lane| 1 << lane);
        self.bounds[..16 * N].fill([OPEN; 2]);
        (self.bounded, self.moved, self.row_count, self.alive) = ([0; 2], 0, 0, 0);
        self.trail.clear();
        self.load(rows, counts)?;
        while self.alive != 0 {
            self.project_one(counts)?;
        }
        let lanes = self.lift()?;
        let mut point = lanes;
        for var in bits(self.moved) {
            let (form, constant) = &self.images[var % LANES];
            point[var % LANES] = form.at(form.shape().support(), &lanes, *constant)?;
        }
        Ok(point[..vars].iter().map(|value| Int::from(*value)).collect())
    }

    /// Normalises a row, and keeps it as a bound, as tighter sides of a parallel row, or as a new row.
    #[inline(always)]
    fn add_row(&mut self, mut form: Form<N>, mut sides: [i64; 2]) -> Step {
        let mut shape = form.shape();
        if shape.support() == shape.steep {
            if shape.steep == 0 {
                return if sides[0].min(sides[1]) < 0 { contradiction() } else { Ok(()) };
            }
            let gcd = form.gcd(shape.steep);
            if gcd > 1 {
                form = form.map(shape.steep, |coefficient| coefficient / gcd);
                (shape, sides) = (form.shape(), [divide(sides[0], gcd), divide(sides[1], gcd)]);
            }
        }
        let (support, lead) = (shape.support(), shape.support().trailing_zeros() as usize);
        let is_turned = shape.negative >> lead & 1 == 1;
        let sides = swapped(sides, is_turned);
        if support & (support - 1) == 0 {
            return self.add_bounds(lead, sides);
        }
        let (form, shape) = (form.turned(is_turned), shape.turned(is_turned));
        let slot = &mut self.slots[shape.hash() % 64];
        let known = usize::from(*slot) % MAX_ROWS;
        if self.alive >> known & 1 == 1 && self.rows[known].form.is_same(&form) {
            return tighten(&mut self.rows[known].sides, sides);
        }
        *slot = self.row_count as u8;
        *self.rows.get_mut(self.row_count).ok_or(Exit::Unsure)? = Row { form: form.measured(), shape, sides };
        self.alive |= 1 << self.row_count;
        self.row_count += 1;
        if width(sides) < 0 { contradiction() } else { Ok(()) }
    }

    #[inline(always)]
    fn add_bounds(&mut self, lane: usize, sides: [i64; 2]) -> Step {
        for (bounded, side) in self.bounded.iter_mut().zip(sides) {
            *bounded |= u32::from(side != OPEN) << lane;
        }
        tighten(&mut self.bounds[lane % LANES], sides)
    }

    /// Gives each lane the value nearest zero, the projected ones in reverse.
    fn lift(&self) -> Step<[i64; LANES]> {
        let nearest_zero = |[lower, upper]: [i64; 2]| (-lower).max(0).min(upper);
        let mut values = [0; LANES];
        for (value, bounds) in values.iter_mut().zip(&self.bounds[..16 * N]) {
            *value = nearest_zero(*bounds);
        }
        for &(lane, rows) in self.trail.iter().rev() {
            let mut range = self.bounds[lane % LANES];
            for row in bits(rows).map(|at| &self.rows[at]) {
                let (rest, rate) = (row.form.at(row.shape.support() & !(1 << lane), &values, 0)?, row.form.lane(lane));
                let moved = |side: i64, by: i64| select_unpredictable(side == OPEN, OPEN, side.wrapping_add(by));
                let [mut lower, mut upper] = swapped([moved(row.sides[0], rest), moved(row.sides[1], -rest)], rate < 0);
                if rate.abs() > 1 {
                    (lower, upper) = (divide(lower, rate.abs()), divide(upper, rate.abs()));
                }
                range = [range[0].min(lower), range[1].min(upper)];
            }
            if width(range) < 0 {
                debug!("the point of the real shadow of x{lane} does not lift");
                return Err(Exit::Unsure);
            }
            values[lane] = fit(nearest_zero(range))?;
        }
        Ok(values)
    }
}

#[inline(always)]
fn tighten(sides: &mut [i64; 2], offered: [i64; 2]) -> Step {
    *sides = [sides[0].min(offered[0]), sides[1].min(offered[1])];
    if width(*sides) < 0 { contradiction() } else { Ok(()) }
}

#[cold]
fn contradiction() -> Step {
    debug!("contradiction: after normalisation, the constraints leave no integer between them");
    Err(Exit::Empty)
}
