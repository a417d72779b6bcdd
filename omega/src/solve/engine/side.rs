//! The two sides from which a variable, or the terms of a row, can be bounded.
//!
//! Whatever comes once for each side is an array of two, the lower first, and is indexed by a [`Side`].

use super::word::Word;
use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Side {
    /// `terms + constant >= 0`.
    Lower,
    /// `-terms + constant >= 0`.
    Upper,
}

impl Side {
    pub const BOTH: [Side; 2] = [Side::Lower, Side::Upper];

    #[inline]
    pub fn opposite(self) -> Side {
        self.opposite_if(true)
    }

    #[inline]
    pub fn opposite_if(self, condition: bool) -> Side {
        if (self == Side::Upper) != condition { Side::Upper } else { Side::Lower }
    }

    /// The side from which `a·x` is bounded when `x` is bounded from this one, and the other way round.
    #[inline]
    pub fn times(self, a: &impl Word) -> Side {
        self.opposite_if(a.sign() < 0)
    }

    /// The factor of the terms in this side's inequality.
    #[inline]
    pub fn sign(self) -> i32 {
        [1, -1][self]
    }
}

impl<T> Index<Side> for [T; 2] {
    type Output = T;

    #[inline]
    fn index(&self, side: Side) -> &T {
        &self[side as usize]
    }
}

impl<T> IndexMut<Side> for [T; 2] {
    #[inline]
    fn index_mut(&mut self, side: Side) -> &mut T {
        &mut self[side as usize]
    }
}
