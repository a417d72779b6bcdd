//! Reads C expressions as terms and formulas, where they are affine.
//!
//! After `const int last = n - 1;` the subscript `last - i / 2` is `n - 1 - floor(i / 2)` if `i` cannot be
//! negative there. Otherwise it rounds towards zero, as C does. Counters are variables from 0, by their
//! depth in the nest, and parameters follow from [`FIRST_PARAM`], as they are met.

use super::delinearise::Polynomial;
use super::tokens::Span;
use super::tree::{Expr, ExprKind, Function, Id, Loop, Operator, Storage, Type};
use omega::{Formula, Int, Op, Solver, Stop, Term, Validity, Var};
use rustc_hash::FxHashMap;

pub(super) const FIRST_PARAM: usize = crate::model::MAX_LOOPS;

/// How deep one name may stand for another.
const MAX_ALIASES: usize = 200;

/// The most divisions and choices in one term. Each may repeat its operand, so nesting them doubles the size.
const MAX_OPS: usize = 256;

pub(super) struct Scope<'f> {
    pub function: &'f Function,
    pub solver: &'f mut Solver,
    /// The nest. What it writes or declares is no parameter.
    pub nest: Span,
    /// Variables that may differ from thread to thread.
    pub varying: Vec<Id>,
    pub params: Vec<Id>,
    pub counters: Vec<Id>,
    /// The counters of the loops around the nest, which are parameters here.
    pub outer_counters: Vec<Id>,
    /// What holds here.
    pub known: Vec<Formula>,
    /// The limit that made some answer `None`.
    pub stop: Option<Stop>,
    /// How many aliases are being expanded, and those that have been since the outermost began.
    aliases: usize,
    expanded: FxHashMap<Id, Option<Term>>,
}

/// What is known where a condition is true, and where it is false.
pub(super) struct Branches {
    pub when: [Formula; 2],
    pub is_exact: bool,
}

/// The iterations of a loop.
pub(super) struct Range {
    pub domain: Formula,
    /// The counter, or its negation if the loop runs down.
    pub order: Term,
    /// The iteration number from 0, if the start is affine, and its last value, if the bound is too.
    pub number: Option<Term>,
    pub last: Option<Term>,
}

