//! Lookups in tables of known integers.
//!
//! `[0, 4, 8, 12, 5]` is two *runs*: `T[e] = 4e` for `e` from 0 to 3, and `T[4] = 5`. A table of a few runs
//! is spelled out like that. Any other is left to the search, which reads only the entries that it needs.
//!
//! A few *facts* often make that needless: here `0 <= T[e] <= 12`, and since no entry repeats, `T[e] = T[f]`
//! exactly when `e = f`. A sorted table also keeps the order of its indices.

use crate::model::{Launch, Summary, TensorId};
use omega::{Formula, Int, Model, Term, Var};
use std::ops::Range;

/// How many entries to each side count as near.
const NEAR: usize = 4;

/// What a question says of its lookups.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tables {
    pub facts: bool,
    pub entries: bool,
}

/// `value = entries[index]` where the index is in range, which the system need not say.
pub(crate) struct Lookup<'l> {
    pub table: TensorId,
    summary: &'l Summary,
    pub entries: &'l [Int],
    pub index: Term,
    pub value: Var,
}

/// A condition on a lookup that leaves it only a few entries, and what those say of it.
pub(crate) struct Window {
    pub inside: Formula,
    pub entries: Formula,
}

impl<'l> Lookup<'l> {
    pub(super) fn new(launch: &'l Launch, table: TensorId, entries: &'l [Int], index: Term, value: Var) -> Lookup<'l> {
        let summary = launch.summaries[table.0].get_or_init(|| Summary::of(entries));
        Lookup { table, summary, entries, index, value }
    }

    pub fn is_spelled_out(&self) -> bool {
        self.summary.runs.is_some()
    }

    pub fn among(&self, positions: &Range<usize>) -> Formula {
        self.index.at_least(positions.start).and(self.index.less_than(positions.end))
    }

    pub fn in_range(&self) -> Formula {
        self.among(&(0..self.entries.len()))
    }

    /// The position at a point, if it is in range.
    pub fn position(&self, model: &Model) -> Option<usize> {
        let index = self.index.evaluate(model.values())?.to_i64()?;
        usize::try_from(index).ok().filter(|at| *at < self.entries.len())
    }

    pub fn is_exact(&self, model: &Model) -> bool {
        self.position(model).is_none_or(|at| self.entries[at] == model[self.value])
    }

    fn is_one_of(&self, positions: impl IntoIterator<Item = usize>) -> Formula {
        Formula::any(positions.into_iter().map(|at| self.index.equals(at).and(self.value.equals(&self.entries[at]))))
    }

    /// The entries around a position.
    pub fn near_position(&self, at: usize) -> Window {
        let positions = at.saturating_sub(NEAR)..self.entries.len().min(at + NEAR + 1);
        Window { inside: self.among(&positions), entries: self.is_one_of(positions) }
    }

    /// The entries around a value.
    pub fn near_value(&self, value: &Int) -> Window {
        let sorted = &self.summary.by_value;
        let rank = sorted.partition_point(|at| self.entries[*at] < *value);
        let ranks = rank.saturating_sub(NEAR)..sorted.len().min(rank + NEAR + 1);
        let above = sorted[..ranks.start].last().map(|at| self.value.greater_than(&self.entries[*at]));
        let below = sorted.get(ranks.end).map(|at| self.value.less_than(&self.entries[*at]));
        Window {
            inside: Formula::all(above.into_iter().chain(below)),
            entries: self.is_one_of(sorted[ranks].iter().copied()),
        }
    }

    pub(super) fn spelled_out(&self) -> Formula {
        Formula::all(self.summary.runs.iter().flatten().map(|(positions, step)| {
            let line = (&self.index - positions.start) * step + &self.entries[positions.start];
            self.among(positions).implies(self.value.equals(line))
        }))
    }

    pub(super) fn bounds(&self) -> Formula {
        let [least, greatest] = [0, self.entries.len() - 1].map(|rank| &self.entries[self.summary.by_value[rank]]);
        self.in_range().implies(self.value.within(least..=greatest))
    }

    /// The facts about two lookups in one table.
    pub(super) fn relation(&self, other: &Lookup) -> Formula {
        let (indices, values) = (&self.index - &other.index, self.value - other.value);
        let mut facts = vec![indices.equals(0).implies(values.equals(0))];
        if let Some(repeats) = &self.summary.repeats {
            let both_repeat = Formula::all([self, other].map(|it| it.is_one_of(repeats.iter().copied())));
            facts.push(values.equals(0).implies(indices.equals(0).or(both_repeat)));
        }
        let [least, greatest] = &self.summary.steps;
        for sign in [1, -1] {
            let (ahead, rise) = (&indices * sign, &values * sign);
            facts.extend((*least >= 0).then(|| ahead.at_least(1).implies(rise.at_least(least))));
            facts.extend((*greatest <= 0).then(|| ahead.at_least(1).implies(rise.at_most(greatest))));
            facts.extend((ahead == 1.into()).then(|| rise.within(least..=greatest)));
        }
        Formula::all([self.in_range(), other.in_range()]).implies(Formula::all(facts))
    }
}
