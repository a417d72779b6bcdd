//! A schedule as rows of integers, for callers that search and have no use for text.
//!
//! For `S[t, i]`, the rows `[1, 0]` and `[2, 1]` are the time `(t, 2t + i)`. The tile sizes 8 and 8 put
//! `floor(t / 8)` and `floor((2t + i) / 8)` before it.

use super::schedule::{Plan, Times};
use anyhow::{Context, Result, bail, ensure};
use legality::isl::IslSchedule;
use legality::{Program, Statement};
use omega::{Int, Term, Var};

/// A matrix for each statement. Instances with equal times may run in any order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rows {
    /// The rows of each statement, in the order of [`PreparedProblem::statements`](crate::PreparedProblem::statements).
    /// A row has a coefficient for each counter. A constant may follow, or a coefficient for each parameter and a constant.
    pub matrices: Vec<Vec<Vec<Int>>>,
    /// Tile sizes for the first rows. The tiles' numbers come before all rows in the time.
    pub tiles: Vec<Int>,
    /// The positions of the time that run in parallel, counted from 0 and from the first tile.
    pub parallel: Vec<usize>,
}

pub(crate) fn whole_statements(program: &Program) -> impl Iterator<Item = &Statement> {
    program.statements().iter().enumerate().filter(|(at, _)| program.whole(*at) == *at).map(|(_, it)| it)
}

impl Rows {
    pub(crate) fn read(&self, program: &Program) -> Result<Plan> {
        let (given, needed) = (self.matrices.len(), whole_statements(program).count());
        ensure!(given == needed, "Schedule: there are rows for {given} statements, but the program has {needed}");
        let (tiles, depth) = (self.tiles.len(), self.matrices.iter().map(Vec::len).max().unwrap_or(0));
        ensure!(tiles <= depth, "Schedule: there are {tiles} tile sizes, but only {depth} rows");
        let times = whole_statements(program).zip(&self.matrices).map(|(statement, matrix)| {
            self.time(matrix, statement.iters().len(), program.params().len())
                .with_context(|| format!("Schedule: statement `{}`", statement.name()))
        });
        let times = times.collect::<Result<Vec<_>>>()?;
        let keys = IslSchedule::keys_of_times(program, times.clone(), &self.parallel)?;
        Ok(Plan::Times(Box::new(Times { times, parallel: self.parallel.clone(), keys })))
    }

    fn time(&self, matrix: &[Vec<Int>], counters: usize, params: usize) -> Result<Vec<Term>> {
        let term = |(at, row): (usize, &Vec<Int>)| {
            let (coefficients, constant) = match row.split_last() {
                _ if row.len() == counters => (&row[..], &Int::ZERO),
                Some((constant, rest)) if [counters, counters + params].contains(&rest.len()) => (rest, constant),
                _ => bail!(
                    "row {at} has {} numbers; expected {counters} for the counters, then perhaps a constant, \
                     or {params} for the parameters and a constant",
                    row.len()
                ),
            };
            let vars = (params..params + counters).chain(0..params).map(Var::at);
            Ok(Term::affine(vars.zip(coefficients), constant))
        };
        let points = matrix.iter().enumerate().map(term).collect::<Result<Vec<_>>>()?;
        let tile = |(at, size): (usize, &Int)| {
            points.get(at).cloned().unwrap_or_default().floor_div(size).with_context(|| format!("tile {at}"))
        };
        let mut time = self.tiles.iter().enumerate().map(tile).collect::<Result<Vec<_>>>()?;
        time.extend(points);
        Ok(time)
    }
}
