//! What stands beside a legal verdict: the claims of a tree, and the reductions that it relied on.

use crate::problem::loops::Problem;
use crate::problem::schedule::Plan;
use anyhow::Result;
use legality::isl::Property;
use legality::{Checker, Legality, Prepared, Program, Verdict, Witness};
use omega::{Solver, Stop};

/// A dependence that refutes the claim about a member of a band.
pub struct Refuted {
    pub band: usize,
    pub member: usize,
    pub witness: Witness,
}

/// The first claim of this kind that is false, if there is one.
pub type Finding = Result<Option<Refuted>, Stop>;

/// `None` unless the schedule is a tree.
pub fn examine(checker: &mut Checker<&mut Solver>, plan: &Plan, property: Property) -> Result<Option<Finding>> {
    let Plan::Isl(schedule) = plan else { return Ok(None) };
    let mut finding = Ok(None);
    for claim in schedule.claims().filter(|claim| claim.property == property) {
        match checker.check(&claim)? {
            Verdict::Legal => {}
            Verdict::Unknown(stop) => finding = Err(stop),
            Verdict::Illegal(witness) => {
                return Ok(Some(Ok(Some(Refuted { band: claim.band, member: claim.member, witness: *witness }))));
            }
        }
    }
    Ok(schedule.is_tree().then_some(finding))
}

/// The reductions that a legal schedule or a true claim reorders. They are all that it breaks in the program without them.
/// `loose` is the program with them.
pub fn relied_on(
    problem: &Problem,
    loose: &Prepared,
    plan: &Plan,
    solver: &mut Solver,
) -> Result<Result<Vec<String>, Stop>> {
    let strict = problem.subject.program()?.prepare_with(solver)?;
    let mut found = vec![strict.checker_with(&mut *solver).witnesses(plan)?];
    let tree = if let Plan::Isl(schedule) = plan { Some(schedule) } else { None };
    for claim in tree.into_iter().flat_map(|tree| tree.claims()) {
        if loose.checker_with(&mut *solver).legality(&claim)? != Legality::Illegal {
            found.push(strict.checker_with(&mut *solver).witnesses(&claim)?);
        }
    }
    Ok(found.into_iter().collect::<Result<Vec<_>, _>>().map(|witnesses| {
        let is_broken = |name: &&String| witnesses.iter().flatten().any(|witness| witness.instances()[0].0 == *name);
        problem.reductions.iter().filter(is_broken).cloned().collect()
    }))
}

/// What a tree's context assumes, if anything.
pub fn context(plan: &Plan, program: &Program) -> Option<String> {
    Some(plan.context()).filter(|it| *it != true.into()).map(|it| it.named(program.params()).to_string())
}
