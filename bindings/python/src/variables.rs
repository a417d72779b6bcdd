//! The variables of one `Solver`, and the questions about formulas over them.
//!
//! A variable is a position in this list, so the first variables of two solvers would be confused. Each term therefore knows
//! its owner, and terms with different owners refuse to meet.

use crate::formula::{self, Formula};
use crate::run::{Deep, Limits, deep};
use crate::term::{self, Term};
use crate::{UndecidedError, number, refusal};
use formats::omega::{self, Int, Names, Optimum, Outcome, Scope, Solver, Stop, System, Var};
use pyo3::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::{BuildHasher, Hash};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The most parts that are written out. A term that doubles sixty times has too many.
const MAX_WRITTEN: usize = 1 << 20;
const MAX_SHOWN: usize = 1 << 12;

#[derive(Default)]
struct Table {
    names: Vec<String>,
    positions: FxHashMap<String, Var>,
}

impl Scope for &Table {
    fn name(&mut self, name: &str) -> Result<omega::Term, String> {
        let unknown = || Names::unknown("variable", name, self.names.iter().map(String::as_str));
        self.positions.get(name).map(omega::Term::from).ok_or_else(unknown)
    }

    fn takes_products(&self) -> bool {
        true
    }

    fn takes_quantifiers(&self) -> bool {
        true
    }
}

fn lock(table: &Mutex<Table>) -> MutexGuard<'_, Table> {
    table.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The variables that a term is over. One that was made of constants has none.
#[derive(Clone, Default)]
pub struct Owner(Option<Arc<Mutex<Table>>>);

impl Owner {
    #[inline]
    pub fn join(&mut self, other: &Owner) -> PyResult<()> {
        match (&self.0, &other.0) {
            (Some(own), Some(other)) if !Arc::ptr_eq(own, other) => {
                return Err(refusal("a variable belongs to another Solver"));
            }
            (None, other) => self.0 = other.clone(),
            _ => {}
        }
        Ok(())
    }

    pub fn hash(&self, value: &impl Hash) -> u64 {
        deep(|| FxBuildHasher.hash_one((self.0.as_ref().map(Arc::as_ptr), value)))
    }

    pub fn show(&self, size: usize, write: impl FnOnce(&[String]) -> String) -> String {
        match &self.0 {
            _ if size > MAX_SHOWN => "<too large to write out>".into(),
            Some(table) => deep(|| write(&lock(table).names)),
            None => deep(|| write(&[])),
        }
    }
}

#[pyclass(frozen, module = "omega_ilp._native")]
pub struct Variables(Arc<Mutex<Table>>);

/// A status, a point, an optimum, and the reason for an unknown.
type Answer<'py> = (&'static str, Option<Point>, Option<Bound<'py, PyAny>>, Option<String>);

impl Variables {
    fn owner(&self) -> Owner {
        Owner(Some(self.0.clone()))
    }

    /// Asks about the constraints. A limit gives its reason.
    fn ask<T: Send>(
        &self,
        constraints: &Bound<PyAny>,
        limits: Limits,
        question: impl Fn(&mut Solver, &System) -> Result<T, Stop> + Sync,
    ) -> PyResult<Result<T, String>> {
        let (parts, mut system) = (formula::operands(constraints, &mut self.owner())?, System::new());
        deep(|| parts.into_iter().for_each(|part| system.require(part)));
        let system = Deep::new(system);
        let answer = limits.run(constraints.py(), false, |_, solver| {
            question(solver, &system).map_err(|stop| (stop, solver.open_product().cloned().map(Deep::new)))
        })?;
        Ok(answer.map_err(|(stop, product)| match product.filter(|_| stop == Stop::Product) {
            Some(term) => format!("{stop}: {}", self.owner().show(term.size(), |names| term.named(names).to_string())),
            None => stop.to_string(),
        }))
    }

    fn point(&self, values: Vec<Int>) -> Point {
        Point { values, owner: self.owner() }
    }
}

#[pymethods]
impl Variables {
    #[new]
    fn new() -> Variables {
        Variables(Arc::default())
    }

    /// The variable with this name, which is added if it is new.
    fn get(&self, name: &str) -> Term {
        let Table { names, positions } = &mut *lock(&self.0);
        let var = *positions.entry(name.into()).or_insert_with(|| {
            names.push(name.into());
            Var::at(names.len() - 1)
        });
        Term { term: var.into(), owner: self.owner() }
    }

    fn find(&self, name: &str) -> Option<Term> {
        lock(&self.0).positions.get(name).map(|var| Term { term: var.into(), owner: self.owner() })
    }

    fn names(&self) -> Vec<String> {
        lock(&self.0).names.clone()
    }

