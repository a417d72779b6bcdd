//! Changes variables so that the body is round, or thin along an axis.
//!
//! `0 <= 1000x - 999y <= 2, 0 <= 1001x - 1000y <= 2` is a long needle, and splitting `x` would take
//! thousands of cases. With `u = 1000x - 999y` and `v = 1001x - 1000y` it is a 3 × 3 square. Each row is
//! weighted by its range, and the lattice of columns is reduced. A row with no range is dropped first:
//! along a ray that raises it and lowers no other, any point of the rest slides into it.

use super::lattice::{Lattice, Move, THOROUGH};
use crate::solve::engine::problem::{Problem, Row, Span, shifted, width};
use crate::solve::engine::side::Side;
use crate::solve::engine::simplex::{Reach, Tableau};
use crate::solve::engine::{Engine, OrHalt, trail::Undo, word::Word};
use log::debug;

/// A row, with the range of its terms as the constants of a lower and an upper side.
/// The range only steers the reduction: the row goes back with its own sides.
pub(super) type Measured<W> = (Row<W>, [W; 2]);

impl<W: Word> Engine<'_, W> {
    /// Takes all rows and bounds out of the problem, in the tableau's order.
    fn take_all(&mut self, problem: &mut Problem<W>, vars: &[u32]) -> Vec<Option<Row<W>>> {
        let bounds: Vec<_> = vars.iter().map(|var| self.take_bounds(problem, *var)).collect();
        bounds.into_iter().chain(problem.rows.drain(..).map(Some)).collect()
    }

    /// Empties a problem whose rows and bounds all have two sides, taking their widths for their ranges.
    pub(super) fn measure_slabs(&mut self, problem: &mut Problem<W>, vars: &[u32]) -> Vec<Measured<W>> {
        let rows = self.take_all(problem, vars).into_iter().flatten();
        rows.map(|row| (row.clone(), row.sides.map(|side| side.map(|side| side.constant).unwrap_or_default())))
            .collect()
    }

    /// Empties a problem, and returns the rows whose range is finite. Unless `thorough`, a row with
    /// two sides is taken to fill them.
    pub(super) fn measure(
        &mut self,
        problem: &mut Problem<W>,
        vars: &[u32],
        tableau: &mut Tableau<W>,
        thorough: bool,
    ) -> OrHalt<Vec<Measured<W>>> {
        let mut rows = self.take_all(problem, vars);
        let mut measured = Vec::new();
        for at in 0..rows.len() {
            let mut range = [W::default(), W::default()];
            for side in Side::BOTH {
                let Some(row) = &rows[at] else { break };
                range[side] = match &row.sides[side] {
                    Some(limit) if !thorough || width(&row.sides)?.is_none() => limit.constant.clone(),
                    _ => match tableau.push(at, side, &mut self.context.meter)? {
                        Reach::Bounded(reach) => reach,
                        Reach::Ray(ray) => self.drop_along(&ray, vars, &mut rows, tableau).map(|()| W::default())?,
                    },
                };
            }
            measured.extend(rows[at].take().map(|row| (row, range)));
        }
        Ok(measured)
    }

    /// Drops the rows that change along a ray. The ray breaks no limit, so each of them has one side, which it raises.
    /// From any point of the other rows, enough whole steps along it meet them all.
    fn drop_along(&mut self, ray: &[W], vars: &[u32], rows: &mut [Option<Row<W>>], tableau: &mut Tableau<W>) -> OrHalt {
        let mut step = vec![W::default(); self.mem.values.len()];
        vars.iter().zip(ray).for_each(|(var, amount)| step[*var as usize] = amount.clone());
        let first = self.mem.kept.len();
        for (at, slot) in rows.iter_mut().enumerate() {
            let Some(row) = slot else { continue };
            let terms = &self.mem.terms[row.terms.range()];
            let rate =
                terms.iter().try_fold(W::default(), |rate, (var, a)| rate.plus_product(a, &step[*var as usize]))?;
            self.spend(terms.len() * rate.cost())?;
            if !rate.is_zero() {
                Side::BOTH.into_iter().for_each(|side| tableau.loosen(at, side, None));
                self.mem.kept.extend(slot.take());
            }
        }
        debug!("unbounded direction: {} rows can always be met along it", self.mem.kept.len() - first);
        let ray = self.store(vars.iter().copied().zip(ray.iter().cloned()));
        self.mem.trail.push(Undo::Slide { ray, rows: first..self.mem.kept.len() });
        Ok(())
    }

    pub(super) fn store(&mut self, terms: impl IntoIterator<Item = (u32, W)>) -> Span {
        let start = self.mem.terms.len() as u32;
        self.mem.terms.extend(terms.into_iter().filter(|(_, coefficient)| !coefficient.is_zero()));
        Span { start, end: self.mem.terms.len() as u32 }
    }

    /// Each move can be undone in integers, so the points before and after correspond one to one.
    pub(super) fn note_moves(&mut self, lattice: &mut Lattice<W>, vars: &[u32]) {
        for step in lattice.moves.drain(..) {
            let undo = match step {
                Move { column: Some(column), along, times } => {
                    Undo::Shear { var: vars[along], by: self.store([(vars[column], times)]) }
                }
                Move { column: None, along, times } => Undo::Shift { var: vars[along], by: times },
            };
            self.mem.trail.push(undo);
        }
    }

    /// Puts the rows back in a reduced basis, with the origin near their centre.
    /// Returns the variables that they still mention, the thinnest direction last.
    pub(super) fn reduce(
        &mut self,
        problem: &mut Problem<W>,
        vars: &[u32],
        rows: Vec<Measured<W>>,
    ) -> OrHalt<Vec<u32>> {
        debug!("lattice reduction of {} columns", vars.len());
        self.context.counts.reductions += 1;
        self.context.meter.hold(3 * vars.len() * rows.len() * size_of::<W>())?;
        let column =
            |var: &u32| rows.iter().map(|(row, _)| self.coefficient(row, *var).cloned().unwrap_or_default()).collect();
        let mut lattice = Lattice::new(vars.iter().map(column).collect(), rows.iter().map(|(_, range)| range))?;
        lattice.reduce(THOROUGH, &mut self.context.meter)?;
        self.note_moves(&mut lattice, vars);
        for (at, (row, _)) in rows.into_iter().enumerate() {
            let terms = self.store(vars.iter().zip(&lattice.columns).map(|(var, column)| (*var, column[at].clone())));
            self.add_row(problem, terms.start as usize, shifted(row.sides, &lattice.shift(at)?)?)?;
        }
        Ok(lattice.order.iter().map(|column| vars[*column]).collect())
    }
}
