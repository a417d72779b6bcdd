//! The two constants of a row, worked on without branches.
//!
//! `-3 <= form <= 7` is `[3, 7]`, and `form >= 2` is `[-2, OPEN]`. The smaller constant is always the tighter one.

use super::{Exit, OrExit, contradiction};
use crate::int::lanes::{Lane, OPEN};
use std::hint::select_unpredictable;

/// The constants of the lower side, `form + c >= 0`, and of the upper one, `-form + c >= 0`.
pub(super) type Sides = [i64; 2];

/// The constant, if it is small enough for these lanes. Every stored one has passed here.
#[inline(always)]
pub(super) fn fit<L: Lane>(constant: impl Into<Option<i64>>) -> OrExit<i64> {
    constant.into().filter(|constant| constant.unsigned_abs() < L::MAX_CONSTANT).ok_or(Exit::Overflow)
}

/// `p·a + q·b + c`, if that [fits](fit). The factors fit a lane, and the rest are constants.
#[inline(always)]
pub(super) fn sum_of_products<L: Lane>([p, a]: [i64; 2], [q, b]: [i64; 2], c: i64) -> OrExit<i64> {
    if const { L::MAX as u128 * L::MAX_CONSTANT as u128 <= 1 << 61 } {
        return fit::<L>(p * a + q * b + c);
    }
    fit::<L>(
        p.checked_mul(a).zip(q.checked_mul(b)).and_then(|(first, second)| first.checked_add(second)?.checked_add(c)),
    )
}

/// The sides of `form`, given those of `form + by`.
#[inline(always)]
pub(super) fn shifted<L: Lane>([lower, upper]: Sides, by: i64) -> OrExit<Sides> {
    let moved = |side: i64, by: i64| if side == OPEN { Ok(OPEN) } else { fit::<L>(side + by) };
    Ok([moved(lower, by)?, moved(upper, -by)?])
}

/// The sides of `-form` if `is_swapped`, and else those of `form`.
#[inline(always)]
pub(super) fn swapped([lower, upper]: Sides, is_swapped: bool) -> Sides {
    [select_unpredictable(is_swapped, upper, lower), select_unpredictable(is_swapped, lower, upper)]
}

/// The sides of `form`, given those of a positive multiple of it. It is an integer, so rounding down loses no point.
#[inline(always)]
pub(super) fn divided(sides: Sides, divisor: i64) -> Sides {
    // Tiles are mostly powers of two, and a division takes as long as the rest of a row's work.
    let is_power = divisor & (divisor - 1) == 0;
    let divide = |side: i64| if is_power { side >> divisor.trailing_zeros() } else { side.div_euclid(divisor) };
    let [lower, upper] = sides;
    [select_unpredictable(lower == OPEN, OPEN, divide(lower)), select_unpredictable(upper == OPEN, OPEN, divide(upper))]
}

/// Keeps the tighter of each pair of sides. Sides that cross are a contradiction.
#[inline(always)]
pub(super) fn tighten(sides: &mut Sides, [lower, upper]: Sides) -> OrExit {
    *sides = [sides[0].min(lower), sides[1].min(upper)];
    if width(*sides) < 0 { contradiction() } else { Ok(()) }
}

/// The sum of both constants. It is negative if they cross, and very large if one is open.
#[inline(always)]
pub(super) fn width([lower, upper]: Sides) -> i64 {
    lower.saturating_add(upper)
}

/// The value nearest to zero between the sides.
#[inline(always)]
pub(super) fn nearest_zero([lower, upper]: Sides) -> i64 {
    (-lower).max(0).min(upper)
}
