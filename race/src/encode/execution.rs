//! The values that the copies' atomics read, for any number of copies.
//!
//! Each tracked event gets a time, and the times of the events at one place are its *coherence* order. If
//! copy 0 does `xchg(flag, 1)` and copy 1 awaits `flag = 1`, the await *reads from* the last write before it
//! in that order. It can end only if that write is the `xchg`, and then the two synchronise.

use super::class::{Class, Counted};
use super::encoding::{Encoding, Event};
use super::order::{Fences, MAX_TRIPLES, Order, Relation, too_many_atomics};
use crate::model::{Action, Doubt, Op};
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
    let ends = encoding.awaits_end();
    encoding.system.require(ends);
    require_reads(encoding, classes, fences, solver)
}

/// The same, where an await is a single try that may read anything it finds.
pub(crate) fn require_reads(
    encoding: &mut Encoding,
    classes: &[Class],
    fences: &mut Fences,
    solver: &mut Solver,
) -> Result<Order, Doubt> {
    let launch = encoding.launch;
    // No release sequence reaches an open event, so a tensor with only those has nothing to order.
    let tensors: FxHashSet<_> =
        (0..classes.len()).filter(|op| classes[*op].is_followed()).map(|op| launch.ops[op].tensor).collect();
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
        execution.read(reader, fences);
    }
    execution.forbid_thin_air();
    let order = Order::new(execution.encoding, execution.events.clone(), &execution.reads_from, fences, solver)?;
    execution.keep_coherent(&order);
    Ok(order)
}

impl<'l> Execution<'_, 'l> {
    /// Ties go by position, so the order is total.
    fn precedes(&self, a: usize, b: usize) -> Formula {
        if a < b { self.times[a].at_most(self.times[b]) } else { self.times[a].less_than(self.times[b]) }
    }

    fn op(&self, event: usize) -> &'l Op {
        &self.encoding.launch.ops[self.events[event].op]
    }

    /// The other events that may be at this one's place.
    fn rivals(&self, event: usize) -> Vec<usize> {
        (0..self.events.len()).filter(|other| self.together.may_relate(*other, event)).collect()
    }

    /// Whether both are active at one place, and in this order.
    fn leads(&self, a: usize, b: usize) -> Formula {
        self.together.get(a, b).and(self.precedes(a, b))
    }

    fn read(&mut self, reader: usize, fences: &mut Fences) {
        match &self.classes[self.events[reader].op] {
            // A store reads nothing, and so it ends a release sequence.
            _ if self.op(reader).action == Action::Store => {}
            Class::Counted(counted) => self.read_counter(reader, counted),
            Class::Closed(_) => self.read_last_write(reader),
            Class::Signal(_) => self.read_signal(reader),
            Class::Lock(_) => self.take_lock(reader, fences),
            Class::Unlock | Class::Open(_) | Class::Untracked => {}
        }
    }

    /// All that changes a counter is an add, so a release sequence leads from each one to every later event. That step stands
    /// for the adds between, whichever instances made them.
    fn read_counter(&mut self, reader: usize, Counted { unit, share, most, .. }: &Counted) {
        let (event, rank) = (self.events[reader], self.encoding.system.fresh());
        let (value, initial) = (self.encoding.read(event), self.encoding.initial(event));
        let is_bounded = most.as_ref().map(|most| (rank + share).at_most(self.encoding.term(0, most)));
        let facts = [rank.at_least(0), value.equals(rank * unit + initial), is_bounded.unwrap_or_default()];
        let active = self.encoding.active(event);
        self.encoding.system.require(active.implies(Formula::all(facts)));
        for other in self.rivals(reader) {
            let Class::Counted(Counted { share, .. }) = &self.classes[self.events[other].op] else { continue };
            let (leads, ahead) = (self.leads(other, reader), value - self.encoding.read(self.events[other]));
            self.encoding.system.require(leads.clone().implies((ahead * unit.signum()).at_least(share * unit.abs())));
            if self.op(other).action != Action::Load {
                self.reads_from.set(other, reader, leads);
            }
        }
    }

    fn read_last_write(&mut self, reader: usize) {
        let (event, mut earlier) = (self.events[reader], Vec::new());
        for writer in self.rivals(reader) {
            if self.op(writer).is_modelled() {
                earlier.push((writer, self.leads(writer, reader).and(self.encoding.writes(self.events[writer]))));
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
        let (active, initial) = (self.encoding.active(event), self.encoding.initial(event));
        let is_first = active.and(!Formula::any(earlier.into_iter().map(|(_, is_earlier)| is_earlier)));
        self.encoding.system.require(is_first.implies(value.equals(initial)));
    }

    /// If a copy has the one write to this place, the reader sees that or the value at launch. If none has, it sees anything.
    fn read_signal(&mut self, reader: usize) {
        let event = self.events[reader];
        let (value, initial) = (self.encoding.read(event), self.encoding.initial(event));
        if self.op(reader).changes() {
            let active = self.encoding.active(event);
            return self.encoding.system.require(active.implies(value.equals(initial)));
        }
        for writer in self.rivals(reader) {
            if self.op(writer).changes() {
                let written = self.encoding.written(self.events[writer]);
                let seen = Term::select(self.precedes(writer, reader), written, &initial);
                self.encoding.system.require(self.together.get(writer, reader).implies(value.equals(seen)));
                self.reads_from.set(writer, reader, self.leads(writer, reader));
            }
        }
    }

    /// Whoever took the lock before has given it back. The holders between pass that release on.
    fn take_lock(&mut self, taker: usize, fences: &mut Fences) {
        let (event, launch, rivals) = (self.events[taker], self.encoding.launch, self.rivals(taker));
        let (active, takes) = (self.encoding.active(event), self.encoding.writes(event));
        self.encoding.system.require(active.implies(takes));
        for &holder in &rivals {
            let Event { view, op: lock } = self.events[holder];
            let Class::Lock(unlocks) = &self.classes[lock] else { continue };
            let mut is_free = Vec::new();
            for &unlock in &rivals {
                let Event { view: own, op } = self.events[unlock];
                if own == view && unlocks.contains(&op) {
                    is_free.push(self.leads(unlock, taker));
                    // After a store there is no release sequence, so each holder must order its own two steps.
                    if launch.ops[op].action != Action::Store || fences.between(launch, lock, op) {
                        self.reads_from.set(unlock, taker, self.leads(unlock, taker));
                    }
                }
            }
            self.encoding.system.require(self.leads(holder, taker).implies(Formula::any(is_free)));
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
