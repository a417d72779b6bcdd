//! The number types that the engine runs on: `i64`, then `i128`, then [`Int`].
//!
//! Every operation is checked. `i64::MAX + 1` is `Err(Halt::Overflow)`, on which the solver starts
//! the problem again on the next wider type, so nothing ever wraps.

mod wide;

use super::{Halt, OrHalt};
use crate::{Int, Stop, int::gcd_of_words};
use num_traits::ToPrimitive;
use std::{cmp::Ordering, fmt};

/// An `f64` is a sign, an exponent with this bias, and this many bits of fraction.
const EXPONENT_BIAS: i32 = f64::MAX_EXP - 1;
const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;

/// Leaves room in an `f64` for a mantissa that is a ratio of 128-bit numbers.
const MAX_EXPONENT: i32 = 700;

/// About `mantissa · 2^exponent`. Estimates choose among exact steps, and never decide an answer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    pub mantissa: f64,
    pub exponent: i32,
}

impl Estimate {
    pub fn over(self, other: Estimate) -> Estimate {
        Estimate { mantissa: self.mantissa / other.mantissa, exponent: self.exponent - other.exponent }
    }

    #[inline]
    pub fn times(self, other: Estimate) -> Estimate {
        Estimate { mantissa: self.mantissa * other.mantissa, exponent: self.exponent + other.exponent }
    }

    /// The nearest float, saturating well inside the range of `f64`.
    #[inline]
    pub fn value(self) -> f64 {
        let exponent = self.exponent.clamp(-MAX_EXPONENT, MAX_EXPONENT);
        self.mantissa * f64::from_bits(((exponent + EXPONENT_BIAS) as u64) << FRACTION_BITS)
    }

    /// The logarithm of the size to base 2, rounded down, for a mantissa that is a normal float.
    #[inline]
    pub fn log2(self) -> i32 {
        (self.mantissa.abs().to_bits() >> FRACTION_BITS) as i32 - EXPONENT_BIAS + self.exponent
    }
}

pub(crate) trait Word: Clone + Ord + Default + fmt::Debug + fmt::Display + From<i32> {
    /// A divisor made ready for many exact divisions.
    type Divisor;
    /// Whether a number may have any length. If not, its estimate has no exponent, and its cost is 1.
    const IS_LONG: bool = false;

    fn from_int(n: &Int) -> OrHalt<Self>;
    fn to_int(&self) -> Int;
    fn sign(&self) -> i32;
    fn is_zero(&self) -> bool;
    /// Whether this is 1 or -1.
    fn is_unit(&self) -> bool;
    fn bits(&self) -> u64;
    fn plus(&self, other: &Self) -> OrHalt<Self>;
    fn minus(&self, other: &Self) -> OrHalt<Self>;
    fn times(&self, other: &Self) -> OrHalt<Self>;
    /// Floor division by a positive number.
    fn over(&self, divisor: &Self) -> Self;
    fn gcd(&self, other: &Self) -> OrHalt<Self>;
    fn estimate(&self) -> Estimate;
    /// Compares `a·b` with `c·d`.
    fn compare_products(a: &Self, b: &Self, c: &Self, d: &Self) -> Ordering;
    /// Prepares a positive number for [`Word::cross`].
    fn divisor(&self) -> Self::Divisor;
    /// `(a·b - c·d) / divisor`, where the division is exact. Only the result has to fit.
    fn cross(a: &Self, b: &Self, c: &Self, d: &Self, divisor: &Self::Divisor) -> OrHalt<Self>;

    /// The steps that one operation on a number of this size counts for.
    #[inline]
    fn cost(&self) -> usize {
        1
    }

    #[inline]
    fn negated(&self) -> OrHalt<Self> {
        Self::default().minus(self)
    }

    #[inline]
    fn magnitude(&self) -> OrHalt<Self> {
        if self.sign() < 0 { self.negated() } else { Ok(self.clone()) }
    }

    /// `self + a·b`.
    #[inline]
    fn plus_product(&self, a: &Self, b: &Self) -> OrHalt<Self> {
        self.plus(&a.times(b)?)
    }

