//! Finds the places in a file that need an answer, and what is known on the way to each.
//!
//! Around a nest, `for (k = 0; k < n; k++) if (k % 2)` says that `k` is odd and below `n`, provided that
//! nothing inside changes either. A fact that might not last is dropped, which never makes a verdict legal.

use super::affine::Scope;
use super::directive::Pragma;
use super::tokens::{Refusal, Span, is_identifier, split};
use super::tree::{Expr, Function, Stmt, StmtKind, Storage};
use super::{Source, resolve};
use crate::Error;
use omega::{Formula, Solver, Term};

const MAX_AROUND: usize = 256;

/// A pragma's statement, and the statements around it from the function's body inwards.
pub(super) struct Site<'f> {
    pub function: &'f Function,
    pub statement: &'f Stmt,
    pub around: Vec<&'f Stmt>,
}

/// The user's conditions, and for each why it has suited no nest yet.
pub(super) struct Assumed<'a> {
    pub texts: &'a [String],
    faults: Vec<Option<omega::Error>>,
    is_used: Vec<bool>,
}

impl<'a> Assumed<'a> {
    pub fn new(texts: &'a [String]) -> Assumed<'a> {
        Assumed { texts, faults: vec![None; texts.len()], is_used: vec![false; texts.len()] }
    }

    pub fn finish(self) -> Result<(), Error> {
        let mut unused = self.texts.iter().zip(self.faults).zip(self.is_used).filter(|(_, is_used)| !is_used);
        unused
            .find_map(|((text, fault), _)| {
                Some(Error::Notation { place: format!("the assumption `{text}`"), error: fault? })
            })
            .map_or(Ok(()), Err)
    }
}

/// Calls `visit` on each wanted pragma, in order, with its site or the reason why it has none.
pub(super) fn each(
    source: &Source,
    assumed: &[String],
    wanted: impl Fn(&Pragma) -> bool,
    mut visit: impl FnMut(usize, Result<Site, Refusal>),
) {
    let Source { tokens, outline } = source;
    let extra: Vec<&str> = assumed
        .iter()
        .flat_map(|text| split(text))
        .map(|(token, _)| token)
        .filter(|token| is_identifier(token))
        .collect();
    let mut latest: Option<(usize, Result<Function, Refusal>)> = None;
    for (at, _) in tokens.pragmas.iter().filter(|(at, pragma)| wanted(pragma) && !tokens.is_in_system_header(*at)) {
        let Some(item) = outline.items.iter().position(|item| item.is_function && item.span.holds(*at)) else {
            visit(
                *at,
                Err(Refusal::new(Span::at(*at), "the directive is not inside a function that the parser can find")),
            );
            continue;
        };
        latest.take_if(|(known, _)| *known != item);
        let (_, function) = latest.get_or_insert_with(|| (item, resolve::function(source, item, &extra)));
        visit(*at, function.as_ref().map_err(Refusal::clone).and_then(|function| locate(function, *at)));
    }
}

fn locate(function: &Function, at: usize) -> Result<Site<'_>, Refusal> {
    let mut site = Site { function, statement: &function.body, around: Vec::new() };
    while !(matches!(site.statement.kind, StmtKind::Pragma(..)) && site.statement.span.first == at) {
        if site.around.len() == MAX_AROUND {
            return Err(Refusal::new(
                Span::at(at),
                format!("it is inside more than {MAX_AROUND} statements, which is the limit"),
            ));
        }
        site.around.push(site.statement);
        let inner = site.statement.children().into_iter().find(|child| child.span.holds(at));
        site.statement = inner.ok_or_else(|| Refusal::new(Span::at(at), "the directive is inside an expression"))?;
    }
    Ok(site)
}

