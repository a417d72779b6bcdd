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
        let add = |sum: i64, (var, a): &(u32, Int)| {
            sum.checked_add(a.to_i64()?.checked_mul(point.get(*var as usize)?.to_i64()?)?)
        };
        match self.constant.to_i64().and_then(|constant| self.terms.iter().try_fold(constant, add)) {
            Some(sum) => sum == 0 || (sum > 0 && !self.is_equality),
            None => self.holds_in_long_numbers(point),
        }
    }

    #[cold]
    fn holds_in_long_numbers(&self, point: &[Int]) -> bool {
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
    equalities: Vec<Entry>,
    inequalities: Vec<Entry>,
}

/// The sizes of [`Rows`] at one time.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RowsMark {
    terms: usize,
    equalities: usize,
    inequalities: usize,
}

impl Rows {
    /// The terms are sorted by variable, and none is zero.
    #[inline]
    pub fn push(&mut self, terms: impl Iterator<Item = (u32, Int)>, constant: Int, is_equality: bool) {
        let start = self.terms.len();
        terms.for_each(|term| self.terms.push(term));
        self.close(start, constant, is_equality);
    }

    /// As [`Rows::push`], for one coefficient for each variable.
    #[inline(always)]
    pub fn push_dense<T: Clone + Into<Int>>(&mut self, coefficients: &[T], constant: Int, is_equality: bool) {
        let start = self.terms.len();
        // Finding the few that are not zero without a branch for each is what makes this fast.
        for (first, chunk) in (0..).step_by(64).zip(coefficients.chunks(64)) {
            let note = |mask: u64, it: &T| 2 * mask + u64::from(!it.clone().into().is_zero());
            let (fours, rest) = chunk.as_chunks::<4>();
            let mut mask = fours
                .iter()
                .rev()
                .fold(rest.iter().rev().fold(0, note), |mask, four| four.iter().rev().fold(mask, note));
            while mask != 0 {
                self.terms.push((first + mask.trailing_zeros(), chunk[mask.trailing_zeros() as usize].clone().into()));
                mask &= mask - 1;
            }
        }
        self.close(start, constant, is_equality);
    }

    /// As [`Rows::push`], for terms in any order.
    #[inline]
    pub fn push_untidy(&mut self, terms: impl Iterator<Item = (u32, Int)>, constant: Int, is_equality: bool) {
        let start = self.terms.len();
        self.terms.extend(terms);
        self.close_untidy(start, constant, is_equality);
    }

    /// Makes a row of the terms from `start` on. It is not generic, so that callers share one copy of the sort.
    fn close_untidy(&mut self, start: usize, constant: Int, is_equality: bool) {
        let terms = &mut self.terms[start..];
        if terms.is_sorted_by(|a, b| a.0 < b.0) && terms.iter().all(|(_, coefficient)| !coefficient.is_zero()) {
            return self.close(start, constant, is_equality);
        }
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
        self.close(start, constant, is_equality);
    }

    /// Makes a row of the terms from `start` on, which are in order.
    #[inline]
    fn close(&mut self, start: usize, constant: Int, is_equality: bool) {
        let entries = if is_equality { &mut self.equalities } else { &mut self.inequalities };
        entries.push(Entry { start, end: self.terms.len(), constant });
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.inequalities.len() + self.equalities.len()
    }

    pub fn equalities(&self) -> usize {
        self.equalities.len()
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = RowView<'_>> {
        self.of_kind(true).chain(self.of_kind(false))
    }

    /// The equalities, or the inequalities.
    #[inline]
    pub fn of_kind(&self, is_equality: bool) -> impl DoubleEndedIterator<Item = RowView<'_>> {
        let entries = if is_equality { &self.equalities } else { &self.inequalities };
        entries.iter().map(move |Entry { start, end, constant }| RowView {
            terms: &self.terms[*start..*end],
            constant,
            is_equality,
        })
    }

    /// The rows over just the variables that they have, and those variables. `None` if there are more than `most`.
    #[cfg(feature = "simd")]
    pub fn renumbered(&self, most: usize) -> Option<(Rows, Vec<u32>)> {
        let mut used = Vec::with_capacity(most + 1);
        for (var, _) in &self.terms {
            if let Err(at) = used.binary_search(var) {
                used.insert(at, *var);
            }
            if used.len() > most {
                return None;
            }
        }
        let mut rows = self.clone();
        rows.terms.iter_mut().for_each(|(var, _)| *var = used.partition_point(|other| other < var) as u32);
        Some((rows, used))
    }

    #[inline]
    pub fn all_hold(&self, point: &[Int]) -> bool {
        self.iter().all(|row| row.holds(point))
    }

    #[inline]
    pub fn mark(&self) -> RowsMark {
        RowsMark { terms: self.terms.len(), equalities: self.equalities.len(), inequalities: self.inequalities.len() }
    }

    #[inline]
    pub fn rewind(&mut self, RowsMark { terms, equalities, inequalities }: RowsMark) {
        self.terms.truncate(terms);
        self.inequalities.truncate(inequalities);
        self.equalities.truncate(equalities);
    }
}
