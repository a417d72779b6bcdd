//! The two instances of a dependence, and the way in which a key goes from one to the other.

use omega::Int;
use std::ops::Index;

/// One of two instances. Pairs are arrays with the source first, and a side indexes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    /// The instance that the program runs first.
    Source,
    Target,
}

impl Side {
    pub const BOTH: [Side; 2] = [Side::Source, Side::Target];
}

impl<T> Index<Side> for [T; 2] {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        &self[side as usize]
    }
}

/// The sign of the target's value minus the source's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    Forward = 1,
    Backward = -1,
}

impl Direction {
    pub fn sign(self) -> i64 {
        self as i64
    }

    /// The direction in which a term goes when this multiple of it goes in `self`.
    pub fn under(self, factor: &Int) -> Direction {
        debug_assert!(factor.signum() != 0, "a term keeps no summand of 0");
        if (self == Direction::Forward) == (factor.signum() > 0) { Direction::Forward } else { Direction::Backward }
    }
}
