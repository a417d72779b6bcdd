//! The rational relaxation, solved exactly by the simplex method on bounded variables.
//!
//! For `x + 2y >= 3`, `x <= 0` and `y <= 1` the row becomes a variable `s = x + 2y` with the limit `s >= 3`.
//! Pivots push `s` up until `x` and `y` stand at their limits. Then the tableau's row is a refutation:
//! the limit of `s`, plus that of `x`, plus twice that of `y`, adds up to `-1 >= 0`.
//!
//! Entries stay integers by Bareiss's rule: a row's denominator is the determinant of the basis when
//! the row last changed, and every division is exact, so there are no gcds. Limits are integers, so
//! only basic variables can have fractional values.

use super::problem::{LOWER, Side, Sides, UPPER, nearest_zero};
use super::{OrHalt, word::Word};
use crate::solve::Meter;
use std::cmp::Ordering;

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
    side: usize,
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
    pub fn loosen(&mut self, var: usize, side: usize, limit: Option<Side<W>>) {
        self.limits[var][side] = limit;
    }

    /// Replaces a limit, which must not cross the opposite one, and returns the old limit.
    pub fn tighten(&mut self, var: usize, side: usize, limit: Side<W>, meter: &mut Meter) -> OrHalt<Option<Side<W>>> {
        if let Place::Column(column) = self.place[var] {
            let edge = edge(&limit, side)?;
            if (side == LOWER) == (self.at[column] < edge) {
                self.move_to(column, edge, meter)?;
            }
        }
        Ok(self.limits[var][side].replace(limit))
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
    fn can_move(&self, column: usize, side: usize) -> bool {
        self.limits[self.nonbasic[column]][side]
            .as_ref()
            .is_none_or(|limit| edge(limit, side).as_ref() != Ok(&self.at[column]))
    }

    /// A column that can move this row towards `side`, and the side towards which it must go itself.
    /// Bland's rule, the first variable, cannot cycle; the steepest column is usually quicker.
    fn entering(&self, row: usize, side: usize, bland: bool) -> Option<(usize, usize)> {
        let (entries, _, denominator) = self.row(row);
        let mut best: Option<(usize, usize, f64)> = None;
        for (column, entry) in entries.iter().enumerate().filter(|(_, entry)| !entry.is_zero()) {
            let towards = side ^ usize::from(entry.sign() < 0);
            if self.can_move(column, towards) {
                let var = self.nonbasic[column];
                let merit = match (bland, &self.limits[var]) {
                    (true, _) => -(var as f64),
                    (false, [None, None]) => entry.estimate().over(denominator.estimate()).value().abs() * 1e9,
                    (false, _) => entry.estimate().over(denominator.estimate()).value().abs(),
                };
                if best.is_none_or(|(_, _, most)| merit > most) {
                    best = Some((column, towards, merit));
                }
            }
        }
        best.map(|(column, towards, _)| (column, towards))
    }

    /// The row that lies farthest outside its limits, for its length.
    fn violated(&self, bland: bool, meter: &mut Meter) -> OrHalt<Option<Conflict>> {
        let signs = [W::from(-1), W::from(1)];
        let mut best: Option<(Conflict, f64)> = None;
        meter.spend(self.basic.len() * self.determinant.cost())?;
        for (row, &var) in self.basic.iter().enumerate() {
            let (entries, value, denominator) = self.row(row);
            for (side, limit) in self.limits[var].iter().enumerate() {
                let Some(limit) = limit else { continue };
                if W::compare_products(&limit.constant, denominator, value, &signs[side]).is_ge() {
                    continue;
                }
                let ratio = |n: &W| n.estimate().over(denominator.estimate()).value();
                let merit = if bland {
                    -(var as f64)
                } else {
                    meter.spend(entries.len() / 4)?;
                    let gap = limit.constant.estimate().value() + [1.0, -1.0][side] * ratio(value);
                    gap * gap
                        / entries
                            .iter()
                            .filter(|entry| !entry.is_zero())
                            .map(|entry| ratio(entry) * ratio(entry))
                            .sum::<f64>()
                };
                if best.is_none_or(|(_, most)| merit > most) {
                    best = Some((Conflict { row, side }, merit));
                }
            }
        }
        Ok(best.map(|(conflict, _)| conflict))
    }

    /// The pivots after which only Bland's rule is used.
    fn patience(&self) -> usize {
        2 * self.limits.len() + 16
    }

    /// Moves to a point within all limits, or finds why there is none.
    pub fn repair(&mut self, meter: &mut Meter) -> OrHalt<Option<Conflict>> {
        let mut pivots = 0;
        while let Some(conflict @ Conflict { row, side }) = self.violated(pivots > self.patience(), meter)? {
            let Some((column, _)) = self.entering(row, 1 - side, pivots > self.patience()) else {
                return Ok(Some(conflict));
            };
            self.pivot(row, side, column, meter)?;
            pivots += 1;
        }
        Ok(None)
    }

    /// The limits that add up to a contradiction, each with its multiplier up to sign.
    pub fn explain(&self, Conflict { row, side }: Conflict) -> impl Iterator<Item = (&Side<W>, &W)> {
        let (entries, _, denominator) = self.row(row);
        let blocked = entries.iter().zip(&self.nonbasic).filter(|(entry, _)| !entry.is_zero());
        let blocked = blocked.map(move |(entry, &var)| (var, 1 ^ side ^ usize::from(entry.sign() < 0), entry));
        let all = blocked.chain([(self.basic[row], side, denominator)]);
        all.filter_map(|(var, side, multiplier)| Some((self.limits[var][side].as_ref()?, multiplier)))
    }

    /// From a point within all limits, pushes a variable as far towards one side as it goes.
    /// A bounded reach is the variable's value there, negated for the lower side.
    pub fn push(&mut self, var: usize, side: usize, meter: &mut Meter) -> OrHalt<Reach<W>> {
        let mut pivots = 0;
        loop {
            let entering = match self.place[var] {
                Place::Row(row) => self.entering(row, side, pivots > self.patience()),
                Place::Column(column) => self.can_move(column, side).then_some((column, side)),
            };
            let Some((column, towards)) = entering else {
                let (floor, remainder, _) = self.value(var)?;
                let ceiling = || floor.plus(&remainder.sign().into());
                return Ok(Reach::Bounded(if side == UPPER { floor.clone() } else { ceiling()?.negated()? }));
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
    fn blocking(&self, column: usize, towards: usize, meter: &mut Meter) -> OrHalt<Option<Conflict>> {
        let own = self.limits[self.nonbasic[column]][towards].as_ref();
        let own = own.map(|limit| edge(limit, towards)?.minus(&self.at[column])?.magnitude()).transpose()?;
        let mut nearest = own.map(|room| (room, W::from(1)));
        let mut blocker: Option<Conflict> = None;
        for (row, &var) in self.basic.iter().enumerate() {
            let (entries, value, denominator) = self.row(row);
            let side = towards ^ usize::from(entries[column].sign() < 0);
            let Some(limit) = self.limits[var][side].as_ref().filter(|_| !entries[column].is_zero()) else { continue };
            meter.spend(3 * denominator.cost())?;
            let room = edge(limit, side)?.times(denominator)?.minus(value)?.magnitude()?;
            let rate = entries[column].magnitude()?;
            let order = nearest.as_ref().map_or(Ordering::Less, |(r, s)| W::compare_products(&room, s, r, &rate));
            if order.is_lt() || (order.is_eq() && blocker.is_some_and(|blocker| var < self.basic[blocker.row])) {
                (nearest, blocker) = (Some((room, rate)), Some(Conflict { row, side }));
            }
        }
        Ok(blocker)
    }

    fn ray(&self, column: usize, towards: usize) -> OrHalt<Vec<W>> {
        let zero = W::default();
        let scale = if towards == UPPER { self.determinant.clone() } else { self.determinant.negated()? };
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
    fn pivot(&mut self, row: usize, side: usize, column: usize, meter: &mut Meter) -> OrHalt {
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
            for (cells, pivots) in cells[..=columns].chunks_mut(32).zip(solved.chunks(32)) {
                meter.spend(cells.len() * cost)?;
                for (cell, pivot) in cells.iter_mut().zip(pivots) {
                    if !pivot.is_zero() || !(unscaled || cell.is_zero()) {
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
fn edge<W: Word>(limit: &Side<W>, side: usize) -> OrHalt<W> {
    if side == LOWER { limit.constant.negated() } else { Ok(limit.constant.clone()) }
}
