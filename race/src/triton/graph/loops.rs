//! `scf.for` and `scf.while`.
//!
//! A `while` is read as any loop first, and then seen for what it is. `while i < n: …; i += 4` is a range.
//! `while atomic_cas(lock, 0, 1) != 0: pass` is an await. In `while t < n: …; t = atomic_add(queue, 1)` the draw moves to the top of
//! the next trip, so that `t` is that trip's own.

use super::walk::{BOOL, Read, Value, WIDE, Walk};
use super::{Access, Binary, Comparison, Event, Flow, Id, Kind, Trips};
use crate::Action;
use crate::triton::syntax::{Block, Element, Operation, Token, Type};

/// A `while` that has been read.
struct While<'m, 'a> {
    number: usize,
    /// The region that computes the condition, with the names of its arguments.
    test: (&'m [Block<'a>], Vec<&'a str>),
    scopes: Scopes,
    first: Vec<Value>,
    next: Vec<Value>,
    condition: Id,
    /// What the test hands to the body, and at the end to the results.
    handed: Vec<Value>,
    first_event: usize,
}

#[derive(Clone, Copy)]
struct Scopes {
    whole: usize,
    test: usize,
    body: usize,
}

/// The names and the values of `(%a = %x, %b = %y)`.
fn assignments<'a>(names: &[&'a str]) -> Read<(Vec<&'a str>, Vec<&'a str>)> {
    let (pairs, []) = names.as_chunks() else { return Err("expected a value for each carried name".into()) };
    Ok(pairs.iter().map(|[name, value]| (*name, *value)).unzip())
}

impl<'m, 'a> Walk<'m, 'a> {
    pub fn counted_loop(&mut self, op: &'m Operation<'a>) -> Read {
        let ([counter, from, to, by, carried @ ..], [body]) = (&op.operands()[..], &op.regions[..]) else {
            return Err("expected a counter, its bounds, its step and a region".into());
        };
        let (from, to, by) = (self.value(from)?.tile()?, self.value(to)?.tile()?, self.value(by)?.tile()?);
        let ty = self.ty(self.expect_int(from, &[])?).clone();
        let is_signed = op.tokens.first() != Some(&Token::Word("unsigned"));
        let bounds = [self.expect(to, &ty)?, from, self.expect(by, &ty)?];
        let [end, start, step] = bounds.map(|bound| self.node(Kind::Extend(bound, is_signed), ty.with(WIDE)));
        let (distance, (names, first)) = (self.binary(Binary::Subtract, end, start), assignments(carried)?);
        let first = self.named(&first)?;
        let (number, scope, current) = self.open_loop(Trips::Range { distance, step }, &first);
        let position = self.stepped(start, step, Kind::Trip(number), Some(number));
        let position = self.node(Kind::Within([position, start, end]), ty.with(WIDE));
        let next = self.binary(Binary::Add, position, step);
        self.graph.loops[number].next_counter = Some(self.node(Kind::Same(next), ty.clone()));
        let position = self.node(Kind::Same(position), ty);
        self.bind([*counter].into_iter(), &[Value::Tile(position)])?;
        self.bind(names.into_iter(), &current)?;
        let next = self.region_in(scope, body, &[])?;
        self.close_loop(number, &current, &next)?;
        let mut finals = self.solve_slots(number).into_iter();
        Ok(first.iter().map(|value| value.remade(&mut finals)).collect())
    }

    pub fn while_loop(&mut self, op: &'m Operation<'a>) -> Read {
        let [test, body] = &op.regions[..] else { return Err("expected two regions".into()) };
        let ((names, first), first_event) = (assignments(&op.operands())?, self.graph.events.len());
        let (first, test) = (self.named(&first)?, (&test[..], names));
        let (number, whole, current) = self.open_loop(Trips::Any, &first);
        let scopes = Scopes { whole, test: self.guarded(whole, None), body: self.guarded(whole, None) };
        let (condition, handed) = self.test(&test, scopes.test, &current)?;
        self.graph.scopes[scopes.body].guard = Some(condition);
        let next = self.region_in(scopes.body, body, &handed)?;
        self.close_loop(number, &current, &next)?;
        let it = While { number, test, scopes, first, next, condition, handed, first_event };
        if let Some(poll) = self.poll_of(&it)? {
            return self.wait(&it, poll);
        }
        if let Some(range) = self.range_of(&it) {
            self.graph.loops[number].trips = range;
        } else {
            self.leave_open(&it)?;
        }
        self.spend(it.first.len() * it.handed.len())?;
        let (finals, slots) = (self.solve_slots(number), self.graph.loops[number].slots.clone());
        let mut result = |part: Id| match slots.iter().position(|slot| slot.current == part) {
            Some(slot) => finals[slot],
            None if self.varies(number, part) => self.anything(self.ty(part).clone()),
            None => part,
        };
        Ok(it.handed.iter().map(|value| value.remade(&mut value.parts().into_iter().map(&mut result))).collect())
    }

