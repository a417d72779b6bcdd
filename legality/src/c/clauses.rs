//! What a stack of directives asks for, with the arguments of its clauses evaluated.
//!
//! `parallel for private(t)` above `tile sizes(BS, 8)` is the transformation `Tile([4, 8])`, then one loop
//! whose iterations run together, with `t` private. A clause that is not known here is a refusal.

use super::affine::Scope;
use super::directive::{Clause, Pragma};
use super::site::Site;
use super::tokens::{Refusal, Span, Tokens};
use super::tree::{Expr, ExprKind, Id, Layer, Stmt, StmtKind};
use omega::Term;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Transform {
    Tile(Vec<i64>),
    Stripe(Vec<i64>),
    /// For each new loop, the old one, counted from 0.
    Interchange(Vec<usize>),
    Reverse,
    Unroll(Option<i64>),
    /// The first loop, counted from 0, and how many, if not all.
    Fuse(Option<(usize, usize)>),
}

#[derive(Clone, Debug)]
pub(super) struct Reduction {
    pub symbol: Id,
    pub operator: String,
    /// For each dimension of an array section, the first subscript and the length, if they are affine.
    /// A length of 0 stands for the rest of the dimension.
    pub section: Vec<Option<(Term, Term)>>,
}

/// A directive that runs iterations together.
#[derive(Clone, Debug, Default)]
pub(super) struct Together {
    pub span: Span,
    /// Whether the iterations run in step, as under `simd` alone.
    pub is_in_step: bool,
    pub collapse: usize,
    pub safelen: Option<i64>,
    pub is_ordered: bool,
    pub private: Vec<Id>,
    pub reductions: Vec<Reduction>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Request {
    /// From the loop outwards.
    pub transforms: Vec<(Span, Transform)>,
    pub together: Option<Together>,
}

/// A pragma with the expressions of its clauses.
#[derive(Clone, Copy)]
pub(super) struct Directive<'f> {
    pub span: Span,
    pub pragma: &'f Pragma<'f>,
    expressions: &'f [Expr],
    pub statement: &'f Stmt,
}

