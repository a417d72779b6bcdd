//! Puts terms in the place of variables: `floor(i / 4)` with `i := 2t + j` is `floor((2t + j) / 4)`.

use super::{Formula, Lists, Memo, Op, Shared, Term, Var};

/// What takes the place of an operation, whose operands have been rewritten. `None` keeps it.
type Rule<'a> = &'a mut dyn FnMut(&Shared<Op>) -> Option<Term>;

struct Substitution<'a> {
    by: &'a mut dyn FnMut(Var) -> Term,
    rule: Option<Rule<'a>>,
    terms: Memo<Op, Term>,
    formulas: Lists<Formula>,
}

impl Term {
    /// The term with each variable replaced.
    ///
    /// ```
    /// use omega::Var;
    ///
    /// let [i, j] = [0, 1].map(Var::at);
    /// assert_eq!((2 * i + j).substitute(|var| if var == i { j + 1 } else { var.into() }), 3 * j + 2);
    /// ```
    pub fn substitute(&self, mut by: impl FnMut(Var) -> Term) -> Term {
        Substitution::new(&mut by).term(self)
    }

    /// See [`Formula::rewrite`].
    pub(crate) fn rewrite(&self, rule: Rule<'_>) -> Term {
        Substitution { rule: Some(&mut |op| rule(op)), ..Substitution::new(&mut Term::from) }.term(self)
    }

    /// The variables, inside operations or not, in the order in which they first appear.
    pub fn variables(&self) -> Vec<Var> {
        if self.ops.is_empty() {
            return self.vars.iter().map(|(var, _)| *var).collect();
        }
        Visit::finding(|visit| visit.term(self))
    }
}

impl Formula {
    /// The formula with each variable replaced.
    pub fn substitute(&self, mut by: impl FnMut(Var) -> Term) -> Formula {
        Substitution::new(&mut by).formula(self)
    }

    /// The formula with operations replaced, from the inside out. The bodies of quantifiers are left alone.
    pub(crate) fn rewrite(&self, rule: Rule<'_>) -> Formula {
        Substitution { rule: Some(&mut |op| rule(op)), ..Substitution::new(&mut Term::from) }.formula(self)
    }

    /// See [`Term::variables`].
    pub fn variables(&self) -> Vec<Var> {
        Visit::finding(|visit| visit.formula(self))
    }
}

/// A walk that only notes variables.
#[derive(Default)]
struct Visit {
    seen: indexmap::IndexSet<Var, rustc_hash::FxBuildHasher>,
    ops: Memo<Op, ()>,
    lists: Memo<Vec<Formula>, ()>,
}

impl Visit {
    fn finding(walk: impl FnOnce(&mut Visit)) -> Vec<Var> {
        let mut visit = Visit::default();
        walk(&mut visit);
        visit.seen.into_iter().collect()
    }

    fn term(&mut self, term: &Term) {
        self.seen.extend(term.vars.iter().map(|(var, _)| *var));
        for (op, _) in &term.ops {
            if self.ops.get(op).is_some() {
                continue;
            }
            match &**op {
                Op::Floor(inner, _) | Op::Mod(inner, _) | Op::ByZero(inner, _) => self.term(inner),
                Op::Min(terms) | Op::Max(terms) | Op::Exists(_, terms) => terms.iter().for_each(|it| self.term(it)),
                Op::Select(condition, then, otherwise) => {
                    self.formula(condition);
                    [then, otherwise].into_iter().for_each(|it| self.term(it));
                }
                Op::Product(left, right) | Op::Quotient(left, right, _) | Op::Remainder(left, right, _) => {
                    [left, right].into_iter().for_each(|it| self.term(it));
                }
                Op::TooDeep => {}
            }
            self.ops.keep(op, ());
        }
    }

    fn formula(&mut self, formula: &Formula) {
        match formula {
            Formula::Const(_) => {}
            Formula::Ge(term) | Formula::Eq(term) => self.term(term),
            Formula::Not(inner) => self.formula(inner),
            Formula::And(parts) | Formula::Or(parts) => {
                if self.lists.get(parts).is_none() {
                    parts.iter().for_each(|part| self.formula(part));
                    self.lists.keep(parts, ());
                }
            }
        }
    }
}

impl<'a> Substitution<'a> {
    fn new(by: &'a mut dyn FnMut(Var) -> Term) -> Substitution<'a> {
        Substitution { by, rule: None, terms: Memo::default(), formulas: Lists::default() }
    }

    fn term(&mut self, term: &Term) -> Term {
        let vars: Term = term.vars.iter().map(|(var, coefficient)| (self.by)(*var) * coefficient).sum();
        let ops: Term = term.ops.iter().map(|(op, coefficient)| self.op(op) * coefficient).sum();
        vars + ops + &term.constant
    }

    fn op(&mut self, op: &Shared<Op>) -> Term {
        if let Some(known) = self.terms.get(op) {
            return known;
        }
        let replaced = match &**op {
            Op::Floor(term, divisor) => self.term(term).floor_by(divisor.clone()),
            Op::Mod(term, divisor) => self.term(term).mod_by(divisor.clone()),
            Op::Min(terms) => Term::extreme(terms.iter().map(|term| self.term(term)).collect(), false),
            Op::Max(terms) => Term::extreme(terms.iter().map(|term| self.term(term)).collect(), true),
            Op::Select(condition, then, otherwise) => {
                Term::select(self.formula(condition), self.term(then), self.term(otherwise))
            }
            Op::Product(left, right) => Term::product(self.term(left), self.term(right)),
            Op::Quotient(dividend, divisor, rounding) => self.term(dividend).quotient_by(self.term(divisor), *rounding),
            Op::Remainder(dividend, divisor, rounding) => {
                self.term(dividend).remainder_by(self.term(divisor), *rounding)
            }
            Op::Exists(body, free) => Term::of(Op::Exists(body.clone(), free.iter().map(|it| self.term(it)).collect())),
            Op::ByZero(dividend, is_remainder) => Term::of(Op::ByZero(self.term(dividend), *is_remainder)),
            Op::TooDeep => Term::of(Op::TooDeep),
        };
        let ruled = match (&mut self.rule, replaced.vars(), replaced.ops()) {
            (Some(rule), [], [(new, factor)]) if *factor == 1 => rule(new).map(|it| it + replaced.constant()),
            _ => None,
        };
        let replaced = ruled.unwrap_or(replaced);
        self.terms.keep(op, replaced)
    }

    fn formula(&mut self, formula: &Formula) -> Formula {
        match formula {
            Formula::Const(holds) => Formula::Const(*holds),
            Formula::Ge(term) => Formula::ge(self.term(term)),
            Formula::Eq(term) => Formula::eq(self.term(term)),
            Formula::Not(inner) => !self.formula(inner),
            Formula::And(parts) | Formula::Or(parts) => self.formulas.like(formula).get(parts).unwrap_or_else(|| {
                let replaced = parts.iter().map(|part| self.formula(part));
                let joined =
                    if matches!(formula, Formula::And(_)) { Formula::all(replaced) } else { Formula::any(replaced) };
                self.formulas.like(formula).keep(parts, joined)
            }),
        }
    }
}
