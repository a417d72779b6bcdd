//! Variables that each iteration moves by the same amount.
//!
//! In `for (j = 0; j < m; j++) *p++ = 0;` the body is walked with `p` at some position `g`, and leaves it at `g + 1`. So
//! `g` is the start plus the iteration's number, and that is put in its place. A `linear` clause claims the same of a
//! loop that is shared out, and the claim is checked.

use super::Walk;
use super::memory::{BaseId, Pointer, Step};
use super::state::{Number, Summary, Value, union};
use super::trace::{Access, Advance, FrameId, Needs, Origin};
use super::variables::{Role, Scope, multiply};
use crate::c::ir::{Span, SymbolId};
use omega::{Term, Var};
use rustc_hash::FxHashSet;
use std::rc::Rc;

/// A variable that passes from one iteration to the next.
pub struct Carried {
    pub cell: BaseId,
    /// Its value before the loop, and at the top of an iteration, where its position is `guess`.
    first: Value,
    top: Value,
    guess: Var,
    /// What each iteration adds, once that is known.
    step: Option<Number>,
}

/// A variable in a `linear` clause.
#[derive(Clone)]
pub struct Linear {
    cell: Rc<Pointer>,
    first: Value,
    step: Term,
    span: Span,
}

/// A value after so many steps.
fn after(first: &Value, step: &Number, count: &Number) -> Option<Value> {
    let start = first.position()?;
    let needs = union(&start.needs, &union(&step.needs, &count.needs));
    Some(first.at(Number { term: start.term + multiply(&count.term, &step.term)?, needs }))
}

impl Walk<'_, '_> {
    /// A new value for a variable. A pointer that `stays` in its array only gets a new position.
    pub(super) fn moved(&mut self, cell: BaseId, old: &Value, stays: bool, scope: Scope) -> Value {
        match old {
            Value::Pointer(pointer) if stays && pointer.position().is_some() => {
                let name = self.trace.memory[cell].name.clone();
                old.at(self.trace.variables.add(name, Role::Opaque, scope, None).into())
            }
            _ => self.unknown_in(cell, Role::Opaque, scope),
        }
    }

    /// Forgets what an earlier iteration may have changed.
    pub(super) fn forget_carried(&mut self, summary: &Summary, is_dealt: bool) -> Vec<Carried> {
        let mut carried = Vec::new();
        self.forget_with(&summary.changes, |this, cell, old| {
            let scope = this.here_for(is_dealt || summary.divergent.contains(&cell));
            let new = this.moved(cell, old, !is_dealt && !summary.rebased.contains(&cell), scope);
            let (Some(position), Some(start), Some(_), false) =
                (new.position(), old.position(), new.distance(old), is_dealt)
            else {
                return new;
            };
            let top = new.at(Number { needs: start.needs, ..position.clone() });
            let own = position.term.variables().pop();
            carried.extend(own.map(|guess| Carried { cell, first: old.clone(), top: top.clone(), guess, step: None }));
            top
        });
        carried
    }

    /// Until more is known, a witness may use a carried variable only in the first iteration.
    pub(super) fn guess(&mut self, carried: &[Carried], number: &Term) {
        for (Carried { guess, .. }, start) in carried.iter().filter_map(|it| Some((it, it.first.position()?.term))) {
            let it = &mut self.trace.variables[*guess];
            (it.role, it.sources) = (Role::Guessed(number.equals(0)), start.variables());
            it.fact = number.at_least(1).or(guess.equals(start));
        }
    }

    /// At the end of an iteration, finds the closed forms. Returns the pointers that have left their arrays.
    pub(super) fn close_forms(
        &mut self,
        carried: &mut [Carried],
        frame: FrameId,
        first_fit: usize,
        number: &Term,
    ) -> FxHashSet<BaseId> {
        let mut rebased = FxHashSet::default();
        for it in carried.iter_mut().filter(|_| !self.state.is_dead).collect::<Vec<_>>() {
            let end =
                self.state.values.get(&it.cell).and_then(|end| Some((end.distance(&it.top)?, end.position()?.needs)));
            let Some((term, needs)) = end else {
                rebased.insert(it.cell);
                continue;
            };
            if self.trace.variables.scope(term.variables()).frame >= Some(frame) {
                continue;
            }
            let step = it.step.insert(Number { term, needs });
            if let Some(closed) = after(&it.first, step, &number.into()).and_then(|it| it.position()) {
                self.replace(it.guess, &closed, frame, first_fit);
            }
        }
        rebased
    }

