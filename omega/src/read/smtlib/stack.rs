//! The assertion stack: the names and assertions in force.
//!
//! After `(declare-const x Int) (push 1) (assert (> x 0))` there is one symbol, one assertion, and a level
//! that remembers the counts 1 and 0. Everything is kept in order of arrival, so `pop` only truncates.
//! A command changes the stack last, once it is known to be good.
//!
//! Under `:global-declarations` only assertions are popped. The variables that stand in for large terms stay
//! too, since a name may refer to one, and their definitions rule out no point.

use super::builder::{Builder, Sort, Value};
use super::division::ByZero;
use super::operator::is_built_in;
use super::syntax::{Expr, Kind, Tree};
use crate::read::notation::MAX_QUOTED;
use crate::{Error, Formula, Names, System, Var};
use indexmap::{IndexMap, IndexSet};
use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// How many short names may be compared with misspelt ones, over the life of a stack.
const MAX_COMPARISONS: usize = 1 << 20;
const SHORT_NAME: usize = 8;

#[derive(Debug)]
pub(super) struct Function {
    pub parameters: Vec<(String, Sort)>,
    pub result: Sort,
    definition: Tree,
}

impl Function {
    pub fn body(&self) -> Option<Expr<'_>> {
        self.definition.root().members().last()
    }
}

#[derive(Debug)]
pub(super) enum Symbol {
    Declared(Var, Value),
    Defined(Value),
    Label(Value),
    Function(Function),
}

impl Symbol {
    pub fn value(&self) -> Option<&Value> {
        match self {
            Symbol::Declared(_, value) | Symbol::Defined(value) | Symbol::Label(value) => Some(value),
            Symbol::Function(_) => None,
        }
    }
}

#[derive(Debug)]
pub(super) struct Assertion {
    pub formula: Formula,
    pub name: Option<String>,
    pub text: String,
}

/// What reading a term has made along the way.
pub(super) struct Additions {
    pub builder: Builder,
    /// How many variables there were before.
    pub first_var: usize,
    /// Labels, and [lapsed](Stack::lapsed) variables that are in use again.
    pub symbols: IndexMap<String, Symbol>,
}

impl Additions {
    pub fn is_empty(&self) -> bool {
        self.symbols.is_empty() && self.builder.vars == self.first_var
    }
}

#[derive(Debug, Default)]
struct Level {
    /// How many levels, all alike, this one and those before it stand for.
    depth: u64,
    lengths: [usize; 6],
    totals: Totals,
}

#[derive(Clone, Copy, Debug, Default)]
struct Totals {
    vars: usize,
    work: usize,
    /// The part of `work` that went into names and definitions.
    lasting_work: usize,
    /// The line of the first command that may have been an assertion, and was refused.
    refused: Option<usize>,
}

#[derive(Debug, Default)]
pub(super) struct Stack {
    symbols: IndexMap<String, Symbol>,
    sorts: IndexMap<String, Sort>,
    assertions: Vec<Assertion>,
    /// Of the variables that stand in for large terms.
    definitions: Vec<Formula>,
    divisions: Arc<Vec<ByZero>>,
    totals: Totals,
    levels: Vec<Level>,
    /// The line of the first refused definition that no `pop` takes back.
    refused_for_good: Option<usize>,
    lapsed: HashMap<String, Sort>,
    /// The names whose declarations were refused. They must not fall back to another meaning, as `rem` would.
    refused_names: IndexSet<String>,
    comparisons: Cell<usize>,
}

impl Stack {
    pub fn symbol(&self, name: &str) -> Option<&Symbol> {
        self.symbols.get(name)
    }

    pub fn precedes(&self, name: &str, other: &str) -> bool {
        self.symbols.get_index_of(name) < self.symbols.get_index_of(other)
    }

    pub fn symbols(&self) -> impl Iterator<Item = (&str, &Symbol)> {
        self.symbols.iter().map(|(name, symbol)| (name.as_str(), symbol))
    }

    /// The names of the functions, or of everything else.
    pub fn names(&self, functions: bool) -> impl Iterator<Item = &str> {
        self.symbols().filter(move |(_, symbol)| symbol.value().is_none() == functions).map(|(name, _)| name)
    }

    pub fn assertions(&self) -> &[Assertion] {
        &self.assertions
    }

    pub fn depth(&self) -> u64 {
        self.levels.last().map_or(0, |level| level.depth)
    }

