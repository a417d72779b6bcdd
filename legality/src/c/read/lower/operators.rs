//! Operators, and the conversions that C puts around them. Constants fold in their own types.
//!
//! With `unsigned char c;`, `c += 1` loads `c`, converts it to `int`, adds, and converts the sum back.

use super::{Lowering, expression::is_place};
use crate::c::ir::{Expr, ExprKind, Integer, Operator, Span, Type, TypeKind};
use lang_c::{ast, span::Node};

fn integer(value: i64, ty: Integer, span: Span) -> Expr {
    Expr { kind: ExprKind::Integer(ty.wrap(&value.into())), ty: ty.into(), span }
}

impl Lowering<'_, '_> {
    /// The value of a place. A value stays as it is.
    pub(super) fn load(&self, expr: Expr) -> Expr {
        let span = expr.span;
        match &expr.ty.kind {
            _ if !is_place(&expr) => expr,
            TypeKind::Array(element, _) => {
                Expr { ty: TypeKind::Pointer(element.clone()).into(), kind: ExprKind::Decay(expr.into()), span }
            }
            TypeKind::Function(_) => Expr { ty: expr.ty.clone().pointer(), kind: ExprKind::Address(expr.into()), span },
            kind => Expr { ty: kind.clone().into(), kind: ExprKind::Load(expr.into()), span },
        }
    }

    pub(super) fn convert(&self, value: Expr, to: &Type) -> Expr {
        let (ty, span) = (Type::from(to.kind.clone()), value.span);
        match (value.constant(), ty.integer()) {
            _ if value.ty.kind == ty.kind => value,
            (Some(constant), Some(integer)) => Expr { kind: ExprKind::Integer(integer.wrap(&constant)), ty, span },
            _ => Expr { kind: ExprKind::Convert(value.into()), ty, span },
        }
    }

    pub(super) fn deref(&self, pointer: Expr, span: Span) -> Expr {
        let ty = pointer
            .ty
            .pointee()
            .cloned()
            .unwrap_or(TypeKind::Unknown("reached through what is no known pointer").into());
        Expr { kind: ExprKind::Deref(pointer.into()), ty, span }
    }

    fn promoted(&self, ty: &Type) -> Type {
        if ty.integer().is_some_and(|it| it.bits < self.target.int.bits) { self.target.int.into() } else { ty.clone() }
    }

    /// The type that the usual arithmetic conversions give.
    fn common(&self, left: &Type, right: &Type) -> Type {
        match (self.promoted(left).kind, self.promoted(right).kind) {
            (TypeKind::Integer(a), TypeKind::Integer(b)) if a.bits == b.bits => {
                Integer { is_signed: a.is_signed && b.is_signed, ..a }.into()
            }
            (TypeKind::Integer(a), TypeKind::Integer(b)) => if a.bits > b.bits { a } else { b }.into(),
            (TypeKind::Float(a), TypeKind::Float(b)) => TypeKind::Float(a.max(b)).into(),
            (float @ TypeKind::Float(_), TypeKind::Integer(_)) | (TypeKind::Integer(_), float @ TypeKind::Float(_)) => {
                float.into()
            }
            _ => TypeKind::Unknown("computed from something that is not modelled").into(),
        }
    }

    /// An operator on two values.
    pub(super) fn arithmetic(&self, operator: Operator, left: Expr, right: Expr, span: Span) -> Expr {
        use Operator::{Add, ShiftLeft, ShiftRight, Subtract};
        let pointers = [&left, &right].map(|operand| operand.ty.pointee().is_some());
        let (ty, operands): (Type, _) = match (operator, pointers) {
            (Add | Subtract, [true, false]) | (Add, [false, true]) => {
                let pair = if pointers[0] { [left, right] } else { [right, left] };
                return Expr {
                    ty: pair[0].ty.clone(),
                    kind: ExprKind::Offset(pair.into(), operator == Subtract),
                    span,
                };
            }
            (_, [true, _] | [_, true]) => (Integer { is_signed: true, ..self.target.size() }.into(), [left, right]),
            (ShiftLeft | ShiftRight, _) => {
                let ty = self.promoted(&left.ty);
                (ty.clone(), [self.convert(left, &ty), right])
            }
            _ => {
                let ty = self.common(&left.ty, &right.ty);
                (ty.clone(), [left, right].map(|operand| self.convert(operand, &ty)))
            }
        };
        let ty = if operator.is_comparison() { self.target.int.into() } else { ty };
        let folded = || operator.apply(&operands[0].constant()?, &operands[1].constant()?, ty.integer()?);
        Expr { kind: folded().map_or_else(|| ExprKind::Binary(operator, operands.into()), ExprKind::Integer), ty, span }
    }

    pub(super) fn conditional(&self, [test, then, otherwise]: [Expr; 3], span: Span) -> Expr {
        let is_void = |it: &Expr| it.ty.pointee().is_some_and(|pointee| pointee.kind == TypeKind::Void);
        let is_null = |it: &Expr| it.unconverted().constant().is_some();
        let ty = match [&then, &otherwise].map(|arm| arm.ty.pointee().is_some() && !is_null(arm)) {
            _ if then.ty.is_arithmetic() && otherwise.ty.is_arithmetic() => self.common(&then.ty, &otherwise.ty),
            [true, true] if is_void(&otherwise) => otherwise.ty.clone(),
            [false, true] => otherwise.ty.clone(),
            [false, false] if matches!(otherwise.ty.kind, TypeKind::Unknown(_)) => otherwise.ty.clone(),
            _ => then.ty.clone(),
        };
        let [then, otherwise] = [then, otherwise].map(|arm| self.convert(arm, &ty));
        match test.constant() {
            Some(test) if then.constant().and(otherwise.constant()).is_some() => {
                if test.is_zero() {
                    otherwise
                } else {
                    then
                }
            }
            _ => Expr { kind: ExprKind::Conditional([test, then, otherwise].into()), ty, span },
        }
    }

