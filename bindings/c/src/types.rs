//! The plain types of the header.

/// Whether a call worked. Unsat, illegal and undecided are answers, and come with `OMEGA_OK`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The answer has been stored.
    Ok = 0,
    /// A pointer is null or misaligned, a length cannot be right, or text is not UTF-8.
    BadArgument = 1,
    /// The problem was refused. The message names the place and the cause.
    BadInput = 2,
    /// The system is sat, but a value of its model does not fit `int64_t`. `omega_run` gives it whole.
    Overflow = 3,
    /// Another thread is inside a call on this solver. The message is not changed.
    Busy = 4,
    /// A bug in Omega. The solver is still usable.
    Internal = 5,
    /// The time limit was reached, or the call was cancelled, while a program was read.
    Stopped = 6,
}

/// Whether a system has an integer point.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// A limit was reached, which the message names. Also stored when a call fails.
    Unknown = 0,
    /// It has one.
    Sat = 1,
    /// It has none.
    Unsat = 2,
}

/// Whether a schedule keeps every dependence. Compare it with `OMEGA_LEGAL`: it is not a Boolean.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Legality {
    /// `omega_report` gives the reason. Also stored when a call fails.
    Undecided = 0,
    /// It keeps all.
    Legal = 1,
    /// It breaks one. `omega_report` gives the witness.
    Illegal = 2,
}

/// A schedule as rows of integers. Instances with equal times may run in any order.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Rows {
    /// `depth` rows for each statement in turn. A row has a coefficient for each counter of its statement, then one for
    /// each parameter, then a constant.
    pub cells: *const i64,
    /// How many numbers there are in all.
    pub cell_count: usize,
    /// The rows of one statement.
    pub depth: usize,
    /// Tile sizes for the first rows. The tiles' numbers come before all rows in the time.
    pub tiles: *const i64,
    /// May be 0.
    pub tile_count: usize,
    /// The positions of the time that run in parallel, counted from 0 and from the first tile.
    pub parallel: *const usize,
    /// May be 0.
    pub parallel_count: usize,
}

/// Why a call failed.
#[derive(Debug)]
pub(crate) struct Failure {
    pub status: Status,
    pub message: String,
}

impl Failure {
    pub fn argument(message: String) -> Failure {
        Failure { status: Status::BadArgument, message }
    }

    pub fn input(error: formats::Error) -> Failure {
        Failure { status: error.stop().map_or(Status::BadInput, |_| Status::Stopped), message: error.to_string() }
    }
}
