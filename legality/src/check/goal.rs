//! One schedule, what is looked for in it, and how much of it the original order already vouches for.
//!
//! Under the order `(t, 0, i, j)` and the key `(t, floor(i / 8), j, i)`, whatever the loop `t` carries is kept. The search
//! starts at position 1 of the key, with the dependences of level 2 and deeper.

use crate::model::{AffineSchedule, Program, padded};
use omega::Term;
use std::cmp::Ordering;

#[derive(Clone, Copy)]
pub(super) struct Goal<'k> {
    pub schedule: &'k AffineSchedule,
    /// The length of the keys. As a position, it stands for keys that are equal throughout.
    pub depth: usize,
    pub wanted: Wanted,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    /// One witness of any breach.
    Any,
    /// A witness for each pair of references that has one.
    EveryPair,
    /// One witness whose keys agree up to the last position, which reverses it.
    LastReversal,
}

/// Dependences of lower levels are kept, and the keys of the others agree before the position.
#[derive(Clone, Copy)]
pub(super) struct Start {
    pub position: usize,
    pub level: usize,
}

impl<'k> Goal<'k> {
    pub fn new(schedule: &'k AffineSchedule, wanted: Wanted) -> Goal<'k> {
        Goal { schedule, depth: schedule.depth(), wanted }
    }

    /// Where the search starts for two statements, whose original keys have `levels` positions. `None` if the schedule
    /// keeps all their dependences.
    #[inline]
    pub fn start(self, program: &Program, statements @ [src, dst]: [usize; 2], levels: usize) -> Option<Start> {
        let keys = statements.map(|at| self.schedule.key(at));
        let orders = statements.map(|at| &program.statements()[at].order[..]);
        let mut level = 0;
        for position in 0..self.depth {
            let (key, start) = (at(keys, position), Start { position, level });
            let is_parallel = || self.schedule.is_parallel(src, dst, position);
            match constants(key) {
                Some(Ordering::Equal) => continue,
                Some(Ordering::Less) if !is_parallel() => return None,
                Some(_) => return Some(start),
                None => {}
            }
            while level < levels && constants(at(orders, level)) == Some(Ordering::Equal) {
                level += 1;
            }
            if level == levels || at(orders, level) != key || is_parallel() {
                return Some(start);
            }
            level += 1;
        }
        Some(Start { position: self.depth, level })
    }
}

/// The source's and the target's term at a position.
#[inline(always)]
pub(super) fn at([x, y]: [&[Term]; 2], position: usize) -> [&Term; 2] {
    [padded(x, position), padded(y, position)]
}

#[inline(always)]
fn constants([x, y]: [&Term; 2]) -> Option<Ordering> {
    Some(x.as_constant()?.cmp(y.as_constant()?))
}
