//! Finds instances of the laws of products that a point breaks.
//!
//! There are two laws: `p >= 0 and q >= 0` give `p·q >= 0`, and `p = 0` gives `p·q = 0`. The art is in choosing `p` and `q`.
//! The rows `0 <= x - a·n < n` and `0 <= x - b·n < n` have the factor `n` with the *cofactors* `a` and `b`. For their
//! difference, `a - b - 1 >= 0` and `n >= 0` give `a·n >= b·n + n`, which the rows forbid. So `a = b`. Signs, order under a
//! common factor and cancelling are all of this shape: a cofactor near -1, 0 or 1, times a bound on the factor.
//!
//! Each round takes a few instances of the best rank: those for sizes, with no new monomial. If there are none, it also
//! fixes factors at their values. Last come remainders, and tangents at the point itself, which always cut it off.

use super::breaches::{Breach, breaches};
use super::cofactors::{Provenance, cofactors, factors, without_equalities};
use super::survey::Survey;
use crate::solve::Meter;
use crate::solve::cases::circuit::Circuit;
use crate::solve::cases::definitions::Definition;
use crate::{Int, Law, Stop, Term, Var};
use log::debug;
use rustc_hash::{FxHashMap, FxHashSet};

/// The most breaches that one round takes for one factor. More make each later round slower, and seldom save one.
const MAX_PER_FACTOR: usize = 3;

/// The greatest divisor whose remainders are gone through.
const MAX_MODULUS: i64 = 8;

/// The steps that it counts for to try one term on a factor.
const TRIAL_COST: usize = 64;

pub(super) struct LawFinder {
    /// No instance goes beyond this degree. It starts as that of the caller's formula, and may rise to the greatest.
    degree: usize,
    greatest_degree: usize,
    /// The cofactors of earlier instances that have monomials, and so cofactors of their own.
    premises: Vec<Term>,
    /// For some monomials, a term that has them and is 0 where one of their factors has its definition.
    rewrites: FxHashMap<Var, Term>,
    /// The latest value of each variable that has been in a cover.
    pinned: FxHashMap<Var, Int>,
}

impl LawFinder {
    pub fn new(circuit: &Circuit) -> LawFinder {
        let degree = circuit.origins.iter().map(|origin| circuit.degree(&origin.result)).max().unwrap_or(0);
        LawFinder {
            degree,
            greatest_degree: degree + 1,
            premises: Vec::new(),
            rewrites: FxHashMap::default(),
            pinned: FxHashMap::default(),
        }
    }

    /// Adds instances that rule the point out. `cover` is a cover of its case.
    pub fn refute(
        &mut self,
        circuit: &mut Circuit,
        survey: &Survey,
        cover: &[Var],
        meter: &mut Meter,
    ) -> Result<(), Stop> {
        let (known, mut lists) = (circuit.laws.len(), Vec::new());
        let mut sources = without_equalities(circuit, &survey.rows, meter)?;
        sources.extend(Vec::from_iter(sources.iter().filter_map(|row| self.rewritten(row))));
        sources.extend(self.premises.iter().cloned());
        for factor in factors(circuit, survey, cover, meter)? {
            meter.spend(TRIAL_COST * (survey.rows.len() + circuit.vars))?;
            if let ([(var, _)], true) = (factor.term.vars(), factor.is_narrow) {
                fix(circuit, survey, *var);
                continue;
            }
            let cofactors = cofactors(circuit, survey, &factor, &sources, meter)?;
            let rows = survey.rows.iter().map(|row| (row, Provenance::Row));
            let terms = rows.chain(cofactors.iter().map(|(term, source)| (term, *source)));
            lists.push(breaches(circuit, survey, &factor, self.degree, terms));
        }
        let best = if circuit.laws.len() > known { Some(0) } else { lists.iter().flatten().map(|it| it.rank).min() };
        for list in lists {
            let chosen = list.into_iter().filter(|breach| Some(breach.rank) == best).take(MAX_PER_FACTOR);
            chosen.for_each(|breach| self.take(circuit, breach));
        }
        if best != Some(0) {
            self.substitute(circuit, survey, meter)?;
            congruences(circuit, survey, meter)?;
        }
        let is_stuck = circuit.laws.len() == known;
        for var in cover {
            // A factor that keeps its value may have no other.
            let value = &survey.point[var.index()];
            if self.pinned.insert(*var, value.clone()).as_ref() == Some(value) && best != Some(0) {
                meter.spend(TRIAL_COST * circuit.vars)?;
                fix(circuit, survey, *var);
            }
        }
        if is_stuck {
            residues(circuit, survey);
            tangents(circuit, survey, cover);
        }
        Ok(())
    }

