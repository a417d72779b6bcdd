//! A fuzz target for isl's schedule maps and trees, on a program with the statements `S` and `T`.

#![no_main]

use legality::isl::{IslProgram, IslSchedule};
use omega::{Limits, Solver};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let domain = "[N] -> { S[i, j] : 0 <= i, j < N; T[i] : 0 <= i < N }";
    let program = IslProgram::new(domain, "{ S[i, j] -> [i, 0, j]; T[i] -> [i, 1, 0] }").to_program().unwrap();
    _ = IslSchedule::parse_with(text, &program, &mut Solver::new(Limits::default().steps(200_000)));
});
