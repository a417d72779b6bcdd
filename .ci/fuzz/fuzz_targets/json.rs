//! A fuzz target for systems, programs and launches in JSON. The problems of `testdata/cases` make a good corpus.

#![no_main]

use formats::{Notation, Options, Worker};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut options = Options::default();
    options.max_steps = Some(200_000);
    let worker = &mut Worker::new(options);
    _ = (formats::solve(text, Notation::Json, worker), formats::check(text, worker), formats::race(text, worker));
});
