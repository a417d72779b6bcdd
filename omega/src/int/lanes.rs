//! A row's coefficients as one vector of 16-bit lanes, or two.
//!
//! This is internal to the Omega workspace: the solver's vector path and the screen of `legality` share it. It may
//! change in any release.
//!
//! Lanes wrap silently, so they carry a bound on their size. `3·a + 2·b` is right if three times the bound of `a` plus
//! twice that of `b` fits 16 bits. Only if that fails is each lane looked at, and a result that does not fit is `None`.
//!
//! ```
//! use omega::lanes::Lanes;
//!
//! let mut row = Lanes::<2>::ZERO; // 6·x0 - 4·x20
//! row.add_to(0, 6).unwrap();
//! row.add_to(20, -4).unwrap();
//! let (halved, gcd) = row.primitive(row.shape().support());
//! assert_eq!((halved.lane(0), halved.lane(20), gcd), (3, -2, 2));
//! assert_eq!(row.plus_multiple(-2, &halved), Some(Lanes::ZERO));
//! assert_eq!(row.plus_multiple(20_000, &halved), None);
//! ```

use super::gcd;
use std::array::from_fn;
use wide::i16x16;

/// The lanes of one vector.
pub const PER_VECTOR: usize = 16;

/// The most lanes, so that a set of them is a `u32`.
pub const MAX_LANES: usize = 2 * PER_VECTOR;

/// `16·N` coefficients, for `N` of 1 or 2.
#[derive(Clone, Copy, Debug)]
pub struct Lanes<const N: usize> {
    vectors: [i16x16; N],
    /// No lane is larger in size. It is at most `i16::MAX`, so negating a lane never wraps.
    size: i64,
}

/// Sets of lanes, as bit masks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    /// The lanes above 0.
    pub positive: u32,
    /// The lanes below 0.
    pub negative: u32,
    /// The lanes other than -1, 0 and 1.
    pub non_unit: u32,
}

/// The positions of the set bits, from the lowest.
#[inline(always)]
pub fn bits(mask: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut mask: u64 = mask.into();
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

/// Whether a lane can hold the number, and its negation too.
#[inline(always)]
pub fn fits(number: i64) -> bool {
    number.unsigned_abs() <= i16::MAX as u64
}

impl Shape {
    /// The lanes that are not 0.
    #[inline(always)]
    pub fn support(self) -> u32 {
        self.positive | self.negative
    }

    /// The lanes that are 1 or -1.
    #[inline(always)]
    pub fn units(self) -> u32 {
        self.support() & !self.non_unit
    }

    /// The shape of [`Lanes::negated_if`].
    #[inline(always)]
    pub fn negated_if(self, negate: bool) -> Shape {
        let flip = if negate { self.support() } else { 0 };
        Shape { positive: self.positive ^ flip, negative: self.negative ^ flip, ..self }
    }
}

impl<const N: usize> Default for Lanes<N> {
    #[inline]
    fn default() -> Self {
        Self::ZERO
    }
}

impl<const N: usize> PartialEq for Lanes<N> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.vectors == other.vectors
    }
}

impl<const N: usize> Lanes<N> {
    /// Every lane 0.
    pub const ZERO: Self = Lanes { vectors: [i16x16::ZERO; N], size: 0 };

    const UNITS: [Self; MAX_LANES] = {
        let mut units = [Lanes { size: 1, ..Self::ZERO }; MAX_LANES];
        let mut lane = 0;
        while lane < PER_VECTOR * N {
            let mut vector = [0; PER_VECTOR];
            vector[lane % PER_VECTOR] = 1;
            units[lane].vectors[lane / PER_VECTOR] = i16x16::from_array(vector);
            lane += 1;
        }
        units
    };

