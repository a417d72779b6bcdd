//! Certificates that a formula without quantifiers has no integer point.
//!
//! For `x mod 2 = 1 and (x = 0 or x = 2)`, a certificate defines `q = floor(x / 2)` and a *gate* for each comparison and
//! connective. Its steps are clauses over the gates. Some are given by the problem. Two say that `x - 2q = 1` cannot hold
//! with `x = 0`, or with `x = 2`, and each of those has a [`Proof`]. The last is empty, and follows from the others.

use super::{Proof, ProofError, replay};
use crate::{Int, Rounding, Solver, System, Term, Var, solve::Meter};

/// A gate's number, counted from 1, or the negative of that for the gate's negation.
pub type Literal = i64;

/// A new variable or a gate, made of earlier ones. Its terms are affine.
///
/// Variables are numbered on from the problem's, and gates from 1, each in the order of their definitions.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Definition {
    /// A gate: the term is zero or more.
    Holds(Term),
    /// A gate: all of these hold.
    All(Vec<Literal>),
    /// A variable: the quotient of the first term by the second, or 0 where that is 0.
    Quotient(Term, Term, Rounding),
    /// A variable: the greatest of one or more terms.
    Max(Vec<Term>),
    /// A variable: the first term where the literal holds, and the second elsewhere.
    Select(Literal, Term, Term),
    /// A variable: the product of these.
    Product(Vec<Var>),
}

/// An instance of a law of products, which holds of all integers. Its terms are affine in the certificate's variables.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Law {
    /// If `p >= 0` and `q >= 0`, then `p·q >= 0`.
    Signs(Term, Term),
    /// If `p = 0`, then `p·q = 0`.
    Zero(Term, Term),
}

/// A clause, and why one of its literals holds at each point of the problem. Clauses are numbered from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Inference {
    /// This one literal says what the problem, a definition of a variable, or a law says.
    Given(Literal),
    /// The first literal is of a gate `All`, whose definition gives the clause.
    Gate(Vec<Literal>),
    /// The literals are of gates `Holds`, and the proof refutes their negations. Those are its first facts, in order. Its
    /// variables are the ones that they have, in order.
    Case(Vec<Literal>, Proof),
    /// With these literals false, each earlier clause listed leaves one literal, which is then true, and the last leaves none.
    Chain(Vec<Literal>, Vec<usize>),
}

/// A proof that a system has no integer point, whatever its conditions. It ends with the empty clause.
///
/// ```
/// # #[cfg(feature = "sat")] {
/// use omega::{Evidence, Solver, System};
///
/// let mut system = System::new();
/// let [i, n] = system.vars(["i", "n"]);
/// system.require(i.times(n).less_than(n).and(i.at_least(1)).and(n.at_least(0)));
///
/// let Evidence::Unsat(certificate) = Solver::default().certify(&system) else { panic!() };
/// assert_eq!(certificate.check(&system), Ok(()));
/// assert!(certificate.check(&System::new()).is_err());
/// # }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Certificate {
    /// How many of the variables are the problem's.
    pub vars: usize,
    /// The new variables and the gates.
    pub definitions: Vec<Definition>,
    /// What is used about products.
    pub laws: Vec<Law>,
    /// The clauses.
    pub steps: Vec<Inference>,
}

impl Certificate {
    /// A certificate from its parts, as read from a file. Nothing is checked until [`Certificate::check`].
    pub fn new(vars: usize, definitions: Vec<Definition>, laws: Vec<Law>, steps: Vec<Inference>) -> Certificate {
        Certificate { vars, definitions, laws, steps }
    }

    /// Checks that the system has no point, with no search.
    pub fn check(&self, system: &System) -> Result<(), ProofError> {
        self.check_metered(system, &mut Meter::unlimited())
    }

    /// As [`Certificate::check`], under a solver's limits. Those give [`ProofError::Stopped`].
    pub fn check_with(&self, system: &System, solver: &mut Solver) -> Result<(), ProofError> {
        solver.question(|solver| self.check_metered(system, solver.meter()))
    }

    pub(crate) fn check_metered(&self, system: &System, meter: &mut Meter) -> Result<(), ProofError> {
        replay::check(self, system, meter)
    }

    /// Checks that the term is `least` or more at each point of the system.
    pub fn check_bound(&self, system: &System, term: &Term, least: &Int) -> Result<(), ProofError> {
        let mut better = system.clone();
        better.require(term.less_than(least));
        self.check(&better)
    }
}
