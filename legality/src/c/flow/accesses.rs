//! Loads and stores.
//!
//! `a[i] += k` records a read and a write of `a[i]`, and a read of `k`. The value of `k` is followed. That of `a[i]` is a
//! variable, which a later load gets too if nothing may have changed `a` in between.

use super::Walk;
use super::aliases::Holder;
use super::expression::cast;
use super::memory::{Extent, Key, Pointer, Step};
use super::state::{Change, Number, Value};
use super::trace::{Access, Update};
use super::variables::{Role, Scope};
use crate::c::ir::{Expr, ExprKind, Span, Storage, TypeKind};
use omega::Term;
use std::rc::Rc;

/// The most accesses in a function.
const MAX_ACCESSES: usize = 200_000;

impl<'u> Walk<'u, '_> {
    pub(super) fn record(&mut self, place: Rc<Pointer>, is_write: bool, span: Span) -> Option<&mut Access> {
        if self.trace.accesses.len() == MAX_ACCESSES {
            self.refuse(span, format!("the function makes more than {MAX_ACCESSES} accesses, which is the limit"));
        }
        if self.state.is_dead || self.quiet.contains(&place.base) {
            return None;
        }
        let (guard, frame, origin, statement) = (self.state.guard, self.frame(), self.origin, self.statement);
        let access = Access {
            place,
            is_write,
            span,
            guard,
            frame,
            origin,
            is_atomic: false,
            update: None,
            statement,
            value: None,
        };
        self.trace.accesses.push(access);
        self.trace.accesses.last_mut()
    }

    /// Records the access that a place in the source stands for.
    fn access(&mut self, place: &Rc<Pointer>, is_write: bool, expr: &'u Expr, value: Option<&Value>) {
        let text = || self.file.text.quote(expr.span);
        if let TypeKind::Unknown(what) = expr.ty.kind {
            self.wild(expr.span, format!("`{}` is {what}", text()), Role::Opaque);
        } else if let Some(word) = expr.ty.special {
            self.snag(expr.span, format!("`{}` is `{word}`, which is not modelled", text()), true);
            return;
        }
        let term = if let Some(Value::Number(number)) = value { Some(number.term.clone()) } else { None };
        let is_atomic = self.atomic.is_some_and(|target| target == expr);
        let update = match self.updates.iter().find(|(part, _)| std::ptr::eq(*part, expr)) {
            Some((_, reducer)) => Some(reducer.map_or(Update::Doubtful, Update::By)),
            None => term.clone().filter(|_| is_write).map(Update::Store),
        };
        if let Some(access) = self.record(place.clone(), is_write, expr.span) {
            (access.is_atomic, access.update) = (is_atomic, update);
            access.value = term.filter(|_| expr.ty.integer().is_some());
        }
    }

    pub(super) fn load(&mut self, place: &Rc<Pointer>, expr: &'u Expr) -> Value {
        let is_own = self.atomic.is_none_or(|target| target != expr) && expr.ty.special.is_none();
        let known = self.state.values.get(&place.base).filter(|_| place.is_whole() && is_own).map(|it| (**it).clone());
        if self.trace.memory.symbol(place.base).is_none_or(|id| self.file.unit.symbols[id].storage != Storage::Length) {
            self.access(place, false, expr, known.as_ref());
        }
        let value = match known {
            Some(value) => value,
            None if is_own && !place.is_vague() && expr.ty.is_scalar() => self.stored(place, expr),
            None => {
                let holder = expr.variable().map_or(Holder::Stored(self.file.aliases.slot(expr)), Holder::Variable);
                let key = Key::Result(expr.span.first, expr.span.last);
                self.unknown(&self.file.text.quote(expr.span), &expr.ty, Role::Opaque, self.here(), (key, vec![holder]))
            }
        };
        // Memory that holds pointers may be read as pointers to another type.
        match (value, expr.ty.pointee()) {
            (Value::Pointer(pointer), Some(pointee)) => Value::Pointer(cast(pointer, self.shape(pointee))),
            (value, _) => value,
        }
    }

    /// What memory holds. It is the same value for as long as nothing may have changed it.
    fn stored(&mut self, place: &Pointer, expr: &Expr) -> Value {
        let stamp = self.latest_stamp(place.base);
        let is_contended = self.open.iter().any(|id| self.trace.frames[*id].is_team() && self.changes(*id, place.base));
        let scope = Scope { frame: stamp.frame, team: self.team().filter(|_| is_contended) };
        let has_start = self
            .trace
            .memory
            .symbol(place.base)
            .is_some_and(|id| self.file.unit.symbols[id].initialiser.is_some() || self.keeps_start(id));
        let (operation, operands) = match expr.ty.pointee() {
            Some(_) => (format!("rows {} {scope:?}", stamp.serial), vec![place.version.into()]),
            None => (route(&format!("load {} {scope:?}", stamp.serial), place), operands(place)),
        };
        let (var, is_new) =
            self.trace.variables.result(operation, operands.into_iter().map(|it| it.term).collect(), expr.ty.integer());
        if is_new {
            let it = &mut self.trace.variables[var];
            it.scope = it.scope.join(scope);
            // Memory that the function has written, or that starts with known contents, is no free input.
            it.role = if stamp.serial == 0 && !has_start { Role::Input } else { Role::Opaque };
            it.name = self.file.text.quote(expr.span);
            (it.sources, it.memory) = (Vec::new(), Some(place.base));
            if place.position().is_some() && expr.ty.integer().is_some() {
                let array = place.at(Term::ZERO);
                let (name, operands) = (route(&format!("contents {}", stamp.serial), &array), self::operands(&array));
                let contents =
                    self.trace.variables.result(name, operands.into_iter().map(|it| it.term).collect(), None).0;
                self.trace.variables[var].element = Some((place.clone().into(), contents));
            }
        }
        let Some(pointee) = expr.ty.pointee() else {
            return Value::Number(Number { term: var.into(), needs: place.needs.clone() });
        };
        let (slot, container) = (self.file.aliases.slot(expr), self.trace.memory[place.base].name.clone());
        let name = if matches!(expr.kind, ExprKind::Member(..)) { self.file.text.quote(expr.span) } else { container };
        let origins =
            [Holder::Stored(slot)].into_iter().chain(self.trace.memory.symbol(place.base).map(Holder::Variable));
        let base = self.trace.memory.base(Key::Row(place.base, slot), &name, origins.collect(), None);
        let row = Pointer { base, version: var, shape: self.shape(pointee), ..place.clone() };
        Value::Pointer(row.then([Step::Row, Step::Index(Term::ZERO, Extent::Open)]).into())
    }

    pub(super) fn assign(&mut self, target: &'u Expr, value: &'u Expr, is_postfix: bool) -> Value {
        let place = self.place(target);
        let old = is_compound(value).then(|| self.load(&place, target));
        self.old.extend(old.clone());
        let new = self.value(value);
        self.old.truncate(self.old.len() - usize::from(old.is_some()));
        self.access(&place, true, target, Some(&new));
        self.keep_address(&new, Some(&place), value.span);
        // A bit-field or a member of a union need not give back what was stored.
        let result = if place.is_vague() { self.result(value, Role::Opaque) } else { new.clone() };
        self.store(&place, Some(new).filter(|_| self.atomic.is_none_or(|atomic| atomic != target)));
        old.filter(|_| is_postfix).unwrap_or(result)
    }

    /// Gives a place a value, or one that is not known. The access has been recorded.
    pub(super) fn store(&mut self, place: &Pointer, value: Option<Value>) {
        self.forget(&[Change::Base(place.base)].into_iter().collect(), Role::Opaque, self.here());
        let symbol = self.trace.memory.symbol(place.base).map(|id| &self.file.unit.symbols[id]);
        let is_followed = symbol.is_some_and(|it| it.ty.is_scalar() && it.ty.special.is_none()) && place.is_whole();
        if let (Some(value), true) = (value, is_followed) {
            self.state.values.insert(place.base, value.into());
        }
    }
}

/// Whether the value of an assignment uses the old one, which is always its first operand.
fn is_compound(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Old => true,
        ExprKind::Convert(inner) => is_compound(inner),
        ExprKind::Binary(_, pair) | ExprKind::Offset(pair, _) => {
            pair.iter().any(|it| it.unconverted().kind == ExprKind::Old)
        }
        _ => false,
    }
}

/// A path without its subscripts, as part of the name of an operation.
pub fn route(operation: &str, place: &Pointer) -> String {
    let steps =
        place.path.iter().map(|step| if let Step::Index(..) = step { "[]".into() } else { format!("{step:?}") });
    format!("{operation} {} {}", place.base, steps.collect::<String>())
}

pub fn operands(place: &Pointer) -> Vec<Number> {
    [place.version.into()].into_iter().chain(place.indices().map(Number::from)).collect()
}
