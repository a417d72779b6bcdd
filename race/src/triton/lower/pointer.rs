//! Where a pointer points: into which argument, and how far.
//!
//! A distance is counted in the largest unit that suits all its steps. So `x + i` on `f32` is `i` units of 4 bytes, and after
//! a cast to `i8` and a step of `j` it is `4i + j` units of 1.

use super::Lowering;
use super::evaluate::Known;
use super::integer::{Integer, Truth};
use crate::triton::graph::{Binary, Id, Kind};
use crate::triton::syntax::Element;
use omega::{Formula, Term};

/// One argument that a pointer may point into.
#[derive(Clone)]
pub struct Place {
    pub when: Truth,
    pub argument: usize,
    pub distance: Integer,
    /// In bytes.
    pub unit: u32,
}

pub fn common_unit(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { common_unit(b, a % b) }
}

impl Place {
    fn distance_in(&self, unit: u32) -> Integer {
        self.distance.scaled(self.unit / unit)
    }

    pub fn moved(self, steps: &Integer, bytes: u32) -> Place {
        let unit = common_unit(self.unit, bytes);
        Place { distance: self.distance_in(unit).plus(&steps.scaled(bytes / unit)), unit, ..self }
    }
}

impl Lowering<'_> {
    /// The places of a pointer, or of an integer that holds an address.
    pub(super) fn places(&mut self, node: Id, lane: &[Term]) -> Vec<Place> {
        // An address may also be asked for as an integer, which has a key with one position fewer.
        let key = [lane, &[Term::ZERO]].concat();
        match self.remembered(node, &key, |it| it.locate(node, lane).map(Known::Places)) {
            Some(Known::Places(places)) => places,
            _ => self.anywhere(node, lane),
        }
    }

    /// Any element of any argument that it may point into.
    fn anywhere(&mut self, node: Id, lane: &[Term]) -> Vec<Place> {
        let (it, distance) = (&self.graph.nodes[node], self.unknown(node, lane));
        let own = if let Element::Pointer { bytes, .. } = it.ty.element { bytes } else { 1 };
        let place = |argument: &usize| {
            let unit = common_unit(own, self.pointee(*argument).unwrap_or(1));
            Place { when: Truth::default(), argument: *argument, distance: distance.clone(), unit }
        };
        it.bases.iter().map(place).collect()
    }

    fn locate(&mut self, node: Id, lane: &[Term]) -> Option<Vec<Place>> {
        if let Some((of, lane)) = self.shown(node, lane) {
            return Some(self.places(of, &lane));
        }
        if let Some((condition, sides, lane)) = self.choice(node, lane) {
            let [then, otherwise] = sides.map(|side| self.places(side, lane));
            return Some(chosen(&condition, then, otherwise));
        }
        let it = &self.graph.nodes[node];
        let (pointer, offset, sign, bytes) = match (&it.kind, it.ty.element) {
            (Kind::Argument(at), Element::Pointer { bytes, .. }) => {
                return Some(vec![Place {
                    when: Truth::default(),
                    argument: *at,
                    distance: Integer::constant(0),
                    unit: bytes,
                }]);
            }
            (Kind::Same(of), _) => return Some(self.places(*of, lane)),
            (Kind::Advance(pointer, offset), Element::Pointer { bytes, .. }) => (pointer, offset, 1, bytes),
            (Kind::Binary(Binary::Add, offset, pointer), _) if self.graph.nodes[*offset].bases.is_empty() => {
                (pointer, offset, 1, 1)
            }
            (Kind::Binary(binary, pointer, offset), _) => {
                (pointer, offset, if *binary == Binary::Add { 1 } else { -1 }, 1)
            }
            _ => return Some(self.anywhere(node, lane)),
        };
        let steps = self.number(*offset, lane, true).scaled(sign);
        Some(self.places(*pointer, lane).into_iter().map(|place| place.moved(&steps, bytes)).collect())
    }
}

/// At most one place for each argument.
fn chosen(condition: &Truth, then: Vec<Place>, mut otherwise: Vec<Place>) -> Vec<Place> {
    otherwise.iter_mut().for_each(|place| place.when = condition.not().with(&place.when, Formula::and));
    for mut place in then {
        place.when = condition.with(&place.when, Formula::and);
        let Some(other) = otherwise.iter_mut().find(|other| other.argument == place.argument) else {
            otherwise.push(place);
            continue;
        };
        let unit = common_unit(place.unit, other.unit);
        let distance = condition.select(&place.distance_in(unit), &other.distance_in(unit));
        *other = Place { when: place.when.with(&other.when, Formula::or), distance, unit, ..place };
    }
    otherwise
}
