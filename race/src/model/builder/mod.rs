//! Builds a [`Launch`], one part at a time.
//!
//! Terms stay quasi-affine: `product(row, S)` adds a symbol that stands for `row·S`, and returns that. Asking
//! for the same product again returns the same symbol.

mod text;

use super::error::Error;
use super::launch::{Launch, Meaning, Symbol};
use super::op::{Action, Op};
use super::tensor::{Init, Tensor, TensorId};
use super::validate::MAX_SYMBOLS;
use omega::{Formula, Int, Names, Term, Var};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

const MAX_HELD_PARTS: usize = 2_000_000;

/// How deep products, quotients and lookups may nest.
const MAX_NESTING: usize = 32;
/// The most factors in a product once it is multiplied out. Repeated squaring would make vast numbers.
const MAX_DEGREE: usize = 64;

/// Collects the parts of a launch. Mistakes come out of [`Builder::build`].
///
/// ```
/// use race::{Action, Launch, Op, Tensor, Verdict};
///
/// let mut builder = Launch::builder();
/// let [rows, _, _] = ["R", "S", "N"].map(|name| builder.param(name));
/// let (i, out) = (builder.lane("i", 128), builder.tensor(Tensor::new("out")));
/// let (at, mask, wide) = (builder.term("pid0 * S + i")?, builder.condition("i < N")?, builder.condition("S >= N")?);
/// builder.grid([rows]).assume(wide).op(Op::new("put", Action::Store, out, at).lanes([i]).mask(mask));
/// assert_eq!(race::check(&builder.build()?).verdict, Verdict::RaceFree);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Builder {
    launch: Launch,
    names: FxHashMap<String, Binding>,
    /// The summands that the names in all text so far have stood for.
    expansion: usize,
    /// The variables of each product, division and lookup so far, added up.
    held_parts: usize,
    /// The symbols that are made of others.
    made: FxHashMap<Meaning, Var>,
    sizes: FxHashMap<Var, Size>,
    fences: usize,
    error: Option<Error>,
}

#[derive(Clone, Debug)]
enum Binding {
    Term(Term),
    /// A definition that has not been read yet.
    Text(String),
}

#[derive(Clone, Copy, Debug)]
struct Size {
    depth: usize,
    degree: usize,
}

impl Launch {
    /// Starts a launch of one instance that does nothing.
    pub fn builder() -> Builder {
        let launch = Launch {
            symbols: Vec::new(),
            assumption: true.into(),
            grid: [1, 1, 1].map(Term::from),
            tensors: Vec::new(),
            summaries: Vec::new(),
            ops: Vec::new(),
            fences: Vec::new(),
        };
        let mut builder = Builder {
            launch,
            names: FxHashMap::default(),
            expansion: 0,
            held_parts: 0,
            made: FxHashMap::default(),
            sizes: FxHashMap::default(),
            fences: 0,
            error: None,
        };
        for axis in 0..3 {
            builder.declare(format!("pid{axis}"), Meaning::Pid);
        }
        builder
    }
}

impl Builder {
    fn fail(&mut self, place: &str, cause: impl ToString) {
        self.error.get_or_insert_with(|| Error::new(place, cause));
    }

    fn bind(&mut self, name: String, binding: Binding) {
        if let Err(error) = Names::new([&name]) {
            self.fail("names", error);
        } else if self.names.insert(name.clone(), binding).is_some() {
            self.fail("names", format!("`{name}` is declared twice"));
        }
    }

    fn declare(&mut self, name: String, meaning: Meaning) -> Var {
        let var = Var::at(self.launch.symbols.len());
        self.bind(name.clone(), Binding::Term(var.into()));
        self.launch.symbols.push(Symbol { name, meaning, parts: [var].into() });
        var
    }

    /// An integer that all instances share. A verdict covers every value that the assumptions allow.
    pub fn param(&mut self, name: impl Into<String>) -> Var {
        self.declare(name.into(), Meaning::Param)
    }

    /// A tile axis, with values from 0 to `count - 1`.
    pub fn lane(&mut self, name: impl Into<String>, count: impl Into<Int>) -> Var {
        self.declare(name.into(), Meaning::Lane(count.into()))
    }

