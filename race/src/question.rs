//! The questions: can two operations race across instances, or within one, and is there any execution?
//!
//! For a store to `out[64*pid0 + i]` against itself, the first asks for two pids and two lanes with equal
//! addresses. With atomics, it also asks for an execution in which neither access happens before the other.

use crate::classify::Class;
use crate::encode::{Encoding, Event, Subject};
use crate::order::{Fences, Order};
use crate::story::{self, Facts};
use crate::table::Tables;
use crate::witness::Witness;
use crate::{Action, Doubt, Launch, Race, execution};
use omega::{Formula, Solver, Stop, Var};
use std::rc::Rc;
use std::time::Duration;

/// Asks the questions about one launch.
pub(crate) struct Asker<'a, 'l> {
    pub subject: Subject<'l>,
    pub classes: Rc<[Class]>,
    pub solver: &'a mut Solver,
    pub query_time: Duration,
    pub table_facts: bool,
}

/// Two operations, the earlier first, in two instances or in one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Question {
    pub ops: [usize; 2],
    pub is_within: bool,
}

impl Question {
    /// Whether equal lanes are one access, or are ordered by `After`.
    pub fn needs_other_lanes(self, launch: &Launch) -> bool {
        let [x, y] = self.ops;
        self.is_within && (x == y || launch.ops[y].after.contains(&launch.ops[x].name))
    }

    /// The two events, and that they are active and share a byte with no exemption.
    pub fn conflict(self, encoding: &mut Encoding) -> ([Event; 2], Formula) {
        let Question { ops: [x, y], is_within } = self;
        let (first, second) = (&encoding.launch.ops[x], &encoding.launch.ops[y]);
        let view = if is_within { encoding.twin(0) } else { encoding.other_instance(false) };
        let (a, b) = (Event { view: 0, op: x }, Event { view, op: y });
        let mut parts = vec![encoding.active(a), encoding.active(b), encoding.overlap(a, b)];
        if first.is_atomic() && second.is_atomic() && (is_within || first.includes(second)) {
            parts.push(!encoding.same_place(a, b));
        }
        if self.needs_other_lanes(encoding.launch) {
            parts.push(!encoding.same_lanes(y, [0, view]));
        }
        ([a, b], Formula::all(parts))
    }
}

/// One way for two events to race.
struct Variant {
    holds: Formula,
    writes: [Formula; 2],
}

