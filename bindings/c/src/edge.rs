//! The functions of the header, and the only `unsafe` of the project.
//!
//! Each one turns its pointers into references through the helpers at the end, and then calls safe code. That is sound because:
//!
//! - A helper refuses a pointer that is null or misaligned, and a length that no object can have. For the rest it relies on the
//!   header's rule that a pointer is valid for its stated length, and unchanged by others, during the call.
//! - No reference outlives the call. What is kept is copied, and a verdict holds its own count on its program.
//! - Outputs are written through raw pointers, so they may be uninitialised. They are written only while no input is borrowed.
//!   A result replaces the old one after the inputs have been read, so it may be the next call's input.
//! - Handles are only ever shared references. A solver's state is behind a lock, and a program never changes.
//! - A handle is a `Box` that only its `_free` function takes back.
//! - `Solver::call` catches panics, and the functions outside it do nothing that can panic.

#![expect(clippy::missing_safety_doc, reason = "the header states one rule for all pointers")]

use crate::program::Program;
use crate::solver::{NO_STACK, STACK_FOR_ROWS, STACK_FOR_TERMS, Solver, State, free};
use crate::types::{Failure, Legality, Outcome, Rows, Status};
use formats::{Proposal, legality::isl::IslProgram};
use std::ffi::{CStr, c_char, c_int};
use std::ptr::{null, null_mut};

/// The version of the library, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn omega_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// A solver that gives each call 5 seconds and 512 MiB.
#[unsafe(no_mangle)]
pub extern "C" fn omega_solver_new() -> *mut Solver {
    Box::into_raw(Box::new(Solver::new()))
}

/// Frees a solver that no thread is using. `NULL` is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omega_solver_free(solver: *mut Solver) {
    unsafe { release(solver) }
}

/// Sets the time, the work and the memory for each later call. 0 means no limit. Steps count alike on every machine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omega_set_limits(solver: *mut Solver, seconds: f64, steps: u64, mebibytes: usize) -> Status {
    unsafe { call(solver, NO_STACK, |state| state.limit(seconds, steps, mebibytes)) }
}

/// Leaves the call that is under way undecided, or else the next one that asks something. Any thread may call this at any time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omega_cancel(solver: *const Solver) {
    _ = unsafe { reference("solver", solver) }.map(Solver::cancel);
}

/// Why the latest call failed, why its system is unknown, or the notes beside its result. It is never `NULL`, and lasts
/// until the next call that returns a status.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omega_message(solver: *const Solver) -> *const c_char {
    unsafe { reference("solver", solver) }.map_or(c"`solver` is null".as_ptr(), Solver::message)
}

/// Whether some integers satisfy all rows. The matrices are row-major, and are read in place. A row has `vars` coefficients
/// and then a constant; its sum must be 0 in `eq`, and 0 or more in `ge`. `model` is `NULL` or has room for `vars` values,
/// which are written if the system is sat and all of them fit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omega_solve(
    solver: *mut Solver,
    vars: usize,
    eq: *const i64,
    eq_rows: usize,
    ge: *const i64,
    ge_rows: usize,
    outcome: *mut Outcome,
    model: *mut i64,
) -> Status {
    let stored = unsafe { store("outcome", outcome, Outcome::Unknown) };
    let work = |state: &mut State| unsafe {
        stored?;
        let cells = |rows: usize| rows.saturating_mul(vars.saturating_add(1));
        if !model.is_null() {
            require("model", model, vars)?;
        }
        let (answer, point) = state.solve(vars, slice("eq", eq, cells(eq_rows))?, slice("ge", ge, cells(ge_rows))?)?;
        outcome.write(answer);
        let values = point.as_ref().filter(|_| !model.is_null()).map_or(&[][..], |point| point.values());
        if let Some(at) = values.iter().position(|value| value.to_i64().is_none()) {
            let message = format!("the value of variable {at} does not fit 64 bits");
            return Err(Failure { status: Status::Overflow, message });
        }
        (0..vars).zip(values).for_each(|(at, value)| model.add(at).write(value.to_i64().unwrap_or_default()));
        Ok(())
    };
    unsafe { call(solver, STACK_FOR_ROWS, work) }
}

