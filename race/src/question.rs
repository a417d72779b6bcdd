//! The questions: can two operations race across instances, or within one, and is there any execution?
//!
//! For a store to `out[64*pid0 + i]` against itself, the first asks for two pids and two lanes with equal
//! addresses. Most pairs fail on that alone, so a *precheck* asks it first, without order or values.

use crate::classify::Class;
use crate::encode::{Encoding, Event, Subject};
use crate::launch::Meaning;
use crate::order::Fences;
use crate::story::{self, Facts, Reason};
use crate::table::Tables;
use crate::{Action, Doubt, Point, Race, execution};
use omega::{Formula, Int, Model, Solver, Stop, Term, Var};
use std::time::Duration;

/// Asks the questions about one launch.
pub(crate) struct Asker<'a, 'l> {
    pub subject: Subject<'l>,
    pub classes: Vec<Class>,
    pub solver: &'a mut Solver,
    pub query_time: Duration,
    /// What the precheck may know of tables, if it is on.
    pub precheck: Option<Tables>,
}

/// Two operations, the earlier first, in two instances or in one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Question {
    pub ops: [usize; 2],
    pub is_within: bool,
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

    pub fn has_closed(&self) -> bool {
        self.classes.iter().any(|class| matches!(class, Class::Closed(_)))
    }

    /// Whether the list and the fences alone leave the question open.
    pub fn is_worth_asking(&self, Question { ops: [x, y], is_within }: Question, fences: &mut Fences) -> bool {
        let launch = self.subject.launch;
        let (first, second) = (&launch.ops[x], &launch.ops[y]);
        let conflict = first.tensor == second.tensor && (first.action != Action::Load || second.action != Action::Load);
        conflict
            && (!is_within
                || if x == y {
                    first.action == Action::Store && !first.lanes.is_empty()
                } else {
                    !fences.between(launch, x, y)
                })
    }

    /// The two events, required to be active and to share a byte with no exemption.
    fn conflict(&self, Question { ops: [x, y], is_within }: Question, tables: Tables) -> (Encoding<'l>, [Event; 2]) {
        let mut encoding = Encoding::new(self.subject, tables);
        let (first, second) = (&encoding.launch.ops[x], &encoding.launch.ops[y]);
        let view = if is_within { encoding.twin(0) } else { encoding.other_instance(false) };
        let (a, b) = (Event { view: 0, op: x }, Event { view, op: y });
        let mut parts = vec![encoding.active(a), encoding.active(b), encoding.overlap(a, b)];
        if first.is_atomic() && second.is_atomic() && (is_within || first.includes(second)) {
            parts.push(!encoding.same_place(a, b));
        }
        if is_within && (x == y || second.after.contains(&first.name)) {
            parts.push(!encoding.same_lanes(y, [0, view]));
        }
        encoding.system.require(Formula::all(parts));
        (encoding, [a, b])
    }

    /// Whether the precheck shows that the two never even conflict.
    pub fn never_conflict(&mut self, question: Question) -> bool {
        let launch = self.subject.launch;
        let is_all_there_is = launch.ops.iter().all(|op| !op.is_tracked() && op.until.is_none())
            && launch.tensors.iter().all(|it| it.init.is_none());
        self.precheck.filter(|_| !is_all_there_is).is_some_and(|tables| {
            let (mut encoding, _) = self.conflict(question, tables);
            self.timed(|solver| encoding.is_refuted(solver)) == Ok(true)
        })
    }

    /// Adds copies that can supply values, up to this many in all.
    fn add_suppliers(&self, encoding: &mut Encoding, copies: usize) {
        (encoding.copies().len()..copies).filter(|_| self.has_closed()).for_each(|_| _ = encoding.other_instance(true));
    }

    /// A race in an execution of at most this many copies.
    pub fn race(&mut self, question: Question, copies: usize, fences: &mut Fences) -> Result<Option<Race>, Doubt> {
        let (mut encoding, events) = self.conflict(question, Tables::Entries);
        self.add_suppliers(&mut encoding, copies);
        let (launch, classes) = (self.subject.launch, self.classes.clone());
        let found = self.timed(|solver| {
            let order = execution::require(&mut encoding, &classes, fences, solver)?;
            // An await is its exit and its failed poll.
            let [firsts, seconds] = events.map(|event| {
                [(event, false), (event, true)].into_iter().take(1 + usize::from(launch.ops[event.op].until.is_some()))
            });
            let mut variants = Vec::new();
            for (a, b) in firsts.flat_map(|a| seconds.clone().map(move |b| (a, b))) {
                let writes = [a, b].map(|(event, failed)| {
                    if failed { (launch.ops[event.op].action == Action::Add).into() } else { encoding.writes(event) }
                });
                let mut holds = Formula::any(writes.clone());
                for (from, to) in [(a, b), (b, a)].into_iter().filter(|_| !question.is_within) {
                    holds = holds.and(!order.before(&mut encoding, fences, from, to));
                }
                variants.push(Variant { holds, writes });
            }
            encoding.system.require(Formula::any(variants.iter().map(|variant| variant.holds.clone())));
            for Event { view, op } in events {
                let named =
                    (0..3).map(Var::at).chain(launch.ops[op].lanes.iter().chain(&launch.ops[op].loops).copied());
                named.for_each(|var| _ = encoding.symbol(view, var));
            }
            Ok(encoding.decide(solver)?.map(|model| (model, variants)))
        })?;
        let Some((model, variants)) = found else { return Ok(None) };
        let holds = |formula: &Formula| formula.evaluate(model.values()) == Some(true);
        let writes =
            variants.iter().find(|variant| holds(&variant.holds)).ok_or(Stop::Unverified)?.writes.each_ref().map(holds);
        let (params, points) =
            (values(&encoding, &model, 0, launch.param_vars()), events.map(|event| point(&encoding, &model, event)));
        let byte = launch.confirm(&params, &points).map_err(|_| Stop::Unverified)?;
        let reason = Reason::of(launch, &classes, question, fences);
        let is_definite = self.is_definite(&encoding, &model, events);
        Ok(Some(story::tell(launch, question.ops[0], reason, Facts { params, points, byte, writes, is_definite })))
    }

    /// Whether no free value bears on the two events or on an await that had to end.
    fn is_definite(&self, encoding: &Encoding, model: &Model, events: [Event; 2]) -> bool {
        let launch = encoding.launch;
        let is_active = |event: &Event| {
            encoding.known_active(*event).is_some_and(|active| active.evaluate(model.values()) == Some(true))
        };
        let all = || {
            encoding
                .copies()
                .into_iter()
                .flat_map(|view| (0..launch.ops.len()).map(move |op| Event { view, op }))
                .filter(is_active)
        };
        let mut relevant: Vec<Event> =
            events.into_iter().chain(all().filter(|event| launch.ops[event.op].until.is_some())).collect();
        let mut next = 0;
        while let Some(&Event { view, op }) = relevant.get(next) {
            let it = &launch.ops[op];
            let operands = [&it.compare, &it.value]
                .into_iter()
                .flatten()
                .filter(|_| it.is_tracked() && next >= 2)
                .flat_map(Term::variables);
            let used = launch.sources(
                launch.footprint(op).into_iter().chain(operands).chain(it.until.iter().flat_map(Formula::variables)),
            );
            for source in
                used.chain((it.is_tracked() && it.compare.is_some()).then_some(op)).map(|op| Event { view, op })
            {
                let further: Vec<Event> = match self.classes[source.op] {
                    _ if !is_active(&source) => return false,
                    Class::Counted { .. } => Vec::new(),
                    Class::Closed(_) => all()
                        .filter(|writer| {
                            launch.ops[writer.op].is_modelled()
                                && launch.ops[writer.op].tensor == launch.ops[source.op].tensor
                        })
                        .collect(),
                    Class::Untracked if launch.reads_init(source.op) => vec![source],
                    _ => return false,
                };
                further
                    .into_iter()
                    .for_each(|event| relevant.extend((!relevant[2..].contains(&event)).then_some(event)));
            }
            next += 1;
        }
        true
    }

    /// Whether there is an execution of at most this many copies, in which the operation, if any, is active.
    pub fn can_run(&mut self, op: Option<usize>, copies: usize, fences: &mut Fences) -> Result<bool, Doubt> {
        let (mut encoding, classes) = (Encoding::new(self.subject, Tables::Entries), self.classes.clone());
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
            None => ((1..instances).for_each(|_| _ = encoding.other_instance(false)), true.into()).1,
        })
    }
}

fn values(encoding: &Encoding, model: &Model, view: usize, vars: impl IntoIterator<Item = Var>) -> Vec<(String, Int)> {
    let value =
        |var: Var| Some((encoding.launch.name(var).to_owned(), encoding.known(view, var)?.evaluate(model.values())?));
    vars.into_iter().filter_map(value).collect()
}

fn point(encoding: &Encoding, model: &Model, Event { view, op }: Event) -> Point {
    let (launch, op) = (encoding.launch, &encoding.launch.ops[op]);
    let results = launch.vars().filter(|(_, symbol)| matches!(symbol.meaning, Meaning::Result(_))).map(|(var, _)| var);
    Point {
        op: op.name.clone(),
        pid: [0, 1, 2].map(|axis| {
            encoding.known(view, Var::at(axis)).and_then(|pid| pid.evaluate(model.values())).unwrap_or_default()
        }),
        lanes: values(encoding, model, view, op.lanes.iter().copied()),
        loops: values(encoding, model, view, op.loops.iter().copied()),
        results: values(encoding, model, view, results),
    }
}
