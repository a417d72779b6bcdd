//! The operations of `arith` on integers, and the casts.

use super::walk::{BOOL, Read, Value, Walk, one};
use super::{Binary, Comparison, Flow, Id, Kind};
use crate::triton::syntax::{Element, Operation, Type};
use omega::Int;

fn binary(name: &str) -> Option<Binary> {
    let is_signed = name.ends_with("si");
    Some(match name {
        "addi" => Binary::Add,
        "subi" => Binary::Subtract,
        "muli" => Binary::Multiply,
        "divsi" | "divui" => Binary::Divide(is_signed),
        "remsi" | "remui" => Binary::Remainder(is_signed),
        "minsi" | "minui" => Binary::Min(is_signed),
        "maxsi" | "maxui" => Binary::Max(is_signed),
        "shrsi" | "shrui" => Binary::ShiftRight(is_signed),
        "shli" => Binary::ShiftLeft,
        "andi" => Binary::And,
        "ori" => Binary::Or,
        "xori" => Binary::Xor,
        _ => return None,
    })
}

/// An integer literal, or one for all lanes.
fn literal(word: &str) -> Option<Int> {
    match word.strip_prefix("dense<").and_then(|it| it.strip_suffix('>')).unwrap_or(word) {
        "true" => Some(Int::ONE),
        "false" => Some(Int::ZERO),
        number => number
            .strip_prefix("0x")
            .map_or(number.parse().ok(), |digits| i128::from_str_radix(digits, 16).ok())
            .map(Int::from),
    }
}

impl Walk<'_, '_> {
    pub fn arithmetic(&mut self, op: &Operation) -> Read<Option<Vec<Value>>> {
        if let Some(binary) = op.name.strip_prefix("arith.").and_then(binary) {
            let [left, right] = self.integers(op)?;
            return one(self.binary(binary, left, right));
        }
        match op.name {
            "arith.constant" => {
                let word = op.words().first().copied().unwrap_or_default();
                let ty = if ["true", "false"].contains(&word) { Type::scalar(BOOL) } else { Self::result_type(op)? };
                let value = literal(word).filter(|_| matches!(ty.element, Element::Int(_)));
                one(self.node(value.map_or(Kind::Opaque(Flow::Unknown, Vec::new()), Kind::Constant), ty))
            }
            "arith.cmpi" => self.comparison(op).and_then(one),
            "arith.cmpf" => {
                let operands: [Id; 2] = self.exactly(op)?;
                one(self.node(Kind::Opaque(Flow::Lanewise, operands.into()), self.ty(operands[0]).with(BOOL)))
            }
            "arith.select" => {
                let [condition, then, otherwise] =
                    self.named(&op.operands())?.try_into().map_err(|_| "expected 3 operands")?;
                self.choose(condition.tile()?, &[then], &[otherwise], Kind::Select).map(Some)
            }
            "math.absi" => {
                let [value] = self.integers(op)?;
                let zero = self.constant(0, self.ty(value).clone());
                let negated = self.binary(Binary::Subtract, zero, value);
                one(self.binary(Binary::Max(true), value, negated))
            }
            "arith.extsi" | "arith.extui" | "arith.trunci" | "arith.index_cast" | "arith.bitcast" | "tt.bitcast"
            | "tt.ptr_to_int" | "tt.int_to_ptr" => self.cast(op).and_then(one),
            _ => Ok(None),
        }
    }

    /// Operands of one integer type.
    fn integers<const N: usize>(&mut self, op: &Operation) -> Read<[Id; N]> {
        let operands: [Id; N] = self.exactly(op)?;
        let ty = self.ty(operands[0]);
        let fit = matches!(ty.element, Element::Int(_)) && operands.iter().all(|it| self.ty(*it) == ty);
        if fit { Ok(operands) } else { Err("expected operands of one integer type".into()) }
    }

    fn comparison(&mut self, op: &Operation) -> Read<Id> {
        let ([a, b], predicate) = (self.integers(op)?, op.words().first().copied().unwrap_or_default());
        let is_signed = predicate.starts_with('s');
        let kind = match predicate {
            "eq" => Kind::Compare(Comparison::Equal, a, b),
            "ne" => Kind::Compare(Comparison::Differ, a, b),
            "slt" | "ult" => Kind::Compare(Comparison::Less(is_signed), a, b),
            "sle" | "ule" => Kind::Compare(Comparison::AtMost(is_signed), a, b),
            "sgt" | "ugt" => Kind::Compare(Comparison::Less(is_signed), b, a),
            "sge" | "uge" => Kind::Compare(Comparison::AtMost(is_signed), b, a),
            _ => return Err(format!("unknown predicate `{predicate}`").into()),
        };
        Ok(self.node(kind, self.ty(a).with(BOOL)))
    }

    fn cast(&mut self, op: &Operation) -> Read<Id> {
        let ([value], ty) = (self.exactly(op)?, Self::result_type(op)?);
        self.expect(value, &ty.with(self.ty(value).element))?;
        let kind = match (self.ty(value).element, ty.element) {
            (Element::Int(from), Element::Int(to)) if from < to => Kind::Extend(value, op.name != "arith.extui"),
            (Element::Int(_) | Element::Pointer { .. }, Element::Int(_) | Element::Pointer { .. }) => Kind::Same(value),
            _ => Kind::Opaque(Flow::Lanewise, vec![value]),
        };
        Ok(self.node(kind, ty))
    }

    /// The first values where the condition holds, and the second elsewhere.
    pub fn choose(
        &mut self,
        condition: Id,
        then: &[Value],
        otherwise: &[Value],
        kind: impl Fn([Id; 3]) -> Kind,
    ) -> Read {
        self.expect(condition, &self.ty(condition).with(BOOL))?;
        let mut chosen = Vec::new();
        for (a, b) in self.paired(then, otherwise)? {
            let shape = self.ty(a).shape.clone();
            if ![&[][..], &shape].contains(&&self.ty(condition).shape[..]) {
                return Err("its condition has another shape than its operands".into());
            }
            let condition = self.broadcast(condition, &shape);
            chosen.push(if a == b { a } else { self.node(kind([condition, a, b]), self.ty(a).clone()) });
        }
        let mut chosen = chosen.into_iter();
        Ok(then.iter().map(|value| value.remade(&mut chosen)).collect())
    }

    /// The parts of two lists of values, which must have the same types.
    pub fn paired(&self, first: &[Value], second: &[Value]) -> Read<Vec<(Id, Id)>> {
        let is_alike = |(a, b): (&Value, &Value)| match (a, b) {
            (Value::Window(a), Value::Window(b)) => a.block == b.block && a.parts.len() == b.parts.len(),
            _ => matches!((a, b), (Value::Tile(_), Value::Tile(_))),
        };
        if first.len() != second.len() || !first.iter().zip(second).all(is_alike) {
            return Err("two lists of values do not match".into());
        }
        let pairs = first.iter().flat_map(Value::parts).zip(second.iter().flat_map(Value::parts));
        pairs.map(|(a, b)| Ok((a, self.expect(b, self.ty(a))?))).collect()
    }
}
