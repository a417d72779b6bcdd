//! The moves on a list of steps: one more step, on the loops around the witness's statements.
//!
//! A step before `Tile` acts on the tiles too, and one after it can name them: `Skew i_tile by j_tile` makes a wavefront.

use super::{Focus, Form};
use crate::advise::Repair;
use crate::model::{Program, Step, Steps};

/// Of a longer list, only the last places are tried, and the first.
const MAX_PLACES: usize = 4;

impl Form for Steps {
    fn neighbours(&self, focus: &Focus, program: &Program) -> impl Iterator<Item = Steps> {
        let list = Vec::from_iter(self.iter());
        let sizes = list.iter().flat_map(|(step, _)| if let Step::Tile(sizes) = step { &sizes[..] } else { &[] });
        let amounts = Vec::from_iter(focus.amounts.iter().copied().chain(sizes.map(|(_, size)| *size)));
        let [src, dst] = [focus.src, focus.dst].map(|at| vec![program.statements()[at].name().to_owned()]);
        let mut moves = Vec::new();
        for place in (0..=list.len()).filter(|place| *place == 0 || place + MAX_PLACES > list.len()) {
            let before = joined(Steps::new(), &list[..place]);
            let sides = [(focus.dst, &[][..], 0), (focus.dst, &dst[..], 1), (focus.src, &src[..], -1)];
            for (statement, only, side) in sides.into_iter().take(if src == dst { 1 } else { 3 }) {
                let names = before.loop_names(program, statement);
                let mut add = |rank: usize, step: Step| moves.push((rank, place, step, only.to_vec()));
                for (at, name) in names.iter().enumerate() {
                    amounts.iter().filter(|_| side != 0).for_each(|it| add(0, Step::Shift(name.clone(), it * side)));
                    for (other_at, other) in names.iter().enumerate().filter(|(other_at, _)| *other_at != at) {
                        [1, -1, 2]
                            .into_iter()
                            .for_each(|factor| add(1, Step::Skew(name.clone(), other.clone(), factor)));
                        if at < other_at {
                            add(3, Step::Interchange(vec![name.clone(), other.clone()]));
                        }
                    }
                    add(2, Step::Distribute(name.clone()));
                    add(4, Step::Reverse(name.clone()));
                }
            }
        }
        moves.sort_by_key(|(rank, ..)| *rank);
        moves.into_iter().map(move |(_, place, step, only)| {
            joined(joined(Steps::new(), &list[..place]).then(step).only(only), &list[place..])
        })
    }

    fn repaired(&self, repair: Repair) -> Steps {
        joined(repair.steps, &Vec::from_iter(self.iter()))
    }
}

fn joined(first: Steps, rest: &[(&Step, &[String])]) -> Steps {
    rest.iter().fold(first, |steps, (step, statements)| steps.then((*step).clone()).only(*statements))
}
