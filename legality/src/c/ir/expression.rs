//! Expressions. `Variable`, `Deref` and `Member` stand for places, and the others for values.

use super::{Integer, RecordId, Span, Stmt, SymbolId, Type};
use omega::Int;

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub span: Span,
}

/// `-x` is `0 - x`, `!x` is `x == 0`, and `~x` is `x ^ -1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
}

impl Operator {
    pub fn is_comparison(self) -> bool {
        use Operator::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
        matches!(self, Less | LessOrEqual | Greater | GreaterOrEqual | Equal | NotEqual)
    }

    /// The result in a type, or `None` where C gives none.
    pub fn apply(self, left: &Int, right: &Int, ty: Integer) -> Option<Int> {
        let bits = |combine: fn(i128, i128) -> i128| Some(Int::from(combine(left.to_i128()?, right.to_i128()?)));
        let power = || {
            let bits = u32::try_from(right.to_i64()?).ok().filter(|bits| *bits < ty.bits)?;
            Some(Integer::new(bits, false).modulus())
        };
        let quotient = || Some(left.abs().div_floor(&right.abs())? * i64::from(left.signum() * right.signum()));
        let truth = |holds: bool| Int::from(i64::from(holds));
        Some(ty.wrap(&match self {
            Operator::Add => left + right,
            Operator::Subtract => left - right,
            Operator::Multiply => left * right,
            Operator::Divide => quotient()?,
            Operator::Remainder => left - quotient()? * right,
            Operator::ShiftLeft => left * power()?,
            Operator::ShiftRight => left.div_floor(&power()?)?,
            Operator::BitAnd => bits(|a, b| a & b)?,
            Operator::BitOr => bits(|a, b| a | b)?,
            Operator::BitXor => bits(|a, b| a ^ b)?,
            Operator::Less => truth(left < right),
            Operator::LessOrEqual => truth(left <= right),
            Operator::Greater => truth(left > right),
            Operator::GreaterOrEqual => truth(left >= right),
            Operator::Equal => truth(left == right),
            Operator::NotEqual => truth(left != right),
        }))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    pub record: RecordId,
    pub field: usize,
}

/// Code that is not modelled. It may do anything to globals, to memory, and to the variables that it names.
#[derive(Clone, Debug, PartialEq)]
pub struct Unknown {
    pub what: String,
    pub named: Vec<SymbolId>,
    /// Whether it may also hold a label, or jump.
    pub may_jump: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Integer(Int),
    /// A constant whose value is not followed, by its spelling: `0.5`, or the size of a struct.
    Literal(String),
    /// The address of a string literal or of a function.
    Fixed(Option<SymbolId>),
    Variable(SymbolId),
    Deref(Box<Expr>),
    Member(Box<Expr>, Member),
    Load(Box<Expr>),
    Address(Box<Expr>),
    /// The address of an array's first element.
    Decay(Box<Expr>),
    /// To the type of this node.
    Convert(Box<Expr>),
    /// The operands have been converted as the operator asks.
    Binary(Operator, Box<[Expr; 2]>),
    /// A pointer, moved by a number of elements: forwards or, if the flag is set, backwards.
    Offset(Box<[Expr; 2]>, bool),
    And(Box<[Expr; 2]>),
    Or(Box<[Expr; 2]>),
    Conditional(Box<[Expr; 3]>),
    Sequence(Vec<Expr>),
    Assign {
        target: Box<Expr>,
        value: Box<Expr>,
        /// Whether its result is the old value, as with `i++`.
        is_postfix: bool,
    },
    /// In the value of a compound assignment, what the target held.
    Old,
    /// A function's address, then the arguments.
    Call(Box<Expr>, Vec<Expr>),
    /// Statements, then a value or a place.
    After(Vec<Stmt>, Box<Expr>),
    Unknown(Unknown),
}

impl Expr {
    pub fn is_place(&self) -> bool {
        matches!(self.kind, ExprKind::Variable(_) | ExprKind::Deref(_) | ExprKind::Member(..))
    }

    /// Its operands, in the order of the source.
    pub fn children(&self) -> Vec<&Expr> {
        use ExprKind as E;
        match &self.kind {
            E::Integer(_) | E::Literal(_) | E::Fixed(_) | E::Variable(_) | E::Old | E::Unknown(_) => Vec::new(),
            E::Deref(only)
            | E::Member(only, _)
            | E::Load(only)
            | E::Address(only)
            | E::Decay(only)
            | E::Convert(only)
            | E::After(_, only) => vec![only],
            E::Binary(_, pair) | E::Offset(pair, _) | E::And(pair) | E::Or(pair) => pair.iter().collect(),
            E::Conditional(parts) => parts.iter().collect(),
            E::Sequence(parts) => parts.iter().collect(),
            E::Assign { target, value, .. } => vec![target, value],
            E::Call(callee, arguments) => [&**callee].into_iter().chain(arguments).collect(),
        }
    }

    /// The expression under any conversions.
    pub fn unconverted(&self) -> &Expr {
        if let ExprKind::Convert(inner) = &self.kind { inner.unconverted() } else { self }
    }

    /// The variable that this place is, or that this value is loaded from.
    pub fn variable(&self) -> Option<SymbolId> {
        if let ExprKind::Load(place) = &self.kind {
            return place.variable();
        }
        if let ExprKind::Variable(symbol) = self.kind { Some(symbol) } else { None }
    }

    /// The function that a call names.
    pub fn function(&self) -> Option<SymbolId> {
        if let ExprKind::Fixed(function) = self.kind { function } else { None }
    }

    /// Its value, if it is an integer constant that reads nothing.
    pub fn constant(&self) -> Option<Int> {
        if let ExprKind::Integer(value) = &self.kind { Some(value.clone()) } else { None }
    }
}
