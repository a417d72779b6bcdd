//! The little language: just enough of C and OpenMP to go wrong in the ways that matter.
//!
//! A program is the body of one function, and each call holds its callee. All programs share their parameters and the names of their variables,
//! and each name has one role. What a caller can see afterwards is the arrays that it passed.

use std::ops::{Add, Div, Mul, Rem, Sub};

/// The length of a row of `g` and `h`.
pub const COLUMNS: i64 = 16;
/// The length of a local array.
pub const LOCAL_LENGTH: i64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Var {
    // The sizes.
    N,
    M,
    K,
    // The caller's vectors and matrices.
    A,
    B,
    C,
    /// Each iteration has a part of this one, which is longer than an element.
    D,
    G,
    H,
    /// The caller's subscripts, each below [`LOCAL_LENGTH`]. They are never written.
    X,
    /// Takes the values that are read after the constructs.
    Out,
    // The function's own variables.
    Sum,
    Temp,
    Factor,
    Scratch,
    Bins,
    Alias,
    /// An induction variable.
    Position,
    /// It is static and `threadprivate`.
    Kept,
    // Variables that are declared inside a construct.
    Local,
    Own,
    Index,
    Row,
    /// A pointer that moves, or that a helper takes.
    Cursor,
    /// What a helper returns.
    Result,
    // The counters.
    I,
    J,
    L,
    Q,
    Round,
}

impl Var {
    pub const COUNT: usize = Var::Round as usize + 1;
    pub const SIZES: [Var; 3] = [Var::N, Var::M, Var::K];
    pub const ARRAYS: [Var; 8] = [Var::A, Var::B, Var::C, Var::D, Var::G, Var::H, Var::X, Var::Out];
    /// What the function may declare at its top.
    pub const AUTOMATIC: [Var; 9] =
        [Var::Sum, Var::Temp, Var::Factor, Var::Scratch, Var::Bins, Var::Alias, Var::I, Var::J, Var::L];

    pub fn is_pointer(self) -> bool {
        matches!(self, Var::Alias | Var::Row | Var::Cursor)
    }

    pub fn is_local_array(self) -> bool {
        matches!(self, Var::Scratch | Var::Bins)
    }

    /// How many cells a declaration or a private copy has.
    pub fn length(self) -> i64 {
        if self.is_local_array() { LOCAL_LENGTH } else { 1 }
    }

    pub fn at(self, subscript: impl Into<Expr>) -> Place {
        Place::Element(self, Box::new(subscript.into()))
    }
}

/// In the order of C's usual arithmetic conversions, with a `long` of 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Type {
    UnsignedChar,
    Short,
    Int,
    Unsigned,
    Long,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Or,
    Xor,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    Unequal,
}

#[derive(Clone, Debug)]
pub enum Place {
    Scalar(Var),
    Element(Var, Box<Expr>),
    Matrix(Var, Box<Expr>, Box<Expr>),
    /// `*pointer++`.
    Next(Var),
}

#[derive(Clone, Debug)]
pub enum Expr {
    Number(i64),
    Load(Place),
    Address(Place),
    Binary(Op, Box<Expr>, Box<Expr>),
    Select(Box<Expr>, Box<Expr>, Box<Expr>),
    ThreadNumber,
    ThreadCount,
}

pub type Block = Vec<Stmt>;

#[derive(Clone, Debug)]
pub enum Stmt {
    /// An array's initialiser goes to each of its elements.
    Declare(Var, Type, Option<Expr>),
    Assign(Assignment),
    If(Expr, Block, Block),
    Loop(Box<Loop>),
    Parallel(Fork, Vec<Clause>, Block),
    Single(Tasks),
    Sections(Tasks),
    Masked(Block),
    Barrier,
    Critical(Option<char>, Block),
    /// An update if it has an operator, and otherwise a write.
    Atomic(Assignment),
    Ordered(Block),
    /// Waits for the iteration at these offsets from `i` and `j`.
    Sink(Vec<i64>),
    Source,
    Call(Call),
    Return(Option<Expr>),
    Target(Target),
}

/// The only call of a static function. It also takes the sizes and arrays that it uses, under their own names.
#[derive(Clone, Debug)]
pub struct Call {
    pub arguments: Vec<(Var, Type, Expr)>,
    pub body: Block,
    /// The variable that the call initialises.
    pub result: Option<Var>,
}

#[derive(Clone, Debug)]
pub struct Target {
    pub maps: Vec<Map>,
    /// Whether it is written as one directive with that of the loop.
    pub is_combined: bool,
    pub nest: Box<Loop>,
}

#[derive(Clone, Debug)]
pub struct Map {
    pub var: Var,
    /// The start and the length, for one of the caller's vectors.
    pub section: Option<(i64, Expr)>,
    pub to: bool,
    pub from: bool,
}

/// `target = value`, or `target op= value`.
#[derive(Clone, Debug)]
pub struct Assignment {
    pub target: Place,
    pub op: Option<Op>,
    pub value: Expr,
}

