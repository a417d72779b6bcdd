//! Which iterations of a shared loop can be in different threads.
//!
//! Under `schedule(dynamic, 4)`, iterations 1 and 2 are in one chunk and cannot race. A legal verdict relies on no more
//! than that, and on two static loops being dealt alike. A witness must also fit the rest: with `schedule(static, 4)`
//! chunk 0 goes to thread 0, and `schedule(guided, 4)` never parts 1 from 2.

use super::Judge;
use super::query::{Query, Split, precedes};
use crate::c::flow::{Access, FrameId, FrameKind, Nest, Numbered, Origin, TeamKind};
use crate::c::ir::{Schedule, ScheduleKind};
use omega::{Formula, Int, Term, Var};

/// A witness chooses a chunk size that is not constant, and a team that is dealt to more than once, up to this size.
const SMALL: i64 = 4;

const ONE_THREAD: &str = "the schedule may give both to one thread";

/// The number of an iteration's chunk. Where the size is not known, any iteration may be a chunk of its own.
fn chunk_of(number: &Term, size: Option<&Int>) -> Term {
    size.and_then(|size| number.clone().floor_div(size).ok()).unwrap_or_else(|| number.clone())
}

impl Judge<'_, '_> {
    /// The number of an access's chunk, at each chunk size that a witness may choose.
    fn chunk_numbers(&mut self, id: FrameId, nest: &Nest, size: &Term, access: &Access) -> Vec<(Formula, Term)> {
        let Some((_, keys)) = self.branch(id, access) else { return Vec::new() };
        let number = keys.open[1..nest.collapse].iter().try_fold(keys.open[0].number.clone(), |outer, inner| {
            let is_fixed = self.variables.scope(inner.last.variables()).frame <= Some(id);
            Some(crate::c::flow::multiply(&outer, &(&inner.last + 1)).filter(|_| is_fixed)? + &inner.number)
        });
        let sizes = size.as_constant().map_or((1..=SMALL).map(Into::into).collect(), |only| vec![only.clone()]);
        sizes.into_iter().filter_map(|it| Some((size.equals(&it), number.clone()?.floor_div(it).ok()?))).collect()
    }

    /// Where none of a construct's loops is empty.
    pub fn has_iterations(&self, nest: &Nest) -> Formula {
        let levels = nest.branches[0].levels.iter().filter_map(|id| self.trace.frames[*id].level());
        Formula::all(levels.flat_map(|it| &it.last).map(|last| last.at_least(0)))
    }

