//! Looks for a broken dependence, and shares work along the tree of disjuncts.
//!
//! For each carrier the screen first walks the new keys knowing only the original order. That alone shows
//! that tiles of the outer loop keep what that loop carries. Where it stops, each pair of references adds
//! its subscripts and walks on. The solver is asked only where the screen stops again.
//!
//! Finding nothing means "legal", so the search must be complete. Every dependence belongs to one pair of one carrier.
//! If it is broken, its new keys first differ at one position, or at none. The search leaves out a carrier, a pair or
//! a position only when the screen or the solver has shown that there is no breach in it. A witness needs no such
//! argument: each is confirmed by evaluation.

use super::lower::Lowering;
use super::prepare::{Carrier, Emptiness, Pair, Prepared};
use super::screen::{Effort, Passage, Screen, shows_at_least};
use super::side::{Direction, Side};
use crate::certify::{Breach, Instance, Witness, breach, values};
use crate::model::{AffineSchedule, Site, padded};
use omega::{Int, Model, Solver, Stop};
use std::sync::atomic::Ordering::Relaxed;

/// How many recent witnesses are tried on a new schedule. Candidates tend to fail for the same few reasons, and a legal
/// one pays for trying them all.
const SAMPLES: usize = 8;

// The screen's work is charged to the solver in steps, so that the limits end a search that never reaches it.
/// For each position of a carrier's quick walk.
const QUICK_STEPS: usize = 8;
/// For each position of a pair's thorough walk.
const THOROUGH_STEPS: usize = 16;
/// For comparing the subscripts of a pair.
const SUBSCRIPT_STEPS: usize = 32;

/// The instances of an earlier witness, each with the parameters before its counters.
#[derive(Debug)]
pub(crate) struct Sample {
    sites: [Site; 2],
    points: [Vec<Int>; 2],
}

pub(crate) struct Search<'a> {
    pub prepared: &'a Prepared,
    pub solver: &'a mut Solver,
    pub lowering: &'a mut Lowering,
    /// The one that was of use last comes first.
    pub samples: &'a mut Vec<Sample>,
}

/// One schedule, and what is looked for in it.
#[derive(Clone, Copy)]
struct Goal<'s> {
    schedule: &'s AffineSchedule,
    /// The length of the keys. As a position, it stands for keys that are equal throughout.
    depth: usize,
    wanted: Wanted,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Wanted {
    /// One witness of any breach.
    Any,
    /// A witness for each pair of each carrier that has one.
    EveryPair,
    /// One witness whose keys agree up to the last position, which reverses it.
    LastReversal,
}

/// One screen follows the walk. The spare one is for questions about the program alone, which assume less.
struct Screens<'s> {
    walking: Screen<'s>,
    spare: Screen<'s>,
}

impl<'a> Search<'a> {
    /// Runs `work` under one allowance of steps and time.
    pub fn ask<T>(self, work: impl FnOnce(&mut Search) -> Result<T, Stop>) -> Result<T, Stop> {
        let Search { prepared, solver, lowering, samples } = self;
        // The carriers cover every dependence only if the original order has no ties.
        if let Some(stop) = prepared.doubt {
            return Err(stop);
        }
        solver.question(|solver| work(&mut Search { prepared, solver, lowering, samples }))
    }

    /// A witness, or `None` if the schedule is legal.
    pub fn first_witness(&mut self, schedule: &AffineSchedule) -> Result<Option<Witness>, Stop> {
        if let Some(witness) = self.recall(schedule) {
            return Ok(Some(witness));
        }
        let witness = self.explore(Goal::new(schedule, Wanted::Any))?.pop();
        if let Some(Witness { src, dst, params, .. }) = &witness {
            self.samples.truncate(SAMPLES - 1);
            let points = [src, dst].map(|it| [&params[..], &it.iter].concat());
            self.samples.insert(0, Sample { sites: [src.site, dst.site], points });
        }
        Ok(witness)
    }

    /// One witness for each ordered pair of references that the schedule breaks.
    pub fn all_witnesses(&mut self, schedule: &AffineSchedule) -> Result<Vec<Witness>, Stop> {
        let mut witnesses = self.explore(Goal::new(schedule, Wanted::EveryPair))?;
        witnesses.sort_by_key(|witness| (witness.src.site, witness.dst.site));
        witnesses.dedup_by_key(|witness| (witness.src.site, witness.dst.site));
        Ok(witnesses)
    }

    /// Whether the last position of the keys reverses a dependence on which all earlier ones agree.
    pub fn last_reverses(&mut self, schedule: &AffineSchedule) -> Result<bool, Stop> {
        Ok(!self.explore(Goal::new(schedule, Wanted::LastReversal))?.is_empty())
    }

