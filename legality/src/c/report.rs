//! What a check of a C file gives.

use crate::{AffineSchedule, Program, Witness};
use omega::{Int, Stop};
use std::fmt;

/// A line of a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The file, as the preprocessor names it.
    pub file: String,
    /// The line, counted from 1. For a macro, it is where the macro is used.
    pub line: usize,
}

/// A piece of the source, after macro expansion.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Excerpt {
    /// Where it starts.
    pub location: Location,
    /// Its text.
    pub text: String,
}

/// Why there is no verdict, or no program.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Obstacle {
    /// The construct or the access that is in the way.
    pub excerpt: Excerpt,
    /// What is wrong with it.
    pub cause: String,
    /// The limit that was reached, if that is the cause.
    pub stop: Option<Stop>,
}

/// Two accesses that the directives do not keep in order.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conflict {
    /// The witness, with counters at their C values. The counters around the nest are parameters.
    pub witness: Witness,
    /// The element's subscripts as C has them. The witness may have two for a flat `a[i * n + j]`.
    pub element: Vec<Int>,
    /// The earlier access and the later one.
    pub accesses: [Excerpt; 2],
    /// Whether they would run at the same time, rather than in the wrong order.
    pub is_race: bool,
    /// For each access, the counters of the loops that it is in inside the construct, by their names in C.
    pub counters: [Vec<(String, Int)>; 2],
    /// For each access, its thread, unless the two are iterations of one loop.
    pub threads: Option<[Int; 2]>,
}

/// Whether directives keep every dependence, for all sizes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Judgement {
    /// They do, under these assumptions.
    Legal(Vec<String>),
    /// They break this one.
    Illegal(Box<Conflict>),
    /// It is not known.
    Unknown(Obstacle),
}

/// The verdict on one loop's stack of directives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// The directives, from the top. There is at least one.
    pub directives: Vec<Excerpt>,
    /// The verdict.
    pub judgement: Judgement,
    /// Changes that would make the directives legal. Each has been checked.
    pub hints: Vec<String>,
    /// Remarks on how compilers treat the directives.
    pub notes: Vec<String>,
    /// The nest and its new order, with a statement for each access that matters, if they are all exact.
    pub model: Option<(Program, AffineSchedule)>,
}

/// A `#pragma scop` region.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scop {
    /// Its pragma.
    pub location: Location,
    /// The region as a program, or every access or construct that prevents an exact one.
    pub program: Result<Program, Vec<Obstacle>>,
}

/// The question that a construct fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Rule {
    /// A private copy is read before it has a value, or its value depends on how the work was shared out.
    Uninitialised,
    /// The variable of a reduction has a use that is no update by its operator.
    Reduction,
    /// Two threads or lanes conflict, with nothing to keep them apart.
    Race,
    /// A `nowait` is right only if the default schedule happens to be static.
    Schedule,
    /// Each lane assigns a scalar before it uses it, and no clause makes it private.
    SimdTemporary,
    /// Two accesses that depend on each other may change places.
    Reorder,
    /// A value that is read later stays in a private copy.
    LostValue,
}

impl Rule {
    /// Every rule.
    pub const ALL: &[Rule] = {
        use Rule::{LostValue, Race, Reduction, Reorder, Schedule, SimdTemporary, Uninitialised};
        &[Uninitialised, Reduction, Race, Schedule, SimdTemporary, Reorder, LostValue]
    };

    /// Its name in reports, such as `lost-value`.
    pub fn name(self) -> &'static str {
        ["uninitialised", "reduction", "race", "schedule", "simd-temporary", "reorder", "lost-value"][self as usize]
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Something that can go wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// The rule that it breaks.
    pub rule: Rule,
    /// The variable or array that it is about.
    pub variable: String,
    /// What goes wrong, in a sentence.
    pub message: String,
    /// The access at which it shows.
    pub access: Excerpt,
    /// Values at which it happens: of the sizes and, if there is no conflict, of the counters around the access.
    pub sizes: Vec<(String, Int)>,
    /// The two accesses, for the rules that are about a pair.
    pub conflict: Option<Conflict>,
}

/// Whether a construct does what the program would do without it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ruling {
    /// It does, under these assumptions.
    Legal(Vec<String>),
    /// It has no race, under these assumptions. Its result rightly depends on the team, so no more is claimed.
    RaceFree(Vec<String>),
    /// It does not. There is at least one fault. Of several on one variable, some may be left out.
    Illegal(Vec<Fault>),
    /// It is not known. There is at least one obstacle.
    Undecided(Vec<Obstacle>),
}

