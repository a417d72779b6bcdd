//! Decides systems with conditions, by splitting into cases only as far as it must.
//!
//! In `x >= 5 and (x <= 2 or y = x) and y <= 3` a SAT solver picks a case, say `x <= 2`. The arithmetic
//! refutes it and names the bounds that clash, so no case with both is tried again. The other case goes
//! the same way, and none is left. The formula is never expanded to a list of all its cases.

pub(crate) mod circuit;
#[cfg(feature = "sat")]
pub(super) mod clauses;
pub(crate) mod definitions;
mod links;
pub(super) mod monomials;
#[cfg(feature = "sat")]
mod numbering;
#[cfg(feature = "sat")]
mod sat;
mod stairs;
#[cfg(feature = "sat")]
mod theory;

use super::row_solver::RowSolver;
use crate::{Int, Stop};
use circuit::{Circuit, Wire};

#[cfg(feature = "sat")]
pub(super) use {clauses::Log, sat::split};

/// A point, or else the positions of assumptions that cannot hold together.
pub(crate) type Finding = Result<Vec<Int>, Vec<usize>>;

/// Searches with each monomial as a variable like any other. The point has the circuit's own variables too.
pub(super) fn search(
    solver: &mut RowSolver,
    circuit: &Circuit,
    assumed: &[Wire],
    log: Option<&mut Log>,
) -> Result<Finding, Stop> {
    let goals = circuit.goals();
    match circuit.conjunction(&goals) {
        Some(atoms) if assumed.is_empty() => Ok(solver.solve(&circuit.rows(&atoms), circuit.vars)?.ok_or(Vec::new())),
        _ => split(solver, circuit, [&goals, assumed], log),
    }
}

#[cfg(not(feature = "sat"))]
#[derive(Default)]
pub(super) struct Log {}

#[cfg(not(feature = "sat"))]
fn split(_: &mut RowSolver, _: &Circuit, _: [&[Wire]; 2], _: Option<&mut Log>) -> Result<Finding, Stop> {
    Err(Stop::Disjunction)
}
