//! OpenMP constructs: who runs their code, and where threads meet.
//!
//! `parallel for` is a team whose only statement is a `for`. A team's code is walked once, for a thread that stands
//! for all. That thread trusts what it last stored or saw in a shared variable until it next meets the others, at a
//! barrier or a lock. Another thread's write in between would be a race, which is asked about in any case.

use super::Walk;
use super::state::{Change, Number, Summary, Truth, Value, union};
use super::trace::{Barrier, FrameId, FrameKind, Nest};
use super::update::{atomic_target, has_effect};
use super::variables::Role;
use crate::c::ir::{Directive, Expr, ExprKind, Form, Item, Node, Refusal, Sharing, Span, Stmt, StmtKind, Storage};
use omega::{Formula, Names, Term};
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
        let (guard, is_dead) = (self.state.guard, self.state.is_dead);
        let is_active = |it: &&Expr| has_effect(it) || Node::Expr(it).expressions().any(|it| self.is_impure_call(it));
        if let Some(active) = stack.iter().flat_map(|it| it.expressions()).find(is_active) {
            self.value(active);
            self.unmodelled_construct(
                Refusal::new(directive.span, "a clause that may have a side effect is not modelled"),
                body,
            );
        } else if stack[0].makes_team {
            self.parallel(&stack, body);
        } else {
            self.without_team(&stack, body);
        }
        (self.state.guard, self.state.is_dead) = (guard, is_dead || self.trace.refusal.is_some());
    }

    fn is_impure_call(&self, expr: &Expr) -> bool {
        let ExprKind::Call(callee, _) = &expr.kind else { return false };
        self.pure_name(callee).is_none() && !self.library(callee).starts_with("omp_get_")
    }

    /// Opens a construct's frame, where the user's conditions may hold.
    fn open_construct(&mut self, kind: FrameKind, span: Span) -> (FrameId, usize) {
        let has_sizes = matches!(kind, FrameKind::Team { .. } | FrameKind::Nest(_) | FrameKind::Scop);
        let (frame, choices) = (self.enter(kind, span), self.choices);
        if has_sizes {
            let held = self.state.values.iter().filter_map(|(cell, value)| match &**value {
                Value::Number(number) => Some((self.trace.memory.symbol(*cell)?, number.term.clone())),
                Value::Pointer(_) => None,
            });
            self.trace.frames[frame].values = held.collect();
        }
        for (at, text) in choices.assumed.iter().enumerate().filter(|_| has_sizes) {
            let mut visible = Visible { walk: self, frame, needs: Vec::new() };
            match Formula::parse(text, &mut visible) {
                Ok(formula) => {
                    let needs = visible.needs;
                    self.trace.frames[frame].assumed.push((at, formula.clone()));
                    self.require(Truth { formula, needs }, true);
                }
                Err(error) => self.trace.unsuited.push((at, error)),
            }
        }
        (frame, self.changes.len())
    }

    fn close_construct(&mut self, (frame, first_change): (FrameId, usize)) {
        if let Some(jump) = self.jumps.iter().find(|jump| jump.frame == Some(frame)) {
            self.refuse(jump.span, "a `goto` may not leave a construct");
        }
        self.learn(frame, Summary { changes: self.changes_since(first_change), ..Summary::default() });
        self.leave(frame);
    }

    /// Forgets what a frame changes, since not every thread may have run it.
    fn forget_frame(&mut self, frame: FrameId) {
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

    pub(super) fn sections_of(&mut self, items: &'u [Item]) -> Vec<Vec<(Term, Option<Term>)>> {
        let mut range = |(start, length): &'u (Expr, Option<Expr>)| {
            (self.clause_value(start), length.as_ref().map(|it| self.clause_value(it)))
        };
        items.iter().map(|item| item.section.iter().map(&mut range).collect()).collect()
    }

    fn parallel(&mut self, stack: &[&'u Directive], body: &'u Stmt) {
        let Directive { span, form, clauses, .. } = stack[0];
        let wanted = clauses.team_if.as_ref().map(|test| self.truth(test)).unwrap_or_default();
        let most = clauses.threads.as_ref().map(|count| self.number(count));
        let [thread, size] =
            ["thread", "threads"].map(|name| self.trace.variables.add(name.into(), Role::Thread, self.here(), None));
        let (frame, first_change) = self.open_construct(FrameKind::Team { thread, size, asks: false }, *span);
        self.rely(&most.iter().fold(wanted.needs, |all, it| union(&all, &it.needs)));
        // A count that is not positive is not OpenMP, and rules nothing out.
        let is_within = most.map_or(true.into(), |most| size.at_most(&most.term).or(most.term.at_most(0)));
        let fact = Formula::all([size.at_least(1), is_within, wanted.formula.or(size.equals(1))]);
        let (scope, variables) = (self.here(), &mut self.trace.variables);
        (variables[size].sources, variables[size].fact) =
            (fact.variables().into_iter().filter(|it| *it != size).collect(), fact);
        (variables[thread].scope, variables[thread].fact) = (scope, thread.at_least(0).and(thread.less_than(size)));
        (variables[thread].sources, variables[thread].is_nonnegative, variables[size].is_nonnegative) =
            (vec![size], true, true);
        self.library_state(*span, body);
        // In a combined construct the clauses that make copies belong to the loop or the sections.
        let items = if matches!(form, Form::Region | Form::Masked) { &clauses.items[..] } else { &[] };
        let sections = self.sections_of(items);
        let outer = self.privatise(frame, items, sections);
        self.without_team(stack, body);
        self.restore(outer);
        self.close_construct((frame, first_change));
        self.forget_frame(frame);
        self.combine(frame);
    }

    /// A construct, leaving aside any team that it makes.
    fn without_team(&mut self, stack: &[&'u Directive], body: &'u Stmt) {
        let Directive { span, form, clauses, makes_team } = stack[0];
        let is_shared = matches!(form, Form::Loop { is_shared: true, .. } | Form::Sections | Form::Single);
        let fault = match form {
            Form::Unmodelled(cause) => Some(&cause[..]),
            Form::Section => Some("it is not directly inside `sections`"),
            Form::Atomic(kind) if atomic_target(*kind, body).is_none() => {
                Some("its statement does not have a form that is modelled")
            }
            Form::Ordered => self.misplaced_ordered(),
            _ if is_shared && !makes_team && clauses.items.iter().any(|item| self.needs_shared_original(item)) => {
                Some("a variable that it copies in or out is private in the region, which OpenMP forbids")
            }
            _ if is_shared || matches!(form, Form::Barrier | Form::Masked) => self.misplaced(*form == Form::Masked),
            _ => None,
        };
        if let Some(cause) = fault {
            return self.unmodelled_construct(Refusal::new(*span, cause), body);
        }
        match form {
            Form::Region | Form::Section | Form::Unmodelled(_) => self.walled(body),
            Form::Loop { .. } | Form::Transform(_) => {
                let (frame, first_change) = self.open_construct(FrameKind::Nest(Nest::default().into()), *span);
                if let Err(refusal) = self.nest(frame, stack, body) {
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
                self.close_construct((frame, first_change));
                self.forget_frame(frame);
            }
            Form::Masked => {
                let Some(FrameKind::Team { thread, .. }) = self.team().map(|team| &self.trace.frames[team].kind) else {
                    return;
                };
                self.fork(&thread.equals(0).into(), |this, holds| {
                    holds.then(|| this.block(FrameKind::Masked, *span, body))
                });
            }
            Form::Critical(name) => self.block(FrameKind::Critical(name.clone()), *span, body),
            Form::Ordered => self.block(FrameKind::Ordered, *span, body),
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
        if is_shared && !clauses.is_nowait && !makes_team {
            self.barrier();
        }
    }

    fn block(&mut self, kind: FrameKind, span: Span, body: &'u Stmt) {
        let (is_lock, is_scop) =
            (matches!(kind, FrameKind::Critical(_) | FrameKind::Ordered), matches!(kind, FrameKind::Scop));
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
        let (first_change, entry) = (self.changes.len(), self.state.guard);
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
            self.state.guard = entry;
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

    /// The open frames inside the innermost team, from the inside out.
    fn in_team(&self) -> impl Iterator<Item = &FrameKind> {
        let frames = self.open.iter().rev().map(|id| &self.trace.frames[*id].kind);
        frames.take_while(|kind| !matches!(kind, FrameKind::Team { .. }))
    }

    /// Why a construct that concerns a whole team cannot stand here.
    fn misplaced(&self, is_masked: bool) -> Option<&'static str> {
        let Some(team) = self.team() else { return Some("its `parallel` region is not in this function") };
        if self.in_team().any(|kind| !matches!(kind, FrameKind::Loop(_) | FrameKind::Scop)) {
            return Some("it is inside another construct of the same team, which is not modelled");
        }
        let way = self.trace.formula(self.state.guard, self.trace.frames[team].start.conditions);
        (!is_masked && self.is_divergent(way.variables()))
            .then_some("it is not known that all threads of the team reach it")
    }

    /// Whether a clause of a worksharing construct lacks the shared original that it needs.
    fn needs_shared_original(&self, item: &Item) -> bool {
        let is_plain = item.sharing == Sharing::Private { copies_in: false, copies_out: false };
        let is_target = !item.section.is_empty() && self.file.unit.symbols[item.symbol].ty.pointee().is_some();
        let owner = self.bindings.get(&item.symbol).and_then(|place| *self.owners.get(&place.base)?);
        !is_plain && !is_target && owner.is_some() && owner == self.team()
    }

    fn misplaced_ordered(&self) -> Option<&'static str> {
        let loops = self.in_team().take_while(|kind| matches!(kind, FrameKind::Loop(_))).count();
        let is_placed = matches!(self.in_team().nth(loops), Some(FrameKind::Nest(nest)) if nest.is_ordered && nest.transforms.is_empty() && nest.collapse == loops);
        (!is_placed).then_some("it is not directly in the body of a loop with an `ordered` clause")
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

/// The names that a user's condition may use at a construct: integers that it leaves alone, and macros for numbers.
struct Visible<'w, 'u, 'c> {
    walk: &'w mut Walk<'u, 'c>,
    frame: FrameId,
    needs: Vec<usize>,
}

impl omega::Scope for &mut Visible<'_, '_, '_> {
    fn name(&mut self, name: &str) -> Result<Term, String> {
        let (file, at) = (self.walk.file, self.walk.trace.frames[self.frame].span.first);
        let all = file.unit.symbols.iter().enumerate();
        let visible =
            all.filter(|(_, it)| it.life.holds(at) && !matches!(it.storage, Storage::Typedef | Storage::Length));
        let Some((id, symbol)) = visible.clone().rfind(|(_, it)| it.name == name) else {
            let integers = visible.filter(|(_, it)| it.ty.integer().is_some()).map(|(_, it)| &it.name[..]);
            return file.text.number(name).map(Term::from).ok_or_else(|| Names::unknown("name", name, integers));
        };
        if let Storage::Enumerator(Some(value)) = &symbol.storage {
            return Ok(value.into());
        }
        let cell = self.walk.binding(id).base;
        match self.walk.state.values.get(&cell).map(|value| &**value) {
            Some(Value::Number(number)) if symbol.ty.integer().is_some() && !self.walk.changes(self.frame, cell) => {
                self.needs = union(&self.needs, &number.needs);
                Ok(number.term.clone())
            }
            _ => Err(format!("`{name}` is not an integer that keeps its value in the construct")),
        }
    }
}
