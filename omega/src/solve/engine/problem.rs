//! A problem as the engine holds it: sparse rows with two sides, and bounds beside them.
//!
//! `0 <= i - 8q <= 7` is one row. Its terms are `i - 8q`; its lower side says `terms + 0 >= 0`, and
//! its upper side `-terms + 7 >= 0`. The constants add up to the row's width, here 7. Width 0 is an
//! equality, and a negative width a contradiction. A row of one variable is kept as that variable's bounds.

use super::{OrHalt, record::Fact, side::Side, word::Word};
use std::ops::Range;

/// One inequality, `±terms + constant >= 0`, and the fact that proves it.
#[derive(Clone, Debug)]
pub(crate) struct Bound<W> {
    pub constant: W,
    pub fact: Fact,
}

/// The bound on each [`Side`], if there is one.
pub(crate) type Sides<W> = [Option<Bound<W>>; 2];

/// The sum of both constants, if there are two.
#[inline]
pub(crate) fn width<W: Word>(sides: &Sides<W>) -> OrHalt<Option<W>> {
    match sides {
        [Some(lower), Some(upper)] => lower.constant.plus(&upper.constant).map(Some),
        _ => Ok(None),
    }
}

#[inline]
pub(crate) fn is_equality<W: Word>(sides: &Sides<W>) -> bool {
    matches!(width(sides), Ok(Some(width)) if width.is_zero())
}

/// The sides of some terms, given those of the terms plus `by`.
#[inline]
pub(crate) fn shifted<W: Word>(mut sides: Sides<W>, by: &W) -> OrHalt<Sides<W>> {
    if let Some(lower) = &mut sides[Side::Lower] {
        lower.constant = lower.constant.plus(by)?;
    }
    if let Some(upper) = &mut sides[Side::Upper] {
        upper.constant = upper.constant.minus(by)?;
    }
    Ok(sides)
}

/// The value nearest to zero that the bounds allow.
#[inline]
pub(crate) fn nearest_zero<W: Word>(bounds: &Sides<W>) -> OrHalt<W> {
    match bounds {
        [Some(lower), _] if lower.constant.sign() < 0 => lower.constant.negated(),
        [_, Some(upper)] if upper.constant.sign() < 0 => Ok(upper.constant.clone()),
        _ => Ok(W::default()),
    }
}

/// A run of the engine's arena of terms, sorted by variable. Terms never change once in a row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }
}

/// The variables that a row's mask tells apart.
pub(crate) const MASK_BITS: u32 = u64::BITS;

/// A variable's bit in a row's mask. Past [`MASK_BITS`] variables bits are shared, so a set bit means "maybe".
#[inline]
pub(crate) fn bit(var: u32) -> u64 {
    1 << (var % MASK_BITS)
}

#[derive(Clone, Debug)]
pub(crate) struct Row<W> {
    pub terms: Span,
    /// The [`bit`] of each variable in the terms.
    pub mask: u64,
    pub sides: Sides<W>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Problem<W> {
    /// Each has two or more terms with no common divisor, the first of them positive.
    pub rows: Vec<Row<W>>,
    pub bounds: Vec<Sides<W>>,
    /// Variables whose bounds have met, and that rows may still mention.
    pub fixed: Vec<u32>,
    /// Whether some row may be an equality.
    pub has_equality: bool,
}

impl<W: Word> Problem<W> {
    pub fn reset(&mut self, vars: usize) {
        self.rows.clear();
        self.bounds.clear();
        self.bounds.resize(vars, [None, None]);
        self.fixed.clear();
        self.has_equality = false;
    }

    pub fn copy_from(&mut self, other: &Problem<W>) {
        self.rows.clone_from(&other.rows);
        self.bounds.clone_from(&other.bounds);
        self.fixed.clone_from(&other.fixed);
        self.has_equality = other.has_equality;
    }
}

/// The steps that a scan of this many rows counts for. It reads little but their masks, so four make a step.
#[inline]
pub(crate) fn scan_cost(rows: usize) -> usize {
    rows / 4
}

/// Keeps the tighter of each pair of sides, and tells whether anything changed.
#[inline]
pub(crate) fn tighten<W: Word>(sides: &mut Sides<W>, offered: Sides<W>) -> bool {
    let mut changed = false;
    for (side, offer) in sides.iter_mut().zip(offered) {
        if let Some(offer) = offer
            && side.as_ref().is_none_or(|side| offer.constant < side.constant)
        {
            *side = Some(offer);
            changed = true;
        }
    }
    changed
}

/// The bound that gives the term its largest value on that side of a row.
#[inline]
pub(crate) fn best_case<'a, W: Word>(
    problem: &'a Problem<W>,
    (var, coefficient): &(u32, W),
    side: Side,
) -> Option<&'a Bound<W>> {
    problem.bounds[*var as usize][side.times(coefficient).opposite()].as_ref()
}

/// The largest value of the terms (on the lower side) or of their negation (on the upper).
#[inline]
pub(crate) fn reach<'a, W: Word + 'a>(
    problem: &Problem<W>,
    mut terms: impl Iterator<Item = &'a (u32, W)>,
    side: Side,
) -> Option<W> {
    terms.try_fold(W::default(), |sum, term| {
        sum.plus_product(&term.1.magnitude().ok()?, &best_case(problem, term, side)?.constant).ok()
    })
}

/// Whether the bounds alone imply both sides.
#[inline]
pub(crate) fn is_implied<W: Word>(problem: &Problem<W>, terms: &[(u32, W)], sides: &Sides<W>) -> bool {
    // `terms + c >= 0` holds throughout if `-terms` reaches `c` at most. A reach that overflows implies nothing.
    Side::BOTH.into_iter().all(|side| {
        sides[side].as_ref().is_none_or(|bound| {
            reach(problem, terms.iter(), side.opposite()).is_some_and(|most| most <= bound.constant)
        })
    })
}

/// Whether the terms are sorted by variable, and none is zero.
pub(crate) fn is_tidy<W: Word>(terms: &[(u32, W)]) -> bool {
    terms.is_sorted_by(|a, b| a.0 < b.0) && terms.iter().all(|(_, coefficient)| !coefficient.is_zero())
}

/// Whether the coefficients have no common divisor, and the first is positive.
pub(crate) fn is_primitive<W: Word>(terms: &[(u32, W)]) -> bool {
    let gcd = terms.iter().try_fold(W::default(), |gcd, (_, a)| if gcd.is_unit() { Ok(gcd) } else { a.gcd(&gcd) });
    !gcd.is_ok_and(|gcd| !gcd.is_unit()) && terms.first().is_some_and(|(_, first)| first.sign() > 0)
}
