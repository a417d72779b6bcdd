//! The counter of a loop: an integer or a pointer that its step moves, and that its body leaves alone.
//!
//! In `for (i = n; i > 0; i -= 2)` it is a variable with `i <= n`, `(n - i) mod 2 = 0` and `i > 0`, and the iteration's
//! number is `(n - i) / 2`. Under a directive the step may be a size `s`, and then `n - i = s * number`.

use super::Walk;
use super::memory::{BaseId, Pointer};
use super::state::{Number, Summary, Truth, Value, union};
use super::trace::FrameId;
use super::update::is_passive;
use super::variables::Role;
use crate::c::ir::{Expr, ExprKind, Integer, Loop, Node, Operator, Span, SymbolId, TypeKind};
use omega::{Formula, Int, Term, Var};
use rustc_hash::FxHashMap;
use std::rc::Rc;

pub struct Counter<'u> {
    pub cell: Rc<Pointer>,
    /// What it holds on entry, and that as a number.
    pub first: Value,
    pub start: Number,
    pub step: Int,
    /// The size that the step is multiplied by, if there is one.
    pub stride: Option<Term>,
    ty: Integer,
    target: &'u Expr,
    span: Span,
}

/// The parts of `i += amount`.
pub struct Stepping<'u> {
    pub symbol: SymbolId,
    target: &'u Expr,
    amount: &'u Expr,
    is_down: bool,
    span: Span,
}

fn stepping<'u>(step: &'u Expr) -> Option<Stepping<'u>> {
    let ExprKind::Assign { target, value, .. } = &step.kind else { return None };
    let is_wide = |it: &Expr| it.ty.integer().zip(target.ty.integer()).is_some_and(|(own, ty)| own.bits >= ty.bits);
    let plain = |it: &'u Expr| match &it.kind {
        ExprKind::Convert(inner) if is_wide(it) && is_wide(inner) => &**inner,
        _ => it,
    };
    let symbol = target.variable()?;
    let is_own = |it: &'u Expr| plain(it).kind == ExprKind::Old || plain(it).variable() == Some(symbol);
    let is_typed = target.ty.pointee().is_some_and(|it| it.kind != TypeKind::Void);
    let (amount, is_down) = match &plain(value).kind {
        ExprKind::Offset(pair, is_down) if is_own(&pair[0]) && is_typed => (&pair[1], *is_down),
        ExprKind::Binary(operator @ (Operator::Add | Operator::Subtract), pair)
            if is_own(&pair[0]) && is_wide(&pair[1]) =>
        {
            (&pair[1], *operator == Operator::Subtract)
        }
        ExprKind::Binary(Operator::Add, pair) if is_own(&pair[1]) && is_wide(&pair[0]) => (&pair[0], false),
        _ => return None,
    };
    is_passive(amount).then_some(Stepping { symbol, target, amount, is_down, span: step.span })
}

/// The step of a loop's counter. Of `i++, p++`, it is the first whose variable is in the test.
pub fn counter_of(it: &Loop) -> Option<Stepping<'_>> {
    let step = it.step.as_ref()?;
    let ExprKind::Sequence(parts) = &step.kind else { return stepping(step) };
    let mut all: Vec<Stepping> = parts.iter().map(stepping).collect::<Option<_>>()?;
    let names = |expr: &Expr, id| Node::Expr(expr).expressions().any(|it| it.variable() == Some(id));
    let own = all.remove(all.iter().position(|step| it.test.as_ref().is_some_and(|test| names(test, step.symbol)))?);
    all.iter().all(|other| other.symbol != own.symbol).then_some(own)
}

