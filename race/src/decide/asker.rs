//! The questions: can two operations race across instances, or within one, and is there any execution?

use crate::encode::{
    Class, Encoding, Event, Fences, Question, Subject, Tables, Variant, require_execution, require_reads, variants,
};
use crate::model::{Action, Builder, Doubt, Launch};
use omega::{Formula, Int, Model, Solver, Stop, Var};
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

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Awaits {
    MustEnd,
    Ignored,
}

/// A point at which two events race, with the system that it is a point of.
pub(crate) struct Found<'l> {
    pub question: Question,
    pub encoding: Encoding<'l>,
    pub events: [Event; 2],
    pub conflict: Formula,
    /// At least one of them holds.
    pub variants: Vec<Variant>,
    pub model: Model,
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
            true if x == y => !first.is_atomic() && first.action == Action::Store && !first.lanes.is_empty(),
            true => !fences.between(launch, x, y),
        }
    }

    /// Adds copies that can supply values, up to this many in all.
    fn add_suppliers(&self, encoding: &mut Encoding, copies: usize) {
        while self.has_closed() && encoding.copies().len() < copies {
            encoding.other_instance(true);
        }
    }

    /// A race in an execution of at most this many copies, at which each event's symbols have the pinned values.
    pub fn race(
        &mut self,
        question: Question,
        pins: [&[(Var, Int)]; 2],
        copies: usize,
        fences: &mut Fences,
    ) -> Result<Option<Found<'l>>, Doubt> {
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
        for (Event { view, .. }, pins) in events.into_iter().zip(pins) {
            let values = Formula::all(pins.iter().map(|(var, value)| encoding.symbol(view, *var).equals(value)));
            encoding.system.require(values);
        }
        let found = self.timed(|solver| {
            let order = require_execution(&mut encoding, &classes, fences, solver)?;
            let variants = variants(&mut encoding, events, (!question.is_within).then_some(&order), fences);
            encoding.system.require(Formula::any(variants.iter().map(|variant| variant.holds.clone())));
            Ok(encoding.decide(solver)?.map(|model| (model, variants)))
        })?;
        Ok(found.map(|(model, variants)| Found { question, encoding, events, conflict, variants, model }))
    }

    /// Whether the two conflict in an execution of at most this many copies, in any order.
    pub fn can_meet(
        &mut self,
        question: Question,
        copies: usize,
        awaits: Awaits,
        fences: &mut Fences,
    ) -> Result<bool, Doubt> {
        let (mut encoding, classes) = (self.encoding(), self.classes.clone());
        let (_, conflict) = question.conflict(&mut encoding);
        encoding.system.require(conflict);
        self.add_suppliers(&mut encoding, copies);
        let require = if awaits == Awaits::MustEnd { require_execution } else { require_reads };
        self.timed(|solver| {
            require(&mut encoding, &classes, fences, solver)?;
            Ok(encoding.decide(solver)?.is_some())
        })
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
                require_execution(&mut encoding, &classes, fences, solver)?;
            }
            Ok(encoding.decide(solver)?.is_some())
        })
    }

    /// Whether a condition may hold, with the results of atomics free. What cannot be decided may.
    pub fn may(&mut self, condition: impl FnOnce(&mut Encoding<'l>) -> Formula) -> bool {
        if self.solver.spend(1).is_err() {
            return true;
        }
        let mut encoding = self.encoding();
        let condition = condition(&mut encoding);
        encoding.system.require(condition);
        self.timed(|solver| encoding.decide(solver)) != Ok(None)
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

impl Builder {
    /// Whether a condition holds in some instance, under the assumptions and the grid so far. Iterators and results
    /// may have any value. A front end asks this before it adds any operation, to choose a simpler model.
    pub fn may_hold(&self, condition: &Formula, solver: &mut Solver) -> Result<bool, Doubt> {
        let is_own = |launch: &&Launch| condition.var_count() <= launch.symbols.len() && launch.has_valid_frame();
        let launch =
            self.draft().filter(is_own).ok_or_else(|| Doubt::Unsupported("the launch has a mistake".into()))?;
        let mut encoding = Encoding::new(Subject { launch, fixed: None }, Tables { facts: true, entries: true });
        let condition = encoding.formula(0, condition);
        encoding.system.require(condition);
        solver.question(|solver| Ok(encoding.decide(solver)?.is_some()))
    }
}