    /// Holds a witness to the threads that set a loop's counters and copy its last values out.
    fn at_the_ends<'a>(&mut self, query: Query<'a>, [access, other]: [&Access; 2], split: Split) -> Query<'a> {
        let trace = self.trace;
        let id = match access.origin {
            Origin::CopyOut(id) => Some(id),
            Origin::Head => trace.head_of(access),
            Origin::Code | Origin::CopyIn(_) | Origin::Combine(_) => None,
        };
        let Some((id, nest)) = id.and_then(|id| Some((id, trace.frames[id].nest().filter(|it| it.is_shared)?))) else {
            return query;
        };
        let loops = &nest.branches[0].open[..nest.collapse];
        let chunk = nest.schedule.as_ref().and_then(|it| it.chunk.clone()).unwrap_or(1.into());
        let runs = self.has_iterations(nest);
        let is_parted = Formula::any(loops.iter().map(|it| it.last.at_least(&chunk)));
        let sure = match access.origin {
            Origin::Head if nest.transforms.is_empty() => return query,
            // Above a transformation, only a thread that has an iteration sets the original counter.
            Origin::Head => runs.and(is_parted),
            _ if nest.is_static() && self.unit(other).is_some() => false.into(),
            _ if self.unit(other) == Some(id) => runs.and(is_parted),
            _ => runs,
        };
        query.surely(self.second(&sure, split), ONE_THREAD)
    }

    /// Holds a witness in one loop to iterations that can be under way together. `ordered` makes a thread wait for all
    /// earlier ones, and a static schedule with no chunk size cuts the loop evenly.
    fn side_by_side<'a>(&mut self, query: Query<'a>, id: FrameId, nest: &Nest, team: Var) -> Query<'a> {
        let [Some(own), Some(theirs)] = query.accesses.map(|it| Some(&self.branch(id, it)?.1.open[0])) else {
            return query;
        };
        let (a, b) = (own.number.clone(), self.second_term(&theirs.number, query.split));
        let ((first, second), count) = ((a.clone().min(&b), a.max(b)), &own.last + 1);
        let chunk = nest.schedule.as_ref().and_then(|it| it.chunk.as_ref());
        let mut sure = Vec::new();
        let inside = &self.trace.frames[id..self.trace.frames[id].end.frames];
        // A task may have more than a grain.
        if let (Some(TeamKind::Tasks), Some(grain)) = (self.trace.frames[self.root].team_kind(), chunk) {
            let rest =
                grain.as_constant().and_then(|grain| count.clone().modulo(grain).ok()).filter(|_| nest.collapse == 1);
            sure.push(rest.map_or(grain.equals(1), |rest| rest.equals(0)));
        }
        if nest.waits() && inside.iter().any(|it| matches!(it.kind, FrameKind::Ordered | FrameKind::Doacross(_))) {
            let distance = &second - &first;
            sure.extend([
                distance.less_than(team),
                distance.less_than(SMALL),
                chunk.map_or(true.into(), |it| it.equals(1)),
            ]);
            sure.extend((nest.is_static() && chunk.is_none()).then(|| team.at_least(&count)));
        } else if nest.is_static() && chunk.is_none() && nest.collapse == 1 {
            let cuts = (2..=SMALL).flat_map(|parts| (1..parts).map(move |cut| (parts, cut)));
            let is_cut = |(parts, cut): (i64, i64)| {
                let is_even = count.clone().modulo(parts).unwrap_or_default().equals(0);
                let (at, before, after) = (&count * cut, &first * parts, &second * parts);
                Formula::all([team.equals(parts), is_even, before.less_than(&at), after.at_least(&at)])
            };
            sure.push(team.at_least(&count).or(Formula::any(cuts.map(is_cut))));
        }
        query.surely(Formula::all(sure), ONE_THREAD)
    }

    /// Holds a witness to what the schedules of its accesses' loops fix.
    pub(super) fn as_dealt<'a>(&mut self, mut query: Query<'a>, is_one_loop: bool) -> Query<'a> {
        let (trace, mut chunks, [first, second]) = (self.trace, Vec::new(), query.accesses);
        let FrameKind::Team { thread, size: team, .. } = trace.frames[self.root].kind else { return query };
        let nests = query.accesses.map(|it| self.unit(it).and_then(|id| Some((id, trace.frames[id].nest()?))));
        query = match nests {
            [Some((id, nest)), _] if is_one_loop => self.side_by_side(query, id, nest, team),
            _ if nests.iter().flatten().any(|(_, it)| it.waits()) => {
                query.doubting(Some("`ordered` may make one wait for the other"))
            }
            [Some((_, a)), Some((_, b))] if a.is_static() && b.is_static() && a.collapse.max(b.collapse) > 1 => {
                query.doubting(Some(ONE_THREAD))
            }
            _ => query,
        };
        for (side, (access, other, split)) in
            [(first, second, Split::NONE), (second, first, query.split)].into_iter().enumerate()
        {
            query = self.at_the_ends(query, [access, other], split);
            let Some((id, nest)) = nests[side] else { continue };
            let is_by_first = self.unit(other).is_some_and(|it| matches!(trace.frames[it].kind, FrameKind::Masked));
            if is_by_first && nest.is_static() && nest.schedule.as_ref().is_some_and(|it| it.chunk.is_none()) {
                // The first part of the loop goes to thread 0, and has at most half of it.
                let own = self.branch(id, access).map(|(_, keys)| &keys.open[0]);
                let is_late = |it: &Numbered| {
                    (&it.number * 2)
                        .greater_than(&it.last)
                        .or(team.greater_than(&it.last).and(thread.equals(&it.number)))
                };
                query = query.surely(self.second(&own.map_or(false.into(), is_late), split), ONE_THREAD);
            }
            let Some(Schedule { kind, chunk: Some(size) }) = &nest.schedule else { continue };
            let numbers = self.chunk_numbers(id, nest, size, access);
            if *kind == ScheduleKind::Static {
                let in_turn = |chunk: &Term| {
                    let again =
                        |count| team.equals(count).and(thread.equals(chunk.clone().modulo(count).unwrap_or_default()));
                    thread.equals(chunk).or(Formula::any((2..=SMALL).map(again)))
                };
                let is_own = Formula::any(numbers.iter().map(|(size, chunk)| size.clone().and(in_turn(chunk))));
                query = query.surely(self.second(&is_own, split), ONE_THREAD);
            } else if is_one_loop {
                chunks.push(Vec::from_iter(numbers.into_iter().map(|(size, it)| (size, self.second_term(&it, split)))));
            }
        }
        let [own, theirs] = &chunks[..] else { return query };
        let differ = own.iter().zip(theirs).map(|((size, a), (_, b))| size.clone().and(a.differs_from(b)));
        query.surely(Formula::any(differ), ONE_THREAD)
    }

    /// Narrows a question about one `for` to iterations that two threads may run with nothing to order them.
    pub(super) fn in_different_chunks<'a>(
        &mut self,
        query: Query<'a>,
        id: FrameId,
        nest: &Nest,
        positions: [usize; 2],
    ) -> Query<'a> {
        let (trace, split) = (self.trace, query.split);
        let chunk = match &nest.schedule {
            Some(Schedule { kind: ScheduleKind::Static | ScheduleKind::Dynamic, chunk: Some(chunk) })
                if nest.collapse == 1 =>
            {
                chunk.as_constant()
            }
            _ => None,
        };
        let [own, theirs] = query.accesses.map(|access| {
            self.branch(id, access).map_or(Vec::new(), |(_, keys)| keys.terms()[..nest.collapse].to_vec())
        });
        let theirs = self.second_terms(&theirs, split);
        let mut query = query.and(Formula::any(
            own.iter().zip(&theirs).map(|(a, b)| chunk_of(a, chunk).differs_from(chunk_of(b, chunk))),
        ));
        let blocks = Vec::from_iter(
            trace.frames[id..trace.frames[id].end.frames]
                .iter()
                .filter(|it| matches!(it.kind, FrameKind::Ordered) && trace.team(it.parent) == Some(self.root)),
        );
        if nest.is_ordered && !blocks.is_empty() {
            // An earlier iteration's access comes first if its block is still to end, and the other's has begun.
            let [(ends, has_begun), (other_ends, other_has_begun)] = positions.map(|at| {
                let runs = |is_after: bool| {
                    let own = blocks
                        .iter()
                        .filter(|it| if is_after { it.end.accesses > at } else { it.start.accesses <= at });
                    Formula::any(own.map(|it| trace.formula(it.guard, trace.frames[id].start.conditions)))
                };
                (runs(true), runs(false))
            });
            let (forwards, backwards) =
                (ends.and(self.second(&other_has_begun, split)), self.second(&other_ends, split).and(has_begun));
            query = query
                .and_strictly(!precedes(&own, &theirs).and(forwards))
                .and_strictly(!precedes(&theirs, &own).and(backwards));
        }
        query
    }

    /// For two loops that are static or may be: whether both say so, and where they give two iterations to one thread.
    pub(super) fn static_alike(&mut self, query: &Query, nests: [(FrameId, &Nest); 2]) -> Option<(bool, Formula)> {
        let mut parts = Vec::new();
        for ((id, nest), access) in nests.into_iter().zip(query.accesses) {
            let is_plain = nest.lanes_if.is_none()
                && !nest.is_distributed
                && nest.collapse == 1
                && nest.schedule.as_ref().is_none_or(|it| it.kind == ScheduleKind::Static);
            let top = &self.branch(id, access).filter(|_| is_plain)?.1.open[0];
            let chunk = nest.schedule.as_ref().and_then(|it| it.chunk.clone());
            parts.push((chunk.is_some(), [top.number.clone(), top.last.clone(), chunk.unwrap_or_default()]));
        }
        let [(has_chunk, own), (other_has_chunk, theirs)] = &parts[..] else { return None };
        let theirs = self.second_terms(theirs, query.split);
        let size = own[2].as_constant();
        let same = Formula::all([
            chunk_of(&own[0], size).equals(chunk_of(&theirs[0], size)),
            own[1].equals(&theirs[1]),
            own[2].equals(&theirs[2]),
        ]);
        (has_chunk == other_has_chunk).then_some((nests.iter().all(|(_, nest)| nest.schedule.is_some()), same))
    }
}