/// Blocks that each run once, on any thread. A `single` has one.
#[derive(Clone, Debug)]
pub struct Tasks {
    pub clauses: Vec<Clause>,
    pub nowait: bool,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub header: Header,
    /// The one nearest the loop comes first.
    pub transforms: Vec<Transform>,
    /// It stands above the transformations.
    pub directive: Option<Directive>,
    pub body: Block,
}

/// `for (counter = start; counter test bound; counter += step)`.
#[derive(Clone, Debug)]
pub struct Header {
    pub counter: Var,
    /// The counter's type, if the loop declares it.
    pub declares: Option<Type>,
    pub start: Expr,
    pub test: Op,
    pub bound: Expr,
    pub step: Expr,
}

#[derive(Clone, Debug)]
pub enum Transform {
    Tile(Vec<i64>),
    /// For each new loop, the position that it had, from 0.
    Interchange(Vec<usize>),
    Reverse,
    Unroll(i64),
}

/// `parallel for simd`, or a part of it.
#[derive(Clone, Debug)]
pub struct Directive {
    pub kind: Kind,
    pub fork: Option<Fork>,
    pub share: Option<Share>,
    pub simd: Option<Simd>,
    pub collapse: usize,
    pub clauses: Vec<Clause>,
}

/// All kinds but the first have a `fork` and a `share`, whether or not they can spell them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Plain,
    /// `parallel for ordered(n)`.
    Doacross(usize),
    Distribute,
    DistributeParallelFor,
    ParallelLoop,
    TeamsLoop,
    /// `loop bind(thread)`.
    ThreadLoop,
    Taskloop,
}

impl Kind {
    pub fn is_loop(self) -> bool {
        matches!(self, Kind::ParallelLoop | Kind::TeamsLoop | Kind::ThreadLoop)
    }
}

#[derive(Clone, Debug)]
pub struct Fork {
    pub condition: Option<Expr>,
    pub threads: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub struct Share {
    pub schedule: Schedule,
    pub nowait: bool,
    pub ordered: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Simd {
    pub safelen: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub enum Schedule {
    Default,
    Static(Option<usize>),
    Dynamic(Option<usize>),
}

pub type Clause = (Var, Sharing);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    Private,
    First,
    Last,
    FirstAndLast,
    Reduction(Reducer),
    Linear(i64),
    Shared,
    /// A `threadprivate` variable. Only `copyin` is written.
    PerThread {
        copies_in: bool,
    },
}

impl Sharing {
    pub fn copies_out(self) -> bool {
        matches!(self, Sharing::Last | Sharing::FirstAndLast | Sharing::Linear(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reducer {
    By(Op),
    Max,
    Min,
}

impl Loop {
    pub fn plain(header: Header, body: Block) -> Loop {
        Loop { header, transforms: Vec::new(), directive: None, body }
    }

    /// The loop that is the whole body of this one.
    pub fn inner(&self) -> Option<&Loop> {
        if let [Stmt::Loop(inner)] = &self.body[..] { Some(inner) } else { None }
    }
}

impl Transform {
    /// How many loops it takes, and how many it leaves in their place. The copies that `unroll` makes count as a loop.
    pub fn arity(&self) -> (usize, usize) {
        match self {
            Transform::Tile(sizes) => (sizes.len(), 2 * sizes.len()),
            Transform::Interchange(order) => (order.len(), order.len()),
            Transform::Reverse => (1, 1),
            Transform::Unroll(_) => (1, 2),
        }
    }
}

pub fn binary(left: impl Into<Expr>, op: Op, right: impl Into<Expr>) -> Expr {
    Expr::Binary(op, Box::new(left.into()), Box::new(right.into()))
}

pub fn assign(target: impl Into<Place>, value: impl Into<Expr>) -> Stmt {
    Stmt::Assign(Assignment { target: target.into(), op: None, value: value.into() })
}

pub fn update(target: impl Into<Place>, op: Op, value: impl Into<Expr>) -> Stmt {
    Stmt::Assign(Assignment { target: target.into(), op: Some(op), value: value.into() })
}

impl From<Var> for Place {
    fn from(var: Var) -> Place {
        Place::Scalar(var)
    }
}

impl From<Var> for Expr {
    fn from(var: Var) -> Expr {
        Expr::Load(var.into())
    }
}

impl From<Place> for Expr {
    fn from(place: Place) -> Expr {
        Expr::Load(place)
    }
}

impl From<i64> for Expr {
    fn from(number: i64) -> Expr {
        Expr::Number(number)
    }
}

impl From<Loop> for Stmt {
    fn from(nest: Loop) -> Stmt {
        Stmt::Loop(Box::new(nest))
    }
}

macro_rules! operators {
    ($($op:ident $method:ident),*) => {$(
        impl<T: Into<Expr>> $op<T> for Expr {
            type Output = Expr;

            fn $method(self, right: T) -> Expr {
                binary(self, Op::$op, right)
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div, Rem rem);
