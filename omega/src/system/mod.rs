//! A question for the solver: variables, and what they must satisfy.
//!
//! Requiring `0 <= i < n and (i != 3)` stores two rows, `i >= 0` and `n - i - 1 >= 0`, and keeps `i != 3`
//! aside as a condition. A system of rows alone goes straight to the engine.

mod dense;
mod rows;

pub(crate) use dense::Dense;
pub(crate) use rows::{RowView, Rows};

use crate::{Error, Formula, Int, Term, Var};
use rows::RowsMark;

/// How deep conjunctions are taken apart into rows. Deeper ones are shared, and their trees can be vast.
const FLATTENED_DEPTH: usize = 3;

/// Constraints over integer variables, which are unbounded unless a constraint bounds them.
///
/// ```
/// use omega::{Outcome, System};
///
/// let mut system = System::new();
/// let [x, y] = system.vars(["x", "y"]);
/// system.require((3 * x + 5 * y).equals(19));
/// system.push_ge(&[0, 1, -1])?; // y - 1 >= 0
///
/// system.push();
/// system.require(x.within(4..=7));
/// assert_eq!(system.solve(), Outcome::Unsat);
/// system.pop();
///
/// let Outcome::Sat(model) = system.solve() else { panic!() };
/// assert_eq!(&model[x] * 3 + &model[y] * 5, 19);
/// # Ok::<(), omega::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct System {
    pub(crate) rows: Rows,
    /// The requirements that are not rows.
    pub(crate) conditions: Vec<Formula>,
    /// May be shorter than the list of variables.
    names: Vec<String>,
    var_count: usize,
    marks: Vec<Mark>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Mark {
    rows: RowsMark,
    conditions: usize,
    var_count: usize,
}

impl From<&Formula> for System {
    /// The system with this one constraint, and variables without names.
    fn from(formula: &Formula) -> System {
        let mut system = System::new();
        system.require(formula.clone());
        system
    }
}

impl System {
    /// A system with no variables, which nothing constrains.
    pub fn new() -> System {
        System::default()
    }

    /// Adds a variable. Its name is used only for printing.
    pub fn var(&mut self, name: impl Into<String>) -> Var {
        self.names.resize(self.var_count, String::new());
        self.names.push(name.into());
        self.fresh()
    }

    /// Adds several variables.
    pub fn vars<const N: usize>(&mut self, names: [impl Into<String>; N]) -> [Var; N] {
        names.map(|name| self.var(name))
    }

    /// Adds a variable with no name.
    #[inline]
    pub fn fresh(&mut self) -> Var {
        self.var_count += 1;
        Var::at(self.var_count - 1)
    }

    /// How many variables there are.
    #[inline]
    pub fn var_count(&self) -> usize {
        self.var_count
    }

    /// The variables' names, for [`Formula::named`]. The list ends with the last variable that has one.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Adds a constraint. A variable that the system does not have yet is added without a name.
    pub fn require(&mut self, formula: Formula) {
        self.var_count = self.var_count.max(formula.var_count());
        self.flatten(&formula, 0);
    }

    fn flatten(&mut self, formula: &Formula, depth: usize) {
        match formula {
            Formula::Const(true) => {}
            Formula::Const(false) => self.rows.push([].into_iter(), (-1).into(), false),
            Formula::Ge(term) | Formula::Eq(term) if term.ops().is_empty() => {
                let terms = term.vars().iter().map(|(var, coefficient)| (var.0, coefficient.clone()));
                self.rows.push(terms, term.constant().clone(), matches!(formula, Formula::Eq(_)));
            }
            Formula::And(parts) if depth < FLATTENED_DEPTH => {
                parts.iter().for_each(|part| self.flatten(part, depth + 1))
            }
            _ => self.conditions.push(formula.clone()),
        }
    }

    /// Adds `row[0]·x0 + row[1]·x1 + … + constant >= 0`, with the constant last in the row.
    #[inline]
    pub fn push_ge<T: Clone + Into<Int>>(&mut self, row: &[T]) -> Result<(), Error> {
        self.push_row(row, false)
    }

    /// Adds a row that must equal 0. See [`System::push_ge`].
    #[inline]
    pub fn push_eq<T: Clone + Into<Int>>(&mut self, row: &[T]) -> Result<(), Error> {
        self.push_row(row, true)
    }

