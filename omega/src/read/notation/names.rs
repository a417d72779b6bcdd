//! What the names in a text stand for.

use super::lexer::{is_keyword, is_name};
use crate::{Error, Term, Var};
use indexmap::IndexSet;

/// Gives meaning to what a text mentions. An `Err` is a message, which the reader places at its column.
///
/// By default whatever is not affine is refused. A scope can take products as they are, or stand a new variable in
/// for each. [`Names`] takes products and quantifiers.
pub trait Scope {
    /// The term that a name stands for.
    fn name(&mut self, name: &str) -> Result<Term, String>;

    /// Whether to read products and divisions as terms, without asking [`Scope::product`] and [`Scope::division`].
    fn takes_products(&self) -> bool {
        false
    }

    /// Whether a condition may have `exists` and `forall`.
    fn takes_quantifiers(&self) -> bool {
        false
    }

    /// Whether a term may be `condition ? a : b`.
    fn takes_choices(&self) -> bool {
        self.takes_quantifiers()
    }

    /// The product of two terms, neither of them constant.
    fn product(&mut self, _left: Term, _right: Term) -> Result<Term, String> {
        Err("a product of two variables is not affine".into())
    }

    /// The rounded-down quotient and the remainder, by a divisor that is not constant.
    fn division(&mut self, _dividend: Term, _divisor: Term) -> Result<(Term, Term), String> {
        Err("a divisor must be a positive constant".into())
    }

    /// The value of `table[subscript]…`.
    fn lookup(&mut self, table: &str, _subscripts: Vec<Term>) -> Result<Term, String> {
        Err(format!("`{table}[…]` is an array element, which is not affine"))
    }
}

/// A list of distinct names, which stand for the variables at their positions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Names(IndexSet<String>);

impl Names {
    /// Refuses a name that is repeated, or that the notation could not read back.
    pub fn new(names: impl IntoIterator<Item = impl Into<String>>) -> Result<Names, Error> {
        let mut list = Names::default();
        names.into_iter().try_for_each(|name| list.push(name).map(drop))?;
        Ok(list)
    }

    /// Adds a name for the next variable.
    pub fn push(&mut self, name: impl Into<String>) -> Result<Var, Error> {
        self.push_string(name.into())
    }

    fn push_string(&mut self, name: String) -> Result<Var, Error> {
        validate(&name, self.0.contains(&name))?;
        Ok(Var::at(self.0.insert_full(name).0))
    }

    /// As [`Names::new`] on both lists, if the first is known to be valid, without keeping them.
    #[doc(hidden)]
    pub fn validate(valid: &[String], new: &[String]) -> Result<(), Error> {
        if new.len() > FEW_NAMES {
            return Names::new(valid.iter().chain(new)).map(drop);
        }
        new.iter()
            .enumerate()
            .try_for_each(|(at, name)| validate(name, valid.contains(name) || new[..at].contains(name)))
    }

    /// The variable with this name, or a message that suggests the nearest name.
    pub fn find(&self, name: &str) -> Result<Var, String> {
        self.0.get_index_of(name).map(Var::at).ok_or_else(|| Names::unknown("name", name, self.iter()))
    }

    /// The names, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// The message for a `kind` of name that is not among the known ones, with the nearest of those.
    ///
    /// ```
    /// let message = omega::Names::unknown("key", "Wirte", ["Array", "Write"]);
    /// assert_eq!(message, "unknown key `Wirte`; did you mean `Write`?");
    /// ```
    pub fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
        Names::suggest(kind, name, &mut known.into_iter())
    }

    fn suggest(kind: &str, name: &str, known: &mut dyn Iterator<Item = &str>) -> String {
        let name: String = name.chars().take(MAX_QUOTED).collect();
        let known: Vec<&str> = known.filter(|other| other.len() <= 4 * MAX_QUOTED).collect();
        let distance = |other: &str| strsim::osa_distance(&name.to_lowercase(), &other.to_lowercase());
        let length = name.chars().count();
        let alike = known.iter().filter(|other| other.chars().count().abs_diff(length) <= length.div_ceil(3));
        match alike.map(|other| (distance(other), other)).min_by_key(|(distance, _)| *distance) {
            Some((distance, other)) if distance < length && distance <= length.div_ceil(3) => {
                format!("unknown {kind} `{name}`; did you mean `{other}`?")
            }
            _ if (1..=FEW_NAMES).contains(&known.len()) => {
                format!("unknown {kind} `{name}`; expected `{}`", known.join("`, `"))
            }
            _ => format!("unknown {kind} `{name}`"),
        }
    }
}

/// The characters of an unknown name that a message shows.
pub(crate) const MAX_QUOTED: usize = 80;

/// Up to this many names are listed in a message, or checked for repeats without a table.
const FEW_NAMES: usize = 16;

fn validate(name: &str, is_repeated: bool) -> Result<(), Error> {
    let fault = match () {
        () if !is_name(name) => "must be letters, digits and underscores, and not start with a digit",
        () if is_keyword(name) => "is a word of the notation",
        () if is_repeated => "is declared twice",
        () => return Ok(()),
    };
    Err(Error::Name { name: name.into(), fault })
}

impl Scope for &Names {
    fn name(&mut self, name: &str) -> Result<Term, String> {
        self.find(name).map(Term::from)
    }

    fn takes_products(&self) -> bool {
        true
    }

    fn takes_quantifiers(&self) -> bool {
        true
    }
}
