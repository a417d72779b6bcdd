//! `race` and `simd-temporary` under `simd`: lanes go through the body side by side.
//!
//! In `a[i] = a[i + 1]` every lane reads before any writes, which is the order of the plain loop. In
//! `a[i + 1] = a[i]` the later lane's read comes before the earlier lane's write, and the dependence is broken. Under
//! `loop` or `order(concurrent)` no order is kept at all.

use super::Judge;
use super::query::{Answer, Query, Split, precedes};
use super::reorder::written_by_directives;
use super::witness::Reordering;
use crate::c::flow::{Frame, FrameId, Nest};
use crate::c::ir::{Refusal, Sharing};
use crate::c::report::Rule;
use omega::{Formula, Stop, Term};

const IN_STEP: &str = "the lanes run an inner loop in step";

impl Judge<'_, '_> {
    /// When an access happens, among those in a frame: places in the source, and the iterations of the loops between.
    /// Inner transformations give their new keys if `is_transformed`.
    pub fn time_within(&self, frame: FrameId, position: usize, is_transformed: bool) -> Vec<Term> {
        let (trace, access, mut key) = (self.trace, &self.trace.accesses[position], Vec::new());
        let mut frames = Vec::from_iter(trace.around(access.frame).take_while(|id| *id > frame));
        while let Some(id) = frames.pop() {
            let nest = trace.frames[id].nest().filter(|nest| {
                is_transformed && nest.branches.iter().any(|it| trace.holds(it.levels[0], access.frame))
            });
            if let Some(nest) = nest {
                key.push(trace.frames[nest.branches[0].levels[0]].start.accesses.into());
                let Some((_, keys)) = self.branch(id, access) else { return key };
                key.extend(keys.terms());
                frames.retain(|id| !keys.levels.contains(id));
            } else if let Some(level) = trace.frames[id].level() {
                key.extend([trace.frames[id].start.accesses.into(), level.number.clone()]);
            }
        }
        key.push(position.into());
        key
    }

    /// An access's lane, and the step of the lanes at which it happens.
    pub fn lane_and_step(&self, frame: FrameId, nest: &Nest, position: usize) -> Option<(Vec<Term>, Vec<Term>)> {
        let (_, keys) = self.branch(frame, &self.trace.accesses[position])?;
        let mut lane = keys.terms();
        let step = [lane.split_off(nest.collapse), self.time_within(*keys.levels.last()?, position, true)].concat();
        Some((lane, step))
    }

    /// What looks private and is not: a counter under a transformation, and a thread's copy in `for simd`.
    fn shared_by_lanes(&mut self, frame: FrameId, nest: &Nest, runs_in_lanes: &Formula) {
        let trace = self.trace;
        let is_first_only = |base| {
            let mut own = trace.frames[frame].copies.iter().filter(|it| it.copy.base == base);
            own.any(|it| it.sharing == Sharing::Private { copies_in: true, copies_out: false })
        };
        for write in trace.accesses[trace.frames[frame].accesses()].iter().filter(|it| it.is_write) {
            let (base, scope) = (write.place.base, self.variables[write.place.version].scope);
            let why = match () {
                () if *runs_in_lanes == false.into() || nest.safelen == Some(1) => return,
                () if is_first_only(base) => "`firstprivate` gives a copy only to each thread",
                () if self.is_counter(frame, base) && scope.frame < Some(frame) => {
                    "only the counters that a transformation makes are private"
                }
                () => continue,
            };
            let doubt = format!("the lanes may conflict on `{}`", trace.memory[base].name);
            let answer = Answer::Maybe(why.into(), true.into());
            self.record(self.owner(Some(frame)), Rule::SimdTemporary, write, answer, ["", &doubt]);
        }
    }

