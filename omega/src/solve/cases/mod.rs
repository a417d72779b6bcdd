//! Decides systems with conditions, by splitting into cases only as far as it must.
//!
//! In `x >= 5 and (x <= 2 or y = x) and y <= 3` a SAT solver picks a case, say `x <= 2`. The arithmetic
//! refutes it and names the bounds that clash, so no case with both is tried again. The other case goes
//! the same way, and none is left. The formula is never expanded to a list of all its cases.

pub(crate) mod circuit;
mod links;
#[cfg(feature = "sat")]
mod sat;
#[cfg(feature = "sat")]
mod theory;

use super::row_solver::RowSolver;
use crate::{Formula, Int, Stop, System};
use circuit::{Circuit, Wire};

/// A point, or else the positions of assumptions that cannot hold together.
pub(crate) type Finding = Result<Vec<Int>, Vec<usize>>;

pub(crate) fn solve(solver: &mut RowSolver, system: &System, assumptions: &[Formula]) -> Result<Finding, Stop> {
    let vars = assumptions.iter().map(Formula::var_count).fold(system.var_count(), usize::max);
    let meter = &mut solver.context.meter;
    let mut circuit = Circuit::of(system, vars, meter)?;
    let assumed = assumptions.iter().map(|formula| circuit.formula(formula, meter)).collect::<Result<Vec<_>, _>>()?;
    let mut finding = search(solver, &circuit, &assumed)?;
    if let Ok(point) = &mut finding {
        point.truncate(vars);
    }
    Ok(finding)
}

/// As [`solve`], with values for the circuit's own variables too.
pub(crate) fn search(solver: &mut RowSolver, circuit: &Circuit, assumed: &[Wire]) -> Result<Finding, Stop> {
    match circuit.conjunction() {
        Some(atoms) if assumed.is_empty() => Ok(solver.solve(&circuit.rows(&atoms), circuit.vars)?.ok_or(Vec::new())),
        _ => split(solver, circuit, assumed),
    }
}

#[cfg(feature = "sat")]
use sat::split;

#[cfg(not(feature = "sat"))]
fn split(_: &mut RowSolver, _: &Circuit, _: &[Wire]) -> Result<Finding, Stop> {
    Err(Stop::Disjunction)
}
