//! Checks the OpenMP constructs of C files, and turns `#pragma scop` regions into programs.
//!
//! ```
//! use legality::c::{Rule, Ruling, Source};
//! use legality::omega::Solver;
//!
//! // `Preprocessor::run` gives such text for a real file.
//! let text = "void scale(int n, double *a, double by) {
//!     #pragma omp parallel for private(by)
//!     for (int i = 0; i < n; i++) a[i] *= by;
//! }";
//! let constructs = Source::new(text).constructs(&[], &mut Solver::default())?;
//! let Ruling::Illegal(faults) = &constructs[0].ruling else { panic!() };
//! assert_eq!((faults[0].rule, faults[0].access.location.line), (Rule::Uninitialised, 3));
//! assert!(constructs[0].hints[0].contains("firstprivate(by)"));
//! # Ok::<(), legality::Error>(())
//! ```
//!
//! `read` makes the typed form of `ir`. `flow` runs that on symbols, and lists what each thread touches and when.
//! `omp` asks its questions of that list.

mod flow;
mod ir;
mod omp;
mod read;
mod report;
mod rulings;
mod scop;
mod sightings;

pub use read::{PreprocessError, Preprocessor};
pub use report::{
    Conflict, Construct, Excerpt, Fault, Finding, Fix, Judgement, Location, Obstacle, Rule, Ruling, Scop,
};

use crate::Error;
use flow::{Aliases, Callees, Choices, File};
use omega::Solver;
use read::{Outline, Tokens};

/// The parser and the walks over its trees recurse. With the limits of `read`, this much is enough.
const STACK_BYTES: usize = 512 << 20;

/// The name of a parameter that says how far a nest's first iteration is into a vector. No model needs one.
pub const VECTOR_OFFSET: &str = "vector_offset";

/// A preprocessed C file. Nothing in it is an error: what cannot be read leaves its own constructs undecided.
#[derive(Debug)]
pub struct Source<'a> {
    text: &'a str,
    tokens: Tokens<'a>,
    outline: Outline<'a>,
    reassociates: bool,
}

impl<'a> Source<'a> {
    /// Takes the output of `cc -E -dD -fopenmp`.
    pub fn new(preprocessed: &'a str) -> Source<'a> {
        let tokens = Tokens::new(preprocessed);
        Source { text: preprocessed, outline: Outline::new(&tokens), tokens, reassociates: false }
    }

    /// Chooses whether a transformation may reorder sums, products and other updates by one operator. A verdict that
    /// needs it says so. By default it may not, since that changes how floating-point numbers round.
    #[must_use]
    pub fn reassociate(self, reassociates: bool) -> Source<'a> {
        Source { reassociates, ..self }
    }

    /// The verdict on each construct, in source order. The solver's limits apply to each region and to each other loop,
    /// and once more each to following a function's code and to finding its hints.
    ///
    /// Each of `assumed` is a condition such as `lda >= m`, which restricts the constructs in which all its
    /// names are integers that keep their values, or `distinct(idx)` or `sorted(idx)` for an array of integers. One that suits no construct is an error.
    pub fn constructs(&self, assumed: &[String], solver: &mut Solver) -> Result<Vec<Construct>, Error> {
        let choices = || Choices { assumed: assumed.to_vec(), reassociates: self.reassociates, ..Choices::default() };
        self.with_file(assumed, |file| rulings::of_file(file, &self.tokens, &choices(), solver))
    }

    /// As [`Source::constructs`], for each loop that carries directives and each other construct that is not legal.
    /// A fault that is no conflict between two accesses is given as [`Judgement::Unknown`].
    pub fn check(&self, assumed: &[String], solver: &mut Solver) -> Result<Vec<Finding>, Error> {
        let matters = |it: &Construct| it.is_loop || !(it.is_derived || it.ruling.is_legal() == Some(true));
        Ok(self.constructs(assumed, solver)?.into_iter().filter(matters).map(Finding::from).collect())
    }

    /// The `#pragma scop` regions, in source order. One may stand outside any function, with names that are not declared.
    /// See [`Source::constructs`] for `assumed`.
    pub fn scops(&self, assumed: &[String], solver: &mut Solver) -> Result<Vec<Scop>, Error> {
        let mut tokens = Tokens::new(self.text);
        read::wrap_fragments(&mut tokens);
        let whole = Source { outline: Outline::new(&tokens), tokens, ..*self };
        whole.with_file(assumed, |file| scop::of_file(file, &whole.tokens, assumed, solver))
    }

    fn with_file<T: Send>(
        &self,
        assumed: &[String],
        work: impl FnOnce(File) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        on_large_stack(|| {
            let unit = read::unit(&self.tokens, &self.outline, assumed);
            work(File { unit: &unit, aliases: &Aliases::new(&unit), callees: &Callees::new(&unit), text: &self.tokens })
        })
    }
}

/// Whether a word is in a list that has spaces between its words.
fn is_among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|other| other == word)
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