    /// Runs the first region, and gives its condition and what it hands on.
    fn test(
        &mut self,
        (region, names): &(&'m [Block<'a>], Vec<&'a str>),
        scope: usize,
        values: &[Value],
    ) -> Read<(Id, Vec<Value>)> {
        self.bind(names.iter().copied(), values)?;
        let mut handed = self.region_in(scope, region, &[])?;
        let condition = (!handed.is_empty()).then(|| handed.remove(0)).ok_or("expected `scf.condition`")?.tile()?;
        Ok((self.expect(condition, &Type::scalar(BOOL))?, handed))
    }

    /// Whether an access is the same in each trip, and on one integer.
    fn is_steady(&self, number: usize, access: &Access) -> bool {
        let operands = [Some(access.pointer), access.mask, access.value, access.compare].into_iter().flatten();
        let is_on_int = matches!(self.ty(access.pointer).element, Element::Pointer { is_to_int: true, .. });
        is_on_int
            && self.ty(access.pointer).shape.is_empty()
            && access.again.is_none()
            && !{ operands }.any(|it| self.varies(number, it))
    }

    /// The access that the loop repeats, if it does nothing but wait.
    fn poll_of(&mut self, it: &While) -> Read<Option<usize>> {
        let inside = self.graph.loops[it.number].accesses.clone();
        let [access @ Access { result: Some(read), .. }] = &self.graph.accesses[inside.clone()] else {
            return Ok(None);
        };
        let is_zero = |value: Id| matches!(&self.graph.nodes[value].kind, Kind::Constant(it) if it.is_zero());
        let polls = match access.action {
            Action::Load => true,
            Action::Add | Action::Or | Action::Xor => access.is_exact && access.value.is_some_and(is_zero),
            action => access.is_exact && matches!(action, Action::Exchange | Action::CompareExchange),
        };
        let (read, scope) = (*read, access.scope);
        if !(polls && self.is_steady(it.number, access) && [it.scopes.test, it.scopes.body].contains(&scope)) {
            return Ok(None);
        }
        let mut tested = self.sources(it.number, it.condition)?;
        for slot in self.graph.loops[it.number].slots.clone() {
            if scope == it.scopes.body && tested.contains(&slot.current) {
                tested.extend(self.sources(it.number, slot.next)?.get(&read));
            }
        }
        Ok(tested.contains(&read).then_some(inside.start))
    }

    /// Makes the loop an await. Only its last trip is left, in which the carried values are unknown.
    fn wait(&mut self, it: &While<'m, 'a>, poll: usize) -> Read {
        self.graph.loops[it.number].trips = Trips::None;
        for slot in self.graph.loops[it.number].slots.clone() {
            self.graph.nodes[slot.current].kind = Kind::Opaque(Flow::Unknown, Vec::new());
        }
        let (again, results) = if self.graph.accesses[poll].scope == it.scopes.test {
            (it.condition, it.handed.clone())
        } else {
            let events = self.graph.events.len();
            let (is_entered, skipped) = self.test(&it.test, self.scope, &it.first)?;
            let (again, waited) = self.test(&it.test, it.scopes.body, &it.next)?;
            self.graph.events.truncate(events);
            self.graph.scopes[it.scopes.body].guard = Some(is_entered);
            (again, self.choose(is_entered, &waited, &skipped, |parts| Kind::Merge(parts, poll))?)
        };
        let access = &mut self.graph.accesses[poll];
        access.again = Some(again);
        if matches!(access.action, Action::Or | Action::Xor) {
            access.action = Action::Add;
        }
        let mut outside = |part: Id| self.node_at(self.level(), Kind::Same(part), self.ty(part).clone());
        Ok(results.iter().map(|value| value.remade(&mut value.parts().into_iter().map(&mut outside))).collect())
    }

