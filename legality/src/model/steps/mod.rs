//! Schedules as people think of them: a list of steps on named loops.

mod tree;

use super::error::Error;
use super::program::Program;
use super::schedule::{AffineSchedule, Candidate};
use omega::Solver;
use std::borrow::Cow;
use tree::Tree;

/// A change to loops, which are named by their counters. A loop around several statements has the name
/// that the first gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// Tiles these loops by these sizes. The new loops go outside the outermost of them, in this order.
    /// The tiles of `i` are the loop `i_tile`; if that is taken, `i_tile2`, and so on. They run in order, even if `i` is parallel.
    Tile(Vec<(String, i64)>),
    /// As [`Step::Tile`], with each size a term in the parameters, such as `B` or `2B`. The program's assumption should
    /// make it positive.
    TileBy(Vec<(String, String)>),
    /// Swaps two perfectly nested loops, or puts three or more in this order, the outermost first.
    Interchange(Vec<String>),
    /// Adds a multiple of the second loop's counter to the first loop's.
    Skew(String, String, i64),
    /// Runs each iteration of the loop this many iterations later.
    Shift(String, i64),
    /// Runs the loop backwards.
    Reverse(String),
    /// Merges sibling loops that have any of these names. The result has the place and name of the first, and
    /// is parallel only if all were.
    Fuse(Vec<String>),
    /// Gives each statement in the loop a copy of its own. With [`Steps::only`], it splits the loop only
    /// where the named statements begin and end.
    Distribute(String),
    /// Runs the loop's iterations in parallel.
    Parallel(String),
}

/// A schedule made of steps, which start from the program's own order.
///
/// ```
/// use legality::{Program, Steps};
///
/// let program = Program::builder(["T", "N"])
///     .statement("S", ["t", "i"]).domain("0 <= t < T and 0 < i < N").order(["t", "i"])
///     .writes("A[i]").reads("A[i - 1]").reads("A[i + 1]")
///     .build()?;
/// let prepared = program.prepare()?;
/// let tiles = [("t", 32), ("i", 32)];
/// assert!(!prepared.checker().check(&Steps::new().tile(tiles))?.is_known_legal());
/// assert!(prepared.checker().check(&Steps::new().skew("i", "t", 1).tile(tiles))?.is_known_legal());
/// # Ok::<(), legality::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Steps(Vec<(Step, Vec<String>)>);

fn strings(names: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    names.into_iter().map(Into::into).collect()
}

impl Steps {
    /// No steps: the program's own order.
    pub fn new() -> Steps {
        Steps::default()
    }

    /// Adds a step. It applies to every loop that has the name.
    pub fn then(mut self, step: Step) -> Steps {
        self.0.push((step, Vec::new()));
        self
    }

    /// Narrows the latest step to the loops around these statements. A skew or a shift moves only them.
    pub fn only(mut self, statements: impl IntoIterator<Item = impl Into<String>>) -> Steps {
        if let Some((_, list)) = self.0.last_mut() {
            *list = strings(statements);
        }
        self
    }

    /// Each step, with the statements that it is narrowed to. An empty list means all.
    pub fn iter(&self) -> impl Iterator<Item = (&Step, &[String])> {
        self.0.iter().map(|(step, statements)| (step, &statements[..]))
    }

    /// Adds a [`Step::Tile`].
    pub fn tile(self, sizes: impl IntoIterator<Item = (impl Into<String>, i64)>) -> Steps {
        self.then(Step::Tile(sizes.into_iter().map(|(name, size)| (name.into(), size)).collect()))
    }

    /// Adds a [`Step::TileBy`].
    ///
    /// ```
    /// use legality::{Program, Steps};
    ///
    /// let program = Program::builder(["N", "lda", "B"]).assume("lda >= N and B >= 1")
    ///     .statement("S", ["i", "j"]).domain("0 < i < N and 0 < j < N").order(["i", "j"])
    ///     .writes("A[i*lda + j]").reads("A[(i - 1)*lda + j - 1]")
    ///     .build()?;
    /// let tiles = Steps::new().tile_by([("i", "B"), ("j", "B")]);
    /// assert!(program.prepare()?.checker().check(&tiles)?.is_known_legal());
    /// # Ok::<(), legality::Error>(())
    /// ```
    pub fn tile_by(self, sizes: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Steps {
        self.then(Step::TileBy(sizes.into_iter().map(|(name, size)| (name.into(), size.into())).collect()))
    }

    /// Adds a [`Step::Interchange`].
    pub fn interchange(self, loops: impl IntoIterator<Item = impl Into<String>>) -> Steps {
        self.then(Step::Interchange(strings(loops)))
    }

    /// Adds a [`Step::Skew`].
    pub fn skew(self, name: impl Into<String>, by: impl Into<String>, factor: i64) -> Steps {
        self.then(Step::Skew(name.into(), by.into(), factor))
    }

    /// Adds a [`Step::Shift`].
    pub fn shift(self, name: impl Into<String>, amount: i64) -> Steps {
        self.then(Step::Shift(name.into(), amount))
    }

    /// Adds a [`Step::Reverse`].
    pub fn reverse(self, name: impl Into<String>) -> Steps {
        self.then(Step::Reverse(name.into()))
    }

    /// Adds a [`Step::Fuse`].
    pub fn fuse(self, loops: impl IntoIterator<Item = impl Into<String>>) -> Steps {
        self.then(Step::Fuse(strings(loops)))
    }

    /// Adds a [`Step::Distribute`].
    pub fn distribute(self, name: impl Into<String>) -> Steps {
        self.then(Step::Distribute(name.into()))
    }

    /// Adds a [`Step::Parallel`].
    pub fn parallel(self, name: impl Into<String>) -> Steps {
        self.then(Step::Parallel(name.into()))
    }
}

impl Candidate for Steps {
    fn keys(&self, program: &Program) -> Result<Cow<'_, AffineSchedule>, Error> {
        Ok(Cow::Owned(Tree::after(self, program, None)?.schedule(program)))
    }

    fn keys_with(&self, program: &Program, solver: &mut Solver) -> Result<Cow<'_, AffineSchedule>, Error> {
        solver.question(|solver| Ok(Cow::Owned(Tree::after(self, program, Some(solver))?.schedule(program))))
    }
}

impl Steps {
    /// The loops around a statement after these steps, from the outermost.
    pub(crate) fn loop_names(&self, program: &Program, statement: usize) -> Vec<String> {
        Tree::after(self, program, None).map_or(Vec::new(), |tree| tree.loop_names(statement))
    }
}
