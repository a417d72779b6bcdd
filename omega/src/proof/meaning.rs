//! Writes terms and formulas in one normal form, so that a certificate's gates can be matched with the problem.
//!
//! A term becomes a polynomial over *symbols*: variables, and operations on earlier polynomials. A formula becomes a set
//! of conjuncts. So `2(i + 1)n >= 3 and (a and b)` and `b and a and in + n >= 2` come out the same. Equal normal forms
//! have equal values at every point, which is all that the checker relies on.

use super::check::{ENTRY_WORDS, ProofError, words};
use crate::{Formula, Int, Op, Rounding, Term, solve::Meter};
use indexmap::IndexSet;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// The coefficient of each monomial, which is a sorted list of symbols. None is zero.
pub(super) type Polynomial = BTreeMap<Vec<usize>, Int>;

/// A node, and whether it holds or fails.
pub(super) type Truth = (usize, bool);

pub(super) type Checked<T> = Result<T, ProofError>;

const TRUE: Truth = (0, true);
pub(super) const FALSE: Truth = (0, false);

/// The words that normal forms may take to write. Multiplying out can take far more than the text did.
const ALLOWANCE: usize = 1 << 26;

#[derive(PartialEq, Eq, Hash)]
enum Symbol {
    Variable(usize),
    Quotient(Polynomial, Polynomial, Rounding),
    Max(BTreeSet<Polynomial>),
    /// The polynomial where the node holds, and 0 elsewhere.
    Where(usize, Polynomial),
}

#[derive(PartialEq, Eq, Hash)]
enum Node {
    NotNegative(Polynomial),
    All(BTreeSet<Truth>),
}

pub(super) struct Meanings<'m> {
    pub meter: &'m mut Meter,
    symbols: IndexSet<Symbol>,
    nodes: IndexSet<Node>,
    allowance: usize,
    /// The shared parts of the problem, by address. A multiple of a term holds the same operations, so all outlive this.
    ops: HashMap<usize, Polynomial>,
    lists: HashMap<(usize, bool), Truth>,
}

pub(super) fn not((node, holds): Truth) -> Truth {
    (node, !holds)
}

pub(super) fn constant(n: impl Into<Int>) -> Polynomial {
    Polynomial::from_iter([(Vec::new(), n.into())].into_iter().filter(|(_, n)| !n.is_zero()))
}

pub(super) fn as_constant(p: &Polynomial) -> Option<Int> {
    p.keys().all(Vec::is_empty).then(|| p.values().next().cloned().unwrap_or_default())
}

/// Each coefficient over a number that is not zero, rounded down.
fn divided(p: Polynomial, by: &Int) -> Polynomial {
    p.into_iter().filter_map(|(monomial, a)| Some((monomial, a.div_floor(by).filter(|a| !a.is_zero())?))).collect()
}

