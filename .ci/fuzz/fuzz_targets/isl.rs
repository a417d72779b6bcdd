//! A fuzz target. Its body is in `texts`, which `omega/tests/fuzz_texts.rs` runs too.

#![no_main]

mod texts;

libfuzzer_sys::fuzz_target!(|text: &str| {
    texts::isl(text);
});
