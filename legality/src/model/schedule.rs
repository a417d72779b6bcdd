//! Schedules as keys: a vector of terms for each statement, and the positions that run in parallel.
//!
//! With the keys `(floor(i / 32), 0, i)` and `(floor(i / 32), 1)`, each block of 32 instances of the
//! first statement is followed by the second. Short keys are padded with zeros.

use super::error::Error;
use super::nest::Schedule;
use super::program::{Notation, Program, Visible};
use omega::{Solver, Stop, Term, Var};
use std::borrow::Cow;
use std::ops::Range;

/// The longest key.
const MAX_KEY: usize = 512;

/// The largest that a term or condition may be when written out.
const MAX_SIZE: usize = 1 << 20;

/// A new order for a [`Program`]: any quasi-affine key for each statement.
///
/// ```
/// use legality::{AffineSchedule, Program};
///
/// let program = Program::builder(["N"])
///     .statement("S", ["i", "j"]).domain("0 <= i < N and 0 <= j < N").order(["i", "j"])
///     .writes("A[i][j]").reads("A[i - 1][j]").reads("A[i][j - 1]")
///     .build()?;
/// let wavefront = AffineSchedule::new(&program).order("S", ["i + j", "j"])?.parallel([1]);
/// assert!(program.prepare()?.checker().check(&wavefront)?.is_known_legal());
/// # Ok::<(), legality::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AffineSchedule {
    program: Program,
    pub(crate) keys: Vec<Option<Vec<Term>>>,
    /// Empty, or a list for each statement.
    pub(crate) parallel: Vec<Vec<usize>>,
    /// For a schedule in isl's terms, the positions that it gave. The others only express what isl means by them.
    pub(crate) time: Option<Range<usize>>,
}

impl AffineSchedule {
    /// A schedule that still needs an [order](Self::order) for every statement.
    pub fn new(program: &Program) -> AffineSchedule {
        AffineSchedule { keys: vec![None; program.statements().len()], ..AffineSchedule::of(program, []) }
    }

    /// The program's own order.
    pub fn original(program: &Program) -> AffineSchedule {
        AffineSchedule::of(program, program.statements().iter().map(|statement| statement.order.clone()))
    }

    pub(crate) fn of(program: &Program, keys: impl IntoIterator<Item = Vec<Term>>) -> AffineSchedule {
        AffineSchedule {
            program: program.clone(),
            keys: keys.into_iter().map(Some).collect(),
            parallel: Vec::new(),
            time: None,
        }
    }

    /// Sets a statement's key, over the parameters and that statement's counters.
    pub fn order(mut self, statement: &str, key: impl IntoIterator<Item = impl Notation<Term>>) -> Result<Self, Error> {
        let at = self.program.find(statement)?;
        let names = Visible(self.program.params(), &self.program.statements()[at].iters);
        let read = |(position, term): (usize, _)| {
            Notation::read(term, names)
                .map_err(|error| Error::Notation { place: format!("Schedule.Order.{statement}[{position}]"), error })
        };
        self.keys[at] = Some(key.into_iter().enumerate().map(read).collect::<Result<_, _>>()?);
        Ok(self)
    }

    /// Runs these positions of every key in parallel, counted from 0.
    pub fn parallel(self, positions: impl IntoIterator<Item = usize>) -> Self {
        self.parallel_everywhere(&Vec::from_iter(positions))
    }

    fn parallel_everywhere(mut self, positions: &[usize]) -> Self {
        if !positions.is_empty() {
            self.parallel.resize(self.keys.len(), Vec::new());
            for list in &mut self.parallel {
                list.extend(positions);
            }
        }
        self
    }

    /// Marks positions of one statement's key. A position is parallel for two statements that both mark it.
    pub fn parallel_in(mut self, statement: &str, positions: impl IntoIterator<Item = usize>) -> Result<Self, Error> {
        self.parallel.resize(self.keys.len(), Vec::new());
        self.parallel[self.program.find(statement)?].extend(positions);
        Ok(self)
    }

    /// The key of the statement at this position in the program.
    #[inline]
    pub fn key(&self, statement: usize) -> &[Term] {
        self.keys.get(statement).and_then(Option::as_deref).unwrap_or(&[])
    }

    /// The positions that the statement marks as parallel.
    #[inline]
    pub fn parallel_positions(&self, statement: usize) -> &[usize] {
        self.parallel.get(statement).map_or(&[], Vec::as_slice)
    }

    #[inline(always)]
    #[expect(clippy::manual_contains, reason = "`contains` is tuned for long lists, and these have a position or two")]
    pub(crate) fn is_parallel(&self, src: usize, dst: usize, position: usize) -> bool {
        [src, dst]
            .into_iter()
            .all(|statement| self.parallel_positions(statement).iter().any(|marked| *marked == position))
    }

    /// The length to which the keys are padded.
    pub(crate) fn depth(&self) -> usize {
        self.keys.iter().flatten().map(Vec::len).max().unwrap_or(0)
    }

