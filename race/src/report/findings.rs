//! What a check finds.

use crate::model::Doubt;
use omega::Int;
use std::fmt;

/// Whether a launch can race.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Every pair is refuted and the launch has an execution. See [`Report::limits`].
    RaceFree,
    /// There is at least one race.
    Races,
    /// No race was found, but that is not known to be all.
    Unknown(Doubt),
}

/// What narrows a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// A race that needs the values of more instances than this is missed.
    Instances(usize),
    /// Within an instance, different iterations of a loop are taken to be ordered.
    Iterations,
    /// The verdict is only for the values given to [`Check::at`](crate::Check::at).
    Launch,
    /// It is only for the pairs given to [`Check::only_pairs`](crate::Check::only_pairs).
    OnlyPairs,
    /// A loop with no known bound adds to a counter, which is taken not to wrap around.
    NoCounterWrap,
    /// For some sizes or data, a front end's arithmetic would wrap around. The verdict is for the others.
    NoOffsetWrap,
    /// A front end was told that one thread handles the same lane of any two tiles of one shape.
    SameLayout,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Limit::Instances(count) => write!(f, "races that need values from at most {count} instances"),
            Limit::Iterations => f.write_str("instances that keep their own iterations in order"),
            Limit::Launch => f.write_str("the parameters' values at this launch"),
            Limit::OnlyPairs => f.write_str("the listed pairs of operations"),
            Limit::NoCounterWrap => f.write_str("runs in which no counter wraps around"),
            Limit::NoOffsetWrap => f.write_str("sizes and data at which no offset wraps around"),
            Limit::SameLayout => f.write_str("code in which tiles of one shape have one layout"),
        }
    }
}

/// Which of two racing operations write. The first is the one that is listed earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Only the first.
    ReadAfterWrite,
    /// Only the second.
    WriteAfterRead,
    /// Both.
    WriteAfterWrite,
}

/// Where in the launch an access happens.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Point {
    /// The operation's name.
    pub op: String,
    /// The instance.
    pub pid: [Int; 3],
    /// The values of the operation's lanes.
    pub lanes: Vec<(String, Int)>,
    /// The values of its iterators.
    pub loops: Vec<(String, Int)>,
    /// The results that the access uses, and those of the atomics that its instance made.
    pub results: Vec<(String, Int)>,
}

/// Two accesses that share a byte with nothing to order them. It has passed [`Launch::confirm`](crate::Launch::confirm).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Race {
    /// The access of the operation that is listed first, and the other.
    pub points: [Point; 2],
    /// The values of the parameters.
    pub params: Vec<(String, Int)>,
    /// Which of them write.
    pub kind: Kind,
    /// The tensor's name.
    pub tensor: String,
    /// The first byte that both touch.
    pub byte: Int,
    /// False if it relies on a value that the model leaves free, which a real run may never produce.
    pub is_definite: bool,
    /// A few sentences: who touches what, and what would have ordered them.
    pub explanation: String,
    /// What seems to be wrong, for a front end to put in its own words.
    pub flaw: Flaw,
}

/// What two racing accesses lack. It is a guess from the shape of the kernel. Each text is an operation's name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flaw {
    /// Two lanes of one store have the same address.
    LanesCollide,
    /// No fence stands between these two.
    NoFence([String; 2]),
    /// This atomic has the scope `cta`.
    NarrowScope(String),
    /// Two atomics differ in address or width.
    Torn,
    /// This access is plain, and the other is atomic.
    NotAtomic(String),
    /// An element is updated by a plain load and store.
    PlainUpdate,
    /// The address does not depend on the instance.
    SameElement,
    /// The instances store to ranges that overlap.
    Overlap,
    /// One instance reads what another writes, and nothing tries to order them.
    NoHandover,
    /// This await polls with a plain load.
    PlainPoll(String),
    /// This atomic does not release.
    NoRelease(String),
    /// This atomic does not acquire.
    NoAcquire(String),
    /// What this atomic reads cannot be traced to a write.
    Untraced(String),
    /// This atomic lets its instance go on before it has read what the other wrote.
    TooEarly(String),
}

/// The outcome of a check.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub struct Report {
    /// The verdict. Undecided is never race-free.
    pub verdict: Verdict,
    /// Whether the launch has an execution, if that was settled.
    pub is_feasible: Option<bool>,
    /// One witness for each pair of operations that can race.
    pub races: Vec<Race>,
    /// The pairs of operations that were left open.
    pub undecided: Vec<([String; 2], Doubt)>,
    /// What narrows the verdict.
    pub limits: Vec<Limit>,
}

impl Report {
    /// The report on a launch that was not examined.
    pub fn undecided(doubt: Doubt) -> Report {
        Report {
            verdict: Verdict::Unknown(doubt),
            is_feasible: None,
            races: Vec::new(),
            undecided: Vec::new(),
            limits: Vec::new(),
        }
    }
}
