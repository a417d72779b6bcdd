//! The operations that make tiles and rearrange them, and those that say which program this is.

use super::walk::{Read, Value, Walk, one};
use super::{Flow, Id, Kind, View};
use crate::triton::syntax::{Element, Operation, Type};

const I32: Element = Element::Int(32);

impl Walk<'_, '_> {
    pub fn tile(&mut self, op: &Operation) -> Read<Option<Vec<Value>>> {
        match op.name {
            "tt.get_program_id" | "tt.get_num_programs" => {
                let axis =
                    ["x", "y", "z"].iter().position(|axis| op.words() == [*axis]).ok_or("expected `x`, `y` or `z`")?;
                one(self.node(
                    if op.name.ends_with("id") { Kind::Pid(axis) } else { Kind::Extent(axis) },
                    Type::scalar(I32),
                ))
            }
            "tt.make_range" => {
                let ([start, end], ty) =
                    (["start", "end"].map(|it| op.attribute(it)?.parse::<i32>().ok()), Self::result_type(op)?);
                let fits = |(start, end): &(i32, i32)| {
                    ty.element == I32 && ty.shape == [end.abs_diff(*start).into()] && start < end
                };
                let (start, _) =
                    start.zip(end).filter(fits).ok_or("expected a `start` and an `end` that fit its type")?;
                one(self.node(Kind::Range(start.into()), ty))
            }
            "tt.splat" | "tt.broadcast" => self.view(op, View::Broadcast).and_then(one),
            "tt.reshape" if op.words().contains(&"allow_reorder") => self.shuffle(op).and_then(one),
            "tt.reshape" | "tt.expand_dims" | "tt.unsplat" => self.view(op, View::Reshape).and_then(one),
            "tt.trans" => {
                self.view(op, View::Transpose(op.numbers("order").ok_or("expected an `order`")?)).and_then(one)
            }
            "tt.cat" => self.shuffle(op).and_then(one),
            "tt.join" => {
                let ([a, b], ty) = (self.exactly(op)?, Self::result_type(op)?);
                let half = Type { shape: ty.shape.strip_suffix(&[2]).ok_or("expected a last axis of 2")?.into(), ..ty };
                one(self.node(Kind::Join(self.expect(a, &half)?, self.expect(b, &half)?), ty))
            }
            "tt.split" => {
                let [pair] = self.exactly(op)?;
                let shape = self.ty(pair).shape.strip_suffix(&[2]).ok_or("expected a last axis of 2")?.to_vec();
                let half = Type { shape, element: self.ty(pair).element };
                Ok(Some(
                    [0, 1].map(|side| Value::Tile(self.node(Kind::View(View::Half(side), pair), half.clone()))).into(),
                ))
            }
            "tt.addptr" => {
                let [pointer, offset] = self.exactly(op)?;
                let ty = self.ty(pointer).clone();
                if !matches!((ty.element, self.ty(offset).element), (Element::Pointer { .. }, Element::Int(_))) {
                    return Err("expected a pointer and an integer".into());
                }
                one(self.node(Kind::Advance(pointer, self.expect(offset, &ty.with(self.ty(offset).element))?), ty))
            }
            _ => Ok(None),
        }
    }

    fn view(&mut self, op: &Operation, view: View) -> Read<Id> {
        let ([operand], to) = (self.exactly(op)?, Self::result_type(op)?);
        let from = self.ty(operand);
        let to = if op.name == "tt.unsplat" { Type::scalar(from.element) } else { to };
        let is_valid = match &view {
            View::Broadcast if from.shape.is_empty() => true,
            View::Broadcast => {
                from.shape.len() == to.shape.len() && from.shape.iter().zip(&to.shape).all(|(a, b)| a == b || *a == 1)
            }
            View::Transpose(order) => {
                let is_permutation =
                    order.len() == from.shape.len() && (0..order.len()).all(|axis| order.contains(&axis));
                is_permutation && order.iter().map(|axis| &from.shape[*axis]).eq(&to.shape)
            }
            _ => from.lanes() == to.lanes(),
        };
        match is_valid && from.element == to.element {
            true => Ok(self.node(Kind::View(view, operand), to)),
            false => Err("its result's type does not fit its operand's".into()),
        }
    }

    /// The compiler may put the lanes in any order.
    fn shuffle(&mut self, op: &Operation) -> Read<Id> {
        let (parts, ty) = (self.tiles(op)?, Self::result_type(op)?);
        if parts.len() > 2 || parts.iter().any(|part| self.ty(*part).element != ty.element) {
            return Err("its result's type does not fit its operands'".into());
        }
        Ok(self.node(Kind::Opaque(Flow::Shuffle, parts), ty))
    }
}
