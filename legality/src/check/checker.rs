//! One thread's way to ask about schedules of a prepared program.

use super::lower::Lowering;
use super::prepare::Prepared;
use super::search::{Memory, Search};
use crate::certify::{self, Certified, Refutation, Rejection, Verdict, Witness};
use crate::model::{AffineSchedule, Candidate, Error, resolve_with};
use omega::{Int, Solver, Stop};
use std::borrow::BorrowMut;

/// Checks schedules of one [`Prepared`] program. It holds a solver, scratch memory, the signs
/// of the key terms that it has met, and recent witnesses.
/// What it has learnt changes its speed and which witness it names, never a decided verdict.
///
/// The solver's limits apply to each call.
#[derive(Debug)]
pub struct Checker<'a, S = Solver> {
    prepared: &'a Prepared,
    solver: S,
    lowering: Lowering,
    memory: Memory,
}

/// A [`Verdict`] without its witness.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Legality {
    /// The schedule keeps every dependence.
    Legal,
    /// It breaks one, as plain evaluation has confirmed.
    Illegal,
    /// A limit ended the search.
    Unknown(Stop),
}

impl Prepared {
    /// A checker with the default limits.
    pub fn checker(&self) -> Checker<'_> {
        self.checker_with(Solver::default())
    }

    /// A checker that uses this solver, owned or borrowed, and so its limits.
    pub fn checker_with<S: BorrowMut<Solver>>(&self, solver: S) -> Checker<'_, S> {
        Checker { prepared: self, solver, lowering: Lowering::default(), memory: Memory::default() }
    }
}

impl<S: BorrowMut<Solver>> Checker<'_, S> {
    /// Whether the schedule is legal.
    pub fn check(&mut self, schedule: &impl Candidate) -> Result<Verdict, Error> {
        check(self.search(), schedule)
    }

    /// As [`Checker::check`], for a search that only sorts its candidates. No witness is built.
    ///
    /// ```
    /// use legality::{Access, Legality, Nest, Schedule};
    ///
    /// let prepared = Nest::new([0..=3, 0..=5]).access(Access::write("A").index([5, 1], 0)).program()?.prepare()?;
    /// let mut checker = prepared.checker();
    /// assert_eq!(checker.legality(&Schedule::tiled([2, 2]))?, Legality::Illegal);
    /// assert_eq!(checker.legality(&Schedule::tiled([1, 2]))?, Legality::Legal);
    /// # Ok::<(), legality::Error>(())
    /// ```
    pub fn legality(&mut self, schedule: &impl Candidate) -> Result<Legality, Error> {
        legality(self.search(), schedule)
    }

    /// One witness for each ordered pair of references that the schedule breaks; none if it is legal.
    pub fn witnesses(&mut self, schedule: &impl Candidate) -> Result<Result<Vec<Witness>, Stop>, Error> {
        witnesses(self.search(), schedule)
    }

    /// As [`Checker::check`], with proofs for a legal verdict.
    ///
    /// ```
    /// use legality::{Access, Nest, Schedule};
    ///
    /// let nest = Nest::new([1..=100]).access(Access::write("A").index([1], 0)).access(Access::read("A").index([1], -1));
    /// let prepared = nest.program()?.prepare()?;
    /// let certificate = prepared.checker().prove(&Schedule::tiled([4]))?.certificate.expect("it is legal");
    /// assert!(prepared.verify(&Schedule::tiled([4]), &certificate).is_ok());
    /// assert!(prepared.verify(&Schedule::new([4], [1, 0]), &certificate).is_err());
    /// # Ok::<(), legality::Error>(())
    /// ```
    pub fn prove(&mut self, schedule: &impl Candidate) -> Result<Certified, Error> {
        prove(self.search(), schedule)
    }

    /// As [`Prepared::verify`], under the solver's limits. Those give [`Error::Stopped`], in a [`Rejection::Input`].
    pub fn verify(&mut self, schedule: &impl Candidate, certificate: &[Refutation]) -> Result<(), Rejection> {
        certify::verify(self.prepared.without_ties()?, schedule, certificate, self.solver.borrow_mut())
    }

    /// The verdict at these values of the parameters, by trying every pair of instances.
    /// It refuses loops whose bounds span more than a million points.
    pub fn brute_force(&mut self, schedule: &impl Candidate, params: &[Int]) -> Result<Verdict, Error> {
        match self.prepared.doubt {
            Some(stop) => Ok(Verdict::Unknown(stop)),
            None => certify::brute_force(&self.prepared.program, schedule, params, self.solver.borrow_mut()),
        }
    }

    /// The product that left the latest verdict undecided with [`Stop::Product`], in the program's own names.
    pub fn open_product(&self) -> Option<&str> {
        self.memory.open_product.as_deref()
    }

    /// The checker without its type parameter. Each public method hands this to a plain function, so that the work is
    /// compiled once, here, and not in every crate that calls it.
    pub(crate) fn search(&mut self) -> Search<'_> {
        let Checker { prepared, solver, lowering, memory } = self;
        Search { prepared, solver: solver.borrow_mut(), lowering, memory }
    }
}

/// Finds the schedule's keys and asks about them, under one allowance.
fn ask<T>(
    Search { prepared, solver, lowering, memory }: Search,
    schedule: &dyn Candidate,
    work: impl FnOnce(&mut Search, &AffineSchedule) -> Result<T, Stop>,
) -> Result<Result<T, Stop>, Error> {
    memory.open_product = None;
    solver.question(|solver| {
        let keys = resolve_with(schedule, &prepared.program, solver)?;
        Ok(keys.and_then(|keys| Search { prepared, solver, lowering, memory }.ask(|search| work(search, &keys))))
    })
}

fn check(search: Search, schedule: &dyn Candidate) -> Result<Verdict, Error> {
    ask(search, schedule, |search, keys| search.first_witness(keys)).map(Into::into)
}

fn legality(search: Search, schedule: &dyn Candidate) -> Result<Legality, Error> {
    Ok(match ask(search, schedule, |search, keys| search.is_illegal(keys))? {
        Ok(false) => Legality::Legal,
        Ok(true) => Legality::Illegal,
        Err(stop) => Legality::Unknown(stop),
    })
}

fn witnesses(search: Search, schedule: &dyn Candidate) -> Result<Result<Vec<Witness>, Stop>, Error> {
    ask(search, schedule, |search, keys| search.all_witnesses(keys))
}

fn prove(search: Search, schedule: &dyn Candidate) -> Result<Certified, Error> {
    let program = &search.prepared.program;
    let answer = ask(search, schedule, |search, keys| match search.first_witness(keys)? {
        Some(witness) => Ok((Verdict::Illegal(witness.into()), None)),
        None => Ok((Verdict::Legal, Some(certify::prove(program, keys, search.solver)?))),
    })?;
    let (verdict, certificate) = answer.unwrap_or_else(|stop| (Verdict::Unknown(stop), None));
    Ok(Certified { verdict, certificate })
}
