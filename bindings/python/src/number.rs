//! Python's integers. Long ones cross as bytes, since Python refuses to write them in decimal.

use crate::refusal;
use formats::omega::Int;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBytes, PyInt};

/// The solver leaves far shorter numbers undecided, and arithmetic on longer ones cannot be interrupted.
const MAX_BITS: usize = 1 << 20;

/// The value of anything with `__index__`.
#[inline]
pub fn read(object: &Bound<PyAny>) -> PyResult<Int> {
    object.extract::<i64>().map(Int::from).or_else(|_| read_long(object))
}

fn read_long(object: &Bound<PyAny>) -> PyResult<Int> {
    let py = object.py();
    let number = py.import("operator")?.call_method1("index", (object,))?;
    let bits: usize = number.call_method0("bit_length")?.extract()?;
    if bits > MAX_BITS {
        return Err(refusal(format!("an integer has {bits} bits; the limit is {MAX_BITS}")));
    }
    let bytes =
        number.call_method("to_bytes", (bits / 8 + 1, "little"), Some(&[("signed", true)].into_py_dict(py)?))?;
    Ok(Int::from_le_bytes(bytes.cast::<PyBytes>()?.as_bytes()))
}

pub fn write<'py>(py: Python<'py>, number: &Int) -> PyResult<Bound<'py, PyAny>> {
    if let Some(word) = number.to_i64() {
        return Ok(PyInt::new(py, word).into_any());
    }
    let arguments = (PyBytes::new(py, &number.to_le_bytes()), "little");
    py.get_type::<PyInt>().call_method("from_bytes", arguments, Some(&[("signed", true)].into_py_dict(py)?))
}

/// As `int`, with no limit of 4,300 digits.
#[pyfunction]
pub fn parse_int<'py>(py: Python<'py>, text: &str) -> PyResult<Bound<'py, PyAny>> {
    write(py, &text.parse().map_err(refusal)?)
}
