//! Regions, `scf.if`, and the jumps that an early return leaves.
//!
//! After `cf.cond_br %c, ^a, ^b`, the block `^a` is a scope that `c` guards. A block that several jumps reach is guarded by
//! their disjunction, and its arguments are choices among theirs.

use super::walk::{BOOL, Read, Value, Walk};
use super::{Binary, Id, Kind};
use crate::triton::syntax::{Block, Operation, Type};
use rustc_hash::FxHashMap;

const MAX_NESTING: usize = 100;

const EXITS: [&str; 6] =
    ["scf.yield", "scf.condition", "tt.return", "tt.reduce.return", "tt.scan.return", "tt.map_elementwise.return"];

/// A way into a block or out of a region.
struct Edge {
    from: usize,
    /// When it is taken, given that the region runs.
    taken: Id,
    values: Vec<Value>,
}

impl<'m, 'a> Walk<'m, 'a> {
    pub fn bind(&mut self, names: impl ExactSizeIterator<Item = &'a str>, values: &[Value]) -> Read<()> {
        if names.len() != values.len() {
            return Err(format!("{} values are given for {} arguments", values.len(), names.len()).into());
        }
        self.names.extend(names.zip(values).map(|(name, value)| (name, vec![value.clone()])));
        Ok(())
    }

    /// Runs a region in this scope, and gives what it ends with.
    pub fn region_in(&mut self, scope: usize, blocks: &'m [Block<'a>], arguments: &[Value]) -> Read {
        let outer = std::mem::replace(&mut self.scope, scope);
        let results = self.region(blocks, arguments);
        self.scope = outer;
        results
    }

    pub fn region(&mut self, blocks: &'m [Block<'a>], arguments: &[Value]) -> Read {
        if self.nesting == MAX_NESTING {
            return Err(format!("regions and calls are nested more than {MAX_NESTING} deep, which is the limit").into());
        }
        let (outer, always) = (self.scope, self.constant(1, Type::scalar(BOOL)));
        let positions: FxHashMap<&str, usize> =
            blocks.iter().enumerate().map(|(at, block)| (block.label, at)).collect();
        let (mut entries, mut exits) = (Vec::from_iter(blocks.iter().map(|_| Vec::new())), Vec::new());
        entries[0].push(Edge { from: outer, taken: always, values: arguments.into() });
        self.nesting += 1;
        for at in in_order(blocks, &positions)? {
            let edges = std::mem::take(&mut entries[at]);
            let Edge { from, taken, values } = self.joined(edges)?;
            self.scope = if at == 0 { outer } else { self.guarded(from, Some(taken)) };
            self.bind(blocks[at].arguments.iter().map(|it| it.name), &values)?;
            let (last, body) = match blocks[at].operations.split_last() {
                Some((last, body))
                    if EXITS.contains(&last.name) || last.name.starts_with("cf.") && !last.successors().is_empty() =>
                {
                    (Some(last), body)
                }
                _ => (None, &blocks[at].operations[..]),
            };
            body.iter().try_for_each(|op| self.operation(op))?;
            let Some(last) = last else {
                exits.push(Edge { from: self.scope, taken, values: Vec::new() });
                continue;
            };
            for (label, edge) in self.at(last, |walk| walk.edges(last, taken))? {
                label.map_or(&mut exits, |label| &mut entries[positions[label]]).push(edge);
            }
        }
        (self.nesting, self.scope) = (self.nesting - 1, outer);
        self.joined(exits).map(|exit| exit.values)
    }

    /// The ways out of a block that is reached when `taken` holds.
    fn edges(&mut self, last: &Operation<'a>, taken: Id) -> Read<Vec<(Option<&'a str>, Edge)>> {
        let (from, successors) = (self.scope, last.successors());
        let conditions = match (last.name, successors.len(), last.operands().first()) {
            (name, 0, _) if EXITS.contains(&name) => {
                return Ok(vec![(None, Edge { from, taken, values: self.named(&last.operands())? })]);
            }
            ("cf.br", 1, _) => vec![taken],
            ("cf.cond_br", 2, Some(condition)) => {
                let condition = self.value(condition)?.tile()?;
                let sides = [self.expect(condition, &Type::scalar(BOOL))?, self.not(condition)];
                sides.map(|side| self.binary(Binary::And, taken, side)).into()
            }
            _ => return Err("only `cf.br` and `cf.cond_br` may jump".into()),
        };
        let edge = |((label, names), taken): ((&'a str, Vec<&str>), Id)| {
            Ok((Some(label), Edge { from, taken, values: self.named(&names)? }))
        };
        successors.into_iter().zip(conditions).map(edge).collect()
    }

    /// One edge for all. It comes from the innermost scope that holds them all.
    fn joined(&mut self, mut edges: Vec<Edge>) -> Read<Edge> {
        let mut all = edges.pop().ok_or("a region has no end")?;
        for Edge { mut from, taken, values } in edges {
            // A scope is made after its parent.
            while from != all.from {
                self.spend(1)?;
                let later = if from > all.from { &mut from } else { &mut all.from };
                *later = self.graph.scopes[*later].parent.unwrap_or_default();
            }
            all.values = self.choose(taken, &values, &all.values, |parts| Kind::Merge(parts, usize::MAX))?;
            all.taken = self.binary(Binary::Or, taken, all.taken);
        }
        Ok(all)
    }

    pub fn branch(&mut self, op: &'m Operation<'a>) -> Read {
        let ([condition], first) = (self.exactly(op)?, self.graph.accesses.len());
        let guards = [self.expect(condition, &Type::scalar(BOOL))?, self.not(condition)];
        if !(1..=2).contains(&op.regions.len()) {
            return Err("expected one or two regions".into());
        }
        let mut sides = [Vec::new(), Vec::new()];
        for ((side, guard), region) in sides.iter_mut().zip(guards).zip(&op.regions) {
            let scope = self.guarded(self.scope, Some(guard));
            *side = self.region_in(scope, region, &[])?;
        }
        self.choose(condition, &sides[0], &sides[1], |parts| Kind::Merge(parts, first))
    }
}

/// The blocks that can be reached, each after all that jump to it.
fn in_order(blocks: &[Block], positions: &FxHashMap<&str, usize>) -> Read<Vec<usize>> {
    let targets = |block: &Block| {
        let successors = block.operations.last().map(Operation::successors).unwrap_or_default();
        let find =
            |(label, _): (&str, _)| positions.get(label).copied().ok_or_else(|| format!("there is no block `{label}`"));
        successors.into_iter().map(find).collect::<Result<Vec<_>, _>>()
    };
    let targets = blocks.iter().map(targets).collect::<Result<Vec<_>, _>>()?;
    let (mut waiting, mut pending) = (vec![0_usize; blocks.len()], vec![0]);
    while let Some(at) = pending.pop() {
        for &target in &targets[at] {
            pending.extend((waiting[target] == 0 && target != 0).then_some(target));
            waiting[target] += 1;
        }
    }
    let (mut order, mut ready) = (Vec::new(), Vec::from_iter((waiting[0] == 0).then_some(0)));
    while let Some(at) = ready.pop() {
        order.push(at);
        for &target in targets[at].iter().rev() {
            waiting[target] -= 1;
            ready.extend((waiting[target] == 0).then_some(target));
        }
    }
    if waiting.iter().all(|count| *count == 0) {
        Ok(order)
    } else {
        Err("its jumps make a loop; only `scf` loops are read".into())
    }
}
