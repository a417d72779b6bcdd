//! Turns the parser's tree into a [`Function`]: resolves names, and notes what happens to each variable.
//!
//! In `double *next = a + 1; foo(&n);` the pointer `next` is *wild*, since it may overlap any array, and
//! `n` has its address taken. The whole function is searched for such facts, not only its nests.

use super::Source;
use super::parse::{self, Parsed, source_name};
use super::tokens::{Refusal, Span, is_identifier, spelling};
use super::tree::{Expr, ExprKind, Function, Id, Layer, Loop, Operator, Stmt, StmtKind, Storage, Symbol, Type};
use lang_c::{ast, span::Node};
use omega::Int;
use rustc_hash::FxHashMap;

mod declaration;
mod expression;

struct Resolver<'s, 'a> {
    source: &'s Source<'a>,
    parsed: &'s Parsed,
    symbols: Vec<Symbol>,
    /// Each name's symbols, with the last token that can see them. The last visible one hides the others.
    names: FxHashMap<String, Vec<(Id, usize)>>,
    /// The last token of the innermost scope.
    scope_end: usize,
    effects: Vec<usize>,
    labels: Vec<usize>,
}

/// Reads a function, after the declarations that it and the extra names need.
pub(super) fn function(source: &Source, item: usize, extra: &[&str]) -> Result<Function, Refusal> {
    let Source { tokens, outline } = source;
    let parsed = parse::item(source, item)?;
    let needed: Vec<_> =
        outline.needs(item, extra, tokens).into_iter().filter_map(|at| parse::item(source, at).ok()).collect();
    let (symbols, names, effects, labels) = Default::default();
    let mut resolver = Resolver { source, parsed: &parsed, symbols, names, scope_end: usize::MAX, effects, labels };
    for global in &needed {
        resolver.parsed = global;
        for declaration in &global.declarations {
            if let ast::ExternalDeclaration::Declaration(declaration) = declaration {
                resolver.declaration(&declaration.node, Storage::Global);
            }
        }
    }
    let span = outline.items[item].span;
    let [ast::ExternalDeclaration::FunctionDefinition(definition)] = &parsed.declarations[..] else {
        return Err(Refusal::new(Span::at(span.first), "the parser does not find a function here"));
    };
    (resolver.parsed, resolver.scope_end) = (&parsed, span.last);
    resolver.parameters(&definition.node);
    let body = resolver.statement(&definition.node.statement);
    let Resolver { mut symbols, mut effects, labels, .. } = resolver;
    // Only now is it known which pointers are wild: in a loop, a write may come before the line that sets one.
    effects.extend(symbols.iter().filter(|symbol| symbol.is_wild).flat_map(|symbol| &symbol.writes));
    let per_thread = tokens
        .pragmas
        .iter()
        .filter(|(_, pragma)| pragma.name == "threadprivate")
        .flat_map(|(_, pragma)| &pragma.clauses);
    for name in per_thread.flat_map(|clause| clause.arguments.concat()) {
        let named =
            symbols.iter_mut().filter(|symbol| symbol.name == spelling(name) && symbol.storage != Storage::Automatic);
        for symbol in named {
            symbol.ty.oddity = Some("threadprivate");
        }
    }
    Ok(Function { symbols, body, effects, labels })
}

impl Resolver<'_, '_> {
    fn span<T>(&self, node: &Node<T>) -> Span {
        self.parsed.span(node.span)
    }

    fn find(&self, name: &str, at: usize) -> Option<Id> {
        self.names.get(name)?.iter().rfind(|(_, last)| *last >= at).map(|(id, _)| *id)
    }

    fn add(&mut self, name: &Node<ast::Identifier>, ty: Type, storage: Storage) -> Id {
        self.add_at(source_name(&name.node.name), self.span(name).first, ty, storage)
    }

    fn add_at(&mut self, name: String, first: usize, ty: Type, storage: Storage) -> Id {
        let (id, life) = (self.symbols.len(), Span { first, last: self.scope_end });
        self.names.entry(name.clone()).or_default().push((id, life.last));
        self.symbols.push(Symbol { name, ty, storage, life, ..Symbol::default() });
        id
    }