/// Reads a program in isl's terms: a union set, two union maps, and its own order as a union map or a schedule tree.
/// `context` is a set of the parameters, or `NULL`. On failure `*program` is `NULL`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omega_program_from_isl(
    solver: *mut Solver,
    domain: *const c_char,
    reads: *const c_char,
    writes: *const c_char,
    original: *const c_char,
    context: *const c_char,
    program: *mut *mut Program,
) -> Status {
    let read = |state: &mut State| unsafe {
        let texts = IslProgram::new(text("domain", domain)?, text("original", original)?);
        let mut texts = texts.reads(text("reads", reads)?).writes(text("writes", writes)?);
        texts.context = optional("context", context)?.map(String::from);
        Ok(Box::into_raw(Box::new(state.read_isl(&texts)?)))
    };
    unsafe { answer(solver, ("program", program, null_mut()), read) }
}

/// Reads a program from the JSON that `omega-cli check` takes. It needs no schedule. On failure `*program` is `NULL`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omega_program_from_json(
    solver: *mut Solver,
    json: *const c_char,
    program: *mut *mut Program,
) -> Status {
    let read = |state: &mut State| Ok(Box::into_raw(Box::new(state.read_json(unsafe { text("json", json) }?)?)));
    unsafe { answer(solver, ("program", program, null_mut()), read) }
}

/// Frees a program that no call is using. `NULL` is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omega_program_free(program: *mut Program) {
    unsafe { release(program) }
}

/// The name of the parameter at this position, or `NULL` past the last. It lasts as long as the program.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omega_program_param(program: *const Program, position: usize) -> *const c_char {
    let program = unsafe { reference("program", program) };
    program.ok().and_then(|program| program.params.get(position)).map_or(null(), |name| name.as_ptr())
}

/// The name of the statement at this position, or `NULL` past the last. It lasts as long as the program. `counters` is
/// `NULL`, or gets the number of the statement's counters.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omega_program_statement(
    program: *const Program,
    position: usize,
    counters: *mut usize,
) -> *const c_char {
    let program = unsafe { reference("program", program) };
    let Some((name, count)) = program.ok().and_then(|program| program.statements.get(position)) else { return null() };
    _ = unsafe { store("counters", counters, *count) };
    name.as_ptr()
}

/// Checks a schedule that is an isl union map or schedule tree.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omega_check_isl(
    solver: *mut Solver,
    program: *const Program,
    schedule: *const c_char,
    legality: *mut Legality,
) -> Status {
    unsafe { check(solver, program, legality, |_| Ok(Proposal::Isl(text("schedule", schedule)?.into()))) }
}

/// Checks a schedule in JSON, such as `{"Steps": [{"Interchange": ["i", "j"]}]}`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omega_check_json(
    solver: *mut Solver,
    program: *const Program,
    schedule: *const c_char,
    legality: *mut Legality,
) -> Status {
    unsafe { check(solver, program, legality, |_| Ok(Proposal::Json(text("schedule", schedule)?.into()))) }
}

/// Checks a schedule that is rows of integers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omega_check_rows(
    solver: *mut Solver,
    program: *const Program,
    schedule: *const Rows,
    legality: *mut Legality,
) -> Status {
    let read = |program: &Program| unsafe {
        let rows = reference("schedule", schedule)?;
        let (cells, tiles) =
            (slice("cells", rows.cells, rows.cell_count)?, slice("tiles", rows.tiles, rows.tile_count)?);
        program.rows(cells, rows.depth, tiles, slice("parallel", rows.parallel, rows.parallel_count)?)
    };
    unsafe { check(solver, program, legality, read) }
}

/// What `omega-cli check` prints for this solver's latest `omega_check_…` call: the witness, the reason, and the claims of a
/// tree. `flags` and `result` are as for `omega_run`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omega_report(solver: *mut Solver, flags: *const c_char, result: *mut *const c_char) -> Status {
    let work = |state: &mut State| {
        let report = state.report(unsafe { optional("flags", flags) }?.unwrap_or("{}"))?;
        Ok(state.keep(&report))
    };
    unsafe { answer(solver, ("result", result, null()), work) }
}

