//! Formulas that bind variables.
//!
//! `exists k : i = 4k` is kept as the closed formula `x0 = 4·x1` beside the list `[i]`, which says what `x0` stands for.
//! Only that list is visible from outside, so putting a term in the place of `i` can never capture a variable.

use super::{Formula, Op, Term, Var};
use indexmap::IndexSet;

impl Formula {
    /// Holds where the body does for some values of the `bound` variables. Any variables will do: outside the body
    /// they keep their own meaning.
    ///
    /// ```
    /// # #[cfg(feature = "sat")] {
    /// use omega::{Formula, Solver, Validity, Var};
    ///
    /// let [x, a, b] = [0, 1, 2].map(Var::at);
    /// let is_sum = Formula::exists([a, b], x.equals(3 * a + 5 * b).and(a.at_least(0)).and(b.at_least(0)));
    /// assert_eq!(Solver::default().implies(&x.at_least(8), &is_sum), Validity::Holds);
    /// # }
    /// ```
    pub fn exists(bound: impl IntoIterator<Item = Var>, body: Formula) -> Formula {
        body.bind(&bound.into_iter().collect())
    }

    /// Holds where the body does for all values of the `bound` variables. See [`Formula::exists`].
    pub fn forall(bound: impl IntoIterator<Item = Var>, body: Formula) -> Formula {
        !Formula::exists(bound, !body)
    }

    fn bind(self, bound: &IndexSet<Var>) -> Formula {
        let (own, free): (Vec<Var>, Vec<Var>) = self.variables().into_iter().partition(|var| bound.contains(var));
        if own.is_empty() {
            return self;
        }
        let places: IndexSet<&Var> = free.iter().chain(&own).collect();
        let body = self.substitute(|var| places.get_index_of(&var).map_or(var, Var::at).into());
        Formula::ge(Term::of(Op::Exists(body, free.iter().map(Term::from).collect())) - 1)
    }

    /// If this is a quantifier or its negation: the body, what its first variables stand for, and whether a point exists.
    pub(crate) fn as_quantifier(&self) -> Option<(&Formula, &[Term], bool)> {
        let Formula::Ge(term) = self else { return None };
        let ([], [(op, sign)]) = (term.vars(), term.ops()) else { return None };
        match (&**op, sign.to_i64()?, term.constant().to_i64()?) {
            (Op::Exists(body, free), 1, -1) => Some((body, free, true)),
            (Op::Exists(body, free), -1, 0) => Some((body, free, false)),
            _ => None,
        }
    }

    /// The body of a quantifier, with its terms put in, and its bound variables numbered from `first`.
    pub(crate) fn opened(&self, free: &[Term], first: usize) -> Formula {
        let bound = |var: Var| Var::at(first + var.index() - free.len()).into();
        self.substitute(|var| free.get(var.index()).cloned().unwrap_or_else(|| bound(var)))
    }
}

#[cfg(feature = "text")]
impl Var {
    /// Stands for a bound variable while a reader is inside its quantifier. No system has so many variables.
    pub(crate) fn bound(outer: usize) -> Var {
        Var::at(Var::FIRST_BOUND + outer)
    }

    pub(crate) const FIRST_BOUND: usize = 1 << 31;
}
