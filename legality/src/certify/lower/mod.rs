//! The lowering that certificates name. **It is frozen.**
//!
//! A saved proof speaks of rows, variables, choices and cases by number. Any change to their order or content makes
//! true certificates fail, even one that keeps the set of points. The test beside this file pins them. The search has a
//! lowering of its own, in `check`, which is the one to tune.
//!
//! - The variables are the parameters, the source's counters, the target's counters, then one for each operation, in
//!   the order in which they are met. `floor(i / 8)` is a variable `t` with `0 <= i - 8t <= 7`, and `i mod 8` is `i - 8t`.
//! - The constraints come from the assumption, the source's domain, the target's domain, the subscripts, the original
//!   order up to the level, and the new keys up to the breach. Those of an operation come before its first use.
//! - A product, or a division by a term, is a variable too. That it equals the operation is a condition beside the rows.
//! - Anything else that is not a row, such as `i != j`, is a *choice* among *cases*. A certificate says which ones it splits.

#[cfg(test)]
mod tests;

use super::breach::Breach;
use super::disjunct::Disjunct;
use crate::model::{AffineSchedule, Program, padded, placed_product};
use omega::{Formula, Int, Model, Op, Shared, Stop, System, Term, Var};

/// How many of the latest operations are searched for one whose variable can be used again.
const RECENT_OPS: usize = 256;

/// Later operations get no meaning. Misses can double the operations at each nested `mod`.
const MAX_OPS: usize = 1 << 14;

/// The rows and the choices of one disjunct.
#[derive(Debug, Default)]
pub(super) struct Lowered {
    system: System,
    /// Disjunctions of affine formulas over the system's variables.
    choices: Vec<Formula>,
    /// The variable of each operation, and the shift of the instance that it belongs to.
    ops: Vec<(Shared<Op>, usize, Var)>,
    /// The terms of the rows being built, innermost last.
    terms: Vec<(Var, Int)>,
    params: usize,
    /// How far the target's counters lie after the source's.
    target_shift: usize,
    /// Whether an operation had no meaning. Its variable is then free, so a proof still holds, but a point may not.
    is_too_deep: bool,
}

/// A term of the source or the target, whose counters lie this far after the parameters.
type Placed<'a> = (&'a Term, usize);

impl Lowered {
    /// Starts afresh, with the pairs of instances in a disjunct.
    pub fn load(&mut self, program: &Program, schedule: &AffineSchedule, disjunct: Disjunct) {
        let Disjunct { src, dst, level, breach } = disjunct;
        let [source, target] = [src, dst].map(|site| &program.statements()[site.statement]);
        self.system.clear();
        self.choices.clear();
        self.ops.clear();
        (self.params, self.target_shift, self.is_too_deep) = (program.params().len(), source.iters.len(), false);
        for _ in 0..self.params + source.iters.len() + target.iters.len() {
            self.system.fresh();
        }
        self.formula(program.assumption(), 0, true);
        self.formula(&source.domain, 0, true);
        self.formula(&target.domain, self.target_shift, true);

        let [x, y] = [&source.references[src.reference].subscripts, &target.references[dst.reference].subscripts];
        self.agree([x, y], x.len());

        // Past the last position the statements' places decide, and the list of disjuncts has compared those.
        self.agree([&source.order, &target.order], level);
        if level < program.depth() {
            self.increases([&source.order, &target.order], level);
        }

        let Some(breach) = breach else { return };
        let keys = [src, dst].map(|site| schedule.key(site.statement));
        match breach {
            Breach::Parallel(position) => {
                self.agree(keys, position);
                self.increases(keys, position);
            }
            Breach::Reversed(position) if position < schedule.depth() => {
                self.agree(keys, position);
                self.decreases(keys, position);
            }
            Breach::Reversed(_) | Breach::Tied => self.agree(keys, schedule.depth()),
        }
    }

    /// The rows and the products, without the choices.
    pub fn rows(&self) -> &System {
        &self.system
    }

