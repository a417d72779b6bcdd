//! Lists the iterations of a nest, in the order that its transformations give them.
//!
//! Each iteration has a key, with a logical iteration number for each loop. A transformation rewrites the keys, and
//! sorting them gives the new order. `tile sizes(2)` turns the key `[5]` into `[2, 1]`; `interchange` swaps two entries.
//! Partial tiles thus run in the order that clang and gcc use.

use super::memory::Value;
use super::statements::{Lane, Thread};
use crate::language::*;

pub struct Point {
    pub key: Vec<i64>,
    /// The values of the source's counters, outermost first.
    pub counters: Vec<Value>,
}

pub struct Space<'a> {
    /// The source's loops that the directives take in. The body of the last is what a point runs.
    pub loops: Vec<&'a Loop>,
    /// Sorted by key.
    pub points: Vec<Point>,
    /// What the plain nest leaves in each counter, if it reaches that loop.
    pub finals: Vec<Option<Value>>,
}

/// How many loops must lie under the transformations of `nest`, for there to be `depth` above them.
fn depth_below(nest: &Loop, depth: usize) -> usize {
    nest.transforms
        .iter()
        .rev()
        .map(Transform::arity)
        .fold(depth, |depth, (taken, made)| taken + depth.saturating_sub(made))
}

/// For each loop above the transformations, its counter if it is one of the source's, and not a generated loop.
pub fn surviving_counters(loops: &[&Loop]) -> Vec<Option<Var>> {
    let mut counters = Vec::new();
    for nest in loops.iter().rev() {
        counters.insert(0, Some(nest.header.counter));
        for (taken, made) in nest.transforms.iter().map(Transform::arity) {
            counters.splice(..taken, vec![None; made]);
        }
    }
    counters
}

fn rewrite(transform: &Transform, points: &mut [Point]) {
    let last = points.iter().map(|it| it.key[0]).max().unwrap_or(0);
    for Point { key, .. } in points {
        let front: Vec<i64> = match transform {
            Transform::Tile(sizes) => {
                let pairs = || key.iter().zip(sizes);
                pairs().map(|(number, size)| number / size).chain(pairs().map(|(number, size)| number % size)).collect()
            }
            Transform::Interchange(order) => order.iter().map(|&it| key[it]).collect(),
            Transform::Reverse => vec![last - key[0]],
            Transform::Unroll(factor) => vec![key[0] / factor, key[0] % factor],
        };
        key.splice(..transform.arity().0, front);
    }
}

impl Thread<'_> {
    /// The space of a nest, with keys that have at least `depth` entries.
    pub fn space<'n>(&self, nest: &'n Loop, depth: usize, lane: Lane) -> Space<'n> {
        let (mut loops, mut below) = (vec![nest], depth_below(nest, depth));
        while below > 1 {
            let inner = loops[loops.len() - 1].inner().expect("a directive only takes perfectly nested loops");
            below = depth_below(inner, below - 1);
            loops.push(inner);
        }
        let mut finals = vec![None; loops.len()];
        let mut points = self.points(&loops, lane, &mut finals);
        points.sort_by(|first, second| first.key.cmp(&second.key));
        Space { loops, points, finals }
    }

    fn points(&self, loops: &[&Loop], mut lane: Lane, finals: &mut [Option<Value>]) -> Vec<Point> {
        let [nest, inner @ ..] = loops else { return vec![Point { key: Vec::new(), counters: Vec::new() }] };
        let header = &nest.header;
        let ty = header.declares.unwrap_or_else(|| self.type_of(header.counter, &lane));
        // Counting the iterations does not touch the program's counter.
        self.declare(&mut lane, header.counter, ty, None);
        let mut counter = self.start(header, &lane);
        let mut points = Vec::new();
        for number in (0..).take_while(|_| !self.machine.is_exhausted()) {
            if !self.goes_on(header, &lane) {
                break;
            }
            for mut point in self.points(inner, lane, &mut finals[1..]) {
                point.key.insert(0, number);
                point.counters.insert(0, counter);
                points.push(point);
            }
            counter = self.access(lane.address(header.counter, 0), Some(self.next(header, &lane)), None);
        }
        finals[0] = Some(counter);
        nest.transforms.iter().for_each(|it| rewrite(it, &mut points));
        points
    }
}