    /// Beside `n = m·k`, the monomial `q·n` is `q·m·k`. This is how one size divides another, and it takes a degree more.
    fn substitute(&mut self, circuit: &mut Circuit, survey: &Survey, meter: &mut Meter) -> Result<(), Stop> {
        meter.spend(TRIAL_COST * survey.rows.len())?;
        let rows = FxHashSet::from_iter(&survey.rows);
        let is_definition = |row: &&Term| {
            row.vars().len() == 2 && circuit.degree(row) > 1 && row.vars()[0].1 > 0 && rows.contains(&-*row)
        };
        for row in Vec::from_iter(survey.rows.iter().filter(is_definition)) {
            meter.spend(survey.monomials.len())?;
            for (var, monomial) in row.vars().iter().flat_map(|(var, _)| survey.monomials.iter().map(|it| (*var, *it)))
            {
                let is_defined = || row.vars().iter().all(|it| it.0 == var || !circuit.factors(it.0).contains(&var));
                let Some(rest) = is_defined().then(|| rest(circuit, monomial, var)).flatten() else { continue };
                let degree = circuit.degree(row) + circuit.degree(&rest);
                if degree <= self.greatest_degree {
                    self.degree = self.degree.max(degree);
                    self.rewrites.entry(monomial).or_insert_with(|| circuit.times(row, &rest));
                    circuit.apply(Law::Zero(row.clone(), rest));
                }
            }
        }
        Ok(())
    }

    /// The row without the monomials that have been substituted, if it has any. It only suggests cofactors.
    fn rewritten(&self, row: &Term) -> Option<Term> {
        let zeros = row.vars().iter().filter_map(|(var, _)| Some((*var, self.rewrites.get(var)?)));
        zeros.fold(None, |earlier, (var, zero)| {
            let row = earlier.as_ref().unwrap_or(row);
            Some(Term::combined(&zero.coefficient(var), row, &-row.coefficient(var), zero))
        })
    }

    fn take(&mut self, circuit: &mut Circuit, Breach { margins, side, .. }: Breach) {
        let premise = &margins[0] - margins[0].constant();
        if circuit.degree(&premise) > 1 && !self.premises.contains(&premise) {
            self.premises.push(premise);
        }
        margins.into_iter().for_each(|margin| circuit.apply(Law::Signs(margin, side.clone())));
    }
}

/// The rest of a monomial, if it has this factor.
fn rest(circuit: &mut Circuit, monomial: Var, factor: Var) -> Option<Term> {
    let mut factors = circuit.factors(monomial);
    factors.remove(factors.iter().position(|it| *it == factor)?);
    Some(circuit.monomial(factors).into())
}

/// Where a variable has its present value, each of its monomials is a multiple of the rest.
fn fix(circuit: &mut Circuit, survey: &Survey, var: Var) {
    for monomial in survey.live_monomials(circuit) {
        if let Some(rest) = rest(circuit, monomial, var) {
            circuit.apply(Law::Zero(var - &survey.point[var.index()], rest));
        }
    }
}

