//! `omega_ilp._native`, which the Python package is written over. `_native.pyi` gives its types.
//!
//! Every class here is frozen, so threads may share its objects. The one lock, on a solver's names, is held only under the
//! interpreter's lock and around no Python code, so a `fork` never finds it taken.

mod formula;
mod json;
mod kernel;
mod number;
mod program;
mod relation;
mod run;
mod term;
mod variables;

use formats::Request;
use pyo3::prelude::*;
use run::Limits;

pyo3::import_exception!(omega_ilp.errors, InputError);
pyo3::import_exception!(omega_ilp.errors, UndecidedError);

fn refusal(error: impl ToString) -> PyErr {
    InputError::new_err(error.to_string())
}

fn failure(error: formats::Error) -> PyErr {
    if error.stop().is_some() { UndecidedError::new_err(error.to_string()) } else { refusal(error) }
}

/// Runs a command, and gives its result, its notes, and whether it is undecided.
#[pyfunction]
fn command(
    py: Python,
    name: &str,
    texts: Vec<String>,
    flags: &str,
    limits: Limits,
    is_long: bool,
) -> PyResult<(String, String, bool)> {
    let texts = Vec::from_iter(texts.iter().map(String::as_str));
    let is_long = is_long || texts.iter().any(|text| text.len() > run::LONG_TEXT);
    let report = limits.run(py, is_long, |options, _| Request::new(flags, options.clone())?.run(name, &texts))?;
    report.map(|it| (it.text().into(), it.notes().into(), it.status() == formats::Status::Undecided)).map_err(failure)
}

/// Runs `omega-cli`, and gives its exit status.
#[pyfunction]
fn main(py: Python, arguments: Vec<std::ffi::OsString>) -> u8 {
    py.detach(|| run::deep(|| omega_cli::run(arguments)))
}

#[pymodule(name = "_native", gil_used = true)]
mod native {
    #[pymodule_export]
    use super::{
        command,
        formula::{Formula, join},
        json::to_json,
        kernel::Kernel,
        main,
        number::parse_int,
        program::{Program, Ruling},
        relation::Relation,
        term::{Term, extreme, select, sum},
        variables::{Point, Variables},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
