//! Chooses what to do when no exact step is left, from cheap to thorough.
//!
//! 1. Exclusions merge into cliques, and parts that share no variable are solved apart.
//! 2. While rows do not multiply, take real shadows all the way down. That refutes, or gives a point
//!    that often lifts.
//! 3. Solve the relaxation, and branch for a short while.
//! 4. Drop unbounded directions, reduce the basis, and branch to the end.
//!
//! If reductions keep failing to help, the dark and grey shadows finish the problem.

mod branch;
mod clique;
mod interval;
mod lattice;
mod reduce;

use super::engine::{Engine, OrHalt, problem::Problem, word::Word};
use super::pugh::Shade;
use branch::Patience;
use log::debug;

/// The nested reductions after which only shadows are used.
const MAX_REDUCTIONS: usize = 48;

/// The growth in rows that one real shadow of a dive may cause.
const DIVE_GROWTH: isize = 3;

/// Coefficients longer than this make the first basis not worth a trial.
const SKEWED_BITS: u64 = 12;

impl<W: Word, const PROVE: bool> Engine<'_, W, PROVE> {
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
        if first && bits <= SKEWED_BITS && self.on_copy(problem, Self::dive)? {
            return Ok(());
        }
        let bounds = vars.iter().map(|var| &problem.bounds[*var as usize]);
        let slabs = problem
            .rows
            .iter()
            .map(|row| &row.sides)
            .chain(bounds)
            .all(|sides| sides[0].is_some() == sides[1].is_some());
        let measured = if first && slabs && bits > SKEWED_BITS {
            Some(self.measure_slabs(problem, vars))
        } else {
            self.on_relaxation(problem, vars, |engine, problem, tableau| {
                // Coefficients of ±1 leave a reduction little to find.
                let cases = if bits <= 1 { usize::MAX } else { vars.len() + 2 };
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

    /// Tells whether real shadows alone led to a point.
    fn dive(&mut self, problem: &mut Problem<W>) -> OrHalt<bool> {
        let mark = self.mem.trail.len();
        let most_rows = 2 * problem.rows.len() + 8;
        while !problem.rows.is_empty() {
            let mut cheapest = None;
            for var in 0..problem.bounds.len() as u32 {
                let survey = self.survey(problem, var)?;
                if survey.rows > 0 && cheapest.is_none_or(|(least, _)| survey.growth() < least) {
                    cheapest = Some((survey.growth(), var));
                }
            }
            let Some((..=DIVE_GROWTH, var)) = cheapest.filter(|_| problem.rows.len() <= most_rows) else {
                return Ok(false);
            };
            debug!("real shadow of x{var}");
            self.context.counts.real_shadows += 1;
            self.project(problem, var, Shade::Real)?;
            self.simplify(problem)?;
        }
        self.settle(problem)?;
        self.lift(mark)
    }

    /// The variables of the rows, grouped so that no row joins two groups. Small groups come first.
    fn parts(&mut self, problem: &Problem<W>) -> OrHalt<Vec<Vec<u32>>> {
        fn root(parent: &mut [u32], mut var: u32) -> u32 {
            while parent[var as usize] != var {
                parent[var as usize] = parent[parent[var as usize] as usize];
                var = parent[var as usize];
            }
            var
        }
        self.spend(problem.bounds.len() + problem.rows.len())?;
        let mut parent: Vec<u32> = (0..problem.bounds.len() as u32).collect();
        let mut members = Vec::new();
        for row in &problem.rows {
            let terms = &self.mem.terms[row.terms.range()];
            let first = root(&mut parent, terms[0].0);
            for (var, _) in terms {
                let other = root(&mut parent, *var);
                parent[other as usize] = first;
                members.push(*var);
            }
        }
        members.sort_unstable();
        members.dedup();
        members.sort_by_cached_key(|var| root(&mut parent, *var));
        let mut parts: Vec<_> =
            members.chunk_by(|a, b| root(&mut parent, *a) == root(&mut parent, *b)).map(<[u32]>::to_vec).collect();
        parts.sort_by_key(Vec::len);
        Ok(parts)
    }

    fn search_parts(&mut self, problem: &Problem<W>, parts: &[Vec<u32>], reductions: usize) -> OrHalt {
        debug!("{} independent parts", parts.len());
        let mut point = Vec::new();
        for vars in parts {
            self.on_copy(problem, |engine, part| {
                part.rows.retain(|row| vars.binary_search(&engine.mem.terms[row.terms.start as usize].0).is_ok());
                engine.search(part, reductions)
            })?;
            point.extend(vars.iter().map(|var| (*var, self.mem.values[*var as usize].clone())));
        }
        self.settle(problem)?;
        point.into_iter().for_each(|(var, value)| self.mem.values[var as usize] = value);
        Ok(())
    }
}