/// Equal factors give equal products. Two instances of one subscript, `x·y` and `x'·y'`, are compared by way of `x'·y`.
fn congruences(circuit: &mut Circuit, survey: &Survey, meter: &mut Meter) -> Result<(), Stop> {
    let value = |var: Var| &survey.point[var.index()];
    let is_broken = |(a, b): (Var, Var)| match (&circuit.factors(a)[..], &circuit.factors(b)[..]) {
        (&[x, y], &[u, v]) if value(a) != value(b) && ![u, v].iter().any(|it| [x, y].contains(it)) => {
            [[x, y, u, v], [x, y, v, u]]
                .into_iter()
                .find(|[x, y, u, v]| value(*x) == value(*u) && value(*y) == value(*v))
        }
        _ => None,
    };
    let mut broken = Vec::new();
    for (at, a) in survey.monomials.iter().enumerate() {
        meter.spend(2 * at + 1)?;
        let pairs = survey.monomials[..at].iter().map(|b| (*a, *b));
        broken.extend(pairs.filter_map(is_broken).take(MAX_PER_FACTOR - broken.len()));
    }
    for [x, y, u, v] in broken {
        circuit.apply(Law::Zero(x - u, y.into()));
        circuit.apply(Law::Zero(y - v, u.into()));
    }
    Ok(())
}

/// Under `floor(… / k)` for a small `k`, a factor `x` is `k·q + r`. So `x·y` is `r·y` and a multiple of `k`.
fn residues(circuit: &mut Circuit, survey: &Survey) {
    let mut wanted = Vec::new();
    for definition in circuit.definitions.keys() {
        if let Definition::Floor(dividend, divisor) = definition
            && *divisor <= MAX_MODULUS
        {
            let monomials = dividend.vars().iter().filter(|(var, _)| circuit.is_monomial(*var));
            wanted.extend(monomials.map(|(monomial, _)| (*monomial, divisor.clone())));
        }
    }
    for (monomial, divisor) in wanted {
        for factor in circuit.factors(monomial) {
            let quotient = circuit.define(Definition::Floor(factor.into(), divisor.clone()));
            let value = &survey.point[factor.index()];
            let remainder = value - value.quotient(&divisor) * &divisor;
            let Some(rest) = rest(circuit, monomial, factor) else { continue };
            circuit.apply(Law::Zero(factor - quotient * &divisor - remainder, rest));
        }
    }
}

/// For each `x·y` that is not `a·b` at `x = a, y = b`: the sign of `(x - a)·(y - b)` on the side where it errs.
fn tangents(circuit: &mut Circuit, survey: &Survey, cover: &[Var]) {
    let cover = FxHashSet::from_iter(cover);
    for monomial in survey.live_monomials(circuit) {
        let factors = circuit.factors(monomial);
        let var = *factors.iter().find(|factor| cover.contains(factor)).unwrap_or(&factors[0]);
        let Some(rest) = rest(circuit, monomial, var) else { continue };
        let (a, b) = (&survey.point[var.index()], survey.value(circuit, &rest));
        let error = (&survey.point[monomial.index()] - a * &b).signum();
        let (x, y) = (var - a, rest.clone() - b);
        if error != 0 {
            circuit.apply(Law::Zero(x.clone(), rest));
            circuit.apply(Law::Signs(x.clone(), &y * -error));
            circuit.apply(Law::Signs(-x, y * error));
        }
    }
}

impl Circuit {
    fn describe(&self, law: &Law) -> String {
        let name =
            |at| Vec::from_iter(self.factors(Var::at(at)).iter().map(|var| format!("x{}", var.index()))).join("·");
        let names = Vec::from_iter((0..self.vars).map(name));
        match law {
            Law::Signs(p, q) => format!("law: {} >= 0 times {} >= 0", p.named(&names), q.named(&names)),
            Law::Zero(p, q) => format!("law: {} = 0 times {}", p.named(&names), q.named(&names)),
        }
    }

    fn apply(&mut self, law: Law) {
        debug!("{}", self.describe(&law));
        let options = match &law {
            Law::Signs(p, q) => {
                let product = self.times(p, q);
                vec![!self.atom(p), !self.atom(q), self.atom(&product)]
            }
            Law::Zero(p, q) => {
                let product = self.times(p, q);
                vec![!self.zero(p), self.zero(&product)]
            }
        };
        let instance = self.any(options);
        self.laws.entry(instance).or_insert(law);
    }
}