    /// Assumes the worst of every variable that is named in code that is not looked into.
    fn distrust(&mut self, span: Span) {
        self.effects.push(span.first);
        for at in (span.first..=span.last).filter(|at| is_identifier(self.source.tokens.text(*at))) {
            if let Some(id) = self.find(&spelling(self.source.tokens.text(at)), at) {
                self.symbols[id].reads.push(at);
                self.take_address(id, 0);
            }
        }
    }

    /// Notes that other code may set the variable, or its part under this many subscripts.
    fn take_address(&mut self, id: Id, subscripts: usize) {
        let symbol = &mut self.symbols[id];
        symbol.is_address_taken |= subscripts == 0;
        symbol.is_wild |= symbol.ty.layers.iter().skip(subscripts).any(|layer| *layer == Layer::Pointer);
    }

    /// A statement that the parser could not read. It may set what it names, hold a label, or declare names.
    fn unread(&mut self, span: Span) -> StmtKind {
        let tokens = &self.source.tokens;
        self.distrust(span);
        self.labels.extend((span.first..span.last).find(|at| tokens.text(*at) == ":"));
        let storage = |this: &Self, at| this.find(&spelling(tokens.text(at)), at).map(|id| this.symbols[id].storage);
        let is_statement = matches!(tokens.text(span.first), "if" | "for" | "while" | "switch" | "return" | "goto")
            || storage(self, span.first).is_some_and(|it| it != Storage::Typedef);
        let (mut at, mut is_initialiser) = (span.first, false);
        while at < span.last && !is_statement {
            match tokens.text(at) {
                "=" | "," => is_initialiser = tokens.text(at) == "=",
                "[" | "(" | "{" if is_initialiser || tokens.text(at) == "[" => at = tokens.closing(at),
                name if !is_initialiser && is_identifier(name) && storage(self, at) != Some(Storage::Typedef) => {
                    let ty = Type { oddity: Some("in a declaration that the parser cannot read"), ..Type::default() };
                    self.add_at(spelling(name), at, ty, Storage::Automatic);
                }
                _ => {}
            }
            at += 1;
        }
        StmtKind::Unsupported("C that the parser cannot read", None)
    }

    fn statement(&mut self, node: &Node<ast::Statement>) -> Stmt {
        let span = self.span(node);
        if self.parsed.unread.iter().any(|unread| unread.first == span.first) {
            return Stmt { kind: self.unread(span), span };
        }
        let outer = std::mem::replace(&mut self.scope_end, span.last);
        let kind = self.statement_kind(&node.node, span);
        self.scope_end = outer;
        Stmt { kind, span }
    }

    fn unsupported(
        &mut self,
        what: &'static str,
        test: Option<&Node<ast::Expression>>,
        body: Option<&Node<ast::Statement>>,
    ) -> StmtKind {
        if let Some(test) = test {
            self.expression(test);
        }
        StmtKind::Unsupported(what, body.map(|body| self.statement(body).into()))
    }

    fn statement_kind(&mut self, statement: &ast::Statement, span: Span) -> StmtKind {
        use ast::Statement as S;
        match statement {
            S::Compound(items) => {
                let items = items.iter().filter_map(|item| match &item.node {
                    ast::BlockItem::Declaration(it) => {
                        Some(Stmt { kind: self.declaration(&it.node, Storage::Automatic), span: self.span(it) })
                    }
                    ast::BlockItem::Statement(it) if !matches!(it.node, S::Expression(None)) => {
                        Some(self.statement(it))
                    }
                    _ => None,
                });
                StmtKind::Block(items.collect())
            }
            S::Expression(None) => StmtKind::Block(Vec::new()),
            S::Expression(Some(expr)) => StmtKind::Expression(self.expression(expr)),
            S::If(Node { node: it, .. }) => {
                let (condition, then) = (self.expression(&it.condition), self.statement(&it.then_statement));
                StmtKind::If(
                    condition,
                    then.into(),
                    it.else_statement.as_ref().map(|otherwise| self.statement(otherwise).into()),
                )
            }
            S::For(it) => self.for_loop(&it.node),
            S::Switch(Node { node: it, .. }) => match &it.expression.node {
                ast::Expression::Comma(parts) if self.source.tokens.pragma(span.first).is_some() => {
                    let arguments = parts.iter().skip(2).map(|part| self.expression(part)).collect();
                    // Naming a variable in a clause does not read it.
                    for symbol in &mut self.symbols {
                        while symbol.reads.last() == Some(&span.first) {
                            symbol.reads.pop();
                        }
                    }
                    StmtKind::Pragma(arguments, self.statement(&it.statement).into())
                }
                _ => self.unsupported("a `switch`", Some(&it.expression), Some(&it.statement)),
            },
            S::While(Node { node: it, .. }) => {
                self.unsupported("a `while` loop", Some(&it.expression), Some(&it.statement))
            }
            S::DoWhile(Node { node: it, .. }) => {
                self.unsupported("a `do` loop", Some(&it.expression), Some(&it.statement))
            }
            S::Labeled(it) => {
                self.labels.push(span.first);
                StmtKind::Block(vec![self.statement(&it.node.statement)])
            }
            S::Goto(_) => self.unsupported("a `goto`", None, None),
            S::Continue => self.unsupported("a `continue`", None, None),
            S::Break => self.unsupported("a `break`", None, None),
            S::Return(value) => self.unsupported("a `return`", value.as_deref(), None),
            S::Asm(_) => {
                self.distrust(span);
                self.unsupported("an `asm` statement", None, None)
            }
        }
    }

