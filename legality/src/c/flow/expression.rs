//! The values and the places of expressions.
//!
//! `&a[i].x + 0` is a pointer with the path `[i].x`, and `i < n ? i : 0` is a term with a choice. What is not followed, such
//! as a product of floats, gets a variable.

use super::Walk;
use super::accesses::{operands, route};
use super::arithmetic::relation;
use super::memory::{Extent, Key, Pointer, Shape, Step};
use super::state::{Change, Number, Truth, Value, union};
use super::trace::Equality;
use super::variables::Role;
use crate::c::ir::{Expr, ExprKind, Integer, Length, Member, Operator, Span, Type, TypeKind, Unknown};
use omega::Term;
use std::rc::Rc;

impl<'u> Walk<'u, '_> {
    /// Code that may do anything to what it can reach.
    pub(super) fn wild(&mut self, span: Span, cause: String, role: Role) {
        self.snag(span, cause, true);
        self.forget(&[Change::Exposed].into_iter().collect(), role, self.here());
    }

    pub(super) fn unmodelled(&mut self, unknown: &Unknown, span: Span) {
        if unknown.may_jump {
            self.refuse(span, format!("{} may hold a jump or a label", unknown.what));
        }
        self.wild(span, format!("{} is not modelled", unknown.what), Role::Opaque);
    }

    /// A value that is not followed, of an expression's type.
    pub(super) fn result(&mut self, expr: &Expr, role: Role) -> Value {
        let origins = if expr.ty.pointee().is_some() { self.file.aliases.origins(expr) } else { Vec::new() };
        let key = Key::Result(expr.span.first, expr.span.last);
        self.unknown(&self.file.text.quote(expr.span), &expr.ty, role, self.here(), (key, origins))
    }

    pub(super) fn pointer(&mut self, expr: &'u Expr) -> Rc<Pointer> {
        let value = self.value(expr);
        self.as_pointer(value, expr)
    }

    fn as_pointer(&mut self, value: Value, expr: &Expr) -> Rc<Pointer> {
        if let Value::Pointer(pointer) = value {
            return pointer;
        }
        let (name, origins) = (self.file.text.quote(expr.span), self.file.aliases.origins(expr));
        let base = self.trace.memory.base(Key::Result(expr.span.first, expr.span.last), &name, origins, None);
        let version = self.trace.variables.add(name, Role::Opaque, self.here(), None);
        Pointer::whole(base, version, Shape::none()).anywhere().into()
    }

    pub(super) fn number(&mut self, expr: &'u Expr) -> Number {
        let value = self.value(expr);
        self.as_number(value, expr.span)
    }

    pub(super) fn as_number(&mut self, value: Value, span: Span) -> Number {
        match value {
            Value::Number(number) => number,
            Value::Pointer(pointer) if pointer.is_vague() => {
                self.trace.variables.add(String::new(), Role::Opaque, self.here(), None).into()
            }
            Value::Pointer(pointer) => {
                let address = self.opaque(route("address", &pointer), &operands(&pointer), None, span);
                Number { needs: pointer.needs.clone(), ..address }
            }
        }
    }

    pub(super) fn truth(&mut self, expr: &'u Expr) -> Truth {
        match &expr.kind {
            ExprKind::Binary(operator, pair) if operator.is_comparison() => {
                let values = pair.each_ref().map(|operand| self.value(operand));
                if let Some(Number { term, needs }) = distance(&values) {
                    return Truth { formula: relation(*operator, &term, &Term::ZERO), needs };
                }
                let operands = [0, 1].map(|side| self.as_number(values[side].clone(), pair[side].span));
                let truth = self.compare(*operator, pair, operands, expr.span);
                if let (Operator::Equal | Operator::NotEqual, [Value::Pointer(a), Value::Pointer(b)]) =
                    (operator, values)
                {
                    let holds = if *operator == Operator::Equal { truth.clone() } else { truth.negated() }.formula;
                    self.trace.equalities.push(Equality { span: expr.span, bases: [a.base, b.base], holds });
                }
                truth
            }
            ExprKind::And(pair) | ExprKind::Or(pair) => {
                let (is_and, left) = (matches!(expr.kind, ExprKind::And(_)), self.truth(&pair[0]));
                let [then, otherwise] = self.fork(&left, |this, holds| (holds == is_and).then(|| this.truth(&pair[1])));
                let right = then.or(otherwise).unwrap_or_default();
                let formula = if is_and { left.formula.and(right.formula) } else { left.formula.or(right.formula) };
                Truth { formula, needs: union(&left.needs, &right.needs) }
            }
            _ => {
                let mut value = self.number(expr);
                if expr.ty.integer().is_none() {
                    value = self.opaque("truth".into(), &[value], Some(Integer::BOOL), expr.span);
                }
                Truth { formula: value.term.differs_from(0), needs: value.needs }
            }
        }
    }

    pub(super) fn value(&mut self, expr: &'u Expr) -> Value {
        use ExprKind as E;
        self.spend(1);
        match &expr.kind {
            E::Integer(value) => Value::Number(value.into()),
            E::Literal(text) => Value::Number(self.opaque(text.clone(), &[], expr.ty.integer(), expr.span)),
            E::Fixed(_) => self.unknown("a constant", &expr.ty, Role::Opaque, self.here(), (Key::Fixed, Vec::new())),
            E::Variable(_) | E::Deref(_) | E::Member(..) => Value::Pointer(self.place(expr)),
            E::Address(place) => Value::Pointer(self.place(place)),
            E::Load(place) => {
                let pointer = self.place(place);
                self.load(&pointer, place)
            }
            E::Decay(array) => {
                let place = self.place(array);
                Value::Pointer(self.first_element(&place, &array.ty).into())
            }
            E::Convert(operand) => self.convert(operand, expr),
            E::Binary(operator, pair) if !operator.is_comparison() => {
                let values = pair.each_ref().map(|operand| self.value(operand));
                let is_typed = pair[0].ty.pointee().is_some_and(|it| it.kind != TypeKind::Void);
                if let (Operator::Subtract, true, Some(distance)) = (operator, is_typed, distance(&values)) {
                    return Value::Number(distance);
                }
                let operands = [0, 1].map(|side| self.as_number(values[side].clone(), pair[side].span));
                Value::Number(self.operate(*operator, expr, [&pair[0].ty, &pair[1].ty], operands))
            }
            E::Binary(..) | E::And(_) | E::Or(_) => self.flag(expr),
            E::Offset(pair, is_backwards) => {
                let (pointer, mut count) = (self.pointer(&pair[0]), self.number(&pair[1]));
                count.term = count.term * if *is_backwards { -1 } else { 1 };
                let is_typed =
                    pair[1].ty.integer().is_some() && expr.ty.pointee().is_some_and(|it| it.kind != TypeKind::Void);
                Value::Pointer(offset((*pointer).clone(), count, is_typed).into())
            }
            E::Conditional(parts) => {
                let test = self.truth(&parts[0]);
                let [then, otherwise] = self.fork(&test, |this, holds| this.value(&parts[if holds { 1 } else { 2 }]));
                match (&test.formula, &test.needs[..]) {
                    (omega::Formula::Const(holds), []) => {
                        if *holds {
                            then
                        } else {
                            otherwise
                        }
                    }
                    _ => {
                        let chosen =
                            self.select(&test, &then, &otherwise).or_else(|| self.either(&test, &then, &otherwise));
                        chosen.unwrap_or_else(|| self.result(expr, Role::Opaque))
                    }
                }
            }
            E::Sequence(parts) => {
                let Some((last, before)) = parts.split_last() else { return self.result(expr, Role::Opaque) };
                before.iter().for_each(|part| self.effect(part));
                self.value(last)
            }
            E::Assign { target, value, is_postfix } => self.assign(target, value, *is_postfix),
            E::Old => self.old.last().cloned().unwrap_or_else(|| self.result(expr, Role::Opaque)),
            E::Call(callee, arguments) => self.call(callee, arguments, expr),
            E::After(before, result) => {
                before.iter().for_each(|statement| self.statement(statement));
                self.value(result)
            }
            E::Unknown(unknown) => {
                self.unmodelled(unknown, expr.span);
                self.result(expr, Role::Opaque)
            }
        }
    }

    /// A truth, as 1 or 0.
    fn flag(&mut self, expr: &'u Expr) -> Value {
        let Truth { formula, needs } = self.truth(expr);
        Value::Number(Number { term: self.small(Term::select(formula, 1, 0)), needs })
    }

    pub(super) fn first_element(&mut self, array: &Pointer, ty: &Type) -> Pointer {
        let TypeKind::Array(element, length) = &ty.kind else { return array.clone().anywhere() };
        let is_outermost = *length == Length::Unknown || array.is_whole();
        let extent = if is_outermost { Extent::Open } else { Extent::Row(self.length_or_unknown(length)) };
        Pointer { shape: self.shape(element), ..array.clone() }.then([Step::Index(Term::ZERO, extent)])
    }

    fn convert(&mut self, operand: &'u Expr, expr: &'u Expr) -> Value {
        if expr.ty.integer() == Some(Integer::BOOL) {
            return self.flag(operand);
        } else if expr.ty.kind == TypeKind::Void {
            // `(void)t` only silences a warning.
            if operand.variable().is_none_or(|id| self.file.unit.symbols[id].ty.special.is_some()) {
                self.effect(operand);
            }
            return Value::Number(0.into());
        }
        match (self.value(operand), expr.ty.pointee()) {
            (Value::Pointer(pointer), Some(pointee)) => {
                let shape = self.shape(pointee);
                Value::Pointer(cast(pointer, shape))
            }
            (Value::Number(_), Some(_)) => self.result(expr, Role::Opaque),
            (value, None) => {
                self.keep_address(&value, None, expr.span);
                let number = self.as_number(value, operand.span);
                Value::Number(match (operand.ty.integer(), expr.ty.integer()) {
                    (Some(from), Some(to)) => self.fit(number, Some(from), to, expr.span),
                    (_, to) => self.opaque(format!("to {:?}", expr.ty.kind), &[number], to, expr.span),
                })
            }
        }
    }

    pub(super) fn place(&mut self, expr: &'u Expr) -> Rc<Pointer> {
        match &expr.kind {
            ExprKind::Variable(symbol) => self.binding(*symbol),
            ExprKind::Deref(pointer) => self.pointer(pointer),
            ExprKind::Member(record, member) => {
                let place = Pointer { shape: self.shape(&expr.ty), ..(*self.place(record)).clone() };
                let record = &self.file.unit.records[member.record];
                // Members of a union overlap, and so do bit-fields as far as races go.
                let steps = match record.fields.iter().position(|field| field.is_bits) {
                    _ if record.is_union => vec![Step::Anywhere],
                    Some(field) if record.fields[member.field].is_bits => {
                        vec![Step::Member(Member { field, ..*member }), Step::Anywhere]
                    }
                    _ => vec![Step::Member(*member), Step::Index(Term::ZERO, Extent::Unit)],
                };
                place.then(steps).into()
            }
            // Any other is a place only under `After`, whose value is that place's address.
            _ => self.pointer(expr),
        }
    }
}

