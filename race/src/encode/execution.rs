//! The values that the copies' atomics read, for any number of copies.
//!
//! Each tracked event gets a time, and the times of the events at one place are its *coherence* order. If
//! copy 0 does `xchg(flag, 1)` and copy 1 awaits `flag = 1`, the await *reads from* the last write before it
//! in that order. It can end only if that write is the `xchg`, and then the two synchronise.

use super::class::Class;
use super::encoding::{Encoding, Event};
use super::order::{Fences, MAX_TRIPLES, Order, Relation, too_many_atomics};
use crate::model::Doubt;
use omega::{Formula, Solver, Term, Var};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most tracked events in one question. The relations between them take cubic time.
const MAX_EVENTS: usize = 300;

struct Execution<'e, 'l> {
    encoding: &'e mut Encoding<'l>,
    classes: &'e [Class],
    events: Vec<Event>,
    times: Vec<Var>,
    /// Whether both events are active and at one place.
    together: Relation,
    reads_from: Relation,
}

/// Requires that the encoding's copies form an execution, and returns what happens before what in it.
pub(crate) fn require_execution(
    encoding: &mut Encoding,
    classes: &[Class],
    fences: &mut Fences,
    solver: &mut Solver,
) -> Result<Order, Doubt> {
    let launch = encoding.launch;
    let ends = encoding.awaits_end();
    encoding.system.require(ends);
    // No release sequence reaches an open event, so a tensor with only those has nothing to order.
    let is_followed = |op: &usize| matches!(classes[*op], Class::Counted { .. } | Class::Closed(_));
    let tensors: FxHashSet<_> = (0..classes.len()).filter(is_followed).map(|op| launch.ops[op].tensor).collect();
    let ops = (0..classes.len()).filter(|op| launch.ops[*op].is_tracked() && tensors.contains(&launch.ops[*op].tensor));
    let events: Vec<Event> =
        encoding.copies().into_iter().flat_map(|view| ops.clone().map(move |op| Event { view, op })).collect();
    if events.len() > MAX_EVENTS {
        return Err(too_many_atomics());
    }
    let (times, count) = (events.iter().map(|_| encoding.system.fresh()).collect(), events.len());
    let together = Relation::new(count, |a, b| match a == b {
        true => false.into(),
        false => Formula::all([
            encoding.same_place(events[a], events[b]),
            encoding.active(events[a]),
            encoding.active(events[b]),
        ]),
    });
    let rivals = |a: usize| (0..count).filter(|b| together.may_relate(a, *b)).count();
    if (0..count).map(|reader| rivals(reader).pow(2)).sum::<usize>() > MAX_TRIPLES {
        return Err(too_many_atomics());
    }
    let mut execution =
        Execution { encoding, classes, events, times, together, reads_from: Relation::new(count, |_, _| false.into()) };
    for reader in 0..count {
        solver.spend(100 * count)?;
        execution.read(reader);
    }
    execution.forbid_thin_air();
    let order = Order::new(execution.encoding, execution.events.clone(), &execution.reads_from, fences, solver)?;
    execution.keep_coherent(&order);
    Ok(order)
}

impl Execution<'_, '_> {
    /// Ties go by position, so the order is total.
    fn precedes(&self, a: usize, b: usize) -> Formula {
        if a < b { self.times[a].at_most(self.times[b]) } else { self.times[a].less_than(self.times[b]) }
    }

