//! Limits on a question, and the meter that enforces them.
//!
//! Work is counted in steps, each about one arithmetic operation. The meter hands them out a few
//! thousand at a time, and reads the clock and the cancel flag only when it hands out more.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// How much a [`Solver`](crate::Solver) may spend on one question.
///
/// The default allows 1 GiB of working memory, and any number of steps and seconds.
///
/// ```
/// use omega::Limits;
/// use std::time::Duration;
///
/// let limits = Limits::default().steps(1_000_000).time(Duration::from_millis(50));
/// # let _ = omega::Solver::new(limits);
/// ```
#[derive(Clone, Debug)]
pub struct Limits {
    steps: u64,
    time: Option<Duration>,
    memory: usize,
    cancel: Option<Arc<AtomicBool>>,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { steps: u64::MAX, time: None, memory: 1 << 30, cancel: None }
    }
}

impl Limits {
    /// Limits the work. A step is about one arithmetic operation, and counts alike on every machine.
    pub fn steps(self, steps: u64) -> Limits {
        Limits { steps, ..self }
    }

    /// Limits the wall-clock time.
    pub fn time(self, time: Duration) -> Limits {
        Limits { time: Some(time), ..self }
    }

    /// Limits the working memory, as estimated from the sizes of the solver's tables.
    pub fn memory(self, bytes: usize) -> Limits {
        Limits { memory: bytes, ..self }
    }

    /// Stops soon after another thread sets the flag.
    pub fn cancel(self, flag: Arc<AtomicBool>) -> Limits {
        Limits { cancel: Some(flag), ..self }
    }
}

/// Why a question stayed undecided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Stop {
    /// See [`Limits::steps`].
    #[error("the step limit was reached")]
    Steps,
    /// See [`Limits::time`].
    #[error("the time limit was reached")]
    Time,
    /// See [`Limits::memory`].
    #[error("the memory limit was reached")]
    Memory,
    /// See [`Limits::cancel`].
    #[error("the caller cancelled the question")]
    Cancelled,
    /// A number grew past 2^18 bits on the way to the answer.
    #[error("a number grew too long")]
    Digits,
    /// A term is nested deeper than [`Term::MAX_DEPTH`](crate::Term::MAX_DEPTH), or cases more than 256 deep.
    #[error("a term or a search is nested too deeply")]
    Depth,
    /// The system has a disjunction, and this crate was built without its `sat` feature.
    #[error("a disjunction needs the `sat` feature")]
    Disjunction,
    /// Neither a point with exact products nor a refutation was found. See [`Solver::open_product`](crate::Solver::open_product).
    #[error("a product of variables was left open")]
    Product,
    /// The answer may depend on what SMT-LIB leaves open: a bound variable's quotient by 0.
    #[error("a division with a bound variable may be by 0")]
    ByZero,
    /// A certificate was asked for, and the question has a quantifier.
    #[error("answers with quantifiers have no certificate")]
    Quantifier,
    /// A certificate was found, but its products multiply out to more than the checker takes.
    #[error("the certificate is too large to check")]
    Certificate,
    /// An answer failed its independent check, and was withheld. This is a bug: please report it.
    #[error("an answer failed its own check, which is a bug in the solver")]
    Unverified,
}

/// The steps between two looks at the clock.
const RATION: u64 = 1 << 14;

#[derive(Clone, Debug, Default)]
pub(crate) struct Meter {
    pub limits: Limits,
    /// Steps handed out and not yet spent.
    ration: u64,
    /// Steps not yet handed out.
    reserve: u64,
    pub deadline: Option<Instant>,
    /// Whether the deadline is still to be set, when the first ration ends.
    is_untimed: bool,
}

impl Meter {
    pub fn restart(&mut self) {
        self.restart_untimed();
        self.start_clock();
    }

    /// For work that counts all its steps. Most such questions end within one ration, and so never read the clock.
    pub fn restart_untimed(&mut self) {
        self.ration = if self.is_cancelled() { 0 } else { RATION.min(self.limits.steps) };
        self.reserve = self.limits.steps - self.ration;
        self.is_untimed = true;
    }

    fn start_clock(&mut self) {
        if std::mem::take(&mut self.is_untimed) {
            self.deadline = self.limits.time.and_then(|time| Instant::now().checked_add(time));
        }
    }

    fn is_cancelled(&self) -> bool {
        self.limits.cancel.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    /// Brings the deadline forward to this long from now, and returns the old one.
    pub fn hurry(&mut self, time: Duration) -> Option<Instant> {
        let sooner = self.deadline.into_iter().chain(Instant::now().checked_add(time)).min();
        self.reserve += std::mem::take(&mut self.ration);
        std::mem::replace(&mut self.deadline, sooner)
    }

    /// A meter with the same deadline and cancel flag, and these steps of its own.
    pub fn aside(&self, steps: u64) -> Meter {
        let limits = Limits { steps, cancel: self.limits.cancel.clone(), ..Limits::default() };
        Meter { limits, ration: 0, reserve: steps, deadline: self.deadline, is_untimed: false }
    }

    /// A meter that never stops.
    pub fn unlimited() -> Meter {
        let mut meter = Meter { limits: Limits::default().memory(usize::MAX), ..Meter::default() };
        meter.restart();
        meter
    }

    /// The default limits, with this meter's cancel flag and the time to its deadline.
    #[cfg(feature = "text")]
    pub fn time_left(&self) -> Limits {
        let time = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        Limits { time, cancel: self.limits.cancel.clone(), ..Limits::default() }
    }

    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<(), Stop> {
        match self.ration.checked_sub(steps as u64) {
            Some(left) => {
                self.ration = left;
                Ok(())
            }
            None => self.refill(steps as u64),
        }
    }

    /// The steps of this question so far.
    #[inline]
    pub fn spent(&self) -> u64 {
        self.limits.steps - self.reserve - self.ration
    }

    #[cold]
    fn refill(&mut self, steps: u64) -> Result<(), Stop> {
        // The ration stays empty after a failure, so that every later call fails too.
        let owed = steps - std::mem::take(&mut self.ration);
        let left = self.reserve.checked_sub(owed);
        self.reserve = left.unwrap_or(0);
        left.ok_or(Stop::Steps)?;
        if self.is_cancelled() {
            return Err(Stop::Cancelled);
        }
        self.start_clock();
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(Stop::Time);
        }
        self.ration = RATION.min(self.reserve);
        self.reserve -= self.ration;
        Ok(())
    }

    /// Whether a table of this size is allowed.
    #[inline]
    pub fn hold(&self, bytes: usize) -> Result<(), Stop> {
        if bytes > self.limits.memory { Err(Stop::Memory) } else { Ok(()) }
    }
}
