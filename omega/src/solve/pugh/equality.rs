//! Eliminates equalities: by substitution, once mod-hat has made a coefficient ±1.
//!
//! `7x + 12y + 31z = 17` has no such coefficient. With `σ = x + 2y + 4z` in the column of `x` it reads
//! `7σ - 2y + 3z = 17`: each other coefficient `a` became `a mod^ 7`, the remainder nearest zero.
//! Pugh's modulus is one larger; this one at least halves the coefficients each time, and is a plain
//! unimodular change of variables, so a proof needs no step for it.

use crate::solve::engine::problem::{Problem, Row, Span, is_equality, scan_cost, width};
use crate::solve::engine::side::Side::{self, Lower, Upper};
use crate::solve::engine::{Engine, OrHalt, trail::Undo, word::Word};
use log::debug;

impl<W: Word> Engine<'_, W> {
    /// The shortest equality, since it fills in the other rows least.
    pub fn easiest_equality(&mut self, problem: &mut Problem<W>) -> OrHalt<Option<usize>> {
        if !problem.has_equality {
            return Ok(None);
        }
        self.spend(scan_cost(problem.rows.len()))?;
        let mut best: Option<(usize, usize)> = None;
        for (at, row) in problem.rows.iter().enumerate().filter(|(_, row)| is_equality(&row.sides)) {
            if row.terms.len() == 2 {
                return Ok(Some(at));
            }
            if best.is_none_or(|(_, len)| row.terms.len() < len) {
                best = Some((at, row.terms.len()));
            }
        }
        problem.has_equality = best.is_some();
        Ok(best.map(|(at, _)| at))
    }

    pub fn solve_equality(&mut self, problem: &mut Problem<W>, mut equality: Row<W>) -> OrHalt {
        loop {
            let terms = &self.mem.terms[equality.terms.range()];
            // A unit variable with a short range is likely a remainder; without it, its row is a slab.
            let span_of = |var: u32| width(&problem.bounds[var as usize]).ok().flatten().map_or(u64::MAX, |w| w.bits());
            let units = terms.iter().rev().filter(|(_, coefficient)| coefficient.is_unit());
            if let Some((var, _)) = units.min_by_key(|(var, _)| span_of(*var)) {
                return self.substitute(problem, equality, *var);
            }
            // The coefficients have no common divisor, so, as in Euclid's algorithm, one of them comes down to ±1.
            equality.terms = self.mod_hat(problem, equality.terms)?;
        }
    }

    /// Shrinks an equality's other coefficients below half of its smallest, and returns its new terms.
    fn mod_hat(&mut self, problem: &mut Problem<W>, equality: Span) -> OrHalt<Span> {
        let mut smallest = self.mem.terms[equality.start as usize].clone();
        for term in &self.mem.terms[equality.range()] {
            if term.1.magnitude()? < smallest.1.magnitude()? {
                smallest = term.clone();
            }
        }
        let (var, pivot) = smallest;
        let modulus = pivot.magnitude()?;
        debug!("mod-hat: a new variable σ takes the column of x{var}, with modulus {modulus}");
        self.context.counts.mod_hat += 1;
        let start = self.mem.terms.len() as u32;
        for at in equality.range() {
            let (other, coefficient) = &self.mem.terms[at];
            let quotient = coefficient.over_nearest(&modulus)?;
            if *other != var && !quotient.is_zero() {
                let shear = (*other, if pivot.sign() > 0 { quotient.negated()? } else { quotient });
                self.mem.terms.push(shear);
            }
        }
        let by = Span { start, end: self.mem.terms.len() as u32 };
        self.mem.trail.push(Undo::Shear { var, by });
        let first = self.mem.kept.len();
        self.take_rows(problem, var)?;
        let one = W::from(1);
        for at in first..self.mem.kept.len() {
            let row = self.mem.kept[at].clone();
            let factor = self.coefficient(&row, var).cloned().unwrap_or_default();
            let start = self.combine(&one, row.terms, &factor, by)?;
            self.add_row(problem, start, row.sides)?;
        }
        self.mem.kept.truncate(first);
        let start = self.combine(&one, equality, &pivot, by)? as u32;
        Ok(Span { start, end: self.mem.terms.len() as u32 })
    }

    /// Removes a variable whose coefficient in the equality is ±1.
    pub fn substitute(&mut self, problem: &mut Problem<W>, equality: Row<W>, var: u32) -> OrHalt {
        debug!("substitute for x{var}, from the equality {}", self.show(&equality));
        debug_assert!(is_equality(&equality.sides) && self.coefficient(&equality, var).is_some_and(W::is_unit));
        let positive = self.coefficient(&equality, var).is_some_and(|pivot| pivot.sign() > 0);
        let first = self.mem.kept.len();
        self.take_rows(problem, var)?;
        let one = W::from(1);
        while self.mem.kept.len() > first
            && let Some(row) = self.mem.kept.pop()
        {
            let coefficient = self.coefficient(&row, var).cloned().unwrap_or_default();
            let factor = if positive { coefficient.negated()? } else { coefficient };
            let size = factor.magnitude()?;
            // Both sides of an equality are 0 at every point, so adding a multiple of one changes no row's meaning.
            let added = |side: Side| &equality.sides[side.times(&factor)];
            let start = self.combine(&one, row.terms, &factor, equality.terms)?;
            let lower = self.add_sides(&one, &row.sides[Lower], &size, added(Lower))?;
            let upper = self.add_sides(&one, &row.sides[Upper], &size, added(Upper))?;
            self.add_row(problem, start, [lower, upper])?;
        }
        self.mem.kept.push(equality);
        self.mem.trail.push(Undo::Choose { var, rows: first..first + 1 });
        Ok(())
    }
}
