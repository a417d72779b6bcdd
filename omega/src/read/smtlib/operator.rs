//! What the operators of the theories Core and Ints mean, as terms and formulas.
//!
//! Division is Euclidean: the remainder is never negative. So `(mod x (- 5))` is `x mod 5`, and
//! `(div x (- 5))` is `-floor(x / 5)`.
//! Z3's own operators are here too, since it writes them into scripts.

use super::builder::{Builder, OPERATION, Sort, Value, weight};
use crate::{Formula, Int, Term};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Not,
    And,
    Or,
    Implies,
    Xor,
    Equal,
    Distinct,
    Ite,
    Plus,
    Minus,
    Times,
    Div,
    Mod,
    Abs,
    AtMost,
    Less,
    AtLeast,
    Greater,
    /// `((_ divisible n) x)`, with the operands `n` and `x`.
    Divisible,
    /// Z3's remainder: `mod`, with the sign of the divisor.
    Rem,
    Power,
    /// `=` on Booleans.
    Iff,
    /// `((_ at-most k) p q)`, with the operands `k`, `p` and `q`.
    Count(Bound),
    /// `((_ pble k a b) p q)`, with the operands `k`, `a`, `b`, `p` and `q`.
    Weigh(Bound),
}

/// How the weight of the formulas that hold compares with a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Bound {
    Upper,
    Lower,
    Exact,
}

use Operator::*;

/// A longer conjunction or disjunction stays a part of the next one, and is not copied into it.
const MAX_TAKEN_OVER: usize = 64;

#[rustfmt::skip]
pub(super) const OPERATORS: [(&str, Operator); 18] = [
    ("+", Plus), ("*", Times), ("-", Minus), ("<=", AtMost), (">=", AtLeast), ("=", Equal), ("<", Less), (">", Greater),
    ("and", And), ("or", Or), ("not", Not), ("ite", Ite), ("=>", Implies), ("xor", Xor), ("distinct", Distinct),
    ("div", Div), ("mod", Mod), ("abs", Abs),
];

/// The standard leaves these names free, so a script's own meaning for one comes first.
#[rustfmt::skip]
const EXTENSIONS: [(&str, Operator); 7] = [
    ("rem", Rem), ("**", Power), ("^", Power), ("implies", Implies), ("iff", Iff), ("equiv", Iff), ("if", Ite),
];

/// The operators that are written `(_ name index …)`.
#[rustfmt::skip]
const INDEXED: [(&str, Operator); 6] = [
    ("divisible", Divisible), ("at-most", Count(Bound::Upper)), ("at-least", Count(Bound::Lower)),
    ("pble", Weigh(Bound::Upper)), ("pbge", Weigh(Bound::Lower)), ("pbeq", Weigh(Bound::Exact)),
];

fn find(table: &[(&str, Operator)], name: &str) -> Option<Operator> {
    table.iter().find(|(known, _)| *known == name).map(|(_, operator)| *operator)
}

/// Whether the logic itself gives this name a meaning.
pub(super) fn is_built_in(name: &str) -> bool {
    matches!(name, "true" | "false") || Operator::named(name).is_some()
}

impl Operator {
    pub fn named(name: &str) -> Option<Operator> {
        find(&OPERATORS, name)
    }

    pub fn extension(name: &str) -> Option<Operator> {
        find(&EXTENSIONS, name)
    }

    pub fn indexed(name: &str) -> Option<Operator> {
        find(&INDEXED, name)
    }

    /// The number of indices that go with this many arguments.
    pub fn indices(self, arguments: usize) -> usize {
        match self {
            Divisible | Count(_) => 1,
            Weigh(_) => 1 + arguments,
            _ => 0,
        }
    }

    /// The least and the greatest number of arguments, which leaves out indices.
    pub fn arity(self) -> (usize, usize) {
        match self {
            Not | Abs | Divisible => (1, 1),
            Mod | Rem | Power => (2, 2),
            Ite => (3, 3),
            // The standard asks for two, but generated scripts often have fewer.
            And | Or | Count(_) | Weigh(_) => (0, usize::MAX),
            Plus | Minus | Times | Distinct | Xor => (1, usize::MAX),
            Implies | Equal | Iff | Div | AtMost | Less | AtLeast | Greater => (2, usize::MAX),
        }
    }

    /// The sort that one of these arguments must have.
    pub fn wants(self, at: usize, arguments: &[Value]) -> Sort {
        match (self, at) {
            (Not | And | Or | Implies | Xor | Iff | Count(_) | Weigh(_), _) | (Ite, 0) => Sort::Bool,
            (Ite, _) => arguments[1].sort(),
            (Equal | Distinct, _) => arguments[0].sort(),
            _ => Sort::Int,
        }
    }

    /// The operands have the right number and sorts.
    pub fn apply(self, operands: impl Iterator<Item = Value>, builder: &mut Builder) -> Result<Value, String> {
        let (mut terms, mut formulas) = (Vec::new(), Vec::new());
        for operand in operands {
            // A sum that grew a little at each level of nesting would take quadratic time.
            match if matches!(self, Plus | Minus) { builder.narrow(operand) } else { operand } {
                Value::Int(term) => terms.push(term),
                Value::Bool(formula) => formulas.push(formula),
            }
        }
        let value = match (self, terms.is_empty()) {
            (_, true) => Value::Bool(self.connect(formulas, builder)?),
            (Ite, false) => {
                let ([condition], [then, otherwise]) = (take(formulas), take(terms));
                Value::Int(Term::select(condition, then, otherwise))
            }
            (Count(bound) | Weigh(bound), false) => Value::Bool(weigh(bound, terms, formulas, builder)?),
            (Power, false) => Value::Int(power(take(terms), builder)?),
            (Plus | Minus | Times | Div | Mod | Rem | Abs, false) => Value::Int(self.calculate(terms, builder)?),
            (_, false) => Value::Bool(self.compare(&terms, builder)?),
        };
        builder.made(value)
    }

