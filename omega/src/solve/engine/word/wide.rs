//! 256-bit products and their exact quotients, so that the simplex can fill a whole `i128`.
//!
//! An exact division is a multiplication: 3 · 171 = 1 modulo 256, so 123 / 3 = 123 · 171 = 41
//! modulo 256. That gives the low half of a quotient, and the lengths tell whether it is all of it.

/// `high · 2^128 + low`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Wide {
    high: i128,
    low: u128,
}

#[inline]
pub(super) fn product(a: i128, b: i128) -> Wide {
    let (low, high) = (a as u128).carrying_mul(b as u128, 0);
    // Read as unsigned, a negative factor is 2^128 too large.
    let high = (high as i128).wrapping_sub((a >> 127) & b).wrapping_sub((b >> 127) & a);
    Wide { high, low }
}

impl Wide {
    /// The difference of two products, which always fits.
    #[inline]
    pub(super) fn minus(self, other: Wide) -> Wide {
        let (low, borrow) = self.low.overflowing_sub(other.low);
        Wide { high: self.high - other.high - i128::from(borrow), low }
    }
}

pub(crate) struct Divisor {
    twos: u32,
    /// The inverse of the odd part, modulo 2^128.
    inverse: u128,
    bits: u32,
}

impl Divisor {
    pub(super) fn new(positive: i128) -> Divisor {
        let twos = positive.trailing_zeros();
        let odd = positive as u128 >> twos;
        // An odd number is its own inverse modulo 8, and each of Newton's steps doubles the bits.
        let inverse = (0..6).fold(odd, |x, _| x.wrapping_mul(2_u128.wrapping_sub(odd.wrapping_mul(x))));
        Divisor { twos, inverse, bits: 128 - positive.leading_zeros() }
    }

    /// The quotient of a multiple of this divisor, unless it may need more than 126 bits.
    #[inline]
    pub(super) fn divide(&self, n: Wide) -> Option<i128> {
        let sign = n.high >> 127;
        let bits = match n.high ^ sign {
            0 => 128 - (n.low ^ sign as u128).leading_zeros(),
            high => 256 - high.leading_zeros(),
        };
        let shifted = n.low >> self.twos | ((n.high as u128) << 1) << (127 - self.twos);
        (bits <= self.bits + 125).then(|| shifted.wrapping_mul(self.inverse) as i128)
    }
}

#[cfg(test)]
mod tests {
    use crate::{Int, solve::engine::word::Word};

    #[test]
    fn wide_arithmetic_agrees_with_long_integers() {
        let samples = [0, 1, -1, 6, -(1 << 40), 3 << 62, i128::from(i64::MIN), (1 << 100) + 7, i128::MAX, i128::MIN];
        let mut fitted = 0;
        for (a, b, c) in samples.iter().flat_map(|a| samples.iter().flat_map(move |b| samples.map(|c| (*a, *b, c)))) {
            let [x, y, z] = [a, b, c].map(Int::from);
            assert_eq!(i128::compare_products(&a, &b, &c, &a), (&x * &y).cmp(&(&z * &x)));
            if a > 0 {
                match i128::cross(&a, &b, &c, &a, &a.divisor()) {
                    Ok(n) => {
                        assert_eq!(Int::from(n), y - z);
                        fitted += 1;
                    }
                    Err(_) => assert!((y - z).bits() > 124),
                }
            }
        }
        assert!(fitted > 300);
    }
}
