//! Descriptors and block pointers: a *window* on a strided array.
//!
//! A load of an 8 by 4 block at `(m, n)` touches `base + (m + i)·stride0 + (n + j)·stride1`, where both sums lie within the
//! array's extents. That is written out here in ordinary nodes.

use super::memory::update;
use super::walk::{BOOL, Read, Value, Walk};
use super::{Access, Binary, Comparison, Id, Kind, View};
use crate::triton::syntax::{Element, Operation, Type};
use crate::{Action, Scope, Semantics};

const I64: Element = Element::Int(64);

#[derive(Clone, Debug)]
pub struct Window {
    /// The base pointer, the extents, the strides, and for a block pointer its offsets.
    pub parts: Vec<Id>,
    pub block: Vec<u64>,
}

impl Walk<'_, '_> {
    pub fn window(&mut self, op: &Operation) -> Read<Option<Vec<Value>>> {
        if let "tt.make_tensor_descriptor" | "tt.make_tensor_ptr" = op.name {
            let (parts, ty) = (self.tiles(op)?, Self::result_type(op)?);
            let lists = if op.name.ends_with("ptr") { 3 } else { 2 };
            return self.make_window(parts, ty, lists).map(|window| Some(vec![window]));
        }
        let names = op.operands();
        let Some(Value::Window(window)) = names.first().map(|name| self.value(name)).transpose()? else {
            return Ok(None);
        };
        let rest = self.named(&names[1..])?.into_iter().map(Value::tile).collect::<Read<Vec<_>>>()?;
        let (rank, is_write) = (window.block.len(), op.result_count() == 0);
        let (given, value) = rest.split_at(rest.len().saturating_sub(is_write.into()));
        let (offsets, checked) = match (op.name, &window.parts[1 + 2 * rank..]) {
            ("tt.advance", own @ [_, ..]) if given.len() == rank => {
                let moved = own
                    .iter()
                    .zip(given)
                    .map(|(own, by)| Ok((*own, self.expect(*by, self.ty(*own))?)))
                    .collect::<Read<Vec<_>>>()?;
                let moved = Vec::from_iter(moved.into_iter().map(|(own, by)| self.binary(Binary::Add, own, by)));
                return Ok(Some(vec![Value::Window(Window {
                    parts: [&window.parts[..1 + 2 * rank], &moved].concat(),
                    ..window
                })]));
            }
            ("tt.load" | "tt.store", own @ [_, ..]) if given.is_empty() => {
                (own, op.numbers("boundaryCheck").ok_or("expected axes")?)
            }
            (name, []) if name.starts_with("tt.descriptor_") && given.len() == rank => (given, (0..rank).collect()),
            _ => return Ok(None),
        };
        let (word, action) = match (op.name.trim_start_matches("tt.").trim_start_matches("descriptor_"), value) {
            ("load" | "gather", []) => ("load", Action::Load),
            ("store" | "scatter", [_]) => ("store", Action::Store),
            ("reduce", [_]) if let Some((action, word, _)) = op.words().first().and_then(|word| update(word)) => {
                (word, action)
            }
            _ => return Ok(None),
        };
        let (pointer, mask) = self.block(&window, offsets, &checked)?;
        let shape = self.ty(pointer).shape.clone();
        let value = value.first().map(|value| self.reshaped(*value, &shape)).transpose()?;
        let atomicity = word.starts_with("atomic").then_some((Semantics::Relaxed, Scope::Gpu));
        let is_asynchronous = op.name.starts_with("tt.descriptor_");
        let plain = self.access(word, action, pointer);
        let read = self.record(Access { mask: Some(mask), value, atomicity, is_asynchronous, ..plain })?;
        let Some(read) = read.filter(|_| !is_write) else { return Ok(Some(Vec::new())) };
        self.reshaped(read, &Self::result_type(op)?.shape).map(|tile| Some(vec![Value::Tile(tile)]))
    }

    /// A window of a base pointer and so many lists with a number for each axis.
    pub fn make_window(&mut self, parts: Vec<Id>, ty: Type, lists: usize) -> Read<Value> {
        let Element::Window { bytes, is_to_int } = ty.element else { return Err("expected a block's type".into()) };
        if parts.len() != 1 + lists * ty.shape.len() {
            return Err("expected an extent and a stride for each axis".into());
        }
        self.expect(parts[0], &Type::scalar(Element::Pointer { bytes, is_to_int }))?;
        parts[1..].iter().try_for_each(|part| self.expect_int(*part, &[]).map(drop))?;
        Ok(Value::Window(Window { parts, block: ty.shape }))
    }

    fn reshaped(&mut self, tile: Id, shape: &[u64]) -> Read<Id> {
        let ty = Type { shape: shape.into(), element: self.ty(tile).element };
        match ty.lanes() == self.ty(tile).lanes() {
            true => Ok(self.node(Kind::View(View::Reshape, tile), ty)),
            false => Err("the tile does not have the block's size".into()),
        }
    }

    /// The pointers of a block, and where they are in bounds. A gather has a whole list of offsets for its rows.
    fn block(&mut self, window: &Window, offsets: &[Id], checked: &[usize]) -> Read<(Id, Id)> {
        let extent = |(offset, own): (&Id, &u64)| self.ty(*offset).shape.first().copied().unwrap_or(*own);
        let shape = Vec::from_iter(offsets.iter().zip(&window.block).map(extent));
        let lanes = shape.iter().try_fold(1_u32, |lanes, n| lanes.checked_mul(u32::try_from(*n).ok()?));
        lanes.ok_or("the block has too many lanes")?;
        let mut pointer = self.broadcast(window.parts[0], &shape);
        let mut mask = self.constant(1, Type { shape: shape.clone(), element: BOOL });
        for (axis, offset) in offsets.iter().enumerate() {
            let position = self.positions(*offset, axis, &shape)?;
            let [extent, stride] = [1, 1 + shape.len()].map(|first| {
                let wide = self.extended(window.parts[first + axis], I64);
                self.broadcast(wide, &shape)
            });
            let step = self.binary(Binary::Multiply, position, stride);
            pointer = self.node(Kind::Advance(pointer, step), self.ty(pointer).clone());
            if checked.contains(&axis) {
                let zero = self.constant(0, self.ty(position).clone());
                for bound in [
                    Kind::Compare(Comparison::AtMost(true), zero, position),
                    Kind::Compare(Comparison::Less(true), position, extent),
                ] {
                    let holds = self.node(bound, self.ty(mask).clone());
                    mask = self.binary(Binary::And, mask, holds);
                }
            }
        }
        Ok((pointer, mask))
    }

    /// Each lane's position along an axis of the array.
    fn positions(&mut self, offset: Id, axis: usize, shape: &[u64]) -> Read<Id> {
        let line = [shape[axis]];
        let is_list = !self.ty(offset).shape.is_empty();
        let mut positions = self.extended(self.expect_int(offset, if is_list { &line } else { &[] })?, I64);
        if !is_list {
            let (start, lanes) = (self.broadcast(positions, &line), Type { shape: line.into(), element: I64 });
            let lanes = self.node(Kind::Range(0.into()), lanes);
            positions = self.binary(Binary::Add, start, lanes);
        }
        let along = Vec::from_iter((0..shape.len()).map(|other| if other == axis { shape[axis] } else { 1 }));
        self.reshaped(positions, &along).map(|positions| self.broadcast(positions, shape))
    }
}
