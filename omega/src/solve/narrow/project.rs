//! Chooses a variable by bit masks, and takes its real shadow.
//!
//! One pass over the rows tells, for all 32 variables at once, which are in one row, two or more, and which
//! have a coefficient other than ±1. A variable that is in one row and has no bounds just takes the row away.

use super::sides::{OPEN, swapped, width};
use super::{Exit, MAX_PAIRED, MAX_ROWS, Narrow, OrExit, Row, fit, has};
use crate::Counts;
use crate::int::lanes::{Lanes, Shape, bits};
use crate::solve::engine::side::Side::{Lower, Upper};
use log::debug;
use std::{array::from_fn, hint::select_unpredictable};
use wide::u32x4;

/// How each lane occurs in a row. Kept beside the row, it makes a [`Census`] three vector operations a row.
#[derive(Clone, Copy, Debug)]
pub(super) struct Occurrences {
    /// Four sets of lanes: those in the row, those beyond ±1, and those that it bounds from below, and from above.
    counted: u32x4,
    /// Those beyond ±1 in a row so narrow that it may hold no multiple.
    strided: u32,
    /// Those that are ±1 in an equality.
    solvable: u32,
}

impl Occurrences {
    pub const NONE: Occurrences = Occurrences { counted: u32x4::ZERO, strided: 0, solvable: 0 };

    #[inline(always)]
    fn support(&self) -> u32 {
        self.counted.as_array()[0]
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
struct Census {
    present: AtLeast<u32>,
    non_unit: AtLeast<u32>,
    /// Bounded from below by some row, and from above by some row.
    two_sided: u32,
    strided: u32,
    solvable: u32,
}

impl Census {
    #[inline(always)]
    fn of<'a>(rows: impl Iterator<Item = &'a Occurrences>) -> Census {
        let mut tally = AtLeast { once: u32x4::ZERO, twice: u32x4::ZERO, thrice: u32x4::ZERO };
        let (mut strided, mut solvable) = (0, 0);
        for row in rows {
            tally.thrice |= tally.twice & row.counted;
            tally.twice |= tally.once & row.counted;
            tally.once |= row.counted;
            strided |= row.strided;
            solvable |= row.solvable;
        }
        let [present, non_unit, below, above] = from_fn(|set| AtLeast {
            once: tally.once.as_array()[set],
            twice: tally.twice.as_array()[set],
            thrice: tally.thrice.as_array()[set],
        });
        Census { present, non_unit, two_sided: below.once & above.once, strided, solvable }
    }

    /// The lane to project, and whether its projection is exact.
    ///
    /// Any lane would be sound, since a real shadow loses no point and a point counts only if it lifts. An exact
    /// projection always lifts, and one of few rows makes few new ones.
    #[inline(always)]
    fn choose(&self) -> (usize, bool) {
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
        let lane = (best | 1).ilog2() as usize;
        (lane, has(exact | solvable, lane))
    }
}

/// The mask if the condition holds, and else no lanes, without a branch.
#[inline]
fn when(condition: bool, mask: u32) -> u32 {
    mask & u32::from(condition).wrapping_neg()
}

impl<const N: usize> Row<N> {
    #[inline(always)]
    pub(super) fn occurrences(&self) -> Occurrences {
        let Row { form, shape, sides } = self;
        let (has_lower, has_upper) = (sides[Lower] != OPEN, sides[Upper] != OPEN);
        let below = when(has_lower, shape.positive) | when(has_upper, shape.negative);
        let above = when(has_lower, shape.negative) | when(has_upper, shape.positive);
        Occurrences {
            counted: u32x4::from([shape.support(), shape.non_unit, below, above]),
            strided: when(width(*sides) < form.size() - 1, shape.non_unit),
            solvable: when(width(*sides) == 0, shape.units()),
        }
    }
}

impl<const N: usize> Narrow<N> {
    /// Replaces the rows of one lane by their real shadow.
    pub(super) fn project_one(&mut self, counts: &mut Counts) -> OrExit {
        let (lane, is_exact) = Census::of(bits(self.alive).map(|at| &self.occurrences[at % MAX_ROWS])).choose();
        if is_exact {
            debug!("exact projection of x{lane}: its real and dark shadows are the same");
            counts.exact_projections += 1;
        } else {
            debug!("real shadow of x{lane}");
            counts.real_shadows += 1;
        }
        // The rows that have the lane, and the equalities among them that can be solved for it.
        let (mut rows, mut solving) = (0, 0);
        for at in bits(self.alive) {
            let (occurrences, row) = (&self.occurrences[at % MAX_ROWS], 1 << at);
            rows |= select_unpredictable(occurrences.support() & 1 << lane != 0, row, 0_u64);
            solving |= select_unpredictable(occurrences.solvable & 1 << lane != 0, row, 0_u64);
        }
        self.alive &= !rows;
        // An equality goes first. It needs pairing only with each other row; the pairs of those follow.
        let (start, equality) = (self.spent.len(), solving & solving.wrapping_neg());
        for at in bits(equality).chain(bits(rows & !equality)) {
            self.spent.push(self.rows[at % MAX_ROWS]);
        }
        let end = self.spent.len();
        let firsts = start..if equality != 0 { start + 1 } else { end };
        if firsts.len() > MAX_PAIRED {
            return Err(Exit::Unsure);
        }
        self.trail.push((lane, start..end));
        let is_bounded = has(self.bounded[Lower] | self.bounded[Upper], lane);
        for first in firsts {
            let row = self.spent[first];
            if is_bounded {
                let bounds = Row { form: *Lanes::unit(lane), shape: Shape::default(), sides: self.bounds[lane] };
                self.cast(lane, &row, &bounds)?;
            }
            for other in first + 1..end {
                let other = self.spent[other];
                self.cast(lane, &row, &other)?;
            }
        }
        Ok(())
    }

    /// Adds the shadow of two rows. Each may give both the lower and the upper bound.
    #[inline]
    fn cast(&mut self, lane: usize, row: &Row<N>, other: &Row<N>) -> OrExit {
        let (a, b) = (row.form.lane(lane), other.form.lane(lane));
        debug_assert!(a != 0 && b != 0);
        // To cancel the lane, rows in which it has the same sign are subtracted: each side meets the opposite one.
        let subtracts = (a < 0) == (b < 0);
        let (mut p, mut q) = (b.abs(), a.abs());
        if p.min(q) > 1 {
            let gcd = crate::int::gcd_of_words(p as u64, q as u64) as i64;
            (p, q) = (p / gcd, q / gcd);
        }
        // Factors have 15 bits and constants 46, so the sum cannot wrap before it is checked.
        let add = |ours: i64, theirs: i64| if ours.max(theirs) == OPEN { Ok(OPEN) } else { fit(p * ours + q * theirs) };
        let [lower, upper] = swapped(other.sides, subtracts);
        let sides = [add(row.sides[Lower], lower)?, add(row.sides[Upper], upper)?];
        if sides == [OPEN; 2] {
            return Ok(());
        }
        self.add_row(row.form.combined(p, &other.form, if subtracts { -q } else { q }).ok_or(Exit::Unsure)?, sides)
    }
}
