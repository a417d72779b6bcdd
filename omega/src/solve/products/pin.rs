//! Makes a case linear by fixing some factors.
//!
//! In `i·n + j = k·n + l`, fixing `n` at 3 is enough: `i·n` is then `3i`. Such a *cover* leaves each monomial at most one
//! factor that can move. Sizes are the natural choice, and they are the variables that most monomials have.

use super::survey::{Survey, monomials_of};
use crate::solve::cases::circuit::{Circuit, Wire};
use crate::solve::cases::definitions::Definition;
use crate::solve::row_solver::RowSolver;
use crate::{Int, Op, Stop, Term, Var, system::Rows};
use rustc_hash::FxHashMap;

/// The steps that it counts for to copy one row of a case.
const ROW_COST: usize = 16;

/// A cover of the monomials that starts with these variables, and goes on with the commonest factors or the rarest.
pub(super) fn cover(circuit: &Circuit, monomials: &[Var], first: &[Var], commonest: bool) -> Vec<Var> {
    let mut open = Vec::from_iter(monomials.iter().map(|var| circuit.factors(*var)));
    let (mut counts, mut holders) = (FxHashMap::<Var, isize>::default(), FxHashMap::<Var, Vec<usize>>::default());
    for (at, factors) in open.iter().enumerate() {
        factors.iter().for_each(|factor| holders.entry(*factor).or_default().push(at));
    }
    for factor in open.iter().flatten() {
        // A quotient is what it is once its operands are fixed.
        let is_quotient = matches!(circuit.definition(*factor), Some(Definition::Quotient(..)));
        *counts.entry(*factor).or_insert(-isize::from(is_quotient)) += 2;
    }
    let mut order =
        Vec::from_iter(counts.into_iter().map(|(var, count)| (if commonest { -count } else { count }, var)));
    order.sort_unstable();
    let mut cover = Vec::new();
    for (var, is_wanted) in first.iter().map(|var| (*var, true)).chain(order.into_iter().map(|(_, var)| (var, false))) {
        let holders = holders.remove(&var).unwrap_or_default();
        if is_wanted || holders.iter().any(|at| open[*at].len() > 1) {
            cover.push(var);
            holders.iter().for_each(|at| open[*at].retain(|factor| *factor != var));
        }
    }
    cover
}

/// The rows of a case, and equalities that fix a cover and make each monomial exact.
fn pinned(circuit: &Circuit, atoms: &[Wire], monomials: &[Var], values: &FxHashMap<Var, Int>) -> Rows {
    let mut rows = circuit.rows(atoms);
    let mut require =
        |zero: Term| rows.push(zero.vars().iter().map(|(var, a)| (var.0, a.clone())), zero.constant().clone(), true);
    values.iter().for_each(|(var, value)| require(*var - value));
    for monomial in monomials {
        let factors = circuit.factors(*monomial);
        let fixed = factors.iter().filter_map(|factor| values.get(factor)).fold(Int::ONE, |product, it| product * it);
        let moving = factors.iter().find(|factor| !values.contains_key(factor)).map_or(1.into(), Term::from);
        require(*monomial - moving * fixed);
    }
    rows
}

/// An exact point of the surveyed case, with a cover at or next to the values that it has there.
pub(super) fn point(
    solver: &mut RowSolver,
    circuit: &Circuit,
    atoms: &[Wire],
    survey: &Survey,
) -> Result<Option<Vec<Int>>, Stop> {
    for (commonest, step) in [(true, 0), (true, 1), (false, 0)] {
        solver.context.meter.spend(survey.monomials.len().pow(2) + ROW_COST * atoms.len())?;
        let cover = cover(circuit, &survey.monomials, &[], commonest);
        let values = cover.into_iter().map(|var| (var, &survey.point[var.index()] + step)).collect();
        if let Some(point) = solver.solve(&pinned(circuit, atoms, &survey.monomials, &values), circuit.vars)? {
            return Ok(Survey::new(circuit, atoms, point).map(|survey| survey.exact_point(circuit)));
        }
    }
    Ok(None)
}

/// Rows that hold at an exact point, and whose points all satisfy the atoms with exact products. They fix every divisor.
pub(crate) fn linear_case(circuit: &Circuit, atoms: &[Wire], point: &[Int], commonest: bool) -> Rows {
    let results = Vec::from_iter(circuit.origins.iter().map(|origin| origin.result.clone()));
    let monomials = monomials_of(circuit, &results);
    let divisions = circuit.origins.iter().filter(|origin| !matches!(*origin.op, Op::Product(..)));
    let divisors = divisions.flat_map(|origin| origin.operands[1].vars()).flat_map(|(var, _)| circuit.factors(*var));
    let cover = cover(circuit, &monomials, &Vec::from_iter(divisors), commonest);
    pinned(circuit, atoms, &monomials, &cover.into_iter().map(|var| (var, point[var.index()].clone())).collect())
}
