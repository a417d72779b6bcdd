//! Proofs that a system has no integer point.
//!
//! For `2x - 1 >= 0` (fact 0) and `-2x + 1 >= 0` (fact 1): a sum of fact 0 alone is divided by 2 and
//! rounded, to `x - 1 >= 0` (fact 2). Twice fact 2 plus fact 1 is `-1 >= 0`, which ends the proof.
//!
//! That is all that rows need. A `certificate` splits a formula into cases of rows, and a `ray` shows that a term has no
//! least value. No checker here shares code with the search.

mod certificate;
mod check;
mod meaning;
mod ray;
mod replay;

pub use certificate::{Certificate, Definition, Inference, Law, Literal};
pub use check::ProofError;
pub use ray::Ray;

use crate::{Int, Solver, System, solve::Meter};

/// One of the two rules. Facts are numbered from 0: the system's equalities, its inequalities, then
/// whatever the steps append.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ProofStep {
    /// Adds up facts, each times a multiplier that is negative only on an equality; divides by the gcd
    /// of the coefficients, rounding the constant down; and appends the result as `>= 0`. A negative
    /// constant alone is a contradiction: it closes the innermost case, or else ends the proof.
    Sum(Vec<(usize, Int)>),
    /// Opens a case in which this row, with its constant last, is `>= 0`. When the case closes, the
    /// row and all later facts give way to its negation.
    Assume(Vec<Int>),
}

/// A proof that the rows of a system have no integer solution.
///
/// ```
/// use omega::{Solver, System};
///
/// let mut system = System::new();
/// let [x, y] = system.vars(["x", "y"]);
/// system.require(y.at_least(7));
/// system.require((2 * x).within(1..=1));
///
/// let answer = Solver::default().prove(&system);
/// let proof = answer.proof().expect("2x = 1 has no solution");
/// proof.check(&system)?;
/// assert_eq!(proof.core(&system), [1, 2]); // The bound on y plays no part.
/// # Ok::<(), omega::ProofError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proof {
    steps: Vec<ProofStep>,
    certificate: Option<Box<Certificate>>,
}

impl From<Certificate> for Proof {
    /// A proof with no steps of its own, for a system whose conditions matter.
    fn from(certificate: Certificate) -> Proof {
        Proof { steps: Vec::new(), certificate: Some(Box::new(certificate)) }
    }
}

impl Proof {
    /// A proof from its steps, as read from a file. Nothing is checked until [`Proof::check`].
    pub fn new(steps: Vec<ProofStep>) -> Proof {
        Proof { steps, certificate: None }
    }

    /// The steps, in order.
    pub fn steps(&self) -> &[ProofStep] {
        &self.steps
    }

    /// The certificate that the proof was made from, if it was.
    pub fn certificate(&self) -> Option<&Certificate> {
        self.certificate.as_deref()
    }

    /// Checks the proof against a system, by arithmetic alone.
    pub fn check(&self, system: &System) -> Result<(), ProofError> {
        self.check_metered(system, &mut Meter::unlimited())
    }

    /// As [`Proof::check`], under a solver's limits. Those give [`ProofError::Stopped`]. The solver's search plays no part.
    pub fn check_with(&self, system: &System, solver: &mut Solver) -> Result<(), ProofError> {
        solver.question(|solver| self.check_metered(system, solver.meter()))
    }

    fn check_metered(&self, system: &System, meter: &mut Meter) -> Result<(), ProofError> {
        match self.certificate() {
            Some(whole) => whole.check_metered(system, meter),
            None => check::check(system, &self.steps, meter),
        }
    }

    /// The numbers of the [rows](System::rows) that the proof uses. They alone have no solution.
    /// A proof that was made from a certificate lists none.
    pub fn core(&self, system: &System) -> Vec<usize> {
        let mut used = vec![false; system.rows.len()];
        for step in &self.steps {
            if let ProofStep::Sum(addends) = step {
                for (fact, _) in addends.iter().filter(|(fact, _)| *fact < system.rows.len()) {
                    used[*fact] = true;
                }
            }
        }
        (0..used.len()).filter(|row| used[*row]).collect()
    }
}
