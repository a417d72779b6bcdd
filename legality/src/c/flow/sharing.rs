//! Data-sharing clauses: each gives a name a new place, and adds the copies in and out that it stands for.
//!
//! Under `firstprivate(x)`, the original is read, and `x` then names a cell of the thread's own. Under
//! `reduction(+ : a[0:n])`, `a` names a pointer of the thread's own, to an array that is added to the original at the end.

use super::Walk;
use super::aliases::Holder;
use super::memory::{Key, Pointer, Step};
use super::state::{Change, Value};
use super::trace::{Copy, FrameId, FrameKind, Origin, Section, Update};
use super::variables::Role;
use crate::c::ir::{Item, Sharing, Span, SymbolId, TypeKind};
use std::rc::Rc;

/// The places that names had before a construct, to be given back after it.
pub type Outer = Vec<(usize, Rc<Pointer>)>;

impl<'u> Walk<'u, '_> {
    /// Makes the copies of the construct that has just been entered. `sections` has each item's starts and lengths.
    pub(super) fn privatise(&mut self, frame: FrameId, items: &[Item], sections: Vec<Section>) -> Outer {
        let (span, outer, mut saved) = (self.trace.frames[frame].span, self.origin, Outer::new());
        let site = self.key(frame);
        self.origin = Origin::CopyIn(frame);
        for (Item { symbol, sharing, .. }, section) in
            items.iter().zip(sections.into_iter().chain(std::iter::repeat(Vec::new())))
        {
            let (it, original) = (&self.file.unit.symbols[*symbol], self.binding(*symbol));
            let value = self.state.values.get(&original.base).cloned();
            let copy = self.cell(*symbol, Some((site, &original)), self.here());
            saved.push((*symbol, original.clone()));
            let start =
                if let Some(Value::Number(number)) = value.as_deref() { Some(number.term.clone()) } else { None };
            let mut entry = Copy {
                symbol: *symbol,
                sharing: *sharing,
                copy: copy.clone(),
                original: original.clone(),
                section,
                start,
            };
            let element = it.ty.pointee().filter(|_| !entry.section.is_empty()).unwrap_or(&it.ty).element();
            if matches!(element.kind, TypeKind::Unknown(_)) || it.ty.special.is_some() {
                self.snag(span, format!("the type of `{}` is not modelled", it.name), false);
            } else if matches!(sharing, Sharing::Reduction(_)) && !element.is_arithmetic() {
                self.snag(
                    span,
                    format!("a reduction of `{}`, which holds no numbers, is not modelled", it.name),
                    false,
                );
            }
            let start = match (sharing, value.as_deref()) {
                (Sharing::Private { copies_in: true, .. }, _) => {
                    self.record(original, false, span);
                    value.as_deref().cloned()
                }
                (Sharing::Reduction(_), Some(Value::Pointer(target))) => {
                    self.record(original, false, span);
                    let own = Sharing::Private { copies_in: true, copies_out: false };
                    self.trace.frames[frame].copies.push(Copy { sharing: own, section: Vec::new(), ..entry.clone() });
                    let origins = vec![Holder::Variable(*symbol)];
                    let base =
                        self.trace.memory.base(Key::Section(*symbol, site), &it.name, origins, Some(target.base));
                    let path = vec![Step::Index(omega::Term::ZERO, super::Extent::Open)];
                    entry.copy = Pointer { base, version: copy.version, path, ..(**target).clone() }.into();
                    entry.original = target.clone();
                    Some(Value::Pointer(entry.copy.clone()))
                }
                (Sharing::Private { .. } | Sharing::Reduction(_), _) => None,
            };
            if value.is_some() {
                let start = start.unwrap_or_else(|| self.unknown_in(copy.base, Role::Opaque, self.here()));
                self.state.values.insert(copy.base, start.into());
            }
            // An array that is copied in is no free input.
            self.stamp(Change::Base(entry.copy.base));
            self.trace.frames[frame].copies.push(entry);
        }
        self.origin = outer;
        saved
    }

    /// Notes an obstacle if the address of a private copy is kept where code after its construct could see it.
    pub(super) fn keep_address(&mut self, value: &Value, target: Option<&Pointer>, span: Span) {
        let (Value::Pointer(pointer), memory) = (value, &self.trace.memory) else { return };
        let (Key::Cell(.., Some(site)) | Key::Section(_, site)) = memory[pointer.base].key else { return };
        let construct = self.open.iter().find(|id| self.key(**id) == site).map(|id| self.trace.frames[*id].start);
        let ends_there = |target: &Pointer| {
            memory.symbol(target.base).is_some()
                && construct.is_some_and(|start| target.version.index() >= start.variables)
        };
        if !target.is_some_and(ends_there) {
            self.snag(span, format!("the address of the private `{}` is kept", memory[pointer.base].name), false);
        }
    }

    /// Every thread gets what the one that ran a `single` holds in these variables.
    pub(super) fn broadcast(&mut self, variables: &[SymbolId], span: Span) {
        for symbol in variables {
            let cell = self.binding(*symbol);
            self.record(cell.clone(), true, span);
            self.forget(&[Change::Base(cell.base)].into_iter().collect(), Role::Opaque, self.here_for(false));
        }
    }

    /// Gives the names their old places.
    pub(super) fn restore(&mut self, outer: Outer) {
        for (symbol, place) in outer {
            if let Some(copy) = self.bindings.insert(symbol, place) {
                self.state.values.remove(&copy.base);
            }
        }
    }

    /// Adds each thread's or lane's part of a reduction to its original.
    pub(super) fn combine(&mut self, frame: FrameId) {
        let (span, outer) =
            (self.trace.frames[frame].span, std::mem::replace(&mut self.origin, Origin::Combine(frame)));
        for Copy { sharing, original, section, symbol, .. } in self.trace.frames[frame].copies.clone() {
            let Sharing::Reduction(reducer) = sharing else { continue };
            let is_scalar = section.is_empty() && self.file.unit.symbols[symbol].ty.is_scalar();
            let place = if is_scalar { original } else { (*original).clone().anywhere().into() };
            self.next_statement();
            for is_write in [false, true] {
                self.record(place.clone(), is_write, span)
                    .into_iter()
                    .for_each(|it| it.update = Some(Update::By(reducer)));
            }
            self.store(&place, None);
        }
        self.origin = outer;
    }

    /// Copies out the variables of `lastprivate`. `runs` tells for each whether the construct gave it a value.
    pub(super) fn copy_out(&mut self, frame: FrameId, span: Span, runs: impl Fn(&Copy) -> omega::Formula) {
        let outer = std::mem::replace(&mut self.origin, Origin::CopyOut(frame));
        let last = self.trace.frames[frame].shares_work().then(|| self.enter(FrameKind::Last, span));
        for copy in self.trace.frames[frame].copies.clone() {
            if let Sharing::Private { copies_out: true, .. } = copy.sharing {
                let before = self.state.clone();
                self.require(runs(&copy).into(), true);
                self.record(copy.original.clone(), true, span);
                self.state = before;
                self.store(&copy.original, None);
            }
        }
        last.into_iter().for_each(|last| self.leave(last));
        self.origin = outer;
    }
}