/// How far the first of two values is past the second, if they are pointers into one array.
fn distance(values: &[Value; 2]) -> Option<Number> {
    let [Value::Pointer(a), Value::Pointer(b)] = values else { return None };
    Some(Number { term: a.distance(b)?, needs: union(&a.needs, &b.needs) })
}

fn offset(mut pointer: Pointer, count: Number, is_typed: bool) -> Pointer {
    pointer.needs = union(&pointer.needs, &count.needs);
    let is_member = pointer.path.len() > 1;
    match pointer.path.last_mut() {
        _ if count.term == Term::ZERO => pointer,
        // Past a member lies the next one.
        Some(Step::Index(index, extent)) if is_typed && !(is_member && *extent == Extent::Unit) => {
            *index = &*index + count.term;
            pointer
        }
        _ => pointer.anywhere(),
    }
}

pub fn cast(pointer: Rc<Pointer>, shape: Shape) -> Rc<Pointer> {
    if shape == pointer.shape || (shape.element == TypeKind::Void && shape.lengths.is_empty()) {
        return pointer;
    }
    let (mut pointer, start) = (Pointer { shape: shape.clone(), ..(*pointer).clone() }, pointer.row_start());
    let is_at_start =
        |step: &Step| matches!(step, Step::Cast(_)) || matches!(step, Step::Index(index, _) if *index == Term::ZERO);
    if !pointer.path[start..].iter().all(is_at_start) {
        return pointer.anywhere().into();
    }
    pointer.path.truncate(start);
    pointer.then([Step::Cast(shape), Step::Index(Term::ZERO, Extent::Open)]).into()
}
