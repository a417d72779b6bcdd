//! The factors of a case, and the terms that are worth multiplying by each.
//!
//! The row `x - a·n - 2n + b·m >= 0` has the factor `n` with the cofactor `-a - 2`. Two rows that share `x` give one more
//! cofactor when `x` is cancelled between them, and so does any difference of two cofactors.

use super::survey::Survey;
use crate::solve::Meter;
use crate::solve::cases::circuit::Circuit;
use crate::solve::cases::monomials::Factors;
use crate::{Int, Stop, Term, Var};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// Pairs are formed among this many rows, and this many cofactors.
const MAX_PAIRED: usize = 24;

/// A factor with at most this many values is cheaper to go through than to reason about.
const FEW_VALUES: i64 = 5;

const TERM_COST: usize = 32;

type Terms = IndexSet<Term, FxBuildHasher>;

/// Where a term to multiply by a factor comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Provenance {
    Row,
    Cofactor,
    /// Of two cofactors that no row relates.
    Difference,
}

/// A variable, or an operand of one of the caller's products.
pub(super) struct Factor {
    /// It has no constant.
    pub term: Term,
    /// Terms that are zero or more at the point, each with the factor's sign in it, and its value.
    pub sides: Vec<(Term, i32, Int)>,
    /// Whether it is a variable that the case leaves only a few values, which can be taken in turn.
    pub is_narrow: bool,
    /// Whether it is made of variables of the cover.
    pub is_size: bool,
}

/// The term over the gcd of its coefficients, with the first positive.
fn primitive(term: Term) -> Option<Term> {
    let term = if term.vars().first()?.1 < 0 { -term } else { term };
    let content = term.content();
    Some(if content == 1 { term } else { term.divided(&content) })
}

/// The factors of inexact monomials.
pub(super) fn factors(
    circuit: &Circuit,
    survey: &Survey,
    cover: &[Var],
    meter: &mut Meter,
) -> Result<Vec<Factor>, Stop> {
    let is_inexact = |var: &Var| !survey.is_exact(circuit, *var);
    let inexact = survey.live_monomials(circuit).into_iter().filter(is_inexact);
    let mut terms = Terms::from_iter(inexact.flat_map(|var| circuit.factors(var)).map(Term::from));
    for origin in circuit.origins.iter().filter(|origin| origin.result.vars().iter().any(|(var, _)| is_inexact(var))) {
        terms.extend(origin.operands.iter().filter_map(|operand| primitive(operand - operand.constant())));
    }
    // With `x·x`, `y·y` and `x·y` come the squares of `x + y` and `x - y`.
    let has_square =
        |var: &Var| circuit.find_monomial(&circuit.factors_of_product(*var, *var)).is_some_and(|it| survey.is_live(it));
    for monomial in &survey.monomials {
        if let [x, y] = circuit.factors(*monomial)[..]
            && x != y
            && [x, y].iter().all(has_square)
        {
            terms.extend([x + y, x - y]);
        }
    }
    meter.spend(terms.len().saturating_mul(survey.rows.len() + cover.len()))?;
    Ok(terms.into_iter().map(|term| Factor::new(circuit, survey, cover, term)).collect())
}

impl Factor {
    fn new(circuit: &Circuit, survey: &Survey, cover: &[Var], term: Term) -> Factor {
        let value = survey.value(circuit, &term);
        let mut sides = Vec::new();
        let mut width = Some(Int::ZERO);
        for (form, sign) in [(term.clone(), 1), (-&term, -1)] {
            let bound = survey.rows.iter().filter(|row| row.vars() == form.vars()).map(Term::constant).min();
            let signed = &value * Int::from(sign);
            width = width.zip(bound).map(|(width, bound)| width + bound);
            // `n >= 0` serves better than `n >= 1`: its instances have fewer terms, and more of them are alike.
            let bound = bound.filter(|bound| **bound != -1 && !bound.is_zero());
            sides.extend(bound.map(|bound| (&form + bound, sign, bound + &signed)));
            if signed >= 0 && bound.is_none_or(|bound| *bound > 0) {
                sides.push((form, sign, signed));
            }
        }
        let is_plain = matches!(term.vars(), [(var, _)] if !circuit.is_monomial(*var));
        let is_size = term.vars().iter().flat_map(|(var, _)| circuit.factors(*var)).all(|var| cover.contains(&var));
        Factor { is_narrow: is_plain && width.is_some_and(|width| width < FEW_VALUES), is_size, term, sides }
    }
}

