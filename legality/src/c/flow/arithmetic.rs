//! C's operators on terms.
//!
//! Signed overflow is undefined, so `i + 1` is just that. With `unsigned u`, `u - 1` is that too, and *needs* `u >= 1`.
//! A question that relies on the value must settle the need; if it cannot, the function is walked again with the
//! operation listed as wrapping, and the value becomes `(u - 1) mod 2^32`.

use super::Walk;
use super::state::{Number, Truth, union};
use super::trace::Fit;
use super::variables::{Role, multiply};
use crate::c::ir::{Expr, Integer, Operator, Span, Type};
use omega::{Formula, Int, Term, Var};

/// How many values of an operand a witness may choose from, where the operation has no term.
const SAMPLES: i64 = 5;

/// Where a comparison holds.
pub fn relation(operator: Operator, a: &Term, b: &Term) -> Formula {
    match operator {
        Operator::Less => a.less_than(b),
        Operator::LessOrEqual => a.at_most(b),
        Operator::Greater => a.greater_than(b),
        Operator::GreaterOrEqual => a.at_least(b),
        Operator::Equal => a.equals(b),
        _ => a.differs_from(b),
    }
}

impl Walk<'_, '_> {
    /// The result of an operation that is not followed.
    pub(super) fn opaque(&mut self, operation: String, operands: &[Number], ty: Option<Integer>, span: Span) -> Number {
        let terms = operands.iter().map(|operand| operand.term.clone()).collect();
        let (var, is_new) = self.trace.variables.result(operation, terms, ty);
        if is_new && ty.is_some() {
            self.trace.variables[var].name = self.file.text.quote(span);
        }
        Number { term: var.into(), needs: operands.iter().fold(Vec::new(), |all, it| union(&all, &it.needs)) }
    }

    /// A value as a type holds it. If it has a type already, only the bounds that differ can be passed.
    pub(super) fn fit(&mut self, value: Number, from: Option<Integer>, to: Integer, span: Span) -> Number {
        if from.is_some_and(|from| to.holds(from)) {
            return value;
        } else if let Some(constant) = value.term.as_constant() {
            return Number { term: to.wrap(constant).into(), ..value };
        }
        if self.choices.wrapping.contains(&(span.first, span.last)) {
            let term = (value.term - to.least()).modulo(to.modulus()).unwrap_or_default() + to.least();
            return Number { term: self.small(term), ..value };
        }
        let is_above =
            from.is_some_and(|from| from.least() >= to.least()) || self.trace.variables.is_nonnegative(&value.term);
        let is_below = from.is_some_and(|from| from.greatest() <= to.greatest());
        let bounds = [(is_above, value.term.at_least(to.least())), (is_below, value.term.at_most(to.greatest()))];
        let holds = Formula::all(bounds.into_iter().filter(|(is_known, _)| !is_known).map(|(_, bound)| bound));
        Number { needs: self.need(holds, value.needs, span), term: value.term }
    }

    /// Adds a condition here to some needs.
    pub(super) fn need(&mut self, holds: Formula, needs: Vec<usize>, span: Span) -> Vec<usize> {
        if holds == true.into() {
            return needs;
        }
        self.trace.fits.push(Fit { span, guard: self.state.guard, holds, needs });
        vec![self.trace.fits.len() - 1]
    }

    pub(super) fn compare(
        &mut self,
        operator: Operator,
        operands: &[Expr; 2],
        [a, b]: [Number; 2],
        span: Span,
    ) -> Truth {
        if operands.iter().any(|operand| operand.ty.integer().is_none()) {
            let truth = self.opaque(format!("{operator:?}"), &[a, b], Some(Integer::BOOL), span);
            return Truth { formula: truth.term.at_least(1), needs: truth.needs };
        }
        let formula = relation(operator, &a.term, &b.term);
        Truth { formula, needs: union(&a.needs, &b.needs) }
    }

    /// Any operator but a comparison.
    pub(super) fn operate(
        &mut self,
        operator: Operator,
        expr: &Expr,
        types: [&Type; 2],
        [a, b]: [Number; 2],
    ) -> Number {
        let ty = expr.ty.integer().filter(|_| types.iter().all(|ty| ty.integer().is_some()));
        let needs = union(&a.needs, &b.needs);
        if let Some(ty) = ty
            && let Some((term, may_leave)) = self.exact(operator, &a.term, &b.term, ty)
        {
            let number = Number { term: self.small(term), needs };
            return if may_leave && !ty.is_signed { self.fit(number, None, ty, expr.span) } else { number };
        }
        if let (Some(_), Operator::Divide | Operator::Remainder) = (ty, operator)
            && b.term.as_constant().is_none()
            && self
                .outermost()
                .is_some_and(|construct| self.trace.variables.scope(a.term.variables()).is_inside(construct))
            && self.is_in_construct()
        {
            return Number {
                term: self.divide(&a.term, &b)[usize::from(operator == Operator::Remainder)].into(),
                needs,
            };
        }
        let result = self.opaque(
            format!("{operator:?} {:?}", expr.ty.kind),
            &[a.clone(), b.clone()],
            expr.ty.integer(),
            expr.span,
        );
        if let (Some(_), Operator::Divide | Operator::Remainder, [(var, _)]) = (ty, operator, result.term.vars()) {
            let greatest = if operator == Operator::Divide { a.term.clone() } else { &b.term - 1 };
            let are_positive = a.term.at_least(0).and(b.term.at_least(1));
            self.trace.variables[*var].fact = are_positive.implies(var.at_least(0).and(var.at_most(greatest)));
        }
        if let (Some(ty), [(var, _)]) = (ty, result.term.vars()) {
            self.trace.variables[*var].role = Role::Guessed(self.samples(operator, *var, [&a.term, &b.term], ty));
        }
        result
    }

