//! Reads the notation that isl and the Omega calculator made usual: `0 <= 2i + 1 < floor(N / 4)`.
//!
//! There is one grammar. A [`Scope`] says what its names mean, and whether it may go beyond affine
//! arithmetic. The reader of isl sets adds tuples and fractions to it.

pub(super) mod bindings;
mod condition;
mod exists;
pub(super) mod lexer;
mod names;
pub(super) mod parser;

pub(super) use names::MAX_QUOTED;
pub use names::{Names, Scope};

use crate::{Error, Formula, System, Term};
use parser::Parser;

impl Term {
    /// Reads a term.
    ///
    /// ```
    /// use omega::{Names, Term, Var};
    ///
    /// let names = Names::new(["i", "N"])?;
    /// assert_eq!(Term::parse("N - 2(i + 1)", &names)?, Var::at(1) - 2 * Var::at(0) - 2);
    /// let error = Term::parse("i + n", &names).unwrap_err();
    /// assert_eq!(error.to_string(), "column 5: unknown name `n`; did you mean `N`?");
    /// # Ok::<(), omega::Error>(())
    /// ```
    pub fn parse(text: &str, mut scope: impl Scope) -> Result<Term, Error> {
        Parser::new(text, &mut scope, None)?.whole(Parser::term)
    }

    /// Reads an array element such as `A[i][j + 1]`, as its name and subscripts. A scalar has none.
    pub fn parse_element(text: &str, mut scope: impl Scope) -> Result<(String, Vec<Term>), Error> {
        Parser::new(text, &mut scope, None)?.whole(|parser| Ok((parser.name()?.to_owned(), parser.subscripts()?)))
    }
}

impl Formula {
    /// Reads a condition. See [`Term::parse`].
    pub fn parse(text: &str, mut scope: impl Scope) -> Result<Formula, Error> {
        Parser::new(text, &mut scope, None)?.whole(Parser::formula)
    }
}

impl System {
    /// A system over these variables, which must satisfy the condition.
    ///
    /// ```
    /// use omega::{Outcome, System};
    ///
    /// let system = System::parse(["x", "y"], "27 <= 11x + 13y <= 45 and -10 <= 7x - 9y <= 4")?;
    /// assert_eq!(system.solve(), Outcome::Unsat);
    /// # Ok::<(), omega::Error>(())
    /// ```
    pub fn parse(vars: impl IntoIterator<Item = impl Into<String>>, condition: &str) -> Result<System, Error> {
        let names = Names::new(vars)?;
        let mut system = System::new();
        names.iter().for_each(|name| _ = system.var(name));
        system.require(Formula::parse(condition, &names)?);
        Ok(system)
    }
}
