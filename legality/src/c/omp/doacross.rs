//! The order that `ordered depend` and `doacross` give to the iterations of a loop.
//!
//! With sinks at the distances (1, 0) and (0, 1), an iteration starts after every one that is above it and to its
//! left. That is the *cone* of the distances. A verdict of legal counts only the chains of waits that surely exist,
//! and a witness must escape all that may.

use super::Judge;
use super::query::Query;
use crate::c::flow::{FrameId, FrameKind, Level, Nest};
use crate::c::ir::Refusal;
use omega::{Formula, Int, Stop, System, Term, Var};

/// A wait for the iteration this far back.
pub struct Sink {
    distance: Vec<Int>,
    /// How many accesses come before it.
    position: usize,
    /// Whether every iteration makes it, before its own source.
    is_sure: bool,
}

pub struct Waits {
    sinks: Vec<Sink>,
    /// How many accesses come before the source.
    source: usize,
}

/// Where the first variables are a sum of distances, at least one of them from `ends`, and then at least `steps`
/// iterations of the loops from `inner` on, which one thread runs in turn. `is_loose` lets all but one of those go back.
fn cone(sinks: &[(&Sink, bool)], [inner, depth]: [usize; 2], steps: usize, is_loose: bool) -> Formula {
    let (times, step) = (|at: usize| Var::at(2 * depth + at), |level: usize| Var::at(depth + level));
    let sums = (0..depth).map(|level| {
        let hops: Term =
            sinks.iter().enumerate().map(|(at, (sink, _))| Term::from(times(at)) * &sink.distance[level]).sum();
        Var::at(level).equals(if level < inner { hops } else { hops + step(level) })
    });
    let forwards = inner..if is_loose { depth.min(inner + 1) } else { depth };
    let moves: Term = (inner..depth).map(|level| Term::from(step(level))).sum();
    let has_moves = if forwards.end < depth { true.into() } else { moves.at_least(steps) };
    let ends: Term = (0..sinks.len()).filter(|at| sinks[*at].1).map(|at| Term::from(times(at))).sum();
    let signs = (0..sinks.len()).map(times).chain(forwards.map(step)).map(|var| var.at_least(0));
    Formula::all(sums.chain(signs).chain([has_moves, ends.at_least(1)]))
}

impl Judge<'_, '_> {
    /// The waits of a loop, or why they are not modelled.
    pub(super) fn waits(&self, id: FrameId, nest: &Nest) -> Result<Waits, Refusal> {
        let trace = self.trace;
        let levels = Vec::from_iter(nest.branches[0].levels.iter().filter_map(|id| trace.frames[*id].level()));
        let own = trace.frames[id..trace.frames[id].end.frames]
            .iter()
            .filter(|it| it.parent == nest.branches[0].levels.last().copied());
        let inside = trace.frames[id..trace.frames[id].end.frames].iter().filter(|_| nest.waits());
        if let Some(refusal) = inside
            .into_iter()
            .find_map(|it| if let FrameKind::Unmodelled(refusal) = &it.kind { Some(refusal) } else { None })
        {
            return Err(refusal.clone());
        }
        let (mut sinks, mut source, mut first) = (Vec::new(), None, None);
        for (frame, all) in
            own.filter_map(|it| if let FrameKind::Doacross(all) = &it.kind { Some((it, all)) } else { None })
        {
            let (position, is_always) =
                (frame.start.accesses, levels.last().is_some_and(|level| level.guard == frame.guard));
            for sink in all {
                let back = |(level, value): (&&Level, &Term)| {
                    let theirs =
                        level.number.substitute(|var| if var == level.var { value.clone() } else { var.into() });
                    let is_fixed = self.variables.scope(level.last.as_ref()?.variables()).frame <= Some(id);
                    (&level.number - theirs).as_constant().cloned().filter(|_| is_fixed)
                };
                let distance: Option<Vec<Int>> = levels.iter().zip(sink).map(back).collect();
                let is_earlier = |it: &Vec<Int>| {
                    sink.len() == levels.len() && it.iter().find(|it| !it.is_zero()).is_some_and(|it| *it > 0)
                };
                let cause = "its sink is not an earlier iteration at a constant distance, in loops that step by 1";
                let distance = distance.filter(is_earlier).ok_or_else(|| Refusal::new(frame.span, cause))?;
                sinks.push(Sink { distance, position, is_sure: is_always && source.is_none() });
                first.get_or_insert(frame.span);
            }
            if all.is_empty() && (source.replace(position).is_some() || !is_always) {
                return Err(Refusal::new(frame.span, "an iteration may not reach exactly one source"));
            }
        }
        match (source, first) {
            (None, Some(sink)) => Err(Refusal::new(sink, "it waits for a source that is not there")),
            _ => Ok(Waits { sinks, source: source.unwrap_or_default() }),
        }
    }

    /// Narrows a question about one loop to where no chain of waits leads from either access to the other.
    pub(super) fn without_wait<'a>(
        &mut self,
        mut query: Query<'a>,
        id: FrameId,
        nest: &Nest,
        positions: [usize; 2],
    ) -> Result<Query<'a>, Stop> {
        let Ok(Waits { sinks, source }) = self.waits(id, nest) else {
            return Ok(query.doubting(Some("its waits are not modelled")));
        };
        if sinks.is_empty() {
            return Ok(query);
        }
        let (own, loops) = (nest.branches[0].terms(), [nest.collapse, nest.ordered_loops]);
        let gaps = Vec::from_iter(self.second_terms(&own, query.split).into_iter().zip(&own).map(|(b, a)| b - a));
        for (sign, [from, to]) in [(1, positions), (-1, [positions[1], positions[0]])] {
            // An access after the source, or before the sinks, is ordered only through another iteration of its thread.
            let late = usize::from(from >= source);
            let chains = |used: &dyn Fn(&Sink) -> bool, is_loose: bool| {
                let used = sinks.iter().filter(|it| used(it));
                let (before, all) = (used.clone().map(|it| (it, it.position <= to)), used.map(|it| (it, true)));
                cone(&Vec::from_iter(before), loops, late, is_loose).or(cone(
                    &Vec::from_iter(all),
                    loops,
                    late + 1,
                    is_loose,
                ))
            };
            // The iterations on the way exist if no hop goes backwards in any loop, or if all hops are alike.
            let alike = sinks.iter().filter(|it| it.is_sure && it.position <= to && late == 0);
            let sure = chains(&|it| it.is_sure && it.distance.iter().all(|it| *it >= 0), false)
                .or(Formula::any(alike.map(|it| cone(&[(it, true)], [loops[1]; 2], 0, false))));
            let mut at_gaps = |formula: Formula| {
                let shadow = self.solver.project(
                    &System::from(&formula),
                    &Vec::from_iter((0..formula.var_count().min(loops[1])).map(Var::at)),
                );
                Ok::<_, Stop>(shadow?.substitute(|var| &gaps[var.index()] * sign))
            };
            query = query
                .and(!at_gaps(sure)?)
                .surely(!at_gaps(chains(&|_| true, true))?, "a chain of waits may keep them in order");
        }
        Ok(query)
    }
}
