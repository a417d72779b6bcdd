//! The state that every step works on. One implementation serves every word size.
//!
//! The terms of all rows lie in one arena, and a row is a span of it. To try the case `x <= 2`, a step copies the list
//! of rows, not their terms, and cuts the arena back afterwards. See [`Engine::on_copy`].

pub(super) mod cost;
mod halt;
pub(super) mod problem;
pub(super) mod record;
pub(super) mod side;
pub(super) mod simplex;
pub(super) mod trail;
pub(super) mod word;

pub(super) use halt::{Halt, OrHalt, found};

use super::{Counts, Meter, Method, Stop};
use cost::ProjectionCost;
use problem::{Problem, Row, Span};
use record::{Fact, Record};
use side::Side::{Lower, Upper};
use trail::Undo;
use word::Word;

/// How deep searches may nest. Each level holds a copy of the problem and a few stack frames.
const MAX_DEPTH: usize = 256;

/// About what the engine keeps for a variable that is in no row: its bounds, its survey and its value.
pub(crate) const BYTES_PER_VAR: usize = 96;

/// The memory that one word size reuses from question to question.
#[derive(Debug, Default)]
pub(crate) struct Scratch<W> {
    /// The terms of every row, as `(variable, coefficient)`.
    pub terms: Vec<(u32, W)>,
    pub trail: Vec<Undo<W>>,
    /// The rows that the trail refers to.
    pub kept: Vec<Row<W>>,
    /// The point found so far.
    pub values: Vec<W>,
    /// What projecting each variable would cost, at the latest look.
    pub surveys: Vec<ProjectionCost>,
    pub spare_problems: Vec<Problem<W>>,
    pub spare_tableaus: Vec<simplex::Tableau<W>>,
}

/// What outlives a change of word size.
#[derive(Debug, Default)]
pub(crate) struct Context {
    pub meter: Meter,
    pub record: Record,
    pub counts: Counts,
    pub method: Method,
}

/// What an attempt is to leave behind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Goal {
    /// A point, or the news that there is none.
    Answer,
    /// The same, for a problem on which the vector path found Pugh's inexact steps too costly.
    AnswerByGuards,
    /// If there is no point, also a record of why.
    Record,
}

/// One attempt at one problem.
pub(crate) struct Engine<'a, W> {
    pub mem: &'a mut Scratch<W>,
    pub context: &'a mut Context,
    /// Whether each new inequality is noted in the record. As a type parameter it would double the engine's code.
    pub records: bool,
    pub depth: usize,
    /// Whether Pugh's inexact steps have already proved too costly for this problem.
    pub has_tried_shadows: bool,
    /// While they are on trial: the count of steps at which to give up.
    pub trial: Option<u64>,
}

impl<W: Word> Engine<'_, W> {
    /// Runs `work` on a copy of the problem, then forgets everything but `values` and the record.
    pub fn on_copy<T>(
        &mut self,
        problem: &Problem<W>,
        work: impl FnOnce(&mut Self, &mut Problem<W>) -> OrHalt<T>,
    ) -> OrHalt<T> {
        if self.depth >= MAX_DEPTH {
            return Err(Stop::Depth.into());
        }
        let size = problem.rows.len() + problem.bounds.len();
        self.spend(size)?;
        self.context.meter.hold((self.depth + 1) * size * size_of::<Row<W>>())?;
        let marks = (self.mem.terms.len(), self.mem.trail.len(), self.mem.kept.len());
        let mut copy = self.mem.spare_problems.pop().unwrap_or_default();
        copy.copy_from(problem);
        self.depth += 1;
        let outcome = work(self, &mut copy);
        self.depth -= 1;
        self.mem.spare_problems.push(copy);
        self.mem.terms.truncate(marks.0);
        self.mem.trail.truncate(marks.1);
        self.mem.kept.truncate(marks.2);
        outcome
    }

    #[inline]
    pub fn guarded(&self) -> bool {
        self.context.method == Method::Guarded
    }

    #[inline]
    pub fn spend(&mut self, steps: usize) -> OrHalt {
        Ok(self.context.meter.spend(steps)?)
    }

    /// Notes a sum of facts.
    #[inline]
    pub fn sum<const N: usize>(&mut self, addends: [(Fact, &W); N]) -> Fact {
        if self.records { self.context.record.sum_of_words(&addends) } else { Fact::UNKNOWN }
    }

    /// Notes that the fact has no variables and a negative constant.
    #[inline]
    pub fn contradiction(&mut self, fact: Fact) -> Halt {
        if self.records {
            self.context.record.contradiction = Some(fact);
        }
        Halt::Empty
    }

    #[inline]
    pub fn coefficient(&self, row: &Row<W>, var: u32) -> Option<&W> {
        self.mem.terms[row.terms.range()].iter().find(|(other, _)| *other == var).map(|(_, coefficient)| coefficient)
    }

    /// The terms from here to the end of the arena.
    #[inline]
    pub fn span_from(&self, start: usize) -> Span {
        Span { start: start as u32, end: self.mem.terms.len() as u32 }
    }

    /// A row as text, for the log.
    pub fn show(&self, row: &Row<W>) -> String {
        let terms: Vec<_> = self.mem.terms[row.terms.range()].iter().map(|(var, a)| format!("{a}·x{var}")).collect();
        let lower = row.sides[Lower].as_ref().map(|side| format!("{} <= ", -side.constant.to_int()));
        let upper = row.sides[Upper].as_ref().map(|side| format!(" <= {}", side.constant));
        format!("{}{}{}", lower.unwrap_or_default(), terms.join(" + "), upper.unwrap_or_default())
    }
}
