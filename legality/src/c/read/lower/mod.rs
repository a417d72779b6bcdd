//! Turns the parser's trees into the typed form: binds names, and writes out what C leaves implicit.
//!
//! In `enum { K = 1 }; a[i] + K` the name `a` becomes a symbol, `K` becomes 1, and the element is loaded and
//! converted to the type of the sum. Every variant of the parser's tree has an arm of its own.

mod declaration;
mod directive;
mod expression;
mod operators;
mod statement;
mod types;

use super::outline::{Item, Outline};
use super::parse::{self, Parsed};
use super::tokens::{Tokens, is_identifier, spelling, split};
use crate::c::ir::{Integer, Refusal, Span, Stmt, Storage, Symbol, SymbolId, Text, Type, Unit, Unknown};
use lang_c::{ast, span::Node};
use rustc_hash::FxHashMap;

/// The integer types whose size depends on the target, as the preprocessor's own macros give them.
#[derive(Clone, Copy)]
struct Target {
    char: Integer,
    int: Integer,
    long_bits: u32,
    pointer_bits: u32,
    has_short_enums: bool,
}

impl Target {
    fn new(tokens: &Tokens) -> Target {
        let bits = |name: &str, usual: u32| {
            let bytes = tokens.number(name).and_then(|bytes| bytes.to_i64()).filter(|bytes| (1..=16).contains(bytes));
            bytes.map_or(usual, |bytes| 8 * bytes as u32)
        };
        Target {
            char: Integer::new(8, tokens.number("__CHAR_UNSIGNED__").is_none()),
            int: Integer::new(bits("__SIZEOF_INT__", 32), true),
            long_bits: bits("__SIZEOF_LONG__", 64),
            pointer_bits: bits("__SIZEOF_POINTER__", 64),
            has_short_enums: bits("__ARM_SIZEOF_MINIMAL_ENUM", 32) == 8,
        }
    }

    fn size(self) -> Integer {
        Integer::new(self.pointer_bits, false)
    }
}

#[derive(Default)]
struct Scope {
    names: FxHashMap<String, SymbolId>,
    tags: FxHashMap<String, Type>,
    /// Its last token.
    end: usize,
}

struct Lowering<'s, 'a> {
    tokens: &'s Tokens<'a>,
    outline: &'s Outline<'a>,
    parsed: &'s Parsed,
    target: Target,
    unit: Unit,
    /// From the file's scope inwards.
    scopes: Vec<Scope>,
    /// Globals and functions, wherever they were declared.
    linked: FxHashMap<String, SymbolId>,
    /// The declarations of array lengths that the latest types need.
    lengths: Vec<Stmt>,
    /// How many unknown sizes, alignments and offsets there have been.
    measures: std::cell::Cell<usize>,
    /// The result type of the function being read, and why nothing in it can be judged.
    result: Type,
    refusal: Option<Refusal>,
}

/// Reads the functions that matter, and the declarations that they and the assumed conditions name.
pub fn unit(tokens: &Tokens, outline: &Outline, assumed: &[String]) -> Unit {
    let extra = assumed.iter().flat_map(|text| split(text)).map(|(token, _)| token);
    let needed = outline.needs(&Vec::from_iter(extra), tokens);
    let items: Vec<_> = needed.iter().map(|at| (&outline.items[*at], parse::item(tokens, outline, *at))).collect();
    let (nothing, target) = (Parsed::default(), Target::new(tokens));
    let mut lowering = Lowering {
        tokens,
        outline,
        parsed: &nothing,
        target,
        unit: Unit::default(),
        scopes: vec![Scope { end: usize::MAX, ..Scope::default() }],
        linked: FxHashMap::default(),
        lengths: Vec::new(),
        measures: 0.into(),
        result: target.int.into(),
        refusal: None,
    };
    for (item, parsed) in &items {
        match parsed {
            Ok(parsed) => {
                lowering.parsed = parsed;
                parsed.declarations.iter().for_each(|declaration| lowering.external(declaration, item.span));
            }
            Err(refusal) => {
                let unknown = lowering.unknown("C that the parser cannot read", item.span);
                lowering.unit.unread.push((item.span, refusal.clone(), unknown));
            }
        }
    }
    lowering.mark_threadprivate();
    for symbol in lowering.unit.symbols.iter_mut().filter(|it| it.is_lasting()) {
        symbol.is_on_device = tokens.is_on_device(&symbol.name, symbol.life.first);
    }
    lowering.unit
}

