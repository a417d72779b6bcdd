//! A row's coefficients as one vector of 16 lanes, or two.
//!
//! This is internal to the Omega workspace: the solver's vector path and the screen of `legality` share it. It may
//! change in any release.
//!
//! Lanes wrap silently, so they carry a bound on their size. `3·a + 2·b` is right if three times the bound of `a` plus
//! twice that of `b` fits a lane. Only if that fails is each lane looked at, and a result that does not fit is `None`.
//!
//! ```
//! use omega::lanes::Lanes;
//!
//! let unit = Lanes::<i16, 2>::unit;
//! let row = unit(0).combined(6, &unit(20), -4).unwrap(); // 6·x0 - 4·x20
//! let (halved, gcd) = row.primitive(row.support());
//! assert_eq!((halved.lane(0), halved.lane(20), gcd), (3, -2, 2));
//! assert_eq!(row.plus_multiple(-2, &halved), Some(Lanes::ZERO));
//! assert_eq!(row.plus_multiple(20_000, &halved), None);
//! ```

mod lane;

pub use lane::Lane;

use super::gcd;
use std::array::from_fn;

/// The lanes of one vector.
pub const PER_VECTOR: usize = 16;

/// The most lanes, so that a set of them is a `u32`.
pub const MAX_LANES: usize = 2 * PER_VECTOR;

/// The constant of a side that is not there.
pub const OPEN: i64 = i64::MAX;

/// `16·N` coefficients, for `N` of 1 or 2.
#[derive(Clone, Copy, Debug)]
pub struct Lanes<L, const N: usize> {
    /// Plain arrays, since memory that is aligned for vectors is slow to get.
    vectors: [[L; PER_VECTOR]; N],
    /// No lane is larger in size. It is at most [`Lane::MAX`], so negating a lane never wraps.
    size: i64,
}

/// `form + sides[0] >= 0` and `-form + sides[1] >= 0`, for [`Solver::solve_lanes`](crate::Solver::solve_lanes).
#[derive(Clone, Copy, Debug)]
pub struct Constraint {
    /// The coefficients.
    pub form: Lanes<i16, 2>,
    /// The lanes that are not 0.
    pub support: u32,
    /// The two constants. The second may be [`OPEN`].
    pub sides: [i64; 2],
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
        let lowest = std::num::NonZero::new(mask)?.trailing_zeros();
        mask &= mask - 1;
        Some(lowest as usize)
    })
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

impl<L: Lane, const N: usize> Default for Lanes<L, N> {
    #[inline]
    fn default() -> Self {
        Self::ZERO
    }
}

impl<L: Lane, const N: usize> PartialEq for Lanes<L, N> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        (0..N).all(|at| L::are_equal(self.vectors[at], other.vectors[at]))
    }
}

impl<L: Lane, const N: usize> Lanes<L, N> {
    /// Every lane 0.
    pub const ZERO: Self = Lanes { vectors: [[L::ZERO; PER_VECTOR]; N], size: 0 };

    /// This lane 1, and the others 0.
    #[inline(always)]
    pub fn unit(lane: usize) -> Self {
        let (vectors, _) = L::PULSE[MAX_LANES - lane % MAX_LANES..].as_chunks();
        Lanes { vectors: vectors.first_chunk().copied().unwrap_or(Self::ZERO.vectors), size: 1 }
    }

    /// The value of a lane. The position wraps around, which saves a bounds check.
    #[inline(always)]
    pub fn lane(&self, lane: usize) -> i64 {
        self.vectors.as_flattened()[lane % (PER_VECTOR * N)].into()
    }

    /// A bound on the size of the lanes. It is the least one after [`Lanes::measured`].
    #[inline(always)]
    pub fn size(&self) -> i64 {
        self.size
    }

    /// The lanes with a value in one that was 0, if it fits.
    #[inline(always)]
    pub fn with_lane(mut self, lane: usize, value: i64) -> Option<Self> {
        debug_assert_eq!(self.lane(lane), 0);
        for (ours, unit) in self.vectors.iter_mut().zip(Self::unit(lane).vectors) {
            *ours = L::combined(*ours, 1, unit, value);
        }
        self.size = self.size.max(value.wrapping_abs());
        L::fits(value).then_some(self)
    }

    /// `self + times·other`, if the factor and the result fit.
    #[inline(always)]
    pub fn plus_multiple(&self, times: i64, other: &Self) -> Option<Self> {
        if L::fits(times) { self.combined(1, other, times) } else { None }
    }

