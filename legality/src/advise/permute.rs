//! Finds the legal order of a tiling's coordinates that is the fewest swaps from the one asked for.
//!
//! A coordinate may come next if it reverses no dependence on which all the coordinates so far agree.
//! That depends on their set and not their order, and a larger set only allows more. So if the tile of
//! `j` may not follow the tile of `i`, it may not come first either, and that is never asked.

use crate::check::{Checker, Search};
use crate::model::{AffineSchedule, Candidate, Error, Schedule};
use omega::{Solver, Stop, Term};
use rustc_hash::FxHashSet;
use std::borrow::BorrowMut;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The prefixes after which the search stops looking for the very nearest order, and finishes the best so far.
const PATIENCE: usize = 20_000;

impl<S: BorrowMut<Solver>> Checker<'_, S> {
    /// The legal schedule with the same tile sizes whose `perm` is the fewest adjacent swaps away.
    /// There is one if the statement runs by its counters, since the interleaved order changes nothing. If there is none, that is
    /// an error.
    ///
    /// ```
    /// use legality::{Access, Nest, Schedule};
    ///
    /// // A[i][j][k] = A[i - 1][j + 1][k]: the tile of j must wait for all of i, but k can be tiled.
    /// let at = |access: Access, i, j| access.index([1, 0, 0], i).index([0, 1, 0], j).index([0, 0, 1], 0);
    /// let nest = Nest::new([0..=99, 0..=99, 0..=99]).access(at(Access::write("A"), 0, 0)).access(at(Access::read("A"), -1, 1));
    /// let nearest = nest.program()?.prepare()?.checker().nearest_legal(&Schedule::tiled([8, 8, 8]))?;
    /// assert_eq!(nearest, Ok(Schedule::new([8, 8, 8], [0, 4, 1, 2, 3, 5])));
    /// # Ok::<(), legality::Error>(())
    /// ```
    pub fn nearest_legal(&mut self, wanted: &Schedule) -> Result<Result<Schedule, Stop>, Error> {
        nearest_legal(self.search(), wanted)
    }
}

fn nearest_legal(search: Search, wanted: &Schedule) -> Result<Result<Schedule, Stop>, Error> {
    let program = &search.prepared.program;
    let keys = wanted.keys(program)?;
    let found = search.ask(|search| {
        let mut oracle = Oracle { coordinates: keys.key(0), known: vec![Default::default(); wanted.perm.len()] };
        let Some(order) = oracle.nearest(search)? else { return Ok(None) };
        let terms = order.iter().map(|at| keys.key(0)[*at].clone()).collect();
        match search.first_witness(&AffineSchedule::of(program, [terms]))? {
            None => {
                let perm = Vec::from_iter(order.iter().map(|at| wanted.perm[*at]));
                Ok(Some(Schedule::new(wanted.sizes.clone(), perm)))
            }
            Some(_) => Err(Stop::Unverified),
        }
    });
    found.transpose().ok_or_else(|| Error::invalid("Schedule", "no order of its tiles and remainders is legal"))
}

/// Coordinates are numbered by their place in the wanted order, and a set of them is a bit mask.
struct Oracle<'a> {
    coordinates: &'a [Term],
    /// For each coordinate, sets that it may not follow, and sets that it may.
    known: Vec<[Vec<u128>; 2]>,
}

impl Oracle<'_> {
    /// Dijkstra's search over sets, where a coordinate costs the number of those that it overtakes.
    fn nearest(&mut self, search: &mut Search) -> Result<Option<Vec<usize>>, Stop> {
        let mut frontier = BinaryHeap::from([Reverse((0, Vec::new(), 0_u128))]);
        let mut seen = FxHashSet::default();
        while let Some(Reverse((swaps, order, set))) = frontier.pop() {
            if order.len() == self.coordinates.len() {
                return Ok(Some(order));
            }
            if !seen.insert(set) {
                continue;
            }
            if seen.len() > PATIENCE {
                frontier.clear();
            }
            for (overtaken, next) in (0..self.coordinates.len()).filter(|at| set >> at & 1 == 0).enumerate() {
                if self.may_follow(search, set, next)? {
                    frontier.push(Reverse((swaps + overtaken, [&order[..], &[next]].concat(), set | 1 << next)));
                    // If the first of the rest may come next, nothing is gained by holding it back.
                    if overtaken == 0 || seen.len() > PATIENCE {
                        break;
                    }
                }
            }
        }
        Ok(None)
    }

    fn may_follow(&mut self, search: &mut Search, set: u128, next: usize) -> Result<bool, Stop> {
        let [refused, allowed] = &self.known[next];
        search.solver.spend(8 + refused.len() + allowed.len())?;
        if allowed.iter().any(|smaller| smaller & !set == 0) || refused.iter().any(|larger| set & !larger == 0) {
            return Ok(allowed.iter().any(|smaller| smaller & !set == 0));
        }
        let key = (0..self.coordinates.len())
            .filter(|at| set >> at & 1 == 1)
            .chain([next])
            .map(|at| self.coordinates[at].clone());
        let may = !search.last_reverses(&AffineSchedule::of(&search.prepared.program, [key.collect()]))?;
        self.known[next][usize::from(may)].push(set);
        Ok(may)
    }
}
