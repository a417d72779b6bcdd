//! Certificates of legality: a proof of emptiness for every [`Disjunct`].
//!
//! If `A[2i]` and `A[2i + 1]` never meet, one proof covers that dependence and all its breaches. Otherwise
//! each breach has its own. A disjunct with a choice, such as `i != j`, may need a proof for each case.
//! [`Prepared::verify`] lists and lowers the disjuncts afresh, and never calls the solver or the screen.

use crate::lower::Lowering;
use crate::order::resolve;
use crate::{AffineSchedule, Candidate, Checker, Disjunct, Error, Prepared, Program, Rejection, Verdict};
use omega::{Outcome, Proof, Solver, Stop};
use rustc_hash::FxHashMap;
use std::borrow::BorrowMut;

/// How deep the cases of one disjunct may nest.
const MAX_CASES: usize = 256;

/// A proof that one case of a disjunct is empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refutation {
    /// The disjunct.
    pub disjunct: Disjunct,
    /// The splits that lead to the case: which disjunction of the lowered system, and which of its parts.
    pub cases: Vec<(usize, usize)>,
    /// The proof, over the rows of that case.
    pub proof: Proof,
}

/// Proofs that together show a schedule to be legal. [`Prepared::verify`] checks them.
pub type Certificate = Vec<Refutation>;

/// A verdict with its certificate. See [`Checker::prove`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Certified {
    /// The verdict. A witness is its own certificate.
    pub verdict: Verdict,
    /// For a legal verdict, proofs that have been verified.
    pub certificate: Option<Certificate>,
}

impl<S: BorrowMut<Solver>> Checker<'_, S> {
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
        let prepared = self.prepared;
        let schedule = resolve(schedule, &prepared.program)?;
        let certified = self.ask(|search| {
            if let Some(witness) = search.first_witness(&schedule)? {
                return Ok(Certified { verdict: Verdict::Illegal(witness.into()), certificate: None });
            }
            let certificate = certify(&prepared.program, &schedule, search.lowering, search.solver)?;
            prepared.verify(&*schedule, &certificate).map_err(|_| Stop::Unverified)?;
            Ok(Certified { verdict: Verdict::Legal, certificate: Some(certificate) })
        });
        Ok(certified.unwrap_or_else(|stop| Certified { verdict: Verdict::Unknown(stop), certificate: None }))
    }
}

fn certify(
    program: &Program,
    schedule: &AffineSchedule,
    lowering: &mut Lowering,
    solver: &mut Solver,
) -> Result<Certificate, Stop> {
    let mut certificate = Vec::new();
    let mut refuted = |disjunct: Disjunct| {
        disjunct.lower(program, schedule, lowering);
        let before = certificate.len();
        let is_empty = refute(lowering, solver, disjunct, &mut Vec::new(), &mut certificate)?;
        if !is_empty {
            certificate.truncate(before);
        }
        Ok(is_empty)
    };
    for dependence in Disjunct::dependences(program) {
        if dependence.breaches(schedule).next().is_some() && !refuted(dependence)? {
            for disjunct in dependence.breaches(schedule) {
                if !refuted(disjunct)? {
                    return Err(Stop::Unverified);
                }
            }
        }
    }
    Ok(certificate)
}

/// Adds proofs for all cases of what is lowered, or returns `false` on finding a point.
fn refute(
    lowering: &mut Lowering,
    solver: &mut Solver,
    disjunct: Disjunct,
    path: &mut Vec<(usize, usize)>,
    proofs: &mut Certificate,
) -> Result<bool, Stop> {
    let answer = solver.prove(&lowering.system);
    let model = match (answer.outcome(), answer.proof()) {
        (_, Some(proof)) => {
            proofs.push(Refutation { disjunct, cases: path.clone(), proof: proof.clone() });
            return Ok(true);
        }
        (Outcome::Sat(model), _) if path.len() < MAX_CASES => model,
        (Outcome::Unknown(stop), _) => return Err(*stop),
        _ => return Err(Stop::Depth),
    };
    let Some(choice) = lowering.broken_choice(model)? else { return Ok(false) };
    for (number, case) in lowering.cases(choice).ok_or(Stop::Unverified)?.iter().enumerate() {
        path.push((choice, number));
        if !lowering.within(case, |inner| refute(inner, solver, disjunct, path, proofs))? {
            return Ok(false);
        }
        path.pop();
    }
    Ok(true)
}

impl Prepared {
    /// Checks that the proofs leave no way for the schedule to be illegal.
    pub fn verify(&self, schedule: &impl Candidate, certificate: &[Refutation]) -> Result<(), Rejection> {
        let (program, schedule) = (&self.program, resolve(schedule, &self.program)?);
        let mut proofs: FxHashMap<Disjunct, Vec<&Refutation>> = FxHashMap::default();
        for refutation in certificate {
            proofs.entry(refutation.disjunct).or_default().push(refutation);
        }
        let mut lowering = Lowering::default();
        let mut check = |disjunct: Disjunct| {
            disjunct.lower(program, &schedule, &mut lowering);
            check_cases(&mut lowering, disjunct, proofs.get(&disjunct).map_or(&[], Vec::as_slice), 0)
        };
        for dependence in Disjunct::dependences(program) {
            if proofs.contains_key(&dependence) {
                check(dependence)?;
            } else {
                dependence.breaches(&schedule).try_for_each(&mut check)?;
            }
        }
        Ok(())
    }
}

/// Checks proofs whose first `depth` splits have been made.
fn check_cases(
    lowering: &mut Lowering,
    disjunct: Disjunct,
    proofs: &[&Refutation],
    depth: usize,
) -> Result<(), Rejection> {
    let first = proofs.first().filter(|_| depth <= MAX_CASES).ok_or(Rejection::Uncovered(disjunct))?;
    let Some(&(choice, _)) = first.cases.get(depth) else {
        return first.proof.check(&lowering.system).map_err(|error| Rejection::Proof(disjunct, error));
    };
    let cases = lowering.cases(choice).ok_or(Rejection::Uncovered(disjunct))?;
    for (number, case) in cases.iter().enumerate() {
        let proofs: Vec<_> =
            proofs.iter().copied().filter(|proof| proof.cases.get(depth) == Some(&(choice, number))).collect();
        lowering.within(case, |inner| check_cases(inner, disjunct, &proofs, depth + 1))?;
    }
    Ok(())
}
