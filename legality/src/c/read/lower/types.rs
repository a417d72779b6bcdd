//! Specifiers and declarators to types. `typedef double row[8]; row *a;` makes `a` a pointer to an array.

use super::Lowering;
use crate::c::ir::{Field, Float, Initialiser, Integer, Length, Record, Span, Stmt, StmtKind, Storage, Type, TypeKind};
use crate::c::read::parse::source_name;
use lang_c::{ast, span::Node};
use omega::Int;

/// The most pointers and dimensions in one type. Each typedef could add to the last.
const MAX_LAYERS: usize = 64;

pub type Specifiers<'n> = (Vec<&'n Node<ast::TypeSpecifier>>, Vec<&'n ast::TypeQualifier>);

pub fn sorted(specifiers: &[Node<ast::SpecifierQualifier>]) -> Specifiers<'_> {
    let (mut types, mut qualifiers) = Specifiers::default();
    for specifier in specifiers {
        match &specifier.node {
            ast::SpecifierQualifier::TypeSpecifier(it) => types.push(it),
            ast::SpecifierQualifier::TypeQualifier(it) => qualifiers.push(&it.node),
            // Attributes never reach the parser; they are read from the tokens.
            ast::SpecifierQualifier::Extension(_) => {}
        }
    }
    (types, qualifiers)
}

fn qualify(ty: Type, qualifier: &ast::TypeQualifier) -> Type {
    use ast::TypeQualifier as Q;
    match qualifier {
        Q::Const => ty.qualified(true, None),
        Q::Volatile => ty.qualified(false, Some("volatile")),
        Q::Atomic => ty.qualified(false, Some("_Atomic")),
        // Promises that only rule inputs out.
        Q::Restrict | Q::Nonnull | Q::NullUnspecified | Q::Nullable => ty,
    }
}

fn layers(ty: &Type) -> usize {
    let (TypeKind::Pointer(inner) | TypeKind::Array(inner, _) | TypeKind::Function(inner)) = &ty.kind else { return 0 };
    1 + layers(inner)
}

impl Lowering<'_, '_> {
    pub(super) fn type_name(&mut self, name: &Node<ast::TypeName>) -> Type {
        let ty = self.base_type(&sorted(&name.node.specifiers));
        let ty = name.node.declarator.iter().fold(ty, |ty, declarator| self.declarator(&declarator.node, ty).0);
        self.with_attributes(ty, self.span(name))
    }

    pub(super) fn base_type(&mut self, (specifiers, qualifiers): &Specifiers) -> Type {
        use ast::TypeSpecifier as T;
        let count = |wanted: T| specifiers.iter().filter(|it| it.node == wanted).count();
        let (longs, is_short, is_complex) = (count(T::Long), count(T::Short) > 0, count(T::Complex) > 0);
        let is_signed = count(T::Unsigned) == 0;
        let bits = [self.target.int.bits, self.target.long_bits, 64, 128][longs.min(3)];
        let other =
            |base: String| TypeKind::Float(Float::Other(format!("{base} {longs} {is_short} {is_complex}"))).into();
        let is_plain = longs == 0 && !is_short && !is_complex;
        let float =
            |bytes: u32| if is_plain { TypeKind::Float(Float::Bytes(bytes)).into() } else { other(bytes.to_string()) };
        let mut ty: Type = match is_complex {
            true => {
                other(format!("{:?}", Vec::from_iter(specifiers.iter().map(|it| std::mem::discriminant(&it.node)))))
            }
            false => Integer::new(if is_short { 16 } else { bits }, is_signed).into(),
        };
        for specifier in specifiers {
            ty = match &specifier.node {
                T::Short | T::Int | T::Long | T::Signed | T::Unsigned | T::Complex => ty,
                T::Void => TypeKind::Void.into(),
                T::Bool => Integer::BOOL.into(),
                T::Char if is_complex => ty,
                T::Char if count(T::Signed) == 0 && is_signed => self.target.char.into(),
                T::Char => Integer::new(8, is_signed).into(),
                T::Float => float(4),
                T::Double => float(8),
                T::TS18661Float(format) => other(format!("{format:?}")),
                T::Atomic(name) => self.type_name(name).qualified(false, Some("_Atomic")),
                T::Struct(record) => self.record(&record.node),
                T::Enum(list) => self.enumeration(&list.node, self.span(specifier)),
                T::TypedefName(name) => match self.find(&source_name(&name.node.name)) {
                    Some(id) if self.unit.symbols[id].storage == Storage::Typedef => self.unit.symbols[id].ty.clone(),
                    _ => TypeKind::Unknown("of a type that the parser cannot read").into(),
                },
                T::TypeOf(of) => match &of.node {
                    ast::TypeOf::Type(name) => self.type_name(name),
                    ast::TypeOf::Expression(operand) => {
                        let operand = self.expression(operand);
                        self.evaluate_if_variable(&operand);
                        operand.ty
                    }
                },
            };
        }
        qualifiers.iter().fold(ty, |ty, qualifier| qualify(ty, qualifier))
    }

