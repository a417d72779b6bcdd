//! The claims of `solve` and `project`.

use super::audit::{Audit, Claim, Fault, refuted, require};
use crate::json::{self, Number, Pairs, Word};
use crate::options::Notation;
use crate::problem::set::{EMPTY_NAME, Set, has_tuples, read_isl};
use crate::problem::system::{Objective, Problem};
use crate::result::answer::{Answer, ProofStepFile, Satisfiable};
use crate::result::certificate::RayFile;
use crate::result::sets::ProjectResult;
use anyhow::{Context, Result};
use omega::{Formula, Int, IslSet, Optimum, Ray, Relation, Solver, System, Validity, Var, smtlib};
use rustc_hash::FxHashMap;
use serde_json::value::RawValue;
use std::collections::BTreeSet;

const ONLY_IN_ONE: &str = "a point is in only one of it and the true projection";
const NO_OBJECTIVE: &str = "the problem has no `Minimize` or `Maximize`";

pub fn answer(problem: &str, notation: Notation, result: &str, solver: &mut Solver, audit: &mut Audit) -> Result<()> {
    let set = (notation == Notation::Isl).then(|| read_isl(problem, solver)).transpose()?;
    let (system, objective) = match &set {
        Some(set) => (set.system().clone(), None),
        None if notation == Notation::Smt2 => (smtlib::read_with_booleans(problem)?, None),
        None => {
            let mut problem = Problem::parse(problem)?;
            (problem.named_system()?, problem.objective)
        }
    };
    let Answer { _version, name, status, mut model, optimum, proof, certificate, ray, core, reason, stats } =
        audit.read(result)?;
    audit.heading(name, reason.is_some(), stats.is_some());

    let names = model.iter_mut().flat_map(|model| &mut model.0).map(|(name, _)| name);
    names.filter(|name| name.is_empty()).for_each(|name| *name = EMPTY_NAME.into());
    let (mut point, mut is_searched) = (None, true);
    match (&model, &set) {
        (None, _) => {}
        (Some(model), Some(set)) => audit.recomputed("Model", lies_in(set, model, solver)),
        (Some(model), None) => match values(&system, model) {
            Ok(values) if system.has_quantifier() || !system.holds_at(&values) && has_hidden(&system) => {
                audit.recomputed("Model", extends(&system, &values, solver));
                point = Some(values);
            }
            values => {
                let holds =
                    |values: Vec<Int>| require(system.holds_at(&values), "it breaks a constraint").map(|()| values);
                audit.certified("Model", values.and_then(holds).map(|values| point = Some(values)));
                is_searched = false;
            }
        },
    }
    let proof = proof.map(|steps| ProofStepFile::proof(&steps)).transpose()?;
    if let Some(proof) = &proof {
        audit.certified("Proof", proof.check_with(&system, solver).map_err(Fault::from));
    }
    let (certificate, best) = (certificate.map(|it| it.read()).transpose()?, optimum.as_deref().map(stated_optimum));
    let lowest = objective.as_ref().map(Objective::lowest);
    if let Some(certificate) = &certificate {
        let mut refuted = system.clone();
        if let (Some(Ok(Some(best))), Some((term, sign))) = (&best, &lowest) {
            refuted.require(term.less_than(best * sign));
        }
        audit.certified("Certificate", certificate.check_with(&refuted, solver).map_err(Fault::from));
    }
    if let Some(RayFile { start, direction }) = &ray {
        let ray = Ray::new(Number::values(start), Number::values(direction));
        let lowest = lowest.as_ref().ok_or_else(|| refuted(NO_OBJECTIVE));
        audit.certified("Ray", lowest.and_then(|(term, _)| ray.check(&system, term).map_err(refuted)));
    }
    // Beside an optimum, a certificate says only that nothing is better.
    let is_refuted = proof.is_some() || certificate.is_some() && best.is_none();
    let (summary, has_certificate) = match status {
        Satisfiable::Sat if model.is_some() => ("the model satisfies every constraint", true),
        Satisfiable::Unsat if is_refuted => ("the proof refutes the system", true),
        Satisfiable::Sat => ("the system has a point", false),
        Satisfiable::Unsat => ("the system has no point", false),
        Satisfiable::Unknown => ("", false),
    };
    audit.summary = summary.into();
    match status {
        Satisfiable::Unknown => audit.undecided(),
        Satisfiable::Sat if has_certificate && is_searched => audit.recomputed("Status", Ok(())),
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
    match (best, &lowest, &point) {
        (None, ..) => {}
        (Some(Ok(None)), ..) if ray.is_some() => audit.certified("Optimum", Ok(())),
        (Some(Ok(Some(best))), Some((term, sign)), Some(point)) if certificate.is_some() => {
            audit.certified(
                "Optimum",
                require(term.evaluate(point) == Some(best * sign), "the model does not reach it"),
            );
        }
        (Some(best), ..) => {
            audit.recomputed(
                "Optimum",
                best.and_then(|best| is_best(&system, objective.as_ref(), best, point.as_deref(), solver)),
            );
        }
    }
    Ok(())
}

/// A script's variables for large terms and for quotients by 0 have no name, and are in no model.
fn name(system: &System, at: usize) -> Option<&str> {
    system.names().get(at).map(String::as_str).filter(|name| !name.is_empty())
}

fn has_hidden(system: &System) -> bool {
    (0..system.var_count()).any(|at| name(system, at).is_none())
}

/// The point of a model, with 0 for each variable that has no name.
fn values(system: &System, model: &Pairs<Number>) -> Result<Vec<Int>, Fault> {
    let names = Vec::from_iter((0..system.var_count()).map(|at| name(system, at)));
    let mut values = model.select(names.iter().copied().flatten()).map_err(refuted)?.into_iter();
    Ok(names.iter().map(|name| name.and_then(|_| values.next()).map_or(Int::ZERO, |it| it.0.clone())).collect())
}

/// Whether the system has a point with these values of the variables that have names.
fn extends(system: &System, values: &[Int], solver: &mut Solver) -> Claim {
    let value = |var: Var| name(system, var.index()).map_or(var.into(), |_| (&values[var.index()]).into());
    require(
        solver.solve(&System::from(&system.formula().substitute(value))).decided()?.is_some(),
        "it breaks a constraint",
    )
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

/// `None` for "unbounded".
fn stated_optimum(stated: &RawValue) -> Result<Option<Int>, Fault> {
    match json::parse::<Number>(stated.get()) {
        Ok(Number(value)) => Ok(Some(value)),
        Err(_) if stated.get() == "\"unbounded\"" => Ok(None),
        Err(_) => Err(refuted("it is neither an integer nor \"unbounded\"")),
    }
}

fn is_best(
    system: &System,
    objective: Option<&Objective>,
    stated: Option<Int>,
    point: Option<&[Int]>,
    solver: &mut Solver,
) -> Claim {
    let objective = objective.ok_or_else(|| refuted(NO_OBJECTIVE))?;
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
    let ProjectResult { _version, name, projection, onto, reason, stats } = audit.read(result)?;
    audit.heading(name, reason.is_some(), stats.is_some());
    match projection {
        None => audit.undecided(),
        Some(text) => {
            let stated = Set::parse(&text, Notation::Isl, solver).context("the result: Projection")?;
            let kept = match &onto {
                Some(onto) => Vec::from_iter(onto.iter().map(String::as_str)),
                None => stated.named().map(|(_, name)| name).collect(),
            };
            audit.summary = format!("the set is the exact projection onto [{}]", kept.join(", "));
            let claim = match onto {
                Some(_) => is_shadow_by_space(set, &stated, &kept, solver),
                None => is_shadow(set, &stated, solver),
            };
            audit.recomputed("Projection", claim);
        }
    }
    Ok(())
}

fn is_shadow_by_space(set: &Set, stated: &Set, onto: &[&str], solver: &mut Solver) -> Claim {
    if let Some(name) = onto.iter().find(|name| set.named().all(|(_, own)| own != **name)) {
        return Err(refuted(format!("the problem has no `{name}`")));
    }
    let (Some(shadow), Some(stated)) = (set.projected_by_space(onto), &stated.relation) else {
        return Err(refuted("`Onto` belongs to a projection of several spaces onto dimensions"));
    };
    require(shadow.is_equal(stated, solver)?, ONLY_IN_ONE)
}

fn is_shadow(set: &Set, stated: &Set, solver: &mut Solver) -> Claim {
    let is_by_space = |it: &Relation| has_tuples(it) && it.parts().any(|(tuples, ..)| !tuples.is_empty());
    require(!stated.relation.as_ref().is_some_and(is_by_space), "it has tuples, and no `Onto` says what they keep")?;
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
        Validity::Fails(_) => Err(refuted(ONLY_IN_ONE)),
        Validity::Unknown(stop) => Err(stop.into()),
    }
}
