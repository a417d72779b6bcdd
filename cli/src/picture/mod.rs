//! `check --svg`: a picture of the iterations around a witness, or of the dependences that a schedule keeps.

mod draw;
mod scene;

use anyhow::{Context, Result};
use legality::{AffineSchedule, Program, Witness};
use omega::Solver;
use scene::Scene;
use std::path::Path;

/// A schedule that has a verdict. Without a witness it is legal.
pub struct Subject<'a> {
    pub program: &'a Program,
    pub schedule: &'a AffineSchedule,
    pub witness: Option<&'a Witness>,
}

/// Draws the first illegal schedule, or else the first legal one.
pub fn save(path: &Path, subjects: &[Subject], solver: &mut Solver) -> Result<()> {
    let Some(subject) = subjects.iter().min_by_key(|subject| subject.witness.is_none()) else {
        _ = std::io::Write::write_all(
            &mut anstream::stderr(),
            b"note: there is no picture, since no schedule has a verdict\n",
        );
        return Ok(());
    };
    let scene = match subject.witness {
        Some(witness) => Scene::broken(subject, witness),
        None => solver.question(|solver| Scene::kept(subject, solver)),
    };
    svg::save(path, &draw::document(&scene)).with_context(|| format!("cannot write {}", path.display()))
}
