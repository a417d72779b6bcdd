//! `reduction`: is every use of the variable an update by the operator, inside the section?
//!
//! Under `reduction(+ : s)` each thread's `s` starts at 0 and holds only its own part of the sum, so `s += a[i]` is
//! right, and `b[i] = s` is not. A use in code that cannot run does no harm.

use super::Judge;
use super::query::{Answer, Query, Split};
use crate::c::flow::{Access, Copy, FrameId, Origin, Role, Update};
use crate::c::ir::{Integer, Reducer, Refusal, Sharing, TypeKind};
use crate::c::report::Rule;
use omega::{Formula, Stop};

impl Judge<'_, '_> {
    pub(super) fn reductions(&mut self, id: FrameId) -> Result<(), Stop> {
        let (trace, frame, owner) = (self.trace, &self.trace.frames[id], self.owner(Some(id)));
        for copy in &frame.copies {
            let Sharing::Reduction(reducer) = copy.sharing else { continue };
            let (base, name, sign) = (copy.copy.base, &trace.memory[copy.copy.base].name, reducer.spelling());
            self.assume("the updates of a reduction may happen in any order");
            if matches!(reducer, Reducer::And | Reducer::Or)
                && copy.copy.shape.element != TypeKind::Integer(Integer::BOOL)
            {
                self.starts_as_flag(id, copy)?;
            }
            let uses = Vec::from_iter(
                trace.accesses[frame.accesses()]
                    .iter()
                    .filter(|it| trace.memory.kinship(it.place.base, base).may_overlap()),
            );
            let is_update = |it: &Access| {
                it.place.base == base
                    && it.update == Some(Update::By(reducer))
                    && it.place.shape.element == copy.copy.shape.element
            };
            let others = Vec::from_iter(uses.iter().copied().filter(|it| !is_update(it)));
            let is_scratch = others.first().is_some_and(|it| it.is_write) && !self.is_result_needed(id, copy)?;
            for access in &others {
                let is_logical =
                    |it: Reducer| matches!(it, Reducer::And | Reducer::Or | Reducer::BitAnd | Reducer::BitOr);
                let is_in_steps = others.iter().any(|it| {
                    it.is_write
                        && it.update.as_ref().is_none_or(|it| matches!(it, Update::Store(_)))
                        && others.iter().any(|read| !read.is_write && read.statement < it.statement)
                });
                let doubt = match &access.update {
                    _ if access.place.base != base => Some("where the pointer points is not followed"),
                    Some(Update::Doubtful) => {
                        Some("that depends on whether its values fit its type, or on what a call in it writes")
                    }
                    Some(Update::By(own)) if is_logical(*own) && is_logical(reducer) => {
                        Some("the two operators agree on flags")
                    }
                    Some(Update::Store(value))
                        if value.as_constant().is_some() && !matches!(reducer, Reducer::Add | Reducer::Multiply) =>
                    {
                        Some("it may be a flag")
                    }
                    _ if matches!(access.origin, Origin::Combine(_)) => Some("an inner reduction may add nothing"),
                    _ if trace.calls.iter().any(|call| call.statement == access.statement) => {
                        Some("a call may make the update")
                    }
                    _ if is_scratch => Some("nothing uses the result"),
                    _ => is_in_steps.then_some("it may be an update in several statements"),
                };
                let (is_shown, _) = self.progress(owner, base);
                let answer = if is_shown {
                    Answer::No
                } else {
                    self.ask(&Query::new([access; 2], Split::NONE).doubting(doubt))?
                };
                let answer = self.describe(answer, access, Split::NONE);
                let message = [
                    format!("this use of `{name}` is no update by `{sign}`, so it sees or spoils a partial result"),
                    format!("`{}` may be a use of `{name}` that is no update by `{sign}`", self.quote(access.span)),
                ];
                self.record(
                    owner,
                    Rule::Reduction,
                    &Access { place: copy.copy.clone(), ..(*access).clone() },
                    answer,
                    [&message[0], &message[1]],
                );
            }
            for access in uses.into_iter().filter(|it| is_update(it) && it.is_write && !copy.section.is_empty()) {
                self.within_section(owner, copy, access)?;
            }
        }
        Ok(())
    }

    /// Whether a reduction's result may be read. In a combined construct the teams' sums alone are no use of it.
    fn is_result_needed(&mut self, id: FrameId, copy: &Copy) -> Result<bool, Stop> {
        let trace = self.trace;
        let is_read = |it: &Access| {
            !it.is_write
                && !matches!(it.origin, Origin::Combine(_))
                && trace.memory.symbol(it.place.base) == Some(copy.symbol)
        };
        let symbol = &self.file.unit.symbols[copy.symbol];
        let is_seen = symbol.is_lasting() || !symbol.ty.is_arithmetic() || self.file.aliases.is_escaped(copy.symbol);
        Ok((is_seen || trace.accesses.iter().any(is_read)) && self.is_needed_after(id, copy)?)
    }

    /// `&&` and `||` make a 1 of any other value, even where the plain program would not have touched it.
    fn starts_as_flag(&mut self, id: FrameId, copy: &Copy) -> Result<(), Stop> {
        let (frame, name) = (&self.trace.frames[id], &self.trace.memory[copy.copy.base].name);
        if let Some(start) = &copy.start {
            let (way, is_flag) = (self.trace.formula(frame.guard, 0), start.within(0..=1));
            let is_input = start.variables().iter().all(|var| self.variables[*var].role == Role::Input);
            let is_integer = matches!(copy.copy.shape.element, TypeKind::Integer(_));
            if is_integer && !self.is_possible(way.clone().and(!is_flag.clone()))? {
                return Ok(());
            } else if !(is_integer || is_input) || !self.is_possible(way.and(is_flag))? {
                self.outcome.obstacles.push(Refusal::new(frame.span, format!("`{name}` may not start as 0 or 1")));
            }
        }
        self.assume(format!("`{name}` starts as 0 or 1"));
        Ok(())
    }

    fn within_section(&mut self, owner: usize, copy: &Copy, access: &Access) -> Result<(), Stop> {
        let (name, text) = (&self.trace.memory[copy.copy.base].name, self.quote(access.span));
        let mut outside = Vec::new();
        for (index, (start, length)) in access.place.subscripts().zip(&copy.section) {
            let is_outside = index
                .less_than(start)
                .or(length.as_ref().map_or(false.into(), |length| index.at_least(start + length)));
            let vars = index.variables();
            if vars.iter().any(|var| self.is_data(*var))
                && self.is_up_to_memory(access.guard, !is_outside.clone(), &vars)?
            {
                self.assume(format!("`{text}` stays in the section of its reduction"));
            } else {
                outside.push(is_outside);
            }
        }
        let is_followed = !access.place.is_vague() && access.place.subscripts().count() >= copy.section.len();
        let query = Query::new([access; 2], Split::NONE);
        let query = if is_followed {
            query.and_strictly(Formula::any(outside))
        } else {
            query.doubting(Some("the part that is touched is not followed"))
        };
        let answer = self.ask(&query)?;
        let answer = self.describe(answer, access, Split::NONE);
        self.record(
            owner,
            Rule::Reduction,
            access,
            answer,
            [
                &format!("`{text}` leaves the section of `{name}` that is reduced"),
                &format!("`{text}` may leave the section that is reduced"),
            ],
        );
        Ok(())
    }
}
