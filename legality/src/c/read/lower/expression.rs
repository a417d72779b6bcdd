//! Expressions. `p->x` is a member of `*p`, and `sizeof` evaluates its operand if that has a variable length.

use super::Lowering;
use crate::c::ir::{Expr, ExprKind, Float, Integer, Length, Member, Operator, RecordId, Span, Stmt, StmtKind, Storage};
use crate::c::ir::{Reach, Type, TypeKind};
use crate::c::read::parse::source_name;
use lang_c::{ast, span::Node};
use omega::Int;

/// Built-in functions that do not evaluate all their operands.
const LAZY: [&str; 5] = ["choose_expr", "constant_p", "object_size", "dynamic_object_size", "classify_type"];

impl Lowering<'_, '_> {
    /// An expression where a value is wanted.
    pub(super) fn value(&mut self, node: &Node<ast::Expression>) -> Expr {
        let expr = self.expression(node);
        self.load(expr)
    }

    /// A place or a value.
    pub(super) fn expression(&mut self, node: &Node<ast::Expression>) -> Expr {
        let (span, outer) = (self.span(node), std::mem::take(&mut self.lengths));
        let expr = self.bare(&node.node, span);
        let before = std::mem::replace(&mut self.lengths, outer);
        after(before, Expr { span, ..expr })
    }

    pub(super) fn unmodelled(&self, what: &str, span: Span) -> Expr {
        let ty = TypeKind::Unknown("the result of something that is not modelled").into();
        Expr { kind: ExprKind::Unknown(self.unknown(what, span)), ty, span }
    }

    fn bare(&mut self, expression: &ast::Expression, span: Span) -> Expr {
        use ast::Expression as E;
        let size = Type::from(self.target.size());
        match expression {
            E::Identifier(name) => self.name(&source_name(&name.node.name), span),
            E::Constant(constant) => self.constant(&constant.node, span),
            E::StringLiteral(_) => self.text(span),
            E::Member(member) => self.member(&member.node, span),
            E::Call(call) => self.call(&call.node, span),
            E::CompoundLiteral(literal) => {
                let ty = self.type_name(&literal.node.type_name);
                let id = self.hidden("a compound literal".into(), span.first, ty, Storage::Automatic);
                let initial = self.list(&literal.node.initializer_list, id);
                self.lengths.push(Stmt { kind: StmtKind::Declare(id, Some(initial)), span });
                Expr { kind: ExprKind::Variable(id), ty: self.unit.symbols[id].ty.clone(), span }
            }
            E::SizeOfTy(operand) => {
                let ty = self.type_name(&operand.node.0);
                self.size_of(&ty, span)
            }
            E::SizeOfVal(operand) => {
                let operand = self.expression(&operand.node.0);
                self.evaluate_if_variable(&operand);
                let is_text = matches!(operand.kind, ExprKind::Fixed(_));
                self.size_of(&if is_text { TypeKind::Void.into() } else { operand.ty }, span)
            }
            E::AlignOf(operand) => {
                self.type_name(&operand.node.0);
                self.lengths.clear();
                self.measure(span)
            }
            E::OffsetOf(of) if of.node.designator.node.members.is_empty() => {
                let member = source_name(&of.node.designator.node.base.node.name);
                match self.type_name(&of.node.type_name).kind {
                    TypeKind::Record(id) => literal(format!("offset of {member} in record {id}"), size, span),
                    _ => self.measure(span),
                }
            }
            E::OffsetOf(_) => self.unmodelled("`offsetof` of a part of a member", span),
            E::UnaryOperator(it) => self.unary(&it.node.operator.node, &it.node.operand, span),
            E::BinaryOperator(it) => self.binary(&it.node, span),
            E::Cast(cast) => {
                let (ty, operand) = (self.type_name(&cast.node.type_name), self.value(&cast.node.expression));
                self.convert(Expr { span, ..operand }, &ty)
            }
            E::Conditional(it) => {
                let parts = [&it.node.condition, &it.node.then_expression, &it.node.else_expression];
                let parts = parts.map(|part| self.value(part));
                self.conditional(parts, span)
            }
            E::Comma(parts) => {
                let parts: Vec<Expr> = parts.iter().map(|part| self.value(part)).collect();
                Expr { ty: parts.last().map_or(size, |last| last.ty.clone()), kind: ExprKind::Sequence(parts), span }
            }
            E::Statement(statement) => {
                let mut items = match self.statement(statement).kind {
                    StmtKind::Block(items) => items,
                    kind => vec![Stmt { kind, span }],
                };
                match items.pop_if(|last| matches!(last.kind, StmtKind::Expression(_))) {
                    Some(Stmt { kind: StmtKind::Expression(result), .. }) => after(items, result),
                    _ => after(items, literal("void".into(), TypeKind::Void.into(), span)),
                }
            }
            E::GenericSelection(_) => self.unmodelled("`_Generic`", span),
            E::VaArg(_) => self.unmodelled("`va_arg`", span),
        }
    }