    pub fn is_empty(&self) -> bool {
        self.symbols.is_empty() && self.sorts.is_empty() && self.assertions.is_empty() && self.levels.is_empty()
    }

    /// The sort of a variable that `reset-assertions` removed. The standard frees its name, but Z3 keeps it and
    /// pySMT goes on using it. So it may be declared again, and until then a use declares it.
    pub fn lapsed(&self, name: &str) -> Option<Sort> {
        self.lapsed.get(name).copied()
    }

    pub fn refused(&self) -> Option<usize> {
        self.totals.refused.or(self.refused_for_good)
    }

    pub fn refuse(&mut self, line: usize, is_global: bool) {
        if is_global { &mut self.refused_for_good } else { &mut self.totals.refused }.get_or_insert(line);
    }

    pub fn refuse_name(&mut self, name: &str) {
        self.refused_names.insert(name.into());
    }

    /// For a name that has no symbol: fails if that is because its declaration was refused.
    pub fn require_unrefused(&self, name: &str) -> Result<(), String> {
        if self.refused_names.contains(name) { Err(format!("the declaration of `{name}` was refused")) } else { Ok(()) }
    }

    pub fn builder(&self) -> Builder {
        let Totals { vars, work, .. } = self.totals;
        Builder { vars, work, definitions: Vec::new(), divisions: self.divisions.clone(), is_evaluating: false }
    }

