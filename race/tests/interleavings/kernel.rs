//! Kernels small enough to run in every order, and the same as launches.

use race::omega::{Formula, Term};
use race::{Action, Init, Launch, Op, Scope, Semantics, Tensor};
use std::ops::{Range, RangeInclusive};

/// Cells 0 and 1 are data, 2 and 3 flags, and 4 a counter. Each is a tensor, and starts at 0.
const CELLS: usize = 5;
pub const TRIPS: i64 = 2;

/// Which element of its cell a step touches.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    At(i64),
    /// The instance's number plus the first, modulo the second.
    Around(i64, i64),
    Trip,
    /// What an earlier step read.
    Read(usize),
}

#[derive(Clone, Debug)]
pub struct Step {
    pub action: Action,
    pub cell: usize,
    pub place: Place,
    /// The first and the last instance that take the step.
    pub who: [i64; 2],
    /// An earlier step, and what it must have read.
    pub only_if: Option<(usize, i64)>,
    pub value: i64,
    pub compare: i64,
    pub until: Option<RangeInclusive<i64>>,
    pub semantics: Semantics,
    /// Whether a load or a store is atomic.
    pub is_marked: bool,
    pub is_cta: bool,
    pub is_fenced_from_earlier: bool,
}

impl Step {
    pub fn new(action: Action, cell: usize) -> Step {
        Step {
            action,
            cell,
            place: Place::At(0),
            who: [0, 9],
            only_if: None,
            value: 0,
            compare: 0,
            until: None,
            semantics: Semantics::AcquireRelease,
            is_marked: false,
            is_cta: false,
            is_fenced_from_earlier: true,
        }
    }

    pub fn is_atomic(&self) -> bool {
        self.is_marked || !matches!(self.action, Action::Load | Action::Store)
    }

    pub fn has(&self, semantics: Semantics) -> bool {
        self.is_atomic() && [semantics, Semantics::AcquireRelease].contains(&self.semantics)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Kernel {
    pub instances: i64,
    pub is_strict: bool,
    pub steps: Vec<Step>,
    /// The steps that are in a loop.
    pub body: Range<usize>,
}

impl Kernel {
    pub fn launch(&self) -> Launch {
        let mut builder = Launch::builder();
        let trip = builder.grid([self.instances]).iterator("k");
        builder.runs(trip, trip.within(0..=TRIPS - 1));
        let cell = |cell| builder.tensor(Tensor::new(format!("cell{cell}")).init(Init::Every(0.into())));
        let cells = Vec::from_iter((0..CELLS).map(cell));
        let mut results = Vec::new();
        for (at, step) in self.steps.iter().enumerate() {
            let result = (step.action != Action::Store).then(|| builder.result(format!("r{at}")));
            results.push(result.map_or(Term::ZERO, Term::from));
            let only_if = step.only_if.map_or(Formula::default(), |(source, wanted)| results[source].equals(wanted));
            let index = match step.place {
                Place::At(index) => index.into(),
                Place::Around(shift, count) => (Launch::pid(0) + shift).modulo(count).unwrap(),
                Place::Trip => trip.into(),
                Place::Read(source) => results[source].clone(),
            };
            let mut op = Op::new(format!("op{at}"), step.action, cells[step.cell], index)
                .mask(Launch::pid(0).within(step.who[0]..=step.who[1]).and(only_if))
                .loops(self.body.contains(&at).then_some(trip))
                .value(step.value);
            if let Some(result) = result {
                op = op.result(result);
            }
            if step.is_atomic() {
                op = op.atomic().semantics(step.semantics).scope(if step.is_cta { Scope::Cta } else { Scope::Gpu });
            }
            if step.action == Action::CompareExchange {
                op = op.compare(step.compare);
            }
            if let Some(wanted) = &step.until {
                op = op.until(results[at].within(wanted.clone()));
            }
            if step.is_fenced_from_earlier {
                builder.fence();
            }
            builder.op(op);
        }
        builder.build().unwrap()
    }

    /// Each step that an instance takes, with its trip.
    pub fn unrolled(&self) -> Vec<(usize, i64)> {
        let once = |steps: Range<usize>, trip| steps.map(move |step| (step, trip));
        let trips = (0..TRIPS).flat_map(|trip| once(self.body.clone(), trip));
        once(0..self.body.start, 0).chain(trips).chain(once(self.body.end..self.steps.len(), 0)).collect()
    }
}
