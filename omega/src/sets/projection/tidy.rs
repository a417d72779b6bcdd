//! Makes a union of pieces short.
//!
//! In `(n >= 3 and n <= 3) or n >= 4`, the first piece can lose `n <= 3` without leaving the union. Then
//! it covers the second, which goes. What is left is `n >= 3`.

use super::Piece;
use super::region::Region;
use super::variables::Variables;
use crate::{Int, Solver, Stop, System, Term, Var};

/// Changes the union only outside the context.
pub(super) fn tidy(
    pieces: &mut Vec<Piece>,
    context: Option<System>,
    variables: &Variables,
    solver: &mut Solver,
) -> Result<(), Stop> {
    let mut judge = Judge { variables, solver, has_context: context.is_some() };
    let region = &mut Region::within(context.unwrap_or_default());
    pieces.sort_by_key(Vec::len);
    let mut at = 0;
    while at < pieces.len() {
        let piece = pieces.remove(at);
        if !judge.covers(region, &piece, None, pieces)? {
            let widened = judge.widen(region, piece, pieces)?;
            pieces.insert(at, widened);
            at += 1;
        }
    }
    // A piece may have grown over an earlier one.
    for at in (0..pieces.len().saturating_sub(1)).rev() {
        let piece = pieces.remove(at);
        if !judge.covers(region, &piece, None, pieces)? {
            pieces.insert(at, piece);
        }
    }
    Ok(())
}

struct Judge<'a> {
    variables: &'a Variables,
    solver: &'a mut Solver,
    has_context: bool,
}

impl Judge<'_> {
    /// Whether the pieces hold each point of the region at which the rows hold and `broken` does not.
    fn covers(
        &mut self,
        region: &mut Region,
        rows: &[Term],
        broken: Option<&Term>,
        pieces: &[Piece],
    ) -> Result<bool, Stop> {
        region.scope(|region| {
            rows.iter().for_each(|row| region.require(row, true, self.variables));
            broken.into_iter().for_each(|row| region.require(row, false, self.variables));
            let Some(model) = region.point(self.solver)? else { return Ok(true) };
            if pieces.is_empty() {
                return Ok(false);
            }
            // Most pieces are far from the region, so one is taken away from it only when it holds a point.
            self.solver.spend(16 * pieces.len() + self.variables.len())?;
            let point = self.variables.values_at(model.values());
            let holds = |row: &Term| row.evaluate(&point) >= Some(Int::ZERO);
            let Some(piece) = pieces.iter().find(|piece| piece.iter().all(holds)) else { return Ok(false) };
            for row in piece.iter().filter(|row| !rows.contains(row)) {
                if !self.covers(region, &[], Some(row), pieces)? {
                    return Ok(false);
                }
                region.require(row, true, self.variables);
            }
            Ok(true)
        })
    }

    /// Drops each row whose loss adds no point outside the other pieces. The piece has a point.
    fn widen(&mut self, region: &mut Region, mut piece: Piece, others: &[Piece]) -> Result<Piece, Stop> {
        // Quotients and long rows are tried first, so that of two rows that say the same, the plainer stays.
        piece.sort_by_cached_key(|row| (self.variables.has_quotient(row), row.vars().len(), row.var_count()));
        for at in (0..piece.len()).rev() {
            let row = piece.remove(at);
            self.solver.spend(piece.len())?;
            let is_needed = others.is_empty()
                && !self.has_context
                && self.variables.is_shallow()
                && self.is_sole_bound(&row, &piece);
            if is_needed || !self.covers(region, &piece, Some(&row), others)? {
                piece.insert(at, row);
            }
        }
        Ok(piece)
    }

    /// Whether some variable can move so that this row falls for ever, and none of the others falls. It moves by
    /// multiples of all divisors, so that each row changes by just its slope.
    fn is_sole_bound(&self, row: &Term, others: &[Term]) -> bool {
        let sign = |row: &Term, var: Var| self.variables.slope(row, var).0.signum();
        row.vars().iter().filter(|(var, _)| self.variables.division(*var).is_none()).any(|(var, _)| {
            let own = sign(row, *var);
            own != 0 && others.iter().all(|other| sign(other, *var) != own)
        })
    }
}
