//! A prepared program, with its names as C strings.

use crate::solver::c_string;
use crate::types::Failure;
use formats::{PreparedProblem, Proposal, omega::Int};
use std::ffi::CString;
use std::sync::Arc;

/// A program that is ready for any number of schedules. It never changes, so threads may share it.
#[derive(Debug)]
pub struct Program {
    pub(crate) problem: Arc<PreparedProblem>,
    pub(crate) params: Vec<CString>,
    /// Each statement's name, and how many counters it has.
    pub(crate) statements: Vec<(CString, usize)>,
}

impl Program {
    pub(crate) fn new(problem: PreparedProblem) -> Program {
        Program {
            params: problem.params().iter().map(|name| c_string(name)).collect(),
            statements: problem.statements().map(|it| (c_string(it.name()), it.iters().len())).collect(),
            problem: problem.into(),
        }
    }

    /// Cuts the cells of an `omega_rows` into a matrix for each statement.
    pub(crate) fn rows(
        &self,
        mut cells: &[i64],
        depth: usize,
        tiles: &[i64],
        parallel: &[usize],
    ) -> Result<Proposal, Failure> {
        let widths = || self.statements.iter().map(|(_, counters)| counters + self.params.len() + 1);
        let width: usize = widths().sum();
        if width.checked_mul(depth) != Some(cells.len()) {
            let count = cells.len();
            return Err(Failure::argument(format!("`cell_count` is {count}, not {width} for each of {depth} rows")));
        }
        let (mut rows, numbers) =
            (formats::Rows::default(), |cells: &[i64]| cells.iter().map(|it| Int::from(*it)).collect());
        for width in widths() {
            let own;
            (own, cells) = cells.split_at(width * depth);
            rows.matrices.push(own.chunks(width).map(numbers).collect());
        }
        (rows.tiles, rows.parallel) = (numbers(tiles), parallel.into());
        Ok(Proposal::Rows(rows))
    }
}