    /// As [`Names::unknown`], until a flood of errors makes the suggestions too costly.
    pub fn unknown<'a>(&self, kind: &str, name: &str, known: impl Iterator<Item = &'a str>) -> String {
        let cost = name.len().min(MAX_QUOTED).div_ceil(SHORT_NAME).max(1).pow(2);
        let known: Vec<_> = known.take(MAX_COMPARISONS.saturating_sub(self.comparisons.get()) / cost).collect();
        self.comparisons.set(self.comparisons.get() + self.symbols.len().max(known.len() * cost));
        Names::unknown(kind, name, known)
    }

    pub fn sort(&self, expr: Expr<'_>) -> Result<Sort, Error> {
        let outside = || expr.error(format!("the sort {} is outside integer arithmetic", expr.cited()));
        match expr.symbol().map_err(|_| outside())? {
            "Int" => Ok(Sort::Int),
            "Bool" => Ok(Sort::Bool),
            "Real" | "String" => Err(outside()),
            name => self.sorts.get(name).copied().ok_or_else(|| {
                let known = ["Int", "Bool"].into_iter().chain(self.sorts.keys().map(String::as_str));
                expr.error(self.unknown("sort", name, known))
            }),
        }
    }

    /// A name that has no meaning yet.
    pub fn new_name<'a>(&self, expr: Expr<'a>, taken: impl Fn(&str) -> bool) -> Result<&'a str, Error> {
        match expr.symbol()? {
            name if is_built_in(name) => Err(expr.error(format!("`{name}` is a symbol of the logic"))),
            name if self.symbols.contains_key(name) || taken(name) => {
                Err(expr.error(format!("{} is declared twice", expr.cited())))
            }
            name => Ok(name),
        }
    }

    pub fn add(&mut self, additions: Additions) {
        if !additions.is_empty() {
            self.totals.lasting_work += additions.builder.work - self.totals.work;
        }
        let Additions { builder, symbols, .. } = additions;
        (self.totals.vars, self.totals.work) = (builder.vars, builder.work);
        self.definitions.extend(builder.definitions);
        self.divisions = builder.divisions;
        self.symbols.extend(symbols);
    }

    pub fn declare(&mut self, name: Expr<'_>, sort: Expr<'_>) -> Result<(), Error> {
        self.lapsed.remove(name.symbol()?);
        let (name, sort, var) = (self.new_name(name, |_| false)?, self.sort(sort)?, Var::at(self.totals.vars));
        self.symbols.insert(name.into(), Symbol::Declared(var, Value::of(var, sort)));
        self.totals.vars += 1;
        Ok(())
    }

    pub fn define_sort(&mut self, name: Expr<'_>, sort: Expr<'_>) -> Result<(), Error> {
        if matches!(name.symbol()?, "Int" | "Bool" | "Real" | "String") || self.sorts.contains_key(name.symbol()?) {
            return Err(name.error(format!("the sort {} exists already", name.cited())));
        }
        self.sorts.insert(name.symbol()?.into(), self.sort(sort)?);
        Ok(())
    }

    pub fn add_function(&mut self, name: &str, parameters: Vec<(String, Sort)>, result: Sort, definition: Tree) {
        self.symbols.insert(name.into(), Symbol::Function(Function { parameters, result, definition }));
    }

    pub fn add_assertion(&mut self, assertion: Assertion) {
        self.assertions.push(assertion);
    }

    pub fn push(&mut self, command: Expr<'_>) -> Result<(), Error> {
        let depth = self.depth().checked_add(count(command)?).ok_or_else(|| command.error("too many levels"))?;
        let lengths = [
            self.symbols.len(),
            self.sorts.len(),
            self.assertions.len(),
            self.definitions.len(),
            self.divisions.len(),
            self.refused_names.len(),
        ];
        if depth > self.depth() {
            self.levels.push(Level { depth, lengths, totals: self.totals });
        }
        Ok(())
    }

    pub fn pop(&mut self, command: Expr<'_>, keeps_names: bool) -> Result<(), Error> {
        let (open, count) = (self.depth(), count(command)?);
        let depth =
            open.checked_sub(count).ok_or_else(|| command.error(format!("cannot pop {count} of {open} levels")))?;
        while let Some(level) = self.levels.pop_if(|level| level.depth > depth) {
            self.restore(&level, keeps_names);
            if self.depth() < depth {
                self.levels.push(Level { depth, ..level });
            }
        }
        Ok(())
    }

    pub fn reset_assertions(&mut self, keeps_names: bool) {
        if !keeps_names {
            for (name, symbol) in &self.symbols {
                if let Symbol::Declared(_, value) = symbol {
                    self.lapsed.insert(name.clone(), value.sort());
                }
            }
        }
        self.levels.clear();
        self.restore(&Level::default(), keeps_names);
    }

    fn restore(&mut self, level: &Level, keeps_names: bool) {
        let [symbols, sorts, assertions, definitions, divisions, refused_names] = level.lengths;
        self.assertions.truncate(assertions);
        if keeps_names {
            let work = level.totals.work + (self.totals.lasting_work - level.totals.lasting_work);
            self.totals = Totals { work, refused: level.totals.refused, ..self.totals };
        } else {
            self.symbols.truncate(symbols);
            self.sorts.truncate(sorts);
            self.refused_names.truncate(refused_names);
            self.definitions.truncate(definitions);
            Arc::make_mut(&mut self.divisions).truncate(divisions);
            self.totals = level.totals;
        }
    }

    /// The system in which these formulas hold. Declared variables of the given sorts have their names.
    pub fn system<'a>(&'a self, formulas: impl Iterator<Item = &'a Formula>, named: &[Sort]) -> System {
        let mut system = System::new();
        for (name, symbol) in self.symbols() {
            if let Symbol::Declared(var, value) = symbol
                && named.contains(&value.sort())
            {
                for _ in system.var_count()..var.index() {
                    system.fresh();
                }
                system.var(name);
            }
        }
        for _ in system.var_count()..self.totals.vars {
            system.fresh();
        }
        let mut seen = HashSet::new();
        for formula in formulas.chain(&self.definitions) {
            require(&mut system, formula, true, &mut seen);
        }
        system
    }
}

/// Opens every conjunction, each shared one once, so that all its comparisons become rows.
fn require(system: &mut System, formula: &Formula, holds: bool, seen: &mut HashSet<usize>) {
    match (formula, holds) {
        (Formula::Not(inner), _) if !matches!(**inner, Formula::Eq(_)) => require(system, inner, !holds, seen),
        (Formula::And(parts), true) | (Formula::Or(parts), false) => {
            if seen.insert(parts.address()) {
                for part in parts.iter() {
                    require(system, part, holds, seen);
                }
            }
        }
        (_, true) => system.require(formula.clone()),
        (_, false) => system.require(!formula.clone()),
    }
}

/// The levels that `push` or `pop` names. Like Z3, we read none as 1.
fn count(command: Expr<'_>) -> Result<u64, Error> {
    if command.members().nth(1).is_none() {
        return Ok(1);
    }
    let [_, count] = command.exactly("one number of levels")?;
    count.of_kind(Kind::Numeral, "a number of levels")?.text().parse().map_err(|_| count.error("too many levels"))
}
