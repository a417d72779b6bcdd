//! The vector instructions for lanes of 16 bits and of 32. They wrap, and [`Lanes`](super::Lanes) sees that none does.

use super::{MAX_LANES, PER_VECTOR, Shape};
use wide::{i16x16, i32x16};

type Vector<L> = [L; PER_VECTOR];

/// The type of one coefficient.
pub trait Lane: Copy + Into<i64> + std::fmt::Debug + 'static {
    /// Zero.
    const ZERO: Self;
    /// Zeros with a 1 in the middle, so that each unit vector is a window on them.
    const PULSE: &'static [Self; 2 * MAX_LANES];
    /// The largest size.
    const MAX: i64;
    /// The constants of rows stay below this in size, so that two add up within 64 bits. With 16-bit factors two
    /// products do too.
    const MAX_CONSTANT: u64;

    /// Whether a lane can hold the number, and its negation too.
    #[inline(always)]
    fn fits(number: i64) -> bool {
        number.unsigned_abs() <= Self::MAX as u64
    }

    /// The number's low bits.
    fn wrapped(number: i64) -> Self;
    /// Whether all lanes are equal.
    fn are_equal(a: Vector<Self>, b: Vector<Self>) -> bool;
    /// `p·a + q·b`.
    fn combined(a: Vector<Self>, p: i64, b: Vector<Self>, q: i64) -> Vector<Self>;
    /// The lanes or their negation.
    fn negated_if(a: Vector<Self>, negate: bool) -> Vector<Self>;
    /// -1, 0 or 1 in each lane.
    fn signs(a: Vector<Self>) -> Vector<Self>;
    /// The lanes that are not 0.
    fn support(a: Vector<Self>) -> u32;
    /// Where the lanes are positive, negative, and beyond ±1.
    fn shape(a: Vector<Self>) -> Shape;
    /// The largest size of a lane.
    fn largest<const N: usize>(vectors: [Vector<Self>; N]) -> i64;
}

macro_rules! lane {
    ($Lane:ident, $Wide:ident, $constant_bits:literal) => {
        impl Lane for $Lane {
            const ZERO: $Lane = 0;
            const PULSE: &[$Lane; 2 * MAX_LANES] = &{
                let mut pulse = [0; 2 * MAX_LANES];
                pulse[MAX_LANES] = 1;
                pulse
            };
            const MAX: i64 = $Lane::MAX as i64;
            const MAX_CONSTANT: u64 = 1 << $constant_bits;

            #[inline(always)]
            fn wrapped(number: i64) -> $Lane {
                number as $Lane
            }

            #[inline(always)]
            fn are_equal(a: Vector<$Lane>, b: Vector<$Lane>) -> bool {
                $Wide::from_array(a).simd_eq($Wide::from_array(b)).all()
            }

            #[inline(always)]
            fn combined(a: Vector<$Lane>, p: i64, b: Vector<$Lane>, q: i64) -> Vector<$Lane> {
                ($Wide::from_array(a) * $Wide::splat(p as $Lane) + $Wide::from_array(b) * $Wide::splat(q as $Lane))
                    .to_array()
            }

            #[inline(always)]
            fn negated_if(a: Vector<$Lane>, negate: bool) -> Vector<$Lane> {
                let all_ones = $Wide::splat(-$Lane::from(negate));
                (($Wide::from_array(a) ^ all_ones) - all_ones).to_array()
            }

            #[inline(always)]
            fn signs(a: Vector<$Lane>) -> Vector<$Lane> {
                $Wide::from_array(a).max(-$Wide::ONE).min($Wide::ONE).to_array()
            }

            #[inline(always)]
            fn support(a: Vector<$Lane>) -> u32 {
                $Wide::from_array(a).simd_eq($Wide::ZERO).to_bitmask() ^ u32::from(u16::MAX)
            }

            #[inline(always)]
            fn shape(a: Vector<$Lane>) -> Shape {
                // A mask is made of the lanes' sign bits.
                let a = $Wide::from_array(a);
                Shape {
                    positive: (-a).to_bitmask(),
                    negative: a.to_bitmask(),
                    non_unit: ($Wide::ONE - a.abs()).to_bitmask(),
                }
            }

            #[inline(always)]
            fn largest<const N: usize>(vectors: [Vector<$Lane>; N]) -> i64 {
                vectors.iter().fold($Wide::ZERO, |most, a| most.max($Wide::from_array(*a).abs())).reduce_max().into()
            }
        }
    };
}
lane!(i16, i16x16, 46);
lane!(i32, i32x16, 62);
