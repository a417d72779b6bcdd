//! What a kernel computes and touches, whatever its launch: values as a graph, and accesses in program order.
//!
//! Control flow is gone from the values. The result of an `if` is a choice between two nodes, and a pointer that a loop advances
//! by 64 is `start + 64·trip`. What is left of it is each access's *scope*: the conditions and the loops around it.

mod arithmetic;
mod branches;
mod carried;
mod function;
mod loops;
mod memory;
mod node;
mod tiles;
mod unknown;
mod walk;
mod window;

pub use node::{Binary, Comparison, Flow, Id, Kind, Node, View};

use super::syntax::{Element, Site};
use crate::{Action, Semantics};
use std::collections::BTreeSet;

#[derive(Debug, Default)]
pub struct Graph {
    pub name: String,
    pub arguments: Vec<Argument>,
    pub nodes: Vec<Node>,
    pub accesses: Vec<Access>,
    /// In program order.
    pub events: Vec<Event>,
    /// The first is the whole kernel.
    pub scopes: Vec<Scope>,
    pub loops: Vec<Loop>,
    /// One for each operation.
    pub sites: Vec<Site>,
    /// For each operation in which threads exchange values, how many accesses come before it. It may hold a barrier.
    pub exchanges: Vec<usize>,
    /// Whether something that is not modelled may order accesses, so that no race is certain.
    pub may_have_more_order: bool,
}

#[derive(Debug)]
pub struct Argument {
    pub name: String,
    /// A descriptor stands for its base pointer.
    pub element: Element,
}

#[derive(Clone, Debug)]
pub struct Access {
    /// What the source calls it, such as `atomic_add`.
    pub word: &'static str,
    pub action: Action,
    pub atomicity: Option<(Semantics, crate::Scope)>,
    pub pointer: Id,
    pub mask: Option<Id>,
    /// What it stores, or an atomic's operand.
    pub value: Option<Id>,
    /// Whether the action does to that operand what its name says, on signed integers.
    pub is_exact: bool,
    /// Whether it goes through a descriptor, which the copy engine does in its own time.
    pub is_asynchronous: bool,
    pub compare: Option<Id>,
    /// What a load gives where it is masked.
    pub other: Option<Id>,
    pub result: Option<Id>,
    /// It is repeated while this holds.
    pub again: Option<Id>,
    pub scope: usize,
    pub site: usize,
}

#[derive(Clone, Debug)]
pub enum Event {
    Access(usize),
    Barrier {
        scope: usize,
    },
    /// Something that may touch memory in a way that is not understood.
    Obstacle {
        scope: usize,
        site: usize,
        cause: String,
    },
}

/// A part of the kernel that runs as a whole or not at all, and only if its parent does.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub parent: Option<usize>,
    pub guard: Option<Id>,
    /// The innermost loop, which this scope may open.
    pub level: Option<usize>,
}

#[derive(Debug)]
pub struct Loop {
    pub parent: Option<usize>,
    pub depth: usize,
    pub trips: Trips,
    pub slots: Vec<Slot>,
    /// A `while`'s condition, if each carried value may be bounded by induction under it.
    pub premise: Option<Id>,
    /// In a range, the counter's next value. The range holds only while that does not wrap.
    pub next_counter: Option<Id>,
    /// The atomic that was moved from the end of each trip to the top of the next.
    pub draw: Option<usize>,
    /// The accesses inside it.
    pub accesses: std::ops::Range<usize>,
    pub site: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trips {
    /// Trip `k` is made if `k·step < distance`.
    Range { distance: Id, step: Id },
    /// Its body's scope says which are made.
    Any,
    /// It only waits, and has become an await.
    None,
}

/// A value that one trip hands to the next.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub first: Id,
    pub current: Id,
    pub next: Id,
    /// Whether the next value needs the current one.
    pub accumulates: bool,
}

impl Graph {
    /// The arguments through which it may write.
    pub fn written(&self) -> BTreeSet<usize> {
        let writes = self.accesses.iter().filter(|access| access.action != Action::Load);
        writes.flat_map(|access| &self.nodes[access.pointer].bases).copied().collect()
    }

    /// Whether a plain access in a loop may touch the tensor of an atomic. `tensor` gives that of an argument.
    pub fn has_rival(&self, number: usize, atomic: usize, tensor: impl Fn(usize) -> usize) -> bool {
        let tensors =
            |access: &Access| BTreeSet::from_iter(self.nodes[access.pointer].bases.iter().map(|at| tensor(*at)));
        let (own, inside) = (tensors(&self.accesses[atomic]), &self.accesses[self.loops[number].accesses.clone()]);
        inside.iter().any(|it| it.atomicity.is_none() && !tensors(it).is_disjoint(&own))
    }

    /// A scope and those around it, from the inside out.
    pub fn enclosing(&self, scope: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(scope), |scope| self.scopes[*scope].parent)
    }

    /// The loop that a scope opens, unless that only waits.
    pub fn opened(&self, scope: usize) -> Option<usize> {
        let Scope { parent, level, .. } = self.scopes[scope];
        level.filter(|it| {
            self.loops[*it].trips != Trips::None && parent.is_some_and(|outer| self.scopes[outer].level != level)
        })
    }
}
