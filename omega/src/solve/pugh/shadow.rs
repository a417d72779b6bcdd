//! Shadows: what the other variables must satisfy for one variable to have a value.
//!
//! From `β <= b·z` and `a·z <= α` follows the real shadow, `a·β <= b·α`. There is surely an integer `z`
//! in the dark shadow, `b·α - a·β >= (a - 1)(b - 1)`. If `a` or `b` is 1 in every such pair the two are
//! the same, and the projection is exact. A variable bounded on one side casts no shadow at all.

use crate::solve::engine::problem::{Problem, Row, is_implied, width};
use crate::solve::engine::side::Side::{self, Lower, Upper};
use crate::solve::engine::{Engine, Halt, OrHalt, Scratch, cost::ProjectionCost, trail::Undo, word::Word};
use log::debug;
use std::cmp::Reverse;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shadow {
    /// Holds the projection of every integer point, and maybe more.
    Real,
    /// Holds only projections of integer points, but maybe not all.
    Dark,
}

/// The growth that an exact projection may cause under the guards. Past it the simplex is cheaper.
const TOLERATED_GROWTH: isize = 3;

impl<W: Word> Engine<'_, W> {
    /// Projects variables that cost nothing, or else the cheapest one. Tells whether there was any.
    pub fn project_exactly(&mut self, problem: &mut Problem<W>) -> OrHalt<bool> {
        self.survey(problem)?;
        let exact = (0..).zip(&self.mem.surveys).filter(|(_, survey)| survey.rows > 0 && survey.is_exact());
        match exact.map(|(var, survey)| (survey.growth(), Reverse(var))).min() {
            Some((..=0, _)) => self.project_apart(problem).map(|()| true),
            Some((growth, Reverse(var))) if growth <= TOLERATED_GROWTH || !self.guarded() => {
                self.note_exact(var);
                self.project(problem, var, Shadow::Real).map(|()| true)
            }
            _ => Ok(false),
        }
    }

    /// Projects many variables that cost nothing, no two of which share a row. One pass over the rows serves them all,
    /// so a long chain is halved at a time.
    fn project_apart(&mut self, problem: &mut Problem<W>) -> OrHalt {
        let Scratch { terms, surveys, .. } = &mut *self.mem;
        surveys.iter_mut().for_each(|survey| survey.is_chosen = survey.is_exact() && survey.growth() <= 0);
        for row in &problem.rows {
            let vars = || terms[row.terms.range()].iter().map(|(var, _)| *var as usize);
            // With their bits reversed, neighbours in a chain win by turns.
            let rank = |var: &usize| (surveys[*var].growth(), Reverse(var.reverse_bits()));
            let best = vars().filter(|var| surveys[*var].is_chosen).min_by_key(rank);
            vars().for_each(|var| surveys[var].is_chosen &= Some(var) == best);
        }
        let chosen = |row: &Row<W>| {
            terms[row.terms.range()].iter().map(|(var, _)| *var).find(|var| surveys[*var as usize].is_chosen)
        };
        let mut taken = Vec::new();
        for at in (0..problem.rows.len()).rev() {
            taken.extend(chosen(&problem.rows[at]).map(|var| (var, problem.rows.swap_remove(at))));
        }
        taken.sort_unstable_by_key(|(var, _)| *var);
        for group in taken.chunk_by(|a, b| a.0 == b.0) {
            let (var, first) = (group[0].0, self.mem.kept.len());
            self.note_exact(var);
            let bounds = self.take_bounds(problem, var);
            self.mem.kept.extend(group.iter().map(|(_, row)| row.clone()).chain(bounds));
            self.cast_all(problem, var, first, Shadow::Real)?;
        }
        Ok(())
    }

    #[inline]
    fn note_exact(&mut self, var: u32) {
        debug!("exact projection of x{var}: its real and dark shadows are the same");
        self.context.counts.exact_projections += 1;
    }

    /// Fills `surveys`, for every variable.
    pub fn survey(&mut self, problem: &Problem<W>) -> OrHalt {
        let Scratch { terms, surveys, .. } = &mut *self.mem;
        surveys.clear();
        surveys.resize(problem.bounds.len(), ProjectionCost::default());
        for row in &problem.rows {
            self.context.meter.spend(row.terms.len())?;
            for (var, coefficient) in &terms[row.terms.range()] {
                surveys[*var as usize].rows += 1;
                surveys[*var as usize].count(coefficient, &row.sides);
            }
        }
        for (survey, [lower, upper]) in surveys.iter_mut().zip(&problem.bounds) {
            survey.count_bounds(lower.is_some(), upper.is_some());
        }
        self.spend(problem.bounds.len())
    }

    /// Replaces a variable's rows by one of its shadows.
    pub fn project(&mut self, problem: &mut Problem<W>, var: u32, shadow: Shadow) -> OrHalt {
        let first = self.mem.kept.len();
        self.take_rows(problem, var)?;
        self.cast_all(problem, var, first, shadow)
    }

    /// Adds the shadow of the variable's rows, which are those of `kept` from `first` on.
    fn cast_all(&mut self, problem: &mut Problem<W>, var: u32, first: usize, shadow: Shadow) -> OrHalt {
        let end = self.mem.kept.len();
        self.mem.trail.push(Undo::Choose { var, rows: first..end });
        for i in first..end {
            let row = self.mem.kept[i].clone();
            let a = self.coefficient(&row, var).cloned().unwrap_or_default();
            // The two sides of one row surely leave a multiple of `a` only if they leave `a` values.
            if shadow == Shadow::Dark
                && let Some(width) = width(&row.sides)?
                && width.plus(&1.into())? < a.magnitude()?
            {
                return Err(Halt::Empty);
            }
            self.spend(end - i)?;
            for j in i + 1..end {
                let other = self.mem.kept[j].clone();
                self.cast(problem, var, (&a, &row), &other, shadow)?;
            }
        }
        Ok(())
    }

    /// Adds the shadow of two rows. Each may give both the lower and the upper bound.
    fn cast(
        &mut self,
        problem: &mut Problem<W>,
        var: u32,
        (a, row): (&W, &Row<W>),
        other: &Row<W>,
        shadow: Shadow,
    ) -> OrHalt {
        let b = self.coefficient(other, var).cloned().unwrap_or_default();
        // To cancel the variable, rows in which it has the same sign are subtracted: each side meets the opposite one.
        let subtracts = a.sign() == b.sign();
        let partner = |side: Side| &other.sides[side.opposite_if(subtracts)];
        if !Side::BOTH.into_iter().any(|side| row.sides[side].is_some() && partner(side).is_some()) {
            return Ok(());
        }
        let (mut p, mut q) = (b.magnitude()?, a.magnitude()?);
        let mut margin = W::default();
        if !p.is_unit() && !q.is_unit() {
            if shadow == Shadow::Dark {
                // With no integer between the bounds, `b·α - a·β` is `ab - a - b` at most. The margin is one more.
                margin = p.minus(&1.into())?.times(&q.minus(&1.into())?)?;
            } else {
                let gcd = p.gcd(&q)?;
                (p, q) = (p.over(&gcd), q.over(&gcd));
            }
        }
        let start = self.combine(&p, row.terms, &if subtracts { q.negated()? } else { q.clone() }, other.terms)?;
        let mut sides = [
            self.add_sides(&p, &row.sides[Lower], &q, partner(Lower))?,
            self.add_sides(&p, &row.sides[Upper], &q, partner(Upper))?,
        ];
        if !margin.is_zero() {
            for side in sides.iter_mut().flatten() {
                side.constant = side.constant.minus(&margin)?;
            }
        }
        // Bounds stay until their variable is projected, and then they take part. So a row that they imply can go.
        if self.guarded() && self.mem.terms.len() > start + 1 && is_implied(problem, &self.mem.terms[start..], &sides) {
            self.mem.terms.truncate(start);
            return Ok(());
        }
        self.add_row(problem, start, sides)
    }
}
