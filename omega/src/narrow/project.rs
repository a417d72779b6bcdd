//! Chooses a variable by bit masks, and takes its real shadow.
//!
//! One pass over the rows tells, for all 32 variables at once, which are in one row, two or more, and which
//! have a coefficient other than ±1. A variable that is in one row and has no bounds just takes the row away.

use super::lanes::{Form, Shape, bits};
use super::{Narrow, OPEN, Row, Step, fit, swapped, width};
use crate::Counts;
use log::debug;

/// Sets of lanes.
#[derive(Default)]
struct Census {
    /// Those in at least one row, two, and three.
    seen: [u32; 3],
    /// Those that a row limits from below, and from above.
    limited: [u32; 2],
    /// Those that are steep in at least one row, and in two.
    steep: [u32; 2],
    /// Those that are steep in a row so narrow that it may hold no multiple.
    strided: u32,
    /// Those that are ±1 in an equality.
    solvable: u32,
}

#[inline]
fn when(condition: bool, mask: u32) -> u32 {
    mask & u32::from(condition).wrapping_neg()
}

impl<const N: usize> Narrow<N> {
    #[inline]
    fn census(&self) -> Census {
        let mut census = Census::default();
        for Row { form, shape, sides } in bits(self.alive).map(|at| &self.rows[at % super::MAX_ROWS]) {
            let (Census { seen, limited, steep, .. }, support) = (&mut census, shape.support());
            *seen = [seen[0] | support, seen[1] | seen[0] & support, seen[2] | seen[1] & support];
            *steep = [steep[0] | shape.steep, steep[1] | steep[0] & shape.steep];
            let (has_lower, has_upper) = (sides[0] != OPEN, sides[1] != OPEN);
            limited[0] |= when(has_lower, shape.positive) | when(has_upper, shape.negative);
            limited[1] |= when(has_lower, shape.negative) | when(has_upper, shape.positive);
            census.strided |= when(width(*sides) < form.size - 1, shape.steep);
            census.solvable |= when(width(*sides) == 0, support & !shape.steep);
        }
        census
    }

    #[inline]
    pub(super) fn project_one(&mut self, counts: &mut Counts) -> Step {
        let Census { seen, limited, steep, strided, solvable } = self.census();
        let one_sided = seen[0] & !(limited[0] & limited[1]);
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
            let Row { shape, sides, .. } = &self.rows[at % super::MAX_ROWS];
            rows |= u64::from(shape.support() >> lane & 1) << at;
            solving |= u64::from((shape.support() & !shape.steep) >> lane & u32::from(width(*sides) == 0)) << at;
        }
        self.alive &= !rows;
        self.trail.push((lane, rows));
        // An equality needs pairing only with each other row; the pairs of those follow.
        let firsts = if solving != 0 { solving & solving.wrapping_neg() } else { rows };
        let is_bounded = (self.bounded[0] | self.bounded[1]) >> lane & 1 == 1;
        let mut others = rows;
        for first in bits(firsts) {
            others &= !(1 << first);
            let row = self.rows[first % super::MAX_ROWS];
            if is_bounded {
                let bounds = Row { form: *Form::unit(lane), shape: Shape::default(), sides: self.bounds[lane] };
                self.cast(lane, &row, &bounds)?;
            }
            for other in bits(others) {
                let other = self.rows[other % super::MAX_ROWS];
                self.cast(lane, &row, &other)?;
            }
        }
        Ok(())
    }

    /// Adds the shadow of two rows. Each may give both the lower and the upper bound.
    #[inline]
    fn cast(&mut self, lane: usize, row: &Row<N>, other: &Row<N>) -> Step {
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
        self.add_row(row.form.combined(p, &other.form, if is_turned { -q } else { q })?, sides)
    }
}
