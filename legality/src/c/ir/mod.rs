//! The typed form of a C file. It owes nothing to the parser, and leaves nothing implicit.
//!
//! With `short k; double *a;`, the statement `a[k] += 1` is an assignment to `Deref(Offset(Load(a), Load(k)))` of
//! `Binary(Add, Old, Convert(1))`. Every load and every conversion is a node. What is not modelled is a node
//! too, which says what it is, so no reader of this form needs an arm for "anything else".

mod directive;
mod expression;
mod statement;
mod types;

pub use directive::{Among, Atomic, Clauses, Directive, Form, Item, Layer, Map, Reducer};
pub use directive::{Schedule, ScheduleKind, Section, Sharing, Transform};
pub use expression::{Expr, ExprKind, Member, Operator, Unknown};
pub use statement::{Initialiser, Label, Loop, Node, Stmt, StmtKind};
pub use types::{Field, Float, Integer, Length, Record, RecordId, Type, TypeKind};

use omega::{Int, Stop};

/// The first and the last token of a piece of source. All spans are equal, so that trees compare by their shape.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub first: usize,
    pub last: usize,
}

impl PartialEq for Span {
    fn eq(&self, _: &Span) -> bool {
        true
    }
}

impl Span {
    pub fn at(token: usize) -> Span {
        Span { first: token, last: token }
    }

    pub fn holds(self, token: usize) -> bool {
        (self.first..=self.last).contains(&token)
    }
}

/// An obstacle, before its tokens are looked up.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    pub span: Span,
    pub cause: String,
    pub stop: Option<Stop>,
}

impl Refusal {
    pub fn new(span: Span, cause: impl Into<String>) -> Refusal {
        Refusal { span, cause: cause.into(), stop: None }
    }

    pub fn stopped(span: Span, stop: Stop) -> Refusal {
        Refusal { stop: Some(stop), ..Refusal::new(span, stop.to_string()) }
    }
}

/// What the analysis needs of the text that the form was read from.
pub trait Text {
    /// The source of a span, for messages.
    fn quote(&self, span: Span) -> String;
    /// The number that a macro stands for.
    fn number(&self, name: &str) -> Option<Int>;
}

/// A position in [`Unit::symbols`].
pub type SymbolId = usize;

#[derive(Clone, Debug, PartialEq)]
pub enum Storage {
    /// A local variable or a parameter.
    Automatic,
    /// The length of a variable-length array, fixed where its type was declared. No code can name it.
    Length,
    /// A `static` variable of a function.
    Static,
    Global {
        is_internal: bool,
    },
    Enumerator(Option<Int>),
    Typedef,
    Function {
        /// Whether the user's own code has its body, or makes it another name for some function.
        is_defined: bool,
        never_returns: bool,
        reach: Reach,
        is_internal: bool,
        /// Whether a call may run another body than the one in the file, as for a `weak` function.
        is_replaceable: bool,
    },
}

/// What a function's attributes let it touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// `const`: its result depends on its arguments alone.
    Nothing,
    /// `pure`: it may also read memory.
    Reads,
    Anything,
}

#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: String,
    pub ty: Type,
    pub storage: Storage,
    /// From its declaration to the end of its scope.
    pub life: Span,
    /// What a global or static variable starts with.
    pub initialiser: Option<Initialiser>,
    /// Whether the file has a declaration of it without `extern`, so that without an initialiser it starts as 0.
    pub is_defined: bool,
    /// Whether it is `threadprivate` or `_Thread_local`.
    pub is_per_thread: bool,
    /// Whether it is `declare target`.
    pub is_on_device: bool,
}

impl Symbol {
    /// Whether it outlives a call of its function.
    pub fn is_lasting(&self) -> bool {
        matches!(self.storage, Storage::Static | Storage::Global { .. })
    }
}

#[derive(Debug)]
pub struct Function {
    pub symbol: SymbolId,
    pub parameters: Vec<SymbolId>,
    /// A variable for what it returns. No code can name it.
    pub result: SymbolId,
    /// It starts by fixing the lengths in the parameters' types.
    pub body: Stmt,
    /// Why nothing in it can be judged.
    pub refusal: Option<Refusal>,
}

/// The functions of a file, and what they use.
#[derive(Debug, Default)]
pub struct Unit {
    pub symbols: Vec<Symbol>,
    pub records: Vec<Record>,
    pub functions: Vec<Function>,
    /// The functions that could not be read, with why, and what they name.
    pub unread: Vec<(Span, Refusal, Unknown)>,
}
