//! Normalised rows. `2x + 4y >= 3` and `x + 2y <= 5` are one *slab*, `0 <= x + 2y - 2 <= 3`.

use crate::{Int, Term, Var};

/// `0 <= term`, and `term <= width` if there is a width. The term is affine, with coprime coefficients.
#[derive(Clone, Debug)]
pub(super) struct Row {
    pub term: Term,
    pub width: Option<Int>,
}

impl Row {
    pub fn is_equality(&self) -> bool {
        self.width.as_ref().is_some_and(Int::is_zero)
    }

    /// One or two terms that are zero or more.
    pub fn sides(&self) -> impl Iterator<Item = Term> {
        std::iter::once(self.term.clone()).chain(self.width.as_ref().map(|width| opposite(&self.term, width)))
    }

    #[inline]
    pub fn has(&self, var: Var) -> bool {
        self.term.vars().iter().any(|(other, _)| *other == var)
    }

    /// Takes in a row that is parallel to this one, and tells whether it was.
    fn merge(&mut self, other: &Row) -> bool {
        let (ours, theirs) = (self.term.vars(), other.term.vars());
        if ours.len() != theirs.len() || ours[0].0 != theirs[0].0 {
            return false;
        }
        // The other row's ends, as values of our term.
        let (first, last) = if ours == theirs {
            let first = self.term.constant() - other.term.constant();
            (Some(first.clone()), other.width.as_ref().map(|width| first + width))
        } else if ours.iter().zip(theirs).all(|((x, a), (y, b))| x == y && *a == -b) {
            let last = self.term.constant() + other.term.constant();
            (other.width.as_ref().map(|width| &last - width), Some(last))
        } else {
            return false;
        };
        let rise = first.unwrap_or_default().max(Int::ZERO);
        self.width = self.width.take().into_iter().chain(last).min().map(|last| last - &rise);
        self.term.add_constant(&-rise);
        true
    }
}

/// `width - term`.
pub(super) fn opposite(term: &Term, width: &Int) -> Term {
    let mut opposite = -term;
    opposite.add_constant(width);
    opposite
}

#[derive(Clone, Debug, Default)]
pub(super) struct Conjunction {
    pub rows: Vec<Row>,
    /// Whether a contradiction has turned up.
    pub is_empty: bool,
}

impl Conjunction {
    pub fn add(&mut self, mut term: Term, mut width: Option<Int>) {
        let gcd = term.content();
        if gcd.is_zero() {
            self.is_empty |= *term.constant() < 0 || width.is_some_and(|width| *term.constant() > width);
            return;
        }
        if gcd > 1 {
            width = width.map(|width| (width - term.constant()).quotient(&gcd) + term.constant().quotient(&gcd));
            term = term.divided(&gcd);
        }
        let row = Row { term, width };
        let at = self.rows.iter_mut().position(|other| other.merge(&row)).unwrap_or_else(|| {
            self.rows.push(row);
            self.rows.len() - 1
        });
        self.is_empty |= self.rows[at].width.as_ref().is_some_and(|width| *width < 0);
    }

    /// Takes out the rows that have the variable.
    fn take(&mut self, var: Var) -> Vec<Row> {
        self.rows.extract_if(.., |row| row.has(var)).collect()
    }

    /// Puts `var + by` in the place of `var`.
    pub fn shear(&mut self, var: Var, by: &Term) {
        for Row { term, width } in self.take(var) {
            self.add(Term::combined(&Int::ONE, &term, &term.coefficient(var), by), width);
        }
    }

    pub fn sides(&self) -> impl Iterator<Item = Term> {
        self.rows.iter().flat_map(Row::sides)
    }
}
