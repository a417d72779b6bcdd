//! That two operations race, as formulas.
//!
//! For a store to `out[64*pid0 + i]` against itself, the *conflict* asks for two pids and two lanes with equal
//! addresses. A *variant* adds that one of the two accesses writes, and that neither happens before the other.

use super::encoding::{Encoding, Event};
use super::order::{Fences, Order};
use crate::model::{Action, Launch};
use omega::{Formula, Term, Var};

/// Two operations, the earlier first, in two instances or in one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Question {
    pub ops: [usize; 2],
    pub is_within: bool,
}

impl Question {
    /// Whether equal lanes are one access, or are ordered by `After`.
    pub fn needs_other_lanes(self, launch: &Launch) -> bool {
        let [x, y] = self.ops;
        self.is_within && (x == y || launch.ops[y].after.contains(&launch.ops[x].name))
    }

    /// The lanes of the first operation that the second waits for.
    pub fn consumed(self, launch: &Launch) -> impl Iterator<Item = &[(Var, Term)]> {
        let [x, y] = self.ops.map(|op| &launch.ops[op]);
        y.consumed.iter().filter(move |it| self.is_within && it.op == x.name).map(|it| &it.lanes[..])
    }

    /// The two events, and that they are active and share a byte with no exemption.
    pub fn conflict(self, encoding: &mut Encoding) -> ([Event; 2], Formula) {
        let Question { ops: [x, y], is_within } = self;
        let (first, second) = (&encoding.launch.ops[x], &encoding.launch.ops[y]);
        let view = if is_within { encoding.twin(0) } else { encoding.other_instance(false) };
        let (a, b) = (Event { view: 0, op: x }, Event { view, op: y });
        let mut parts = vec![encoding.active(a), encoding.active(b), encoding.overlap(a, b)];
        if first.is_atomic() && second.is_atomic() && (is_within || first.includes(second)) {
            parts.push(!encoding.same_place(a, b));
        }
        if self.needs_other_lanes(encoding.launch) {
            parts.push(!encoding.same_lanes(y, [0, view]));
        }
        for lanes in self.consumed(encoding.launch) {
            let ties = lanes.iter().map(|(lane, term)| encoding.symbol(0, *lane).equals(encoding.term(view, term)));
            parts.push(!Formula::all(ties));
        }
        ([a, b], Formula::all(parts))
    }
}

/// One way for two events to race.
pub(crate) struct Variant {
    pub holds: Formula,
    /// Whether each event writes.
    pub writes: [Formula; 2],
}

/// The ways for two conflicting events to race. An await takes part as its exit and as its failed poll.
pub(crate) fn variants(
    encoding: &mut Encoding,
    events: [Event; 2],
    order: Option<&Order>,
    fences: &mut Fences,
) -> Vec<Variant> {
    let ops = &encoding.launch.ops;
    let [firsts, seconds] = events.map(|event| {
        let failed_poll = ops[event.op].until.is_some().then_some((event, true));
        Vec::from_iter([(event, false)].into_iter().chain(failed_poll))
    });
    let mut variants = Vec::new();
    for &a in &firsts {
        for &b in &seconds {
            let writes = [a, b].map(|(event, has_failed)| match has_failed {
                true => {
                    let op = &ops[event.op];
                    (matches!(op.action, Action::Add | Action::Exchange) || op.may_swap_in_vain()).into()
                }
                false => encoding.writes(event),
            });
            let mut holds = Formula::any(writes.clone());
            if let Some(order) = order {
                holds = holds.and(!order.before(encoding, fences, a, b)).and(!order.before(encoding, fences, b, a));
            }
            variants.push(Variant { holds, writes });
        }
    }
    variants
}
