//! `uninitialised`: does a read of a thread's or a lane's own memory get the value that the plain program gives it?
//!
//! It does if the write that it sees is in its own iteration, or in code that every thread runs. Under `private(t)` a
//! read with no such write before it gets no value at all. And if another iteration or section writes `t`, what the
//! read gets depends on which of those its thread happened to run.

use super::cover::Passage;
use super::query::{Answer, Query, Split};
use super::{Evidence, Judge};
use crate::c::flow::{Access, Advance, BaseId, FrameId, FrameKind, Mark, Nest, Origin};
use crate::c::ir::Sharing;
use crate::c::report::Rule;
use omega::{Formula, Stop};

/// A read, where it stands among the accesses, and where it counts.
pub struct Read<'a> {
    pub access: &'a Access,
    pub position: usize,
    pub when: Formula,
}

impl Judge<'_, '_> {
    pub(super) fn private_reads(&mut self, constructs: &[FrameId]) -> Result<(), Stop> {
        let trace = self.trace;
        let copies = Vec::from_iter(
            constructs.iter().flat_map(|id| trace.frames[*id].copies.iter().map(move |copy| (*id, copy))),
        );
        let mut groups = self.by_base(trace.frames[self.root].accesses());
        // A copy may be read through pointers alone.
        let unnamed = copies.iter().map(|it| it.1.copy.base).filter(|base| groups.iter().all(|it| it.0 != *base));
        groups.extend(Vec::from_iter(unnamed.map(|base| (base, Vec::new()))));
        for (base, accesses) in groups {
            let copy = copies.iter().find(|(_, it)| it.copy.base == base);
            let team = || self.variables[trace.accesses[accesses[0]].place.version].scope.team;
            let is_own = copy.is_some() || (trace.memory.is_object(base) && team() == Some(self.root));
            if !is_own || copy.is_some_and(|(_, it)| matches!(it.sharing, Sharing::Reduction(_))) {
                continue;
            }
            let blank = copy
                .filter(|(_, it)| matches!(it.sharing, Sharing::Private { copies_in: false, .. }))
                .map(|(id, _)| *id);
            // A pointer that is not followed may read the copy too.
            let may_read = |at: &usize| {
                !trace.accesses[*at].is_write
                    && trace.memory.kinship(trace.accesses[*at].place.base, base).may_overlap()
            };
            for position in trace.frames[copy.map_or(self.root, |it| it.0)].accesses().filter(may_read) {
                let access = &trace.accesses[position];
                let owner = self.owner(copy.map(|it| it.0).filter(|id| *id != self.root).or(self.unit(access)));
                if self.progress(owner, base).0
                    || trace.around(access.frame).any(|id| constructs.contains(&id) && self.is_counter(id, base))
                {
                    continue;
                }
                let (name, text) = (&trace.memory[base].name, self.quote(access.span));
                let read = Read { access, position, when: true.into() };
                if access.place.base != base {
                    let why = Answer::Maybe("where the pointer points is not followed".into(), true.into());
                    self.record(
                        owner,
                        Rule::Uninitialised,
                        access,
                        why,
                        ["", &format!("`{text}` may read the private `{name}`")],
                    );
                    continue;
                }
                let is_kept = self.is_per_thread(base);
                if let Some(frame) = blank.filter(|_| !(is_kept && self.outcome.claims_only_races)) {
                    let is_stale = is_kept && !self.is_set_for_one(base);
                    let answer = self
                        .unassigned(&read, frame)?
                        .doubting(is_stale.then_some("an earlier region may have given it one"));
                    let message = [
                        format!("the private `{name}` is read before it has a value"),
                        format!("the private `{text}` may be read before it has a value"),
                    ];
                    self.record(owner, Rule::Uninitialised, access, answer, [&message[0], &message[1]]);
                }
                if !self.outcome.claims_only_races && !self.progress(owner, base).0 {
                    let is_part = is_kept && access.update.is_some();
                    let answer = self
                        .left_by_others(&read, &accesses)?
                        .doubting(is_part.then_some("a later region may put the parts together"));
                    let message = [
                        format!("the value of the private `{name}` depends on how the work is shared out"),
                        format!("the value of the private `{text}` may depend on how the work is shared out"),
                    ];
                    self.record(owner, Rule::Uninitialised, access, answer, [&message[0], &message[1]]);
                }
            }
        }
        Ok(())
    }

    /// Whether the function has assigned a `threadprivate` variable before the root, and only outside any team.
    fn is_set_for_one(&self, copy: BaseId) -> bool {
        let (trace, symbol) = (self.trace, self.trace.memory.symbol(copy));
        let before = trace.accesses[..trace.frames[self.root].start.accesses].iter();
        let mut writes = before.filter(|it| it.is_write && trace.memory.symbol(it.place.base) == symbol).peekable();
        writes.peek().is_some() && writes.all(|it| trace.team(it.frame).is_none())
    }

