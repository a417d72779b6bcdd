//! Rays, which show that a term has no least value.
//!
//! Along `x = 1 - 4t`, the term `floor(x / 2)` is `-2t` and `x mod 2` is 1. Far enough out every term is such a *line*, and
//! every comparison has one truth: that of the slopes, or of the starts if the slopes are equal.

use super::ProofError;
use crate::{Formula, Int, Op, Rounding, System, Term};
use std::collections::HashMap;

/// Longer numbers are not multiplied.
const MAX_BITS: u64 = 1 << 20;

/// The points `start + t·direction`, which satisfy a system for all large `t`, while a term falls without end.
///
/// ```
/// # #[cfg(feature = "sat")] {
/// use omega::{Evidence, Solver, System, Term};
///
/// let mut system = System::new();
/// let x = system.var("x");
/// system.require(Term::from(x).modulo(3)?.equals(1));
///
/// let Evidence::Unbounded(_, ray) = Solver::default().certify_minimum(&system, x) else { panic!() };
/// assert_eq!(ray.check(&system, &x.into()), Ok(()));
/// assert!(ray.check(&system, &-x).is_err());
/// # }
/// # Ok::<(), omega::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ray {
    /// A value for each variable.
    pub start: Vec<Int>,
    /// What each variable gains at each step.
    pub direction: Vec<Int>,
}

/// The slope and the start. Of two lines, the greater pair is in the end the higher.
type Line = (Int, Int);

struct Tracer<'a> {
    ray: &'a Ray,
    /// The shared parts, by address.
    lines: HashMap<usize, Line>,
    truths: HashMap<(usize, bool), bool>,
}

impl Ray {
    /// Nothing is checked until [`Ray::check`].
    pub fn new(start: Vec<Int>, direction: Vec<Int>) -> Ray {
        Ray { start, direction }
    }

    /// Checks that the term has no least value over the system's points, with no search.
    pub fn check(&self, system: &System, term: &Term) -> Result<(), ProofError> {
        let (formula, mut tracer) =
            (system.formula(), Tracer { ray: self, lines: HashMap::new(), truths: HashMap::new() });
        let fault = match (tracer.formula(&formula), tracer.term(term)) {
            (None, _) | (_, None) => "does not keep each term on a line",
            (Some(false), _) => "leaves the system",
            (_, Some((slope, _))) if slope >= 0 => "does not improve the objective",
            _ => return Ok(()),
        };
        Err(ProofError::Ray(fault))
    }
}

impl Tracer<'_> {
    fn formula(&mut self, formula: &Formula) -> Option<bool> {
        Some(match formula {
            Formula::Const(holds) => *holds,
            Formula::Ge(term) => self.term(term)? >= Line::default(),
            Formula::Eq(term) => self.term(term)? == Line::default(),
            Formula::Not(inner) => !self.formula(inner)?,
            Formula::And(parts) | Formula::Or(parts) => {
                let key @ (_, is_and) = (parts.address(), matches!(formula, Formula::And(_)));
                if let Some(known) = self.truths.get(&key) {
                    return Some(*known);
                }
                let truths = parts.iter().map(|part| self.formula(part)).collect::<Option<Vec<_>>>()?;
                *self.truths.entry(key).or_insert(if is_and {
                    !truths.contains(&false)
                } else {
                    truths.contains(&true)
                })
            }
        })
    }

    fn term(&mut self, term: &Term) -> Option<Line> {
        let (mut slope, mut start) = (Int::ZERO, term.constant().clone());
        for (var, a) in term.vars() {
            slope += a * self.ray.direction.get(var.index())?;
            start += a * self.ray.start.get(var.index())?;
        }
        for (op, a) in term.ops() {
            let line = self.lines.get(&op.address()).cloned().or_else(|| self.op(op))?;
            (slope, start) = (slope + a * &line.0, start + a * &line.1);
            self.lines.insert(op.address(), line);
        }
        Some((slope, start))
    }

    fn op(&mut self, op: &Op) -> Option<Line> {
        let ((slope, start), (growth, divisor), rounding) = match op {
            Op::Floor(term, by) | Op::Mod(term, by) => (self.term(term)?, (Int::ZERO, by.clone()), Rounding::Down),
            Op::Quotient(a, b, rounding) | Op::Remainder(a, b, rounding) => (self.term(a)?, self.term(b)?, *rounding),
            Op::Product(left, right) => {
                let ((a, b), (c, d)) = (self.term(left)?, self.term(right)?);
                let is_short = [&a, &b, &c, &d].iter().all(|number| number.bits() <= MAX_BITS);
                return (is_short && (a.is_zero() || c.is_zero())).then(|| (a * &d + c * &b, b * d));
            }
            Op::Min(options) | Op::Max(options) => {
                let lines = options.iter().map(|option| self.term(option)).collect::<Option<Vec<_>>>()?.into_iter();
                return if matches!(op, Op::Min(_)) { lines.min() } else { lines.max() };
            }
            Op::Select(condition, then, otherwise) => {
                return if self.formula(condition)? { self.term(then) } else { self.term(otherwise) };
            }
            Op::Exists(..) | Op::ByZero(..) | Op::TooDeep => return None,
        };
        let quotient = (rounding.quotient(&slope, &divisor), rounding.quotient(&start, &divisor));
        let remainder = (slope - &quotient.0 * &divisor, start - &quotient.1 * &divisor);
        let is_line = growth.is_zero() && (remainder.0.is_zero() || divisor.is_zero());
        is_line.then_some(if matches!(op, Op::Floor(..) | Op::Quotient(..)) { quotient } else { remainder })
    }
}
