//! A problem file as the libraries' own types, for questions that no command asks.
//!
//! ```
//! let loops = formats::load::loops(r#"{
//!     "Program": {"Params": ["N"], "Statements": [
//!         {"Name": "S", "Iters": ["i"], "Domain": "0 < i < N", "Order": ["i"], "Writes": ["A[i]"], "Reads": ["A[i - 1]"]}
//!     ]},
//!     "Schedule": {"Steps": [{"Reverse": "i"}]}
//! }"#)?;
//! let verdict = loops.program.prepare()?.checker().check(&loops.schedules[0])?;
//! assert_eq!(verdict.witness().map(|witness| witness.array()), Some("A"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use crate::error::{Error, refusing};
use crate::json;
use crate::options::Notation;
use crate::problem::{launch::LaunchFile, loops, set::Set};
use legality::{AffineSchedule, Candidate, Program};
use omega::System;
use race::Launch;

/// A nest or a program, with its schedules.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loops {
    /// A nest is a program of one statement.
    pub program: Program,
    /// The keys that each schedule gives, in whichever form it was written.
    pub schedules: Vec<AffineSchedule>,
}

/// The input of `check` or `deps`.
pub fn loops(text: &str) -> Result<Loops, Error> {
    refusing(|| {
        let problem = loops::Problem::parse(text)?;
        let program = problem.subject.program()?;
        let keys = problem.plans.iter().enumerate().map(|(at, plan)| {
            loops::in_list(plan.keys(&program).map(|keys| keys.into_owned()).map_err(Into::into), problem.is_list, at)
        });
        Ok(Loops { schedules: keys.collect::<anyhow::Result<_>>()?, program })
    })
}

/// The constraints in an input of `solve`. A variable without a name is existential.
pub fn system(text: &str, notation: Notation) -> Result<System, Error> {
    refusing(|| Ok(Set::parse(text, notation, &mut omega::Solver::default())?.system))
}

/// The kernel and the grid in an input of `race`. The keys that only steer a check are left to [`race`](fn@crate::race).
pub fn launch(text: &str) -> Result<Launch, Error> {
    refusing(|| Ok(json::parse::<LaunchFile>(text)?.builder()?.build()?))
}
