//! `solve` on JSON and on isl sets.

use super::find::{Found, Wanted, find};
use crate::error::Error;
use crate::json::{self, Name, Number, Word};
use crate::options::{Notation, Options};
use crate::problem::set::{Set, note_unread, read_isl};
use crate::problem::system::{Problem, Split};
use crate::report::{Report, Status};
use crate::result::answer::{Answer, Satisfiable};
use crate::stats::{Stats, timed};
use crate::worker::{Unanswered, Worker};
use anyhow::Result;
use omega::{Model, Outcome, Solver, Stop, System, Var};

/// Whether a system has an integer point.
///
/// An SMT-LIB script is taken as one system: what it asks at its first check. A [`Dialogue`](crate::Dialogue) runs its commands.
pub fn solve(problem: &str, notation: Notation, worker: &mut Worker) -> Result<Report, Error> {
    worker.limited(&[(problem, notation)], Unanswered("Status", Some("unknown")), |worker| {
        let mut report = Report::default();
        match notation {
            Notation::Json => solve_json(problem, worker, &mut report),
            Notation::Isl => {
                let set = read_isl(problem, &mut worker.solver)?;
                let shown =
                    |model: &_, solver: &mut _| Ok([set.params(), set.dimensions_with(model, solver)?].concat());
                solve_set(set.system(), shown, worker, &mut report)
            }
            Notation::Smt2 => {
                let set = Set::parse(problem, notation, &mut worker.solver)?;
                note_unread(problem, notation, &mut report);
                solve_set(&set.system, |_, _| Ok(set.named().map(|(var, _)| var).collect()), worker, &mut report)
            }
        }
        .map(|()| report)
    })
}

/// Reports on a system whose model shows only some of its variables.
fn solve_set(
    system: &System,
    shown: impl Fn(&Model, &mut Solver) -> Result<Vec<Var>, Stop>,
    worker: &mut Worker,
    report: &mut Report,
) -> Result<()> {
    let Worker { options, solver, .. } = worker;
    let (found, stats) = timed(options, solver, |solver| find(solver, system, None, Wanted::of(options, false)));
    let model = match &found.outcome {
        Outcome::Sat(model) => {
            let shown = solver.question(|solver| shown(model, solver)).map_err(omega::Error::Stopped)?;
            Some(shown.iter().map(|var| (&system.names()[var.index()], Number(model[*var].clone()))).collect())
        }
        Outcome::Unsat | Outcome::Unknown(_) => None,
    };
    let answer = Answer { model, stats, ..found.answer(options, solver, system, Vec::new())? };
    report.raise(if answer.status == Satisfiable::Unknown { Status::Undecided } else { Status::Fine });
    if !options.wants_text() {
        return report.json(&answer);
    }
    explain(&None, &answer, system, &[], report);
    Ok(())
}

fn solve_json(text: &str, worker: &mut Worker, report: &mut Report) -> Result<()> {
    let Worker { options, solver, .. } = worker;
    let Some(split) = Split::read(text) else {
        return conclude(Problem::new(json::parse(text)?)?, None, worker, report);
    };
    let is_plain = !(options.proof || needs_names(options));
    let (outcome, stats) = timed(options, solver, |solver| {
        let [eq, ge] = is_plain.then(|| split.matrices())??;
        solver.solve_dense(split.file.vars.len(), eq, ge).ok()
    });
    match outcome.map(Found::from) {
        Some(found) => conclude(Problem::new(split.file)?, Some((found, stats)), worker, report),
        None => conclude(Problem::new(split.joined())?, None, worker, report),
    }
}

fn needs_names(options: &Options) -> bool {
    options.wants_text() || log::log_enabled!(target: "omega", log::Level::Debug)
}

/// Reports on the problem, and first solves it if its matrices alone did not.
fn conclude(
    mut problem: Problem,
    found: Option<(Found, Option<Stats>)>,
    Worker { options, solver, system }: &mut Worker,
    report: &mut Report,
) -> Result<()> {
    let (found, stats) = match found {
        Some((found, stats)) => (Ok(found), stats),
        None => timed(options, solver, |solver| {
            problem.lower(system, needs_names(options))?;
            anyhow::Ok(find(solver, system, problem.objective.as_ref(), Wanted::of(options, problem.is_bare())))
        }),
    };
    let mut answer = found?.answer(options, solver, system, std::mem::take(&mut problem.file.vars))?;
    answer.stats = stats;
    report.raise(if answer.status == Satisfiable::Unknown { Status::Undecided } else { Status::Fine });
    if options.wants_text() {
        explain(&problem.file.name, &answer, system, &problem.origins(), report);
        return Ok(());
    }
    report.json(&Answer { name: problem.file.name, ..answer })
}

fn explain(name: &Option<Name>, answer: &Answer, system: &System, origins: &[String], report: &mut Report) {
    let status = ["sat", "unsat", "unknown"][answer.status as usize];
    let reason = answer.reason.as_ref().map_or(String::new(), |reason| format!(": {reason}"));
    let clash = if answer.core.is_some() { ": no integer point satisfies these" } else { "" };
    report.line(format_args!("{}{status}{reason}{clash}", Name::prefix(name)));
    if let Some(best) = &answer.optimum {
        report.line(format_args!("  optimum: {}", best.get().trim_matches('"')));
    }
    for (name, value) in answer.model.iter().flat_map(|model| &model.0) {
        report.line(format_args!("  {name} = {}", value.0));
    }
    let rows: Vec<_> = system.rows().collect();
    for Word(row) in answer.core.iter().flatten() {
        let origin = origins.get(*row).map_or(String::new(), |origin| format!("{origin}: "));
        report.line(format_args!("  {origin}{}", rows[*row].named(system.names())));
    }
    if let Some(steps) = answer.proof.as_ref().map(Vec::len).or(answer.certificate.as_ref().map(|it| it.steps.len())) {
        report.line(format_args!("  the proof has {steps} steps; --format json shows them"));
    }
    if answer.ray.is_some() {
        report.line("  a ray shows that there is no optimum; --format json gives it");
    }
    if let Some(stats) = &answer.stats {
        report.line(stats);
    }
}