impl<'f> Directive<'f> {
    pub fn of(statement: &'f Stmt, tokens: &'f Tokens<'f>) -> Option<Directive<'f>> {
        let StmtKind::Pragma(expressions, inner) = &statement.kind else { return None };
        Some(Directive {
            span: Span::at(statement.span.first),
            pragma: tokens.pragma(statement.span.first)?,
            expressions,
            statement: inner,
        })
    }

    /// Each clause, with the expressions of each of its arguments.
    fn clauses(self) -> Vec<(&'f Clause<'f>, Vec<&'f [Expr]>)> {
        let mut rest = self.expressions;
        let mut take = |count: usize| rest.split_off(..count.min(rest.len())).unwrap_or_default();
        self.pragma
            .clauses
            .iter()
            .map(|clause| (clause, clause.expressions().iter().map(|parts| take(parts.len())).collect()))
            .collect()
    }

    fn refuse(self, cause: impl Into<String>) -> Refusal {
        Refusal::new(self.span, cause)
    }

    fn uncovered(self, clause: &Clause) -> Refusal {
        let modifier = if clause.modifier.is_empty() { String::new() } else { format!("({}: …)", clause.modifier) };
        self.refuse(format!("the clause `{}{modifier}` is not covered here", clause.name))
    }

    fn numbers(self, scope: &mut Scope, clause: &Clause, arguments: &[&[Expr]]) -> Result<Vec<i64>, Refusal> {
        let numbers = arguments.iter().map(|parts| scope.constant(parts.first()?)?.to_i64().filter(|n| *n > 0));
        let numbers = numbers.collect::<Option<Vec<_>>>().filter(|list| !list.is_empty() && clause.modifier.is_empty());
        numbers.ok_or_else(|| self.refuse(format!("the arguments of `{}` are not all positive constants", clause.name)))
    }

    fn transform(self, scope: &mut Scope) -> Result<Option<Transform>, Refusal> {
        let (name, clauses) = (&self.pragma.name[..], self.clauses());
        let wanted = match name {
            "tile" | "stripe" => "sizes",
            "interchange" => "permutation",
            "unroll" => "partial",
            "fuse" => "looprange",
            "reverse" => "",
            _ => return Ok(None),
        };
        let numbers = match &clauses[..] {
            [] => Vec::new(),
            [(clause, arguments)]
                if name == "unroll" && arguments.is_empty() && matches!(clause.name, "full" | "partial") =>
            {
                Vec::new()
            }
            [(clause, arguments)] if clause.name == wanted => self.numbers(scope, clause, arguments)?,
            [.., (last, _)] => {
                return Err(
                    self.uncovered(clauses.iter().map(|it| it.0).find(|clause| clause.name != wanted).unwrap_or(last))
                );
            }
        };
        let is_permutation = (1..=numbers.len() as i64).all(|n| numbers.contains(&n));
        Ok(Some(match (name, &numbers[..]) {
            ("tile", [_, ..]) => Transform::Tile(numbers),
            ("stripe", [_, ..]) => Transform::Stripe(numbers),
            ("interchange", []) => Transform::Interchange(vec![1, 0]),
            ("interchange", _) if is_permutation => {
                Transform::Interchange(numbers.iter().map(|n| *n as usize - 1).collect())
            }
            ("reverse", _) => Transform::Reverse,
            ("unroll", [] | [_]) => Transform::Unroll(numbers.first().copied()),
            ("fuse", []) => Transform::Fuse(None),
            ("fuse", [first, count]) => Transform::Fuse(Some((*first as usize - 1, *count as usize))),
            _ => return Err(self.refuse(format!("`{name}` needs a valid `{wanted}` clause"))),
        }))
    }

    fn add_clauses(self, scope: &mut Scope, together: &mut Together) -> Result<(), Refusal> {
        for (clause, arguments) in self.clauses() {
            let variable = |parts: &&[Expr]| match parts.first().map(|it| &it.kind) {
                Some(ExprKind::Name(id)) => Ok(*id),
                _ => Err(self.refuse(format!("`{}` names something that is not a declared variable", clause.name))),
            };
            match (clause.name, &clause.modifier[..], &clause.arguments.concat()[..]) {
                ("schedule" | "num_threads" | "if" | "proc_bind" | "shared" | "simdlen" | "aligned", ..)
                | ("default", "", ["shared" | "none"]) => {}
                ("ordered", _, []) => together.is_ordered = true,
                ("collapse", ..) => together.collapse = self.numbers(scope, clause, &arguments)?[0] as usize,
                ("safelen", ..) => together.safelen = Some(self.numbers(scope, clause, &arguments)?[0]),
                ("private" | "firstprivate" | "lastprivate", "", _) => {
                    together.private.extend(arguments.iter().map(variable).collect::<Result<Vec<_>, _>>()?)
                }
                ("reduction", operator @ ("+" | "-" | "*" | "&" | "|" | "^" | "&&" | "||" | "min" | "max"), _) => {
                    for parts in &arguments {
                        let ranges = parts.get(1..).unwrap_or_default().as_chunks().0.iter();
                        let section = ranges.map(|[first, count]| scope.term(first).zip(scope.term(count))).collect();
                        together.reductions.push(Reduction {
                            symbol: variable(parts)?,
                            operator: operator.replace('-', "+"),
                            section,
                        });
                    }
                }
                _ => return Err(self.uncovered(clause)),
            }
        }
        Ok(())
    }
}

/// The `parallel` block that a `for` directive stands in, and the variables that are declared there.
pub(super) struct Team<'f> {
    directive: Directive<'f>,
    declared: Vec<Id>,
}

