//! What it means for a schedule to put two instances out of order.

use crate::model::AffineSchedule;
use omega::Int;
use std::cmp::Ordering;

/// How a schedule fails to keep two instances in order. Positions are those of the keys, counted from 0.
/// The position after the last compares the statements' places in the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Breach {
    /// The keys first differ here, and the later instance has the smaller one.
    Reversed(usize),
    /// The keys first differ here, in the right direction, but the position runs in parallel.
    Parallel(usize),
    /// The keys are equal.
    Tied,
}

/// What the schedule does to two instances with these keys, if it does not run the first one first.
pub(crate) fn breach(schedule: &AffineSchedule, places: [usize; 2], [x, y]: [&[Int]; 2]) -> Option<Breach> {
    let difference = x.iter().zip(y).map(|(a, b)| a.cmp(b)).enumerate().find(|(_, order)| order.is_ne());
    Breach::at(schedule, places, difference, x.len())
}

impl Breach {
    /// As [`breach`], for keys of this length that first differ as given.
    #[inline]
    pub(super) fn at(
        schedule: &AffineSchedule,
        [src, dst]: [usize; 2],
        difference: Option<(usize, Ordering)>,
        depth: usize,
    ) -> Option<Breach> {
        match difference {
            Some((position, Ordering::Greater)) => Some(Breach::Reversed(position)),
            Some((position, _)) => schedule.is_parallel(src, dst, position).then_some(Breach::Parallel(position)),
            None => match src.cmp(&dst) {
                Ordering::Less => None,
                Ordering::Equal => Some(Breach::Tied),
                Ordering::Greater => Some(Breach::Reversed(depth)),
            },
        }
    }
}
