//! `lost-value`: does the plain program read, after a construct, a value that stays in a private copy?
//!
//! With `private(t)`, a write to `t` in the loop never reaches the `return t` after it. With `lastprivate(t)` it does,
//! but only from the last iteration: the copy out is a read at the end of that iteration, and must get its value there.

use super::assumptions::{LONG, Settled};
use super::copies::Read;
use super::query::{Answer, Query, Split};
use super::{Evidence, Judge};
use crate::c::flow::{Access, BaseId, Copy, Extent, FrameId, FrameKind, Mark, Origin, Role, Scope, Step, Update};
use crate::c::ir::{Refusal, Sharing, Storage, TypeKind};
use crate::c::report::Rule;
use omega::{Formula, Stop};

/// An access that needs a value, if there is one, and how sure that is.
type Use = Option<(Access, Answer<Evidence>)>;

impl<'j> Judge<'j, '_> {
    /// In the plain program a private copy and its original are one, so nothing may tell them apart.
    pub(super) fn originals_in_reach(&mut self, id: FrameId) {
        let (trace, frame) = (self.trace, &self.trace.frames[id]);
        let is_clause = |it: &Access| matches!(it.origin, Origin::CopyIn(own) | Origin::CopyOut(own) | Origin::Combine(own) if own == id);
        for Copy { copy, original, .. } in &frame.copies {
            let accesses = trace.accesses[frame.accesses()].iter().filter(|it| !is_clause(it));
            let is_written =
                accesses.clone().any(|it| it.is_write && trace.memory.stands_for(it.place.base, copy.base));
            // The clauses' own values are worked out before the copies are made.
            let first = frame
                .accesses()
                .find(|at| trace.accesses[*at].span.first != frame.span.first)
                .unwrap_or(frame.end.accesses);
            let mut code = trace.accesses[first..frame.end.accesses]
                .iter()
                .filter(|it| !is_clause(it) && (it.is_write || is_written));
            if let Some(access) = code.find(|it| self.may_overlap(it.place.base, original.base)) {
                let cause = format!(
                    "`{}` may touch the original of the private `{}`",
                    self.quote(access.span),
                    trace.memory[copy.base].name
                );
                self.outcome.obstacles.push(Refusal::new(access.span, cause));
            }
        }
    }

    pub(super) fn lost_values(&mut self, id: FrameId) -> Result<(), Stop> {
        let (trace, frame, owner) = (self.trace, &self.trace.frames[id], self.owner(Some(id)));
        for copy in &frame.copies {
            let Sharing::Private { copies_out, .. } = copy.sharing else { continue };
            // An inner construct's copy of the copy is the same variable in the plain program.
            let is_own = |it: &Access| {
                if copies_out {
                    it.origin == Origin::CopyOut(id) && it.place.base == copy.original.base
                } else {
                    trace.memory.stands_for(it.place.base, copy.copy.base)
                }
            };
            let is_indirect =
                |it: &Access| !copies_out && trace.memory.kinship(it.place.base, copy.copy.base).may_overlap();
            let writes = Vec::from_iter(frame.accesses().filter(|at| {
                trace.accesses[*at].is_write && (is_own(&trace.accesses[*at]) || is_indirect(&trace.accesses[*at]))
            }));
            let (writes, is_restored) = self.not_kept(id, copy, writes)?;
            if writes.is_empty() || self.progress(owner, copy.copy.base).0 {
                continue;
            }
            let name = &trace.memory[copy.copy.base].name;
            let last = if copies_out { Some(self.last_value(id, copy)?) } else { None };
            if last.as_ref().is_some_and(Answer::is_no) {
                continue;
            }
            let Some((mut access, answer)) = self.later_use(id, copy.original.base, &writes)? else { continue };
            let is_unseen = self.is_per_thread(copy.copy.base) && access.is_write;
            let answer = answer.doubting((is_restored || is_unseen).then_some("thread 0 keeps its own"));
            access.place = copy.copy.clone();
            let (answer, message) = match (last, answer) {
                (None, answer) => (
                    answer,
                    [
                        format!("the value of `{name}` that is needed later stays in a private copy"),
                        format!("a value of `{name}` that is needed later may stay in a private copy"),
                    ],
                ),
                (Some(last), used) => {
                    let answer = if matches!(used, Answer::Yes(..)) { last } else { used };
                    (
                        answer,
                        [
                            format!(
                                "`{name}` is needed later, and the last iteration or section does not give it its value"
                            ),
                            format!(
                                "the last iteration or section may not give `{name}` the value that is needed later"
                            ),
                        ],
                    )
                }
            };
            self.record(owner, Rule::LostValue, &access, answer, [&message[0], &message[1]]);
        }
        Ok(())
    }

    /// Thread 0's copy of a `threadprivate` variable is the original. Returns the writes that another thread may make
    /// alone, and whether there are others too.
    fn not_kept(&mut self, id: FrameId, copy: &Copy, mut writes: Vec<usize>) -> Result<(Vec<usize>, bool), Stop> {
        let (trace, count) = (self.trace, writes.len());
        if self.is_per_thread(copy.copy.base) {
            let matters = !self.outcome.claims_only_races && self.is_possible(self.has_company(id))?;
            let is_dealt = |unit: FrameId| !matches!(trace.frames[unit].kind, FrameKind::Masked);
            let is_final =
                |it: &Access| self.unit(it).is_none() && it.place.is_whole() && it.guard == trace.frames[id].guard;
            let last = writes.iter().copied().rfind(|at| is_final(&trace.accesses[*at]));
            writes.retain(|at| matters && Some(*at) > last && self.unit(&trace.accesses[*at]).is_some_and(is_dealt));
        }
        let has_others = writes.len() < count;
        Ok((writes, has_others))
    }

    /// Whether what a construct leaves in the original of a copy may be read.
    pub fn is_needed_after(&mut self, id: FrameId, copy: &Copy) -> Result<bool, Stop> {
        let frame = &self.trace.frames[id];
        let write = Access::of_clause(copy.original.clone(), true, frame.span, frame.guard, id, Origin::CopyOut(id));
        let is_variable = self.trace.memory.symbol(copy.original.base).is_some();
        Ok(!is_variable || self.use_after(id, copy.original.base, &[(None, &write)])?.is_some())
    }

    /// With no last iteration OpenMP gives a `lastprivate` variable no value, and gcc may store any.
    pub(super) fn without_last_iteration(&mut self, id: FrameId) -> Result<(), Stop> {
        let (trace, frame) = (self.trace, &self.trace.frames[id]);
        let Some(nest) = frame.nest() else { return Ok(()) };
        for copy in frame.copies.iter().filter(|it| matches!(it.sharing, Sharing::Private { copies_out: true, .. })) {
            if !self.is_needed_after(id, copy)? {
                continue;
            }
            let (name, mut guard, mut is_last) = (&trace.memory[copy.copy.base].name, frame.guard, Formula::from(true));
            for level in nest.branches[0].levels.iter().filter_map(|id| trace.frames[*id].level()) {
                let Some(last) = &level.last else { continue };
                // Compilers differ on the counters that a non-rectangular nest leaves.
                let is_slanted =
                    self.variables.scope(last.variables()).frame > Some(id) && self.is_counter(id, copy.copy.base);
                match self.settle(guard, is_last.clone().implies(last.at_least(0)), LONG)? {
                    Settled::Proved if !is_slanted => {}
                    Settled::If(condition, text) if !is_slanted => {
                        self.assume_so_that(condition, text, "there is a last iteration")?
                    }
                    _ => {
                        let why = format!("the last iteration should give `{name}` the value that is needed later");
                        let answer = Answer::Maybe("a loop may be empty, or depend on another".into(), true.into());
                        let access =
                            Access::of_clause(copy.copy.clone(), true, frame.span, guard, id, Origin::CopyOut(id));
                        self.record(self.owner(Some(id)), Rule::LostValue, &access, answer, ["", &why]);
                    }
                }
                (guard, is_last) = (level.guard, is_last.and(level.number.equals(last)));
            }
        }
        Ok(())
    }

    /// Whether the copy that `lastprivate` copies out can lack the value of the plain program.
    fn last_value(&mut self, id: FrameId, copy: &Copy) -> Result<Answer<Evidence>, Stop> {
        let (trace, frame) = (self.trace, &self.trace.frames[id]);
        let doubt = |why: &str| Ok(Answer::Maybe(why.into(), true.into()));
        let (end, when) = match frame.nest() {
            // OpenMP gives a counter the value that it has after the plain loops.
            Some(nest) if self.is_counter(id, copy.copy.base) && nest.transforms.is_empty() => return Ok(Answer::No),
            Some(nest) if !nest.keeps_last() || self.is_counter(id, copy.copy.base) => {
                return doubt("the transformation changes which iteration is last");
            }
            Some(nest) => {
                let levels = Vec::from_iter(nest.branches[0].levels.iter().filter_map(|id| trace.frames[*id].level()));
                let is_rectangular = levels
                    .iter()
                    .flat_map(|it| &it.last)
                    .all(|last| self.variables.scope(last.variables()).frame <= Some(id));
                let is_last = levels.iter().flat_map(|it| it.last.iter().map(|last| it.number.equals(last)));
                (
                    nest.branches[0].levels.last().copied(),
                    if is_rectangular { Formula::all(is_last) } else { true.into() },
                )
            }
            None => (
                (id..frame.end.frames).rfind(|it| {
                    trace.frames[*it].parent == Some(id) && matches!(trace.frames[*it].kind, FrameKind::Section)
                }),
                true.into(),
            ),
        };
        let Some(end) = end else { return doubt("there is no section") };
        let mut place = (*copy.copy).clone();
        for length in std::mem::take(&mut place.shape.lengths) {
            let index = self.variables.add("element".into(), Role::Counter, Scope::default(), None);
            self.variables[index].fact = index.at_least(0).and(index.less_than(&length));
            place.path.push(Step::Index(index.into(), Extent::Open));
        }
        let is_record = matches!(place.shape.element, TypeKind::Record(_));
        let guard = trace.frames[end].level().map_or(trace.frames[end].guard, |level| level.guard);
        let access = Access::of_clause(place.into(), false, frame.span, guard, end, Origin::Code);
        let read = Read { access: &access, position: trace.frames[end].end.accesses, when };
        let answer = match copy.sharing {
            Sharing::Private { copies_in: false, .. } => self.unassigned(&read, id)?,
            _ => self.left_by_others(
                &read,
                &Vec::from_iter(frame.accesses().filter(|at| trace.accesses[*at].place.base == copy.copy.base)),
            )?,
        };
        if is_record && !answer.is_no() { doubt("its members are not followed one by one") } else { Ok(answer) }
    }

    /// A read after a construct that may need what one of these writes in it left in a variable.
    pub fn later_use(&mut self, id: FrameId, base: BaseId, writes: &[usize]) -> Result<Use, Stop> {
        let trace = self.trace;
        self.use_after(id, base, &Vec::from_iter(writes.iter().map(|at| (Some(*at), &trace.accesses[*at]))))
    }

    /// As [`Judge::later_use`], for writes that may have no position in the trace.
    fn use_after(&mut self, id: FrameId, base: BaseId, writes: &[(Option<usize>, &Access)]) -> Result<Use, Stop> {
        let (trace, mut found) = (self.trace, None);
        let frame = &trace.frames[id];
        let floor = trace
            .accesses
            .iter()
            .find(|it| it.place.base == base)
            .and_then(|it| self.variables[it.place.version].scope.frame);
        let is_lasting = trace.memory.symbol(base).is_some_and(|it| self.file.unit.symbols[it].is_lasting())
            && trace.memory[base].original.is_none();
        let is_called_again = is_lasting && self.file.unit.symbols[self.function.symbol].name != "main";
        for (position, read) in trace.accesses.iter().enumerate() {
            let is_inside = (frame.accesses().contains(&position) && read.origin != Origin::CopyIn(id))
                || read.origin == Origin::Combine(id);
            if read.is_write || is_inside || !self.may_overlap(read.place.base, base) {
                continue;
            }
            let mut passages = self.passages(id, read, position, floor);
            // A `goto` back, or another call of the function, comes to earlier code again.
            let label = trace.labels.iter().rfind(|label| label.accesses <= position).copied();
            for since in label
                .into_iter()
                .chain(is_called_again.then(Mark::default))
                .filter(|_| position < frame.end.accesses || label.is_some())
            {
                let query = self.exposed(Query::new([read; 2], Split::NONE), position, &|_, _| Some(since))?;
                if let Answer::Maybe(why, failure) =
                    self.ask(&query.doubting(Some("that is so only if earlier code runs again")))?
                {
                    found = Some((read.clone(), Answer::Maybe(why, failure)));
                }
            }
            for passage in passages.drain(..) {
                let own = self.exposed(Query::new([read; 2], Split::NONE), position, &|_, _| Some(passage.since))?;
                let is_by_thread = own.may.variables().iter().any(|var| self.variables[*var].role == Role::Thread);
                for (at, write) in writes.iter().copied().filter(|_| own.may != false.into()) {
                    let is_one = read.place.base == base && trace.memory.stands_for(write.place.base, base);
                    let query = passage
                        .query([write, read])
                        .and(self.is_not_original(base))
                        .doubting(self.is_scratch_sum(read).then_some("only a reduction's own sum reads it"))
                        .doubting(own.doubt.clone())
                        .and_strictly(self.second(&own.may, passage.split));
                    let query = query
                        .doubting(is_by_thread.then_some("one of the threads may assign it in between"))
                        .doubting(matches!(read.origin, Origin::CopyIn(_)).then_some("it is only copied in there"));
                    let query = if is_one {
                        self.overlapping(query, [at, Some(position)], true)?
                    } else {
                        query.doubting(Some("where a pointer points is not followed"))
                    };
                    let answer = self.ask(&query)?;
                    match self.describe(answer, write, Split::NONE) {
                        Answer::No => {}
                        shown @ Answer::Yes(..) => return Ok(Some((read.clone(), shown))),
                        doubt => found = Some((read.clone(), doubt)),
                    }
                }
            }
        }
        if found.is_some() { Ok(found) } else { self.use_out_of_sight(id, base, writes.first().map(|it| it.1)) }
    }

    /// Whether a read adds up the copies of a variable that the loop assigns, and so is no read of the plain program.
    fn is_scratch_sum(&self, read: &Access) -> bool {
        let Origin::Combine(id) = read.origin else { return false };
        let mut inside = self.trace.accesses[self.trace.frames[id].accesses()].iter();
        inside.any(|it| {
            self.trace.memory.stands_for(it.place.base, read.place.base) && !matches!(it.update, Some(Update::By(_)))
        })
    }

    /// As [`Judge::later_use`], for uses that are no reads in this function.
    fn use_out_of_sight(&mut self, id: FrameId, base: BaseId, write: Option<&Access>) -> Result<Use, Stop> {
        let (trace, frame) = (self.trace, &self.trace.frames[id]);
        let (Some(symbol), Some(write)) = (trace.memory.symbol(base), write) else {
            return Ok(None);
        };
        let doubt = |why: &str| Ok(Some((write.clone(), Answer::Maybe(why.into(), true.into()))));
        let (it, aliases) = (&self.file.unit.symbols[symbol], self.file.aliases);
        let mut outer = trace.around(frame.parent).flat_map(|id| &trace.frames[id].copies);
        if outer.any(|it| it.copy.base == base && !matches!(it.sharing, Sharing::Private { copies_out: false, .. })) {
            return doubt("a construct around it gives the variable back");
        }
        let is_later = |snag: &&crate::c::flow::Snag| {
            snag.position >= frame.end.accesses
                || !trace.labels.is_empty()
                || trace.loops(frame.parent).iter().any(|(id, _)| trace.holds(*id, snag.frame))
        };
        if aliases.is_escaped(symbol)
            && trace.snags.iter().filter(|snag| !trace.holds(id, snag.frame)).filter(is_later).any(|snag| snag.is_wild)
        {
            return doubt("later code that is not modelled may read it");
        } else if !it.is_lasting() || trace.memory[base].original.is_some() {
            return Ok(None);
        } else if aliases.is_read_outside(symbol, self.function.symbol) || aliases.is_escaped(symbol) {
            return doubt("another function of this file may read it");
        }
        let is_read = trace.accesses[frame.accesses()]
            .iter()
            .any(|it| !it.is_write && trace.memory.stands_for(it.place.base, base) && it.origin != Origin::CopyIn(id));
        if it.storage == Storage::Static {
            return Ok(None);
        } else if is_read && write.origin != Origin::CopyOut(id) {
            self.assume(format!("nothing outside the function reads what the construct leaves in `{}`", it.name));
            return Ok(None);
        }
        // Only code elsewhere can be what it is written for.
        let is_hidden = trace.accesses[frame.end.accesses..].iter().any(|it| it.place.base == base)
            || self.file.unit.symbols[self.function.symbol].name == "main";
        let answer = self.ask(
            &Query::new([write; 2], Split::NONE).doubting(is_hidden.then_some("only code elsewhere could read it")),
        )?;
        Ok(Some((write.clone(), self.describe(answer, write, Split::NONE))).filter(|(_, answer)| !answer.is_no()))
    }
}
