//! Reads Triton's IR, and makes a [`Launch`](crate::Launch) of it.
//!
//! ```
//! use race::triton::{Kernel, Setup};
//! use race::{Verdict, omega::Solver};
//!
//! let kernel = Kernel::parse(r#"
//! tt.func public @fill(%out: !tt.ptr<i32>, %stride: i32) {
//!   %row = tt.get_program_id x : i32
//!   %start = arith.muli %row, %stride : i32
//!   %first = tt.addptr %out, %start : !tt.ptr<i32>, i32
//!   tt.store %first, %row : !tt.ptr<i32> loc("fill.py":7:4)
//!   tt.return
//! }"#)?;
//! let mut solver = Solver::default();
//! let setup = Setup::default().grid(["8"]);
//! assert_eq!(kernel.launch(&setup.clone().arg("stride", 64), &mut solver)?.check(&mut solver).verdict, Verdict::RaceFree);
//!
//! let reading = kernel.launch(&setup, &mut solver)?;
//! let race = &reading.check(&mut solver).races[0];
//! assert_eq!((&race.params[0].1, reading.story(race).sites[0].line), (&0.into(), 7));
//! # Ok::<(), race::Error>(())
//! ```

// Each stage uses only those before it: `syntax` cuts the text into operations, `graph` says what they compute and touch,
// and `lower` evaluates that at symbolic lanes.
mod graph;
mod lower;
mod reading;
mod setup;
mod story;
mod syntax;

pub use reading::{Obstacle, Reading};
pub use setup::Setup;
pub use story::Story;
pub use syntax::Site;

use crate::Error;
use omega::{Int, Solver};

/// A kernel, which can be launched in many ways.
#[derive(Debug)]
pub struct Kernel(graph::Graph);

impl Kernel {
    /// Reads the text of a `.ttir` file, with one operation on a line, as Triton writes it.
    pub fn parse(text: &str) -> Result<Kernel, Error> {
        graph::Graph::of(&syntax::Module::parse(text)?).map(Kernel)
    }

    /// Its function's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The names of its arguments, in order. The parts of a tuple `t` are `t.0`, `t.1` and so on.
    pub fn arguments(&self) -> impl Iterator<Item = &str> {
        self.0.arguments.iter().map(|argument| &argument.name[..])
    }

    /// The arguments through which it may write.
    pub fn written(&self) -> impl Iterator<Item = &str> {
        self.0.written().into_iter().map(|at| &self.0.arguments[at].name[..])
    }

    /// The model of one launch, under the solver's limits.
    pub fn launch(&self, setup: &Setup, solver: &mut Solver) -> Result<Reading, Error> {
        solver.question(|solver| lower::launch(&self.0, setup, solver))
    }

    /// Whether it may touch a byte at or past this distance from a pointer argument, at an address that depends on no data.
    /// That tells whether a tensor of unknown size overlaps the next one in memory.
    pub fn reaches(&self, setup: &Setup, argument: &str, bytes: &Int, solver: &mut Solver) -> Result<bool, Error> {
        solver.question(|solver| lower::reaches(&self.0, setup, (argument, bytes), solver))
    }
}
