//! A fuzz target for Triton's IR. `testdata/cases/triton` makes a good corpus.

#![no_main]

use omega::{Limits, Solver, Stop};
use race::triton::{Kernel, Setup};
use race::{Doubt, Verdict};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let solver = &mut Solver::new(Limits::default().steps(300_000));
    if let Ok(reading) = Kernel::parse(text).and_then(|kernel| kernel.launch(&Setup::default().grid([4, 2]), solver)) {
        assert_ne!(reading.check(solver).verdict, Verdict::Unknown(Doubt::Stop(Stop::Unverified)));
    }
});
