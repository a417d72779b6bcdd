//! Expressions. `sqrtf(x)` only reads `x`; any other call may do anything, and is noted as an effect.

use super::{Resolver, integer};
use crate::c::parse::source_name;
use crate::c::tokens::Span;
use crate::c::tree::{Expr, ExprKind, Id, Layer, Operator, Storage};
use lang_c::{ast, span::Node};

/// The functions of `math.h` that take no pointer, each also with `f` or `l` after it, and `abs`.
const PURE: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 expm1 fabs fdim \
    floor fma fmax fmin fmod hypot ilogb j0 j1 jn ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround nearbyint \
    nextafter nexttoward pow remainder rint round scalbln scalbn sin sinh sqrt tan tanh tgamma trunc y0 y1 yn \
    isnan isinf isinf_sign isfinite isnormal signbit fpclassify isgreater isgreaterequal isless islessequal islessgreater \
    isunordered roundeven significand drem finite scalb abs labs llabs";

/// What `INFINITY`, `HUGE_VAL`, `NAN` and `likely(x)` expand to.
const BUILT_IN: &str = "inf huge_val nan expect";

impl Resolver<'_, '_> {
    pub(super) fn expression(&mut self, node: &Node<ast::Expression>) -> Expr {
        let span = self.span(node);
        Expr { kind: self.expression_kind(&node.node, span), span }
    }

    fn boxed(&mut self, node: &Node<ast::Expression>) -> Box<Expr> {
        self.expression(node).into()
    }

    fn expression_kind(&mut self, expression: &ast::Expression, span: Span) -> ExprKind {
        use ast::Expression as E;
        match expression {
            E::Identifier(name) => match self.find(&source_name(&name.node.name), span.first) {
                Some(id) => {
                    self.symbols[id].reads.push(span.first);
                    ExprKind::Name(id)
                }
                None => ExprKind::Unsupported(format!(
                    "`{}`, which has no declaration that the parser can read",
                    source_name(&name.node.name)
                )),
            },
            E::Constant(constant) => {
                literal(&constant.node).map_or_else(|| self.spelt(span), |n| ExprKind::Integer(n.into()))
            }
            E::StringLiteral(_) | E::SizeOfTy(_) | E::SizeOfVal(_) | E::AlignOf(_) | E::OffsetOf(_) => self.spelt(span),
            E::Cast(cast) => {
                ExprKind::Cast(self.type_name(&cast.node.type_name.node), self.boxed(&cast.node.expression))
            }
            E::Comma(parts) => ExprKind::Sequence(parts.iter().map(|part| self.expression(part)).collect()),
            E::Conditional(it) => {
                let parts = [&it.node.condition, &it.node.then_expression, &it.node.else_expression];
                ExprKind::Conditional(parts.map(|part| self.expression(part)).into())
            }
            E::UnaryOperator(it) => self.unary(&it.node.operator.node, &it.node.operand, span),
            E::BinaryOperator(it) => self.binary(&it.node),
            E::Call(call) => self.call(&call.node, span),
            E::Member(member) => {
                self.expression(&member.node.expression);
                ExprKind::Unsupported("a struct member".into())
            }
            // `assert(p)` is one of these, and must not cast doubt on `p`.
            E::Statement(statement) => {
                self.statement(statement);
                ExprKind::Unsupported("a statement in an expression".into())
            }
            E::GenericSelection(_) => self.opaque("`_Generic`", span),
            E::CompoundLiteral(_) => self.opaque("a compound literal", span),
            E::VaArg(_) => self.opaque("`va_arg`", span),
        }
    }

    fn opaque(&mut self, what: &str, span: Span) -> ExprKind {
        self.distrust(span);
        ExprKind::Unsupported(what.into())
    }

    fn spelt(&self, span: Span) -> ExprKind {
        ExprKind::Literal(self.source.tokens.excerpt(span).text)
    }

    fn unary(&mut self, operator: &ast::UnaryOperator, operand: &Node<ast::Expression>, span: Span) -> ExprKind {
        use ast::UnaryOperator as U;
        let operand = self.boxed(operand);
        match operator {
            U::Plus => operand.kind,
            U::Minus => ExprKind::Negative(operand),
            U::Negate => ExprKind::Not(operand),
            U::Complement => ExprKind::Pure("~".into(), vec![*operand]),
            U::PostIncrement | U::PreIncrement => self.assign(operand, Some(Operator::Plus), integer(1, span).into()),
            U::PostDecrement | U::PreDecrement => self.assign(operand, Some(Operator::Minus), integer(1, span).into()),
            U::Indirection => ExprKind::Unsupported("a dereference with `*`".into()),
            U::Address => {
                if let Some((id, subscripts)) = operand.element() {
                    self.take_address(id, subscripts.len());
                }
                ExprKind::Unsupported("an address taken with `&`".into())
            }
        }
    }

