//! Loops. The body is walked once, for an iteration that stands for all.
//!
//! In `for (i = 0; i < n; i++) s += a[i];` the [counter](super::counters) is a variable with `0 <= i < n`. The sum is a
//! new variable, known only in iteration 0 unless it has a [closed form](super::induction). A loop with no counter has
//! only a number, and a flag that says whether it still runs.

use super::Walk;
use super::counters::Counter;
pub use super::counters::counter_of;
use super::induction::Linear;
use super::state::{Change, Number, Summary, Value, union};
use super::statement::{Exit, Target};
use super::trace::{FrameId, FrameKind, Level, Origin};
use super::update::is_passive;
use super::variables::Role;
use crate::c::ir::{Expr, Integer, Loop, Span, Stmt, StmtKind};
use omega::{Term, Var};
use std::rc::Rc;

/// The most loops around a statement.
const MAX_DEPTH: usize = 48;

/// Each loop looks at all variables so far. This is the most such looks in a function.
const MAX_LOOKS: usize = 1_000_000;

/// The loops that a directive affects, as they are walked.
pub struct Affected {
    /// How many more there are, inside this one.
    pub inner: usize,
    /// Whether a thread or a lane may start at any iteration.
    pub is_dealt: bool,
    pub levels: Vec<FrameId>,
    pub linear: Vec<Linear>,
}

