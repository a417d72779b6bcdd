//! The fuzz target for SMT-LIB. Its body is a module of its own, which `omega/tests/smtlib.rs` runs too.

#![no_main]

mod script;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    script::run_and_check(bytes);
});
