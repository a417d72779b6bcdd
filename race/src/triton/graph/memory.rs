//! Loads, stores, atomics and barriers.

use super::walk::{BOOL, Read, Value, Walk, one};
use super::{Access, Comparison, Event, Id, Kind};
use crate::triton::syntax::{Element, Operation, Type};
use crate::{Action, Scope, Semantics};

/// The action, the source's word for it, and whether it works on signed integers.
pub fn update(word: &str) -> Option<(Action, &'static str, bool)> {
    Some(match word {
        "add" | "fadd" => (Action::Add, "atomic_add", word == "add"),
        "max" | "umax" => (Action::Max, "atomic_max", word == "max"),
        "min" | "umin" => (Action::Min, "atomic_min", word == "min"),
        "and" => (Action::And, "atomic_and", true),
        "or" => (Action::Or, "atomic_or", true),
        "xor" => (Action::Xor, "atomic_xor", true),
        "exch" => (Action::Exchange, "atomic_xchg", true),
        _ => return None,
    })
}

fn atomicity(words: &[&str]) -> Option<(Semantics, Scope)> {
    let semantics = match *words.first()? {
        "relaxed" => Semantics::Relaxed,
        "acquire" => Semantics::Acquire,
        "release" => Semantics::Release,
        "acq_rel" => Semantics::AcquireRelease,
        _ => return None,
    };
    let scopes = [("cta", Scope::Cta), ("gpu", Scope::Gpu), ("sys", Scope::Sys)];
    scopes.into_iter().find(|(word, _)| words.get(1) == Some(word)).map(|(_, scope)| (semantics, scope))
}

impl Walk<'_, '_> {
    pub fn memory(&mut self, op: &Operation) -> Read<Option<Vec<Value>>> {
        let words = op.words();
        let (action, word, is_exact) = match op.name {
            "tt.load" => (Action::Load, "load", false),
            "tt.store" => (Action::Store, "store", false),
            "tt.atomic_load" => (Action::Load, "atomic_load", true),
            "tt.atomic_poll" => (Action::Load, "atomic_poll", true),
            "tt.atomic_store" => (Action::Store, "atomic_store", true),
            "tt.atomic_cas" => (Action::CompareExchange, "atomic_cas", true),
            "tt.atomic_rmw" if let Some(known) = words.first().and_then(|word| update(word)) => known,
            "gpu.barrier" | "ttg.barrier" | "tt.debug_barrier" => {
                // Any other orders only some kinds of memory.
                let is_whole = words.is_empty()
                    || words == ["all"]
                    || ["global_read", "global_write"].iter().all(|it| words.contains(it));
                self.graph.events.extend(is_whole.then_some(Event::Barrier { scope: self.scope }));
                self.graph.may_have_more_order |= !is_whole;
                return Ok(Some(Vec::new()));
            }
            _ => return Ok(None),
        };
        let atomicity = atomicity(&words[usize::from(op.name == "tt.atomic_rmw").min(words.len())..]);
        if word.starts_with("atomic") != atomicity.is_some() {
            return Ok(None);
        }
        let tiles = self.tiles(op)?;
        let (&pointer, rest) = tiles.split_first().ok_or("expected a pointer")?;
        let mut access = Access { atomicity, is_exact, ..self.access(word, action, pointer) };
        match (action, rest) {
            (_, &[expected] | &[expected, _]) if word == "atomic_poll" => {
                return self.poll(access, expected, rest.len() > 1).and_then(one);
            }
            (Action::Load, [] | [_] | [_, _]) => {
                (access.mask, access.other) = (rest.first().copied(), rest.get(1).copied())
            }
            (Action::CompareExchange, &[compare, value]) => {
                (access.compare, access.value) = (Some(compare), Some(value))
            }
            (Action::Load | Action::CompareExchange, _) => return Err("it has the wrong number of operands".into()),
            (_, &[value] | &[value, _]) => (access.value, access.mask) = (Some(value), rest.get(1).copied()),
            _ => return Err("it has the wrong number of operands".into()),
        }
        self.record(access).map(|result| Some(result.map(Value::Tile).into_iter().collect()))
    }

    /// A plain access here, with no operands but its pointer.
    pub fn access(&self, word: &'static str, action: Action, pointer: Id) -> Access {
        let (mask, value, compare, other, result, again) = (None, None, None, None, None, None);
        let (scope, site) = (self.scope, self.site);
        Access {
            word,
            action,
            atomicity: None,
            pointer,
            mask,
            value,
            is_exact: false,
            is_asynchronous: false,
            compare,
            other,
            result,
            again,
            scope,
            site,
        }
    }

    /// Adds an access, and gives what it reads.
    pub fn record(&mut self, mut access: Access) -> Read<Option<Id>> {
        let Type { shape, element: Element::Pointer { bytes, is_to_int } } = self.ty(access.pointer).clone() else {
            return Err("expected a pointer".into());
        };
        let ty = Type { shape, element: if is_to_int { Element::Int(8 * bytes) } else { Element::Other } };
        access.mask.map(|mask| self.expect(mask, &ty.with(BOOL))).transpose()?;
        for operand in [access.value, access.compare, access.other].into_iter().flatten() {
            self.expect(operand, &ty.with(self.ty(operand).element))?;
            access.is_exact &= *self.ty(operand) == ty;
        }
        access.is_exact &= is_to_int;
        access.other = access.other.filter(|other| *self.ty(*other) == ty);
        if self.graph.nodes[access.pointer].bases.is_empty() {
            self.obstacle(format!(
                "the pointer of this `{}` does not come from an argument, so it may point anywhere",
                access.word
            ));
        }
        let number = self.graph.accesses.len();
        access.result = (access.action != Action::Store).then(|| self.node_at(self.level(), Kind::Read(number), ty));
        self.graph.events.push(Event::Access(number));
        self.graph.accesses.push(access);
        Ok(self.graph.accesses[number].result)
    }

    /// Whether the expected value was seen. With a time limit, it is a single try.
    fn poll(&mut self, access: Access, expected: Id, may_give_up: bool) -> Read<Id> {
        let (number, read) = (self.graph.accesses.len(), self.record(access)?.ok_or("it reads nothing")?);
        let ty = self.ty(read).clone();
        let is_seen = self.node(
            Kind::Compare(Comparison::Equal, read, self.expect(self.expect_int(expected, &ty.shape)?, &ty)?),
            ty.with(BOOL),
        );
        self.graph.nodes[read].is_used = true;
        if ty.lanes() > 1 {
            self.graph.may_have_more_order = true;
        } else if !may_give_up {
            self.graph.accesses[number].again = Some(self.not(is_seen));
        }
        Ok(is_seen)
    }
}
