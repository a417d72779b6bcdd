//! What `capture` needs to know of a kernel's IR, before it can describe a launch.

use crate::run::{Limits, deep};
use crate::{number, refusal};
use formats::race::triton::{self, Setup};
use pyo3::prelude::*;

#[pyclass(frozen, module = "omega_ilp._native")]
pub struct Kernel(triton::Kernel);

#[pymethods]
impl Kernel {
    #[new]
    fn new(py: Python, ir: &str) -> PyResult<Kernel> {
        py.detach(|| deep(|| triton::Kernel::parse(ir))).map(Kernel).map_err(refusal)
    }

    fn arguments(&self) -> Vec<&str> {
        self.0.arguments().collect()
    }

    fn written(&self) -> Vec<&str> {
        self.0.written().collect()
    }

    fn reaches(
        &self,
        grid: Vec<u64>,
        args: Vec<(String, String)>,
        name: &str,
        bytes: &Bound<PyAny>,
        limits: Limits,
    ) -> PyResult<bool> {
        let setup = args.into_iter().fold(Setup::default().grid(grid), |setup, (name, value)| setup.arg(name, value));
        let distance = number::read(bytes)?;
        limits.run(bytes.py(), false, |_, solver| self.0.reaches(&setup, name, &distance, solver))?.map_err(refusal)
    }
}
