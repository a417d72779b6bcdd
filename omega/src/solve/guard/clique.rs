//! Merges exclusions between two-valued variables into cliques.
//!
//! For 0-1 variables, `x + y <= 1`, `x + z <= 1` and `y + z <= 1` all hold at one half. Their sum,
//! `2x + 2y + 2z <= 3`, rounds to `x + y + z <= 1`, which does not. That row replaces the three, and each
//! further member joins by one more rounded sum.

use crate::solve::engine::problem::{Bound, Problem, width};
use crate::solve::engine::side::Side;
use crate::solve::engine::{Engine, OrHalt, record::Fact, word::Word};
use log::debug;
use std::collections::BTreeMap;

/// The steps that finding one edge of the graph counts for.
const LOOKUP_COST: usize = 4;

/// A variable, and the side of its bounds at which it does least for a row.
type Literal = (u32, Side);

/// The side of a row that forbids two literals together.
#[derive(Clone, Copy)]
struct Exclusion {
    row: usize,
    side: Side,
    fact: Fact,
}

type Graph = BTreeMap<Literal, BTreeMap<Literal, Exclusion>>;

impl<W: Word> Engine<'_, W> {
    /// Tells whether any rows were merged.
    pub(super) fn merge_cliques(&mut self, problem: &mut Problem<W>) -> OrHalt<bool> {
        let graph = self.exclusions(problem)?;
        let mut cliques = Vec::new();
        for (first, neighbours) in &graph {
            for (second, exclusion) in neighbours.range(first..) {
                if problem.rows[exclusion.row].sides[exclusion.side].is_none() {
                    continue;
                }
                let (mut members, mut fact) = (vec![*first, *second], exclusion.fact);
                for candidate in neighbours.keys() {
                    self.spend(LOOKUP_COST * members.len())?;
                    let links = members.iter().map(|member| graph[candidate].get(member).map(|link| link.fact));
                    let Some(links) = links.collect::<Option<Vec<Fact>>>() else { continue };
                    if self.records {
                        let addends = links.into_iter().map(|link| (link, 1.into()));
                        fact = self.context.record.sum(addends.chain([(fact, (members.len() - 1).into())]));
                    }
                    members.push(*candidate);
                }
                if members.len() > 2 {
                    // The clique's row implies the exclusion of each pair, so those can go.
                    let covered = members.iter().flat_map(|a| members.iter().filter_map(|b| graph[a].get(b)));
                    covered.for_each(|link| problem.rows[link.row].sides[link.side] = None);
                    cliques.push((members, fact));
                }
            }
        }
        let mut rows = Vec::new();
        for (members, fact) in &mut cliques {
            members.sort_unstable();
            let constant = members.iter().try_fold(W::from(1), |sum, literal| sum.minus(&best(problem, *literal)))?;
            rows.push((&*members, Bound { constant, fact: *fact }));
        }
        problem.rows.retain(|row| row.sides.iter().any(Option::is_some));
        for (members, side) in rows {
            debug!("clique: at most one of {} variables is at its worse bound", members.len());
            let start = self.mem.terms.len();
            self.mem.terms.extend(members.iter().map(|(var, side)| (*var, W::from(side.sign()))));
            self.add_row(problem, start, [Some(side), None])?;
        }
        Ok(!cliques.is_empty())
    }

    fn exclusions(&mut self, problem: &Problem<W>) -> OrHalt<Graph> {
        let is_two_valued =
            |var: u32| matches!(width(&problem.bounds[var as usize]), Ok(Some(width)) if width.is_unit());
        let mut graph = Graph::new();
        for (at, row) in problem.rows.iter().enumerate() {
            let [(x, a), (y, b)] = &self.mem.terms[row.terms.range()] else { continue };
            if !(a.is_unit() && b.is_unit() && is_two_valued(*x) && is_two_valued(*y)) {
                continue;
            }
            for side in Side::BOTH {
                let [p, q] = [(*x, a), (*y, b)].map(|(var, coefficient)| (var, side.times(coefficient)));
                // With 1 to spare at best, either variable may be at its worse bound, but not both.
                if let Some(Bound { constant, fact }) = &row.sides[side]
                    && constant.plus(&best(problem, p))?.plus(&best(problem, q))? == W::from(1)
                {
                    let exclusion = Exclusion { row: at, side, fact: *fact };
                    graph.entry(p).or_default().insert(q, exclusion);
                    graph.entry(q).or_default().insert(p, exclusion);
                }
            }
        }
        self.spend(problem.rows.len())?;
        Ok(graph)
    }
}

/// The most that a literal's variable, with its sign, adds to a row.
fn best<W: Word>(problem: &Problem<W>, (var, side): Literal) -> W {
    problem.bounds[var as usize][side.opposite()].as_ref().map(|bound| bound.constant.clone()).unwrap_or_default()
}
