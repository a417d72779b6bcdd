//! Finds the clauses that each learnt clause rests on.
//!
//! To derive `a` from `a or b` and `not b or a`: take `a` to be false. The first clause leaves `b`, and the second then
//! leaves nothing. The SAT solver does not say which clauses it used, so this *unit propagation* is run again here, with
//! two watched wires for each clause. A wire that holds with no assumption gets a clause of its own, once.

use crate::Stop;
use crate::solve::Meter;
use crate::solve::cases::circuit::Wire;
use crate::solve::cases::clauses::Ground;

const BYTES_PER_CLAUSE: usize = 128;

pub(super) struct Clause {
    pub wires: Vec<Wire>,
    pub ground: Ground,
    /// For a learnt clause, the earlier ones in the order in which they are used.
    pub chain: Vec<usize>,
}

#[derive(Default)]
struct Propagator {
    clauses: Vec<Clause>,
    /// The two watched wires of each clause.
    watched: Vec<[Wire; 2]>,
    /// For each wire: the clauses that watch it, and whether it is true.
    watchers: Vec<Vec<usize>>,
    holds: Vec<bool>,
    /// For each gate that is set: the clause that set it, unless it is assumed, and its place on the trail.
    reasons: Vec<(Option<usize>, usize)>,
    trail: Vec<Wire>,
    /// How much of the trail has been propagated, and how much holds with no assumption.
    head: usize,
    lasting: usize,
    is_marked: Vec<bool>,
    bytes: usize,
}

/// The clauses up to the first that is empty.
pub(super) fn link(log: Vec<(Vec<Wire>, Ground)>, gates: usize, meter: &mut Meter) -> Result<Vec<Clause>, Stop> {
    let mut state = Propagator {
        watchers: vec![Vec::new(); 2 * gates],
        holds: vec![false; 2 * gates],
        reasons: vec![(None, 0); gates],
        is_marked: vec![false; gates],
        ..Propagator::default()
    };
    for (wires, ground) in log {
        meter.spend(wires.len())?;
        meter.hold(state.bytes)?;
        if wires.iter().any(|wire| state.holds[wire.index()]) {
            continue;
        }
        let chain = if ground == Ground::Learnt { state.derive(&wires, meter)? } else { Vec::new() };
        if let Some(conflict) = state.add(Clause { wires, ground, chain }, meter)? {
            let chain = state.chain(conflict);
            state.store(Clause { wires: Vec::new(), ground: Ground::Learnt, chain });
            return Ok(state.clauses);
        }
    }
    Err(Stop::Unverified)
}

impl Propagator {
    fn fails(&self, wire: Wire) -> bool {
        self.holds[(!wire).index()]
    }

    fn set(&mut self, wire: Wire, reason: Option<usize>) {
        self.holds[wire.index()] = true;
        self.reasons[wire.gate()] = (reason, self.trail.len());
        self.trail.push(wire);
    }

    fn store(&mut self, clause: Clause) -> usize {
        self.bytes += BYTES_PER_CLAUSE + 8 * (clause.wires.len() + clause.chain.len());
        self.clauses.push(clause);
        self.watched.push([Wire::TRUE; 2]);
        self.clauses.len() - 1
    }

    /// Adds a clause that no lasting wire satisfies. Returns a clause that fails, if there is one now.
    fn add(&mut self, clause: Clause, meter: &mut Meter) -> Result<Option<usize>, Stop> {
        let mut open = clause.wires.iter().copied().filter(|wire| !self.fails(*wire));
        let first = open.next();
        let second = open.find(|wire| Some(*wire) != first);
        let at = self.store(clause);
        match (first, second) {
            (None, _) => return Ok(Some(at)),
            (Some(only), None) => self.set(only, Some(at)),
            (Some(first), Some(second)) => {
                self.watched[at] = [first, second];
                [first, second].into_iter().for_each(|wire| self.watchers[wire.index()].push(at));
            }
        }
        let conflict = self.propagate(meter)?;
        while let Some(wire) = self.trail.get(self.lasting).copied() {
            if let (Some(reason), _) = self.reasons[wire.gate()]
                && self.clauses[reason].wires.len() > 1
            {
                let others = self.clauses[reason].wires.iter().filter(|other| **other != wire);
                let chain = others.filter_map(|other| self.reasons[other.gate()].0).chain([reason]).collect();
                self.reasons[wire.gate()].0 =
                    Some(self.store(Clause { wires: vec![wire], ground: Ground::Learnt, chain }));
            }
            self.lasting += 1;
        }
        Ok(conflict)
    }

    fn propagate(&mut self, meter: &mut Meter) -> Result<Option<usize>, Stop> {
        while let Some(failed) = self.trail.get(self.head).map(|wire| !*wire) {
            self.head += 1;
            let (mut watchers, mut conflict) = (std::mem::take(&mut self.watchers[failed.index()]), None);
            let mut cost = 1 + watchers.len();
            watchers.retain(|at| {
                let other = self.watched[*at][usize::from(self.watched[*at][0] == failed)];
                if conflict.is_some() || self.holds[other.index()] {
                    return true;
                }
                let mut wires = self.clauses[*at].wires.iter().copied().inspect(|_| cost += 1);
                let spare = wires.find(|wire| *wire != other && !self.fails(*wire));
                match spare {
                    Some(spare) => {
                        self.watched[*at] = [other, spare];
                        self.watchers[spare.index()].push(*at);
                    }
                    None if self.fails(other) => conflict = Some(*at),
                    None => self.set(other, Some(*at)),
                }
                spare.is_none()
            });
            self.watchers[failed.index()] = watchers;
            meter.spend(cost)?;
            if conflict.is_some() {
                return Ok(conflict);
            }
        }
        Ok(None)
    }

    fn derive(&mut self, wires: &[Wire], meter: &mut Meter) -> Result<Vec<usize>, Stop> {
        for wire in wires {
            if !self.fails(*wire) {
                self.set(!*wire, None);
            }
        }
        let conflict = self.propagate(meter)?.ok_or(Stop::Unverified)?;
        let chain = self.chain(conflict);
        self.trail.drain(self.lasting..).for_each(|wire| self.holds[wire.index()] = false);
        self.head = self.lasting;
        Ok(chain)
    }

    /// The reasons for the failure of a clause, in the order of the trail, and then that clause.
    fn chain(&mut self, conflict: usize) -> Vec<usize> {
        let (mut pending, mut gates) = (vec![conflict], Vec::new());
        while let Some(clause) = pending.pop() {
            for gate in self.clauses[clause].wires.iter().map(|wire| wire.gate()) {
                if !std::mem::replace(&mut self.is_marked[gate], true) {
                    gates.push(gate);
                    pending.extend(self.reasons[gate].0);
                }
            }
        }
        gates.iter().for_each(|gate| self.is_marked[*gate] = false);
        gates.sort_unstable_by_key(|gate| self.reasons[*gate].1);
        gates.into_iter().filter_map(|gate| self.reasons[gate].0).chain([conflict]).collect()
    }
}
