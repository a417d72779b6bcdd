//! What a search for a repair gives: a schedule, or the dependence in the way and the part of the request to give up.

use super::merit::is_tile;
use crate::certify::{Breach, Witness};
use crate::model::{AffineSchedule, padded};
use omega::Stop;
use std::fmt;

/// The answer of [`Checker::mend`](crate::Checker::mend).
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub enum Remedy<T> {
    /// A legal schedule. It has been checked.
    Found(T),
    /// The search, which is not exhaustive, found none.
    GiveUp(Box<Obstruction>),
    /// A limit ended the search.
    Unknown(Stop),
}

impl<T> Remedy<T> {
    /// The same answer, with its schedule changed.
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Remedy<U> {
        match self {
            Remedy::Found(found) => Remedy::Found(change(found)),
            Remedy::GiveUp(obstruction) => Remedy::GiveUp(obstruction),
            Remedy::Unknown(stop) => Remedy::Unknown(stop),
        }
    }
}

/// The dependence that the outermost wrong position of a schedule breaks. It prints as one sentence of advice.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Obstruction {
    /// Two instances of that dependence.
    pub witness: Witness,
    /// What to give up.
    pub concession: Concession,
}

/// A part of a request. A loop is named by its term in the key.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Concession {
    /// Running this loop in parallel.
    Parallel(String),
    /// These tiles.
    Tiles(String),
    /// The place or the direction of this loop.
    Loop(String),
    /// The order of the two statements.
    Statements,
    /// Leaving the two instances unordered.
    Tie,
}

impl Obstruction {
    pub(super) fn of(witness: &Witness, schedule: &AffineSchedule) -> Obstruction {
        let term = |position: usize| {
            let statements = [witness.dst.site.statement, witness.src.site.statement].into_iter();
            let mut terms = statements.map(|at| (at, padded(schedule.key(at), position)));
            let (at, term) = terms.find(|(_, term)| term.as_constant().is_none())?;
            Some((term.named(&witness.program().names(at)).to_string(), is_tile(term)))
        };
        let concession = match (witness.breach_of_times(), witness.breach) {
            (Breach::Tied, _) | (_, Breach::Tied) => Concession::Tie,
            (_, Breach::Parallel(position)) => term(position).map_or(Concession::Tie, |it| Concession::Parallel(it.0)),
            (_, Breach::Reversed(position)) => match term(position) {
                Some((name, true)) => Concession::Tiles(name),
                Some((name, false)) => Concession::Loop(name),
                None => Concession::Statements,
            },
        };
        Obstruction { witness: witness.clone(), concession }
    }
}

impl fmt::Display for Obstruction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (witness, program) = (&self.witness, self.witness.program());
        let [src, dst] =
            [&witness.src, &witness.dst].map(|it| program.statements()[program.whole(it.site.statement)].name());
        write!(
            f,
            "the {} dependence of {dst} on {src} through `{}` is in the way; give up ",
            witness.kind,
            witness.array()
        )?;
        match &self.concession {
            Concession::Parallel(name) => write!(f, "running `{name}` in parallel"),
            Concession::Tiles(name) => write!(f, "the tiles `{name}`"),
            Concession::Loop(name) => write!(f, "the new place or direction of the loop `{name}`"),
            Concession::Statements => write!(f, "running {dst} before {src}"),
            Concession::Tie => write!(f, "leaving their instances unordered"),
        }
    }
}
