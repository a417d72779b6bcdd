//! Eliminates quantifiers, from the inside out.
//!
//! `forall x : x >= n => exists k : x = 2k` is `not exists x : x >= n and not exists k : x = 2k`. Projecting `k` away leaves
//! `x mod 2 = 0`, and projecting `x` away leaves `true`, so the whole is `false`. An `exists` that no `not` stands over needs
//! no projection: its variables simply join the others. Neither does one with no free variable, which is just solved.

use crate::term::Lists;
use crate::{Formula, Op, Solver, Stop, System, Term, Var};
use rustc_hash::FxHashMap;
use std::borrow::Cow;

/// The steps that it counts for to copy one part of a formula.
const PART_COST: usize = 32;

/// Quantifiers that need a projection inside a projection may nest this deep. Each level takes a few long stack frames.
const MAX_NESTING: usize = 256;

struct Eliminator<'a> {
    solver: &'a mut Solver,
    /// The number of variables, with those of the quantifiers that have been opened.
    vars: usize,
    nesting: usize,
    /// Rows that hold wherever the answer matters. A projection need not look beyond them.
    context: Vec<Formula>,
    /// Lists that have been required to fail, and to hold.
    lists: [Lists<Formula>; 2],
}

type Plain<'a> = (Cow<'a, System>, Cow<'a, [Formula]>);

impl Solver {
    /// A system and formulas beside it, with no quantifier. They may have new variables after the first `vars`, and have the
    /// same points when those are projected away.
    pub(crate) fn without_quantifiers<'a>(
        &mut self,
        system: &'a System,
        formulas: &'a [Formula],
        vars: usize,
    ) -> Result<Plain<'a>, Stop> {
        if !(system.has_quantifier() || formulas.iter().any(Formula::has_quantifier)) {
            return Ok((Cow::Borrowed(system), formulas.into()));
        }
        let all = self.with_fixed_factors(system, &[system.conditions(), formulas].concat())?;
        let mut eliminator = Eliminator::new(self, vars, 0, system.rows().collect());
        let mut all = all.iter().map(|formula| eliminator.require(formula, true)).collect::<Result<Vec<_>, _>>()?;
        let (mut plain, formulas) = (system.only_rows(), all.split_off(system.conditions().len()));
        all.into_iter().for_each(|condition| plain.require(condition));
        Ok((Cow::Owned(plain), formulas.into()))
    }

    /// An equal term with no quantifier.
    pub(crate) fn term_without_quantifiers<'a>(&mut self, term: &'a Term) -> Result<Cow<'a, Term>, Stop> {
        if !term.has_quantifier() {
            return Ok(Cow::Borrowed(term));
        }
        let mut eliminator = Eliminator::new(self, 0, 0, Vec::new());
        let mut stop = None;
        let plain = term.rewrite(&mut |op| eliminator.value(op, &mut stop));
        stop.map_or(Ok(Cow::Owned(plain)), Err)
    }
}

impl Eliminator<'_> {
    fn new(solver: &mut Solver, vars: usize, nesting: usize, context: Vec<Formula>) -> Eliminator<'_> {
        Eliminator { solver, vars, nesting, context, lists: Default::default() }
    }

    /// The rows of the context that speak only of variables among these terms, each numbered by its place there.
    fn context_of(&mut self, free: &[Term]) -> Result<Formula, Stop> {
        self.solver.spend(PART_COST * self.context.len())?;
        let places = (0..).map(Var::at).zip(free).filter_map(|(place, term)| {
            term.vars().first().filter(|(var, _)| *term == var.into()).map(|(var, _)| (*var, place))
        });
        let places = FxHashMap::from_iter(places);
        let known = self.context.iter().filter(|row| row.variables().iter().all(|var| places.contains_key(var)));
        Ok(Formula::all(known.map(|row| row.substitute(|var| places[&var].into()))))
    }

    /// What it takes for a formula to hold, or to fail.
    fn require(&mut self, formula: &Formula, holds: bool) -> Result<Formula, Stop> {
        let signed = |formula: Formula, holds: bool| if holds { formula } else { !formula };
        match formula {
            _ if !formula.has_quantifier() => Ok(signed(formula.clone(), holds)),
            _ if let Some((body, free, exists)) = formula.as_quantifier() => {
                self.solver.spend(PART_COST * body.copy_cost())?;
                if exists != holds {
                    let free = free.iter().map(|term| self.solver.term_without_quantifiers(term).map(Cow::into_owned));
                    let free = free.collect::<Result<Vec<_>, _>>()?;
                    return Ok(!self.project(body, &free)?);
                }
                let first = self.vars;
                self.vars += body.var_count().saturating_sub(free.len());
                self.require(&body.opened(free, first), true)
            }
            Formula::Not(inner) => self.require(inner, !holds),
            Formula::And(parts) | Formula::Or(parts) => {
                if let Some(known) = self.lists[usize::from(holds)].like(formula).get(parts) {
                    return Ok(known);
                }
                let plain = parts.iter().map(|part| self.require(part, holds)).collect::<Result<Vec<_>, _>>()?;
                let is_conjunction = matches!(formula, Formula::And(_)) == holds;
                let joined = if is_conjunction { Formula::all(plain) } else { Formula::any(plain) };
                Ok(self.lists[usize::from(holds)].like(formula).keep(parts, joined))
            }
            _ => {
                let mut stop = None;
                let plain = formula.rewrite(&mut |op| self.value(op, &mut stop));
                stop.map_or(Ok(signed(plain, holds)), Err)
            }
        }
    }

    /// A quantifier inside a term may be needed true or false, so it is always projected.
    fn value(&mut self, op: &Op, stop: &mut Option<Stop>) -> Option<Term> {
        let (Op::Exists(body, free), None) = (op, &stop) else { return None };
        self.project(body, free).map(|shadow| Term::select(shadow, 1, 0)).map_err(|it| *stop = Some(it)).ok()
    }

    /// Where the body has a point, in terms of what its free variables stand for.
    fn project(&mut self, body: &Formula, free: &[Term]) -> Result<Formula, Stop> {
        if self.nesting == MAX_NESTING {
            return Err(Stop::Depth);
        }
        let is_constant = |var: Var| free.get(var.index()).filter(|term| term.as_constant().is_some());
        let body = body.substitute(|var| is_constant(var).cloned().unwrap_or_else(|| var.into()));
        let body = body.and(self.context_of(free)?);
        let (vars, nesting) = (body.var_count().max(free.len()), self.nesting + 1);
        let mut inner = Eliminator::new(self.solver, vars, nesting, System::from(&body).rows().collect());
        let kept = Vec::from_iter((0..free.len()).map(Var::at).filter(|var| is_constant(*var).is_none()));
        let shadow = inner.require(&body, true).and_then(|plain| match kept[..] {
            [] => self.solver.solve(&System::from(&plain)).decided().map(|model| model.is_some().into()),
            _ => self.solver.project(&System::from(&plain), &kept),
        });
        // A bound variable has no name outside, and takes a number that no other has.
        let outside =
            |var: Var| free.get(var.index()).cloned().unwrap_or_else(|| Var::at(self.vars + var.index()).into());
        if shadow == Err(Stop::Product) {
            self.solver.rows.open_product = self.solver.open_product().map(|term| term.substitute(outside));
        }
        Ok(shadow?.substitute(outside))
    }
}