    /// The iterator of a loop. It takes every value until [`Builder::runs`] says which.
    pub fn iterator(&mut self, name: impl Into<String>) -> Var {
        self.declare(name.into(), Meaning::Iterator(true.into()))
    }

    /// Sets the values that an iterator takes.
    pub fn runs(&mut self, iterator: Var, condition: Formula) -> &mut Self {
        match self.launch.symbols.get_mut(iterator.index()) {
            Some(Symbol { meaning: Meaning::Iterator(runs), .. }) => *runs = condition,
            _ => self.fail("Loops", "a condition is given for something that is not an iterator"),
        }
        self
    }

    /// A variable for the value that an operation reads. See [`Op::result`].
    pub fn result(&mut self, name: impl Into<String>) -> Var {
        self.declare(name.into(), Meaning::Result(None))
    }

    /// Lets a name stand for a term in later text. The term may use names that are not declared yet.
    pub fn define(&mut self, name: impl Into<String>, text: impl Into<String>) -> &mut Self {
        self.bind(name.into(), Binding::Text(text.into()));
        self
    }

    /// Adds a condition on the parameters.
    pub fn assume(&mut self, condition: Formula) -> &mut Self {
        self.launch.assumption = std::mem::take(&mut self.launch.assumption).and(condition);
        self
    }

    /// Sets one to three extents, over the parameters.
    pub fn grid(&mut self, extents: impl IntoIterator<Item = impl Into<Term>>) -> &mut Self {
        self.set_grid(extents.into_iter().map(Into::into).collect())
    }

    fn set_grid(&mut self, extents: Vec<Term>) -> &mut Self {
        if !(1..=3).contains(&extents.len()) {
            self.fail("Grid", format!("needs one to three extents, but has {}", extents.len()));
        }
        self.launch.grid = [0, 1, 2].map(|axis| extents.get(axis).cloned().unwrap_or(1.into()));
        self
    }

    /// Adds a tensor.
    pub fn tensor(&mut self, mut tensor: Tensor) -> TensorId {
        if let Some(Init::List(values)) = &tensor.init
            && tensor.length.replace(values.len().into()).is_some_and(|given| given != values.len().into())
        {
            self.fail(
                &format!("tensor `{}`", tensor.name),
                format!("its `Length` is not that of its `Init`, {}", values.len()),
            );
        }
        self.launch.tensors.push(tensor);
        self.launch.summaries.push(Default::default());
        TensorId(self.launch.tensors.len() - 1)
    }

    /// Adds an operation to the end of the kernel.
    pub fn op(&mut self, mut op: Op) -> &mut Self {
        let number = self.launch.ops.len();
        match op.result.map(|result| self.launch.symbols.get_mut(result.index())) {
            None => {}
            Some(Some(Symbol { meaning: Meaning::Result(source @ None), .. })) => *source = Some(number),
            Some(_) => self.fail(
                &format!("operation `{}`", op.name),
                "its result is not a result variable, or is another operation's",
            ),
        }
        if op.until.is_some() && op.action == Action::Add {
            op.value.get_or_insert(Term::ZERO);
        }
        op.lanes.sort_unstable();
        op.loops.sort_unstable();
        self.launch.ops.push(op);
        self.launch.fences.push(self.fences);
        self
    }

    /// Adds a fence, which orders the operations before it and those after it within an instance.
    pub fn fence(&mut self) -> &mut Self {
        self.fences += 1;
        self
    }

    /// The greatest depth and degree among a term's variables.
    fn size(&self, term: &Term) -> Size {
        let sizes = term.variables().into_iter().filter_map(|var| self.sizes.get(&var));
        sizes.fold(Size { depth: 0, degree: 1 }, |a, b| Size {
            depth: a.depth.max(b.depth),
            degree: a.degree.max(b.degree),
        })
    }

