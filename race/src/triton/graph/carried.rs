//! The values that a loop hands from trip to trip.
//!
//! If each trip does `p += 64`, then `p` is `first + 64·trip`, and after the loop `first + 64·trips`. Those are ordinary nodes,
//! so an outer loop finds its own step in them.

use super::walk::{Read, Value, Walk};
use super::{Binary, Id, Kind, Loop, Slot, Trips};
use crate::triton::syntax::{Element, Type};
use rustc_hash::FxHashSet;

/// How deep choices may nest in a step.
const MAX_CHOICES: usize = 4;

impl Walk<'_, '_> {
    /// A new loop here, its scope, and its carried values.
    pub fn open_loop(&mut self, trips: Trips, first: &[Value]) -> (usize, usize, Vec<Value>) {
        let (number, parent, start) = (self.graph.loops.len(), self.level(), self.graph.accesses.len());
        let depth = parent.map_or(0, |it| self.graph.loops[it].depth) + 1;
        self.graph.loops.push(Loop {
            parent,
            depth,
            trips,
            slots: Vec::new(),
            premise: None,
            next_counter: None,
            draw: None,
            accesses: start..start,
            site: self.site,
        });
        for (slot, first) in first.iter().flat_map(Value::parts).enumerate() {
            let current = self.graph.nodes.len();
            self.graph.loops[number].slots.push(Slot { first, current, next: current, accumulates: false });
            self.node_at(Some(number), Kind::Carried(number, slot), self.ty(first).clone());
        }
        let scope = self.guarded(self.scope, None);
        self.graph.scopes[scope].level = Some(number);
        let mut parts = self.graph.loops[number].slots.iter().map(|slot| slot.current);
        (number, scope, first.iter().map(|value| value.remade(&mut parts)).collect())
    }

    /// Notes what a trip ends with.
    pub fn close_loop(&mut self, number: usize, current: &[Value], next: &[Value]) -> Read<()> {
        for (slot, (current, next)) in self.paired(current, next)?.into_iter().enumerate() {
            let [own, new] = [current, next].map(|it| &self.graph.nodes[it].bases);
            if !own.is_empty() && (new.is_empty() || new.iter().any(|base| !own.contains(base))) {
                self.obstacle("this loop moves a pointer from one tensor to another".into());
            } else if self.graph.nodes[next].has_address && !self.graph.nodes[current].has_address {
                self.obstacle("this loop puts an address in the place of a number".into());
            }
            let accumulates = self.sources(number, next)?.contains(&current);
            self.graph.loops[number].slots[slot] = Slot { next, accumulates, ..self.graph.loops[number].slots[slot] };
        }
        self.graph.loops[number].accesses.end = self.graph.accesses.len();
        Ok(())
    }

    pub fn varies(&self, number: usize, node: Id) -> bool {
        self.graph.nodes[node].level == Some(number)
    }

    /// What makes a value change in this loop: its carried values, its trip, reads and unknowns.
    pub fn sources(&mut self, number: usize, node: Id) -> Read<FxHashSet<Id>> {
        let (mut seen, mut sources, mut pending) = (FxHashSet::default(), FxHashSet::default(), vec![node]);
        while let Some(node) = pending.pop() {
            let (it, depth) = (&self.graph.nodes[node], |level: usize| self.graph.loops[level].depth);
            if it.level.is_some_and(|level| depth(level) >= depth(number)) && seen.insert(node) {
                pending.extend(self.graph.operands(&it.kind));
                let is_source = matches!(
                    it.kind,
                    Kind::Carried(..) | Kind::Final(..) | Kind::Trip(_) | Kind::Read(_) | Kind::Opaque(..)
                );
                sources.extend(is_source.then_some(node));
            }
            self.spend(1)?;
        }
        Ok(sources)
    }

    /// What each trip adds to a slot, if that never changes.
    pub fn step(&mut self, number: usize, slot: Slot) -> Option<Id> {
        let ty = match self.ty(slot.current).element {
            Element::Int(2..) => self.ty(slot.current).clone(),
            Element::Pointer { .. } => self.ty(slot.current).with(Element::Int(64)),
            _ => return None,
        };
        // A variable that each trip sets to its first value again.
        let next = if slot.next == slot.first { slot.current } else { slot.next };
        self.gain(number, [next, slot.current], &ty, MAX_CHOICES)
    }

    /// How much the first value exceeds the second, if it is made from that by adding what does not vary.
    fn gain(&mut self, number: usize, [mut node, start]: [Id; 2], ty: &Type, choices: usize) -> Option<Id> {
        let mut total = self.constant(0, ty.clone());
        while node != start {
            self.spend(1).ok().filter(|()| self.ty(node) == self.ty(start))?;
            let (sign, part);
            (node, sign, part) = match self.graph.nodes[node].kind {
                Kind::Binary(sign @ (Binary::Add | Binary::Subtract), a, b) if !self.varies(number, b) => (a, sign, b),
                Kind::Binary(Binary::Add, a, b) if !self.varies(number, a) => (b, Binary::Add, a),
                Kind::Advance(a, b) if !self.varies(number, b) => (a, Binary::Add, self.extended(b, ty.element)),
                Kind::Select([condition, a, b]) | Kind::Merge([condition, a, b], _)
                    if !self.varies(number, condition) =>
                {
                    let [a, b] = [a, b].map(|side| self.gain(number, [side, start], ty, choices.checked_sub(1)?));
                    (start, Binary::Add, self.node(Kind::Select([condition, a?, b?]), ty.clone()))
                }
                _ => return None,
            };
            total = self.binary(sign, total, part);
        }
        Some(total)
    }

    /// The first value, after so many steps.
    pub fn stepped(&mut self, first: Id, step: Id, times: Kind, level: Option<usize>) -> Id {
        let (ty, shape) = (Type::scalar(self.ty(step).element), self.ty(step).shape.clone());
        let times = if level.is_some() { self.node_at(level, times, ty) } else { self.node(times, ty) };
        let times = self.broadcast(times, &shape);
        let gain = self.binary(Binary::Multiply, times, step);
        match self.ty(first).element {
            Element::Pointer { .. } => self.node(Kind::Advance(first, gain), self.ty(first).clone()),
            _ => self.binary(Binary::Add, first, gain),
        }
    }

    /// Gives each slot its closed form if it has one, and returns the values after the loop.
    pub fn solve_slots(&mut self, number: usize) -> Vec<Id> {
        let is_counted = matches!(self.graph.loops[number].trips, Trips::Range { .. });
        let slots = self.graph.loops[number].slots.clone().into_iter().enumerate();
        let solve = |(at, slot): (usize, Slot)| {
            let step = self.step(number, slot);
            if let Some(step) = step {
                self.graph.nodes[slot.current].kind =
                    Kind::Same(self.stepped(slot.first, step, Kind::Trip(number), Some(number)));
            }
            match step {
                _ if slot.next == slot.current => slot.first,
                Some(step) if is_counted => self.stepped(slot.first, step, Kind::Trips(number), None),
                _ => self.node_at(self.level(), Kind::Final(number, at), self.ty(slot.first).clone()),
            }
        };
        slots.map(solve).collect()
    }
}
