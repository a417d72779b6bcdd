//! What projecting one variable would cost, counted from the rows that bound it.
//!
//! With 3 lower and 2 upper bounds, 5 rows give way to 6 pairs: a *growth* of 1.

use super::problem::{Sides, width};
use super::side::Side::Lower;
use super::word::Word;

/// How many rows bound a variable from below only, from above only, and from both sides.
#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    lower: u32,
    upper: u32,
    both: u32,
}

impl Tally {
    #[inline]
    fn add(&mut self, from_below: bool, from_above: bool) {
        self.lower += u32::from(from_below & !from_above);
        self.upper += u32::from(from_above & !from_below);
        self.both += u32::from(from_below & from_above);
    }

    /// The pairs of different rows in which one bounds from below and the other from above.
    #[inline]
    fn pairs(self) -> usize {
        let [lower, upper, both] = [self.lower, self.upper, self.both].map(|count| count as usize);
        lower * upper + both * (lower + upper) + both * both.saturating_sub(1) / 2
    }
}

/// What projecting one variable would cost.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ProjectionCost {
    /// The rows that mention the variable.
    pub rows: usize,
    /// Those rows, and the variable's own bounds.
    all: Tally,
    /// The rows in which its coefficient is not ±1.
    non_unit: Tally,
    /// Whether a two-sided row is so narrow that it may hold no multiple of the coefficient.
    stride: bool,
    /// Whether it is to be projected in this pass.
    pub is_chosen: bool,
}

impl ProjectionCost {
    #[inline]
    pub fn count<W: Word>(&mut self, coefficient: &W, sides: &Sides<W>) {
        let lower = Lower.times(coefficient);
        let (from_below, from_above) = (sides[lower].is_some(), sides[lower.opposite()].is_some());
        self.all.add(from_below, from_above);
        if !coefficient.is_unit() {
            self.non_unit.add(from_below, from_above);
            // Any `a` integers in a row hold a multiple of `a`, and a row of width `w` allows `w + 1`.
            let gap = || width(sides)?.map(|width| coefficient.magnitude()?.minus(&width)).transpose();
            self.stride |= from_below && from_above && !matches!(gap(), Ok(Some(gap)) if gap <= W::from(1));
        }
    }

    #[inline]
    pub fn count_bounds(&mut self, has_lower: bool, has_upper: bool) {
        self.all.add(has_lower, has_upper);
    }

    /// Whether the real shadow is the dark one: in each pair of rows a coefficient is ±1, so that the margin
    /// `(a - 1)(b - 1)` is 0, and no row fails against its own other side.
    #[inline]
    pub fn is_exact(&self) -> bool {
        !self.stride && self.non_unit.pairs() == 0
    }

    /// How many more rows there can be afterwards.
    #[inline]
    pub fn growth(&self) -> isize {
        self.all.pairs() as isize - self.rows as isize
    }
}
