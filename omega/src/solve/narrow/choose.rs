//! Chooses the variable to project, by bit masks.
//!
//! One pass over the rows tells, for all 32 lanes at once, which are in one row, two or more, and which have a
//! coefficient other than ±1. A variable that is in one row and has no bounds just takes the row away.

use super::has;
use super::sides::{Sides, width};
use crate::int::lanes::{MAX_LANES, OPEN, Shape, bits};
use crate::solve::engine::side::Side::{Lower, Upper};
use std::array::from_fn;
use wide::u32x4;

/// How each lane occurs in a row. Kept with the row, it makes a [`Census`] three vector operations a row.
#[derive(Clone, Copy, Debug)]
pub(super) struct Occurrences {
    /// Four sets of lanes: those in the row, those beyond ±1, and those that it bounds from below, and from above.
    counted: [u32; 4],
    /// Those beyond ±1 in a row so narrow that it may hold no multiple.
    strided: u32,
    /// Those that are ±1 in an equality.
    pub solvable: u32,
}

impl Occurrences {
    pub const NONE: Occurrences = Occurrences { counted: [0; 4], strided: 0, solvable: 0 };

    /// For a row whose largest coefficient has this size.
    #[inline(always)]
    pub fn of(shape: Shape, size: i64, sides: Sides) -> Occurrences {
        let (has_lower, has_upper) = (sides[Lower] != OPEN, sides[Upper] != OPEN);
        let below = when(has_lower, shape.positive) | when(has_upper, shape.negative);
        let above = when(has_lower, shape.negative) | when(has_upper, shape.positive);
        Occurrences {
            counted: [shape.support(), shape.non_unit, below, above],
            strided: when(width(sides) < size - 1, shape.non_unit),
            solvable: when(width(sides) == 0, shape.units()),
        }
    }

    #[inline(always)]
    pub fn support(&self) -> u32 {
        self.counted[0]
    }
}

/// The lanes that have some property in one row or more, in two or more, and in three or more.
#[derive(Clone, Copy)]
struct AtLeast<T> {
    once: T,
    twice: T,
    thrice: T,
}

/// How each lane occurs in all the rows. Each `u32` is a set of lanes.
pub(super) struct Census {
    present: AtLeast<u32>,
    non_unit: AtLeast<u32>,
    /// Bounded from below by some row, and from above by some row.
    two_sided: u32,
    strided: u32,
    /// Fixed by its bounds, or ±1 in an equality.
    solvable: u32,
}

impl Census {
    #[inline(always)]
    pub fn of<'a>(rows: impl Iterator<Item = &'a Occurrences>, fixed: u32) -> Census {
        let mut tally = AtLeast { once: u32x4::ZERO, twice: u32x4::ZERO, thrice: u32x4::ZERO };
        let (mut strided, mut solvable) = (0, 0);
        for row in rows {
            let counted = u32x4::from_array(row.counted);
            tally.thrice |= tally.twice & counted;
            tally.twice |= tally.once & counted;
            tally.once |= counted;
            strided |= row.strided;
            solvable |= row.solvable;
        }
        let [present, non_unit, below, above] = from_fn(|set| AtLeast {
            once: tally.once.as_array()[set],
            twice: tally.twice.as_array()[set],
            thrice: tally.thrice.as_array()[set],
        });
        Census {
            present,
            non_unit,
            two_sided: below.once & above.once,
            strided,
            solvable: solvable | fixed & present.once,
        }
    }

    /// The lane to project, and whether its projection is exact.
    ///
    /// Any lane would do. An exact projection needs no other shadow, and one of few rows makes few new ones.
    #[inline(always)]
    pub fn choose<'a>(&self, rows: impl Iterator<Item = &'a Occurrences>) -> (usize, bool) {
        let Census { present, non_unit, two_sided, strided, solvable } = *self;
        let one_sided = present.once & !two_sided;
        // With one coefficient beyond ±1 at most, every pair of bounds has a unit one.
        let exact = present.once & !(non_unit.twice | strided) | one_sided;
        let all_unit = present.once & !non_unit.once;
        let in_one_row = present.once & !present.twice;
        let in_few_rows = present.once & !present.thrice;
        let pairs_no_rows = one_sided | exact & in_one_row;
        let preferences = [
            solvable,
            pairs_no_rows,
            all_unit & in_few_rows,
            exact & in_few_rows,
            all_unit,
            exact,
            in_few_rows & !strided,
        ];
        // The last lane of the first set that has any.
        let best = preferences.into_iter().rev().fold(present.once, |later, set| if set != 0 { set } else { later });
        let is_cheap = best & (solvable | one_sided | in_few_rows) != 0 || best.is_power_of_two();
        let lane = if is_cheap { (best | 1).ilog2() as usize } else { fewest_pairs(best, rows) };
        (lane, has(exact | solvable, lane))
    }
}

/// The candidate whose rows make the fewest new ones.
#[inline(never)]
fn fewest_pairs<'a>(candidates: u32, rows: impl Iterator<Item = &'a Occurrences>) -> usize {
    // For each lane: the rows that bound it from below, from above, and from both sides.
    let mut counts = [[0_u8; 3]; MAX_LANES];
    for &Occurrences { counted: [support, _, below, above], .. } in rows {
        for lane in bits(support & candidates) {
            let sets = [below, above, below & above];
            counts[lane % MAX_LANES] = from_fn(|set| counts[lane % MAX_LANES][set] + u8::from(has(sets[set], lane)));
        }
    }
    let pairs = |lane: &usize| {
        let [below, above, both] = counts[lane % MAX_LANES].map(u32::from);
        below * above - both * (both + 1) / 2
    };
    bits(candidates).min_by_key(pairs).unwrap_or(0)
}

/// The mask if the condition holds, and else no lanes, without a branch.
#[inline]
fn when(condition: bool, mask: u32) -> u32 {
    mask & u32::from(condition).wrapping_neg()
}
