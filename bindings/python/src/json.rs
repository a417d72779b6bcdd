//! Python's values as JSON. Unlike `json.dumps`, it writes integers of any length, and stops at a size.

use crate::{number, refusal};
use formats::file::MAX_BYTES;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyList, PyMapping, PyString, PyTuple};

/// No problem nests half as deep.
const MAX_DEPTH: usize = 32;

/// The JSON of a value. An array becomes a list, and any other object its `str()`.
#[pyfunction]
pub fn to_json(value: &Bound<PyAny>) -> PyResult<String> {
    let mut text = String::new();
    write(value, 0, &mut text).map(|()| text)
}

fn write(value: &Bound<PyAny>, depth: usize, text: &mut String) -> PyResult<()> {
    if depth > MAX_DEPTH {
        return Err(refusal(format!("lists and dictionaries are nested more than {MAX_DEPTH} deep")));
    }
    if text.len() as u64 > MAX_BYTES {
        return Err(refusal(format!("its JSON is longer than {} MiB, which is the limit", MAX_BYTES >> 20)));
    }
    if value.is_none() {
        *text += "null";
    } else if value.is_instance_of::<PyBool>() {
        *text += if value.is_truthy()? { "true" } else { "false" };
    } else if value.is_instance_of::<pyo3::types::PyInt>() {
        *text += &number::read(value)?.to_string();
    } else if value.is_instance_of::<PyString>() {
        write_text(value, text)?;
    } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
        write_all(value.try_iter()?, ['[', ']'], text, |item, text| write(&item?, depth + 1, text))?;
    } else if let Ok(mapping) = value.cast::<PyMapping>() {
        write_all(mapping.items()?.iter(), ['{', '}'], text, |pair, text| {
            write_text(&pair.get_item(0)?, text)?;
            text.push(':');
            write(&pair.get_item(1)?, depth + 1, text)
        })?;
    } else if let Ok(float) = value.cast::<PyFloat>() {
        *text += &write_float(float.value())?;
    } else if value.hasattr("tolist")? {
        write(&value.call_method0("tolist")?, depth + 1, text)?;
    } else {
        write_text(value, text)?;
    }
    Ok(())
}

/// From 2^53 on, a float may not be the integer that its author meant.
fn write_float(value: f64) -> PyResult<String> {
    match value.abs() < (1_u64 << f64::MANTISSA_DIGITS) as f64 {
        true => Ok(value.to_string()),
        false => Err(refusal(format!("the float {value:e} is not exact; give an int"))),
    }
}

fn write_text(value: &Bound<PyAny>, text: &mut String) -> PyResult<()> {
    *text += &serde_json::to_string(&value.str()?.to_cow()?).map_err(refusal)?;
    Ok(())
}

fn write_all<T>(
    items: impl Iterator<Item = T>,
    [open, close]: [char; 2],
    text: &mut String,
    write: impl Fn(T, &mut String) -> PyResult<()>,
) -> PyResult<()> {
    text.push(open);
    for (at, item) in items.enumerate() {
        *text += if at > 0 { "," } else { "" };
        write(item, text)?;
    }
    text.push(close);
    Ok(())
}