impl<'u> Walk<'u, '_> {
    pub(super) fn repeat(&mut self, it: &'u Loop, span: Span, mut affected: Option<&mut Affected>) {
        if self.trace.loops(self.frame()).len() == MAX_DEPTH {
            return self.refuse(span, format!("loops are nested more than {MAX_DEPTH} deep, which is the limit"));
        }
        self.looks += self.state.values.len();
        if self.looks > MAX_LOOKS {
            return self.refuse(
                span,
                format!("the function's loops times its variables pass {MAX_LOOKS}, which is the limit"),
            );
        }
        let (outer, is_dealt) = (self.origin, affected.as_ref().is_some_and(|it| it.is_dealt));
        let head = if affected.is_some() { Origin::Head } else { outer };
        self.origin = head;
        it.start.iter().for_each(|start| self.statement(start));
        let (entry, first_change, first_exit) = (self.state.clone(), self.changes.len(), self.exits.len());
        let var = self.trace.variables.add("iteration".into(), Role::Counter, self.here(), None);
        let level = Level {
            var,
            counter: None,
            is_descending: false,
            first: Term::ZERO,
            number: var.into(),
            last: None,
            guard: None,
        };
        let frame = self.enter(FrameKind::Loop(Box::new(level)), span);
        affected.iter_mut().for_each(|it| it.levels.push(frame));
        let summary = self.summary(frame);
        self.trace.variables[var].scope = self.here_for(summary.is_divergent || is_dealt);

        let (first_fit, mut carried) = (self.trace.fits.len(), self.forget_carried(&summary, is_dealt));
        let counter = self.counter(it, &entry.values, &summary, affected.is_some());
        let (number, range) = self.count(var, counter.as_ref());
        carried.retain(|it| counter.as_ref().is_none_or(|counter| counter.cell.base != it.cell));
        self.guess(&carried, &number);
        self.require(range, true);
        let first_test_change = self.changes.len();
        let (last, mut is_divergent) = self.test(it, frame, var, counter.as_ref(), &number, &summary);
        let (guard, first) = (self.state.guard, counter.as_ref().map_or(Term::ZERO, |it| it.start.term.clone()));
        let (cell, is_descending) =
            (counter.as_ref().map(|it| it.cell.base), counter.as_ref().is_some_and(|it| it.step < 0));
        self.trace.frames[frame].kind = FrameKind::Loop(Box::new(Level {
            var,
            counter: cell,
            is_descending,
            first,
            number: number.clone(),
            last: last.clone(),
            guard,
        }));

        let linear = affected.as_mut().map_or(Vec::new(), |it| std::mem::take(&mut it.linear));
        self.origin = outer;
        linear.iter().for_each(|it| self.set_linear(it, &number));
        self.body(&it.body, affected);
        linear.iter().for_each(|it| self.check_linear(it, &number, last.as_ref()));
        let changes_counter = cell.is_some_and(|cell| self.changes[first_test_change..].contains(&Change::Base(cell)));
        self.origin = head;
        if self.exits.len() == first_exit && !self.state.is_dead {
            self.state.guard = guard;
        }
        self.next_statement();
        it.step.iter().for_each(|step| self.effect(step));
        if let (true, Some(test)) = (it.is_do, &it.test) {
            let test = self.truth(test);
            is_divergent |= self.is_divergent(test.formula.variables());
        }
        self.origin = outer;

        let exits =
            Vec::from_iter(self.exits[first_exit..].iter().flat_map(|(_, exit)| {
                self.trace.formula(*exit, self.trace.frames[frame].start.conditions).variables()
            }));
        let start = counter.as_ref().map(|it| it.start.term.variables());
        is_divergent |= self.is_divergent(exits.iter().copied().chain(start.into_iter().flatten()).collect());
        let in_team = self.team().is_some();
        let is_varied = |(cell, value): &(&usize, &Rc<Value>)| {
            in_team && entry.values.contains_key(cell) && self.is_divergent(value.variables())
        };
        let divergent =
            self.state.values.iter().chain(&entry.values).filter(is_varied).map(|(cell, _)| *cell).collect();
        let (changes, leaves_early) = (self.changes_since(first_change), self.exits.len() > first_exit);
        let rebased = self.close_forms(&mut carried, frame, first_fit, &number);
        self.learn(frame, Summary { changes, divergent, is_divergent, leaves_early, changes_counter, rebased });
        self.leave(frame);
        self.exits.extract_if(first_exit.., |(to, _)| *to == Exit::Break).for_each(drop);
        let returns = self.exits[first_exit..].iter().any(|(to, _)| *to == Exit::Away);

        self.state = entry;
        let first_new = self.trace.variables.count();
        let ends_at_top = !summary.leaves_early && it.test.as_ref().is_some_and(is_passive);
        self.forget_with(&summary.changes, |this, cell, old| {
            let scope = this.here_for(
                is_dealt || summary.is_divergent || summary.leaves_early || summary.divergent.contains(&cell),
            );
            let is_kept = ends_at_top && carried.iter().any(|it| it.cell == cell);
            this.moved(cell, old, is_kept, scope)
        });
        if let (Some(Counter { cell, first, start, step, stride: None, .. }), Some(last), false) =
            (counter, last, summary.leaves_early)
        {
            let needs = self
                .trace
                .chain(guard)
                .take(2)
                .fold(start.needs, |all, at| union(&all, &self.trace.conditions[at].needs));
            let trips = Number { term: (last + 1).max(0), needs };
            if ends_at_top {
                self.leave_carried(&carried, &trips);
            }
            let term = self.small(start.term + trips.term * step);
            self.store(&cell, Some(first.at(Number { term, needs: trips.needs })));
        } else if let (Some(test), false) = (&it.test, summary.leaves_early) {
            self.has_failed(test, first_new);
        }
        self.leave_early(frame, &exits, returns, &summary);
    }

    /// After a loop that only its test ends, the variables from `first` on have values that fail the test.
    fn has_failed(&mut self, test: &'u Expr, first: usize) {
        if !is_passive(test) || !self.open.is_empty() {
            return;
        }
        let (new, accesses, state) =
            (first..self.trace.variables.count(), self.trace.accesses.len(), self.state.clone());
        let (way, test) = (self.trace.formula(state.guard, 0), self.truth(test));
        self.trace.accesses.truncate(accesses);
        self.state = state;
        let vars = test.formula.variables().into_iter().filter(|var| new.contains(&var.index()));
        for var in vars.filter(|_| test.needs.is_empty()) {
            self.trace.variables[var].fact = way.clone().implies(!test.formula.clone());
        }
    }

    fn body(&mut self, body: &'u Stmt, affected: Option<&mut Affected>) {
        self.targets.push(Target::Loop { continues: Vec::new() });
        match (affected.filter(|it| it.inner > 0), &body.unbraced().kind) {
            (Some(affected), StmtKind::Loop(inner)) => {
                affected.inner -= 1;
                self.repeat(inner, body.unbraced().span, Some(affected));
            }
            _ => self.statement(body),
        }
        if let Some(Target::Loop { continues }) = self.targets.pop() {
            continues.into_iter().for_each(|state| self.merge(state));
        }
    }

    /// After a loop, any of the jumps out of it may have been taken, with all that it changes forgotten.
    fn leave_early(&mut self, frame: FrameId, causes: &[Var], returns: bool, summary: &Summary) {
        let inside = Vec::from_iter((0..self.jumps.len()).filter(|at| self.jumps[*at].frame == Some(frame)));
        for jump in inside.into_iter().map(Some).chain(returns.then_some(None)) {
            let left = self.trace.variables.add(
                "whether the loop was left".into(),
                Role::Opaque,
                self.here_for(summary.is_divergent),
                Some(Integer::BOOL),
            );
            let is_outer = |cause: &Var| !self.trace.variables[*cause].scope.is_inside(frame);
            self.trace.variables[left].sources = causes.iter().copied().filter(is_outer).collect();
            let before = self.state.clone();
            self.require(left.at_least(1).into(), false);
            let state = std::mem::replace(&mut self.state, before);
            if let Some(at) = jump {
                (self.jumps[at].state, self.jumps[at].frame) = (state, self.frame());
            }
            self.require(left.at_most(0).into(), false);
        }
    }
}
