//! Which value a read gets: one that was written since some point, or one from before it.
//!
//! In `for (j = 0; j < m; j++) t[j] = 0; x = t[k];` the read is *covered* where some `j` in the loop equals `k`.
//! Projecting `j` away gives `0 <= k < m`, and the read is *exposed* elsewhere. A write counts only if it is sure
//! to happen: one that depends on data in a loop of its own is left out, and then no witness can be had.

use super::Judge;
use super::query::{Query, Split, compact};
use crate::c::flow::{Access, Extent, FrameId, Mark, Role, Step};
use omega::{Formula, Stop, System, Var};

/// For a write, the point after which it counts, or `None` if it never does.
pub type Since<'s, 'j, 'u> = &'s dyn Fn(&Judge<'j, 'u>, &Access) -> Option<Mark>;

/// One way for a value to pass from a write to a read.
pub struct Passage {
    pub split: Split,
    pub order: Formula,
    pub sure: Formula,
    /// Writes from here on come between the two.
    pub since: Mark,
    /// Whether a write that is not counted may come between them too.
    pub is_doubtful: bool,
}

impl<'j, 'u> Judge<'j, 'u> {
    /// The start of one iteration of a loop, or of the code in another frame.
    pub fn inside(&self, frame: FrameId) -> Mark {
        Mark { frames: frame + 1, ..self.trace.frames[frame].start }
    }

