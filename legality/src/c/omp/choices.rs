//! Makes the choices in a term that a domain settles.
//!
//! C's `n / 2` is `n >= 0 ? floor(n / 2) : ceil(n / 2)`. In `0 <= i < n / 2` only the first branch leaves any `i`, so the
//! bound is `floor(n / 2)`. But `(odd ? 1 : 0) = 1` must not become `1 = 1`, so a settled condition is compared with the original.

use super::Judge;
use crate::c::flow::Guard;
use omega::{Formula, Op, Stop, Term};

/// A term with the choices that a domain settles made, such as the sign of a dividend.
pub fn settled(judge: &mut Judge, term: &Term, domain: &Formula) -> Result<Term, Stop> {
    let mut result = Term::affine(term.vars().iter().cloned(), term.constant());
    for (op, times) in term.ops() {
        let part = match &**op {
            Op::Select(test, then, _) if !judge.is_possible(domain.clone().and(!test.clone()))? => {
                settled(judge, then, domain)?
            }
            Op::Select(test, _, otherwise) if !judge.is_possible(domain.clone().and(test.clone()))? => {
                settled(judge, otherwise, domain)?
            }
            Op::Select(test, then, otherwise) => Term::select(test.clone(), then, otherwise),
            Op::Floor(inner, divisor) => settled(judge, inner, domain)?.floor_div(divisor).unwrap_or_default(),
            Op::Mod(inner, divisor) => settled(judge, inner, domain)?.modulo(divisor).unwrap_or_default(),
            Op::Min(all) => all.iter().cloned().reduce(Term::min).unwrap_or_default(),
            Op::Max(all) => all.iter().cloned().reduce(Term::max).unwrap_or_default(),
            _ => return Ok(term.clone()),
        };
        result = result + part * times;
    }
    Ok(result)
}

fn settled_formula(judge: &mut Judge, formula: &Formula, domain: &Formula) -> Result<Formula, Stop> {
    let mut each = |parts: &[Formula]| {
        parts.iter().map(|part| settled_formula(judge, part, domain)).collect::<Result<Vec<_>, Stop>>()
    };
    Ok(match formula {
        Formula::And(parts) => Formula::all(each(parts)?),
        Formula::Or(parts) => Formula::any(each(parts)?),
        Formula::Not(inner) => !settled_formula(judge, inner, domain)?,
        Formula::Ge(term) => settled(judge, term, domain)?.at_least(0),
        Formula::Eq(term) => settled(judge, term, domain)?.equals(0),
        Formula::Const(_) => formula.clone(),
    })
}

/// The conditions of a guard that lie in the root, with as many choices made as leave their meaning alone.
pub fn settled_domain(judge: &mut Judge, guard: Guard) -> Result<Formula, Stop> {
    let (trace, root) = (judge.trace, &judge.trace.frames[judge.root]);
    let first = root.start.conditions;
    if let Some(whole) = self_settled(judge, &trace.formula(guard, first), &trace.formula(root.guard, 0))? {
        return Ok(whole);
    }
    let mut parts = Vec::new();
    for it in trace.chain(guard).take_while(|at| *at >= first).map(|at| &trace.conditions[at]) {
        let outer = trace.formula(it.parent, 0);
        parts.push(match self_settled(judge, &it.formula, &outer)? {
            Some(settled) => settled,
            None => settled_formula(judge, &it.formula, &outer)?,
        });
    }
    Ok(Formula::all(parts.into_iter().rev()))
}

/// A formula with the choices made that it settles itself, unless that lets more points in.
fn self_settled(judge: &mut Judge, formula: &Formula, context: &Formula) -> Result<Option<Formula>, Stop> {
    let settled = settled_formula(judge, formula, &context.clone().and(formula.clone()))?;
    let gained = Formula::all([context.clone(), settled.clone(), !formula.clone()]);
    Ok((settled == *formula || !judge.is_possible(gained)?).then_some(settled))
}
