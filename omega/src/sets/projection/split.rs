//! Splits a conjunction into cases, where no variable can be eliminated exactly.
//!
//! In `0 <= x - 121c - 512k <= 120` with `0 <= c <= 4`, the hidden `k` is `floor(x / 512)` or one less: two cases, both
//! of which are listed. Where no variable has so few values, Pugh's dark shadow and splinters take over. Those can be
//! very many, so only the one that holds a given point is followed, and the caller comes back for points that are left.

use super::conjunction::{Conjunction, Row};
use super::eliminate::Elimination;
use super::region::Region;
use crate::{Int, Stop, Term, Var};

/// The point of the kept variables that is followed, once there is one.
pub(super) type Guide = Option<Vec<Int>>;

/// The most values of a digit of an equality. With more, mod-hat is the better way.
const MAX_DIGIT_VALUES: i64 = 4;

/// `sign·var` is `floor(top / step)`, or less than that by less than `count`.
pub(super) struct Range {
    var: Var,
    sign: i32,
    top: Term,
    step: Int,
    count: Int,
}

impl Elimination<'_> {
    /// The variable of a slab that has the fewest values at a point of the known ones, given the others' own bounds.
    fn narrowest(&self, rows: &Conjunction, row: &Row) -> Option<Range> {
        let range = |(var, coefficient): &(Var, Int)| {
            let (mut top, mut span) = (row.width.clone()?, row.width.clone()?);
            for (other, factor) in self.variables.hidden(&row.term).filter(|(other, _)| other != var) {
                let own = rows.rows.iter().find(|row| matches!(row.term.vars(), [(only, _)] if only == other))?;
                // The other variable's share is a multiple of its own slab's term, less a constant.
                let (times, width) = (factor * own.term.coefficient(*other), own.width.as_ref()?);
                top += &times * own.term.constant() - (&times * width).min(Int::ZERO);
                span += times.abs() * width;
            }
            let (step, top) = (coefficient.abs(), -self.variables.known_part(&row.term) + top);
            Some(Range { var: *var, sign: coefficient.signum(), count: span.quotient(&step) + 1, top, step })
        };
        self.variables.hidden(&row.term).filter_map(range).min_by_key(|range| range.count.clone())
    }

    /// A variable of an equality that is better fixed than mixed into the others by mod-hat.
    pub fn digit(&self, rows: &Conjunction, at: usize) -> Option<Range> {
        // Mod-hat leaves one of two hidden variables, and a lone one needs no cases.
        let most = if self.variables.hidden(&rows.rows[at].term).count() > 2 { MAX_DIGIT_VALUES } else { 1 };
        self.narrowest(rows, &rows.rows[at]).filter(|range| range.count <= most)
    }

    /// Leaves one case in the rows and says so, or else deals with all of them.
    pub fn split(&mut self, rows: &mut Conjunction, hidden: &[Var], guide: &mut Guide) -> Result<bool, Stop> {
        self.solver.spend(8 * hidden.len() * rows.rows.len())?;
        let splinters = |var: Var, sign: i32| {
            rows.sides().fold(Int::ZERO, |sum, side| sum + (side.coefficient(var) * Int::from(sign) - 1).max(Int::ZERO))
        };
        let plans = hidden.iter().flat_map(|var| [1, -1].map(|sign| (splinters(*var, sign), *var, sign)));
        let (splinters, var, sign) = plans.min().ok_or(Stop::Unverified)?;
        let ranges = rows.rows.iter().filter_map(|row| self.narrowest(rows, row));
        match ranges.min_by_key(|range| (range.count.clone(), range.step.clone())) {
            Some(range) if range.count <= splinters + 1 => self.split_range(rows, range, guide),
            _ => self.split_shadows(rows, var, sign, guide),
        }
    }

    pub fn split_range(&mut self, rows: &mut Conjunction, range: Range, guide: &mut Guide) -> Result<bool, Stop> {
        let Range { var, sign, top, step, count } = range;
        let top = self.variables.quotient(&top, &step);
        let fix = |rows: &mut Conjunction, below: Int| rows.shear(var, &((&top - below) * sign - var));
        match count.to_i64().and_then(|count| usize::try_from(count).ok()) {
            Some(1) => fix(rows, Int::ZERO),
            Some(count) if guide.is_none() && count <= self.spare_cases => {
                self.spare_cases -= count;
                for below in 0..count {
                    let mut case = rows.clone();
                    fix(&mut case, below.into());
                    if Region::default().point_of(&mut case.sides(), self.variables, self.solver)?.is_some() {
                        self.run(case, None)?;
                    }
                }
                return Ok(false);
            }
            _ => {
                let Some(point) = self.follow(rows, guide)? else { return Ok(false) };
                fix(rows, value(&(&top - var * sign), &point)?);
            }
        }
        Ok(true)
    }

    /// Takes the dark shadow if it holds the point, and else the splinter of the bound with this sign that is nearest.
    fn split_shadows(&mut self, rows: &mut Conjunction, var: Var, sign: i32, guide: &mut Guide) -> Result<bool, Stop> {
        let Some(point) = self.follow(rows, guide)? else { return Ok(false) };
        let mut dark = rows.clone();
        self.project(&mut dark, var, true)?;
        if !dark.is_empty && dark.sides().all(|side| side.evaluate(&point) >= Some(Int::ZERO)) {
            *rows = dark;
            return Ok(true);
        }
        // The variable can move towards its bounds until it is within a step of one.
        let mut nearest: Option<(Int, Term)> = None;
        for side in rows.sides().filter(|side| side.coefficient(var).signum() == sign) {
            let (step, slack) = (side.coefficient(var).abs(), value(&side, &point)?);
            let room = slack.quotient(&step);
            if nearest.as_ref().is_none_or(|(least, _)| room < *least) {
                nearest = Some((room.clone(), side - (slack - room * step)));
            }
        }
        self.solver.rows.context.counts.splinters += 1;
        rows.add(nearest.ok_or(Stop::Unverified)?.1, Some(Int::ZERO));
        Ok(true)
    }

    /// A point of the rows over the guide, with a value for every variable. Without a guide, any point becomes it.
    fn follow(&mut self, rows: &Conjunction, guide: &mut Guide) -> Result<Option<Vec<Int>>, Stop> {
        let mut region = Region::default();
        if guide.is_none() {
            let Some(model) = region.point_of(&mut rows.sides(), self.variables, self.solver)? else { return Ok(None) };
            (*guide, self.is_whole) = (Some(model.0), false);
        }
        let mut point = self.variables.values_at(guide.as_deref().unwrap_or_default());
        let fixed = |side: Term| Ok(Term::affine(self.variables.hidden(&side).cloned(), value(&side, &point)?));
        let fixed = rows.sides().map(fixed).collect::<Result<Vec<_>, Stop>>()?;
        let hidden = region.point_of(&mut fixed.into_iter(), self.variables, self.solver)?.ok_or(Stop::Unverified)?;
        for (at, value) in hidden.0.into_iter().enumerate().filter(|(at, _)| self.variables.is_hidden(Var::at(*at))) {
            point[at] = value;
        }
        Ok(Some(point))
    }
}

fn value(term: &Term, point: &[Int]) -> Result<Int, Stop> {
    term.evaluate(point).ok_or(Stop::Unverified)
}
