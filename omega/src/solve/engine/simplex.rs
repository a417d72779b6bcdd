//! The rational relaxation, solved exactly by the simplex method on bounded variables.
//!
//! For `x + 2y >= 3`, `x <= 0` and `y <= 1` the row becomes a variable `s = x + 2y` with the limit `s >= 3`.
//! Pivots push `s` up until `x` and `y` stand at their limits. Then the tableau's row is a refutation:
//! the limit of `s`, plus that of `x`, plus twice that of `y`, adds up to `-1 >= 0`.
//!
//! Entries stay integers by Bareiss's rule: a row's denominator is the determinant of the basis when
//! the row last changed, and every division is exact, so there are no gcds. Limits are integers, so
//! only basic variables can have fractional values.

use super::problem::{Bound, Sides, nearest_zero, width};
use super::side::Side::{self, Lower, Upper};
use super::{OrHalt, word::Word};
use crate::solve::Meter;
use std::cmp::Ordering;

/// How much a column with no limits is preferred. Once basic it never leaves, so that pivot is never undone.
const FREE_COLUMN_WEIGHT: f64 = 1e9;

/// After this many pivots for each variable, and a few more, the search is taken to be cycling.
const PIVOTS_PER_VAR: usize = 2;
const SPARE_PIVOTS: usize = 16;

/// The cells that a pivot updates between two calls of the meter. With long numbers, a whole row could overrun a limit.
const METERED_CELLS: usize = 32;

/// How a pivot is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Rule {
    /// The row that is most violated, and its largest entry. It is usually quick, but may cycle.
    Greedy,
    /// The first variable that serves. It cannot cycle, so every search ends.
    Bland,
}

#[derive(Clone, Copy, Debug)]
enum Place {
    Row(usize),
    Column(usize),
}

/// Row `r` says `denominator · basic[r] = value + Σ entry[c] · (nonbasic[c] - at[c])`.
#[derive(Debug, Default)]
pub(crate) struct Tableau<W> {
    /// For each row: its entries, its value, its denominator.
    cells: Vec<W>,
    basic: Vec<usize>,
    nonbasic: Vec<usize>,
    at: Vec<W>,
    place: Vec<Place>,
    limits: Vec<Sides<W>>,
    determinant: W,
    pivot_row: Vec<W>,
}

/// A basic variable that cannot reach one of its limits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Conflict {
    row: usize,
    side: Side,
}

/// How far a variable can move away from a limit.
pub(crate) enum Reach<W> {
    /// At most this far, rounded down.
    Bounded(W),
    /// Without end, along this direction of the unknowns, which breaks no limit.
    Ray(Vec<W>),
}

impl<W: Word> Tableau<W> {
    /// Starts afresh with these unknowns, which are variables `0, 1, …`, and room for `rows` more.
    pub fn reset(&mut self, unknowns: impl Iterator<Item = Sides<W>>, rows: usize, meter: &Meter) -> OrHalt {
        self.limits.clear();
        self.limits.extend(unknowns);
        let columns = self.limits.len();
        meter.hold(rows.saturating_mul(columns + 2).saturating_mul(size_of::<W>()))?;
        self.cells.clear();
        self.cells.reserve(rows * (columns + 2));
        self.basic.clear();
        self.nonbasic.clear();
        self.nonbasic.extend(0..columns);
        self.place.clear();
        self.place.extend((0..columns).map(Place::Column));
        self.at.clear();
        for limits in &self.limits {
            self.at.push(nearest_zero(limits)?);
        }
        self.determinant = 1.into();
        Ok(())
    }

    /// Adds a variable that is a sum of unknowns. All rows come before the first pivot.
    pub fn add_row(
        &mut self,
        terms: impl Iterator<Item = (usize, W)>,
        limits: Sides<W>,
        meter: &mut Meter,
    ) -> OrHalt<usize> {
        let (start, columns) = (self.cells.len(), self.nonbasic.len());
        meter.spend(columns)?;
        self.cells.resize(start + columns, W::default());
        let mut value = W::default();
        for (unknown, coefficient) in terms {
            value = value.plus_product(&coefficient, &self.at[unknown])?;
            self.cells[start + unknown] = coefficient;
        }
        self.cells.extend([value, 1.into()]);
        self.place.push(Place::Row(self.basic.len()));
        self.basic.push(self.limits.len());
        self.limits.push(limits);
        Ok(self.limits.len() - 1)
    }

    /// A row's entries, value and denominator.
    #[inline]
    fn row(&self, row: usize) -> (&[W], &W, &W) {
        let columns = self.nonbasic.len();
        let cells = &self.cells[row * (columns + 2)..][..columns + 2];
        (&cells[..columns], &cells[columns], &cells[columns + 1])
    }

