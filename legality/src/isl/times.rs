//! The times that a map or a tree gives, and the keys that mean the same.
//!
//! isl leaves instances with equal times unordered, where equal keys run in the order of the statements. So a key is the
//! time and then the statement's number, in a parallel position: `S[i] -> [i]; T[i] -> [i]` becomes `(i, 0)` and `(i, 1)`.

use super::reader::{Fault, Reader};
use super::{tree, yaml};
use crate::model::{AffineSchedule, Program, padded, validate_length};
use omega::{Formula, Term, Var};
use std::ops::Range;

#[derive(Clone, Debug, Default)]
pub(super) struct Times {
    /// The time of each whole statement.
    pub keys: Vec<Vec<Term>>,
    /// The positions that number the children of `set` nodes.
    pub unordered: Vec<usize>,
    /// What a tree assumes of the parameters.
    pub context: Formula,
    pub bands: Vec<Band>,
}

#[derive(Clone, Debug)]
pub(super) struct Band {
    pub positions: Range<usize>,
    pub permutable: bool,
    pub coincident: Vec<bool>,
    /// The instances that reach it.
    pub instances: Vec<(usize, Formula)>,
}

impl Times {
    pub fn read(text: &str, reader: &mut Reader) -> Result<Times, Fault> {
        if yaml::is_tree(text) {
            return tree::read(&yaml::parse(text).map_err(|cause| reader.error(cause))?, reader);
        }
        let (map, program) = (reader.by_statement(text, 2)?, reader.program);
        let parts = program.whole_statements().filter_map(|(at, _)| map.get(&at)).flatten();
        let mut spaces = parts.filter_map(|entry| entry.outputs.as_ref());
        if let Some((first, other)) = spaces.next().and_then(|first| Some((first, spaces.find(|it| *it != first)?))) {
            return Err(reader.error(format!(
                "isl does not order times in `{first}` and `{other}`; give all times one name and one length"
            )));
        }
        let keys = program.whole_statements().map(|(at, statement)| {
            reader.function(at, &map, &program.assumption().clone().and(statement.domain().clone()))
        });
        let times = Times { keys: keys.collect::<Result<_, _>>()?, ..Times::default() };
        validate_length(times.depth())?;
        Ok(times)
    }

    pub fn depth(&self) -> usize {
        self.keys.iter().map(Vec::len).max().unwrap_or(0)
    }

    /// The keys under which equal times are unordered.
    pub fn schedule(&self, program: &Program) -> AffineSchedule {
        // The parts of one instance keep their order, and those of two instances have none.
        let owners = program.statements().iter().filter_map(|statement| statement.whole);
        let (depth, counters) = (self.depth(), owners.map(|at| program.statements()[at].iters().len()).max());
        let ties = depth..depth + 1 + counters.unwrap_or(0);
        self.followed_by(program, depth, ties, |at| {
            let (statement, whole) = (&program.statements()[at], program.whole(at));
            let mut key = vec![Term::from(whole)];
            if let Some(counters) = counters {
                let own = program.statements()[whole].iters().len();
                let counter = |at: usize| Term::from(Var::at(program.params().len() + at));
                key.extend((0..counters).map(|at| if at < own { counter(at) } else { Term::ZERO }));
                key.push(program.turn_of_part(at).into());
                key.extend((own..statement.iters().len()).map(counter));
            }
            key
        })
    }

    /// Keys that start with `len` positions of the times. Those of `set` nodes and of `parallel` run in parallel.
    /// Outside the context the tree claims nothing, so there the program's own order comes before all else.
    pub fn followed_by(
        &self,
        program: &Program,
        len: usize,
        parallel: Range<usize>,
        rest: impl Fn(usize) -> Vec<Term>,
    ) -> AffineSchedule {
        let start = if self.context == true.into() { 0 } else { program.depth() + 1 };
        let key = |at: usize| {
            let own = (0..program.depth()).map(|position| padded(program.statements()[at].order(), position).clone());
            let outside = own.chain([at.into()]).take(start).map(|term| Term::select(self.context.clone(), 0, term));
            let time = (0..len).map(|position| padded(&self.keys[program.whole(at)], position).clone());
            outside.chain(time).chain(rest(at)).collect()
        };
        let parallel = self.unordered.iter().copied().filter(|position| *position < len).chain(parallel);
        let mut schedule = AffineSchedule::of(program, (0..program.statements().len()).map(key));
        schedule.time = Some(start..start + len);
        schedule.parallel(parallel.map(|position| start + position))
    }
}
