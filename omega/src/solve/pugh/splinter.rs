//! Pugh's complete step, for a variable whose projection is not exact.
//!
//! In `27 <= 11x + 13y <= 45, -10 <= 7x - 9y <= 4` the real shadow of `y` has points and the dark one has
//! none. So any solution lies in the grey shadow between them, where `y` hugs one of its lower bounds:
//! `13y = 27 - 11x + i` for a small `i`, and likewise for the other. Each such equality is a splinter.

use super::shadow::Shadow;
use crate::solve::engine::problem::{Bound, Problem, Row, bit, scan_cost, width};
use crate::solve::engine::side::Side;
use crate::solve::engine::{Engine, Halt, OrHalt, found, record::Fact, word::Word};
use log::debug;

/// The most splinters and new rows that one step of a trial may bring. Past it the simplex method is cheaper.
const MAX_TRIAL_COST: f64 = 12.0;

/// Splinters along the bounds on one side of a variable.
struct Plan<W> {
    var: u32,
    side: Side,
    /// The largest coefficient on the opposite bounds.
    largest_opposite: W,
}

impl<W: Word> Plan<W> {
    /// The side of the row that this plan hugs, and how many splinters lie along it.
    ///
    /// Completeness rests on this count. A point outside the dark shadow has bounds `β <= b·z` and `a·z <= α` with
    /// `b·α - a·β <= ab - a - b`. Then `a·(b·z - β) <= b·α - a·β`, so the slack `b·z - β` is at most
    /// `(ab - a - b) / a`. That grows with `a`, whose largest value is `m`. Counted from 0, the slack has
    /// `floor((mb - b) / m)` values.
    fn splinters(&self, coefficient: &W, row: &Row<W>) -> OrHalt<Option<(Side, W)>> {
        let side = self.side.times(coefficient);
        if row.sides[side].is_none() {
            return Ok(None);
        }
        let (m, b) = (&self.largest_opposite, coefficient.magnitude()?);
        Ok(Some((side, m.times(&b)?.minus(&b)?.over(m))))
    }
}

impl<W: Word> Engine<'_, W> {
    /// Decides the problem by the real, dark and grey shadows of one variable.
    pub fn shadows(&mut self, problem: &mut Problem<W>, reductions: usize) -> OrHalt {
        let (cost, plan) = self.fewest_splinters(problem)?;
        if self.trial.is_some_and(|end| self.context.meter.spent() > end || cost > MAX_TRIAL_COST) {
            return Err(Halt::Costly);
        }
        let var = plan.var;
        debug!("real shadow of x{var}");
        self.context.counts.real_shadows += 1;
        // The real shadow holds the projection of every point. If it is empty so is the problem, and `?` says so.
        if self.search_shadow(problem, var, Shadow::Real, reductions)? {
            return Ok(());
        }
        debug!("dark shadow of x{var}: the point of its real shadow did not lift");
        self.context.counts.dark_shadows += 1;
        if found(self.search_shadow(problem, var, Shadow::Dark, reductions))? == Some(true) {
            return Ok(());
        }
        debug!("grey shadow of x{var}: its dark shadow is empty");
        // The variable's own bounds have the coefficient 1, and so no splinters.
        for at in 0..problem.rows.len() {
            let row = &problem.rows[at];
            if let Some(coefficient) = self.coefficient(row, var)
                && let Some((side, count)) = plan.splinters(coefficient, row)?
                && self.search_splinters(problem, at, side, count, reductions)?
            {
                return Ok(());
            }
        }
        if !self.records {
            return Err(Halt::Empty);
        }
        // The splinters raised each bound so far that the real shadow lies within the empty dark one.
        self.search_shadow(problem, var, Shadow::Real, reductions)?;
        Err(crate::Stop::Unverified.into())
    }

    /// Finds a point of the shadow, and tells whether it lifts.
    fn search_shadow(&mut self, problem: &Problem<W>, var: u32, shadow: Shadow, reductions: usize) -> OrHalt<bool> {
        self.on_copy(problem, |engine, copy| {
            let mark = engine.mem.trail.len();
            engine.project(copy, var, shadow)?;
            engine.search(copy, reductions)?;
            engine.lift(mark)
        })
    }

    /// Tries `count` splinters along one side of a row, which moves inwards as each one fails.
    fn search_splinters(
        &mut self,
        problem: &mut Problem<W>,
        at: usize,
        side: Side,
        mut count: W,
        reductions: usize,
    ) -> OrHalt<bool> {
        while count.sign() > 0
            && let Some(hugged) = problem.rows[at].sides[side].clone()
        {
            if self.trial.is_some_and(|end| self.context.meter.spent() > end) {
                return Err(Halt::Costly);
            }
            let row = &problem.rows[at];
            debug!("splinter: the {} side of {} is tight", ["lower", "upper"][side], self.show(row));
            self.context.counts.splinters += 1;
            let constant = hugged.constant.negated()?;
            let mut fact = Fact::UNKNOWN;
            if self.records {
                let form = self.original_form(&self.mem.terms[row.terms.range()]);
                fact = self.assume(&form, side.opposite(), &constant);
            }
            let outcome = self.on_copy(problem, |engine, splinter| {
                splinter.rows[at].sides[side.opposite()] = Some(Bound { constant, fact });
                splinter.has_equality = true;
                engine.search(splinter, reductions)
            });
            if found(outcome)?.is_some() {
                return Ok(true);
            }
            // No point has a slack of 0 on this side, so every point has 1 or more.
            let raised = Bound { constant: hugged.constant.minus(&1.into())?, fact: self.refute(fact) };
            problem.rows[at].sides[side] = Some(raised);
            problem.has_equality |= self.sides_meet(&problem.rows[at].sides)?;
            count = count.minus(&1.into())?;
        }
        Ok(false)
    }

    /// Any variable and side would be complete. This picks those with the fewest splinters and new rows, and gives
    /// their count. The real and the dark shadow have the same rows, but for their constants.
    fn fewest_splinters(&mut self, problem: &Problem<W>) -> OrHalt<(f64, Plan<W>)> {
        self.survey(problem)?;
        let mut best: Option<(f64, Plan<W>)> = None;
        for var in 0..problem.bounds.len() as u32 {
            let survey = self.mem.surveys[var as usize];
            if survey.rows == 0 {
                continue;
            }
            self.spend(scan_cost(problem.rows.len()))?;
            let rows = problem.rows.iter().filter(|row| row.mask & bit(var) != 0);
            self.spend(scan_cost(rows.clone().map(|row| row.terms.len()).sum()))?;
            let rows: Vec<_> = rows.filter_map(|row| Some((self.coefficient(row, var)?, row))).collect();
            for side in Side::BOTH {
                let mut plan = Plan { var, side, largest_opposite: W::from(1) };
                for (coefficient, row) in &rows {
                    if row.sides[side.opposite().times(*coefficient)].is_some() {
                        plan.largest_opposite = plan.largest_opposite.max(coefficient.magnitude()?);
                    }
                }
                let mut cost = survey.growth() as f64;
                for (coefficient, row) in &rows {
                    if let Some((_, count)) = plan.splinters(coefficient, row)? {
                        // A narrow slab runs out of splinters early.
                        let room = width(&row.sides)?.map(|width| width.plus(&1.into())).transpose()?;
                        cost += room.into_iter().fold(count, W::min).estimate().value();
                    }
                }
                if best.as_ref().is_none_or(|(least, _)| cost < *least) {
                    best = Some((cost, plan));
                }
            }
        }
        best.ok_or(crate::Stop::Unverified.into())
    }
}
