//! Certificates of legality: a proof of emptiness for every [`Disjunct`].
//!
//! If `A[2i]` and `A[2i + 1]` never meet, one proof covers that dependence and all its breaches. Otherwise
//! each breach has its own. A disjunct with a choice, such as `i != j`, may need a proof for each case.
//! [`verify`] lists and lowers the disjuncts afresh, and never searches.

use super::disjunct::Disjunct;
use super::lower::Lowered;
use super::rejection::Rejection;
use super::verdict::Verdict;
use crate::model::{AffineSchedule, Candidate, Error, Program, resolve, resolve_with};
use omega::{Evidence, Outcome, Proof, ProofError, Solver, Stop, System};
use rustc_hash::FxHashMap;

/// How deep the cases of one disjunct may nest.
const MAX_CASES: usize = 256;

/// A proof that one case of a disjunct is empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refutation {
    /// The disjunct.
    pub disjunct: Disjunct,
    /// The splits that lead to the case: which disjunction of the lowered system, and which of its parts.
    pub cases: Vec<(usize, usize)>,
    /// The proof, over the rows of that case. Where products matter, it holds a [certificate](Proof::certificate).
    pub proof: Proof,
}

/// Proofs that together show a schedule to be legal. [`Prepared::verify`](crate::Prepared::verify) checks them.
pub type Certificate = Vec<Refutation>;

/// A verdict with its certificate. See [`Checker::prove`](crate::Checker::prove).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Certified {
    /// The verdict. A witness is its own certificate.
    pub verdict: Verdict,
    /// For a legal verdict, proofs that have been verified.
    pub certificate: Option<Certificate>,
}

/// Proofs for a schedule that is known to be legal. They have passed [`verify`].
pub(crate) fn prove(program: &Program, schedule: &AffineSchedule, solver: &mut Solver) -> Result<Certificate, Stop> {
    let mut lowered = Lowered::default();
    let mut certificate = Vec::new();
    let mut refuted = |disjunct: Disjunct| {
        lowered.load(program, schedule, disjunct);
        let before = certificate.len();
        let is_empty = refute(&mut lowered, solver, disjunct, &mut Vec::new(), &mut certificate);
        if is_empty != Ok(true) {
            certificate.truncate(before);
        }
        is_empty
    };
    for dependence in Disjunct::dependences(program) {
        // A dependence that may or may not be empty is no harm, if its breaches are.
        let is_settled = |stop: Stop| if stop == Stop::Product { Ok(false) } else { Err(stop) };
        if dependence.breaches(schedule).next().is_some() && !refuted(dependence).or_else(is_settled)? {
            for disjunct in dependence.breaches(schedule) {
                if !refuted(disjunct)? {
                    return Err(Stop::Unverified);
                }
            }
        }
    }
    match verify(program, schedule, &certificate, solver) {
        Ok(()) => Ok(certificate),
        Err(Rejection::Input(Error::Stopped(stop))) => Err(stop),
        Err(_) => Err(Stop::Unverified),
    }
}

/// Adds proofs for all cases of what is lowered, or returns `false` on finding a point.
fn refute(
    lowered: &mut Lowered,
    solver: &mut Solver,
    disjunct: Disjunct,
    path: &mut Vec<(usize, usize)>,
    proofs: &mut Certificate,
) -> Result<bool, Stop> {
    let answer = solver.prove(lowered.rows());
    let model = match (answer.outcome(), answer.proof()) {
        (_, Some(proof)) => {
            proofs.push(Refutation { disjunct, cases: path.clone(), proof: proof.clone() });
            return Ok(true);
        }
        (Outcome::Unsat, None) => {
            let proof = match solver.certify(lowered.rows()) {
                Evidence::Unsat(certificate) => certificate.into(),
                Evidence::Unknown(stop) => return Err(stop),
                _ => return Err(Stop::Unverified),
            };
            proofs.push(Refutation { disjunct, cases: path.clone(), proof });
            return Ok(true);
        }
        (Outcome::Sat(model), _) if path.len() < MAX_CASES => model,
        (Outcome::Unknown(stop), _) => return Err(*stop),
        _ => return Err(Stop::Depth),
    };
    let Some(choice) = lowered.broken_choice(model)? else { return Ok(false) };
    for (number, case) in lowered.cases(choice).ok_or(Stop::Unverified)?.iter().enumerate() {
        path.push((choice, number));
        if !lowered.within(case, |inner| refute(inner, solver, disjunct, path, proofs))? {
            return Ok(false);
        }
        path.pop();
    }
    Ok(true)
}