    /// The exact quotient and remainder by a variable. They bring in a product, so a division of sizes does without.
    fn divide(&mut self, a: &Term, divisor: &Number) -> [Var; 2] {
        // The fact holds on every way through the code, also where the operands are out of their type's range. So the
        // results get a type that rules no operands out.
        let ty = Integer::new(128, true);
        let (b, variables) = (&divisor.term, &mut self.trace.variables);
        let [quotient, rest] =
            ["/", "%"].map(|sign| variables.result(sign.into(), vec![a.clone(), b.clone()], Some(ty)).0);
        let is_nonnegative = variables.is_nonnegative(a) && variables.is_nonnegative(b);
        let fact = Formula::all([
            a.equals(quotient.times(b) + rest),
            a.at_least(0).implies(rest.at_least(0)),
            a.at_most(0).implies(rest.at_most(0)),
            b.at_least(1).implies(rest.less_than(b).and(rest.greater_than(-b.clone()))),
            b.at_most(-1).implies(rest.greater_than(b).and(rest.less_than(-b.clone()))),
        ]);
        for var in [quotient, rest] {
            let it = &mut variables[var];
            (it.role, it.fact, it.is_nonnegative) = (Role::Defined, fact.clone(), is_nonnegative);
        }
        // A division by 0 is undefined.
        self.require(Truth { formula: b.differs_from(0), needs: divisor.needs.clone() }, true);
        [quotient, rest]
    }

    /// Some small operands, with the exact results that they give, for a witness to choose from.
    fn samples(&mut self, operator: Operator, result: Var, [a, b]: [&Term; 2], ty: Integer) -> Formula {
        let sample = |value: i64| {
            let value = Term::from(value);
            let (pinned, operands) = if b.as_constant().is_some() { (a, [&value, b]) } else { (b, [a, &value]) };
            let (term, _) = self.exact(operator, operands[0], operands[1], ty)?;
            Some(Formula::all([pinned.equals(value), term.within(ty.least()..=ty.greatest()), result.equals(term)]))
        };
        Formula::any((0..SAMPLES).filter_map(sample))
    }

    /// The result over the integers, and whether it may leave the type. `None` if it has no term.
    fn exact(&mut self, operator: Operator, a: &Term, b: &Term, ty: Integer) -> Option<(Term, bool)> {
        if let (Some(a), Some(b)) = (a.as_constant(), b.as_constant()) {
            return Some((operator.apply(a, b, ty)?.into(), false));
        }
        let power = || Operator::ShiftLeft.apply(&Int::ONE, b.as_constant()?, Integer { is_signed: false, ..ty });
        let variables = &mut self.trace.variables;
        let (term, may_leave) = match operator {
            Operator::Add => (a + b, true),
            Operator::Subtract => (a - b, true),
            Operator::Multiply if a.as_constant().is_some() || b.as_constant().is_some() => (a.times(b), true),
            Operator::Multiply => (multiply(&variables.polynomial(a), &variables.polynomial(b))?, true),
            Operator::ShiftLeft => (a * power()?, true),
            Operator::ShiftRight => (a.clone().floor_div(power()?).ok()?, false),
            Operator::Divide | Operator::Remainder => {
                let (divisor, is_quotient) = (b.as_constant()?, operator == Operator::Divide);
                let part =
                    |it: Term| if is_quotient { it.floor_div(divisor.abs()) } else { it.modulo(divisor.abs()) }.ok();
                // C rounds towards zero.
                let term = match !ty.is_signed || variables.is_nonnegative(a) {
                    true => part(a.clone())?,
                    false => Term::select(a.at_least(0), part(a.clone())?, -part(-a.clone())?),
                };
                (if is_quotient && *divisor < 0 { -term } else { term }, false)
            }
            Operator::BitAnd => {
                let (value, mask) = b.as_constant().map(|mask| (a, mask)).or(a.as_constant().map(|mask| (b, mask)))?;
                let size = u128::try_from((mask + 1).to_i128()?).ok().filter(|size| size.is_power_of_two())?;
                (value.clone().modulo(size).ok()?, false)
            }
            Operator::BitXor if ty.is_signed && *b == Term::from(-1) => (-a.clone() - 1, false),
            _ => return None,
        };
        // A chain of multiplications would make numbers without end.
        let numbers = term.vars().iter().map(|(_, times)| times).chain([term.constant()]);
        let is_modest = numbers.chain(term.ops().iter().map(|(_, times)| times)).all(|it| it.to_i128().is_some());
        is_modest.then_some((term, may_leave))
    }
}