    /// This lane 1, and the others 0.
    #[inline(always)]
    pub fn unit(lane: usize) -> &'static Self {
        let units = const { &Self::UNITS };
        &units[lane % MAX_LANES]
    }

    /// The value of a lane. The position wraps around, which saves a bounds check.
    #[inline(always)]
    pub fn lane(&self, lane: usize) -> i64 {
        self.vectors[lane / PER_VECTOR % N].as_array()[lane % PER_VECTOR].into()
    }

    /// A bound on the size of the lanes. It is the least one after [`Lanes::measured`].
    #[inline(always)]
    pub fn size(&self) -> i64 {
        self.size
    }

    /// Adds to one lane. `None`, with nothing changed, if there is no such lane or the sum does not fit.
    #[inline]
    pub fn add_to(&mut self, lane: usize, amount: i64) -> Option<()> {
        let slot = &mut self.vectors.get_mut(lane / PER_VECTOR)?.as_mut_array()[lane % PER_VECTOR];
        let sum = amount.checked_add((*slot).into()).filter(|sum| fits(*sum))?;
        *slot = sum as i16;
        self.size = self.size.max(sum.abs());
        Some(())
    }

    /// `self + times·other`, if the factor and the result fit.
    #[inline(always)]
    pub fn plus_multiple(&self, times: i64, other: &Self) -> Option<Self> {
        if fits(times) { self.combined(1, other, times) } else { None }
    }

    /// `p·self + q·other`, if it fits. The caller sees to it that the factors [fit](fits).
    #[inline(always)]
    pub fn combined(&self, p: i64, other: &Self, q: i64) -> Option<Self> {
        debug_assert!(fits(p) && fits(q));
        let mut size = p.abs() * self.size + q.abs() * other.size;
        if size > i16::MAX.into() {
            size = Some(Self::exact_size(p, self.vectors, q, other.vectors)).filter(|size| fits(*size))?;
        }
        // A product may wrap, but the sum is right modulo 2^16 and is known to fit.
        let (p, q) = (i16x16::splat(p as i16), i16x16::splat(q as i16));
        Some(Lanes { vectors: from_fn(|at| self.vectors[at] * p + other.vectors[at] * q), size })
    }

    /// The size of `p·a + q·b`, lane by lane. The bound is far above it if the large lanes differ, or cancel.
    #[cold]
    #[inline(never)]
    fn exact_size(p: i64, a: [i16x16; N], q: i64, b: [i16x16; N]) -> i64 {
        let lanes = a.iter().zip(&b).flat_map(|(a, b)| a.as_array().iter().zip(b.as_array()));
        lanes.fold(0, |most, (a, b)| most.max((p * i64::from(*a) + q * i64::from(*b)).abs()))
    }

    /// Where the lanes are positive, negative, and beyond ±1.
    #[inline(always)]
    pub fn shape(&self) -> Shape {
        let where_negative = |change: fn(i16x16) -> i16x16| {
            (0..N).fold(0, |mask, at| mask | change(self.vectors[at]).to_bitmask() << (PER_VECTOR * at))
        };
        Shape {
            positive: where_negative(|lanes| -lanes),
            negative: where_negative(|lanes| lanes),
            non_unit: where_negative(|lanes| i16x16::ONE - lanes.abs()),
        }
    }

    /// The lanes or their negation, chosen without a branch.
    #[inline(always)]
    pub fn negated_if(self, negate: bool) -> Self {
        let sign = i16x16::splat(1 - 2 * i16::from(negate));
        Lanes { vectors: from_fn(|at| self.vectors[at] * sign), ..self }
    }

    /// The same lanes, with their bound made exact.
    #[inline(always)]
    pub fn measured(self) -> Self {
        let largest = self.vectors.iter().fold(i16x16::ZERO, |most, lanes| most.max(lanes.abs()));
        Lanes { size: largest.reduce_max().into(), ..self }
    }

    /// The lanes divided by their gcd, and that gcd, which is 0 if they all are. `support` is [`Shape::support`].
    #[inline(always)]
    pub fn primitive(self, support: u32) -> (Self, i64) {
        debug_assert_eq!(support, self.shape().support());
        // Lanes of one size, as in `32·t - 32·t'`, need no division.
        let first = self.lane(support.trailing_zeros() as usize).abs();
        let signs: [_; N] = from_fn(|at| self.vectors[at].max(-i16x16::ONE).min(i16x16::ONE));
        if (0..N).all(|at| signs[at] * i16x16::splat(first as i16) == self.vectors[at]) {
            return (Lanes { vectors: signs, size: 1 }, first);
        }
        match bits(support).fold(0, |gcd, lane| gcd::of_words(self.lane(lane).unsigned_abs(), gcd)) as i64 {
            1 => (self, 1),
            gcd => (self.shrunk(support, |coefficient| coefficient / gcd), gcd),
        }
    }

    /// Changes these lanes to values that are no larger in size, so that the bound still holds.
    #[inline]
    pub(crate) fn shrunk(mut self, lanes: u32, change: impl Fn(i64) -> i64) -> Self {
        for lane in bits(lanes) {
            let value = change(self.lane(lane));
            debug_assert!(value.abs() <= self.size);
            self.vectors[lane / PER_VECTOR % N].as_mut_array()[lane % PER_VECTOR] = value as i16;
        }
        self
    }
}
