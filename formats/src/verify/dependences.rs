//! The claims of `deps`, which have no certificate.

use super::audit::{Audit, Claim, require};
use crate::problem::loops::Problem;
use crate::result::dependences::DependencesFile;
use anyhow::Result;
use omega::Solver;

pub fn dependences(problem: &Problem, result: &str, solver: &mut Solver, audit: &mut Audit) -> Result<()> {
    let DependencesFile { _version, name, directions, dependences, loops, bands, reason, stats } =
        audit.read(result)?;
    audit.heading(name, reason.is_some(), stats.is_some());
    audit.summary = "these are the dependences".into();
    if directions.is_none() {
        audit.undecided();
    }
    let program = problem.program()?;
    let truth = match program.prepare_with(solver)?.checker_with(solver).dependences() {
        Ok(found) => DependencesFile::of(&found, &program),
        Err(stop) => {
            audit.recomputed("Directions", Err(stop.into()));
            return Ok(());
        }
    };
    let claims = [
        ("Directions", same(directions, truth.directions)),
        ("Dependences", same(dependences, truth.dependences)),
        ("Loops", same(loops, truth.loops)),
        ("Bands", same(bands, truth.bands)),
    ];
    for (key, claim) in claims {
        claim.into_iter().for_each(|claim| audit.recomputed(key, claim));
    }
    Ok(())
}

fn same<T: PartialEq>(stated: Option<Vec<T>>, truth: Option<Vec<T>>) -> Option<Claim> {
    let (stated, truth) = (stated?, truth.unwrap_or_default());
    Some(match stated.iter().zip(&truth).position(|(stated, truth)| stated != truth) {
        Some(at) => require(false, format!("its entry {at} is wrong")),
        None => require(stated.len() == truth.len(), format!("it should have {} entries", truth.len())),
    })
}