    /// `sizeof` and `typeof` run their operand only if its type depends on a variable.
    pub(super) fn evaluate_if_variable(&mut self, operand: &Expr) {
        if operand.ty.is_variable_length() || operand.ty.pointee().is_some_and(Type::is_variable_length) {
            let mut evaluated = self.load(operand.clone());
            if !operand.ty.is_variable_length() {
                // Only `typeof` evaluates a pointer, so it is not known here whether the effects happen.
                let has_effect = |it: &Expr| matches!(it.kind, ExprKind::Assign { .. } | ExprKind::Call(..));
                if !crate::c::ir::Node::Expr(operand).expressions().any(has_effect) {
                    return;
                }
                evaluated = self.unmodelled("a side effect in `sizeof` or `typeof`", operand.span);
            }
            self.lengths.push(Stmt { span: operand.span, kind: StmtKind::Expression(evaluated) });
        }
    }

    fn text(&self, span: Span) -> Expr {
        Expr { kind: ExprKind::Fixed(None), ty: Type::from(self.target.char).qualified(true, None).pointer(), span }
    }

    fn size_of(&self, ty: &Type, span: Span) -> Expr {
        let size = Type::from(self.target.size());
        let bytes = |bytes: Int| Expr { kind: ExprKind::Integer(bytes), ty: size.clone(), span };
        match &ty.kind {
            TypeKind::Integer(integer) => bytes(integer.bits.div_ceil(8).into()),
            TypeKind::Float(Float::Bytes(count)) => bytes((*count).into()),
            TypeKind::Pointer(_) => bytes((self.target.pointer_bits / 8).into()),
            TypeKind::Array(element, Length::Known(length)) => {
                self.arithmetic(Operator::Multiply, bytes(length.clone()), self.size_of(element, span), span)
            }
            TypeKind::Array(element, Length::Variable(length)) => {
                let length =
                    Expr { kind: ExprKind::Variable(*length), ty: self.unit.symbols[*length].ty.clone(), span };
                self.arithmetic(Operator::Multiply, self.load(length), self.size_of(element, span), span)
            }
            TypeKind::Record(id) => literal(format!("sizeof record {id}"), size, span),
            TypeKind::Float(Float::Other(name)) => literal(format!("sizeof {name}"), size, span),
            TypeKind::Void | TypeKind::Array(_, Length::Unknown) | TypeKind::Function(_) | TypeKind::Unknown(_) => {
                self.measure(span)
            }
        }
    }

    /// A size, an alignment or an offset that is not known. The same words may mean another elsewhere, so each is its own.
    fn measure(&self, span: Span) -> Expr {
        self.measures.update(|count| count + 1);
        literal(format!("measure {}", self.measures.get()), self.target.size().into(), span)
    }

    fn name(&mut self, name: &str, span: Span) -> Expr {
        let Some(id) = self.find(name) else {
            return match name {
                "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__" => self.text(span),
                _ => self.unmodelled(&format!("`{name}`, which has no declaration that the parser can read,"), span),
            };
        };
        let ty = self.unit.symbols[id].ty.clone();
        match &self.unit.symbols[id].storage {
            Storage::Enumerator(Some(value)) => Expr { kind: ExprKind::Integer(value.clone()), ty, span },
            Storage::Enumerator(None) | Storage::Typedef => self.unmodelled(&format!("the value of `{name}`"), span),
            Storage::Function { .. } => Expr { kind: ExprKind::Fixed(Some(id)), ty: ty.pointer(), span },
            Storage::Automatic | Storage::Length | Storage::Static | Storage::Global { .. } => {
                Expr { kind: ExprKind::Variable(id), ty, span }
            }
        }
    }

    fn constant(&self, constant: &ast::Constant, span: Span) -> Expr {
        let int = self.target.int;
        let known = |value: Int, ty: Integer| Expr { kind: ExprKind::Integer(value), ty: ty.into(), span };
        match constant {
            ast::Constant::Integer(integer) if integer.suffix.imaginary => {
                literal(format!("{integer:?}"), TypeKind::Float(Float::Other("imaginary".into())).into(), span)
            }
            ast::Constant::Integer(ast::Integer { base, number, suffix }) => {
                let radix = match base {
                    ast::IntegerBase::Decimal => 10,
                    ast::IntegerBase::Octal => 8,
                    ast::IntegerBase::Hexadecimal => 16,
                    ast::IntegerBase::Binary => 2,
                };
                // The first type that holds it, of those that its suffix and its base allow.
                let widths = [int.bits, self.target.long_bits, 64].into_iter().skip(suffix.size as usize);
                let mut types = widths.flat_map(|bits| [true, false].map(|is_signed| Integer::new(bits, is_signed)));
                let is_allowed =
                    |ty: &Integer| if ty.is_signed { !suffix.unsigned } else { suffix.unsigned || radix != 10 };
                let value = u64::from_str_radix(number, radix).ok().map(Int::from);
                let fitting =
                    value.and_then(|value| Some((types.find(|ty| is_allowed(ty) && value <= ty.greatest())?, value)));
                fitting.map_or_else(|| self.unmodelled("an integer this large", span), |(ty, value)| known(value, ty))
            }
            ast::Constant::Float(float) => {
                let bytes = match float.suffix.format {
                    ast::FloatFormat::Float => Some(4),
                    ast::FloatFormat::Double => Some(8),
                    ast::FloatFormat::LongDouble | ast::FloatFormat::TS18661Format(_) => None,
                };
                let other = Float::Other(format!("{:?}", float.suffix));
                let ty = bytes.filter(|_| !float.suffix.imaginary).map_or(other, Float::Bytes);
                literal(format!("{:?} {} {ty:?}", float.base, float.number), TypeKind::Float(ty).into(), span)
            }
            ast::Constant::Character(text) => match text.as_bytes() {
                [b'\'', letter, b'\''] => known(i64::from(*letter).into(), int),
                br"'\0'" => known(Int::ZERO, int),
                _ => literal(text.clone(), int.into(), span),
            },
        }
    }

