//! Lookups in tables of known integers.
//!
//! `[0, 4, 8, 12, 5]` is two *runs*: `T[e] = 4e` for `e` from 0 to 3, and `T[4] = 5`. A table of a few runs
//! is spelled out like that. Any other is left to the search, which reads only the entries that it needs.
//!
//! A few *facts* often make that needless: here `0 <= T[e] <= 12`, and since no entry repeats, `T[e] = T[f]`
//! exactly when `e = f`. A sorted table also keeps the order of its indices.

use crate::encode::Encoding;
use crate::{Init, Launch, TensorId};
use omega::{Formula, Int, Model, Term, Var};
use std::ops::Range;

/// The most runs that are spelled out.
const MAX_RUNS: usize = 12;
/// The most entries with a repeated value that the facts list.
const MAX_REPEATS: usize = 32;
/// The most earlier lookups to which the facts relate a new one.
const MAX_RELATED: usize = 32;
/// How many entries to each side count as near.
const NEAR: usize = 4;

/// What a question says of its lookups.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tables {
    pub facts: bool,
    pub entries: bool,
}

/// What is worked out once about a list that is not empty.
#[derive(Clone, Debug)]
pub(crate) struct Summary {
    /// The positions, in the order of their entries.
    by_value: Vec<usize>,
    /// The positions of the entries that occur more than once, if they are few.
    repeats: Option<Vec<usize>>,
    /// The least and the greatest difference from one entry to the next.
    steps: [Int; 2],
    /// The positions and the step of each run, if they are few.
    runs: Option<Vec<(Range<usize>, Int)>>,
}

impl Summary {
    fn of(entries: &[Int]) -> Summary {
        let mut by_value = Vec::from_iter(0..entries.len());
        by_value.sort_by_key(|at| &entries[*at]);
        let groups = by_value.chunk_by(|a, b| entries[*a] == entries[*b]).filter(|group| group.len() > 1);
        let repeats = at_most(MAX_REPEATS, groups.flatten().copied());
        let steps = || entries.windows(2).map(|pair| &pair[1] - &pair[0]);
        let steps = [steps().min(), steps().max()].map(Option::unwrap_or_default);
        Summary { by_value, repeats, steps, runs: at_most(MAX_RUNS, runs(entries)) }
    }
}

fn at_most<T>(limit: usize, items: impl Iterator<Item = T>) -> Option<Vec<T>> {
    Some(Vec::from_iter(items.take(limit + 1))).filter(|items| items.len() <= limit)
}

fn runs(entries: &[Int]) -> impl Iterator<Item = (Range<usize>, Int)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let (first, rest) = (next, entries.get(next..).filter(|rest| !rest.is_empty())?);
        let step = rest.get(1).map_or(Int::ZERO, |second| second - &rest[0]);
        let length = 1 + rest.windows(2).take_while(|pair| &pair[1] - &pair[0] == step).count();
        // Any two entries lie on a line, and a steep one only makes the arithmetic harder.
        let (length, step) = if length > 2 { (length, step) } else { (1, Int::ZERO) };
        next += length;
        Some((first..next, step))
    })
}

/// `value = entries[index]` where the index is in range, which the system need not say.
pub(crate) struct Lookup<'l> {
    table: TensorId,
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
    fn new(launch: &'l Launch, table: TensorId, entries: &'l [Int], index: Term, value: Var) -> Lookup<'l> {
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

    fn spelled_out(&self) -> Formula {
        Formula::all(self.summary.runs.iter().flatten().map(|(positions, step)| {
            let line = (&self.index - positions.start) * step + &self.entries[positions.start];
            self.among(positions).implies(self.value.equals(line))
        }))
    }

    fn bounds(&self) -> Formula {
        let [least, greatest] = [0, self.entries.len() - 1].map(|rank| &self.entries[self.summary.by_value[rank]]);
        self.in_range().implies(self.value.within(least..=greatest))
    }

    /// The facts about two lookups in one table.
    fn relation(&self, other: &Lookup) -> Formula {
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

impl Encoding<'_> {
    /// An element's value at launch. Outside a list it is free.
    pub fn lookup(&mut self, table: TensorId, index: Term) -> Term {
        let tensor = &self.launch.tensors[table.0];
        let entries = match (&tensor.init, index.as_constant().and_then(|index| tensor.initial(index))) {
            (Some(Init::Every(value)), _) | (_, Some(value)) => return value.into(),
            (Some(Init::List(entries)), _) if !entries.is_empty() => entries,
            _ => return self.system.fresh().into(),
        };
        let earlier = self.lookups.iter().filter(|known| known.table == table);
        if let Some(known) = earlier.clone().find(|known| known.index == index) {
            return known.value.into();
        }
        let value = self.system.fresh();
        let lookup = Lookup::new(self.launch, table, entries, index, value);
        if self.tables.entries {
            self.system.require(lookup.spelled_out());
        }
        if self.tables.facts {
            self.system.require(lookup.bounds());
            for other in earlier.take(MAX_RELATED) {
                self.system.require(lookup.relation(other));
            }
        }
        self.lookups.push(lookup);
        value.into()
    }
}
