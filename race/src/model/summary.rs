//! What a table of known integers is like, whatever is asked about it.
//!
//! `[0, 4, 8, 12, 5]` has no repeats, steps from -7 to 4, and two *runs*: stretches in which the step stays the same.

use omega::Int;
use std::ops::Range;

/// The most runs that are spelled out.
const MAX_RUNS: usize = 12;
/// The most entries with a repeated value that the facts list.
const MAX_REPEATS: usize = 32;

/// What is worked out once about a list that is not empty.
#[derive(Clone, Debug)]
pub(crate) struct Summary {
    /// The positions, in the order of their entries.
    pub by_value: Vec<usize>,
    /// The positions of the entries that occur more than once, if they are few.
    pub repeats: Option<Vec<usize>>,
    /// The least and the greatest difference from one entry to the next.
    pub steps: [Int; 2],
    /// The positions and the step of each run, if they are few.
    pub runs: Option<Vec<(Range<usize>, Int)>>,
}

impl Summary {
    pub fn of(entries: &[Int]) -> Summary {
        let mut by_value = Vec::from_iter(0..entries.len());
        by_value.sort_by_key(|at| &entries[*at]);
        let groups = by_value.chunk_by(|a, b| entries[*a] == entries[*b]).filter(|group| group.len() > 1);
        let repeats = at_most(MAX_REPEATS, groups.flatten().copied());
        let steps = || entries.windows(2).map(|pair| &pair[1] - &pair[0]);
        let steps = [steps().min(), steps().max()].map(Option::unwrap_or_default);
        Summary { by_value, repeats, steps, runs: at_most(MAX_RUNS, runs(entries)) }
    }
}

fn at_most<T>(limit: usize, items: impl Iterator<Item = T>) -> Option<Vec<T>> {
    Some(Vec::from_iter(items.take(limit + 1))).filter(|items| items.len() <= limit)
}

fn runs(entries: &[Int]) -> impl Iterator<Item = (Range<usize>, Int)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let (first, rest) = (next, entries.get(next..).filter(|rest| !rest.is_empty())?);
        let step = rest.get(1).map_or(Int::ZERO, |second| second - &rest[0]);
        let length = 1 + rest.windows(2).take_while(|pair| &pair[1] - &pair[0] == step).count();
        // Any two entries lie on a line, and a steep one only makes the arithmetic harder.
        let (length, step) = if length > 2 { (length, step) } else { (1, Int::ZERO) };
        next += length;
        Some((first..next, step))
    })
}
