//! Happens-before, as formulas.
//!
//! A store, a fence and a release in one copy; an acquire that reads that release, a fence and a load in
//! another: the store happens before the load. Every such path leaves its copy and enters the next by an
//! atomic, so only the relation among atomics is closed under composition.

use super::encoding::{Encoding, Event};
use crate::model::{Doubt, Launch, Op};
use omega::{Formula, Solver};
use rustc_hash::FxHashMap;

/// The most triples of events that one relation may have to consider. Each takes a formula of its own.
pub(crate) const MAX_TRIPLES: usize = 100_000;

pub(crate) fn too_many_atomics() -> Doubt {
    Doubt::Unsupported("too many atomics whose values are followed can affect each other, which is a limit".into())
}

/// Whether the first operation is fenced before the second.
pub(crate) type FenceRule<'f> = Box<dyn FnMut(&Op, &Op) -> bool + 'f>;

/// The fence rule, and its answers so far.
#[derive(Default)]
pub(crate) struct Fences<'f> {
    pub rule: Option<FenceRule<'f>>,
    answers: FxHashMap<(usize, usize), bool>,
}

impl Fences<'_> {
    pub fn between(&mut self, launch: &Launch, earlier: usize, later: usize) -> bool {
        match &mut self.rule {
            Some(rule) => {
                *self.answers.entry((earlier, later)).or_insert_with(|| rule(&launch.ops[earlier], &launch.ops[later]))
            }
            None => launch.fences[earlier] < launch.fences[later],
        }
    }

    /// Whether one edge leads from an operation to a later one in the same copy.
    fn links(&mut self, launch: &Launch, earlier: usize, later: usize) -> bool {
        launch.ops[later].after.contains(&launch.ops[earlier].name) || self.between(launch, earlier, later)
    }

    /// How many edges [`Fences::path`] may look at.
    fn path_cost(&mut self, launch: &Launch, from: usize, to: usize) -> usize {
        if from >= to || self.links(launch, from, to) { 0 } else { (to - from).pow(2) / 2 }
    }

    /// Whether a path in one copy leads from an active event to a later active one.
    fn path(&mut self, encoding: &mut Encoding, from: Event, to: usize) -> Formula {
        let launch = encoding.launch;
        if from.op >= to || self.links(launch, from.op, to) {
            return (from.op < to).into();
        }
        // The events that a path can go through, each with when it can.
        let mut reached: Vec<(usize, Formula)> = vec![(from.op, true.into())];
        let mut leads_to = |reached: &[(usize, Formula)], op| {
            Formula::any(
                reached.iter().filter(|(earlier, _)| self.links(launch, *earlier, op)).map(|(_, when)| when.clone()),
            )
        };
        for op in from.op + 1..to {
            let when = leads_to(&reached, op);
            if when != false.into() {
                reached.push((op, when.and(encoding.active(Event { op, ..from }))));
            }
        }
        leads_to(&reached, to)
    }
}

/// For each ordered pair of events, when they are related.
#[derive(Clone)]
pub(crate) struct Relation(Vec<Vec<Formula>>);

impl Relation {
    pub fn new(size: usize, mut related: impl FnMut(usize, usize) -> Formula) -> Relation {
        Relation((0..size).map(|a| (0..size).map(|b| related(a, b)).collect()).collect())
    }

    pub fn get(&self, a: usize, b: usize) -> Formula {
        self.0[a][b].clone()
    }

    pub fn may_relate(&self, a: usize, b: usize) -> bool {
        self.0[a][b] != false.into()
    }

    pub fn set(&mut self, a: usize, b: usize, when: Formula) {
        self.0[a][b] = when;
    }

    /// Warshall's transitive closure.
    fn closed(mut self, solver: &mut Solver) -> Result<Relation, Doubt> {
        let size = self.0.len();
        let mut triples = 0;
        for middle in 0..size {
            let others = (0..size).filter(|other| *other != middle);
            let starts = Vec::from_iter(others.clone().filter(|a| self.may_relate(*a, middle)));
            let ends = Vec::from_iter(others.filter(|b| self.may_relate(middle, *b)));
            solver.spend(size + 50 * starts.len() * ends.len())?;
            for (a, b) in starts.iter().flat_map(|a| ends.iter().map(move |b| (*a, *b))) {
                if self.0[a][b] != true.into() {
                    let through = Formula::all([self.get(a, middle), self.get(middle, b)]);
                    self.set(a, b, Formula::any([self.get(a, b), through]));
                    triples += 1;
                }
            }
            if triples > MAX_TRIPLES {
                return Err(too_many_atomics());
            }
        }
        Ok(self)
    }
}

pub(crate) struct Order {
    atomics: Vec<Event>,
    before: Relation,
}

impl Order {
    pub fn new(
        encoding: &mut Encoding,
        atomics: Vec<Event>,
        reads_from: &Relation,
        fences: &mut Fences,
        solver: &mut Solver,
    ) -> Result<Order, Doubt> {
        let (launch, size) = (encoding.launch, atomics.len());
        let op = |at: usize| &launch.ops[atomics[at].op];
        let include = |a: usize, b: usize| atomics[a].view == atomics[b].view || op(a).includes(op(b));
        let sequences = Relation::new(size, |a, b| if include(a, b) { reads_from.get(a, b) } else { false.into() })
            .closed(solver)?;
        let mut paid = Ok(());
        let edges = Relation::new(size, |a, b| {
            let synchronises = if a != b && op(a).releases() && op(b).acquires() && include(a, b) {
                sequences.get(a, b)
            } else {
                false.into()
            };
            let mut path = false.into();
            if atomics[a].view == atomics[b].view && paid.is_ok() {
                paid = solver.spend(fences.path_cost(launch, atomics[a].op, atomics[b].op));
                path = fences.path(encoding, atomics[a], atomics[b].op);
            }
            synchronises.or(Formula::all([path, encoding.active(atomics[a]), encoding.active(atomics[b])]))
        });
        paid?;
        Ok(Order { before: edges.closed(solver)?, atomics })
    }

    pub fn among_atomics(&self, a: usize, b: usize) -> Formula {
        self.before.get(a, b)
    }

    /// Whether one active event happens before an active one of another copy. With each comes whether
    /// it is a failed poll, which does not synchronise itself.
    pub fn before(
        &self,
        encoding: &mut Encoding,
        fences: &mut Fences,
        (from, from_failed): (Event, bool),
        (to, to_failed): (Event, bool),
    ) -> Formula {
        let own = |view: usize| self.atomics.iter().copied().enumerate().filter(move |(_, atomic)| atomic.view == view);
        let exits: Vec<_> = own(from.view)
            .map(|(at, it)| (at, if it == from { (!from_failed).into() } else { fences.path(encoding, from, it.op) }))
            .collect();
        let entries: Vec<_> = own(to.view)
            .map(|(at, it)| (at, if it == to { (!to_failed).into() } else { fences.path(encoding, it, to.op) }))
            .collect();
        let pairs = exits.iter().flat_map(|exit| entries.iter().map(move |entry| (exit, entry)));
        Formula::any(pairs.map(|((a, leaves), (b, arrives))| {
            Formula::all([leaves.clone(), arrives.clone(), self.before.get(*a, *b)])
        }))
    }
}
