//! Terms and conditions as plain trees, with an evaluator on `i64` that shares nothing with the library.

use super::dice::Dice;
use omega::{Formula, Term, Var};

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Const(i64),
    Var(usize),
    Sum(Vec<(i64, Expr)>),
    Floor(Box<Expr>, i64),
    Ceil(Box<Expr>, i64),
    Mod(Box<Expr>, i64),
    Min(Box<[Expr; 2]>),
    Max(Box<[Expr; 2]>),
    Select(Box<Cond>, Box<[Expr; 2]>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cond {
    Compare(Expr, &'static str, Expr),
    Not(Box<Cond>),
    All(Vec<Cond>),
    Any(Vec<Cond>),
}

impl Expr {
    pub fn plus(self, factor: i64, other: Expr) -> Expr {
        Expr::Sum(vec![(1, self), (factor, other)])
    }

    pub fn affine(dice: &mut Dice, vars: usize) -> Expr {
        let parts: Vec<_> = (0..vars).map(|at| (dice.pick(&[0, 0, 0, 1, 1, -1, 2, -2, 3]), Expr::Var(at))).collect();
        Expr::Sum(parts).plus(dice.int(-3..=3), Expr::Const(1))
    }

    pub fn random(dice: &mut Dice, vars: usize, depth: usize, selects: bool) -> Expr {
        let part = |dice: &mut Dice| Expr::random(dice, vars, depth - 1, selects);
        match if depth == 0 { 0 } else { dice.below(8 + usize::from(selects)) } {
            0 | 1 => Expr::affine(dice, vars),
            2 => Expr::Sum(dice.list(1..=2, |dice| (dice.pick(&[1, -1, 2, -3]), part(dice)))),
            3 => Expr::Floor(part(dice).into(), dice.int(1..=5)),
            4 => Expr::Ceil(part(dice).into(), dice.int(1..=5)),
            5 => Expr::Mod(part(dice).into(), dice.int(1..=5)),
            6 => Expr::Min([part(dice), part(dice)].into()),
            7 => Expr::Max([part(dice), part(dice)].into()),
            _ => Expr::Select(Cond::random(dice, vars, depth - 1, selects).into(), [part(dice), part(dice)].into()),
        }
    }

    pub fn value(&self, point: &[i64]) -> i64 {
        match self {
            Expr::Const(n) => *n,
            Expr::Var(at) => point[*at],
            Expr::Sum(parts) => parts.iter().map(|(factor, part)| factor * part.value(point)).sum(),
            Expr::Floor(part, divisor) => part.value(point).div_euclid(*divisor),
            Expr::Ceil(part, divisor) => -(-part.value(point)).div_euclid(*divisor),
            Expr::Mod(part, divisor) => part.value(point).rem_euclid(*divisor),
            Expr::Min(parts) => parts[0].value(point).min(parts[1].value(point)),
            Expr::Max(parts) => parts[0].value(point).max(parts[1].value(point)),
            Expr::Select(condition, parts) => parts[usize::from(!condition.holds(point))].value(point),
        }
    }

    pub fn term(&self) -> Term {
        match self {
            Expr::Const(n) => (*n).into(),
            Expr::Var(at) => Var::at(*at).into(),
            Expr::Sum(parts) => parts.iter().map(|(factor, part)| *factor * part.term()).sum(),
            Expr::Floor(part, divisor) => part.term().floor_div(*divisor).unwrap(),
            Expr::Ceil(part, divisor) => part.term().ceil_div(*divisor).unwrap(),
            Expr::Mod(part, divisor) => part.term().modulo(*divisor).unwrap(),
            Expr::Min(parts) => parts[0].term().min(parts[1].term()),
            Expr::Max(parts) => parts[0].term().max(parts[1].term()),
            Expr::Select(condition, parts) => Term::select(condition.formula(), parts[0].term(), parts[1].term()),
        }
    }
}

impl Cond {
    pub fn random(dice: &mut Dice, vars: usize, depth: usize, selects: bool) -> Cond {
        let part = |dice: &mut Dice| Cond::random(dice, vars, depth - 1, selects);
        match if depth == 0 { 0 } else { dice.below(6) } {
            0..=2 => Cond::Compare(
                Expr::random(dice, vars, depth, selects),
                dice.pick(&["<", "<=", "=", "!=", ">=", ">"]),
                Expr::random(dice, vars, depth / 2, selects),
            ),
            3 => Cond::Not(part(dice).into()),
            4 => Cond::All(dice.list(2..=3, part)),
            _ => Cond::Any(dice.list(2..=3, part)),
        }
    }

    pub fn holds(&self, point: &[i64]) -> bool {
        match self {
            Cond::Compare(left, relation, right) => {
                let holding = [["<", "<=", "!="], ["=", "<=", ">="], [">", ">=", "!="]];
                holding[(left.value(point).cmp(&right.value(point)) as i8 + 1) as usize].contains(relation)
            }
            Cond::Not(inner) => !inner.holds(point),
            Cond::All(parts) => parts.iter().all(|part| part.holds(point)),
            Cond::Any(parts) => parts.iter().any(|part| part.holds(point)),
        }
    }

    pub fn formula(&self) -> Formula {
        match self {
            Cond::Compare(left, relation, right) => {
                let compare = match *relation {
                    "<" => Term::less_than,
                    "<=" => Term::at_most,
                    "=" => Term::equals,
                    "!=" => Term::differs_from,
                    ">=" => Term::at_least,
                    _ => Term::greater_than,
                };
                compare(&left.term(), right.term())
            }
            Cond::Not(inner) => !inner.formula(),
            Cond::All(parts) => parts.iter().map(Cond::formula).fold(true.into(), Formula::and),
            Cond::Any(parts) => Formula::any(parts.iter().map(Cond::formula)),
        }
    }
}
