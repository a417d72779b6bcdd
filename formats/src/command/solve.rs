//! `solve` on JSON and on isl sets.

use crate::error::{Error, refusing};
use crate::json::{self, Name, Number, Word};
use crate::options::{Notation, Options};
use crate::problem::set::Set;
use crate::problem::system::{Objective, Problem, Split};
use crate::report::{Report, Status};
use crate::result::answer::{Answer, ProofStepFile, Satisfiable};
use crate::stats::{Stats, timed};
use crate::worker::Worker;
use anyhow::Result;
use omega::{Int, IslSet, Model, Optimum, Outcome, Proof, Solver, System, Var};
use serde_json::value::to_raw_value;

/// Whether a system has an integer point.
///
/// An SMT-LIB script is taken as one system, of all its assertions. A [`Dialogue`](crate::Dialogue) runs its commands.
pub fn solve(problem: &str, notation: Notation, worker: &mut Worker) -> Result<Report, Error> {
    let mut report = Report::default();
    refusing(|| match notation {
        Notation::Json => solve_json(problem, worker, &mut report),
        Notation::Isl => {
            let set = IslSet::parse(problem)?;
            solve_set(set.system(), |model| [set.params(), set.dimensions(model)].concat(), worker, &mut report)
        }
        Notation::Smt2 => {
            let set = Set::parse(problem, notation)?;
            solve_set(&set.system, |_| set.named().map(|(var, _)| var).collect(), worker, &mut report)
        }
    })
    .map(|()| report)
}

/// Reports on a system whose model shows only some of its variables.
fn solve_set(
    system: &System,
    shown: impl Fn(&Model) -> Vec<Var>,
    worker: &mut Worker,
    report: &mut Report,
) -> Result<()> {
    let Worker { options, solver, .. } = worker;
    let (found, stats) =
        timed(options, solver, |solver| find(solver, system, None, options.proof, options.wants_text()));
    let model = match &found.outcome {
        Outcome::Sat(model) => {
            Some(shown(model).iter().map(|var| (&system.names()[var.index()], Number(model[*var].clone()))).collect())
        }
        Outcome::Unsat | Outcome::Unknown(_) => None,
    };
    let answer = Answer { model, stats, ..found.answer(options, system, Vec::new())? };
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
    match outcome.map(|outcome| Found { outcome, optimum: None, proof: None }) {
        Some(found) => conclude(Problem::new(split.file)?, Some((found, stats)), worker, report),
        None => conclude(Problem::new(split.joined())?, None, worker, report),
    }
}

fn needs_names(options: &Options) -> bool {
    options.wants_text() || log::log_enabled!(target: "omega", log::Level::Debug)
}

pub struct Found {
    pub outcome: Outcome,
    /// The best value if one was asked for and there is a point; then `None` inside means unbounded.
    optimum: Option<Option<Int>>,
    proof: Option<Proof>,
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
            anyhow::Ok(find(solver, system, problem.objective.as_ref(), options.proof, options.wants_text()))
        }),
    };
    let mut answer = found?.answer(options, system, std::mem::take(&mut problem.file.vars))?;
    answer.stats = stats;
    report.raise(if answer.status == Satisfiable::Unknown { Status::Undecided } else { Status::Fine });
    if options.wants_text() {
        explain(&problem.file.name, &answer, system, &problem.origins(), report);
        return Ok(());
    }
    report.json(&Answer { name: problem.file.name, ..answer })
}

/// With `prove` an unsat answer needs its proof; with `explain` it takes one if the limits allow.
pub fn find(solver: &mut Solver, system: &System, objective: Option<&Objective>, prove: bool, explain: bool) -> Found {
    solver.question(|solver| {
        let best = objective.map(|objective| objective.best(system, solver));
        let (outcome, optimum) = match best {
            Some(Optimum::Attained(value, model)) => (Outcome::Sat(model), Some(Some(value))),
            Some(Optimum::Unbounded(model)) => (Outcome::Sat(model), Some(None)),
            Some(Optimum::Unknown(stop)) => (Outcome::Unknown(stop), None),
            Some(Optimum::Unsat) => (Outcome::Unsat, None),
            None => (solver.solve(system), None),
        };
        if !(outcome == Outcome::Unsat && (prove || explain)) {
            return Found { outcome, optimum, proof: None };
        }
        let certified = solver.prove(system);
        Found {
            outcome: if prove { certified.outcome().clone() } else { outcome },
            optimum,
            proof: certified.proof().cloned(),
        }
    })
}

impl Found {
    pub fn answer(self, options: &Options, system: &System, vars: Vec<String>) -> Result<Answer> {
        let mut answer = Answer::default();
        match self.outcome {
            Outcome::Sat(model) => {
                answer.status = Satisfiable::Sat;
                answer.model = Some(vars.into_iter().zip(model.values().iter().cloned().map(Number)).collect());
                answer.optimum = self
                    .optimum
                    .map(|best| best.map_or(to_raw_value("unbounded"), |n| to_raw_value(&Number(n))))
                    .transpose()?;
            }
            Outcome::Unsat => {
                answer.status = Satisfiable::Unsat;
                answer.core = self.proof.as_ref().map(|proof| Word::list(&proof.core(system)));
                answer.proof = self.proof.as_ref().filter(|_| options.proof).map(ProofStepFile::list);
                let reason = "proofs cover rows and plain comparisons, and here those alone have a solution";
                answer.reason = (options.proof && self.proof.is_none()).then(|| reason.into());
            }
            Outcome::Unknown(stop) => answer.reason = Some(options.reason(stop)),
        }
        Ok(answer)
    }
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
    if let Some(steps) = &answer.proof {
        report.line(format_args!("  the proof has {} steps; --format json shows them", steps.len()));
    }
    if let Some(stats) = &answer.stats {
        report.line(stats);
    }
}
