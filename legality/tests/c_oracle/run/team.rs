//! Teams of threads: who runs next, who gets which work, and how they wait for each other.
//!
//! Threads only change over where they synchronise or take new work. That is enough: a program with no race cannot
//! tell, and `races` finds a race in any order. Work is dealt from a seed that all threads share, so each can work out
//! its own part.

use super::Machine;
use super::races::{Lock, Races};
use super::statements::{Lane, Thread};
use crate::language::*;
use crate::random::{Random, mix};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

/// Small teams put several iterations on a thread, and large ones part any two neighbours.
pub const TEAM_SIZES: [usize; 8] = [1, 2, 2, 3, 3, 4, 7, 20];

/// Up to this many, each iteration of a `taskloop` is at times a task of its own.
const MOST_TASKS: usize = 300;

pub type Work<'a> = Pin<Box<dyn Future<Output = ()> + 'a>>;

/// Lets another thread run.
pub async fn pause() {
    let mut has_paused = false;
    std::future::poll_fn(|_| if std::mem::replace(&mut has_paused, true) { Poll::Ready(()) } else { Poll::Pending })
        .await;
}

pub async fn wait_until(condition: impl Fn() -> bool) {
    while !condition() {
        pause().await;
    }
}

pub fn run_all(machine: &Machine, mut threads: Vec<Work>) {
    // With rare changes, one thread gets far ahead of the others.
    let changes = machine.random.borrow_mut().pick(&[100, 50, 15]);
    let mut current = usize::MAX;
    while !threads.is_empty() && !machine.is_exhausted() {
        if current >= threads.len() || machine.random.borrow_mut().percent(changes) {
            current = machine.random.borrow_mut().below(threads.len());
        }
        if threads[current].as_mut().poll(&mut Context::from_waker(Waker::noop())).is_ready() {
            drop(threads.swap_remove(current));
        }
    }
}

pub struct Team {
    pub size: usize,
    /// A league is one `Team`, in which this many consecutive threads are a team to OpenMP.
    pub width: usize,
    /// The objects below this one are older than the team, and so are shared in it.
    pub first_object: usize,
    /// The iterations of a doacross loop that have yet to reach their `source`.
    pub awaited: RefCell<FxHashSet<usize>>,
    pub races: RefCell<Races>,
    /// How often a thread has reached a barrier.
    arrivals: Cell<usize>,
    /// For each construct, how many threads have made their copies.
    entered: RefCell<FxHashMap<usize, usize>>,
    /// The iterations, by construct, that a later `ordered` block need not wait for.
    passed: RefCell<FxHashSet<(usize, usize)>>,
}

impl Team {
    pub fn new(size: usize, first_object: usize) -> Team {
        Team {
            size,
            width: size,
            first_object,
            awaited: RefCell::default(),
            races: Races::new(size).into(),
            arrivals: Cell::new(0),
            entered: RefCell::default(),
            passed: RefCell::default(),
        }
    }

    pub async fn barrier(&self) {
        self.arrivals.set(self.arrivals.get() + 1);
        let complete = self.arrivals.get().next_multiple_of(self.size);
        if self.arrivals.get() == complete {
            self.races.borrow_mut().barrier();
        }
        wait_until(|| self.arrivals.get() >= complete).await;
    }
}

