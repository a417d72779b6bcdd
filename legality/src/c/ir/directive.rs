//! OpenMP directives, with their clauses by meaning.
//!
//! `parallel for simd private(t)` makes a team, shares a loop among it, and runs each share in lanes. A directive
//! with any word or clause that has no field here is [`Form::Unmodelled`] as a whole.

use super::{Expr, Span, SymbolId};

#[derive(Clone, Debug, PartialEq)]
pub struct Directive {
    pub span: Span,
    /// Whether it starts with `parallel`.
    pub makes_team: bool,
    pub form: Form,
    pub clauses: Clauses,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    /// `parallel` alone: every thread runs the statement.
    Region,
    /// `for`, `simd`, or both.
    Loop {
        is_shared: bool,
        is_simd: bool,
    },
    Transform(Transform<Expr>),
    Sections,
    Section,
    Single,
    /// `master`, or `masked` with no filter.
    Masked,
    Critical(String),
    Atomic(Atomic),
    Ordered,
    Barrier,
    Flush,
    /// `#pragma scop`, with the statements up to its `#pragma endscop`.
    Scop,
    /// Why it is not modelled.
    Unmodelled(String),
}

/// A loop transformation, with expressions or with their values.
#[derive(Clone, Debug, PartialEq)]
pub enum Transform<N> {
    Tile(Vec<N>),
    Stripe(Vec<N>),
    /// For each new place, the old loop, counted from 1. None at all means `2, 1`.
    Interchange(Vec<N>),
    Reverse,
    /// With `partial`, and its factor if it has one.
    Unroll(Option<Vec<N>>),
    /// The first loop, counted from 1, and how many. None at all means every loop.
    Fuse(Vec<N>),
}

impl<N> Transform<N> {
    pub fn arguments(&self) -> &[N] {
        match self {
            Transform::Tile(all)
            | Transform::Stripe(all)
            | Transform::Interchange(all)
            | Transform::Unroll(Some(all))
            | Transform::Fuse(all) => all,
            Transform::Reverse | Transform::Unroll(None) => &[],
        }
    }

    /// The same transformation with other arguments.
    pub fn with<M>(&self, arguments: Vec<M>) -> Transform<M> {
        match self {
            Transform::Tile(_) => Transform::Tile(arguments),
            Transform::Stripe(_) => Transform::Stripe(arguments),
            Transform::Interchange(_) => Transform::Interchange(arguments),
            Transform::Reverse => Transform::Reverse,
            Transform::Unroll(factor) => Transform::Unroll(factor.as_ref().map(|_| arguments)),
            Transform::Fuse(_) => Transform::Fuse(arguments),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atomic {
    Read,
    Write,
    Update,
    Capture,
}

/// The operator of a reduction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reducer {
    Add,
    Multiply,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
    Min,
    Max,
}

impl Reducer {
    pub const ALL: [Reducer; 9] = {
        use Reducer::{Add, And, BitAnd, BitOr, BitXor, Max, Min, Multiply, Or};
        [Add, Multiply, BitAnd, BitOr, BitXor, And, Or, Min, Max]
    };

    pub fn spelling(self) -> &'static str {
        ["+", "*", "&", "|", "^", "&&", "||", "min", "max"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sharing {
    /// `private`, `firstprivate`, `lastprivate`, or the last two together.
    Private {
        copies_in: bool,
        copies_out: bool,
    },
    Reduction(Reducer),
}

/// A variable in a data-sharing clause.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub symbol: SymbolId,
    pub sharing: Sharing,
    /// For an array section, each dimension's start, and its length unless it runs to the end.
    pub section: Vec<(Expr, Option<Expr>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScheduleKind {
    Static,
    Dynamic,
    /// `guided`, `auto`, `runtime`, or a chunk that the `simd` modifier may round.
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Schedule<N> {
    pub kind: ScheduleKind,
    pub chunk: Option<N>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Clauses {
    pub items: Vec<Item>,
    pub shared: Vec<SymbolId>,
    /// `if`, as it applies to the team and to the lanes.
    pub team_if: Option<Expr>,
    pub simd_if: Option<Expr>,
    pub threads: Option<Expr>,
    pub schedule: Option<Schedule<Expr>>,
    pub collapse: Option<Expr>,
    pub safelen: Option<Expr>,
    pub is_ordered: bool,
    pub is_nowait: bool,
    pub is_aligned: bool,
}

impl Directive {
    /// Every expression in its clauses.
    pub fn expressions(&self) -> Vec<&Expr> {
        let Clauses { items, team_if, simd_if, threads, schedule, collapse, safelen, .. } = &self.clauses;
        let ranges = items.iter().flat_map(|item| &item.section);
        let arguments = if let Form::Transform(transform) = &self.form { transform.arguments() } else { &[] };
        [team_if, simd_if, threads, collapse, safelen]
            .into_iter()
            .flatten()
            .chain(schedule.iter().flat_map(|schedule| &schedule.chunk))
            .chain(ranges.flat_map(|(start, length)| [start].into_iter().chain(length)))
            .chain(arguments)
            .collect()
    }
}
