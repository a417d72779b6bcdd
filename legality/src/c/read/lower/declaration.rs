//! Declarations and function definitions. An `extern` in a block, or a repeated global, is the same symbol.

use super::{Lowering, types::Specifiers};
use crate::c::ir::{Expr, Function, Initialiser, Length, Refusal, Span, Stmt, StmtKind, Storage, SymbolId};
use crate::c::ir::{Reach, Type, TypeKind};
use crate::c::read::parse::source_name;
use crate::c::read::tokens::{is_identifier, nesting, spelling};
use lang_c::{ast, ast::StorageClassSpecifier as Class, span::Node};
use std::collections::BTreeMap;

/// Attributes that change neither which memory a variable is, nor what values it has.
const HARMLESS: &str = "attribute extension Alignas declspec aligned align unused maybe_unused used retain deprecated \
    visibility section nonstring common nocommon packed uninitialized no_reorder gnu clang";

struct Specified {
    ty: Type,
    class: Option<Class>,
    is_per_thread: bool,
}

/// Where a declaration's attributes may be, and the token at which its first declarator starts.
#[derive(Clone, Copy)]
struct Head {
    span: Span,
    declarators: usize,
}

impl Lowering<'_, '_> {
    /// The names of the attributes that touch a piece of source, without their underscores.
    pub(super) fn attributes(&self, span: Span) -> Vec<&str> {
        self.attributes_where(span, |_| true)
    }

    /// Those that are surely about the function that is named at a token: before the first declarator, or beside its own.
    /// Only these may promise something.
    fn own_attributes(&self, Head { span: head, declarators }: Head, name: usize) -> Vec<&str> {
        // The tokens outside brackets, each with the number of its declarator.
        let (mut outer, mut depth, mut commas) = (BTreeMap::new(), 0, 0);
        for (at, word) in (head.first..=head.last + 1).map(|at| (at, self.tokens.text(at))) {
            match (depth, word) {
                (0, ";") => break,
                (0, ",") => commas += 1,
                (0, _) => _ = outer.insert(at, commas),
                _ => {}
            }
            depth += nesting(word);
        }
        let own = outer.range(..=name).next_back().map(|(_, number)| number);
        self.attributes_where(head, |attribute| match outer.get(&attribute.first) {
            None => attribute.first < head.first,
            number => number == own || attribute.first < declarators,
        })
    }

    fn attributes_where(&self, span: Span, is_wanted: impl Fn(&&Span) -> bool) -> Vec<&str> {
        let (all, mut names) = (&self.parsed.attributes, Vec::new());
        let touching = all[all.partition_point(|it| it.last < span.first)..].iter();
        for attribute in touching.take_while(|it| it.first <= span.last + 1).filter(is_wanted) {
            let mut depth = 0;
            for word in (attribute.first..attribute.last).map(|at| self.tokens.text(at)) {
                // Arguments are deeper than the two brackets. Those of `_Alignas` are not, and are no names.
                depth += nesting(word);
                names.extend((depth == 2 && is_identifier(word)).then(|| word.trim_matches('_')));
            }
        }
        names
    }

    pub(super) fn with_attributes(&self, ty: Type, span: Span) -> Type {
        let is_harmless = |name: &&str| HARMLESS.split_whitespace().any(|other| other == *name);
        let is_function = matches!(ty.pointee().unwrap_or(&ty).kind, TypeKind::Function(_));
        if is_function || self.attributes(span).iter().all(is_harmless) {
            return ty;
        }
        TypeKind::Unknown("declared with an attribute that is not modelled").into()
    }