    /// A witness against an earlier schedule that is one against this schedule too.
    fn recall(&mut self, schedule: &AffineSchedule) -> Option<Witness> {
        let depth = schedule.depth();
        let at = self.samples.iter().position(|sample| sample.seems_broken(schedule, depth))?;
        self.samples[..=at].rotate_right(1);
        let (program, Sample { sites, points }) = (&self.prepared.program, &self.samples[0]);
        let params = program.params().len();
        let [src, dst] = Side::BOTH.map(|side| Instance { site: sites[side], iter: points[side][params..].to_vec() });
        program.witness(schedule, &points[Side::Source][..params], src, dst).ok()
    }

    fn explore(&mut self, goal: Goal) -> Result<Vec<Witness>, Stop> {
        let prepared = self.prepared;
        let mut witnesses = Vec::new();
        let mut screens = Screens { walking: Screen::new(&prepared.program), spare: Screen::new(&prepared.program) };
        for carrier in &prepared.carriers {
            self.solver.spend(QUICK_STEPS * (goal.depth + 1))?;
            screens.walking.enter(carrier);
            // What holds for all instances of the carrier holds for those of each pair, so the pairs go on from here.
            let Some(start) = goal.walk(&mut screens.walking, carrier, 0, Effort::Quick) else { continue };
            let mark = screens.walking.mark();
            // Sifting the pairs pays only from the second schedule on.
            let is_first = carrier.pairs.get().is_none() && !carrier.was_needed.swap(true, Relaxed);
            let unsifted = is_first.then(|| Vec::from_iter(prepared.pairs(carrier.src, carrier.dst)));
            let pairs = if let Some(all) = &unsifted { all } else { self.pairs(carrier, &mut screens.spare)? };
            for pair in pairs {
                if (pair.is_covered && goal.wanted != Wanted::EveryPair) || pair.emptiness() == Emptiness::Empty {
                    continue;
                }
                self.solver.spend(THOROUGH_STEPS * (goal.depth + 1))?;
                screens.walking.same_element(carrier.sites(pair.references));
                if let Some(open) = goal.walk(&mut screens.walking, carrier, start, Effort::Thorough)
                    && let Some(witness) = self.decide(goal, carrier, pair, &mut screens, open)?
                {
                    witnesses.push(witness);
                    if goal.wanted != Wanted::EveryPair {
                        return Ok(witnesses);
                    }
                }
                screens.walking.rewind(mark);
            }
        }
        Ok(witnesses)
    }

    /// The carrier's pairs of references whose subscripts the screen cannot tell apart.
    fn pairs(&mut self, carrier: &'a Carrier, screen: &mut Screen) -> Result<&'a [Pair], Stop> {
        if let Some(pairs) = carrier.pairs.get() {
            return Ok(pairs);
        }
        // The list serves every later schedule, so the screen must assume nothing of this one.
        screen.enter(carrier);
        let (mark, mut pairs) = (screen.mark(), Vec::new());
        for pair in self.prepared.pairs(carrier.src, carrier.dst) {
            self.solver.spend(SUBSCRIPT_STEPS)?;
            screen.same_element(carrier.sites(pair.references));
            if !screen.is_plainly_empty() {
                pairs.push(pair);
            }
            screen.rewind(mark);
        }
        Ok(carrier.pairs.get_or_init(|| pairs))
    }

    /// Finishes one pair, from a position that the screen left open.
    fn decide<'s>(
        &mut self,
        goal: Goal<'s>,
        carrier: &Carrier,
        pair: &Pair,
        Screens { walking, spare }: &mut Screens<'s>,
        open: usize,
    ) -> Result<Option<Witness>, Stop> {
        let (program, sites) = (&self.prepared.program, carrier.sites(pair.references));
        let is_new = pair.emptiness() == Emptiness::Unknown;
        if walking.is_empty() {
            // That may be due to this schedule's keys. The pair is empty for all schedules only if it is without them.
            if is_new && carrier.pairs.get().is_some() {
                spare.enter(carrier);
                spare.same_element(sites);
                if spare.is_empty() {
                    pair.learn(Emptiness::Empty);
                }
            }
            return Ok(None);
        }
        self.lowering.dependence(program, sites, carrier.level);
        if is_new {
            let Some(model) = self.lowering.solve(self.solver)? else {
                pair.learn(Emptiness::Empty);
                return Ok(None);
            };
            pair.learn(Emptiness::Inhabited);
            if goal.wanted != Wanted::LastReversal && self.is_broken(goal, &model, sites) {
                return self.witness(goal, &model, sites).map(Some);
            }
        }
        self.solve_breaches(goal, carrier, walking, open)?.map(|model| self.witness(goal, &model, sites)).transpose()
    }

