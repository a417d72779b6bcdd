//! Which accesses of one program a barrier orders.
//!
//! A barrier inside an `if` orders two accesses around it only if it runs whenever both do. That is sure if its scope holds
//! either of them. So each access notes the nearest such barrier on each side.

use super::Lowering;
use crate::triton::graph::{Access, Event};
use crate::{Action, Semantics};
use omega::{Formula, Stop};
use rustc_hash::FxHashMap;

/// An access's position in the program, between those of the nearest barriers that run whenever it does.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    barrier_before: usize,
    position: usize,
    barrier_after: usize,
    /// A barrier does not wait for the copy engine's writes, nor show it those of the threads.
    pub is_asynchronous: bool,
    /// Whether it writes, or may acquire another program's writes.
    brings_writes: bool,
    /// How many barriers come before it that may be there, but are not relied on.
    likely: usize,
}

impl Span {
    pub fn is_fenced_before(self, later: Span) -> bool {
        !(self.brings_writes && (self.is_asynchronous || later.is_asynchronous)) && self.is_barred_from(later)
    }

    /// Whether a race between the two may be a false alarm.
    pub fn may_be_fenced_before(self, later: Span) -> bool {
        self.likely < later.likely || self.is_barred_from(later)
    }

    fn is_barred_from(self, later: Span) -> bool {
        self.barrier_after < later.position || self.position < later.barrier_before
    }
}

impl Lowering<'_> {
    /// Whether the compiler adds a barrier before the access, and after it. A scalar's result is shared through one.
    fn added_barriers(&self, access: &Access) -> [bool; 2] {
        let Some((semantics, _)) = access.atomicity else { return [false; 2] };
        let releases =
            access.action != Action::Load && matches!(semantics, Semantics::Release | Semantics::AcquireRelease);
        let result = access.result.map(|result| &self.graph.nodes[result]);
        [
            releases && self.setup.has_barrier_before_release,
            result.is_some_and(|it| it.is_used && it.ty.shape.is_empty()),
        ]
    }

    /// The span of each access.
    pub(super) fn spans(&mut self) -> Result<Vec<Span>, Stop> {
        let (graph, mut barriers) = (self.graph, FxHashMap::<usize, Vec<usize>>::default());
        let mut spans = vec![Span::default(); graph.accesses.len()];
        let (is_recent, mut likely) = (self.setup.has_barrier_before_release, 0);
        // Each event has three positions: for a barrier before it, for itself, and for a barrier after it.
        for (position, event) in (2..).step_by(3).zip(&graph.events) {
            let (scope, positions) = match *event {
                Event::Barrier { scope } => {
                    let runs = self.conditions(scope)?.into_iter().map(|it| it.truth.formula);
                    likely += usize::from(self.may(Formula::all(runs)));
                    (scope, vec![position])
                }
                Event::Access(at) => {
                    let Access { action, atomicity, is_asynchronous, .. } = graph.accesses[at];
                    spans[at] = Span {
                        barrier_before: 0,
                        position,
                        barrier_after: usize::MAX,
                        is_asynchronous,
                        brings_writes: action != Action::Load || atomicity.is_some(),
                        likely: likely + graph.exchanges.partition_point(|before| *before <= at),
                    };
                    // Triton 3.9 has a barrier after any acquire.
                    let acquires = matches!(atomicity, Some((Semantics::Acquire | Semantics::AcquireRelease, _)));
                    likely += usize::from(is_recent && acquires);
                    let sides = self.added_barriers(&graph.accesses[at]).into_iter().zip([position - 1, position + 1]);
                    (graph.accesses[at].scope, sides.filter_map(|(is_added, at)| is_added.then_some(at)).collect())
                }
                Event::Obstacle { .. } => continue,
            };
            if !positions.is_empty() {
                let widest =
                    graph.enclosing(scope).find(|scope| self.solver.spend(20).is_err() || !self.always_runs(*scope));
                barriers.entry(widest.unwrap_or(0)).or_default().extend(positions);
            }
        }
        for (span, access) in spans.iter_mut().zip(&graph.accesses).filter(|_| !barriers.is_empty()) {
            for scope in graph.enclosing(access.scope) {
                self.solver.spend(5)?;
                let positions = barriers.get(&scope).map_or(&[][..], Vec::as_slice);
                let (before, after) = positions.split_at(positions.partition_point(|at| *at < span.position));
                span.barrier_before = before.last().map_or(span.barrier_before, |at| span.barrier_before.max(*at));
                span.barrier_after = after.first().map_or(span.barrier_after, |at| span.barrier_after.min(*at));
            }
        }
        Ok(spans)
    }
}
