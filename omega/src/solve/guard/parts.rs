//! Solves apart the rows that share no variable.
//!
//! `2x + 3y = 7` and `u <= 5v` have nothing to say to each other. Searched as one, a failure in the second would be met
//! again in every case of the first.

use crate::solve::engine::{Engine, OrHalt, problem::Problem, word::Word};
use log::debug;

impl<W: Word> Engine<'_, W> {
    /// The variables of the rows, grouped so that no row joins two groups. Each is sorted, and small ones come first.
    pub(super) fn parts(&mut self, problem: &Problem<W>) -> OrHalt<Vec<Vec<u32>>> {
        self.spend(problem.bounds.len() + problem.rows.len())?;
        let mut groups = UnionFind { parent: (0..problem.bounds.len() as u32).collect() };
        let mut members = Vec::new();
        for row in &problem.rows {
            let terms = &self.mem.terms[row.terms.range()];
            let first = groups.root(terms[0].0);
            for (var, _) in terms {
                groups.join(first, *var);
                members.push(*var);
            }
        }
        Ok(groups.partition(members))
    }

    /// No row joins two parts, so any points of the parts make a point of the whole.
    pub(super) fn search_parts(&mut self, problem: &Problem<W>, parts: &[Vec<u32>], reductions: usize) -> OrHalt {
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

struct UnionFind {
    parent: Vec<u32>,
}

impl UnionFind {
    #[inline]
    fn root(&mut self, mut var: u32) -> u32 {
        let parent = &mut self.parent;
        while parent[var as usize] != var {
            parent[var as usize] = parent[parent[var as usize] as usize];
            var = parent[var as usize];
        }
        var
    }

    #[inline]
    fn join(&mut self, root: u32, var: u32) {
        let other = self.root(var);
        self.parent[other as usize] = root;
    }

    fn partition(mut self, mut members: Vec<u32>) -> Vec<Vec<u32>> {
        members.sort_unstable();
        members.dedup();
        members.sort_by_cached_key(|var| self.root(*var));
        let mut parts: Vec<_> = members.chunk_by(|a, b| self.root(*a) == self.root(*b)).map(<[u32]>::to_vec).collect();
        parts.sort_by_key(Vec::len);
        parts
    }
}
