//! Runs loops: plain, transformed, shared among threads, and spread over lanes.
//!
//! A plain loop works its counter as C does, so one that threads share races. Under a directive, the iterations come
//! from `space`, and each sets the counters before it starts. Only a counter whose own loop the directive takes is
//! private without a clause; those under a transformation stay as they were declared.

use super::memory::Value;
use super::races::Lock;
use super::space::{Point, Space, surviving_counters};
use super::statements::{Lane, Thread};
use super::team::{Work, pause, run_all};
use crate::language::*;
use crate::print::mentions;
use std::collections::BTreeMap;

/// The lanes in a vector, where `safelen` allows that many.
const VECTOR_WIDTHS: [usize; 6] = [1, 2, 3, 4, 8, 4096];

/// A nest under a directive.
struct Job<'a> {
    directive: &'a Directive,
    space: &'a Space<'a>,
    /// The points of each logical iteration.
    iterations: Vec<&'a [Point]>,
    /// The written clauses, and those that OpenMP predetermines for the counters.
    clauses: Vec<Clause>,
}

impl<'a> Job<'a> {
    fn new(directive: &'a Directive, space: &'a Space<'a>) -> Job<'a> {
        let depth = directive.collapse;
        let mut clauses = directive.clauses.clone();
        for counter in surviving_counters(&space.loops).into_iter().take(depth).flatten() {
            let is_outer = space.loops.iter().any(|it| it.header.counter == counter && it.header.declares.is_none());
            if is_outer && clauses.iter().all(|it| it.0 != counter) {
                clauses.push((
                    counter,
                    if directive.simd.is_some() || directive.kind.is_loop() { Sharing::Last } else { Sharing::Private },
                ));
            }
        }
        let iterations = space.points.chunk_by(|first, second| first.key[..depth] == second.key[..depth]).collect();
        Job { directive, space, iterations, clauses }
    }
}

impl Thread<'_> {
    pub async fn nest(&mut self, nest: &Loop, lanes: &[Lane]) {
        match &nest.directive {
            _ if self.machine.is_plain => self.plain_loop(nest, lanes).await,
            None if nest.transforms.is_empty() => self.plain_loop(nest, lanes).await,
            None => {
                let spaces: Vec<_> = lanes.iter().map(|&lane| self.space(nest, 1, lane)).collect();
                let work = lanes.iter().zip(&spaces).map(|(&lane, space)| (lane, &space.points[..])).collect();
                self.side_by_side(&spaces[0].loops, work, 0).await;
                lanes.iter().zip(&spaces).for_each(|(lane, space)| self.leave_counters(space, &[], lane, self.lock));
            }
            Some(directive) => {
                let lane = lanes[0];
                let space = self.space(nest, directive.collapse, lane);
                let mut job = Job::new(directive, &space);
                if directive.kind == Kind::Taskloop {
                    self.capture(nest, &lane, &mut job.clauses);
                }
                let job = &job;
                match (&directive.fork, directive.share) {
                    (Some(fork), Some(share)) => {
                        let team = self.workers(directive.kind, fork, &lane, job.iterations.len());
                        if let Kind::Doacross(depth) = directive.kind {
                            team.await_all(&self.space(nest, depth, lane));
                        }
                        // A task has consecutive iterations, and copies of its own.
                        let is_task = directive.kind == Kind::Taskloop;
                        let share = if is_task {
                            Share { schedule: Schedule::Static(None), nowait: true, ..share }
                        } else {
                            share
                        };
                        let start = |number| -> Work {
                            let mut thread = Thread::new(self.machine, &team, number);
                            let lane = self.for_thread(&job.clauses, lane, number);
                            Box::pin(async move { thread.share(job, share, lane).await })
                        };
                        run_all(self.machine, (0..team.size).map(start).collect());
                    }
                    (None, Some(share)) => self.share(job, share, lane).await,
                    (_, None) => {
                        self.vectors(job, 0..job.iterations.len(), lane).await;
                        self.leave_nest(job, lane, self.lock);
                    }
                }
            }
        }
    }

    /// A task takes a copy of each variable that no clause lists and that the team around it does not share.
    fn capture(&self, nest: &Loop, lane: &Lane, clauses: &mut Vec<Clause>) {
        for var in Var::AUTOMATIC {
            let is_private = lane.find(var).is_some_and(|it| it >= self.team.first_object);
            if is_private && clauses.iter().all(|it| it.0 != var) && mentions(&nest.body, var) {
                clauses.push((var, Sharing::First));
            }
        }
    }

    async fn plain_loop(&mut self, nest: &Loop, lanes: &[Lane]) {
        let (header, mut lanes) = (&nest.header, lanes.to_vec());
        for lane in &mut lanes {
            if let Some(ty) = header.declares {
                self.declare(lane, header.counter, ty, None);
            }
            self.start(header, lane);
        }
        if lanes.windows(2).any(|pair| pair[0].object(header.counter) == pair[1].object(header.counter)) {
            self.machine.events.borrow_mut().shared_counters.insert(header.counter);
        }
        loop {
            lanes.retain(|lane| !self.has_returned(lane) && self.goes_on(header, lane));
            if lanes.is_empty() || self.machine.is_exhausted() {
                return;
            }
            let enter = |lane: &Lane| lane.in_iteration(header.counter, self.counter(header, lane).number);
            self.block(&nest.body, lanes.iter().map(enter).collect()).await;
            let values: Vec<_> = lanes.iter().map(|lane| self.next(header, lane)).collect();
            for (lane, value) in lanes.iter().zip(values) {
                self.access(lane.address(header.counter, 0), Some(value), lane.instance(header));
            }
        }
    }

