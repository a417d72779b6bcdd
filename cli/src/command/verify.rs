//! `verify`: checks the certificate in a saved result against its problem, without searching.

use crate::args::{Input, Options};
use crate::batch::{Job, Worker};
use crate::format::launch::LaunchFile;
use crate::format::loops::{self, in_list};
use crate::format::races::{RaceFile, RacesFile};
use crate::format::schedule::Plan;
use crate::format::system::{self, Answer, Objective, Satisfiable, Step};
use crate::format::verdict::{RefutationFile, VerdictFile, VerdictList, WitnessFile};
use crate::json::{self, Name, Number, any_case};
use crate::report::{Report, Status};
use anyhow::{Context, Result, bail};
use legality::{Prepared, Rejection};
use omega::{Int, IslSet, Outcome, System, Var};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

/// The keys that tell one kind of problem from another.
#[derive(Deserialize)]
#[serde(remote = "Self", rename_all = "PascalCase")]
struct Kind {
    name: Option<Name>,
    vars: Option<IgnoredAny>,
    ops: Option<IgnoredAny>,
}
any_case!(open Kind);

/// Whether a certificate holds.
#[derive(Serialize, schemars::JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct VerifyResult {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<Name>,
    /// `null` means that the result has no certificate.
    verified: Option<bool>,
    /// What was checked, or why it fails.
    reason: String,
}

/// [`VerifyResult::verified`] and its reason.
type Judgement = (Option<bool>, String);

fn judge(check: Result<(), impl ToString>, success: &str, subject: &str) -> Judgement {
    check.map_or_else(
        |fault| (Some(false), format!("{subject} fails: {}", fault.to_string())),
        |()| (Some(true), success.into()),
    )
}

fn lacking(why: &str) -> Judgement {
    (None, format!("the result has no certificate: {why}"))
}

pub fn answer(options: &Options, input: Input, job: Job, worker: &mut Worker, report: &mut Report) -> Result<()> {
    let kind = match input {
        Input::Json | Input::Jsonl => json::parse(job.problem)?,
        Input::Isl => Kind { name: None, vars: None, ops: None },
        Input::Smt2 | Input::C => {
            bail!("`verify` reads problems in JSON or isl's notation; `convert` and `extract` make those")
        }
    };
    let result = job.result.context("there is no result for this problem")?;
    let (verified, reason) = match kind.vars {
        _ if input == Input::Isl => {
            set(&IslSet::parse(job.problem)?, json::parse(result).context("the result")?, worker)?
        }
        Some(_) => {
            let problem = system::Problem::parse(job.problem)?;
            problem.lower(&mut worker.system, true)?;
            solution(&worker.system, problem.objective.as_ref(), &json::parse(result).context("the result")?)?
        }
        None if kind.ops.is_some() => races(&json::parse(job.problem)?, &json::parse(result).context("the result")?)?,
        None => verdicts(&loops::Problem::with_schedule(job.problem)?, result, worker)?,
    };
    report.raise(Status::of(verified));
    if !options.wants_text() {
        return report.json(&VerifyResult { name: kind.name, verified, reason });
    }
    let word = verified.map_or("not verified", |holds| if holds { "verified" } else { "rejected" });
    report.line(format_args!("{}{word}: {reason}", Name::prefix(&kind.name)));
    Ok(())
}

/// A model of an isl set leaves out the variables of `exists`, so the solver finds values for those.
fn set(set: &IslSet, answer: Answer, worker: &mut Worker) -> Result<Judgement> {
    let (Satisfiable::Sat, Some(model)) = (answer.status, &answer.model) else {
        return solution(set.system(), None, &answer);
    };
    let mut system = set.system().clone();
    for (name, value) in &model.0 {
        let Some(at) = system.names().iter().position(|other| other == name) else {
            return Ok((Some(false), format!("the set has no `{name}`")));
        };
        system.require(Var::at(at).equals(&value.0));
    }
    Ok(match worker.solver.solve(&system) {
        Outcome::Sat(_) => (Some(true), "the model extends to a point that satisfies every constraint".into()),
        Outcome::Unsat => (Some(false), "the model fails: it breaks a constraint".into()),
        Outcome::Unknown(stop) => (None, stop.to_string()),
    })
}

