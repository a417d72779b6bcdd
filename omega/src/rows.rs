//! The linear constraints of a system, stored sparsely.
//!
//! `[2, 0, -1, 5]` is kept as the terms `(0, 2), (2, -1)` and the constant 5. Rows are numbered as
//! proofs number them: the equalities first.

use crate::Int;

#[derive(Clone, Copy, Debug)]
pub(crate) struct RowView<'a> {
    pub terms: &'a [(u32, Int)],
    pub constant: &'a Int,
    pub is_equality: bool,
}

impl RowView<'_> {
    #[inline]
    fn holds(&self, point: &[Int]) -> bool {
        let mut sum = self.constant.clone();
        for (var, coefficient) in self.terms {
            let Some(value) = point.get(*var as usize) else { return false };
            sum += coefficient * value;
        }
        if self.is_equality { sum.is_zero() } else { sum.signum() >= 0 }
    }
}

#[derive(Clone, Debug)]
struct Entry {
    start: usize,
    end: usize,
    constant: Int,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Rows {
    terms: Vec<(u32, Int)>,
    /// The inequalities, then the equalities.
    entries: [Vec<Entry>; 2],
}

/// The sizes of [`Rows`] at one time.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RowsMark([usize; 3]);

impl Rows {
    /// The terms are sorted by variable, and none is zero.
    #[inline]
    pub fn push(&mut self, terms: impl Iterator<Item = (u32, Int)>, constant: Int, is_equality: bool) {
        let start = self.terms.len();
        terms.for_each(|term| self.terms.push(term));
        self.entries[usize::from(is_equality)].push(Entry { start, end: self.terms.len(), constant });
    }

    /// As [`Rows::push`], for terms in any order.
    #[inline]
    pub fn push_untidy(&mut self, terms: impl Iterator<Item = (u32, Int)>, constant: Int, is_equality: bool) {
        let start = self.terms.len();
        self.terms.extend(terms);
        let terms = &mut self.terms[start..];
        terms.sort_unstable_by_key(|(var, _)| *var);
        let mut kept = 0;
        for at in 0..terms.len() {
            if terms.get(at + 1).is_some_and(|next| next.0 == terms[at].0) {
                terms[at + 1].1 = &terms[at + 1].1 + &terms[at].1;
            } else if !terms[at].1.is_zero() {
                terms.swap(kept, at);
                kept += 1;
            }
        }
        self.terms.truncate(start + kept);
        self.entries[usize::from(is_equality)].push(Entry { start, end: start + kept, constant });
    }

    pub fn len(&self) -> usize {
        self.entries[0].len() + self.entries[1].len()
    }

    pub fn equalities(&self) -> usize {
        self.entries[1].len()
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = RowView<'_>> {
        (0..self.len()).map(|number| self.get(number))
    }

    #[inline]
    pub fn get(&self, number: usize) -> RowView<'_> {
        let is_equality = number < self.equalities();
        let entry = if is_equality { &self.entries[1][number] } else { &self.entries[0][number - self.equalities()] };
        RowView { terms: &self.terms[entry.start..entry.end], constant: &entry.constant, is_equality }
    }

    #[inline]
    pub fn all_hold(&self, point: &[Int]) -> bool {
        self.iter().all(|row| row.holds(point))
    }

    pub fn mark(&self) -> RowsMark {
        RowsMark([self.terms.len(), self.entries[0].len(), self.entries[1].len()])
    }

    pub fn rewind(&mut self, RowsMark([terms, inequalities, equalities]): RowsMark) {
        self.terms.truncate(terms);
        self.entries[0].truncate(inequalities);
        self.entries[1].truncate(equalities);
    }
}
