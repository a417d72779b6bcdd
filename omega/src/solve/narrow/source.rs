//! The forms in which rows arrive: a system's sparse terms, a caller's matrices, and lanes.
//!
//! Each way, the dense row `[0, 3, 0, -1, 7]` is read as the terms `(1, 3), (3, -1)` and the constant 7.

use crate::Int;
use crate::int::lanes::{Constraint, OPEN, PER_VECTOR, bits};
use crate::system::{Dense, RowView, Rows};
use wide::bytemuck::cast;
use wide::{i8x16, i16x8, i16x16, i32x8};

/// Rows over at most 64 variables.
pub(crate) trait Source {
    /// About how many rows there are.
    fn len(&self) -> usize;

    /// The equalities, or the inequalities.
    fn lines(&self, is_equality: bool) -> impl DoubleEndedIterator<Item = impl Line>;
}

/// A row. A number that does not fit 64 bits is read as `i64::MAX`, which no later step accepts.
pub(crate) trait Line: Copy {
    fn constant(self) -> i64;

    /// The constant of the upper side, `-terms + upper >= 0`, if an inequality has one.
    #[inline(always)]
    fn upper(self) -> Option<i64> {
        None
    }

    /// A bit for each variable.
    fn variables(self) -> u64;

    /// The coefficient of one of those.
    fn coefficient(self, var: usize) -> i64;

    #[inline(always)]
    fn terms_but(self, left_out: Option<usize>) -> impl Iterator<Item = (usize, i64)> {
        bits(self.variables() & !left_out.map_or(0, |var| 1 << var)).map(move |var| (var, self.coefficient(var)))
    }

    /// The term, if there is exactly one.
    #[inline(always)]
    fn only_term(self) -> Option<(usize, i64)> {
        let variables = self.variables();
        (variables & variables.wrapping_sub(1) == 0).then(|| self.terms_but(None).next())?
    }
}

impl Source for Rows {
    #[inline]
    fn len(&self) -> usize {
        Rows::len(self)
    }

    #[inline]
    fn lines(&self, is_equality: bool) -> impl DoubleEndedIterator<Item = impl Line> {
        self.of_kind(is_equality)
    }
}

#[inline(always)]
fn word(number: &Int) -> i64 {
    number.to_i64().unwrap_or(i64::MAX)
}

impl Line for RowView<'_> {
    #[inline(always)]
    fn constant(self) -> i64 {
        word(self.constant)
    }

    #[inline(always)]
    fn variables(self) -> u64 {
        self.terms.iter().fold(0, |variables, (var, _)| variables | 1 << var)
    }

    #[inline(always)]
    fn coefficient(self, var: usize) -> i64 {
        self.terms.iter().rfind(|(other, _)| *other as usize == var).map_or(0, |(_, coefficient)| word(coefficient))
    }

    #[inline(always)]
    fn terms_but(self, left_out: Option<usize>) -> impl Iterator<Item = (usize, i64)> {
        let terms = self.terms.iter().map(|(var, coefficient)| (*var as usize, word(coefficient)));
        terms.filter(move |(var, _)| Some(*var) != left_out)
    }

    #[inline(always)]
    fn only_term(self) -> Option<(usize, i64)> {
        self.terms_but(None).next().filter(|_| self.terms.len() == 1)
    }
}

impl Source for &[Constraint] {
    #[inline]
    fn len(&self) -> usize {
        <[Constraint]>::len(self)
    }

    #[inline]
    fn lines(&self, is_equality: bool) -> impl DoubleEndedIterator<Item = impl Line> {
        let meets = |[lower, upper]: [i64; 2]| upper != OPEN && lower.checked_add(upper) == Some(0);
        self.iter().filter(move |row| meets(row.sides) == is_equality)
    }
}

impl Line for &Constraint {
    #[inline(always)]
    fn constant(self) -> i64 {
        self.sides[0]
    }

    #[inline(always)]
    fn upper(self) -> Option<i64> {
        Some(self.sides[1]).filter(|upper| *upper != OPEN)
    }

    #[inline(always)]
    fn variables(self) -> u64 {
        self.support.into()
    }

    #[inline(always)]
    fn coefficient(self, var: usize) -> i64 {
        self.form.lane(var)
    }
}

impl Source for Dense<'_> {
    #[inline]
    fn len(&self) -> usize {
        (self.equalities.len() + self.inequalities.len()) / (self.vars + 1)
    }

    #[inline]
    fn lines(&self, is_equality: bool) -> impl DoubleEndedIterator<Item = impl Line> {
        let (cells, vars) = (if is_equality { self.equalities } else { self.inequalities }, self.vars);
        let own = u64::MAX.unbounded_shr(u64::BITS - vars as u32);
        cells.chunks_exact(vars + 1).enumerate().map(
            #[inline(always)]
            move |(at, row)| {
                let start = at * (vars + 1);
                let mut variables = u64::from(support(cells, start));
                let mut seen = PER_VECTOR;
                while seen < vars {
                    variables |= u64::from(support(cells, start + seen)) << seen;
                    seen += PER_VECTOR;
                }
                DenseLine { row, variables: variables & own }
            },
        )
    }
}

#[derive(Clone, Copy)]
struct DenseLine<'a> {
    row: &'a [i64],
    variables: u64,
}

/// Which of the 16 cells from `start` on are not zero. Reading past a row's end saves a loop over its length.
#[inline(always)]
fn support(cells: &[i64], start: usize) -> u32 {
    let first = start.min(cells.len().saturating_sub(PER_VECTOR));
    let mask = match cells[first..].first_chunk::<PER_VECTOR>() {
        Some(window) => {
            // Narrowing with saturation halves each cell, and never makes one zero.
            let [a, b, c, d]: [i32x8; 4] = cast(*window);
            let narrowed = i16x8::from_i32x8_saturate;
            let halves: [i32x8; 2] = cast([narrowed(a), narrowed(b), narrowed(c), narrowed(d)]);
            let quarters: i16x16 = cast([narrowed(halves[0]), narrowed(halves[1])]);
            i8x16::from_i16x16_saturate(quarters).simd_eq(i8x16::ZERO).to_bitmask() ^ u32::from(u16::MAX)
        }
        None => cells.iter().rev().fold(0, |mask, cell| 2 * mask + u32::from(*cell != 0)),
    };
    mask >> (start - first)
}

impl Line for DenseLine<'_> {
    #[inline(always)]
    fn constant(self) -> i64 {
        self.row[self.row.len() - 1]
    }

    #[inline(always)]
    fn variables(self) -> u64 {
        self.variables
    }

    #[inline(always)]
    fn coefficient(self, var: usize) -> i64 {
        self.row[var]
    }
}
