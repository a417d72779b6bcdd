//! One case of a system's conditions, as a conjunction of rows.
//!
//! `x != 3 and y = max(x, 0)` has two choices of two options each. A few cases are listed in turn, like the digits of a
//! counter. If there are many, only the case that holds a given point is taken.

use super::conjunction::Conjunction;
use super::variables::Variables;
use crate::solve::Meter;
use crate::term::{Lists, Memo};
use crate::{Formula, Int, Op, Shared, Stop, System, Term, Var};

/// The steps that it counts for to add one comparison, apart from the search for a parallel row.
const COMPARISON_COST: usize = 32;

/// Evaluating a formula counts for its size, up to this. A larger one is mostly parts that are shared.
const MAX_EVALUATION_COST: usize = 1 << 12;

/// How each choice is made.
pub(super) enum Chooser<'a> {
    /// Each choice so far: the option taken, and how many there are. A later choice starts at its first option.
    Counter(&'a mut Vec<(usize, usize)>),
    /// The option that holds at this point.
    Point(&'a [Int]),
}

/// Moves a counter on to the next case. Tells whether there is one.
pub(super) fn advance(counter: &mut Vec<(usize, usize)>) -> bool {
    while counter.pop_if(|(taken, options)| *taken + 1 == *options).is_some() {}
    counter.last_mut().map(|(taken, _)| *taken += 1).is_some()
}

struct Case<'a> {
    rows: Conjunction,
    variables: &'a mut Variables,
    meter: &'a mut Meter,
    chooser: Chooser<'a>,
    choices: usize,
    /// The variable of each quotient of hidden variables.
    quotients: Vec<(Term, Int, Var)>,
    values: Memo<Op, Term>,
    /// The lists that have been required to fail, and to hold.
    required: [Lists<()>; 2],
}

pub(super) fn case<'a>(
    system: &System,
    chooser: Chooser<'a>,
    variables: &'a mut Variables,
    meter: &'a mut Meter,
) -> Result<Conjunction, Stop> {
    let (rows, values, required) = Default::default();
    let mut case = Case { rows, variables, meter, chooser, choices: 0, quotients: Vec::new(), values, required };
    case.rows.rows.reserve(system.rows.len());
    for row in system.rows.iter() {
        let term = Term::affine(row.terms.iter().map(|(var, a)| (Var(*var), a)), row.constant);
        case.add(term, row.is_equality.then_some(Int::ZERO))?;
    }
    system.conditions().iter().try_for_each(|condition| case.require(condition, true))?;
    Ok(case.rows)
}

