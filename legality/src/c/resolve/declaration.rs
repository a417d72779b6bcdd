//! Declarations and types. `typedef double row[8]; row *a;` makes `a` a pointer, then an array.

use super::{Resolver, integer};
use crate::c::parse::source_name;
use crate::c::tree::{Base, Expr, ExprKind, Id, Layer, Operator, StmtKind, Storage, Type};
use lang_c::{ast, span::Node};

impl Resolver<'_, '_> {
    pub(super) fn declaration(&mut self, declaration: &ast::Declaration, default: Storage) -> StmtKind {
        let (base, storage) = self.specifiers(&declaration.specifiers, default);
        let mut declared = Vec::new();
        for Node { node: ast::InitDeclarator { declarator, initializer }, .. } in &declaration.declarators {
            let (mut ty, mut evaluated) = (base.clone(), Vec::new());
            let Some(name) = self.declarator(&declarator.node, &mut ty, &mut evaluated) else { continue };
            // An `extern` in a block, or a repeated global, is the variable that is already known.
            let spelt = source_name(&name.node.name);
            let mut same_name = self.names.get(&spelt).into_iter().flatten().map(|(id, _)| *id);
            let id = match same_name.find(|id| storage == Storage::Global && self.symbols[*id].storage == storage) {
                Some(id) => {
                    self.symbols[id].life.last = self.symbols[id].life.last.max(self.scope_end);
                    self.names.entry(spelt).or_default().push((id, self.scope_end));
                    id
                }
                None => self.add(name, ty, storage),
            };
            if let Some(initializer) = initializer {
                let values = self.initialiser(&initializer.node, id);
                if let ([value], []) = (&values[..], &self.symbols[id].ty.layers[..]) {
                    self.symbols[id].initialiser = Some(value.clone());
                }
                self.symbols[id].is_initialised = true;
                evaluated.extend(values);
            }
            // A `typedef` of a variable-length array evaluates the length.
            declared.extend(matches!(storage, Storage::Automatic | Storage::Typedef).then_some((id, evaluated)));
        }
        StmtKind::Declaration(declared)
    }

    fn initialiser(&mut self, initializer: &ast::Initializer, id: Id) -> Vec<Expr> {
        match initializer {
            ast::Initializer::Expression(value) => {
                if self.symbols[id].storage != Storage::Global {
                    self.point(
                        id,
                        self.symbols[id].ty.layers.iter().take_while(|layer| **layer == Layer::Array).count(),
                        &value.node,
                    );
                }
                vec![self.expression(value)]
            }
            ast::Initializer::List(items) => {
                items.iter().flat_map(|item| self.initialiser(&item.node.initializer.node, id)).collect()
            }
        }
    }

    pub(super) fn parameters(&mut self, definition: &ast::FunctionDefinition) {
        let first = self.symbols.len();
        let mut declarator = Some(&definition.declarator.node);
        let mut list = None;
        while let Some(ast::Declarator { kind, derived, .. }) = declarator {
            let own = derived
                .iter()
                .find_map(|it| if let ast::DerivedDeclarator::Function(it) = &it.node { Some(&it.node) } else { None });
            list = own.or(list);
            declarator = if let ast::DeclaratorKind::Declarator(inner) = &kind.node { Some(&inner.node) } else { None };
        }
        for Node { node: parameter, .. } in list.iter().flat_map(|list| &list.parameters) {
            let (mut ty, _) = self.specifiers(&parameter.specifiers, Storage::Automatic);
            if let Some(name) =
                parameter.declarator.as_ref().and_then(|it| self.declarator(&it.node, &mut ty, &mut Vec::new()))
            {
                self.add(name, ty, Storage::Automatic);
            }
        }
        // In an old-style definition, a parameter is an `int` unless a declaration follows.
        for derived in &definition.declarator.node.derived {
            if let ast::DerivedDeclarator::KRFunction(names) = &derived.node {
                let int = self.base_type(&[], &[]);
                for name in names {
                    self.add(name, int.clone(), Storage::Automatic);
                }
            }
        }
        for old_style in &definition.declarations {
            self.declaration(&old_style.node, Storage::Automatic);
        }
        for layer in self.symbols[first..].iter_mut().filter_map(|symbol| symbol.ty.layers.first_mut()) {
            *layer = Layer::Pointer;
        }
    }

    fn specifiers(&mut self, specifiers: &[Node<ast::DeclarationSpecifier>], default: Storage) -> (Type, Storage) {
        use ast::{DeclarationSpecifier as D, StorageClassSpecifier as Class};
        let (mut types, mut qualifiers, mut storage, mut is_per_thread) = (Vec::new(), Vec::new(), default, false);
        for specifier in specifiers {
            match &specifier.node {
                D::TypeSpecifier(it) => types.push(it),
                D::TypeQualifier(it) => qualifiers.push(&it.node),
                D::StorageClass(class) => match class.node {
                    Class::Typedef => storage = Storage::Typedef,
                    Class::Extern => storage = Storage::Global,
                    Class::Static if default == Storage::Automatic => storage = Storage::Static,
                    Class::ThreadLocal => is_per_thread = true,
                    _ => {}
                },
                _ => {}
            }
        }
        let ty = self.base_type(&types, &qualifiers);
        (Type { oddity: is_per_thread.then_some("_Thread_local").or(ty.oddity), ..ty }, storage)
    }