impl<'m> Meanings<'m> {
    pub fn new(meter: &'m mut Meter) -> Meanings<'m> {
        let (nodes, (symbols, ops, lists)) = (IndexSet::from([Node::All(BTreeSet::new())]), Default::default());
        Meanings { meter, symbols, nodes, allowance: ALLOWANCE, ops, lists }
    }

    fn spend(&mut self, words: usize) -> Checked<()> {
        self.allowance = self.allowance.checked_sub(words).ok_or(ProofError::Problem("is too large in normal form"))?;
        Ok(self.meter.spend(words)?)
    }

    fn symbol(&mut self, symbol: Symbol) -> Polynomial {
        Polynomial::from([(vec![self.symbols.insert_full(symbol).0], Int::ONE)])
    }

    pub fn variable(&mut self, index: usize) -> Polynomial {
        self.symbol(Symbol::Variable(index))
    }

    /// `sum + p·q`.
    pub fn add_product(&mut self, mut sum: Polynomial, p: &Polynomial, q: &Polynomial) -> Checked<Polynomial> {
        for ((x, a), (y, b)) in p.iter().flat_map(|left| q.iter().map(move |right| (left, right))) {
            self.spend(ENTRY_WORDS + x.len() + y.len() + words(a).saturating_mul(words(b)))?;
            let mut monomial = [&x[..], y].concat();
            monomial.sort_unstable();
            let total = sum.remove(&monomial).unwrap_or_default() + a * b;
            sum.extend((!total.is_zero()).then_some((monomial, total)));
        }
        Ok(sum)
    }

    pub fn minus(&mut self, p: &Polynomial, q: &Polynomial) -> Checked<Polynomial> {
        self.spend(p.len())?;
        self.add_product(p.clone(), q, &constant(-1))
    }

    pub fn times(&mut self, p: &Polynomial, q: &Polynomial) -> Checked<Polynomial> {
        self.add_product(Polynomial::new(), p, q)
    }

    pub fn quotient(&mut self, dividend: Polynomial, divisor: Polynomial, rounding: Rounding) -> Checked<Polynomial> {
        let Some(by) = as_constant(&divisor) else {
            return Ok(self.symbol(Symbol::Quotient(dividend, divisor, rounding)));
        };
        let sign = constant(by.signum());
        let (inside, outside) = if rounding == Rounding::Down { (sign, constant(1)) } else { (constant(1), sign) };
        let dividend = self.times(&dividend, &inside)?;
        let size = match by.abs() {
            by if by <= 1 || as_constant(&dividend).is_some() => divided(dividend, &by),
            by => self.symbol(Symbol::Quotient(dividend, constant(by), Rounding::Down)),
        };
        self.times(&size, &outside)
    }

    /// Of one or more options.
    pub fn max(&mut self, options: Vec<Polynomial>) -> Polynomial {
        let best = options.iter().filter_map(as_constant).max().map(constant);
        let mut options = BTreeSet::from_iter(options.into_iter().filter(|it| as_constant(it).is_none()).chain(best));
        if options.len() > 1 { self.symbol(Symbol::Max(options)) } else { options.pop_first().unwrap_or_default() }
    }

    pub fn select(&mut self, (node, holds): Truth, then: Polynomial, otherwise: Polynomial) -> Checked<Polynomial> {
        let (then, otherwise) = if holds { (then, otherwise) } else { (otherwise, then) };
        let gain = self.minus(&then, &otherwise)?;
        let Some(first) = gain.values().next().filter(|_| node != TRUE.0) else { return Ok(then) };
        let unit = gain.values().fold(Int::ZERO, |gcd, a| gcd.gcd(a)) * Int::from(first.signum());
        let symbol = self.symbol(Symbol::Where(node, divided(gain, &unit)));
        self.add_product(otherwise, &symbol, &constant(unit))
    }

    /// `p >= q`.
    pub fn at_least(&mut self, p: &Polynomial, q: &Polynomial) -> Checked<Truth> {
        let margin = self.minus(p, q)?;
        let coefficients = || margin.iter().filter(|(monomial, _)| !monomial.is_empty()).map(|(_, a)| a);
        let Some(holds) = coefficients().next().map(|first| *first > 0) else {
            return Ok((TRUE.0, as_constant(&margin) >= Some(Int::ZERO)));
        };
        self.meter.spend(coefficients().map(|a| words(a).pow(2)).sum())?;
        let gcd = coefficients().fold(Int::ZERO, |gcd, a| gcd.gcd(a));
        let margin = if holds { margin } else { self.minus(&constant(-1), &margin)? };
        Ok((self.nodes.insert_full(Node::NotNegative(divided(margin, &gcd))).0, holds))
    }

    pub fn equal(&mut self, p: &Polynomial, q: &Polynomial) -> Checked<Truth> {
        let sides = [self.at_least(p, q)?, self.at_least(q, p)?];
        self.all(&sides)
    }

    pub fn conjuncts(&self, truth: Truth) -> Vec<Truth> {
        match (&self.nodes[truth.0], truth.1) {
            (Node::All(parts), true) => parts.iter().copied().collect(),
            _ => vec![truth],
        }
    }

    pub fn all(&mut self, parts: &[Truth]) -> Checked<Truth> {
        let mut conjuncts = BTreeSet::new();
        for part in parts {
            let inner = self.conjuncts(*part);
            self.spend(1 + inner.len())?;
            conjuncts.extend(inner);
        }
        // `FALSE` is the least of all truths, so it comes first if it is there.
        Ok(match conjuncts.first() {
            Some(only) if conjuncts.len() == 1 || *only == FALSE => *only,
            _ => (self.nodes.insert_full(Node::All(conjuncts)).0, true),
        })
    }

    pub fn any(&mut self, parts: &[Truth]) -> Checked<Truth> {
        self.all(&Vec::from_iter(parts.iter().copied().map(not))).map(not)
    }

    pub fn formula(&mut self, formula: &Formula) -> Checked<Truth> {
        match formula {
            Formula::Const(holds) => Ok((TRUE.0, *holds)),
            Formula::Ge(term) => self.term(term).and_then(|p| self.at_least(&p, &constant(0))),
            Formula::Eq(term) => self.term(term).and_then(|p| self.equal(&p, &constant(0))),
            Formula::Not(inner) => self.formula(inner).map(not),
            Formula::And(parts) | Formula::Or(parts) => {
                let is_and = matches!(formula, Formula::And(_));
                if let Some(known) = self.lists.get(&(parts.address(), is_and)) {
                    return Ok(*known);
                }
                let truths = parts.iter().map(|part| self.formula(part)).collect::<Checked<Vec<_>>>()?;
                let truth = if is_and { self.all(&truths) } else { self.any(&truths) }?;
                self.lists.insert((parts.address(), is_and), truth);
                Ok(truth)
            }
        }
    }

    fn term(&mut self, term: &Term) -> Checked<Polynomial> {
        let mut sum = constant(term.constant());
        for (var, a) in term.vars() {
            let variable = self.variable(var.index());
            sum = self.add_product(sum, &variable, &constant(a))?;
        }
        for (op, a) in term.ops() {
            let value = self.ops.get(&op.address()).cloned().map_or_else(|| self.op(op), Ok)?;
            sum = self.add_product(sum, &value, &constant(a))?;
            self.ops.insert(op.address(), value);
        }
        Ok(sum)
    }

    fn op(&mut self, op: &Op) -> Checked<Polynomial> {
        let (dividend, divisor, rounding) = match op {
            Op::Floor(dividend, by) | Op::Mod(dividend, by) => (self.term(dividend)?, constant(by), Rounding::Down),
            Op::Quotient(a, b, rounding) | Op::Remainder(a, b, rounding) => (self.term(a)?, self.term(b)?, *rounding),
            Op::Product(left, right) => {
                let (left, right) = (self.term(left)?, self.term(right)?);
                return self.times(&left, &right);
            }
            Op::Min(options) | Op::Max(options) => {
                let sign = if matches!(op, Op::Max(_)) { 1 } else { -1 };
                let options = options.iter().map(|option| self.term(&(option * sign))).collect::<Checked<_>>()?;
                let greatest = self.max(options);
                return self.times(&greatest, &constant(sign));
            }
            Op::Select(condition, then, otherwise) => {
                let (condition, then, otherwise) = (self.formula(condition)?, self.term(then)?, self.term(otherwise)?);
                return self.select(condition, then, otherwise);
            }
            Op::Exists(..) | Op::ByZero(..) => return Err(ProofError::Problem("has a quantifier")),
            Op::TooDeep => return Err(ProofError::Problem("is nested too deeply")),
        };
        let quotient = self.quotient(dividend.clone(), divisor.clone(), rounding)?;
        if matches!(op, Op::Floor(..) | Op::Quotient(..)) {
            return Ok(quotient);
        }
        let multiple = self.times(&quotient, &divisor)?;
        self.minus(&dividend, &multiple)
    }
}
