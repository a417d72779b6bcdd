//! Looks for a broken dependence, and shares work along the tree of disjuncts.
//!
//! For each carrier the screen first walks the new keys knowing only the original order. That alone shows
//! that tiles of the outer loop keep what that loop carries. Where it stops, each pair of references adds
//! its subscripts and walks on. The solver is asked only where the screen stops again.

use super::lower::Lowering;
use super::prepare::{Carrier, Pair, Prepared};
use super::screen::Screen;
use crate::certify::{Breach, Instance, Witness, breach, values};
use crate::model::{AffineSchedule, Site, padded};
use omega::{Int, Model, Solver, Stop};
use std::sync::atomic::Ordering::Relaxed;

/// How many recent witnesses are tried on a new schedule.
const SAMPLES: usize = 8;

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
    pub samples: &'a mut Vec<Sample>,
}

/// One schedule, and the positions of its keys at which a breach counts.
#[derive(Clone, Copy)]
struct Goal<'s> {
    schedule: &'s AffineSchedule,
    depth: usize,
    /// If set, only a reversal at the last position counts.
    last_only: bool,
}

impl<'a> Search<'a> {
    /// Runs `work` under one allowance of steps and time.
    pub fn ask<T>(self, work: impl FnOnce(&mut Search) -> Result<T, Stop>) -> Result<T, Stop> {
        let Search { prepared, solver, lowering, samples } = self;
        if let Some(stop) = prepared.doubt {
            return Err(stop);
        }
        solver.question(|solver| work(&mut Search { prepared, solver, lowering, samples }))
    }

    pub fn first_witness(&mut self, schedule: &AffineSchedule) -> Result<Option<Witness>, Stop> {
        if let Some(witness) = self.recall(schedule) {
            return Ok(Some(witness));
        }
        let witness = self.explore(Goal { schedule, depth: schedule.depth(), last_only: false }, false)?.pop();
        if let Some(Witness { src, dst, params, .. }) = &witness {
            self.samples.truncate(SAMPLES - 1);
            let points = [src, dst].map(|it| [&params[..], &it.iter].concat());
            self.samples.insert(0, Sample { sites: [src.site, dst.site], points });
        }
        Ok(witness)
    }

    pub fn all_witnesses(&mut self, schedule: &AffineSchedule) -> Result<Vec<Witness>, Stop> {
        let mut witnesses = self.explore(Goal { schedule, depth: schedule.depth(), last_only: false }, true)?;
        witnesses.sort_by_key(|witness| (witness.src.site, witness.dst.site));
        witnesses.dedup_by_key(|witness| (witness.src.site, witness.dst.site));
        Ok(witnesses)
    }

    /// Whether the last position of the keys reverses a dependence on which all earlier ones agree.
    pub fn last_reverses(&mut self, schedule: &AffineSchedule) -> Result<bool, Stop> {
        Ok(!self.explore(Goal { schedule, depth: schedule.depth(), last_only: true }, false)?.is_empty())
    }

    /// A witness that sank an earlier schedule, and sinks this one.
    fn recall(&mut self, schedule: &AffineSchedule) -> Option<Witness> {
        let depth = schedule.depth();
        let at = self.samples.iter().position(|Sample { sites, points }| {
            let [src, dst] = sites.map(|site| site.statement);
            let mut keys = (0..depth)
                .map(|at| [(src, 0), (dst, 1)].map(|(it, side)| padded(schedule.key(it), at).evaluate(&points[side])));
            match (0..).zip(&mut keys).find(|(_, [x, y])| x != y) {
                Some((position, [x, y])) => x > y || schedule.is_parallel(src, dst, position),
                None => src >= dst,
            }
        })?;
        self.samples[..=at].rotate_right(1);
        let (program, Sample { sites, points }) = (&self.prepared.program, &self.samples[0]);
        let params = program.params().len();
        let [src, dst] = [0, 1].map(|side| Instance { site: sites[side], iter: points[side][params..].to_vec() });
        program.witness(schedule, &points[0][..params], src, dst).ok()
    }

    fn explore(&mut self, goal: Goal, all: bool) -> Result<Vec<Witness>, Stop> {
        let prepared = self.prepared;
        let mut witnesses = Vec::new();
        let mut screens = [Screen::new(&prepared.program), Screen::new(&prepared.program)];
        let [screen, spare] = &mut screens;
        for carrier in &prepared.carriers {
            self.solver.spend(8 * goal.depth + 8)?;
            screen.enter(carrier);
            let Some(start) = goal.walk(screen, carrier, 0, false) else { continue };
            let mark = screen.mark();
            for pair in self.pairs(carrier, spare)? {
                if (pair.is_covered && !all) || pair.state.load(Relaxed) == Pair::EMPTY {
                    continue;
                }
                self.solver.spend(16 * goal.depth + 16)?;
                screen.same_element(carrier.sites(pair.references));
                if let Some(open) = goal.walk(screen, carrier, start, true) {
                    witnesses.extend(self.decide(goal, carrier, pair, [screen, spare], open)?);
                    if !all && !witnesses.is_empty() {
                        return Ok(witnesses);
                    }
                }
                screen.rewind(mark);
            }
        }
        Ok(witnesses)
    }

