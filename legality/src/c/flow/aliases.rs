//! What a whole file shows about its pointers: which of them visibly come from one base.
//!
//! After `q = p + 1` the holder `q` has the source `p`, wherever that line is. Two pointers are *related* if their
//! sources meet. Parameters are followed one call at a time, so `f(a, b); f(b, a);` does not relate those of `f`,
//! and `f(a, a)` does.

use crate::c::ir::{
    Expr, ExprKind, Function, Initialiser, Member, Node, Operator, RecordId, Sharing, StmtKind, Storage,
};
use crate::c::ir::{Reach, SymbolId, Type, TypeKind, Unit, Unknown};
use omega::Int;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// How many pairs of arguments are followed up through callers. Past it, two pointers count as related.
const MAX_PAIRS: usize = 2000;

/// Memory that holds a pointer. All objects of one kind count as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Slot {
    /// Any pointer that is reached through another, or as an element.
    Element,
    /// Any integer that is reached in that way.
    Number,
    /// A member of a struct, or any member of a union.
    Member(RecordId, usize),
}

/// Where a pointer's value may come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Holder {
    Variable(SymbolId),
    AddressOf(SymbolId),
    Stored(Slot),
    /// The call at this token.
    Call(usize),
    /// What a function of the file returns, apart from its arguments and its own allocations.
    Returned(SymbolId),
    /// Code that is not modelled.
    Anything,
}

type Holders = BTreeSet<Holder>;
type Call<'u> = (&'u [Expr], Vec<Vec<Holder>>);

pub struct Aliases<'u> {
    unit: &'u Unit,
    sources: FxHashMap<Holder, Holders>,
    /// For each parameter, its function and its position.
    parameters: FxHashMap<SymbolId, (SymbolId, usize)>,
    /// For each function, the arguments of each call, and their origins.
    calls: FxHashMap<SymbolId, Vec<Call<'u>>>,
    /// The calls that may be of any function with so many parameters, and how many each function of the file has.
    indirect: FxHashMap<usize, Vec<Call<'u>>>,
    arities: FxHashMap<SymbolId, usize>,
    /// The values that variables start with, where those are constants.
    starts: FxHashMap<SymbolId, Int>,
    /// The slots that are given something other than a new object.
    stored: FxHashMap<Slot, Holders>,
    escaped: FxHashSet<SymbolId>,
    assigned: FxHashSet<SymbolId>,
    /// For each global, the functions that use its value before they give it one.
    readers: FxHashMap<SymbolId, Vec<SymbolId>>,
}

/// The variable that a place is part of.
pub fn root(place: &Expr) -> Option<&Expr> {
    match &place.kind {
        ExprKind::Variable(_) => Some(place),
        ExprKind::Member(inner, _) | ExprKind::After(_, inner) => root(inner),
        ExprKind::Deref(inner) | ExprKind::Decay(inner) | ExprKind::Address(inner) => root(inner),
        ExprKind::Offset(pair, _) => root(&pair[0]),
        _ => None,
    }
}

