//! `check --svg`: a picture of the iterations around a witness, or of the dependences that a schedule keeps.

mod draw;
mod scene;

pub use scene::Subject;

use crate::report::Report;
use omega::Solver;
use scene::Scene;

/// Draws the first illegal schedule, or else the first legal one.
pub fn add(subjects: &[Subject], solver: &mut Solver, report: &mut Report) {
    let Some(subject) = subjects.iter().min_by_key(|subject| subject.witness.is_none()) else {
        return report.note("note: there is no picture, since no schedule has a verdict");
    };
    let scene = match subject.witness {
        Some(witness) => Ok(Scene::broken(subject, witness)),
        None => solver.question(|solver| Scene::kept(subject, solver)),
    };
    match scene {
        Ok(scene) => report.svg = Some(draw::document(&scene).to_string()),
        Err(stop) => report.note(format_args!("note: there is no picture: {stop}")),
    }
}
