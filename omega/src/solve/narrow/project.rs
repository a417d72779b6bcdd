//! Replaces a variable's rows by their real or dark shadow.
//!
//! From `x <= 3z` and `2z <= y` comes the real shadow `3y - 2x >= 0`, or the dark one, `3y - 2x >= 2`.

use super::lift::Undo;
use super::row::Row;
use super::sides::{Sides, sum_of_products, swapped, width};
use super::{Exit, MAX_ROWS, Narrow, OrExit, has};
use crate::int::gcd_of_words;
use crate::int::lanes::{Lane, Lanes, MAX_LANES, OPEN, bits};
use crate::solve::engine::side::Side::{self, Lower, Upper};
use crate::solve::pugh::Shadow;
use std::hint::select_unpredictable;

/// The shadow of more rows than this is checked against the bounds, since it could make the rows multiply.
const FEW_ROWS: usize = 2;

impl<L: Lane, const N: usize> Narrow<L, N> {
    /// The places of the rows that have the lane, and of the equalities among them that can be solved for it.
    #[inline(always)]
    pub(super) fn rows_of(&self, lane: usize) -> (u64, u64) {
        let (mut rows, mut solving) = (0, 0);
        for at in bits(self.body.alive) {
            let (occurrences, row) = (&self.rows[at % MAX_ROWS].occurrences, 1 << at);
            rows |= select_unpredictable(occurrences.support() & 1 << lane != 0, row, 0_u64);
            solving |= select_unpredictable(occurrences.solvable & 1 << lane != 0, row, 0_u64);
        }
        (rows, solving)
    }

    #[inline(always)]
    pub(super) fn spend(&mut self, pairs: usize) -> OrExit {
        self.allowance = self.allowance.checked_sub(pairs).ok_or(Exit::Costly)?;
        Ok(())
    }

    #[inline(never)]
    pub(super) fn project(&mut self, lane: usize, shadow: Shadow) -> OrExit {
        let (rows, solving) = self.rows_of(lane);
        self.body.alive &= !rows;
        // An equality goes first. It needs pairing only with each other row, and so do bounds that have met.
        let is_fixed = has(self.body.fixed, lane);
        let (start, equality) = (self.spent.len(), if is_fixed { 0 } else { solving & solving.wrapping_neg() });
        for at in bits(equality).chain(bits(rows & !equality)) {
            self.spent.push(self.rows[at % MAX_ROWS]);
        }
        let end = self.spent.len();
        self.trail.push(Undo::Choose { lane, rows: start..end });
        let firsts = start..if equality != 0 { start + 1 } else { end };
        self.spend(if is_fixed { end - start } else { firsts.len() * (end - start + 1) / 2 })?;
        let is_bounded = has(self.body.bounded, lane);
        for first in firsts {
            let Row { form, sides, .. } = self.spent[first];
            // The two sides of one row surely leave a multiple of `a` only if they leave `a` values.
            if shadow == Shadow::Dark && width(sides) < form.lane(lane).abs() - 1 {
                return Err(Exit::Empty);
            }
            // The variable's bounds take the row's own turn.
            for other in first + usize::from(!is_bounded)..if is_fixed { first + 1 } else { end } {
                let (other, other_sides) = match &self.spent[other] {
                    _ if other == first => (Lanes::unit(lane), self.body.bounds[lane % MAX_LANES]),
                    row => (row.form, row.sides),
                };
                if let Some((form, sides)) = cast(lane, (&form, sides), (&other, other_sides), shadow)?
                    && !(end - start > FEW_ROWS && self.is_implied(&form, sides))
                {
                    self.add_row(form, sides)?;
                }
            }
        }
        Ok(())
    }

    /// Whether the bounds alone imply both sides. They stay until their lanes are projected, and then they take part.
    #[inline]
    fn is_implied(&self, form: &Lanes<L, N>, sides: Sides) -> bool {
        let support = form.support();
        let holds = |side: Side| {
            let least = |sum: i64, lane: usize| {
                let bound = self.body.bounds[lane % MAX_LANES][side.opposite_if(form.lane(lane) < 0)];
                sum.checked_sub(form.lane(lane).abs().checked_mul(Some(bound).filter(|bound| *bound != OPEN)?)?)
            };
            // An open bound or an overflow gives `None`, which is below `Some(0)`: the row is kept.
            sides[side] == OPEN || bits(support).try_fold(sides[side], least) >= Some(0)
        };
        support & !self.body.bounded == 0 && holds(Lower) && holds(Upper)
    }
}

/// The shadow of two rows, if they bound the lane from both sides. Each may give both the lower and the upper bound.
#[inline(always)]
fn cast<L: Lane, const N: usize>(
    lane: usize,
    (form, sides): (&Lanes<L, N>, Sides),
    (other, other_sides): (&Lanes<L, N>, Sides),
    shadow: Shadow,
) -> OrExit<Option<(Lanes<L, N>, Sides)>> {
    let (a, b) = (form.lane(lane), other.lane(lane));
    debug_assert!(a != 0 && b != 0);
    // To cancel the lane, rows in which it has the same sign are subtracted: each side meets the opposite one.
    let subtracts = (a < 0) == (b < 0);
    let partners = swapped(other_sides, subtracts);
    let is_open = |side| sides[side] == OPEN || partners[side] == OPEN;
    if is_open(Lower) && is_open(Upper) {
        return Ok(None);
    }
    let (mut p, mut q, mut margin) = (b.abs(), a.abs(), 0);
    if p.min(q) > 1 {
        let gcd = gcd_of_words(p as u64, q as u64) as i64;
        if shadow == Shadow::Dark {
            // Pugh's margin is for the sum with the factors as they are, which is `gcd` times ours.
            margin = ((p - 1) * (q - 1) + gcd - 1) / gcd;
        }
        (p, q) = (p / gcd, q / gcd);
    }
    let add = |side| match is_open(side) {
        true => Ok(OPEN),
        false => sum_of_products::<L>([p, sides[side]], [q, partners[side]], -margin),
    };
    let sum = form.combined(p, other, if subtracts { -q } else { q }).ok_or(Exit::Overflow)?;
    Ok(Some((sum, [add(Lower)?, add(Upper)?])))
}