    fn member(&mut self, member: &ast::MemberExpression, span: Span) -> Expr {
        let mut place = self.expression(&member.expression);
        if member.operator.node == ast::MemberOperator::Indirect {
            place = self.deref(self.load(place), span);
        }
        let (name, mut path) = (source_name(&member.identifier.node.name), Vec::new());
        if !(is_place(&place) && matches!(place.ty.kind, TypeKind::Record(id) if self.search(id, &name, &mut path))) {
            return self.unmodelled(&format!("the member `{name}` of something that is not followed"), span);
        }
        path.into_iter().fold(place, |place, member| {
            let ty = self.unit.records[member.record].fields[member.field].ty.clone();
            Expr {
                ty: ty.qualified(place.ty.is_const, place.ty.special),
                kind: ExprKind::Member(place.into(), member),
                span,
            }
        })
    }

    /// Finds a member, through any anonymous ones.
    fn search(&self, record: RecordId, name: &str, path: &mut Vec<Member>) -> bool {
        self.unit.records[record].fields.iter().enumerate().any(|(field, it)| {
            path.push(Member { record, field });
            let is_found = match (&it.name, &it.ty.kind) {
                (None, TypeKind::Record(inner)) => self.search(*inner, name, path),
                (own, _) => own.as_deref() == Some(name),
            };
            path.truncate(path.len() - usize::from(!is_found));
            is_found
        })
    }

    fn call(&mut self, call: &ast::CallExpression, span: Span) -> Expr {
        if let ast::Expression::Identifier(name) = &call.callee.node
            && let name = source_name(&name.node.name)
            && self.find(&name).is_none()
        {
            // A built-in function, or one whose declaration is missing or unreadable.
            let is_defined = self.outline.defines(self.tokens.text(span.first), self.tokens);
            let ty = TypeKind::Function(Type::from(TypeKind::Unknown("the result of an undeclared function")).into());
            let (never_returns, reach, is_internal, is_replaceable) = (false, Reach::Anything, false, true);
            let storage = Storage::Function { is_defined, never_returns, reach, is_internal, is_replaceable };
            self.add(name, span.first, ty.into(), storage);
        }
        let callee = self.value(&call.callee);
        let arguments: Vec<Expr> = call.arguments.iter().map(|argument| self.value(argument)).collect();
        let Some(TypeKind::Function(result)) = callee.ty.pointee().map(|function| &function.kind) else {
            return self.unmodelled("a call of something that is not known to be a function", span);
        };
        let name = callee.function().map_or("", |id| &self.unit.symbols[id].name);
        let ty = match (name, &result.kind, &arguments[..]) {
            ("__builtin_expect", _, [value, hint]) if hint.constant().is_some() => {
                return self.convert(value.clone(), &Integer::new(self.target.long_bits, true).into());
            }
            ("__builtin_assume", _, [fact]) => {
                let fact = Stmt { kind: StmtKind::Assume(fact.clone()), span };
                return after(vec![fact], literal("void".into(), TypeKind::Void.into(), span));
            }
            _ if name.strip_prefix("__builtin_").is_some_and(|name| LAZY.contains(&name)) => {
                return self.unmodelled(&format!("`{name}`"), span);
            }
            _ => (**result).clone(),
        };
        Expr { kind: ExprKind::Call(callee.into(), arguments), ty, span }
    }
}

/// A constant whose value is not known. Those of one name are equal, so it cannot come from the span, which a clause's parts share.
fn literal(name: String, ty: Type, span: Span) -> Expr {
    Expr { kind: ExprKind::Literal(name), ty, span }
}

fn after(before: Vec<Stmt>, expr: Expr) -> Expr {
    if before.is_empty() {
        return expr;
    }
    Expr { ty: expr.ty.clone(), span: expr.span, kind: ExprKind::After(before, expr.into()) }
}

pub(super) fn is_place(expr: &Expr) -> bool {
    if let ExprKind::After(_, inner) = &expr.kind { is_place(inner) } else { expr.is_place() }
}