impl Ruling {
    /// A yes, a no, or neither.
    pub fn is_legal(&self) -> Option<bool> {
        match self {
            Ruling::Legal(_) | Ruling::RaceFree(_) => Some(true),
            Ruling::Illegal(_) => Some(false),
            Ruling::Undecided(_) => None,
        }
    }
}

/// The verdict on one OpenMP construct, or on one loop's stack of directives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Construct {
    /// The directives, from the top. There is at least one.
    pub directives: Vec<Excerpt>,
    /// Whether they belong to a loop.
    pub is_loop: bool,
    /// The verdict.
    pub ruling: Ruling,
    /// If it is illegal, what would leave it undecided without its faults.
    pub doubts: Vec<Obstacle>,
    /// Whether the verdict only follows from that of another construct, as it does for a `critical` in a loop.
    pub is_derived: bool,
    /// Changes that remove a fault or a doubt, and make no new fault. Each has been checked.
    pub hints: Vec<String>,
    /// Those of the hints that edit a directive.
    pub fixes: Vec<Fix>,
    /// Remarks on how compilers treat the directives.
    pub notes: Vec<String>,
    /// As [`Finding::model`].
    pub model: Option<(Program, AffineSchedule)>,
}

impl Construct {
    /// Takes in another verdict on the same construct, such as one under other macros. The worse stands.
    pub fn merge(&mut self, mut other: Construct) {
        let rank = |it: &Construct| match it.ruling {
            Ruling::Legal(_) => 0,
            Ruling::RaceFree(_) => 1,
            Ruling::Undecided(_) => 3 - usize::from(it.is_derived),
            Ruling::Illegal(_) => 4,
        };
        if rank(&other) > rank(self) {
            std::mem::swap(self, &mut other);
        }
        if rank(&other) == rank(self) && self.hints.is_empty() {
            (self.hints, self.fixes) = (other.hints, other.fixes);
        }
        match (&mut self.ruling, other.ruling) {
            (Ruling::Legal(own) | Ruling::RaceFree(own), Ruling::Legal(more) | Ruling::RaceFree(more)) => {
                add_new(own, more, |a, b| a == b);
                self.model = self.model.take().or(other.model);
            }
            (Ruling::Illegal(own), Ruling::Illegal(more)) => {
                if add_new(own, more, |a, b| (a.rule, &a.variable) == (b.rule, &b.variable)) {
                    add_new(&mut self.notes, other.notes, |a, b| a == b);
                }
                add_new(&mut self.doubts, other.doubts, |a, b| a == b);
            }
            (Ruling::Illegal(_), Ruling::Undecided(more)) if !other.is_derived => {
                add_new(&mut self.doubts, more, |a, b| a == b);
            }
            _ => {}
        }
    }
}

/// Adds the items that are like none of the list's, and tells whether there were any.
fn add_new<T>(list: &mut Vec<T>, mut more: Vec<T>, are_alike: impl Fn(&T, &T) -> bool) -> bool {
    more.retain(|new| !list.iter().any(|old| are_alike(old, new)));
    let has_new = !more.is_empty();
    list.extend(more);
    has_new
}

/// A hint as a change to one directive.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fix {
    /// The hint, in words.
    pub hint: String,
    /// The directive.
    pub directive: Excerpt,
    /// What to add, such as `private(j) reduction(+:s)`. A `safelen`, `sizes` or `permutation` replaces the present one.
    pub clauses: String,
    /// The variables to take out of the data-sharing clauses that it has.
    pub moved: Vec<String>,
}

/// What [`Ruling::RaceFree`] adds to its assumptions where there is no room for it.
const ONLY_RACES: &str = "its result may depend on the team, so that only the absence of races is claimed";

impl From<Construct> for Finding {
    fn from(Construct { directives, ruling, hints, notes, model, .. }: Construct) -> Finding {
        let unknown = |excerpt, cause| Judgement::Unknown(Obstacle { excerpt, cause, stop: None });
        let judgement = match ruling {
            Ruling::Legal(assumptions) => Judgement::Legal(assumptions),
            Ruling::RaceFree(assumptions) => Judgement::Legal([assumptions, vec![ONLY_RACES.into()]].concat()),
            Ruling::Illegal(mut faults) => match faults.iter_mut().find_map(|fault| fault.conflict.take()) {
                Some(conflict) => Judgement::Illegal(conflict.into()),
                None => faults
                    .into_iter()
                    .next()
                    .map_or_else(|| unknown(directives[0].clone(), String::new()), |it| unknown(it.access, it.message)),
            },
            Ruling::Undecided(obstacles) => obstacles
                .into_iter()
                .next()
                .map_or_else(|| unknown(directives[0].clone(), String::new()), Judgement::Unknown),
        };
        Finding { directives, judgement, hints, notes, model }
    }
}
