//! The loops of a program, read off its original order.
//!
//! The orders `(t, 0, i)` and `(t, 1, i)` make three loops: `t` around both statements, and an `i` around each.

use super::program::Program;
use super::schedule::padded;
use omega::Int;
use std::collections::BTreeMap;

/// A position of the original order that is not constant, for statements that agree before it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loop {
    /// The term at that position, usually a counter.
    pub name: String,
    /// The position.
    pub position: usize,
    /// The statements inside it.
    pub statements: Vec<usize>,
    /// Whether it carries no dependence.
    pub is_parallel: bool,
}

/// The loop tree of the original order.
pub(crate) fn loops(program: &Program) -> Vec<Loop> {
    let (mut loops, depth) = (Vec::new(), program.depth());
    let mut pending = vec![(0, (0..program.statements().len()).collect::<Vec<_>>())];
    while let Some((position, statements)) = pending.pop() {
        let term = |statement: &usize| padded(&program.statements()[*statement].order, position);
        if let Some(first) = statements.iter().find(|statement| term(statement).as_constant().is_none()) {
            let name = term(first).named(&program.names(*first)).to_string();
            loops.push(Loop { name, position, statements: statements.clone(), is_parallel: false });
            pending.push((position + 1, statements));
        } else if position < depth {
            let mut groups: BTreeMap<&Int, Vec<usize>> = BTreeMap::new();
            for statement in &statements {
                groups.entry(term(statement).constant()).or_default().push(*statement);
            }
            pending.extend(groups.into_values().rev().map(|group| (position + 1, group)));
        }
    }
    loops
}
