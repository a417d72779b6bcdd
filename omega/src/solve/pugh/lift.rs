//! Undoes the engine's steps: forwards for a model, and backwards for a proof's assumptions.
//!
//! If `y` was projected out of `x <= 2y <= x + 3` and the shadow's point is `x = 5`, then `y` may be
//! 3 or 4. It gets 3, the value nearest zero, so that models and witnesses read well.

use crate::solve::engine::problem::{Bound, Problem, Sides, Span, nearest_zero, tighten};
use crate::solve::engine::side::Side::{self, Lower, Upper};
use crate::solve::engine::{Engine, OrHalt, record::Fact, trail::Undo, word::Word};
use crate::{Int, Stop};
use std::ops::Range;

impl<W: Word> Engine<'_, W> {
    /// Gives every variable a value within its bounds.
    pub fn settle(&mut self, problem: &Problem<W>) -> OrHalt {
        for (value, bounds) in self.mem.values.iter_mut().zip(&problem.bounds) {
            *value = nearest_zero(bounds)?;
        }
        Ok(())
    }

    /// Undoes steps that were all exact, so that failure is a bug.
    pub fn lift_exact(&mut self, mark: usize) -> OrHalt {
        if self.lift(mark)? { Ok(()) } else { Err(Stop::Unverified.into()) }
    }

    /// Undoes the trail down to `mark`. After a real shadow there may be no value to choose.
    pub fn lift(&mut self, mark: usize) -> OrHalt<bool> {
        while self.mem.trail.len() > mark
            && let Some(undo) = self.mem.trail.pop()
        {
            match undo {
                Undo::Choose { var, rows } => match self.choose(var, rows)? {
                    Some(value) => self.mem.values[var as usize] = value,
                    None => return Ok(false),
                },
                Undo::Shear { var, by } => {
                    self.mem.values[var as usize] = self.evaluate(by)?.plus(&self.mem.values[var as usize])?;
                }
                Undo::Shift { var, by } => self.mem.values[var as usize] = by.plus(&self.mem.values[var as usize])?,
                Undo::Slide { ray, rows } => self.slide(ray, rows)?,
            }
        }
        Ok(true)
    }

    #[inline]
    fn evaluate(&mut self, terms: Span) -> OrHalt<W> {
        let mut sum = W::default();
        for (var, coefficient) in &self.mem.terms[terms.range()] {
            sum = sum.plus_product(coefficient, &self.mem.values[*var as usize])?;
        }
        self.spend(terms.len() * sum.cost())?;
        Ok(sum)
    }

    /// The value nearest zero that these rows of `kept` leave for a variable, at the values of the others.
    fn choose(&mut self, var: u32, rows: Range<usize>) -> OrHalt<Option<W>> {
        self.mem.values[var as usize] = W::default();
        let mut bounds = [None, None];
        for at in rows {
            let rest = self.evaluate(self.mem.kept[at].terms)?;
            let row = &self.mem.kept[at];
            let coefficient = self.coefficient(row, var).cloned().unwrap_or_default();
            let mut offered = scaled_slack(&row.sides, &rest, &coefficient.magnitude()?)?;
            if coefficient.sign() < 0 {
                offered.reverse();
            }
            tighten(&mut bounds, offered);
        }
        if let [Some(lower), Some(upper)] = &bounds
            && upper.constant < lower.constant.negated()?
        {
            return Ok(None);
        }
        nearest_zero(&bounds).map(Some)
    }

    /// Moves the point along the ray until these rows of `kept` hold. Each has one side, which the ray raises.
    fn slide(&mut self, ray: Span, rows: Range<usize>) -> OrHalt {
        let mut distance = W::default();
        for at in rows {
            let here = self.evaluate(self.mem.kept[at].terms)?;
            let row = &self.mem.kept[at];
            let mut rate = W::default();
            for (var, step) in &self.mem.terms[ray.range()] {
                rate = self.coefficient(row, *var).map_or(Ok(rate.clone()), |a| rate.plus_product(a, step))?;
            }
            for side in scaled_slack(&row.sides, &here, &rate.magnitude()?)?.into_iter().flatten() {
                distance = distance.max(side.constant.negated()?);
            }
        }
        for (var, step) in &self.mem.terms[ray.range()] {
            let value = &mut self.mem.values[*var as usize];
            *value = value.plus_product(step, &distance)?;
        }
        Ok(())
    }

    /// The present terms as a row over the caller's variables, with its constant last.
    pub fn original_form(&self, terms: &[(u32, W)]) -> Vec<Int> {
        let constant = self.mem.values.len();
        let mut form = vec![Int::ZERO; constant + 1];
        for (var, coefficient) in terms {
            form[*var as usize] = coefficient.to_int();
        }
        for undo in self.mem.trail.iter().rev() {
            match undo {
                Undo::Shear { var, by } if !form[*var as usize].is_zero() => {
                    let factor = form[*var as usize].clone();
                    for (other, amount) in &self.mem.terms[by.range()] {
                        form[*other as usize] -= &factor * amount.to_int();
                    }
                }
                Undo::Shift { var, by } => form[constant] = &form[constant] - &form[*var as usize] * by.to_int(),
                _ => {}
            }
        }
        form
    }

    /// Opens a case in which one side of an [original form](Self::original_form) has this constant.
    pub fn assume(&mut self, form: &[Int], side: Side, constant: &W) -> Fact {
        let mut row: Vec<Int> = form.iter().map(|a| if side == Lower { a.clone() } else { -a }).collect();
        if let Some(last) = row.last_mut() {
            *last += constant.to_int();
        }
        self.context.record.assume(row)
    }

    /// Closes a case with the latest contradiction.
    pub fn refute(&mut self, assumption: Fact) -> Fact {
        if self.records { self.context.record.refute(assumption) } else { Fact::UNKNOWN }
    }
}

/// How many whole steps of size `rate` each side has to spare, where the terms have this value.
#[inline]
fn scaled_slack<W: Word>(sides: &Sides<W>, value: &W, rate: &W) -> OrHalt<Sides<W>> {
    let spare = |slack: W| Some(Bound { constant: slack.over(rate), fact: Fact::UNKNOWN });
    Ok([
        if let Some(lower) = &sides[Lower] { spare(lower.constant.plus(value)?) } else { None },
        if let Some(upper) = &sides[Upper] { spare(upper.constant.minus(value)?) } else { None },
    ])
}