impl<'f> Site<'f> {
    /// A scope for a nest here, which knows what the loops and conditions around it say.
    pub fn scope(&self, solver: &'f mut Solver, nest: Span, varying: Vec<usize>) -> Scope<'f> {
        let function = self.function;
        let mut scope = Scope::new(function, solver, nest);
        scope.varying = varying;
        for (depth, outer) in self.around.iter().enumerate() {
            // What follows the nest matters only if a loop, or another thread, can come back to the nest from there.
            let repeats = |it: &&&Stmt| !matches!(it.kind, StmtKind::Block(_) | StmtKind::If(..));
            let last = self.around[depth + 1..].iter().find(repeats).map_or(nest.last, |it| it.span.last);
            let lasts = |expr: &Expr, span: Span| expr.names().all(|id| function.keeps_value(id, span));
            let fact = match &outer.kind {
                StmtKind::If(condition, then, otherwise) => {
                    let is_then = then.span.holds(nest.first);
                    let branch = otherwise.as_ref().filter(|_| !is_then).unwrap_or(then).span;
                    let holds = lasts(condition, condition.span)
                        && lasts(condition, Span { last, ..branch })
                        && !branch.holds_any(&function.labels);
                    holds.then(|| scope.branches(condition).when[usize::from(is_then)].clone())
                }
                StmtKind::Loop(it) => {
                    scope.outer_counters.push(it.counter);
                    // The start is read once, and the bound again before each iteration.
                    let bounds = [(&it.start, outer.span), (&it.bound, Span { last, ..it.body.span })]
                        .map(|(bound, span)| lasts(bound, span).then(|| scope.term(bound)).flatten());
                    let counts =
                        function.keeps_value(it.counter, it.body.span) && !it.body.span.holds_any(&function.labels);
                    let counter = scope.name(it.counter).filter(|_| counts);
                    counter.and_then(|counter| scope.range(it, counter, bounds)).map(|range| range.domain)
                }
                _ => None,
            };
            scope.known.extend(fact);
        }
        scope
    }

    /// Adds the user's conditions that suit this place, and returns their texts.
    pub fn assume(&self, source: &Source, scope: &mut Scope, assumed: &mut Assumed) -> Result<Vec<String>, Refusal> {
        let mut used = Vec::new();
        for (at, text) in assumed.texts.iter().enumerate() {
            match Formula::parse(text, Visible { source, scope, at: self.statement.span.first }) {
                Ok(condition) => {
                    scope.known.push(condition);
                    used.push(text.clone());
                    assumed.is_used[at] = true;
                }
                Err(error) => assumed.faults[at] = Some(error),
            }
        }
        if !used.is_empty() && scope.proves(scope.context(), &false.into()) {
            return Err(Refusal::new(
                Span::at(self.statement.span.first),
                format!("the nest cannot be reached if {}", used.join(" and ")),
            ));
        }
        Ok(used)
    }
}

/// The names that a condition may use at a token: integer variables, and macros for numbers.
struct Visible<'v, 'a, 'f> {
    source: &'v Source<'a>,
    scope: &'v mut Scope<'f>,
    at: usize,
}

impl omega::Scope for Visible<'_, '_, '_> {
    fn name(&mut self, name: &str) -> Result<Term, String> {
        let symbols = &self.scope.function.symbols;
        let visible = || {
            symbols
                .iter()
                .enumerate()
                .filter(|(_, symbol)| symbol.life.holds(self.at) && symbol.storage != Storage::Typedef)
        };
        if let Some((id, _)) = visible().rfind(|(_, symbol)| symbol.name == name) {
            return self
                .scope
                .name(id)
                .ok_or_else(|| format!("`{name}` is not an integer that keeps its value in the nest"));
        }
        let number = self
            .source
            .tokens
            .macros
            .expand(&[name])
            .and_then(|text| Term::parse(&text.join(" "), &omega::Names::default()).ok());
        let integers = visible().filter(|(_, symbol)| symbol.ty.is_integer()).map(|(_, symbol)| &symbol.name[..]);
        number.ok_or_else(|| omega::Names::unknown("name", name, integers))
    }
}
