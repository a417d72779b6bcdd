//! Statements and jumps. A jump forwards saves its state, which is merged where it lands.

use super::Walk;
use super::memory::{Key, Pointer};
use super::state::{Change, State, Truth};
use super::trace::FrameId;
use super::update::is_passive;
use super::variables::Role;
use crate::c::ir::{Expr, ExprKind, Initialiser, Integer, Label, Node, Span, Stmt, StmtKind, Storage, SymbolId};
use omega::{Formula, Term};
use rustc_hash::FxHashSet;

/// What a `break` or a `continue` may be inside.
pub enum Target<'u> {
    Loop {
        continues: Vec<State>,
    },
    /// A `do … while (0)`, which both leave.
    Once {
        ends: Vec<State>,
    },
    Switch {
        ends: Vec<State>,
        entry: State,
        frame: Option<FrameId>,
        value: Box<super::state::Number>,
        cases: Vec<&'u [Expr; 2]>,
    },
    /// An OpenMP construct, which no jump may leave.
    Wall,
}

impl Target<'_> {
    /// How many jumps to its end are waiting.
    fn arrivals(&self) -> usize {
        match self {
            Target::Loop { continues: ends } | Target::Once { ends } | Target::Switch { ends, .. } => ends.len(),
            Target::Wall => 0,
        }
    }
}

/// Where a jump that may leave a loop is going.
#[derive(PartialEq)]
pub enum Exit {
    /// Out of the innermost loop.
    Break,
    Label(String),
    /// Out of the function, or back.
    Away,
}

/// A `goto` whose label is still to come.
pub struct Jump {
    pub label: String,
    pub span: Span,
    pub state: State,
    pub frame: Option<FrameId>,
}

/// The labels of a `switch`, leaving out those of inner ones.
fn labels(body: &Stmt) -> Vec<&Label> {
    let (mut labels, mut inner) = (Vec::new(), Span::at(usize::MAX));
    for statement in Node::Stmt(body).statements() {
        match &statement.kind {
            _ if inner.holds(statement.span.first) => {}
            StmtKind::Switch(..) => inner = statement.span,
            StmtKind::Label(label) => labels.push(label),
            _ => {}
        }
    }
    labels
}

