//! Whatever runs code many times at once: `parallel`, `teams`, `taskloop`, and the team that calls an orphaned construct.
//!
//! All are one model: some threads, each with a number and with copies of its own. The threads of `teams` are the
//! teams, and those of a `taskloop` the tasks. A `threadprivate` variable is one more copy, which thread 0 keeps.

use super::Walk;
use super::aliases::root;
use super::callees::lasting;
use super::loops::counter_of;
use super::state::{Number, Truth, union};
use super::trace::{FrameId, FrameKind, TeamKind};
use super::variables::Role;
use crate::c::ir::{Among, Directive, ExprKind, Form, Item, Layer, Node, Sharing, Span, Stmt, StmtKind, SymbolId};
use omega::Formula;
use std::collections::BTreeSet;

impl<'u> Walk<'u, '_> {
    /// A team of at most each of these numbers of threads, which has only one where it is not wanted.
    fn open_team(&mut self, kind: TeamKind, span: Span, wanted: Truth, most: Vec<Number>) -> (FrameId, usize) {
        let [thread, size] =
            ["thread", "threads"].map(|name| self.trace.variables.add(name.into(), Role::Thread, self.here(), None));
        let opened = self.open_construct(FrameKind::Team { thread, size, asks: false, kind }, span);
        self.rely(&most.iter().fold(wanted.needs, |all, it| union(&all, &it.needs)));
        // A count that is not positive is not OpenMP, and rules nothing out.
        let is_within = Formula::all(most.iter().map(|most| size.at_most(&most.term).or(most.term.at_most(0))));
        let fact = Formula::all([size.at_least(1), is_within, wanted.formula.or(size.equals(1))]);
        let (scope, variables) = (self.here(), &mut self.trace.variables);
        (variables[size].sources, variables[size].fact) =
            (fact.variables().into_iter().filter(|it| *it != size).collect(), fact);
        (variables[thread].scope, variables[thread].fact) = (scope, thread.at_least(0).and(thread.less_than(size)));
        (variables[thread].sources, variables[thread].is_nonnegative, variables[size].is_nonnegative) =
            (vec![size], true, true);
        opened
    }

    /// The layer of a directive that is at this position, and all inside it.
    pub(super) fn fork_team(&mut self, stack: &[&'u Directive], at: usize, body: &'u Stmt) {
        let directive @ Directive { span, form, clauses, layers } = stack[0];
        let (kind, most) = match layers[at] {
            Layer::Teams => (TeamKind::League, clauses.teams.as_ref()),
            Layer::Tasks => (TeamKind::Tasks, clauses.threads.as_ref().filter(|_| !directive.has(Layer::Parallel))),
            _ => (TeamKind::Parallel, clauses.threads.as_ref()),
        };
        let test = clauses.team_if.as_ref().filter(|_| kind != TeamKind::League).map(|test| self.truth(test));
        // Tasks that one thread runs are still in no order.
        let wanted = test.filter(|_| kind == TeamKind::Parallel).unwrap_or_default();
        let mut most = Vec::from_iter(most.map(|count| self.number(count)));
        if kind == TeamKind::Parallel {
            most.extend(self.open.iter().filter_map(|id| self.thread_limits.get(id)).cloned());
        }
        let limit = clauses.thread_limit.as_ref().filter(|_| kind == TeamKind::League).map(|count| self.number(count));
        let captured = if kind == TeamKind::Tasks { self.captured(directive, body) } else { Vec::new() };
        let (frame, first_change) = self.open_team(kind, *span, wanted, most);
        self.thread_limits.extend(limit.map(|limit| (frame, limit)));
        self.library_state(*span, body);
        // In a combined construct the clauses that make copies belong to the innermost part. Each team has its own sum.
        let has_all = at + 1 == layers.len() && matches!(form, Form::Region | Form::Masked);
        let has_sums = kind == TeamKind::League && self.among(directive) == Among::Both;
        let own =
            clauses.items.iter().filter(|it| has_all || (has_sums && matches!(it.sharing, Sharing::Reduction(_))));
        let (sections, mut items) = (self.sections_of(own.clone()), Vec::from_iter(own.cloned().chain(captured)));
        items.extend(self.per_thread(body, &clauses.copyin));
        if kind != TeamKind::Parallel {
            self.refuse_per_thread(*span, body);
        }
        let outer = self.privatise(frame, &items, sections);
        self.layers(stack, at + 1, body);
        self.restore(outer);
        self.close_construct((frame, first_change));
        self.forget_frame(frame);
        for copy in self.trace.frames[frame].copies.clone() {
            if self.file.unit.symbols[copy.symbol].is_per_thread && self.changes(frame, copy.copy.base) {
                self.store(&copy.original, None);
            }
        }
        self.combine(frame);
    }

    /// The whole function, as every thread of a team runs it with the same arguments.
    pub(super) fn called_by_team(&mut self, first: Span) {
        let (function, file) = (self.function, self.file);
        let is_wanted = file.callees.may_run_in_team(function.symbol);
        let opened = self.open_team(TeamKind::Callers, first, Formula::from(is_wanted).into(), Vec::new());
        let name = &file.unit.symbols[function.symbol].name;
        let claim = format!(
            "all threads call `{name}` with the same arguments, and nothing else that they do conflicts with it"
        );
        self.trace.claims.extend(is_wanted.then_some((Some(opened.0), claim)));
        self.library_state(first, &function.body);
        for parameter in &function.parameters {
            self.cell(*parameter, None, self.here());
        }
        let items = self.per_thread(&function.body, &[]);
        self.privatise(opened.0, &items, Vec::new());
        self.activate();
        self.close_construct(opened);
    }

    /// The copies of the `threadprivate` variables that some code may use.
    fn per_thread(&self, code: &Stmt, copied_in: &[SymbolId]) -> Vec<Item> {
        let mut named = lasting(self.file.unit, code);
        named.extend(self.file.callees.reached(code).flat_map(|body| &body.lasting).chain(copied_in));
        let own = named.into_iter().filter(|id| self.file.unit.symbols[*id].is_per_thread);
        own.map(|id| Item::new(id, Sharing::Private { copies_in: copied_in.contains(&id), copies_out: false }))
            .collect()
    }

    /// Notes an obstacle if code whose thread is not known uses a `threadprivate` variable.
    pub(super) fn refuse_per_thread(&mut self, span: Span, code: &Stmt) {
        if let Some(item) = self.per_thread(code, &[]).first() {
            let name = &self.file.unit.symbols[item.symbol].name;
            self.snag(span, format!("which thread's `{name}` it uses is not modelled"), false);
        }
    }

    /// The variables from outside a construct that it may change, and that none of its clauses gives a copy.
    pub(super) fn changed_without_clause(&self, directive: &Directive, body: &Stmt) -> BTreeSet<SymbolId> {
        let changed = Node::Stmt(body).expressions().filter_map(|expr| match &expr.kind {
            ExprKind::Assign { target, .. } => root(target)?.variable(),
            ExprKind::Variable(id) => Some(*id).filter(|id| self.file.aliases.is_escaped(*id)),
            _ => None,
        });
        let is_outer = |id: &SymbolId| !body.span.holds(self.file.unit.symbols[*id].life.first);
        changed.filter(is_outer).filter(|id| directive.clauses.items.iter().all(|item| item.symbol != *id)).collect()
    }

    /// A task copies each variable that the threads around it do not share.
    fn captured(&self, directive: &Directive, body: &Stmt) -> Vec<Item> {
        let counter =
            if let StmtKind::Loop(it) = &body.unbraced().kind { counter_of(it).map(|it| it.symbol) } else { None };
        let is_shared = |id: &SymbolId| match (self.team(), self.bindings.get(id)) {
            _ if directive.clauses.shares_all || directive.clauses.shared.contains(id) => true,
            (team @ Some(_), Some(cell)) => self.owners.get(&cell.base).is_none_or(|owner| *owner < team),
            _ => self.file.unit.symbols[*id].is_lasting(),
        };
        let copied = self
            .changed_without_clause(directive, body)
            .into_iter()
            .filter(|id| !is_shared(id) && Some(*id) != counter);
        copied.map(|id| Item::new(id, Sharing::Private { copies_in: true, copies_out: false })).collect()
    }
}
