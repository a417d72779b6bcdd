//! The questions about a construct, asked of its function's trace.
//!
//! For `parallel for` over `a[i] = a[i + k]`, `race` asks for two iterations `i` and `i'`, in two threads, with
//! `i = i' + k`. No such point means no race. A point whose variables are all free to take their values is a
//! witness. Any other point, such as one that needs `k` to be the result of a call, leaves a doubt.
//!
//! A *root* is judged as a whole: a team with the constructs that bind to it, a loop that no team shares, or the maps of
//! a `target`.

mod assumptions;
mod choices;
mod chunks;
mod condition;
mod copies;
mod cover;
mod doacross;
mod export;
mod hints;
mod lanes;
mod lost;
mod maps;
mod overlap;
mod query;
mod race;
mod reduction;
mod reorder;
mod strides;
mod witness;

pub use choices::{settled, settled_domain};
pub use export::Export;
pub use hints::{Hint, Site, hints, site};
pub use query::Split;

use super::flow::{
    self, Access, BaseId, Choices, File, FrameId, FrameKind, Keys, Kinship, Learnt, Pointer, Table, Trace, Update,
    Variables,
};
use super::ir::{Function, Reducer, Refusal, Span, SymbolId};
use super::report::Rule;
use crate::{AffineSchedule, Program, Witness};
use omega::{Formula, Int, Solver, Stop, Var};
use query::Answer;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use std::rc::Rc;

/// The most pairs of accesses in a construct that may conflict.
const MAX_PAIRS: usize = 4_000_000;

/// How many ways to fail are kept for one variable. A hint that is a condition must rule them all out.
const MAX_FAILURES: usize = 8;

/// How often a function is walked again with more of its arithmetic wrapping round.
const MAX_ROUNDS: usize = 8;

/// Two accesses, with a witness that plain evaluation has confirmed.
#[derive(Clone)]
pub struct Pair {
    pub witness: Witness,
    pub schedule: AffineSchedule,
    pub element: Vec<Int>,
    pub spans: [Span; 2],
    pub counters: [Vec<(String, Int)>; 2],
    pub threads: Option<[Int; 2]>,
}

/// Values at which something goes wrong.
#[derive(Clone)]
pub struct Evidence {
    pub sizes: Vec<(String, Int)>,
    pub pair: Option<Pair>,
}

/// What is, or may be, wrong with one variable or array under one construct.
#[derive(Clone)]
pub struct Problem {
    /// The first token of the construct that is blamed.
    pub owner: usize,
    pub rule: Rule,
    pub name: String,
    pub symbol: Option<SymbolId>,
    pub span: Span,
    /// What goes wrong or, without evidence, what may and why that is not known.
    pub message: String,
    pub evidence: Option<Evidence>,
    failures: Vec<Formula>,
    /// The variables in the subscripts of the access.
    indices: Vec<Var>,
}

/// All that is found in a root.
#[derive(Default)]
pub struct Outcome {
    pub problems: Vec<Problem>,
    pub obstacles: Vec<Refusal>,
    pub assumptions: Vec<String>,
    pub claims_only_races: bool,
    /// The loop constructs, by their first tokens, as programs with their new orders.
    pub models: Vec<(usize, Program, AffineSchedule)>,
    /// Conditions on sizes, in C, that may remove the problems.
    conditions: Vec<String>,
    /// The variables that are updated by an operator, and so may suit a reduction.
    updates: FxHashSet<(SymbolId, Reducer)>,
}

/// One root of a trace, and what has been found in it so far.
pub struct Judge<'j, 'u> {
    pub file: File<'u>,
    pub function: &'u Function,
    pub trace: &'j Trace<'u>,
    pub variables: &'j mut Variables,
    pub solver: &'j mut Solver,
    pub root: FrameId,
    pub outcome: Outcome,
    /// The values that the questions have taken not to wrap, by their positions in the trace.
    relied: FxHashSet<usize>,
    /// For each access that was looked at, whether it stays in its rows.
    rows: FxHashMap<usize, bool>,
    /// For each number of iterations, the sizes at which the loops are that long.
    long: FxHashMap<i64, Formula>,
    /// The conditions on sizes that have been assumed.
    stated: Vec<assumptions::Stated>,
    /// The assumptions about rows and wraps that are no such conditions.
    pub unstated: Vec<Refusal>,
    refuted: FxHashSet<query::Key>,
    /// Whether a hint is being tried, for which one way to fail is enough.
    is_trial: bool,
    /// In a trial, the variables that were in doubt or at fault before it.
    known: Vec<String>,
    reassociates: bool,
    /// Whether code that is not modelled rules out a verdict of legal, so that only a fault can change anything.
    is_blocked: bool,
    /// What the user has stated of the arrays that the root leaves alone.
    tables: Vec<(Rc<Pointer>, Table)>,
}