    fn tag(&self, name: &str) -> Option<Type> {
        self.scopes.iter().rev().find_map(|scope| scope.tags.get(name).cloned())
    }

    fn record(&mut self, record: &ast::StructType) -> Type {
        let name = record.identifier.as_ref().map(|name| source_name(&name.node.name));
        let known = name.as_ref().and_then(|name| match record.declarations {
            Some(_) => self.scope().tags.get(name).cloned(),
            None => self.tag(name),
        });
        let id = if let Some(Type { kind: TypeKind::Record(id), .. }) = known {
            id
        } else {
            self.unit.records.push(Record { is_union: record.kind.node == ast::StructKind::Union, fields: Vec::new() });
            self.unit.records.len() - 1
        };
        let ty = Type::from(TypeKind::Record(id));
        if let (Some(name), None) = (name, known) {
            self.scope().tags.insert(name, ty.clone());
        }
        let mut fields = Vec::new();
        for declaration in record.declarations.iter().flatten() {
            match &declaration.node {
                ast::StructDeclaration::Field(field) => self.fields(field, id, &mut fields),
                ast::StructDeclaration::StaticAssert(assertion) => self.assertion(assertion),
            }
        }
        // A record that is defined twice, or holds itself, is not C; the first finished definition stands.
        if self.unit.records[id].fields.is_empty() {
            self.unit.records[id].fields = fields;
        }
        ty
    }

    fn fields(&mut self, field: &Node<ast::StructField>, owner: usize, fields: &mut Vec<Field>) {
        let base = self.base_type(&sorted(&field.node.specifiers));
        // Only a record that is newer than its owner can be an anonymous member, so a search of members ends.
        if field.node.declarators.is_empty() && matches!(base.kind, TypeKind::Record(id) if id > owner) {
            fields.push(Field { name: None, ty: base.clone(), is_bits: false });
        }
        for Node { node: ast::StructDeclarator { declarator, bit_width }, .. } in &field.node.declarators {
            let width = bit_width.as_ref().map(|width| self.value(width).constant());
            if let Some((ty, Some(name))) = declarator.as_ref().map(|it| self.declarator(&it.node, base.clone())) {
                let (name, ty) = (Some(source_name(&name.node.name)), self.with_attributes(ty, self.span(field)));
                let ty = width.iter().fold(ty, |ty, width| self.narrowed(ty, width.as_ref()));
                fields.push(Field { name, ty, is_bits: width.is_some() });
            }
        }
    }

    /// The type of a bit-field. One that is narrower than `int` is promoted to it, even if it is unsigned.
    fn narrowed(&self, ty: Type, width: Option<&Int>) -> Type {
        let kind = match (ty.integer(), width.and_then(|width| u32::try_from(width.to_i64()?).ok())) {
            (Some(own), Some(bits)) if (1..=self.target.int.bits).contains(&bits) => {
                TypeKind::Integer(Integer { bits, ..own })
            }
            (_, Some(_)) => return ty,
            (_, None) => TypeKind::Unknown("a bit-field whose width is not known"),
        };
        Type { kind, ..ty }
    }