/// See [`Prepared::verify`](crate::Prepared::verify). The solver only lends its limits.
pub(crate) fn verify(
    program: &Program,
    schedule: &dyn Candidate,
    certificate: &[Refutation],
    solver: &mut Solver,
) -> Result<(), Rejection> {
    let mut proofs: FxHashMap<Disjunct, Vec<&Refutation>> = FxHashMap::default();
    for refutation in certificate {
        proofs.entry(refutation.disjunct).or_default().push(refutation);
    }
    solver.question(|solver| {
        let schedule = resolve_with(schedule, program, solver)?.map_err(Error::Stopped)?;
        let mut lowered = Lowered::default();
        let mut check = |disjunct: Disjunct, solver: &mut Solver| {
            lowered.load(program, &schedule, disjunct);
            check_cases(&mut lowered, disjunct, proofs.get(&disjunct).map_or(&[], Vec::as_slice), 0, solver)
        };
        for dependence in Disjunct::dependences(program) {
            solver.spend(1).map_err(Error::Stopped)?;
            if proofs.contains_key(&dependence) {
                check(dependence, solver)?;
            } else {
                dependence.breaches(&schedule).try_for_each(|breach| check(breach, solver))?;
            }
        }
        Ok(())
    })
}

/// Checks proofs whose first `depth` splits have been made.
fn check_cases(
    lowered: &mut Lowered,
    disjunct: Disjunct,
    proofs: &[&Refutation],
    depth: usize,
    solver: &mut Solver,
) -> Result<(), Rejection> {
    let first = proofs.first().filter(|_| depth <= MAX_CASES).ok_or(Rejection::Uncovered(disjunct))?;
    solver.spend(lowered.rows().var_count() + proofs.len()).map_err(Error::Stopped)?;
    let Some(&(choice, _)) = first.cases.get(depth) else {
        return first.proof.check_with(lowered.rows(), solver).map_err(|error| match error {
            ProofError::Stopped(stop) => Error::Stopped(stop).into(),
            error => Rejection::Proof(disjunct, error),
        });
    };
    let cases = lowered.cases(choice).ok_or(Rejection::Uncovered(disjunct))?;
    for (number, case) in cases.iter().enumerate() {
        let proofs: Vec<_> =
            proofs.iter().copied().filter(|proof| proof.cases.get(depth) == Some(&(choice, number))).collect();
        lowered.within(case, |inner| check_cases(inner, disjunct, &proofs, depth + 1, solver))?;
    }
    Ok(())
}

/// See [`Prepared::disjuncts`](crate::Prepared::disjuncts).
pub(crate) fn disjuncts(
    program: &Program,
    schedule: &dyn Candidate,
) -> Result<impl Iterator<Item = (Disjunct, System)>, Error> {
    let schedule = resolve(schedule, program)?;
    let (listed, mut lowered) = (schedule.clone(), Lowered::default());
    let disjuncts = Disjunct::dependences(program).flat_map(move |it| it.breaches(&listed).collect::<Vec<_>>());
    Ok(disjuncts.map(move |disjunct| {
        lowered.load(program, &schedule, disjunct);
        (disjunct, named(program, disjunct, &lowered.whole()))
    }))
}

/// The system of a disjunct, with a name for each variable.
fn named(program: &Program, disjunct: Disjunct, lowered: &System) -> System {
    let mut system = System::new();
    let targets = program.statements()[disjunct.dst.statement].iters.iter().map(|name| format!("{name}'"));
    let names = program.names(disjunct.src.statement).into_iter().map(String::from).chain(targets);
    for mut name in names.chain((0..).map(|k| format!("q{k}"))).take(lowered.var_count()) {
        while system.names().contains(&name) {
            name.push('\'');
        }
        system.var(name);
    }
    system.require(lowered.formula());
    system
}
