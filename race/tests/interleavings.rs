//! Random launches with atomics and awaits, against every interleaving of two or three instances.
//!
//! A run keeps, for each event, the set of events that happen before it. Every race of a run that ends must
//! be reported. The model allows more than interleavings do, except in *strict* launches (two instances, all
//! fences, the strongest atomics), where the two must agree.

mod common;

use common::dice::{Dice, for_all};
use common::{Pairs, check_every_way, pairs};
use race::omega::{Formula, Term};
use race::{Action, Init, Launch, Op, Scope, Semantics, Tensor, Verdict};
use std::collections::HashSet;

/// Cells 0 and 1 are data, 2 and 3 flags, and 4 a counter. Each is a tensor, and starts at 0.
const CELLS: usize = 5;
const MAX_STEPS: usize = 8;

#[derive(Clone, Debug)]
struct Step {
    action: Action,
    cell: usize,
    /// The first and the last instance that take the step.
    who: [i64; 2],
    /// An earlier step, and what it must have read.
    only_if: Option<(usize, i64)>,
    value: i64,
    compare: i64,
    until: Option<i64>,
    semantics: Semantics,
    is_cta: bool,
    is_fenced_from_earlier: bool,
}

impl Step {
    fn is_atomic(&self) -> bool {
        !matches!(self.action, Action::Load | Action::Store)
    }

    fn has(&self, semantics: Semantics) -> bool {
        self.is_atomic() && [semantics, Semantics::AcquireRelease].contains(&self.semantics)
    }
}

#[derive(Debug)]
struct Kernel {
    instances: i64,
    is_strict: bool,
    steps: Vec<Step>,
}

impl Kernel {
    /// A hand-over of data by a flag or a counter, with flaws and with other steps in between.
    fn random(dice: &mut Dice) -> Kernel {
        let is_strict = dice.one_in(3);
        let mut kernel =
            Kernel { instances: if is_strict { 2 } else { dice.int(2..=3) }, is_strict, steps: Vec::new() };
        let last = kernel.instances - 1;
        let consumers = dice.pick(&[[1, 1], [1, last], [0, last]]);
        kernel.add(dice, Action::Store, 0, [0, 0]);
        kernel.add_noise(dice);
        let way = dice.below(4);
        let mut wanted = 1;
        if way == 0 {
            kernel.add(dice, Action::Add, 4, [0, last]).value = 1;
            wanted = dice.pick(&[last, last, 0]);
        } else {
            let action = dice.pick(&[Action::Exchange, Action::Max]);
            kernel.add(dice, action, 2, [0, 0]).value = 1;
            kernel.add_noise(dice);
            let poll =
                if is_strict { Action::Add } else { dice.pick(&[Action::Add, Action::Add, Action::CompareExchange]) };
            let step = kernel.add(dice, poll, 2, consumers);
            (step.compare, step.until) = (1, (way > 1).then_some(1));
        }
        let reader = kernel.steps.len() - 1;
        kernel.add_noise(dice);
        let action = dice.pick(&[Action::Load, Action::Store]);
        kernel.add(dice, action, 0, consumers).only_if = (way < 2).then_some((reader, wanted));
        kernel.add_noise(dice);
        kernel
    }

    fn add(&mut self, dice: &mut Dice, action: Action, cell: usize, who: [i64; 2]) -> &mut Step {
        let flaws = !self.is_strict;
        let weak = [Semantics::Relaxed, Semantics::Acquire, Semantics::Release];
        self.steps.push(Step {
            action,
            cell,
            who,
            only_if: None,
            value: if action == Action::Add { 0 } else { dice.int(0..=2) },
            compare: dice.int(0..=1),
            until: None,
            semantics: if flaws && dice.one_in(3) { dice.pick(&weak) } else { Semantics::AcquireRelease },
            is_cta: flaws && dice.one_in(12),
            is_fenced_from_earlier: !(flaws && dice.one_in(5)),
        });
        self.steps.last_mut().unwrap()
    }

