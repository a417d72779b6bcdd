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
    /// Whether a point satisfies every row. `None` if a number outgrows 64 bits.
    #[cfg(feature = "simd")]
    pub fn holds_at(&self, point: &[i64]) -> Option<bool> {
        let mut holds = true;
        for (cells, is_equality) in [(self.inequalities, false), (self.equalities, true)] {
            for row in cells.chunks_exact(self.vars + 1) {
                let add = |sum: i64, (a, x): (&i64, &i64)| sum.checked_add(a.checked_mul(*x)?);
                let sum = row.iter().zip(point).try_fold(*row.last()?, add)?;
                holds &= (sum == 0) | (sum > 0) & !is_equality;
            }
        }
        Some(holds)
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