/// A root, what was found in it, and the result of the work unless that was cut short.
pub type Judged<T> = (FrameId, Outcome, Option<T>);

/// Walks a function and applies `work` to the frames that `is_root` picks, until the wraps that it meets are modelled.
pub fn each_root<T>(
    file: File,
    function: &Function,
    (choices, learnt): (&mut Choices, &mut Learnt),
    solver: &mut Solver,
    is_root: &dyn Fn(&Trace, FrameId) -> bool,
    work: &mut dyn FnMut(&mut Judge) -> Result<T, Stop>,
    finish: &mut dyn FnMut(&Trace, Vec<Judged<T>>),
) {
    for round in 1.. {
        let mut trace = solver.question(|solver| flow::trace(file, function, choices, learnt, solver));
        let (mut results, mut wrapping) = (Vec::new(), Vec::new());
        let mut variables = std::mem::take(&mut trace.variables);
        for root in (0..trace.frames.len()).filter(|id| trace.refusal.is_none() && is_root(&trace, *id)) {
            let (span, variables) = (trace.frames[root].span, &mut variables);
            results.push(solver.question(|solver| {
                let (outcome, relied, rows, long, refuted, unstated) = Default::default();
                let mut judge = Judge {
                    file,
                    function,
                    trace: &trace,
                    variables,
                    solver,
                    root,
                    outcome,
                    relied,
                    rows,
                    long,
                    stated: Vec::new(),
                    refuted,
                    unstated,
                    is_trial: false,
                    known: Vec::new(),
                    is_blocked: false,
                    reassociates: choices.reassociates,
                    tables: Vec::new(),
                };
                let result = judge.prepare().and_then(|()| work(&mut judge));
                match result.and_then(|result| Ok((result, judge.wraps()?))) {
                    Ok((result, wraps)) => {
                        // Nothing that was found under a false assumption counts.
                        if let Some(wrap) = wraps.first() {
                            judge.outcome = Outcome {
                                obstacles: vec![Refusal::new(*wrap, "this may wrap round")],
                                ..Outcome::default()
                            };
                        }
                        let result = wraps.is_empty().then_some(result);
                        wrapping.extend(wraps);
                        (root, judge.outcome, result)
                    }
                    Err(stop) => {
                        judge.outcome.obstacles.insert(0, Refusal::stopped(span, stop));
                        (root, judge.outcome, None)
                    }
                }
            }));
        }
        if wrapping.is_empty() || round == MAX_ROUNDS {
            return finish(&trace, results);
        }
        drop(trace);
        choices.wrapping.extend(wrapping.iter().map(|span| (span.first, span.last)));
    }
}

/// Whether a frame is judged as a whole. One in a callee is judged with that function.
pub fn is_root(trace: &Trace, id: FrameId) -> bool {
    let (frame, mut around) = (&trace.frames[id], trace.around(Some(id)));
    (frame.is_team()
        || frame.nest().is_some_and(|nest| !nest.is_shared)
        || matches!(frame.kind, FrameKind::Device { .. }))
        && frame.call == 0
        && !around.any(|outer| matches!(trace.frames[outer].kind, FrameKind::Unmodelled(_)))
}

