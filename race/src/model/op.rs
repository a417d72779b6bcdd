//! Operations: one access of each instance, for each of its lanes and iterations.

use super::tensor::TensorId;
use omega::{Formula, Term, Var};

/// What an operation does to memory. All but the first two are atomic, and those [can be](Op::atomic).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// Reads.
    Load,
    /// Writes.
    Store,
    /// Adds the value.
    Add,
    /// Keeps the greater of the old contents and the value.
    Max,
    /// Keeps the lesser.
    Min,
    /// Writes the value.
    Exchange,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
    /// Writes the value if it reads what [`Op::compare`] expects.
    CompareExchange,
}

/// How an atomic orders other accesses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Semantics {
    /// Not at all.
    Relaxed,
    /// What is fenced after it follows the release that it reads.
    Acquire,
    /// What is fenced before it precedes an acquire that reads it.
    Release,
    /// Both.
    #[default]
    AcquireRelease,
}

/// The instances with which an atomic is atomic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// Only its own.
    Cta,
    /// All on the device.
    #[default]
    Gpu,
    /// All in the system.
    Sys,
}

/// One operation of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Op {
    pub(crate) name: String,
    pub(crate) action: Action,
    pub(crate) tensor: TensorId,
    pub(crate) index: Term,
    pub(crate) offset: i64,
    pub(crate) width: Option<u32>,
    pub(crate) lanes: Vec<Var>,
    pub(crate) loops: Vec<Var>,
    pub(crate) mask: Formula,
    pub(crate) value: Option<Term>,
    pub(crate) compare: Option<Term>,
    pub(crate) result: Option<Var>,
    pub(crate) after: Vec<String>,
    pub(crate) semantics: Semantics,
    pub(crate) scope: Scope,
    pub(crate) until: Option<Formula>,
    pub(crate) consumed: Vec<Consumed>,
    is_marked_atomic: bool,
}

/// The lanes of an earlier operation that a lane of this one waits for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Consumed {
    pub op: String,
    pub lanes: Vec<(Var, Term)>,
}