    fn read(&mut self, reader: usize) {
        let (event, launch) = (self.events[reader], self.encoding.launch);
        match &self.classes[event.op] {
            Class::Counted { start, step } => {
                // The time of a counted event is its rank.
                let (rank, count, value) =
                    (self.times[reader], self.encoding.instances().unwrap_or_default(), self.encoding.read(event));
                self.encoding.system.require(Formula::all([
                    rank.at_least(0),
                    rank.less_than(count),
                    value.equals(rank * step + start),
                ]));
                for other in
                    (0..self.events.len()).filter(|other| self.events[*other].op == event.op && *other != reader)
                {
                    let both = self.together.get(other, reader);
                    self.encoding.system.require(both.clone().implies(rank.differs_from(self.times[other])));
                    self.reads_from.set(other, reader, both.and(self.precedes(other, reader)));
                }
            }
            Class::Closed(_) => {
                let mut earlier = Vec::new();
                for writer in (0..self.events.len()).filter(|writer| launch.ops[self.events[*writer].op].is_modelled())
                {
                    let together = self.together.get(writer, reader);
                    if together != false.into() {
                        earlier.push((
                            writer,
                            Formula::all([
                                together,
                                self.encoding.writes(self.events[writer]),
                                self.precedes(writer, reader),
                            ]),
                        ));
                    }
                }
                let value = self.encoding.read(event);
                for (writer, is_earlier) in &earlier {
                    let others = earlier.iter().filter(|(other, _)| other != writer);
                    let is_last =
                        Formula::all(others.map(|(other, also)| also.clone().implies(self.precedes(*other, *writer))));
                    self.reads_from.set(*writer, reader, is_earlier.clone().and(is_last));
                    // `witness` finds the writers among the events that have read a value.
                    self.encoding.read(self.events[*writer]);
                    let written = self.encoding.written(self.events[*writer]);
                    self.encoding.system.require(self.reads_from.get(*writer, reader).implies(value.equals(written)));
                }
                let (active, index) = (self.encoding.active(event), self.encoding.index(event));
                let initial = self.encoding.lookup(launch.ops[event.op].tensor, index);
                let is_first = active.and(!Formula::any(earlier.into_iter().map(|(_, is_earlier)| is_earlier)));
                self.encoding.system.require(is_first.implies(value.equals(initial)));
            }
            Class::Open(_) | Class::Untracked => {}
        }
    }

    /// Coherence agrees with happens-before, and with the list within a copy.
    fn keep_coherent(&mut self, order: &Order) {
        for (a, b) in (0..self.events.len()).flat_map(|a| (0..self.events.len()).map(move |b| (a, b))) {
            let is_listed_before = self.events[a].view == self.events[b].view && a < b;
            let ordered = if is_listed_before { true.into() } else { order.among_atomics(a, b) };
            let rule =
                if a == b { !ordered } else { self.together.get(a, b).and(ordered).implies(self.precedes(a, b)) };
            self.encoding.system.require(rule);
        }
    }

    /// Gives each tracked event a read step and a write step, and requires that no value depends on itself.
    fn forbid_thin_air(&mut self) {
        if !self.classes.iter().any(|class| matches!(class, Class::Closed(_))) {
            return;
        }
        let (launch, encoding) = (self.encoding.launch, &mut *self.encoding);
        let tracked: Vec<usize> = (0..launch.ops.len()).filter(|op| launch.ops[*op].is_tracked()).collect();
        let mut steps = FxHashMap::default();
        for view in encoding.copies() {
            for op in &tracked {
                let [read, write] = [(); 2].map(|()| encoding.system.fresh());
                encoding.system.require(read.less_than(write));
                steps.insert(Event { view, op: *op }, [read, write]);
                let it = &launch.ops[*op];
                let to_read = launch
                    .sources(launch.footprint(*op).into_iter().chain(it.compare.iter().flat_map(Term::variables)))
                    .map(|source| (source, None, read));
                let to_write =
                    launch.sources(it.value.iter().flat_map(Term::variables)).map(|source| (source, None, write));
                let exits = (0..*op).filter_map(|exit| Some((exit, launch.ops[exit].until.as_ref()?)));
                let waited = exits.flat_map(|(exit, until)| {
                    launch.sources(until.variables()).chain([exit]).map(move |source| (source, Some(exit), read))
                });
                for (source, exit, step) in to_read.chain(to_write).chain(waited) {
                    if let Some([source_read, _]) = steps.get(&Event { view, op: source }) {
                        let all_active = Formula::all(
                            [source, *op].into_iter().chain(exit).map(|op| encoding.active(Event { view, op })),
                        );
                        encoding.system.require(all_active.implies(source_read.less_than(step)));
                    }
                }
            }
        }
        for (reader, event) in
            self.events.iter().enumerate().filter(|(_, event)| matches!(self.classes[event.op], Class::Closed(_)))
        {
            for (writer, source) in self.events.iter().enumerate() {
                encoding
                    .system
                    .require(self.reads_from.get(writer, reader).implies(steps[source][1].less_than(steps[event][0])));
            }
        }
    }
}
