//! The claims of `solve` and `project`.

use super::audit::{Audit, Claim, Fault, refuted, require};
use crate::json::{self, Number, Pairs, Word};
use crate::options::Notation;
use crate::problem::set::Set;
use crate::problem::system::{Objective, Problem};
use crate::result::answer::{Answer, ProofStepFile, Satisfiable};
use crate::result::sets::ProjectResult;
use anyhow::{Context, Result};
use omega::{Formula, Int, IslSet, Optimum, Solver, System, Validity, Var};
use rustc_hash::FxHashMap;
use serde_json::value::RawValue;
use std::collections::BTreeSet;

pub fn answer(problem: &str, notation: Notation, result: &str, solver: &mut Solver, audit: &mut Audit) -> Result<()> {
    let (mut system, mut objective) = (System::new(), None);
    let set = (notation == Notation::Isl).then(|| IslSet::parse(problem)).transpose()?;
    match &set {
        Some(set) => system = set.system().clone(),
        None => {
            let problem = Problem::parse(problem)?;
            problem.lower(&mut system, true)?;
            objective = problem.objective;
        }
    }
    let Answer { _version, name, status, model, optimum, proof, core, reason, stats } = audit.read(result)?;
    audit.heading(name, reason.is_some(), stats.is_some());

    let mut point = None;
    match (&model, &set) {
        (None, _) => {}
        (Some(model), Some(set)) => audit.recomputed("Model", lies_in(set, model, solver)),
        (Some(model), None) => audit.certified("Model", satisfies(&system, model).map(|found| point = Some(found))),
    }
    let proof = proof.map(|steps| ProofStepFile::proof(&steps)).transpose()?;
    if let Some(proof) = &proof {
        audit.certified("Proof", proof.check(&system).map_err(refuted));
    }
    let (summary, has_certificate) = match status {
        Satisfiable::Sat if model.is_some() => ("the model satisfies every constraint", true),
        Satisfiable::Unsat if proof.is_some() => ("the proof refutes the system", true),
        Satisfiable::Sat => ("the system has a point", false),
        Satisfiable::Unsat => ("the system has no point", false),
        Satisfiable::Unknown => ("", false),
    };
    audit.summary = summary.into();
    match status {
        Satisfiable::Unknown => audit.undecided(),
        Satisfiable::Sat if has_certificate && set.is_some() => audit.recomputed("Status", Ok(())),
        _ if has_certificate => audit.certified("Status", Ok(())),
        _ => audit.recomputed("Status", is_satisfiable(&system, status == Satisfiable::Sat, solver)),
    }
    match (core.map(|core| BTreeSet::from_iter(Word::values(&core))), &proof) {
        (None, _) => {}
        (Some(core), Some(proof)) => {
            let used = BTreeSet::from_iter(proof.core(&system));
            audit.certified("Core", require(core == used, "the proof uses other rows"));
        }
        (Some(core), None) => audit.recomputed("Core", is_core(&system, &core, solver)),
    }
    if let Some(optimum) = optimum {
        audit.recomputed("Optimum", is_best(&system, objective.as_ref(), &optimum, point.as_deref(), solver));
    }
    Ok(())
}

fn satisfies(system: &System, model: &Pairs<Number>) -> Result<Vec<Int>, Fault> {
    let values = model.select(system.names().iter().map(String::as_str)).map_err(refuted)?;
    let point: Vec<Int> = values.into_iter().map(|number| number.0.clone()).collect();
    require(system.holds_at(&point), "it breaks a constraint").map(|()| point)
}

/// A model of an isl set leaves out the variables of `exists`, so the solver finds values for those.
fn lies_in(set: &IslSet, model: &Pairs<Number>, solver: &mut Solver) -> Claim {
    let names = set.system().names();
    let mut fitting = set.pieces().filter_map(|(dimensions, piece)| {
        let vars = [set.params(), dimensions].concat();
        let values = model.select(vars.iter().map(|var| names[var.index()].as_str())).ok()?;
        Some(Formula::all(vars.iter().zip(values).map(|(var, value)| var.equals(&value.0))).and(piece.clone()))
    });
    let first =
        fitting.next().ok_or_else(|| refuted("no piece of the set has just these parameters and dimensions"))?;
    let mut system = System::new();
    system.require(Formula::any([first].into_iter().chain(fitting)));
    require(solver.solve(&system).decided()?.is_some(), "it breaks a constraint")
}

