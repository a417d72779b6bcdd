//! Builds a [`Launch`], from terms or from text.

use crate::launch::{Meaning, Symbol};
use crate::{Error, Init, Launch, Op, Tensor, TensorId};
use omega::{Formula, Int, Names, Term, Var};
use rustc_hash::FxHashMap;

/// How deep products, quotients and lookups may nest, and how deep one definition may use another.
const MAX_NESTING: usize = 32;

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
    /// The symbols that are made of others, each with how deep it is.
    made: FxHashMap<Meaning, Var>,
    depths: FxHashMap<Var, usize>,
    /// The definitions that are being read.
    open: Vec<String>,
    fences: usize,
    error: Option<Error>,
}

#[derive(Clone, Debug)]
enum Binding {
    Term(Term),
    Text(String),
}

impl Launch {
    /// Starts a launch of one instance that does nothing.
    pub fn builder() -> Builder {
        let (symbols, assumption, tensors, ops, fences) = Default::default();
        let launch = Launch { symbols, assumption, grid: [1, 1, 1].map(Term::from), tensors, ops, fences };
        let (names, made, depths, open) = Default::default();
        let mut builder = Builder { launch, names, made, depths, open, fences: 0, error: None };
        (0..3).for_each(|axis| _ = builder.declare(format!("pid{axis}"), Meaning::Pid));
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
        let extents: Vec<Term> = extents.into_iter().map(Into::into).collect();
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
        if op.until.is_some() && op.action == crate::Action::Add {
            op.value.get_or_insert(Term::ZERO);
        }
        [&mut op.lanes, &mut op.loops].into_iter().for_each(|list| list.sort_unstable());
        self.launch.ops.push(op);
        self.launch.fences.push(self.fences);
        self
    }

    /// Adds a fence, which orders the operations before it and those after it within an instance.
    pub fn fence(&mut self) -> &mut Self {
        self.fences += 1;
        self
    }

    fn make(&mut self, meaning: Meaning, operands: &[&Term]) -> Term {
        if let Some(known) = self.made.get(&meaning) {
            return known.into();
        }
        let (var, operands) =
            (Var::at(self.launch.symbols.len()), Vec::from_iter(operands.iter().flat_map(|term| term.variables())));
        let depth =
            operands.iter().filter_map(|operand| self.depths.get(operand)).max().map_or(1, |deepest| deepest + 1);
        if depth > MAX_NESTING || operands.iter().any(|operand| *operand >= var) {
            self.fail(
                "a term",
                format!(
                    "it has a variable from elsewhere, or products, divisions and lookups more than {MAX_NESTING} deep"
                ),
            );
        }
        let mut parts = self.launch.parts(operands);
        parts.extend(matches!(meaning, Meaning::Lookup(..)).then_some(var));
        self.launch.symbols.push(Symbol { name: String::new(), meaning: meaning.clone(), parts });
        self.made.insert(meaning, var);
        self.depths.insert(var, depth);
        var.into()
    }

    /// The product of any two terms.
    pub fn product(&mut self, left: impl Into<Term>, right: impl Into<Term>) -> Term {
        let (left, right) = (left.into(), right.into());
        let is_of_params = |term: &Term| {
            self.launch.parts(term.variables()).iter().all(|part| *self.launch.meaning(*part) == Meaning::Param)
        };
        match (left.as_constant(), right.as_constant()) {
            (Some(factor), _) => right * factor,
            (_, Some(factor)) => left * factor,
            _ if is_of_params(&left) && !is_of_params(&right) => {
                self.make(Meaning::Product(right.clone(), left.clone()), &[&left, &right])
            }
            _ => self.make(Meaning::Product(left.clone(), right.clone()), &[&left, &right]),
        }
    }

    /// The rounded-down quotient and the remainder. They have a value only where the divisor is positive.
    pub fn division(&mut self, dividend: impl Into<Term>, divisor: impl Into<Term>) -> (Term, Term) {
        let (dividend, divisor) = (dividend.into(), divisor.into());
        let plain =
            divisor.as_constant().and_then(|n| dividend.clone().floor_div(n).ok().zip(dividend.clone().modulo(n).ok()));
        plain.unwrap_or_else(|| {
            [Meaning::Quotient, Meaning::Remainder]
                .map(|it| self.make(it(dividend.clone(), divisor.clone()), &[&dividend, &divisor]))
                .into()
        })
    }

