//! Nodes that several terms can hold, with the measures that keep walks over them short.
//!
//! After `b = min(a, a + 1)` and `c = min(b, b + 1)`, the tree of `c` has `a` four times but memory has
//! it once. A node knows its tree's size and depth, so a walk remembers large nodes by address, and no
//! tree gets deep enough to overflow the stack.

use super::Formula;
use rustc_hash::FxHashMap;
use std::hash::{Hash, Hasher};
use std::{fmt, ops::Deref, sync::Arc};

/// A part of a term or formula that is cheap to clone. It dereferences to the part.
///
/// Two large parts are equal only if one is a clone of the other.
pub struct Shared<T>(Arc<Node<T>>);

#[derive(Clone)]
struct Node<T> {
    part: T,
    extent: Extent,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Extent {
    /// The nodes in the tree, counting each use.
    pub size: u32,
    pub depth: u16,
    /// One more than the last variable.
    pub vars: u32,
    /// Whether it multiplies or divides by a term that is not constant.
    pub has_product: bool,
    pub has_quantifier: bool,
    /// Whether it holds an [`Op::TooDeep`](super::Op::TooDeep).
    pub has_gap: bool,
}

impl Extent {
    /// Of an operation that was too deep to keep.
    pub const GAP: Extent =
        Extent { size: 0, depth: 0, vars: 0, has_product: false, has_quantifier: false, has_gap: true };

    /// Whether such a tree equals any other with the same parts. Two gaps may stand for different operations.
    #[inline]
    fn is_compared_by_parts(self) -> bool {
        self.size <= SMALL && !self.has_gap
    }

    #[inline]
    pub fn beside(self, other: Extent) -> Extent {
        Extent {
            size: self.size.saturating_add(other.size),
            depth: self.depth.max(other.depth),
            vars: self.vars.max(other.vars),
            has_product: self.has_product | other.has_product,
            has_quantifier: self.has_quantifier | other.has_quantifier,
            has_gap: self.has_gap | other.has_gap,
        }
    }
}

/// The deepest tree. A walk takes a few stack frames for each level.
pub(super) const MAX_DEPTH: usize = 1000;

/// Trees up to this size are compared and walked without regard to sharing.
pub(crate) const SMALL: u32 = 256;

/// Trees up to this size are walked faster than they are looked up.
const TINY: u32 = 16;

pub(crate) trait Measure {
    fn extent(&self) -> Extent;
}

impl<T> Measure for Shared<T> {
    #[inline]
    fn extent(&self) -> Extent {
        self.0.extent
    }
}

impl<T: Measure> Measure for Vec<T> {
    fn extent(&self) -> Extent {
        self.iter().fold(Extent::default(), |extent, part| extent.beside(part.extent()))
    }
}

impl<T> Shared<T> {
    /// `None` if the part is nested too deeply.
    pub(super) fn new(part: T) -> Option<Shared<T>>
    where
        T: Measure,
    {
        let inner = part.extent();
        let extent = Extent { size: inner.size.saturating_add(1), depth: inner.depth + 1, ..inner };
        (extent.depth as usize <= MAX_DEPTH).then(|| Shared(Arc::new(Node { part, extent })))
    }

    pub(super) fn gap(part: T) -> Shared<T> {
        Shared(Arc::new(Node { part, extent: Extent::GAP }))
    }

    /// Takes the part out, if nothing else holds it.
    pub(super) fn into_unique(self) -> Result<T, Shared<T>> {
        Arc::try_unwrap(self.0).map(|node| node.part).map_err(Shared)
    }

    /// Whether walking the node again would cost more than looking it up.
    #[inline]
    pub(super) fn is_worth_a_memo(&self) -> bool {
        self.0.extent.size > TINY
    }

    pub(crate) fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

impl<T> Shared<Vec<T>> {
    /// Adds a part in place, if nothing else holds the list and it stays shallow enough.
    pub(super) fn try_push(&mut self, part: T) -> Result<(), T>
    where
        T: Measure,
    {
        let inner = part.extent();
        match Arc::get_mut(&mut self.0) {
            Some(node) if (inner.depth as usize) < MAX_DEPTH => {
                node.extent = node.extent.beside(Extent { depth: inner.depth + 1, ..inner });
                node.part.push(part);
                Ok(())
            }
            _ => Err(part),
        }
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;
    #[inline]
    fn deref(&self) -> &T {
        &self.0.part
    }
}

impl<T> Clone for Shared<T> {
    #[inline]
    fn clone(&self) -> Shared<T> {
        Shared(Arc::clone(&self.0))
    }
}

impl<T: PartialEq> PartialEq for Shared<T> {
    #[inline]
    fn eq(&self, other: &Shared<T>) -> bool {
        let (this, that) = (&self.0, &other.0);
        Arc::ptr_eq(this, that)
            || (this.extent == that.extent && this.extent.is_compared_by_parts() && this.part == that.part)
    }
}

impl<T: Eq> Eq for Shared<T> {}

impl<T: Hash> Hash for Shared<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        if self.0.extent.is_compared_by_parts() { self.0.part.hash(state) } else { self.address().hash(state) }
    }
}

impl<T: fmt::Debug> fmt::Debug for Shared<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.extent.size <= SMALL { self.0.part.fmt(f) } else { self.0.extent.fmt(f) }
    }
}

/// What a walk has found for nodes that it may meet again. It holds them, so no address is reused.
pub(crate) struct Memo<T, V>(Option<Box<Found<T, V>>>);

type Found<T, V> = FxHashMap<usize, (Shared<T>, V)>;

impl<T, V> Default for Memo<T, V> {
    #[inline]
    fn default() -> Memo<T, V> {
        Memo(None)
    }
}

impl<T, V: Clone> Memo<T, V> {
    #[inline]
    pub fn get(&self, node: &Shared<T>) -> Option<V> {
        self.0.as_ref()?.get(&node.address()).map(|(_, found)| found.clone())
    }

    #[inline]
    pub fn keep(&mut self, node: &Shared<T>, found: V) -> V {
        // A list with one holder is met again if that holder is a shared `not`.
        if node.is_worth_a_memo() && (Arc::strong_count(&node.0) > 1 || node.0.extent.size > SMALL) {
            self.0.get_or_insert_default().insert(node.address(), (node.clone(), found.clone()));
        }
        found
    }
}

/// A [`Memo`] for conjunctions and disjunctions. A caller can put one list under both connectives.
pub(crate) struct Lists<V>([Memo<Vec<Formula>, V>; 2]);

impl<V> Default for Lists<V> {
    #[inline]
    fn default() -> Lists<V> {
        Lists(Default::default())
    }
}

impl<V> Lists<V> {
    /// The memo for lists under the connective of this formula.
    #[inline]
    pub fn like(&mut self, formula: &Formula) -> &mut Memo<Vec<Formula>, V> {
        &mut self.0[usize::from(matches!(formula, Formula::Or(_)))]
    }
}