impl Thread<'_> {
    /// A team may get fewer threads than it asks for, but never more.
    pub fn new_team(&self, fork: &Fork, lane: &Lane) -> Team {
        let is_serial = fork.condition.as_ref().is_some_and(|it| self.decide(self.evaluate(it, lane)) == 0);
        let size = self.machine.random.borrow_mut().pick(&TEAM_SIZES);
        Team::new(
            if is_serial { 1 } else { size.min(fork.threads.unwrap_or(size)) },
            self.machine.memory.borrow().next_object(),
        )
    }

    /// Whatever may run the iterations of a loop at the same time: threads, teams, tasks, or the iterations themselves.
    pub fn workers(&self, kind: Kind, fork: &Fork, lane: &Lane, iterations: usize) -> Team {
        match kind {
            Kind::Taskloop if self.machine.random.borrow_mut().percent(20) => {
                Team::new(iterations.clamp(1, MOST_TASKS), self.machine.memory.borrow().next_object())
            }
            Kind::Plain | Kind::Doacross(_) => self.new_team(fork, lane),
            Kind::DistributeParallelFor => {
                let Team { size: width, first_object, .. } = self.new_team(fork, lane);
                let teams = self.machine.random.borrow_mut().pick(&[1, 2, 2, 3, 7]);
                Team { width, ..Team::new(teams * width, first_object) }
            }
            _ => self.new_team(&Fork { condition: None, threads: None }, lane),
        }
    }

    pub fn region(&self, fork: &Fork, clauses: &[Clause], body: &[Stmt], outer: Lane) {
        let team = self.new_team(fork, &outer);
        let start = |number| -> Work {
            let mut thread = Thread::new(self.machine, &team, number);
            let outer = self.for_thread(clauses, outer, number);
            Box::pin(async move {
                let inner = thread.copy_in(clauses, outer, None);
                thread.block(body, vec![inner]).await;
                thread.combine(clauses, inner, outer, Some(Lock::Copying(0)));
            })
        };
        run_all(self.machine, (0..team.size).map(start).collect());
    }

    pub async fn tasks(&mut self, tasks: &Tasks, outer: Lane) {
        let (count, clauses) = (tasks.blocks.len(), &tasks.clauses);
        self.construct += 1;
        let own = self.chunks(count, Share { schedule: Schedule::Default, nowait: false, ordered: false }, false);
        // Only the thread that runs a `single` needs copies.
        if count > 1 || !own.is_empty() {
            let (mut inner, mut last) = (self.enter(clauses, outer), None);
            let renews = self.machine.random.borrow_mut().percent(30);
            for task in own.into_iter().flatten() {
                pause().await;
                if renews {
                    self.renew(clauses, &mut inner);
                }
                self.block(&tasks.blocks[task], vec![inner]).await;
                if task + 1 == count {
                    last = Some(self.snapshot(clauses, inner));
                }
            }
            self.leave(clauses, inner, last, outer).await;
        }
        if !tasks.nowait {
            self.team.barrier().await;
        }
    }

    /// Makes this thread's copies for a worksharing construct.
    pub fn enter(&self, clauses: &[Clause], outer: Lane) -> Lane {
        *self.team.entered.borrow_mut().entry(self.construct).or_default() += 1;
        self.copy_in(clauses, outer, Some(Lock::Copying(self.construct)))
    }

    /// Keeps the values of the last iteration, after which this thread may still run earlier ones.
    pub fn snapshot(&self, clauses: &[Clause], inner: Lane) -> Lane {
        let kept = clauses.iter().filter(|it| it.1.copies_out());
        self.copy_in(&kept.map(|it| (it.0, Sharing::First)).collect::<Vec<_>>(), inner, None)
    }

    pub async fn leave(&self, clauses: &[Clause], inner: Lane, last: Option<Lane>, outer: Lane) {
        let lock = Some(Lock::Copying(self.construct));
        if let Some(last) = last {
            // For a variable in both clauses, OpenMP puts the copy out after all copies in.
            if clauses.iter().any(|it| matches!(it.1, Sharing::FirstAndLast | Sharing::Linear(_))) {
                wait_until(|| self.team.entered.borrow()[&self.construct] == self.team.size).await;
            }
            self.copy_last(clauses, last, outer, lock);
        }
        self.combine(clauses, inner, outer, lock);
    }

    /// This thread's part of `count` iterations, in the order in which it runs them.
    pub fn chunks(&self, count: usize, share: Share, is_simd: bool) -> Vec<Range<usize>> {
        let (size, number) = (self.team.size, self.number);
        let split = |length: usize| (0..count).step_by(length).map(move |start| start..count.min(start + length));
        let mut random = Random::new(mix(self.machine.seed, self.construct as u64));
        let length = match share.schedule {
            _ if size == 1 => return split(count.max(1)).collect(),
            Schedule::Static(Some(length)) => return split(length).skip(number).step_by(size).collect(),
            Schedule::Static(None) => {
                // Any nearly even split is allowed, but it is the same for all loops of one length without `simd`.
                let rounding =
                    if is_simd { random.below(size) } else { mix(self.machine.seed, count as u64) as usize % size };
                let boundary = |thread: usize| (thread * count + rounding) / size;
                return std::iter::once(boundary(number)..boundary(number + 1)).collect();
            }
            Schedule::Dynamic(length) => length.unwrap_or(1),
            Schedule::Default => 1,
        };
        let (manner, first) = (random.below(5), random.below(size));
        let lone = if random.percent(50) { 0 } else { random.below(count / length + 1) };
        let mut owner = |chunk: usize| match manner {
            0 | 1 => (first + chunk) % size,
            // A slow thread takes one chunk, so no later `ordered` block of its own orders what it does there.
            2 if chunk == lone => first,
            2 => (first + 1 + random.below(size - 1)) % size,
            _ => random.below(size),
        };
        let mut own: Vec<_> = split(length).enumerate().filter(|it| owner(it.0) == number).map(|it| it.1).collect();
        // These schedules are nonmonotonic, unless the loop is ordered.
        if !share.ordered && random.percent(30) {
            random.shuffle(&mut own);
        }
        own
    }

    pub async fn ordered(&mut self, body: &[Stmt], lane: Lane) {
        wait_until(|| (0..self.iteration).rev().all(|it| self.team.passed.borrow().contains(&(self.construct, it))))
            .await;
        self.team.races.borrow_mut().enter_ordered(self.construct, self.number);
        self.block(body, vec![lane]).await;
        self.team.races.borrow_mut().leave_ordered(self.construct, self.number);
        self.pass();
        pause().await;
    }

    /// Lets later iterations enter their `ordered` blocks.
    pub fn pass(&self) {
        self.team.passed.borrow_mut().insert((self.construct, self.iteration));
    }
}
