//! The two constants of a row, worked on without branches.
//!
//! `-3 <= form <= 7` is `[3, 7]`, and `form >= 2` is `[-2, OPEN]`. The smaller constant is always the tighter one.

use std::hint::select_unpredictable;

/// The constants of the lower side, `form + c >= 0`, and of the upper one, `-form + c >= 0`.
pub(super) type Sides = [i64; 2];

/// The constant of a side that is not there.
pub(super) const OPEN: i64 = i64::MAX;

/// How far from an edge [`middle`] goes. Further in, more points would lift, but models would have larger numbers.
const MAX_INSET: i64 = 64;

/// The sides of `form`, given those of `form + by`.
#[inline(always)]
pub(super) fn shifted([lower, upper]: Sides, by: i64) -> Sides {
    let moved = |side: i64, by: i64| select_unpredictable(side == OPEN, OPEN, side.wrapping_add(by));
    [moved(lower, by), moved(upper, -by)]
}

/// The sides of `-form` if `is_swapped`, and else those of `form`.
#[inline(always)]
pub(super) fn swapped([lower, upper]: Sides, is_swapped: bool) -> Sides {
    [select_unpredictable(is_swapped, upper, lower), select_unpredictable(is_swapped, lower, upper)]
}

/// Floor division of a side's constant by a positive number.
#[inline]
pub(super) fn divide(side: i64, divisor: i64) -> i64 {
    if side == OPEN { OPEN } else { side.div_euclid(divisor) }
}

/// The sum of both constants. It is negative if they cross, and very large if one is open.
#[inline]
pub(super) fn width([lower, upper]: Sides) -> i64 {
    lower.saturating_add(upper)
}

/// The value nearest to zero between the sides.
#[inline]
pub(super) fn nearest_zero([lower, upper]: Sides) -> i64 {
    (-lower).max(0).min(upper)
}

/// A real shadow is thinnest at its edges, so a point that does not lift there may do so further in.
pub(super) fn middle(range @ [lower, upper]: Sides) -> i64 {
    let value = nearest_zero(range);
    let room = (width(range) / 2).min(MAX_INSET);
    value.max(room - lower).min(upper - room)
}
