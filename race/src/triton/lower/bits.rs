//! Shifts and bitwise operations, as arithmetic.
//!
//! `x & 0b0110` is `x mod 8 - x mod 2`, in two's complement for either sign. Then `x | c` is `x + c - (x & c)`, and `x ^ c` is
//! `x + c - 2(x & c)`. Two variables are taken bit by bit, if one is small.

use super::Lowering;
use super::integer::{Integer, power_of_two};
use crate::triton::graph::Binary;
use omega::{Formula, Int};

/// The most runs of ones in a mask, and the most bits of a variable, that are written out.
const MAX_PARTS: u32 = 8;

fn masked(value: &Integer, mask: i128) -> Option<Integer> {
    if mask < 0 {
        return Some(value.minus(&masked(value, !mask)?));
    }
    let (mut sum, mut rest) = (Integer::constant(0), mask);
    for _ in 0..MAX_PARTS {
        if rest != 0 {
            let (low, high) =
                (rest.trailing_zeros(), rest.trailing_zeros() + (rest >> rest.trailing_zeros()).trailing_ones());
            let [above, below] = [high, low].map(|bit| value.floor_by(&power_of_two(bit)).1);
            sum = sum.plus(&above.minus(&below));
            rest = rest >> high << high;
        }
    }
    (rest == 0).then(|| sum.within(&Int::ZERO, &mask.into()))
}

fn and(a: &Integer, b: &Integer) -> Option<Integer> {
    let sides = [(a, b), (b, a)];
    if let Some((value, mask)) =
        sides.iter().find_map(|(value, mask)| Some((value, mask.term.as_constant()?.to_i128()?)))
    {
        return masked(value, mask);
    }
    let (_, small) = sides.into_iter().find(|(_, it)| it.least >= 0 && it.most < power_of_two(MAX_PARTS))?;
    let (zero, bits) = (Integer::constant(0), (0..MAX_PARTS).take_while(|bit| power_of_two(*bit) <= small.most));
    let sum = bits.fold(zero.clone(), |sum, bit| {
        let [first, second] =
            [a, b].map(|it| it.floor_by(&power_of_two(bit)).0.floor_by(&2.into()).1.equals(&zero).not());
        sum.plus(&first.with(&second, Formula::and).select(&Integer::constant(power_of_two(bit)), &zero))
    });
    Some(sum.within(&Int::ZERO, &small.most))
}

impl Lowering<'_> {
    /// `&`, `|` or `^` of two values that fit their type.
    pub(super) fn bitwise(binary: Binary, a: &Integer, b: &Integer) -> Option<Integer> {
        let both = and(a, b)?.resting_on(&a.basis.and(&b.basis));
        let value = match binary {
            Binary::And => return Some(both),
            Binary::Or => a.plus(b).minus(&both),
            _ => a.plus(b).minus(&both.scaled(2)),
        };
        // It has no more bits than its operands.
        let size = [&a.least, &a.most, &b.least, &b.most].map(Int::abs).into_iter().max()?;
        let limit = (0..=u64::BITS).map(power_of_two).find(|power| *power > size)?;
        Some(value.within(&if a.least >= 0 && b.least >= 0 { Int::ZERO } else { -&limit }, &(limit - 1)))
    }

    /// A shift by each distance that is possible. One by the whole width or more has no value.
    pub(super) fn shifted(value: &Integer, distance: &Integer, bits: u32, is_left: bool) -> Option<Integer> {
        let (least, most) = (distance.least.to_i64()?, distance.most.to_i64()?);
        let by = |distance: i64| match power_of_two(distance as u32) {
            power if is_left => value.scaled(power),
            power => value.floor_by(&power).0,
        };
        (least >= 0 && most < bits.into()).then(|| {
            let choose = |rest: Integer, at: i64| distance.equals(&Integer::constant(at)).select(&by(at), &rest);
            (least..most).fold(by(most), choose).resting_on(&distance.basis)
        })
    }
}
