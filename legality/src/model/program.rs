//! Programs: statements with domains, orders and accesses, over symbolic sizes.
//!
//! In `for i in 0..N { s = 0; for j in 0..i { s += A[i][j] } }` the second statement has the counters
//! `i, j`, the domain `0 <= j < i < N` and the order `(i, 1, j)`; the first has the order `(i, 0)`.
//! In a statement's terms the program's parameters are the first variables, and its counters follow.

use super::error::Error;
use omega::{Formula, Names, Scope, Term, Tuple, Var};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// The most counters that a statement may have.
pub(crate) const MAX_LOOPS: usize = 64;
/// The most parameters that a program may have.
pub(crate) const MAX_PARAMS: usize = 1000;

/// A term, a condition or an array element, given as text or already built.
///
/// Built terms number their variables as a [`Statement`] does.
pub trait Notation<T> {
    /// The value, with its names looked up in the scope.
    fn read(self, scope: impl Scope) -> Result<T, omega::Error>;
}

impl<T> Notation<T> for T {
    fn read(self, _: impl Scope) -> Result<T, omega::Error> {
        Ok(self)
    }
}

macro_rules! text_notation {
    ($($Text:ty),*) => {$(
        impl Notation<Term> for $Text {
            fn read(self, scope: impl Scope) -> Result<Term, omega::Error> {
                Term::parse(self.as_ref(), scope)
            }
        }

        impl Notation<Formula> for $Text {
            fn read(self, scope: impl Scope) -> Result<Formula, omega::Error> {
                Formula::parse(self.as_ref(), scope)
            }
        }

        impl Notation<Reference> for $Text {
            fn read(self, scope: impl Scope) -> Result<Reference, omega::Error> {
                let (array, subscripts) = Term::parse_element(self.as_ref(), scope)?;
                Ok(Reference::element(array, subscripts).written_as(self))
            }
        }
    )*};
}
text_notation!(&str, &String, String);

/// The names that a statement's text may use.
#[derive(Clone, Copy)]
pub(crate) struct Visible<'a>(pub &'a [String], pub &'a [String]);

impl Scope for Visible<'_> {
    fn name(&mut self, name: &str) -> Result<Term, String> {
        let names = || self.0.iter().chain(self.1).map(String::as_str);
        // Most names are one letter, and differ in it.
        names()
            .position(|other| other.bytes().eq(name.bytes()))
            .map(|at| Var::at(at).into())
            .ok_or_else(|| Names::unknown("name", name, names()))
    }

    fn takes_products(&self) -> bool {
        true
    }
}

/// A statement's read or write of an array element.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    pub(crate) array: String,
    pub(crate) subscripts: Vec<Term>,
    pub(crate) is_write: bool,
    text: Option<String>,
    /// Within one instance, references happen in the order of their turns.
    pub(crate) turn: usize,
    /// The [reduction](super::reduction) that it is the accumulator of.
    pub(crate) accumulator_of: Option<usize>,
    /// isl's nested tuple, for a member of a struct.
    pub(crate) member: Option<Arc<Tuple>>,
}

impl Reference {
    pub(crate) fn new(array: String, subscripts: Vec<Term>, is_write: bool) -> Reference {
        Reference { array, subscripts, is_write, text: None, turn: is_write.into(), accumulator_of: None, member: None }
    }

    /// An element, for [`ProgramBuilder::reads`] or [`ProgramBuilder::writes`]. A scalar has no subscripts.
    pub fn element(array: impl Into<String>, subscripts: impl Into<Vec<Term>>) -> Reference {
        Reference::new(array.into(), subscripts.into(), false)
    }

    /// Sets the text that reports show for it.
    pub fn written_as(self, text: impl Into<String>) -> Reference {
        Reference { text: Some(text.into()), ..self }
    }

    /// The array's name.
    pub fn array(&self) -> &str {
        &self.array
    }

    /// The subscripts.
    pub fn subscripts(&self) -> &[Term] {
        &self.subscripts
    }

    /// Whether the element is written.
    pub fn is_write(&self) -> bool {
        self.is_write
    }

    /// Whether the two can make a dependence: they name one array, and at least one writes.
    pub(crate) fn conflicts_with(&self, other: &Reference) -> bool {
        (self.is_write || other.is_write) && self.array == other.array && !self.commutes_with(other)
    }

    #[inline]
    pub(crate) fn commutes_with(&self, other: &Reference) -> bool {
        self.accumulator_of.is_some() && self.accumulator_of == other.accumulator_of
    }
}

/// One statement of a [`Program`]. Its variables are the program's parameters, then its own counters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    pub(crate) name: String,
    pub(crate) iters: Vec<String>,
    pub(crate) domain: Formula,
    pub(crate) order: Vec<Term>,
    pub(crate) references: Vec<Reference>,
    /// The statement that it is a [part](super::parts) of.
    pub(crate) whole: Option<usize>,
}

