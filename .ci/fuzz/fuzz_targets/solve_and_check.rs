//! The fuzz target. Its body is a module of its own, which `omega/tests/fuzz.rs` runs too.

#![no_main]

mod body;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    body::solve_and_check(bytes);
});
