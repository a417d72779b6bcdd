//! The values of a kernel. A tile is one node, and says how to find the value at any of its lanes.

use super::Graph;
use crate::triton::syntax::Type;
use omega::{Int, Term};

/// A mask or a modulus up to this size is taken to test an address's alignment.
const MAX_ALIGNMENT: i64 = 4096;

/// A position in [`Graph::nodes`].
pub type Id = usize;

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    pub ty: Type,
    /// The innermost loop in which it may change.
    pub level: Option<usize>,
    /// The arguments that it may point into. A pointer with none could point anywhere.
    pub bases: Vec<usize>,
    /// Whether it is computed from an address, so that as an offset it could lead into another argument.
    pub has_address: bool,
    pub is_used: bool,
    pub site: usize,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Constant(Int),
    Argument(usize),
    Pid(usize),
    Extent(usize),
    /// `tl.arange`, from this number.
    Range(Int),
    Binary(Binary, Id, Id),
    Compare(Comparison, Id, Id),
    /// The second where the first holds, and else the third.
    Select([Id; 3]),
    /// The same for the two sides of a branch, of which only one runs. The accesses from this one on lie inside the branch.
    Merge([Id; 3], usize),
    /// To more bits, with the sign if the flag is set.
    Extend(Id, bool),
    /// The same bits, or the lowest of them, perhaps as another type.
    Same(Id),
    /// A pointer, moved by so many elements.
    Advance(Id, Id),
    View(View, Id),
    /// The two, side by side along a new last axis.
    Join(Id, Id),
    /// What this access reads.
    Read(usize),
    /// How many trips this loop has made.
    Trip(usize),
    /// How many it makes in all.
    Trips(usize),
    /// The first value, which is at least the second and below the third.
    Within([Id; 3]),
    /// A slot of a loop that has no closed form, inside the loop and after it.
    Carried(usize, usize),
    Final(usize, usize),
    /// A value that is not followed.
    Opaque(Flow, Vec<Id>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    /// Each of these is on signed numbers if its flag is set.
    Divide(bool),
    Remainder(bool),
    Min(bool),
    Max(bool),
    ShiftRight(bool),
    ShiftLeft,
    And,
    Or,
    Xor,
}

/// The others are these with their operands swapped. An order is on signed numbers if its flag is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    Differ,
    Less(bool),
    AtMost(bool),
}

/// Which lanes of its operands a lane of an opaque value needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// The same lane.
    Lanewise,
    /// All along this axis.
    Reduce(usize),
    /// A row of the first, a column of the second, and the same lane of the third.
    Dot,
    /// Some one lane, and all lanes together need all.
    Shuffle,
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum View {
    /// Of a scalar, or along the axes of extent 1.
    Broadcast,
    /// The same lanes in row-major order.
    Reshape,
    Transpose(Vec<usize>),
    /// One side of the last axis.
    Half(u64),
}

impl View {
    /// The lane of the operand, of shape `from`, that this lane of the result shows.
    pub fn source(&self, lane: &[Term], from: &[u64], to: &[u64]) -> Vec<Term> {
        match self {
            View::Broadcast => {
                from.iter().zip(lane).map(|(n, at)| if *n == 1 { Term::ZERO } else { at.clone() }).collect()
            }
            View::Transpose(order) => (0..from.len())
                .filter_map(|axis| Some(lane[order.iter().position(|it| *it == axis)?].clone()))
                .collect(),
            View::Half(side) => [lane, &[(*side).into()]].concat(),
            View::Reshape if View::keeps_axes(from, to) => {
                let mut kept = lane.iter().zip(to).filter(|(_, n)| **n > 1).map(|(at, _)| at.clone());
                from.iter().map(|n| if *n > 1 { kept.next().unwrap_or_default() } else { Term::ZERO }).collect()
            }
            View::Reshape => {
                let flat = lane.iter().zip(to).fold(Term::ZERO, |flat, (at, n)| flat * *n + at);
                let digit = |(axis, n): (usize, &u64)| {
                    let above = flat.div_mod(from[axis + 1..].iter().product::<u64>()).0;
                    if axis == 0 && *n > 1 { above } else { above.div_mod(*n).1 }
                };
                from.iter().enumerate().map(digit).collect()
            }
        }
    }