    /// Where a private copy can be other than its original, which thread 0's `threadprivate` one is.
    pub(super) fn is_not_original(&self, base: BaseId) -> Formula {
        let is_kept = self.is_per_thread(base) && self.trace.frames[self.root].is_team();
        if is_kept { self.has_company(self.root) } else { true.into() }
    }

    /// Whether each iteration leaves its `linear` variables as the next one gets them.
    pub(super) fn linear_steps(&mut self, nest: FrameId) -> Result<(), Stop> {
        let (trace, frame) = (self.trace, &self.trace.frames[nest]);
        for Advance { access, holds } in &trace.advances {
            let Some(copy) = frame.copies.iter().find(|it| it.copy.base == access.place.base) else { continue };
            let is_read = trace.accesses[frame.accesses()]
                .iter()
                .any(|it| !it.is_write && trace.memory.kinship(it.place.base, copy.copy.base).may_overlap());
            if !is_read && !self.is_needed_after(nest, copy)? {
                continue;
            }
            let answer = self.ask(&Query::new([access; 2], Split::NONE).and_strictly(!holds.clone()))?;
            let (answer, name) = (self.describe(answer, access, Split::NONE), &trace.memory[access.place.base].name);
            let message =
                ["does", "may"].map(|verb| format!("an iteration {verb} not move `{name}` by its `linear` step"));
            self.record(self.owner(Some(nest)), Rule::Uninitialised, access, answer, [&message[0], &message[1]]);
        }
        Ok(())
    }

    /// The start of the iteration or section that an access is in.
    fn instance(&self, unit: FrameId, access: &Access) -> Mark {
        self.inside(self.branch(unit, access).and_then(|(_, keys)| keys.levels.last().copied()).unwrap_or(unit))
    }

    /// From where a write counts for a read, if the reader's own thread is sure to make it. `all` is for every thread's code.
    fn counts_from(&self, write: &Access, read: &Access, all: Mark) -> Option<Mark> {
        let is_masked = |unit: &FrameId| matches!(self.trace.frames[*unit].kind, FrameKind::Masked);
        match self.unit(write).filter(|unit| !is_masked(unit)) {
            None => Some(all).filter(|_| self.dealer(write).is_none_or(|it| is_masked(&it))),
            Some(unit) if self.unit(read) == Some(unit) => {
                Some(self.instance(unit, read)).filter(|own| *own == self.instance(unit, write))
            }
            Some(_) => None,
        }
    }

    /// As [`Judge::unit`], where the head of a shared loop counts too: each thread's counter stops at its own share.
    fn dealer(&self, write: &Access) -> Option<FrameId> {
        let is_shared = |id: &FrameId| self.trace.frames[*id].shares_work() && self.trace.binds(*id, self.root);
        self.unit(write).or(self.trace.head_of(write).filter(is_shared))
    }

