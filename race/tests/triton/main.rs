//! The reader of Triton's IR, on small kernels that are written here.

#![cfg(feature = "triton")]

mod arithmetic;
#[path = "../common/mod.rs"]
mod common;
mod control;
mod corners;
mod order;
mod refusals;

use race::omega::Solver;
use race::triton::{Kernel, Reading, Setup};
use race::{Report, Verdict};

/// A kernel over the tensors `x` and `y`, the flags `f`, and the size `n`. Its body has `%p`, the lanes `%i`, the pointers `%xi`
/// and `%xr` to `x[i]` and `x[7 - i]`, and the constants `%c0` to `%c9`. `T` and `P` are the types of 8 integers and of 8
/// pointers, `Q` that of one pointer, and `;` ends a line.
fn text(body: &str) -> String {
    let constants = String::from_iter((0..10).map(|n| format!("%c{n} = arith.constant {n} : i32;")));
    let whole = format!(
        "tt.func public @k(%x: Q, %y: Q, %f: Q, %n: i32) {{; {constants} %p = tt.get_program_id x : i32;
        %i = tt.make_range {{end = 8 : i32, start = 0 : i32}} : T; %xs = tt.splat %x : Q -> P; %xi = tt.addptr %xs, %i : P, T;
        %sevens = arith.constant dense<7> : T; %r = arith.subi %sevens, %i : T; %xr = tt.addptr %xs, %r : P, T;
        {body}; tt.return; }}"
    );
    whole
        .replace(';', "\n")
        .replace('T', "tensor<8xi32>")
        .replace('P', "tensor<8x!tt.ptr<i32>>")
        .replace('Q', "!tt.ptr<i32>")
}

fn read(body: &str, setup: &Setup) -> Reading {
    Kernel::parse(&text(body))
        .and_then(|kernel| kernel.launch(setup, &mut Solver::default()))
        .unwrap_or_else(|error| panic!("{error}: {body}"))
}

fn report(body: &str, setup: &Setup) -> Report {
    read(body, setup).check(&mut Solver::default())
}

fn grid(extent: u32) -> Setup {
    Setup::default().grid([extent])
}

/// `free`, `race`, `possible` or `undecided`.
fn verdict(body: &str, setup: &Setup) -> &'static str {
    let report = report(body, setup);
    match report.verdict {
        Verdict::RaceFree => "free",
        Verdict::Races if report.races.iter().any(|race| race.is_definite) => "race",
        Verdict::Races => "possible",
        Verdict::Unknown(_) => "undecided",
    }
}

/// Stores to `y[index]`.
fn put(index: &str) -> String {
    format!("%to = tt.addptr %y, {index} : Q, i32; tt.store %to, %c0 : Q")
}
