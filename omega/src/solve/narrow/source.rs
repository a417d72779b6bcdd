//! The two forms in which rows arrive: a system's sparse terms, and a caller's matrices.
//!
//! Either way the dense row `[0, 3, 0, -1, 7]` is read as the terms `(1, 3), (3, -1)` and the constant 7.

use crate::Int;
use crate::int::lanes::{PER_VECTOR, bits};
use crate::system::{Dense, RowView, Rows};
use wide::i16x16;

pub(crate) trait Source {
    /// About how many rows there are.
    fn len(&self) -> usize;

    /// The equalities, or the inequalities.
    fn lines(&self, is_equality: bool) -> impl Iterator<Item = impl Line>;
}

/// A row. A number that does not fit 64 bits is read as `i64::MAX`, which no later step accepts.
pub(crate) trait Line: Copy {
    fn constant(self) -> i64;

    fn terms(self) -> impl Iterator<Item = (usize, i64)>;

    /// The term, if there is exactly one.
    fn only_term(self) -> Option<(usize, i64)>;
}

impl Source for Rows {
    #[inline]
    fn len(&self) -> usize {
        Rows::len(self)
    }

    #[inline]
    fn lines(&self, is_equality: bool) -> impl Iterator<Item = impl Line> {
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
    fn terms(self) -> impl Iterator<Item = (usize, i64)> {
        self.terms.iter().map(|(var, coefficient)| (*var as usize, word(coefficient)))
    }

    #[inline(always)]
    fn only_term(self) -> Option<(usize, i64)> {
        self.terms().next().filter(|_| self.terms.len() == 1)
    }
}

#[derive(Clone, Copy)]
struct DenseLine<'a> {
    row: &'a [i64],
    support: u32,
}

/// Which of the 16 cells from `start` on are not zero. Reading past a row's end saves a loop over its length.
#[inline(always)]
fn support(cells: &[i64], start: usize) -> u32 {
    let first = start.min(cells.len().saturating_sub(PER_VECTOR));
    let mask = match cells[first..].first_chunk::<PER_VECTOR>() {
        Some(window) => {
            // A loop, since `array::from_fn` stays a call when it lands in another codegen unit.
            let mut lanes = [0; PER_VECTOR];
            for at in 0..PER_VECTOR {
                lanes[at] = -i16::from(window[at] != 0);
            }
            i16x16::from_array(lanes).to_bitmask()
        }
        None => cells.iter().rev().fold(0, |mask, cell| 2 * mask + u32::from(*cell != 0)),
    };
    mask >> (start - first)
}

impl Source for Dense<'_> {
    #[inline]
    fn len(&self) -> usize {
        (self.equalities.len() + self.inequalities.len()) / (self.vars + 1)
    }

    #[inline]
    fn lines(&self, is_equality: bool) -> impl Iterator<Item = impl Line> {
        DenseLines { cells: if is_equality { self.equalities } else { self.inequalities }, vars: self.vars, start: 0 }
    }
}

struct DenseLines<'a> {
    cells: &'a [i64],
    vars: usize,
    start: usize,
}

impl<'a> Iterator for DenseLines<'a> {
    type Item = DenseLine<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<DenseLine<'a>> {
        let DenseLines { cells, vars, start } = *self;
        let row = cells.get(start..start + vars + 1)?;
        let high = if vars > PER_VECTOR { support(cells, start + PER_VECTOR) << PER_VECTOR } else { 0 };
        self.start += vars + 1;
        Some(DenseLine { row, support: (support(cells, start) | high) & ((1_u64 << vars) - 1) as u32 })
    }
}

impl Line for DenseLine<'_> {
    #[inline(always)]
    fn constant(self) -> i64 {
        self.row[self.row.len() - 1]
    }

    #[inline(always)]
    fn terms(self) -> impl Iterator<Item = (usize, i64)> {
        bits(self.support).map(move |var| (var, self.row[var]))
    }

    #[inline(always)]
    fn only_term(self) -> Option<(usize, i64)> {
        self.terms().next().filter(|_| self.support & self.support.wrapping_sub(1) == 0)
    }
}
