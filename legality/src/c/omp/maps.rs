//! Do the maps of a `target` carry every value that its code needs, and every value that is needed after it?
//!
//! Under `map(to: a[0:n])` a write to `a[i]` stays on the device, which is a `lost-value`. Under `map(from: a[0:n])`
//! the device's copy starts with no values, so a read before a write is `uninitialised`, and so is an element that comes
//! back unwritten.

use super::assumptions::{LONG_ROW, Settled};
use super::query::{Answer, Query, Split};
use super::{Evidence, Judge};
use crate::c::flow::{Access, Extent, FrameId, FrameKind, HOST, Mapped, Origin, Role, Scope, Step};
use crate::c::ir::{Form, Layer, Node, Refusal, StmtKind, TypeKind};
use crate::c::report::Rule;
use omega::{Formula, Stop, Term};

/// The path of a map, up to the subscripts that its section ranges over.
fn stem(map: &Mapped) -> &[Step] {
    &map.place.path[..map.place.path.len() - usize::from(!map.section.is_empty())]
}

/// Where some subscripts are in a map's section.
fn in_section<'t>(map: &Mapped, subscripts: impl Iterator<Item = &'t Term>) -> Formula {
    let offsets = map.place.position().into_iter().cloned().chain(std::iter::repeat(Term::ZERO));
    Formula::all(subscripts.zip(offsets).zip(&map.section).map(|((index, offset), (start, length))| {
        let index = index - offset;
        index.at_least(start).and(length.as_ref().map_or(true.into(), |length| index.less_than(start + length)))
    }))
}

impl Judge<'_, '_> {
    pub(super) fn map(&mut self, map: &Mapped, is_data: bool) -> Result<(), Stop> {
        let (trace, frame, base) = (self.trace, &self.trace.frames[self.root], map.place.base);
        let is_present = trace.around(frame.parent).any(|id| {
            matches!(&trace.frames[id].kind, FrameKind::Device { maps, .. } if maps.iter().any(|it| it.place.base == base && stem(it) == stem(map)))
        });
        if is_present && !map.is_implicit {
            return Ok(());
        }
        let is_other_member = |it: &Access| {
            let first = it.place.path.iter().zip(stem(map)).find(|(a, b)| a != b);
            it.place.base == base && matches!(first, Some((Step::Member(_), Step::Member(_))))
        };
        let touches = |at: &usize| {
            self.may_overlap(trace.accesses[*at].place.base, base) && !is_other_member(&trace.accesses[*at])
        };
        let all = Vec::from_iter(frame.accesses().filter(touches));
        let is_written = all.iter().any(|at| trace.accesses[*at].is_write);
        let is_pointer = map.section.is_empty() && matches!(map.place.shape.element, TypeKind::Pointer(_));
        if is_pointer && is_written && map.copies_out {
            self.outcome.obstacles.push(Refusal::new(frame.span, "an address on the device may come back to the host"));
        }
        let mut own = Vec::new();
        for (at, access) in all.into_iter().map(|at| (at, &trace.accesses[at])) {
            let is_on_host = is_data && !self.sees_device_copy(map, access);
            let is_followed = (access.place.base, access.place.version) == (base, map.place.version)
                && access.place.path.starts_with(stem(map))
                && !access.place.is_vague();
            let cause = match () {
                () if is_on_host && is_written => "the host may use what the device has a copy of",
                () if is_on_host => continue,
                () if is_followed => {
                    own.push(at);
                    self.within_map(map, access)?;
                    continue;
                }
                () if map.copies_in && (map.copies_out || !is_written) => {
                    if !map.section.is_empty() {
                        self.assume_of(access.span, "is on the device");
                    }
                    continue;
                }
                () => "it may touch what is mapped, in a way that is not followed",
            };
            self.outcome.obstacles.push(Refusal::new(access.span, cause));
            return Ok(());
        }
        let (writes, reads): (Vec<usize>, Vec<usize>) = own.into_iter().partition(|at| trace.accesses[*at].is_write);
        match (map.copies_in, map.copies_out) {
            (true, true) => return Ok(()),
            (false, true) => self.comes_back_whole(map)?,
            (_, false) => self.stays_on_device(map, &writes, &reads)?,
        }
        for at in reads.into_iter().filter(|_| !map.copies_in) {
            let answer = self.unwritten(&trace.accesses[at], at, true.into())?;
            self.blame_map(
                map,
                Rule::Uninitialised,
                &trace.accesses[at],
                answer,
                "read on the device before it has a value there",
            );
        }
        Ok(())
    }

    /// Inside `target data`: a `target` takes its `firstprivate` values from the host, as it does a scalar that it does not map.
    fn sees_device_copy(&self, map: &Mapped, access: &Access) -> bool {
        let trace = self.trace;
        let is_scalar = map.section.is_empty()
            && map.place.is_whole()
            && map.place.shape.lengths.is_empty()
            && !matches!(map.place.shape.element, TypeKind::Record(_));
        trace.around(access.frame).map(|id| &trace.frames[id]).any(|frame| {
            let FrameKind::Device { maps, is_data: false, .. } = &frame.kind else { return false };
            let is_of_clause = |id: usize| trace.frames[id].span.first == frame.span.first;
            match access.origin {
                Origin::CopyIn(id) if is_of_clause(id) => false,
                Origin::Combine(id) | Origin::CopyOut(id) if is_of_clause(id) => true,
                _ => !is_scalar || maps.iter().any(|it| it.place.base == map.place.base && !it.is_implicit),
            }
        })
    }

