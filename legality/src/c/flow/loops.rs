//! Loops. The body is walked once, for an iteration that stands for all.
//!
//! In `for (i = n; i > 0; i -= 2) s += a[i];` the counter is a variable with `i <= n`, `(n - i) mod 2 = 0` and
//! `i > 0`, and the iteration's number is `(n - i) / 2`. The sum is a new variable, known only in iteration 0.
//! A loop with no such counter has only a number, and a flag that says whether it still runs.

use super::Walk;
use super::memory::Pointer;
use super::state::{Change, Number, Summary, Truth, Value, union};
use super::statement::{Exit, Target};
use super::trace::{FrameId, FrameKind, Level, Origin};
use super::update::has_effect;
use super::variables::Role;
use crate::c::ir::{Expr, ExprKind, Integer, Loop, Node, Operator, Span, Stmt, StmtKind, SymbolId};
use omega::{Formula, Int, Term, Var};
use std::rc::Rc;

/// The most loops around a statement.
const MAX_DEPTH: usize = 48;

/// The loops that a directive affects, as they are walked.
pub struct Affected {
    /// How many more there are, inside this one.
    pub inner: usize,
    /// Whether a thread or a lane may start at any iteration.
    pub is_dealt: bool,
    pub levels: Vec<FrameId>,
}

/// A variable that a loop's step moves by a constant.
struct Counter<'u> {
    cell: Rc<Pointer>,
    ty: Integer,
    start: Number,
    step: Int,
    target: &'u Expr,
    span: Span,
}

/// The counter in `i += amount`, the amount, and whether it is taken away.
pub fn stepping<'u>(step: &'u Expr) -> Option<(SymbolId, &'u Expr, &'u Expr, bool)> {
    let ExprKind::Assign { target, value, .. } = &step.kind else { return None };
    let is_wide = |it: &Expr| it.ty.integer().zip(target.ty.integer()).is_some_and(|(own, ty)| own.bits >= ty.bits);
    let plain = |it: &'u Expr| match &it.kind {
        ExprKind::Convert(inner) if is_wide(it) && is_wide(inner) => &**inner,
        _ => it,
    };
    let (symbol, ExprKind::Binary(operator, pair)) = (target.variable()?, &plain(value).kind) else { return None };
    let is_own = |it: &'u Expr| plain(it).kind == ExprKind::Old || plain(it).variable() == Some(symbol);
    let amount = match (operator, &**pair) {
        (Operator::Add | Operator::Subtract, [own, amount]) if is_own(own) => amount,
        (Operator::Add, [amount, own]) if is_own(own) => amount,
        _ => return None,
    };
    let calls = Node::Expr(amount).expressions().any(|it| matches!(it.kind, ExprKind::Call(..)));
    (is_wide(amount) && !has_effect(amount) && !calls).then_some((
        symbol,
        target,
        amount,
        *operator == Operator::Subtract,
    ))
}