/// The rows that have monomials, once each equality has removed a variable that is in no product.
pub(super) fn without_equalities(circuit: &Circuit, rows: &[Term], meter: &mut Meter) -> Result<Vec<Term>, Stop> {
    let mut is_in_product = vec![false; circuit.vars];
    for var in (0..circuit.vars).map(Var::at).filter(|var| circuit.is_monomial(*var)) {
        circuit.factors(var).iter().chain([&var]).for_each(|var| is_in_product[var.index()] = true);
    }
    let (mut equalities, mut others) = (Vec::new(), Vec::new());
    let all = Terms::from_iter(rows.iter().cloned());
    for row in all.iter().filter(|row| !row.vars().is_empty()) {
        match all.contains(&-row) {
            true => equalities.extend((row.vars()[0].1 > 0).then(|| row.clone())),
            false => others.push(row.clone()),
        }
    }
    while let Some(equality) = equalities.pop() {
        meter.spend(TERM_COST + equalities.len() + others.len())?;
        let mut units = equality.vars().iter().filter(|(var, a)| !is_in_product[var.index()] && a.abs() == 1);
        // What is left of an equality that has products says how they compare, so it stays.
        if let Some((var, sign)) = units.next_back() {
            for row in equalities.iter_mut().chain(&mut others).filter(|row| !row.coefficient(*var).is_zero()) {
                *row = Term::combined(&Int::ONE, row, &-(row.coefficient(*var) * sign), &equality);
            }
        }
        others.push(equality);
    }
    others.retain(|row| row.vars().iter().any(|(var, _)| circuit.is_monomial(*var)));
    Ok(others)
}

/// What is left of some factors without some others, if they have them all.
fn without(mut factors: Factors, others: &Factors) -> Option<Factors> {
    for other in others {
        factors.remove(factors.iter().position(|factor| factor == other)?);
    }
    Some(factors)
}

/// Cofactors in these rows and in single monomials, and their differences. The likeliest come first.
pub(super) fn cofactors(
    circuit: &mut Circuit,
    survey: &Survey,
    factor: &Factor,
    rows: &[Term],
    meter: &mut Meter,
) -> Result<Vec<(Term, Provenance)>, Stop> {
    let leads = factor.term.vars().iter().map(|(var, _)| circuit.factors(*var));
    let Some(lead) = leads.max_by_key(Factors::len) else { return Ok(Vec::new()) };
    // Each row's cofactor, and the variables that are not part of it.
    let mut split: Vec<(Term, Vec<&(Var, Int)>)> = Vec::new();
    for row in rows {
        meter.spend(TERM_COST * row.vars().len())?;
        let (mut parts, mut constant, mut others) = (Vec::new(), Int::ZERO, Vec::new());
        for part @ (var, a) in row.vars() {
            match without(circuit.factors(*var), &lead) {
                Some(rest) if rest.is_empty() => constant = a.clone(),
                Some(rest) => parts.push((circuit.monomial(rest), a.clone())),
                None => others.push(part),
            }
        }
        split.extend((!parts.is_empty()).then(|| (Term::affine(parts, constant), others)));
    }
    let mut plain = Terms::from_iter(split.iter().filter_map(|(cofactor, _)| primitive(cofactor.clone())));
    let mut all = plain.clone();
    for (at, (first, ours)) in split.iter().enumerate().take(MAX_PAIRED) {
        meter.spend(TERM_COST * at)?;
        for (second, theirs) in &split[..at] {
            let shared = ours.iter().find_map(|(var, a)| Some((a, &theirs.iter().find(|it| it.0 == *var)?.1)));
            all.extend(shared.and_then(|(a, b)| primitive(Term::combined(b, first, &-a, second))));
        }
    }
    for monomial in survey.live_monomials(circuit) {
        let rest = without(circuit.factors(monomial), &lead).filter(|rest| !rest.is_empty());
        plain.extend(rest.map(|rest| Term::from(circuit.monomial(rest))));
    }
    all.extend(plain.iter().cloned());
    all.extend((factor.term.vars().len() > 1).then(|| factor.term.clone()));
    let direct = all.len();
    for (at, first) in plain.iter().enumerate().take(MAX_PAIRED) {
        meter.spend(TERM_COST * at)?;
        let minus = Int::from(-1);
        all.extend(
            plain.iter().take(at).filter_map(|second| primitive(Term::combined(&Int::ONE, first, &minus, second))),
        );
    }
    Ok(all
        .into_iter()
        .enumerate()
        .map(|(at, it)| (it, if at < direct { Provenance::Cofactor } else { Provenance::Difference }))
        .collect())
}
