//! Chooses a variable by bit masks, and takes its real shadow.
//!
//! One pass over the rows tells, for all 32 variables at once, which are in one row, two or more, and which
//! have a coefficient other than ±1. A variable that is in one row and has no bounds just takes the row away.

use super::{Exit, MAX_PAIRED, MAX_ROWS, Narrow, OPEN, OrExit, Row, fit, swapped, width};
use crate::Counts;
use crate::int::lanes::{Lanes, Shape, bits};
use log::debug;
use std::{array::from_fn, hint::select_unpredictable};
use wide::u32x4;

/// What a row tells of each lane. Kept beside the row, it makes a census three vector operations a row.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Ballot {
    /// The lanes that it has, that are steep, that it limits from below, and from above.
    counted: u32x4,
    /// Those that are steep in a row so narrow that it may hold no multiple.
    strided: u32,
    /// Those that are ±1 in an equality.
    solvable: u32,
}

#[inline]
fn when(condition: bool, mask: u32) -> u32 {
    mask & u32::from(condition).wrapping_neg()
}

impl<const N: usize> Row<N> {
    #[inline(always)]
    pub(super) fn ballot(&self) -> Ballot {
        let Row { form, shape, sides } = self;
        let (has_lower, has_upper) = (sides[0] != OPEN, sides[1] != OPEN);
        let below = when(has_lower, shape.positive) | when(has_upper, shape.negative);
        let above = when(has_lower, shape.negative) | when(has_upper, shape.positive);
        Ballot {
            counted: u32x4::from([shape.support(), shape.non_unit, below, above]),
            strided: when(width(*sides) < form.size() - 1, shape.non_unit),
            solvable: when(width(*sides) == 0, shape.support() & !shape.non_unit),
        }
    }
}

impl<const N: usize> Narrow<N> {
    #[inline]
    pub(super) fn project_one(&mut self, counts: &mut Counts) -> OrExit {
        // The lanes that one ballot or more names, two or more, and three or more.
        let (mut tally, mut strided, mut solvable) = ([u32x4::ZERO; 3], 0, 0);
        for ballot in bits(self.alive).map(|at| &self.ballots[at % MAX_ROWS]) {
            let counted = ballot.counted;
            tally = [tally[0] | counted, tally[1] | tally[0] & counted, tally[2] | tally[1] & counted];
            (strided, solvable) = (strided | ballot.strided, solvable | ballot.solvable);
        }
        let [seen, steep, [below, ..], [above, ..]] = from_fn(|kind| tally.map(|count| count.as_array()[kind]));
        let one_sided = seen[0] & !(below & above);
        let exact = seen[0] & !(steep[1] | strided) | one_sided;
        let plain = seen[0] & !steep[0];
        // The first of these sets that has a lane is taken.
        let wishes = [
            solvable,
            one_sided | exact & !seen[1],
            plain & !seen[2],
            exact & !seen[2],
            plain,
            exact,
            seen[0] & !seen[2] & !strided,
        ];
        let wanted = wishes.into_iter().rev().fold(seen[0], |later, wish| if wish != 0 { wish } else { later });
        let lane = (wanted | 1).ilog2() as usize;
        if (exact | solvable) >> lane & 1 == 1 {
            debug!("exact projection of x{lane}: its real and dark shadows are the same");
            counts.exact_projections += 1;
        } else {
            debug!("real shadow of x{lane}");
            counts.real_shadows += 1;
        }
        let (mut rows, mut solving) = (0, 0);
        for at in bits(self.alive) {
            let (ballot, row) = (&self.ballots[at % MAX_ROWS], 1 << at);
            rows |= select_unpredictable(ballot.counted.as_array()[0] & 1 << lane != 0, row, 0_u64);
            solving |= select_unpredictable(ballot.solvable & 1 << lane != 0, row, 0_u64);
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
        let is_bounded = (self.bounded[0] | self.bounded[1]) >> lane & 1 == 1;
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
        let is_turned = (a < 0) == (b < 0);
        let (mut p, mut q) = (b.abs(), a.abs());
        if p.min(q) > 1 {
            let gcd = crate::int::gcd_of_words(p as u64, q as u64) as i64;
            (p, q) = (p / gcd, q / gcd);
        }
        let add = |ours: i64, theirs: i64| if ours.max(theirs) == OPEN { Ok(OPEN) } else { fit(p * ours + q * theirs) };
        let [lower, upper] = swapped(other.sides, is_turned);
        let sides = [add(row.sides[0], lower)?, add(row.sides[1], upper)?];
        if sides == [OPEN; 2] {
            return Ok(());
        }
        self.add_row(row.form.combined(p, &other.form, if is_turned { -q } else { q }).ok_or(Exit::Unsure)?, sides)
    }
}
