//! A function as the analysis sees it: few kinds of node, and names resolved to symbols.
//!
//! `i++`, `++i` and `i += 1` are all one assignment with the operator `+` and the value 1. What the
//! analysis does not cover, such as `p->x` or `while`, is a node that says what it is.

use super::tokens::Span;
pub(super) use lang_c::ast::BinaryOperator as Operator;
use omega::Int;
use std::ops::RangeInclusive;

/// A position in [`Function::symbols`].
pub(super) type Id = usize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Base {
    /// `narrow_bits` is the width of a `char` or a `short`. Wider types are taken never to overflow.
    Integer {
        is_unsigned: bool,
        narrow_bits: Option<u32>,
    },
    Boolean,
    #[default]
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Layer {
    Pointer,
    Array,
    Function,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Type {
    pub base: Base,
    /// From the outside in: `double *a[3]` is an array, then a pointer.
    pub layers: Vec<Layer>,
    pub is_const: bool,
    /// The keyword that makes its accesses special, as `volatile` does.
    pub oddity: Option<&'static str>,
}

impl Type {
    pub fn is_integer(&self) -> bool {
        self.layers.is_empty() && self.base != Base::Other && self.oddity.is_none()
    }

    pub fn is_unsigned(&self) -> bool {
        matches!(self.base, Base::Integer { is_unsigned: true, .. } | Base::Boolean)
    }

    /// The values that it holds without wrapping, if it is narrower than `int`.
    pub fn narrow_range(&self) -> Option<RangeInclusive<i64>> {
        match self.base {
            Base::Boolean => Some(0..=1),
            Base::Integer { is_unsigned: true, narrow_bits: Some(bits) } => Some(0..=(1 << bits) - 1),
            Base::Integer { narrow_bits: Some(bits), .. } => Some(-(1 << (bits - 1))..=(1 << (bits - 1)) - 1),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Storage {
    /// A local variable or a parameter.
    #[default]
    Automatic,
    Static,
    Global,
    Enumerator,
    Typedef,
}

/// Positions are those of tokens.
#[derive(Clone, Debug, Default)]
pub(super) struct Symbol {
    pub name: String,
    pub ty: Type,
    pub storage: Storage,
    /// From its declaration to the end of its scope.
    pub life: Span,
    pub is_initialised: bool,
    /// The initial value of a scalar.
    pub initialiser: Option<Expr>,
    /// Where it is assigned, apart from its initialiser, and where it is read.
    pub writes: Vec<usize>,
    pub reads: Vec<usize>,
    pub is_address_taken: bool,
    /// Whether the function points it, or a row of it, at anything but fresh memory.
    pub is_wild: bool,
}

impl Symbol {
    /// Whether a pointer could lead to it.
    pub fn is_reachable(&self) -> bool {
        !self.ty.layers.is_empty() || self.is_address_taken || self.storage != Storage::Automatic
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum ExprKind {
    Integer(Int),
    /// A value that reads nothing, and is not known as an integer.
    Literal(String),
    Name(Id),
    Negative(Box<Expr>),
    Not(Box<Expr>),
    Cast(Type, Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    Conditional(Box<[Expr; 3]>),
    /// A target, the operator of a compound assignment, and a value.
    Assign(Box<Expr>, Option<Operator>, Box<Expr>),
    /// A call that only reads its arguments.
    Pure(String, Vec<Expr>),
    Sequence(Vec<Expr>),
    Unsupported(String),
}

impl Expr {
    /// The variable and the subscripts of `a[i][j]` or `x`.
    pub fn element(&self) -> Option<(Id, Vec<&Expr>)> {
        match &self.kind {
            ExprKind::Name(id) => Some((*id, Vec::new())),
            ExprKind::Binary(Operator::Index, array, index) => {
                array.element().map(|(id, outer)| (id, [outer, vec![index]].concat()))
            }
            _ => None,
        }
    }

    pub fn children(&self) -> Vec<&Expr> {
        match &self.kind {
            ExprKind::Negative(inner) | ExprKind::Not(inner) | ExprKind::Cast(_, inner) => vec![inner],
            ExprKind::Binary(_, left, right) | ExprKind::Assign(left, _, right) => vec![left, right],
            ExprKind::Conditional(parts) => parts.iter().collect(),
            ExprKind::Pure(_, parts) | ExprKind::Sequence(parts) => parts.iter().collect(),
            _ => Vec::new(),
        }
    }

    /// This expression and all those inside it.
    pub fn all(&self) -> Vec<&Expr> {
        let (mut all, mut next) = (vec![self], 0);
        while let Some(expr) = all.get(next) {
            all.extend(expr.children());
            next += 1;
        }
        all
    }

    pub fn names(&self) -> impl Iterator<Item = Id> {
        self.all().into_iter().filter_map(|expr| if let ExprKind::Name(id) = expr.kind { Some(id) } else { None })
    }
}

#[derive(Debug)]
pub(super) struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Debug)]
pub(super) enum StmtKind {
    Block(Vec<Stmt>),
    /// Each new variable, with the expressions that its declaration evaluates.
    Declaration(Vec<(Id, Vec<Expr>)>),
    Expression(Expr),
    If(Expr, Box<Stmt>, Option<Box<Stmt>>),
    Loop(Box<Loop>),
    /// The pragma at the start of the span, the expressions in its clauses, and its statement.
    Pragma(Vec<Expr>, Box<Stmt>),
    /// A construct that a nest may not hold, and the statement in it.
    Unsupported(&'static str, Option<Box<Stmt>>),
}

/// `for (counter = start; counter test bound; counter += step)`.
#[derive(Debug)]
pub(super) struct Loop {
    pub counter: Id,
    pub start: Expr,
    pub test: Operator,
    pub bound: Expr,
    pub step: Expr,
    pub body: Stmt,
}

impl Stmt {
    /// The statement without braces around it alone.
    pub fn unbraced(&self) -> &Stmt {
        if let StmtKind::Block(items) = &self.kind
            && let [only] = &items[..]
        {
            return only.unbraced();
        }
        self
    }

    pub fn children(&self) -> Vec<&Stmt> {
        match &self.kind {
            StmtKind::Block(items) => items.iter().collect(),
            StmtKind::If(_, then, otherwise) => [then].into_iter().chain(otherwise).map(|it| &**it).collect(),
            StmtKind::Loop(it) => vec![&it.body],
            StmtKind::Pragma(_, inner) | StmtKind::Unsupported(_, Some(inner)) => vec![inner],
            _ => Vec::new(),
        }
    }
}

#[derive(Debug)]
pub(super) struct Function {
    pub symbols: Vec<Symbol>,
    pub body: Stmt,
    /// Where something may write to variables that are global or whose address is taken.
    pub effects: Vec<usize>,
    /// Where a jump may land.
    pub labels: Vec<usize>,
}

impl Function {
    /// Whether nothing in the span can change the variable.
    pub fn keeps_value(&self, id: Id, span: Span) -> bool {
        let symbol = &self.symbols[id];
        let is_exposed = (symbol.is_address_taken || symbol.storage != Storage::Automatic) && !symbol.ty.is_const;
        !(span.holds_any(&symbol.writes) || (is_exposed && span.holds_any(&self.effects)))
    }
}