    /// The trips of a loop that steps one value towards a fixed bound.
    fn range_of(&mut self, it: &While) -> Option<Trips> {
        let Kind::Compare(order @ (Comparison::Less(true) | Comparison::AtMost(true)), low, high) =
            self.graph.nodes[it.condition].kind
        else {
            return None;
        };
        // The test runs once more than the body, so it must do nothing.
        let is_test_pure = self.graph.events[it.first_event..].iter().all(|event| {
            let scope = match *event {
                Event::Access(at) => self.graph.accesses[at].scope,
                Event::Obstacle { scope, .. } => scope,
                Event::Barrier { .. } => return true,
            };
            self.graph.enclosing(scope).any(|scope| scope == it.scopes.body)
        });
        let is_rising = !self.varies(it.number, high);
        let (moving, bound) = if is_rising { (low, high) } else { (high, low) };
        let slot = *self.graph.loops[it.number].slots.iter().find(|slot| slot.current == moving)?;
        let step = self.step(it.number, slot).filter(|_| is_test_pure && !self.varies(it.number, bound))?;
        self.graph.loops[it.number].next_counter = Some(slot.next);
        let [first, bound, step] = [slot.first, bound, step].map(|node| self.extended(node, WIDE));
        let [zero, slack] =
            [0, i32::from(order == Comparison::AtMost(true))].map(|n| self.constant(n, Type::scalar(WIDE)));
        let [[end, start], [plus, minus]] =
            if is_rising { [[bound, first], [step, zero]] } else { [[first, bound], [zero, step]] };
        let (gap, step) = (self.binary(Binary::Subtract, end, start), self.binary(Binary::Subtract, plus, minus));
        Some(Trips::Range { distance: self.binary(Binary::Add, gap, slack), step })
    }

    /// Lets any trip be made at which the condition holds. Whether the earlier trips lead there is unknown.
    fn leave_open(&mut self, it: &While) -> Read<()> {
        let (level, ty) = (Some(it.number), Type::scalar(WIDE));
        let (trip, zero) = (self.node_at(level, Kind::Trip(it.number), ty.clone()), self.constant(0, ty));
        let is_first = self.node(Kind::Compare(Comparison::Equal, trip, zero), Type::scalar(BOOL));
        let unknown = self.node_at(level, Kind::Opaque(Flow::Unknown, Vec::new()), Type::scalar(BOOL));
        self.graph.scopes[it.scopes.whole].guard = Some(self.binary(Binary::Or, is_first, unknown));
        if !self.rotate(it, is_first)? {
            self.graph.loops[it.number].premise = Some(it.condition);
        }
        Ok(())
    }

    /// Moves a last atomic whose result the next trip uses to the top of that trip.
    fn rotate(&mut self, it: &While, is_first: Id) -> Read<bool> {
        let is_access = |event: &Event| matches!(event, Event::Access(_));
        let Some(at) = self.graph.events[it.first_event..].iter().rposition(is_access).map(|at| it.first_event + at)
        else {
            return Ok(false);
        };
        let Event::Access(last) = self.graph.events[at] else { return Ok(false) };
        let access = &self.graph.accesses[last];
        let is_draw = access.atomicity.is_some() && access.scope == it.scopes.body && self.is_steady(it.number, access);
        // Moving it would put it in another trip than the plain accesses that it may race with.
        let has_rival = self.graph.has_rival(it.number, last, |argument| argument);
        let Some(read) = access.result.filter(|_| is_draw && !has_rival) else { return Ok(false) };
        let mut is_moved = false;
        for slot in self.graph.loops[it.number].slots.clone() {
            if self.ty(slot.next).shape.is_empty() && self.sources(it.number, slot.next)?.into_iter().eq([read]) {
                self.graph.nodes[slot.current].kind = Kind::Select([is_first, slot.first, slot.next]);
                is_moved = true;
            }
        }
        if is_moved {
            let is_later = self.not(is_first);
            self.graph.loops[it.number].draw = Some(last);
            self.graph.accesses[last].scope = self.guarded(it.scopes.whole, Some(is_later));
            self.graph.events[it.first_event..=at].rotate_right(1);
        }
        Ok(is_moved)
    }
}