impl<'u> Walk<'u, '_> {
    pub(super) fn repeat(&mut self, it: &'u Loop, span: Span, mut affected: Option<&mut Affected>) {
        if self.trace.loops(self.frame()).len() == MAX_DEPTH {
            return self.refuse(span, format!("loops are nested more than {MAX_DEPTH} deep, which is the limit"));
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

        let carried = self.forget_carried(&summary, is_dealt);
        let counter = self.counter(it, &entry.values, &summary);
        let (number, range) = self.count(var, counter.as_ref());
        for (guess, start) in carried {
            let it = &mut self.trace.variables[guess];
            (it.role, it.sources) = (Role::Guessed(number.equals(0)), start.variables());
            it.fact = number.at_least(1).or(guess.equals(start));
        }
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
            number,
            last: last.clone(),
            guard,
        }));

        self.body(&it.body, affected, outer);
        let changes_counter = cell.is_some_and(|cell| self.changes[first_test_change..].contains(&Change::Base(cell)));
        self.origin = head;
        if self.exits.len() == first_exit && !self.state.is_dead {
            self.state.guard = guard;
        }
        self.statement += 1;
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
        let is_varied = |(cell, value): &(&usize, &Rc<Value>)| {
            entry.values.contains_key(cell) && self.is_divergent(value.variables())
        };
        let divergent =
            self.state.values.iter().chain(&entry.values).filter(is_varied).map(|(cell, _)| *cell).collect();
        let (changes, leaves_early) = (self.changes_since(first_change), self.exits.len() > first_exit);
        self.learn(frame, Summary { changes, divergent, is_divergent, leaves_early, changes_counter });
        self.leave(frame);
        self.exits.extract_if(first_exit.., |(to, _)| *to == Exit::Break).for_each(drop);
        let returns = self.exits[first_exit..].iter().any(|(to, _)| *to == Exit::Away);

        self.state = entry;
        let first_new = self.trace.variables.count();
        self.forget_with(&summary.changes, |this, cell, _| {
            let scope = this.here_for(
                is_dealt || summary.is_divergent || summary.leaves_early || summary.divergent.contains(&cell),
            );
            this.unknown_in(cell, Role::Opaque, scope)
        });
        if let (Some(Counter { cell, start, step, .. }), Some(last), false) = (counter, last, summary.leaves_early) {
            let needs = self
                .trace
                .chain(guard)
                .take(2)
                .fold(start.needs, |all, at| union(&all, &self.trace.conditions[at].needs));
            let term = self.small(start.term + (last + 1).max(0) * step);
            self.store(&cell, Some(Value::Number(Number { term, needs })));
        } else if let (Some(test), false) = (&it.test, summary.leaves_early) {
            self.has_failed(test, first_new);
        }
        self.leave_early(frame, &exits, returns, &summary);
    }

    /// After a loop that only its test ends, the variables from `first` on have values that fail the test.
    fn has_failed(&mut self, test: &'u Expr, first: usize) {
        let is_call = |it: &Expr| matches!(it.kind, ExprKind::Call(..));
        if has_effect(test) || Node::Expr(test).expressions().any(is_call) || !self.open.is_empty() {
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

    /// Forgets what an earlier iteration may have changed. Returns the new variables, with their values on entry.
    fn forget_carried(&mut self, summary: &Summary, is_dealt: bool) -> Vec<(Var, Term)> {
        let mut carried = Vec::new();
        self.forget_with(&summary.changes, |this, cell, old| {
            let scope = this.here_for(is_dealt || summary.divergent.contains(&cell));
            match (this.unknown_in(cell, Role::Opaque, scope), old) {
                (Value::Number(new), Value::Number(old)) if !is_dealt => {
                    carried.extend(new.term.variables().into_iter().map(|var| (var, old.term.clone())));
                    Value::Number(Number { needs: old.needs.clone(), ..new })
                }
                (new, _) => new,
            }
        });
        carried
    }

    fn counter(
        &mut self,
        it: &'u Loop,
        entry: &rustc_hash::FxHashMap<usize, Rc<Value>>,
        summary: &Summary,
    ) -> Option<Counter<'u>> {
        let step = it.step.as_ref().filter(|_| !summary.changes_counter)?;
        let (symbol, target, amount, is_down) = stepping(step)?;
        let (cell, ty) = (self.binding(symbol), target.ty.integer().filter(|ty| *ty != Integer::BOOL)?);
        let Value::Number(start) = (**entry.get(&cell.base)?).clone() else { return None };
        // All that the loop changes has been forgotten, so an amount that is a constant here is one in every iteration.
        let accesses = self.trace.accesses.len();
        let amount = self.number(amount);
        self.trace.accesses.truncate(accesses);
        let amount = amount.term.as_constant().filter(|_| amount.needs.is_empty())?;
        let step_by = Integer { is_signed: true, ..ty }.wrap(&if is_down { -amount.clone() } else { amount.clone() });
        let wraps = self.choices.wrapping.contains(&(step.span.first, step.span.last));
        (!step_by.is_zero() && !wraps).then_some(Counter { cell, ty, start, step: step_by, target, span: step.span })
    }

    /// Makes the variable the counter. Returns the iteration's number, and which values the variable passes through.
    fn count(&mut self, var: Var, counter: Option<&Counter>) -> (Term, Truth) {
        let Some(Counter { cell, ty, start, step, target, .. }) = counter else {
            self.trace.variables[var].is_nonnegative = true;
            return (var.into(), var.at_least(0).into());
        };
        let is_nonnegative = *step > 0 && self.trace.variables.is_nonnegative(&start.term);
        let it = &mut self.trace.variables[var];
        (it.name, it.sources, it.is_nonnegative) =
            (self.file.text.quote(target.span), start.term.variables(), is_nonnegative);
        // A counter that may wrap gets no range from its type: that it stays there is what must be shown.
        it.ty = Some(*ty).filter(|ty| ty.is_signed && ty.bits >= 32);
        self.state
            .values
            .insert(cell.base, Value::Number(Number { term: var.into(), needs: start.needs.clone() }).into());
        let gone = (Term::from(var) - &start.term) * i64::from(step.signum());
        let formula = gone.at_least(0).and(gone.clone().modulo(step.abs()).unwrap_or_default().equals(0));
        (gone.floor_div(step.abs()).unwrap_or_default(), Truth { formula, needs: start.needs.clone() })
    }

    /// Goes on where the loop still runs. Returns its last number if it has one, and whether threads differ on the test.
    fn test(
        &mut self,
        it: &'u Loop,
        frame: FrameId,
        var: Var,
        counter: Option<&Counter>,
        number: &Term,
        summary: &Summary,
    ) -> (Option<Term>, bool) {
        let first_fit = self.trace.fits.len();
        let mut test = it.test.as_ref().filter(|_| !it.is_do).map(|test| self.truth(test)).unwrap_or_default();
        let is_divergent =
            self.is_divergent(test.formula.variables().into_iter().filter(|other| *other != var).collect());
        let mut last = None;
        if let Some(counter) = counter {
            let may_wrap = !counter.ty.is_signed || counter.ty.bits < 32;
            let at_start = |term: &Term| {
                term.substitute(|other| if other == var { counter.start.term.clone() } else { other.into() })
            };
            // `i != n` is `i < n`, since a loop that starts past its end overflows.
            if let (Formula::Not(equal), false) = (&test.formula, summary.leaves_early)
                && let Formula::Eq(gap) = &**equal
                && (gap.coefficient(var) * &counter.step).abs() == 1
            {
                let left = gap * -(gap.coefficient(var) * &counter.step);
                let holds = if may_wrap { at_start(&left).at_least(0) } else { true.into() };
                test = Truth { formula: left.at_least(1), needs: self.need(holds, test.needs, counter.span) };
            }
            let bounds =
                if let Formula::And(parts) = &test.formula { parts.to_vec() } else { vec![test.formula.clone()] };
            // A bound that falls as the counter moves held in all earlier iterations if it holds in this one.
            let lasts = bounds.iter().map(|bound| {
                let Formula::Ge(slack) = bound else { return None };
                let (fall, rest) =
                    (-(slack.coefficient(var) * &counter.step), slack - Term::from(var) * slack.coefficient(var));
                let is_fixed = self.trace.variables.scope(rest.variables()).frame < Some(frame);
                at_start(slack).floor_div(fall).ok().filter(|_| is_fixed)
            });
            last = lasts.collect::<Option<Vec<Term>>>().and_then(|lasts| lasts.into_iter().reduce(Term::min));
            let before = test
                .formula
                .substitute(|other| if other == var { Term::from(var) - &counter.step } else { other.into() });
            // The test is reached only at the start, or after it has held once.
            for fit in self.trace.fits[first_fit..].iter_mut().filter(|_| last.is_some()) {
                fit.holds = number.equals(0).or(before.clone()).implies(fit.holds.clone());
            }
            if may_wrap {
                let next = (Term::from(var) + &counter.step).within(counter.ty.least()..=counter.ty.greatest());
                let stays = self.need(test.formula.clone().implies(next), Vec::new(), counter.span);
                test.needs = union(&test.needs, &stays);
                for fit in self.trace.fits[first_fit..].iter_mut() {
                    fit.holds = var.within(counter.ty.least()..=counter.ty.greatest()).implies(fit.holds.clone());
                }
            }
            self.trace.variables[var]
                .sources
                .extend(test.formula.variables().into_iter().filter(|other| *other != var));
        }
        self.require(test, last.is_some());
        if last.is_none() || summary.leaves_early {
            let runs = self.trace.variables.add(
                "whether the loop still runs".into(),
                Role::Guessed(number.equals(0)),
                self.here_for(summary.is_divergent),
                Some(Integer::BOOL),
            );
            self.trace.variables[runs].fact = number.at_least(1).or(runs.at_least(1));
            self.require(runs.at_least(1).into(), false);
        }
        (last, is_divergent)
    }

    fn body(&mut self, body: &'u Stmt, affected: Option<&mut Affected>, origin: Origin) {
        self.origin = origin;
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