impl<'u> Aliases<'u> {
    pub fn new(unit: &'u Unit) -> Aliases<'u> {
        let (sources, parameters, calls, indirect, starts, stored, escaped, assigned, readers) = Default::default();
        let arities = unit.functions.iter().map(|it| (it.symbol, it.parameters.len())).collect();
        let mut aliases =
            Aliases { unit, sources, parameters, calls, indirect, arities, starts, stored, escaped, assigned, readers };
        for (id, symbol) in unit.symbols.iter().enumerate() {
            for initial in symbol.initialiser.iter() {
                aliases.initialise(id, initial);
                initial.values().iter().for_each(|value| aliases.scan(Node::Expr(value), id));
            }
        }
        for function in &unit.functions {
            let positions = function.parameters.iter().enumerate().map(|(at, id)| (*id, (function.symbol, at)));
            aliases.parameters.extend(positions);
            aliases.scan(Node::Stmt(&function.body), function.symbol);
            aliases.find_readers(function);
            let returned = aliases.sources.get(&Holder::Returned(function.symbol)).cloned().unwrap_or_default();
            aliases.flow(Holder::Variable(function.result), returned);
        }
        for (_, _, unknown) in &unit.unread {
            aliases.distrust(unknown);
        }
        aliases
    }

    pub fn slot(&self, place: &Expr) -> Slot {
        match &place.kind {
            ExprKind::Member(_, member) => self.member(*member),
            _ if place.ty.integer().is_some() => Slot::Number,
            _ => Slot::Element,
        }
    }

    fn member(&self, Member { record, field }: Member) -> Slot {
        Slot::Member(record, if self.unit.records[record].is_union { 0 } else { field })
    }

    fn holder(&self, place: &Expr) -> Holder {
        match &place.kind {
            ExprKind::Variable(symbol) => Holder::Variable(*symbol),
            ExprKind::After(_, inner) => self.holder(inner),
            _ => Holder::Stored(self.slot(place)),
        }
    }

    /// The slots for pointers in an object of this type and, if `deep`, in all that it leads to.
    fn slots(&self, ty: &Type, deep: bool) -> FxHashSet<Slot> {
        let (mut slots, mut seen, mut pending) = (FxHashSet::default(), FxHashSet::default(), vec![ty]);
        while let Some(ty) = pending.pop() {
            match &ty.element().kind {
                TypeKind::Pointer(pointee) => {
                    slots.insert(Slot::Element);
                    pending.extend(deep.then_some(&**pointee));
                }
                TypeKind::Record(record) if seen.insert(*record) => {
                    for (field, it) in self.unit.records[*record].fields.iter().enumerate() {
                        slots.insert(self.member(Member { record: *record, field }));
                        pending.extend(it.ty.pointee().map_or(Some(&it.ty), |pointee| deep.then_some(pointee)));
                    }
                }
                _ => {}
            }
        }
        slots
    }

    /// Where the value of an expression, or the address of a place, may come from.
    pub fn origins(&self, expr: &Expr) -> Vec<Holder> {
        use ExprKind as E;
        let of = |parts: &[Expr]| parts.iter().flat_map(|part| self.origins(part)).collect();
        match &expr.kind {
            E::Variable(symbol) => vec![Holder::AddressOf(*symbol)],
            E::Deref(inner) | E::Member(inner, _) | E::After(_, inner) => self.origins(inner),
            _ if expr.ty.is_float() || expr.ty.integer().is_some_and(|it| it.bits < 32) => Vec::new(),
            // A fixed address may be that of anything.
            E::Convert(inner) if expr.ty.pointee().is_some() && inner.constant().is_some_and(|it| !it.is_zero()) => {
                vec![Holder::Anything]
            }
            E::Integer(_) | E::Literal(_) | E::Fixed(_) | E::Old | E::And(_) | E::Or(_) => Vec::new(),
            E::Load(place) if matches!(place.ty.kind, TypeKind::Unknown(_)) => vec![Holder::Anything],
            E::Load(place) => vec![self.holder(place)],
            E::Address(inner) | E::Decay(inner) | E::Convert(inner) => self.origins(inner),
            E::Offset(pair, _) => self.origins(&pair[0]),
            E::Binary(operator, _) if operator.is_comparison() => Vec::new(),
            E::Binary(_, pair) => of(&pair[..]),
            E::Conditional(parts) => of(&parts[1..]),
            E::Sequence(parts) => of(&parts[parts.len().saturating_sub(1)..]),
            E::Assign { target, .. } => vec![self.holder(target)],
            E::Call(callee, arguments) => {
                let is_own = |id: &SymbolId| {
                    matches!(self.unit.symbols[*id].storage, Storage::Function { is_defined: true, .. })
                };
                let own = callee.function().filter(is_own);
                // A function from elsewhere is taken to return an argument only if the types allow it, as `strchr` does.
                let is_plain = |ty: &Type| ty.kind == TypeKind::Void || ty.integer().is_some_and(|it| it.bits == 8);
                let may_return = |argument: &&Expr| match (argument.ty.pointee(), expr.ty.pointee()) {
                    (Some(given), Some(result)) => {
                        own.is_some()
                            || is_plain(given)
                            || is_plain(result)
                            || given.element().kind == result.element().kind
                    }
                    (given, _) => given.is_some() && (own.is_some() || !expr.ty.is_arithmetic()),
                };
                let returned = arguments.iter().filter(may_return).flat_map(|argument| self.origins(argument));
                // Two calls of a pure function may give one pointer.
                let is_pure = |id: &SymbolId| {
                    matches!(
                        self.unit.symbols[*id].storage,
                        Storage::Function { reach: Reach::Nothing | Reach::Reads, .. }
                    )
                };
                let pure = callee.function().filter(|id| is_pure(id) && expr.ty.pointee().is_some());
                let result = pure.map_or(Holder::Call(expr.span.first), Holder::AddressOf);
                returned.chain([result]).chain(own.map(Holder::Returned)).collect()
            }
            E::Unknown(_) => vec![Holder::Anything],
        }
    }

    fn flow(&mut self, to: Holder, from: impl IntoIterator<Item = Holder> + Clone) {
        if let Holder::Stored(slot) = to {
            self.stored.entry(slot).or_default().extend(from.clone());
        }
        self.sources.entry(to).or_default().extend(from);
    }

    /// Gives every pointer in an object of this type these sources. With none, each may be that of another such object.
    fn fill(&mut self, ty: &Type, deep: bool, from: Option<&[Holder]>) {
        for slot in self.slots(ty, deep).into_iter().map(Holder::Stored) {
            self.flow(slot, from.map_or(vec![slot], <[Holder]>::to_vec));
        }
    }

    fn initialise(&mut self, symbol: SymbolId, initial: &Initialiser) {
        let origins = Vec::from_iter(initial.values().iter().flat_map(|value| self.origins(value)));
        let ty = &self.unit.symbols[symbol].ty;
        if !ty.is_scalar() && matches!(initial, Initialiser::List(_)) {
            self.fill(ty, false, Some(&origins));
        }
        if let Initialiser::Value(value) = initial {
            self.starts.extend(value.constant().map(|value| (symbol, value)));
        }
        self.flow(Holder::Variable(symbol), origins);
    }

    fn distrust(&mut self, unknown: &Unknown) {
        for id in &unknown.named {
            let parameters = self.unit.functions.iter().filter(|it| it.symbol == *id).flat_map(|it| &it.parameters);
            for id in parameters.chain([id]) {
                let ty = &self.unit.symbols[*id].ty;
                self.flow(Holder::Variable(*id), [Holder::Anything]);
                self.fill(ty.pointee().unwrap_or(ty), true, Some(&[Holder::Anything]));
            }
            self.escaped.insert(*id);
            self.assigned.insert(*id);
            self.readers.entry(*id).or_default().push(*id);
        }
    }

    fn scan(&mut self, body: Node<'u>, function: SymbolId) {
        // The addresses that are only subscripted, as that of `a` is in `a[i]`.
        let mut subscripted: FxHashSet<*const Expr> = FxHashSet::default();
        for node in body.all() {
            let expr = match node {
                Node::Expr(expr) => expr,
                Node::Stmt(stmt) => {
                    match &stmt.kind {
                        StmtKind::Declare(symbol, Some(initial)) => self.initialise(*symbol, initial),
                        StmtKind::Return(Some(value)) => self.flow(Holder::Returned(function), self.origins(value)),
                        StmtKind::Unknown(unknown) => self.distrust(unknown),
                        // No other statement moves a pointer but by its expressions.
                        _ => {}
                    }
                    continue;
                }
            };
            match &expr.kind {
                ExprKind::Deref(pointer) => subscripted.extend([std::ptr::from_ref(&**pointer)]),
                ExprKind::Offset(pair, _) if subscripted.contains(&std::ptr::from_ref(expr)) => {
                    subscripted.insert(&pair[0]);
                }
                ExprKind::Address(place) | ExprKind::Decay(place)
                    if !subscripted.contains(&std::ptr::from_ref(expr)) =>
                {
                    self.escape(place);
                }
                ExprKind::Assign { target, value, .. } => {
                    self.assigned.extend(root(target).and_then(Expr::variable));
                    self.flow(self.holder(target), self.origins(value));
                }
                ExprKind::Load(place) if matches!(place.ty.kind, TypeKind::Record(_)) => {
                    self.fill(&place.ty, false, None)
                }
                // Only pointers into one object have a difference.
                ExprKind::Binary(Operator::Subtract, pair)
                    if pair.iter().all(|it| it.unconverted().ty.pointee().is_some()) =>
                {
                    let both = Vec::from_iter(pair.iter().flat_map(|it| self.origins(it)));
                    both.iter().for_each(|holder| self.sources.entry(*holder).or_default().extend(&both));
                }
                ExprKind::Call(callee, arguments) => self.call(callee, arguments),
                ExprKind::Unknown(unknown) => self.distrust(unknown),
                // The rest only compute a value, whose origins are asked for where it is stored.
                _ => {}
            }
        }
    }

    fn escape(&mut self, place: &Expr) {
        self.escaped.extend(root(place).and_then(Expr::variable));
        // Through its address, a pointer is read and written as any element is.
        if let (Some(_), holder) = (place.ty.pointee(), self.holder(place))
            && holder != Holder::Stored(Slot::Element)
        {
            self.flow(holder, [Holder::Stored(Slot::Element)]);
            self.sources.entry(Holder::Stored(Slot::Element)).or_default().insert(holder);
        }
    }

    fn call(&mut self, callee: &Expr, arguments: &'u [Expr]) {
        let origins = Vec::from_iter(arguments.iter().map(|argument| self.origins(argument)));
        let symbol = callee.function().map(|id| &self.unit.symbols[id]);
        let is_own = symbol.is_some_and(|it| matches!(it.storage, Storage::Function { is_defined: true, .. }));
        if !is_own {
            let copies = symbol.is_some_and(|it| it.name.ends_with("memcpy") || it.name.ends_with("memmove"));
            for (at, pointee) in
                arguments.iter().enumerate().filter_map(|(at, it)| Some((at, it.unconverted().ty.pointee()?)))
            {
                if copies {
                    self.fill(pointee, false, None);
                } else if pointee.pointee().is_some() {
                    // As `strtol(text, &end, 10)` does, it may point one argument into another.
                    let others = arguments
                        .iter()
                        .zip(&origins)
                        .enumerate()
                        .filter(|(other, (it, _))| *other != at && it.ty.pointee().is_some());
                    self.flow(
                        Holder::Stored(Slot::Element),
                        Vec::from_iter(others.flat_map(|(_, (_, from))| from.clone())),
                    );
                }
            }
        }
        // A call through a pointer, or by another name, may be of any function.
        let calls = match callee.function().filter(|id| !is_own || self.arities.contains_key(id)) {
            Some(function) => self.calls.entry(function).or_default(),
            None => self.indirect.entry(arguments.len()).or_default(),
        };
        calls.push((arguments, origins));
    }

    /// The calls that may be of a function.
    fn calls_of(&self, function: SymbolId) -> impl Iterator<Item = &Call<'u>> {
        let indirect = self.arities.get(&function).and_then(|arity| self.indirect.get(arity));
        self.calls.get(&function).into_iter().chain(indirect).flatten()
    }

