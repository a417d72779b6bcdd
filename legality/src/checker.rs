//! One thread's way to ask about schedules of a prepared program.

use crate::lower::Lowering;
use crate::order::resolve;
use crate::search::{Sample, Search};
use crate::{Candidate, Error, Prepared, Witness};
use omega::{Solver, Stop};
use std::borrow::BorrowMut;

/// Whether a schedule keeps every dependence, for all values of the parameters.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub enum Verdict {
    /// It does.
    Legal,
    /// It breaks this one.
    Illegal(Box<Witness>),
    /// A limit ended the search.
    Unknown(Stop),
}

impl Verdict {
    /// True only for [`Verdict::Legal`]. Undecided is not legal.
    pub fn is_known_legal(&self) -> bool {
        matches!(self, Verdict::Legal)
    }

    /// The witness of an illegal schedule.
    pub fn witness(&self) -> Option<&Witness> {
        if let Verdict::Illegal(witness) = self { Some(witness) } else { None }
    }
}

impl From<Result<Option<Witness>, Stop>> for Verdict {
    fn from(found: Result<Option<Witness>, Stop>) -> Verdict {
        match found {
            Ok(None) => Verdict::Legal,
            Ok(Some(witness)) => Verdict::Illegal(witness.into()),
            Err(stop) => Verdict::Unknown(stop),
        }
    }
}

/// Checks schedules of one [`Prepared`] program. It holds a solver, scratch memory and recent witnesses.
/// What it has learnt changes its speed and which witness it names, never a decided verdict.
///
/// The solver's limits apply to each call.
#[derive(Debug)]
pub struct Checker<'a, S = Solver> {
    pub(crate) prepared: &'a Prepared,
    pub(crate) solver: S,
    lowering: Lowering,
    samples: Vec<Sample>,
}

impl<'a, S: BorrowMut<Solver>> Checker<'a, S> {
    pub(crate) fn new(prepared: &'a Prepared, solver: S) -> Self {
        Checker { prepared, solver, lowering: Lowering::default(), samples: Vec::new() }
    }

    /// Whether the schedule is legal.
    pub fn check(&mut self, schedule: &impl Candidate) -> Result<Verdict, Error> {
        let schedule = resolve(schedule, &self.prepared.program)?;
        Ok(self.ask(|search| search.first_witness(&schedule)).into())
    }

    /// One witness for each ordered pair of references that the schedule breaks; none if it is legal.
    pub fn witnesses(&mut self, schedule: &impl Candidate) -> Result<Result<Vec<Witness>, Stop>, Error> {
        let schedule = resolve(schedule, &self.prepared.program)?;
        Ok(self.ask(|search| search.all_witnesses(&schedule)))
    }

    /// Runs `work` under one allowance of steps and time.
    pub(crate) fn ask<T>(&mut self, work: impl FnOnce(&mut Search) -> Result<T, Stop>) -> Result<T, Stop> {
        let Checker { prepared, solver, lowering, samples } = self;
        if let Some(stop) = prepared.doubt {
            return Err(stop);
        }
        solver.borrow_mut().question(|solver| work(&mut Search { prepared, solver, lowering, samples }))
    }
}
