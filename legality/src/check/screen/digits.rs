//! Takes a flattened subscript apart.
//!
//! With `0 <= j, j' <= 99`, the equality `100i' + j' = 100i + j + 1` leaves two cases: `i' - i = 0` and `j' - j = 1`,
//! or `i' - i = 1` and `j' - j = -99`. In each the distances are constant, and the large strides are gone.

use super::form::{Form, Layout};
use crate::check::side::Side;
use crate::model::Program;
use omega::lanes::{Lanes, MAX_LANES, bits};
use omega::{Formula, Term};
use smallvec::SmallVec;

/// The most values that one digit may have when those above it are fixed, and the most that are tried in all.
const MAX_VALUES: i128 = 3;
const MAX_TRIED: usize = 256;

/// The least and the greatest value of each lane, where the domains give both as constants.
#[derive(Default)]
pub(super) struct Ranges(SmallVec<[[Option<i64>; 2]; MAX_LANES]>);

impl Ranges {
    pub fn set(&mut self, program: &Program, statements: [usize; 2], layout: Layout) {
        self.0.clear();
        self.0.resize(layout.lanes().min(MAX_LANES), [None; 2]);
        for side in Side::BOTH {
            let Formula::And(parts) = &program.statements()[statements[side]].domain else { continue };
            for part in parts.iter() {
                if let Formula::Ge(term) = part
                    && let ([(var, sign)], [], Some(constant)) = (term.vars(), term.ops(), term.constant().to_i128())
                    && let (Some(sign @ (1 | -1)), Some(lane)) = (sign.to_i64(), layout.lane(*var, side))
                {
                    // Of several bounds any one is true.
                    self.0[lane][usize::from(sign < 0)] =
                        constant.checked_mul((-sign).into()).and_then(|end| end.try_into().ok());
                }
            }
        }
    }
}

/// The variables whose coefficients have one size.
#[derive(Clone, Copy)]
struct Digit {
    stride: i128,
    /// The lanes that are added, and those that are subtracted.
    lanes: [u32; 2],
    /// The range of their sum, if it has one.
    range: Option<[i128; 2]>,
    /// The range of the sum of all lesser digits, each times its stride.
    below: [i128; 2],
}

/// The cases of an equality. Each gives every digit a value.
#[derive(Default)]
pub(super) struct Cases {
    digits: SmallVec<[Digit; 8]>,
    /// The digits' values, case after case.
    values: SmallVec<[i64; 32]>,
    tried: usize,
}

impl Cases {
    /// Lists the cases in which the source's `x` equals the target's `y`, if they are few.
    pub fn list(&mut self, [x, y]: [&Term; 2], layout: Layout, ranges: &Ranges) -> Option<()> {
        for (term, side, sign) in [(x, Side::Source, -1), (y, Side::Target, 1)] {
            for (var, coefficient) in term.vars() {
                let lane = layout.lane(*var, side)?;
                self.add(lane, sign * i128::from(coefficient.to_i64()?), ranges.0[lane])?;
            }
        }
        for at in (1..self.digits.len()).rev() {
            let Digit { stride, range, below, .. } = self.digits[at];
            let end = |end: usize| range?[end].checked_mul(stride)?.checked_add(below[end]);
            self.digits[at - 1].below = [end(0)?, end(1)?];
        }
        self.extend(&mut SmallVec::new(), x.constant().to_i128()?.checked_sub(y.constant().to_i128()?)?)
    }

    /// Keeps the digits in order, from the largest stride.
    fn add(&mut self, lane: usize, coefficient: i128, [least, most]: [Option<i64>; 2]) -> Option<()> {
        let stride = coefficient.abs();
        let at = self.digits.iter().take_while(|digit| digit.stride > stride).count();
        if self.digits.get(at).is_none_or(|digit| digit.stride != stride) {
            self.digits.insert(at, Digit { stride, lanes: [0; 2], range: Some([0; 2]), below: [0; 2] });
        }
        let digit = &mut self.digits[at];
        // A parameter may come twice with one sign, which a set of lanes cannot tell.
        let lanes = &mut digit.lanes[usize::from(coefficient < 0)];
        *lanes = Some(*lanes | 1 << lane).filter(|more| more != lanes)?;
        digit.range = digit.range.zip(least.zip(most)).map(|([low, high], (least, most))| {
            let (least, most) = (i128::from(least), i128::from(most));
            if coefficient > 0 { [low + least, high + most] } else { [low - most, high - least] }
        });
        Some(())
    }

    /// Lists the cases that start with these digits. The other digits must make up `rest`.
    fn extend(&mut self, chosen: &mut SmallVec<[i64; 8]>, rest: i128) -> Option<()> {
        // The last digit has nothing below it, so it leaves no rest.
        let Some(&Digit { stride, range, below, .. }) = self.digits.get(chosen.len()) else {
            self.values.extend_from_slice(chosen);
            return Some(());
        };
        let [least, most] = range.unwrap_or([i128::MIN, i128::MAX]);
        let first = below[1].checked_sub(rest)?.div_euclid(stride).checked_neg()?.max(least);
        let last = rest.checked_sub(below[0])?.div_euclid(stride).min(most);
        self.tried += 1;
        if last.checked_sub(first)? >= MAX_VALUES || self.tried > MAX_TRIED {
            return None;
        }
        for value in first..=last {
            chosen.push(value.try_into().ok().filter(|value| *value != i64::MIN)?);
            self.extend(chosen, rest.checked_sub(value.checked_mul(stride)?)?)?;
            chosen.pop();
        }
        Some(())
    }

    pub fn is_split(&self) -> bool {
        self.values.len() > self.digits.len()
    }

    /// For each case, the forms that are 0 in it.
    pub fn iter(&self) -> impl Iterator<Item = impl Iterator<Item = Option<Form>>> {
        let sum = |lanes: u32, sign| bits(lanes).try_fold(Lanes::ZERO, |sum, lane| sum.with_lane(lane, sign));
        let form = move |(digit, value): (&Digit, &i64)| {
            Some(Form::new(sum(digit.lanes[0], 1)?.plus_multiple(1, &sum(digit.lanes[1], -1)?)?, -value))
        };
        self.values.chunks(self.digits.len().max(1)).map(move |values| self.digits.iter().zip(values).map(form))
    }
}

/// Whether an affine subscript has a coefficient beyond ±1.
#[inline]
pub(super) fn has_stride(term: &Term) -> bool {
    term.vars().iter().any(|(_, coefficient)| !matches!(coefficient.to_i64(), Some(1 | -1)))
}