    fn for_loop(&mut self, it: &ast::ForStatement) -> StmtKind {
        let start = match &it.initializer.node {
            ast::ForInitializer::Expression(expr) => match self.expression(expr).kind {
                ExprKind::Assign(target, None, value) if let ExprKind::Name(id) = target.kind => Some((id, *value)),
                _ => None,
            },
            ast::ForInitializer::Declaration(declaration) => {
                match self.declaration(&declaration.node, Storage::Automatic) {
                    StmtKind::Declaration(list) if let [(id, _)] = list[..] => {
                        self.symbols[id].initialiser.clone().map(|value| (id, value))
                    }
                    _ => None,
                }
            }
            _ => None,
        };
        let [test, step] = [&it.condition, &it.step].map(|part| part.as_ref().map(|expr| self.expression(expr)));
        let body = self.statement(&it.statement);
        let shape = start.filter(|(counter, _)| self.symbols[*counter].ty.is_integer()).and_then(|(counter, start)| {
            let ((test, bound), step) = (bound_of(counter, test?)?, step_of(counter, step?)?);
            let is_plain = !bound.names().chain(step.names()).any(|id| id == counter);
            is_plain.then_some((counter, start, test, bound, step))
        });
        match shape {
            Some((counter, start, test, bound, step)) => {
                StmtKind::Loop(Loop { counter, start, test, bound, step, body }.into())
            }
            None => StmtKind::Unsupported(
                "a `for` that is not of the form `for (i = start; i < end; i += step)`",
                Some(body.into()),
            ),
        }
    }
}

/// The test with the counter on its left.
fn bound_of(counter: Id, test: Expr) -> Option<(Operator, Expr)> {
    use Operator::{Greater, GreaterOrEqual, Less, LessOrEqual, NotEquals};
    let ExprKind::Binary(operator, left, right) = test.kind else { return None };
    let mirrors = [
        (Less, Greater),
        (LessOrEqual, GreaterOrEqual),
        (Greater, Less),
        (GreaterOrEqual, LessOrEqual),
        (NotEquals, NotEquals),
    ];
    let (operator, mirrored) = mirrors.into_iter().find(|(known, _)| *known == operator)?;
    if left.kind == ExprKind::Name(counter) {
        Some((operator, *right))
    } else {
        (right.kind == ExprKind::Name(counter)).then_some((mirrored, *left))
    }
}

/// What the step adds to the counter.
fn step_of(counter: Id, step: Expr) -> Option<Expr> {
    let name = ExprKind::Name(counter);
    let ExprKind::Assign(target, operator, value) = step.kind else { return None };
    let (operator, amount) = match (operator, value.kind.clone()) {
        (Some(operator), _) => (operator, value),
        (None, ExprKind::Binary(operator, left, amount)) if left.kind == name => (operator, amount),
        (None, ExprKind::Binary(Operator::Plus, amount, right)) if right.kind == name => (Operator::Plus, amount),
        _ => return None,
    };
    match operator {
        _ if target.kind != name => None,
        Operator::Plus => Some(*amount),
        Operator::Minus => Some(Expr { span: amount.span, kind: ExprKind::Negative(amount) }),
        _ => None,
    }
}

fn integer(n: impl Into<Int>, span: Span) -> Expr {
    Expr { kind: ExprKind::Integer(n.into()), span }
}
