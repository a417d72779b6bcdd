//! Puts terms in the place of variables: `floor(i / 4)` with `i := 2t + j` is `floor((2t + j) / 4)`.

use super::{Formula, Memo, Op, Shared, Term, Var};

struct Substitution<'a> {
    by: &'a mut dyn FnMut(Var) -> Term,
    terms: Memo<Op, Term>,
    formulas: Memo<Vec<Formula>, Formula>,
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

    /// The variables, inside operations or not, in the order in which they first appear.
    pub fn variables(&self) -> Vec<Var> {
        if self.ops.is_empty() {
            return self.vars.iter().map(|(var, _)| *var).collect();
        }
        visited(|note| drop(self.substitute(note)))
    }
}

impl Formula {
    /// The formula with each variable replaced.
    pub fn substitute(&self, mut by: impl FnMut(Var) -> Term) -> Formula {
        Substitution::new(&mut by).formula(self)
    }

    /// See [`Term::variables`].
    pub fn variables(&self) -> Vec<Var> {
        visited(|note| drop(self.substitute(note)))
    }
}

/// The variables that a substitution is asked about, when it changes nothing.
fn visited(substitute: impl FnOnce(&mut dyn FnMut(Var) -> Term)) -> Vec<Var> {
    let mut seen = indexmap::IndexSet::new();
    substitute(&mut |var| {
        seen.insert(var);
        var.into()
    });
    seen.into_iter().collect()
}

impl<'a> Substitution<'a> {
    fn new(by: &'a mut dyn FnMut(Var) -> Term) -> Substitution<'a> {
        Substitution { by, terms: Memo::default(), formulas: Memo::default() }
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
            Op::TooDeep => Term::of(Op::TooDeep),
        };
        self.terms.keep(op, replaced)
    }

    fn formula(&mut self, formula: &Formula) -> Formula {
        match formula {
            Formula::Const(holds) => Formula::Const(*holds),
            Formula::Ge(term) => Formula::ge(self.term(term)),
            Formula::Eq(term) => Formula::eq(self.term(term)),
            Formula::Not(inner) => !self.formula(inner),
            Formula::And(parts) | Formula::Or(parts) => self.formulas.get(parts).unwrap_or_else(|| {
                let replaced = parts.iter().map(|part| self.formula(part));
                let joined =
                    if matches!(formula, Formula::And(_)) { Formula::all(replaced) } else { Formula::any(replaced) };
                self.formulas.keep(parts, joined)
            }),
        }
    }
}
