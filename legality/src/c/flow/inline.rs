//! Follows a call in a construct into a function of the same file.
//!
//! For `a[i] = clamp(a[i])` the body of `clamp` is walked in place, with new variables of its own. A `return` is a jump
//! to its end. Those of its variables that no pointer can reach concern no other thread, so the trace leaves them out.

use super::Walk;
use super::memory::{CallId, Pointer};
use super::state::{Change, Value};
use super::statement::{Exit, Jump};
use super::trace::{Access, Call, Snag};
use super::variables::Role;
use crate::c::ir::{Expr, Function, Integer, Label, Refusal, Span, Storage, Type, TypeKind};
use std::mem::{replace, take};
use std::rc::Rc;

/// How deep calls are followed, and how many calls and accesses a function may have before no more are.
const MAX_DEPTH: usize = 8;
const MAX_CALLS: usize = 2000;
const MAX_ACCESSES: usize = 50_000;

/// The label at the end of a function. No code can have it.
const END: &str = "return";

/// The run of a function whose `return` goes on in the trace.
#[derive(Clone, Default)]
pub struct Activation {
    pub call: CallId,
    result: Option<Rc<Pointer>>,
    /// Whether the trace leaves out the variables that no pointer can reach.
    pub is_quiet: bool,
}

impl<'u> Walk<'u, '_> {
    /// The function that a call is followed into, or else what to add to "is not followed".
    pub(super) fn followed(&self, callee: &Expr, arguments: usize) -> Result<&'u Function, String> {
        let body = callee.function().and_then(|id| self.file.callees.body(id)).filter(|_| self.outermost().is_some());
        let function = body.ok_or_else(String::new)?.function;
        let (id, symbols) = (function.symbol, &self.file.unit.symbols);
        let parameters = function.parameters.iter().filter(|it| symbols[**it].ty.kind != TypeKind::Void).count();
        let why = if matches!(symbols[id].storage, Storage::Function { is_replaceable: true, .. }) {
            "another function may stand in for it".into()
        } else if self.callers.iter().chain([&self.function]).any(|it| it.symbol == id) {
            "it is recursive".into()
        } else if self.callers.len() == MAX_DEPTH {
            format!("it is more than {MAX_DEPTH} calls deep")
        } else if self.calls == MAX_CALLS || self.trace.accesses.len() > MAX_ACCESSES {
            "the construct is too large".into()
        } else if parameters != arguments {
            "its arguments do not match its parameters".into()
        } else if let Some(cause) = function.refusal.as_ref().map(|it| &it.cause).or(self.learnt.unfollowed(id)) {
            cause.clone()
        } else {
            return Ok(function);
        };
        Err(format!(": {why}"))
    }

    /// `first` is the position of the first access that the call's arguments made.
    pub(super) fn inline(
        &mut self,
        function: &'u Function,
        arguments: &'u [Expr],
        values: Vec<Value>,
        expr: &'u Expr,
        first: usize,
    ) -> Value {
        let (file, start, first_change) = (self.file, self.trace.mark(), self.changes.len());
        let Some(body) = file.callees.body(function.symbol) else { return self.result(expr, Role::Opaque) };
        for symbol in body.lasting.iter().map(|id| (*id, &file.unit.symbols[*id])).filter(|it| !it.1.is_per_thread) {
            let base = self.binding(symbol.0).base;
            if self.trace.memory[base].original.is_some() {
                let cause =
                    format!("OpenMP does not say whether it sees the private `{}` or the original", symbol.1.name);
                self.snag(expr.span, cause, false);
            }
        }
        let barriers = self.trace.barriers.len();
        let call = self.trace.memory.call(self.activation.call, expr.span);
        let caller = replace(&mut self.activation, Activation { call, result: None, is_quiet: !body.has_directives });
        let outer = (self.atomic.take(), take(&mut self.updates), take(&mut self.old), self.statement);
        self.callers.push(replace(&mut self.function, function));
        self.calls += 1;
        for ((symbol, given), value) in function.parameters.iter().zip(arguments).zip(values) {
            let (cell, value) =
                (self.cell(*symbol, None, self.here()), self.passed(value, given, &file.unit.symbols[*symbol].ty));
            self.blank(&cell);
            self.record(cell.clone(), true, given.span);
            self.store(&cell, value);
        }
        let result = self.activate();
        self.function = self.callers.pop().unwrap_or(function);
        (self.atomic, self.updates, self.old, self.statement) = outer;
        self.activation = caller;
        self.end_lives(call, first_change);
        let has_barrier = self.trace.barriers.len() > barriers;
        let (statement, frame, body) = (self.statement, self.frame(), start.accesses..self.trace.accesses.len());
        self.trace.calls.push(Call {
            span: expr.span,
            statement,
            frame,
            first,
            body,
            variables: start.variables,
            has_barrier,
        });
        result.unwrap_or_else(|| self.result(expr, Role::Opaque))
    }

    /// An argument as its parameter holds it, if that is followed.
    fn passed(&mut self, value: Value, given: &Expr, ty: &Type) -> Option<Value> {
        match (value, given.ty.integer(), ty.integer()) {
            (pointer @ Value::Pointer(_), ..) => ty.pointee().map(|_| pointer),
            (Value::Number(number), Some(from), Some(to)) if to != Integer::BOOL => {
                Some(Value::Number(self.fit(number, Some(from), to, given.span)))
            }
            (number, ..) => (given.ty.kind == ty.kind).then_some(number),
        }
    }

    /// Walks the body of the present function, to its end. Returns its result, if that is a scalar.
    pub(super) fn activate(&mut self) -> Option<Value> {
        let (function, entry, halts) = (self.function, self.state.guard, self.halts);
        let (jumps, exits, cell) =
            (take(&mut self.jumps), take(&mut self.exits), self.cell(function.result, None, self.here()));
        self.blank(&cell);
        self.activation.result = Some(cell.clone());
        self.walled(&function.body);
        let ways = self.jumps.len() + usize::from(!self.state.is_dead);
        self.label(&Label::Named(END.into()), function.body.span);
        if let Some(jump) = replace(&mut self.jumps, jumps).first() {
            self.refuse(jump.span, "the label of this `goto` cannot be found");
        }
        // If every way through comes here, what held before holds again.
        if ways > 1 && self.exits.is_empty() && self.halts == halts {
            self.state.guard = entry;
        }
        self.exits.splice(..0, exits);
        self.state.values.get(&cell.base).map(|value| (**value).clone())
    }

    pub(super) fn return_with(&mut self, value: Option<Value>, span: Span) {
        let Some(cell) = self.activation.result.clone() else {
            self.snag(span, "a `return` may not leave a construct", false);
            return self.exit(Exit::Away);
        };
        self.store(&cell, value);
        self.jumps.push(Jump { label: END.into(), span, state: self.state.clone(), frame: self.frame() });
        self.exit(Exit::Label(END.into()));
    }

    /// Drops the variables of a call that has ended.
    fn end_lives(&mut self, call: CallId, first_change: usize) {
        let memory = &self.trace.memory;
        let is_over = |base: usize| memory[base].call == call && memory.symbol(base).is_some();
        let lasts = |change: &Change| !matches!(change, Change::Base(base) if is_over(*base));
        self.state.values.retain(|cell, _| !is_over(*cell));
        self.stamps.retain(|change, _| lasts(change));
        self.changes.extract_if(first_change.., |change| !lasts(change)).for_each(drop);
        self.bindings.retain(|_, cell| !is_over(cell.base));
    }

    /// C does not say whether the `k` in `k + bump(&k)` is read before the call. The walk took it to be.
    pub(super) fn note_unsequenced(&mut self) {
        let (trace, mut snags) = (&self.trace, Vec::new());
        let mut calls = Vec::from_iter(&trace.calls);
        calls.sort_by_key(|call| call.statement);
        for siblings in calls.chunk_by(|a, b| a.statement == b.statement) {
            let is_own = |it: &&Access| it.statement == siblings[0].statement;
            let first = siblings.iter().map(|call| call.first).min().unwrap_or_default();
            let end = siblings[siblings.len() - 1].body.end;
            let whole = first - trace.accesses[..first].iter().rev().take_while(is_own).count()
                ..end + trace.accesses[end..].iter().take_while(is_own).count();
            for call in siblings {
                let is_outer = |it: &&Access| {
                    it.is_write && (it.place.version.index() < call.variables || !trace.memory.is_object(it.place.base))
                };
                let written = Vec::from_iter(trace.accesses[call.body.clone()].iter().filter(is_outer));
                let steers = |it: &&Access| !(it.is_write && is_own(it));
                let others =
                    trace.accesses[whole.start..call.first].iter().chain(&trace.accesses[call.body.end..whole.end]);
                let meets = |it: &&Access| {
                    (call.has_barrier && trace.memory.is_exposed(it.place.base))
                        || written.iter().any(|own| trace.memory.kinship(own.place.base, it.place.base).may_overlap())
                };
                if let Some(other) = others.filter(steers).find(meets) {
                    let cause =
                        format!("it may change `{}`, which its statement also uses", self.file.text.quote(other.span));
                    let (refusal, position) = (Refusal::new(call.span, cause), call.body.start);
                    snags.push(Snag { refusal, frame: call.frame, position, is_wild: false });
                }
            }
        }
        self.trace.snags.extend(snags);
    }
}
