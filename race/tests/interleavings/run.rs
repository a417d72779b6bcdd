//! Runs a kernel in every order. A run keeps, for each event, the set of events that happen before it.

use crate::common::Pairs;
use crate::kernel::{Kernel, Place, Step};
use race::{Action, Semantics};
use std::collections::{BTreeMap, HashSet};

const MAX_STEPS: usize = 20;

/// The steps of one instance, with the loop written out: each one's position in the kernel, and its trip.
struct Code<'k> {
    kernel: &'k Kernel,
    steps: Vec<(usize, i64)>,
}

impl Code<'_> {
    fn step(&self, id: Id) -> &Step {
        &self.kernel.steps[self.steps[id.step].0]
    }

    fn is_fenced(&self, a: Id, b: Id) -> bool {
        a.instance == b.instance && (a.step + 1..=b.step).any(|step| self.step(Id { step, ..a }).is_fenced_from_earlier)
    }

    fn include(&self, a: Id, b: Id) -> bool {
        a.instance == b.instance || !(self.step(a).is_cta || self.step(b).is_cta)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Id {
    instance: usize,
    step: usize,
}

impl Id {
    fn bit(self) -> u64 {
        1 << (self.instance * MAX_STEPS + self.step)
    }
}

/// A cell, and an index in it.
type Element = (usize, i64);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Event {
    id: Id,
    element: Element,
    is_failed_poll: bool,
    writes: bool,
    read: i64,
    /// The bits of the events that happen before it.
    before: u64,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Run {
    next: [usize; 3],
    /// Each element's value, and the atomic writes of the release sequence that ends at its last write.
    memory: BTreeMap<Element, (i64, Vec<Event>)>,
    events: Vec<Event>,
}

impl Run {
    /// The run after an instance's next step, unless it has none or must wait.
    fn advanced(&self, code: &Code, instance: usize) -> Option<Run> {
        let id = Id { instance, step: self.next[instance] };
        let (&(_, trip), mut run) = (code.steps.get(id.step)?, self.clone());
        let step = code.step(id);
        run.next[instance] += 1;
        let own = || self.events.iter().filter(|event| event.id.instance == instance && !event.is_failed_poll);
        let read_by = |source| own().rfind(|event| code.steps[event.id.step].0 == source).map(|event| event.read);
        let is_due = step.only_if.is_none_or(|(source, wanted)| read_by(source) == Some(wanted));
        if !(step.who[0]..=step.who[1]).contains(&(instance as i64)) || !is_due {
            return Some(run);
        }
        let index = match step.place {
            Place::At(index) => index,
            Place::Around(shift, count) => (instance as i64 + shift) % count,
            Place::Trip => trip,
            Place::Read(source) => read_by(source).unwrap(),
        };
        let element = (step.cell, index);
        let (read, mut sequence) = self.memory.get(&element).cloned().unwrap_or_default();
        if step.until.as_ref().is_some_and(|wanted| !wanted.contains(&read)) {
            return None;
        }
        let with = |before: u64, event: &Event| before | event.before | event.id.bit();
        let mut before = own().filter(|event| code.is_fenced(event.id, id)).fold(0, with);
        if step.until.is_some() {
            let writes = matches!(step.action, Action::Add | Action::Exchange);
            run.events.push(Event { id, element, is_failed_poll: true, writes, read, before });
        }
        let ends_sequence = !step.is_atomic() || step.action == Action::Store;
        if ends_sequence || sequence.last().is_some_and(|last| !code.include(last.id, id)) {
            sequence.clear();
        }
        if step.has(Semantics::Acquire) {
            let releases = |it: &&Event| code.step(it.id).has(Semantics::Release) && code.include(it.id, id);
            before = sequence.iter().filter(releases).fold(before, with);
        }
        let written = match step.action {
            Action::Load => None,
            Action::Add => Some(read + step.value),
            Action::Xor => Some(read ^ step.value),
            Action::Max => Some(read.max(step.value)),
            Action::Min => Some(read.min(step.value)),
            Action::CompareExchange => (read == step.compare).then_some(step.value),
            _ => Some(step.value),
        };
        let read = if step.is_atomic() && step.action != Action::Store { read } else { 0 };
        let event = Event { id, element, is_failed_poll: false, writes: written.is_some(), read, before };
        if let Some(written) = written {
            sequence.extend(step.is_atomic().then_some(event));
            run.memory.insert(element, (written, sequence));
        }
        run.events.push(event);
        run.events.sort_unstable();
        Some(run)
    }
}

/// What the runs that end have between them.
#[derive(Default)]
pub struct Findings {
    pub has_run: bool,
    pub races: Pairs,
    /// The pairs that conflict across instances and are ordered.
    pub ordered: Pairs,
}

impl Findings {
    pub fn of(kernel: &Kernel) -> Findings {
        let (mut findings, mut seen, mut pending) = (Findings::default(), HashSet::new(), vec![Run::default()]);
        let (instances, code) = (0..kernel.instances as usize, Code { kernel, steps: kernel.unrolled() });
        while let Some(run) = pending.pop() {
            if instances.clone().all(|instance| run.next[instance] == code.steps.len()) {
                findings.note(&code, &run.events);
            }
            let nexts = instances.clone().filter_map(|instance| run.advanced(&code, instance));
            pending.extend(nexts.filter(|next| seen.insert(next.clone())));
        }
        findings
    }

    fn note(&mut self, code: &Code, events: &[Event]) {
        self.has_run = true;
        for (a, b) in events.iter().flat_map(|a| events.iter().map(move |b| (a, b))) {
            let [(x, first_trip), (y, second_trip)] = [a, b].map(|it| code.steps[it.id.step]);
            let is_exempt = code.step(a.id).is_atomic() && code.step(b.id).is_atomic() && code.include(a.id, b.id);
            if x > y || a.id == b.id || a.element != b.element || !(a.writes || b.writes) || is_exempt {
                continue;
            }
            // A failed poll precedes what its exit is fenced before, but not what reads from that exit.
            let precedes = |a: &Event, b: &Event| match a.is_failed_poll {
                true => events.iter().any(|later| code.is_fenced(a.id, later.id) && b.before & later.id.bit() != 0),
                false => b.before & a.id.bit() != 0,
            };
            if a.id.instance == b.id.instance {
                // The model takes one instance's trips to be ordered.
                let are_trips = first_trip != second_trip && [x, y].iter().all(|it| code.kernel.body.contains(it));
                self.races.extend((!are_trips && !code.is_fenced(a.id, b.id)).then_some([x, y]));
            } else if precedes(a, b) || precedes(b, a) {
                self.ordered.insert([x, y]);
            } else {
                self.races.insert([x, y]);
            }
        }
    }
}
