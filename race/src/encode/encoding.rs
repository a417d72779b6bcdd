//! Gives the symbols of a launch variables in a system, once for each copy of the kernel.
//!
//! With two copies, `out[64*pid0 + i]` becomes `64·p + i` in one and `64·p' + i'` in the other, while the
//! parameters are shared. A symbol gets its variable when a term first needs it, so a question holds only
//! what bears on it.

use super::lookup::{Lookup, Tables};
use crate::model::{Action, Doubt, Init, Launch, MAX_EXTENTS, Meaning, TensorId};
use omega::{Formula, Int, Solver, Stop, System, Term, Var};
use rustc_hash::FxHashMap;

/// The most earlier lookups to which the facts relate a new one.
const MAX_RELATED: usize = 32;

/// A launch, perhaps at fixed values of its parameters.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'l> {
    pub launch: &'l Launch,
    pub fixed: Option<&'l [Int]>,
}

/// An operation in one view.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Event {
    pub view: usize,
    pub op: usize,
}

/// One copy's values, or a *twin* of a copy: the same instance at other lanes.
#[derive(Default)]
struct View {
    values: FxHashMap<Var, Term>,
    /// The values that operations read, whether they name them or not.
    reads: FxHashMap<usize, Var>,
    active: FxHashMap<usize, Formula>,
    present: Formula,
    twin_of: Option<usize>,
}

pub(crate) struct Encoding<'l> {
    pub launch: &'l Launch,
    pub system: System,
    /// Each product or division, and its symbol.
    products: Vec<(Term, Var)>,
    /// A point is real only if these hold: divisors are positive, and lookups in the launch's sizes are in range.
    pub defined: Vec<Formula>,
    pub lookups: Vec<Lookup<'l>>,
    pub tables: Tables,
    pub extents: Vec<Term>,
    params: FxHashMap<Var, Term>,
    /// What stands for the quotient and the remainder of each dividend and divisor, where that is not positive.
    undefined: FxHashMap<[Term; 2], [Var; 2]>,
    views: Vec<View>,
    /// Events whose values have a variable but no constraints yet.
    pending: Vec<Event>,
}