    pub(super) fn lanes(&mut self, frame: FrameId, nest: &Nest) -> Result<(), Stop> {
        let (trace, split, owner) = (self.trace, Split::at(frame), self.owner(Some(frame)));
        let Some(runs_in_lanes) = &nest.lanes_if else { return Ok(()) };
        if nest.is_aligned {
            self.assume("the pointers in `aligned` are so aligned");
        }
        let mut inner = trace.frames[frame + 1..trace.frames[frame].end.frames].iter();
        let is_parallel = |it: &&Frame| it.is_team() || it.nest().is_some_and(|nest| nest.collapse > 0);
        if let Some(inner) = inner.find(is_parallel).filter(|_| !nest.is_concurrent) {
            self.outcome.obstacles.push(Refusal::new(inner.span, "this construct is not modelled inside `simd`"));
            return Ok(());
        }
        self.shared_by_lanes(frame, nest, runs_in_lanes);
        let pairs = self.conflicts(self.in_bodies(frame).into_iter(), split);
        for positions in
            pairs.into_iter().flat_map(|[a, b]| [[b, a], [a, b]].into_iter().take(if a == b { 1 } else { 2 }))
        {
            let accesses @ [first, second] = positions.map(|at| &trace.accesses[at]);
            let written = if first.is_write { first } else { second };
            let (base, (is_shown, is_done)) = (written.place.base, self.progress(owner, written.place.base));
            let [Some((lane, step)), Some((other_lane, other_step))] =
                positions.map(|at| self.lane_and_step(frame, nest, at).filter(|_| !is_done))
            else {
                continue;
            };
            let (other_lane, other_step) =
                (self.second_terms(&other_lane, split), self.second_terms(&other_step, split));
            let mut query =
                Query::new(accesses, split).and(precedes(&lane, &other_lane)).and_strictly(runs_in_lanes.clone());
            match nest.safelen {
                Some(length) if nest.collapse == 1 => query = query.and((&other_lane[0] - &lane[0]).less_than(length)),
                length => query = query.doubting(length.map(|_| "`safelen` over several loops is not modelled")),
            }
            // OpenMP keeps only the dependences that run forwards in the text. Compilers keep those along inner loops too.
            let is_backward = !nest.is_concurrent && step.len() > 1 && positions[0] >= positions[1];
            if is_backward && !self.outcome.assumptions.iter().any(|it| it == IN_STEP) {
                let in_step = query.clone().and(precedes(&step, &other_step)).unwitnessed(true);
                let in_step = self.overlapping(in_step, positions.map(Some), false)?;
                if !self.ask(&in_step)?.is_no() {
                    self.assume(IN_STEP);
                }
            }
            let query = query.and(if nest.is_concurrent { true.into() } else { !precedes(&step, &other_step) });
            let are_atomic = first.is_atomic && second.is_atomic;
            // The team's question covers what its threads share.
            if query.may == false.into() || (nest.is_concurrent && nest.is_shared && are_atomic) {
                continue;
            }
            let query = query
                .unwitnessed(is_shown)
                .doubting(written_by_directives(accesses))
                .doubting(are_atomic.then_some("`atomic` in lanes is not modelled"));
            let query = self.overlapping(query, positions.map(Some), false)?;
            let answer = self.ask(&query)?;
            let is_scalar = trace.memory.symbol(base).is_some() && written.place.is_whole();
            let is_temporary = !answer.is_no()
                && is_scalar
                && !self.reads(trace.frames[frame].accesses(), base).is_empty()
                && self.is_assigned_first(frame, base)?;
            let how = if nest.is_concurrent { Reordering::Shared(frame) } else { Reordering::Lanes(frame) };
            let (name, answer) = (&trace.memory[base].name, self.confirm(answer, positions, split, how)?);
            let (rule, message) = match is_temporary {
                true => (
                    Rule::SimdTemporary,
                    format!("each lane assigns `{name}` before it uses it, but no clause makes it private"),
                ),
                false => (Rule::Race, format!("two lanes race on `{name}`")),
            };
            let doubt = format!("`{}` may conflict with an access in another lane", self.quote(written.span));
            self.record(owner, rule, written, answer, [&message, &doubt]);
        }
        Ok(())
    }
}
