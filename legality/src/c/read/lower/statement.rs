//! Statements. A label becomes a statement of its own, and `#pragma scop` takes in all up to its `#pragma endscop`.

use super::Lowering;
use crate::c::ir::{Directive, Form, Label, Loop, Span, Stmt, StmtKind, Storage, TypeKind};
use crate::c::read::tokens::{is_identifier, spelling};
use lang_c::{ast, span::Node};

impl Lowering<'_, '_> {
    pub(super) fn statement(&mut self, node: &Node<ast::Statement>) -> Stmt {
        let span = self.span(node);
        if self.parsed.unread.iter().any(|unread| unread.first == span.first) {
            return Stmt { kind: self.unread(span), span };
        }
        Stmt { kind: self.scoped(span, |this| this.statement_kind(&node.node, span)), span }
    }

    /// A statement that the parser could not read. If it may be a declaration, what it may declare is not modelled.
    fn unread(&mut self, span: Span) -> StmtKind {
        let (tokens, unknown) = (self.tokens, self.unknown("C that the parser cannot read", span));
        let is_type = |this: &Self, at| {
            this.find(&spelling(tokens.text(at))).map(|id| this.unit.symbols[id].storage == Storage::Typedef)
        };
        let is_statement =
            matches!(tokens.text(span.first), "if" | "for" | "while" | "switch" | "return" | "goto" | "*")
                || is_type(self, span.first) == Some(false);
        let (mut at, mut is_initialiser) = (span.first, false);
        while at < span.last && !is_statement {
            match tokens.text(at) {
                "=" | "," => is_initialiser = tokens.text(at) == "=",
                "[" | "(" | "{" if is_initialiser || tokens.text(at) == "[" => at = tokens.closing(at),
                name if !is_initialiser && is_identifier(name) => {
                    let ty = TypeKind::Unknown("in a declaration that the parser cannot read").into();
                    self.add(spelling(name), at, ty, Storage::Automatic);
                }
                _ => {}
            }
            at += 1;
        }
        StmtKind::Unknown(unknown)
    }

    fn statement_kind(&mut self, statement: &ast::Statement, span: Span) -> StmtKind {
        use ast::Statement as S;
        match statement {
            S::Compound(items) => StmtKind::Block(self.block(items)),
            S::Expression(None) => StmtKind::Block(Vec::new()),
            S::Expression(Some(expr)) => StmtKind::Expression(self.value(expr)),
            S::If(Node { node: it, .. }) => {
                let (test, then) = (self.value(&it.condition), self.statement(&it.then_statement));
                let otherwise = it.else_statement.as_ref().map_or(Stmt::empty(span), |it| self.statement(it));
                StmtKind::If(test, [then, otherwise].into())
            }
            S::For(Node { node: it, .. }) => {
                let kind = match &it.initializer.node {
                    ast::ForInitializer::Empty => None,
                    ast::ForInitializer::Expression(expr) => Some(StmtKind::Expression(self.value(expr))),
                    ast::ForInitializer::Declaration(declaration) => {
                        Some(StmtKind::Block(self.declaration(declaration)))
                    }
                    ast::ForInitializer::StaticAssert(assertion) => {
                        self.assertion(assertion);
                        None
                    }
                };
                let start = kind.map(|kind| Stmt { kind, span: self.span(&it.initializer) });
                let [test, step] = [&it.condition, &it.step].map(|part| part.as_ref().map(|expr| self.value(expr)));
                StmtKind::Loop(Loop { start, test, step, body: self.statement(&it.statement), is_do: false }.into())
            }
            S::While(Node { node: it, .. }) => {
                let (test, body) = (Some(self.value(&it.expression)), self.statement(&it.statement));
                StmtKind::Loop(Loop { start: None, test, step: None, body, is_do: false }.into())
            }
            S::DoWhile(Node { node: it, .. }) => {
                let (body, test) = (self.statement(&it.statement), Some(self.value(&it.expression)));
                StmtKind::Loop(Loop { start: None, test, step: None, body, is_do: true }.into())
            }
            S::Switch(Node { node: it, .. }) => match (&it.expression.node, self.tokens.pragma(span.first)) {
                (ast::Expression::Comma(parts), Some(pragma)) => {
                    let arguments = parts.iter().skip(2).map(|part| self.expression(part)).collect();
                    let directive = self.directive(pragma, arguments, Span::at(span.first));
                    StmtKind::Directive(directive.into(), self.statement(&it.statement).into())
                }
                _ => StmtKind::Switch(self.value(&it.expression), self.statement(&it.statement).into()),
            },
            S::Labeled(Node { node: it, .. }) => {
                let label = match &it.label.node {
                    ast::Label::Identifier(name) => Label::Named(name.node.name.clone()),
                    ast::Label::Case(value) => {
                        let value = self.value(value);
                        Label::Case([value.clone(), value].into())
                    }
                    ast::Label::CaseRange(range) => {
                        Label::Case([&range.node.low, &range.node.high].map(|it| self.value(it)).into())
                    }
                    ast::Label::Default => Label::Default,
                };
                let label = Stmt { kind: StmtKind::Label(label), span: self.span(&it.label) };
                StmtKind::Block(vec![label, self.statement(&it.statement)])
            }
            S::Goto(label) => StmtKind::Goto(label.node.name.clone()),
            S::Continue => StmtKind::Continue,
            S::Break => StmtKind::Break,
            S::Return(value) => StmtKind::Return(value.as_ref().map(|value| {
                let value = self.value(value);
                self.convert(value, &self.result)
            })),
            S::Asm(_) => StmtKind::Unknown(self.unknown("an `asm` statement", span)),
        }
    }

    fn block(&mut self, items: &[Node<ast::BlockItem>]) -> Vec<Stmt> {
        let (mut statements, mut scop): (Vec<Stmt>, _) = (Vec::new(), None);
        for item in items {
            let span = self.span(item);
            match (&item.node, self.tokens.pragma(span.first).filter(|it| it.is_scop()).map(|it| &it.name[..])) {
                (_, Some("scop")) => scop = Some((span.first, statements.len())),
                (_, Some(_)) => {
                    let Some((first, start)) = scop.take() else { continue };
                    let span = Span { first, ..span };
                    let body = Stmt { kind: StmtKind::Block(statements.split_off(start)), span };
                    let directive = Directive::new(Span::at(first), Form::Scop);
                    statements.push(Stmt { kind: StmtKind::Directive(directive.into(), body.into()), span });
                }
                (ast::BlockItem::Declaration(it), None) => statements.extend(self.declaration(it)),
                (ast::BlockItem::StaticAssert(it), None) => self.assertion(it),
                (ast::BlockItem::Statement(Node { node: ast::Statement::Expression(None), .. }), None) => {}
                (ast::BlockItem::Statement(it), None) => statements.push(self.statement(it)),
            }
        }
        statements
    }
}
