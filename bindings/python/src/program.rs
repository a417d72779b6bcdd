//! Prepared programs, and their rulings on schedules.

use crate::run::{Deep, LONG_TEXT, Limits};
use crate::{InputError, failure, number, refusal};
use formats::omega::Int;
use formats::{PreparedProblem, Proposal, Request};
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyString};

/// The most schedules that a thread takes at once. They share what a checker learns, and threads share the rest evenly.
const MAX_BATCH: usize = 64;
/// A short list still makes this many, so that all threads get some.
const MIN_BATCHES: usize = 16;

#[pyclass(frozen, module = "omega_ilp._native")]
pub struct Program(Deep<PreparedProblem>);

#[pyclass(frozen, module = "omega_ilp._native")]
pub struct Ruling(Deep<formats::Ruling>);

#[pymethods]
impl Ruling {
    #[getter]
    fn legal(&self) -> Option<bool> {
        self.0.is_legal()
    }
}

fn each<T>(items: &Bound<PyAny>, read: impl Fn(&Bound<PyAny>) -> PyResult<T>) -> PyResult<Vec<T>> {
    // The length is asked for so that an endless iterator is refused.
    let len = items.len()?;
    items.try_iter()?.take(len).map(|item| items.py().check_signals().and(read(&item?))).collect()
}

fn numbers(items: &Bound<PyAny>) -> PyResult<Vec<Int>> {
    each(items, number::read)
}

/// isl's text, the position of one of the problem's own, JSON in a tuple, or matrices with tiles and parallel positions.
fn proposal(schedule: &Bound<PyAny>) -> PyResult<Proposal> {
    if schedule.is_instance_of::<PyString>() {
        return schedule.extract().map(Proposal::Isl);
    }
    if schedule.is_instance_of::<PyInt>() {
        return schedule.extract().map(Proposal::Own);
    }
    if schedule.len()? == 1 {
        return schedule.get_item(0)?.extract().map(Proposal::Json);
    }
    let read = || {
        let mut rows = formats::Rows::default();
        rows.matrices = each(&schedule.get_item(0)?, |matrix| each(matrix, numbers))?;
        (rows.tiles, rows.parallel) =
            (numbers(&schedule.get_item(1)?)?, each(&schedule.get_item(2)?, |it| it.extract())?);
        Ok(Proposal::Rows(rows))
    };
    read().map_err(|error: PyErr| match error.is_instance_of::<pyo3::exceptions::PyException>(schedule.py()) {
        true => refusal(format!("Schedule: expected rows of integers: {}", error.value(schedule.py()))),
        false => error,
    })
}

#[pymethods]
impl Program {
    #[new]
    fn new(py: Python, text: &str, assume: Vec<String>, limits: Limits) -> PyResult<Program> {
        let read = |_: &_, solver: &mut _| PreparedProblem::parse(text, &assume, solver).map(Deep::new);
        limits.run(py, text.len() > LONG_TEXT, read)?.map(Program).map_err(failure)
    }

    fn params(&self) -> &[String] {
        self.0.params()
    }

    fn statements(&self) -> Vec<(&str, &[String])> {
        self.0.statements().map(|it| (it.name(), it.iters())).collect()
    }

    fn own_schedules(&self) -> (usize, bool) {
        self.0.own_schedules()
    }

    fn rule(&self, schedule: &Bound<PyAny>, limits: Limits) -> PyResult<Ruling> {
        let proposal = proposal(schedule)?;
        let ruling = limits.run(schedule.py(), false, |_, solver| self.0.rule(&proposal, solver).map(Deep::new))?;
        ruling.map(Ruling).map_err(refusal)
    }

    /// For each schedule its ruling, or why it is refused.
    fn rule_each(
        &self,
        py: Python,
        schedules: Vec<Bound<PyAny>>,
        threads: usize,
        limits: Limits,
    ) -> PyResult<Vec<Py<PyAny>>> {
        let (mut proposals, mut faults) = (Vec::new(), Vec::new());
        for schedule in &schedules {
            faults.push(match proposal(schedule).map(|it| proposals.push(it)) {
                Err(error) if !error.is_instance_of::<InputError>(py) => return Err(error),
                read => read.err(),
            });
        }
        let batches = Vec::from_iter(proposals.chunks((proposals.len() / MIN_BATCHES).clamp(1, MAX_BATCH)));
        let rule = |job: usize, _: &_, solver: &mut _| self.0.rule_each(batches[job], solver);
        let mut rulings = limits.on_threads(py, batches.len(), threads.max(1), rule)?.into_iter().flatten();
        let results = faults.into_iter().filter_map(|fault| match fault {
            Some(error) => Some(Err(error)),
            None => rulings.next().map(|ruling| ruling.map_err(refusal)),
        });
        let object = |result| match result {
            Ok(ruling) => Py::new(py, Ruling(Deep::new(ruling))).map(Py::into_any),
            Err::<_, PyErr>(error) => Ok(error.into_value(py).into_any()),
        };
        results.map(object).collect()
    }

    /// What `check` prints for a ruling.
    fn report(&self, py: Python, ruling: &Ruling, flags: &str, limits: Limits) -> PyResult<String> {
        let report = limits.run(py, false, |options, _| {
            Request::new(flags, options.clone())?.report(|worker| self.0.report(&ruling.0, worker))
        })?;
        report.map(|report| report.text().into()).map_err(refusal)
    }
}