    fn add_noise(&mut self, dice: &mut Dice) {
        if !dice.one_in(2) {
            return;
        }
        let one = dice.int(0..=self.instances - 1);
        let who = dice.pick(&[[one, one], [one, one], [0, self.instances - 1]]);
        let is_source =
            |it: &Step| it.is_atomic() && it.only_if.is_none() && it.who[0] <= who[0] && who[1] <= it.who[1];
        let source = self.steps.iter().rposition(is_source).filter(|_| dice.one_in(2));
        let flag = 2 + dice.below(2);
        let strict = [Action::Exchange, Action::Max, Action::Min, Action::Add];
        let (action, cell) = match dice.below(if self.is_strict { 3 } else { 5 }) {
            0 => (dice.pick(&[Action::Load, Action::Store]), dice.below(2)),
            1 | 2 => (dice.pick(&strict), flag),
            3 => (Action::CompareExchange, flag),
            _ => (dice.pick(&[Action::Load, Action::Store, Action::Xor]), dice.pick(&[flag, 4])),
        };
        let step = self.add(dice, action, cell, who);
        step.only_if = source.map(|source| (source, dice.int(0..=1)));
        if action == Action::Add && dice.one_in(2) {
            step.until = Some(dice.int(0..=1));
        }
    }

    fn launch(&self) -> Launch {
        let mut builder = Launch::builder();
        builder.grid([self.instances]);
        let cell = |cell| builder.tensor(Tensor::new(format!("cell{cell}")).init(Init::Every(0.into())));
        let cells = Vec::from_iter((0..CELLS).map(cell));
        let mut results = Vec::new();
        for (at, step) in self.steps.iter().enumerate() {
            let result = (step.action != Action::Store).then(|| builder.result(format!("r{at}")));
            results.push(result.map_or(Term::ZERO, Term::from));
            let only_if = step.only_if.map_or(Formula::default(), |(source, wanted)| results[source].equals(wanted));
            let mut op = Op::new(format!("op{at}"), step.action, cells[step.cell], 0)
                .mask(Launch::pid(0).within(step.who[0]..=step.who[1]).and(only_if))
                .value(step.value);
            if let Some(result) = result {
                op = op.result(result);
            }
            if step.is_atomic() {
                op = op.semantics(step.semantics).scope(if step.is_cta { Scope::Cta } else { Scope::Gpu });
            }
            if step.action == Action::CompareExchange {
                op = op.compare(step.compare);
            }
            if let Some(wanted) = step.until {
                op = op.until(results[at].equals(wanted));
            }
            if step.is_fenced_from_earlier {
                builder.fence();
            }
            builder.op(op);
        }
        builder.build().unwrap()
    }

    fn is_fenced(&self, x: usize, y: usize) -> bool {
        x < y && self.steps[x + 1..=y].iter().any(|step| step.is_fenced_from_earlier)
    }