    /// Why a thread may surely have run another unit, in ways that are not modelled.
    fn may_follow(&self, units: [Option<FrameId>; 2]) -> Option<&'static str> {
        let nests = units.map(|unit| self.trace.frames[unit?].nest());
        let is_static = nests.iter().all(|nest| nest.is_some_and(Nest::is_static));
        let is_grouped = nests.iter().flatten().any(|nest| {
            !nest.transforms.is_empty()
                || nest.schedule.as_ref().is_some_and(|it| it.chunk.as_ref().is_some_and(|size| *size != 1.into()))
        });
        let is_masked = units[0].is_some_and(|id| matches!(self.trace.frames[id].kind, FrameKind::Masked));
        ((is_static && units[0] != units[1])
            || (is_masked && nests[1].is_some_and(Nest::is_static))
            || (is_grouped && units[0] == units[1]))
            .then_some("one thread may be sure to run both iterations")
    }

    /// Whether a read of a copy that `frame` makes can come before any write that its thread is sure to make.
    pub fn unassigned(&mut self, read: &Read, frame: FrameId) -> Result<Answer<Evidence>, Stop> {
        let (trace, access, start) = (self.trace, read.access, self.inside(frame));
        let query = self.exposed(
            Query::new([access; 2], Split::NONE).and(read.when.clone()).and(self.is_not_original(access.place.base)),
            read.position,
            &|this, write| this.counts_from(write, access, start),
        )?;
        let writes = trace.accesses[trace.frames[frame].accesses()]
            .iter()
            .filter(|it| it.is_write && it.place.base == access.place.base);
        let doubt = writes.into_iter().find_map(|write| self.may_follow([self.unit(write), self.unit(access)]));
        // A reduction over no iterations need not touch its original.
        let nest = if let Origin::Combine(id) = access.origin { trace.frames[id].nest() } else { None };
        let query = query.surely(nest.map_or(true.into(), |it| self.has_iterations(it)), "its loop may be empty");
        let answer = self.ask(&query.doubting(doubt))?;
        Ok(self.describe(answer, access, Split::NONE))
    }

    /// Whether a read can get a value that one of these accesses wrote in another iteration or section.
    pub fn left_by_others(&mut self, read: &Read, accesses: &[usize]) -> Result<Answer<Evidence>, Stop> {
        let (trace, access, mut found) = (self.trace, read.access, Answer::No);
        let (own, floor) = (self.unit(access), self.variables[access.place.version].scope.frame);
        // Nearly every read is covered in its own iteration, whatever the write.
        if let Some(unit) = own {
            let start = self.instance(unit, access);
            if self.exposed(Query::new([access; 2], Split::NONE), read.position, &|_, _| Some(start))?.may
                == false.into()
            {
                return Ok(found);
            }
        }
        // A copy out is a read that the trace does not list.
        let position =
            Some(read.position).filter(|at| trace.accesses.get(*at).is_some_and(|it| std::ptr::eq(it, access)));
        let is_masked =
            |unit: Option<FrameId>| unit.is_some_and(|id| matches!(trace.frames[id].kind, FrameKind::Masked));
        for at in accesses.iter().copied().filter(|at| trace.accesses[*at].is_write) {
            let write = &trace.accesses[at];
            // What is declared in an iteration or a section ends with it.
            let is_outside = |unit: &FrameId| floor <= Some(*unit) && self.is_older(access, *unit);
            let Some(unit) =
                self.dealer(write).filter(is_outside).filter(|unit| !(is_masked(Some(*unit)) && is_masked(own)))
            else {
                continue;
            };
            let mut passages = self.passages(unit, access, read.position, floor);
            passages.retain(|it| own != Some(unit) || it.split != Split::NONE);
            passages.extend(self.among_siblings(unit, own, [write, access]));
            for passage in passages {
                let query = self.overlapping(passage.query([write, access]), [Some(at), position], true)?;
                let when = self.second(&read.when, passage.split);
                let query = self.exposed(query.and(when), read.position, &|this, write| {
                    this.counts_from(write, access, passage.since)
                })?;
                let query = query.surely(self.has_company(unit), "one thread may run all of it");
                let adds_nothing =
                    matches!(write.origin, Origin::Combine(_)).then_some("an inner reduction may add nothing");
                let answer = self.ask(&query.doubting(self.may_follow([Some(unit), own]).or(adds_nothing)))?;
                match self.describe(answer, access, passage.split) {
                    Answer::No => {}
                    shown @ Answer::Yes(..) => return Ok(shown),
                    doubt => found = doubt,
                }
            }
        }
        Ok(found)
    }

    /// Where the work of a unit can be parted among threads or lanes.
    pub(super) fn has_company(&self, unit: FrameId) -> Formula {
        let lanes = self.trace.frames[unit].nest().and_then(|nest| nest.lanes_if.clone()).unwrap_or(false.into());
        if let FrameKind::Team { size, .. } = self.trace.frames[self.root].kind {
            lanes.or(size.at_least(2))
        } else {
            lanes
        }
    }

    /// Whether the object that an access touches was there before a unit's code began.
    fn is_older(&self, access: &Access, unit: FrameId) -> bool {
        let frame = &self.trace.frames[unit];
        let is_copy = frame.copies.iter().any(|it| it.copy.base == access.place.base);
        is_copy
            || frame.nest().is_some()
            || self.trace.memory.symbol(access.place.base).is_none()
            || access.place.version.index() < frame.start.variables
            || matches!(frame.kind, FrameKind::Section)
    }

    /// The way from a write to a read in another iteration of the same loop, or another section, in either order.
    fn among_siblings(&mut self, unit: FrameId, own: Option<FrameId>, [write, read]: [&Access; 2]) -> Option<Passage> {
        let (frames, own) = (&self.trace.frames, own?);
        let since = self.instance(own, read);
        if matches!(frames[unit].kind, FrameKind::Section) && frames[unit].parent == frames[own].parent && unit > own {
            return Some(Passage {
                split: Split::NONE,
                order: true.into(),
                sure: false.into(),
                since,
                is_doubtful: false,
            });
        }
        let (split, earlier) = (Split::at(unit), self.plain_key(self.branch(unit, write).filter(|_| unit == own)?));
        let later = self.second_terms(&self.plain_key(self.branch(unit, read)?), split);
        let order = Formula::any(earlier.iter().zip(&later).map(|(a, b)| a.differs_from(b)));
        Some(Passage { split, order, sure: super::query::precedes(&earlier, &later), since, is_doubtful: false })
    }
}
