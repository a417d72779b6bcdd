//! Runs a function on symbols, and lists every access with its place, its conditions and the constructs around it.
//!
//! For `int k = n / 2; for (int i = 0; i < k; i++) a[i + k] = 0;` the [`Trace`] has one write, to element
//! `i + n / 2` of what `a` pointed to on entry, under `0 <= i < n / 2`. Nothing is solved here. A loop's body is
//! walked once, with a new variable for whatever the loop changes; which things those are is learnt by walking the
//! function again until the lists stop growing.

mod accesses;
mod aliases;
mod arithmetic;
mod bindings;
mod callees;
mod calls;
mod construct;
mod counters;
mod device;
mod expression;
mod induction;
mod inline;
mod loops;
mod memory;
mod nest;
mod order;
mod placement;
mod sharing;
mod state;
mod stated;
mod statement;
mod teams;
mod trace;
mod update;
mod variables;

pub use aliases::Aliases;
pub use callees::Callees;
pub use memory::{BaseId, Extent, Kinship, Pointer, Step};
pub use order::{Keys, Numbered};
pub use placement::ORPHANED;
pub use trace::{
    Access, Advance, Barrier, Copy, Equality, Frame, FrameId, FrameKind, Guard, HOST, Level, Mapped, Mark, Nest, Origin,
};
pub use trace::{Snag, TeamKind, Trace, Update};
pub use variables::{Role, Scope, Table, Variables, multiply};

use super::ir::{Directive, Expr, Function, Reducer, Refusal, Span, SymbolId, Text, Unit};
use inline::Activation;
use memory::{Bases, Memory, Site};
use omega::Solver;
use rustc_hash::{FxHashMap, FxHashSet};
use state::{Change, Number, Stamp, State, Summary, Value};
use statement::{Exit, Jump, Target};
use std::rc::Rc;

/// Each walk can only add to what loops are known to change. A function that needs more is refused.
const MAX_WALKS: usize = 24;

/// How many functions are given up one by one, before no call is followed at all.
const MAX_UNFOLLOWED: usize = 8;

/// Few parts of the code look at all variables, so this many count for one step.
const LOOKS_PER_STEP: usize = 4;

/// A file, with what is known of it as a whole.
#[derive(Clone, Copy)]
pub struct File<'u> {
    pub unit: &'u Unit,
    pub aliases: &'u Aliases<'u>,
    pub callees: &'u Callees<'u>,
    pub text: &'u dyn Text,
}

/// What a walk is told, beyond the source.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    /// Conditions on sizes, as `--assume` gives them.
    pub assumed: Vec<String>,
    /// The conversions and unsigned operations, by their tokens, that wrap round. The others are taken not to.
    pub wrapping: FxHashSet<(usize, usize)>,
    /// A directive that stands in for the one at its own span.
    pub edit: Option<Directive>,
    /// Whether OpenMP's directives are deleted.
    pub is_sequential: bool,
    /// The first orphaned construct, if every thread of a team is taken to call the function.
    pub orphan: Option<Span>,
    /// Whether a transformation may reorder updates by one operator.
    pub reassociates: bool,
}

/// What each walk leaves for the next. It stays true when a directive is edited, so a hint's trial starts from it too.
#[derive(Clone, Default)]
pub struct Learnt {
    bases: Bases,
    /// The globals and statics that the walk may meet.
    lasting: Option<Vec<SymbolId>>,
    /// What each loop and construct changes.
    summaries: FxHashMap<Site, Summary>,
    /// The functions that a walk gave up on, with why. `None` stands for all.
    unfollowed: FxHashMap<Option<SymbolId>, String>,
}

impl Learnt {
    fn unfollowed(&self, function: SymbolId) -> Option<&String> {
        self.unfollowed.get(&Some(function)).or(self.unfollowed.get(&None))
    }
}