    /// Whether two shapes differ only in axes of extent 1.
    pub fn keeps_axes(from: &[u64], to: &[u64]) -> bool {
        from.iter().filter(|n| **n > 1).eq(to.iter().filter(|n| **n > 1))
    }
}

impl Graph {
    /// The nodes that a value is computed from.
    pub fn operands(&self, kind: &Kind) -> Vec<Id> {
        match *kind {
            Kind::Constant(_) | Kind::Argument(_) | Kind::Pid(_) | Kind::Extent(_) | Kind::Range(_) => vec![],
            Kind::Read(_) | Kind::Trip(_) => vec![],
            Kind::Extend(a, _) | Kind::Same(a) | Kind::View(_, a) => vec![a],
            Kind::Binary(_, a, b) | Kind::Compare(_, a, b) | Kind::Advance(a, b) | Kind::Join(a, b) => vec![a, b],
            Kind::Select(parts) | Kind::Merge(parts, _) | Kind::Within(parts) => parts.into(),
            Kind::Opaque(_, ref parts) => parts.clone(),
            Kind::Trips(of) => match self.loops[of].trips {
                super::Trips::Range { distance, step } => vec![distance, step],
                _ => vec![],
            },
            Kind::Carried(of, slot) => self.loops[of].slots.get(slot).map(|it| it.first).into_iter().collect(),
            Kind::Final(of, slot) => vec![self.loops[of].slots[slot].first, self.loops[of].slots[slot].next],
        }
    }

    /// A test of an address, and its lowest bits, say nothing of where it lies.
    pub(super) fn has_address(&self, kind: &Kind) -> bool {
        let is_small =
            |node: Id| matches!(&self.nodes[node].kind, Kind::Constant(it) if *it >= 0 && *it <= MAX_ALIGNMENT);
        match *kind {
            Kind::Compare(..) => false,
            Kind::Binary(Binary::And | Binary::Remainder(_), _, b) if is_small(b) => false,
            Kind::Binary(Binary::And, a, _) if is_small(a) => false,
            _ => self.operands(kind).iter().any(|it| self.nodes[*it].has_address),
        }
    }

    /// The arguments that a value may point into.
    pub(super) fn bases(&self, kind: &Kind) -> Vec<usize> {
        let of = |node: Id| &self.nodes[node].bases;
        let is_offset = |node: Id| !self.nodes[node].has_address;
        let either = |a: Id, b: Id| match of(a).is_empty() || of(b).is_empty() {
            true => Vec::new(),
            false => Vec::from_iter(std::collections::BTreeSet::from_iter(of(a).iter().chain(of(b)).copied())),
        };
        match *kind {
            Kind::Same(a) | Kind::View(_, a) => of(a).clone(),
            Kind::Advance(a, b) if is_offset(b) => of(a).clone(),
            Kind::Select([_, a, b]) | Kind::Merge([_, a, b], _) | Kind::Join(a, b) => either(a, b),
            Kind::Binary(Binary::Add | Binary::Subtract, a, b) if is_offset(b) => of(a).clone(),
            Kind::Binary(Binary::Add, a, b) if is_offset(a) => of(b).clone(),
            Kind::Carried(within, slot) | Kind::Final(within, slot) => of(self.loops[within].slots[slot].first).clone(),
            Kind::Opaque(Flow::Shuffle, ref parts) => {
                parts.first().zip(parts.last()).map_or(vec![], |(a, b)| either(*a, *b))
            }
            _ => Vec::new(),
        }
    }
}
