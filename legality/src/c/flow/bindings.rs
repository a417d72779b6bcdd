//! The objects that names stand for, and the values that they start with.
//!
//! `double a[n][4]` is one object, whose shape has the value that `n` had. A parameter starts as a free input, and
//! `static int k;` as 0 if nothing in the file changes it.

use super::Walk;
use super::aliases::Holder;
use super::memory::{Key, Pointer, Shape, Site};
use super::state::{Number, Value};
use super::variables::{Role, Scope};
use crate::c::ir::{Expr, ExprKind, Initialiser, Length, Storage, SymbolId, Type, TypeKind};
use omega::Term;
use std::rc::Rc;

impl Walk<'_, '_> {
    fn length(&mut self, length: &Length) -> Option<Term> {
        match length {
            Length::Known(length) => Some(length.into()),
            Length::Unknown => None,
            Length::Variable(symbol) => {
                let cell = self.binding(*symbol).base;
                // A length that relies on something gets a name, since a shape has no room for needs.
                match self.state.values.get(&cell).map(|value| &**value) {
                    Some(Value::Number(Number { term, needs })) if needs.is_empty() => Some(term.clone()),
                    _ => None,
                }
            }
        }
    }

    pub(super) fn shape(&mut self, mut ty: &Type) -> Shape {
        let mut lengths = Vec::new();
        while let TypeKind::Array(element, length) = &ty.kind {
            lengths.push(self.length_or_unknown(length));
            ty = element;
        }
        // All pointers have one size, so what they lead to does not shape the memory that holds them.
        let element = if ty.pointee().is_some() { Type::from(TypeKind::Void).pointer().kind } else { ty.kind.clone() };
        Shape { lengths, element }
    }

    pub(super) fn length_or_unknown(&mut self, length: &Length) -> Term {
        let known = self.length(length);
        known.unwrap_or_else(|| self.trace.variables.add("a length".into(), Role::Opaque, self.here(), None).into())
    }

    /// A new object for a variable, or for its private copy under a construct.
    pub(super) fn cell(&mut self, symbol: SymbolId, copy: Option<(Site, &Pointer)>, scope: Scope) -> Rc<Pointer> {
        let it = &self.file.unit.symbols[symbol];
        let call = if it.is_lasting() && copy.is_none() { 0 } else { self.activation.call };
        let (key, original) = (Key::Cell(symbol, call, copy.map(|it| it.0)), copy.map(|it| it.1.base));
        let base = self.trace.memory.base(key, &it.name, vec![Holder::AddressOf(symbol)], original);
        let version = self.trace.variables.add(it.name.clone(), Role::Opaque, scope, None);
        let cell = Rc::new(Pointer::whole(base, version, self.shape(&it.ty)));
        self.quiet.extend((self.activation.is_quiet && !self.file.aliases.is_exposed(symbol)).then_some(base));
        self.bindings.insert(symbol, cell.clone());
        self.owners.insert(base, scope.team);
        cell
    }

    /// The place of a name. One that was not declared in the function's body has the value that it came with.
    pub(super) fn binding(&mut self, symbol: SymbolId) -> Rc<Pointer> {
        if let Some(known) = self.bindings.get(&symbol) {
            return known.clone();
        }
        let (it, cell) = (&self.file.unit.symbols[symbol], self.cell(symbol, None, Scope::default()));
        if !it.ty.is_scalar() || it.ty.special.is_some() {
            return cell;
        }
        let mut value = self.unknown_in(cell.base, Role::Input, Scope::default());
        // The value that it starts with, if the file gives one, and if that is known.
        let start = match &it.initialiser {
            Some(Initialiser::Value(start)) => Some(self.constant_of(start)),
            None if it.is_lasting() && it.is_defined && !it.ty.is_const && it.ty.integer().is_some() => {
                Some(Some(omega::Int::ZERO))
            }
            _ => None,
        };
        if let (Some(start), Value::Number(Number { term, .. })) = (start, &mut value) {
            let var = term.vars()[0].0;
            match start {
                Some(start) if it.ty.is_const => *term = start.into(),
                // No input can give it another value, so a witness must not.
                start if it.ty.is_const || self.keeps_start(symbol) => {
                    self.trace.variables[var].role =
                        start.map_or(Role::Opaque, |start| Role::Guessed(var.equals(start)));
                }
                Some(_) | None => {}
            }
        }
        self.state.values.insert(cell.base, value.into());
        cell
    }

    /// Whether a global or a static of this file still has its first value when the function is entered.
    pub(super) fn keeps_start(&self, symbol: SymbolId) -> bool {
        let (it, is_main) =
            (&self.file.unit.symbols[symbol], self.file.unit.symbols[self.function.symbol].name == "main");
        let is_own = matches!(it.storage, Storage::Static | Storage::Global { is_internal: true });
        it.is_lasting()
            && (it.is_defined || it.initialiser.is_some())
            && (is_main || (is_own && !self.file.aliases.may_change(symbol)))
    }

    /// The value of a global's initialiser, which compilers let name other constants.
    fn constant_of(&self, expr: &Expr) -> Option<omega::Int> {
        let ty = expr.ty.integer()?;
        match &expr.kind {
            ExprKind::Convert(inner) => Some(ty.wrap(&self.constant_of(inner)?)),
            ExprKind::Binary(operator, pair) => {
                operator.apply(&self.constant_of(&pair[0])?, &self.constant_of(&pair[1])?, ty)
            }
            ExprKind::Load(place) if place.ty.is_const => {
                self.file.unit.symbols[place.variable()?].initialiser.as_ref()?.values().first()?.constant()
            }
            _ => expr.constant(),
        }
    }
}