    fn specifiers(&mut self, specifiers: &[Node<ast::DeclarationSpecifier>]) -> Specified {
        use ast::DeclarationSpecifier as D;
        let (mut sorted, mut class, mut is_per_thread) = (Specifiers::default(), None, false);
        for specifier in specifiers {
            match &specifier.node {
                D::TypeSpecifier(it) => sorted.0.push(it),
                D::TypeQualifier(it) => sorted.1.push(&it.node),
                D::StorageClass(it) if it.node == Class::ThreadLocal => is_per_thread = true,
                D::StorageClass(it) => class = Some(it.node.clone()),
                // `_Noreturn` and the attributes are read from the tokens.
                D::Function(_) | D::Alignment(_) | D::Extension(_) => {}
            }
        }
        let ty = match class {
            Some(Class::Auto) if sorted.0.is_empty() => TypeKind::Unknown("declared with `auto`").into(),
            _ => self.base_type(&sorted),
        };
        Specified { ty, class, is_per_thread }
    }

    /// Whether the user's declaration of a function makes it another name for one.
    fn is_renamed(&self, name: &str, head: Span) -> bool {
        let has_label = || (head.first..head.last).any(|at| self.tokens.text(at).trim_matches('_') == "asm");
        let has_attribute = || self.attributes(head).iter().any(|it| matches!(*it, "alias" | "ifunc" | "weakref"));
        let has_pragma = || self.tokens.special.contains(&(name, "another name"));
        !self.tokens.is_in_system_header(head.last) && (has_label() || has_attribute() || has_pragma())
    }

    /// The symbol that a declarator declares.
    fn declare(&mut self, name: &Node<ast::Identifier>, ty: Type, class: Option<&Class>, place: Head) -> SymbolId {
        let (first, name, head) = (self.span(name).first, source_name(&name.node.name), place.span);
        let (mut ty, is_outer) = (self.with_attributes(ty, head), self.scopes.len() == 1);
        let is_function = matches!(ty.kind, TypeKind::Function(_));
        let promises = if is_function { self.own_attributes(place, first) } else { Vec::new() };
        let storage = match (class, &ty.kind) {
            (Some(Class::Typedef), _) => Storage::Typedef,
            (_, TypeKind::Function(_)) => Storage::Function {
                is_defined: self.outline.defines(self.tokens.text(first), self.tokens) || self.is_renamed(&name, head),
                reach: [("const", Reach::Nothing), ("pure", Reach::Reads)]
                    .into_iter()
                    .find_map(|(word, reach)| promises.contains(&word).then_some(reach))
                    .unwrap_or(Reach::Anything),
                is_internal: class == Some(&Class::Static),
                is_replaceable: self.is_renamed(&name, head)
                    || self.tokens.has_variants
                    || self.tokens.special.contains(&(&name, "weak"))
                    || self.attributes(head).iter().any(|it| matches!(*it, "weak" | "gnu_inline" | "target" | "naked")),
                never_returns: promises.contains(&"noreturn")
                    || (head.first..first).any(|at| self.tokens.text(at) == "_Noreturn"),
            },
            (Some(Class::Static), _) if is_outer => Storage::Global { is_internal: true },
            (Some(Class::Static), _) => Storage::Static,
            (Some(Class::Extern), _) => Storage::Global { is_internal: false },
            _ if is_outer => Storage::Global { is_internal: false },
            (Some(Class::Auto | Class::Register | Class::ThreadLocal) | None, _) => Storage::Automatic,
        };
        if matches!(storage, Storage::Static | Storage::Global { .. }) {
            match self.tokens.special.iter().find(|(other, _)| spelling(other) == name) {
                Some((_, "another name")) => ty = TypeKind::Unknown("renamed by a pragma").into(),
                Some((_, "weak")) if ty.is_const => ty = TypeKind::Unknown("a weak constant").into(),
                Some((_, "weak")) | None => {}
                Some((_, word)) => ty = ty.qualified(false, Some(word)),
            }
        }
        if !matches!(storage, Storage::Global { .. } | Storage::Function { .. }) {
            return self.add(name, first, ty, storage);
        }
        let Some(&id) = self.linked.get(&name) else {
            let id = self.add(name.clone(), first, ty, storage);
            self.linked.insert(name, id);
            return id;
        };
        let (end, known) = (self.scope().end, &mut self.unit.symbols[id]);
        known.life.last = known.life.last.max(end);
        if let (
            Storage::Function { is_defined, is_replaceable, .. },
            Storage::Function { is_defined: has_body, is_replaceable: has_other, .. },
        ) = (&mut known.storage, storage)
        {
            (*is_defined, *is_replaceable) = (*is_defined || has_body, *is_replaceable || has_other);
        }
        if matches!(known.ty.kind, TypeKind::Array(_, Length::Unknown)) || matches!(ty.kind, TypeKind::Unknown(_)) {
            known.ty = ty;
        }
        self.scope().names.insert(name, id);
        id
    }