    fn validate(&self, program: &Program) -> Result<(), Error> {
        let (ours, theirs) = (self.program.statements(), program.statements());
        let alike = || {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| a.name == b.name && a.iters == b.iters)
        };
        if !(std::ptr::eq(ours, theirs) || (self.program.params() == program.params() && alike())) {
            return Err(Error::invalid("Schedule", "it was made for another program"));
        }
        let depth = self.depth();
        for (statement, key) in theirs.iter().zip(&self.keys) {
            let missing = || match program.require_no_parts() {
                Err(error) if statement.whole.is_some() => error,
                _ => Error::invalid("Schedule.Order", format!("statement `{}` has no order", statement.name)),
            };
            let place = || format!("Schedule.Order.{}", statement.name);
            validate_key(key.as_ref().ok_or_else(missing)?, program.params().len() + statement.iters.len(), place)?;
        }
        match self.parallel.iter().flatten().find(|position| **position >= depth) {
            Some(position) => {
                let cause = format!("there is no position {position}: the longest order has {depth}, counted from 0");
                Err(Error::invalid("Schedule.Parallel", cause))
            }
            None => Ok(()),
        }
    }
}

/// Checks that terms use only the first `vars` variables, and are within the limits on size.
#[inline]
pub(crate) fn validate_key(key: &[Term], vars: usize, place: impl Fn() -> String) -> Result<(), Error> {
    validate_length(key.len())?;
    let (needed, size) =
        key.iter().fold((0, 0), |(needed, size), term| (term.var_count().max(needed), term.size().max(size)));
    if needed <= vars && size <= MAX_SIZE { Ok(()) } else { validate_extent(needed <= vars, size, place) }
}

#[inline]
pub(crate) fn validate_length(terms: usize) -> Result<(), Error> {
    Error::at_most(MAX_KEY, "terms in an order or a list of subscripts", terms)
}

#[inline]
pub(crate) fn validate_extent(in_scope: bool, size: usize, place: impl Fn() -> String) -> Result<(), Error> {
    if !in_scope {
        return Err(Error::invalid(place(), "it uses a variable that is neither a parameter nor a counter there"));
    }
    Error::at_most(MAX_SIZE, "parts in one expression", size)
}

/// A schedule of any form: a [`Schedule`] for a nest, an [`AffineSchedule`], or [`Steps`](crate::Steps).
pub trait Candidate {
    /// The keys that it gives to the program's statements.
    fn keys(&self, program: &Program) -> Result<Cow<'_, AffineSchedule>, Error>;

    /// The same, for a form that takes work to turn into keys. At one of the solver's limits it gives [`Error::Stopped`].
    fn keys_with(&self, program: &Program, _solver: &mut Solver) -> Result<Cow<'_, AffineSchedule>, Error> {
        self.keys(program)
    }
}

impl Candidate for AffineSchedule {
    fn keys(&self, _: &Program) -> Result<Cow<'_, AffineSchedule>, Error> {
        Ok(Cow::Borrowed(self))
    }
}

impl Candidate for Schedule {
    fn keys(&self, program: &Program) -> Result<Cow<'_, AffineSchedule>, Error> {
        let [statement] = program.statements() else {
            return Err(Error::invalid("Schedule", "`Sizes` and `Perm` suit only a nest or a single statement"));
        };
        Ok(Cow::Owned(AffineSchedule::of(program, [self.terms(program.params().len(), statement.iters.len())?])))
    }
}

impl<T: Candidate + ?Sized> Candidate for &T {
    fn keys(&self, program: &Program) -> Result<Cow<'_, AffineSchedule>, Error> {
        (**self).keys(program)
    }

    fn keys_with(&self, program: &Program, solver: &mut Solver) -> Result<Cow<'_, AffineSchedule>, Error> {
        (**self).keys_with(program, solver)
    }
}

/// The candidate's keys, known to fit the program.
pub(crate) fn resolve<'a>(candidate: &'a dyn Candidate, program: &Program) -> Result<Cow<'a, AffineSchedule>, Error> {
    let schedule = candidate.keys(program)?;
    schedule.validate(program).map(|()| schedule)
}

/// As [`resolve`], under a solver's limits. Reaching one is no error.
pub(crate) fn resolve_with<'a>(
    candidate: &'a dyn Candidate,
    program: &Program,
    solver: &mut Solver,
) -> Result<Result<Cow<'a, AffineSchedule>, Stop>, Error> {
    match candidate.keys_with(program, solver) {
        Ok(schedule) => schedule.validate(program).map(|()| Ok(schedule)),
        Err(Error::Stopped(stop)) => Ok(Err(stop)),
        Err(error) => Err(error),
    }
}

/// A substitution that moves the variables from `first` on by so many places, as for a second instance of a statement.
pub(crate) fn moved_from(first: usize, by: usize) -> impl Fn(Var) -> Term + Copy {
    move |var| Var::at(var.index() + if var.index() < first { 0 } else { by }).into()
}

/// A position of a key that is padded with zeros.
#[inline]
pub(crate) fn padded(key: &[Term], position: usize) -> &Term {
    key.get(position).unwrap_or(const { &Term::ZERO })
}