impl Op {
    /// An operation on one element of a tensor, with no lanes, loops or mask. Its name must be unique.
    pub fn new(name: impl Into<String>, action: Action, tensor: TensorId, index: impl Into<Term>) -> Op {
        Op {
            name: name.into(),
            action,
            tensor,
            index: index.into(),
            offset: 0,
            width: None,
            lanes: Vec::new(),
            loops: Vec::new(),
            mask: true.into(),
            value: None,
            compare: None,
            result: None,
            after: Vec::new(),
            semantics: Semantics::default(),
            scope: Scope::default(),
            until: None,
            consumed: Vec::new(),
            is_marked_atomic: false,
        }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it does.
    pub fn action(&self) -> Action {
        self.action
    }

    /// Starts this many bytes into the element.
    pub fn offset(self, offset: i64) -> Op {
        Op { offset, ..self }
    }

    /// Touches this many bytes, and not those of one element.
    pub fn width(self, width: u32) -> Op {
        Op { width: Some(width), ..self }
    }

    /// The tile axes that it spans.
    pub fn lanes(self, lanes: impl IntoIterator<Item = Var>) -> Op {
        Op { lanes: lanes.into_iter().collect(), ..self }
    }

    /// The iterators of the loops around it.
    pub fn loops(self, loops: impl IntoIterator<Item = Var>) -> Op {
        Op { loops: loops.into_iter().collect(), ..self }
    }

    /// The condition under which it happens, from masks and branches alike.
    pub fn mask(self, mask: Formula) -> Op {
        Op { mask, ..self }
    }

    /// The operand of an atomic, if it is known.
    pub fn value(self, value: impl Into<Term>) -> Op {
        Op { value: Some(value.into()), ..self }
    }

    /// What a compare-and-exchange expects.
    pub fn compare(self, expected: impl Into<Term>) -> Op {
        Op { compare: Some(expected.into()), ..self }
    }

    /// Gives the value that it reads to a variable from [`Builder::result`](crate::Builder::result).
    pub fn result(self, result: Var) -> Op {
        Op { result: Some(result), ..self }
    }

    /// The earlier operations whose values it consumes lane by lane.
    pub fn after(self, names: impl IntoIterator<Item = impl Into<String>>) -> Op {
        Op { after: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Says that each lane waits for some lanes of an earlier operation: those at which the listed lanes equal these terms,
    /// whatever the others are. A store that needs the sum of its row lists only the row. Unlike [`Op::after`], this orders
    /// only the two operations, and only within an instance.
    pub fn consumes(mut self, name: impl Into<String>, lanes: impl IntoIterator<Item = (Var, Term)>) -> Op {
        self.consumed.push(Consumed { op: name.into(), lanes: lanes.into_iter().collect() });
        self
    }

    /// Makes a load or a store atomic. Such a load never releases, and such a store never acquires. A load that
    /// [polls](Op::until) is also atomic if it has other semantics than the default.
    pub fn atomic(self) -> Op {
        Op { is_marked_atomic: true, ..self }
    }

    /// How an atomic orders other accesses.
    pub fn semantics(self, semantics: Semantics) -> Op {
        Op { semantics, ..self }
    }

    /// With which instances an atomic is atomic.
    pub fn scope(self, scope: Scope) -> Op {
        Op { scope, ..self }
    }

    /// Makes a load, an add of 0, an exchange or a compare-and-exchange an *await*: it is repeated until this holds.
    pub fn until(self, exit: Formula) -> Op {
        Op { until: Some(exit), ..self }
    }

    pub(crate) fn is_atomic(&self) -> bool {
        !matches!(self.action, Action::Load | Action::Store)
            || self.is_marked_atomic
            || self.until.is_some() && self.semantics != Semantics::default()
    }

    /// Whether it is an atomic that a copy makes at most once, so that its value can be followed.
    pub(crate) fn is_tracked(&self) -> bool {
        self.is_atomic() && self.lanes.is_empty()
    }

    /// Whether it may leave another value than it found.
    pub(crate) fn changes(&self) -> bool {
        match self.action {
            Action::Load => false,
            Action::Add | Action::Or | Action::Xor => self.value != Some(Term::ZERO),
            Action::CompareExchange => self.value != self.compare,
            _ => true,
        }
    }

    /// Whether what it writes follows from its operand and what it read, with no fear of wrapping.
    pub(crate) fn has_known_write(&self) -> bool {
        self.is_tracked()
            && self.value.is_some()
            && match self.action {
                Action::Store | Action::Exchange | Action::CompareExchange | Action::Max | Action::Min => true,
                Action::Load => false,
                _ => !self.changes(),
            }
    }

    /// Whether the copies show all that their instances write by it. A copy has only one iteration of a loop.
    pub(crate) fn is_modelled(&self) -> bool {
        self.has_known_write() && (self.loops.is_empty() || !self.changes())
    }

    /// Whether an await by `cas` may change its element and go on, because it does not end on the value that it expects.
    pub(crate) fn may_swap_in_vain(&self) -> bool {
        let (Some(until), Some(expected)) = (&self.until, &self.compare) else { return false };
        let ends = until.substitute(|var| if Some(var) == self.result { expected.clone() } else { var.into() });
        ends != true.into() && self.value != self.compare
    }

    pub(crate) fn acquires(&self) -> bool {
        self.action != Action::Store && matches!(self.semantics, Semantics::Acquire | Semantics::AcquireRelease)
    }

    pub(crate) fn releases(&self) -> bool {
        self.action != Action::Load && matches!(self.semantics, Semantics::Release | Semantics::AcquireRelease)
    }

    /// Whether it is atomic with the other when they are in different instances.
    pub(crate) fn includes(&self, other: &Op) -> bool {
        self.scope != Scope::Cta && other.scope != Scope::Cta
    }
}
