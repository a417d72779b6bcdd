//! The ways in which a schedule could be illegal. It is legal exactly when all of them are empty.
//!
//! `A[i] = A[i - 1]` under the key `(floor(i / 4), i mod 4)` has three conflicting pairs of references,
//! one level at which two iterations can first differ, and three breaches: the tiles are reversed; the
//! tiles are equal and the remainders reversed; or both are equal. That makes nine disjuncts.
//!
//! A saved certificate has proofs for just the disjuncts that are listed here, by their levels and positions. So the
//! list is frozen, as the [lowering](super::lower) is.

use super::breach::Breach;
use crate::model::{AffineSchedule, Program, Site, padded};
use omega::Term;
use std::{cmp::Ordering, fmt};

/// A set of pairs of instances that touch one element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Disjunct {
    /// The reference of the instance that the program runs first.
    pub src: Site,
    /// The reference of the other.
    pub dst: Site,
    /// The position at which their original keys first differ.
    pub level: usize,
    /// What the schedule does to them. `None` takes in all pairs, whatever it does.
    pub breach: Option<Breach>,
}

impl fmt::Display for Disjunct {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Disjunct { src, dst, level, breach } = self;
        write!(
            f,
            "access {}.{} before {}.{} at level {level}",
            src.statement, src.reference, dst.statement, dst.reference
        )?;
        match breach {
            Some(Breach::Reversed(position)) => write!(f, ", reversed at position {position}"),
            Some(Breach::Parallel(position)) => write!(f, ", parallel at position {position}"),
            Some(Breach::Tied) => write!(f, ", with equal keys"),
            None => Ok(()),
        }
    }
}

impl Disjunct {
    /// Every pair of conflicting references, at every level that constants do not rule out.
    pub(crate) fn dependences(program: &Program) -> impl Iterator<Item = Disjunct> {
        let depth = program.depth();
        program.conflicts().flat_map(move |(src, dst)| {
            let [x, y] = [src, dst].map(|site| (site.statement, &program.statements()[site.statement].order[..]));
            let levels = first_differences(x, y, depth).filter(|(_, order)| order.is_none_or(Ordering::is_lt));
            levels.map(move |(level, _)| Disjunct { src, dst, level, breach: None })
        })
    }

    /// The parts of this dependence that the schedule would break.
    pub(crate) fn breaches(self, schedule: &AffineSchedule) -> impl Iterator<Item = Disjunct> {
        let (src, dst) = (self.src.statement, self.dst.statement);
        let positions = first_differences((src, schedule.key(src)), (dst, schedule.key(dst)), schedule.depth());
        let breaches = positions.flat_map(move |(position, order)| {
            let may = |wanted: Ordering| order.is_none_or(|order| order == wanted);
            [
                may(Ordering::Greater).then_some(Breach::Reversed(position)),
                (may(Ordering::Less) && schedule.is_parallel(src, dst, position)).then_some(Breach::Parallel(position)),
                (order == Some(Ordering::Equal)).then_some(Breach::Tied),
            ]
        });
        breaches.flatten().map(move |breach| Disjunct { breach: Some(breach), ..self })
    }
}

/// The positions at which two statements' keys may first differ, each with the order of the two there
/// if both are constant. Position `depth` compares the statements' places in the program.
pub(crate) fn first_differences<'a>(
    (src, x): (usize, &'a [Term]),
    (dst, y): (usize, &'a [Term]),
    depth: usize,
) -> impl Iterator<Item = (usize, Option<Ordering>)> + 'a {
    let mut settled = false;
    let orders = (0..=depth).map_while(move |position| {
        let constants = padded(x, position).as_constant().zip(padded(y, position).as_constant());
        let order = if position == depth { Some(src.cmp(&dst)) } else { constants.map(|(a, b)| a.cmp(b)) };
        (!std::mem::replace(&mut settled, order.is_some_and(Ordering::is_ne))).then_some((position, order))
    });
    orders.filter(move |(position, order)| *order != Some(Ordering::Equal) || *position == depth)
}