impl<'f> Scope<'f> {
    pub fn new(function: &'f Function, solver: &'f mut Solver, nest: Span) -> Scope<'f> {
        let (varying, params, counters, outer_counters, known, expanded) = Default::default();
        Scope {
            function,
            solver,
            nest,
            varying,
            params,
            counters,
            outer_counters,
            known,
            stop: None,
            aliases: 0,
            expanded,
        }
    }

    pub fn constant(&mut self, expr: &Expr) -> Option<Int> {
        self.term(expr)?.as_constant().cloned()
    }

    pub fn term(&mut self, expr: &Expr) -> Option<Term> {
        self.polynomial(expr)?.into_term()
    }

    /// Whether the claim holds wherever the condition does.
    pub fn proves(&mut self, condition: Formula, claim: &Formula) -> bool {
        let validity = self.solver.implies(&condition, claim);
        self.stop = if let Validity::Unknown(stop) = validity { Some(stop) } else { self.stop };
        validity == Validity::Holds
    }

    pub fn polynomial(&mut self, expr: &Expr) -> Option<Polynomial> {
        self.solver.spend(64).map_err(|stop| self.stop = Some(stop)).ok()?;
        match &expr.kind {
            ExprKind::Integer(n) => Some(Term::from(n).into()),
            ExprKind::Name(id) => self.name(*id).map(Polynomial::from),
            ExprKind::Negative(inner) => self.polynomial(inner)?.times(&Term::from(-1).into()),
            ExprKind::Cast(ty, inner) => self.polynomial(inner).filter(|value| self.fits(ty, value)),
            ExprKind::Binary(Operator::Plus, left, right) => Some(self.polynomial(left)?.plus(self.polynomial(right)?)),
            ExprKind::Binary(Operator::Minus, left, right) => {
                Some(self.polynomial(left)?.plus(self.polynomial(right)?.times(&Term::from(-1).into())?))
            }
            ExprKind::Binary(Operator::Multiply, left, right) => self.polynomial(left)?.times(&self.polynomial(right)?),
            ExprKind::Binary(operator @ (Operator::Divide | Operator::Modulo), left, right) => {
                let (dividend, divisor) = (self.term(left)?, self.constant(right)?);
                self.divide(dividend, divisor, *operator == Operator::Modulo).filter(is_small).map(Polynomial::from)
            }
            ExprKind::Binary(operator, left, right) if *operator != Operator::Index => {
                let [a, b] = [self.constant(left)?, self.constant(right)?]
                    .map(|n| n.to_i64().filter(|n| *n >= 0).map(i128::from));
                let value = match (operator, a?, b?) {
                    (Operator::ShiftLeft, a, b @ ..63) => a << b,
                    (Operator::ShiftRight, a, b @ ..63) => a >> b,
                    (Operator::BitwiseAnd, a, b) => a & b,
                    (Operator::BitwiseOr, a, b) => a | b,
                    (Operator::BitwiseXor, a, b) => a ^ b,
                    _ => return None,
                };
                Some(Term::from(value).into())
            }
            ExprKind::Conditional(parts) => {
                let Branches { when: [_, condition], is_exact: true } = self.branches(&parts[0]) else { return None };
                Some(choose(condition, self.term(&parts[1])?, self.term(&parts[2])?))
                    .filter(is_small)
                    .map(Polynomial::from)
            }
            _ => None,
        }
    }

    pub fn name(&mut self, id: Id) -> Option<Term> {
        if let Some(depth) = self.counters.iter().position(|counter| *counter == id) {
            return Some(Var::at(depth).into());
        }
        let symbol = self.function.symbols.get(id).filter(|symbol| symbol.ty.is_integer())?;
        self.alias(id).or_else(|| {
            let is_local = symbol.storage == Storage::Automatic && self.nest.holds(symbol.life.first);
            if is_local || self.nest.holds_any(&symbol.writes) || self.varying.contains(&id) {
                return None;
            }
            if !self.params.contains(&id) {
                self.params.push(id);
            }
            let at = self.params.iter().position(|param| *param == id)?;
            Some(Var::at(FIRST_PARAM + at).into())
        })
    }

    /// The initialiser that a variable stands for.
    fn alias(&mut self, id: Id) -> Option<Term> {
        let (function, symbol) = (self.function, &self.function.symbols[id]);
        let is_fixed = symbol.ty.is_const
            || (symbol.storage != Storage::Global && symbol.writes.is_empty() && !symbol.is_address_taken);
        let initialiser = symbol.initialiser.as_ref().filter(|_| is_fixed && self.aliases < MAX_ALIASES)?;
        if initialiser.names().any(|other| other == id || !function.keeps_value(other, symbol.life)) {
            return None;
        }
        if let Some(value) = self.expanded.get(&id) {
            return value.clone();
        }
        self.aliases += 1;
        let value = self.term(initialiser).filter(|value| self.fits(&symbol.ty, &value.clone().into()));
        self.aliases -= 1;
        // The value may rest on what is known here, so it is not kept for other places.
        if self.aliases == 0 {
            self.expanded.clear();
        } else {
            self.expanded.insert(id, value.clone());
        }
        value
    }

    /// Whether converting to a type leaves the value as it is. Programs cut values down to a byte on purpose,
    /// so that needs a proof. For wider types it is part of the assumption that nothing wraps.
    fn fits(&mut self, ty: &Type, value: &Polynomial) -> bool {
        match (ty.narrow_range(), value.as_constant()) {
            _ if !ty.is_integer() => false,
            (None, Some(n)) => *n >= 0 || !ty.is_unsigned(),
            (Some(range), Some(n)) => n.to_i64().is_some_and(|n| range.contains(&n)),
            (Some(range), None) if *range.end() <= 255 => {
                value.clone().into_term().is_some_and(|value| self.proves(self.context(), &value.within(range)))
            }
            (_, None) => true,
        }
    }

    /// All that is known here.
    pub fn context(&self) -> Formula {
        Formula::all(self.known.iter().cloned().chain([self.signs()]))
    }

    /// That no unsigned parameter is negative.
    fn signs(&self) -> Formula {
        let unsigned = self.params.iter().enumerate().filter(|(_, id)| self.function.symbols[**id].ty.is_unsigned());
        Formula::all(unsigned.map(|(at, _)| Var::at(FIRST_PARAM + at).at_least(0)))
    }

    fn divide(&mut self, dividend: Term, divisor: Int, wants_remainder: bool) -> Option<Term> {
        let size = divisor.abs();
        let (down, up) = (dividend.clone().floor_div(&size).ok()?, dividend.clone().ceil_div(&size).ok()?);
        let quotient = match dividend.as_constant() {
            Some(n) if *n < 0 => up,
            Some(_) => down,
            None if !self.proves(self.context(), &dividend.at_least(0)) => down.max(0) + up.min(0),
            None if wants_remainder => return dividend.modulo(size).ok(),
            None => down,
        };
        Some(if wants_remainder { dividend - quotient * size } else { quotient * divisor.signum() })
    }

    pub fn branches(&mut self, condition: &Expr) -> Branches {
        let exact = |holds: Formula| Branches { when: [!holds.clone(), holds], is_exact: true };
        let comparison = match &condition.kind {
            ExprKind::Not(inner) => {
                let Branches { when: [no, yes], is_exact } = self.branches(inner);
                return Branches { when: [yes, no], is_exact };
            }
            ExprKind::Binary(operator @ (Operator::LogicalAnd | Operator::LogicalOr), left, right) => {
                let (left, right) = (self.branches(left), self.branches(right));
                let ([left_no, left_yes], [right_no, right_yes]) = (left.when, right.when);
                let when = match operator {
                    Operator::LogicalAnd => [left_no.or(right_no), left_yes.and(right_yes)],
                    _ => [left_no.and(right_no), left_yes.or(right_yes)],
                };
                return Branches { when, is_exact: left.is_exact && right.is_exact };
            }
            ExprKind::Binary(operator, left, right) if let Some(relation) = relation(operator) => {
                self.term(left).and_then(|left| Some(relation(&left, self.term(right)?)))
            }
            _ => self.term(condition).map(|value| value.differs_from(0)),
        };
        comparison.map_or(Branches { when: [true.into(), true.into()], is_exact: false }, exact)
    }

    /// The iterations of a loop whose counter is this variable. `None` if its step does not suit its test.
    pub fn range(&mut self, it: &Loop, counter: Term, bounds: [Option<Term>; 2]) -> Option<Range> {
        let step = self.constant(&it.step)?;
        let (sign, stride) = (step.signum(), step.abs());
        let slack = match (&it.test, sign) {
            (Operator::Less, 1) | (Operator::Greater, -1) => 1,
            (Operator::LessOrEqual, 1) | (Operator::GreaterOrEqual, -1) => 0,
            (Operator::NotEquals, _) if stride == 1 => 1,
            _ => return None,
        };
        let (order, [start, bound]) = (counter * sign, bounds.map(|bound| bound.map(|bound| bound * sign)));
        let end = bound.map(|bound| bound - slack);
        let travelled = start.as_ref().map(|start| &order - start);
        let from =
            travelled.as_ref().and_then(|far| Some(far.at_least(0).and(far.clone().modulo(&stride).ok()?.equals(0))));
        let domain = Formula::all(from.into_iter().chain(end.as_ref().map(|end| order.at_most(end))));
        let number = travelled.and_then(|far| far.floor_div(&stride).ok());
        let last = end.zip(start).and_then(|(end, start)| (end - start).floor_div(&stride).ok());
        Some(Range { domain, order, number, last })
    }
}

