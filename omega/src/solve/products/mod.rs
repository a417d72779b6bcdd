//! Decides formulas with products, by adding true facts about them only as models call for them.
//!
//! In `i·n + j = 0, 0 <= j < n, i >= 1` the monomial `i·n` is first a variable like any other, and the search finds
//! `i = n = 1` with `i·n = 0`. That breaks a law: `i - 1 >= 0` and `n >= 0` give `i·n - n >= 0`. With this instance
//! there is no point, and that is final, as every law holds of all integers. A point counts only if its products are
//! exact: `pin` looks for one, by fixing enough factors to leave a linear system.
//!
//! No method decides all such formulas, so the rounds have an allowance.

mod breaches;
mod cofactors;
mod laws;
pub(crate) mod pin;
mod survey;

use super::cases::circuit::{Circuit, Wire};
use super::cases::{self, Finding, Log};
use super::row_solver::RowSolver;
use crate::{Int, Stop, Term, Var};
use laws::LawFinder;
use log::debug;
use survey::Survey;

const MAX_ROUNDS: usize = 400;

/// The steps for all later rounds: this many for each of the first few products, and a multiple of those that the first took.
const ALLOWANCE: u64 = 12_000_000;
const MIN_COUNTED_PRODUCTS: usize = 2;
const MAX_COUNTED_PRODUCTS: usize = 10;
const ALLOWANCE_PER_STEP: u64 = 32;

/// After this many rounds, every other one looks only among small factors.
const FREE_ROUNDS: usize = 16;
/// How far from 0 those factors are at first, and by how much that grows when it leaves no point.
const FIRST_RADIUS: i64 = 2;
const RADIUS_GROWTH: i64 = 4;

/// A point with exact products and values for the circuit's own variables, or assumptions that cannot hold together.
pub(crate) fn search(solver: &mut RowSolver, circuit: &mut Circuit, assumed: &[Wire]) -> Result<Finding, Stop> {
    if circuit.origins.is_empty() {
        return cases::search(solver, circuit, assumed, None);
    }
    let wanted = [&circuit.roots, assumed].concat();
    let (mut finder, mut log) = (LawFinder::new(circuit), Log::default());
    let (start, mut last_step) = (solver.context.meter.spent(), None);
    let allowance = ALLOWANCE * circuit.origins.len().clamp(MIN_COUNTED_PRODUCTS, MAX_COUNTED_PRODUCTS) as u64;
    let (mut radius, mut pinned, mut open) = (Int::from(FIRST_RADIUS), Vec::new(), None);
    for round in 0..MAX_ROUNDS {
        let mut assumed = assumed.to_vec();
        let is_boxed = round >= FREE_ROUNDS && round % 2 == 1;
        assumed.extend(is_boxed.then(|| within(circuit, &pinned, &radius)));
        let point = match cases::search(solver, circuit, &assumed, Some(&mut log))? {
            Err(core) if is_boxed && core.contains(&(assumed.len() - 1)) => {
                radius *= RADIUS_GROWTH;
                continue;
            }
            Err(core) => return Ok(Err(core)),
            Ok(point) => point,
        };
        let atoms = circuit.case_of(&wanted, &point)?;
        let Some(survey) = Survey::new(circuit, &atoms, point) else { break };
        debug!("products, round {round}: {} laws so far", circuit.laws.len());
        let Some(inexact) = survey.inexact else { return Ok(Ok(survey.exact_point(circuit))) };
        if let Some(point) = pin::point(solver, circuit, &atoms, &survey)? {
            return Ok(Ok(point));
        }
        (open, pinned) = (Some(inexact), pin::cover(circuit, &survey.monomials, &[], true));
        let meter = &mut solver.context.meter;
        let spent = meter.spent();
        if spent > *last_step.get_or_insert(spent + allowance + ALLOWANCE_PER_STEP * (spent - start)) {
            break;
        }
        finder.refute(circuit, &survey, &pinned, meter)?;
    }
    Err(give_up(solver, circuit, open))
}

/// Notes the caller's product that a monomial comes from, or else the first.
pub(crate) fn give_up(solver: &mut RowSolver, circuit: &Circuit, monomial: Option<Var>) -> Stop {
    let has_it = |term: &Term| monomial.is_some_and(|var| !term.coefficient(var).is_zero());
    let origin = circuit.origins.iter().find(|origin| has_it(&origin.result)).or(circuit.origins.first());
    solver.open_product = origin.map(|origin| Term::of((*origin.op).clone()));
    Stop::Product
}

fn within(circuit: &mut Circuit, vars: &[Var], radius: &Int) -> Wire {
    let sides = vars.iter().flat_map(|var| [*var + radius, -*var + radius]).map(|side| circuit.atom(&side)).collect();
    circuit.all(sides)
}
