//! Finds locks and signals: the uses of an element that can be followed although a loop writes it.
//!
//! `locks[k]` is a lock if it is only taken by awaiting `cas(0, 1)`, and only given back by whoever took it. Then by induction
//! it has one holder at a time, however many instances and iterations there are. `ready[k]` is a signal if one event writes it.

use super::asker::Asker;
use crate::encode::{Class, Event};
use crate::model::{Action, Init, Op, Scope};
use omega::{Formula, Int};
use std::collections::BTreeSet;

/// Whether an await ends on reading this value, if nothing else decides that.
fn ends_at(op: &Op, value: &Int) -> Option<bool> {
    match op.until.as_ref()?.substitute(|var| if Some(var) == op.result { value.into() } else { var.into() }) {
        Formula::Const(ends) => Some(ends),
        _ => None,
    }
}

/// Whether an `xchg` or a `cas` that reads this value writes its own.
fn writes_at(op: &Op, value: &Int) -> Option<bool> {
    op.compare.as_ref().map_or(Some(true), |expected| Some(expected.as_constant()? == value))
}

fn stored(op: &Op) -> Option<&Int> {
    let replaces = matches!(op.action, Action::Store | Action::Exchange | Action::CompareExchange);
    op.value.as_ref().filter(|_| replaces && op.is_tracked())?.as_constant()
}

impl Asker<'_, '_> {
    /// The values that a group's elements can hold, if it writes only constants.
    fn values(&self, group: &[usize]) -> Option<BTreeSet<Int>> {
        let launch = self.subject.launch;
        let initial = match launch.tensor(*group.first()?).init.as_ref()? {
            Init::Every(value) => std::slice::from_ref(value),
            Init::List(values) => values,
        };
        let changes = group.iter().filter(|op| launch.ops[**op].changes());
        let written = changes.map(|op| stored(&launch.ops[*op]).filter(|_| launch.is_whole(*op)));
        written.chain(initial.iter().map(Some)).map(|value| value.cloned()).collect()
    }

    /// Whether an await's failed tries leave its element as it was, as swapping 1 for 1 does.
    pub(super) fn fails_harmlessly(&mut self, op: usize) -> bool {
        let (it, group) = (&self.subject.launch.ops[op], self.group(op));
        let is_harmless = |value: &Int| {
            ends_at(it, value) == Some(true) || stored(it) == Some(value) || writes_at(it, value) == Some(false)
        };
        self.values(&group).is_some_and(|values| values.iter().all(is_harmless))
    }

    fn is_uniform(&self, group: &[usize]) -> bool {
        let launch = self.subject.launch;
        group
            .iter()
            .all(|op| launch.ops[*op].is_tracked() && launch.is_whole(*op) && launch.ops[*op].scope != Scope::Cta)
    }

    /// The classes of the group's operations, if they take and give back a lock.
    pub(super) fn lock(&mut self, group: &[usize]) -> Option<Vec<Class>> {
        let (ops, values) = (&self.subject.launch.ops, self.values(group).filter(|_| self.is_uniform(group))?);
        let (takers, givers): (Vec<usize>, Vec<usize>) = group.iter().partition(|op| ops[**op].until.is_some());
        let held = takers.iter().map(|op| stored(&ops[*op])).collect::<Option<Vec<_>>>()?;
        for &taker in &takers {
            let excludes = held.iter().all(|value| ends_at(&ops[taker], value) == Some(false));
            let takes =
                |value| ends_at(&ops[taker], value) == Some(false) || writes_at(&ops[taker], value) == Some(true);
            if !(excludes && values.iter().all(takes) && self.fails_harmlessly(taker)) {
                return None;
            }
        }
        // A store passes a release on only if every holder acquires and releases alike.
        let has_store = givers.iter().any(|op| ops[*op].action == Action::Store);
        if has_store && group.len() > 2 || givers.iter().any(|op| stored(&ops[*op]).is_none()) {
            return None;
        }
        let mut unlocks = vec![Vec::new(); ops.len()];
        for &giver in &givers {
            let taker = *takers.iter().rev().find(|taker| self.holds(**taker, giver))?;
            let is_second = |other: &usize| {
                self.may(|it| it.active(Event { view: 0, op: giver }).and(it.active(Event { view: 0, op: *other })))
            };
            if unlocks[taker].iter().any(is_second) {
                return None;
            }
            unlocks[taker].push(giver);
        }
        let class = |op: &usize| if takers.contains(op) { Class::Lock(unlocks[*op].clone()) } else { Class::Unlock };
        Some(group.iter().map(class).collect())
    }

    /// Whether the giver always follows this taker, at its place and in its iteration.
    fn holds(&mut self, taker: usize, giver: usize) -> bool {
        let ops = &self.subject.launch.ops;
        let [take, give] = [taker, giver].map(|op| Event { view: 0, op });
        taker < giver
            && ops[taker].loops == ops[giver].loops
            && !self.may(|it| it.active(give).and(!it.active(take).and(it.same_place(take, give))))
    }

    /// The classes of the group's operations, if each element is written at most once.
    pub(super) fn signal(&mut self, group: &[usize], whys: &[String]) -> Option<Vec<Class>> {
        let ops = &self.subject.launch.ops;
        let writers = Vec::from_iter(group.iter().copied().filter(|op| ops[*op].changes()));
        let is_plain =
            |op: &usize| ops[*op].has_known_write() && ops[*op].compare.is_none() && ops[*op].until.is_none();
        if !(self.is_uniform(group) && writers.iter().all(is_plain)) {
            return None;
        }
        let mut pairs = writers.iter().enumerate().flat_map(|(at, x)| writers[at..].iter().map(|y| [*x, *y]));
        let is_rewritten = pairs.any(|pair| {
            self.may_meet(pair, |it, [a, b]| {
                let differences = it.coordinates(a).into_iter().zip(it.coordinates(b)).map(|(a, b)| a.differs_from(b));
                Formula::any(differences).or((a.op != b.op).into())
            })
        });
        (!is_rewritten).then(|| group.iter().map(|op| Class::Signal(whys[*op].clone())).collect())
    }
}
