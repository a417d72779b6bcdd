//! The launch's names: lanes, and the values that are not followed.
//!
//! The model has one way to say "any integer, for each instance, lane and iteration": a load from a tensor of unknown contents.
//! So each such value is the result of a load from `unknown`, which nothing writes.

use super::Lowering;
use super::integer::Integer;
use crate::triton::graph::{Id, Trips};
use crate::{Action, Op, Tensor};
use omega::{Names, Term, Var};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Symbols {
    taken: FxHashSet<String>,
    /// By the position among the axes of more than one lane, and the extent.
    lanes: FxHashMap<(usize, u64), Var>,
    pub iterators: FxHashMap<usize, (Var, super::trips::Course)>,
    /// Each iterator's name, and the line of its loop.
    pub loop_names: Vec<(String, usize)>,
    unknowns: FxHashMap<(Id, Vec<Term>), Var>,
    /// Each unknown's name, variable, lanes and loops.
    loads: Vec<(String, Var, Vec<Var>, Vec<Var>)>,
}

impl Symbols {
    /// A name like this one that the notation can read, and that nothing else has.
    pub fn fresh_name(&mut self, wish: &str) -> String {
        let stem = String::from_iter(wish.chars().map(|c| if c.is_alphanumeric() { c } else { '_' }));
        let stem =
            [stem.clone(), format!("_{stem}")].into_iter().find(|it| Names::new([it]).is_ok()).unwrap_or("_".into());
        let others = (self.taken.len()..).map(|number| format!("{stem}_{number}"));
        let is_free = |name: &String| {
            !["pid0", "pid1", "pid2", "exists", "forall"].contains(&&name[..]) && !self.taken.contains(name)
        };
        let name = [stem.clone()].into_iter().chain(others).find(is_free).unwrap_or_default();
        self.taken.insert(name.clone());
        name
    }
}

impl Lowering<'_> {
    /// A symbolic lane of a tile. Tiles of one shape get the same one.
    pub(super) fn lane(&mut self, shape: &[u64]) -> Vec<Term> {
        let mut axes = 0..;
        let position = |extent: &u64| {
            let Some(axis) = (*extent > 1).then(|| axes.next()).flatten() else { return Term::ZERO };
            if !self.symbols.lanes.contains_key(&(axis, *extent)) {
                let lane = self.builder.lane(self.symbols.fresh_name(&format!("lane{axis}_of_{extent}")), *extent);
                self.symbols.lanes.insert((axis, *extent), lane);
            }
            self.symbols.lanes[&(axis, *extent)].into()
        };
        shape.iter().map(position).collect()
    }

    /// The iterators of a loop and of those around it.
    pub(super) fn iterators(&mut self, level: Option<usize>) -> Vec<Var> {
        let loops = std::iter::successors(level, |it| self.graph.loops[*it].parent);
        loops.filter(|it| self.graph.loops[*it].trips != Trips::None).map(|it| self.iterator(it)).collect()
    }

    /// Any value of the node's type, or of 64 bits.
    pub(super) fn unknown(&mut self, node: Id, lane: &[Term]) -> Integer {
        let key = (node, lane.to_vec());
        if !self.symbols.unknowns.contains_key(&key) {
            let name = self.symbols.fresh_name(&format!("value{}", self.symbols.loads.len()));
            let (var, lanes) = (self.builder.result(&name), BTreeSet::from_iter(lane.iter().flat_map(Term::variables)));
            self.symbols.unknowns.insert(key.clone(), var);
            // Its loops' bounds may need unknowns of their own, which must be read first.
            let loops = self.iterators(self.graph.nodes[node].level);
            self.symbols.loads.push((name, var, lanes.into_iter().collect(), loops));
        }
        Integer::any(self.symbols.unknowns[&key].into(), self.bits(node))
    }

    pub(super) fn unknown_count(&self) -> usize {
        self.symbols.loads.len()
    }

    /// Takes the loads that give the unknowns.
    pub(super) fn unknown_loads(&mut self) -> Vec<Op> {
        let loads = std::mem::take(&mut self.symbols.loads);
        let tensor = (!loads.is_empty()).then(|| self.builder.tensor(Tensor::new(self.symbols.fresh_name("unknown"))));
        let load = |(name, var, lanes, loops)| {
            Some(Op::new(name, Action::Load, tensor?, 0).result(var).lanes(lanes).loops(loops))
        };
        loads.into_iter().filter_map(load).collect()
    }
}
