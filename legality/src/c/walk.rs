//! Walks a nest in the order of its execution, and lists its accesses.
//!
//! `if (i > 0 && a[i] < 0) b[i] += a[i - 1];` reads `a[i]` exactly where `i > 0`. Under the second condition,
//! which is not affine, it reads `a[i - 1]` and `b[i]` and then writes `b[i]`, all inexactly.

use super::affine::{Branches, Scope};
use super::region::{Access, Level, Region, Shelter, Slot};
use super::tokens::{Refusal, Span, Tokens};
use super::tree::{Expr, ExprKind, Id, Layer, Loop, Operator, Stmt, StmtKind};
use super::update;
use omega::{Formula, Var};

/// The deepest nest. The other counters that a statement may have are for subscripts that are not affine.
const MAX_DEPTH: usize = 48;
const MAX_RANK: usize = 16;
/// The most loops and conditions around one access.
const MAX_GUARDS: usize = 256;
pub(super) const MAX_ACCESSES: usize = 20_000;

type Walked = Result<(), Refusal>;

struct Walker<'w, 'f> {
    scope: &'w mut Scope<'f>,
    tokens: &'w Tokens<'w>,
    region: Region,
    /// The facts of the scope that come from outside the nest.
    outer_facts: usize,
    loops: Vec<usize>,
    places: Vec<usize>,
    path: Vec<usize>,
    branches: usize,
    /// The slot of the present statement, once it has one, and how many facts hold for all of it.
    slot: (Option<usize>, usize),
    inexact: Option<&'static str>,
    shelter: Shelter,
    updates: Vec<(&'f Expr, &'static str)>,
    atomic: Vec<&'f Expr>,
    /// Writes that wait for the reads of their statement.
    pending: Vec<Access>,
}

pub(super) fn region<'f>(scope: &mut Scope<'f>, tokens: &Tokens, statements: &'f [Stmt]) -> Result<Region, Refusal> {
    let (region, loops, path, shelter, updates, atomic, pending) = Default::default();
    let outer_facts = scope.known.len();
    let mut walker = Walker {
        scope,
        tokens,
        region,
        outer_facts,
        loops,
        places: vec![0],
        path,
        branches: 0,
        slot: (None, 0),
        inexact: None,
        shelter,
        updates,
        atomic,
        pending,
    };
    for statement in statements {
        walker.statement(statement)?;
    }
    let mut region = walker.region;
    region.context = scope.context();
    Ok(region)
}

fn out_of_scope(span: Span, what: &str) -> Refusal {
    Refusal::new(span, format!("the nest holds {what}"))
}

/// How many operators follow one another in `a && b && c`.
fn chain_length(expr: &Expr) -> usize {
    match &expr.kind {
        ExprKind::Binary(Operator::LogicalAnd | Operator::LogicalOr, left, _) => chain_length(left) + 1,
        _ => 0,
    }
}