    /// The integer nearest to `self / divisor`, for a positive divisor.
    fn over_nearest(&self, divisor: &Self) -> OrHalt<Self> {
        Ok(self.plus(&divisor.over(&2.into()))?.over(divisor))
    }
}

/// Kept apart, since the compiler would otherwise make this slow conversion of every number.
#[cold]
#[inline(never)]
fn long_float(n: i128) -> f64 {
    n as f64
}

macro_rules! machine_word {
    ($to_word:ident) => {
        #[inline]
        fn from_int(n: &Int) -> OrHalt<Self> {
            n.$to_word().ok_or(Halt::Overflow)
        }
        #[inline]
        fn to_int(&self) -> Int {
            Int::from(*self)
        }
        #[inline]
        fn sign(&self) -> i32 {
            self.signum() as i32
        }
        #[inline]
        fn is_zero(&self) -> bool {
            *self == 0
        }
        #[inline]
        fn is_unit(&self) -> bool {
            self.unsigned_abs() == 1
        }
        #[inline]
        fn bits(&self) -> u64 {
            u64::from(Self::BITS - self.unsigned_abs().leading_zeros())
        }
        #[inline]
        fn plus(&self, other: &Self) -> OrHalt<Self> {
            self.checked_add(*other).ok_or(Halt::Overflow)
        }
        #[inline]
        fn minus(&self, other: &Self) -> OrHalt<Self> {
            self.checked_sub(*other).ok_or(Halt::Overflow)
        }
        #[inline]
        fn times(&self, other: &Self) -> OrHalt<Self> {
            self.checked_mul(*other).ok_or(Halt::Overflow)
        }
        #[inline]
        fn over(&self, divisor: &Self) -> Self {
            if *divisor == 1 { *self } else { self.div_euclid(*divisor) }
        }
        #[inline]
        fn estimate(&self) -> Estimate {
            Estimate {
                mantissa: i64::try_from(*self).map_or_else(|_| long_float((*self).into()), |n| n as f64),
                exponent: 0,
            }
        }
    };
}

impl Word for i64 {
    type Divisor = i64;
    machine_word!(to_i64);

    #[inline]
    fn gcd(&self, other: &i64) -> OrHalt<i64> {
        gcd_of_words(self.unsigned_abs(), other.unsigned_abs()).try_into().map_err(|_| Halt::Overflow)
    }

    #[inline]
    fn compare_products(a: &i64, b: &i64, c: &i64, d: &i64) -> Ordering {
        (i128::from(*a) * i128::from(*b)).cmp(&(i128::from(*c) * i128::from(*d)))
    }

    #[inline]
    fn divisor(&self) -> i64 {
        *self
    }

    #[inline]
    fn cross(a: &i64, b: &i64, c: &i64, d: &i64, divisor: &i64) -> OrHalt<i64> {
        // Products lie in (-2^126, 2^126], so their difference fits.
        let n = i128::from(*a) * i128::from(*b) - i128::from(*c) * i128::from(*d);
        debug_assert!(n % i128::from(*divisor) == 0, "the division is exact");
        match i64::try_from(n) {
            Ok(n) if *divisor == 1 => Ok(n),
            Ok(n) => Ok(n / divisor),
            Err(_) => (n / i128::from(*divisor)).try_into().map_err(|_| Halt::Overflow),
        }
    }
}

impl Word for i128 {
    type Divisor = wide::Divisor;
    machine_word!(to_i128);

    fn gcd(&self, other: &i128) -> OrHalt<i128> {
        let (mut a, mut b) = (self.unsigned_abs(), other.unsigned_abs());
        while b != 0 {
            if let (Ok(a), Ok(b)) = (a.try_into(), b.try_into()) {
                return Ok(gcd_of_words(a, b).into());
            }
            (a, b) = (b, a % b);
        }
        a.try_into().map_err(|_| Halt::Overflow)
    }

    fn compare_products(a: &i128, b: &i128, c: &i128, d: &i128) -> Ordering {
        wide::product(*a, *b).cmp(&wide::product(*c, *d))
    }

