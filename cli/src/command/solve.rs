//! `solve` on JSON.

use crate::args::Solve;
use crate::batch::Worker;
use crate::format::system::{Answer, Objective, Problem, Satisfiable, Step, SystemFile};
use crate::json::{Name, Number, Word};
use crate::report::{Report, Stats, Status, timed};
use anyhow::Result;
use omega::{Int, Optimum, Outcome, Proof, Solver, System};
use serde_json::value::to_raw_value;

pub fn answer(args: &Solve, text: &str, worker: &mut Worker, report: &mut Report) -> Result<()> {
    // Nearly all rows are plain 64-bit numbers, which read several times as fast.
    let Ok(file) = serde_json::from_str::<SystemFile<i64>>(text) else {
        return solve(args, Problem::parse(text)?, None, worker, report);
    };
    let options = &args.files.options;
    let is_plain = !(args.proof || needs_names(args));
    let (outcome, stats) = timed(options, || {
        let [eq, ge] = is_plain.then(|| file.matrices())??;
        worker.solver.solve_dense(file.vars.len(), eq, ge).ok()
    });
    let found = outcome.map(|outcome| (Found { outcome, optimum: None, proof: None }, stats));
    solve(args, Problem::new(file)?, found, worker, report)
}

fn needs_names(args: &Solve) -> bool {
    args.files.options.wants_text() || log::log_enabled!(target: "omega", log::Level::Debug)
}

pub struct Found {
    pub outcome: Outcome,
    /// The best value if one was asked for and there is a point; then `None` inside means unbounded.
    optimum: Option<Option<Int>>,
    proof: Option<Proof>,
}

/// Reports on the problem, and first solves it if its matrices alone did not.
fn solve<N: Clone + Into<Int>>(
    args: &Solve,
    problem: Problem<N>,
    found: Option<(Found, Option<Stats>)>,
    Worker { solver, system }: &mut Worker,
    report: &mut Report,
) -> Result<()> {
    let options = &args.files.options;
    let (found, stats) = match found {
        Some((found, stats)) => (Ok(found), stats),
        None => timed(options, || {
            problem.lower(system, needs_names(args))?;
            anyhow::Ok(find(solver, system, problem.objective.as_ref(), args.proof, options.wants_text()))
        }),
    };
    let mut answer = found?.answer(args, system, &problem.file.vars)?;
    answer.stats = stats;
    report.raise(if answer.status == Satisfiable::Unknown { Status::Undecided } else { Status::Fine });
    if options.wants_text() {
        explain(&problem.file.name, &answer, system, &problem.origins(), report);
        return Ok(());
    }
    report.json(&Answer { name: problem.file.name, ..answer })
}

/// With `prove` an unsat answer needs its proof; with `explain` it takes one if the limits allow.
#[inline]
pub fn find(solver: &mut Solver, system: &System, objective: Option<&Objective>, prove: bool, explain: bool) -> Found {
    solver.question(|solver| {
        let best = objective.map(|objective| match objective {
            Objective::Least(term) => solver.minimize(system, term),
            Objective::Greatest(term) => solver.maximize(system, term),
        });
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
    pub fn answer(self, args: &Solve, system: &System, vars: &[String]) -> Result<Answer> {
        let mut answer = Answer::default();
        match self.outcome {
            Outcome::Sat(model) => {
                answer.status = Satisfiable::Sat;
                answer.model = Some(vars.iter().zip(Number::list(model.values())).collect());
                answer.optimum = self
                    .optimum
                    .map(|best| best.map_or(to_raw_value("unbounded"), |n| to_raw_value(&Number(n))))
                    .transpose()?;
            }
            Outcome::Unsat => {
                answer.status = Satisfiable::Unsat;
                answer.core = self.proof.as_ref().map(|proof| Word::list(&proof.core(system)));
                answer.proof = self.proof.as_ref().filter(|_| args.proof).map(Step::list);
                let reason = "proofs cover rows and plain comparisons, and here those alone have a solution";
                answer.reason = (args.proof && self.proof.is_none()).then(|| reason.into());
            }
            Outcome::Unknown(stop) => answer.reason = Some(args.files.options.reason(stop)),
        }
        Ok(answer)
    }
}

pub fn explain(name: &Option<Name>, answer: &Answer, system: &System, origins: &[String], report: &mut Report) {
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
