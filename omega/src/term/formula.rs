//! Conditions on terms.
//!
//! Every comparison is kept as `term >= 0` or `term = 0`: over the integers, `i < n` is `n - i - 1 >= 0`,
//! and its negation is `i - n >= 0`. Constants fold away as a formula is built.

use super::{Op, Shared, Term, Var};
use std::ops::{Not, RangeInclusive};

/// Comparisons of terms, joined by and, or and not.
///
/// ```
/// use omega::{Formula, System};
///
/// let mut system = System::new();
/// let [i, n] = system.vars(["i", "n"]);
/// let outside = i.less_than(0).or(i.at_least(n));
/// assert_eq!(outside.named(system.names()).to_string(), "i <= -1 or i >= n");
/// assert_eq!((!outside).evaluate(&[3.into(), 4.into()]), Some(true));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Formula {
    /// Always true, or always false.
    Const(bool),
    /// The term is zero or more.
    Ge(Term),
    /// The term is zero.
    Eq(Term),
    /// The formula does not hold.
    Not(Shared<Formula>),
    /// All of these hold.
    And(Shared<Vec<Formula>>),
    /// At least one of these holds.
    Or(Shared<Vec<Formula>>),
}

impl Default for Formula {
    fn default() -> Formula {
        Formula::Const(true)
    }
}

impl From<bool> for Formula {
    fn from(holds: bool) -> Formula {
        Formula::Const(holds)
    }
}

impl Formula {
    pub(crate) fn ge(term: Term) -> Formula {
        if let Some(n) = term.as_constant() { Formula::Const(*n >= 0) } else { Formula::Ge(term) }
    }

    pub(crate) fn eq(term: Term) -> Formula {
        term.as_constant().map(|n| n.is_zero()).map_or(Formula::Eq(term), Formula::Const)
    }

    /// The conjunction. Of nothing, it is true.
    pub fn all(parts: impl IntoIterator<Item = Formula>) -> Formula {
        Formula::join(parts, true)
    }

    /// The disjunction. Of nothing, it is false.
    pub fn any(parts: impl IntoIterator<Item = Formula>) -> Formula {
        Formula::join(parts, false)
    }

    /// Both hold.
    pub fn and(self, other: Formula) -> Formula {
        self.extend(other, true)
    }

    /// At least one holds.
    pub fn or(self, other: Formula) -> Formula {
        self.extend(other, false)
    }

    /// Where this holds, so does the other.
    pub fn implies(self, other: Formula) -> Formula {
        (!self).or(other)
    }

    /// Both hold, or neither does.
    pub fn iff(self, other: Formula) -> Formula {
        Formula::all([self.clone().implies(other.clone()), other.implies(self)])
    }

    /// Grows a list in place where it can, so that a long chain of `and`s takes linear time.
    fn extend(mut self, other: Formula, conjunction: bool) -> Formula {
        match (&mut self, conjunction, &other) {
            (_, _, Formula::Const(_) | Formula::And(_) | Formula::Or(_)) => Formula::join([self, other], conjunction),
            (Formula::And(parts), true, _) | (Formula::Or(parts), false, _) => match parts.try_push(other) {
                Ok(()) => self,
                Err(other) => Formula::join([self, other], conjunction),
            },
            _ => Formula::join([self, other], conjunction),
        }
    }

    fn join(parts: impl IntoIterator<Item = Formula>, conjunction: bool) -> Formula {
        Formula::join_each(&mut parts.into_iter(), conjunction)
    }

    /// Not generic, since each of the many callers has an iterator of its own type.
    fn join_each(parts: &mut dyn Iterator<Item = Formula>, conjunction: bool) -> Formula {
        let wrap = if conjunction { Formula::And } else { Formula::Or };
        let mut list = Vec::new();
        for part in parts {
            match (part, conjunction) {
                (Formula::Const(holds), _) if holds == conjunction => {}
                (decisive @ Formula::Const(_), _) => return decisive,
                (Formula::And(inner), true) | (Formula::Or(inner), false) => match inner.into_unique() {
                    Ok(inner) if list.is_empty() => list = inner,
                    Ok(inner) => list.extend(inner),
                    Err(inner) => list.push(wrap(inner)),
                },
                (part, _) => list.push(part),
            }
        }
        match list.len() {
            0 | 1 => list.pop().unwrap_or(Formula::Const(conjunction)),
            _ => Shared::new(list).map_or_else(too_deep, wrap),
        }
    }
}

fn too_deep() -> Formula {
    Formula::Ge(Term::of(Op::TooDeep))
}

impl Not for Formula {
    type Output = Formula;

    fn not(self) -> Formula {
        match self {
            Formula::Const(holds) => Formula::Const(!holds),
            Formula::Ge(term) => Formula::Ge(-term - 1),
            Formula::Not(inner) => (*inner).clone(),
            other => Shared::new(other).map_or_else(too_deep, Formula::Not),
        }
    }
}

macro_rules! comparisons {
    ($Type:ty) => {
        impl $Type {
            /// `self >= other`.
            pub fn at_least(&self, other: impl Into<Term>) -> Formula {
                Formula::ge(Term::from(self) - other)
            }

            /// `self <= other`.
            pub fn at_most(&self, other: impl Into<Term>) -> Formula {
                Formula::ge(other.into() - self)
            }

            /// `self > other`.
            pub fn greater_than(&self, other: impl Into<Term>) -> Formula {
                Formula::ge(Term::from(self) - other - 1)
            }

            /// `self < other`.
            pub fn less_than(&self, other: impl Into<Term>) -> Formula {
                Formula::ge(other.into() - self - 1)
            }

            /// `self = other`.
            pub fn equals(&self, other: impl Into<Term>) -> Formula {
                Formula::eq(Term::from(self) - other)
            }

            /// `self != other`.
            pub fn differs_from(&self, other: impl Into<Term>) -> Formula {
                !self.equals(other)
            }

            /// Between the ends of the range, both included.
            pub fn within<T: Into<Term>>(&self, range: RangeInclusive<T>) -> Formula {
                let (first, last) = range.into_inner();
                Formula::all([self.at_least(first), self.at_most(last)])
            }
        }
    };
}
comparisons!(Term);
comparisons!(Var);
