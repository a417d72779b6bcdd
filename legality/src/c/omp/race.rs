//! `race` and `schedule`: can two threads of a team conflict with no barrier, lock or order between them?
//!
//! Two accesses in a serial loop that holds barriers meet either in the same iteration, with no barrier between
//! them in the source, or in two iterations, with none after the first nor before the second. If both are in one
//! `for`, they are in different chunks. Accesses that a lock keeps apart may still change places, which matters
//! unless they are updates that commute.

use super::Judge;
use super::query::{Answer, Query, Split};
use super::witness::Reordering;
use crate::c::flow::{Access, Barrier, Frame, FrameId, FrameKind, Origin, TeamKind, Update};
use crate::c::ir::{Refusal, ScheduleKind, Sharing, Span};
use crate::c::report::Rule;
use omega::{Formula, Stop, Term};

/// The steps that it counts for to set up the questions about one pair.
const PAIR_STEPS: usize = 64;

/// One way for two accesses to be under way at once.
#[derive(Clone, Copy)]
struct Meeting {
    /// If `carrier` is given, the first is in its earlier iteration.
    accesses: [usize; 2],
    carrier: Option<FrameId>,
    split: Split,
}

impl<'j> Judge<'j, '_> {
    /// Whether the root's result rightly depends on its team: it asks about that, or every thread makes a protected update.
    pub(super) fn depends_on_team(&self) -> bool {
        let root = &self.trace.frames[self.root];
        let FrameKind::Team { asks, .. } = root.kind else { return false };
        let is_reduced = |access: &Access| {
            root.copies
                .iter()
                .any(|it| matches!(it.sharing, Sharing::Reduction(_)) && it.copy.base == access.place.base)
        };
        let is_guarded =
            |access: &Access| self.is_shared(access) && (access.is_atomic || self.locks(access).next().is_some());
        let is_own_part = |access: &Access| matches!(access.origin, Origin::Combine(frame) if self.trace.frames[frame].shares_work() && self.trace.binds(frame, self.root));
        let by_all = self.trace.accesses[root.accesses()]
            .iter()
            .filter(|it| it.is_write && self.unit(it).is_none() && !is_own_part(it));
        asks || by_all.into_iter().any(|access| is_reduced(access) || is_guarded(access))
    }

    /// The names of the `critical` constructs of the root around an access. Each team of a league has its own locks.
    fn locks(&self, access: &Access) -> impl Iterator<Item = &'j String> + use<'j, '_> {
        let (trace, root) = (self.trace, self.root);
        let innermost = access.frame.filter(|_| trace.frames[root].team_kind() != Some(TeamKind::League));
        let frames =
            std::iter::successors(innermost, move |id| trace.frames[*id].parent).take_while(move |id| *id > root);
        frames.filter_map(
            move |id| if let FrameKind::Critical(name) = &trace.frames[id].kind { Some(name) } else { None },
        )
    }

    pub(super) fn races(&mut self) -> Result<(), Stop> {
        let (trace, team) = (self.trace, self.root);
        self.spin_loops();
        if !self.is_possible(self.has_company(team))? {
            let has_free_order = |frame: &Frame| {
                let kind = frame.nest().and_then(|nest| nest.schedule.as_ref()).map(|it| it.kind);
                matches!(frame.kind, FrameKind::Sections) || kind.is_some_and(|it| it != ScheduleKind::Static)
            };
            if trace.frames[team..trace.frames[team].end.frames].iter().any(has_free_order) {
                self.assume("a single thread takes its chunks and sections in order");
            }
            return Ok(());
        }
        for pair in self.conflicts(trace.frames[team].accesses(), Split { from: FrameId::MAX, team: Some(team) }) {
            self.solver.spend(PAIR_STEPS + self.outcome.problems.len() + trace.barriers.len())?;
            for meeting in self.meetings(pair) {
                self.race(&meeting)?;
            }
        }
        Ok(())
    }

    /// Whether a loop ends, and what order that gives, is not modelled where it only waits for another thread.
    fn spin_loops(&mut self) {
        let trace = self.trace;
        for id in self.root..trace.frames[self.root].end.frames {
            let (frame, accesses) = (&trace.frames[id], &trace.accesses[trace.frames[id].accesses()]);
            if frame.level().is_some_and(|level| level.last.is_none())
                && accesses.iter().any(|it| it.is_atomic)
                && !accesses.iter().any(|it| it.is_write && self.is_shared(it))
            {
                let cause = "a loop that waits for another thread is not modelled";
                self.outcome.obstacles.push(Refusal::new(Span::at(frame.span.first), cause));
            }
        }
    }

    fn is_shared(&self, access: &Access) -> bool {
        !self.trace.memory.is_object(access.place.base)
            || !self.variables[access.place.version].scope.is_inside(self.root)
    }

    fn meetings(&self, [a, b]: [usize; 2]) -> Vec<Meeting> {
        let (trace, team, mut meetings) = (self.trace, self.root, Vec::new());
        let (first, second) = (&trace.accesses[a], &trace.accesses[b]);
        let mut common = Vec::from_iter(
            trace.around(first.frame).take_while(|id| *id > team).filter(|id| trace.holds(*id, second.frame)),
        );
        let is_joint = |id: FrameId| {
            trace.binds(id, team)
                && (trace.frames[id].shares_work() || matches!(trace.frames[id].kind, FrameKind::Barrier))
                && !matches!(trace.frames[id].kind, FrameKind::Masked)
        };
        let mut from = FrameId::MAX;
        while let Some(id) = common.pop() {
            match trace.frames[id].kind {
                // All threads run the same iterations of a loop that holds a barrier or shares work.
                FrameKind::Loop(_) if (id..trace.frames[id].end.frames).any(is_joint) => {
                    let orders = [[a, b], [b, a]].into_iter().take(if a == b { 1 } else { 2 });
                    meetings.extend(orders.map(|accesses| Meeting {
                        accesses,
                        carrier: Some(id),
                        split: Split { from: id, team: Some(team) },
                    }));
                }
                FrameKind::Loop(_) | FrameKind::Nest(_) | FrameKind::Team { .. } => {
                    from = id;
                    break;
                }
                _ => {}
            }
        }
        let unit = self.unit(first).filter(|unit| self.unit(second) == Some(*unit));
        let is_one_thread = unit.is_some_and(|unit| trace.frames[unit].nest().is_none());
        // A construct's own copies and sums are kept apart by the implementation.
        let are_own = match (first.origin, second.origin) {
            (Origin::CopyIn(x), Origin::CopyOut(y)) => x == y && is_joint(x),
            (Origin::Combine(x), Origin::Combine(y)) => x == y && is_joint(x) && trace.team(Some(x)) == Some(team),
            _ => false,
        };
        meetings.extend((!is_one_thread && !are_own).then_some(Meeting {
            accesses: [a, b],
            carrier: None,
            split: Split { from, team: Some(team) },
        }));
        meetings.reverse();
        meetings
    }

    fn race(&mut self, meeting: &Meeting) -> Result<(), Stop> {
        let (trace, Meeting { accesses: positions, carrier, split }) = (self.trace, *meeting);
        let accesses @ [first, second] = positions.map(|at| &trace.accesses[at]);
        let FrameKind::Team { thread, .. } = trace.frames[self.root].kind else { return Ok(()) };
        let units = accesses.map(|access| self.unit(access));
        let is_loop = |unit: &FrameId| trace.frames[*unit].nest().is_some();
        let owner = self.owner(units[1].filter(is_loop).or(units[0].filter(is_loop)).or(units[1]).or(units[0]));
        let written = if first.is_write { first } else { second };
        let is_locked = (first.is_atomic && second.is_atomic && first.place.shape == second.place.shape)
            || self.locks(first).any(|name| self.locks(second).any(|other| other == name));
        let (is_shown, is_done) = self.progress(owner, written.place.base);
        if is_done || (is_locked && self.outcome.claims_only_races) {
            return Ok(());
        }
        let other = self.second_term(&thread.into(), split);
        let mut query = self.without_barrier(Query::new(accesses, split).and(thread.differs_from(other)), meeting);
        if query.may == false.into() {
            return Ok(());
        }
        let nests = [0, 1].map(|side| units[side].and_then(|id| Some((id, trace.frames[id].nest()?))));
        let (mut order, mut if_static) = (Reordering::Threads, None);
        if let [Some((id, nest)), Some((other_id, other))] = nests {
            if id == other_id && carrier.is_none() {
                (query, order) = (self.in_different_chunks(query, id, nest, positions), Reordering::Shared(id));
                query = self.without_wait(query, id, nest, positions)?;
            } else if let Some((is_stated, same_thread)) = self.static_alike(&query, [(id, nest), (other_id, other)]) {
                if is_stated { query = query.and(!same_thread) } else { if_static = Some(same_thread) }
            }
        }
        let query =
            self.as_dealt(query, matches!(order, Reordering::Shared(_))).doubting(self.may_differ(accesses, written));
        let query = self.overlapping(query, positions.map(Some), false)?.unwitnessed(is_shown);
        let (name, text) = (&trace.memory[written.place.base].name, self.quote(written.span));
        let (rule, query, message) = if is_locked {
            let is_fixed =
                |term: &Term| term.variables().iter().all(|var| !self.variables[*var].scope.is_inside(self.root));
            let commute = match (&first.update, &second.update) {
                (Some(Update::By(a)), Some(Update::By(b))) => a == b && first.place.shape == second.place.shape,
                (Some(Update::Store(a)), Some(Update::Store(b))) => {
                    a == b && is_fixed(a) && first.place.shape == second.place.shape
                }
                _ => false,
            };
            if commute {
                if !self.ask(&query.unwitnessed(true))?.is_no() {
                    self.assume("updates under `atomic` or `critical` may happen in any order");
                }
                return Ok(());
            }
            let is_in_place = first.place.path == second.place.path || (first.is_write && second.is_write);
            let query = query.doubting(
                trace.memory.is_output(written.place.base).then_some("the order of the lines may not matter"),
            );
            let query =
                query.doubting(is_in_place.then_some("its uses under the lock are not all updates by one operator"));
            (
                Rule::Reorder,
                query,
                [
                    format!("the lock on `{name}` lets dependent accesses change places"),
                    format!("the result may depend on the order in which threads reach `{text}`"),
                ],
            )
        } else {
            let both_sum =
                matches!((first.origin, second.origin), (Origin::Combine(_), Origin::Combine(_))) && carrier.is_some();
            let query = query
                .doubting(both_sum.then_some("both are the sums of a reduction"))
                .doubting(self.may_wait(positions));
            (
                Rule::Race,
                query,
                [
                    format!("two threads race on `{name}`"),
                    format!("`{text}` may conflict with an access in another thread"),
                ],
            )
        };
        let is_in_doubt = !is_shown && self.problem(owner, written.place.base).is_some();
        let query = Query { needs_witness: is_in_doubt, ..query };
        let answer = self.ask(&query)?;
        let is_scheduled = match (&answer, if_static) {
            (Answer::Yes(..), Some(same_thread)) if rule == Rule::Race => {
                self.ask(&query.clone().and(!same_thread).unwitnessed(true))?.is_no()
            }
            _ => false,
        };
        let answer = self.confirm(answer, positions, split, order)?;
        let scheduled = format!("two threads race on `{name}`, unless both loops happen to get a static schedule");
        let (rule, first_line) = if is_scheduled { (Rule::Schedule, &scheduled) } else { (rule, &message[0]) };
        self.record(owner, rule, written, answer, [first_line, &message[1]]);
        Ok(())
    }

    /// Narrows a question to where no barrier of the team comes between its accesses.
    fn without_barrier<'a>(&mut self, mut query: Query<'a>, meeting: &Meeting) -> Query<'a> {
        let (trace, Meeting { accesses: [a, b], carrier, split }) = (self.trace, *meeting);
        let (first, second) = (&trace.accesses[a], &trace.accesses[b]);
        let is_around =
            |barrier: &Barrier, access: &Access| barrier.frame.is_none_or(|id| trace.holds(id, access.frame));
        let numbers = carrier
            .and_then(|id| trace.frames[id].level())
            .map(|level| (level.number.clone(), self.second_term(&level.number, split)));
        if let Some((earlier, later)) = &numbers {
            query = query.and(earlier.less_than(later));
        }
        let team = self.root;
        // The next barrier after the first access usually settles it.
        let (before, after) = trace.barriers.split_at(trace.barriers.partition_point(|it| it.position <= a));
        let is_ours = |it: &&Barrier| it.team == team && carrier.is_none_or(|id| trace.holds(id, it.frame));
        for barrier in after.iter().chain(before).filter(is_ours) {
            if query.may == false.into() {
                break;
            }
            let (is_after_first, is_before_second) = (barrier.position > a, barrier.position <= b);
            let sides = match carrier {
                Some(_) => [is_after_first, is_before_second],
                None => [is_around(barrier, first) || !is_around(barrier, second), is_around(barrier, second)]
                    .map(|own| own && is_after_first && is_before_second),
            };
            for side in [0, 1].into_iter().filter(|side| sides[*side]) {
                match self.passes(barrier, query.accesses[side]) {
                    Some(passes) => {
                        query = query.and_strictly(!if side == 0 { passes } else { self.second(&passes, split) })
                    }
                    None => query = query.doubting(Some("a barrier in a loop may come between")),
                }
            }
            // Further iterations of a loop that only one of the two is in would pass the barrier too.
            let is_apart = |id: &FrameId| {
                carrier.map_or(trace.holds(*id, first.frame) != trace.holds(*id, second.frame), |carrier| {
                    *id > carrier && (trace.holds(*id, first.frame) || trace.holds(*id, second.frame))
                })
            };
            query = query.doubting(
                trace
                    .loops(barrier.frame)
                    .iter()
                    .any(|(id, _)| is_apart(id))
                    .then_some("a barrier in a loop may come between"),
            );
            if let (Some((earlier, later)), Some(id)) = (&numbers, carrier) {
                let is_next = later.equals(earlier + 1);
                let own = trace
                    .chain(barrier.guard)
                    .take_while(|at| Some(*at) != trace.frames[id].level().and_then(|it| it.guard));
                let own = Formula::all(own.map(|at| trace.conditions[at].formula.clone()));
                if self.variables.scope(own.variables()).frame < Some(id) {
                    query = query.and(is_next.clone().or(!own));
                }
                query = query.surely(is_next, "a barrier in a loop may come between");
            }
        }
        query
    }

    /// Where the thread that makes an access surely passes a barrier in the same iteration of the loops around both.
    fn passes(&self, barrier: &Barrier, access: &Access) -> Option<Formula> {
        let trace = self.trace;
        let own = trace.chain(barrier.guard).filter(|at| trace.chain(access.guard).all(|other| other != *at));
        let mut passes = Formula::all(own.map(|at| trace.conditions[at].formula.clone()));
        // In a loop that the access is outside, it is enough that the first iteration passes it.
        for (id, level) in
            trace.loops(barrier.frame).into_iter().rev().filter(|(id, _)| !trace.holds(*id, access.frame))
        {
            passes = passes.substitute(|var| if var == level.var { level.first.clone() } else { var.into() });
            if self.variables.scope(passes.variables()).frame >= Some(id) {
                return None;
            }
        }
        Some(passes)
    }

    /// Why the threads that call a function may mean different memory: each may pass its own scratch array, or its number.
    fn may_differ(&self, accesses: [&Access; 2], written: &Access) -> Option<&'static str> {
        let trace = self.trace;
        let has_parameter = |vars: Vec<omega::Var>| vars.iter().any(|var| trace.parameters.contains(&Some(*var)));
        let indices = |access: &Access| Vec::from_iter(access.place.indices().flat_map(Term::variables));
        let is_given = |access: &Access| !trace.memory.is_object(access.place.base) || has_parameter(indices(access));
        let is_own_code = |access: &&Access| {
            self.unit(access).is_none()
                && (is_given(access) || has_parameter(trace.formula(access.guard, 0).variables()))
        };
        let is_spread = || {
            let keys = self.unit(written).and_then(|unit| self.branch(unit, written));
            let levels = keys.into_iter().flat_map(|(_, keys)| &keys.levels).filter_map(|id| trace.frames[*id].level());
            levels.into_iter().any(|level| indices(written).contains(&level.var))
        };
        (trace.frames[self.root].team_kind() == Some(TeamKind::Callers)
            && (accesses.iter().any(is_own_code) || (is_given(written) && !is_spread())))
        .then_some("each thread may pass its own arguments")
    }

    /// Why one of two threads may wait for the other by means that are not modelled.
    fn may_wait(&self, positions: [usize; 2]) -> Option<&'static str> {
        let (trace, root) = (self.trace, &self.trace.frames[self.root]);
        let snags = Vec::from_iter(trace.snags.iter().filter(|it| it.is_wild && trace.holds(self.root, it.frame)));
        let is_dealt = |id: FrameId| {
            trace
                .around(Some(id))
                .filter_map(|it| trace.frames[it].nest())
                .flat_map(|it| &it.branches)
                .any(|keys| keys.levels.contains(&id))
        };
        // A lock is given up after the one access, and taken before the other.
        let [own, theirs] = positions.map(|at| {
            let repeats = |frame| {
                trace
                    .loops(frame)
                    .iter()
                    .any(|(id, _)| *id > self.root && !is_dealt(*id) && trace.holds(*id, trace.accesses[at].frame))
            };
            [true, false]
                .map(|is_after| snags.iter().any(|snag| (snag.position > at) == is_after || repeats(snag.frame)))
        });
        let is_signal = |id: FrameId| {
            matches!(trace.frames[id].kind, FrameKind::Atomic | FrameKind::Critical(_) | FrameKind::Flush)
        };
        let spins = |id: &FrameId| {
            let frame = &trace.frames[*id];
            frame.level().is_some_and(|level| level.last.is_none())
                && (*id..frame.end.frames).any(is_signal)
                && positions.iter().any(|at| *at >= frame.end.accesses)
        };
        match (own[0] && theirs[1]) || (theirs[0] && own[1]) {
            true => Some("code that is not modelled may keep the two apart"),
            false => (self.root..root.end.frames).find(spins).map(|_| "a loop before it may wait for the other thread"),
        }
    }
}