    fn counter(&self, header: &Header, lane: &Lane) -> Value {
        self.access(lane.address(header.counter, 0), None, lane.instance(header))
    }

    pub fn start(&self, header: &Header, lane: &Lane) -> Value {
        self.access(lane.address(header.counter, 0), Some(self.evaluate(&header.start, lane)), lane.instance(header))
    }

    pub fn goes_on(&self, header: &Header, lane: &Lane) -> bool {
        self.decide(self.apply(self.counter(header, lane), header.test, self.evaluate(&header.bound, lane))) != 0
    }

    pub fn next(&self, header: &Header, lane: &Lane) -> Value {
        self.counter(header, lane).apply(Op::Add, self.evaluate(&header.step, lane))
    }

    async fn share(&mut self, job: &Job<'_>, share: Share, outer: Lane) {
        self.construct += 1;
        let (count, clauses) = (job.iterations.len(), &job.clauses);
        let mut inner = self.enter(clauses, outer);
        let linear: Vec<_> = clauses.iter().copied().filter(|it| matches!(it.1, Sharing::Linear(_))).collect();
        let start = self.snapshot(&linear, inner);
        let renews = self.machine.random.borrow_mut().percent(30);
        let mut last = None;
        for chunk in self.chunks(count, share, job.directive.simd.is_some()) {
            pause().await;
            if job.directive.simd.is_some() {
                self.vectors(job, chunk.clone(), inner).await;
            } else {
                for iteration in chunk.clone() {
                    self.iteration = iteration;
                    if renews {
                        self.renew(clauses, &mut inner);
                    }
                    self.advance(clauses, start, inner, iteration);
                    self.side_by_side(&job.space.loops, vec![(inner, job.iterations[iteration])], 0).await;
                    self.pass();
                }
            }
            if !chunk.is_empty() && chunk.end == count {
                last = Some(self.snapshot(clauses, inner));
            }
        }
        self.leave(clauses, inner, last, outer).await;
        if last.is_some() || count == 0 && self.number == 0 {
            self.leave_nest(job, outer, Some(Lock::Copying(self.construct)));
        }
        if !share.nowait {
            self.team.barrier().await;
        }
    }

    /// With no last iteration, the values of `lastprivate` variables are unspecified.
    fn leave_nest(&mut self, job: &Job<'_>, outer: Lane, lock: Option<Lock>) {
        self.leave_counters(job.space, &job.clauses, &outer, lock);
        for &(var, sharing) in job.clauses.iter().filter(|_| job.iterations.is_empty()) {
            for offset in (0..var.length()).filter(|_| matches!(sharing, Sharing::Last | Sharing::FirstAndLast)) {
                self.access_under(lock, outer.address(var, offset), Some(Value::poison()), None);
            }
        }
    }

    /// Runs consecutive iterations in vectors of any width. Each lane has copies of its own.
    async fn vectors(&mut self, job: &Job<'_>, mut range: std::ops::Range<usize>, outer: Lane) {
        // In `for simd`, `firstprivate` belongs to the `for` alone.
        let clauses: Vec<_> = job.clauses.iter().copied().filter(|it| it.1 != Sharing::First).collect();
        let safelen = job.directive.simd.and_then(|it| it.safelen).unwrap_or(usize::MAX);
        let mut copies = Vec::new();
        while !range.is_empty() {
            let width = self.machine.random.borrow_mut().pick(&VECTOR_WIDTHS).min(safelen);
            let lane = |iteration: usize| {
                let inner = self.copy_in(&clauses, outer, self.lock);
                self.advance(&clauses, inner, inner, iteration);
                (inner, job.iterations[iteration])
            };
            let work: Vec<_> = range.by_ref().take(width).map(lane).collect();
            copies.extend(work.iter().map(|it| it.0));
            self.side_by_side(&job.space.loops, work, job.directive.collapse).await;
        }
        copies.iter().for_each(|&inner| self.combine(&clauses, inner, outer, self.lock));
        if let Some(&last) = copies.last() {
            self.copy_last(&clauses, last, outer, self.lock);
        }
    }

    /// Runs each lane's points. Those whose keys agree after the first `depth` entries run together.
    async fn side_by_side(&mut self, loops: &[&Loop], work: Vec<(Lane, &[Point])>, depth: usize) {
        let mut steps = BTreeMap::<&[i64], Vec<(Lane, &Point)>>::new();
        for (lane, points) in work {
            points.iter().for_each(|point| steps.entry(&point.key[depth..]).or_default().push((lane, point)));
        }
        for step in steps.into_values() {
            let lanes = step.into_iter().map(|(lane, point)| self.at_point(loops, point, lane)).collect();
            self.block(&loops[loops.len() - 1].body, lanes).await;
        }
    }

    fn at_point(&self, loops: &[&Loop], point: &Point, mut lane: Lane) -> Lane {
        for (Loop { header, .. }, &value) in loops.iter().zip(&point.counters) {
            if let Some(ty) = header.declares {
                self.declare(&mut lane, header.counter, ty, None);
            }
            self.access(lane.address(header.counter, 0), Some(value), None);
            lane = lane.in_iteration(header.counter, value.number);
        }
        lane
    }

    /// A counter that outlives its loop ends as it would in the plain nest, unless it was private.
    fn leave_counters(&self, space: &Space, clauses: &[Clause], lane: &Lane, lock: Option<Lock>) {
        for (Loop { header, .. }, &value) in space.loops.iter().zip(&space.finals) {
            if header.declares.is_none() && value.is_some() && !clauses.contains(&(header.counter, Sharing::Private)) {
                self.access_under(lock, lane.address(header.counter, 0), value, None);
            }
        }
    }
}
