//! Lookups in tables of known integers.
//!
//! `[0, 4, 8, 12, 5]` is two *runs*: `T[e] = 4e` for `e` from 0 to 3, and `T[4] = 5`. That is exact. Two
//! facts are much cheaper and often enough: `0 <= T[e] <= 12`, and since no entry repeats, `T[e] = T[f]`
//! exactly when `e = f`.

use crate::encode::Encoding;
use crate::{Init, TensorId};
use omega::{Formula, Int, Term, Var};
use rustc_hash::FxHashSet;

/// What a question says of its lookups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tables {
    Nothing,
    Facts,
    Entries,
}

pub(crate) struct Lookup {
    table: TensorId,
    index: Term,
    value: Var,
}

impl Encoding<'_> {
    /// An element's value at launch. Out of range it is free.
    pub fn lookup(&mut self, table: TensorId, index: Term) -> Term {
        let tensor = &self.launch.tensors[table.0];
        let entries = match (&tensor.init, index.as_constant().and_then(|index| tensor.initial(index))) {
            (Some(Init::Every(value)), _) | (_, Some(value)) => return value.into(),
            (Some(Init::List(entries)), _) => &entries[..],
            (None, _) => &[],
        };
        if let Some(known) = self.lookups.iter().find(|known| known.table == table && known.index == index) {
            return known.value.into();
        }
        let (value, in_range) = (self.system.fresh(), self.in_range(table, &index));
        if let Some((least, greatest)) =
            entries.iter().min().zip(entries.iter().max()).filter(|_| self.tables != Tables::Nothing)
        {
            self.system.require(in_range.clone().implies(value.within(least..=greatest)));
        }
        if self.tables == Tables::Entries {
            runs(entries).for_each(|(first, last, step)| {
                let line = (&index - first) * step + &entries[first];
                self.system.require(index.within(first..=last).implies(value.equals(line)));
            });
        }
        let is_injective =
            self.tables == Tables::Facts && entries.iter().collect::<FxHashSet<_>>().len() == entries.len();
        for other in self.lookups.iter().filter(|other| other.table == table && is_injective) {
            let both = Formula::all([in_range.clone(), other.index.within(0..=entries.len() as i64 - 1)]);
            self.system.require(both.implies(index.equals(&other.index).iff(value.equals(other.value))));
        }
        self.lookups.push(Lookup { table, index, value });
        value.into()
    }
}

/// The first and last position, and the step, of each stretch of entries that lie on a line.
fn runs(entries: &[Int]) -> impl Iterator<Item = (usize, usize, Int)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let (first, rest) = (next, entries.get(next..).filter(|rest| !rest.is_empty())?);
        let step = rest.get(1).map_or(Int::ZERO, |second| second - &rest[0]);
        let length = 1 + rest.windows(2).take_while(|pair| &pair[1] - &pair[0] == step).count();
        // Any two entries lie on a line, and a steep one only makes the arithmetic harder.
        let (length, step) = if length > 2 { (length, step) } else { (1, Int::ZERO) };
        next += length;
        Some((first, next - 1, step))
    })
}