impl<'l> Asker<'_, 'l> {
    pub fn timed<T>(&mut self, work: impl FnOnce(&mut Solver) -> Result<T, Doubt>) -> Result<T, Doubt> {
        match self.solver.within(self.query_time, work) {
            Err(Doubt::Stop(Stop::Time)) if self.solver.spend(1).is_ok() => Err(Doubt::QueryTime),
            answer => answer,
        }
    }

    /// An empty question that is exact about tables.
    pub fn encoding(&self) -> Encoding<'l> {
        Encoding::new(self.subject, Tables { facts: self.table_facts, entries: true })
    }

    pub fn has_closed(&self) -> bool {
        self.classes.iter().any(|class| matches!(class, Class::Closed(_)))
    }

    /// Whether the list and the fences alone leave the question open.
    pub fn is_worth_asking(&self, Question { ops: [x, y], is_within }: Question, fences: &mut Fences) -> bool {
        let launch = self.subject.launch;
        let (first, second) = (&launch.ops[x], &launch.ops[y]);
        if first.tensor != second.tensor || (first.action == Action::Load && second.action == Action::Load) {
            return false;
        }
        match is_within {
            false => true,
            true if x == y => first.action == Action::Store && !first.lanes.is_empty(),
            true => !fences.between(launch, x, y),
        }
    }

    /// Adds copies that can supply values, up to this many in all.
    fn add_suppliers(&self, encoding: &mut Encoding, copies: usize) {
        while self.has_closed() && encoding.copies().len() < copies {
            encoding.other_instance(true);
        }
    }

    /// A race in an execution of at most this many copies.
    pub fn race(&mut self, question: Question, copies: usize, fences: &mut Fences) -> Result<Option<Race>, Doubt> {
        let (launch, classes, mut encoding) = (self.subject.launch, self.classes.clone(), self.encoding());
        let (events, conflict) = question.conflict(&mut encoding);
        if conflict == false.into() {
            return Ok(None);
        }
        encoding.system.require(conflict.clone());
        self.add_suppliers(&mut encoding, copies);
        // The witness needs a value for these even if no term uses them.
        for Event { view, op } in events {
            let op = &launch.ops[op];
            for var in (0..3).map(Var::at).chain(op.lanes.iter().chain(&op.loops).copied()) {
                encoding.symbol(view, var);
            }
        }
        let found = self.timed(|solver| {
            let order = execution::require(&mut encoding, &classes, fences, solver)?;
            let variants = variants(&mut encoding, events, (!question.is_within).then_some(&order), fences);
            encoding.system.require(Formula::any(variants.iter().map(|variant| variant.holds.clone())));
            Ok(encoding.decide(solver)?.map(|model| (model, variants)))
        })?;
        let Some((model, variants)) = found else { return Ok(None) };
        let ends = encoding.awaits_end();
        let mut witness = Witness { encoding: &mut encoding, classes: &classes, model: &model };
        let variant = variants.iter().find(|variant| witness.holds(&variant.holds)).ok_or(Stop::Unverified)?;
        let writes = variant.writes.each_ref().map(|writes| witness.holds(writes));
        let (params, points) = (witness.values(0, launch.param_vars()), events.map(|event| witness.point(event)));
        let byte = launch.confirm(&params, &points).map_err(|_| Stop::Unverified)?;
        let is_definite = witness.is_definite(&Formula::all([conflict, variant.holds.clone(), ends]));
        let remedy = story::remedy(launch, &classes, question, fences);
        Ok(Some(story::tell(launch, question.ops, &remedy, Facts { params, points, byte, writes, is_definite })))
    }

    /// Whether there is an execution of at most this many copies, in which the operation, if any, is active.
    pub fn can_run(&mut self, op: Option<usize>, copies: usize, fences: &mut Fences) -> Result<bool, Doubt> {
        let (mut encoding, classes) = (self.encoding(), self.classes.clone());
        self.add_suppliers(&mut encoding, copies);
        let active = op.map_or(true.into(), |op| encoding.active(Event { view: 0, op }));
        encoding.system.require(active);
        self.timed(|solver| {
            // Without an await, nothing can keep a copy from running.
            if encoding.launch.ops.iter().any(|op| op.until.is_some()) {
                execution::require(&mut encoding, &classes, fences, solver)?;
            }
            Ok(encoding.decide(solver)?.is_some())
        })
    }

    /// Whether the grid may hold this many instances.
    pub fn may_hold(&mut self, instances: usize) -> bool {
        self.may(|encoding| match encoding.instances() {
            Some(count) => count.at_least(instances),
            None => {
                for _ in 1..instances {
                    encoding.other_instance(false);
                }
                true.into()
            }
        })
    }
}

/// The ways for two conflicting events to race. An await takes part as its exit and as its failed poll.
fn variants(encoding: &mut Encoding, events: [Event; 2], order: Option<&Order>, fences: &mut Fences) -> Vec<Variant> {
    let ops = &encoding.launch.ops;
    let [firsts, seconds] = events.map(|event| {
        let failed_poll = ops[event.op].until.is_some().then_some((event, true));
        Vec::from_iter([(event, false)].into_iter().chain(failed_poll))
    });
    let mut variants = Vec::new();
    for &a in &firsts {
        for &b in &seconds {
            let writes = [a, b].map(|(event, has_failed)| match has_failed {
                true => (ops[event.op].action == Action::Add).into(),
                false => encoding.writes(event),
            });
            let mut holds = Formula::any(writes.clone());
            if let Some(order) = order {
                holds = holds.and(!order.before(encoding, fences, a, b)).and(!order.before(encoding, fences, b, a));
            }
            variants.push(Variant { holds, writes });
        }
    }
    variants
}