    /// The statements that a declaration runs.
    pub(super) fn declaration(&mut self, declaration: &Node<ast::Declaration>) -> Vec<Stmt> {
        let (span, outer) = (self.span(declaration), std::mem::take(&mut self.lengths));
        if self.attributes(span).contains(&"cleanup") {
            self.refusal.get_or_insert(Refusal::new(span, "the `cleanup` attribute is not modelled"));
        }
        let Specified { ty: base, class, is_per_thread } = self.specifiers(&declaration.node.specifiers);
        let declarators = declaration.node.declarators.first().map_or(span.first, |first| self.span(first).first);
        for Node { node: ast::InitDeclarator { declarator, initializer }, span: place } in &declaration.node.declarators
        {
            let (ty, Some(name)) = self.declarator(&declarator.node, base.clone()) else { continue };
            let id = self.declare(name, ty, class.as_ref(), Head { span, declarators });
            self.unit.symbols[id].is_defined |= class != Some(Class::Extern);
            self.unit.symbols[id].is_per_thread |= is_per_thread;
            let initial = initializer.as_ref().map(|initial| self.initialiser(&initial.node, id));
            if self.unit.symbols[id].storage == Storage::Automatic {
                self.lengths.push(Stmt { kind: StmtKind::Declare(id, initial), span: self.parsed.span(*place) });
            } else if initial.is_some() {
                self.unit.symbols[id].initialiser = initial;
            }
        }
        std::mem::replace(&mut self.lengths, outer)
    }

    fn initialiser(&mut self, initializer: &ast::Initializer, id: SymbolId) -> Initialiser {
        match initializer {
            ast::Initializer::List(items) => self.list(items, id),
            ast::Initializer::Expression(value) => {
                let (value, ty) = (self.value(value), self.unit.symbols[id].ty.clone());
                match ty.kind {
                    TypeKind::Array(..) => Initialiser::List(vec![value]),
                    _ => Initialiser::Value(self.convert(value, &ty)),
                }
            }
        }
    }

    /// A list in braces, which also gives a length to an array of scalars that has none.
    pub(super) fn list(&mut self, items: &[Node<ast::InitializerListItem>], id: SymbolId) -> Initialiser {
        let (mut values, ty) = (Vec::new(), self.unit.symbols[id].ty.clone());
        self.flatten(items, &mut values);
        if ty.is_scalar() && values.len() == 1 {
            return Initialiser::Value(self.convert(values.remove(0), &ty));
        }
        let is_plain = items.iter().all(|item| item.node.designation.is_empty()) && !items.is_empty();
        if let TypeKind::Array(element, Length::Unknown) = ty.kind
            && (element.pointee().is_some() || values.iter().all(|value| value.ty.is_arithmetic()))
            && element.is_scalar()
            && is_plain
        {
            self.unit.symbols[id].ty.kind = TypeKind::Array(element, Length::Known(items.len().into()));
        }
        Initialiser::List(values)
    }

    fn flatten(&mut self, items: &[Node<ast::InitializerListItem>], values: &mut Vec<Expr>) {
        for item in items {
            match &item.node.initializer.node {
                ast::Initializer::Expression(value) => values.push(self.value(value)),
                ast::Initializer::List(inner) => self.flatten(inner, values),
            }
        }
    }

