//! What each step leaves behind, so that a point of its result can be turned into a point of its input.

use super::problem::Span;
use std::ops::Range;

#[derive(Clone, Debug)]
pub(crate) enum Undo<W> {
    /// The variable was removed, together with these rows of `kept`.
    Choose { var: u32, rows: Range<usize> },
    /// The old variable is the new one plus these terms.
    Shear { var: u32, by: Span },
    /// The old variable is the new one plus a constant.
    Shift { var: u32, by: W },
    /// These rows were dropped, because moving along the ray satisfies them and harms no other.
    Slide { ray: Span, rows: Range<usize> },
}
