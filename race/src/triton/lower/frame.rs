//! Binds the grid and the arguments, by name.

use super::Lowering;
use super::integer::{Integer, signed};
use crate::model::MAX_EXTENTS;
use crate::triton::graph::{Argument, Kind};
use crate::triton::syntax::Element;
use crate::{Error, Launch, TensorId};
use omega::{Formula, Int, Names, Term};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Frame {
    pub extents: Vec<Integer>,
    pub arguments: Vec<Bound>,
    /// That each parameter fits its type. Only questions about wrapping need to know.
    pub ranges: Vec<Formula>,
}

/// What is known of an argument.
#[derive(Clone, Default)]
pub struct Bound {
    /// Its name in the launch.
    pub name: String,
    /// An integer's value, once it is given or needed.
    pub value: Option<Integer>,
    /// The argument that stands for a pointer's tensor, and the pointer's distance from it in units of so many bytes.
    pub tensor: usize,
    pub distance: (Term, u32),
    pub is_written: bool,
    pub contents: Option<Vec<Int>>,
    /// The contents as a table, with its least and greatest entry, once something looks them up.
    pub table: Option<(TensorId, Int, Int)>,
}

impl Lowering<'_> {
    pub(super) fn set_up(&mut self) -> Result<(), Error> {
        for (at, argument) in self.graph.arguments.iter().enumerate() {
            let (name, bytes) = (self.symbols.fresh_name(&argument.name), self.pointee(at).unwrap_or(1));
            self.frame.arguments.push(Bound { name, tensor: at, distance: (Term::ZERO, bytes), ..Bound::default() });
        }
        for (name, value) in &self.setup.values {
            self.bind_value(name, value.trim()).map_err(|cause| Error::new(format!("the argument `{name}`"), cause))?;
        }
        for (name, values) in &self.setup.contents {
            self.bind_contents(name, values).map_err(|cause| Error::new(format!("the contents of `{name}`"), cause))?;
        }
        for alias in &self.setup.aliases {
            let bound = self.bind_alias([&alias.name, &alias.of], alias.bytes.as_ref());
            bound.map_err(|cause| Error::new(format!("the alias `{}`", alias.name), cause))?;
        }
        let written = BTreeSet::from_iter(self.graph.written().into_iter().map(|at| self.frame.arguments[at].tensor));
        self.frame.arguments.iter_mut().for_each(|it| it.is_written = written.contains(&it.tensor));
        self.bind_sizes()
    }

    pub(super) fn pointee(&self, argument: usize) -> Option<u32> {
        if let Element::Pointer { bytes, .. } = self.graph.arguments[argument].element { Some(bytes) } else { None }
    }

    fn argument(&self, name: &str) -> Result<usize, String> {
        let names = || self.graph.arguments.iter().map(|it| &it.name[..]);
        names().position(|other| other == name).ok_or_else(|| Names::unknown("argument", name, names()))
    }

    pub(super) fn pointer_argument(&self, name: &str) -> Result<usize, String> {
        Some(self.argument(name)?)
            .filter(|at| self.pointee(*at).is_some())
            .ok_or_else(|| format!("`{name}` is not a pointer"))
    }

    fn bind_value(&mut self, name: &str, text: &str) -> Result<(), String> {
        let at = match self.argument(name) {
            Err(_) if ["1", "None"].contains(&text) => {
                self.notes.push(format!("the IR has no argument `{name}`; Triton leaves out one that is {text}"));
                return Ok(());
            }
            found => found.map_err(|cause| format!("{cause}. A `constexpr` is already part of the IR"))?,
        };
        let bits = match self.graph.arguments[at].element {
            Element::Int(bits) => bits,
            Element::Pointer { .. } => return Err("it is a pointer, which has contents and no value".into()),
            _ => return text.parse::<f64>().map(drop).map_err(|_| format!("`{text}` is not a number")),
        };
        let value = match text {
            "true" | "True" => Int::ONE,
            "false" | "False" => Int::ZERO,
            _ => text.parse().map_err(|error: omega::Error| error.to_string())?,
        };
        let value = Integer::constant(fitted(&value, bits)?);
        self.frame.arguments[at].value.replace(value).map_or(Ok(()), |_| Err("it is given twice".into()))
    }

    fn bind_contents(&mut self, name: &str, values: &[Int]) -> Result<(), String> {
        let at = self.pointer_argument(name)?;
        let Element::Pointer { bytes, is_to_int: true } = self.graph.arguments[at].element else {
            return Err("it does not point to integers".into());
        };
        let values = values.iter().map(|value| fitted(value, 8 * bytes)).collect::<Result<Vec<_>, _>>()?;
        let values = Some(values).filter(|values| !values.is_empty()).ok_or("expected one or more integers")?;
        self.frame.arguments[at].contents.replace(values).map_or(Ok(()), |_| Err("they are given twice".into()))
    }

    fn bind_alias(&mut self, [name, of]: [&str; 2], bytes: Option<&Int>) -> Result<(), String> {
        let (at, other) = (self.pointer_argument(name)?, self.pointer_argument(of)?);
        let Bound { tensor, distance, .. } = self.frame.arguments[other].clone();
        if self.frame.arguments[at].tensor != at || tensor == at {
            return Err("its place is given twice".into());
        }
        let unit = |bytes: &Int| bytes.gcd(&distance.1.into());
        let gap = match bytes {
            Some(bytes) => (
                bytes.div_floor(&unit(bytes)).unwrap_or_default().into(),
                unit(bytes).to_i64().map_or(1, |it| it as u32),
            ),
            None => (
                self.builder.param(self.symbols.fresh_name(&format!("{name}_offset"))).into(),
                self.pointee(other).unwrap_or(1),
            ),
        };
        let shift = sum(&distance, &gap);
        for bound in self.frame.arguments.iter_mut().filter(|it| it.tensor == at) {
            (bound.tensor, bound.distance) = (tensor, sum(&bound.distance, &shift));
        }
        Ok(())
    }

    /// Reads the grid and the assumptions, which may name any integer argument.
    fn bind_sizes(&mut self) -> Result<(), Error> {
        let texts = Vec::from_iter(self.setup.grid.iter().chain(&self.setup.assumptions));
        let mut mentioned = Vec::new();
        for at in 0..self.graph.arguments.len() {
            let Bound { name, value, .. } = &self.frame.arguments[at];
            if matches!(self.graph.arguments[at].element, Element::Int(_))
                && texts.iter().any(|text| text.contains(name))
            {
                match value {
                    Some(value) => _ = self.builder.define(name, value.term.named(&[""; 0]).to_string()),
                    None => mentioned.push((at, self.argument_value(at))),
                }
            }
        }
        let extents = self.extents()?;
        self.builder.grid(extents.clone());
        for text in &self.setup.assumptions {
            let condition =
                self.builder.condition(text).map_err(|error| Error::new(format!("the assumption `{text}`"), error))?;
            self.builder.assume(condition);
        }
        self.builder.clone().build()?;
        if !self.may(Launch::pid(0).at_least(0)) {
            return Err(Error::new("the launch", "its grid and its assumptions cannot hold together"));
        }
        for (extent, largest) in extents.into_iter().zip(MAX_EXTENTS) {
            let open = Integer::open(extent.clone(), Int::ONE, largest.into());
            self.frame.extents.push(extent.as_constant().map_or(open, Integer::constant));
        }
        // A known sign spares the cases of a truncating division.
        for (at, mut value) in mentioned {
            let least = [1, 0].into_iter().find(|least| !self.may(value.term.less_than(*least)));
            value.least = least.map_or(value.least, Int::from);
            self.frame.arguments[at].value = Some(value);
        }
        Ok(())
    }

    fn extents(&mut self) -> Result<[Term; 3], Error> {
        let (mut extents, given) = ([1, 1, 1].map(Term::from), &self.setup.grid);
        if given.len() > 3 {
            return Err(Error::new("the grid", format!("it has {} extents; expected up to three", given.len())));
        }
        for (axis, extent) in extents.iter_mut().enumerate() {
            let is_asked = || {
                self.graph.nodes.iter().any(|it| matches!(it.kind, Kind::Pid(own) | Kind::Extent(own) if own == axis))
            };
            if let Some(text) = given.get(axis) {
                *extent = self.builder.term(text).map_err(|error| Error::new(format!("the extent `{text}`"), error))?;
            } else if given.is_empty() && (axis == 0 || is_asked()) {
                *extent = self.builder.param(self.symbols.fresh_name(&format!("grid{axis}"))).into();
            }
            if extent.as_constant().is_some_and(|it| *it < 1 || *it > MAX_EXTENTS[0]) {
                return Err(Error::new("the grid", format!("an extent must be from 1 to {}", MAX_EXTENTS[0])));
            }
        }
        Ok(extents)
    }

    /// The bits of each integer argument, by its name in the launch.
    pub(super) fn widths(&self) -> FxHashMap<String, u32> {
        let width = |(bound, it): (&Bound, &Argument)| match it.element {
            Element::Int(bits) => Some((bound.name.clone(), bits)),
            _ => None,
        };
        self.frame.arguments.iter().zip(&self.graph.arguments).filter_map(width).collect()
    }

    /// An integer argument, which becomes a parameter if it has no value.
    pub(super) fn argument_value(&mut self, at: usize) -> Integer {
        let bits = if let Element::Int(bits) = self.graph.arguments[at].element { bits } else { 64 };
        let Bound { name, value, .. } = &mut self.frame.arguments[at];
        let declare = || {
            let value = Integer::any(self.builder.param(&*name).into(), bits);
            let fits = value.term.within(&value.least..=&value.most);
            if bits == 1 {
                _ = self.builder.assume(fits)
            } else {
                self.frame.ranges.push(fits)
            }
            value
        };
        value.get_or_insert_with(declare).clone()
    }
}

/// Two distances in units, added in the unit that they share.
fn sum((a, first): &(Term, u32), (b, second): &(Term, u32)) -> (Term, u32) {
    let unit = super::pointer::common_unit(*first, *second);
    (a * (first / unit) + b * (second / unit), unit)
}

/// A signed or an unsigned number of this width, as a signed one.
fn fitted(value: &Int, bits: u32) -> Result<Int, String> {
    let half = 1_i128 << (bits - 1);
    let fits = value.to_i128().is_some_and(|value| (-half..2 * half).contains(&value));
    if fits { Ok(signed(value, bits)) } else { Err(format!("{value} does not fit its {bits} bits")) }
}