    /// Puts a closed form in a variable's place, in all that a loop has added to the trace.
    fn replace(&mut self, guess: Var, Number { term: closed, needs }: &Number, frame: FrameId, first_fit: usize) {
        let (start, trace) = (self.trace.frames[frame].start, &mut self.trace);
        let by = |var: Var| if var == guess { closed.clone() } else { var.into() };
        let add = |own: &mut Needs| *own = union(own, needs);
        for access in &mut trace.accesses[start.accesses..] {
            if access.place.indices().any(|index| index.variables().contains(&guess)) {
                let place = Rc::make_mut(&mut access.place);
                for step in &mut place.path {
                    if let Step::Index(index, _) = step {
                        *index = index.substitute(by);
                    }
                }
                add(&mut place.needs);
            }
        }
        for condition in
            trace.conditions[start.conditions..].iter_mut().filter(|it| it.formula.variables().contains(&guess))
        {
            condition.formula = condition.formula.substitute(by);
            add(&mut condition.needs);
        }
        for fit in trace.fits[first_fit..].iter_mut().filter(|it| it.holds.variables().contains(&guess)) {
            fit.holds = fit.holds.substitute(by);
            add(&mut fit.needs);
        }
        // A fact has no room for needs.
        if needs.is_empty() {
            let it = &mut trace.variables[guess];
            (it.role, it.fact, it.sources) = (Role::Defined, guess.equals(closed), closed.variables());
        }
    }

    /// Gives the variables with closed forms their values after the loop.
    pub(super) fn leave_carried(&mut self, carried: &[Carried], trips: &Number) {
        for it in carried.iter().filter(|_| !self.state.is_dead).collect::<Vec<_>>() {
            if let Some(last) = it.step.as_ref().and_then(|step| after(&it.first, step, trips)) {
                self.state.values.insert(it.cell, last.into());
            }
        }
    }

    /// A variable of a `linear` clause, whose copy has just been made.
    pub(super) fn linear(&mut self, symbol: SymbolId, step: Term, span: Span) -> Option<Linear> {
        let cell = self.binding(symbol);
        let first = self.state.values.get(&cell.base).map(|it| (**it).clone()).filter(|it| it.position().is_some());
        if first.is_none() || self.is_divergent(step.variables()) {
            self.snag(
                span,
                format!("the `linear` variable `{}` is not followed", self.file.unit.symbols[symbol].name),
                false,
            );
        }
        Some(Linear { cell, first: first?, step, span })
    }

    pub(super) fn set_linear(&mut self, it: &Linear, number: &Term) {
        self.record(it.cell.clone(), true, it.span);
        self.store(&it.cell, after(&it.first, &(&it.step).into(), &number.into()));
    }

    /// Notes what must hold at the end of an iteration, for the next to get the value of the plain program.
    pub(super) fn check_linear(&mut self, it: &Linear, number: &Term, last: Option<&Term>) {
        let (Some(frame), Some(end), false) = (self.frame(), self.state.values.get(&it.cell.base), self.state.is_dead)
        else {
            return;
        };
        let next = after(&it.first, &(&it.step).into(), &(number + 1).into());
        let (Some(gap), Some(Number { needs, .. })) = (next.and_then(|next| end.distance(&next)), end.position())
        else {
            return self.snag(it.span, "a `linear` pointer may leave its array", false);
        };
        let place = Pointer { needs, ..(*it.cell).clone() }.into();
        let access = Access::of_clause(place, false, it.span, self.state.guard, frame, Origin::Code);
        let holds = gap.equals(0).or(last.map_or(false.into(), |last| number.at_least(last)));
        self.trace.advances.push(Advance { access, holds });
    }
}
