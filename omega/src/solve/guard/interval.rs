//! Guards that read a row against the bounds of its variables.
//!
//! With `0 <= j <= 9`, the row `100i + j = 307` leaves `298 <= 100i <= 307`, so `i = 3`, and then `j = 7`.
//! This tightens bounds, takes flattened subscripts apart digit by digit, and drops rows that say nothing.
//! An overflow here only skips the guard.

use crate::solve::engine::problem::{Bound, Problem, Row, Sides, best_case, is_implied, reach, width};
use crate::solve::engine::side::Side;
use crate::solve::engine::{Engine, OrHalt, record::Fact, word::Word};
use log::debug;

impl<W: Word> Engine<'_, W> {
    /// What a row says of the terms that `keep` accepts, when the others are at their bounds.
    /// The facts are noted only if `note` is set.
    fn relax(&mut self, problem: &Problem<W>, row: &Row<W>, keep: impl Fn(&(u32, W)) -> bool, note: bool) -> Sides<W> {
        let others = || self.mem.terms[row.terms.range()].iter().filter(|term| !keep(term));
        Side::BOTH.map(|side| {
            let bound = row.sides[side].as_ref()?;
            // The other terms add no more than their reach, so the kept ones must make up the rest.
            let constant = reach(problem, others(), side)?.plus(&bound.constant).ok()?;
            let mut fact = Fact::UNKNOWN;
            if self.records && note {
                let bounds =
                    others().filter_map(|term| Some((best_case(problem, term, side)?.fact, term.1.to_int().abs())));
                fact = self.context.record.sum(bounds.chain([(bound.fact, 1.into())]));
            }
            Some(Bound { constant, fact })
        })
    }

    /// Adds what the row says of the terms that `keep` accepts.
    fn add_relaxed(&mut self, problem: &mut Problem<W>, row: &Row<W>, keep: impl Fn(&(u32, W)) -> bool) -> OrHalt {
        self.spend(row.terms.len())?;
        let sides = self.relax(problem, row, &keep, true);
        let start = self.mem.terms.len();
        for at in row.terms.range() {
            if keep(&self.mem.terms[at]) {
                self.mem.terms.push(self.mem.terms[at].clone());
            }
        }
        self.add_row(problem, start, sides)
    }

    /// Replaces an equality by two, if its small terms cannot make up one step of its large ones.
    pub fn split_digits(&mut self, problem: &mut Problem<W>, equality: &Row<W>) -> OrHalt<bool> {
        let Some(radix) = self.find_radix(problem, equality)? else { return Ok(false) };
        debug!("digits: the terms of {} from {radix} upwards are fixed by the bounds of the rest", self.show(equality));
        self.add_relaxed(problem, equality, |(_, a)| a.magnitude().is_ok_and(|a| a >= radix))?;
        // The new equality is shorter, so it goes first, and its substitution leaves the other half.
        problem.rows.push(equality.clone());
        problem.has_equality = true;
        Ok(true)
    }

    /// A coefficient such that the terms at least as large can add up to one value at most.
    fn find_radix(&mut self, problem: &Problem<W>, row: &Row<W>) -> OrHalt<Option<W>> {
        if row.terms.len() < 3 {
            return Ok(None);
        }
        let mut tried = W::from(1);
        loop {
            let terms = &self.mem.terms[row.terms.range()];
            let sizes = || terms.iter().filter_map(|(_, a)| a.magnitude().ok());
            let Some(radix) = sizes().filter(|size| *size > tried).min() else { return Ok(None) };
            self.context.meter.spend(terms.len() * radix.cost())?;
            let is_large = |(_, a): &(u32, W)| a.magnitude().is_ok_and(|a| a >= radix);
            let [Some(lower), Some(upper)] = self.relax(problem, row, is_large, false) else { return Ok(None) };
            let mut large = self.mem.terms[row.terms.range()].iter().filter(|term| is_large(term));
            let gcd = large.try_fold(W::default(), |gcd, (_, a)| a.gcd(&gcd))?;
            let smaller = self.mem.terms[row.terms.range()].iter().any(|term| !is_large(term));
            // The large terms are a multiple of their gcd, and these sides leave one multiple at most.
            if smaller && lower.constant.over(&gcd).plus(&upper.constant.over(&gcd)).is_ok_and(|room| room.sign() <= 0)
            {
                return Ok(Some(radix));
            }
            tried = radix;
        }
    }

    /// One round of bound tightening. Tells whether it gave the exact steps something new to work on.
    pub fn propagate(&mut self, problem: &mut Problem<W>) -> OrHalt<bool> {
        let before = problem.rows.len();
        for at in (0..before).rev() {
            let row = problem.rows[at].clone();
            if is_implied(problem, &self.mem.terms[row.terms.range()], &row.sides) {
                problem.rows.swap_remove(at);
                continue;
            }
            self.spend(row.terms.len() * self.mem.terms[row.terms.start as usize].1.cost())?;
            let totals = self.relax(problem, &row, |_| false, false);
            for at in row.terms.range() {
                let term = self.mem.terms[at].clone();
                if narrows(problem, &totals, &term) {
                    self.add_relaxed(problem, &row, |(var, _)| *var == term.0)?;
                }
            }
        }
        Ok(problem.rows.len() < before || problem.has_equality || !problem.fixed.is_empty())
    }
}

/// Whether a row whose sides have `totals` to spare at best may tighten the term's variable.
/// An unbounded variable stays so, since a new bound would only make its shadows larger.
fn narrows<W: Word>(problem: &Problem<W>, totals: &Sides<W>, (var, coefficient): &(u32, W)) -> bool {
    let Ok(Some(range)) = width(&problem.bounds[*var as usize]) else { return false };
    let Ok(swing) = coefficient.magnitude().and_then(|size| size.times(&range)) else { return false };
    totals.iter().flatten().any(|total| total.constant < swing)
}