    fn binary(
        &mut self,
        ast::BinaryOperatorExpression { operator, lhs, rhs }: &ast::BinaryOperatorExpression,
    ) -> ExprKind {
        use Operator as O;
        let (left, right) = (self.boxed(lhs), self.boxed(rhs));
        let compound = match operator.node {
            O::Assign => {
                if let Some((id, subscripts)) = left.element() {
                    self.point(id, subscripts.len(), &rhs.node);
                    let reads = &mut self.symbols[id].reads;
                    if let (Some(own), []) = (reads.iter().rposition(|at| *at == left.span.first), &subscripts[..]) {
                        reads.remove(own);
                    }
                }
                return self.assign(left, None, right);
            }
            O::AssignPlus => O::Plus,
            O::AssignMinus => O::Minus,
            O::AssignMultiply => O::Multiply,
            O::AssignDivide => O::Divide,
            O::AssignModulo => O::Modulo,
            O::AssignShiftLeft => O::ShiftLeft,
            O::AssignShiftRight => O::ShiftRight,
            O::AssignBitwiseAnd => O::BitwiseAnd,
            O::AssignBitwiseXor => O::BitwiseXor,
            O::AssignBitwiseOr => O::BitwiseOr,
            _ => return ExprKind::Binary(operator.node.clone(), left, right),
        };
        self.assign(left, Some(compound), right)
    }

    fn assign(&mut self, target: Box<Expr>, operator: Option<Operator>, value: Box<Expr>) -> ExprKind {
        match target.element() {
            Some((id, subscripts)) => {
                let symbol = &mut self.symbols[id];
                symbol.writes.push(target.span.first);
                symbol.is_wild |= operator.is_some() && subscripts.len() < symbol.ty.layers.len();
            }
            None => {
                // `*rows = p` sets a row.
                let names =
                    (target.span.first..=target.span.last).filter_map(|at| self.find(self.source.tokens.text(at), at));
                for id in names.collect::<Vec<_>>() {
                    self.symbols[id].is_wild |=
                        self.symbols[id].ty.layers.get(1..).is_some_and(|rows| rows.contains(&Layer::Pointer));
                }
                self.effects.push(target.span.first);
            }
        }
        ExprKind::Assign(target, operator, value)
    }

    /// Notes that the variable, under this many subscripts, is set to a value.
    pub(super) fn point(&mut self, id: Id, subscripts: usize, value: &ast::Expression) {
        self.symbols[id].is_wild |=
            self.symbols[id].ty.layers.get(subscripts) == Some(&Layer::Pointer) && !is_fresh(value);
    }

    fn call(&mut self, call: &ast::CallExpression, span: Span) -> ExprKind {
        let arguments = call.arguments.iter().map(|argument| self.expression(argument)).collect();
        let ast::Expression::Identifier(callee) = &call.callee.node else {
            self.expression(&call.callee);
            self.effects.push(span.first);
            return ExprKind::Unsupported("a call through a pointer".into());
        };
        let name = source_name(&callee.node.name);
        let is_variable = self
            .find(&name, span.first)
            .map(|id| &self.symbols[id])
            .is_some_and(|it| it.storage != Storage::Global || it.ty.layers.first() != Some(&Layer::Function));
        let bare = name.trim_start_matches("__builtin_");
        let mut known = PURE.split(' ').chain(BUILT_IN.split(' ').filter(|_| bare != name));
        match known.find(|known| matches!(bare.strip_prefix(known), Some("" | "f" | "l"))) {
            Some(known) if !is_variable && !self.source.outline.defines(&name, &self.source.tokens) => {
                ExprKind::Pure(known.into(), arguments)
            }
            _ => {
                self.effects.push(span.first);
                ExprKind::Unsupported(format!("a call of `{name}`"))
            }
        }
    }
}

/// Whether a pointer's value is new memory, or null.
fn is_fresh(value: &ast::Expression) -> bool {
    match value {
        ast::Expression::Cast(cast) => is_fresh(&cast.node.expression.node),
        ast::Expression::Constant(constant) => literal(&constant.node) == Some(0),
        ast::Expression::Call(call) => {
            matches!(&call.node.callee.node, ast::Expression::Identifier(it) if matches!(&it.node.name[..], "malloc" | "calloc" | "aligned_alloc"))
        }
        _ => false,
    }
}

fn literal(constant: &ast::Constant) -> Option<u128> {
    match constant {
        ast::Constant::Integer(ast::Integer { base, number, suffix }) if !suffix.imaginary => {
            let radix = match base {
                ast::IntegerBase::Decimal => 10,
                ast::IntegerBase::Octal => 8,
                ast::IntegerBase::Hexadecimal => 16,
                ast::IntegerBase::Binary => 2,
            };
            u128::from_str_radix(number, radix).ok()
        }
        ast::Constant::Character(text) if let [b'\'', letter, b'\''] = text.as_bytes() => Some((*letter).into()),
        _ => None,
    }
}
