//! Which loads a write must wait for, because it needs their values.
//!
//! `store(p, 2 * load(p))` needs lane `i` of the load for lane `i` of the store, so those two do not race. After `x / sum(x)` it
//! needs all lanes. A broadcast breaks the chain: each thread has loaded its own copy, and waits for no other's. That holds even
//! for the other uses of such a load: in `n = load(c); store(c, n + 1); store(out + lanes, n)`, a late thread may read `n + 1`.

use super::Lowering;
use crate::triton::graph::{Access, Event, Flow, Graph, Id, Kind, Trips, View};
use omega::{Term, Var};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// A longer chain or list is cut short, which can only add races.
const MAX_DEPTH: usize = 300;
const MAX_NEEDS: usize = 256;

const WARP: u64 = 32;

/// An access, and a lane of it.
pub type Need = (usize, Vec<Term>);
pub type Needs = FxHashMap<(Id, Vec<Term>, bool), Rc<[Need]>>;

/// Stands for all positions along an axis.
pub fn all() -> Term {
    Var::at(1 << 30).into()
}

/// The plain loads that several threads make for themselves: those that are broadcast, or that steer all threads.
pub fn repeated(graph: &Graph) -> FxHashSet<usize> {
    let lanes = |node: Id| graph.nodes[node].ty.lanes();
    // Each value goes with the number of lanes that it is spread over.
    let mut pending = Vec::from_iter(graph.nodes.iter().filter_map(|it| match it.kind {
        Kind::View(View::Broadcast, operand) if lanes(operand) < it.ty.lanes() => Some((operand, it.ty.lanes())),
        _ => None,
    }));
    let mut steered = FxHashSet::default();
    for event in &graph.events {
        let scope = match *event {
            Event::Barrier { scope } => scope,
            Event::Access(at) if lanes(graph.accesses[at].pointer) > 1 => graph.accesses[at].scope,
            _ => continue,
        };
        for scope in graph.enclosing(scope).take_while(|scope| steered.insert(*scope)) {
            pending.extend(graph.scopes[scope].guard.map(|it| (it, u64::MAX)));
            if let Some(Trips::Range { distance, step }) = graph.opened(scope).map(|it| graph.loops[it].trips) {
                pending.extend([distance, step].map(|it| (it, u64::MAX)));
            }
        }
    }
    // The widest come first, since a narrower spread of the same value finds nothing more.
    pending.sort_unstable_by_key(|(_, width)| *width);
    let (mut seen, mut loads) = (FxHashSet::default(), FxHashSet::default());
    while let Some((node, width)) = pending.pop() {
        let sources = match graph.nodes[node].kind {
            _ if !seen.insert(node) => continue,
            // Each warp can reduce its own copy of a small tile, with no barrier.
            Kind::Opaque(Flow::Reduce(axis), ref parts) => {
                let is_short = |it: &Id| graph.nodes[*it].ty.shape.get(axis).is_some_and(|extent| *extent <= WARP);
                parts.iter().copied().filter(|it| is_short(it) && lanes(*it) < width).collect()
            }
            Kind::Opaque(Flow::Dot, _) => continue,
            Kind::Read(at) if graph.accesses[at].atomicity.is_none() => {
                let Access { pointer, mask, other, .. } = graph.accesses[at];
                loads.insert(at);
                [Some(pointer), mask, other].into_iter().flatten().collect()
            }
            Kind::Carried(number, slot) => {
                graph.loops[number].slots.get(slot).iter().flat_map(|it| [it.first, it.next]).collect()
            }
            ref kind => graph.operands(kind),
        };
        pending.extend(sources.into_iter().map(|it| (it, width)));
    }
    loads
}

