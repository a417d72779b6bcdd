//! A row's coefficients as one vector, or two.
//!
//! Lanes wrap silently, so a form carries a bound on their size. `3·a + 2·b` is right if three times the bound
//! of `a` plus twice that of `b` fits 16 bits. Only if that fails is each lane looked at.

use super::{Exit, Step, fit};
use crate::int::gcd_of_words;
use std::array::from_fn;
use wide::i16x16;

/// The most lanes: two vectors of them.
pub(super) const LANES: usize = 32;

/// The mask of each lane alone.
pub(super) const SINGLES: [u32; LANES] = {
    let (mut masks, mut lane) = ([0; LANES], 0);
    while lane < LANES {
        masks[lane] = 1 << lane;
        lane += 1;
    }
    masks
};

/// `16·N` coefficients.
#[derive(Clone, Copy, Debug)]
pub(super) struct Form<const N: usize> {
    vectors: [i16x16; N],
    /// No lane is larger in size. It is at most `i16::MAX`, so negating a lane never wraps.
    pub size: i64,
}

/// Bit masks of a form's lanes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Shape {
    pub positive: u32,
    pub negative: u32,
    /// Those other than -1, 0 and 1.
    pub steep: u32,
}

/// The positions of the set bits, from the lowest.
#[inline(always)]
pub(super) fn bits(mask: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut mask: u64 = mask.into();
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

/// The number, if it fits a lane.
#[inline]
pub(super) fn small(number: i64) -> Step<i64> {
    if number.unsigned_abs() <= i16::MAX as u64 { Ok(number) } else { Err(Exit::Unsure) }
}

impl Shape {
    #[inline(always)]
    pub fn support(self) -> u32 {
        self.positive | self.negative
    }

    #[inline(always)]
    pub fn turned(self, is_turned: bool) -> Shape {
        let flip = if is_turned { self.support() } else { 0 };
        Shape { positive: self.positive ^ flip, negative: self.negative ^ flip, ..self }
    }

    #[inline(always)]
    pub fn hash(self) -> usize {
        ((u64::from(self.positive) << 32 | u64::from(self.negative)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58) as usize
    }
}

impl<const N: usize> Form<N> {
    pub const ZERO: Self = Form { vectors: [i16x16::ZERO; N], size: 0 };

    /// Each variable alone, with the constant 0.
    pub const UNITS: [(Self, i64); LANES] = {
        let (mut units, mut lane) = ([(Form { size: 1, ..Self::ZERO }, 0); LANES], 0);
        while lane < 16 * N {
            let mut lanes = [0; 16];
            lanes[lane % 16] = 1;
            units[lane].0.vectors[lane / 16] = i16x16::from_array(lanes);
            lane += 1;
        }
        units
    };

    #[inline(always)]
    pub fn unit(lane: usize) -> &'static Self {
        let units = const { &Self::UNITS };
        &units[lane % LANES].0
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> i64 {
        self.vectors[lane / 16 % N].as_array()[lane % 16].into()
    }

    /// `p·self + q·other`, for factors that fit 16 bits.
    #[inline(always)]
    pub fn combined(&self, p: i64, other: &Self, q: i64) -> Step<Self> {
        let mut size = p.abs() * self.size + q.abs() * other.size;
        if size > i16::MAX.into() {
            size = small(Self::exact_size(p, self.vectors, q, other.vectors))?;
        }
        Ok(Form {
            vectors: from_fn(|at| {
                self.vectors[at] * i16x16::splat(p as i16) + other.vectors[at] * i16x16::splat(q as i16)
            }),
            size,
        })
    }

    /// The size of `p·a + q·b`, lane by lane. The bound is far above it if the steep lanes differ, or cancel.
    #[cold]
    #[inline(never)]
    fn exact_size(p: i64, a: [i16x16; N], q: i64, b: [i16x16; N]) -> i64 {
        let lanes = a.iter().zip(&b).flat_map(|(a, b)| a.as_array().iter().zip(b.as_array()));
        lanes.fold(0, |most, (a, b)| most.max((p * i64::from(*a) + q * i64::from(*b)).abs()))
    }

    #[inline(always)]
    pub fn shape(&self) -> Shape {
        let mask = |test: fn(i16x16) -> i16x16| {
            (0..N).fold(0, |mask, at| mask | test(self.vectors[at]).to_bitmask() << (16 * at))
        };
        Shape {
            positive: mask(|lanes| -lanes),
            negative: mask(|lanes| lanes),
            steep: mask(|lanes| i16x16::ONE - lanes.abs()),
        }
    }

    #[inline(always)]
    pub fn turned(self, is_turned: bool) -> Self {
        Form { vectors: from_fn(|at| self.vectors[at] * i16x16::splat(1 - 2 * i16::from(is_turned))), ..self }
    }

    /// The form with its bound made exact.
    #[inline(always)]
    pub fn measured(self) -> Self {
        Form {
            size: self.vectors.iter().fold(i16x16::ZERO, |most, lanes| most.max(lanes.abs())).reduce_max().into(),
            ..self
        }
    }

    #[inline(always)]
    pub fn is_same(&self, other: &Self) -> bool {
        self.vectors == other.vectors
    }

    /// The form divided by the gcd of its lanes, and that gcd. The support is not empty.
    #[inline(always)]
    pub fn primitive(self, support: u32) -> (Self, i64) {
        // Lanes of one size, as in `32·t - 32·t'`, need no division.
        let first = self.lane(support.trailing_zeros() as usize).abs();
        let signs: [_; N] = from_fn(|at| self.vectors[at].max(-i16x16::ONE).min(i16x16::ONE));
        if (0..N).all(|at| signs[at] * i16x16::splat(first as i16) == self.vectors[at]) {
            return (Form { vectors: signs, size: 1 }, first);
        }
        match bits(support).fold(0, |gcd, lane| gcd_of_words(self.lane(lane).unsigned_abs(), gcd)) as i64 {
            1 => (self, 1),
            gcd => (self.map(support, |coefficient| coefficient / gcd), gcd),
        }
    }

    /// The form with these lanes changed to values that are no larger in size.
    #[inline]
    pub fn map(mut self, support: u32, change: impl Fn(i64) -> i64) -> Self {
        for lane in bits(support) {
            self.vectors[lane / 16 % N].as_mut_array()[lane % 16] = change(self.lane(lane)) as i16;
        }
        self
    }

    /// The constant plus these lanes at a point, whose values are no larger than constants may be.
    #[inline(always)]
    pub fn at(&self, support: u32, point: &[i64; LANES], mut sum: i64) -> Step<i64> {
        for lane in bits(support) {
            sum = sum.checked_add(self.lane(lane) * point[lane % LANES]).ok_or(Exit::Unsure)?;
        }
        fit(sum)
    }
}
