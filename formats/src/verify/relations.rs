//! The claims of `deps --relations`, which have no certificate.

use super::audit::{Audit, Claim, refuted, require};
use crate::command::relations::find;
use crate::options::Basis;
use crate::problem::loops::Problem;
use crate::problem::set::read_isl;
use crate::result::relations::RelationsFile;
use anyhow::{Context, Result};
use omega::{Relation, Solver};

pub fn relations(problem: &Problem, result: &str, solver: &mut Solver, audit: &mut Audit) -> Result<()> {
    let file: RelationsFile = audit.read(result)?;
    // `texts` gives the relations.
    let RelationsFile { _version, name, basis: stated, flow, anti: _, output: _, unwritten: _, private, reason, stats } =
        &file;
    let basis = [Basis::Memory, Basis::Value].into_iter().find(|basis| RelationsFile::new(*basis).basis == *stated);
    let basis = basis.context("the result: `Basis` is neither `memory` nor `value`")?;
    audit.heading(name.clone(), reason.is_some(), stats.is_some());
    audit.remark("Basis", true);
    audit.summary = "these are the dependences".into();
    if flow.is_none() {
        audit.undecided();
    }
    match find(basis, &problem.subject.program()?.prepare_with(solver)?, solver) {
        Err(stop) => audit.recomputed("Flow", Err(stop.into())),
        Ok((relations, found)) => {
            for ((key, stated), truth) in file.texts().into_iter().zip(&relations) {
                stated.iter().for_each(|stated| audit.recomputed(key, is_equal(stated, truth.as_ref(), solver)));
            }
            private.iter().for_each(|it| audit.recomputed("Private", require(*it == found, "the list is wrong")));
        }
    }
    Ok(())
}

fn is_equal(stated: &str, truth: Option<&Relation>, solver: &mut Solver) -> Claim {
    let truth = truth.ok_or_else(|| refuted("only dependences by memory have it"))?;
    let stated = read_isl(stated, solver).map_err(|error| match error {
        omega::Error::Stopped(stop) => stop.into(),
        error => refuted(error),
    })?;
    require(Relation::from(&stated).is_equal(truth, solver)?, "a pair is in only one of it and the true relation")
}
