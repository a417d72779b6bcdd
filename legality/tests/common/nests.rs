//! Random nests and tilings, and their conflicts by enumeration.

use super::dice::{Dice, points};
use legality::{Access, Nest, Schedule};

pub fn nest(dice: &mut Dice, depth: usize) -> Nest {
    let longest = [9, 6, 4][depth - 1];
    let mut nest = Nest::new(dice.list(depth..=depth, |dice| {
        let first = dice.int(-4..=2);
        first..=first + if dice.one_in(40) { -1 } else { dice.int(0..=longest - 1).max(dice.int(0..=2)) }
    }));
    let coefficients = |dice: &mut Dice| dice.list(depth..=depth, |dice| dice.pick(&[0, 0, 0, 1, 1, 1, -1, 2, -3, 5]));
    let usual = [dice.list(1..=depth, coefficients), dice.list(0..=2, coefficients)];
    for number in 0..dice.int(1..=4) {
        let array = usize::from(dice.one_in(5));
        let name = ["A", "B"][array];
        let access = if number == 0 || dice.one_in(4) { Access::write(name) } else { Access::read(name) };
        nest = nest.access(usual[array].iter().fold(access, |access, usual| {
            access.index(if dice.one_in(5) { coefficients(dice) } else { usual.clone() }, dice.int(-2..=2))
        }));
    }
    nest
}

pub fn schedule(dice: &mut Dice, depth: usize) -> Schedule {
    let mut schedule = Schedule::tiled(dice.list(depth..=depth, |dice| dice.int(1..=4)));
    if !dice.one_in(3) {
        dice.shuffle(&mut schedule.perm);
    }
    schedule
}

/// Two accesses to one element, at least one a write, the first in the earlier iteration.
#[derive(Debug, PartialEq)]
pub struct Conflict {
    pub accesses: [usize; 2],
    pub iterations: [Vec<i64>; 2],
}

pub fn conflicts(nest: &Nest) -> Vec<Conflict> {
    let mut touches = Vec::new();
    for point in points(&nest.loops) {
        for (number, access) in nest.accesses.iter().enumerate() {
            let dot = |coefficients: &[i64]| coefficients.iter().zip(&point).map(|(a, i)| a * i).sum::<i64>();
            let element: Vec<i64> = access.subscripts.iter().map(|it| dot(&it.coefficients) + it.constant).collect();
            touches.push(((&access.array, element), point.clone(), number));
        }
    }
    touches.sort();
    let mut found = Vec::new();
    for group in touches.chunk_by(|a, b| a.0 == b.0) {
        for ((_, i, a), (_, j, b)) in group.iter().flat_map(|x| group.iter().map(move |y| (x, y))) {
            if i < j && (nest.accesses[*a].is_write || nest.accesses[*b].is_write) {
                found.push(Conflict { accesses: [*a, *b], iterations: [i.clone(), j.clone()] });
            }
        }
    }
    found
}

impl Conflict {
    pub fn is_broken_by(&self, schedule: &Schedule) -> bool {
        let [first, second] = self.iterations.each_ref().map(|point| {
            schedule.perm.iter().map(move |at| {
                let (counter, size) = (point[at / 2], schedule.sizes[at / 2]);
                if at % 2 == 0 { counter.div_euclid(size) } else { counter.rem_euclid(size) }
            })
        });
        first.gt(second)
    }
}