    /// The carrier's pairs of references whose subscripts the screen cannot tell apart.
    fn pairs(&mut self, carrier: &'a Carrier, screen: &mut Screen) -> Result<&'a [Pair], Stop> {
        if let Some(pairs) = carrier.pairs.get() {
            return Ok(pairs);
        }
        screen.enter(carrier);
        let (mark, mut pairs) = (screen.mark(), Vec::new());
        for pair in self.prepared.pairs(carrier.src, carrier.dst) {
            self.solver.spend(32)?;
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
        [screen, spare]: [&mut Screen<'s>; 2],
        open: usize,
    ) -> Result<Option<Witness>, Stop> {
        let (program, sites) = (&self.prepared.program, carrier.sites(pair.references));
        let is_new = pair.state.load(Relaxed) == Pair::UNKNOWN;
        if screen.is_empty() {
            if is_new {
                spare.enter(carrier);
                spare.same_element(sites);
                if spare.is_empty() {
                    pair.state.store(Pair::EMPTY, Relaxed);
                }
            }
            return Ok(None);
        }
        self.lowering.dependence(program, sites, carrier.level);
        if is_new {
            let model = self.lowering.solve(self.solver)?;
            pair.state.store(if model.is_some() { Pair::INHABITED } else { Pair::EMPTY }, Relaxed);
            match model {
                Some(model) if !goal.last_only && self.is_broken(goal, &model, sites) => {
                    return self.witness(goal, &model, sites);
                }
                Some(_) => {}
                None => return Ok(None),
            }
        }
        let keys = [carrier.src, carrier.dst].map(|statement| goal.schedule.key(statement));
        let (mut agreed, mut next) = (0, Some(open));
        while let Some(position) = next {
            self.lowering.agree(keys, agreed..position);
            agreed = position;
            let parallel =
                goal.schedule.is_parallel(carrier.src, carrier.dst, position).then_some(Breach::Parallel(position));
            for breach in parallel.into_iter().chain([Breach::Reversed(position)]) {
                self.lowering.push();
                self.lowering.breach(goal.schedule, keys, breach);
                if let Some(model) = self.lowering.solve(self.solver)? {
                    return self.witness(goal, &model, sites);
                }
                self.lowering.pop();
            }
            if position == goal.depth {
                break;
            }
            screen.tie(padded(keys[0], position), padded(keys[1], position));
            next = goal.walk(screen, carrier, position + 1, true).filter(|_| !screen.is_empty());
        }
        Ok(None)
    }

    fn is_broken(&self, goal: Goal, model: &Model, sites: [Site; 2]) -> bool {
        let (params, src, dst) = self.lowering.decode(model, sites);
        let key =
            |it: &Instance| values(goal.schedule.key(it.site.statement), &[params, &it.iter].concat(), goal.depth);
        let (Ok(x), Ok(y)) = (key(&src), key(&dst)) else { return false };
        breach(goal.schedule, sites.map(|site| site.statement), [&x, &y]).is_some()
    }

    fn witness(&self, goal: Goal, model: &Model, sites: [Site; 2]) -> Result<Option<Witness>, Stop> {
        let (params, src, dst) = self.lowering.decode(model, sites);
        self.prepared.program.witness(goal.schedule, params, src, dst).map(Some).map_err(|_| Stop::Unverified)
    }
}

impl<'s> Goal<'s> {
    /// The first position from `start` at which the screen cannot rule out a breach, if there is one.
    /// The screen is left assuming that the keys agree before it.
    #[inline]
    fn walk(self, screen: &mut Screen<'s>, carrier: &Carrier, start: usize, thorough: bool) -> Option<usize> {
        let (x, y) = (self.schedule.key(carrier.src), self.schedule.key(carrier.dst));
        for position in start..self.depth {
            if screen.is_plainly_empty() {
                return None;
            }
            let (x, y) = (padded(x, position), padded(y, position));
            let is_parallel = self.schedule.is_parallel(carrier.src, carrier.dst, position);
            if !self.last_only || position + 1 == self.depth {
                match screen.least_gap(x, y, 1, thorough) {
                    Some(1..) if !is_parallel => return None,
                    Some(0..) if !is_parallel || screen.least_gap(x, y, -1, thorough) >= Some(0) => {}
                    _ => return Some(position),
                }
            } else if screen.least_gap(x, y, 1, false) >= Some(1) {
                return None;
            }
            screen.tie(x, y);
        }
        (carrier.src >= carrier.dst && !self.last_only && !screen.is_plainly_empty()).then_some(self.depth)
    }
}