    /// A point of the lowered dependence that has a breach at `open` or later. The solver takes each position that the
    /// screen leaves open, and the screen walks on from there.
    fn solve_breaches<'s>(
        &mut self,
        goal: Goal<'s>,
        carrier: &Carrier,
        screen: &mut Screen<'s>,
        open: usize,
    ) -> Result<Option<Model>, Stop> {
        let keys @ [x, y] = [carrier.src, carrier.dst].map(|statement| goal.schedule.key(statement));
        let (mut agreed, mut next) = (0, Some(open));
        while let Some(position) = next {
            debug_assert!((agreed..=goal.depth).contains(&position));
            self.lowering.agree(keys, agreed..position);
            agreed = position;
            let is_parallel = goal.schedule.is_parallel(carrier.src, carrier.dst, position);
            let parallel = is_parallel.then_some(Breach::Parallel(position));
            // At `depth` a reversal adds no row: the walk stops there only if equal keys are a breach in themselves.
            for breach in parallel.into_iter().chain([Breach::Reversed(position)]) {
                self.lowering.push();
                self.lowering.breach(goal.schedule, keys, breach);
                if let Some(model) = self.lowering.solve(self.solver)? {
                    return Ok(Some(model));
                }
                self.lowering.pop();
            }
            if position == goal.depth {
                break;
            }
            // Instances whose keys first differ here are in order, so only those that tie are left.
            screen.tie(padded(x, position), padded(y, position));
            next = goal.walk(screen, carrier, position + 1, Effort::Thorough).filter(|_| !screen.is_empty());
        }
        Ok(None)
    }

    /// Whether the schedule happens to break the point that showed a pair to be inhabited. That saves a search.
    fn is_broken(&self, goal: Goal, model: &Model, sites: [Site; 2]) -> bool {
        let (params, src, dst) = self.lowering.decode(model, sites);
        let key =
            |it: &Instance| values(goal.schedule.key(it.site.statement), &[params, &it.iter].concat(), goal.depth);
        let (Ok(x), Ok(y)) = (key(&src), key(&dst)) else { return false };
        breach(goal.schedule, sites.map(|site| site.statement), [&x, &y]).is_some()
    }

    /// The witness at a point. If evaluation refuses it, the verdict is undecided, and never legal.
    fn witness(&self, goal: Goal, model: &Model, sites: [Site; 2]) -> Result<Witness, Stop> {
        let (params, src, dst) = self.lowering.decode(model, sites);
        self.prepared.program.witness(goal.schedule, params, src, dst).map_err(|_| Stop::Unverified)
    }
}

impl Sample {
    /// Whether the keys are out of order, evaluating no more of them than it must. It only picks a sample to confirm.
    fn seems_broken(&self, schedule: &AffineSchedule, depth: usize) -> bool {
        let statements @ [src, dst] = self.sites.map(|site| site.statement);
        for position in 0..depth {
            let value = |side: Side| padded(schedule.key(statements[side]), position).evaluate(&self.points[side]);
            let (x, y) = (value(Side::Source), value(Side::Target));
            if x != y {
                return x > y || schedule.is_parallel(src, dst, position);
            }
        }
        !places_keep_order(src, dst)
    }
}

/// Whether instances with equal keys still run source first. They run in the order in which their statements are
/// listed, and two of one statement in no order at all.
fn places_keep_order(src: usize, dst: usize) -> bool {
    src < dst
}

impl<'s> Goal<'s> {
    fn new(schedule: &'s AffineSchedule, wanted: Wanted) -> Goal<'s> {
        Goal { schedule, depth: schedule.depth(), wanted }
    }

    /// The first position from `start` at which the screen cannot rule out a breach. `None` means that there is no
    /// breach from `start` on. The screen must assume that the keys agree before `start`, and is left assuming that they
    /// agree before the result.
    fn walk(self, screen: &mut Screen<'s>, carrier: &Carrier, start: usize, effort: Effort) -> Option<usize> {
        debug_assert!(start <= self.depth);
        let (x, y) = (self.schedule.key(carrier.src), self.schedule.key(carrier.dst));
        for position in start..self.depth {
            if screen.is_plainly_empty() {
                return None;
            }
            let (x, y) = (padded(x, position), padded(y, position));
            if self.wanted == Wanted::LastReversal && position + 1 < self.depth {
                // Only instances that agree here count, and a gap of 1 leaves none.
                if shows_at_least(screen.least_gap(x, y, Direction::Forward, Effort::Quick), 1) {
                    return None;
                }
                screen.tie(x, y);
                continue;
            }
            match screen.pass(x, y, || self.schedule.is_parallel(carrier.src, carrier.dst, position), effort) {
                Passage::Open => return Some(position),
                Passage::Ordered => return None,
                Passage::Tied => {}
            }
        }
        let is_breach = self.wanted != Wanted::LastReversal && !places_keep_order(carrier.src, carrier.dst);
        (is_breach && !screen.is_plainly_empty()).then_some(self.depth)
    }
}