    fn include(&self, a: Id, b: Id) -> bool {
        a.instance == b.instance || !(self.steps[a.step].is_cta || self.steps[b.step].is_cta)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Id {
    instance: usize,
    step: usize,
}

impl Id {
    fn bit(self) -> u32 {
        1 << (self.instance * MAX_STEPS + self.step)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Event {
    id: Id,
    is_failed_poll: bool,
    writes: bool,
    read: i64,
    /// The bits of the events that happen before it.
    before: u32,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Run {
    next: [usize; 3],
    values: [i64; CELLS],
    /// For each cell, the atomic writes of the release sequence that ends at its last write.
    sequences: [Vec<Event>; CELLS],
    events: Vec<Event>,
}

impl Run {
    /// The run after an instance's next step, unless it has none or must wait.
    fn advanced(&self, kernel: &Kernel, instance: usize) -> Option<Run> {
        let id = Id { instance, step: self.next[instance] };
        let (step, mut run) = (kernel.steps.get(id.step)?, self.clone());
        run.next[instance] += 1;
        let own = || self.events.iter().filter(|event| event.id.instance == instance && !event.is_failed_poll);
        let has_read = |(source, wanted)| own().any(|event| event.id.step == source && event.read == wanted);
        if !(step.who[0]..=step.who[1]).contains(&(instance as i64)) || !step.only_if.is_none_or(has_read) {
            return Some(run);
        }
        let read = self.values[step.cell];
        if step.until.is_some_and(|wanted| read != wanted) {
            return None;
        }
        let with = |before: u32, event: &Event| before | event.before | event.id.bit();
        let mut before = own().filter(|event| kernel.is_fenced(event.id.step, id.step)).fold(0, with);
        if step.until.is_some() {
            run.events.push(Event { id, is_failed_poll: true, writes: step.action == Action::Add, read, before });
        }
        let mut sequence = self.sequences[step.cell].clone();
        if !step.is_atomic() || sequence.last().is_some_and(|last| !kernel.include(last.id, id)) {
            sequence.clear();
        }
        if step.has(Semantics::Acquire) {
            let releases = |it: &&Event| kernel.steps[it.id.step].has(Semantics::Release) && kernel.include(it.id, id);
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
        let read = if step.is_atomic() { read } else { 0 };
        let event = Event { id, is_failed_poll: false, writes: written.is_some(), read, before };
        if let Some(written) = written {
            sequence.extend(step.is_atomic().then_some(event));
            (run.values[step.cell], run.sequences[step.cell]) = (written, sequence);
        }
        run.events.push(event);
        run.events.sort_unstable();
        Some(run)
    }
}

/// What the runs that end have between them.
#[derive(Default)]
struct Findings {
    has_run: bool,
    races: Pairs,
    /// The pairs that conflict across instances and are ordered.
    ordered: Pairs,
}

impl Findings {
    fn of(kernel: &Kernel) -> Findings {
        let (mut findings, mut seen, mut pending) = (Findings::default(), HashSet::new(), vec![Run::default()]);
        let instances = 0..kernel.instances as usize;
        while let Some(run) = pending.pop() {
            if instances.clone().all(|instance| run.next[instance] == kernel.steps.len()) {
                findings.note(kernel, &run.events);
            }
            let nexts = instances.clone().filter_map(|instance| run.advanced(kernel, instance));
            pending.extend(nexts.filter(|next| seen.insert(next.clone())));
        }
        findings
    }

    fn note(&mut self, kernel: &Kernel, events: &[Event]) {
        self.has_run = true;
        for (a, b) in events.iter().flat_map(|a| events.iter().map(move |b| (a, b))) {
            let pair @ [x, y] = [a.id.step, b.id.step];
            let (first, second) = (&kernel.steps[x], &kernel.steps[y]);
            let is_exempt = first.is_atomic() && second.is_atomic() && kernel.include(a.id, b.id);
            if x > y || a.id == b.id || first.cell != second.cell || !(a.writes || b.writes) || is_exempt {
                continue;
            }
            // A failed poll precedes what its exit is fenced before, but not what reads from that exit.
            let precedes = |a: &Event, b: &Event| match a.is_failed_poll {
                true => events.iter().any(|later| {
                    later.id.instance == a.id.instance
                        && kernel.is_fenced(a.id.step, later.id.step)
                        && b.before & later.id.bit() != 0
                }),
                false => b.before & a.id.bit() != 0,
            };
            if a.id.instance == b.id.instance {
                self.races.extend((!kernel.is_fenced(x, y)).then_some(pair));
            } else if precedes(a, b) || precedes(b, a) {
                self.ordered.insert(pair);
            } else {
                self.races.insert(pair);
            }
        }
    }
}

#[test]
fn every_race_of_an_interleaving_is_reported() {
    let (mut racy, mut free, mut synchronised, mut strict) = (0, 0, 0, 0);
    for_all(200, |dice| {
        let kernel = Kernel::random(dice);
        let (launch, findings) = (kernel.launch(), Findings::of(&kernel));
        let report = check_every_way(&launch, &format!("{kernel:?}"));
        let reported = pairs(&launch, &report);
        assert!(findings.races.is_subset(&reported), "{:?} but {reported:?} for {kernel:?}", findings.races);
        if kernel.is_strict && findings.has_run {
            assert_eq!(reported, findings.races, "{kernel:?}");
            assert!(report.races.iter().all(|race| race.is_definite), "{report:?} for {kernel:?}");
            strict += 1;
        }
        racy += usize::from(!findings.races.is_empty());
        free += usize::from(report.verdict == Verdict::RaceFree);
        synchronised += usize::from(!findings.ordered.is_subset(&reported));
    });
    println!(
        "{racy} launches race, {free} do not, {synchronised} have a pair kept apart by order, {strict} are strict"
    );
    assert!([racy, free, synchronised, strict].iter().all(|count| *count > 25));
}
