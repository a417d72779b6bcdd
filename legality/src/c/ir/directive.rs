//! OpenMP directives, with their clauses by meaning.
//!
//! `parallel for simd private(t)` makes a team, shares a loop among it, and runs each share in lanes. A directive
//! with any word or clause that has no field here is [`Form::Unmodelled`] as a whole.

use super::{Expr, Span, SymbolId};

#[derive(Clone, Debug, PartialEq)]
pub struct Directive {
    pub span: Span,
    /// What it puts around its form, from the outside in.
    pub layers: Vec<Layer>,
    pub form: Form,
    pub clauses: Clauses,
}

/// A part of a combined directive that says where its code runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    /// `target data`: the host runs the code, while the device has copies.
    Data,
    Target,
    Teams,
    Parallel,
    Masked,
    /// The tasks of a `taskloop`.
    Tasks,
}

/// Who shares the iterations of a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Among {
    Nobody,
    /// The threads of a team, or the tasks of a `taskloop`.
    Threads,
    Teams,
    /// The teams, and then the threads of each.
    Both,
    /// Those of the construct just around it, as for `loop` with no `bind`.
    Nearest,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    /// Layers alone: every thread runs the statement.
    Region,
    /// `for`, `distribute`, `loop`, `taskloop`, `simd`, or several of them.
    Loop {
        among: Among,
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
    /// `ordered` with `depend` or `doacross`.
    Doacross,
    Assume,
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
    pub section: Section,
    /// Under `linear`, what each iteration adds.
    pub step: Option<Expr>,
}

impl Item {
    pub fn new(symbol: SymbolId, sharing: Sharing) -> Item {
        Item { symbol, sharing, section: Vec::new(), step: None }
    }
}

/// For an array section, each dimension's start, and its length unless it runs to the end.
pub type Section = Vec<(Expr, Option<Expr>)>;

/// Memory that a device gets a copy of.
#[derive(Clone, Debug, PartialEq)]
pub struct Map {
    pub place: Expr,
    pub section: Section,
    pub copies_in: bool,
    pub copies_out: bool,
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
    /// `order(concurrent)`, which `loop` implies: even one thread's iterations are in no order.
    pub is_concurrent: bool,
    /// Whether the counters get their last values without a clause, as under `simd` and `loop`.
    pub keeps_counters: bool,
    /// `default(shared)`.
    pub shares_all: bool,
    pub teams: Option<Expr>,
    pub thread_limit: Option<Expr>,
    pub device: Option<Expr>,
    pub device_if: Option<Expr>,
    pub maps: Vec<Map>,
    /// `defaultmap(tofrom: scalar)`.
    pub maps_scalars: bool,
    pub copyin: Vec<SymbolId>,
    pub copyprivate: Vec<SymbolId>,
    /// The number in `ordered(2)`.
    pub ordered_loops: Option<Expr>,
    /// The iterations that a `doacross` waits for. With none, it is the source.
    pub sinks: Vec<Vec<Expr>>,
    pub holds: Vec<Expr>,
    /// Values that are worked out, and that change nothing that is modelled, such as a priority.
    pub others: Vec<Expr>,
}

impl Directive {
    pub fn new(span: Span, form: Form) -> Directive {
        Directive { span, layers: Vec::new(), form, clauses: Clauses::default() }
    }

    pub fn has(&self, layer: Layer) -> bool {
        self.layers.contains(&layer)
    }

    /// Whether it starts threads, teams or tasks of its own.
    pub fn makes_team(&self) -> bool {
        [Layer::Teams, Layer::Parallel, Layer::Tasks].into_iter().any(|layer| self.has(layer))
    }

    /// Every expression in its clauses.
    pub fn expressions(&self) -> Vec<&Expr> {
        let Clauses { items, team_if, simd_if, threads, schedule, collapse, safelen, teams, maps, .. } = &self.clauses;
        let Clauses { ordered_loops, sinks, holds, others, thread_limit, device, device_if, .. } = &self.clauses;
        let ranges = items.iter().flat_map(|item| &item.section).chain(maps.iter().flat_map(|map| &map.section));
        let arguments = if let Form::Transform(transform) = &self.form { transform.arguments() } else { &[] };
        [team_if, simd_if, threads, collapse, safelen, teams, ordered_loops, thread_limit, device, device_if]
            .into_iter()
            .flatten()
            .chain(items.iter().flat_map(|item| &item.step))
            .chain(maps.iter().map(|map| &map.place))
            .chain(sinks.iter().flatten().chain(holds).chain(others))
            .chain(schedule.iter().flat_map(|schedule| &schedule.chunk))
            .chain(ranges.flat_map(|(start, length)| [start].into_iter().chain(length)))
            .chain(arguments)
            .collect()
    }
}