    /// Whether an access can come before any write in the root to its place.
    fn unwritten(&mut self, read: &Access, position: usize, when: Formula) -> Result<Answer<Evidence>, Stop> {
        let start = self.inside(self.root);
        let query = self.exposed(Query::new([read; 2], Split::NONE).and(when), position, &|_, _| Some(start))?;
        let answer = self.ask(&query)?;
        Ok(self.describe(answer, read, Split::NONE))
    }

    fn blame_map(&mut self, map: &Mapped, rule: Rule, access: &Access, answer: Answer<Evidence>, fate: &str) {
        let bodies = self.file.unit.functions.iter().flat_map(|it| Node::Stmt(&it.body).statements());
        let mut directives =
            bodies.filter_map(|it| if let StmtKind::Directive(it, _) = &it.kind { Some(it) } else { None });
        let keeps_data = !answer.is_no()
            && !map.is_implicit
            && directives.any(|it| {
                (it.has(Layer::Data) && it.span.first != self.owner(None))
                    || matches!(&it.form, Form::Unmodelled(why) if why.contains("`target"))
            });
        let name = &self.trace.memory[map.place.base].name;
        let message = [format!("`{name}` is {fate}"), format!("`{name}` may be {fate}")];
        let answer = answer.doubting(keeps_data.then_some("another directive may keep it on the device"));
        let may_stay = |number: &Term| *number == HOST.into() || !number.ops().is_empty();
        let is_optional =
            matches!(&self.trace.frames[self.root].kind, FrameKind::Device { number, .. } if may_stay(number));
        let answer = answer.doubting(is_optional.then_some("its `if` clause may keep it on the host"));
        self.record(self.owner(None), rule, access, answer, [&message[0], &message[1]]);
    }

    fn within_map(&mut self, map: &Mapped, access: &Access) -> Result<(), Stop> {
        let steps = access.place.path[stem(map).len()..].iter();
        let holds =
            in_section(map, steps.map_while(|step| if let Step::Index(index, _) = step { Some(index) } else { None }));
        self.rely(access);
        match self.settle(access.guard, holds.clone(), LONG_ROW)? {
            Settled::Proved => {}
            Settled::If(condition, text) => self.assume_so_that(condition, text, "all that is used is mapped")?,
            Settled::Data | Settled::Sometimes => self.assume_of(access.span, "is on the device"),
            Settled::Refuted => {
                let answer = self.ask(&Query::new([access; 2], Split::NONE).and_strictly(!holds))?;
                let (answer, rule) = (
                    self.describe(answer, access, Split::NONE),
                    if access.is_write { Rule::LostValue } else { Rule::Uninitialised },
                );
                let maps_it = |id: FrameId| {
                    let FrameKind::Device { maps, .. } = &self.trace.frames[id].kind else { return false };
                    maps.iter().any(|it| it.place.base == map.place.base && !it.is_implicit)
                };
                let has_inner = self.trace.around(access.frame).take_while(|id| *id > self.root).any(maps_it);
                let answer = answer.doubting(has_inner.then_some("an inner directive may map that part"));
                self.blame_map(map, rule, access, answer, "used outside the section that is mapped");
            }
        }
        Ok(())
    }

    /// The copy back is a read of every element, at the end.
    fn comes_back_whole(&mut self, map: &Mapped) -> Result<(), Stop> {
        let (frame, mut place) = (&self.trace.frames[self.root], (*map.place).clone());
        let mut element = || Term::from(self.variables.add("element".into(), Role::Counter, Scope::default(), None));
        let (mut subscripts, mut ranges) = (Vec::new(), Vec::new());
        if !map.section.is_empty() {
            subscripts.push(element());
            place = place.at(subscripts[0].clone());
        }
        for length in std::mem::take(&mut place.shape.lengths) {
            let index = element();
            ranges.push(index.at_least(0).and(index.less_than(&length)));
            place.path.push(Step::Index(index.clone(), Extent::Open));
            subscripts.push(index);
        }
        let when = Formula::all(ranges).and(in_section(map, subscripts.iter()));
        let read =
            Access::of_clause(place.into(), false, frame.span, frame.guard, self.root, Origin::CopyOut(self.root));
        let answer = self.unwritten(&read, frame.end.accesses, when)?.doubting(Some("nothing may need that part"));
        self.blame_map(
            map,
            Rule::Uninitialised,
            &read,
            answer,
            "copied back with a part that the device gave no value",
        );
        Ok(())
    }

    fn stays_on_device(&mut self, map: &Mapped, writes: &[usize], reads: &[usize]) -> Result<(), Stop> {
        let (trace, base, fate) =
            (self.trace, map.place.base, "changed on the device, and not copied back for its later use");
        let Some(write) = writes.first().map(|at| &trace.accesses[*at]) else { return Ok(()) };
        let symbol = trace.memory.symbol(base).map(|id| &self.file.unit.symbols[id]);
        let mut answer = self.later_use(self.root, base, writes)?.map_or(Answer::No, |(_, answer)| answer);
        let runs_again = symbol.is_none_or(|it| it.is_lasting())
            || !trace.labels.is_empty()
            || !trace.loops(Some(self.root)).is_empty();
        for at in reads.iter().filter(|_| map.copies_in && runs_again) {
            if answer.is_no() {
                answer = self
                    .unwritten(&trace.accesses[*at], *at, true.into())?
                    .doubting(Some("that is so only if it runs again"));
            }
        }
        if answer.is_no() && symbol.is_none() {
            if reads.is_empty() {
                let asked = self.ask(&Query::new([write; 2], Split::NONE))?;
                answer = self.describe(asked, write, Split::NONE);
            } else {
                self.assume(format!(
                    "nothing outside the function reads what the construct leaves in `{}`",
                    trace.memory[base].name
                ));
            }
        }
        self.blame_map(map, Rule::LostValue, write, answer, fate);
        Ok(())
    }
}