struct Walk<'u, 'c> {
    file: File<'u>,
    choices: &'u Choices,
    function: &'u Function,
    /// The functions whose calls are being followed, from the outside in.
    callers: Vec<&'u Function>,
    activation: Activation,
    /// How many calls have been followed, and how many ways have ended the program.
    calls: usize,
    halts: usize,
    /// How many labels with names have been passed.
    labels: usize,
    /// The last number that was given to a [`State::comeback`].
    comebacks: usize,
    /// The callee in which the walk was given up.
    culprit: Option<SymbolId>,
    trace: Trace<'u>,
    learnt: &'c mut Learnt,
    /// It only lends its limits.
    solver: &'c mut Solver,
    /// Whether this walk has added to the summaries.
    has_learnt: bool,
    state: State,
    /// The place that each name stands for here. Clauses change it.
    bindings: FxHashMap<SymbolId, Rc<Pointer>>,
    /// For each variable, the innermost team whose threads each have their own.
    owners: FxHashMap<BaseId, Option<FrameId>>,
    open: Vec<FrameId>,
    /// The most threads that a team may have inside each of these frames.
    thread_limits: FxHashMap<FrameId, Number>,
    changes: Vec<Change>,
    stamps: FxHashMap<Change, Stamp>,
    serial: usize,
    /// The variables whose accesses the trace leaves out.
    quiet: FxHashSet<BaseId>,
    targets: Vec<Target<'u>>,
    jumps: Vec<Jump>,
    /// The jumps that have not landed yet, to tell whether a loop can be left early.
    exits: Vec<(Exit, Guard)>,
    /// The values of the targets of the compound assignments under way.
    old: Vec<Value>,
    /// The places in the present statement that are part of an update, and the place that it makes atomic.
    updates: Vec<(&'u Expr, Option<Reducer>)>,
    atomic: Option<&'u Expr>,
    origin: Origin,
    /// The number of the present statement, and how many there have been.
    statement: usize,
    statements: usize,
    /// How many variables its loops have looked at.
    looks: usize,
}

/// The trace of one function. All its walks count towards the solver's present question.
pub fn trace<'u>(
    file: File<'u>,
    function: &'u Function,
    choices: &'u Choices,
    learnt: &mut Learnt,
    solver: &mut Solver,
) -> Trace<'u> {
    let mut walks = 0;
    loop {
        walks += 1;
        let mut walk = Walk {
            file,
            choices,
            function,
            trace: Trace::new(Memory::new(file.aliases, learnt.bases.clone()), function.refusal.clone()),
            learnt,
            solver,
            callers: Vec::new(),
            activation: Activation::default(),
            calls: 0,
            halts: 0,
            labels: 0,
            comebacks: 0,
            culprit: None,
            serial: 0,
            quiet: FxHashSet::default(),
            statements: 0,
            looks: 0,
            has_learnt: false,
            state: State::default(),
            bindings: FxHashMap::default(),
            owners: FxHashMap::default(),
            open: Vec::new(),
            thread_limits: FxHashMap::default(),
            changes: Vec::new(),
            stamps: FxHashMap::default(),
            targets: Vec::new(),
            jumps: Vec::new(),
            exits: Vec::new(),
            old: Vec::new(),
            updates: Vec::new(),
            atomic: None,
            origin: Origin::Code,
            statement: 0,
        };
        walk.run();
        walk.learnt.bases.clone_from(&walk.trace.memory.known);
        if walk.has_learnt && walks == MAX_WALKS {
            walk.refuse(Span::at(function.body.span.first), "what its loops change is not settled within the limit");
        }
        match walk.trace.refusal.clone() {
            // A call that cannot be followed is only an obstacle to the constructs around it.
            Some(refusal) if walk.calls > 0 && refusal.stop.is_none() => {
                let culprit = walk.culprit.filter(|_| walk.learnt.unfollowed.len() < MAX_UNFOLLOWED);
                walk.learnt.unfollowed.insert(culprit, refusal.cause);
                walk.learnt.summaries.clear();
                walks = 0;
            }
            None if walk.has_learnt => {}
            _ => {
                walk.note_unsequenced();
                return walk.trace;
            }
        }
    }
}

impl Walk<'_, '_> {
    fn run(&mut self) {
        let (function, file, is_orphaned) = (self.function, self.file, self.choices.orphan.is_some());
        let lasting = self.learnt.lasting.get_or_insert_with(|| {
            let followed =
                if is_orphaned { vec![&function.body] } else { callees::constructs(&function.body).collect() };
            let theirs = followed.into_iter().flat_map(|code| file.callees.reached(code)).flat_map(|it| &it.lasting);
            callees::lasting(file.unit, &function.body).into_iter().chain(theirs.copied()).collect()
        });
        // Each must have its first value before anything can change it.
        for symbol in function.parameters.iter().copied().chain(lasting.clone()) {
            self.binding(symbol);
        }
        let starts = function.parameters.iter().map(|it| self.state.values.get(&self.bindings[it].base));
        self.trace.parameters = starts.map(|value| value?.variables().pop()).collect();
        match self.choices.orphan {
            Some(first) => self.called_by_team(first),
            None => self.statement(&function.body),
        }
        if let Some(jump) = self.jumps.first() {
            self.refuse(jump.span, "the label of this `goto` cannot be found");
        }
    }

    fn next_statement(&mut self) {
        self.statements += 1;
        self.statement = self.statements;
    }

    /// Pays for some work, and for a look at all that is known here. At a limit it gives up on the whole function.
    fn spend(&mut self, steps: usize) {
        if let Err(stop) = self.solver.spend(steps + (self.state.values.len() + self.stamps.len()) / LOOKS_PER_STEP) {
            let start = self.callers.first().unwrap_or(&self.function).body.span.first;
            self.trace.refusal.get_or_insert_with(|| Refusal::stopped(Span::at(start), stop));
            self.state.is_dead = true;
        }
    }

    /// Gives up on the whole function.
    fn refuse(&mut self, span: Span, cause: impl Into<String>) {
        if self.trace.refusal.is_none() && !self.callers.is_empty() {
            self.culprit = Some(self.function.symbol);
        }
        self.trace.refusal.get_or_insert_with(|| Refusal::new(span, cause));
        self.state.is_dead = true;
    }
}
