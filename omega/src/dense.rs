//! Systems that a caller already holds as matrices of words.
//!
//! `[1, -2, 0, 0, 1, -3]` over two variables is the rows `x - 2y` and `y - 3`. Copying a small system's rows
//! into a `System` takes about as long as refuting them, so here they are read where they lie.

use crate::{Error, Int, Model, Outcome, Solver, Stop, rows::Rows};

#[derive(Clone, Copy)]
pub(crate) struct Dense<'a> {
    pub vars: usize,
    /// The inequalities, then the equalities.
    pub cells: [&'a [i64]; 2],
}

impl Dense<'_> {
    /// Whether a point satisfies every row. `None` if a number outgrows 64 bits.
    #[cfg(feature = "simd")]
    fn holds_at(&self, point: &[i64]) -> Option<bool> {
        let mut holds = true;
        for (cells, is_equality) in self.cells.into_iter().zip([false, true]) {
            for row in cells.chunks_exact(self.vars + 1) {
                let add = |sum: i64, (a, x): (&i64, &i64)| sum.checked_add(a.checked_mul(*x)?);
                let sum = row.iter().zip(point).try_fold(*row.last()?, add)?;
                holds &= (sum == 0) | (sum > 0) & !is_equality;
            }
        }
        Some(holds)
    }

    fn copy_to(&self, rows: &mut Rows) {
        rows.rewind(Default::default());
        for (cells, is_equality) in self.cells.into_iter().zip([false, true]) {
            for (constant, coefficients) in cells.chunks_exact(self.vars + 1).filter_map(<[i64]>::split_last) {
                rows.push_dense(coefficients, Int::from(*constant), is_equality);
            }
        }
    }
}

impl Solver {
    /// As [`Solver::solve`], for equalities and inequalities in two row-major matrices. Each row is `vars`
    /// coefficients and a constant, as for [`System::push_ge`](crate::System::push_ge). This is the fastest way to
    /// ask about a system that shares nothing with the last.
    ///
    /// ```
    /// use omega::{Outcome, Solver};
    ///
    /// // x - 2y = 0, with x - 1 >= 0 and -x + 1 >= 0
    /// let outcome = Solver::default().solve_dense(2, &[1, -2, 0], &[1, 0, -1, -1, 0, 1])?;
    /// assert_eq!(outcome, Outcome::Unsat);
    /// # Ok::<(), omega::Error>(())
    /// ```
    #[inline]
    pub fn solve_dense(&mut self, vars: usize, eq: &[i64], ge: &[i64]) -> Result<Outcome, Error> {
        let expected = vars.saturating_add(1);
        if let Some(found) = [eq, ge].into_iter().map(|cells| cells.len() % expected).find(|rest| *rest != 0) {
            return Err(Error::RowLength { expected, found });
        }
        Ok(self.question(|solver| solver.decide_dense(Dense { vars, cells: [ge, eq] })).into())
    }

    fn decide_dense(&mut self, dense: Dense) -> Result<Option<Model>, Stop> {
        self.shared.meter.hold(dense.vars.saturating_mul(64))?;
        #[cfg(feature = "simd")]
        match self.narrow.run(&dense, dense.vars, &mut self.shared) {
            Ok(point) if dense.holds_at(point) == Some(true) => {
                return Ok(Some(Model(point.iter().copied().map(Int::from).collect())));
            }
            Err(crate::narrow::Exit::Empty) => return Ok(None),
            _ => {}
        }
        let mut rows = std::mem::take(&mut self.spare);
        dense.copy_to(&mut rows);
        let answer = match self.run_on_words::<false>(&rows, dense.vars) {
            Ok(Some(point)) if !rows.all_hold(&point) => Err(Stop::Unverified),
            point => point.map(|point| point.map(Model)),
        };
        self.spare = rows;
        answer
    }
}