impl Statement {
    pub(crate) fn new(name: String, iters: Vec<String>) -> Statement {
        Statement { name, iters, domain: Formula::default(), order: Vec::new(), references: Vec::new(), whole: None }
    }

    /// The statement's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The names of its counters.
    pub fn iters(&self) -> &[String] {
        &self.iters
    }

    /// The values of the counters for which it runs.
    pub fn domain(&self) -> &Formula {
        &self.domain
    }

    /// The key by which the program runs its instances.
    pub fn order(&self) -> &[Term] {
        &self.order
    }

    /// Its reads and writes, in the order in which they were added.
    pub fn references(&self) -> &[Reference] {
        &self.references
    }
}

/// Where a [`Reference`] is in its program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    /// The statement's position in the program.
    pub statement: usize,
    /// The reference's position in the statement. In a nest, that is the access's position.
    pub reference: usize,
}

/// Statements over symbolic sizes. A clone is cheap.
///
/// ```
/// use legality::{AffineSchedule, Program};
///
/// let program = Program::builder(["N"])
///     .statement("fill", ["i"]).domain("0 <= i < N").order(["0", "i"]).writes("B[i]")
///     .statement("use", ["i"]).domain("0 <= i < N - 1").order(["1", "i"]).reads("B[i + 1]")
///     .build()?;
/// let fused = |shift| AffineSchedule::new(&program).order("fill", ["i"])?.order("use", [shift]);
///
/// let prepared = program.prepare()?;
/// let mut checker = prepared.checker();
/// assert!(checker.check(&fused("i")?)?.witness().is_some());
/// assert!(checker.check(&fused("i + 1")?)?.is_known_legal());
/// # Ok::<(), legality::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program(Arc<Parts>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Parts {
    params: Vec<String>,
    assumption: Formula,
    statements: Vec<Statement>,
}

impl Program {
    /// Starts a program with these parameters, which range over all integers.
    pub fn builder(params: impl IntoIterator<Item = impl Into<String>>) -> ProgramBuilder {
        ProgramBuilder::new(params.into_iter().map(Into::into).collect())
    }

    pub(crate) fn of(params: Vec<String>, assumption: Formula, statements: Vec<Statement>) -> Program {
        Program(Arc::new(Parts { params, assumption, statements }))
    }

    /// The names of the parameters.
    #[inline]
    pub fn params(&self) -> &[String] {
        &self.0.params
    }

    /// What is assumed of the parameters.
    #[inline]
    pub fn assumption(&self) -> &Formula {
        &self.0.assumption
    }

    /// The statements.
    #[inline]
    pub fn statements(&self) -> &[Statement] {
        &self.0.statements
    }

    /// The program with one more assumption on its parameters.
    pub fn assuming(&self, condition: impl Notation<Formula>) -> Result<Program, Error> {
        ProgramBuilder { parts: (*self.0).clone(), error: None }.assume(condition).build()
    }

    /// The position of the statement with this name.
    pub fn find(&self, name: &str) -> Result<usize, Error> {
        let names = || self.statements().iter().map(Statement::name);
        names()
            .position(|other| other == name)
            .ok_or_else(|| Error::invalid("Schedule", Names::unknown("statement", name, names())))
    }

    /// The names of a statement's variables, for [`Term::named`].
    pub fn names(&self, statement: usize) -> Vec<&str> {
        let iters = self.statements().get(statement).map_or(&[][..], Statement::iters);
        self.params().iter().chain(iters).map(String::as_str).collect()
    }

    /// The reference at a site, if there is one.
    #[inline]
    pub fn reference(&self, site: Site) -> Option<&Reference> {
        self.statements().get(site.statement)?.references.get(site.reference)
    }

    /// A reference as it was written, or else in the usual notation.
    pub fn text(&self, site: Site) -> String {
        let spell = |reference: &Reference| {
            let names = self.names(site.statement);
            reference
                .subscripts
                .iter()
                .fold(reference.array.clone(), |text, term| format!("{text}[{}]", term.named(&names)))
        };
        self.reference(site)
            .map(|reference| reference.text.clone().unwrap_or_else(|| spell(reference)))
            .unwrap_or_default()
    }

    pub(crate) fn sites(&self) -> impl Iterator<Item = (Site, &Reference)> {
        let statements = self.statements().iter().enumerate();
        statements
            .flat_map(|(statement, it)| (0..).map(move |reference| Site { statement, reference }).zip(&it.references))
    }

