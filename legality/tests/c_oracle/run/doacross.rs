//! Runs `ordered depend`. A sink waits until the iteration that it names has reached its source, and what that one did
//! before then happens first. A sink that names no iteration is ignored.

use super::space::Space;
use super::statements::{Lane, Thread};
use super::team::{Team, pause, wait_until};
use crate::language::Var;
use crate::random::mix;

fn key(counters: impl Iterator<Item = i64>) -> usize {
    counters.fold(0, |key, it| mix(key, it as u64)) as usize
}

impl Team {
    pub fn await_all(&self, space: &Space) {
        self.awaited.borrow_mut().extend(space.points.iter().map(|it| key(it.counters.iter().map(|it| it.number))));
    }
}

impl Thread<'_> {
    /// The loops declare their counters, so those that have a name are the nest's.
    fn counters(&self, lane: &Lane) -> impl Iterator<Item = i64> {
        let declared = [Var::I, Var::J].into_iter().filter(|&it| lane.find(it).is_some());
        declared.map(|it| self.access(lane.address(it, 0), None, None).number)
    }

    pub async fn sink(&self, offsets: &[i64], lane: &Lane) {
        let named = key(self.counters(lane).zip(offsets).map(|(counter, offset)| counter + offset));
        wait_until(|| !self.team.awaited.borrow().contains(&named)).await;
        self.team.races.borrow_mut().enter_ordered(named, self.number);
    }

    pub async fn source(&self, lane: &Lane) {
        let own = key(self.counters(lane));
        self.team.races.borrow_mut().leave_ordered(own, self.number);
        self.team.awaited.borrow_mut().remove(&own);
        pause().await;
    }
}