    /// The cases of a choice. `None` if there is no such choice.
    pub fn cases(&self, choice: usize) -> Option<Shared<Vec<Formula>>> {
        if let Formula::Or(cases) = self.choices.get(choice)? { Some(cases.clone()) } else { None }
    }

    /// Runs `work` with one case of a choice required. The choices inside the case are numbered after all others.
    pub fn within<T>(&mut self, case: &Formula, work: impl FnOnce(&mut Lowered) -> T) -> T {
        let choices = self.choices.len();
        self.system.push();
        self.require(case);
        let result = work(self);
        self.system.pop();
        self.choices.truncate(choices);
        result
    }

    /// The last choice that a model breaks. One inside a case comes after the choice that it is a case of.
    pub fn broken_choice(&self, model: &Model) -> Result<Option<usize>, Stop> {
        if self.is_too_deep {
            return Err(Stop::Depth);
        }
        Ok(self.choices.iter().rposition(|choice| choice.evaluate(model.values()) != Some(true)))
    }

    /// The rows and the choices as one system.
    pub fn whole(&self) -> System {
        let mut system = self.system.clone();
        for choice in &self.choices {
            system.require(choice.clone());
        }
        system
    }

    /// The source's `x` and the target's `y` are equal before this position. Equal constants make no row.
    fn agree(&mut self, [x, y]: [&[Term]; 2], end: usize) {
        for (x, y) in (0..end).map(|position| (padded(x, position), padded(y, position))) {
            if x.as_constant().is_none() || x != y {
                self.row(&[((y, self.target_shift), 1), ((x, 0), -1)], 0, true);
            }
        }
    }

    /// The target's `y` is greater than the source's `x` at this position.
    fn increases(&mut self, [x, y]: [&[Term]; 2], position: usize) {
        self.row(&[((padded(y, position), self.target_shift), 1), ((padded(x, position), 0), -1)], -1, false);
    }

    /// The target's `y` is less than the source's `x` at this position.
    fn decreases(&mut self, [x, y]: [&[Term]; 2], position: usize) {
        self.row(&[((padded(y, position), self.target_shift), -1), ((padded(x, position), 0), 1)], -1, false);
    }

    fn row(&mut self, parts: &[(Placed, i64)], constant: i64, is_equality: bool) {
        let (start, mut constant) = (self.terms.len(), Int::from(constant));
        for (term, sign) in parts {
            self.gather(*term, &Int::from(*sign), &mut constant);
        }
        let terms = self.terms.drain(start..);
        if is_equality {
            self.system.push_sparse_eq(terms, constant)
        } else {
            self.system.push_sparse_ge(terms, constant)
        }
    }

    /// Adds a multiple of a term to the row being built.
    fn gather(&mut self, (term, shift): Placed, factor: &Int, constant: &mut Int) {
        *constant += term.constant() * factor;
        for (var, coefficient) in term.vars() {
            let var = if var.index() < self.params { *var } else { Var::at(var.index() + shift) };
            self.terms.push((var, coefficient * factor));
        }
        for (op, coefficient) in term.ops() {
            let (var, factor) = (self.op(op, shift), coefficient * factor);
            if let Op::Mod(dividend, divisor) = &**op {
                self.terms.push((var, -(divisor * &factor)));
                self.gather((dividend, shift), &factor, constant);
            } else {
                self.terms.push((var, factor));
            }
        }
    }

    fn affine(&mut self, term: Placed) -> Term {
        let (start, mut constant) = (self.terms.len(), Int::ZERO);
        self.gather(term, &Int::ONE, &mut constant);
        Term::affine(self.terms.drain(start..), constant)
    }

