//! A fuzz target for preprocessed C. `testdata/cases/c` makes a good corpus.

#![no_main]

use legality::c::Source;
use omega::{Limits, Solver};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (source, solver) = (Source::new(text), &mut Solver::new(Limits::default().steps(200_000)));
    assert!(source.constructs(&[], solver).unwrap().iter().all(|it| !it.directives.is_empty()));
    source.scops(&[], solver).unwrap();
});
