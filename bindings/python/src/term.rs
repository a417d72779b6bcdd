//! Integer expressions, with Python's operators.

use crate::formula::Formula;
use crate::run::deep;
use crate::variables::Owner;
use crate::{number, refusal};
use formats::omega;
use pyo3::exceptions::{PyTypeError, PyZeroDivisionError};
use pyo3::prelude::*;
use pyo3::pyclass::CompareOp;
use pyo3::types::PyInt;
use std::borrow::Cow;

/// An integer expression over the variables of one `Solver`.
///
/// It has `+`, `-`, `*`, `//`, `%`, `divmod`, `abs`, and `**`, `<<` and `>>` by a constant. `//` and `%` round as Python's
/// do. Where a divisor with variables is 0, the quotient is 0. A comparison gives a `Formula`.
///
/// >>> i, n = Solver().ints("i n")
/// >>> 2 * (i + 1) - n // 4
/// 2i - floor(n / 4) + 2
#[pyclass(frozen, module = "omega_ilp")]
pub struct Term {
    pub term: omega::Term,
    pub owner: Owner,
}

impl Drop for Term {
    fn drop(&mut self) {
        if !self.term.ops().is_empty() {
            deep(|| drop(std::mem::take(&mut self.term)));
        }
    }
}

/// A term or an integer, as an operand. It joins the owner of the other operands.
pub fn operand<'a>(object: &'a Bound<PyAny>, owner: &mut Owner) -> PyResult<Cow<'a, omega::Term>> {
    if let Ok(term) = object.cast_exact::<Term>() {
        owner.join(&term.get().owner)?;
        return Ok(Cow::Borrowed(&term.get().term));
    }
    if !is_operand(object) {
        let name = object.get_type().name()?;
        return Err(PyTypeError::new_err(format!("expected a Term or an int, not {name}")));
    }
    Ok(Cow::Owned(number::read(object)?.into()))
}

fn is_operand(object: &Bound<PyAny>) -> bool {
    object.is_instance_of::<PyInt>()
        || object.is_exact_instance_of::<Term>()
        || object.hasattr("__index__").unwrap_or(false)
}

/// Only terms with operations nest.
#[inline]
fn on<T>(terms: [&omega::Term; 2], work: impl FnOnce(&omega::Term, &omega::Term) -> T) -> T {
    let [left, right] = terms;
    if left.ops().is_empty() && right.ops().is_empty() { work(left, right) } else { deep(|| work(left, right)) }
}

fn div_mod(dividend: &omega::Term, divisor: &omega::Term) -> PyResult<(omega::Term, omega::Term)> {
    match divisor.as_constant() {
        Some(zero) if zero.is_zero() => Err(PyZeroDivisionError::new_err("a term is divided by zero")),
        _ => Ok(dividend.div_mod(divisor)),
    }
}

/// By repeated squaring, so the result has a part for each bit of the exponent.
fn power(base: &omega::Term, exponent: u16) -> omega::Term {
    (0..u16::BITS).rev().fold(1.into(), |power: omega::Term, bit| {
        let square = power.times(&power);
        if exponent >> bit & 1 == 1 { square.times(base) } else { square }
    })
}

fn exponent(term: &omega::Term) -> PyResult<u16> {
    let value = term.as_constant().and_then(|it| it.to_i64()?.try_into().ok());
    value.ok_or_else(|| refusal(format!("an exponent or a shift must be a constant from 0 to {}", u16::MAX)))
}

fn exponent_for(base: &omega::Term, term: &omega::Term) -> PyResult<u16> {
    let (exponent, bytes) = (exponent(term)?, base.as_constant().map_or(0, |it| it.to_le_bytes().len() - 1));
    if bytes * usize::from(exponent) > usize::from(u16::MAX) / 8 {
        Err(refusal("the power is too large"))
    } else {
        Ok(exponent)
    }
}

impl Term {
    /// `NotImplemented` lets the other operand try.
    fn with(
        &self,
        other: &Bound<PyAny>,
        work: impl FnOnce(&omega::Term, &omega::Term) -> PyResult<omega::Term>,
    ) -> PyResult<Py<PyAny>> {
        let (py, mut owner) = (other.py(), self.owner.clone());
        if !is_operand(other) {
            return Ok(py.NotImplemented());
        }
        let term = on([&self.term, &*operand(other, &mut owner)?], work)?;
        Ok(Py::new(py, Term { term, owner })?.into_any())
    }

    fn map(&self, work: impl FnOnce(&omega::Term) -> omega::Term) -> Term {
        Term { term: on([&self.term; 2], |term, _| work(term)), owner: self.owner.clone() }
    }
}

#[pymethods]
impl Term {
    /// Makes NumPy's integers leave their operators to ours.
    #[classattr]
    fn __array_ufunc__() -> Option<bool> {
        None
    }

    fn __add__(&self, other: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        self.with(other, |a, b| Ok(a + b))
    }

    fn __radd__(&self, other: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        self.__add__(other)
    }

    fn __sub__(&self, other: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        self.with(other, |a, b| Ok(a - b))
    }

    fn __rsub__(&self, other: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        self.with(other, |a, b| Ok(b - a))
    }

