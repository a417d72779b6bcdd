//! Projects a system in which a larger value of a kept variable never hurts, as with the sizes of loops.
//!
//! Under `0 <= i < n and 0 <= j < m`, whatever else `i` and `j` must satisfy, a solution at `n = 5, m = 2`
//! is one for all `n >= 5 and m >= 2`. The projection is a staircase of such corners. Each is the least
//! point outside the earlier ones, and no variable is eliminated.

use super::Piece;
use super::variables::Variables;
use crate::{Formula, Int, Optimum, Solver, Stop, System, Term, Var};
use std::collections::BTreeSet;

/// The projection, if it is a staircase with at most this many corners.
pub(super) fn staircase(
    solver: &mut Solver,
    system: &System,
    variables: &Variables,
    most: usize,
) -> Result<Option<Vec<Piece>>, Stop> {
    let Some((sizes, common)) = sizes(system, variables) else { return Ok(None) };
    // Without a least value, there may be no end of corners.
    for size in &sizes {
        match solver.minimize(system, size) {
            Optimum::Unbounded(_) => return Ok(None),
            Optimum::Unknown(stop) => return Err(stop),
            _ => {}
        }
    }
    let (mut rest, mut pieces) = (system.clone(), Vec::new());
    loop {
        match solver.lexmin(&rest, &sizes) {
            Optimum::Attained(least, _) if pieces.len() < most => {
                let corner: Piece = sizes.iter().zip(least).map(|(size, least)| size - least).collect();
                rest.require(!Formula::all(corner.iter().map(|row| row.at_least(0))));
                pieces.push([&common[..], &corner].concat());
            }
            Optimum::Unsat => return Ok(Some(pieces)),
            Optimum::Unknown(stop) => return Err(stop),
            _ => return Ok(None),
        }
    }
}

/// The kept variables that share a row with a hidden one, and the rows with no hidden variable.
/// `None` if raising one of those variables could break such a shared row, or a condition.
fn sizes(system: &System, variables: &Variables) -> Option<(Vec<Term>, Piece)> {
    let is_falling = |terms: &[(u32, Int)], is_equality: bool| {
        let is_hidden = |var: &u32| variables.is_hidden(Var(*var));
        terms.iter().any(|(var, _)| is_hidden(var))
            && terms.iter().any(|(var, a)| !is_hidden(var) && (is_equality || *a < 0))
    };
    if system.rows.iter().any(|row| is_falling(row.terms, row.is_equality)) {
        return None;
    }
    let mut is_in_condition = false;
    for condition in system.conditions() {
        condition.substitute(|var| {
            is_in_condition |= !variables.is_hidden(var);
            var.into()
        });
    }
    let (mut sizes, mut common) = (BTreeSet::<Var>::new(), Vec::new());
    let rows = system.rows().flat_map(|row| match row {
        Formula::Eq(term) => vec![-&term, term],
        Formula::Ge(term) => vec![term],
        _ => Vec::new(),
    });
    for row in rows {
        let kept = || row.vars().iter().filter(|(var, _)| !variables.is_hidden(*var));
        if kept().count() == row.vars().len() {
            common.push(row);
        } else {
            sizes.extend(kept().map(|(var, _)| var));
        }
    }
    (!is_in_condition).then(|| (sizes.into_iter().map(Term::from).collect(), common))
}
