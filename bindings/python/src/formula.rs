//! Conditions, with Python's operators.

use crate::run::deep;
use crate::variables::Owner;
use crate::{refusal, term};
use formats::omega;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

/// A condition on terms. Join formulas with `&`, `|`, `^` and `~`, and mind the brackets. `==` means "just if".
///
/// >>> i, n = Solver().ints("i n")
/// >>> (i < 0) | (i >= n)
/// i <= -1 or i >= n
#[pyclass(frozen, module = "omega_ilp")]
pub struct Formula {
    pub formula: omega::Formula,
    pub owner: Owner,
}

impl Drop for Formula {
    fn drop(&mut self) {
        if !matches!(&self.formula, omega::Formula::Ge(term) | omega::Formula::Eq(term) if term.ops().is_empty()) {
            deep(|| drop(std::mem::take(&mut self.formula)));
        }
    }
}

/// A formula or a `bool`, as an operand. It joins the owner of the other operands.
pub fn operand(object: &Bound<PyAny>, owner: &mut Owner) -> PyResult<omega::Formula> {
    if let Ok(formula) = object.cast_exact::<Formula>() {
        return owner.join(&formula.get().owner).map(|()| formula.get().formula.clone());
    }
    match object.extract::<bool>() {
        Ok(holds) => Ok(holds.into()),
        Err(_) => Err(PyTypeError::new_err(format!("expected a Formula or a bool, not {}", object.get_type().name()?))),
    }
}

impl Formula {
    fn with(
        &self,
        other: &Bound<PyAny>,
        work: impl FnOnce(omega::Formula, omega::Formula) -> omega::Formula,
    ) -> PyResult<Formula> {
        let mut owner = self.owner.clone();
        let other = operand(other, &mut owner)?;
        Ok(Formula { formula: deep(|| work(self.formula.clone(), other)), owner })
    }
}

/// The most parts that are copied to keep a chain of `&` or `|` flat. Python keeps each link alive, so none can grow in place.
const MAX_COPIED: usize = 1000;

/// Both, or either. A chain nests one deeper only after many links.
fn link(left: omega::Formula, right: omega::Formula, is_and: bool) -> omega::Formula {
    let mut parts = Vec::new();
    for side in [left, right] {
        match (side, is_and) {
            (omega::Formula::And(list), true) | (omega::Formula::Or(list), false) if list.len() < MAX_COPIED => {
                parts.extend(list.iter().cloned());
            }
            (side, _) => parts.push(side),
        }
    }
    if is_and { omega::Formula::all(parts) } else { omega::Formula::any(parts) }
}

#[pymethods]
impl Formula {
    /// Makes NumPy's Booleans leave their operators to ours.
    #[classattr]
    fn __array_ufunc__() -> Option<bool> {
        None
    }

    fn __and__(&self, other: &Bound<PyAny>) -> PyResult<Formula> {
        self.with(other, |a, b| link(a, b, true))
    }

    fn __rand__(&self, other: &Bound<PyAny>) -> PyResult<Formula> {
        self.__and__(other)
    }

    fn __or__(&self, other: &Bound<PyAny>) -> PyResult<Formula> {
        self.with(other, |a, b| link(a, b, false))
    }

    fn __ror__(&self, other: &Bound<PyAny>) -> PyResult<Formula> {
        self.__or__(other)
    }

    fn __xor__(&self, other: &Bound<PyAny>) -> PyResult<Formula> {
        self.with(other, |a, b| !a.iff(b))
    }

    fn __rxor__(&self, other: &Bound<PyAny>) -> PyResult<Formula> {
        self.__xor__(other)
    }

    fn __eq__(&self, other: &Bound<PyAny>) -> PyResult<Formula> {
        self.with(other, |a, b| if a == b { true.into() } else { a.iff(b) })
    }

    fn __ne__(&self, other: &Bound<PyAny>) -> PyResult<Formula> {
        self.__xor__(other)
    }

    fn __invert__(&self) -> Formula {
        Formula { formula: deep(|| !self.formula.clone()), owner: self.owner.clone() }
    }

    /// Where this holds, so does the other.
    fn implies(&self, other: &Bound<PyAny>) -> PyResult<Formula> {
        self.with(other, omega::Formula::implies)
    }

    /// `exists` or `forall` over some variables.
    fn _bind(&self, variables: &Bound<PyAny>, is_universal: bool) -> PyResult<Formula> {
        let mut owner = self.owner.clone();
        let (bound, body) = (vars(variables, &mut owner)?, self.formula.clone());
        let bind = if is_universal { omega::Formula::forall } else { omega::Formula::exists };
        Ok(Formula { formula: deep(|| bind(bound, body)), owner })
    }

    fn __bool__(&self) -> PyResult<bool> {
        match self.formula {
            omega::Formula::Const(holds) => Ok(holds),
            _ => Err(PyTypeError::new_err(
                "a formula is neither true nor false. Write `0 <= i < n` as `(0 <= i) & (i < n)`; use `&`, `|` and `~` \
                 for `and`, `or` and `not`; and ask `Solver.proves` whether it holds",
            )),
        }
    }

    fn __hash__(&self) -> u64 {
        self.owner.hash(&self.formula)
    }

    fn __repr__(&self) -> String {
        self.owner.show(self.formula.size(), |names| self.formula.named(names).to_string())
    }
}

/// Terms that must be plain variables.
pub fn vars(terms: &Bound<PyAny>, owner: &mut Owner) -> PyResult<Vec<omega::Var>> {
    let var = |(at, term): (usize, &omega::Term)| match (term.vars(), term.ops()) {
        ([(var, factor)], []) if *factor == 1 && term.constant().is_zero() => Ok(*var),
        _ => Err(refusal(format!("variables[{at}]: expected a variable, not an expression"))),
    };
    term::operands(terms, owner)?.iter().enumerate().map(var).collect()
}

pub fn operands(items: &Bound<PyAny>, owner: &mut Owner) -> PyResult<Vec<omega::Formula>> {
    items.try_iter()?.map(|item| items.py().check_signals().and(operand(&item?, owner))).collect()
}

#[pyfunction]
pub fn join(formulas: &Bound<PyAny>, is_and: bool) -> PyResult<Formula> {
    let (mut owner, join) = (Owner::default(), if is_and { omega::Formula::all } else { omega::Formula::any });
    let parts = operands(formulas, &mut owner)?;
    Ok(Formula { formula: deep(|| join(parts)), owner })
}
