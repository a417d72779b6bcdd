//! The exhaustive reference checker: list every instance, and compare every conflicting pair.
//!
//! For `A[i] = A[i - 1]` with `1 <= i <= 3`, the element `A[1]` is touched by `i = 1` and `i = 2`, and
//! `A[2]` by `i = 2` and `i = 3`. Those two pairs are all that a schedule must keep in order. The solver
//! only supplies a box around each domain; everything else is evaluation.

use super::breach::breach;
use super::verdict::Verdict;
use super::witness::{Instance, values};
use crate::model::{Candidate, Error, Program, Site, Statement, resolve_with};
use omega::{Int, Optimum, Solver, Stop, System, Term, Var};
use rustc_hash::FxHashMap;

const MAX_POINTS: usize = 1_000_000;
const MAX_ACCESSES: usize = 4_000_000;
/// In the keys and the subscripts of all instances.
const MAX_NUMBERS: usize = 48_000_000;

/// The steps that it counts for to compare two instances.
const PAIR_STEPS: usize = 4;

struct Run {
    original: Vec<Int>,
    statement: usize,
    point: Vec<Int>,
    key: Vec<Int>,
}

/// The reads and the writes of one element so far, each with its reference.
type History<'a> = [Vec<(&'a Run, usize)>; 2];

/// See [`Checker::brute_force`](crate::Checker::brute_force).
pub(crate) fn brute_force(
    program: &Program,
    schedule: &dyn Candidate,
    params: &[Int],
    solver: &mut Solver,
) -> Result<Verdict, Error> {
    let schedule = match resolve_with(schedule, program, solver)? {
        Ok(schedule) => schedule,
        Err(stop) => return Ok(Verdict::Unknown(stop)),
    };
    if params.len() != program.params().len() || program.assumption().evaluate(params) != Some(true) {
        return Err(Error::invalid(
            "Params",
            "the exhaustive check needs a value for each, which the assumption allows",
        ));
    }
    let no_value = |cause: &str| Error::invalid("Program", cause);
    solver.question(|solver| {
        let (mut runs, mut points, mut accesses, mut numbers) = (Vec::new(), 0, 0, 0);
        for (statement, it) in program.statements().iter().enumerate() {
            let ranges = match bounding_box(solver, it, params) {
                Ok(ranges) => ranges,
                Err(stop) => return Ok(Verdict::Unknown(stop)),
            };
            let volume = ranges.iter().fold(1_usize, |volume, (_, count)| volume.saturating_mul(*count));
            points = volume.saturating_add(points);
            Error::at_most(MAX_POINTS, "iterations for the exhaustive check", points)?;
            accesses += volume * it.references.len();
            Error::at_most(MAX_ACCESSES, "accesses for the exhaustive check", accesses)?;
            let subscripts = it.references.iter().map(|access| access.subscripts.len()).sum::<usize>();
            numbers += volume * (program.depth() + schedule.depth() + subscripts);
            Error::at_most(MAX_NUMBERS, "numbers in the keys and subscripts of the exhaustive check", numbers)?;
            let work = it.domain.size() + it.order.iter().chain(schedule.key(statement)).map(Term::size).sum::<usize>();
            for mut rank in 0..volume {
                if let Err(stop) = solver.spend(work) {
                    return Ok(Verdict::Unknown(stop));
                }
                let mut point = params.to_vec();
                for (first, count) in &ranges {
                    point.push(first + Int::from(rank % count));
                    rank /= count;
                }
                if it.domain.evaluate(&point) == Some(true) {
                    let original = values(&it.order, &point, program.depth()).map_err(no_value)?;
                    let key = values(schedule.key(statement), &point, schedule.depth()).map_err(no_value)?;
                    runs.push(Run { original, statement, point, key });
                }
            }
        }
        runs.sort_by(|a, b| (&a.original, a.statement).cmp(&(&b.original, b.statement)));

        let mut touched: FxHashMap<(&str, Vec<Int>), History> = FxHashMap::default();
        for later in &runs {
            for (reference, access) in program.statements()[later.statement].references.iter().enumerate() {
                if let Err(stop) = solver.spend(access.subscripts.iter().map(Term::size).sum()) {
                    return Ok(Verdict::Unknown(stop));
                }
                let element = values(&access.subscripts, &later.point, 0).map_err(no_value)?;
                let history = touched.entry((&access.array, element)).or_default();
                for (earlier, first) in history[usize::from(!access.is_write)..].iter().flatten() {
                    if let Err(stop) = solver.spend(PAIR_STEPS) {
                        return Ok(Verdict::Unknown(stop));
                    }
                    let places = [earlier.statement, later.statement];
                    if !std::ptr::eq(*earlier, later)
                        && !program.statements()[earlier.statement].references[*first].commutes_with(access)
                        && breach(&schedule, places, [&earlier.key, &later.key]).is_some()
                    {
                        let [src, dst] = [(*earlier, *first), (later, reference)].map(|(run, reference)| Instance {
                            site: Site { statement: run.statement, reference },
                            iter: run.point[params.len()..].to_vec(),
                        });
                        let witness = program.witness(&schedule, params, src, dst).map_err(|_| Stop::Unverified);
                        return Ok(witness.map(Some).into());
                    }
                }
                history[usize::from(access.is_write)].push((later, reference));
            }
        }
        Ok(Verdict::Legal)
    })
}

/// Each counter's least value, and how many values it spans.
fn bounding_box(solver: &mut Solver, statement: &Statement, params: &[Int]) -> Result<Vec<(Int, usize)>, Stop> {
    let mut system = System::new();
    system.require(statement.domain.clone());
    for (at, value) in params.iter().enumerate() {
        system.require(Var::at(at).equals(value));
    }
    let range = |counter: Var| match (solver.minimize(&system, counter), solver.maximize(&system, counter)) {
        (Optimum::Unknown(stop), _) | (_, Optimum::Unknown(stop)) => Err(stop),
        (Optimum::Attained(first, _), Optimum::Attained(last, _)) => {
            let count = (last - &first + 1).to_i64().and_then(|count| count.try_into().ok());
            Ok((first, count.unwrap_or(usize::MAX)))
        }
        (Optimum::Unsat, _) => Ok((Int::ZERO, 0)),
        _ => Ok((Int::ZERO, usize::MAX)),
    };
    (params.len()..).take(statement.iters.len()).map(Var::at).map(range).collect()
}
