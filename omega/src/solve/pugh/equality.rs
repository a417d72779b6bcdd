//! Eliminates equalities: by substitution, once mod-hat has made a coefficient ±1.
//!
//! `7x + 12y + 31z = 17` has no such coefficient. With `σ = x + 2y + 4z` in the column of `x` it reads
//! `7σ - 2y + 3z = 17`: each other coefficient `a` became `a mod^ 7`, the remainder nearest zero.
//! Pugh's modulus is one larger; this one at least halves the coefficients each time, and is a plain
//! unimodular change of variables, so a proof needs no step for it.

use crate::solve::engine::problem::{Problem, Row, Span, is_equality, scan_cost, shifted, width};
use crate::solve::engine::side::Side::{self, Lower, Upper};
use crate::solve::engine::{Engine, OrHalt, trail::Undo, word::Word};
use log::debug;

/// An old variable, in terms of the new ones.
pub(crate) struct Image<W> {
    pub var: u32,
    pub terms: Span,
    pub constant: W,
}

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
        let mut images = Vec::new();
        loop {
            let terms = &self.mem.terms[equality.terms.range()];
            // A unit variable with a short range is likely a remainder; without it, its row is a slab.
            let span_of = |var: u32| width(&problem.bounds[var as usize]).ok().flatten().map_or(u64::MAX, |w| w.bits());
            let units = terms.iter().rev().filter(|(_, coefficient)| coefficient.is_unit());
            if let Some(&(var, _)) = units.min_by_key(|(var, _)| span_of(*var)) {
                // The other rows are rewritten once, for all the steps of mod-hat.
                self.change_variables(problem, &images)?;
                return self.substitute(problem, equality, var);
            }
            // The coefficients have no common divisor, so, as in Euclid's algorithm, one of them comes down to ±1.
            equality.terms = self.mod_hat(equality.terms, &mut images)?;
        }
    }

    /// Shrinks an equality's other coefficients below half of its smallest, and returns its new terms.
    fn mod_hat(&mut self, equality: Span, images: &mut Vec<Image<W>>) -> OrHalt<Span> {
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
        let start = self.mem.terms.len();
        for at in equality.range() {
            let (other, coefficient) = &self.mem.terms[at];
            let quotient = coefficient.over_nearest(&modulus)?;
            if *other != var && !quotient.is_zero() {
                let shear = (*other, if pivot.sign() > 0 { quotient.negated()? } else { quotient });
                self.mem.terms.push(shear);
            }
        }
        let by = self.span_from(start);
        self.mem.trail.push(Undo::Shear { var, by });
        if let Err(at) = images.binary_search_by_key(&var, |image| image.var) {
            self.mem.terms.push((var, 1.into()));
            images.insert(at, Image { var, terms: self.span_from(by.end as usize), constant: W::default() });
        }
        for image in images {
            image.terms = self.sheared(image.terms, var, by)?;
        }
        self.sheared(equality, var, by)
    }

    /// The terms with `var + by` in the place of `var`.
    fn sheared(&mut self, terms: Span, var: u32, by: Span) -> OrHalt<Span> {
        let Some((_, factor)) = self.mem.terms[terms.range()].iter().find(|(other, _)| *other == var).cloned() else {
            return Ok(terms);
        };
        self.combine(&1.into(), terms, &factor, by).map(|start| self.span_from(start))
    }

    /// Puts their images for some variables in every row and bound. The images are in the order of the variables.
    pub fn change_variables(&mut self, problem: &mut Problem<W>, images: &[Image<W>]) -> OrHalt {
        let first = self.mem.kept.len();
        images.iter().try_for_each(|image| self.take_rows(problem, image.var))?;
        let image_of = |var: &u32| images.binary_search_by_key(var, |image| image.var).ok().map(|at| &images[at]);
        while self.mem.kept.len() > first
            && let Some(row) = self.mem.kept.pop()
        {
            let (start, mut constant) = (self.mem.terms.len(), W::default());
            for at in row.terms.range() {
                if image_of(&self.mem.terms[at].0).is_none() {
                    self.mem.terms.push(self.mem.terms[at].clone());
                }
            }
            for at in row.terms.range() {
                let Some(image) = image_of(&self.mem.terms[at].0) else { continue };
                let factor = self.mem.terms[at].1.clone();
                constant = constant.plus_product(&factor, &image.constant)?;
                let sum = self.combine(&1.into(), self.span_from(start), &factor, image.terms)?;
                self.mem.terms.drain(start..sum);
            }
            self.add_row(problem, start, shifted(row.sides, &constant)?)?;
        }
        Ok(())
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
