//! Looks for a broken dependence.
//!
//! For each two statements the search first passes the positions at which the new keys repeat the old ones. Then it
//! takes their reduced dependences through the rest of the keys. Tiles of the outer loop reverse nothing that that
//! loop carries, so the sieve passes them. Only a dependence that it stops is looked at alone.
//!
//! Finding nothing means "legal", so the search must be complete. Every pair of dependent instances is in a reduced
//! dependence. If it is broken, its new keys first differ at one position, or at none. The search leaves out a
//! dependence or a position only when the sieve or the solver has shown that there is no breach in it. A witness needs
//! no such argument: each is confirmed by evaluation.

use super::goal::{Goal, Start, Wanted};
use super::lower::Lowering;
use super::prepare::{Link, Prepared};
use super::screen::{Body, Dependence, KnownGaps, Reduced, Reducer, Sieve, WIDTH};
use super::walk::Walk;
use crate::certify::{Conflict, Witness};
use crate::model::AffineSchedule;
use omega::{Solver, Stop};
use std::sync::atomic::Ordering::Relaxed;

/// The steps that it counts for to compare two statements' keys, for each position, and to reduce a pair of references.
/// This work is charged to the solver, so that the limits end a search that never reaches it.
const KEY_COMPARISON_STEPS: usize = 8;
const PAIR_STEPS: usize = 64;

pub(crate) struct Search<'a> {
    pub prepared: &'a Prepared,
    pub solver: &'a mut Solver,
    pub lowering: &'a mut Lowering,
    pub(super) memory: &'a mut Memory,
}

/// What a checker keeps from one schedule to the next.
#[derive(Debug, Default)]
pub(super) struct Memory {
    /// The instances of earlier witnesses. The one that was of use last comes first.
    conflicts: Vec<Conflict>,
    /// For each link, the gaps that are known of its first stored dependences.
    known: Vec<KnownGaps>,
    /// The product that left the latest search undecided.
    pub open_product: Option<String>,
}

