//! One thread's options and memory.

use crate::options::Options;
use omega::{Solver, System};

/// Options, and scratch memory that is kept between problems. No answer carries over. Keep one for each thread.
#[derive(Debug)]
pub struct Worker {
    pub(crate) options: Options,
    pub(crate) solver: Solver,
    pub(crate) system: System,
}

impl Worker {
    /// A worker that applies these options to each problem.
    pub fn new(options: Options) -> Worker {
        Worker { solver: options.solver(), system: System::new(), options }
    }

    /// Its options.
    pub fn options(&self) -> &Options {
        &self.options
    }
}

impl Default for Worker {
    fn default() -> Worker {
        Worker::new(Options::default())
    }
}
