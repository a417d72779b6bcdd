//! Makes a certificate for a formula that has no point.
//!
//! The search is run once more on a circuit that keeps the formula's shape, and logs each clause that it learns. `chains`
//! finds which earlier clauses each rests on, `extract` keeps those that the contradiction needs, and the engine proves
//! each case among them. The checker has the last word.

mod chains;
mod extract;

use super::cases::circuit::Circuit;
use super::cases::clauses::Ground;
use super::cases::{self, Log};
use super::products;
use super::row_solver::RowSolver;
use crate::{Certificate, Int, ProofError, Stop, System};

/// A certificate, or else a point that the caller must evaluate.
pub(super) fn certify(solver: &mut RowSolver, system: &System) -> Result<Result<Certificate, Vec<Int>>, Stop> {
    let mut circuit = Circuit::for_certificate(system, &mut solver.context.meter)?;
    if !circuit.origins.is_empty()
        && let Ok(point) = products::search(solver, &mut circuit, &[])?
    {
        return Ok(Err(point));
    }
    let mut log = Log { clauses: Vec::new(), is_whole: true };
    if !circuit.hints.is_empty() {
        // No checker knows the hints, so they are proved first, from the part of the circuit that they come from.
        let all = circuit.all(circuit.hints.clone());
        let grounds = Vec::from_iter(circuit.certain_atoms(&circuit.roots).into_iter().chain(circuit.defining.clone()));
        cases::split(solver, &circuit, [&grounds, &[!all]], Some(&mut log))?.err().ok_or(Stop::Unverified)?;
        log.clauses.push((vec![all], Ground::Learnt));
        circuit.hints = vec![all];
    }
    if let Ok(point) = cases::split(solver, &circuit, [&circuit.goals(), &[]], Some(&mut log))? {
        return Ok(Err(point));
    }
    log.clauses.push((Vec::new(), Ground::Learnt));
    let clauses = chains::link(log.clauses, circuit.gates.len(), &mut solver.context.meter)?;
    let certificate = extract::certificate(solver, &circuit, system.var_count(), &clauses)?;
    match certificate.check_metered(system, &mut solver.context.meter) {
        Ok(()) => Ok(Ok(certificate)),
        Err(ProofError::Stopped(stop)) => Err(stop),
        Err(ProofError::Problem(_)) => Err(Stop::Certificate),
        Err(_) => Err(Stop::Unverified),
    }
}
