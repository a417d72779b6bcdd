//! `target` and `target data`: which memory the device has a copy of, and which way that is copied.
//!
//! The code is walked on the host's memory. That is right as long as the maps carry every value that is needed, which
//! is asked afterwards. A scalar that no clause names goes to the device and never comes back.

use super::Walk;
use super::callees::lasting;
use super::state::Value;
use super::trace::{DEFAULT_DEVICE, FrameKind, HOST, Mapped};
use crate::c::ir::{Directive, Form, Layer, Map, Stmt, TypeKind};
use omega::Term;

impl<'u> Walk<'u, '_> {
    pub(super) fn device(&mut self, stack: &[&'u Directive], at: usize, body: &'u Stmt) {
        let directive @ Directive { span, form, clauses, layers } = stack[0];
        let (is_data, file) = (layers[at] == Layer::Data, self.file);
        let number = clauses.device.as_ref().map_or(DEFAULT_DEVICE.into(), |it| self.number(it).term);
        let number =
            Term::select(clauses.device_if.as_ref().map(|it| self.truth(it)).unwrap_or_default().formula, number, HOST);
        let is_elsewhere = |id: &usize| matches!(&self.trace.frames[*id].kind, FrameKind::Device { number: other, .. } if *other != number);
        let is_astray = self.open.iter().any(is_elsewhere);
        let limit =
            clauses.thread_limit.as_ref().filter(|_| !directive.has(Layer::Teams)).map(|count| self.number(count));
        let (frame, first_change) = self.open_construct(FrameKind::Device { maps: Vec::new(), is_data, number }, *span);
        self.thread_limits.extend(limit.map(|limit| (frame, limit)));
        if is_astray {
            self.snag(*span, "it may not use the device of the `target data` around it", false);
        }
        let mut maps = Vec::from_iter(clauses.maps.iter().map(|map| self.mapped(map)));
        for id in self.changed_without_clause(directive, body).into_iter().filter(|_| !is_data) {
            let (symbol, place) = (&file.unit.symbols[id], self.binding(id));
            let is_named = clauses.maps.iter().any(|it| it.place.variable() == Some(id) && it.section.is_empty());
            if !symbol.ty.is_scalar() || is_named || (clauses.maps_scalars && symbol.ty.is_arithmetic()) {
                continue;
            } else if file.aliases.is_escaped(id) && self.changes(frame, place.base) {
                self.snag(
                    *span,
                    format!("a pointer may lead to `{}`, of which the device has a copy", symbol.name),
                    false,
                );
            }
            maps.push(Mapped { place, section: Vec::new(), copies_in: true, copies_out: false, is_implicit: true });
        }
        if let FrameKind::Device { maps: own, .. } = &mut self.trace.frames[frame].kind {
            *own = maps;
        }
        self.trace.claims.push((Some(frame), "what the device holds from elsewhere agrees with the host".into()));
        if !is_data {
            self.refuse_resident(directive, body);
            self.refuse_per_thread(*span, body);
            self.library_state(*span, body);
        }
        let items = if layers.len() == 1 && *form == Form::Region { &clauses.items[..] } else { &[] };
        let outer = self.privatise(frame, items, Vec::new());
        self.layers(stack, at + 1, body);
        self.restore(outer);
        self.close_construct((frame, first_change));
    }

    /// A `declare target` variable, as any that a callee names must be, has a lasting copy that no map touches.
    fn refuse_resident(&mut self, directive: &Directive, body: &Stmt) {
        let (file, symbols) = (self.file, &self.file.unit.symbols);
        let named = lasting(file.unit, body).into_iter().filter(|id| symbols[*id].is_on_device);
        let mut resident = named.chain(file.callees.reached(body).flat_map(|it| it.lasting.iter().copied()));
        if let Some(id) = resident.find(|id| !symbols[*id].ty.is_const && file.aliases.may_change(*id)) {
            self.snag(directive.span, format!("the device's own `{}` is not followed", symbols[id].name), false);
        }
    }

    fn mapped(&mut self, Map { place: expr, section, copies_in, copies_out }: &'u Map) -> Mapped {
        let (whole, section) = (self.place(expr), self.section(section));
        let place = match expr.ty.kind {
            _ if section.is_empty() => whole,
            TypeKind::Array(..) => self.first_element(&whole, &expr.ty).into(),
            _ => match self.load(&whole, expr) {
                Value::Pointer(target) => target,
                Value::Number(_) => (*whole).clone().anywhere().into(),
            },
        };
        if section.len() > 1 + place.shape.lengths.len() {
            self.snag(expr.span, "a section that goes through pointers is not modelled", false);
        }
        self.rely(&place.needs);
        Mapped { place, section, copies_in: *copies_in, copies_out: *copies_out, is_implicit: false }
    }
}
