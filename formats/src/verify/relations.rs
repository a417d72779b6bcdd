//! The claims of `deps --relations`, which have no certificate.

use super::audit::{Audit, Claim, refuted, require};
use crate::command::relations::find;
use crate::options::Basis;
use crate::problem::loops::Problem;
use crate::result::relations::RelationsFile;
use anyhow::{Context, Result};
use omega::{Relation, Solver};

pub fn relations(problem: &Problem, result: &str, solver: &mut Solver, audit: &mut Audit) -> Result<()> {
    let file: RelationsFile = audit.read(result)?;
    let basis = [Basis::Memory, Basis::Value].into_iter().find(|basis| RelationsFile::new(*basis).basis == file.basis);
    let basis = basis.context("the result: `Basis` is neither `memory` nor `value`")?;
    audit.heading(file.name.clone(), file.reason.is_some(), file.stats.is_some());
    audit.remark("Basis", true);
    audit.summary = "these are the dependences".into();
    if file.flow.is_none() {
        audit.undecided();
    }
    match find(basis, &problem.subject.program()?.prepare_with(solver)?, solver) {
        Err(stop) => audit.recomputed("Flow", Err(stop.into())),
        Ok((relations, private)) => {
            for ((key, stated), truth) in file.texts().into_iter().zip(&relations) {
                stated.iter().for_each(|stated| audit.recomputed(key, is_equal(stated, truth.as_ref(), solver)));
            }
            file.private
                .iter()
                .for_each(|it| audit.recomputed("Private", require(*it == private, "the list is wrong")));
        }
    }
    Ok(())
}

fn is_equal(stated: &str, truth: Option<&Relation>, solver: &mut Solver) -> Claim {
    let truth = truth.ok_or_else(|| refuted("only dependences by memory have it"))?;
    require(
        Relation::parse(stated).map_err(refuted)?.is_equal(truth, solver)?,
        "a pair is in only one of it and the true relation",
    )
}