    /// Narrows a question to where nothing has written what its second access reads. `position` is that access's.
    pub fn exposed<'a>(
        &mut self,
        mut query: Query<'a>,
        position: usize,
        since: Since<'_, 'j, 'u>,
    ) -> Result<Query<'a>, Stop> {
        let (trace, read, mut uncovered) = (self.trace, query.accesses[1], Vec::new());
        let loops = trace.loops(read.frame);
        let end = loops.first().map_or(position, |(id, _)| trace.frames[*id].end.accesses.max(position));
        let is_candidate = |it: &(usize, &Access)| {
            it.1.is_write && trace.memory.kinship(it.1.place.base, read.place.base).may_overlap()
        };
        let writes = trace.accesses[..end].iter().enumerate().filter(is_candidate);
        let writes = Vec::from_iter(
            writes.filter_map(|(at, write)| Some((at, write, since(self, write).filter(|mark| at >= mark.accesses)?))),
        );
        let is_alike = |write: &Access| {
            write.place.base == read.place.base
                && !write.place.is_vague()
                && write.place.path.len() <= read.place.path.len()
        };
        let dominates = |(at, write, _): &&(usize, &Access, Mark)| {
            let is_on_the_way = write.guard.is_none() || trace.chain(read.guard).any(|own| Some(own) == write.guard);
            *at < position && is_alike(write) && is_on_the_way && read.place.path.starts_with(&write.place.path)
        };
        if let Some((_, write, _)) = writes.iter().find(dominates) {
            self.rely(write);
            self.rely(read);
            return Ok(query.and(false.into()));
        }
        for (at, write, mark) in writes {
            let carriers = loops
                .iter()
                .filter(|(id, _)| *id >= mark.frames && trace.holds(*id, write.frame))
                .map(|(id, _)| Some(*id));
            for carrier in carriers.chain((at < position).then_some(None)) {
                match is_alike(write).then(|| self.covers(write, read, carrier)).transpose()?.flatten() {
                    Some(covers) => uncovered.push(!covers),
                    None => query = query.doubting(Some("a write that may give it a value is not followed")),
                }
            }
        }
        let is_wild = |it: &&crate::c::flow::Snag| {
            it.is_wild && it.position <= end && since(self, read).is_some_and(|mark| it.position >= mark.accesses)
        };
        let is_reachable = trace.memory.symbol(read.place.base).is_none_or(|id| self.file.aliases.is_escaped(id));
        let query = query.doubting(
            (is_reachable && trace.snags.iter().any(|it| is_wild(&it)))
                .then_some("code that is not modelled may give it a value"),
        );
        let uncovered = self.second(&Formula::all(uncovered), query.split);
        Ok(query
            .and_strictly(uncovered)
            .doubting(read.place.is_vague().then_some("the part that is read is not followed")))
    }

    /// Where a write surely gives a read its value: in an earlier iteration of the carrier, or else before it in the same.
    fn covers(&mut self, write: &Access, read: &Access, carrier: Option<FrameId>) -> Result<Option<Formula>, Stop> {
        let trace = self.trace;
        let own_loop =
            || trace.loops(write.frame).into_iter().map(|(id, _)| id).find(|id| !trace.holds(*id, read.frame));
        let split = carrier.or_else(own_loop).map_or(Split::NONE, Split::at);
        let mut parts = Vec::new();
        for at in trace.chain(write.guard) {
            let formula = self.second(&trace.conditions[at].formula, split);
            parts.extend(
                (formula != trace.conditions[at].formula || trace.chain(read.guard).all(|own| own != at))
                    .then_some(formula),
            );
        }
        for steps in read.place.path.iter().zip(&write.place.path) {
            match steps {
                (Step::Index(_, Extent::Row(a)), Step::Index(_, Extent::Row(b)))
                    if *a != self.second_term(b, split) =>
                {
                    return Ok(None);
                }
                (Step::Index(a, _), Step::Index(b, _)) => parts.push(a.equals(self.second_term(b, split))),
                (Step::Member(a), Step::Member(b)) if a != b => return Ok(Some(false.into())),
                (a, b) if a == b => {}
                _ => return Ok(None),
            }
        }
        if let Some(level) = carrier.and_then(|id| trace.frames[id].level()) {
            parts.push(self.second_term(&level.number, split).less_than(&level.number));
        }
        self.rely(write);
        let (formula, vars) = compact(&Formula::all(parts), &[]);
        let is_twin = |var: Var| self.variables.original(var) != var;
        // Only a counter takes every value in its range. To pick a value for any other would be to pick the data.
        if vars.iter().any(|var| is_twin(*var) && self.variables[self.variables.original(*var)].role != Role::Counter) {
            return Ok(None);
        }
        let kept = Vec::from_iter((0..vars.len()).filter(|at| !is_twin(vars[*at])).map(Var::at));
        let shadow =
            if kept.len() == vars.len() { Ok(formula) } else { self.solver.project(&System::from(&formula), &kept) };
        let formula = if shadow == Err(Stop::Product) { return Ok(None) } else { shadow? };
        Ok(Some(formula.substitute(|var| vars[var.index()].into())))
    }

    /// The ways from a write to a read in the plain program, for a write in `frame` whose value is needed after it.
    /// Only loops inside `floor` bring a later instance back to the same object.
    pub fn passages(&mut self, frame: FrameId, read: &Access, position: usize, floor: Option<FrameId>) -> Vec<Passage> {
        let (trace, mut passages) = (self.trace, Vec::new());
        let (end, loops) = (trace.frames[frame].end, trace.loops(trace.frames[frame].parent));
        let is_written = |range: std::ops::Range<usize>| {
            trace
                .accesses
                .get(range)
                .into_iter()
                .flatten()
                .any(|it| it.is_write && trace.memory.kinship(it.place.base, read.place.base).may_overlap())
        };
        if position >= end.accesses {
            let since =
                loops.iter().find(|(id, _)| !trace.holds(*id, read.frame)).map_or(end, |(id, _)| trace.frames[*id].end);
            let is_doubtful = is_written(end.accesses..since.accesses);
            passages.push(Passage { split: Split::NONE, order: true.into(), sure: true.into(), since, is_doubtful });
        }
        for (id, level) in loops.iter().filter(|(id, _)| Some(*id) > floor && trace.holds(*id, read.frame)) {
            let (split, since) = (Split::at(*id), self.inside(*id));
            let (later, is_doubtful) =
                (self.second_term(&level.number, split), is_written(end.accesses..trace.frames[*id].end.accesses));
            passages.push(Passage {
                split,
                order: later.greater_than(&level.number),
                sure: later.equals(&level.number + 1),
                since,
                is_doubtful,
            });
        }
        passages
    }
}

impl Passage {
    pub fn query<'a>(&self, accesses: [&'a Access; 2]) -> Query<'a> {
        let query = Query::new(accesses, self.split).and(self.order.clone());
        let query = query.surely(self.sure.clone(), "that depends on what happens in between");
        query.doubting(self.is_doubtful.then_some("another write may come between"))
    }
}
