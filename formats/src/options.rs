//! What the command's flags choose.

use crate::json::Pairs;
use anyhow::anyhow;
use legality::Program;
use omega::{Int, Limits, Method, Solver, Stop};
use std::sync::{Arc, atomic::AtomicBool};
use std::time::Duration;

/// How a system is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notation {
    /// Omega's JSON.
    #[default]
    Json,
    /// An SMT-LIB script.
    Smt2,
    /// An isl set or relation.
    Isl,
}

/// How a result is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// One line for each problem.
    Json,
    /// For people to read.
    Text,
}

/// Which dependences `deps` gives as relations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Basis {
    /// Each two accesses to one element, of which one writes.
    Memory,
    /// Each read, and the write that it sees.
    Value,
}

/// The limits, and what to report. Each field is the flag of that name; a command reads those that it has.
///
/// ```
/// let mut options = formats::Options::default();
/// options.proof = true;
/// let problem = r#"{"Vars": ["x"], "Constraints": ["2x = 1"]}"#;
/// let report = formats::solve(problem, formats::Notation::Json, &mut formats::Worker::new(options))?;
/// assert!(report.text().contains("Proof"));
/// # Ok::<(), formats::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The time for each problem. The default is 5 seconds.
    pub timeout: Option<Duration>,
    /// The work for each problem, which counts alike on every machine.
    pub max_steps: Option<u64>,
    /// The solver's memory for each problem, in MiB. The default is 512.
    pub max_memory: usize,
    /// Leaves a problem undecided soon after another thread sets it.
    pub cancel: Option<Arc<AtomicBool>>,
    /// How the solver works.
    pub method: Method,
    /// The default is like the input: JSON for JSON, diagnostics for C, and replies for SMT-LIB.
    pub format: Option<Format>,
    /// Whether diagnostics have a terminal's colours.
    pub colour: bool,
    /// Beside the JSON for a source file, puts its diagnostics in [the notes](crate::Report::notes).
    pub diagnostics: bool,
    /// Adds the time that each problem took.
    pub stats: bool,
    /// Adds proofs to an unsat answer or a legal verdict.
    pub proof: bool,
    /// Conditions on the parameters, such as `lda >= m`.
    pub assume: Vec<String>,
    /// Lets a transformation in a C file reorder sums and products.
    pub reassociate: bool,
    /// Also compares every pair of iterations.
    pub brute: bool,
    /// The parameters' values for `brute`.
    pub params: Vec<(String, Int)>,
    /// Suggests a legal schedule near an illegal one.
    pub find_legal: bool,
    /// Gives the exact condition under which a schedule is legal.
    pub conditions: bool,
    /// Gives a witness for each broken pair of accesses.
    pub all: bool,
    /// Draws [a picture](crate::Report::svg).
    pub svg: bool,
    /// Gives dependences as isl relations.
    pub relations: Option<Basis>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            timeout: Some(Duration::from_secs(5)),
            max_steps: None,
            max_memory: 512,
            cancel: None,
            method: Method::default(),
            format: None,
            colour: false,
            diagnostics: false,
            stats: false,
            proof: false,
            assume: Vec::new(),
            reassociate: false,
            brute: false,
            params: Vec::new(),
            find_legal: false,
            conditions: false,
            all: false,
            svg: false,
            relations: None,
        }
    }
}

impl Options {
    /// A solver with these limits and this method.
    pub fn solver(&self) -> Solver {
        Solver::new(self.limits()).method(self.method)
    }

    /// The limits alone, for [`Solver::set_limits`].
    pub fn limits(&self) -> Limits {
        let limits =
            Limits::default().steps(self.max_steps.unwrap_or(u64::MAX)).memory(self.max_memory.saturating_mul(1 << 20));
        let limits = self.timeout.into_iter().fold(limits, Limits::time);
        self.cancel.iter().cloned().fold(limits, Limits::cancel)
    }

    /// Why a problem is undecided, and which flag would help.
    pub(crate) fn reason(&self, stop: Stop) -> String {
        match (stop, self.timeout) {
            (Stop::Time, Some(time)) => {
                format!("the time limit of {} s was reached; --timeout raises it", time.as_secs_f64())
            }
            (Stop::Steps, _) => format!("{stop}; --max-steps raises it"),
            (Stop::Memory, _) => {
                format!("the memory limit of {} MiB was reached; --max-memory raises it", self.max_memory)
            }
            _ => stop.to_string(),
        }
    }

    /// As [`Options::reason`], just after the solver stopped on a system with these names.
    pub(crate) fn explain(&self, stop: Stop, solver: &Solver, names: &[String]) -> String {
        if stop == Stop::Product { solver.explain(stop, names) } else { self.reason(stop) }
    }

    /// The values of a program's parameters, in their order, for the exhaustive check.
    pub(crate) fn sizes(&self, program: &Program) -> anyhow::Result<Vec<Int>> {
        let given = self.params.iter().filter(|(name, _)| program.params().contains(name));
        let given: Pairs<&Int> = given.map(|(name, value)| (name, value)).collect();
        let values = given
            .select(program.params().iter().map(String::as_str))
            .map_err(|cause| anyhow!("--brute needs --param NAME=VALUE for each parameter: {cause}"))?;
        Ok(values.into_iter().map(|value| (*value).clone()).collect())
    }

    /// Whether a JSON problem is answered in text.
    pub(crate) fn wants_text(&self) -> bool {
        self.format == Some(Format::Text)
    }
}
