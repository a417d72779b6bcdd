//! Asks whether two operations conflict at all, without order or values. Most pairs end here.
//!
//! An unrolled kernel has many operations of one *shape*: `x[8*pid0]`, `x[8*pid0 + 1]`, `x[8*pid0 + 2]` differ
//! only in a constant. Whether two conflict then depends only on the gap between their constants, so each gap
//! is asked about once.

use super::asker::Asker;
use crate::encode::{Encoding, Question, Tables};
use crate::model::{Launch, Scope};
use omega::{Int, Term, Var};
use rustc_hash::FxHashMap;

/// With more operations than this, answers are worth keeping.
const MANY_OPS: usize = 16;

/// All that the answer depends on.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    shapes: [usize; 2],
    gap: Int,
    is_within: bool,
    needs_other_lanes: bool,
    consumed: Vec<Vec<(Var, Term)>>,
}

pub(crate) struct Precheck {
    /// For each operation, the first one of its shape, and the constant part of its address.
    shapes: Vec<(usize, Int)>,
    answers: FxHashMap<Key, bool>,
}

impl Precheck {
    /// `None` if the precheck would only repeat the whole question.
    pub fn new(launch: &Launch) -> Option<Precheck> {
        let is_useful = launch.ops.len() > MANY_OPS
            || launch.ops.iter().any(|op| op.is_tracked() || op.until.is_some())
            || launch.tensors.iter().any(|tensor| tensor.init.is_some());
        if !is_useful {
            return None;
        }
        let mut firsts = FxHashMap::default();
        let shapes = launch.ops.iter().enumerate().map(|(at, op)| {
            let tensor = launch.tensor(at);
            let start = op.index.constant() * i64::from(tensor.elem_size) + op.offset;
            // With a length, it matters where the accesses are, and not only how far apart.
            let place = (op.tensor, &op.index - op.index.constant(), tensor.length.as_ref().map(|_| start.clone()));
            let manner = (launch.width(at), op.is_atomic(), op.scope == Scope::Cta);
            (*firsts.entry((place, manner, &op.mask, &op.lanes, &op.loops)).or_insert(at), start)
        });
        Some(Precheck { shapes: shapes.collect(), answers: FxHashMap::default() })
    }

    /// Whether the two are shown never to conflict.
    pub fn refutes(&mut self, asker: &mut Asker, question: Question) -> bool {
        let [(first, a), (second, b)] = question.ops.map(|op| &self.shapes[op]);
        let key = Key {
            shapes: [*first, *second],
            gap: b - a,
            is_within: question.is_within,
            needs_other_lanes: question.needs_other_lanes(asker.subject.launch),
            consumed: question.consumed(asker.subject.launch).map(Vec::from).collect(),
        };
        *self.answers.entry(key).or_insert_with(|| {
            let mut encoding = Encoding::new(asker.subject, Tables { facts: asker.table_facts, entries: false });
            let (_, conflict) = question.conflict(&mut encoding);
            encoding.system.require(conflict);
            encoding.finish();
            asker.timed(|solver| Ok(solver.solve(&encoding.system).decided()?)) == Ok(None)
        })
    }
}
