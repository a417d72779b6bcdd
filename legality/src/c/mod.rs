//! Checks OpenMP loop directives in C files, and turns `#pragma scop` regions into programs.
//!
//! ```
//! use legality::c::{Judgement, Source};
//! use legality::omega::Solver;
//!
//! // `Preprocessor::run` gives such text for a real file.
//! let text = "void scan(int n, double *a) {
//!     #pragma omp parallel for
//!     for (int i = 1; i < n; i++) a[i] += a[i - 1];
//! }";
//! let findings = Source::new(text).check(&[], &mut Solver::default())?;
//! let Judgement::Illegal(conflict) = &findings[0].judgement else { panic!() };
//! assert_eq!((findings[0].directives[0].location.line, conflict.witness.array()), (2, "a"));
//! # Ok::<(), legality::Error>(())
//! ```
//!
//! A nest becomes an ordinary [`Program`] and its directives an [`AffineSchedule`], so the analysis is
//! the same as for any other input.

mod affine;
mod clauses;
mod delinearise;
mod directive;
mod hints;
mod judge;
mod macros;
mod outline;
mod parse;
mod preprocess;
mod region;
mod resolve;
mod scop;
mod sharing;
mod site;
mod stack;
mod tokens;
mod tree;
mod update;
mod walk;

pub use preprocess::{PreprocessError, Preprocessor};

use crate::{AffineSchedule, Error, Program, Witness};
use omega::{Int, Solver, Stop};
use outline::Outline;
use tokens::Tokens;

/// The parser and the walks over its trees recurse. With the limits of `parse`, this much is enough.
const STACK_BYTES: usize = 256 << 20;

/// The parameter that a nest under `safelen` gains: how far its first iteration is into a vector.
pub const VECTOR_OFFSET: &str = "vector_offset";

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
    /// The element's subscripts as C has them. The witness has two for a flat `a[i * n + j]`.
    pub element: Vec<Int>,
    /// The earlier access and the later one.
    pub accesses: [Excerpt; 2],
    /// Whether they would run at the same time, rather than in the wrong order.
    pub is_race: bool,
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
    /// The nest and its new order, with a statement for each access, if the nest could be read.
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

/// A preprocessed C file. Nothing in it is an error: what cannot be read leaves its own nests undecided.
#[derive(Debug)]
pub struct Source<'a> {
    tokens: Tokens<'a>,
    outline: Outline<'a>,
}

impl<'a> Source<'a> {
    /// Takes the output of `cc -E -dD -fopenmp`.
    pub fn new(preprocessed: &'a str) -> Source<'a> {
        let tokens = Tokens::new(preprocessed);
        Source { outline: Outline::new(&tokens), tokens }
    }

    /// One finding for each loop that carries directives, in source order. The solver's limits apply to each.
    ///
    /// Each of `assumed` is a condition such as `lda >= m`, which restricts the nests in which all its
    /// names are integers that keep their values. One that suits no nest is an error.
    pub fn check(&self, assumed: &[String], solver: &mut Solver) -> Result<Vec<Finding>, Error> {
        on_large_stack(|| judge::check(self, assumed, solver))
    }

    /// The `#pragma scop` regions, in source order. See [`Source::check`] for `assumed`.
    pub fn scops(&self, assumed: &[String], solver: &mut Solver) -> Result<Vec<Scop>, Error> {
        on_large_stack(|| scop::extract(self, assumed, solver))
    }
}

/// Runs `work` on a thread with [`STACK_BYTES`] of stack, and waits for it. Only the pages that it touches take memory.
fn on_large_stack<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread =
            thread.map_err(|error| Error::invalid("C source", format!("cannot start a thread to read it: {error}")))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
