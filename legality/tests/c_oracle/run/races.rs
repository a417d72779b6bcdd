//! Finds the races of a team, whatever order its threads happened to run in.
//!
//! A barrier orders everything, so only the accesses since the last one are kept. Two of them race if different
//! threads make them, one writes, they hold no common lock, and no chain of `ordered` blocks leads from one to the
//! other. Vector clocks follow those chains. A lock orders nothing here: the threads could have taken it the other
//! way round.

use super::memory::Address;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq)]
pub enum Lock {
    /// It has a name, and holds only within one team of a league.
    Critical(Option<char>, usize),
    Atomic,
    /// The runtime keeps apart the copies in and out of one construct, which has this number. It does no more.
    Copying(usize),
}

struct Access {
    thread: usize,
    time: u32,
    is_write: bool,
    lock: Option<Lock>,
}

pub struct Races {
    /// `clocks[t][u]` is the latest time of thread `u` that happens before the present of thread `t`.
    clocks: Vec<Vec<u32>>,
    /// For each loop, the clock at the end of its latest `ordered` block. In a doacross loop, each iteration has one.
    released: FxHashMap<usize, Vec<u32>>,
    accesses: FxHashMap<Address, Vec<Access>>,
}

impl Races {
    pub fn new(threads: usize) -> Races {
        let clocks = (0..threads).map(|own| (0..threads).map(|other| (own == other).into()).collect()).collect();
        Races { clocks, released: FxHashMap::default(), accesses: FxHashMap::default() }
    }

    /// Notes an access, and says whether it races with an earlier one.
    pub fn access(&mut self, address: Address, thread: usize, is_write: bool, lock: Option<Lock>) -> bool {
        let clock = &self.clocks[thread];
        let earlier = self.accesses.entry(address).or_default();
        let is_unordered = |it: &Access| it.time > clock[it.thread] && (lock.is_none() || lock != it.lock);
        let races = earlier.iter().any(|it| (is_write || it.is_write) && is_unordered(it));
        // Whatever races with an older access of the same kind races with this one too.
        earlier.retain(|it| (it.thread, it.is_write, it.lock) != (thread, is_write, lock));
        earlier.push(Access { thread, time: clock[thread], is_write, lock });
        races
    }

    pub fn barrier(&mut self) {
        self.accesses.clear();
    }

    pub fn enter_ordered(&mut self, construct: usize, thread: usize) {
        for (own, released) in self.clocks[thread].iter_mut().zip(self.released.get(&construct).into_iter().flatten()) {
            *own = (*own).max(*released);
        }
    }

    pub fn leave_ordered(&mut self, construct: usize, thread: usize) {
        self.released.insert(construct, self.clocks[thread].clone());
        self.clocks[thread][thread] += 1;
    }
}
