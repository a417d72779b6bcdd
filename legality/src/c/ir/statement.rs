//! Statements. `for`, `while` and `do` are one kind of loop.

use super::{Directive, Expr, ExprKind, Span, SymbolId, Unknown};

#[derive(Clone, Debug, PartialEq)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Initialiser {
    Value(Expr),
    /// The values in braces. All that they leave out is zero.
    List(Vec<Expr>),
}

impl Initialiser {
    pub fn values(&self) -> &[Expr] {
        match self {
            Initialiser::Value(value) => std::slice::from_ref(value),
            Initialiser::List(values) => values,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    pub start: Option<Stmt>,
    pub test: Option<Expr>,
    pub step: Option<Expr>,
    pub body: Stmt,
    /// Whether the body runs before the first test.
    pub is_do: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Label {
    Named(String),
    /// The least and the greatest value.
    Case(Box<[Expr; 2]>),
    Default,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StmtKind {
    Block(Vec<Stmt>),
    Declare(SymbolId, Option<Initialiser>),
    Expression(Expr),
    If(Expr, Box<[Stmt; 2]>),
    Loop(Box<Loop>),
    Switch(Expr, Box<Stmt>),
    Label(Label),
    Goto(String),
    Break,
    Continue,
    Return(Option<Expr>),
    /// `__builtin_assume`, whose condition holds and is not run.
    Assume(Expr),
    /// A directive that governs no statement has an empty one.
    Directive(Box<Directive>, Box<Stmt>),
    Unknown(Unknown),
}

#[derive(Clone, Copy)]
pub enum Node<'a> {
    Stmt(&'a Stmt),
    Expr(&'a Expr),
}

impl Stmt {
    pub fn empty(span: Span) -> Stmt {
        Stmt { kind: StmtKind::Block(Vec::new()), span }
    }

    /// The statement without braces around it alone.
    pub fn unbraced(&self) -> &Stmt {
        match &self.kind {
            StmtKind::Block(items) if let [only] = &items[..] => only.unbraced(),
            _ => self,
        }
    }
}

impl<'a> Node<'a> {
    fn children(self) -> Vec<Node<'a>> {
        let stmt = match self {
            Node::Stmt(stmt) => stmt,
            Node::Expr(expr) => {
                let before = if let ExprKind::After(before, _) = &expr.kind { &before[..] } else { &[] };
                return before.iter().map(Node::Stmt).chain(expr.children().into_iter().map(Node::Expr)).collect();
            }
        };
        match &stmt.kind {
            StmtKind::Block(items) => items.iter().map(Node::Stmt).collect(),
            StmtKind::Declare(_, initial) => initial.iter().flat_map(Initialiser::values).map(Node::Expr).collect(),
            StmtKind::Expression(expr) | StmtKind::Return(Some(expr)) | StmtKind::Assume(expr) => {
                vec![Node::Expr(expr)]
            }
            StmtKind::If(test, arms) => vec![Node::Expr(test), Node::Stmt(&arms[0]), Node::Stmt(&arms[1])],
            StmtKind::Loop(it) => {
                let head = it.start.iter().map(Node::Stmt).chain(it.test.iter().map(Node::Expr));
                head.chain([Node::Stmt(&it.body)]).chain(it.step.iter().map(Node::Expr)).collect()
            }
            StmtKind::Switch(value, body) => vec![Node::Expr(value), Node::Stmt(body)],
            StmtKind::Directive(directive, body) => {
                directive.expressions().into_iter().map(Node::Expr).chain([Node::Stmt(body)]).collect()
            }
            StmtKind::Label(_)
            | StmtKind::Goto(_)
            | StmtKind::Break
            | StmtKind::Continue
            | StmtKind::Return(None)
            | StmtKind::Unknown(_) => Vec::new(),
        }
    }

    /// This node and all those inside it, in the order of the source.
    pub fn all(self) -> impl Iterator<Item = Node<'a>> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.children().into_iter().rev());
            Some(next)
        })
    }

    pub fn expressions(self) -> impl Iterator<Item = &'a Expr> {
        self.all().filter_map(|node| if let Node::Expr(expr) = node { Some(expr) } else { None })
    }

    pub fn statements(self) -> impl Iterator<Item = &'a Stmt> {
        self.all().filter_map(|node| if let Node::Stmt(stmt) = node { Some(stmt) } else { None })
    }
}