    pub(super) fn type_name(&mut self, name: &ast::TypeName) -> Type {
        let (mut types, mut qualifiers) = (Vec::new(), Vec::new());
        for specifier in &name.specifiers {
            match &specifier.node {
                ast::SpecifierQualifier::TypeSpecifier(it) => types.push(it),
                ast::SpecifierQualifier::TypeQualifier(it) => qualifiers.push(&it.node),
                ast::SpecifierQualifier::Extension(_) => {}
            }
        }
        let mut ty = self.base_type(&types, &qualifiers);
        if let Some(declarator) = &name.declarator {
            self.declarator(&declarator.node, &mut ty, &mut Vec::new());
        }
        ty
    }

    fn base_type(&mut self, specifiers: &[&Node<ast::TypeSpecifier>], qualifiers: &[&ast::TypeQualifier]) -> Type {
        use ast::TypeSpecifier as T;
        let has = |wanted: T| specifiers.iter().any(|it| it.node == wanted);
        let (is_unsigned, narrow_bits) = (has(T::Unsigned), has(T::Char).then_some(8).or(has(T::Short).then_some(16)));
        let mut ty = Type {
            base: if has(T::Bool) { Base::Boolean } else { Base::Integer { is_unsigned, narrow_bits } },
            ..Type::default()
        };
        let unknown = |what| Type { oddity: Some(what), ..Type::default() };
        for specifier in specifiers {
            match &specifier.node {
                T::Char | T::Short | T::Int | T::Long | T::Signed | T::Unsigned | T::Bool => {}
                T::Enum(it) => self.enumerators(&it.node),
                T::TypedefName(name) => {
                    let id = self.find(&source_name(&name.node.name), self.span(name).first);
                    ty = id.map_or(unknown("of a type that the parser cannot read"), |id| self.symbols[id].ty.clone());
                }
                T::TypeOf(of) => {
                    ty = match &of.node {
                        ast::TypeOf::Type(name) => self.type_name(&name.node),
                        ast::TypeOf::Expression(expr) => match self.expression(expr).element() {
                            Some((id, subscripts))
                                if let Some(layers) = self.symbols[id].ty.layers.get(subscripts.len()..) =>
                            {
                                Type { layers: layers.to_vec(), ..self.symbols[id].ty.clone() }
                            }
                            _ => unknown("declared with `typeof`"),
                        },
                    };
                }
                T::Atomic(_) => ty = unknown("_Atomic"),
                _ => ty.base = Base::Other,
            }
        }
        for qualifier in qualifiers {
            qualify(&mut ty, qualifier);
        }
        ty
    }

    fn enumerators(&mut self, list: &ast::EnumType) {
        let mut last: Option<(Id, i64)> = None;
        for (at, enumerator) in (0..).zip(&list.enumerators) {
            let span = self.span(enumerator);
            let value = match (&enumerator.node.expression, last) {
                (Some(value), _) => self.expression(value),
                (None, None) => integer(at, span),
                (None, Some((id, given))) => {
                    let [base, offset] =
                        [Expr { kind: ExprKind::Name(id), span }, integer(at - given, span)].map(Box::new);
                    Expr { kind: ExprKind::Binary(Operator::Plus, base, offset), span }
                }
            };
            let ty = Type {
                base: Base::Integer { is_unsigned: false, narrow_bits: None },
                is_const: true,
                ..Type::default()
            };
            let id = self.add(&enumerator.node.identifier, ty, Storage::Enumerator);
            self.symbols[id].initialiser = Some(value);
            last = enumerator.node.expression.as_ref().map(|_| (id, at)).or(last);
        }
    }

    /// Adds the declarator's layers to the type, and its array sizes to `sizes`. Returns the name.
    fn declarator<'d>(
        &mut self,
        declarator: &'d ast::Declarator,
        ty: &mut Type,
        sizes: &mut Vec<Expr>,
    ) -> Option<&'d Node<ast::Identifier>> {
        use ast::DerivedDeclarator as D;
        let (pointers, suffixes): (Vec<_>, Vec<_>) =
            declarator.derived.iter().partition(|it| matches!(it.node, D::Pointer(_) | D::Block(_)));
        for derived in pointers.into_iter().chain(suffixes.into_iter().rev()) {
            let layer = match &derived.node {
                D::Pointer(qualifiers) | D::Block(qualifiers) => {
                    for qualifier in qualifiers {
                        if let ast::PointerQualifier::TypeQualifier(it) = &qualifier.node {
                            qualify(ty, &it.node);
                        }
                    }
                    Layer::Pointer
                }
                D::Array(array) => {
                    if let ast::ArraySize::VariableExpression(size) = &array.node.size {
                        sizes.push(self.expression(size));
                    }
                    Layer::Array
                }
                D::Function(_) | D::KRFunction(_) => Layer::Function,
            };
            ty.layers.insert(0, layer);
        }
        match &declarator.kind.node {
            ast::DeclaratorKind::Abstract => None,
            ast::DeclaratorKind::Identifier(name) => Some(name),
            ast::DeclaratorKind::Declarator(inner) => self.declarator(&inner.node, ty, sizes),
        }
    }
}

fn qualify(ty: &mut Type, qualifier: &ast::TypeQualifier) {
    match qualifier {
        ast::TypeQualifier::Const => ty.is_const = true,
        ast::TypeQualifier::Volatile => ty.oddity = Some("volatile"),
        ast::TypeQualifier::Atomic => ty.oddity = Some("_Atomic"),
        _ => {}
    }
}
