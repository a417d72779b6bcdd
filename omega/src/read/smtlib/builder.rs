//! Keeps the terms of a script small, by standing new variables in for large ones.
//!
//! In `(let ((s (+ x1 … x1000))) …)` each use of `s` would copy a thousand coefficients. So `s` becomes
//! a new variable, defined by `s = x1 + … + x1000`. Deep terms and formulas are cut in the same way. A
//! definition gives its variable a value at every point, so it changes no answer. What has a bound variable is never cut.

use super::division::ByZero;
use crate::{Formula, Int, Term, Var};
use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

/// Values are cut beyond this depth, which leaves room below [`Term::MAX_DEPTH`].
const MAX_DEPTH: usize = 200;
/// The longest sum that is copied.
const MAX_WIDTH: usize = 512;
/// The work that the commands in force may take to expand. A unit stands for about 24 bytes.
const MAX_WORK: usize = 1 << 25;
pub(super) const TOO_LARGE: &str = "too large: the script expands to more than";
/// The work of one operation, besides its coefficients.
pub(super) const OPERATION: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sort {
    Int,
    Bool,
}

impl Display for Sort {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Value {
    Int(Term),
    Bool(Formula),
}

impl Value {
    /// A Boolean is an integer variable, which is true when it is positive.
    pub fn of(var: Var, sort: Sort) -> Value {
        match sort {
            Sort::Int => Value::Int(var.into()),
            Sort::Bool => Value::Bool(var.at_least(1)),
        }
    }

    /// A constant that every operator of the sort accepts.
    pub fn sample(sort: Sort) -> Value {
        match sort {
            Sort::Int => Value::Int(1.into()),
            Sort::Bool => Value::Bool(true.into()),
        }
    }

    pub fn sort(&self) -> Sort {
        if matches!(self, Value::Int(_)) { Sort::Int } else { Sort::Bool }
    }

    pub fn has_bound_variable(&self) -> bool {
        match self {
            Value::Int(term) => term.var_count() > Var::FIRST_BOUND,
            Value::Bool(formula) => formula.var_count() > Var::FIRST_BOUND,
        }
    }

    /// The constant that this is at a point.
    pub fn at(&self, point: &[Int]) -> Option<Value> {
        Some(match self {
            Value::Int(term) => Value::Int(term.evaluate(point)?.into()),
            Value::Bool(formula) => Value::Bool(formula.evaluate(point)?.into()),
        })
    }

    /// The work of finding this in a table. A large part goes by its address, and a small one is walked.
    pub fn hash_work(&self) -> usize {
        let size = match self {
            Value::Int(term) => term.size(),
            Value::Bool(formula) => formula.size(),
        };
        OPERATION + 2 * size.min(crate::term::SMALL as usize)
    }

    /// The sum that a clone would copy.
    fn sum(&self) -> Option<&Term> {
        match self {
            Value::Int(term) | Value::Bool(Formula::Ge(term) | Formula::Eq(term)) => Some(term),
            Value::Bool(_) => None,
        }
    }
}

/// The work of making or copying a sum. Long numbers count as their products would.
pub(super) fn weight(term: &Term) -> usize {
    term.numbers().map(|n| 1 + (n.bits() / 64 + (n.bits() / 1024).pow(2)) as usize).sum()
}

/// What one command adds to the assertion stack, besides its own term. An `Err` is a message.
#[derive(Debug)]
pub(super) struct Builder {
    /// All variables, old and new.
    pub vars: usize,
    /// All work, old and new.
    pub work: usize,
    pub definitions: Vec<Formula>,
    /// All divisions by a term that may be 0, old and new.
    pub divisions: Arc<Vec<ByZero>>,
    /// Whether names stand for their values in a model.
    pub is_evaluating: bool,
}

impl Builder {
    pub fn spend(&mut self, work: usize) -> Result<(), String> {
        self.work = self.work.saturating_add(work);
        if self.work > MAX_WORK {
            return Err(format!("{TOO_LARGE} {} operations", MAX_WORK / OPERATION));
        }
        Ok(())
    }

    pub fn copy(&mut self, value: &Value) -> Result<Value, String> {
        self.spend(value.sum().map_or(1, weight)).map(|()| value.clone())
    }

    /// Pays for the result of an operation, and makes it shallow.
    pub fn made(&mut self, value: Value) -> Result<Value, String> {
        if value.sum().is_some_and(|sum| sum.numbers().any(|n| n.bits() > Int::MAX_READ_BITS)) {
            return Err(format!("a number grows past the limit of {} digits", Int::MAX_DIGITS));
        }
        if value.sum().is_some_and(Term::has_gap) {
            let (digits, depth) = (Int::MAX_DIGITS, Term::MAX_DEPTH);
            return Err(format!("a term grows past the limit of {digits} digits, or of {depth} levels"));
        }
        self.spend(OPERATION + value.sum().map_or(0, weight))?;
        let depth = match &value {
            Value::Int(term) => term.depth(),
            Value::Bool(formula) => formula.depth(),
        };
        Ok(if depth > MAX_DEPTH { self.cut(value) } else { value })
    }

    /// An equal value that is cheap to copy.
    pub fn narrow(&mut self, value: Value) -> Value {
        if value.sum().is_some_and(|sum| sum.vars().len() + sum.ops().len() > MAX_WIDTH) {
            self.cut(value)
        } else {
            value
        }
    }

    pub fn fresh(&mut self) -> Var {
        self.vars += 1;
        Var::at(self.vars - 1)
    }

    fn cut(&mut self, value: Value) -> Value {
        if value.has_bound_variable() {
            return value;
        }
        let (var, sort) = (self.fresh(), value.sort());
        self.definitions.push(match value {
            Value::Int(term) => term.equals(var),
            Value::Bool(formula) => formula.iff(var.at_least(1)),
        });
        Value::of(var, sort)
    }
}