fn is_small(term: &Term) -> bool {
    let (mut terms, mut formulas) = (vec![term], Vec::<&Formula>::new());
    let mut count = 0;
    while count <= MAX_OPS {
        match formulas.pop() {
            Some(Formula::Ge(term) | Formula::Eq(term)) => terms.push(term),
            Some(Formula::Not(inner)) => formulas.push(inner),
            Some(Formula::And(parts) | Formula::Or(parts)) => formulas.extend(parts.iter()),
            Some(Formula::Const(_)) => {}
            None => {
                let Some(term) = terms.pop() else { return true };
                count += term.ops().len();
                for (op, _) in term.ops() {
                    match &**op {
                        Op::Floor(inner, _) | Op::Mod(inner, _) => terms.push(inner),
                        Op::Min(parts) | Op::Max(parts) => terms.extend(parts),
                        Op::Select(condition, then, otherwise) => {
                            formulas.push(condition);
                            terms.extend([then, otherwise]);
                        }
                        _ => return false,
                    }
                }
            }
        }
    }
    false
}

fn relation(operator: &Operator) -> Option<fn(&Term, Term) -> Formula> {
    Some(match operator {
        Operator::Less => Term::less_than,
        Operator::LessOrEqual => Term::at_most,
        Operator::Greater => Term::greater_than,
        Operator::GreaterOrEqual => Term::at_least,
        Operator::Equals => Term::equals,
        Operator::NotEquals => Term::differs_from,
        _ => return None,
    })
}

/// `condition ? then : otherwise`, as a `min` or a `max` where it is one.
fn choose(condition: Formula, then: Term, otherwise: Term) -> Term {
    let compares = |a: &Term, b: &Term| condition == a.at_least(b) || condition == a.greater_than(b);
    match (compares(&then, &otherwise), compares(&otherwise, &then)) {
        (true, false) => then.max(otherwise),
        (false, true) => then.min(otherwise),
        _ => Term::select(condition, then, otherwise),
    }
}