impl<'u> Walk<'u, '_> {
    pub(super) fn statement(&mut self, statement: &'u Stmt) {
        if self.trace.refusal.is_some() {
            return;
        }
        self.spend(1);
        self.next_statement();
        let span = statement.span;
        match &statement.kind {
            StmtKind::Block(items) => items.iter().for_each(|item| self.statement(item)),
            StmtKind::Declare(symbol, initial) => self.declare(*symbol, initial.as_ref(), span),
            StmtKind::Expression(expr) => self.effect(expr),
            StmtKind::If(test, arms) => {
                let outer = self.updates.len();
                self.updates.extend(self.guarded_update(test, arms).into_iter().flatten());
                let test = self.truth(test);
                self.fork(&test, |this, holds| this.statement(&arms[usize::from(!holds)]));
                self.updates.truncate(outer);
            }
            StmtKind::Loop(it)
                if it.is_do && it.test.as_ref().and_then(Expr::constant).is_some_and(|it| it.is_zero()) =>
            {
                self.targets.push(Target::Once { ends: Vec::new() });
                self.breakable(&it.body);
            }
            StmtKind::Loop(it) => self.repeat(it, span, None),
            StmtKind::Switch(value, body) => self.switch(value, body),
            StmtKind::Label(label) => self.label(label, span),
            StmtKind::Goto(label) => {
                self.spend_on_search();
                let is_later =
                    |it: &Stmt| it.span.first > span.first && it.kind == StmtKind::Label(Label::Named(label.clone()));
                if Node::Stmt(&self.function.body).statements().any(is_later) {
                    self.jumps.push(Jump {
                        label: label.clone(),
                        span,
                        state: self.state.clone(),
                        frame: self.frame(),
                    });
                    self.exit(Exit::Label(label.clone()));
                } else {
                    self.snag(span, "a `goto` that goes back is not modelled", false);
                    self.exit(Exit::Away);
                }
            }
            StmtKind::Break | StmtKind::Continue => self.jump(statement.kind == StmtKind::Break, span),
            StmtKind::Return(value) => {
                let value = value.as_ref().map(|value| self.value(value));
                self.return_with(value, span);
            }
            StmtKind::Assume(fact) => self.fact(fact),
            StmtKind::Directive(directive, body) => self.construct(directive, body),
            StmtKind::Unknown(unknown) => self.unmodelled(unknown, span),
        }
    }

    /// An expression whose value is not used.
    pub(super) fn effect(&mut self, expr: &'u Expr) {
        if let ExprKind::Sequence(parts) = &expr.kind {
            return parts.iter().for_each(|part| self.effect(part));
        }
        let outer = self.updates.len();
        self.updates.extend(self.update(expr).into_iter().flatten());
        self.value(expr);
        self.updates.truncate(outer);
    }

    /// Goes on where a condition holds that is promised, and not run.
    pub(super) fn fact(&mut self, fact: &'u Expr) {
        if is_passive(fact) {
            let (accesses, truth) = (self.trace.accesses.len(), self.truth(fact));
            self.trace.accesses.truncate(accesses);
            self.require(truth, true);
        }
    }

    /// Gives a new scalar the value that it has before it is assigned. A pointer then leads nowhere.
    pub(super) fn blank(&mut self, cell: &Pointer) {
        let Some(it) = self.trace.memory.symbol(cell.base).map(|id| &self.file.unit.symbols[id]) else { return };
        if it.ty.is_scalar() && it.ty.special.is_none() {
            let nowhere = (Key::Result(it.life.first, usize::MAX), Vec::new());
            let blank = self.unknown(&it.name, &it.ty, Role::Input, self.here(), nowhere);
            self.state.values.insert(cell.base, blank.into());
        }
    }

    fn declare(&mut self, symbol: SymbolId, initial: Option<&'u Initialiser>, span: Span) {
        let (it, cell) = (&self.file.unit.symbols[symbol], self.cell(symbol, None, self.here()));
        self.blank(&cell);
        let Some(initial) = initial else { return };
        let mut values = Vec::from_iter(initial.values().iter().map(|value| self.value(value)));
        if it.storage != Storage::Length {
            self.record(cell.clone(), true, Span::at(it.life.first.max(span.first)));
        }
        self.store(&cell, values.pop().filter(|_| matches!(initial, Initialiser::Value(_))));
    }

    /// Ends this way through the code, by a jump that leaves the loops around it.
    pub(super) fn exit(&mut self, to: Exit) {
        if !self.state.is_dead {
            self.exits.push((to, self.state.guard));
        }
        self.state.is_dead = true;
    }

    fn jump(&mut self, is_break: bool, span: Span) {
        let state = self.state.clone();
        match self.targets.iter_mut().rfind(|target| is_break || !matches!(target, Target::Switch { .. })) {
            Some(Target::Loop { .. }) if is_break => self.exit(Exit::Break),
            Some(Target::Loop { continues: ends } | Target::Once { ends } | Target::Switch { ends, .. }) => {
                ends.push(state)
            }
            Some(Target::Wall) | None => self.snag(span, "a jump may not leave a construct", false),
        }
        self.state.is_dead = true;
    }

    /// How many jumps are on their way out of the present statement.
    pub(super) fn leaving(&self) -> usize {
        self.targets.iter().map(Target::arrivals).sum::<usize>() + self.exits.len()
    }

    /// The body of the latest target, and then the jumps to its end.
    fn breakable(&mut self, body: &'u Stmt) {
        let entry = match self.targets.last() {
            Some(Target::Switch { entry, .. }) => entry,
            _ => &self.state,
        };
        // A `switch` with no `default` has one arrival already, which does not leave it.
        let leaving = self.leaving() - self.targets.last().map_or(0, Target::arrivals);
        let (guard, was_dead, labels, halts) = (entry.guard, entry.is_dead, self.labels, self.halts);
        self.statement(body);
        if let Some(Target::Once { ends } | Target::Switch { ends, .. }) = self.targets.pop() {
            ends.into_iter().for_each(|end| self.merge(end));
        }
        // If every way through comes here, what held before holds again, and no more.
        if self.leaving() == leaving && !was_dead && (self.labels, self.halts) == (labels, halts) {
            self.state.guard = guard;
        }
    }

    fn switch(&mut self, value: &'u Expr, body: &'u Stmt) {
        let labels = labels(body);
        let cases = Vec::from_iter(
            labels.iter().filter_map(|label| if let Label::Case(range) = label { Some(&**range) } else { None }),
        );
        let int = Integer::new(32, true);
        let promoted = value.ty.integer().map(|ty| if ty.bits < int.bits { int } else { ty });
        let is_plain =
            |bound: &Expr| bound.constant().zip(promoted).is_some_and(|(bound, ty)| ty.wrap(&bound) == bound);
        // Where a label's value is not known, any case may be the one: the value is then a position among them.
        let mut number = self.number(value);
        if !cases.iter().copied().flatten().all(is_plain) {
            number = self.trace.variables.add(self.file.text.quote(value.span), Role::Opaque, self.here(), None).into();
        }
        let (entry, frame) = (self.state.clone(), self.frame());
        self.targets.push(Target::Switch { ends: Vec::new(), entry, frame, value: Box::new(number), cases });
        if !labels.contains(&&Label::Default) {
            self.state.is_dead = true;
            self.label(&Label::Default, body.span);
            self.jump(true, body.span);
        }
        self.state.is_dead = true;
        self.breakable(body);
    }

    pub(super) fn label(&mut self, label: &Label, span: Span) {
        let Label::Named(name) = label else {
            let Some(Target::Switch { entry, frame, value, cases, .. }) =
                self.targets.iter().rfind(|it| matches!(it, Target::Switch { .. }))
            else {
                return self.refuse(span, "this label is in no `switch`");
            };
            if *frame != self.frame() {
                return self.refuse(span, "a `switch` that jumps into a loop or a construct is not modelled");
            }
            let are_known = cases.iter().copied().flatten().all(|bound| bound.constant().is_some());
            let matches = |(at, range): (usize, &&[Expr; 2])| {
                let [least, greatest] =
                    range.each_ref().map(|it| it.constant().filter(|_| are_known).map_or(Term::from(at), Term::from));
                value.term.within(least..=greatest)
            };
            let formula = match label {
                Label::Case(own) => {
                    Formula::any(cases.iter().enumerate().filter(|it| std::ptr::eq(*it.1, &**own)).map(matches))
                }
                _ => !Formula::any(cases.iter().enumerate().map(matches)),
            };
            let (truth, entry) = (Truth { formula, needs: value.needs.clone() }, entry.clone());
            let fallen = std::mem::replace(&mut self.state, entry);
            self.require(truth, false);
            return self.merge(fallen);
        };
        self.labels += 1;
        self.spend_on_search();
        for jump in self.jumps.extract_if(.., |jump| jump.label == *name).collect::<Vec<_>>() {
            if jump.frame != self.frame() {
                return self.refuse(jump.span, "a `goto` into a loop or a construct is not modelled");
            }
            self.merge(jump.state);
        }
        self.exits.retain(|(to, _)| !matches!(to, Exit::Label(label) if label == name));
        let goes_back =
            |it: &&Stmt| it.span.first > span.first && matches!(&it.kind, StmtKind::Goto(label) if label == name);
        if let Some(last) = Node::Stmt(&self.function.body).statements().filter(goes_back).last() {
            self.come_back(last.span);
        }
    }

    /// Pays for a search of the whole function.
    fn spend_on_search(&mut self) {
        self.spend(self.function.body.span.last - self.function.body.span.first);
    }

    /// A label that later code jumps to. Any variable that the function changes may have any value there.
    fn come_back(&mut self, jump: Span) {
        let frame = self.frame().map(|id| &self.trace.frames[id]);
        if frame.is_some_and(|frame| frame.level().is_none() || !frame.span.holds(jump.first)) {
            return self.refuse(jump, "a `goto` back into a loop or a construct is not modelled");
        }
        self.state.guard = frame.and_then(|frame| frame.level()?.guard);
        self.trace.labels.push(self.trace.mark());
        self.comebacks += 1;
        (self.state.is_dead, self.state.comeback) = (false, self.comebacks);
        let declared = Node::Stmt(&self.function.body).statements().filter_map(|it| match it.kind {
            StmtKind::Declare(symbol, _) if it.span.first < jump.first => Some(symbol),
            _ => None,
        });
        let declared: FxHashSet<SymbolId> = declared.collect();
        let changes =
            |(symbol, _): &(&SymbolId, _)| self.file.aliases.may_change(**symbol) || declared.contains(symbol);
        let cells = self.bindings.iter().filter(changes).map(|(_, cell)| Change::Base(cell.base));
        self.forget(&cells.chain([Change::Exposed]).collect(), Role::Opaque, self.here());
    }
}
