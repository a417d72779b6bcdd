//! What a walk of a function leaves: its accesses in the order of the source, and the frames that hold them.

use super::memory::{BaseId, CallId, Memory, Pointer};
use super::order::Keys;
use super::variables::{Table, Variables};
use crate::c::ir::{Reducer, Refusal, Schedule, ScheduleKind, Sharing, Span, SymbolId, Transform};
use omega::{Formula, Term, Var};
use std::ops::Range;
use std::rc::Rc;

/// A position in [`Trace::frames`].
pub type FrameId = usize;

/// The conditions under which something runs, as the position of the last in [`Trace::conditions`].
pub type Guard = Option<usize>;

/// The positions in [`Trace::fits`] of what a value relies on, in order.
pub type Needs = Vec<usize>;

#[derive(Clone, Debug)]
pub struct Condition {
    pub parent: Guard,
    pub depth: usize,
    pub formula: Formula,
    pub needs: Needs,
    /// Whether it is the range of a counter. A witness takes such a loop to be able to run.
    pub is_range: bool,
}

/// A value that was taken to fit its type, and so not to wrap round.
#[derive(Clone, Debug)]
pub struct Fit {
    pub span: Span,
    pub guard: Guard,
    pub holds: Formula,
    pub needs: Needs,
}

/// A point in the walk, as the lengths of the trace's lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mark {
    pub accesses: usize,
    pub frames: usize,
    pub conditions: usize,
    pub variables: usize,
}

/// What makes an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Code,
    /// The head of a loop that a directive affects.
    Head,
    /// The clauses of the construct with this frame.
    CopyIn(FrameId),
    CopyOut(FrameId),
    Combine(FrameId),
}

/// How a statement changes a place, if that does not depend on what else changes it in the same way.
#[derive(Clone, Debug, PartialEq)]
pub enum Update {
    By(Reducer),
    /// It has the form of such an update, but its types or a call in it may not allow it.
    Doubtful,
    /// It stores this value, and reads nothing from the place.
    Store(Term),
}

#[derive(Clone, Debug)]
pub struct Access {
    pub place: Rc<Pointer>,
    pub is_write: bool,
    pub span: Span,
    pub guard: Guard,
    pub frame: Option<FrameId>,
    pub origin: Origin,
    pub is_atomic: bool,
    pub update: Option<Update>,
    /// Accesses of one C statement have the same number.
    pub statement: usize,
    /// For a read of an integer variable, its value.
    pub value: Option<Term>,
}

/// A loop.
#[derive(Clone, Debug)]
pub struct Level {
    /// The counter, or else the iteration's number.
    pub var: Var,
    pub counter: Option<BaseId>,
    pub is_descending: bool,
    /// The variable's value in the first iteration.
    pub first: Term,
    /// The iteration's number, from 0.
    pub number: Term,
    /// The last number, if the loop runs through a range that it does not change.
    pub last: Option<Term>,
    /// What holds in its body.
    pub guard: Guard,
}

/// A variable that a construct makes private.
#[derive(Clone, Debug)]
pub struct Copy {
    pub symbol: SymbolId,
    pub sharing: Sharing,
    pub copy: Rc<Pointer>,
    pub original: Rc<Pointer>,
    pub section: Section,
    /// What a scalar original holds on entry.
    pub start: Option<Term>,
}

/// For an array section, each dimension's start, and its length unless it runs to the end.
pub type Section = Vec<(Term, Option<Term>)>;

/// Memory that a device has a copy of.
#[derive(Clone, Debug)]
pub struct Mapped {
    /// With a section, the first element of the array.
    pub place: Rc<Pointer>,
    pub section: Section,
    pub copies_in: bool,
    pub copies_out: bool,
    /// Whether it is a scalar that no clause names.
    pub is_implicit: bool,
}

/// Where an iteration leaves a `linear` variable as the next one gets it. The access reads it at that point.
#[derive(Clone, Debug)]
pub struct Advance {
    pub access: Access,
    pub holds: Formula,
}

/// A call that was followed.
#[derive(Clone, Debug)]
pub struct Call {
    pub span: Span,
    pub statement: usize,
    pub frame: Option<FrameId>,
    /// The position of its arguments' first access, and those of its body's.
    pub first: usize,
    pub body: Range<usize>,
    /// How many variables there were before it.
    pub variables: usize,
    pub has_barrier: bool,
}

