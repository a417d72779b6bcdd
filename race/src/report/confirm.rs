//! Checks a witness by plain evaluation, with true products and quotients. It shares nothing with the encoding.
//!
//! For `out[60*pid0 + i]`, instance 0 at lane 60 and instance 1 at lane 0 are both in the grid, both
//! unmasked, and both at byte 240. That the two are not ordered is a claim about a whole execution, which
//! this does not check.

use super::findings::Point;
use crate::model::{Action, Launch, MAX_EXTENTS, Meaning};
use omega::{Formula, Int, Term, Var};
use std::collections::BTreeSet;

/// The symbols' values at one point, as far as they have any.
struct Values<'l> {
    launch: &'l Launch,
    values: Vec<Int>,
    missing: BTreeSet<Var>,
}

fn require(holds: bool, otherwise: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(otherwise) }
}

impl<'l> Values<'l> {
    fn new(launch: &'l Launch, given: impl Fn(Var, &Meaning) -> Option<Int>) -> Values<'l> {
        let mut all = Values { launch, values: Vec::new(), missing: BTreeSet::new() };
        for (var, symbol) in launch.vars() {
            let value = if symbol.name.is_empty() { all.derive(&symbol.meaning) } else { given(var, &symbol.meaning) };
            all.missing.extend(value.is_none().then_some(var));
            all.values.push(value.unwrap_or_default());
        }
        all
    }

    fn derive(&self, meaning: &Meaning) -> Option<Int> {
        match meaning {
            Meaning::Product(left, right) => Some(self.term(left)? * self.term(right)?),
            Meaning::Quotient(dividend, divisor) => {
                self.term(dividend)?.div_floor(&self.term(divisor).filter(|n| *n > 0)?)
            }
            Meaning::Remainder(dividend, divisor) => {
                self.term(dividend)?.mod_floor(&self.term(divisor).filter(|n| *n > 0)?)
            }
            Meaning::Lookup(table, index) => self.launch.tensors[table.0].initial(&self.term(index)?).cloned(),
            _ => None,
        }
    }

    fn term(&self, term: &Term) -> Option<Int> {
        term.evaluate(&self.values).filter(|_| term.variables().iter().all(|var| !self.missing.contains(var)))
    }

    fn holds(&self, formula: &Formula) -> Option<bool> {
        formula.evaluate(&self.values).filter(|_| formula.variables().iter().all(|var| !self.missing.contains(var)))
    }

    /// The operation's address, if it is active.
    fn address(&self, op: usize) -> Option<Int> {
        let (launch, tensor) = (self.launch, self.launch.tensor(op));
        let fits = |length: &Option<Term>, start: &Int, size: u32, unit: u32| {
            length.as_ref().is_none_or(|length| {
                *start >= 0 && Some(start + i64::from(size)) <= self.term(length).map(|n| n * i64::from(unit))
            })
        };
        let address = self.term(&launch.ops[op].index)? * i64::from(tensor.elem_size) + launch.ops[op].offset;
        let mut lookups = launch.lookups(launch.footprint(op));
        let in_range = lookups.all(|(table, index)| {
            self.term(index).is_some_and(|index| fits(&launch.tensors[table.0].length, &index, 1, 1))
        });
        let is_unmasked = launch.guards(op).all(|guard| self.holds(guard) == Some(true));
        (in_range && is_unmasked && fits(&tensor.length, &address, launch.width(op), tensor.elem_size))
            .then_some(address)
    }
}

impl Launch {
    /// Checks that two accesses are in the grid and active, share a byte, and do not both only read.
    /// Returns the first byte that they share, or what is wrong.
    pub fn confirm(&self, params: &[(String, Int)], points: &[Point; 2]) -> Result<Int, &'static str> {
        let [first, second] = [&points[0], &points[1]].map(|point| self.locate(params, point));
        let ((x, a), (y, b)) = (first?, second?);
        let (same_instance, atomics) =
            (points[0].pid == points[1].pid, self.ops[x].is_atomic() && self.ops[y].is_atomic());
        require(
            self.ops[x].tensor == self.ops[y].tensor
                && a < &b + i64::from(self.width(y))
                && b < &a + i64::from(self.width(x)),
            "the accesses share no byte",
        )?;
        require([x, y].iter().any(|op| self.ops[*op].action != Action::Load), "both accesses only read")?;
        require(
            !(atomics
                && a == b
                && self.width(x) == self.width(y)
                && (same_instance || self.ops[x].includes(&self.ops[y]))),
            "the two are atomic with each other",
        )?;
        require(
            !(x == y && same_instance && points[0].lanes.iter().all(|lane| points[1].lanes.contains(lane))),
            "the two are one access",
        )?;
        Ok(a.max(b))
    }

    /// The operation and the address of an access.
    fn locate(&self, params: &[(String, Int)], point: &Point) -> Result<(usize, Int), &'static str> {
        let op = self.find(&point.op).map_err(|_| "there is no such operation")?;
        let values = Values::new(self, |var, meaning| {
            let list = match meaning {
                Meaning::Pid => return Some(point.pid[var.index()].clone()),
                Meaning::Param => params,
                Meaning::Lane(_) => &point.lanes,
                Meaning::Iterator(_) => &point.loops,
                _ => &point.results,
            };
            list.iter().find(|(name, _)| name == self.name(var)).map(|(_, value)| value.clone())
        });
        require(values.holds(&self.assumption) == Some(true), "the parameters break the assumption")?;
        for ((pid, extent), largest) in point.pid.iter().zip(&self.grid).zip(MAX_EXTENTS) {
            require(
                *pid >= 0
                    && values
                        .term(extent)
                        .is_some_and(|n| *pid < n && (n <= largest || extent.as_constant().is_some())),
                "an instance is outside the grid",
            )?;
        }
        for lane in &self.ops[op].lanes {
            let is_inside = values.term(&lane.into()).is_some_and(|value| {
                value >= 0 && matches!(self.meaning(*lane), Meaning::Lane(count) if value < *count)
            });
            require(is_inside, "a lane is outside its tile")?;
        }
        for load in self.feeders(op).into_iter().filter(|it| self.reads_init(*it) && values.address(*it).is_some()) {
            let initial = values.term(&self.ops[load].index).and_then(|index| self.tensor(load).initial(&index));
            require(
                self.ops[load].result.and_then(|result| values.term(&result.into())).as_ref() == initial,
                "a result is not what its load reads",
            )?;
        }
        Ok((op, values.address(op).ok_or("an access is not active")?))
    }

    /// Checks that the parameters may have these values.
    pub(crate) fn allows(&self, values: &[Int]) -> Result<(), &'static str> {
        require(values.len() == self.param_vars().count(), "it needs one value for each parameter")?;
        let given =
            Values::new(self, |var, _| self.param_vars().position(|param| param == var).map(|at| values[at].clone()));
        require(given.holds(&self.assumption) != Some(false), "its values break `Assume`")
    }
}
