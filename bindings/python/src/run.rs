//! Runs the libraries outside the interpreter's lock, in a way that Ctrl-C can stop.
//!
//! Only a thread that waits can look for signals, and starting a second one costs ten times a usual question. So a call is
//! first tried in place for a moment. If the moment passes, that result is dropped, and the call starts again on a thread.

use formats::{Options, omega::Solver};
use pyo3::prelude::*;
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

/// How long a call runs in place, and how often a waiting thread looks for signals.
const MOMENT: Duration = Duration::from_millis(20);

/// Longer text is not tried in place, where reading it alone could take a moment.
pub const LONG_TEXT: usize = 64 << 10;

/// The stack that terms nested a thousand deep may need, and the size of a new one.
const NEEDED_STACK: usize = 2 << 20;
const NEW_STACK: usize = 8 << 20;

/// Seconds, steps and MiB. Python has validated them.
#[derive(Clone, Copy, FromPyObject)]
pub struct Limits(Option<f64>, Option<u64>, usize);

/// Runs work that recurses over terms. A Python thread may have very little stack.
#[inline]
pub fn deep<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(NEEDED_STACK, NEW_STACK, work)
}

impl Limits {
    fn options(self) -> Options {
        let (Limits(seconds, steps, memory), mut options) = (self, Options::default());
        options.timeout = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        (options.max_steps, options.max_memory) = (steps, memory);
        options
    }

    /// The result of `work`, which may be run twice.
    pub fn run<T: Send>(
        self,
        py: Python,
        is_long: bool,
        work: impl Fn(&Options, &mut Solver) -> T + Sync,
    ) -> PyResult<T> {
        if !is_long && let Some(result) = py.detach(|| deep(|| self.in_place(&work))) {
            return Ok(result);
        }
        Ok(self.on_threads(py, 1, 1, |_, options, solver| work(options, solver))?.swap_remove(0))
    }

    fn in_place<T>(self, work: impl Fn(&Options, &mut Solver) -> T) -> Option<T> {
        // A panic drops the solver that was taken.
        thread_local!(static SCRATCH: Cell<Option<Box<Solver>>> = const { Cell::new(None) });
        let (mut options, mut solver) = (self.options(), SCRATCH.take().unwrap_or_default());
        let is_final = options.timeout.is_some_and(|time| time <= MOMENT);
        options.timeout = options.timeout.filter(|_| is_final).or(Some(MOMENT));
        solver.set_limits(options.limits());
        let start = Instant::now();
        let result = work(&options, &mut solver);
        SCRATCH.set(Some(solver));
        // Within the moment, the shorter limit cannot have been reached.
        (is_final || start.elapsed() < MOMENT).then_some(result)
    }

    /// The result of each job, in order. The threads end with the call, so a `fork` loses none.
    pub fn on_threads<T: Send>(
        self,
        py: Python,
        jobs: usize,
        threads: usize,
        work: impl Fn(usize, &Options, &mut Solver) -> T + Sync,
    ) -> PyResult<Vec<T>> {
        let (mut options, cancel) = (self.options(), Arc::new(AtomicBool::new(false)));
        options.cancel = Some(cancel.clone());
        let (next, results) = (AtomicUsize::new(0), Vec::from_iter((0..jobs).map(|_| Mutex::new(None))));
        let serve = |_alive: mpsc::Sender<()>| {
            let mut solver = options.solver();
            let taken = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            for job in taken.take_while(|job| *job < jobs && !cancel.load(Ordering::Relaxed)) {
                let result = work(job, &options, &mut solver);
                _ = results[job].lock().map(|mut slot| *slot = Some(result));
            }
        };
        py.detach(|| {
            std::thread::scope(|scope| {
                let (alive, ended) = mpsc::channel();
                let spawn =
                    |alive| std::thread::Builder::new().stack_size(NEW_STACK).spawn_scoped(scope, || serve(alive));
                let started = vec![alive; threads.min(jobs)].into_iter().try_for_each(|alive| spawn(alive).map(drop));
                let done = started.map_err(PyErr::from).and_then(|()| wait(&ended));
                cancel.store(true, Ordering::Relaxed);
                done
            })
        })?;
        Ok(results.into_iter().filter_map(|slot| slot.into_inner().ok().flatten()).collect())
    }
}

/// Waits until all senders are gone, or a signal's handler raises.
fn wait(ended: &mpsc::Receiver<()>) -> PyResult<()> {
    while ended.recv_timeout(MOMENT) == Err(mpsc::RecvTimeoutError::Timeout) {
        Python::try_attach(|py| py.check_signals()).transpose()?;
    }
    Ok(())
}

/// A value that may nest deeply, and so needs stack to be freed.
pub struct Deep<T>(Option<T>);

impl<T> Deep<T> {
    pub fn new(value: T) -> Deep<T> {
        Deep(Some(value))
    }
}

impl<T> std::ops::Deref for Deep<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("it is only taken when it is dropped")
    }
}

impl<T> Drop for Deep<T> {
    fn drop(&mut self) {
        deep(|| drop(self.0.take()));
    }
}
