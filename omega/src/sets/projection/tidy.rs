//! Makes a union of pieces short and readable.
//!
//! In `(n >= 3 and n <= 3) or n >= 4`, the first piece can lose `n <= 3` without leaving the union. Then
//! it covers the second, which goes. What is left is `n >= 3`.

use super::{Piece, conjunction};
use crate::{Formula, Int, Op, Solver, Stop, System, Term};

/// The union as a formula, changed only outside the context.
pub(super) fn tidy(solver: &mut Solver, mut pieces: Vec<Piece>, context: &System) -> Result<Formula, Stop> {
    let mut system = context.clone();
    let vars = pieces.iter().flatten().map(Term::var_count).max().unwrap_or(0);
    (system.var_count()..vars).for_each(|_| _ = system.fresh());
    let mut judge = Judge { solver, system };
    pieces.sort_by_key(Vec::len);
    let mut at = 0;
    while at < pieces.len() {
        let piece = pieces.remove(at);
        if !judge.is_covered(conjunction(&piece), &pieces)? {
            let widened = judge.widen(piece, &pieces)?;
            pieces.insert(at, widened);
            at += 1;
        }
    }
    // A piece may have grown over an earlier one.
    for at in (0..pieces.len().saturating_sub(1)).rev() {
        let piece = pieces.remove(at);
        if !judge.is_covered(conjunction(&piece), &pieces)? {
            pieces.insert(at, piece);
        }
    }
    Ok(Formula::any(pieces.iter().map(spell)))
}

struct Judge<'a> {
    solver: &'a mut Solver,
    /// The context.
    system: System,
}

impl Judge<'_> {
    /// Whether the pieces cover the region. Most are far from it, so one joins only when it holds a model.
    fn is_covered(&mut self, region: Formula, pieces: &[Piece]) -> Result<bool, Stop> {
        self.system.push();
        self.system.require(region);
        let is_covered = loop {
            let Some(model) = self.solver.solve(&self.system).decided()? else { break true };
            self.solver.spend(16 * pieces.len())?;
            let holds = |row: &Term| row.evaluate(model.values()) >= Some(Int::ZERO);
            let Some(piece) = pieces.iter().find(|piece| piece.iter().all(holds)) else { break false };
            self.system.require(!conjunction(piece));
        };
        self.system.pop();
        Ok(is_covered)
    }

    /// Drops each row whose loss adds no point outside the other pieces.
    fn widen(&mut self, mut piece: Piece, others: &[Piece]) -> Result<Piece, Stop> {
        // Strides and long rows are tried first, so that of two rows that say the same, the plainer stays.
        piece.sort_by_key(|row| (row.size(), row.vars().len(), row.var_count()));
        for at in (0..piece.len()).rev() {
            let row = piece.remove(at);
            if !self.is_covered(conjunction(&piece).and(row.less_than(0)), others)? {
                piece.insert(at, row);
            }
        }
        Ok(piece)
    }
}

/// A piece with opposite rows as one equality.
fn spell(piece: &Piece) -> Formula {
    Formula::all(piece.iter().enumerate().filter_map(|(at, row)| match piece.iter().position(|other| *other == -row) {
        Some(opposite) => (opposite > at).then(|| row.equals(0)),
        None => Some(congruence(row).unwrap_or_else(|| row.at_least(0))),
    }))
}

/// `(x + 2) mod 3 <= 0` as `x mod 3 = 1`.
fn congruence(row: &Term) -> Option<Formula> {
    let [(op, _)] = row.ops() else { return None };
    let Op::Mod(term, step) = &**op else { return None };
    let remainder = Term::from(-term.constant()).mod_by(step.clone());
    (*row == -term.clone().mod_by(step.clone()))
        .then(|| (term - term.constant()).mod_by(step.clone()).equals(remainder))
}
