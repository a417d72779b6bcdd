//! Makes a union of pieces short and readable.
//!
//! In `(n >= 3 and n <= 3) or n >= 4`, the first piece can lose `n <= 3` without leaving the union. Then
//! it covers the second, which goes. What is left is `n >= 3`.

use super::{Piece, conjunction};
use crate::{Formula, Op, Solver, Stop, System, Term};

/// The union as a formula, changed only outside the context.
pub(super) fn tidy(solver: &mut Solver, mut pieces: Vec<Piece>, context: &System) -> Result<Formula, Stop> {
    let mut system = context.clone();
    let mut is_empty = |parts: &mut dyn Iterator<Item = Formula>| {
        system.push();
        parts.for_each(|part| system.require(part));
        let model = solver.solve(&system).decided();
        system.pop();
        model.map(|model| model.is_none())
    };
    let others = |pieces: &[Piece], but: usize| {
        Vec::from_iter(pieces.iter().enumerate().filter(|(at, _)| *at != but).map(|(_, piece)| !conjunction(piece)))
    };
    pieces.sort_by_key(Vec::len);
    let mut at = 0;
    while at < pieces.len() {
        let outside = others(&pieces, at);
        let piece = &mut pieces[at];
        if is_empty(&mut outside.iter().cloned().chain([conjunction(&*piece)]))? {
            pieces.remove(at);
            continue;
        }
        // Strides and long rows are tried first, so that of two rows that say the same, the plainer stays.
        piece.sort_by_key(|row| (row.size(), row.vars().len(), row.var_count()));
        for row in (0..piece.len()).rev() {
            let dropped = piece.remove(row);
            let gained = || [conjunction(&*piece), dropped.less_than(0)].into_iter();
            if !(is_empty(&mut gained())?
                || (!outside.is_empty() && is_empty(&mut gained().chain(outside.iter().cloned()))?))
            {
                piece.insert(row, dropped);
            }
        }
        at += 1;
    }
    for at in (0..pieces.len()).rev() {
        if pieces.len() > 1 && is_empty(&mut others(&pieces, at).into_iter().chain([conjunction(&pieces[at])]))? {
            pieces.remove(at);
        }
    }
    Ok(Formula::any(pieces.iter().map(spell)))
}

/// A piece with opposite rows as one equality, and `(x + 2) mod 3 <= 0` as `x mod 3 = 1`.
fn spell(piece: &Piece) -> Formula {
    Formula::all(piece.iter().enumerate().map(|(at, row)| {
        match (piece.iter().position(|other| *other == -row), row.ops()) {
            (Some(opposite), _) => {
                if opposite > at {
                    row.equals(0)
                } else {
                    true.into()
                }
            }
            (_, [(op, factor)]) if *factor == -1 && row.vars().is_empty() && row.constant().is_zero() => match &**op {
                Op::Mod(term, step) => (term - term.constant())
                    .mod_by(step.clone())
                    .equals(Term::from(-term.constant()).mod_by(step.clone())),
                _ => row.at_least(0),
            },
            _ => row.at_least(0),
        }
    }))
}
