//! Reads a flat subscript with a symbolic stride as two subscripts.
//!
//! `(i - 1)*n + j + 1` divided by `n` is `i - 1` with the remainder `j + 1`. If that remainder lies in
//! `0 … n - 1` for every access to the array, two subscripts are equal exactly when their quotients and
//! their remainders are. The quotients are split again for three or more dimensions.

use super::affine::{FIRST_PARAM, Scope};
use omega::{Formula, Int, Term, Var};

const MAX_PRODUCTS: usize = 32;
const MAX_DEGREE: usize = 6;

/// An affine term plus products, each of factors over the parameters and a term.
#[derive(Clone, Debug)]
pub(super) struct Polynomial {
    affine: Term,
    products: Vec<(Vec<Term>, Term)>,
}

impl From<Term> for Polynomial {
    fn from(affine: Term) -> Polynomial {
        Polynomial { affine, products: Vec::new() }
    }
}

fn is_of_params(term: &Term) -> bool {
    term.ops().is_empty() && term.vars().first().is_some_and(|(var, _)| var.index() >= FIRST_PARAM)
}

impl Polynomial {
    pub fn into_term(self) -> Option<Term> {
        self.products.is_empty().then_some(self.affine)
    }

    pub fn as_constant(&self) -> Option<&Int> {
        self.affine.as_constant().filter(|_| self.products.is_empty())
    }

    /// `None` if it needs a variable that has no value.
    pub fn evaluate<'v>(&self, value: impl Fn(Var) -> Option<&'v Int>) -> Option<Int> {
        let number =
            |term: &Term| term.substitute(|var| value(var).map_or(var.into(), Term::from)).as_constant().cloned();
        self.parts().try_fold(Int::ZERO, |sum, (factors, term)| {
            Some(sum + factors.iter().try_fold(number(term)?, |product, factor| Some(product * number(factor)?))?)
        })
    }

    pub fn plus(mut self, other: Polynomial) -> Polynomial {
        self.affine = self.affine + other.affine;
        for (factors, term) in other.products {
            self.add(factors, term);
        }
        self
    }

    fn add(&mut self, mut factors: Vec<Term>, mut term: Term) {
        while let Some(scale) = term.as_constant().cloned()
            && let Some(factor) = factors.pop()
        {
            term = factor * scale;
        }
        if factors.is_empty() { self.affine = &self.affine + term } else { self.products.push((factors, term)) }
    }

    fn parts(&self) -> impl Iterator<Item = (&[Term], &Term)> {
        [(&[][..], &self.affine)].into_iter().chain(self.products.iter().map(|(factors, term)| (&factors[..], term)))
    }

    /// `None` if two counters would be multiplied.
    pub fn times(&self, other: &Polynomial) -> Option<Polynomial> {
        let mut product = Polynomial::from(Term::ZERO);
        for ((ours, a), (theirs, b)) in self.parts().flat_map(|left| other.parts().map(move |right| (left, right))) {
            let factors = [ours, theirs].concat();
            match (a.as_constant(), b.as_constant()) {
                (Some(scale), _) => product.add(factors, b * scale),
                (_, Some(scale)) => product.add(factors, a * scale),
                _ if is_of_params(b) => product.add([factors, vec![b.clone()]].concat(), a.clone()),
                _ if is_of_params(a) => product.add([factors, vec![a.clone()]].concat(), b.clone()),
                _ => return None,
            }
        }
        let is_small = product.products.len() <= MAX_PRODUCTS
            && product.products.iter().all(|(factors, _)| factors.len() < MAX_DEGREE);
        let is_short = product
            .affine
            .vars()
            .iter()
            .map(|(_, a)| a)
            .chain([product.affine.constant()])
            .all(|n| n.to_i128().is_some());
        (is_small && is_short).then_some(product)
    }

    /// The quotient by a stride, and the remainder if that is affine.
    fn divide(&self, stride: &Term) -> Option<(Polynomial, Term)> {
        let (lead, unit) = stride.vars().first()?;
        let multiple = |term: &Term| term.coefficient(*lead).div_floor(unit).filter(|times| !times.is_zero());
        let mut quotient = Polynomial::from(Term::from(multiple(&self.affine).unwrap_or_default()));
        let mut remainder = Polynomial::from(&self.affine - stride * quotient.affine.constant());
        let mut pending = self.products.clone();
        for _ in 0..MAX_PRODUCTS * MAX_DEGREE {
            let Some((mut factors, mut term)) = pending.pop() else { return Some((quotient, remainder.into_term()?)) };
            if is_of_params(&term) {
                factors.push(std::mem::replace(&mut term, 1.into()));
            }
            let (at, times) = factors.iter().enumerate().find_map(|(at, factor)| Some((at, multiple(factor)?)))?;
            let rest = factors.remove(at) - stride * &times;
            quotient.add(factors.clone(), &term * times);
            let mut others = Polynomial::from(Term::ZERO);
            others.add(factors, term);
            let left = others.times(&rest.into())?;
            remainder = remainder.plus(left.affine.into());
            pending.extend(left.products);
        }
        None
    }

    /// The terms that may be its stride: each factor as it was written, and each parameter in one.
    fn strides(&self) -> impl Iterator<Item = Term> {
        let factors = self
            .products
            .iter()
            .flat_map(|(factors, term)| factors.iter().rev().chain(is_of_params(term).then_some(term)));
        factors.flat_map(|factor| {
            [factor.clone()].into_iter().chain(factor.vars().iter().map(|(var, _)| Term::from(*var)))
        })
    }
}

/// The subscripts that stand for one flat subscript of each access, which happens under its condition.
/// On failure, `wishes` gains conditions on the variables under which some stride would have worked.
pub(super) fn split(
    scope: &mut Scope,
    accesses: &[(Polynomial, &Formula)],
    wishes: &mut Vec<Formula>,
    depth: usize,
) -> Option<Vec<Vec<Term>>> {
    if let Some(plain) = accesses.iter().map(|(flat, _)| Some(vec![flat.clone().into_term()?])).collect() {
        return Some(plain);
    }
    let mut strides: Vec<Term> = Vec::new();
    for stride in accesses.iter().flat_map(|(flat, _)| flat.strides()) {
        if !strides.contains(&stride) {
            strides.push(stride);
        }
    }
    strides.iter().take(8).filter(|_| depth < MAX_DEGREE).find_map(|stride| {
        let divided: Vec<_> = accesses.iter().map(|(flat, _)| flat.divide(stride)).collect::<Option<_>>()?;
        let fits = |remainder: &Term| remainder.at_least(0).and(remainder.less_than(stride));
        let (mut quotients, mut remainders) = (Vec::new(), Vec::new());
        for ((quotient, remainder), (_, condition)) in divided.iter().zip(accesses) {
            // In `i*n + n - 1 - j` the second `n` belongs to the remainder.
            let Some(carry) = [0, 1, -1]
                .into_iter()
                .find(|carry| scope.proves((*condition).clone(), &fits(&(remainder + stride * *carry))))
            else {
                wishes.push(Formula::all(
                    divided.iter().zip(accesses).map(|((_, rest), (_, when))| (*when).clone().implies(fits(rest))),
                ));
                return None;
            };
            quotients.push((quotient.clone().plus(Term::from(-carry).into()), *condition));
            remainders.push(remainder + stride * carry);
        }
        let outer = split(scope, &quotients, wishes, depth + 1)?;
        Some(outer.into_iter().zip(remainders).map(|(outer, remainder)| [outer, vec![remainder]].concat()).collect())
    })
}
