//! isl's sets and relations.

use crate::run::{Deep, LONG_TEXT, Limits, deep};
use crate::{UndecidedError, number, refusal};
use formats::omega::{self, Int, Solver, Stop};
use pyo3::prelude::*;

#[pyclass(frozen, module = "omega_ilp._native")]
pub struct Relation(Deep<omega::Relation>);

/// An operation asks no solver, so no limit would stop it. These bound what it may build.
const MAX_SIZE: usize = 1 << 20;
const MAX_ORDERED_DIMENSIONS: usize = 256;

/// A point's tuples as text, its parameters, and its dimensions.
type Sample<'py> = (String, Vec<(String, Bound<'py, PyAny>)>, Vec<(String, Bound<'py, PyAny>)>);

impl Relation {
    fn of(make: impl FnOnce() -> omega::Relation) -> Relation {
        Relation(Deep::new(deep(make)))
    }

    /// Refuses an operation that copies the relation this many times, if the result would be vast.
    fn admit(&self, copies: usize, is_ordered: bool) -> PyResult<()> {
        let size = self.0.parts().map(|(_, names, condition)| condition.size().saturating_add(names.len()));
        if size.fold(0, usize::saturating_add).saturating_mul(copies) > MAX_SIZE {
            return Err(refusal("the relation has grown too large; use `simplified()` between operations"));
        }
        match self.0.parts().any(|(_, names, _)| is_ordered && names.len() > MAX_ORDERED_DIMENSIONS) {
            true => Err(refusal(format!("an order compares at most {MAX_ORDERED_DIMENSIONS} dimensions"))),
            false => Ok(()),
        }
    }

    fn ask<T: Send>(
        py: Python,
        limits: Limits,
        question: impl Fn(&mut Solver) -> Result<T, Stop> + Sync,
    ) -> PyResult<T> {
        limits.run(py, false, |_, solver| question(solver))?.map_err(|stop| UndecidedError::new_err(stop.to_string()))
    }
}

#[pymethods]
impl Relation {
    #[new]
    fn new(py: Python, text: &str) -> PyResult<Relation> {
        let parse = || deep(|| omega::Relation::parse(text).map(Deep::new));
        if text.len() > LONG_TEXT { py.detach(parse) } else { parse() }.map(Relation).map_err(refusal)
    }

    fn params(&self) -> Vec<&str> {
        self.0.params().collect()
    }

    /// The greatest number of tuples in a space: 1 for a set, and 2 for a map.
    fn tuples(&self) -> Option<usize> {
        self.0.parts().map(|(tuples, ..)| tuples.len()).max()
    }

    /// Applies the operation of this name.
    #[pyo3(signature = (name, other = None))]
    fn apply(&self, name: &str, other: Option<&Relation>) -> PyResult<Relation> {
        use omega::Relation as R;
        let is_ordered = ["precedes", "lexmin", "lexmax"].contains(&name);
        let copies = |it: Option<&Relation>| {
            it.filter(|_| ["then", "precedes"].contains(&name)).map_or(1, |it| it.0.parts().count())
        };
        self.admit(copies(other), is_ordered)?;
        other.map(|other| other.admit(copies(Some(self)), is_ordered)).transpose()?;
        let unary = |operation: fn(&R) -> R| Ok(Relation::of(|| operation(&self.0)));
        let binary = |operation: fn(&R, &R) -> R| {
            let other = other.ok_or_else(|| refusal(format!("`{name}` needs two relations")))?;
            Ok(Relation::of(|| operation(&self.0, &other.0)))
        };
        match name {
            "union" => binary(R::union),
            "intersection" => binary(R::intersection),
            "difference" => binary(R::difference),
            "then" => binary(R::then),
            "restrict_domain" => binary(R::restrict_domain),
            "precedes" => binary(R::precedes),
            "inverse" => unary(R::inverse),
            "domain" => unary(R::domain),
            "range" => unary(R::range),
            "deltas" => unary(R::deltas),
            "lexmin" => unary(R::lexmin),
            "lexmax" => unary(R::lexmax),
            _ => Err(refusal(format!("unknown operation `{name}`"))),
        }
    }

    fn project(&self, names: Vec<String>) -> PyResult<Relation> {
        let known = || self.0.parts().flat_map(|(_, names, _)| names).map(String::as_str).chain(self.0.params());
        if let Some(name) = names.iter().find(|name| known().all(|it| it != *name)) {
            return Err(refusal(omega::Names::unknown("dimension", name, known())));
        }
        Ok(Relation::of(|| self.0.project(|name| names.iter().any(|it| it == name))))
    }

    fn sample<'py>(&self, py: Python<'py>, limits: Limits) -> PyResult<Option<Sample<'py>>> {
        let pairs = |values: &[(String, Int)]| {
            values.iter().map(|(name, value)| Ok((name.clone(), number::write(py, value)?))).collect::<PyResult<_>>()
        };
        let point = Relation::ask(py, limits, |solver| self.0.sample(solver))?;
        point.map(|it| Ok((it.to_string(), pairs(it.params())?, pairs(it.dimensions())?))).transpose()
    }

    fn simplified(&self, py: Python, limits: Limits) -> PyResult<Relation> {
        Relation::ask(py, limits, |solver| self.0.simplified(solver).map(Deep::new)).map(Relation)
    }

    fn to_isl(&self, py: Python, limits: Limits) -> PyResult<String> {
        Relation::ask(py, limits, |solver| self.0.to_isl(solver))
    }
}
