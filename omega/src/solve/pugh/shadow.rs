//! Shadows: what the other variables must satisfy for one variable to have a value.
//!
//! From `β <= b·z` and `a·z <= α` follows the real shadow, `a·β <= b·α`. There is surely an integer `z`
//! in the dark shadow, `b·α - a·β >= (a - 1)(b - 1)`. If `a` or `b` is 1 in every such pair the two are
//! the same, and the projection is exact. A variable bounded on one side casts no shadow at all.

use crate::solve::engine::problem::{Problem, Row, Sides, bit, is_implied, lower_side, width};
use crate::solve::engine::{Engine, Halt, OrHalt, trail::Undo, word::Word};
use log::debug;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shade {
    Real,
    Dark,
}

/// What projecting one variable would cost.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Survey {
    /// The rows that mention the variable.
    pub rows: usize,
    /// The rows and bounds that limit it from below only, from above only, and from both sides.
    limits: [usize; 3],
    /// The same, counting only coefficients other than ±1.
    steep: [usize; 3],
    /// Whether a two-sided row is so narrow that it may hold no multiple of the coefficient.
    stride: bool,
}

impl Survey {
    #[inline]
    fn count<W: Word>(&mut self, coefficient: &W, sides: &Sides<W>) {
        let lower = lower_side(coefficient);
        let kind = match (sides[lower].is_some(), sides[1 - lower].is_some()) {
            (true, false) => 0,
            (false, true) => 1,
            (true, true) => 2,
            (false, false) => return,
        };
        self.limits[kind] += 1;
        if !coefficient.is_unit() {
            self.steep[kind] += 1;
            let gap = || width(sides)?.map(|width| coefficient.magnitude()?.minus(&width)).transpose();
            self.stride |= kind == 2 && !matches!(gap(), Ok(Some(gap)) if gap <= W::from(1));
        }
    }

    #[inline]
    pub fn is_exact(&self) -> bool {
        !self.stride && pairs(self.steep) == 0
    }

    /// How many more rows there can be afterwards.
    #[inline]
    pub fn growth(&self) -> isize {
        pairs(self.limits) as isize - self.rows as isize
    }
}

/// The pairs of different rows in which one limits from below and the other from above.
#[inline]
fn pairs([lower, upper, both]: [usize; 3]) -> usize {
    lower * upper + both * (lower + upper) + both * both.saturating_sub(1) / 2
}

/// The growth that an exact projection may cause under the guards. Past it the simplex is cheaper.
const TOLERATED_GROWTH: isize = 3;

impl<W: Word, const PROVE: bool> Engine<'_, W, PROVE> {
    /// Projects the variables that cost nothing, or else the cheapest one. Tells whether there was any.
    pub fn project_exactly(&mut self, problem: &mut Problem<W>) -> OrHalt<bool> {
        let mut cheapest: Option<(isize, u32)> = None;
        let mut progress = false;
        let live = problem.rows.iter().fold(0, |live, row| live | row.mask);
        for var in (0..problem.bounds.len() as u32).rev().filter(|var| live & bit(*var) != 0) {
            let survey = self.survey(problem, var)?;
            if survey.rows == 0 || !survey.is_exact() {
                continue;
            }
            if survey.growth() <= 0 {
                self.project_and_log(problem, var)?;
                progress = true;
                if problem.has_equality || !problem.fixed.is_empty() || problem.rows.is_empty() {
                    break;
                }
            } else if cheapest.is_none_or(|(least, _)| survey.growth() < least) {
                cheapest = Some((survey.growth(), var));
            }
        }
        match cheapest {
            Some((growth, var)) if !progress && (growth <= TOLERATED_GROWTH || !self.guarded()) => {
                self.project_and_log(problem, var).map(|()| true)
            }
            _ => Ok(progress),
        }
    }

    #[inline]
    fn project_and_log(&mut self, problem: &mut Problem<W>, var: u32) -> OrHalt {
        debug!("exact projection of x{var}: its real and dark shadows are the same");
        self.context.counts.exact_projections += 1;
        self.project(problem, var, Shade::Real)
    }

    #[inline]
    pub fn survey(&mut self, problem: &Problem<W>, var: u32) -> OrHalt<Survey> {
        self.spend(1 + problem.rows.len() / 4)?;
        let mut survey = Survey::default();
        for row in problem.rows.iter().filter(|row| row.mask & bit(var) != 0) {
            if let Some(coefficient) = self.coefficient(row, var) {
                survey.rows += 1;
                survey.count(coefficient, &row.sides);
            }
        }
        survey.count(&W::from(1), &problem.bounds[var as usize]);
        Ok(survey)
    }

    /// Replaces a variable's rows by one of its shadows.
    pub fn project(&mut self, problem: &mut Problem<W>, var: u32, shade: Shade) -> OrHalt {
        let first = self.mem.kept.len();
        self.take_rows(problem, var)?;
        let end = self.mem.kept.len();
        self.mem.trail.push(Undo::Choose { var, rows: first..end });
        for i in first..end {
            let row = self.mem.kept[i].clone();
            let a = self.coefficient(&row, var).cloned().unwrap_or_default();
            if shade == Shade::Dark
                && let Some(width) = width(&row.sides)?
                && width.plus(&1.into())? < a.magnitude()?
            {
                return Err(Halt::Empty);
            }
            self.spend(end - i)?;
            for j in i + 1..end {
                let other = self.mem.kept[j].clone();
                self.cast(problem, var, (&a, &row), &other, shade)?;
            }
        }
        Ok(())
    }

    /// Adds the shadow of two rows. Each may give both the lower and the upper bound.
    #[inline]
    fn cast(
        &mut self,
        problem: &mut Problem<W>,
        var: u32,
        (a, row): (&W, &Row<W>),
        other: &Row<W>,
        shade: Shade,
    ) -> OrHalt {
        let b = self.coefficient(other, var).cloned().unwrap_or_default();
        let turned = usize::from(a.sign() == b.sign());
        if !(0..2).any(|side| row.sides[side].is_some() && other.sides[side ^ turned].is_some()) {
            return Ok(());
        }
        let (mut p, mut q) = (b.magnitude()?, a.magnitude()?);
        let mut margin = W::default();
        if !p.is_unit() && !q.is_unit() {
            if shade == Shade::Dark {
                margin = p.minus(&1.into())?.times(&q.minus(&1.into())?)?;
            } else {
                let gcd = p.gcd(&q)?;
                (p, q) = (p.over(&gcd), q.over(&gcd));
            }
        }
        let start = self.combine(&p, row.terms, &if turned == 1 { q.negated()? } else { q.clone() }, other.terms)?;
        let mut sides = [
            self.add_sides(&p, &row.sides[0], &q, &other.sides[turned])?,
            self.add_sides(&p, &row.sides[1], &q, &other.sides[1 - turned])?,
        ];
        if !margin.is_zero() {
            for side in sides.iter_mut().flatten() {
                side.constant = side.constant.minus(&margin)?;
            }
        }
        if self.guarded() && self.mem.terms.len() > start + 1 && is_implied(problem, &self.mem.terms[start..], &sides) {
            self.mem.terms.truncate(start);
            return Ok(());
        }
        self.add_row(problem, start, sides)
    }
}
