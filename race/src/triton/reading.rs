//! One launch of a kernel, with the way back from its operations to the source.

use super::lower::{Span, signed};
use super::syntax::Site;
use crate::{Check, Doubt, Flaw, Launch, Limit, Op, Race, Report, Verdict};
use omega::Solver;
use rustc_hash::FxHashMap;
use std::fmt;

/// Something that keeps a launch from being called race-free.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Obstacle {
    /// Where it is.
    pub site: Site,
    /// What it is.
    pub cause: String,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.site, self.cause)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Wrap {
    pub obstacle: Obstacle,
    /// Whether it takes sizes or data that were not given.
    pub is_open: bool,
}

/// The access that an operation stands for.
#[derive(Clone, Debug)]
pub(super) struct Origin {
    pub word: &'static str,
    pub site: Site,
    pub span: Span,
    pub shape: Vec<u64>,
    /// The argument that names its tensor, and the size of an element of that.
    pub tensor: String,
    pub bytes: u32,
    pub has_contents: bool,
}

/// A kernel under a [`Setup`](super::Setup).
#[derive(Clone, Debug)]
pub struct Reading {
    pub(super) name: String,
    pub(super) launch: Result<Launch, Doubt>,
    pub(super) obstacles: Vec<Obstacle>,
    pub(super) notes: Vec<String>,
    pub(super) wrap: Option<Wrap>,
    pub(super) accesses: FxHashMap<String, Origin>,
    /// Each iterator's name, and the line of its loop.
    pub(super) loops: Vec<(String, usize)>,
    /// The bits of each integer argument. The launch does not bound its parameters, which keeps its questions small.
    pub(super) widths: FxHashMap<String, u32>,
    pub(super) may_have_more_order: bool,
    pub(super) has_same_layout: bool,
}

impl Reading {
    pub(super) fn undecided(name: String, doubt: Doubt) -> Reading {
        Reading {
            name,
            launch: Err(doubt),
            obstacles: Vec::new(),
            notes: Vec::new(),
            wrap: None,
            accesses: FxHashMap::default(),
            loops: Vec::new(),
            widths: FxHashMap::default(),
            may_have_more_order: false,
            has_same_layout: false,
        }
    }

    /// The kernel's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The launch, or why there is none. It lists no fences: [`Reading::is_fenced`] is its rule.
    pub fn launch(&self) -> Result<&Launch, &Doubt> {
        self.launch.as_ref()
    }

    /// Whether a barrier stands between two operations of the launch, whenever both happen.
    pub fn is_fenced(&self, earlier: &Op, later: &Op) -> bool {
        let [earlier, later] = [earlier, later].map(|op| self.accesses.get(op.name()));
        earlier.zip(later).is_some_and(|(earlier, later)| earlier.span.is_fenced_before(later.span))
    }

    /// What is not understood, or wraps around at the given sizes.
    pub fn obstacles(&self) -> impl Iterator<Item = &Obstacle> {
        self.obstacles.iter().chain(self.wrap.iter().filter(|it| !it.is_open).map(|it| &it.obstacle))
    }

    /// What wraps around at some of the sizes or data that were left open. The verdict is for the others.
    pub fn condition(&self) -> Option<&Obstacle> {
        self.wrap.as_ref().filter(|it| it.is_open).map(|it| &it.obstacle)
    }

    /// What was given and not used.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Checks the launch. Each race is explained in Triton's terms.
    pub fn check(&self, solver: &mut Solver) -> Report {
        let launch = match &self.launch {
            Ok(launch) => launch,
            Err(doubt) => return Report::undecided(doubt.clone()),
        };
        let mut report = Check::new(launch).fences(|earlier, later| self.is_fenced(earlier, later)).run(solver);
        for race in &mut report.races {
            // At sizes that wrap, the witness may not be what the kernel computes.
            race.is_definite &= !self.may_have_more_order
                && self.has_arguments_in_range(race)
                && !self.is_one_lane(race)
                && !self.may_be_fenced(race)
                && self.obstacles().next().is_none();
            race.explanation = self.story(race).to_string();
        }
        if let (Verdict::RaceFree, Some(wrap)) = (&report.verdict, self.obstacles().next()) {
            report.verdict = Verdict::Unknown(Doubt::Unsupported(wrap.to_string()));
        }
        report.limits.extend(self.condition().map(|_| Limit::NoOffsetWrap));
        report.limits.extend(self.has_same_layout.then_some(Limit::SameLayout));
        report
    }

    pub(super) fn has_arguments_in_range(&self, race: &Race) -> bool {
        race.params.iter().all(|(name, value)| self.widths.get(name).is_none_or(|bits| signed(value, *bits) == *value))
    }

    /// Whether one of two operations is the copy engine's.
    pub(super) fn is_asynchronous(&self, ops: [&String; 2]) -> bool {
        ops.iter().any(|op| self.accesses.get(*op).is_some_and(|it| it.span.is_asynchronous))
    }

    /// Whether the barrier that a race lacks may be there after all, as in a reduction or in both sides of a branch.
    pub(super) fn may_be_fenced(&self, race: &Race) -> bool {
        let Flaw::NoFence(ops) = &race.flaw else { return false };
        let [earlier, later] = ops.each_ref().map(|op| self.accesses.get(op));
        earlier.zip(later).is_some_and(|(earlier, later)| earlier.span.may_be_fenced_before(later.span))
    }

    /// Whether a race is at one lane of two tiles of a shape, which one thread may well handle.
    pub(super) fn is_one_lane(&self, Race { points: [a, b], flaw, .. }: &Race) -> bool {
        let [first, second] = [a, b].map(|it| self.accesses.get(&it.op).map(|it| &it.shape));
        matches!(flaw, Flaw::NoFence(_))
            && a.pid == b.pid
            && first == second
            && !self.is_asynchronous([&a.op, &b.op])
            && a.lanes == b.lanes
            && !a.lanes.is_empty()
    }
}
