//! The solver's handle: limits, scratch memory, and the texts that a call leaves behind.

use crate::program::Program;
use crate::types::{Failure, Legality, Outcome, Status};
use formats::legality::isl::IslProgram;
use formats::{Options, PreparedProblem, Proposal, Report, Request, Ruling, omega};
use std::ffi::CString;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

/// The stack that a call may need: terms nest a thousand deep. Rows alone need little.
pub(crate) const STACK_FOR_TERMS: usize = 2 << 20;
pub(crate) const STACK_FOR_ROWS: usize = 256 << 10;
/// A call that asks nothing, and so does not use up a cancellation.
pub(crate) const NO_STACK: usize = 0;
const NEW_STACK: usize = 8 << 20;

/// Limits and scratch memory. Use it from one thread at a time; only `omega_cancel` may be called meanwhile.
#[derive(Debug)]
pub struct Solver {
    cancel: Arc<AtomicBool>,
    state: Mutex<State>,
}

#[derive(Debug)]
pub(crate) struct State {
    options: Options,
    solver: omega::Solver,
    message: Option<CString>,
    result: CString,
    /// The latest check, for `omega_report`.
    latest: Option<(Arc<PreparedProblem>, Ruling)>,
}

/// Users' names may hold a zero byte, which would cut the text short.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

impl Solver {
    pub(crate) fn new() -> Solver {
        let (cancel, mut options) = (Arc::new(AtomicBool::new(false)), Options::default());
        options.cancel = Some(cancel.clone());
        let state =
            State { solver: options.solver(), options, message: None, result: CString::default(), latest: None };
        Solver { cancel, state: Mutex::new(state) }
    }

    pub(crate) fn cancel(&self) {
        self.cancel.store(true, Ordering::Relaxed);
    }

    /// Runs one call with this much stack. A failure or a panic becomes a status and a message.
    #[inline]
    pub(crate) fn call(&self, stack: usize, work: impl FnOnce(&mut State) -> Result<(), Failure>) -> Status {
        let Ok(mut state) = self.state.try_lock() else { return Status::Busy };
        // The caller may have passed the old message as an argument.
        let _old = state.message.take();
        let done = stacker::maybe_grow(stack, NEW_STACK, || catch_unwind(AssertUnwindSafe(|| work(&mut state))));
        // Only a call that needs a stack asks anything, and a refused one has not.
        let is_refused = matches!(done, Ok(Err(Failure { status: Status::BadArgument | Status::BadInput, .. })));
        if stack > NO_STACK && !is_refused {
            self.cancel.store(false, Ordering::Relaxed);
        }
        let Failure { status, message } = match done {
            Ok(Ok(())) => return Status::Ok,
            Ok(Err(failure)) => failure,
            Err(_) => {
                (state.solver, state.latest) = (state.options.solver(), None);
                Failure { status: Status::Internal, message: "a bug in Omega ended the call; please report it".into() }
            }
        };
        state.message = Some(c_string(&message));
        status
    }

    pub(crate) fn message(&self) -> *const std::ffi::c_char {
        let state = self.state.try_lock();
        state
            .as_ref()
            .map_or(c"another thread is using the solver", |it| it.message.as_deref().unwrap_or_default())
            .as_ptr()
    }
}

/// Frees a value whose terms may nest deeply.
pub(crate) fn free<T>(value: T) {
    stacker::maybe_grow(STACK_FOR_TERMS, NEW_STACK, || drop(value));
}

impl State {
    pub fn limit(&mut self, seconds: f64, steps: u64, mebibytes: usize) -> Result<(), Failure> {
        if seconds.is_nan() || seconds < 0.0 {
            return Err(Failure::argument(format!("`seconds` is {seconds}")));
        }
        self.options.timeout = std::time::Duration::try_from_secs_f64(seconds).ok().filter(|_| seconds > 0.0);
        self.options.max_steps = Some(steps).filter(|steps| *steps > 0);
        self.options.max_memory = if mebibytes > 0 { mebibytes } else { usize::MAX };
        self.solver.set_limits(self.options.limits());
        Ok(())
    }

    #[inline]
    pub fn solve(&mut self, vars: usize, eq: &[i64], ge: &[i64]) -> Result<(Outcome, Option<omega::Model>), Failure> {
        Ok(match self.solver.solve_dense(vars, eq, ge).map_err(|error| Failure::argument(error.to_string()))? {
            omega::Outcome::Sat(model) => (Outcome::Sat, Some(model)),
            omega::Outcome::Unsat => (Outcome::Unsat, None),
            omega::Outcome::Unknown(stop) => {
                self.message = Some(c_string(&stop.to_string()));
                (Outcome::Unknown, None)
            }
        })
    }

    pub fn read_isl(&mut self, texts: &IslProgram) -> Result<Program, Failure> {
        let program = texts.to_program_with(&mut self.solver).map_err(|error| Failure::input(error.into()))?;
        PreparedProblem::new(program, &mut self.solver).map(Program::new).map_err(Failure::input)
    }

    pub fn read_json(&mut self, text: &str) -> Result<Program, Failure> {
        PreparedProblem::parse(text, &[], &mut self.solver).map(Program::new).map_err(Failure::input)
    }

    pub fn check(
        &mut self,
        proposal: impl FnOnce(&Program) -> Result<Proposal, Failure>,
        program: Result<&Program, Failure>,
    ) -> Result<Legality, Failure> {
        self.latest = None;
        let program = program?;
        let ruling = program.problem.rule(&proposal(program)?, &mut self.solver).map_err(Failure::input)?;
        let legality = ruling.is_legal().map(|is_legal| if is_legal { Legality::Legal } else { Legality::Illegal });
        self.latest = Some((program.problem.clone(), ruling));
        Ok(legality.unwrap_or(Legality::Undecided))
    }

    pub fn report(&self, flags: &str) -> Result<Report, Failure> {
        let missing = || Failure::argument("the latest check on this solver gave no verdict".into());
        let (problem, ruling) = self.latest.as_ref().ok_or_else(missing)?;
        self.request(flags)?.report(|worker| problem.report(ruling, worker)).map_err(Failure::input)
    }

    pub fn run(&self, command: &str, texts: &[&str], flags: &str) -> Result<Report, Failure> {
        self.request(flags)?.run(command, texts).map_err(Failure::input)
    }

    fn request(&self, flags: &str) -> Result<Request, Failure> {
        Request::new(flags, self.options.clone()).map_err(Failure::input)
    }

    /// Keeps a report's text, which stays where it is until the next one is kept.
    pub fn keep(&mut self, report: &Report) -> *const std::ffi::c_char {
        (self.result, self.message) = (c_string(report.text()), Some(c_string(report.notes())));
        self.result.as_ptr()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_and_the_solver_lives_on() {
        let solver = Solver::new();
        assert_eq!(solver.call(0, |state| state.solver.question(|_| panic!("a bug"))), Status::Internal);
        let solve = |state: &mut State| state.solve(1, &[2, -1], &[]).map(|it| assert_eq!(it.0, Outcome::Unsat));
        assert_eq!(solver.call(0, solve), Status::Ok);
    }

    #[test]
    fn a_second_call_at_the_same_time_is_refused() {
        let (solver, mut inner) = (Solver::new(), Status::Ok);
        let outer = solver.call(0, |_| {
            inner = solver.call(0, |_| Ok(()));
            Ok(())
        });
        assert_eq!((outer, inner), (Status::Ok, Status::Busy));
    }
}
