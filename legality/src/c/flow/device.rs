//! `target` and `target data`: which memory the device has a copy of, and which way that is copied.
//!
//! The code is walked on the host's memory. That is right as long as the maps carry every value that is needed, which
//! is asked afterwards. A scalar that no clause names goes to the device and never comes back.

use super::Walk;
use super::state::Value;
use super::trace::{FrameKind, Mapped};
use crate::c::ir::{Directive, Form, Layer, Map, Stmt, TypeKind};

impl<'u> Walk<'u, '_> {
    pub(super) fn device(&mut self, stack: &[&'u Directive], at: usize, body: &'u Stmt) {
        let directive @ Directive { span, form, clauses, layers } = stack[0];
        let is_data = layers[at] == Layer::Data;
        let (frame, first_change) = self.open_construct(FrameKind::Device { maps: Vec::new(), is_data }, *span);
        let mut maps = Vec::from_iter(clauses.maps.iter().map(|map| self.mapped(map)));
        for id in self.changed_without_clause(directive, body).into_iter().filter(|_| !is_data) {
            let (ty, place) = (&self.file.unit.symbols[id].ty, self.binding(id));
            let is_mapped =
                (clauses.maps_scalars && ty.is_arithmetic()) || maps.iter().any(|it| it.place.base == place.base);
            let implicit = Mapped { place, section: Vec::new(), copies_in: true, copies_out: false, is_implicit: true };
            maps.extend((ty.is_scalar() && !is_mapped).then_some(implicit));
        }
        self.trace.frames[frame].kind = FrameKind::Device { maps, is_data };
        self.trace.claims.push((Some(frame), "what the device holds from elsewhere agrees with the host".into()));
        if !is_data {
            self.refuse_per_thread(*span, body);
            self.library_state(*span, body);
        }
        let items = if layers.len() == 1 && *form == Form::Region { &clauses.items[..] } else { &[] };
        let outer = self.privatise(frame, items, Vec::new());
        self.layers(stack, at + 1, body);
        self.restore(outer);
        self.close_construct((frame, first_change));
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
        self.rely(&place.needs);
        Mapped { place, section, copies_in: *copies_in, copies_out: *copies_out, is_implicit: false }
    }
}
