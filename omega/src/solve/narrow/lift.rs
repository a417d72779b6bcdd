//! Undoes the steps of the vector path, to turn a point of a shadow into one of the problem.
//!
//! If `y` was projected out of `x <= 2y <= x + 3` and the shadow's point is `x = 5`, then `y` gets 3.

use super::sides::{divided, fit, nearest_zero, shifted, swapped, width};
use super::{Narrow, OrExit};
use crate::int::lanes::{Lane, MAX_LANES, PER_VECTOR};
use crate::solve::engine::side::Side::{Lower, Upper};
use std::ops::Range;

#[derive(Debug)]
pub(super) enum Undo {
    /// The lane was projected out of these spent rows.
    Choose { lane: usize, rows: Range<usize> },
    /// The old lane is the new one plus the form of this spent row.
    Shear { lane: usize, by: usize },
}

impl<L: Lane, const N: usize> Narrow<L, N> {
    /// Gives every lane a value within its bounds.
    #[inline]
    pub(super) fn settle(&mut self) {
        for (value, bounds) in self.values.iter_mut().zip(&self.body.bounds[..PER_VECTOR * N]) {
            *value = nearest_zero(*bounds);
        }
    }

    /// Undoes the trail down to `mark`. After a real shadow there may be no value to choose.
    #[inline(never)]
    pub(super) fn lift(&mut self, mark: usize) -> OrExit<bool> {
        while self.trail.len() > mark
            && let Some(undo) = self.trail.pop()
        {
            let (lane, value) = match undo {
                Undo::Shear { lane, by } => {
                    let by = &self.spent[by].form;
                    (lane, fit::<L>(by.value_at(by.support(), &self.values, self.values[lane % MAX_LANES]))?)
                }
                Undo::Choose { lane, rows } => {
                    let mut range = self.body.bounds[lane % MAX_LANES];
                    for row in &self.spent[rows] {
                        let rest =
                            fit::<L>(row.form.value_at(row.occurrences.support() & !(1 << lane), &self.values, 0))?;
                        let rate = row.form.lane(lane);
                        let sides = divided(swapped(shifted::<L>(row.sides, rest)?, rate < 0), rate.abs());
                        range = [range[Lower].min(sides[Lower]), range[Upper].min(sides[Upper])];
                    }
                    if width(range) < 0 {
                        return Ok(false);
                    }
                    (lane, nearest_zero(range))
                }
            };
            self.values[lane % MAX_LANES] = value;
        }
        Ok(true)
    }
}
