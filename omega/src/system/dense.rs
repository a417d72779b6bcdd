//! Systems that a caller already holds as matrices of words.
//!
//! `[1, -2, 0, 0, 1, -3]` over two variables is the rows `x - 2y` and `y - 3`. Copying a small system's rows
//! into a `System` takes about as long as refuting them, so here they are read where they lie.

use super::rows::Rows;
use crate::Int;

#[derive(Clone, Copy)]
pub(crate) struct Dense<'a> {
    pub vars: usize,
    pub equalities: &'a [i64],
    pub inequalities: &'a [i64],
}

impl Dense<'_> {
    /// Whether a point satisfies every row. `None` if a number might outgrow 64 bits.
    #[cfg(feature = "simd")]
    pub fn holds_at(&self, point: &[i64]) -> Option<bool> {
        // With every coefficient from `-room` to `room`, no sum passes 2^62. One test at the end sees to that.
        let size = u64::BITS - point.iter().fold(0, |sizes, value| sizes | value.unsigned_abs()).leading_zeros();
        let room = 1_u64 << (i64::BITS - 2).checked_sub(size + point.len().next_power_of_two().ilog2())?;
        let (mut holds, mut sizes) = (true, 0);
        for (cells, is_equality) in [(self.inequalities, false), (self.equalities, true)] {
            for row in cells.chunks_exact(self.vars + 1) {
                let mut sum = 0_i64;
                for (coefficient, value) in row.iter().zip(point) {
                    sum = sum.wrapping_add(coefficient.wrapping_mul(*value));
                    sizes |= coefficient.cast_unsigned().wrapping_add(room);
                }
                let sum = sum.checked_add(*row.last()?)?;
                holds &= (sum == 0) | (sum > 0) & !is_equality;
            }
        }
        (sizes < 2 * room).then_some(holds)
    }

    pub fn copy_to(&self, rows: &mut Rows) {
        rows.rewind(Default::default());
        for (cells, is_equality) in [(self.inequalities, false), (self.equalities, true)] {
            for (constant, coefficients) in cells.chunks_exact(self.vars + 1).filter_map(<[i64]>::split_last) {
                rows.push_dense(coefficients, Int::from(*constant), is_equality);
            }
        }
    }
}