impl Lowering<'_> {
    /// What a lane of a write needs for its operands, or to know that it happens.
    pub(super) fn needs_of(&mut self, access: &Access, lane: &[Term], known: &mut Needs) -> Vec<Need> {
        let operands = [access.value, access.compare, access.mask, Some(access.pointer)].into_iter().flatten();
        let is_tile = self.graph.nodes[access.pointer].ty.lanes() > 1;
        let guards = self.graph.enclosing(access.scope).filter_map(|scope| self.graph.scopes[scope].guard);
        let parts = operands.map(|it| (it, lane.to_vec(), false)).chain(guards.map(|it| (it, Vec::new(), is_tile)));
        self.needs_of_all(parts.collect(), known)
    }

    fn needs_of_all(&mut self, parts: Vec<(Id, Vec<Term>, bool)>, known: &mut Needs) -> Vec<Need> {
        let mut needs = Vec::new();
        for part in parts {
            for need in self.needs(part, known).iter() {
                needs.extend((needs.len() < MAX_NEEDS && !needs.contains(need)).then(|| need.clone()));
            }
        }
        needs
    }

    /// The flag says that the value is broadcast on its way to the write, and has not been through a reduction since.
    fn needs(&mut self, key: (Id, Vec<Term>, bool), known: &mut Needs) -> Rc<[Need]> {
        if let Some(needs) = known.get(&key) {
            return needs.clone();
        }
        if self.depth >= MAX_DEPTH || self.solver.spend(200).is_err() || key.1.iter().any(|at| at.size() > MAX_NEEDS) {
            return [].into();
        }
        self.depth += 1;
        let needs: Rc<[Need]> = self.find_needs(key.0, &key.1, key.2, known).into();
        self.depth -= 1;
        known.insert(key, needs.clone());
        needs
    }

    fn find_needs(&mut self, node: Id, lane: &[Term], is_copied: bool, known: &mut Needs) -> Vec<Need> {
        let (it, graph) = (&self.graph.nodes[node], self.graph);
        let mut of = |node: Id, lane: &[Term]| self.needs((node, lane.into(), is_copied), known);
        let parts = match it.kind {
            Kind::Read(access) => {
                let is_written = graph.nodes[graph.accesses[access].pointer]
                    .bases
                    .iter()
                    .any(|at| self.frame.arguments[*at].is_written);
                let is_awaited = is_written && !is_copied && !self.repeated.contains(&access);
                return Vec::from_iter(is_awaited.then(|| (access, lane.into())));
            }
            Kind::Merge([_, a, b], first) => return either(&of(a, lane), &of(b, lane), first),
            Kind::Join(a, b) if let Some((side, rest)) = lane.split_last() => {
                return either(&of(a, rest), &of(b, rest), if *side == all() { 0 } else { usize::MAX });
            }
            Kind::Carried(number, slot) | Kind::Final(number, slot) => {
                let (slot, inside) = (graph.loops[number].slots[slot], &graph.loops[number].accesses);
                let every_trip = matches!(it.kind, Kind::Final(..)).then(|| of(slot.next, lane)).unwrap_or_default();
                let every_trip = every_trip.iter().filter(|(access, _)| inside.contains(access));
                return if slot.accumulates {
                    of(slot.first, lane).iter().chain(every_trip).cloned().collect()
                } else {
                    Vec::new()
                };
            }
            _ => self.parts(node, lane, is_copied),
        };
        self.needs_of_all(parts, known)
    }

    /// The operands that a lane needs, each with its own lane and flag.
    fn parts(&self, node: Id, lane: &[Term], is_copied: bool) -> Vec<(Id, Vec<Term>, bool)> {
        let (it, ty) = (&self.graph.nodes[node], |node: Id| &self.graph.nodes[node].ty);
        let is_whole = lane.iter().zip(&it.ty.shape).all(|(at, extent)| *at == all() || *extent == 1);
        let part = |(position, operand): (usize, Id)| {
            let (shape, rank) = (&ty(operand).shape, ty(operand).shape.len());
            let replaced =
                |axis: usize, by: usize| Some([lane.get(..axis)?, &[all()], lane.get(axis + by..)?].concat());
            let (lane, is_copied) = match &it.kind {
                Kind::View(View::Reshape, _) | Kind::Opaque(Flow::Shuffle, _) if is_whole => {
                    (vec![all(); rank], is_copied)
                }
                Kind::View(View::Reshape, _) if lane.contains(&all()) && !View::keeps_axes(shape, &it.ty.shape) => {
                    return None;
                }
                Kind::View(view, _) => {
                    (view.source(lane, shape, &it.ty.shape), is_copied || ty(operand).lanes() < it.ty.lanes())
                }
                Kind::Opaque(Flow::Reduce(axis), _) => (replaced(*axis, 0)?, false),
                Kind::Opaque(Flow::Dot, _) if position < 2 => (replaced(rank.checked_sub(1 + position)?, 1)?, false),
                Kind::Opaque(Flow::Shuffle | Flow::Unknown, _) => return None,
                _ => (lane.to_vec(), Some(is_copied).filter(|_| *shape == it.ty.shape)?),
            };
            (lane.len() == rank).then_some((operand, lane, is_copied))
        };
        self.graph.operands(&it.kind).into_iter().enumerate().filter_map(part).collect()
    }
}

/// What is needed whichever side is taken. An access from `first` on happens only if its side is.
fn either(a: &[Need], b: &[Need], first: usize) -> Vec<Need> {
    let of_a = a.iter().filter(|need| need.0 >= first || b.contains(need));
    of_a.chain(b.iter().filter(|need| need.0 >= first)).cloned().collect()
}