    fn enumeration(&mut self, list: &ast::EnumType, span: Span) -> Type {
        let name = list.identifier.as_ref().map(|name| source_name(&name.node.name));
        let unknown = Type::from(TypeKind::Unknown("of an enumerated type whose values are not known"));
        if list.enumerators.is_empty() {
            return name.and_then(|name| self.tag(&name)).unwrap_or(unknown);
        }
        let (int, mut next, mut values) = (self.target.int, Some(Int::ZERO), Vec::new());
        for enumerator in &list.enumerators {
            let value = enumerator.node.expression.as_ref().map_or(next, |value| self.value(value).constant());
            let value = value.filter(|value| int.wrap(value) == *value);
            let ty = if value.is_some() { int.into() } else { unknown.clone() };
            let name = source_name(&enumerator.node.identifier.node.name);
            self.add(name, self.span(enumerator).first, ty, Storage::Enumerator(value.clone()));
            next = value.as_ref().map(|value| value + 1);
            values.push(value);
        }
        // gcc and clang make the type unsigned unless a value is negative.
        let is_signed = values.iter().flatten().any(|value| *value < 0);
        let is_short = self.target.has_short_enums || self.attributes(span).contains(&"packed");
        let mut types = [8, 16].into_iter().filter(|_| is_short).map(|bits| Integer::new(bits, is_signed));
        let narrow = types.find(|ty| values.iter().flatten().all(|value| ty.wrap(value) == *value));
        let ty = if values.contains(&None) { unknown } else { narrow.unwrap_or(Integer { is_signed, ..int }).into() };
        let ty = self.with_attributes(ty, span);
        self.scope().tags.extend(name.map(|name| (name, ty.clone())));
        ty
    }

    /// The declared type and name.
    pub(super) fn declarator<'d>(
        &mut self,
        declarator: &'d ast::Declarator,
        mut ty: Type,
    ) -> (Type, Option<&'d Node<ast::Identifier>>) {
        use ast::DerivedDeclarator as D;
        let (pointers, suffixes): (Vec<_>, Vec<_>) =
            declarator.derived.iter().partition(|it| matches!(it.node, D::Pointer(_) | D::Block(_)));
        for derived in pointers.into_iter().chain(suffixes.into_iter().rev()) {
            ty = match &derived.node {
                _ if layers(&ty) >= MAX_LAYERS => TypeKind::Unknown("of a type that is nested past the limit").into(),
                D::Pointer(qualifiers) | D::Block(qualifiers) => {
                    qualifiers.iter().fold(ty.pointer(), |ty, qualifier| match &qualifier.node {
                        ast::PointerQualifier::TypeQualifier(it) => qualify(ty, &it.node),
                        ast::PointerQualifier::Extension(_) => ty,
                    })
                }
                D::Array(array) => {
                    let (is_const, special) = (ty.is_const, ty.special);
                    Type { kind: TypeKind::Array(ty.into(), self.length(&array.node.size)), is_const, special }
                }
                D::Function(_) | D::KRFunction(_) => TypeKind::Function(ty.into()).into(),
            };
        }
        // An assembler name makes a variable another name for something else.
        let is_renamed = declarator.extensions.iter().any(|it| matches!(it.node, ast::Extension::AsmLabel(_)));
        if is_renamed && !matches!(ty.kind, TypeKind::Function(_)) {
            ty = TypeKind::Unknown("declared with an assembler name").into();
        }
        match &declarator.kind.node {
            ast::DeclaratorKind::Abstract => (ty, None),
            ast::DeclaratorKind::Identifier(name) => (ty, Some(name)),
            ast::DeclaratorKind::Declarator(inner) => self.declarator(&inner.node, ty),
        }
    }

    fn length(&mut self, size: &ast::ArraySize) -> Length {
        let size = match size {
            ast::ArraySize::Unknown | ast::ArraySize::VariableUnknown => return Length::Unknown,
            ast::ArraySize::VariableExpression(size) | ast::ArraySize::StaticExpression(size) => self.value(size),
        };
        match size.constant() {
            Some(length) => Length::Known(length),
            None if self.scopes.len() == 1 => Length::Unknown,
            None => {
                let (name, span) = (self.tokens.excerpt(size.span).text, size.span);
                let symbol = self.hidden(name, span.first, size.ty.clone(), Storage::Length);
                self.lengths.push(Stmt { kind: StmtKind::Declare(symbol, Some(Initialiser::Value(size))), span });
                Length::Variable(symbol)
            }
        }
    }
}
