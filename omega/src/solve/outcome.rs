//! Answers. "Undecided" is one of them, and nothing here turns it into a yes or a no.

use crate::{Certificate, Int, Proof, Ray, Stop, Var};
use std::ops::Index;

/// Whether a system has an integer point.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub enum Outcome {
    /// It has this one, which plain evaluation has confirmed.
    Sat(Model),
    /// It has none.
    Unsat,
    /// A limit ended the search.
    Unknown(Stop),
}

impl Outcome {
    /// The model, or `None` for unsat, or why neither is known. Made for the `?` operator.
    #[inline]
    pub fn decided(self) -> Result<Option<Model>, Stop> {
        match self {
            Outcome::Sat(model) => Ok(Some(model)),
            Outcome::Unsat => Ok(None),
            Outcome::Unknown(stop) => Err(stop),
        }
    }
}

impl From<Result<Option<Model>, Stop>> for Outcome {
    #[inline]
    fn from(answer: Result<Option<Model>, Stop>) -> Outcome {
        match answer {
            Ok(Some(model)) => Outcome::Sat(model),
            Ok(None) => Outcome::Unsat,
            Err(stop) => Outcome::Unknown(stop),
        }
    }
}

/// A value for each variable. `model[x]` is that of `x`, or 0 if the system has no such variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Model(pub(crate) Vec<Int>);

impl Model {
    /// The values, in the order of the variables.
    #[inline]
    pub fn values(&self) -> &[Int] {
        &self.0
    }
}

impl Index<Var> for Model {
    type Output = Int;

    #[inline]
    fn index(&self, var: Var) -> &Int {
        self.0.get(var.index()).unwrap_or(const { &Int::ZERO })
    }
}

/// An outcome with its certificate. See [`Solver::prove`](crate::Solver::prove).
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Certified {
    pub(crate) outcome: Outcome,
    pub(crate) proof: Option<Proof>,
}

impl Certified {
    /// The answer. A model is its own certificate.
    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    /// The proof, if the system's rows alone have no solution.
    pub fn proof(&self) -> Option<&Proof> {
        self.proof.as_ref()
    }
}

/// An answer with all that a checker needs. See [`Solver::certify`](crate::Solver::certify).
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
#[non_exhaustive]
pub enum Evidence {
    /// The system has this point.
    Sat(Model),
    /// It has none.
    Unsat(Certificate),
    /// A term's least value, a point that reaches it, and a certificate for [`Certificate::check_bound`].
    Least(Int, Model, Certificate),
    /// The term has no least value. The ray starts at the point.
    Unbounded(Model, Ray),
    /// A limit ended the search, or the question has a quantifier.
    Unknown(Stop),
}
