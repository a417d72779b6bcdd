//! Integers of any length, which cost a machine word until they need more.
//!
//! `i64::MAX + 1` leaves the word and goes to the heap; subtracting 1 brings it back. So each
//! value has one representation, and equality and hashing can be derived.

mod gcd;
#[cfg(feature = "simd")]
pub mod lanes;
mod ops;

use num_bigint::{BigInt, Sign};
use num_integer::Integer;
use num_traits::ToPrimitive;
use std::{borrow::Cow, cmp::Ordering, fmt, sync::Arc};

/// An exact integer. Arithmetic on it never overflows.
///
/// ```
/// use omega::Int;
///
/// let n = Int::from(i64::MAX) * 4 + 3;
/// assert_eq!(n.to_string(), "36893488147419103231");
/// assert_eq!(n.to_i64(), None);
/// assert_eq!(Int::from(-7).div_floor(&2.into()), Some(Int::from(-4)));
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Int(Repr);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Repr {
    Small(i64),
    Big(Arc<BigInt>),
}

impl Int {
    /// Zero.
    pub const ZERO: Int = Int(Repr::Small(0));
    /// One.
    pub const ONE: Int = Int(Repr::Small(1));
    /// The most decimal digits that [`str::parse`] reads.
    pub const MAX_DIGITS: usize = 20_000;
    /// Enough for any number of that many digits.
    #[cfg(feature = "text")]
    pub(crate) const MAX_READ_BITS: u64 = Int::MAX_DIGITS as u64 * 10 / 3;

    /// The value, if it fits 64 bits.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        match self.0 {
            Repr::Small(n) => Some(n),
            Repr::Big(_) => None,
        }
    }

    /// The value, if it fits 128 bits.
    #[inline]
    pub fn to_i128(&self) -> Option<i128> {
        match &self.0 {
            Repr::Small(n) => Some(i128::from(*n)),
            Repr::Big(n) => n.to_i128(),
        }
    }

    /// The number with these bytes in two's complement, least significant first.
    ///
    /// ```
    /// use omega::Int;
    ///
    /// assert_eq!(Int::from_le_bytes(&[0x00, 0xff]), -256);
    /// assert_eq!(Int::from(128).to_le_bytes(), [0x80, 0x00]);
    /// ```
    pub fn from_le_bytes(bytes: &[u8]) -> Int {
        Int::from_big(BigInt::from_signed_bytes_le(bytes))
    }

    /// The fewest bytes that [`Int::from_le_bytes`] reads as this number.
    pub fn to_le_bytes(&self) -> Vec<u8> {
        self.big().to_signed_bytes_le()
    }

    /// Whether this is 0.
    #[inline]
    pub fn is_zero(&self) -> bool {
        matches!(self.0, Repr::Small(0))
    }

    /// -1, 0 or 1.
    #[inline]
    pub fn signum(&self) -> i32 {
        match &self.0 {
            Repr::Small(n) => n.signum() as i32,
            Repr::Big(n) if n.sign() == Sign::Minus => -1,
            Repr::Big(_) => 1,
        }
    }

    /// The absolute value.
    #[inline]
    pub fn abs(&self) -> Int {
        if self.signum() < 0 { -self } else { self.clone() }
    }

    /// The quotient rounded down, or `None` for a divisor of 0.
    #[inline]
    pub fn div_floor(&self, divisor: &Int) -> Option<Int> {
        (!divisor.is_zero()).then(|| self.quotient(divisor))
    }

    /// The remainder of [`div_floor`](Int::div_floor), which has the divisor's sign.
    #[inline]
    pub fn mod_floor(&self, divisor: &Int) -> Option<Int> {
        Some(self - self.div_floor(divisor)? * divisor)
    }

    /// The greatest common divisor, which is never negative.
    pub fn gcd(&self, other: &Int) -> Int {
        match (&self.0, &other.0) {
            (Repr::Small(a), Repr::Small(b)) => gcd::of_words(a.unsigned_abs(), b.unsigned_abs()).into(),
            _ => Int::from_big(gcd::lehmer(&self.big(), &other.big())),
        }
    }

    /// Floor division by a divisor that the caller knows is not 0.
    #[inline]
    pub(crate) fn quotient(&self, divisor: &Int) -> Int {
        match (&self.0, &divisor.0) {
            (Repr::Small(a), Repr::Small(b)) if *b > 0 => a.div_euclid(*b).into(),
            _ => Int::from_big(self.big().div_floor(&divisor.big())),
        }
    }

    /// The length of the magnitude in bits.
    #[inline]
    pub(crate) fn bits(&self) -> u64 {
        match &self.0 {
            Repr::Small(n) => u64::from(64 - n.unsigned_abs().leading_zeros()),
            Repr::Big(n) => n.bits(),
        }
    }

    pub(crate) fn big(&self) -> Cow<'_, BigInt> {
        match &self.0 {
            Repr::Small(n) => Cow::Owned(BigInt::from(*n)),
            Repr::Big(n) => Cow::Borrowed(n),
        }
    }

    pub(crate) fn from_big(n: BigInt) -> Int {
        Int(n.to_i64().map_or_else(|| Repr::Big(Arc::new(n)), Repr::Small))
    }
}

pub(crate) use gcd::of_words as gcd_of_words;

impl Default for Int {
    #[inline]
    fn default() -> Int {
        Int::ZERO
    }
}

macro_rules! from_primitive {
    ($($primitive:ty)*) => {$(
        impl From<$primitive> for Int {
            #[inline]
            fn from(n: $primitive) -> Int {
                i64::try_from(n).map_or_else(|_| Int::from_big(n.into()), |n| Int(Repr::Small(n)))
            }
        }
    )*};
}
from_primitive!(i32 i64 i128 u32 u64 u128 usize);

impl From<&Int> for Int {
    #[inline]
    fn from(n: &Int) -> Int {
        n.clone()
    }
}

impl Ord for Int {
    #[inline]
    fn cmp(&self, other: &Int) -> Ordering {
        match (&self.0, &other.0) {
            (Repr::Small(a), Repr::Small(b)) => a.cmp(b),
            (Repr::Big(a), Repr::Big(b)) => a.cmp(b),
            (Repr::Big(_), Repr::Small(_)) => self.signum().cmp(&0),
            (Repr::Small(_), Repr::Big(_)) => 0.cmp(&other.signum()),
        }
    }
}

impl PartialOrd for Int {
    #[inline]
    fn partial_cmp(&self, other: &Int) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq<i64> for Int {
    #[inline]
    fn eq(&self, other: &i64) -> bool {
        self.to_i64() == Some(*other)
    }
}

impl PartialOrd<i64> for Int {
    #[inline]
    fn partial_cmp(&self, other: &i64) -> Option<Ordering> {
        Some(self.cmp(&Int::from(*other)))
    }
}

impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Repr::Small(n) => n.fmt(f),
            Repr::Big(n) => n.fmt(f),
        }
    }
}

impl fmt::Debug for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