impl<'f> Team<'f> {
    /// The block around a stack of directives, if its top one is `for`.
    pub fn around(site: &Site<'f>, top: Directive<'f>, tokens: &'f Tokens<'f>) -> Result<Option<Team<'f>>, Refusal> {
        if !matches!(&top.pragma.name[..], "for" | "for simd") {
            return Ok(None);
        }
        let refusal = || {
            top.refuse("`for` is covered only directly in a `parallel` block that holds nothing but declarations and such loops")
        };
        let outer = site.around.iter().rev().find(|outer| !matches!(outer.kind, StmtKind::Block(_)));
        let directive = outer
            .and_then(|outer| Directive::of(outer, tokens))
            .filter(|it| it.pragma.name == "parallel" && !it.pragma.is_malformed)
            .ok_or_else(refusal)?;
        let body = directive.statement.unbraced();
        let mut declared = Vec::new();
        for item in if let StmtKind::Block(items) = &body.kind { &items[..] } else { std::slice::from_ref(body) } {
            match (&item.kind, Directive::of(item, tokens)) {
                (StmtKind::Declaration(list), _) => declared.extend(list.iter().map(|(id, _)| *id)),
                // After `nowait`, the threads are in two loops at once.
                (_, Some(it))
                    if item.span.first <= top.span.first
                        && it.pragma.clauses.iter().any(|clause| clause.name == "nowait") =>
                {
                    return Err(it.refuse("the clause `nowait` is not covered here"));
                }
                (_, Some(it)) if matches!(&it.pragma.name[..], "for" | "for simd") => {}
                _ => return Err(refusal()),
            }
        }
        Ok(Some(Team { directive, declared }))
    }

    /// The variables that the threads may hold different values of.
    pub fn varying(&self, site: &Site) -> Vec<Id> {
        let listed = self.directive.expressions.iter().flat_map(Expr::names);
        let changed = listed.filter(|id| !site.function.keeps_value(*id, self.directive.statement.span));
        changed.chain(self.declared.iter().copied()).collect()
    }
}

/// Reads a stack of directives, given from the top.
pub(super) fn request(stack: &[Directive], team: Option<&Team>, scope: &mut Scope) -> Result<Request, Refusal> {
    let mut request = Request::default();
    for directive in stack.iter().rev() {
        let name = &directive.pragma.name[..];
        if directive.pragma.is_malformed {
            return Err(directive.refuse("the directive cannot be read"));
        } else if request.together.is_some() {
            return Err(directive.refuse("a directive above one that runs iterations together is not covered"));
        } else if matches!(request.transforms.last(), Some((_, Transform::Unroll(None)))) {
            return Err(directive.refuse("a directive above an `unroll` with no factor has no definite loop to affect"));
        } else if let Some(transform) = directive.transform(scope)? {
            request.transforms.push((directive.span, transform));
        } else if matches!(name, "parallel for" | "parallel for simd" | "for" | "for simd" | "simd") {
            let mut together =
                Together { span: directive.span, is_in_step: name == "simd", collapse: 1, ..Together::default() };
            if let Some(team) = team {
                team.directive.add_clauses(scope, &mut together)?;
            }
            directive.add_clauses(scope, &mut together)?;
            // A private pointer still points at shared memory, unless the thread itself allocated that.
            let symbols = &scope.function.symbols;
            together.private.retain(|id| !symbols[*id].ty.layers.contains(&Layer::Pointer));
            together.private.extend(team.iter().flat_map(|team| &team.declared).filter(|id| {
                !symbols[**id].is_wild && symbols[**id].ty.layers.iter().skip(1).all(|it| *it == Layer::Array)
            }));
            if together.safelen.is_some() && together.collapse > 1 {
                return Err(directive.refuse("`safelen` with `collapse` is not covered"));
            }
            request.together = Some(together);
        } else {
            return Err(directive.refuse(format!("the directive `{name}` is not covered")));
        }
    }
    Ok(request)
}