    fn make(&mut self, meaning: Meaning) -> Term {
        if let Some(known) = self.made.get(&meaning) {
            return known.into();
        }
        let var = Var::at(self.launch.symbols.len());
        let sizes = Vec::from_iter(meaning.operands().map(|operand| self.size(operand)));
        let depth = 1 + sizes.iter().map(|size| size.depth).max().unwrap_or(0);
        let degrees = sizes.iter().map(|size| size.degree);
        let degree = if matches!(meaning, Meaning::Product(..)) { degrees.sum() } else { degrees.max().unwrap_or(1) };
        let operands = Vec::from_iter(meaning.operands().flat_map(Term::variables));
        if operands.iter().any(|operand| *operand >= var) {
            self.fail("a term", "it has a variable from another builder");
        } else if depth > MAX_NESTING {
            self.fail(
                "a term",
                format!("products, divisions and lookups nest over {MAX_NESTING} deep, which is the limit"),
            );
        } else if degree > MAX_DEGREE {
            self.fail("a term", format!("a product has more than {MAX_DEGREE} factors, which is the limit"));
        }
        // No launch will be built, so any variable will do.
        if self.error.is_some() || var.index() > MAX_SYMBOLS {
            return Launch::pid(0);
        }
        let mut parts = self.launch.parts(operands);
        self.held_parts += parts.len();
        if self.held_parts > MAX_HELD_PARTS {
            self.fail("a term", format!("all products have over {MAX_HELD_PARTS} variables, which is the limit"));
        }
        parts.extend(matches!(meaning, Meaning::Lookup(..)).then_some(var));
        self.launch.symbols.push(Symbol { name: String::new(), meaning: meaning.clone(), parts });
        self.made.insert(meaning, var);
        self.sizes.insert(var, Size { depth, degree });
        var.into()
    }

    /// The product of any two terms.
    pub fn product(&mut self, left: impl Into<Term>, right: impl Into<Term>) -> Term {
        self.multiply(left.into(), right.into())
    }

    fn multiply(&mut self, left: Term, right: Term) -> Term {
        let is_of_params = |term: &Term| {
            self.launch.parts(term.variables()).iter().all(|part| *self.launch.meaning(*part) == Meaning::Param)
        };
        match (left.as_constant(), right.as_constant()) {
            (Some(factor), _) => right * factor,
            (_, Some(factor)) => left * factor,
            _ if self.error.is_none() && is_of_params(&left) && !is_of_params(&right) => {
                self.make(Meaning::Product(right, left))
            }
            _ => self.make(Meaning::Product(left, right)),
        }
    }

    /// The rounded-down quotient and the remainder. They have a value only where the divisor is positive.
    pub fn division(&mut self, dividend: impl Into<Term>, divisor: impl Into<Term>) -> (Term, Term) {
        self.divide(dividend.into(), divisor.into())
    }

    fn divide(&mut self, dividend: Term, divisor: Term) -> (Term, Term) {
        if let Some(n) = divisor.as_constant()
            && let (Ok(quotient), Ok(remainder)) = (dividend.clone().floor_div(n), dividend.clone().modulo(n))
        {
            return (quotient, remainder);
        }
        let quotient = self.make(Meaning::Quotient(dividend.clone(), divisor.clone()));
        (quotient, self.make(Meaning::Remainder(dividend, divisor)))
    }

    /// An element's value at launch. This is not an access.
    pub fn lookup(&mut self, table: TensorId, index: impl Into<Term>) -> Term {
        self.make(Meaning::Lookup(table, index.into()))
    }

    /// The launch so far, unless a mistake has been made.
    pub(crate) fn draft(&self) -> Option<&Launch> {
        self.error.is_none().then_some(&self.launch)
    }

    /// The launch, if its parts fit together.
    pub fn build(mut self) -> Result<Launch, Error> {
        self.error.take().map_or(Ok(()), Err)?;
        let unread = self.names.iter().filter(|(_, binding)| matches!(binding, Binding::Text(_)));
        for name in BTreeSet::from_iter(unread.map(|(name, _)| name.clone())) {
            self.read_definition(&name).map_err(|cause| Error::new("Let", cause))?;
        }
        self.error.map_or(Ok(()), Err)?;
        self.launch.validate().map(|()| self.launch)
    }
}