/// Runs a command of `omega-cli`, such as "solve" or "race", on the text of its file. `second` is the other file of
/// "implies", "equivalent" and "verify", and else `NULL`. `flags` is `NULL`, or JSON such as `{"Proof": true}`.
/// `*result` gets the JSON, which lasts until the next `omega_run` or `omega_report` on this solver; on failure it is `NULL`.
/// `exit_status` is `NULL`, or gets the command's: 0 for fine, 1 for illegal or a race, 2 on failure, and 3 for undecided.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omega_run(
    solver: *mut Solver,
    command: *const c_char,
    problem: *const c_char,
    second: *const c_char,
    flags: *const c_char,
    result: *mut *const c_char,
    exit_status: *mut c_int,
) -> Status {
    let tell = |status: formats::Status| _ = unsafe { store("exit_status", exit_status, status.code().into()) };
    tell(formats::Status::Bad);
    let work = |state: &mut State| unsafe {
        let texts = match optional("second", second)? {
            Some(second) => vec![text("problem", problem)?, second],
            None => Vec::from_iter(optional("problem", problem)?),
        };
        let report = state.run(text("command", command)?, &texts, optional("flags", flags)?.unwrap_or("{}"))?;
        tell(report.status());
        Ok(state.keep(&report))
    };
    unsafe { answer(solver, ("result", result, null()), work) }
}

unsafe fn check(
    solver: *mut Solver,
    program: *const Program,
    legality: *mut Legality,
    proposal: impl FnOnce(&Program) -> Result<Proposal, Failure>,
) -> Status {
    let program = unsafe { store("legality", legality, Legality::Undecided).and(reference("program", program)) };
    unsafe { call(solver, STACK_FOR_TERMS, |state| store("legality", legality, state.check(proposal, program)?)) }
}

/// A call with one output, which gets a value that claims nothing if the call fails.
unsafe fn answer<T>(
    solver: *mut Solver,
    (name, output, nothing): (&str, *mut T, T),
    work: impl FnOnce(&mut State) -> Result<T, Failure>,
) -> Status {
    let stored = unsafe { store(name, output, nothing) };
    unsafe { call(solver, STACK_FOR_TERMS, |state| stored.and_then(|()| store(name, output, work(state)?))) }
}

#[inline]
unsafe fn call(solver: *mut Solver, stack: usize, work: impl FnOnce(&mut State) -> Result<(), Failure>) -> Status {
    unsafe { reference("solver", solver) }.map_or(Status::BadArgument, |solver| solver.call(stack, work))
}

unsafe fn release<T>(handle: *mut T) {
    if !handle.is_null() {
        free(unsafe { Box::from_raw(handle) });
    }
}

/// Refuses what cannot be `len` values.
#[inline]
fn require<T>(name: &str, start: *const T, len: usize) -> Result<(), Failure> {
    let fault = match () {
        () if start.is_null() => "is null",
        () if !start.is_aligned() => "is misaligned",
        () if std::alloc::Layout::array::<T>(len).is_err() => "is given a length that no array can have",
        () => return Ok(()),
    };
    Err(Failure::argument(format!("`{name}` {fault}")))
}

#[inline]
unsafe fn store<T>(name: &str, output: *mut T, value: T) -> Result<(), Failure> {
    require(name, output, 1).map(|()| unsafe { output.write(value) })
}

#[inline]
unsafe fn reference<'a, T>(name: &str, pointer: *const T) -> Result<&'a T, Failure> {
    require(name, pointer, 1).map(|()| unsafe { &*pointer })
}

#[inline]
unsafe fn slice<'a, T>(name: &str, start: *const T, len: usize) -> Result<&'a [T], Failure> {
    if len == 0 {
        Ok(&[])
    } else {
        require(name, start, len).map(|()| unsafe { std::slice::from_raw_parts(start, len) })
    }
}

unsafe fn text<'a>(name: &str, start: *const c_char) -> Result<&'a str, Failure> {
    require(name, start, 1)?;
    let bytes = unsafe { CStr::from_ptr(start) }.to_bytes();
    formats::file::text(bytes).map_err(|error| Failure::argument(format!("`{name}`: {error}")))
}

unsafe fn optional<'a>(name: &str, start: *const c_char) -> Result<Option<&'a str>, Failure> {
    (!start.is_null()).then(|| unsafe { text(name, start) }).transpose()
}