    #[inline(always)]
    fn push_row<T: Clone + Into<Int>>(&mut self, row: &[T], is_equality: bool) -> Result<(), Error> {
        let (constant, coefficients) = row
            .split_last()
            .filter(|(_, coefficients)| coefficients.len() == self.var_count)
            .ok_or(Error::RowLength { expected: self.var_count + 1, found: row.len() })?;
        self.rows.push_dense(coefficients, constant.clone().into(), is_equality);
        Ok(())
    }

    /// Adds `Σ coefficient · variable + constant >= 0`. Unlike building a [`Term`], it allocates nothing.
    #[inline]
    pub fn push_sparse_ge(&mut self, terms: impl IntoIterator<Item = (Var, Int)>, constant: Int) {
        self.push_sparse(terms.into_iter(), constant, false);
    }

    /// Adds a sum that must equal 0. See [`System::push_sparse_ge`].
    #[inline]
    pub fn push_sparse_eq(&mut self, terms: impl IntoIterator<Item = (Var, Int)>, constant: Int) {
        self.push_sparse(terms.into_iter(), constant, true);
    }

    #[inline]
    fn push_sparse(&mut self, terms: impl Iterator<Item = (Var, Int)>, constant: Int, is_equality: bool) {
        let terms = terms.inspect(|(var, _)| self.var_count = self.var_count.max(var.index() + 1));
        self.rows.push_untidy(terms.map(|(var, coefficient)| (var.0, coefficient)), constant, is_equality);
    }

    /// Adds `term >= 0` for an affine term, or its opposite.
    pub(crate) fn push_affine(&mut self, term: &Term, holds: bool) {
        self.var_count = self.var_count.max(term.var_count());
        let terms = term.vars().iter().map(|(var, a)| (var.0, if holds { a.clone() } else { -a }));
        self.rows.push(terms, if holds { term.constant().clone() } else { -term.constant() - 1 }, false);
    }

    /// The affine constraints, numbered as a [`Proof`](crate::Proof) numbers them: equalities first.
    pub fn rows(&self) -> impl Iterator<Item = Formula> {
        self.rows.iter().map(|row| {
            let term = Term::affine(row.terms.iter().map(|(var, coefficient)| (Var(*var), coefficient)), row.constant);
            if row.is_equality { Formula::Eq(term) } else { Formula::Ge(term) }
        })
    }

    /// The constraints that are not [rows](System::rows).
    pub fn conditions(&self) -> &[Formula] {
        &self.conditions
    }

    /// Whether some condition has `exists` or `forall`.
    pub fn has_quantifier(&self) -> bool {
        self.conditions.iter().any(Formula::has_quantifier)
    }

    /// Whether some condition multiplies or divides by a term that is not constant.
    pub fn has_product(&self) -> bool {
        self.conditions.iter().any(Formula::has_product)
    }

    /// The same rows and variables, with no conditions.
    pub(crate) fn only_rows(&self) -> System {
        System { rows: self.rows.clone(), names: self.names.clone(), var_count: self.var_count, ..System::new() }
    }

    /// All the constraints as one formula.
    pub fn formula(&self) -> Formula {
        Formula::all(self.rows().chain(self.conditions.iter().cloned()))
    }

    /// Whether a point satisfies every constraint, by plain evaluation. A quantifier cannot be evaluated, and fails.
    pub fn holds_at(&self, point: &[Int]) -> bool {
        point.len() >= self.var_count && self.rows.all_hold(point) && Formula::all_hold(&self.conditions, point)
    }

    /// Opens a scope: [`System::pop`] will remove the variables and constraints added from now on.
    #[inline]
    pub fn push(&mut self) {
        self.marks.push(Mark { rows: self.rows.mark(), conditions: self.conditions.len(), var_count: self.var_count });
    }

    /// Closes the latest scope. With none open, it empties the system and keeps its memory for reuse.
    #[inline]
    pub fn pop(&mut self) {
        let mark = self.marks.pop().unwrap_or_default();
        self.rows.rewind(mark.rows);
        self.conditions.truncate(mark.conditions);
        self.names.truncate(mark.var_count);
        self.var_count = mark.var_count;
    }

    /// Removes every variable, constraint and scope, and keeps the memory for reuse.
    #[inline]
    pub fn clear(&mut self) {
        self.marks.clear();
        self.pop();
    }
}