    /// The variable for an operation. That of a remainder is its quotient.
    fn op(&mut self, op: &Shared<Op>, shift: usize) -> Var {
        if self.ops.len() >= MAX_OPS {
            self.is_too_deep = true;
            return self.system.fresh();
        }
        let same = |other: &Op| match (&**op, other) {
            (Op::Floor(a, c) | Op::Mod(a, c), Op::Floor(b, d) | Op::Mod(b, d)) => c == d && a == b,
            _ => false,
        };
        if let Some((.., var)) =
            self.ops.iter().rev().take(RECENT_OPS).find(|(other, at, _)| *at == shift && (same(other) || other == op))
        {
            return *var;
        }
        let var = self.system.fresh();
        match &**op {
            Op::Floor(dividend, divisor) | Op::Mod(dividend, divisor) => {
                let (start, mut constant) = (self.terms.len(), Int::ZERO);
                self.gather((dividend, shift), &Int::ONE, &mut constant);
                self.terms.push((var, -divisor));
                self.system
                    .push_sparse_ge(self.terms[start..].iter().map(|(var, a)| (*var, -a)), divisor - 1 - &constant);
                self.system.push_sparse_ge(self.terms.drain(start..), constant);
            }
            Op::Min(options) | Op::Max(options) => {
                let sign = if matches!(**op, Op::Max(_)) { 1 } else { -1 };
                let margins: Vec<Term> =
                    options.iter().map(|option| (var - self.affine((option, shift))) * sign).collect();
                for margin in &margins {
                    self.system.require(margin.at_least(0));
                }
                self.require(&Formula::any(margins.iter().map(|margin| margin.at_most(0))));
            }
            Op::Select(condition, then, otherwise) => {
                let cases = [(true, then), (false, otherwise)].map(|(holds, value)| {
                    self.normal_form(condition, shift, holds).and(var.equals(self.affine((value, shift))))
                });
                self.require(&Formula::any(cases));
            }
            _ if let Some(product) = placed_product(op, |operand| self.affine((operand, shift))) => {
                self.system.require(var.equals(product));
            }
            // `Op::TooDeep`, or an operation that this crate does not know: the question stays undecided.
            _ => self.is_too_deep = true,
        }
        self.ops.push((op.clone(), shift, var));
        var
    }

    /// Requires that a statement's formula holds, or that it fails.
    fn formula(&mut self, formula: &Formula, shift: usize, holds: bool) {
        match (formula, holds) {
            (Formula::Ge(term), true) => self.row(&[((term, shift), 1)], 0, false),
            (Formula::Eq(term), true) => self.row(&[((term, shift), 1)], 0, true),
            (Formula::And(parts), true) | (Formula::Or(parts), false) => {
                parts.iter().for_each(|part| self.formula(part, shift, holds))
            }
            _ => {
                let formula = self.normal_form(formula, shift, holds);
                self.require(&formula);
            }
        }
    }

    /// The formula or its negation, with affine terms over the system's variables, and without `not`.
    fn normal_form(&mut self, formula: &Formula, shift: usize, holds: bool) -> Formula {
        match formula {
            Formula::Const(value) => Formula::Const(*value == holds),
            Formula::Ge(term) if holds => self.affine((term, shift)).at_least(0),
            Formula::Ge(term) => self.affine((term, shift)).less_than(0),
            Formula::Eq(term) => {
                let term = self.affine((term, shift));
                if holds { term.equals(0) } else { term.greater_than(0).or(term.less_than(0)) }
            }
            Formula::Not(inner) => self.normal_form(inner, shift, !holds),
            Formula::And(parts) | Formula::Or(parts) => {
                let parts = parts.iter().map(|part| self.normal_form(part, shift, holds));
                if matches!(formula, Formula::And(_)) == holds { Formula::all(parts) } else { Formula::any(parts) }
            }
        }
    }

    /// Adds a formula in [normal form](Self::normal_form).
    fn require(&mut self, formula: &Formula) {
        match formula {
            Formula::And(parts) => parts.iter().for_each(|part| self.require(part)),
            Formula::Or(_) => self.choices.push(formula.clone()),
            _ => self.system.require(formula.clone()),
        }
    }
}
