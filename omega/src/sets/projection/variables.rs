//! The variables of a projection: those that are kept, those that are hidden, and quotients of kept ones.
//!
//! A quotient such as `floor((x + 1) / 4)` gets a variable, so that rows stay affine. It is *known*, like a kept variable:
//! it may stay in the answer. Equal quotients are written one way, so `floor((-x + 6) / 4)` is `1 - floor((x + 1) / 4)`.

use crate::{Int, Term, Var};
use rustc_hash::FxHashMap;

const FEW_QUOTIENTS: usize = 6;

enum Kind {
    Kept,
    Hidden,
    /// Its dividend has only kept variables and earlier quotients.
    Quotient(Box<(Term, Int)>),
}

pub(super) struct Variables {
    kinds: Vec<Kind>,
    quotients: FxHashMap<(Term, Int), Var>,
}

impl Variables {
    pub fn new(count: usize, kept: impl IntoIterator<Item = Var>) -> Variables {
        let mut kinds = Vec::from_iter((0..count).map(|_| Kind::Hidden));
        kept.into_iter().for_each(|var| kinds[var.index()] = Kind::Kept);
        Variables { kinds, quotients: FxHashMap::default() }
    }

    pub fn len(&self) -> usize {
        self.kinds.len()
    }

    #[inline]
    pub fn is_hidden(&self, var: Var) -> bool {
        matches!(self.kinds[var.index()], Kind::Hidden)
    }

    /// The hidden variables of a term, with their coefficients.
    #[inline]
    pub fn hidden<'t>(&self, term: &'t Term) -> impl DoubleEndedIterator<Item = &'t (Var, Int)> {
        term.vars().iter().filter(|(var, _)| self.is_hidden(*var))
    }

    /// A term without its hidden variables.
    pub fn known_part(&self, term: &Term) -> Term {
        Term::affine(term.vars().iter().filter(|(var, _)| !self.is_hidden(*var)).cloned(), term.constant())
    }

    /// The dividend and the divisor of a quotient.
    #[inline]
    pub fn division(&self, var: Var) -> Option<&(Term, Int)> {
        if let Kind::Quotient(division) = &self.kinds[var.index()] { Some(division) } else { None }
    }

    pub fn has_quotient(&self, term: &Term) -> bool {
        term.vars().iter().any(|(var, _)| self.division(*var).is_some())
    }

    /// How much a term gains on average when a kept variable gains 1, as a fraction with a positive denominator.
    pub fn slope(&self, term: &Term, var: Var) -> (Int, Int) {
        let (mut rise, mut run) = (Int::ZERO, Int::ONE);
        for (other, factor) in term.vars() {
            if *other == var {
                rise += factor * &run;
            } else if let Some((dividend, divisor)) = self.division(*other) {
                let (inner_rise, inner_run) = self.slope(dividend, var);
                rise = rise * &inner_run * divisor + factor * inner_rise * &run;
                run = run * inner_run * divisor;
            }
        }
        (rise, run)
    }

    /// Whether the quotients are too few to nest deeply, so that [slopes](Variables::slope) cost little.
    pub fn is_shallow(&self) -> bool {
        self.quotients.len() <= FEW_QUOTIENTS
    }

    pub fn fresh_hidden(&mut self) -> Var {
        self.kinds.push(Kind::Hidden);
        Var::at(self.kinds.len() - 1)
    }

    /// `floor(dividend / divisor)`, for a known dividend and a positive divisor.
    pub fn quotient(&mut self, dividend: &Term, divisor: &Int) -> Term {
        // Whole multiples come out, and leave each coefficient as near zero as it can be.
        let nearest = |(var, a): &(Var, Int)| (*var, (a * 2 + divisor - 1).quotient(&(divisor * 2)));
        let whole = Term::affine(dividend.vars().iter().map(nearest), dividend.constant().quotient(divisor));
        let rest = Term::combined(&Int::ONE, dividend, &-divisor, &whole);
        let Some((_, first)) = rest.vars().first() else { return whole };
        if *first < 0 {
            return whole - self.quotient(&(-rest + (divisor - 1)), divisor);
        }
        let common = rest.vars().iter().fold(divisor.clone(), |gcd, (_, a)| gcd.gcd(a));
        if common > 1 {
            return whole + self.quotient(&rest.divided(&common), &divisor.quotient(&common));
        }
        // `floor((floor(x / a) + y) / b)` is `floor((x + a·y) / ab)`.
        if let Some((inner, factor)) = self.without_quotient(&rest) {
            return whole + self.quotient(&inner, &(factor * divisor));
        }
        let next = Var::at(self.kinds.len());
        let var = *self.quotients.entry((rest.clone(), divisor.clone())).or_insert(next);
        if var == next {
            self.kinds.push(Kind::Quotient(Box::new((rest, divisor.clone()))));
        }
        whole + var
    }

    /// If the term has a quotient with the coefficient ±1: a dividend and a divisor whose quotient is the whole term.
    pub fn without_quotient(&self, term: &Term) -> Option<(Term, Int)> {
        let units = term.vars().iter().rev().filter(|(_, a)| a.abs() == 1);
        let (var, sign, (dividend, divisor)) =
            units.filter_map(|(var, a)| Some((*var, a, self.division(*var)?))).next()?;
        let rounding = if *sign < 0 { divisor - 1 } else { Int::ZERO };
        Some((Term::combined(divisor, &(term - var * sign), sign, dividend) + rounding, divisor.clone()))
    }

    /// A value for every variable: a kept one has it from the point, a quotient by division, and a hidden one is 0.
    pub fn values_at(&self, point: &[Int]) -> Vec<Int> {
        let mut values = Vec::with_capacity(self.kinds.len());
        for (at, kind) in self.kinds.iter().enumerate() {
            values.push(match kind {
                Kind::Kept => point.get(at).cloned().unwrap_or_default(),
                Kind::Hidden => Int::ZERO,
                Kind::Quotient(division) => division.0.evaluate(&values).unwrap_or_default().quotient(&division.1),
            });
        }
        values
    }
}