    pub fn limits(&self, var: usize) -> &Sides<W> {
        &self.limits[var]
    }

    /// Puts back a limit that is no tighter than the present one.
    pub fn loosen(&mut self, var: usize, side: Side, limit: Option<Bound<W>>) {
        self.limits[var][side] = limit;
    }

    /// Replaces a limit, which must not cross the opposite one, and returns the old limit.
    pub fn tighten(&mut self, var: usize, side: Side, limit: Bound<W>, meter: &mut Meter) -> OrHalt<Option<Bound<W>>> {
        if let Place::Column(column) = self.place[var] {
            // A nonbasic variable always stands within its limits.
            let edge = edge(&limit, side)?;
            if (side == Lower) == (self.at[column] < edge) {
                self.move_to(column, edge, meter)?;
            }
        }
        let old = self.limits[var][side].replace(limit);
        debug_assert!(!matches!(width(&self.limits[var]), Ok(Some(width)) if width.sign() < 0), "the limits cross");
        Ok(old)
    }

    fn move_to(&mut self, column: usize, target: W, meter: &mut Meter) -> OrHalt {
        let columns = self.nonbasic.len();
        let distance = target.minus(&self.at[column])?;
        self.at[column] = target;
        for row in self.cells.chunks_exact_mut(columns + 2).filter(|_| !distance.is_zero()) {
            meter.spend(row[column].cost())?;
            if !row[column].is_zero() {
                row[columns] = row[columns].plus_product(&row[column], &distance)?;
            }
        }
        Ok(())
    }

    /// A variable's value as a whole part, a remainder that is not negative, and a denominator.
    #[inline]
    pub fn value(&self, var: usize) -> OrHalt<(W, W, W)> {
        match self.place[var] {
            Place::Column(column) => Ok((self.at[column].clone(), W::default(), 1.into())),
            Place::Row(row) => {
                let (_, value, denominator) = self.row(row);
                let floor = value.over(denominator);
                let remainder = value.minus(&floor.times(denominator)?)?;
                Ok((floor, remainder, denominator.clone()))
            }
        }
    }

    /// The integer nearest to a variable's value.
    pub fn rounded(&self, var: usize) -> OrHalt<W> {
        let (floor, remainder, denominator) = self.value(var)?;
        if remainder > denominator.minus(&remainder)? { floor.plus(&1.into()) } else { Ok(floor) }
    }

    /// Whether a column's variable stands short of its limit on this side.
    #[inline]
    fn can_move(&self, column: usize, side: Side) -> bool {
        self.limits[self.nonbasic[column]][side]
            .as_ref()
            .is_none_or(|limit| edge(limit, side).as_ref() != Ok(&self.at[column]))
    }

    /// A column that can move this row towards `side`, and the side towards which it must go itself.
    fn entering(&self, row: usize, side: Side, rule: Rule) -> Option<(usize, Side)> {
        let (entries, _, denominator) = self.row(row);
        let mut best: Option<(usize, Side, f64)> = None;
        for (column, entry) in entries.iter().enumerate().filter(|(_, entry)| !entry.is_zero()) {
            let towards = side.times(entry);
            if self.can_move(column, towards) {
                let var = self.nonbasic[column];
                let slope = || entry.estimate().over(denominator.estimate()).value().abs();
                let merit = match (rule, &self.limits[var]) {
                    (Rule::Bland, _) => -(var as f64),
                    (Rule::Greedy, [None, None]) => slope() * FREE_COLUMN_WEIGHT,
                    (Rule::Greedy, _) => slope(),
                };
                if best.is_none_or(|(_, _, most)| merit > most) {
                    best = Some((column, towards, merit));
                }
            }
        }
        best.map(|(column, towards, _)| (column, towards))
    }

    /// The row that lies farthest outside its limits, for its length.
    fn violated(&self, rule: Rule, meter: &mut Meter) -> OrHalt<Option<Conflict>> {
        let negated_signs = Side::BOTH.map(|side| W::from(-side.sign()));
        let mut best: Option<(Conflict, f64)> = None;
        meter.spend(self.basic.len() * self.determinant.cost())?;
        for (row, &var) in self.basic.iter().enumerate() {
            let (entries, value, denominator) = self.row(row);
            for side in Side::BOTH {
                let Some(limit) = &self.limits[var][side] else { continue };
                // Whether a limit holds is decided exactly. Floats only rank those that do not.
                if W::compare_products(&limit.constant, denominator, value, &negated_signs[side]).is_ge() {
                    continue;
                }
                let ratio = |n: &W| n.estimate().over(denominator.estimate()).value();
                let merit = if rule == Rule::Bland {
                    -(var as f64)
                } else {
                    meter.spend(entries.len() / 4)?;
                    let gap = limit.constant.estimate().value() + f64::from(side.sign()) * ratio(value);
                    let squares =
                        entries.iter().filter(|entry| !entry.is_zero()).map(|entry| ratio(entry) * ratio(entry));
                    gap * gap / squares.sum::<f64>()
                };
                if best.is_none_or(|(_, most)| merit > most) {
                    best = Some((Conflict { row, side }, merit));
                }
            }
        }
        Ok(best.map(|(conflict, _)| conflict))
    }