    fn find_readers(&mut self, function: &Function) {
        let mut seen = FxHashSet::default();
        for node in Node::Stmt(&function.body).all() {
            match node {
                Node::Stmt(stmt) if let StmtKind::Directive(directive, _) = &stmt.kind => {
                    let is_blank = |sharing| matches!(sharing, Sharing::Private { copies_in: false, .. });
                    seen.extend(directive.clauses.items.iter().filter(|it| is_blank(it.sharing)).map(|it| it.symbol));
                }
                Node::Expr(Expr { kind: ExprKind::Assign { target, value, .. }, .. }) => {
                    let symbol = root(target).and_then(Expr::variable);
                    let reads = |part: &Expr| {
                        part.kind == ExprKind::Old || (part.variable().is_some() && part.variable() == symbol)
                    };
                    let is_new = symbol.is_some_and(|it| self.unit.symbols[it].is_lasting() && !seen.contains(&it));
                    seen.extend(symbol.filter(|_| is_new && !Node::Expr(value).expressions().any(reads)));
                }
                Node::Expr(Expr { kind: ExprKind::Variable(symbol), .. }) if seen.insert(*symbol) => {
                    self.readers.entry(*symbol).or_default().push(function.symbol);
                }
                Node::Stmt(_) | Node::Expr(_) => {}
            }
        }
    }

