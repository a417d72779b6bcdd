//! `Int` against `i128` where machine words end, and by identities beyond.

mod common;

use common::dice::{Dice, for_all};
use omega::{Error, Int};

fn edges() -> Vec<i128> {
    let near = |bits: u32| (-2..=2).flat_map(move |step| [(1 << bits) + step, step - (1 << bits)]);
    [0, 2, 31, 32, 62, 63, 64, 100, 125].into_iter().flat_map(near).collect()
}

#[test]
fn one_operand() {
    for a in edges() {
        let x = Int::from(a);
        assert_eq!((x.to_i128(), x.to_i64()), (Some(a), a.try_into().ok()));
        assert_eq!((x.is_zero(), i128::from(x.signum())), (a == 0, a.signum()));
        assert_eq!((-&x, x.abs()), ((-a).into(), a.abs().into()));
        assert_eq!(x.to_string(), a.to_string());
        assert_eq!(a.to_string().parse(), Ok(x));
    }
}

#[test]
fn two_operands() {
    fn gcd(a: i128, b: i128) -> i128 {
        if b == 0 { a.abs() } else { gcd(b, a % b) }
    }
    for (a, b) in edges().into_iter().flat_map(|a| edges().into_iter().map(move |b| (a, b))) {
        let (x, y) = (Int::from(a), Int::from(b));
        let floor = (b != 0).then(|| (a * b.signum()).div_euclid(b.abs()));
        // Comparing as `Int` also shows that a result which fits a word is held in one.
        assert_eq!((&x + &y, &x - &y), ((a + b).into(), (a - b).into()), "{a} {b}");
        assert_eq!((&x * &y).to_i128(), a.checked_mul(b), "{a} {b}");
        assert_eq!(x.div_floor(&y), floor.map(Int::from), "{a} {b}");
        assert_eq!(x.mod_floor(&y), floor.map(|floor| (a - floor * b).into()), "{a} {b}");
        assert_eq!((x.gcd(&y), x.cmp(&y)), (gcd(a, b).into(), a.cmp(&b)), "{a} {b}");
    }
}

#[test]
fn long_numbers_keep_the_identities_of_division() {
    let long = |dice: &mut Dice| {
        let digits = dice.list(1..=8, |dice| dice.pick(&[0, 1, u32::MAX.into(), 1 << 31]) ^ dice.int(0..=999));
        (digits.into_iter().fold(Int::ZERO, |number, digit| number * (1 << 32) + digit) + 1) * dice.pick(&[1, -1])
    };
    for_all(2000, |dice| {
        let common = long(dice);
        let (a, b) = (long(dice) * &common, long(dice) * &common);
        let (quotient, remainder) = a.div_floor(&b).zip(a.mod_floor(&b)).unwrap();
        assert_eq!(quotient * &b + &remainder, a);
        assert!(remainder.abs() < b.abs() && remainder.signum() != -b.signum(), "{a} {b}");
        let (mut u, mut v) = (a.abs(), b.abs());
        while let Some(rest) = u.mod_floor(&v) {
            (u, v) = (v, rest);
        }
        assert_eq!(a.gcd(&b), u, "{a} {b}");
    });
}

#[test]
fn only_decimal_digits_are_read() {
    for text in ["", "-", "+", "--1", "+-1", "1.0", "1e3", "1_000", " 1", "0x10", "٣", "99999999999999999999_9"] {
        assert_eq!(text.parse::<Int>(), Err(Error::NotAnInteger(text.into())));
    }
    assert!("9".repeat(Int::MAX_DIGITS).parse::<Int>().is_ok());
    assert_eq!("9".repeat(Int::MAX_DIGITS + 1).parse::<Int>(), Err(Error::TooManyDigits(Int::MAX_DIGITS + 1)));
}
