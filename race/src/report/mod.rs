//! Turns a point of an encoding into a [`Race`]: reads it off, confirms it by evaluation, and tells it in words.

mod confirm;
mod findings;
mod story;
mod witness;

pub use findings::{Flaw, Kind, Limit, Point, Race, Report, Verdict};

use crate::decide::Found;
use crate::encode::{Class, Fences};
use crate::model::Launch;
use omega::{Formula, Stop};
use story::Facts;
use witness::Witness;

/// The race at a point, if evaluation confirms it.
pub(crate) fn race(found: Found, classes: &[Class], fences: &mut Fences) -> Result<Race, Stop> {
    let Found { question, mut encoding, events, conflict, variants, model } = found;
    let launch = encoding.launch;
    let ends = encoding.awaits_end();
    let mut witness = Witness { encoding: &mut encoding, classes, model: &model };
    let variant = variants.iter().find(|variant| witness.holds(&variant.holds)).ok_or(Stop::Unverified)?;
    let writes = variant.writes.each_ref().map(|writes| witness.holds(writes));
    let (params, points) = (witness.values(0, launch.param_vars()), events.map(|event| witness.point(event)));
    let byte = launch.confirm(&params, &points).map_err(|_| Stop::Unverified)?;
    let is_definite = witness.is_definite(&Formula::all([conflict, variant.holds.clone(), ends]))
        && (question.is_within || !may_order_in_other_iterations(launch));
    let remedy = story::remedy(launch, classes, question, fences);
    Ok(story::tell(launch, question.ops, remedy, Facts { params, points, byte, writes, is_definite }))
}

/// A copy has one iteration of a loop, and so lacks the order that the atomics of its other iterations give.
fn may_order_in_other_iterations(launch: &Launch) -> bool {
    let tracked = || launch.ops.iter().filter(|op| op.is_tracked());
    tracked().filter(|op| op.acquires() && op.result.is_some()).any(|receiver| {
        let mut senders = tracked().filter(|op| op.releases() && op.tensor == receiver.tensor);
        senders.any(|sender| !(sender.loops.is_empty() && receiver.loops.is_empty()))
    })
}