    fn divisor(&self) -> wide::Divisor {
        wide::Divisor::new(*self)
    }

    #[inline]
    fn cross(a: &i128, b: &i128, c: &i128, d: &i128, divisor: &wide::Divisor) -> OrHalt<i128> {
        divisor.divide(wide::product(*a, *b).minus(wide::product(*c, *d))).ok_or(Halt::Overflow)
    }
}

/// Past this length one gcd or product would take long enough to overrun a time limit.
pub(crate) const MAX_BITS: u64 = 1 << 18;

/// The steps that it counts for to put a number on the heap.
const ALLOCATION_COST: usize = 16;

#[inline]
fn held(n: Int) -> OrHalt<Int> {
    if n.bits() > MAX_BITS { Err(Halt::Stop(Stop::Digits)) } else { Ok(n) }
}

/// [`Word::cross`], where some number does not fit a word.
fn long_cross(a: &Int, b: &Int, c: &Int, d: &Int, divisor: &Int) -> OrHalt<Int> {
    let n = &*a.big() * &*b.big() - &*c.big() * &*d.big();
    debug_assert!((&n % &*divisor.big()).bits() == 0, "the division is exact");
    held(Int::from_big(n / &*divisor.big()))
}

impl Word for Int {
    type Divisor = Int;
    const IS_LONG: bool = true;

    fn from_int(n: &Int) -> OrHalt<Int> {
        held(n.clone())
    }
    fn to_int(&self) -> Int {
        self.clone()
    }
    #[inline]
    fn sign(&self) -> i32 {
        self.signum()
    }
    #[inline]
    fn is_zero(&self) -> bool {
        Int::is_zero(self)
    }
    #[inline]
    fn is_unit(&self) -> bool {
        matches!(self.to_i64(), Some(1 | -1))
    }
    #[inline]
    fn bits(&self) -> u64 {
        Int::bits(self)
    }
    #[inline]
    fn plus(&self, other: &Int) -> OrHalt<Int> {
        Ok(self + other)
    }
    #[inline]
    fn minus(&self, other: &Int) -> OrHalt<Int> {
        Ok(self - other)
    }
    #[inline]
    fn times(&self, other: &Int) -> OrHalt<Int> {
        held(self * other)
    }
    #[inline]
    fn over(&self, divisor: &Int) -> Int {
        if *divisor == 1 { self.clone() } else { self.quotient(divisor) }
    }
    fn gcd(&self, other: &Int) -> OrHalt<Int> {
        Ok(Int::gcd(self, other))
    }

    fn estimate(&self) -> Estimate {
        if let Some(n) = self.to_i64() {
            return n.estimate();
        }
        let big = self.big();
        let digits = big.iter_u64_digits();
        let below = digits.len().saturating_sub(2);
        let top = digits.skip(below).rev().fold(0_u128, |top, digit| top << 64 | u128::from(digit));
        Estimate { mantissa: top.to_f64().unwrap_or(0.0) * f64::from(self.signum()), exponent: 64 * below as i32 }
    }

    fn compare_products(a: &Int, b: &Int, c: &Int, d: &Int) -> Ordering {
        (a * b).cmp(&(c * d))
    }

    #[inline]
    fn divisor(&self) -> Int {
        self.clone()
    }

    #[inline]
    fn cross(a: &Int, b: &Int, c: &Int, d: &Int, divisor: &Int) -> OrHalt<Int> {
        if let [Some(a), Some(b), Some(c), Some(d), Some(divisor)] = [a, b, c, d, divisor].map(Int::to_i64)
            && let Ok(n) = i64::cross(&a, &b, &c, &d, &divisor)
        {
            return Ok(n.into());
        }
        long_cross(a, b, c, d, divisor)
    }

    #[inline]
    fn cost(&self) -> usize {
        match self.to_i64() {
            Some(_) => 1,
            // A product takes time that is quadratic in the words.
            None => ALLOCATION_COST + (self.bits() as usize / 64).pow(2),
        }
    }
}