    /// The rule for the next pivot, after this many.
    fn rule(&self, pivots: usize) -> Rule {
        if pivots > PIVOTS_PER_VAR * self.limits.len() + SPARE_PIVOTS { Rule::Bland } else { Rule::Greedy }
    }

    /// Moves to a point within all limits, or finds why there is none.
    pub fn repair(&mut self, meter: &mut Meter) -> OrHalt<Option<Conflict>> {
        let mut pivots = 0;
        while let Some(conflict @ Conflict { row, side }) = self.violated(self.rule(pivots), meter)? {
            let Some((column, _)) = self.entering(row, side.opposite(), self.rule(pivots)) else {
                // Every variable of the row stands at the limit that helps it most, and still it falls short.
                return Ok(Some(conflict));
            };
            self.pivot(row, side, column, meter)?;
            pivots += 1;
        }
        Ok(None)
    }

    /// The limits that add up to a contradiction, each with its multiplier up to sign.
    pub fn explain(&self, Conflict { row, side }: Conflict) -> impl Iterator<Item = (&Bound<W>, &W)> {
        let (entries, _, denominator) = self.row(row);
        let blocked = entries.iter().zip(&self.nonbasic).filter(|(entry, _)| !entry.is_zero());
        let blocked = blocked.map(move |(entry, &var)| (var, side.opposite().times(entry), entry));
        let all = blocked.chain([(self.basic[row], side, denominator)]);
        all.filter_map(|(var, side, multiplier)| Some((self.limits[var][side].as_ref()?, multiplier)))
    }

    /// From a point within all limits, pushes a variable as far towards one side as it goes.
    /// A bounded reach is the variable's value there, negated for the lower side.
    pub fn push(&mut self, var: usize, side: Side, meter: &mut Meter) -> OrHalt<Reach<W>> {
        let mut pivots = 0;
        loop {
            let entering = match self.place[var] {
                Place::Row(row) => self.entering(row, side, self.rule(pivots)),
                Place::Column(column) => self.can_move(column, side).then_some((column, side)),
            };
            let Some((column, towards)) = entering else {
                let (floor, remainder, _) = self.value(var)?;
                let ceiling = || floor.plus(&remainder.sign().into());
                return Ok(Reach::Bounded(if side == Upper { floor.clone() } else { ceiling()?.negated()? }));
            };
            match (self.blocking(column, towards, meter)?, &self.limits[self.nonbasic[column]][towards]) {
                (Some(Conflict { row, side }), _) => self.pivot(row, side, column, meter)?,
                (None, Some(limit)) => self.move_to(column, edge(limit, towards)?, meter)?,
                (None, None) => return self.ray(column, towards).map(Reach::Ray),
            }
            pivots += 1;
        }
    }

    /// The ratio test: the row that reaches a limit first, if one does before the column itself.
    fn blocking(&self, column: usize, towards: Side, meter: &mut Meter) -> OrHalt<Option<Conflict>> {
        let own = self.limits[self.nonbasic[column]][towards].as_ref();
        let own = own.map(|limit| edge(limit, towards)?.minus(&self.at[column])?.magnitude()).transpose()?;
        let mut nearest = own.map(|room| (room, W::from(1)));
        let mut blocker: Option<Conflict> = None;
        for (row, &var) in self.basic.iter().enumerate() {
            let (entries, value, denominator) = self.row(row);
            let side = towards.times(&entries[column]);
            let Some(limit) = self.limits[var][side].as_ref().filter(|_| !entries[column].is_zero()) else { continue };
            meter.spend(3 * denominator.cost())?;
            let room = edge(limit, side)?.times(denominator)?.minus(value)?.magnitude()?;
            let rate = entries[column].magnitude()?;
            let order = nearest.as_ref().map_or(Ordering::Less, |(r, s)| W::compare_products(&room, s, r, &rate));
            // Bland's rule needs a tie to go to the first variable.
            if order.is_lt() || (order.is_eq() && blocker.is_some_and(|blocker| var < self.basic[blocker.row])) {
                (nearest, blocker) = (Some((room, rate)), Some(Conflict { row, side }));
            }
        }
        Ok(blocker)
    }