impl<'u> Walk<'u, '_> {
    /// `entry` has the values before the loop. All that the loop changes has been forgotten.
    pub(super) fn counter(
        &mut self,
        it: &'u Loop,
        entry: &FxHashMap<BaseId, Rc<Value>>,
        summary: &Summary,
        is_affected: bool,
    ) -> Option<Counter<'u>> {
        let Stepping { symbol, target, amount, is_down, span } = counter_of(it).filter(|_| !summary.changes_counter)?;
        let cell = self.binding(symbol);
        let first = (**entry.get(&cell.base)?).clone();
        let (start, ty) = (first.position()?, target.ty.integer().unwrap_or(Integer::new(64, true)));
        let (accesses, amount) = (self.trace.accesses.len(), self.number(amount));
        self.trace.accesses.truncate(accesses);
        let is_size = is_affected
            && ty.is_signed
            && ty.bits >= 32
            && self.trace.variables.scope(amount.term.variables()).frame < self.frame();
        let (size, stride) = match amount.term.as_constant() {
            Some(constant) => (constant.clone(), None),
            None => (Int::ONE, Some(is_size.then_some(amount.term)?)),
        };
        let step = Integer { is_signed: true, ..ty }.wrap(&if is_down { -size } else { size });
        let wraps =
            self.choices.wrapping.contains(&(span.first, span.last)) || !amount.needs.is_empty() || ty == Integer::BOOL;
        (!step.is_zero() && !wraps).then_some(Counter { cell, first, start, step, stride, ty, target, span })
    }

    /// Makes the variable the counter. Returns the iteration's number, and which values the variable passes through.
    pub(super) fn count(&mut self, var: Var, counter: Option<&Counter>) -> (Term, Truth) {
        let Some(Counter { cell, first, ty, start, step, stride, target, .. }) = counter else {
            self.trace.variables[var].is_nonnegative = true;
            return (var.into(), var.at_least(0).into());
        };
        let is_nonnegative = *step > 0 && self.trace.variables.is_nonnegative(&start.term);
        let it = &mut self.trace.variables[var];
        (it.name, it.sources, it.is_nonnegative) =
            (self.file.text.quote(target.span), start.term.variables(), is_nonnegative);
        // A counter that may wrap gets no range from its type: that it stays there is what must be shown.
        it.ty = Some(*ty).filter(|ty| ty.is_signed && ty.bits >= 32);
        let scope = it.scope;
        self.state.values.insert(cell.base, first.at(Number { term: var.into(), needs: start.needs.clone() }).into());
        let gone = (Term::from(var) - &start.term) * i64::from(step.signum());
        let (number, is_met) = match stride {
            // OpenMP asks that the step go towards the bound.
            Some(stride) => {
                let number = self.trace.variables.add("iteration".into(), Role::Counter, scope, None);
                self.trace.variables[var].sources.extend(stride.variables());
                (
                    number.into(),
                    Formula::all([stride.at_least(1), number.at_least(0), gone.equals(number.times(stride))]),
                )
            }
            None => {
                let rest = gone.clone().modulo(step.abs()).unwrap_or_default();
                (gone.clone().floor_div(step.abs()).unwrap_or_default(), rest.equals(0))
            }
        };
        (number, Truth { formula: gone.at_least(0).and(is_met), needs: start.needs.clone() })
    }

    /// Goes on where the loop still runs. Returns its last number if it has one, and whether threads differ on the test.
    pub(super) fn test(
        &mut self,
        it: &'u Loop,
        frame: FrameId,
        var: Var,
        counter: Option<&Counter>,
        number: &Term,
        summary: &Summary,
    ) -> (Option<Term>, bool) {
        let first_fit = self.trace.fits.len();
        let mut test = it.test.as_ref().filter(|_| !it.is_do).map(|test| self.truth(test)).unwrap_or_default();
        let is_divergent =
            self.is_divergent(test.formula.variables().into_iter().filter(|other| *other != var).collect());
        let mut last = None;
        if let Some(counter) = counter {
            let may_wrap = !counter.ty.is_signed || counter.ty.bits < 32;
            let at_start = |term: &Term| {
                term.substitute(|other| if other == var { counter.start.term.clone() } else { other.into() })
            };
            // `i != n` is `i < n`, since a loop that starts past its end overflows.
            if let (Formula::Not(equal), false) = (&test.formula, summary.leaves_early || counter.stride.is_some())
                && let Formula::Eq(gap) = &**equal
                && (gap.coefficient(var) * &counter.step).abs() == 1
            {
                let left = gap * -(gap.coefficient(var) * &counter.step);
                let holds = if may_wrap { at_start(&left).at_least(0) } else { true.into() };
                test = Truth { formula: left.at_least(1), needs: self.need(holds, test.needs, counter.span) };
            }
            let bounds =
                if let Formula::And(parts) = &test.formula { parts.to_vec() } else { vec![test.formula.clone()] };
            // A bound that falls as the counter moves held in all earlier iterations if it holds in this one.
            let lasts = bounds.iter().map(|bound| {
                let Formula::Ge(slack) = bound else { return None };
                let (fall, rest) =
                    (-(slack.coefficient(var) * &counter.step), slack - Term::from(var) * slack.coefficient(var));
                let is_fixed = self.trace.variables.scope(rest.variables()).frame < Some(frame);
                at_start(slack).floor_div(fall).ok().filter(|_| is_fixed)
            });
            last = lasts.collect::<Option<Vec<Term>>>().and_then(|lasts| lasts.into_iter().reduce(Term::min));
            last = last.map(|last| counter.stride.as_ref().map_or(last.clone(), |stride| last.div_mod(stride).0));
            let step = counter.stride.clone().unwrap_or(1.into()) * &counter.step;
            let before =
                test.formula.substitute(|other| if other == var { Term::from(var) - &step } else { other.into() });
            // The test is reached only at the start, or after it has held once.
            for fit in self.trace.fits[first_fit..].iter_mut().filter(|_| last.is_some()) {
                fit.holds = number.equals(0).or(before.clone()).implies(fit.holds.clone());
            }
            if may_wrap {
                let next = (Term::from(var) + &counter.step).within(counter.ty.least()..=counter.ty.greatest());
                let stays = self.need(test.formula.clone().implies(next), Vec::new(), counter.span);
                test.needs = union(&test.needs, &stays);
                for fit in self.trace.fits[first_fit..].iter_mut() {
                    fit.holds = var.within(counter.ty.least()..=counter.ty.greatest()).implies(fit.holds.clone());
                }
            }
            self.trace.variables[var]
                .sources
                .extend(test.formula.variables().into_iter().filter(|other| *other != var));
        }
        self.require(test, last.is_some());
        if last.is_none() || summary.leaves_early {
            let runs = self.trace.variables.add(
                "whether the loop still runs".into(),
                Role::Guessed(number.equals(0)),
                self.here_for(summary.is_divergent),
                Some(Integer::BOOL),
            );
            self.trace.variables[runs].fact = number.at_least(1).or(runs.at_least(1));
            self.require(runs.at_least(1).into(), false);
        }
        (last, is_divergent)
    }
}