    /// The name of a function that the file calls, among those that pass a test.
    pub fn called(&self, is_wanted: impl Fn(&str) -> bool) -> Option<&'u str> {
        self.calls.keys().map(|id| &self.unit.symbols[*id].name[..]).filter(|name| is_wanted(name)).min()
    }

    pub fn is_exposed(&self, symbol: SymbolId) -> bool {
        self.is_escaped(symbol) || self.unit.symbols[symbol].is_lasting()
    }

    pub fn is_escaped(&self, symbol: SymbolId) -> bool {
        self.escaped.contains(&symbol)
    }

    /// Whether anything in the file may change a variable after its start.
    pub fn may_change(&self, symbol: SymbolId) -> bool {
        self.assigned.contains(&symbol) || self.is_escaped(symbol)
    }

    /// For each call of a function, the arguments that are constants, or variables that only ever hold one.
    pub fn constant_arguments(&self, function: SymbolId) -> impl Iterator<Item = impl Iterator<Item = Option<Int>>> {
        let held = |it: &Expr| self.starts.get(&it.variable().filter(|id| !self.may_change(*id))?).cloned();
        let calls = self.calls_of(function);
        calls.map(move |(arguments, _)| arguments.iter().map(move |it| it.constant().or_else(|| held(it))))
    }

    /// Whether another function of the file uses the value that a global has when it is called.
    pub fn is_read_outside(&self, symbol: SymbolId, function: SymbolId) -> bool {
        self.readers.get(&symbol).is_some_and(|readers| readers.iter().any(|reader| *reader != function))
    }

    /// Whether two pointers in such slots may lead into one object.
    pub fn is_tied(&self, slot: Slot) -> bool {
        let all = self.closure(self.stored.get(&slot).into_iter().flatten().copied());
        all.iter().any(|holder| !matches!(holder, Holder::Call(_) | Holder::Returned(_)))
    }

    /// Whether a pointer from these origins may be kept in memory or in a global.
    pub fn may_be_stored(&self, origins: &[Holder]) -> bool {
        let is_global = |it: &&Holder| matches!(it, Holder::Variable(id) if self.unit.symbols[*id].is_lasting());
        let globals = self.sources.keys().filter(is_global);
        self.are_related(origins, &Vec::from_iter(self.stored.values().flatten().chain(globals).copied()))
    }

    fn closure(&self, start: impl IntoIterator<Item = Holder>) -> Holders {
        let (mut found, mut seen) = (Holders::new(), FxHashSet::default());
        let mut pending = Vec::from_iter(start.into_iter().map(|holder| (holder, false)));
        while let Some((holder, is_in_callee)) = pending.pop() {
            if !seen.insert((holder, is_in_callee)) {
                continue;
            }
            // A callee's own variables and allocations are new in each call, and its arguments are counted at the call.
            let is_local = match holder {
                Holder::Variable(id) | Holder::AddressOf(id) => !self.unit.symbols[id].is_lasting(),
                Holder::Call(_) => true,
                Holder::Returned(_) | Holder::Stored(_) | Holder::Anything => false,
            };
            let is_returned = matches!(holder, Holder::Returned(_));
            let is_next_in_callee = is_returned || (is_in_callee && is_local);
            found.extend((!is_next_in_callee).then_some(holder));
            pending.extend(self.sources.get(&holder).into_iter().flatten().map(|next| (*next, is_next_in_callee)));
        }
        found
    }

    pub fn are_related(&self, first: &[Holder], second: &[Holder]) -> bool {
        let (mut pending, mut seen) = (vec![[first.to_vec(), second.to_vec()]], FxHashSet::default());
        while let Some(pair) = pending.pop() {
            let pair = pair.map(|holders| self.closure(holders));
            let is_wild = |side: usize| pair[side].contains(&Holder::Anything) && !pair[1 - side].is_empty();
            if is_wild(0) || is_wild(1) || !pair[0].is_disjoint(&pair[1]) || seen.len() > MAX_PAIRS {
                return true;
            } else if pair.iter().any(Holders::is_empty) || !seen.insert(pair.clone()) {
                continue;
            }
            let parameter =
                |holder: &Holder| if let Holder::Variable(id) = holder { self.parameters.get(id) } else { None };
            let functions: BTreeSet<SymbolId> = pair.iter().flatten().filter_map(parameter).map(|it| it.0).collect();
            for function in functions {
                for (_, arguments) in self.calls_of(function) {
                    let in_caller = |holder: &Holder| match parameter(holder) {
                        Some((owner, at)) if *owner == function => arguments.get(*at).cloned().unwrap_or_default(),
                        _ => vec![*holder],
                    };
                    pending.push(pair.each_ref().map(|side| side.iter().flat_map(in_caller).collect()));
                }
            }
        }
        false
    }
}
