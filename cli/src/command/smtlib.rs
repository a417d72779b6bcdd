//! `solve` on SMT-LIB scripts.

use crate::args::Solve;
use crate::report::Status;
use anyhow::{Result, bail};
use omega::System;
use std::path::Path;

pub fn run(_: &Path, _: &Solve) -> Result<Status> {
    bail!("SMT-LIB is not read yet")
}

pub fn read(_: &str) -> Result<System> {
    bail!("SMT-LIB is not read yet")
}

pub fn write(_: &System) -> Result<String> {
    bail!("SMT-LIB is not written yet")
}
