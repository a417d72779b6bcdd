//! The names that a text declares: in an isl set by tuples and `exists`, and elsewhere by quantifiers.
//!
//! In `{ [i] : exists i : … }` the second `i` hides the first until its scope ends.

use crate::{Term, solve::Meter};
use std::collections::HashMap;

/// So many names are searched one by one, which is faster than a table for nearly all texts.
const FEW: usize = 16;

#[derive(Default)]
pub(crate) struct Bindings<'a> {
    /// The names in the order in which they were bound, with their meanings.
    order: Vec<(&'a str, Term)>,
    /// The positions of each name after the first few.
    later: HashMap<&'a str, Vec<usize>>,
    /// How many variables there are so far.
    pub declared: usize,
    /// The steps that are left for projecting quantifiers out.
    pub steps: u64,
    /// How many variables those projections have kept. Each takes time that the steps do not count.
    pub kept: usize,
    /// The caller's time limit and cancel flag.
    pub clock: Option<Meter>,
}

impl<'a> Bindings<'a> {
    pub fn with_steps(steps: u64) -> Bindings<'a> {
        Bindings { steps, order: Vec::with_capacity(FEW / 2), ..Bindings::default() }
    }

    pub fn bind(&mut self, name: &'a str, meaning: Term) {
        if self.order.len() >= FEW {
            self.later.entry(name).or_default().push(self.order.len());
        }
        self.order.push((name, meaning));
    }

    pub fn find(&self, name: &str) -> Option<&Term> {
        let first = || self.order.iter().take(FEW).rposition(|(other, _)| *other == name);
        let at = self.later.get(name).and_then(|positions| positions.last().copied()).or_else(first)?;
        Some(&self.order[at].1)
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.order.iter().map(|(name, _)| *name)
    }

    pub fn depth(&self) -> usize {
        self.order.len()
    }

    /// Unbinds all but the first `depth` names.
    pub fn forget(&mut self, depth: usize) {
        for (name, _) in self.order.iter().skip(depth.max(FEW)) {
            self.later.get_mut(name).and_then(Vec::pop);
        }
        self.order.truncate(depth);
    }
}
