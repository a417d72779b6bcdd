//! The value of a node at a lane, as an integer or as a condition.

use super::Lowering;
use super::integer::{Basis, Integer, Truth, power_of_two, range, signed};
use super::pointer::Place;
use crate::Launch;
use crate::triton::graph::{Binary, Comparison, Id, Kind};
use crate::triton::syntax::Element;
use omega::{Formula, Int, Term};

/// A value that is nested deeper, or is larger when written out, is taken as unknown.
const MAX_DEPTH: usize = 300;
const MAX_SIZE: usize = 20_000;
/// So is one at a lane whose position is larger, as after many reshapes.
const MAX_LANE_SIZE: usize = 200;
/// A sum or a product whose bounds pass this many bits is taken to fit its type there and then, with a hazard.
const MAX_BOUND_BITS: u32 = 127;

#[derive(Clone)]
pub enum Known {
    Integer(Integer),
    Truth(Truth),
    Places(Vec<Place>),
}

impl Lowering<'_> {
    /// Does `work` once for each node and lane. Too deep, or past a limit, it gives `None`.
    pub(super) fn remembered(
        &mut self,
        node: Id,
        lane: &[Term],
        work: impl FnOnce(&mut Self) -> Option<Known>,
    ) -> Option<Known> {
        let key = (node, lane.to_vec());
        if let Some(known) = self.known.get(&key) {
            return Some(known.clone());
        }
        if self.depth == MAX_DEPTH || self.solver.spend(50).is_err() || lane.iter().any(|at| at.size() > MAX_LANE_SIZE)
        {
            return None;
        }
        self.depth += 1;
        let known = work(self);
        self.depth -= 1;
        self.known.insert(key, known.clone()?);
        known
    }

    pub(super) fn bits(&self, node: Id) -> u32 {
        if let Element::Int(bits) = self.graph.nodes[node].ty.element { bits } else { 64 }
    }

    /// A value with the node's lowest bits. It need not fit the type.
    pub(super) fn integer(&mut self, node: Id, lane: &[Term]) -> Integer {
        if self.bits(node) == 1 {
            return self.truth(node, lane).select(&Integer::constant(1), &Integer::constant(0));
        }
        let known = self.remembered(node, lane, |it| {
            let value = it.compute(node, lane).filter(|value| value.term.size() <= MAX_SIZE);
            let value = value.unwrap_or_else(|| it.unknown(node, lane));
            let is_vast = value.least.abs().max(value.most.abs()) > power_of_two(MAX_BOUND_BITS);
            Some(Known::Integer(if is_vast { it.fit(value, node) } else { value }))
        });
        if let Some(Known::Integer(value)) = known { value } else { self.unknown(node, lane) }
    }

    /// The node's value as a signed or an unsigned number.
    pub(super) fn number(&mut self, node: Id, lane: &[Term], is_signed: bool) -> Integer {
        let (value, bits) = (self.integer(node, lane), self.bits(node));
        if bits == 1 {
            return value.scaled(if is_signed { -1 } else { 1 });
        }
        let modulus = power_of_two(bits);
        if !is_signed && value.least >= 0 && value.most < modulus {
            return value;
        }
        let value = self.fit(value, node);
        if is_signed {
            value
        } else {
            value
                .is_negative()
                .select(&value.plus(&Integer::constant(&modulus)), &value)
                .within(&Int::ZERO, &(modulus - 1))
        }
    }

    /// The signed number with the bits of an unsigned one.
    fn resigned(value: Integer, bits: u32) -> Integer {
        let (least, most) = range(bits);
        let fits = value.at_most(&Integer::constant(&most));
        fits.select(&value, &value.minus(&Integer::constant(power_of_two(bits)))).within(&least, &most)
    }

    /// The operand and its lane, for a node that only shows another.
    pub(super) fn shown(&self, node: Id, lane: &[Term]) -> Option<(Id, Vec<Term>)> {
        let shape = |node: Id| &self.graph.nodes[node].ty.shape[..];
        match &self.graph.nodes[node].kind {
            Kind::View(view, of) => Some((*of, view.source(lane, shape(*of), shape(node)))),
            _ => None,
        }
    }

    /// For a choice: its condition, and its two sides with their lane.
    pub(super) fn choice<'l>(&mut self, node: Id, lane: &'l [Term]) -> Option<(Truth, [Id; 2], &'l [Term])> {
        match self.graph.nodes[node].kind {
            Kind::Select([condition, a, b]) | Kind::Merge([condition, a, b], _) => {
                Some((self.truth(condition, lane), [a, b], lane))
            }
            Kind::Join(a, b) => lane
                .split_last()
                .map(|(side, rest)| (Truth { formula: side.equals(0), ..Truth::default() }, [a, b], rest)),
            _ => None,
        }
    }

    fn compute(&mut self, node: Id, lane: &[Term]) -> Option<Integer> {
        if let Some((of, lane)) = self.shown(node, lane) {
            return Some(self.integer(of, &lane));
        }
        if let Some((condition, sides, lane)) = self.choice(node, lane) {
            // A side that is never taken must not bring in unknowns.
            let sides =
                if let Formula::Const(holds) = condition.formula { [sides[usize::from(!holds)]; 2] } else { sides };
            let [a, b] = sides.map(|side| self.integer(side, lane));
            return Some(condition.select(&a, &b));
        }
        let (it, bits) = (&self.graph.nodes[node], self.bits(node));
        Some(match it.kind {
            Kind::Constant(ref value) => Integer::constant(signed(value, bits)),
            Kind::Argument(at) => self.argument_value(at),
            Kind::Extent(axis) => self.frame.extents[axis].clone(),
            Kind::Pid(axis) => {
                let Integer { most, basis, .. } = self.frame.extents[axis].clone();
                Integer::new(Launch::pid(axis), Int::ZERO, most - 1, basis)
            }
            Kind::Range(ref start) => {
                Integer::new(&lane[0] + start, start.clone(), start + Int::from(it.ty.shape[0]) - 1, Basis::default())
            }
            Kind::Binary(binary, a, b) => self.binary(binary, [a, b], lane, bits)?,
            Kind::Extend(of, is_signed) => self.number(of, lane, is_signed),
            Kind::Same(of) if matches!(self.graph.nodes[of].ty.element, Element::Int(_)) => self.integer(of, lane),
            Kind::Within(parts) => {
                let [value, start, end] = parts.map(|part| self.integer(part, lane));
                value.within(&start.least, &(end.most - 1))
            }
            Kind::Read(access) => self.read(access, lane)?,
            Kind::Trip(of) => self.course(of).trip,
            Kind::Trips(of) => self.trips(of)?,
            Kind::Carried(of, slot) => self.carried(of, slot, lane),
            _ => return None,
        })
    }

    fn binary(&mut self, binary: Binary, operands: [Id; 2], lane: &[Term], bits: u32) -> Option<Integer> {
        let is_signed = match binary {
            Binary::Add | Binary::Subtract | Binary::Multiply | Binary::ShiftLeft => None,
            Binary::Divide(it) | Binary::Remainder(it) | Binary::Min(it) | Binary::Max(it) | Binary::ShiftRight(it) => {
                Some(it)
            }
            Binary::And | Binary::Or | Binary::Xor => Some(true),
        };
        let [a, b] = operands.map(|it| match is_signed {
            Some(is_signed) => self.number(it, lane, is_signed),
            None => self.integer(it, lane),
        });
        let value = match binary {
            Binary::Add => a.plus(&b),
            Binary::Subtract => a.minus(&b),
            Binary::Multiply => self.product(&a, &b),
            Binary::Divide(_) => self.division(&a, &b).0,
            Binary::Remainder(_) => self.division(&a, &b).1,
            Binary::Min(_) => a.min(&b),
            Binary::Max(_) => a.max(&b),
            Binary::ShiftLeft | Binary::ShiftRight(_) => Self::shifted(&a, &b, bits, binary == Binary::ShiftLeft)?,
            Binary::And | Binary::Or | Binary::Xor => Self::bitwise(binary, &a, &b)?,
        };
        Some(if is_signed == Some(false) { Self::resigned(value, bits) } else { value })
    }

    pub(super) fn truth(&mut self, node: Id, lane: &[Term]) -> Truth {
        let unknown = |it: &mut Self| Integer::constant(1).at_most(&it.unknown(node, lane));
        let known = self.remembered(node, lane, |it| {
            let truth = it.decide(node, lane).filter(|truth| truth.formula.size() <= MAX_SIZE);
            Some(Known::Truth(truth.unwrap_or_else(|| unknown(it))))
        });
        if let Some(Known::Truth(truth)) = known { truth } else { unknown(self) }
    }

    fn decide(&mut self, node: Id, lane: &[Term]) -> Option<Truth> {
        if let Some((of, lane)) = self.shown(node, lane) {
            return Some(self.truth(of, &lane));
        }
        if let Some((condition, sides, lane)) = self.choice(node, lane) {
            let [a, b] = sides.map(|side| self.truth(side, lane));
            return Some(condition.with(&a, Formula::and).with(&condition.not().with(&b, Formula::and), Formula::or));
        }
        let one = Integer::constant(1);
        Some(match self.graph.nodes[node].kind {
            Kind::Constant(ref value) => Integer::constant(signed(value, 1)).equals(&one),
            Kind::Argument(at) => self.argument_value(at).equals(&one),
            Kind::Same(of) if self.bits(of) == 1 => self.truth(of, lane),
            Kind::Same(of) if matches!(self.graph.nodes[of].ty.element, Element::Int(_)) => {
                self.integer(of, lane).floor_by(&2.into()).1.equals(&one)
            }
            Kind::Compare(comparison, a, b) => {
                let is_signed = !matches!(comparison, Comparison::Less(false) | Comparison::AtMost(false));
                let [a, b] = [a, b].map(|it| self.number(it, lane, is_signed));
                match comparison {
                    Comparison::Equal => a.equals(&b),
                    Comparison::Differ => a.equals(&b).not(),
                    Comparison::Less(_) => a.less_than(&b),
                    Comparison::AtMost(_) => a.at_most(&b),
                }
            }
            Kind::Binary(binary, a, b) => {
                let join = match binary {
                    Binary::And | Binary::Multiply => Formula::and,
                    Binary::Or => Formula::or,
                    Binary::Xor | Binary::Add | Binary::Subtract => |a: Formula, b: Formula| match b {
                        Formula::Const(flips) => {
                            if flips {
                                !a
                            } else {
                                a
                            }
                        }
                        _ => !a.iff(b),
                    },
                    _ => return None,
                };
                self.truth(a, lane).with(&self.truth(b, lane), join)
            }
            _ => return None,
        })
    }
}