/// The loops under a stack of directives.
#[derive(Clone, Debug, Default)]
pub struct Nest {
    pub is_shared: bool,
    /// Whether the league around its team shares it out too, as in `distribute parallel for`.
    pub is_distributed: bool,
    /// Whether its lanes keep no order at all.
    pub is_concurrent: bool,
    pub is_ordered: bool,
    /// Under `ordered(2)`, that number.
    pub ordered_loops: usize,
    pub is_aligned: bool,
    pub schedule: Option<Schedule<Term>>,
    /// Under `simd`, where it runs in lanes.
    pub lanes_if: Option<Formula>,
    pub safelen: Option<i64>,
    /// How many loops are shared or run in lanes.
    pub collapse: usize,
    /// From the one nearest the loop.
    pub transforms: Vec<(Span, Transform<i64>)>,
    /// One nest, or each of those that are fused.
    pub branches: Vec<Keys>,
}

/// Numbers that no `device` clause can give.
pub const HOST: i64 = -1000;
pub const DEFAULT_DEVICE: i64 = -1001;

/// What the threads of a team stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TeamKind {
    Parallel,
    /// The teams of `teams`. No lock or barrier holds between them.
    League,
    /// The tasks of a `taskloop`.
    Tasks,
    /// The threads that call a function with an orphaned construct. It has the span of the first of those.
    Callers,
}

#[derive(Clone, Debug)]
pub enum FrameKind {
    Loop(Box<Level>),
    Team {
        thread: Var,
        size: Var,
        /// Whether its code asks for either.
        asks: bool,
        kind: TeamKind,
    },
    /// `target`, or `target data`, whose code the host runs.
    Device {
        maps: Vec<Mapped>,
        is_data: bool,
        /// The device's number. It is [`HOST`] where an `if` clause fails.
        number: Term,
    },
    Nest(Box<Nest>),
    Sections,
    Section,
    Single,
    /// The thread that ran the last iteration or section.
    Last,
    Masked,
    Critical(String),
    Atomic,
    Ordered,
    /// The iterations that it waits for, as the values of their counters. With none, it is the source.
    Doacross(Vec<Vec<Term>>),
    Assume,
    Barrier,
    Flush,
    Scop,
    Unmodelled(Refusal),
}

#[derive(Clone, Debug)]
pub struct Frame {
    pub parent: Option<FrameId>,
    pub kind: FrameKind,
    /// A loop's whole statement, or a construct's first directive.
    pub span: Span,
    pub call: CallId,
    /// What holds on entry.
    pub guard: Guard,
    pub start: Mark,
    pub end: Mark,
    pub copies: Vec<Copy>,
    /// What its clauses rely on.
    pub needs: Needs,
    /// The user's conditions that hold in it, with their positions.
    pub assumed: Vec<(usize, Formula)>,
    /// The arrays of which the user has stated something, by their first elements.
    pub tables: Vec<(Rc<Pointer>, Table)>,
    /// For a team, a loop construct or a scop, what the scalar variables hold on entry.
    pub values: Vec<(SymbolId, Term)>,
}

/// A point that no thread of a team passes until all have come.
#[derive(Clone, Debug)]
pub struct Barrier {
    pub team: FrameId,
    pub frame: Option<FrameId>,
    pub guard: Guard,
    /// How many accesses come before it.
    pub position: usize,
}

/// Something that is not modelled, in the way of any construct around it.
#[derive(Clone, Debug)]
pub struct Snag {
    pub refusal: Refusal,
    pub frame: Option<FrameId>,
    pub position: usize,
    /// Whether it may wait for other threads, and touch whatever a pointer could reach.
    pub is_wild: bool,
}

/// A comparison of pointers into two bases.
#[derive(Clone, Debug)]
pub struct Equality {
    pub span: Span,
    pub bases: [BaseId; 2],
    /// Where they are equal.
    pub holds: Formula,
}

pub struct Trace<'u> {
    pub variables: Variables,
    pub memory: Memory<'u>,
    /// The variables for the values that the parameters come with.
    pub parameters: Vec<Option<Var>>,
    pub conditions: Vec<Condition>,
    pub fits: Vec<Fit>,
    pub frames: Vec<Frame>,
    pub accesses: Vec<Access>,
    pub barriers: Vec<Barrier>,
    pub snags: Vec<Snag>,
    pub equalities: Vec<Equality>,
    pub calls: Vec<Call>,
    pub advances: Vec<Advance>,
    /// What a verdict on the constructs around a frame must assume.
    pub claims: Vec<(Option<FrameId>, String)>,
    /// The labels that a later `goto` comes back to.
    pub labels: Vec<Mark>,
    /// The user's conditions that some construct could not read, with why.
    pub unsuited: Vec<(usize, omega::Error)>,
    pub refusal: Option<Refusal>,
}

impl Nest {
    /// Whether one iteration may wait for another.
    pub fn waits(&self) -> bool {
        self.is_ordered || self.ordered_loops > 0
    }

    pub fn is_static(&self) -> bool {
        self.schedule.as_ref().is_some_and(|it| it.kind == ScheduleKind::Static)
    }
}

