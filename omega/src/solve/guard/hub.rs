//! Tries the ends of the range of a variable that alone links all rows.
//!
//! In `x = 5a + 1, x = 7b + 3, …, 0 <= x <= 31`, a value for `x` leaves each row one division. So trying `x = 0` and
//! `x = 31` costs next to nothing, while solving the rows together multiplies all their moduli.

use crate::solve::engine::problem::{Bound, Problem};
use crate::solve::engine::side::Side;
use crate::solve::engine::{Engine, OrHalt, found, record::Fact, word::Word};
use log::debug;

/// Fewer rows are as quickly solved together.
const FEWEST_ROWS: usize = 4;

impl<W: Word> Engine<'_, W> {
    /// Tells whether it found a point. A failure shows nothing, and leaves the problem as it was.
    pub fn try_ends(&mut self, problem: &Problem<W>) -> OrHalt<bool> {
        let Some(hub) = self.hub(problem) else { return Ok(false) };
        for side in Side::BOTH {
            let Some(bound) = &problem.bounds[hub as usize][side] else { continue };
            debug!("x{hub} links all rows: trying its {} bound", ["lower", "upper"][side]);
            let mut tight = [None, None];
            tight[side.opposite()] = Some(Bound { constant: bound.constant.negated()?, fact: Fact::UNKNOWN });
            let outcome = self.on_copy(problem, |engine, end| {
                engine.add_bounds(end, hub, tight)?;
                engine.search(end, 0)
            });
            if found(outcome)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A variable that every row joins to just one other.
    fn hub(&self, problem: &Problem<W>) -> Option<u32> {
        let first = problem.rows.first().filter(|_| problem.rows.len() >= FEWEST_ROWS)?;
        let mut candidates = self.mem.terms[first.terms.range()].iter().map(|(var, _)| *var);
        candidates
            .find(|var| problem.rows.iter().all(|row| row.terms.len() == 2 && self.coefficient(row, *var).is_some()))
    }
}