impl<'l> Encoding<'l> {
    /// The assumption and the grid, with one copy, view 0.
    pub fn new(Subject { launch, fixed }: Subject<'l>, tables: Tables) -> Encoding<'l> {
        let mut system = System::new();
        let value = |(at, param): (usize, Var)| {
            (param, fixed.map_or_else(|| system.fresh().into(), |values| Term::from(&values[at])))
        };
        let params = launch.param_vars().enumerate().map(value).collect();
        let mut encoding = Encoding {
            launch,
            system,
            products: Vec::new(),
            defined: Vec::new(),
            lookups: Vec::new(),
            tables,
            extents: Vec::new(),
            params,
            undefined: FxHashMap::default(),
            views: Vec::new(),
            pending: Vec::new(),
        };
        encoding.add_view(true.into(), None);
        let assumption = encoding.formula(0, &launch.assumption);
        encoding.system.require(assumption);
        for (extent, largest) in launch.grid.iter().zip(MAX_EXTENTS) {
            let value = encoding.term(0, extent);
            encoding.system.require(value.at_least(1));
            if extent.as_constant().is_none() {
                encoding.system.require(value.at_most(largest));
            }
            encoding.extents.push(value);
        }
        if launch.tensors.iter().any(|tensor| tensor.init.is_some()) {
            let sizes = launch.grid.iter().flat_map(Term::variables).chain(launch.assumption.variables());
            let in_range = encoding.lookups_in_range(0, sizes);
            encoding.defined.push(in_range);
        }
        encoding
    }

    fn add_view(&mut self, present: Formula, twin_of: Option<usize>) -> usize {
        self.views.push(View { present, twin_of, ..View::default() });
        self.views.len() - 1
    }

    /// Adds any instance, which may be one of the others.
    pub fn any_instance(&mut self) -> usize {
        self.add_view(true.into(), None)
    }

    /// Adds an instance that differs from all copies so far. An optional one may be left out of the execution.
    pub fn other_instance(&mut self, is_optional: bool) -> usize {
        let present = if is_optional { self.system.fresh().at_least(1) } else { true.into() };
        let (earlier, view) = (self.copies(), self.add_view(present.clone(), None));
        for other in earlier {
            let differs =
                Formula::any(self.pids(view).into_iter().zip(self.pids(other)).map(|(a, b)| a.differs_from(b)));
            self.system.require(present.clone().implies(differs.and(self.present(other))));
        }
        view
    }

    pub fn twin(&mut self, of: usize) -> usize {
        self.add_view(self.present(of), Some(of))
    }

    /// The views that are not twins.
    pub fn copies(&self) -> Vec<usize> {
        (0..self.views.len()).filter(|view| self.views[*view].twin_of.is_none()).collect()
    }

    /// The number of instances, if at most one extent is not constant.
    pub fn instances(&self) -> Option<Term> {
        let mut varying = self.extents.iter().filter(|extent| extent.as_constant().is_none());
        let first = varying.next().cloned().unwrap_or(1.into());
        varying
            .next()
            .is_none()
            .then(|| self.extents.iter().filter_map(Term::as_constant).fold(first, |count, extent| count * extent))
    }

    pub fn present(&self, view: usize) -> Formula {
        self.views[view].present.clone()
    }

    pub fn pids(&mut self, view: usize) -> [Term; 3] {
        [0, 1, 2].map(|axis| self.symbol(view, Var::at(axis)))
    }

    pub fn term(&mut self, view: usize, term: &Term) -> Term {
        term.substitute(|var| self.symbol(view, var))
    }

    pub fn formula(&mut self, view: usize, formula: &Formula) -> Formula {
        formula.substitute(|var| self.symbol(view, var))
    }

    /// The value of a named symbol, if the question has given it one.
    pub fn known(&self, view: usize, var: Var) -> Option<Term> {
        match self.launch.meaning(var) {
            Meaning::Result(Some(op)) => self.known_read(Event { view, op: *op }).map(Term::from),
            _ => self.params.get(&var).or(self.views[view].values.get(&var)).cloned(),
        }
    }

    pub fn known_read(&self, event: Event) -> Option<Var> {
        self.views[self.owner(event)].reads.get(&event.op).copied()
    }

    /// The events whose values have a variable, with that.
    pub fn reads(&self) -> Vec<(Event, Var)> {
        let views = self.views.iter().enumerate();
        views.flat_map(|(view, it)| it.reads.iter().map(move |(op, var)| (Event { view, op: *op }, *var))).collect()
    }

    pub fn known_active(&self, event: Event) -> Option<&Formula> {
        self.views[self.owner(event)].active.get(&event.op)
    }

    /// A twin shares the events that have no lanes.
    fn owner(&self, Event { view, op }: Event) -> usize {
        self.views[view].twin_of.filter(|_| self.launch.ops[op].lanes.is_empty()).unwrap_or(view)
    }

    pub fn symbol(&mut self, view: usize, var: Var) -> Term {
        if let Some(known) = self.params.get(&var).or(self.views[view].values.get(&var)) {
            return known.clone();
        }
        let launch = self.launch;
        // Meeting these in the middle of a substitution would stack the depths of all the terms on the way.
        for operand in launch.meaning(var).operands().flat_map(Term::variables) {
            self.symbol(view, operand);
        }
        let value = match (launch.meaning(var), self.views[view].twin_of) {
            (Meaning::Pid | Meaning::Iterator(_), Some(copy)) => self.symbol(copy, var),
            (Meaning::Pid, None) => self.below(self.extents[var.index()].clone()),
            (Meaning::Lane(count), _) => self.below(count.into()),
            (Meaning::Result(Some(op)), _) => self.read(Event { view, op: *op }).into(),
            (Meaning::Product(left, right), _) => {
                let product = self.term(view, left).times(self.term(view, right));
                self.products.push((product.clone(), var));
                product
            }
            (meaning @ (Meaning::Quotient(dividend, divisor) | Meaning::Remainder(dividend, divisor)), _) => {
                let operands = [dividend, divisor].map(|operand| self.term(view, operand));
                let [quotient, remainder] = self.division(operands, var);
                if matches!(meaning, Meaning::Quotient(..)) { quotient } else { remainder }
            }
            (Meaning::Lookup(table, index), _) => {
                let index = self.term(view, index);
                self.lookup(*table, index)
            }
            _ => self.system.fresh().into(),
        };
        self.views[view].values.insert(var, value.clone());
        value
    }

    /// A value from 0 to `count - 1`.
    pub fn below(&mut self, count: Term) -> Term {
        if count == 1.into() {
            return Term::ZERO;
        }
        let var = self.system.fresh();
        self.system.require(var.at_least(0).and(var.less_than(count)));
        var.into()
    }

    /// Where the divisor is not positive the results are free, so that no verdict rests on them.
    fn division(&mut self, operands: [Term; 2], symbol: Var) -> [Term; 2] {
        let (is_positive, results) = (operands[1].at_least(1), <[Term; 2]>::from(operands[0].div_mod(&operands[1])));
        if is_positive == true.into() {
            return results;
        }
        self.undefined
            .entry(operands)
            .or_insert_with_key(|[dividend, divisor]| {
                let [quotient, remainder] = [self.system.fresh(), self.system.fresh()];
                let is_exact = (quotient.times(divisor) + remainder)
                    .equals(dividend)
                    .and(remainder.within(Term::ZERO..=divisor - 1));
                self.system.require(is_positive.clone().implies(is_exact));
                self.defined.push(is_positive);
                self.products.push((quotient.times(divisor), symbol));
                [quotient, remainder]
            })
            .map(Term::from)
    }

    /// Why the solver's latest question stayed undecided.
    pub fn doubt(&self, stop: Stop, solver: &Solver) -> Doubt {
        let open = self.products.iter().find(|(product, _)| Some(product) == solver.open_product());
        match (stop, open.and_then(|(_, symbol)| self.launch.spelling(*symbol))) {
            (Stop::Product, Some(text)) => Doubt::Product(text),
            (Stop::Product, None) => Doubt::Nonlinear,
            _ => stop.into(),
        }
    }

    /// An element's value at launch. Outside a list it is free.
    pub fn lookup(&mut self, table: TensorId, index: Term) -> Term {
        let tensor = &self.launch.tensors[table.0];
        let entries = match (&tensor.init, index.as_constant().and_then(|index| tensor.initial(index))) {
            (Some(Init::Every(value)), _) | (_, Some(value)) => return value.into(),
            (Some(Init::List(entries)), _) if !entries.is_empty() => entries,
            _ => return self.system.fresh().into(),
        };
        let earlier = self.lookups.iter().filter(|known| known.table == table);
        if let Some(known) = earlier.clone().find(|known| known.index == index) {
            return known.value.into();
        }
        let value = self.system.fresh();
        let lookup = Lookup::new(self.launch, table, entries, index, value);
        if self.tables.entries {
            self.system.require(lookup.spelled_out());
        }
        if self.tables.facts {
            self.system.require(lookup.bounds());
            for other in earlier.take(MAX_RELATED) {
                self.system.require(lookup.relation(other));
            }
        }
        self.lookups.push(lookup);
        value.into()
    }

    /// The value that an event reads. It is free until something constrains it.
    pub fn read(&mut self, event: Event) -> Var {
        let event = Event { view: self.owner(event), ..event };
        self.known_read(event).unwrap_or_else(|| {
            let var = self.system.fresh();
            self.views[event.view].reads.insert(event.op, var);
            self.pending.push(event);
            var
        })
    }

    pub fn index(&mut self, Event { view, op }: Event) -> Term {
        self.term(view, &self.launch.ops[op].index)
    }

    pub fn address(&mut self, event: Event) -> Term {
        self.index(event) * self.launch.tensor(event.op).elem_size + self.launch.ops[event.op].offset
    }

    /// The value at launch of an event's element.
    pub fn initial(&mut self, event: Event) -> Term {
        let index = self.index(event);
        self.lookup(self.launch.ops[event.op].tensor, index)
    }

    /// What tells one event of an operation without lanes from another: its instance, and its iteration.
    pub fn coordinates(&mut self, Event { view, op }: Event) -> Vec<Term> {
        (0..3).map(Var::at).chain(self.launch.ops[op].loops.iter().copied()).map(|var| self.symbol(view, var)).collect()
    }

    /// Whether the lookups that these variables are made of are in range.
    fn lookups_in_range(&mut self, view: usize, vars: impl IntoIterator<Item = Var>) -> Formula {
        let launch = self.launch;
        Formula::all(launch.lookups(vars).map(|(table, index)| {
            let index = self.term(view, index);
            let length = launch.tensors[table.0].length.as_ref();
            length.map_or(true.into(), |length| index.at_least(0).and(index.less_than(self.term(0, length))))
        }))
    }

    pub fn active(&mut self, event: Event) -> Formula {
        if let Some(known) = self.known_active(event) {
            return known.clone();
        }
        let (launch, view, op) = (self.launch, self.owner(event), event.op);
        let mut parts = vec![self.present(view)];
        parts.extend(launch.guards(op).map(|guard| self.formula(view, guard)));
        parts.push(self.lookups_in_range(view, launch.footprint(op)));
        if let Some(length) = &launch.tensor(op).length {
            let has_value = self.lookups_in_range(0, length.variables());
            self.defined.push(has_value);
            let (address, end) = (self.address(event), self.term(0, length) * launch.tensor(op).elem_size);
            parts.extend([address.at_least(0), address.at_most(end - launch.width(op))]);
        }
        self.views[view].active.entry(op).insert_entry(Formula::all(parts)).get().clone()
    }

    /// Whether an active event writes.
    pub fn writes(&mut self, event: Event) -> Formula {
        let op = &self.launch.ops[event.op];
        match &op.compare {
            Some(expected) if op.is_tracked() => self.read(event).equals(self.term(event.view, expected)),
            _ => (op.action != Action::Load).into(),
        }
    }

    /// What a modelled write writes.
    pub fn written(&mut self, event: Event) -> Term {
        let op = &self.launch.ops[event.op];
        let value = op.value.as_ref().map(|value| self.term(event.view, value)).unwrap_or_default();
        match op.action {
            Action::Store | Action::Exchange | Action::CompareExchange => value,
            Action::Max => value.max(self.read(event)),
            Action::Min => value.min(self.read(event)),
            _ => self.read(event).into(),
        }
    }

    /// That each await that a copy reaches ends.
    pub fn awaits_end(&mut self) -> Formula {
        let mut parts = Vec::new();
        for (op, exit) in self.launch.ops.iter().enumerate().filter_map(|(at, op)| Some((at, op.until.as_ref()?))) {
            for view in self.copies() {
                parts.push(self.active(Event { view, op }).implies(self.formula(view, exit)));
            }
        }
        Formula::all(parts)
    }

    /// Whether two events on one tensor share a byte.
    pub fn overlap(&mut self, a: Event, b: Event) -> Formula {
        let gap = self.address(b) - self.address(a);
        gap.less_than(self.launch.width(a.op)).and(gap.greater_than(-i64::from(self.launch.width(b.op))))
    }

    /// Whether two events touch exactly the same bytes.
    pub fn same_place(&mut self, a: Event, b: Event) -> Formula {
        let alike = self.launch.ops[a.op].tensor == self.launch.ops[b.op].tensor
            && self.launch.width(a.op) == self.launch.width(b.op);
        if alike { self.address(a).equals(self.address(b)) } else { false.into() }
    }

    /// Whether two views agree on an operation's lanes.
    pub fn same_lanes(&mut self, op: usize, [a, b]: [usize; 2]) -> Formula {
        Formula::all(self.launch.ops[op].lanes.iter().map(|lane| self.symbol(a, *lane).equals(self.symbol(b, *lane))))
    }

    /// Says what is known of the values that loads read. Call it last.
    pub fn finish(&mut self) {
        while let Some(event @ Event { view, op }) = self.pending.pop() {
            let value = self.read(event);
            if self.launch.reads_init(op) {
                let (active, initial) = (self.active(event), self.initial(event));
                self.system.require(active.implies(value.equals(initial)));
            }
            if let Some(copy) = self.views[view].twin_of {
                let (same, other) = (self.same_lanes(op, [view, copy]), self.read(Event { view: copy, op }));
                self.system.require(same.implies(value.equals(other)));
            }
        }
    }
}
