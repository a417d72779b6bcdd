//! Chooses what to do when no exact step is left, from cheap to thorough.
//!
//! 1. Exclusions merge into cliques, and parts that share no variable are solved apart.
//! 2. While rows do not multiply, take real shadows all the way down. That refutes, or gives a point that often lifts.
//!    If it does not, and the splinters are few, give the dark and grey shadows a short trial.
//! 3. Solve the relaxation, and branch for a short while.
//! 4. Drop unbounded directions, reduce the basis, and branch to the end.
//!
//! If reductions keep failing to help, the dark and grey shadows finish the problem.

mod branch;
mod clique;
mod hub;
mod interval;
mod kernel;
mod lattice;
mod parts;
mod reduce;

#[cfg(feature = "simd")]
pub(super) use kernel::{DENSE_EQUALITIES, DENSE_TERMS};

use super::engine::side::Side::{Lower, Upper};
use super::engine::{Engine, Halt, OrHalt, problem::Problem, word::Word};
use super::pugh::Shadow;
use crate::Stop;
use branch::Patience;
use log::debug;

/// The nested reductions after which only shadows are used. Those always end, so the search does too.
const MAX_REDUCTIONS: usize = 48;

/// The rows that one real shadow may add, when real shadows are tried alone. Past it the simplex is cheaper.
const SHADOW_GROWTH: isize = 3;

/// Small additions mount up, so that try also ends when the rows have doubled, with this many to spare.
const SPARE_ROWS: usize = 8;

/// A trial of the dark and grey shadows may take this many times the work of the real ones.
const TRIAL_PASSES: u64 = 6;

/// Coefficients longer than this make the first basis not worth a trial.
const SKEWED_BITS: u64 = 12;

/// A trial of the first basis gets a case for each variable, which a good basis needs, and this many more.
const SPARE_CASES: usize = 2;

impl<W: Word> Engine<'_, W> {
    /// As [`Engine::search`], for a problem that has rows and no exact step.
    pub fn guard(&mut self, problem: &mut Problem<W>, reductions: usize) -> OrHalt {
        if reductions == 0 && self.merge_cliques(problem)? {
            return self.on_copy(problem, |engine, merged| engine.search(merged, reductions));
        }
        let parts = self.parts(problem)?;
        let [vars] = &parts[..] else { return self.search_parts(problem, &parts, reductions) };
        if reductions >= MAX_REDUCTIONS {
            return self.shadows(problem, reductions);
        }
        let terms = problem.rows.iter().flat_map(|row| &self.mem.terms[row.terms.range()]);
        let bits = terms.map(|(_, coefficient)| coefficient.bits()).max().unwrap_or(0);
        let first = reductions == 0;
        if first && bits <= SKEWED_BITS && !self.has_tried_shadows && self.try_shadows(problem)? {
            return Ok(());
        }
        let bounds = vars.iter().map(|var| &problem.bounds[*var as usize]);
        let mut sides = problem.rows.iter().map(|row| &row.sides).chain(bounds);
        // A slab is a row with two sides.
        let slabs = sides.all(|sides| sides[Lower].is_some() == sides[Upper].is_some());
        let measured = if first && slabs && bits > SKEWED_BITS {
            Some(self.measure_slabs(problem, vars))
        } else {
            self.on_relaxation(problem, vars, |engine, problem, tableau| {
                // Coefficients of ±1 leave a reduction little to find.
                let cases = if bits <= 1 { usize::MAX } else { vars.len() + SPARE_CASES };
                if first && engine.branch(problem, vars, tableau, Patience::Trial { cases })? {
                    return Ok(None);
                }
                engine.repair(tableau)?;
                engine.measure(problem, vars, tableau, !first).map(Some)
            })?
        };
        let Some(rows) = measured else { return Ok(()) };
        let vars = self.reduce(problem, vars, rows)?;
        self.on_relaxation(problem, &vars, |engine, problem, tableau| {
            engine.branch(problem, &vars, tableau, Patience::Full { reductions: reductions + 1 }).map(drop)
        })
    }

    /// Tells whether Pugh's steps led to a point while they were cheap. They may also refute the problem.
    fn try_shadows(&mut self, problem: &Problem<W>) -> OrHalt<bool> {
        let start = self.context.meter.spent();
        match self.on_copy(problem, Self::try_real_shadows)? {
            Some(true) => return Ok(true),
            Some(false) => {}
            None => return Ok(false),
        }
        // Each shadow and splinter is a problem like the one just projected, so that is the measure of the work.
        let now = self.context.meter.spent();
        self.trial = Some(now + TRIAL_PASSES * (now - start));
        let outcome = self.on_copy(problem, |engine, copy| engine.shadows(copy, 0));
        self.trial = None;
        match outcome {
            Err(Halt::Costly | Halt::Stop(Stop::Depth)) => Ok(false),
            other => other.map(|()| true),
        }
    }

    /// Whether real shadows alone lead to a point, or `None` if the rows multiply. They lose no point, so an empty one
    /// refutes the problem.
    fn try_real_shadows(&mut self, problem: &mut Problem<W>) -> OrHalt<Option<bool>> {
        let mark = self.mem.trail.len();
        let most_rows = 2 * problem.rows.len() + SPARE_ROWS;
        while !problem.rows.is_empty() {
            self.survey(problem)?;
            let present = (0..).zip(&self.mem.surveys).filter(|(_, survey)| survey.rows > 0);
            let cheapest = present.map(|(var, survey)| (survey.growth(), var)).min();
            let Some((..=SHADOW_GROWTH, var)) = cheapest.filter(|_| problem.rows.len() <= most_rows) else {
                return Ok(None);
            };
            debug!("real shadow of x{var}");
            self.context.counts.real_shadows += 1;
            self.project(problem, var, Shadow::Real)?;
            self.simplify(problem)?;
        }
        self.settle(problem)?;
        self.lift(mark).map(Some)
    }
}