fn solution(system: &System, objective: Option<&Objective>, answer: &Answer) -> Result<Judgement> {
    Ok(match (answer.status, &answer.model, &answer.proof) {
        (Satisfiable::Sat, Some(model), _) => {
            let values = model.select(system.names().iter().map(String::as_str));
            let point: Result<Vec<Int>, String> =
                values.map(|values| values.into_iter().map(|n| n.0.clone()).collect());
            let stated = answer.optimum.as_ref().and_then(|raw| json::parse::<Number>(raw.get()).ok());
            let check = point.and_then(|point| match (objective, stated) {
                _ if !system.holds_at(&point) => Err("it breaks a constraint".into()),
                (Some(Objective::Least(term) | Objective::Greatest(term)), Some(Number(value)))
                    if term.evaluate(&point).as_ref() != Some(&value) =>
                {
                    Err("it does not reach the stated optimum".into())
                }
                _ => Ok(()),
            });
            let caveat = if objective.is_some() { "; that no point is better is not certified" } else { "" };
            judge(check, &format!("the model satisfies every constraint{caveat}"), "the model")
        }
        (Satisfiable::Unsat, _, Some(steps)) => {
            judge(Step::proof(steps)?.check(system), "the proof refutes the system", "the proof")
        }
        (Satisfiable::Unknown, ..) => lacking("it is undecided"),
        (Satisfiable::Sat, ..) => lacking("it has no model"),
        (Satisfiable::Unsat, ..) => lacking("`solve --proof` adds one"),
    })
}

fn races(file: &LaunchFile, result: &RacesFile) -> Result<Judgement> {
    let launch = file.builder()?.build()?;
    let confirm = |race: &RaceFile| {
        let (params, points) = race.claim();
        if launch.confirm(&params, &points)? == race.byte.0 { Ok(()) } else { Err("its `Byte` is wrong") }
    };
    Ok(match result.race {
        Some(true) if !result.races.is_empty() => judge(
            result.races.iter().try_for_each(confirm),
            "in each witness both accesses happen and conflict; their lack of order is not certified",
            "a witness",
        ),
        _ => lacking("only a race has one"),
    })
}

fn verdicts(problem: &loops::Problem, result: &str, worker: &mut Worker) -> Result<Judgement> {
    let prepared = problem.subject.program()?.prepare_with(&mut worker.solver)?;
    let results = match problem.is_list {
        true => json::parse::<VerdictList>(result).context("the result")?.results,
        false => vec![json::parse(result).context("the result")?],
    };
    if results.len() != problem.plans.len() {
        return Ok((Some(false), format!("there are {} results for {} schedules", results.len(), problem.plans.len())));
    }
    let mut worst = (Some(true), format!("all {} certificates hold", results.len()));
    for (at, (plan, result)) in problem.plans.iter().zip(&results).enumerate() {
        let (verified, reason) =
            in_list(verdict(&prepared, plan, result, problem.subject.is_nest()), problem.is_list, at)?;
        if !problem.is_list {
            return Ok((verified, reason));
        }
        if Status::of(verified) > Status::of(worst.0) {
            worst = (verified, format!("schedule {at}: {reason}"));
        }
    }
    Ok(worst)
}

fn verdict(prepared: &Prepared, plan: &Plan, result: &VerdictFile, is_nest: bool) -> Result<Judgement> {
    // An empty certificate is the cheapest way to learn whether the schedule fits its program.
    if let Err(Rejection::Input(error)) = prepared.verify(plan, &[]) {
        return Err(error.into());
    }
    let confirm = |claimed: &WitnessFile| {
        let (params, [src, dst]) = claimed.claim(prepared.program())?;
        match claimed.misstated(&WitnessFile::of(&prepared.program().confirm(plan, &params, src, dst)?, is_nest)) {
            Some(key) => bail!("its `{key}` is wrong"),
            None => Ok(()),
        }
    };
    Ok(match (result.legal, &result.witness, &result.proofs) {
        (Some(false), Some(first), _) => {
            let check = [first].into_iter().chain(result.witnesses.iter().flatten()).try_for_each(confirm);
            judge(check, "the witness shows that the schedule is illegal", "the witness")
        }
        (Some(true), _, Some(proofs)) => {
            let certificate = proofs.iter().map(RefutationFile::read).collect::<Result<Vec<_>>>()?;
            judge(prepared.verify(plan, &certificate), "the proofs show that the schedule is legal", "the certificate")
        }
        (None, ..) => lacking("it is undecided"),
        (Some(false), ..) => lacking("it has no witness"),
        (Some(true), ..) => lacking("`check --proof` adds one"),
    })
}