    pub(super) fn function(&mut self, definition: &Node<ast::FunctionDefinition>, item: Span) {
        let ast::FunctionDefinition { specifiers, declarator, statement, .. } = &definition.node;
        let Specified { ty, class, .. } = self.specifiers(specifiers);
        let (ty, Some(name)) = self.declarator(&declarator.node, ty) else { return };
        self.result = if let TypeKind::Function(result) = &ty.kind { (**result).clone() } else { ty.clone() };
        let Span { first: declarators, last } = self.span(declarator);
        let symbol = self.declare(name, ty, class.as_ref(), Head { span: Span { last, ..item }, declarators });
        (self.refusal, self.lengths) = (None, Vec::new());
        let (name, ty) = (format!("{}(…)", self.unit.symbols[symbol].name), Type::from(self.result.kind.clone()));
        let result = self.scoped(item, |this| this.hidden(name, item.first, ty, Storage::Automatic));
        let (parameters, body) = self.scoped(item, |this| {
            let parameters = this.parameters(&definition.node);
            let mut body = std::mem::take(&mut this.lengths);
            body.push(this.statement(statement));
            (parameters, Stmt { kind: StmtKind::Block(body), span: item })
        });
        self.unit.functions.push(Function { symbol, parameters, result, body, refusal: self.refusal.take() });
    }

    fn parameters(&mut self, definition: &ast::FunctionDefinition) -> Vec<SymbolId> {
        use ast::DerivedDeclarator as D;
        let nested = std::iter::successors(Some(&definition.declarator.node), |outer| match &outer.kind.node {
            ast::DeclaratorKind::Declarator(inner) => Some(&inner.node),
            ast::DeclaratorKind::Abstract | ast::DeclaratorKind::Identifier(_) => None,
        });
        let is_list = |it: &&Node<D>| matches!(it.node, D::Function(_) | D::KRFunction(_));
        let list = nested.filter_map(|declarator| declarator.derived.iter().find(is_list)).last().map(|it| &it.node);
        let mut parameters = Vec::new();
        if let Some(D::Function(list)) = list {
            for parameter in &list.node.parameters {
                let Specified { ty, .. } = self.specifiers(&parameter.node.specifiers);
                let declared = parameter.node.declarator.as_ref().map(|it| self.declarator(&it.node, ty.clone()));
                let ((ty, name), span) = (declared.unwrap_or((ty, None)), self.span(parameter));
                let name = name.map_or(String::new(), |name| source_name(&name.node.name));
                let ty = adjusted(self.with_attributes(ty, span));
                parameters.push(self.add(name, span.first, ty, Storage::Automatic));
            }
        } else if let Some(D::KRFunction(names)) = list {
            for old_style in &definition.declarations {
                let statements = self.declaration(old_style).into_iter();
                let is_length = |id: &SymbolId| self.unit.symbols[*id].storage == Storage::Length;
                let lengths = statements.filter(|it| matches!(&it.kind, StmtKind::Declare(id, _) if is_length(id)));
                self.lengths.extend(Vec::from_iter(lengths));
            }
            // A parameter that no declaration gives a type is an `int`.
            for name in names {
                let (first, name) = (self.span(name).first, source_name(&name.node.name));
                let known = self.scope().names.get(&name).copied();
                let id = known.unwrap_or_else(|| self.add(name, first, self.target.int.into(), Storage::Automatic));
                self.unit.symbols[id].ty = adjusted(self.unit.symbols[id].ty.clone());
                parameters.push(id);
            }
        }
        parameters
    }
}

/// A parameter that is declared as an array or a function is a pointer.
fn adjusted(ty: Type) -> Type {
    match &ty.kind {
        TypeKind::Array(element, _) => TypeKind::Pointer(element.clone()).into(),
        TypeKind::Function(_) => ty.pointer(),
        _ => ty,
    }
}
