//! `reorder`: does a transformation run two dependent accesses the other way round?
//!
//! A scratch variable, which each iteration assigns before it reads it, carries nothing from one to the next. Its
//! accesses may change places, as long as nothing reads what the last iteration left, or that iteration stays last.

use super::Judge;
use super::query::{Query, Split, precedes};
use super::witness::Reordering;
use crate::c::flow::{Access, BaseId, FrameId, Keys, Nest, Origin, Update};
use crate::c::ir::{Sharing, Storage, Transform};
use crate::c::report::Rule;
use omega::{Formula, Stop, Term};
use rustc_hash::FxHashMap;

const PARTIAL_TILES: &str = "partial tiles run in the order that clang and gcc give them";

/// An inner construct's counters, sums and last values are often the same in any order.
pub fn written_by_directives(accesses: [&Access; 2]) -> Option<&'static str> {
    let is_implied = accesses.iter().all(|it| it.origin != Origin::Code)
        || accesses.iter().any(|it| it.is_write && it.origin == Origin::Head);
    is_implied.then_some("it is an inner directive that makes the write")
}

impl Judge<'_, '_> {
    /// An iteration's key in the plain program.
    pub fn plain_key(&self, (branch, keys): (usize, &Keys)) -> Vec<Term> {
        let numbers =
            keys.levels.iter().filter_map(|id| self.trace.frames[*id].level()).map(|level| level.number.clone());
        [Term::from(branch)].into_iter().chain(numbers).collect()
    }

    /// OpenMP leaves the counters of transformed loops with their plain values. Not every compiler does.
    fn counters_after(&mut self, frame: FrameId) -> Result<(), Stop> {
        let trace = self.trace;
        let is_counting =
            |at: &usize| trace.accesses[*at].is_write && self.is_counter(frame, trace.accesses[*at].place.base);
        for (base, writes) in self.by_base(trace.frames[frame].accesses().filter(is_counting)) {
            if self.later_use(frame, base, &writes)?.is_some() {
                let name = &trace.memory[base].name;
                self.assume(format!("`{name}` has its plain value afterwards, which clang 19 does not give it"));
            }
        }
        Ok(())
    }

    pub(super) fn reordering(&mut self, frame: FrameId, nest: &Nest) -> Result<(), Stop> {
        if !nest.transforms.is_empty() {
            self.counters_after(frame)?;
        }
        let (trace, split, owner) = (self.trace, Split::at(frame), self.owner(Some(frame)));
        if nest.transforms.iter().all(|(_, transform)| matches!(transform, Transform::Unroll(_))) {
            return Ok(());
        }
        let mut scratch: FxHashMap<BaseId, bool> = FxHashMap::default();
        let pairs = self.conflicts(self.in_bodies(frame).into_iter(), split);
        // Flow dependences are the easiest to follow, so they come first.
        let mut pairs = Vec::from_iter(
            pairs.into_iter().flat_map(|[a, b]| [[a, b], [b, a]].into_iter().take(if a == b { 1 } else { 2 })),
        );
        pairs.sort_by_cached_key(|pair| {
            pair.iter().rfold(0, |rank, at| 2 * rank + usize::from(trace.accesses[*at].is_write))
        });
        for positions in pairs {
            let accesses @ [first, second] = positions.map(|at| &trace.accesses[at]);
            let written = if first.is_write { first } else { second };
            let (base, is_same) = (written.place.base, first.place.base == second.place.base);
            let (is_shown, is_done) = self.progress(owner, base);
            let (Some(own), Some(theirs)) = (self.branch(frame, first), self.branch(frame, second)) else { continue };
            if is_done || (is_same && scratch.get(&base) == Some(&true)) {
                continue;
            }
            let later = self.second_terms(&self.plain_key(theirs), split);
            let query = Query::new(accesses, split).and(precedes(&self.plain_key(own), &later));
            let query = self.overlapping(query, positions.map(Some), false)?;
            let is_reversed = precedes(&self.second_terms(&theirs.1.terms(), split), &own.1.terms());
            let reversed = query.clone().and(is_reversed).unwitnessed(is_shown);
            let answer = self.ask(&reversed.doubting(written_by_directives(accesses)))?;
            if let (Some(Update::By(own)), Some(Update::By(theirs))) = (&first.update, &second.update)
                && own == theirs
                && first.place.shape == second.place.shape
                && let mut copies = trace.around(Some(frame)).flat_map(|id| &trace.frames[id].copies)
                && let reducer = Sharing::Reduction(*own)
                && let is_reduced = copies.any(|it| is_same && it.copy.base == base && it.sharing == reducer)
                && (is_reduced || self.reassociates)
            {
                // A `reduction` clause has already given up the order of its updates.
                if !answer.is_no() && !is_reduced {
                    self.assume(format!(
                        "the updates of `{}` by `{}` may be reassociated",
                        trace.memory[base].name,
                        own.spelling()
                    ));
                }
                continue;
            }
            let is_loose = answer.is_no()
                && !self.outcome.assumptions.iter().any(|it| it == PARTIAL_TILES)
                && self.depends_on_partial_tiles(query, [own.1, theirs.1])?;
            if (is_loose || !answer.is_no()) && is_same && !scratch.contains_key(&base) {
                scratch.insert(base, self.is_scratch(frame, nest, base)?);
            }
            if is_same && scratch.get(&base) == Some(&true) {
                continue;
            } else if is_loose {
                self.assume(PARTIAL_TILES);
            }
            let answer = self.confirm(answer, positions, split, Reordering::Transformed(frame))?;
            let message = [
                format!("the new order breaks a dependence on `{}`", trace.memory[base].name),
                format!("`{}` may change places with an access that it depends on", self.quote(written.span)),
            ];
            self.record(owner, Rule::Reorder, written, answer, [&message[0], &message[1]]);
        }
        Ok(())
    }