impl<'f> Walker<'_, 'f> {
    fn statement(&mut self, statement: &'f Stmt) -> Walked {
        match &statement.kind {
            StmtKind::Block(items) => items.iter().try_for_each(|item| self.statement(item)),
            StmtKind::Declaration(declared) => {
                declared.iter().try_for_each(|(id, values)| self.declaration(*id, values))
            }
            StmtKind::Expression(expr) => {
                let parts =
                    if let ExprKind::Sequence(parts) = &expr.kind { &parts[..] } else { std::slice::from_ref(expr) };
                for part in parts {
                    self.expect_update(update::of_expression(part));
                }
                self.in_slot(|walker| walker.read(expr))
            }
            StmtKind::If(condition, then, otherwise) => {
                self.expect_update(update::of_if(condition, then).filter(|_| otherwise.is_none()));
                let branches = self.scope.branches(condition);
                if !branches.is_exact {
                    self.in_slot(|walker| walker.read(condition))?;
                }
                self.under(&branches, true, |walker| walker.statement(then))?;
                match otherwise {
                    Some(otherwise) => self.under(&branches, false, |walker| walker.statement(otherwise)),
                    None => Ok(()),
                }
            }
            StmtKind::Loop(it) => self.for_loop(it, statement.span),
            StmtKind::Pragma(_, inner) => self.pragma(statement.span.first, inner),
            StmtKind::Unsupported(what, _) => Err(out_of_scope(Span::at(statement.span.first), what)),
        }
    }

    fn expect_update(&mut self, update: Option<update::Update<'f>>) {
        self.updates
            .extend(update.into_iter().flat_map(|(operator, uses)| uses.into_iter().map(move |expr| (expr, operator))));
    }

    fn declaration(&mut self, id: Id, values: &'f [Expr]) -> Walked {
        let symbol = &self.scope.function.symbols[id];
        self.region.locals.push((id, self.loops.len()));
        self.in_slot(|walker| {
            for value in values {
                walker.read(value)?;
            }
            if let Some(oddity) = symbol.ty.oddity.filter(|_| symbol.is_initialised) {
                return Err(out_of_scope(
                    Span::at(symbol.life.first),
                    &format!("`{}`, which is {oddity}", symbol.name),
                ));
            }
            if symbol.is_initialised && !symbol.ty.layers.contains(&Layer::Pointer) {
                let access =
                    walker.access(id, vec![None; symbol.ty.layers.len()], true, Span::at(symbol.life.first))?;
                walker.pending.push(access);
            }
            Ok(())
        })
    }

    fn pragma(&mut self, at: usize, inner: &'f Stmt) -> Walked {
        let (outer, span) = (self.shelter.clone(), Span::at(at));
        let Some(pragma) = self.tokens.pragma(at) else { return self.statement(inner) };
        let clauses = || {
            pragma.clauses.iter().filter(|clause| {
                !matches!(clause.name, "hint" | "seq_cst" | "acq_rel" | "release" | "acquire" | "relaxed")
            })
        };
        match (&pragma.name[..], &clauses().map(|clause| clause.name).collect::<Vec<_>>()[..]) {
            _ if pragma.is_of_loop => {}
            ("scop" | "endscop", _) => {}
            ("critical", [] | ["critical"]) => {
                self.shelter.critical.push(clauses().flat_map(|clause| clause.arguments.concat()).collect())
            }
            ("ordered", [] | ["threads"]) => self.shelter.ordered_depth = Some(self.loops.len()),
            ("atomic", kinds @ ([] | [_] | ["update", "capture"] | ["capture", "update"])) => {
                let kind = if kinds.contains(&"capture") { "capture" } else { kinds.first().unwrap_or(&"update") };
                self.atomic = update::atomic_target(kind, inner)
                    .ok_or_else(|| out_of_scope(span, "an `atomic` of a form that is not covered"))?;
            }
            _ => return Err(out_of_scope(span, &format!("the directive `{}`", pragma.text))),
        }
        self.statement(inner)?;
        (self.shelter, self.atomic) = (outer, Vec::new());
        Ok(())
    }

    fn for_loop(&mut self, it: &'f Loop, span: Span) -> Walked {
        let (function, head) = (self.scope.function, Span { last: it.body.span.first.saturating_sub(1), ..span });
        let assigned = |id: Id, within: Span| {
            function.symbols[id].writes.iter().copied().find(|at| within.holds(*at)).map(|at| (id, Span::at(at)))
        };
        let name = |id: Id| &function.symbols[id].name;
        if let Some((id, at)) = assigned(it.counter, it.body.span) {
            return Err(out_of_scope(at, &format!("an assignment to the counter `{}`", name(id))));
        }
        let mut in_bounds = it.start.names().chain(it.bound.names()).filter(|id| !self.scope.counters.contains(id));
        if let Some((id, at)) = in_bounds.find_map(|id| assigned(id, self.scope.nest)) {
            return Err(out_of_scope(at, &format!("an assignment to `{}`, which is in a loop's bound", name(id))));
        }
        if self.loops.len() == MAX_DEPTH {
            return Err(out_of_scope(head, &format!("more than {MAX_DEPTH} nested loops, which is the limit")));
        }
        let bounds = [&it.start, &it.bound].map(|bound| self.scope.term(bound));
        // An affine expression reads no memory.
        let [start, bound] =
            [(&it.start, &bounds[0]), (&it.bound, &bounds[1])].map(|(expr, term)| term.is_none().then_some(expr));
        let range = self.scope.range(it, Var::at(self.loops.len()).into(), bounds);
        let range = range
            .ok_or_else(|| out_of_scope(head, "a `for` whose step is not a constant that leads towards its bound"))?;
        let number = self.region.loops.len();
        self.in_slot(|walker| {
            for expr in start.into_iter().chain(bound) {
                walker.read(expr)?;
            }
            if !span.holds(function.symbols[it.counter].life.first) {
                let start = walker.access(it.counter, Vec::new(), true, Span::at(span.first + 2))?;
                walker.pending.push(Access { starts: Some(number), ..start });
            }
            Ok(())
        })?;
        let is_exact = range.last.is_some();
        self.region.loops.push(Level {
            span,
            counter: it.counter,
            order: range.order,
            number: range.number,
            last: range.last,
        });
        self.scope.counters.push(it.counter);
        self.loops.push(number);
        self.places.push(0);
        self.guarded(range.domain, (!is_exact).then_some("it is in a loop whose bounds are not affine"), |walker| {
            walker.statement(&it.body)?;
            match bound {
                Some(bound) => walker.in_slot(|walker| walker.read(bound)),
                None => Ok(()),
            }
        })?;
        self.scope.counters.pop();
        self.loops.pop();
        self.places.pop();
        self.places[self.loops.len()] += 1;
        Ok(())
    }

    fn under(&mut self, branches: &Branches, side: bool, work: impl FnOnce(&mut Self) -> Walked) -> Walked {
        let doubt = (!branches.is_exact).then_some("it is under a condition that is not affine");
        self.guarded(branches.when[usize::from(side)].clone(), doubt, work)
    }

    fn guarded(
        &mut self,
        condition: Formula,
        doubt: Option<&'static str>,
        work: impl FnOnce(&mut Self) -> Walked,
    ) -> Walked {
        if self.path.len() == MAX_GUARDS {
            let what = format!("more than {MAX_GUARDS} nested loops and conditions, which is the limit");
            return Err(out_of_scope(Span::at(self.scope.nest.first), &what));
        }
        self.flush();
        let outer = self.inexact;
        (self.inexact, self.branches) = (outer.or(doubt), self.branches + 1);
        self.scope.known.push(condition);
        self.path.push(self.branches);
        work(self)?;
        self.flush();
        self.path.pop();
        self.scope.known.pop();
        self.inexact = outer;
        Ok(())
    }

    fn flush(&mut self) {
        self.region.accesses.append(&mut self.pending);
    }

    fn in_slot(&mut self, work: impl FnOnce(&mut Self) -> Walked) -> Walked {
        self.slot = (None, self.scope.known.len());
        work(self)?;
        self.flush();
        Ok(())
    }

    /// Lists the accesses that evaluating an expression makes.
    fn read(&mut self, expr: &'f Expr) -> Walked {
        match &expr.kind {
            ExprKind::Name(_) | ExprKind::Binary(Operator::Index, ..) => self.touch(expr, true, false),
            ExprKind::Assign(target, operator, value) => {
                self.read(value)?;
                self.touch(target, operator.is_some(), true)
            }
            ExprKind::Binary(Operator::LogicalAnd | Operator::LogicalOr, ..) if chain_length(expr) > MAX_GUARDS => {
                Err(out_of_scope(expr.span, &format!("more than {MAX_GUARDS} conditions in a row, which is the limit")))
            }
            ExprKind::Binary(operator @ (Operator::LogicalAnd | Operator::LogicalOr), left, right) => {
                self.read(left)?;
                let branches = self.scope.branches(left);
                self.under(&branches, *operator == Operator::LogicalAnd, |walker| walker.read(right))
            }
            ExprKind::Conditional(parts) => {
                self.read(&parts[0])?;
                let branches = self.scope.branches(&parts[0]);
                self.under(&branches, true, |walker| walker.read(&parts[1]))?;
                self.under(&branches, false, |walker| walker.read(&parts[2]))
            }
            ExprKind::Sequence(parts) => parts.iter().try_for_each(|part| {
                self.flush();
                self.read(part)
            }),
            ExprKind::Unsupported(what) => Err(out_of_scope(expr.span, what)),
            _ => expr.children().into_iter().try_for_each(|child| self.read(child)),
        }
    }

    fn touch(&mut self, expr: &'f Expr, reads: bool, writes: bool) -> Walked {
        let Some((id, subscripts)) = expr.element() else {
            let what = expr
                .all()
                .into_iter()
                .find_map(|part| if let ExprKind::Unsupported(what) = &part.kind { Some(&what[..]) } else { None });
            return Err(out_of_scope(expr.span, what.unwrap_or("a subscript on something other than a name")));
        };
        let symbol = &self.scope.function.symbols[id];
        let (name, rank) = (&symbol.name, symbol.ty.layers.len());
        match symbol.ty.oddity {
            Some(oddity) => return Err(out_of_scope(expr.span, &format!("`{name}`, which is {oddity}"))),
            None if subscripts.len() > rank.min(MAX_RANK) => {
                return Err(out_of_scope(expr.span, &format!("more subscripts than `{name}` has dimensions")));
            }
            None if writes && subscripts.len() < rank && !self.region.is_local(id) => {
                return Err(out_of_scope(expr.span, &format!("an assignment to the pointer `{name}`")));
            }
            None => {}
        }
        let mut flat = Vec::new();
        for subscript in &subscripts {
            flat.push(self.scope.polynomial(subscript));
            if flat.last().is_some_and(Option::is_none) {
                self.read(subscript)?;
            }
        }
        let is_fixed = symbol.ty.is_integer()
            && (self.scope.counters.contains(&id)
                || !(self.scope.nest.holds_any(&symbol.writes) || self.region.is_local(id)));
        if subscripts.len() < rank || is_fixed {
            return Ok(());
        }
        let mut access = self.access(id, flat, false, expr.span)?;
        access.update =
            self.updates.iter().rev().find(|(other, _)| std::ptr::eq(*other, expr)).map(|(_, operator)| *operator);
        access.shelter.is_atomic = self.atomic.iter().any(|other| std::ptr::eq(*other, expr));
        self.pending.extend(writes.then(|| Access { is_write: true, ..access.clone() }));
        self.region.accesses.extend(reads.then_some(access));
        Ok(())
    }

    fn access(
        &mut self,
        symbol: Id,
        flat: Vec<Option<super::delinearise::Polynomial>>,
        is_write: bool,
        span: Span,
    ) -> Result<Access, Refusal> {
        if self.region.accesses.len() >= MAX_ACCESSES {
            return Err(out_of_scope(span, &format!("more than {MAX_ACCESSES} accesses, which is the limit")));
        }
        let facts = |end: usize| Formula::all(self.scope.known[self.outer_facts..end].iter().cloned());
        let slot = *self.slot.0.get_or_insert_with(|| {
            self.region.slots.push(Slot {
                loops: self.loops.clone(),
                places: self.places.clone(),
                domain: facts(self.slot.1),
            });
            self.places[self.loops.len()] += 1;
            self.region.slots.len() - 1
        });
        let is_wild = self.scope.function.symbols[symbol].is_wild && !flat.is_empty();
        let inexact = is_wild.then_some("it goes through a pointer that the function sets").or(self.inexact);
        let flat = if is_wild { vec![None; flat.len()] } else { flat };
        let (domain, path, shelter) = (facts(self.scope.known.len()), self.path.clone(), self.shelter.clone());
        Ok(Access {
            symbol,
            flat,
            subscripts: Vec::new(),
            is_write,
            span,
            slot,
            domain,
            inexact,
            path,
            update: None,
            shelter,
            is_stray: false,
            starts: None,
        })
    }
}
