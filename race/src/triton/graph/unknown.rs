//! The operations whose values are not followed. Each is known to leave memory alone, or becomes an obstacle.
//!
//! An operation can reach a tensor only through its address. So `foo.bar %x : f32` gives an unknown value, and
//! `foo.bar %p : !tt.ptr<f32>` leaves the verdict undecided.

use super::walk::{Read, Value, Walk};
use super::{Flow, Id, Kind};
use crate::triton::syntax::{Block, Element, Operation, Type};

/// These neither touch the tensors nor order anything. An assumption or an assertion only rules runs out.
const REMARKS: [&str; 6] = [
    "tt.print",
    "tt.assert",
    "llvm.intr.assume",
    "cf.assert",
    "tt.grid_dependency_wait",
    "tt.grid_dependency_launch_dependents",
];

const LANEWISE: [&str; 7] =
    ["tt.fp_to_fp", "tt.clampf", "tt.precise_sqrt", "tt.precise_divf", "tt.approx_divf", "tt.mulhiui", "ub.poison"];

fn is_lanewise(name: &str) -> bool {
    name.starts_with("arith.") || name.starts_with("math.") || LANEWISE.contains(&name)
}

impl<'m, 'a> Walk<'m, 'a> {
    /// A reduction, a scan or a map, whose region combines values.
    pub fn combination(&mut self, op: &'m Operation<'a>) -> Read {
        let (operands, events) = (self.tiles(op)?, self.graph.events.len());
        let [region] = &op.regions[..] else { return Err("expected a region".into()) };
        let arguments = region.first().map_or(&[][..], |block: &Block| &block.arguments);
        let types =
            arguments.iter().map(|it| Type::parse(it.ty)).collect::<Option<Vec<_>>>().ok_or("expected types")?;
        let arguments = Vec::from_iter(types.into_iter().map(|ty| Value::Tile(self.anything(ty))));
        self.region(region, &arguments)?;
        if self.graph.events.len() > events {
            self.graph.events.truncate(events);
            self.obstacle(format!("the function that `{}` applies may touch memory", op.name));
        }
        let flow = match op.attribute("axis").and_then(|axis| axis.parse().ok()) {
            Some(axis) if op.name == "tt.reduce" => Flow::Reduce(axis),
            _ if op.name == "tt.reduce" => return Err("expected an `axis`".into()),
            _ => Flow::Lanewise,
        };
        self.graph.exchanges.extend((op.name != "tt.map_elementwise").then_some(self.graph.accesses.len()));
        self.opaque(op, flow, operands)
    }

    pub fn unknown(&mut self, op: &Operation) -> Read {
        // The names that an operation with regions declares are among those that it mentions.
        let names = Vec::from_iter(
            op.operands().into_iter().filter(|name| op.regions.is_empty() || self.names.contains_key(name)),
        );
        let operands = Vec::from_iter(self.named(&names)?.iter().flat_map(Value::parts));
        let has = |is_kind: fn(Element) -> bool| operands.iter().any(|it| is_kind(self.ty(*it).element));
        let has_pointer = has(|it| matches!(it, Element::Pointer { .. }))
            || operands.iter().any(|it| !self.graph.nodes[*it].bases.is_empty());
        let is_pure = op.attribute("pure") == Some("true");
        let (flow, is_harmless) = match op.name {
            _ if !op.regions.is_empty() => (Flow::Unknown, false),
            name if is_lanewise(name) || REMARKS.contains(&name) => (Flow::Lanewise, true),
            "tt.dot" => (Flow::Dot, true),
            "tt.dot_scaled" | "tt.histogram" | "tt.gather" => (Flow::Unknown, true),
            "tt.extern_elementwise" => (Flow::Lanewise, is_pure && !has_pointer),
            "tt.elementwise_inline_asm" => {
                // PTX writes an address in brackets. Other assemblers do not.
                let may_be_address = has_pointer || !is_pure && has(|it| it == Element::Int(64));
                (Flow::Lanewise, !may_be_address && op.text().is_some_and(|text| !text.contains('[')))
            }
            _ => (
                Flow::Unknown,
                op.result_count() > 0 && !operands.is_empty() && !has_pointer && !has(|it| it == Element::Int(64)),
            ),
        };
        // It may be a fence.
        self.graph.may_have_more_order |= op.name == "tt.elementwise_inline_asm" && !is_pure;
        if !is_harmless {
            self.obstacle(format!("`{}` is not understood, and may touch memory", op.name));
        }
        self.opaque(op, flow, operands)
    }

    fn opaque(&mut self, op: &Operation, flow: Flow, operands: Vec<Id>) -> Read {
        let like_operand = || {
            vec![operands.first().map_or(Type::scalar(Element::Other), |it| self.ty(*it).clone()); op.result_count()]
        };
        let types = op.result_types().unwrap_or_else(like_operand);
        self.spend(types.len() * operands.len())?;
        // What may have effects may give another value each time.
        let level = self.level();
        let mut value = |ty: Type| match ty.element {
            Element::Window { bytes, is_to_int } => {
                let base = self.anything(Type::scalar(Element::Pointer { bytes, is_to_int }));
                let sizes =
                    Vec::from_iter((0..2 * ty.shape.len()).map(|_| self.anything(Type::scalar(Element::Int(64)))));
                self.make_window([vec![base], sizes].concat(), ty, 2)
            }
            _ if is_lanewise(op.name) => Ok(Value::Tile(self.node(Kind::Opaque(flow, operands.clone()), ty))),
            _ => Ok(Value::Tile(self.node_at(level, Kind::Opaque(flow, operands.clone()), ty))),
        };
        types.into_iter().map(&mut value).collect()
    }
}