    fn assign(&self, target: Expr, operator: Option<Operator>, value: Expr, is_postfix: bool, span: Span) -> Expr {
        if !is_place(&target) {
            return self.unmodelled("an assignment to something that is not followed", span);
        }
        let ty = Type::from(target.ty.kind.clone());
        let old = Expr { kind: ExprKind::Old, ty: ty.clone(), span: target.span };
        let value = match operator {
            Some(operator) => self.arithmetic(operator, old, value, span),
            None => value,
        };
        let kind = ExprKind::Assign { target: target.into(), value: self.convert(value, &ty).into(), is_postfix };
        Expr { kind, ty, span }
    }

    pub(super) fn unary(&mut self, operator: &ast::UnaryOperator, operand: &Node<ast::Expression>, span: Span) -> Expr {
        use ast::UnaryOperator as U;
        let (operand, int) = (self.expression(operand), self.target.int);
        let step = |operand, operator, is_postfix| {
            self.assign(operand, Some(operator), integer(1, int, span), is_postfix, span)
        };
        match operator {
            U::PostIncrement => step(operand, Operator::Add, true),
            U::PostDecrement => step(operand, Operator::Subtract, true),
            U::PreIncrement => step(operand, Operator::Add, false),
            U::PreDecrement => step(operand, Operator::Subtract, false),
            U::Address if is_place(&operand) => {
                Expr { ty: operand.ty.clone().pointer(), kind: ExprKind::Address(operand.into()), span }
            }
            U::Address if operand.function().is_some() => operand,
            U::Address => self.unmodelled("the address of something that is not followed", span),
            U::Indirection => self.deref(self.load(operand), span),
            U::Plus => {
                let operand = self.load(operand);
                let ty = self.promoted(&operand.ty);
                self.convert(operand, &ty)
            }
            U::Minus => self.arithmetic(Operator::Subtract, integer(0, int, span), self.load(operand), span),
            U::Complement => self.arithmetic(Operator::BitXor, self.load(operand), integer(-1, int, span), span),
            U::Negate => self.arithmetic(Operator::Equal, self.load(operand), integer(0, int, span), span),
        }
    }

    pub(super) fn binary(&mut self, it: &ast::BinaryOperatorExpression, span: Span) -> Expr {
        use {Operator as O, ast::BinaryOperator as B};
        let (left, right) = (self.expression(&it.lhs), self.value(&it.rhs));
        let (operator, is_assignment) = match it.operator.node {
            B::Index => return self.deref(self.arithmetic(O::Add, self.load(left), right, span), span),
            B::Assign => return self.assign(left, None, right, false, span),
            B::LogicalAnd => return self.logical(true, [self.load(left), right], span),
            B::LogicalOr => return self.logical(false, [self.load(left), right], span),
            B::Multiply => (O::Multiply, false),
            B::Divide => (O::Divide, false),
            B::Modulo => (O::Remainder, false),
            B::Plus => (O::Add, false),
            B::Minus => (O::Subtract, false),
            B::ShiftLeft => (O::ShiftLeft, false),
            B::ShiftRight => (O::ShiftRight, false),
            B::Less => (O::Less, false),
            B::Greater => (O::Greater, false),
            B::LessOrEqual => (O::LessOrEqual, false),
            B::GreaterOrEqual => (O::GreaterOrEqual, false),
            B::Equals => (O::Equal, false),
            B::NotEquals => (O::NotEqual, false),
            B::BitwiseAnd => (O::BitAnd, false),
            B::BitwiseXor => (O::BitXor, false),
            B::BitwiseOr => (O::BitOr, false),
            B::AssignMultiply => (O::Multiply, true),
            B::AssignDivide => (O::Divide, true),
            B::AssignModulo => (O::Remainder, true),
            B::AssignPlus => (O::Add, true),
            B::AssignMinus => (O::Subtract, true),
            B::AssignShiftLeft => (O::ShiftLeft, true),
            B::AssignShiftRight => (O::ShiftRight, true),
            B::AssignBitwiseAnd => (O::BitAnd, true),
            B::AssignBitwiseXor => (O::BitXor, true),
            B::AssignBitwiseOr => (O::BitOr, true),
        };
        match is_assignment {
            true => self.assign(left, Some(operator), right, false, span),
            false => self.arithmetic(operator, self.load(left), right, span),
        }
    }

    fn logical(&self, is_and: bool, operands: [Expr; 2], span: Span) -> Expr {
        let int = self.target.int;
        match operands.each_ref().map(|operand| operand.constant().map(|value| !value.is_zero())) {
            [Some(left), Some(right)] => {
                integer(i64::from(if is_and { left && right } else { left || right }), int, span)
            }
            _ => {
                Expr { kind: if is_and { ExprKind::And } else { ExprKind::Or }(operands.into()), ty: int.into(), span }
            }
        }
    }
}
