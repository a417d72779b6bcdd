//! What is known at a point: the conditions on the way there, and the value of each scalar variable.
//!
//! After `if (n > 0) k = 1; else k = 2;` the two states merge, and `k` is "1 where `n > 0`, else 2". What may have
//! changed in a way that is not followed is *forgotten*: it gets a new variable.

use super::Walk;
use super::aliases::Holder;
use super::memory::{BaseId, Extent, Key, Pointer, Site, Step};
use super::trace::{Condition, Frame, FrameId, FrameKind, Guard, Needs, Snag};
use super::variables::{Role, Scope};
use crate::c::ir::{Refusal, Span, Storage, Type};
use omega::{Formula, Term, Var};
use rustc_hash::FxHashMap;
use rustc_hash::FxHashSet;
use std::rc::Rc;

/// The most conditions on the way to a statement.
const MAX_CONDITIONS: usize = 256;

/// A term with more parts than this gets a variable, so that chains of them stay shallow.
const LARGE_TERM: usize = 256;

/// An integer, or a name for a value of another type.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Number {
    pub term: Term,
    pub needs: Needs,
}

impl<T: Into<Term>> From<T> for Number {
    fn from(term: T) -> Number {
        Number { term: term.into(), needs: Needs::new() }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Truth {
    pub formula: Formula,
    pub needs: Needs,
}

impl From<Formula> for Truth {
    fn from(formula: Formula) -> Truth {
        Truth { formula, needs: Needs::new() }
    }
}

impl Truth {
    pub fn negated(&self) -> Truth {
        Truth { formula: !self.formula.clone(), needs: self.needs.clone() }
    }
}

pub fn union(first: &Needs, second: &Needs) -> Needs {
    let mut all = [&first[..], second].concat();
    all.sort_unstable();
    all.dedup();
    all
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Number(Number),
    Pointer(Rc<Pointer>),
}

impl Value {
    /// An integer, or the position of a pointer into an array.
    pub fn position(&self) -> Option<Number> {
        match self {
            Value::Number(number) => Some(number.clone()),
            Value::Pointer(pointer) => Some(Number { term: pointer.position()?.clone(), needs: pointer.needs.clone() }),
        }
    }

    /// The value with another [position](Value::position).
    pub fn at(&self, Number { term, needs }: Number) -> Value {
        match self {
            Value::Number(_) => Value::Number(Number { term, needs }),
            Value::Pointer(pointer) => {
                Value::Pointer(Pointer { needs: union(&needs, &pointer.needs), ..pointer.at(term) }.into())
            }
        }
    }

    /// How far it is past another integer, or past another pointer into the same array.
    pub fn distance(&self, other: &Value) -> Option<Term> {
        match (self, other) {
            (Value::Number(a), Value::Number(b)) => Some(&a.term - &b.term),
            (Value::Pointer(a), Value::Pointer(b)) => a.distance(b),
            _ => None,
        }
    }

    pub fn variables(&self) -> Vec<Var> {
        match self {
            Value::Number(number) => number.term.variables(),
            Value::Pointer(pointer) => pointer.indices().flat_map(Term::variables).chain([pointer.version]).collect(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct State {
    pub guard: Guard,
    pub is_dead: bool,
    /// The latest point on the way here at which the guard lost track: a label that later code jumps back to, or where ways
    /// from different such points meet. Each has a number of its own, and 0 is the function's start.
    pub comeback: usize,
    pub values: FxHashMap<BaseId, Rc<Value>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Change {
    Base(BaseId),
    /// All memory that a pointer could reach.
    Exposed,
}

/// When memory last changed. Two loads of a place with the same stamp give the same value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp {
    pub serial: usize,
    pub frame: Option<FrameId>,
}

/// What earlier walks found in a loop or a construct.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    pub changes: FxHashSet<Change>,
    /// The variables that end an iteration with different values in different threads.
    pub divergent: FxHashSet<BaseId>,
    /// Whether different threads may run different iterations.
    pub is_divergent: bool,
    pub leaves_early: bool,
    pub changes_counter: bool,
    /// The pointers that an iteration may leave in another array.
    pub rebased: FxHashSet<BaseId>,
}

impl Walk<'_, '_> {
    pub(super) fn frame(&self) -> Option<FrameId> {
        self.open.last().copied()
    }

    pub(super) fn team(&self) -> Option<FrameId> {
        self.trace.team(self.frame())
    }

    /// The outermost construct or scop that is open.
    pub(super) fn outermost(&self) -> Option<FrameId> {
        self.open
            .iter()
            .copied()
            .find(|id| !matches!(self.trace.frames[*id].kind, FrameKind::Loop(_) | FrameKind::Assume))
    }

    /// Whether this is in a construct of OpenMP's.
    pub(super) fn is_in_construct(&self) -> bool {
        let is_plain = |id: &FrameId| {
            matches!(self.trace.frames[*id].kind, FrameKind::Loop(_) | FrameKind::Assume | FrameKind::Scop)
        };
        !self.open.iter().all(is_plain)
    }

    /// The scope of a value that may differ each time that this point is reached, by any thread.
    pub(super) fn here(&self) -> Scope {
        let repeats = |id: &FrameId| matches!(self.trace.frames[*id].kind, FrameKind::Loop(_) | FrameKind::Nest(_));
        Scope { frame: self.open.iter().copied().rfind(repeats), team: self.team() }
    }

    /// As [`Walk::here`], or for a value that the threads of the innermost team agree on.
    pub(super) fn here_for(&self, is_divergent: bool) -> Scope {
        let outer = || self.trace.team(self.trace.frames[self.team()?].parent);
        Scope { team: if is_divergent { self.team() } else { outer() }, ..self.here() }
    }

    pub(super) fn is_divergent(&self, vars: Vec<Var>) -> bool {
        self.team().is_some() && self.trace.variables.scope(vars).team >= self.team()
    }

    pub(super) fn enter(&mut self, kind: FrameKind, span: Span) -> FrameId {
        let (start, parent, guard) = (self.trace.mark(), self.frame(), self.state.guard);
        let ((copies, needs, assumed, tables, values), call, end) = (Default::default(), self.activation.call, start);
        self.trace.frames.push(Frame {
            parent,
            kind,
            span,
            call,
            guard,
            start,
            end,
            copies,
            needs,
            assumed,
            tables,
            values,
        });
        self.open.push(start.frames);
        start.frames
    }

    pub(super) fn leave(&mut self, frame: FrameId) {
        self.open.pop();
        self.trace.frames[frame].end = self.trace.mark();
    }

    pub(super) fn key(&self, frame: FrameId) -> Site {
        let it = &self.trace.frames[frame];
        (it.span.first, self.trace.around(Some(frame)).count(), it.call)
    }

    pub(super) fn summary(&self, frame: FrameId) -> Summary {
        self.learnt.summaries.get(&self.key(frame)).cloned().unwrap_or_default()
    }

    /// Adds to a frame's summary. It only ever grows, so the walks come to an end.
    pub(super) fn learn(&mut self, frame: FrameId, found: Summary) {
        let key = self.key(frame);
        let known = self.learnt.summaries.entry(key).or_default();
        let before = known.clone();
        known.changes.extend(found.changes);
        known.divergent.extend(found.divergent);
        known.rebased.extend(found.rebased);
        known.is_divergent |= found.is_divergent;
        known.leaves_early |= found.leaves_early;
        known.changes_counter |= found.changes_counter;
        self.has_learnt |= *known != before;
    }

    /// Whether an earlier walk found that a frame may change a base.
    pub(super) fn changes(&self, frame: FrameId, base: BaseId) -> bool {
        self.learnt.summaries.get(&self.key(frame)).is_some_and(|summary| self.is_among(base, &summary.changes))
    }

    fn is_among(&self, base: BaseId, changes: &FxHashSet<Change>) -> bool {
        match self.trace.memory.is_exposed(base) {
            true => changes.iter().any(|change| self.affects(*change, base)),
            false => changes.contains(&Change::Base(base)),
        }
    }

    fn affects(&self, change: Change, base: BaseId) -> bool {
        match change {
            Change::Base(changed) => self.trace.memory.kinship(changed, base).may_overlap(),
            Change::Exposed => self.trace.memory.is_exposed(base) && !self.is_constant(base),
        }
    }

    /// Notes an obstacle to the constructs around this place. A wild one may also touch any memory.
    pub(super) fn snag(&mut self, span: Span, cause: impl Into<String>, is_wild: bool) {
        if !self.state.is_dead {
            let (refusal, position) = (Refusal::new(span, cause), self.trace.accesses.len());
            self.trace.snags.push(Snag { refusal, frame: self.frame(), position, is_wild });
        }
    }

    /// Goes on only where a condition holds.
    pub(super) fn require(&mut self, Truth { formula, needs }: Truth, is_range: bool) {
        // A constant that relies on something may be wrong, and must stay in sight.
        if let (Formula::Const(holds), []) = (&formula, &needs[..]) {
            self.state.is_dead |= !holds;
            return;
        }
        let parent = self.state.guard;
        let depth = parent.map_or(0, |at| self.trace.conditions[at].depth) + 1;
        if depth > MAX_CONDITIONS {
            let cause = format!("it has code under more than {MAX_CONDITIONS} conditions, which is the limit");
            return self.refuse(Span::at(self.function.body.span.first), cause);
        }
        self.trace.conditions.push(Condition { parent, depth, formula, needs, is_range });
        self.state.guard = Some(self.trace.conditions.len() - 1);
    }

    /// Walks `arm` where the test holds and again, with `false`, where it does not.
    pub(super) fn fork<T>(&mut self, test: &Truth, mut arm: impl FnMut(&mut Self, bool) -> T) -> [T; 2] {
        let before = self.state.clone();
        self.require(test.clone(), false);
        let then = arm(self, true);
        let taken = std::mem::replace(&mut self.state, before);
        self.require(test.negated(), false);
        let otherwise = arm(self, false);
        self.merge(taken);
        [then, otherwise]
    }

    /// Joins another way to this point. The two have parted at a condition, which tells which was taken, unless one can
    /// also be entered by a jump back.
    pub(super) fn merge(&mut self, other: State) {
        if other.is_dead {
            return;
        } else if self.state.is_dead {
            self.state = other;
            return;
        }
        let shared = self.trace.chain(other.guard).find(|at| self.trace.chain(self.state.guard).any(|own| own == *at));
        let first = shared.map_or(0, |at| at + 1);
        let [theirs, ours] = [other.guard, self.state.guard].map(|guard| {
            let own = self.trace.chain(guard).take_while(|at| *at >= first);
            let needs = own.fold(Needs::new(), |needs, at| union(&needs, &self.trace.conditions[at].needs));
            Truth { formula: self.trace.formula(guard, first), needs }
        });
        self.state.values.retain(|cell, _| other.values.contains_key(cell));
        let mut differing = Vec::from_iter(
            self.state
                .values
                .iter()
                .filter(|(cell, value)| other.values[*cell] != **value)
                .map(|(cell, value)| (*cell, value.clone())),
        );
        differing.sort_by_cached_key(|(cell, _)| *cell);
        let mut is_theirs = theirs.clone();
        if other.comeback != self.state.comeback {
            let way = self.trace.variables.add("the way taken".into(), Role::Opaque, self.here(), None);
            self.comebacks += 1;
            (is_theirs, self.state.comeback) = (way.at_least(0).into(), self.comebacks);
        }
        for (cell, value) in differing {
            let chosen = self.select(&is_theirs, &other.values[&cell], &value);
            let chosen = chosen.or_else(|| self.either(&is_theirs, &other.values[&cell], &value));
            let chosen = chosen.unwrap_or_else(|| self.unknown_in(cell, Role::Opaque, self.here()));
            self.state.values.insert(cell, chosen.into());
        }
        self.state.guard = shared;
        if theirs.formula != !ours.formula.clone() && ours.formula != !theirs.formula.clone() {
            self.require(
                Truth { needs: union(&theirs.needs, &ours.needs), formula: theirs.formula.or(ours.formula) },
                false,
            );
        }
    }

    /// One value where the test holds, and the other elsewhere. `None` for pointers that differ in more than subscripts.
    pub(super) fn select(&mut self, test: &Truth, then: &Value, otherwise: &Value) -> Option<Value> {
        let needs = |a: &Needs, b: &Needs| union(&test.needs, &union(a, b));
        match (then, otherwise) {
            (Value::Number(a), Value::Number(b)) => {
                let term = self.select_term(&test.formula, &a.term, &b.term);
                Some(Value::Number(Number { term, needs: needs(&a.needs, &b.needs) }))
            }
            (Value::Pointer(a), Value::Pointer(b))
                if (a.base, a.version, &a.shape, a.path.len()) == (b.base, b.version, &b.shape, b.path.len()) =>
            {
                let steps = a.path.iter().zip(&b.path).map(|steps| match steps {
                    (Step::Index(x, extent), Step::Index(y, other)) if extent == other => {
                        Some(Step::Index(self.select_term(&test.formula, x, y), extent.clone()))
                    }
                    (x, y) => (x == y).then(|| x.clone()),
                });
                let path = steps.collect::<Option<_>>()?;
                Some(Value::Pointer(Pointer { path, needs: needs(&a.needs, &b.needs), ..(**a).clone() }.into()))
            }
            _ => None,
        }
    }

    /// A pointer that is one of two, at a place that is not followed.
    pub(super) fn either(&mut self, test: &Truth, then: &Value, otherwise: &Value) -> Option<Value> {
        let (Value::Pointer(a), Value::Pointer(b)) = (then, otherwise) else { return None };
        let scope =
            self.trace.variables.scope([test.formula.variables(), then.variables(), otherwise.variables()].concat());
        let is_null = |it: &Pointer| matches!(self.trace.memory[it.base].key, Key::Result(..));
        let named = if is_null(a) { b } else { a };
        let name = self.trace.memory[named.base].name.clone();
        let base = self.trace.memory.base(Key::Either(a.base.min(b.base), a.base.max(b.base)), &name, Vec::new(), None);
        let version = self.trace.variables.add(name, Role::Opaque, scope, None);
        let path = vec![Step::Index(Term::ZERO, Extent::Open)];
        Some(Value::Pointer(Pointer { path, ..Pointer::whole(base, version, named.shape.clone()) }.into()))
    }

    fn select_term(&mut self, test: &Formula, then: &Term, otherwise: &Term) -> Term {
        let exceeds = |a: &Term, b: &Term| *test == a.at_least(b) || *test == a.greater_than(b);
        let term = match test {
            Formula::Ge(_) if exceeds(then, otherwise) => then.clone().max(otherwise),
            Formula::Ge(_) if exceeds(otherwise, then) => then.clone().min(otherwise),
            _ => Term::select(test.clone(), then, otherwise),
        };
        self.small(term)
    }

    pub(super) fn small(&mut self, term: Term) -> Term {
        if term.size() > LARGE_TERM { self.trace.variables.define(term).into() } else { term }
    }

    /// A new value of a type. If it is a pointer, it leads into the base with this key.
    pub(super) fn unknown(
        &mut self,
        name: &str,
        ty: &Type,
        role: Role,
        scope: Scope,
        (key, origins): (Key, Vec<Holder>),
    ) -> Value {
        let version = self.trace.variables.add(name.into(), role, scope, ty.integer());
        let Some(pointee) = ty.pointee() else { return Value::Number(version.into()) };
        let (base, shape) = (self.trace.memory.base(key, name, origins, None), self.shape(pointee));
        Value::Pointer(
            Pointer { base, version, path: vec![Step::Index(Term::ZERO, Extent::Open)], shape, needs: Needs::new() }
                .into(),
        )
    }

    /// A new value for a variable.
    pub(super) fn unknown_in(&mut self, cell: BaseId, role: Role, scope: Scope) -> Value {
        let id = self.trace.memory.symbol(cell).unwrap_or_default();
        let symbol = &self.file.unit.symbols[id];
        self.unknown(&symbol.name, &symbol.ty, role, scope, (Key::Held(id), vec![Holder::Variable(id)]))
    }

    fn is_constant(&self, base: BaseId) -> bool {
        let symbol = self.trace.memory.symbol(base).map(|id| &self.file.unit.symbols[id]);
        symbol.is_some_and(|it| (it.ty.is_const && it.ty.special.is_none()) || it.storage == Storage::Length)
    }

    /// Notes that memory has changed here, so that no earlier load stands for a later one.
    pub(super) fn stamp(&mut self, change: Change) {
        self.changes.push(change);
        self.serial += 1;
        self.stamps.insert(change, Stamp { serial: self.serial, frame: self.here().frame });
    }

    pub(super) fn latest_stamp(&self, base: BaseId) -> Stamp {
        if !self.trace.memory.is_exposed(base) {
            return self.stamps.get(&Change::Base(base)).copied().unwrap_or_default();
        }
        let stamps = self.stamps.iter().filter(|(change, _)| self.affects(**change, base));
        stamps.map(|(_, stamp)| *stamp).max().unwrap_or_default()
    }

    /// Forgets all that some changes may touch. `new` gives each variable its value, from the one that it had.
    pub(super) fn forget_with(
        &mut self,
        changes: &FxHashSet<Change>,
        mut new: impl FnMut(&mut Self, BaseId, &Value) -> Value,
    ) {
        if self.state.is_dead {
            return;
        }
        let is_changed = |cell: BaseId| self.is_among(cell, changes);
        let mut cells = Vec::from_iter(
            self.state.values.iter().filter(|(cell, _)| is_changed(**cell)).map(|(cell, old)| (*cell, old.clone())),
        );
        cells.sort_by_cached_key(|(cell, _)| *cell);
        changes.iter().for_each(|change| self.stamp(*change));
        for (cell, old) in cells {
            let value = new(self, cell, &old);
            self.state.values.insert(cell, value.into());
            self.stamp(Change::Base(cell));
        }
    }

    pub(super) fn forget(&mut self, changes: &FxHashSet<Change>, role: Role, scope: Scope) {
        self.forget_with(changes, |this, cell, _| this.unknown_in(cell, role.clone(), scope));
    }

    /// The changes since the list had this length.
    pub(super) fn changes_since(&self, start: usize) -> FxHashSet<Change> {
        self.changes[start..].iter().copied().collect()
    }
}