    fn connect(self, mut parts: Vec<Formula>, builder: &mut Builder) -> Result<Formula, String> {
        builder.spend(3 * parts.len())?;
        // A join takes over a list that nothing else holds. At every level of a nest that takes quadratic time.
        let is_long =
            |part: &&Formula| matches!(part, Formula::And(list) | Formula::Or(list) if list.len() > MAX_TAKEN_OVER);
        let _held: Vec<Formula> = parts.iter().filter(is_long).cloned().collect();
        Ok(match self {
            And => Formula::all(parts),
            Or => Formula::any(parts),
            Not => !Formula::all(parts),
            Implies => {
                let conclusion = parts.pop();
                Formula::any(parts.into_iter().map(|premise| !premise).chain(conclusion))
            }
            Ite => {
                builder.spend(OPERATION)?;
                let [condition, then, otherwise] = take(parts);
                Formula::all([condition.clone().implies(then), condition.or(otherwise)])
            }
            Equal | Iff => {
                builder.spend(OPERATION * parts.len())?;
                Formula::all(parts.windows(2).map(|pair| pair[0].clone().iff(pair[1].clone())))
            }
            Distinct if parts.len() != 2 => Formula::Const(parts.len() < 2),
            _ => parity(parts, builder)?,
        })
    }

    fn calculate(self, terms: Vec<Term>, builder: &mut Builder) -> Result<Term, String> {
        let mut terms = terms.into_iter();
        let first = terms.next().unwrap_or_default();
        match self {
            Plus => Ok([first].into_iter().chain(terms).sum()),
            Minus if terms.len() == 0 => Ok(-first),
            Minus => Ok(first - terms.sum::<Term>()),
            Abs => Ok((-&first).max(first)),
            _ => terms.try_fold(first, |left, right| {
                let result = match self {
                    Times => Term::product(left, right),
                    Rem => {
                        let (is_negative, size) = (right.less_than(0), builder.divide(left, right, true)?);
                        Term::select(is_negative, -&size, size)
                    }
                    _ => builder.divide(left, right, self == Mod)?,
                };
                builder.made(Value::Int(result)).map(|made| if let Value::Int(term) = made { term } else { Term::ZERO })
            }),
        }
    }

    fn compare(self, terms: &[Term], builder: &mut Builder) -> Result<Formula, String> {
        let uses = if self == Distinct { terms.len() - 1 } else { 1 };
        builder.spend(terms.iter().map(|term| OPERATION / 2 + weight(term)).sum::<usize>().saturating_mul(uses))?;
        let chain =
            |test: fn(&Term, &Term) -> Formula| Formula::all(terms.windows(2).map(|two| test(&two[0], &two[1])));
        Ok(match self {
            AtMost => chain(|a, b| a.at_most(b)),
            Less => chain(|a, b| a.less_than(b)),
            AtLeast => chain(|a, b| a.at_least(b)),
            Greater => chain(|a, b| a.greater_than(b)),
            Equal => chain(|a, b| a.equals(b)),
            Divisible if terms[0] == Term::ZERO => return Err("`divisible` needs an index other than 0".into()),
            Divisible => terms[1].clone().mod_by(terms[0].constant().abs()).at_most(0),
            _ => Formula::all(
                (0..terms.len()).flat_map(|last| terms[..last].iter().map(move |term| term.differs_from(&terms[last]))),
            ),
        })
    }
}

/// The indices are the limit and then the weights. A part without a weight counts once.
fn weigh(bound: Bound, indices: Vec<Term>, parts: Vec<Formula>, builder: &mut Builder) -> Result<Formula, String> {
    builder.spend(OPERATION * parts.len())?;
    let mut indices = indices.into_iter();
    let limit = indices.next().unwrap_or_default();
    let weights = indices.chain(std::iter::repeat(Term::from(1)));
    let total: Term = parts.into_iter().zip(weights).map(|(part, weight)| Term::select(part, weight, 0)).sum();
    Ok(match bound {
        Bound::Upper => total.at_most(limit),
        Bound::Lower => total.at_least(limit),
        Bound::Exact => total.equals(limit),
    })
}

/// By repeated squaring. Each product is paid for, so a vast power is refused before it is made.
fn power([mut base, exponent]: [Term; 2], builder: &mut Builder) -> Result<Term, String> {
    let exponent = exponent.as_constant().and_then(Int::to_i64).and_then(|n| u64::try_from(n).ok());
    let mut exponent = exponent.ok_or("an exponent must be a constant from 0 to 2^63 - 1")?;
    let mut result = Term::from(1);
    while exponent > 0 {
        if exponent % 2 == 1 {
            result = Times.calculate(vec![result, base.clone()], builder)?;
        }
        exponent /= 2;
        if exponent > 0 {
            base = Times.calculate(vec![base.clone(), base], builder)?;
        }
    }
    Ok(result)
}

/// Whether an odd number of the parts hold. Pairing them off keeps the formula shallow.
fn parity(mut parts: Vec<Formula>, builder: &mut Builder) -> Result<Formula, String> {
    builder.spend(2 * OPERATION * parts.len())?;
    while parts.len() > 1 {
        let mut rest = parts.into_iter();
        let pair = || rest.next().map(|first| rest.next().into_iter().fold(first, |a, b| !a.iff(b)));
        parts = std::iter::from_fn(pair).collect();
    }
    Ok(Formula::any(parts))
}

fn take<T: Default, const N: usize>(list: Vec<T>) -> [T; N] {
    let mut list = list.into_iter();
    std::array::from_fn(|_| list.next().unwrap_or_default())
}