    /// Every ordered pair of references that conflict.
    pub(crate) fn conflicts(&self) -> impl Iterator<Item = (Site, Site)> {
        // For each array, what a read and what a write may conflict with.
        let mut partners = FxHashMap::<&str, [Vec<(Site, &Reference)>; 2]>::default();
        for (site, it) in self.sites() {
            let [of_reads, of_writes] = partners.entry(&it.array).or_default();
            of_reads.extend(it.is_write.then_some((site, it)));
            of_writes.push((site, it));
        }
        self.sites().flat_map(move |(src, a)| {
            let partners = partners[a.array.as_str()][usize::from(a.is_write)].iter();
            Vec::from_iter(partners.filter(|(_, b)| a.conflicts_with(b)).map(|(dst, _)| (src, *dst)))
        })
    }

    /// The length to which the original orders are padded with zeros.
    pub(crate) fn depth(&self) -> usize {
        self.statements().iter().map(|statement| statement.order.len()).max().unwrap_or(0)
    }
}

/// Builds a [`Program`]. Calls after [`statement`](Self::statement) describe that statement, and the
/// first error comes out of [`build`](Self::build).
#[derive(Clone, Debug)]
#[must_use]
pub struct ProgramBuilder {
    parts: Parts,
    error: Option<Error>,
}

impl ProgramBuilder {
    fn new(params: Vec<String>) -> ProgramBuilder {
        let error = Names::validate(&[], &params).err().map(|error| Error::Notation { place: "Params".into(), error });
        ProgramBuilder {
            error: Error::at_most(MAX_PARAMS, "parameters", params.len()).err().or(error),
            parts: Parts { params, ..Parts::default() },
        }
    }

    /// Adds a condition on the parameters.
    pub fn assume(mut self, condition: impl Notation<Formula>) -> Self {
        match condition.read(Visible(&self.parts.params, &[])) {
            Ok(condition) => self.parts.assumption = std::mem::take(&mut self.parts.assumption).and(condition),
            Err(error) => _ = self.error.get_or_insert(Error::Notation { place: "Assume".into(), error }),
        }
        self
    }

    /// Starts a statement with these counters.
    pub fn statement(self, name: impl Into<String>, iters: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.start(Statement::new(name.into(), iters.into_iter().map(Into::into).collect()))
    }

    fn start(mut self, statement: Statement) -> Self {
        self.error = self.error.or(Error::at_most(MAX_LOOPS, "loops around a statement", statement.iters.len()).err());
        self.parts.statements.push(statement);
        self.describe("Iters", |names| Names::validate(names.0, names.1), |_, ()| {})
    }

    /// Adds a condition under which the statement runs.
    pub fn domain(self, condition: impl Notation<Formula>) -> Self {
        self.describe(
            "Domain",
            |names| condition.read(names),
            |it, more| it.domain = std::mem::take(&mut it.domain).and(more),
        )
    }

    /// Sets the key by which the statement's instances run. Statements with equal keys run in list order.
    pub fn order(self, key: impl IntoIterator<Item = impl Notation<Term>>) -> Self {
        self.describe("Order", |names| key.into_iter().map(|term| term.read(names)).collect(), |it, key| it.order = key)
    }

    /// Adds an element that the statement reads.
    pub fn reads(self, element: impl Notation<Reference>) -> Self {
        self.touches(element, false)
    }

    /// Adds an element that the statement writes.
    pub fn writes(self, element: impl Notation<Reference>) -> Self {
        self.touches(element, true)
    }

    fn touches(self, element: impl Notation<Reference>, is_write: bool) -> Self {
        let add = |it: &mut Statement, element| {
            it.references.push(Reference { is_write, turn: is_write.into(), accumulator_of: None, ..element })
        };
        self.describe(if is_write { "Writes" } else { "Reads" }, |names| element.read(names), add)
    }

    fn describe<T>(
        mut self,
        part: &str,
        read: impl FnOnce(Visible) -> Result<T, omega::Error>,
        set: impl FnOnce(&mut Statement, T),
    ) -> Self {
        if let Some((params, statement)) = self.current(part) {
            match read(Visible(params, &statement.iters)) {
                Ok(value) => set(statement, value),
                Err(error) => self.error = Some(unreadable(part, statement, error)),
            }
        }
        self
    }

    /// The parameters and the statement that a part belongs to, unless there has been an error.
    fn current(&mut self, part: &str) -> Option<(&[String], &mut Statement)> {
        if self.parts.statements.is_empty() {
            self.error.get_or_insert_with(|| Error::invalid(part, "comes before any statement"));
        }
        let statement = self.parts.statements.last_mut().filter(|_| self.error.is_none())?;
        Some((&self.parts.params, statement))
    }

    /// The program, or the first error. [`Program::prepare`] checks that its parts fit together.
    pub fn build(self) -> Result<Program, Error> {
        self.error.map_or(Ok(Program(Arc::new(self.parts))), Err)
    }
}

fn unreadable(part: &str, statement: &Statement, error: omega::Error) -> Error {
    Error::Notation { place: format!("{part} of statement `{}`", statement.name), error }
}