fn is_satisfiable(system: &System, stated: bool, solver: &mut Solver) -> Claim {
    let has_point = solver.solve(system).decided()?.is_some();
    require(has_point == stated, if has_point { "the system has a point" } else { "the system has no point" })
}

fn is_core(system: &System, core: &BTreeSet<usize>, solver: &mut Solver) -> Claim {
    let (rows, mut chosen) = (Vec::from_iter(system.rows()), System::new());
    for at in core {
        chosen.require(rows.get(*at).ok_or_else(|| refuted(format!("there is no row {at}")))?.clone());
    }
    require(solver.solve(&chosen).decided()?.is_none(), "those rows have a solution")
}

fn is_best(
    system: &System,
    objective: Option<&Objective>,
    stated: &RawValue,
    point: Option<&[Int]>,
    solver: &mut Solver,
) -> Claim {
    let stated = match json::parse::<Number>(stated.get()) {
        Ok(Number(value)) => Some(value),
        Err(_) if stated.get() == "\"unbounded\"" => None,
        Err(_) => return Err(refuted("it is neither an integer nor \"unbounded\"")),
    };
    let objective = objective.ok_or_else(|| refuted("the problem has no `Minimize` or `Maximize`"))?;
    let (Objective::Least(term) | Objective::Greatest(term)) = objective;
    if let (Some(point), Some(_)) = (point, &stated) {
        require(term.evaluate(point) == stated, "the model does not reach it")?;
    }
    match objective.best(system, solver) {
        Optimum::Attained(best, _) => require(stated.as_ref() == Some(&best), format!("the optimum is {best}")),
        Optimum::Unbounded(_) => require(stated.is_none(), "the objective is unbounded"),
        Optimum::Unsat => Err(refuted("the system has no point")),
        Optimum::Unknown(stop) => Err(stop.into()),
    }
}

pub fn projection(set: &Set, result: &str, solver: &mut Solver, audit: &mut Audit) -> Result<()> {
    let ProjectResult { _version, name, projection, reason, stats } = audit.read(result)?;
    audit.heading(name, reason.is_some(), stats.is_some());
    match projection {
        None => audit.undecided(),
        Some(text) => {
            let stated = Set::parse(&text, Notation::Isl).context("the result: Projection")?;
            let kept = Vec::from_iter(stated.named().map(|(_, name)| name)).join(", ");
            audit.summary = format!("the set is the exact projection onto [{kept}]");
            audit.recomputed("Projection", is_shadow(set, &stated, solver));
        }
    }
    Ok(())
}

fn is_shadow(set: &Set, stated: &Set, solver: &mut Solver) -> Claim {
    let own: FxHashMap<&str, Var> = set.named().map(|(var, name)| (name, var)).collect();
    let mut counterparts = vec![Var::at(0); stated.system.var_count()];
    for (var, name) in stated.named() {
        // A name that isl would not read is written as `_k`, for variable `k`.
        let stand_in = name
            .strip_prefix('_')
            .and_then(|at| at.trim_end_matches('_').parse().ok())
            .filter(|at| *at < set.system.var_count());
        let found = own.get(name).copied().or(stand_in.map(Var::at));
        counterparts[var.index()] = found.ok_or_else(|| refuted(format!("the problem has no `{name}`")))?;
    }
    let kept: Vec<Var> = stated.named().map(|(var, _)| counterparts[var.index()]).collect();
    require(BTreeSet::from_iter(kept.iter().map(|var| var.index())).len() == kept.len(), "it has a variable twice")?;
    let stated = stated.closed(solver)?.substitute(|var| counterparts[var.index()].into());
    let shadow = solver.project(&set.system, &kept)?;
    match solver.equivalent(&stated, &shadow) {
        Validity::Holds => Ok(()),
        Validity::Fails(_) => Err(refuted("a point is in only one of it and the true projection")),
        Validity::Unknown(stop) => Err(stop.into()),
    }
}