    /// The formula that a text, a `bool` or one of this solver's formulas is.
    fn formula<'py>(&self, condition: &Bound<'py, PyAny>) -> PyResult<Bound<'py, Formula>> {
        let mut owner = self.owner();
        if let Ok(formula) = condition.cast_exact::<Formula>() {
            return owner.join(&formula.get().owner).map(|()| formula.clone());
        }
        let formula = match condition.extract::<&str>() {
            Ok(text) => deep(|| omega::Formula::parse(text, &*lock(&self.0))).map_err(refusal)?,
            Err(_) => formula::operand(condition, &mut owner)?,
        };
        Bound::new(condition.py(), Formula { formula, owner })
    }

    /// The term that a text, an `int` or one of this solver's terms is.
    fn term(&self, expression: &Bound<PyAny>) -> PyResult<Term> {
        let mut owner = self.owner();
        let term = match expression.extract::<&str>() {
            Ok(text) => deep(|| omega::Term::parse(text, &*lock(&self.0))).map_err(refusal)?,
            Err(_) => term::operand(expression, &mut owner)?.into_owned(),
        };
        Ok(Term { term, owner })
    }

    /// Each term or formula in the notation of files, and the variables' names there.
    fn write(&self, parts: Vec<Bound<PyAny>>) -> PyResult<(Vec<String>, Vec<String>)> {
        let (own, mut fit) = (self.names(), Names::default());
        for (at, name) in own.iter().enumerate() {
            let mut substitutes =
                (1..).map(|length| format!("{}{at}", "_".repeat(length))).filter(|it| !own.contains(it));
            _ = fit.push(name).is_ok() || substitutes.any(|name| fit.push(name).is_ok());
        }
        let names = Vec::from_iter(fit.iter().map(String::from));
        let write = |part: &Bound<PyAny>| match part.cast_exact::<Formula>().map(|it| &it.get().formula) {
            Ok(formula) => written(formula.size(), || formula.named(&names).to_string()),
            Err(_) => self.term(part).and_then(|it| written(it.term.size(), || it.term.named(&names).to_string())),
        };
        Ok((parts.iter().map(write).collect::<PyResult<_>>()?, names))
    }

    /// The point with a value for each variable in turn.
    fn at(&self, values: Vec<Bound<PyAny>>) -> PyResult<Point> {
        values.iter().map(number::read).collect::<PyResult<_>>().map(|values| self.point(values))
    }

    /// Finds a point, which makes the objective least if there is one.
    fn solve<'py>(
        &self,
        constraints: &Bound<'py, PyAny>,
        objective: Option<&Term>,
        limits: Limits,
    ) -> PyResult<Answer<'py>> {
        objective.map(|it| self.owner().join(&it.owner)).transpose()?;
        let objective = objective.map(|it| &it.term);
        let answer = self.ask(constraints, limits, |solver, system| match objective {
            None => match solver.solve(system) {
                Outcome::Sat(model) => Ok(Some((model, None))),
                other => other.decided().map(|_| None),
            },
            Some(term) => match solver.minimize(system, term) {
                Optimum::Attained(least, model) => Ok(Some((model, Some(least)))),
                Optimum::Unbounded(model) => Ok(Some((model, None))),
                Optimum::Unsat => Ok(None),
                Optimum::Unknown(stop) => Err(stop),
            },
        })?;
        Ok(match answer {
            Ok(Some((model, least))) => {
                let least = least.map(|least| number::write(constraints.py(), &least)).transpose()?;
                ("sat", Some(self.point(model.values().into())), least, None)
            }
            Ok(None) => ("unsat", None, None, None),
            Err(reason) => ("unknown", None, None, Some(reason)),
        })
    }

    fn core(
        &self,
        constraints: &Bound<PyAny>,
        assumptions: &Bound<PyAny>,
        limits: Limits,
    ) -> PyResult<Option<Vec<usize>>> {
        let assumptions = Deep::new(formula::operands(assumptions, &mut self.owner())?);
        self.ask(constraints, limits, |solver, system| solver.core(system, &assumptions))?
            .map_err(UndecidedError::new_err)
    }

    fn project(&self, constraints: &Bound<PyAny>, variables: &Bound<PyAny>, limits: Limits) -> PyResult<Formula> {
        let kept = formula::vars(variables, &mut self.owner())?;
        let shadow = self.ask(constraints, limits, |solver, system| solver.project(system, &kept))?;
        Ok(Formula { formula: shadow.map_err(UndecidedError::new_err)?, owner: self.owner() })
    }
}

fn written(size: usize, write: impl FnOnce() -> String) -> PyResult<String> {
    if size <= MAX_WRITTEN { Ok(deep(write)) } else { Err(refusal("its shared terms are too large to write out")) }
}

/// A value for each variable. One that no constraint mentions is 0.
#[pyclass(frozen, module = "omega_ilp._native")]
pub struct Point {
    values: Vec<Int>,
    owner: Owner,
}

impl Point {
    fn padded(&self, len: usize) -> std::borrow::Cow<'_, [Int]> {
        let mut values = std::borrow::Cow::from(&self.values);
        if len > values.len() {
            values.to_mut().resize(len, Int::ZERO);
        }
        values
    }
}

#[pymethods]
impl Point {
    /// The value of a term, or whether a formula holds.
    fn evaluate<'py>(&self, part: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (py, mut owner) = (part.py(), self.owner.clone());
        let fault = || refusal("it cannot be evaluated: it has a quantifier, or is too deep or too large");
        if part.is_exact_instance_of::<Formula>() {
            let formula = Deep::new(formula::operand(part, &mut owner)?);
            let holds = deep(|| formula.evaluate(&self.padded(formula.var_count()))).ok_or_else(fault)?;
            return Ok(pyo3::types::PyBool::new(py, holds).to_owned().into_any());
        }
        let term = term::operand(part, &mut owner)?;
        number::write(py, &deep(|| term.evaluate(&self.padded(term.var_count()))).ok_or_else(fault)?)
    }
}