impl Search<'_> {
    /// Runs `work` under one allowance of steps and time.
    pub fn ask<T>(self, work: impl FnOnce(&mut Search) -> Result<T, Stop>) -> Result<T, Stop> {
        let Search { prepared, solver, lowering, memory } = self;
        // The levels cover every dependence only if the original order has no ties.
        if let Some(stop) = prepared.doubt {
            return Err(stop);
        }
        memory.open_product = None;
        solver.question(|solver| work(&mut Search { prepared, solver, lowering, memory }))
    }

    pub fn is_illegal(&mut self, schedule: &AffineSchedule) -> Result<bool, Stop> {
        self.explore(Goal::new(schedule, Wanted::Any), &mut Vec::new())
    }

    /// A witness, or `None` if the schedule is legal.
    pub fn first_witness(&mut self, schedule: &AffineSchedule) -> Result<Option<Witness>, Stop> {
        if !self.is_illegal(schedule)? {
            return Ok(None);
        }
        let conflict = self.memory.conflicts.first().ok_or(Stop::Unverified)?;
        conflict.witness(&self.prepared.program, schedule).map(Some).map_err(|_| Stop::Unverified)
    }

    /// One witness for each ordered pair of references that the schedule breaks.
    pub fn all_witnesses(&mut self, schedule: &AffineSchedule) -> Result<Vec<Witness>, Stop> {
        let mut conflicts = Vec::new();
        self.explore(Goal::new(schedule, Wanted::EveryPair), &mut conflicts)?;
        conflicts.sort_by_key(|conflict| conflict.sites);
        conflicts.dedup_by_key(|conflict| conflict.sites);
        let witness = |conflict: &Conflict| conflict.witness(&self.prepared.program, schedule);
        conflicts.iter().map(witness).collect::<Result<_, _>>().map_err(|_| Stop::Unverified)
    }

    /// Whether the last position of the keys reverses a dependence on which all earlier ones agree.
    pub fn last_reverses(&mut self, schedule: &AffineSchedule) -> Result<bool, Stop> {
        self.explore(Goal::new(schedule, Wanted::LastReversal), &mut Vec::new())
    }

    /// Tells whether the search ended at a breach, whose instances are then the first in the memory. A search for every
    /// pair goes on instead, and lists them in `all`.
    fn explore(&mut self, goal: Goal, all: &mut Vec<Conflict>) -> Result<bool, Stop> {
        let Search { prepared, solver, lowering, memory: Memory { conflicts, known, open_product } } = self;
        let (program, is_every_pair) = (&prepared.program, goal.wanted == Wanted::EveryPair);
        let (mut reducer, mut body) = (Reducer::new(program), Body::default());
        let (mut passing, mut fresh) = (Reduced::default(), KnownGaps::new());
        let conflicts = if is_every_pair { all } else { conflicts };
        let mut walk =
            Walk { program, goal, solver, lowering, conflicts, has_recalled: false, is_kept: false, open: None };
        for (number, link) in prepared.links.iter().enumerate() {
            walk.solver.spend(KEY_COMPARISON_STEPS * (goal.depth + 1))?;
            let Some(start) = goal.start(program, link.statements, prepared.depth) else { continue };
            let mut sift =
                |walk: &mut Walk, reduced: &Reduced, dependences: &[Dependence], known: &mut _, start: Start| {
                    let mut sieve = Sieve::new((program, link.statements), (reduced, dependences), known, &mut body);
                    walk.run(&mut sieve, dependences, start)
                };
            // Reducing a long link for good takes much work, which an earlier witness may spare.
            if link.reduced.get().is_none() && link.was_needed.load(Relaxed) && walk.recall(link.statements) {
                return Ok(true);
            }
            let stored = if is_every_pair { None } else { stored(prepared, link, &mut reducer, walk.solver)? };
            walk.is_kept = stored.is_some();
            if let Some(reduced) = stored {
                known.resize_with(prepared.links.len(), KnownGaps::new);
                for (at, dependences) in reduced.dependences.chunks(WIDTH).enumerate() {
                    fresh.clear();
                    let known = if at == 0 { &mut known[number] } else { &mut fresh };
                    if sift(&mut walk, reduced, dependences, known, start)? {
                        return Ok(true);
                    }
                }
                continue;
            }
            // These are reduced a few at a time, so the memory stays small and an early breach saves the rest.
            reducer.enter(link.statements, prepared.depth);
            let (mut pairs, reduced, known) =
                (prepared.pairs(link, is_every_pair).peekable(), &mut passing, &mut fresh);
            while pairs.peek().is_some() {
                reduced.clear();
                while let Some(pair) = pairs.next_if(|_| reduced.dependences.len() < FEW_DEPENDENCES) {
                    walk.solver.spend(PAIR_STEPS + KEY_COMPARISON_STEPS * prepared.depth)?;
                    reducer.reduce(pair, reduced);
                }
                for dependences in reduced.dependences.chunks(WIDTH) {
                    known.clear();
                    if sift(&mut walk, reduced, dependences, known, start)? {
                        return Ok(true);
                    }
                }
            }
        }
        let Some(product) = walk.open else { return Ok(false) };
        *open_product = product;
        Err(Stop::Product)
    }
}

/// How many dependences are gathered for one pass through the keys, when they are not stored.
const FEW_DEPENDENCES: usize = 8;

/// The link's reduced dependences, if they are worth keeping. They are from the second schedule that needs them on.
fn stored<'p>(
    prepared: &Prepared,
    link: &'p Link,
    reducer: &mut Reducer,
    solver: &mut Solver,
) -> Result<Option<&'p Reduced>, Stop> {
    if link.reduced.get().is_none() && prepared.may_store && link.was_needed.swap(true, Relaxed) {
        let mut reduced = Box::<Reduced>::default();
        reducer.enter(link.statements, prepared.depth);
        for pair in prepared.pairs(link, false) {
            solver.spend(PAIR_STEPS + KEY_COMPARISON_STEPS * prepared.depth)?;
            reducer.reduce(pair, &mut reduced);
        }
        // Another thread may have been first, with the same list.
        _ = link.reduced.set(reduced);
    }
    Ok(link.reduced.get().map(|reduced| &**reduced))
}
