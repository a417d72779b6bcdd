//! Who calls whom in a file.
//!
//! If `main` calls `step` in a `parallel` region and `step` calls `sweep`, then both may run in a team. So may any
//! function that another file can call. A `static` one that only `main` calls, outside its constructs, never does.

use crate::c::ir::{Expr, ExprKind, Form, Function, Node, Stmt, StmtKind, Storage, SymbolId, Unit};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::OnceCell;
use std::collections::BTreeSet;

pub struct Callees<'u> {
    bodies: FxHashMap<SymbolId, Body<'u>>,
    in_teams: FxHashSet<SymbolId>,
    writers: OnceCell<FxHashSet<SymbolId>>,
}

/// A function of the file, with what it names.
pub struct Body<'u> {
    pub function: &'u Function,
    functions: BTreeSet<SymbolId>,
    /// Its globals and statics.
    pub lasting: BTreeSet<SymbolId>,
    pub has_directives: bool,
}

/// The statements in some code that a directive governs, with the directive.
pub fn constructs(code: &Stmt) -> impl Iterator<Item = &Stmt> {
    Node::Stmt(code).statements().filter(|it| matches!(it.kind, StmtKind::Directive(..)))
}

/// The globals and statics that some code names.
pub fn lasting(unit: &Unit, code: &Stmt) -> BTreeSet<SymbolId> {
    Node::Stmt(code).expressions().filter_map(Expr::variable).filter(|id| unit.symbols[*id].is_lasting()).collect()
}

fn functions(code: &Stmt) -> BTreeSet<SymbolId> {
    Node::Stmt(code).expressions().filter_map(Expr::function).collect()
}

impl<'u> Callees<'u> {
    pub fn new(unit: &'u Unit) -> Callees<'u> {
        let bodies = unit.functions.iter().map(|function| {
            let (functions, lasting) = (functions(&function.body), lasting(unit, &function.body));
            let has_directives = constructs(&function.body).next().is_some();
            (function.symbol, Body { function, functions, lasting, has_directives })
        });
        let mut callees =
            Callees { bodies: bodies.collect(), in_teams: FxHashSet::default(), writers: OnceCell::new() };
        callees.in_teams = callees.closure(callees.entries(unit)).into_iter().collect();
        callees
    }

    /// The functions that a team may call directly: in a construct, from another file, or in a way that is not seen.
    fn entries(&self, unit: &Unit) -> BTreeSet<SymbolId> {
        let initial = unit.symbols.iter().flat_map(|it| &it.initialiser).flat_map(|it| it.values()).map(Node::Expr);
        let mut entries = BTreeSet::from_iter(unit.unread.iter().flat_map(|(.., unknown)| unknown.named.clone()));
        let (mut called, mut callee) = (BTreeSet::new(), None);
        for node in unit.functions.iter().map(|it| Node::Stmt(&it.body)).chain(initial).flat_map(Node::all) {
            match node {
                Node::Expr(Expr { kind: ExprKind::Call(function, _), .. }) => callee = Some(&**function),
                Node::Expr(expr @ Expr { kind: ExprKind::Fixed(Some(id)), .. }) => {
                    let is_called = callee.is_some_and(|callee| std::ptr::eq(callee, expr));
                    if is_called { &mut called } else { &mut entries }.insert(*id);
                }
                Node::Expr(Expr { kind: ExprKind::Unknown(unknown), .. })
                | Node::Stmt(Stmt { kind: StmtKind::Unknown(unknown), .. }) => entries.extend(&unknown.named),
                Node::Stmt(whole @ Stmt { kind: StmtKind::Directive(it, _), .. }) if it.form != Form::Scop => {
                    entries.extend(functions(whole));
                }
                Node::Expr(_) | Node::Stmt(_) => {}
            }
        }
        let storage = |id: &SymbolId| &unit.symbols[*id].storage;
        // A call by another name, or before the declaration, may be of any function.
        let is_hidden = |id: &SymbolId| {
            matches!(storage(id), Storage::Function { is_defined: true, .. }) && !self.bodies.contains_key(id)
        };
        let has_hidden = called.iter().any(is_hidden);
        let is_closed =
            |id: &SymbolId| matches!(storage(id), Storage::Function { is_internal: true, .. }) && called.contains(id);
        let is_open = |id: &&SymbolId| (has_hidden || !is_closed(id)) && unit.symbols[**id].name != "main";
        entries.extend(Vec::from_iter(self.bodies.keys().filter(is_open)));
        entries
    }

    fn closure(&self, mut found: BTreeSet<SymbolId>) -> BTreeSet<SymbolId> {
        let mut pending = Vec::from_iter(found.iter().copied());
        while let Some(id) = pending.pop() {
            pending
                .extend(self.bodies.get(&id).into_iter().flat_map(|it| &it.functions).filter(|it| found.insert(**it)));
        }
        found
    }

    pub fn body(&self, function: SymbolId) -> Option<&Body<'u>> {
        self.bodies.get(&function)
    }

    /// The functions of the file that some code may call, at any remove.
    pub fn reached(&self, code: &Stmt) -> impl Iterator<Item = &Body<'u>> {
        self.closure(functions(code)).into_iter().filter_map(|id| self.bodies.get(&id))
    }

    /// The functions that write, and those that may call one at any remove. They are found once, so `writes` must not vary.
    pub fn writers(&self, writes: impl Fn(&Function) -> bool) -> &FxHashSet<SymbolId> {
        self.writers.get_or_init(|| {
            let (mut callers, mut found) = (FxHashMap::<_, Vec<_>>::default(), FxHashSet::default());
            for (id, body) in &self.bodies {
                body.functions.iter().for_each(|callee| callers.entry(*callee).or_default().push(*id));
                found.extend(writes(body.function).then_some(*id));
            }
            let mut pending = Vec::from_iter(found.iter().copied());
            while let Some(id) = pending.pop() {
                pending.extend(callers.remove(&id).into_iter().flatten().filter(|it| found.insert(*it)));
            }
            found
        })
    }

    pub fn may_run_in_team(&self, function: SymbolId) -> bool {
        self.in_teams.contains(&function)
    }
}