    /// `p·self + q·other`, if it fits. The caller sees to it that the factors [fit](Lane::fits).
    #[inline(always)]
    pub fn combined(&self, p: i64, other: &Self, q: i64) -> Option<Self> {
        debug_assert!(L::fits(p) && L::fits(q));
        // Each product is below 2^62.
        let mut size = p.abs() * self.size + q.abs() * other.size;
        if size > L::MAX {
            size = Some(Self::exact_size(p, self.vectors, q, other.vectors)).filter(|size| L::fits(*size))?;
        }
        // A product may wrap, but the sum is right modulo the lane's width and is known to fit.
        let mut vectors = self.vectors;
        for (ours, theirs) in vectors.iter_mut().zip(other.vectors) {
            *ours = L::combined(*ours, p, theirs, q);
        }
        Some(Lanes { vectors, size })
    }

    /// The size of `p·a + q·b`, lane by lane. The bound is far above it if the large lanes differ, or cancel.
    #[cold]
    #[inline(never)]
    fn exact_size(p: i64, a: [[L; PER_VECTOR]; N], q: i64, b: [[L; PER_VECTOR]; N]) -> i64 {
        let lanes = a.as_flattened().iter().zip(b.as_flattened());
        lanes.fold(0, |most, (a, b)| most.max((p * (*a).into() + q * (*b).into()).abs()))
    }

    /// The lanes that are not 0.
    #[inline(always)]
    pub fn support(&self) -> u32 {
        (0..N).fold(0, |mask, at| mask | L::support(self.vectors[at]) << (PER_VECTOR * at))
    }

    /// Where the lanes are positive, negative, and beyond ±1.
    #[inline(always)]
    pub fn shape(&self) -> Shape {
        (0..N).fold(Shape::default(), |shape, at| {
            let (part, shift) = (L::shape(self.vectors[at]), PER_VECTOR * at);
            Shape {
                positive: shape.positive | part.positive << shift,
                negative: shape.negative | part.negative << shift,
                non_unit: shape.non_unit | part.non_unit << shift,
            }
        })
    }

    /// The lanes or their negation, chosen without a branch.
    #[inline(always)]
    pub fn negated_if(mut self, negate: bool) -> Self {
        for vector in &mut self.vectors {
            *vector = L::negated_if(*vector, negate);
        }
        self
    }

    /// The same lanes, with their bound made exact.
    #[inline(always)]
    pub fn measured(self) -> Self {
        Lanes { size: L::largest(self.vectors), ..self }
    }

    /// The lanes divided by their gcd, and that gcd, which is 0 if they all are.
    #[inline(always)]
    pub fn primitive(self, support: u32) -> (Self, i64) {
        debug_assert_eq!(support, self.support());
        // Lanes of one size, as in `32·t - 32·t'`, need no division.
        let first = self.lane(support.trailing_zeros() as usize).abs();
        let signs = Lanes { vectors: from_fn(|at| L::signs(self.vectors[at])), size: 1 };
        if Self::ZERO.combined(1, &signs, first) == Some(self) {
            return (signs, first);
        }
        let mut gcd = 0;
        for lane in bits(support) {
            gcd = gcd::of_words(self.lane(lane).unsigned_abs(), gcd);
            if gcd == 1 {
                return (self, 1);
            }
        }
        (self.shrunk(support, |coefficient| coefficient / gcd as i64), gcd as i64)
    }

    /// A step of Pugh's mod-hat, for a form that is not 0. With `x + by` put for the variable `x` of this lane, every
    /// other lane of the form is at most half the size of that one. That is a shear, so it keeps the integer points.
    #[inline]
    pub fn mod_hat(&self, support: u32) -> (usize, Self) {
        let lane = bits(support).min_by_key(|lane| self.lane(*lane).abs()).unwrap_or(0);
        let (sign, size) = (self.lane(lane).signum(), self.lane(lane).abs());
        let nearest = |a: i64| -(2 * a * sign + size).div_euclid(2 * size);
        (lane, self.shrunk(1 << lane, |_| 0).shrunk(support & !(1 << lane), nearest).measured())
    }

    /// Changes these lanes to values that are no larger in size, so that the bound still holds.
    #[inline]
    fn shrunk(mut self, lanes: u32, change: impl Fn(i64) -> i64) -> Self {
        for lane in bits(lanes) {
            let value = change(self.lane(lane));
            debug_assert!(value.abs() <= self.size);
            self.vectors.as_flattened_mut()[lane % (PER_VECTOR * N)] = L::wrapped(value);
        }
        self
    }

    /// The constant plus these lanes at a point, unless that overflows.
    #[inline(always)]
    pub fn value_at(&self, support: u32, point: &[i64; MAX_LANES], mut sum: i64) -> Option<i64> {
        for lane in bits(support) {
            sum = sum.checked_add(self.lane(lane).checked_mul(point[lane % MAX_LANES])?)?;
        }
        Some(sum)
    }
}