    /// An element's value at launch. This is not an access.
    pub fn lookup(&mut self, table: TensorId, index: impl Into<Term>) -> Term {
        let index = index.into();
        self.make(Meaning::Lookup(table, index.clone()), &[&index])
    }

    /// Reads a term. Besides the usual notation, it may have products, any divisors, and lookups `T[e]`.
    pub fn term(&mut self, text: &str) -> Result<Term, omega::Error> {
        Term::parse(text, Reader(self))
    }

    /// Reads a condition. See [`Builder::term`].
    pub fn condition(&mut self, text: &str) -> Result<Formula, omega::Error> {
        Formula::parse(text, Reader(self))
    }

    /// Reads `tensor[term]`, for [`Op::new`].
    pub fn element(&mut self, text: &str) -> Result<(TensorId, Term), String> {
        let (name, subscripts) = Term::parse_element(text, Reader(self)).map_err(|error| error.to_string())?;
        self.subscripted(&name, subscripts)
    }

    fn subscripted(&self, name: &str, subscripts: Vec<Term>) -> Result<(TensorId, Term), String> {
        let names = || self.launch.tensors.iter().map(|tensor| &tensor.name[..]);
        let tensor = names().position(|other| other == name).ok_or_else(|| Names::unknown("tensor", name, names()))?;
        let [index] = subscripts.try_into().map_err(|_| format!("`{name}` needs exactly one subscript"))?;
        Ok((TensorId(tensor), index))
    }

    /// The launch, if its parts fit together.
    pub fn build(mut self) -> Result<Launch, Error> {
        let mut unread = Vec::from_iter(
            self.names.iter().filter(|(_, binding)| matches!(binding, Binding::Text(_))).map(|(name, _)| name.clone()),
        );
        unread.sort_unstable();
        for name in unread {
            omega::Scope::name(&mut Reader(&mut self), &name).map_err(|cause| Error::new("Let", cause))?;
        }
        self.error.map_or(Ok(()), Err)?;
        self.launch.validate().map(|()| self.launch)
    }
}

struct Reader<'b>(&'b mut Builder);

impl omega::Scope for Reader<'_> {
    fn name(&mut self, name: &str) -> Result<Term, String> {
        let builder = &mut *self.0;
        let text = match builder.names.get(name) {
            Some(Binding::Term(term)) => return Ok(term.clone()),
            Some(Binding::Text(text)) => text.clone(),
            None => {
                return Err(Names::unknown(
                    "name",
                    name,
                    std::collections::BTreeSet::from_iter(builder.names.keys().map(String::as_str)),
                ));
            }
        };
        if builder.open.iter().any(|other| other == name) {
            return Err(format!("`{name}` is defined in terms of itself"));
        }
        // Each open definition holds the parser's stack, which brackets deepen.
        let brackets = |text: &str| text.matches(['(', '[']).count().min(200);
        let held: usize = builder
            .open
            .iter()
            .filter_map(|it| {
                if let Some(Binding::Text(text)) = builder.names.get(it) { Some(1 + brackets(text)) } else { None }
            })
            .sum();
        if held > 8 * MAX_NESTING {
            return Err(format!(
                "`{name}` is reached through too many other definitions; list it before those that use it"
            ));
        }
        builder.open.push(name.into());
        let term = builder.term(&text).map_err(|error| format!("in the definition of `{name}`, {error}"));
        builder.open.pop();
        term.inspect(|term| _ = builder.names.insert(name.into(), Binding::Term(term.clone())))
    }

    fn product(&mut self, left: Term, right: Term) -> Result<Term, String> {
        Ok(self.0.product(left, right))
    }

    fn division(&mut self, dividend: Term, divisor: Term) -> Result<(Term, Term), String> {
        Ok(self.0.division(dividend, divisor))
    }

    fn lookup(&mut self, table: &str, subscripts: Vec<Term>) -> Result<Term, String> {
        self.0.subscripted(table, subscripts).map(|(table, index)| self.0.lookup(table, index))
    }
}