impl Case<'_> {
    fn add(&mut self, term: Term, width: Option<Int>) -> Result<(), Stop> {
        self.meter.spend(COMPARISON_COST + self.rows.rows.len())?;
        self.rows.add(term, width);
        Ok(())
    }

    /// One of the options. `holds` tells whether an option, of this size, is right at a point.
    fn choose(&mut self, options: usize, size: usize, holds: &dyn Fn(usize, &[Int]) -> bool) -> Result<usize, Stop> {
        self.choices += 1;
        match &mut self.chooser {
            Chooser::Counter(counter) => {
                counter.extend((counter.len() < self.choices).then_some((0, options)));
                Ok(counter[self.choices - 1].0)
            }
            Chooser::Point(point) => {
                self.meter.spend(size.min(MAX_EVALUATION_COST))?;
                (0..options).find(|option| holds(*option, point)).ok_or(Stop::Depth)
            }
        }
    }

    /// Requires that a formula holds, or that it fails.
    fn require(&mut self, formula: &Formula, holds: bool) -> Result<(), Stop> {
        match formula {
            Formula::Const(value) => self.rows.is_empty |= *value != holds,
            Formula::Ge(term) if holds => self.require_not_negative(term)?,
            Formula::Ge(term) => self.require_not_negative(&(-term - 1))?,
            Formula::Eq(term) if holds => {
                let term = self.affine(term)?;
                self.add(term, Some(Int::ZERO))?;
            }
            Formula::Eq(term) => {
                let is_right =
                    |option: usize, point: &[Int]| term.evaluate(point).is_some_and(|it| (it < 0) == (option == 0));
                let sign = [-1, 1][self.choose(2, term.size(), &is_right)?];
                self.require_not_negative(&(term * sign - 1))?;
            }
            Formula::Not(inner) => self.require(inner, !holds)?,
            Formula::And(parts) | Formula::Or(parts)
                if self.required[usize::from(holds)].like(formula).get(parts).is_none() =>
            {
                self.required[usize::from(holds)].like(formula).keep(parts, ());
                if matches!(formula, Formula::And(_)) == holds {
                    return parts.iter().try_for_each(|part| self.require(part, holds));
                }
                let is_right = |option: usize, point: &[Int]| parts[option].evaluate(point) == Some(holds);
                let option = self.choose(parts.len(), formula.size(), &is_right)?;
                self.require(&parts[option], holds)?;
            }
            Formula::And(_) | Formula::Or(_) => {}
        }
        Ok(())
    }

    fn require_not_negative(&mut self, term: &Term) -> Result<(), Stop> {
        // `x <= min(a, b)` needs no choice: it is `x <= a and x <= b`.
        if let [(op, factor)] = term.ops()
            && let (Op::Min(options), 1) | (Op::Max(options), -1) = (&**op, factor.signum())
        {
            let rest = Term::affine(term.vars().iter().cloned(), term.constant());
            return options.iter().try_for_each(|option| {
                let option = self.affine(option)?;
                self.add(Term::combined(&Int::ONE, &rest, factor, &option), None)
            });
        }
        let term = self.affine(term)?;
        self.add(term, None)
    }

    fn affine(&mut self, term: &Term) -> Result<Term, Stop> {
        let mut sum = Term::affine(term.vars().iter().cloned(), term.constant());
        for (op, factor) in term.ops() {
            sum = Term::combined(&Int::ONE, &sum, factor, &self.op(op)?);
            self.meter.spend(sum.vars().len())?;
        }
        Ok(sum)
    }

    fn op(&mut self, op: &Shared<Op>) -> Result<Term, Stop> {
        if let Some(known) = self.values.get(op) {
            return Ok(known);
        }
        let value = match &**op {
            Op::Floor(dividend, divisor) | Op::Mod(dividend, divisor) => {
                let dividend = self.affine(dividend)?;
                let quotient = self.quotient(&dividend, divisor)?;
                if matches!(**op, Op::Floor(..)) { quotient } else { dividend - quotient * divisor }
            }
            Op::Min(options) | Op::Max(options) => self.extreme(op, options)?,
            Op::Select(condition, then, otherwise) => {
                let is_right = |option: usize, point: &[Int]| condition.evaluate(point) == Some(option == 0);
                let holds = self.choose(2, condition.size(), &is_right)? == 0;
                self.require(condition, holds)?;
                self.affine(if holds { then } else { otherwise })?
            }
            Op::Product(..) | Op::Quotient(..) | Op::Remainder(..) | Op::Exists(..) => return Err(Stop::Unverified),
            Op::ByZero(..) => return Err(Stop::ByZero),
            Op::TooDeep => return Err(Stop::Depth),
        };
        Ok(self.values.keep(op, value))
    }

    fn extreme(&mut self, op: &Shared<Op>, options: &[Term]) -> Result<Term, Stop> {
        let (whole, sign) = (Term::of((**op).clone()), if matches!(**op, Op::Max(_)) { 1 } else { -1 });
        let best = if let Chooser::Point(point) = self.chooser { whole.evaluate(point) } else { None };
        let is_right = |option: usize, point: &[Int]| best.is_some() && options[option].evaluate(point) == best;
        let chosen = self.choose(options.len(), whole.size(), &is_right)?;
        let mut options = options.iter().map(|option| self.affine(option)).collect::<Result<Vec<_>, _>>()?;
        let value = options.swap_remove(chosen);
        options.into_iter().try_for_each(|other| self.add((&value - other) * sign, None)).map(|()| value)
    }

    fn quotient(&mut self, dividend: &Term, divisor: &Int) -> Result<Term, Stop> {
        self.meter.spend(COMPARISON_COST + self.quotients.len())?;
        if self.variables.hidden(dividend).next().is_none() {
            return Ok(self.variables.quotient(dividend, divisor));
        }
        if let Some((.., var)) = self.quotients.iter().find(|(other, by, _)| by == divisor && other == dividend) {
            return Ok(var.into());
        }
        let var = self.variables.fresh_hidden();
        self.quotients.push((dividend.clone(), divisor.clone(), var));
        self.add(dividend - var * divisor, Some(divisor - 1)).map(|()| var.into())
    }
}