impl<'j> Judge<'j, '_> {
    /// Takes in what holds for any question: the obstacles, and the user's conditions.
    fn prepare(&mut self) -> Result<(), Stop> {
        let (trace, root) = (self.trace, self.root);
        let snags = trace.snags.iter().filter(|snag| trace.holds(self.root, snag.frame));
        self.outcome.obstacles.extend(snags.map(|snag| snag.refusal.clone()));
        self.is_blocked = !self.outcome.obstacles.is_empty();
        for (_, claim) in trace.claims.iter().filter(|(frame, _)| trace.holds(root, *frame)) {
            self.assume(claim);
        }
        let is_kept = |(array, _): &&(Rc<Pointer>, Table)| {
            let mut accesses = trace.accesses[trace.frames[root].accesses()].iter();
            !accesses.any(|it| it.is_write && trace.memory.kinship(it.place.base, array.base).may_overlap())
        };
        for frame in &trace.frames[self.root..trace.frames[self.root].end.frames] {
            self.relied.extend(&frame.needs);
            self.tables.extend(frame.tables.iter().filter(is_kept).cloned());
            let (way, assumed) = (trace.formula(frame.guard, 0), frame.assumed.iter().map(|it| it.1.clone()));
            if !frame.assumed.is_empty()
                && self.is_possible(way.clone())?
                && !self.is_possible(way.and(Formula::all(assumed)))?
            {
                self.outcome
                    .obstacles
                    .push(Refusal::new(frame.span, "it cannot be reached under the assumed conditions"));
            }
        }
        Ok(())
    }

    /// Asks every question of the root.
    pub fn judge(&mut self) -> Result<(), Stop> {
        let (trace, root) = (self.trace, self.root);
        let is_bound = |id: &FrameId| *id == root || (trace.frames[*id].shares_work() && trace.binds(*id, root));
        let constructs = Vec::from_iter((root..trace.frames[root].end.frames).filter(is_bound));
        self.outcome.claims_only_races = self.depends_on_team();
        for frame in constructs.iter().copied() {
            self.reductions(frame)?;
            self.originals_in_reach(frame);
        }
        self.private_reads(&constructs)?;
        match &trace.frames[root].kind {
            FrameKind::Team { .. } => self.races()?,
            FrameKind::Device { maps, is_data, .. } => maps.iter().try_for_each(|map| self.map(map, *is_data))?,
            _ => {}
        }
        for frame in constructs {
            if let Some(nest) = trace.frames[frame].nest() {
                self.linear_steps(frame)?;
                self.outcome.obstacles.extend(self.waits(frame, nest).err());
                self.lanes(frame, nest)?;
                self.reordering(frame, nest)?;
            }
            self.lost_values(frame)?;
            self.without_last_iteration(frame)?;
        }
        self.equal_pointers()
    }

    /// What wraps round. That matters to no verdict where all is undecided in any case.
    fn wraps(&mut self) -> Result<Vec<Span>, Stop> {
        let is_moot = self.is_blocked && self.outcome.problems.iter().all(|problem| problem.evidence.is_none());
        if is_moot { Ok(Vec::new()) } else { self.settle_wraps() }
    }

    fn quote(&self, span: Span) -> String {
        self.file.text.quote(span)
    }

    fn assume(&mut self, text: impl Into<String>) {
        let text = text.into();
        if !self.outcome.assumptions.contains(&text) {
            self.outcome.assumptions.push(text);
        }
    }

    /// Whether two bases may share memory. Where that is only assumed not to be so, the verdict will say it.
    fn may_overlap(&mut self, a: BaseId, b: BaseId) -> bool {
        let kinship = self.trace.memory.kinship(a, b);
        if kinship == Kinship::Unrelated {
            self.assume("different pointers do not overlap");
        }
        kinship.may_overlap()
    }

    /// The accesses in a range, by their bases, in the order of the first to each.
    pub fn by_base(&self, accesses: impl Iterator<Item = usize>) -> Vec<(BaseId, Vec<usize>)> {
        let (mut groups, mut places) = (Vec::<(BaseId, Vec<usize>)>::new(), FxHashMap::default());
        for at in accesses {
            let base = self.trace.accesses[at].place.base;
            let place = *places.entry(base).or_insert(groups.len());
            groups.extend((place == groups.len()).then(|| (base, Vec::new())));
            groups[place].1.push(at);
        }
        groups
    }

    /// The pairs among some accesses that may conflict between two instances, the earlier in the source first.
    fn conflicts(&mut self, accesses: impl Iterator<Item = usize>, split: Split) -> Vec<[usize; 2]> {
        let (trace, groups, mut pairs) = (self.trace, self.by_base(accesses), Vec::new());
        let is_write = |at: &usize| trace.accesses[*at].is_write;
        for (base, own) in &groups {
            let writes = Vec::from_iter(own.iter().copied().filter(is_write));
            let is_private = trace.memory.is_object(*base)
                && split.copies(self.variables[trace.accesses[own[0]].place.version].scope);
            for (other, theirs) in groups.iter().filter(|_| !writes.is_empty()) {
                if (is_private && other == base) || !self.may_overlap(*base, *other) {
                    continue;
                } else if pairs.len() + writes.len() * theirs.len() > MAX_PAIRS {
                    let cause =
                        format!("it has more than {MAX_PAIRS} pairs of accesses that may conflict, which is the limit");
                    self.outcome.obstacles.push(Refusal::new(trace.frames[self.root].span, cause));
                    return Vec::new();
                }
                let all = writes.iter().flat_map(|write| theirs.iter().map(move |at| (*write, *at)));
                pairs.extend(all.filter(|(write, at)| write <= at || !is_write(at)).map(|(a, b)| [a.min(b), a.max(b)]));
            }
        }
        // A read and a write tell more than two writes do.
        pairs.sort_by_cached_key(|[a, b]| usize::from(is_write(a) && is_write(b)) * trace.accesses.len() + b);
        pairs
    }

    /// The keys of the branch of a loop construct whose body holds an access.
    fn branch(&self, nest: FrameId, access: &Access) -> Option<(usize, &'j Keys)> {
        let trace = self.trace;
        let is_head = trace.head_of(access) == Some(nest);
        let mut branches = trace.frames[nest].nest()?.branches.iter().enumerate();
        branches.find(|(_, keys)| !is_head && keys.levels.last().is_some_and(|level| trace.holds(*level, access.frame)))
    }

    /// The accesses in the bodies of a loop construct, leaving out those to its counters.
    fn in_bodies(&self, nest: FrameId) -> Vec<usize> {
        let is_plain =
            |access: &Access| self.branch(nest, access).is_some() && !self.is_counter(nest, access.place.base);
        self.trace.frames[nest].accesses().filter(|at| is_plain(&self.trace.accesses[*at])).collect()
    }

    fn is_counter(&self, nest: FrameId, base: BaseId) -> bool {
        let mut levels =
            self.trace.frames[nest].nest().into_iter().flat_map(|it| &it.branches).flat_map(|keys| &keys.levels);
        levels.any(|id| self.trace.frames[*id].level().is_some_and(|level| level.counter == Some(base)))
    }

    /// The construct of the root that gives an access to one thread or lane at a time. `None` means every thread.
    fn unit(&self, access: &Access) -> Option<FrameId> {
        let trace = self.trace;
        let deals = |id: &FrameId| match &trace.frames[*id].kind {
            FrameKind::Nest(nest) => (nest.is_shared || *id == self.root) && self.branch(*id, access).is_some(),
            FrameKind::Sections => false,
            _ => trace.frames[*id].shares_work(),
        };
        let is_bound = |id: &FrameId| *id == self.root || trace.binds(*id, self.root);
        trace.around(access.frame).take_while(|id| *id >= self.root).filter(is_bound).find(deals)
    }

    /// The first token of the construct that answers for what happens in a unit.
    fn owner(&self, unit: Option<FrameId>) -> usize {
        let frame = &self.trace.frames[unit.unwrap_or(self.root)];
        let is_section = matches!(frame.kind, FrameKind::Section);
        frame.parent.filter(|_| is_section).map_or(frame, |parent| &self.trace.frames[parent]).span.first
    }

    fn reads(&self, range: Range<usize>, base: BaseId) -> Vec<usize> {
        range.filter(|at| self.trace.accesses[*at].place.base == base && !self.trace.accesses[*at].is_write).collect()
    }

    fn is_per_thread(&self, base: BaseId) -> bool {
        self.trace.memory.symbol(base).is_some_and(|id| self.file.unit.symbols[id].is_per_thread)
    }

    fn problem(&mut self, owner: usize, base: BaseId) -> Option<&mut Problem> {
        self.problem_like(owner, base, Rule::Race)
    }

    /// A base has one problem, and one more for `schedule`, which must not hide a race that no schedule removes.
    fn problem_like(&mut self, owner: usize, base: BaseId, rule: Rule) -> Option<&mut Problem> {
        let key = (owner, &self.trace.memory[base].name, self.trace.memory.symbol(base), rule == Rule::Schedule);
        self.outcome.problems.iter_mut().find(|it| (it.owner, &it.name, it.symbol, it.rule == Rule::Schedule) == key)
    }

    /// Whether a fault has been shown for a base, and whether there is no more to learn about it.
    fn progress(&mut self, owner: usize, base: BaseId) -> (bool, bool) {
        let is_scalar = self.trace.memory.symbol(base).is_some_and(|id| self.file.unit.symbols[id].ty.is_scalar());
        let (is_enough, is_trial) = (is_scalar || self.is_trial, self.is_trial);
        if is_trial && self.known.contains(&self.trace.memory[base].name) && self.problem(owner, base).is_some() {
            return (true, true);
        }
        let known = self.problem(owner, base).filter(|problem| problem.evidence.is_some());
        (known.is_some(), known.is_some_and(|problem| is_enough || problem.failures.len() >= MAX_FAILURES))
    }

    /// Records what a question found. `message` says what goes wrong; a doubt makes a "may" of it.
    fn record(&mut self, owner: usize, rule: Rule, access: &Access, answer: Answer<Evidence>, message: [&str; 2]) {
        let (evidence, message, failure) = match answer {
            Answer::No => return,
            Answer::Maybe(why, failure) => (None, format!("{}, but {why}", message[1]), failure),
            Answer::Yes(evidence, failure) => (Some(evidence), message[0].to_owned(), failure),
        };
        let (base, span) = (access.place.base, access.span);
        let (name, symbol) = (self.trace.memory[base].name.clone(), self.trace.memory.symbol(base));
        let indices = access.place.indices().flat_map(omega::Term::variables).collect();
        let mut new = Problem { owner, rule, name, symbol, span, message, evidence, failures: vec![failure], indices };
        match self.problem_like(owner, base, rule) {
            Some(known) => {
                if known.evidence.is_none() && new.evidence.is_some() {
                    std::mem::swap(known, &mut new);
                }
                known.failures.extend(new.failures.into_iter().filter(|it| *it != false.into()));
                known.failures.truncate(MAX_FAILURES);
            }
            None => self.outcome.problems.push(new),
        }
    }

    /// Finds what a reader of the verdict will want beside it: models to draw, and conditions to try.
    pub fn illustrate(&mut self) -> Result<(), Stop> {
        if self.outcome.problems.is_empty() && self.outcome.obstacles.is_empty() {
            let frames = self.root..self.trace.frames[self.root].end.frames;
            for frame in
                frames.filter(|id| *id == self.root || self.trace.frames[*id].shares_work()).collect::<Vec<_>>()
            {
                let model = self
                    .model(frame)?
                    .map(|(program, schedule)| (self.trace.frames[frame].span.first, program, schedule));
                self.outcome.models.extend(model);
            }
        }
        let (mut updates, mut stored) = (Vec::new(), FxHashSet::default());
        for access in self.trace.accesses[self.trace.frames[self.root].accesses()].iter().filter(|it| it.is_write) {
            let Some(symbol) = self.trace.memory.symbol(access.place.base) else { continue };
            match access.update {
                Some(Update::By(reducer)) => updates.push((symbol, reducer, self.unit(access))),
                Some(Update::Store(_)) => drop(stored.insert((symbol, self.unit(access)))),
                Some(Update::Doubtful) | None => {}
            }
        }
        // A loop that also assigns the variable is no reduction of it.
        updates.retain(|(symbol, _, unit)| !stored.contains(&(*symbol, *unit)));
        self.outcome.updates.extend(updates.into_iter().map(|(symbol, reducer, _)| (symbol, reducer)));
        self.find_conditions()
    }
}