    fn ray(&self, column: usize, towards: Side) -> OrHalt<Vec<W>> {
        let zero = W::default();
        let scale = if towards == Upper { self.determinant.clone() } else { self.determinant.negated()? };
        let component = |place: &Place| match *place {
            Place::Column(other) => Ok(if other == column { scale.clone() } else { W::default() }),
            Place::Row(row) => {
                let (entries, _, denominator) = self.row(row);
                W::cross(&entries[column], &scale, &zero, &zero, &denominator.divisor())
            }
        };
        let ray = self.place[..self.nonbasic.len()].iter().map(component).collect::<OrHalt<Vec<W>>>()?;
        let gcd = ray.iter().try_fold(zero.clone(), |gcd, step| step.gcd(&gcd))?;
        Ok(ray.iter().map(|step| step.over(&gcd)).collect())
    }

    /// Makes a column's variable basic, and leaves the row's variable at its limit on `side`.
    fn pivot(&mut self, row: usize, side: Side, column: usize, meter: &mut Meter) -> OrHalt {
        let (columns, zero) = (self.nonbasic.len(), W::default());
        let (leaving, entering) = (self.basic[row], self.nonbasic[column]);
        let target = self.limits[leaving][side].as_ref().map_or(Ok(zero.clone()), |limit| edge(limit, side))?;

        // Solve the row for the entering variable, over the new determinant, and negate it for `cross`.
        let mut solved = std::mem::take(&mut self.pivot_row);
        solved.clear();
        solved.extend_from_slice(&self.cells[row * (columns + 2)..][..columns + 2]);
        let denominator = std::mem::take(&mut solved[columns + 1]);
        solved[columns] = solved[columns].minus(&target.times(&denominator)?)?;
        solved[columns + 1] = std::mem::replace(&mut solved[column], denominator.negated()?);
        let scale =
            if solved[columns + 1].sign() > 0 { self.determinant.clone() } else { self.determinant.negated()? };
        if scale != denominator {
            let divisor = denominator.divisor();
            for cell in solved.iter_mut().filter(|cell| !cell.is_zero()) {
                meter.spend(cell.cost())?;
                *cell = W::cross(cell, &scale, &zero, &zero, &divisor)?;
            }
        }
        let determinant = solved[columns + 1].clone();
        debug_assert!(determinant.sign() > 0, "denominators are positive");
        meter.hold(self.cells.len() * (size_of::<W>() + determinant.bits() as usize / 128 * 16))?;
        meter.spend(self.basic.len())?;

        let mut divisor = (self.determinant.clone(), self.determinant.divisor());
        for (other, cells) in self.cells.chunks_exact_mut(columns + 2).enumerate() {
            if other == row || cells[column].is_zero() {
                continue;
            }
            let factor = std::mem::take(&mut cells[column]);
            let old = std::mem::replace(&mut cells[columns + 1], determinant.clone());
            let unscaled = old == determinant;
            if old != divisor.0 {
                divisor = (old.clone(), old.divisor());
            }
            let cost = determinant.cost().max(factor.cost());
            for (cells, pivots) in cells[..=columns].chunks_mut(METERED_CELLS).zip(solved.chunks(METERED_CELLS)) {
                meter.spend(cells.len() * cost)?;
                for (cell, pivot) in cells.iter_mut().zip(pivots) {
                    if !pivot.is_zero() || !(unscaled || cell.is_zero()) {
                        // By Cramer's rule the new cell is a minor of the first tableau, so the division is exact.
                        *cell = W::cross(cell, &determinant, &factor, pivot, &divisor.1)?;
                    }
                }
            }
        }
        let cells = &mut self.cells[row * (columns + 2)..][..columns + 2];
        for (cell, negated) in cells.iter_mut().zip(&solved) {
            *cell = negated.negated()?;
        }
        cells[columns] = cells[columns].plus_product(&determinant, &self.at[column])?;
        cells[columns + 1] = determinant.clone();
        (self.basic[row], self.nonbasic[column], self.at[column]) = (entering, leaving, target);
        (self.place[entering], self.place[leaving]) = (Place::Row(row), Place::Column(column));
        (self.determinant, self.pivot_row) = (determinant, solved);
        Ok(())
    }
}

/// The value at which a variable meets its limit.
#[inline]
fn edge<W: Word>(limit: &Bound<W>, side: Side) -> OrHalt<W> {
    if side == Lower { limit.constant.negated() } else { Ok(limit.constant.clone()) }
}