impl Access {
    /// An access that a clause stands for, and that no trace lists.
    pub fn of_clause(
        place: Rc<Pointer>,
        is_write: bool,
        span: Span,
        guard: Guard,
        frame: FrameId,
        origin: Origin,
    ) -> Access {
        let (is_atomic, update, statement, value) = Default::default();
        Access { place, is_write, span, guard, frame: Some(frame), origin, is_atomic, update, statement, value }
    }
}

impl Frame {
    pub fn level(&self) -> Option<&Level> {
        if let FrameKind::Loop(level) = &self.kind { Some(level) } else { None }
    }

    pub fn nest(&self) -> Option<&Nest> {
        if let FrameKind::Nest(nest) = &self.kind { Some(nest) } else { None }
    }

    pub fn is_team(&self) -> bool {
        matches!(self.kind, FrameKind::Team { .. })
    }

    pub fn team_kind(&self) -> Option<TeamKind> {
        if let FrameKind::Team { kind, .. } = self.kind { Some(kind) } else { None }
    }

    /// Whether it gives its code to one thread of a team at a time.
    pub fn shares_work(&self) -> bool {
        use FrameKind::{Last, Masked, Section, Sections, Single};
        matches!(self.kind, Sections | Section | Single | Last | Masked) || self.nest().is_some_and(|it| it.is_shared)
    }

    /// The positions of its accesses.
    pub fn accesses(&self) -> Range<usize> {
        self.start.accesses..self.end.accesses
    }
}

impl<'u> Trace<'u> {
    pub(super) fn new(memory: Memory<'u>, refusal: Option<Refusal>) -> Trace<'u> {
        let (variables, conditions, fits, frames, accesses) = Default::default();
        let (barriers, snags, labels, unsuited, parameters, equalities) = Default::default();
        let (calls, advances, claims) = Default::default();
        Trace {
            variables,
            memory,
            parameters,
            conditions,
            fits,
            frames,
            accesses,
            barriers,
            snags,
            equalities,
            calls,
            advances,
            claims,
            labels,
            unsuited,
            refusal,
        }
    }

    pub(super) fn mark(&self) -> Mark {
        Mark {
            accesses: self.accesses.len(),
            frames: self.frames.len(),
            conditions: self.conditions.len(),
            variables: self.variables.count(),
        }
    }

    /// A frame and those around it, from the inside out.
    pub fn around(&self, frame: Option<FrameId>) -> impl Iterator<Item = FrameId> {
        std::iter::successors(frame, |frame| self.frames[*frame].parent)
    }

    /// The loops around a frame, itself included, from the outside in.
    pub fn loops(&self, frame: Option<FrameId>) -> Vec<(FrameId, &Level)> {
        let mut loops = Vec::from_iter(self.around(frame).filter_map(|id| Some((id, self.frames[id].level()?))));
        loops.reverse();
        loops
    }

    /// Whether the second frame is the first, or inside it. The first must have ended.
    pub fn holds(&self, outer: FrameId, inner: Option<FrameId>) -> bool {
        inner.is_some_and(|inner| (outer..self.frames[outer].end.frames).contains(&inner))
    }

    /// The innermost team at a frame.
    pub fn team(&self, frame: Option<FrameId>) -> Option<FrameId> {
        self.around(frame).find(|id| self.frames[*id].is_team())
    }

    /// Whether a frame belongs to a team. A loop that is distributed belongs to the league around its team too.
    pub fn binds(&self, id: FrameId, team: FrameId) -> bool {
        let own = self.team(Some(id));
        let nest = if matches!(self.frames[id].kind, FrameKind::Last) { self.frames[id].parent } else { Some(id) };
        let is_distributed = nest.and_then(|id| self.frames[id].nest()).is_some_and(|nest| nest.is_distributed);
        own == Some(team) || (is_distributed && own.and_then(|own| self.team(self.frames[own].parent)) == Some(team))
    }

    /// The loop construct in whose loops' heads an access is made.
    pub fn head_of(&self, access: &Access) -> Option<FrameId> {
        self.around(access.frame.filter(|_| access.origin == Origin::Head)).find(|id| self.frames[*id].nest().is_some())
    }

    /// The positions of a guard's conditions, from the last.
    pub fn chain(&self, guard: Guard) -> impl Iterator<Item = usize> {
        std::iter::successors(guard, |at| self.conditions[*at].parent)
    }

    /// A guard's conditions, from this position on.
    pub fn formula(&self, guard: Guard, first: usize) -> Formula {
        let mut parts = Vec::from_iter(
            self.chain(guard).take_while(|at| *at >= first).map(|at| self.conditions[at].formula.clone()),
        );
        parts.reverse();
        Formula::all(parts)
    }
}
