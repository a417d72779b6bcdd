//! Runs a function on symbols, and lists every access with its place, its conditions and the constructs around it.
//!
//! For `int k = n / 2; for (int i = 0; i < k; i++) a[i + k] = 0;` the [`Trace`] has one write, to element
//! `i + n / 2` of what `a` pointed to on entry, under `0 <= i < n / 2`. Nothing is solved here. A loop's body is
//! walked once, with a new variable for whatever the loop changes; which things those are is learnt by walking the
//! function again until the lists stop growing.

mod aliases;
mod arithmetic;
mod calls;
mod construct;
mod expression;
mod loops;
mod memory;
mod nest;
mod order;
mod sharing;
mod state;
mod statement;
mod trace;
mod update;
mod variables;

pub use aliases::Aliases;
pub use memory::{BaseId, Extent, Kinship, Pointer, Step};
pub use order::{Keys, Numbered};
pub use trace::{Access, Barrier, Copy, Equality, FrameId, FrameKind, Guard, Mark, Nest, Origin, Snag, Trace, Update};
pub use variables::{Role, Scope, Variables, multiply};

use super::ir::{Directive, Expr, Function, Node, Reducer, Refusal, Span, SymbolId, Text, Unit};
use memory::Memory;
use rustc_hash::{FxHashMap, FxHashSet};
use state::{Change, Stamp, State, Summary, Value};
use statement::{Exit, Jump, Target};
use std::rc::Rc;

/// Each walk can only add to what loops are known to change. A function that needs more is refused.
const MAX_WALKS: usize = 24;

/// A file, with what is known of it as a whole.
#[derive(Clone, Copy)]
pub struct File<'u> {
    pub unit: &'u Unit,
    pub aliases: &'u Aliases<'u>,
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
}

struct Walk<'u, 'c> {
    file: File<'u>,
    choices: &'u Choices,
    function: &'u Function,
    trace: Trace<'u>,
    /// What each loop and construct changes, by its first token and its depth.
    summaries: &'c mut FxHashMap<(usize, usize), Summary>,
    /// Whether this walk has added to the summaries.
    has_learnt: bool,
    state: State,
    /// The place that each name stands for here. Clauses change it.
    bindings: FxHashMap<SymbolId, Rc<Pointer>>,
    /// For each variable, the innermost team whose threads each have their own.
    owners: FxHashMap<BaseId, Option<FrameId>>,
    open: Vec<FrameId>,
    changes: Vec<Change>,
    stamps: FxHashMap<Change, Stamp>,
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
    statement: usize,
}

/// The trace of one function.
pub fn trace<'u>(file: File<'u>, function: &'u Function, choices: &'u Choices) -> Trace<'u> {
    let (mut memory, mut summaries) = (Memory::new(file.aliases), FxHashMap::default());
    for walks in 1.. {
        let mut walk = Walk {
            file,
            choices,
            function,
            trace: Trace::new(memory, function.refusal.clone()),
            summaries: &mut summaries,
            has_learnt: false,
            state: State::default(),
            bindings: FxHashMap::default(),
            owners: FxHashMap::default(),
            open: Vec::new(),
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
        if walk.has_learnt && walks == MAX_WALKS {
            walk.refuse(Span::at(function.body.span.first), "what its loops change is not settled within the limit");
        }
        if !walk.has_learnt || walk.trace.refusal.is_some() {
            return walk.trace;
        }
        memory = walk.trace.memory;
    }
    Trace::new(memory, function.refusal.clone())
}

impl Walk<'_, '_> {
    fn run(&mut self) {
        let (function, symbols) = (self.function, &self.file.unit.symbols);
        let named = Node::Stmt(&function.body).expressions().filter_map(Expr::variable);
        let lasting = named.filter(|symbol| symbols[*symbol].is_lasting());
        for symbol in function.parameters.iter().copied().chain(lasting) {
            self.binding(symbol);
        }
        let starts = function.parameters.iter().map(|it| self.state.values.get(&self.bindings[it].base));
        self.trace.parameters = starts.map(|value| value?.variables().pop()).collect();
        self.statement(&function.body);
        if let Some(jump) = self.jumps.first() {
            self.refuse(jump.span, "the label of this `goto` cannot be found");
        }
    }

    /// Gives up on the whole function.
    fn refuse(&mut self, span: Span, cause: impl Into<String>) {
        self.trace.refusal.get_or_insert_with(|| Refusal::new(span, cause));
        self.state.is_dead = true;
    }
}