impl Lowering<'_, '_> {
    /// A directive in a function names a variable of that function.
    fn mark_threadprivate(&mut self) {
        for (name, at) in &self.tokens.per_thread {
            let is_inside = |it: &&Item| it.is_function && it.span.holds(*at) && it.span.first < *at;
            let (name, function) = (spelling(name), self.outline.items.iter().find(is_inside));
            let is_named = |it: &&mut Symbol| it.name == name && it.is_lasting() && it.life.holds(*at);
            if let Some(symbol) = self.unit.symbols.iter_mut().rfind(is_named) {
                symbol.is_per_thread |= function.is_none_or(|function| function.span.holds(symbol.life.first));
            }
        }
    }

    fn external(&mut self, declaration: &ast::ExternalDeclaration, item: Span) {
        match declaration {
            ast::ExternalDeclaration::Declaration(declaration) => drop(self.declaration(declaration)),
            ast::ExternalDeclaration::FunctionDefinition(definition) => self.function(definition, item),
            ast::ExternalDeclaration::StaticAssert(assertion) => self.assertion(assertion),
        }
    }

    /// It runs nothing, but a type in it may declare enumerators.
    fn assertion(&mut self, assertion: &Node<ast::StaticAssert>) {
        self.expression(&assertion.node.expression);
    }

    fn span<T>(&self, node: &Node<T>) -> Span {
        self.parsed.span(node.span)
    }

    fn find(&self, name: &str) -> Option<SymbolId> {
        self.scopes.iter().rev().find_map(|scope| scope.names.get(name).copied())
    }

    fn scope(&mut self) -> &mut Scope {
        let last = self.scopes.len() - 1;
        &mut self.scopes[last]
    }

    fn scoped<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes.push(Scope { end: span.last, ..Scope::default() });
        let result = work(self);
        self.scopes.pop();
        result
    }

    /// A symbol that no name leads to.
    fn hidden(&mut self, name: String, first: usize, ty: Type, storage: Storage) -> SymbolId {
        let life = Span { first, last: self.scope().end };
        self.unit.symbols.push(Symbol {
            name,
            ty,
            storage,
            life,
            initialiser: None,
            is_defined: false,
            is_per_thread: false,
            is_on_device: false,
        });
        self.unit.symbols.len() - 1
    }

    fn add(&mut self, name: String, first: usize, ty: Type, storage: Storage) -> SymbolId {
        let id = self.hidden(name.clone(), first, ty, storage);
        self.scope().names.insert(name, id);
        id
    }

    /// Code that is not looked into, with all that it names.
    fn unknown(&self, what: &str, span: Span) -> Unknown {
        let words = (span.first..=span.last).map(|at| self.tokens.text(at));
        let names = words.clone().filter(|word| is_identifier(word));
        let mut named: Vec<SymbolId> = names.filter_map(|name| self.find(&spelling(name))).collect();
        named.sort_unstable();
        named.dedup();
        let may_jump = words.clone().any(|word| matches!(word, "goto" | "break" | "continue" | "case" | "default"));
        let is_label = |at: usize| self.tokens.text(at) == ":" && is_identifier(self.tokens.text(at - 1));
        let starts =
            |at: usize| at < span.first || matches!(self.tokens.text(at), ";" | "{" | "}" | ")" | "else" | ":");
        let has_label = (span.first.max(2)..span.last).any(|at| is_label(at) && starts(at - 2));
        Unknown { what: what.into(), named, may_jump: may_jump || has_label }
    }
}
