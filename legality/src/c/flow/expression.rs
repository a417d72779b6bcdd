//! Expressions: their values, their places, and the accesses that they make.

use super::Walk;
use super::aliases::Holder;
use super::arithmetic::relation;
use super::memory::{Extent, Key, Pointer, Shape, Site, Step};
use super::state::{Change, Number, Truth, Value, union};
use super::trace::{Access, Equality, Update};
use super::variables::{Role, Scope};
use crate::c::ir::{
    Expr, ExprKind, Initialiser, Integer, Length, Member, Operator, Span, Storage, SymbolId, Type, TypeKind, Unknown,
};
use omega::Term;
use std::rc::Rc;

/// The most accesses in a function.
const MAX_ACCESSES: usize = 200_000;

impl<'u> Walk<'u, '_> {
    fn length(&mut self, length: &Length) -> Option<Term> {
        match length {
            Length::Known(length) => Some(length.into()),
            Length::Unknown => None,
            Length::Variable(symbol) => {
                let cell = self.binding(*symbol).base;
                // A length that relies on something gets a name, since a shape has no room for needs.
                match self.state.values.get(&cell).map(|value| &**value) {
                    Some(Value::Number(Number { term, needs })) if needs.is_empty() => Some(term.clone()),
                    _ => None,
                }
            }
        }
    }

    pub(super) fn shape(&mut self, mut ty: &Type) -> Shape {
        let mut lengths = Vec::new();
        while let TypeKind::Array(element, length) = &ty.kind {
            lengths.push(self.length_or_unknown(length));
            ty = element;
        }
        // All pointers have one size, so what they lead to does not shape the memory that holds them.
        let element = if ty.pointee().is_some() { Type::from(TypeKind::Void).pointer().kind } else { ty.kind.clone() };
        Shape { lengths, element }
    }

    fn length_or_unknown(&mut self, length: &Length) -> Term {
        let known = self.length(length);
        known.unwrap_or_else(|| self.trace.variables.add("a length".into(), Role::Opaque, self.here(), None).into())
    }

    /// A new object for a variable, or for its private copy under a construct.
    pub(super) fn cell(&mut self, symbol: SymbolId, copy: Option<(Site, &Pointer)>, scope: Scope) -> Rc<Pointer> {
        let it = &self.file.unit.symbols[symbol];
        let call = if it.is_lasting() && copy.is_none() { 0 } else { self.activation.call };
        let (key, original) = (Key::Cell(symbol, call, copy.map(|it| it.0)), copy.map(|it| it.1.base));
        let base = self.trace.memory.base(key, &it.name, vec![Holder::AddressOf(symbol)], original);
        let version = self.trace.variables.add(it.name.clone(), Role::Opaque, scope, None);
        let cell = Rc::new(Pointer::whole(base, version, self.shape(&it.ty)));
        self.quiet.extend((self.activation.is_quiet && !self.file.aliases.is_exposed(symbol)).then_some(base));
        self.bindings.insert(symbol, cell.clone());
        self.owners.insert(base, scope.team);
        cell
    }

    /// The place of a name. One that was not declared in the function's body has the value that it came with.
    pub(super) fn binding(&mut self, symbol: SymbolId) -> Rc<Pointer> {
        if let Some(known) = self.bindings.get(&symbol) {
            return known.clone();
        }
        let (it, cell) = (&self.file.unit.symbols[symbol], self.cell(symbol, None, Scope::default()));
        if !it.ty.is_scalar() || it.ty.special.is_some() {
            return cell;
        }
        let mut value = self.unknown_in(cell.base, Role::Input, Scope::default());
        let is_main = self.file.unit.symbols[self.function.symbol].name == "main";
        let is_own = matches!(it.storage, Storage::Static | Storage::Global { is_internal: true });
        if let (Some(Initialiser::Value(start)), Value::Number(Number { term, .. })) = (&it.initialiser, &mut value) {
            let var = term.vars()[0].0;
            match self.constant_of(start) {
                Some(start) if it.ty.is_const => *term = start.into(),
                // No input can give it another value, so a witness must not.
                start if is_main || it.ty.is_const || (is_own && !self.file.aliases.may_change(symbol)) => {
                    self.trace.variables[var].role =
                        start.map_or(Role::Opaque, |start| Role::Guessed(var.equals(start)));
                }
                Some(_) | None => {}
            }
        }
        self.state.values.insert(cell.base, value.into());
        cell
    }

    /// The value of a global's initialiser, which compilers let name other constants.
    fn constant_of(&self, expr: &Expr) -> Option<omega::Int> {
        let ty = expr.ty.integer()?;
        match &expr.kind {
            ExprKind::Convert(inner) => Some(ty.wrap(&self.constant_of(inner)?)),
            ExprKind::Binary(operator, pair) => {
                operator.apply(&self.constant_of(&pair[0])?, &self.constant_of(&pair[1])?, ty)
            }
            ExprKind::Load(place) if place.ty.is_const => {
                self.file.unit.symbols[place.variable()?].initialiser.as_ref()?.values().first()?.constant()
            }
            _ => expr.constant(),
        }
    }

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

    pub(super) fn record(&mut self, place: Rc<Pointer>, is_write: bool, span: Span) -> Option<&mut Access> {
        if self.trace.accesses.len() == MAX_ACCESSES {
            self.refuse(span, format!("the function makes more than {MAX_ACCESSES} accesses, which is the limit"));
        }
        if self.state.is_dead || self.quiet.contains(&place.base) {
            return None;
        }
        let (guard, frame, origin, statement) = (self.state.guard, self.frame(), self.origin, self.statement);
        let access = Access {
            place,
            is_write,
            span,
            guard,
            frame,
            origin,
            is_atomic: false,
            update: None,
            statement,
            value: None,
        };
        self.trace.accesses.push(access);
        self.trace.accesses.last_mut()
    }

    /// Records the access that a place in the source stands for.
    fn access(&mut self, place: &Rc<Pointer>, is_write: bool, expr: &'u Expr, value: Option<&Value>) {
        let text = || self.file.text.quote(expr.span);
        if let TypeKind::Unknown(what) = expr.ty.kind {
            self.wild(expr.span, format!("`{}` is {what}", text()), Role::Opaque);
        } else if let Some(word) = expr.ty.special {
            self.snag(expr.span, format!("`{}` is `{word}`, which is not modelled", text()), true);
            return;
        }
        let term = if let Some(Value::Number(number)) = value { Some(number.term.clone()) } else { None };
        let is_atomic = self.atomic.is_some_and(|target| target == expr);
        let update = match self.updates.iter().find(|(part, _)| std::ptr::eq(*part, expr)) {
            Some((_, reducer)) => Some(reducer.map_or(Update::Doubtful, Update::By)),
            None => term.clone().filter(|_| is_write).map(Update::Store),
        };
        if let Some(access) = self.record(place.clone(), is_write, expr.span) {
            (access.is_atomic, access.update) = (is_atomic, update);
            access.value = term.filter(|_| expr.ty.integer().is_some());
        }
    }

    pub(super) fn load(&mut self, place: &Rc<Pointer>, expr: &'u Expr) -> Value {
        let is_own = self.atomic.is_none_or(|target| target != expr) && expr.ty.special.is_none();
        let known = self.state.values.get(&place.base).filter(|_| place.is_whole() && is_own).map(|it| (**it).clone());
        if self.trace.memory.symbol(place.base).is_none_or(|id| self.file.unit.symbols[id].storage != Storage::Length) {
            self.access(place, false, expr, known.as_ref());
        }
        let value = match known {
            Some(value) => value,
            None if is_own && !place.is_vague() && expr.ty.is_scalar() => self.stored(place, expr),
            None => {
                let holder = expr.variable().map_or(Holder::Stored(self.file.aliases.slot(expr)), Holder::Variable);
                let key = Key::Result(expr.span.first, expr.span.last);
                self.unknown(&self.file.text.quote(expr.span), &expr.ty, Role::Opaque, self.here(), (key, vec![holder]))
            }
        };
        // Memory that holds pointers may be read as pointers to another type.
        match (value, expr.ty.pointee()) {
            (Value::Pointer(pointer), Some(pointee)) => Value::Pointer(cast(pointer, self.shape(pointee))),
            (value, _) => value,
        }
    }

    /// What memory holds. It is the same value for as long as nothing may have changed it.
    fn stored(&mut self, place: &Pointer, expr: &Expr) -> Value {
        let stamp = self.latest_stamp(place.base);
        let is_contended = self.open.iter().any(|id| self.trace.frames[*id].is_team() && self.changes(*id, place.base));
        let scope = Scope { frame: stamp.frame, team: self.team().filter(|_| is_contended) };
        let has_start =
            self.trace.memory.symbol(place.base).is_some_and(|id| self.file.unit.symbols[id].initialiser.is_some());
        let (operation, operands) = match expr.ty.pointee() {
            Some(_) => (format!("rows {} {scope:?}", stamp.serial), vec![place.version.into()]),
            None => (route(&format!("load {} {scope:?}", stamp.serial), place), operands(place)),
        };
        let (var, is_new) =
            self.trace.variables.result(operation, operands.into_iter().map(|it| it.term).collect(), expr.ty.integer());
        if is_new {
            let it = &mut self.trace.variables[var];
            it.scope = it.scope.join(scope);
            // Memory that the function has written, or that starts with known contents, is no free input.
            it.role = if stamp.serial == 0 && !has_start { Role::Input } else { Role::Opaque };
            it.name = self.file.text.quote(expr.span);
            (it.sources, it.memory) = (Vec::new(), Some(place.base));
            if place.position().is_some() && expr.ty.integer().is_some() {
                let array = place.at(Term::ZERO);
                let (name, operands) = (route(&format!("contents {}", stamp.serial), &array), self::operands(&array));
                let contents =
                    self.trace.variables.result(name, operands.into_iter().map(|it| it.term).collect(), None).0;
                self.trace.variables[var].element = Some((place.clone().into(), contents));
            }
        }
        let Some(pointee) = expr.ty.pointee() else {
            return Value::Number(Number { term: var.into(), needs: place.needs.clone() });
        };
        let (slot, container) = (self.file.aliases.slot(expr), self.trace.memory[place.base].name.clone());
        let name = if matches!(expr.kind, ExprKind::Member(..)) { self.file.text.quote(expr.span) } else { container };
        let origins =
            [Holder::Stored(slot)].into_iter().chain(self.trace.memory.symbol(place.base).map(Holder::Variable));
        let base = self.trace.memory.base(Key::Row(place.base, slot), &name, origins.collect(), None);
        let row = Pointer { base, version: var, shape: self.shape(pointee), ..place.clone() };
        Value::Pointer(row.then([Step::Row, Step::Index(Term::ZERO, Extent::Open)]).into())
    }

    fn assign(&mut self, target: &'u Expr, value: &'u Expr, is_postfix: bool) -> Value {
        let place = self.place(target);
        let old = is_compound(value).then(|| self.load(&place, target));
        self.old.extend(old.clone());
        let new = self.value(value);
        self.old.truncate(self.old.len() - usize::from(old.is_some()));
        self.access(&place, true, target, Some(&new));
        self.keep_address(&new, Some(&place), value.span);
        // A bit-field or a member of a union need not give back what was stored.
        let result = if place.is_vague() { self.result(value, Role::Opaque) } else { new.clone() };
        self.store(&place, Some(new).filter(|_| self.atomic.is_none_or(|atomic| atomic != target)));
        old.filter(|_| is_postfix).unwrap_or(result)
    }

    /// Gives a place a value, or one that is not known. The access has been recorded.
    pub(super) fn store(&mut self, place: &Pointer, value: Option<Value>) {
        self.forget(&[Change::Base(place.base)].into_iter().collect(), Role::Opaque, self.here());
        let symbol = self.trace.memory.symbol(place.base).map(|id| &self.file.unit.symbols[id]);
        let is_followed = symbol.is_some_and(|it| it.ty.is_scalar() && it.ty.special.is_none()) && place.is_whole();
        if let (Some(value), true) = (value, is_followed) {
            self.state.values.insert(place.base, value.into());
        }
    }
}

/// Whether the value of an assignment uses the old one, which is always its first operand.
fn is_compound(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Old => true,
        ExprKind::Convert(inner) => is_compound(inner),
        ExprKind::Binary(_, pair) | ExprKind::Offset(pair, _) => {
            pair.iter().any(|it| it.unconverted().kind == ExprKind::Old)
        }
        _ => false,
    }
}

/// A path without its subscripts, as part of the name of an operation.
fn route(operation: &str, place: &Pointer) -> String {
    let steps =
        place.path.iter().map(|step| if let Step::Index(..) = step { "[]".into() } else { format!("{step:?}") });
    format!("{operation} {} {}", place.base, steps.collect::<String>())
}

fn operands(place: &Pointer) -> Vec<Number> {
    [place.version.into()].into_iter().chain(place.indices().map(Number::from)).collect()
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

fn cast(pointer: Rc<Pointer>, shape: Shape) -> Rc<Pointer> {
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