    fn __mul__(&self, other: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        self.with(other, |a, b| Ok(a.times(b)))
    }

    fn __rmul__(&self, other: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        self.with(other, |a, b| Ok(b.times(a)))
    }

    fn __floordiv__(&self, other: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        self.with(other, |a, b| Ok(div_mod(a, b)?.0))
    }

    fn __rfloordiv__(&self, other: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        self.with(other, |a, b| Ok(div_mod(b, a)?.0))
    }

    fn __mod__(&self, other: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        self.with(other, |a, b| Ok(div_mod(a, b)?.1))
    }

    fn __rmod__(&self, other: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        self.with(other, |a, b| Ok(div_mod(b, a)?.1))
    }

    fn __divmod__(&self, other: &Bound<PyAny>) -> PyResult<(Py<PyAny>, Py<PyAny>)> {
        operand(other, &mut self.owner.clone())?;
        Ok((self.__floordiv__(other)?, self.__mod__(other)?))
    }

    fn __rdivmod__(&self, other: &Bound<PyAny>) -> PyResult<(Py<PyAny>, Py<PyAny>)> {
        operand(other, &mut self.owner.clone())?;
        Ok((self.__rfloordiv__(other)?, self.__rmod__(other)?))
    }

    fn __truediv__(&self, _other: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        Err(PyTypeError::new_err("terms are integers; divide with `//`"))
    }

    fn __pow__(&self, other: &Bound<PyAny>, modulus: Option<&Bound<PyAny>>) -> PyResult<Py<PyAny>> {
        match modulus {
            None => self.with(other, |a, b| Ok(power(a, exponent_for(a, b)?))),
            Some(_) => Ok(other.py().NotImplemented()),
        }
    }

    fn __lshift__(&self, other: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        self.with(other, |a, b| Ok(a.times(power(&2.into(), exponent(b)?))))
    }

    fn __rshift__(&self, other: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        self.with(other, |a, b| Ok(a.div_mod(power(&2.into(), exponent(b)?)).0))
    }

    fn __neg__(&self) -> Term {
        self.map(|term| -term)
    }

    fn __pos__(&self) -> Term {
        self.map(omega::Term::clone)
    }

    fn __abs__(&self) -> Term {
        self.map(|term| term.clone().max(-term))
    }

    // `x == 1.5` must not quietly be `False`, which `Solver.add` would take for a contradiction.
    fn __richcmp__(&self, other: &Bound<PyAny>, op: CompareOp) -> PyResult<Py<PyAny>> {
        let (py, mut owner) = (other.py(), self.owner.clone());
        let formula = on([&self.term, &*operand(other, &mut owner)?], |a, b| match op {
            CompareOp::Lt => a.less_than(b),
            CompareOp::Le => a.at_most(b),
            CompareOp::Eq => a.equals(b),
            CompareOp::Ne => a.differs_from(b),
            CompareOp::Gt => a.greater_than(b),
            CompareOp::Ge => a.at_least(b),
        });
        Ok(Py::new(py, Formula { formula, owner })?.into_any())
    }

    fn __bool__(&self) -> PyResult<bool> {
        Err(PyTypeError::new_err("a term is neither true nor false; compare it, and give the formula to a Solver"))
    }

    fn __hash__(&self) -> u64 {
        self.owner.hash(&self.term)
    }

    fn __repr__(&self) -> String {
        self.owner.show(self.term.size(), |names| self.term.named(names).to_string())
    }
}

/// Each item as a term. Ctrl-C can end an endless iterator.
pub fn operands(items: &Bound<PyAny>, owner: &mut Owner) -> PyResult<Vec<omega::Term>> {
    let read = |item: PyResult<Bound<PyAny>>| items.py().check_signals().and(Ok(operand(&item?, owner)?.into_owned()));
    items.try_iter()?.map(read).collect()
}

#[pyfunction]
pub fn sum(terms: &Bound<PyAny>) -> PyResult<Term> {
    let mut owner = Owner::default();
    let terms = operands(terms, &mut owner)?;
    Ok(Term { term: deep(|| terms.into_iter().sum()), owner })
}

#[pyfunction]
pub fn extreme(terms: &Bound<PyAny>, is_greatest: bool) -> PyResult<Term> {
    let (mut owner, better) = (Owner::default(), if is_greatest { omega::Term::max } else { omega::Term::min });
    let mut terms = operands(terms, &mut owner)?;
    // In pairs, so that a long list nests only a little.
    while terms.len() > 1 {
        terms = deep(|| terms.chunks(2).filter_map(|pair| pair.iter().cloned().reduce(better)).collect());
    }
    Ok(Term { term: terms.pop().ok_or_else(|| refusal("there is no extreme of no terms"))?, owner })
}

#[pyfunction]
pub fn select(condition: &Bound<PyAny>, then: &Bound<PyAny>, otherwise: &Bound<PyAny>) -> PyResult<Term> {
    let mut owner = Owner::default();
    let condition = crate::formula::operand(condition, &mut owner)?;
    let (then, otherwise) = (operand(then, &mut owner)?, operand(otherwise, &mut owner)?);
    Ok(Term { term: deep(|| omega::Term::select(condition, &*then, &*otherwise)), owner })
}
