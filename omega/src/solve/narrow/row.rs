//! Rows and bounds, and Pugh's normalisation of each new one.
//!
//! `3 <= -4x + 6y <= 9` is kept as `-4 <= 2x - 3y <= -2`. A row of one variable is kept apart, as its bounds.

use super::choose::Occurrences;
use super::sides::{Sides, divided, swapped, tighten, width};
use super::{Exit, MAX_ROWS, Narrow, OrExit, contradiction, has};
use crate::int::lanes::{Lane, Lanes, MAX_LANES, OPEN, Shape};
use crate::solve::engine::side::Side::{Lower, Upper};

/// The slots of the hash table that finds parallel rows: one for each row.
pub(super) const SLOTS: usize = MAX_ROWS;

/// `form + sides[Lower] >= 0` and `-form + sides[Upper] >= 0`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Row<L, const N: usize> {
    pub form: Lanes<L, N>,
    pub sides: Sides,
    pub occurrences: Occurrences,
}

impl<L: Lane, const N: usize> Row<L, N> {
    pub const NONE: Self = Row { form: Lanes::ZERO, sides: [OPEN; 2], occurrences: Occurrences::NONE };

    #[inline(always)]
    pub fn tighten(&mut self, shape: Shape, sides: Sides) -> OrExit {
        tighten(&mut self.sides, sides)?;
        self.occurrences = Occurrences::of(shape, self.form.size(), self.sides);
        Ok(())
    }
}

/// A problem, apart from its rows.
#[derive(Clone, Copy, Debug)]
pub(super) struct Body {
    pub bounds: [Sides; MAX_LANES],
    /// The lanes with a bound.
    pub bounded: u32,
    /// The lanes whose bounds have met.
    pub fixed: u32,
    /// The places that hold a row.
    pub alive: u64,
}

impl Body {
    pub const WHOLE_SPACE: Body = Body { bounds: [[OPEN; 2]; MAX_LANES], bounded: 0, fixed: 0, alive: 0 };

    #[inline(always)]
    pub fn add_bounds(&mut self, lane: usize, sides: Sides) -> OrExit {
        let bounds = &mut self.bounds[lane % MAX_LANES];
        tighten(bounds, sides)?;
        self.bounded |= 1 << lane;
        self.fixed |= u32::from(width(*bounds) == 0) << lane;
        Ok(())
    }
}

impl<L: Lane, const N: usize> Narrow<L, N> {
    /// Normalises a row, and keeps it as a bound, as tighter sides of a parallel row, or as a new row.
    #[inline(always)]
    pub(super) fn add_row(&mut self, mut form: Lanes<L, N>, mut sides: Sides) -> OrExit {
        let mut shape = form.shape();
        // A lane of ±1 makes the gcd 1.
        if shape.support() == shape.non_unit {
            if shape.non_unit == 0 {
                return if sides[Lower].min(sides[Upper]) < 0 { contradiction() } else { Ok(()) };
            }
            let gcd;
            (form, gcd) = form.primitive(shape.non_unit);
            if gcd > 1 {
                (shape, sides) = (form.shape(), divided(sides, gcd));
            }
        }
        let (support, lead) = (shape.support(), shape.support().trailing_zeros() as usize);
        // With the first lane positive, parallel rows have equal forms.
        let is_negated = has(shape.negative, lead);
        let sides = swapped(sides, is_negated);
        let is_bound = support & (support - 1) == 0;
        if is_bound {
            debug_assert_eq!(form.lane(lead).abs(), 1);
            return self.body.add_bounds(lead, sides);
        }
        let (form, shape) = (form.negated_if(is_negated), shape.negated_if(is_negated));
        let slot = &mut self.slots[slot_of(shape)];
        let mut place = usize::from(*slot) % MAX_ROWS;
        if !(has(self.body.alive, place) && self.rows[place].form == form) {
            place = self.body.alive.trailing_ones() as usize;
            let row = self.rows.get_mut(place).ok_or(Exit::Costly)?;
            (row.form, row.sides, *slot) = (form.measured(), [OPEN; 2], place as u8);
            self.body.alive |= 1 << place;
        }
        self.rows[place].tighten(shape, sides)
    }

    /// As [`Narrow::add_row`], in one copy for the callers that are seldom reached.
    #[inline(never)]
    pub(super) fn add_rare_row(&mut self, form: Lanes<L, N>, sides: Sides) -> OrExit {
        self.add_row(form, sides)
    }
}

/// Fibonacci hashing: the top bits of a product with 2^64 over the golden ratio.
#[inline(always)]
fn slot_of(shape: Shape) -> usize {
    let signs = u64::from(shape.positive) << MAX_LANES | u64::from(shape.negative);
    (signs.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - SLOTS.ilog2())) as usize
}
