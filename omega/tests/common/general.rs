//! Conditions with products, divisions by terms and quantifiers, with an evaluator that shares nothing with the library.

use super::dice::Dice;
use super::expr::{Cond, Expr};
use omega::{Formula, Rounding, Term, Var};

/// Each bound variable is kept this near to zero, so that the evaluator can try all its values.
const BOUND: i64 = 3;

#[derive(Clone, Debug)]
pub enum Polynomial {
    Linear(Expr),
    Sum(Box<[Polynomial; 2]>, i64),
    Product(Box<[Polynomial; 2]>),
    Quotient(Box<[Polynomial; 2]>, Rounding),
    Remainder(Box<[Polynomial; 2]>, Rounding),
}

#[derive(Clone, Debug)]
pub enum Claim {
    Linear(Cond),
    /// The term's sign is among these.
    Sign(Polynomial, &'static [i64]),
    Not(Box<Claim>),
    All(Vec<Claim>),
    /// Over the variable with this number, which is the first that is not in use outside.
    Exists(usize, Box<Claim>),
    /// How many of these hold is even.
    Even(Vec<Claim>),
}

/// The one quotient whose remainder is in the rounding's range, found by trying them all.
pub fn quotient(dividend: i64, divisor: i64, rounding: Rounding) -> i64 {
    let range = if divisor < 0 && rounding == Rounding::Down { divisor + 1..1 } else { 0..divisor.abs() };
    let near = dividend.checked_div(divisor).unwrap_or(0);
    (near - 1..=near + 1).find(|quotient| range.contains(&(dividend - quotient * divisor))).unwrap_or(0)
}

impl Polynomial {
    pub fn random(dice: &mut Dice, vars: usize, depth: usize) -> Polynomial {
        let pair = |dice: &mut Dice| Box::new([(); 2].map(|()| Polynomial::random(dice, vars, depth - 1)));
        let rounding = dice.pick(&[Rounding::Down, Rounding::Euclid]);
        match if depth == 0 { dice.below(3) } else { dice.below(9) } {
            0 | 1 => Polynomial::Linear(Expr::Var(dice.below(vars)).plus(dice.pick(&[0, 0, 1, -2]), Expr::Const(1))),
            2 => Polynomial::Linear(Expr::random(dice, vars, usize::from(depth > 0), true)),
            3 | 4 => Polynomial::Sum(pair(dice), dice.pick(&[1, -1, 2])),
            5 | 6 => Polynomial::Product(pair(dice)),
            7 => Polynomial::Quotient(pair(dice), rounding),
            _ => Polynomial::Remainder(pair(dice), rounding),
        }
    }

    pub fn value(&self, point: &[i64]) -> i64 {
        let values = |parts: &[Polynomial; 2]| parts.each_ref().map(|part| part.value(point));
        match self {
            Polynomial::Linear(expr) => expr.value(point),
            Polynomial::Sum(parts, factor) => parts[0].value(point) + factor * parts[1].value(point),
            Polynomial::Product(parts) => values(parts).iter().product(),
            Polynomial::Quotient(parts, rounding) | Polynomial::Remainder(parts, rounding) => {
                let [dividend, divisor] = values(parts);
                let quotient = quotient(dividend, divisor, *rounding);
                if matches!(self, Polynomial::Quotient(..)) { quotient } else { dividend - quotient * divisor }
            }
        }
    }

    pub fn term(&self) -> Term {
        match self {
            Polynomial::Linear(expr) => expr.term(),
            Polynomial::Sum(parts, factor) => parts[0].term() + parts[1].term() * *factor,
            Polynomial::Product(parts) => parts[0].term().times(parts[1].term()),
            Polynomial::Quotient(parts, rounding) => parts[0].term().div_mod_rounding(parts[1].term(), *rounding).0,
            Polynomial::Remainder(parts, rounding) => parts[0].term().div_mod_rounding(parts[1].term(), *rounding).1,
        }
    }
}

impl Claim {
    pub fn with_products(dice: &mut Dice, vars: usize) -> Claim {
        let sign = |dice: &mut Dice| {
            let margin = Polynomial::Sum([2, 1].map(|depth| Polynomial::random(dice, vars, depth)).into(), -1);
            Claim::Sign(margin, dice.pick::<&[i64]>(&[&[0], &[1], &[-1], &[0, 1], &[-1, 1]]))
        };
        let part = |dice: &mut Dice| {
            if dice.one_in(4) { Claim::Not(Claim::All(dice.list(2..=2, sign)).into()) } else { sign(dice) }
        };
        Claim::All(dice.list(1..=4, part))
    }

    pub fn with_quantifiers(dice: &mut Dice, vars: usize, depth: usize) -> Claim {
        let part = |dice: &mut Dice| Claim::with_quantifiers(dice, vars, depth - 1);
        let inner = |dice: &mut Dice| Claim::with_quantifiers(dice, vars + 1, depth - 1);
        match if depth == 0 { 0 } else { 1 + dice.below(8) } {
            0 | 1 => Claim::Linear(Cond::random(dice, vars, 1, true)),
            2 => Claim::Not(part(dice).into()),
            3 => Claim::All(dice.list(2..=2, part)),
            4 => Claim::Even(dice.list(2..=2, part)),
            5 | 6 => Claim::Exists(vars, inner(dice).into()),
            _ => Claim::Not(Claim::Exists(vars, Claim::Not(inner(dice).into()).into()).into()),
        }
    }

    pub fn holds(&self, point: &[i64]) -> bool {
        match self {
            Claim::Linear(cond) => cond.holds(point),
            Claim::Sign(term, signs) => signs.contains(&term.value(point).signum()),
            Claim::Not(inner) => !inner.holds(point),
            Claim::All(parts) => parts.iter().all(|part| part.holds(point)),
            Claim::Exists(_, body) => (-BOUND..=BOUND).any(|value| body.holds(&[point, &[value]].concat())),
            Claim::Even(parts) => parts.iter().filter(|part| part.holds(point)).count() % 2 == 0,
        }
    }

    pub fn formula(&self) -> Formula {
        match self {
            Claim::Linear(cond) => cond.formula(),
            Claim::Sign(term, signs) => match (term.term(), signs) {
                (term, [0]) => term.equals(0),
                (term, [0, 1]) => term.at_least(0),
                (term, [sign]) => (term * *sign).greater_than(0),
                (term, _) => term.differs_from(0),
            },
            Claim::Not(inner) => !inner.formula(),
            Claim::All(parts) => Formula::all(parts.iter().map(Claim::formula)),
            Claim::Exists(at, body) => {
                Formula::exists([Var::at(*at)], Var::at(*at).within(-BOUND..=BOUND).and(body.formula()))
            }
            Claim::Even(parts) => {
                parts.iter().map(|part| Term::select(part.formula(), 1, 0)).sum::<Term>().modulo(2).unwrap().equals(0)
            }
        }
    }
}