    /// OpenMP lets an iteration of a partial tile change places with any that is not before it in every loop.
    fn depends_on_partial_tiles(&mut self, query: Query, [own, theirs]: [&Keys; 2]) -> Result<bool, Stop> {
        let (split, mut ways) = (query.split, Vec::new());
        for ((numbers, is_partial), (others, other_is_partial)) in
            own.tilings.iter().zip(&theirs.tilings).filter(|(it, _)| it.0.len() > 1)
        {
            let goes_back =
                Formula::any(numbers.iter().zip(self.second_terms(others, split)).map(|(a, b)| b.less_than(a)));
            ways.push(is_partial.clone().or(self.second(other_is_partial, split)).and(goes_back));
        }
        Ok(!self.ask(&query.and(Formula::any(ways)).unwitnessed(true))?.is_no())
    }

    /// Whether every read of a base in a nest's bodies follows a write in its own iteration.
    pub fn is_assigned_first(&mut self, frame: FrameId, base: BaseId) -> Result<bool, Stop> {
        for at in self.reads(self.trace.frames[frame].accesses(), base) {
            let read = &self.trace.accesses[at];
            let Some(start) =
                self.branch(frame, read).and_then(|(_, keys)| keys.levels.last()).map(|id| self.inside(*id))
            else {
                return Ok(false);
            };
            let exposed = self.exposed(Query::new([read; 2], Split::NONE), at, &|_, _| Some(start))?;
            if !self.ask(&exposed.unwitnessed(true))?.is_no() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn is_scratch(&mut self, frame: FrameId, nest: &Nest, base: BaseId) -> Result<bool, Stop> {
        let (trace, symbol) = (self.trace, self.trace.memory.symbol(base).map(|id| &self.file.unit.symbols[id]));
        if !symbol.is_some_and(|it| it.ty.is_scalar() || it.storage == Storage::Automatic)
            || !self.is_assigned_first(frame, base)?
        {
            return Ok(false);
        }
        let writes = Vec::from_iter(
            trace.frames[frame]
                .accesses()
                .filter(|at| trace.accesses[*at].is_write && trace.accesses[*at].place.base == base),
        );
        let level = nest.branches.last().and_then(|keys| trace.frames[*keys.levels.last()?].level());
        let is_always = |at: &usize| {
            trace.accesses[*at].place.is_whole() && level.is_some_and(|it| it.guard == trace.accesses[*at].guard)
        };
        Ok((nest.keeps_last() && writes.iter().any(is_always)) || self.later_use(frame, base, &writes)?.is_none())
    }
}

impl Nest {
    /// Whether the last iteration of the plain loops is still the last.
    pub fn keeps_last(&self) -> bool {
        self.transforms
            .iter()
            .all(|(_, it)| matches!(it, Transform::Tile(_) | Transform::Interchange(_) | Transform::Unroll(_)))
    }
}
