//! OpenMP constructs: who runs their code, and where threads meet.
//!
//! `parallel for` is a team whose only statement is a `for`. A team's code is walked once, for a thread that stands
//! for all. That thread trusts what it last stored or saw in a shared variable until it next meets the others, at a
//! barrier or a lock. Another thread's write in between would be a race, which is asked about in any case.

use super::Walk;
use super::state::{Change, Number, Summary, Value, union};
use super::trace::{Barrier, FrameId, FrameKind, Nest, Section};
use super::update::{atomic_target, has_effect};
use super::variables::Role;
use crate::c::ir::{self, Among, Directive, Expr, ExprKind, Form, Item, Layer, Node, Refusal, Span, Stmt, StmtKind};
use omega::Term;
use rustc_hash::FxHashSet;

impl<'u> Walk<'u, '_> {
    fn edited(&self, directive: &'u Directive) -> &'u Directive {
        self.choices.edit.as_ref().filter(|it| it.span.first == directive.span.first).unwrap_or(directive)
    }

    pub(super) fn construct(&mut self, directive: &'u Directive, whole: &'u Stmt) {
        if self.choices.is_sequential && directive.form != Form::Scop {
            return self.statement(whole);
        }
        let (mut stack, mut body) = (vec![self.edited(directive)], whole);
        while let (Form::Loop { .. } | Form::Transform(_), StmtKind::Directive(inner, below)) =
            (&stack[0].form, &body.kind)
            && matches!(inner.form, Form::Transform(_))
        {
            stack.push(self.edited(inner));
            body = below;
        }
        let (guard, is_dead, leaving) = (self.state.guard, self.state.is_dead, self.leaving());
        let is_active = |it: &&Expr| has_effect(it) || Node::Expr(it).expressions().any(|it| self.is_impure_call(it));
        if let Some(active) = stack.iter().flat_map(|it| it.expressions()).find(is_active) {
            self.value(active);
            self.unmodelled_construct(
                Refusal::new(directive.span, "a clause that may have a side effect is not modelled"),
                body,
            );
        } else {
            for value in &stack[0].clauses.others {
                self.value(value);
            }
            self.layers(&stack, 0, body);
        }
        // A jump may leave a scop, and its way must stay apart from this one until they merge.
        if directive.form != Form::Scop || self.leaving() == leaving {
            (self.state.guard, self.state.is_dead) = (guard, is_dead || self.trace.refusal.is_some());
        }
    }

    fn is_impure_call(&self, expr: &Expr) -> bool {
        matches!(&expr.kind, ExprKind::Call(callee, _) if !self.is_inert(callee))
    }

    /// Opens a construct's frame, where the user's conditions may hold.
    pub(super) fn open_construct(&mut self, kind: FrameKind, span: Span) -> (FrameId, usize) {
        let has_sizes =
            matches!(kind, FrameKind::Team { .. } | FrameKind::Nest(_) | FrameKind::Device { .. } | FrameKind::Scop);
        let frame = self.enter(kind, span);
        if has_sizes {
            let held = self.state.values.iter().filter_map(|(cell, value)| match &**value {
                Value::Number(number) => Some((self.trace.memory.symbol(*cell)?, number.term.clone())),
                Value::Pointer(_) => None,
            });
            self.trace.frames[frame].values = held.collect();
            self.take_stated(frame);
        }
        (frame, self.changes.len())
    }

    pub(super) fn close_construct(&mut self, (frame, first_change): (FrameId, usize)) {
        if let Some(jump) = self.jumps.iter().find(|jump| jump.frame == Some(frame)) {
            self.refuse(jump.span, "a `goto` may not leave a construct");
        }
        self.learn(frame, Summary { changes: self.changes_since(first_change), ..Summary::default() });
        self.leave(frame);
    }

    /// Forgets what a frame changes, since not every thread may have run it.
    pub(super) fn forget_frame(&mut self, frame: FrameId) {
        self.forget(&self.summary(frame).changes, Role::Opaque, self.here());
    }

    /// A value in a clause of the open construct.
    pub(super) fn clause_value(&mut self, expr: &'u Expr) -> Term {
        let Number { term, needs } = self.number(expr);
        self.rely(&needs);
        term
    }

    pub(super) fn rely(&mut self, needs: &Vec<usize>) {
        if let Some(frame) = self.frame() {
            self.trace.frames[frame].needs = union(&self.trace.frames[frame].needs, needs);
        }
    }

    pub(super) fn section(&mut self, section: &'u ir::Section) -> Section {
        section
            .iter()
            .map(|(start, length)| (self.clause_value(start), length.as_ref().map(|it| self.clause_value(it))))
            .collect()
    }

    pub(super) fn sections_of(&mut self, items: impl IntoIterator<Item = &'u Item>) -> Vec<Section> {
        items.into_iter().map(|item| self.section(&item.section)).collect()
    }

    /// A construct, from one of its layers inwards.
    pub(super) fn layers(&mut self, stack: &[&'u Directive], at: usize, body: &'u Stmt) {
        let Some(layer) = stack[0].layers.get(at) else { return self.without_team(stack, body) };
        match (layer, self.misplaced_layer(stack[0], *layer)) {
            (_, Some(cause)) => self.unmodelled_construct(Refusal::new(stack[0].span, cause), body),
            (Layer::Data | Layer::Target, None) => self.device(stack, at, body),
            (Layer::Masked, None) => self.masked(stack[0].span, &|this| this.layers(stack, at + 1, body)),
            (Layer::Teams | Layer::Parallel | Layer::Tasks, None) => self.fork_team(stack, at, body),
        }
    }

    fn masked(&mut self, span: Span, code: &dyn Fn(&mut Self)) {
        let Some(FrameKind::Team { thread, .. }) = self.team().map(|team| &self.trace.frames[team].kind) else {
            return;
        };
        self.fork(&thread.equals(0).into(), |this, holds| {
            if holds {
                let opened = this.open_construct(FrameKind::Masked, span);
                code(this);
                this.close_construct(opened);
            }
        });
    }

    /// A construct, leaving aside any team that it makes.
    fn without_team(&mut self, stack: &[&'u Directive], body: &'u Stmt) {
        let (Directive { span, form, clauses, .. }, among) = (stack[0], self.among(stack[0]));
        if let Some(cause) = self.misplaced_form(stack[0], body) {
            return self.unmodelled_construct(Refusal::new(*span, cause), body);
        }
        match form {
            Form::Region | Form::Section | Form::Unmodelled(_) => self.walled(body),
            Form::Loop { .. } | Form::Transform(_) => {
                let (frame, first_change) = self.open_construct(FrameKind::Nest(Nest::default().into()), *span);
                if let Err(refusal) = self.nest(frame, stack, among, body) {
                    self.wild(refusal.span, refusal.cause.clone(), Role::Opaque);
                    self.trace.frames[frame].kind = FrameKind::Unmodelled(refusal);
                }
                self.close_construct((frame, first_change));
                self.state.guard = self.trace.frames[frame].guard;
            }
            Form::Sections => self.sections(stack[0], body),
            Form::Single => {
                let (frame, first_change) = self.open_construct(FrameKind::Single, *span);
                let outer = self.privatise(frame, &clauses.items, Vec::new());
                self.walled(body);
                self.restore(outer);
                for cell in Vec::from_iter(clauses.copyprivate.iter().map(|symbol| self.binding(*symbol))) {
                    self.record(cell, false, *span);
                }
                self.close_construct((frame, first_change));
                self.forget_frame(frame);
                self.broadcast(&clauses.copyprivate, *span);
            }
            Form::Masked => self.masked(*span, &|this| this.walled(body)),
            Form::Critical(name) => self.block(FrameKind::Critical(name.clone()), *span, body),
            Form::Ordered => self.block(FrameKind::Ordered, *span, body),
            Form::Doacross => {
                let sinks = clauses.sinks.iter().map(|sink| sink.iter().map(|it| self.clause_value(it)).collect());
                let sinks = sinks.collect();
                self.block(FrameKind::Doacross(sinks), *span, body);
            }
            Form::Assume => {
                clauses.holds.iter().for_each(|fact| self.fact(fact));
                self.block(FrameKind::Assume, *span, body);
            }
            Form::Flush => self.block(FrameKind::Flush, *span, body),
            Form::Scop => self.block(FrameKind::Scop, *span, body),
            Form::Atomic(kind) => {
                self.atomic = atomic_target(*kind, body);
                self.block(FrameKind::Atomic, *span, body);
                self.atomic = None;
            }
            Form::Barrier => {
                self.block(FrameKind::Barrier, *span, body);
                self.barrier();
            }
        }
        if among == Among::Threads && !clauses.is_nowait && !stack[0].makes_team() {
            self.barrier();
        }
    }

    fn block(&mut self, kind: FrameKind, span: Span, body: &'u Stmt) {
        let (is_lock, is_scop) = (
            matches!(kind, FrameKind::Critical(_) | FrameKind::Ordered | FrameKind::Doacross(_)),
            matches!(kind, FrameKind::Scop),
        );
        let opened = self.open_construct(kind, span);
        if is_lock {
            let teams = Vec::from_iter(self.open.iter().copied().filter(|id| self.trace.frames[*id].is_team()));
            teams.into_iter().for_each(|team| self.meet(team, true));
        }
        if is_scop {
            self.statement(body)
        } else {
            self.walled(body)
        }
        self.close_construct(opened);
    }

    fn sections(&mut self, directive: &'u Directive, body: &'u Stmt) {
        let (frame, _) = self.open_construct(FrameKind::Sections, directive.span);
        let ranges = self.sections_of(&directive.clauses.items);
        let outer = self.privatise(frame, &directive.clauses.items, ranges);
        let (first_change, entry, was_dead) = (self.changes.len(), self.state.guard, self.state.is_dead);
        let marked = |item: &'u Stmt| match &item.kind {
            StmtKind::Directive(it, inner) if it.form == Form::Section => Some(&**inner),
            _ => None,
        };
        let items = if let StmtKind::Block(items) = &body.kind { &items[..] } else { std::slice::from_ref(body) };
        for section in
            items.chunk_by(|_, next| !matches!(&next.kind, StmtKind::Directive(it, _) if it.form == Form::Section))
        {
            self.forget_frame(frame);
            let span = if marked(&section[0]).is_some() { Span::at(section[0].span.first) } else { directive.span };
            let opened = self.open_construct(FrameKind::Section, span);
            section.iter().for_each(|item| self.walled(marked(item).unwrap_or(item)));
            self.close_construct(opened);
            (self.state.guard, self.state.is_dead) = (entry, was_dead || self.trace.refusal.is_some());
        }
        self.learn(frame, Summary { changes: self.changes_since(first_change), ..Summary::default() });
        self.forget_frame(frame);
        self.restore(outer);
        self.combine(frame);
        self.copy_out(frame, directive.span, |_| true.into());
        self.close_construct((frame, first_change));
    }

    fn unmodelled_construct(&mut self, refusal: Refusal, body: &'u Stmt) {
        let span = refusal.span;
        let opened = self.open_construct(FrameKind::Unmodelled(refusal.clone()), span);
        self.wild(span, refusal.cause, Role::Opaque);
        // Its clauses have not been read, and one may assign to any variable.
        if ["=", "++", "--"].iter().any(|sign| self.file.text.quote(span).contains(sign)) {
            self.forget(&self.state.values.keys().map(|cell| Change::Base(*cell)).collect(), Role::Opaque, self.here());
        }
        self.walled(body);
        self.close_construct(opened);
        self.forget_frame(opened.0);
    }

    fn barrier(&mut self) {
        let Some(team) = self.team().filter(|_| !self.state.is_dead) else { return };
        let barrier =
            Barrier { team, frame: self.frame(), guard: self.state.guard, position: self.trace.accesses.len() };
        self.trace.barriers.push(barrier);
        self.meet(team, false);
    }

    /// Forgets what the other threads of a team may have changed. After a barrier all see the same.
    fn meet(&mut self, team: FrameId, is_divergent: bool) {
        let is_own = |this: &Self, base| this.owners.get(&base).is_some_and(|owner| *owner >= Some(team));
        let is_shared = |change: &Change| !matches!(change, Change::Base(base) if is_own(self, *base));
        let changes: FxHashSet<Change> = self.summary(team).changes.into_iter().filter(is_shared).collect();
        self.forget_with(&changes, |this, cell, old| match is_own(this, cell) {
            true => old.clone(),
            false => this.unknown_in(cell, Role::Opaque, this.here_for(is_divergent)),
        });
    }
}
