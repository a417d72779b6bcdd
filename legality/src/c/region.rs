//! A nest as a list of accesses, and the way from there to a [`Program`].
//!
//! In `if (mask[i]) x[col[i]] = 0;` the read of `mask[i]` is exact. The write is
//! *inexact* twice over: it is taken to happen, and its subscript may be any value, which becomes one more
//! counter of its statement. Such an access can show that directives are legal, never that they are not.

use super::affine::{FIRST_PARAM, Scope};
use super::delinearise::{self, Polynomial};
use super::tokens::Span;
use super::tree::{Function, Id};
use crate::{Program, Statement};
use omega::{Formula, Names, Term, Var};

/// A loop of the nest.
#[derive(Clone, Debug)]
pub(super) struct Level {
    pub span: Span,
    pub counter: Id,
    pub order: Term,
    /// As in [`Range`](super::affine::Range).
    pub number: Option<Term>,
    pub last: Option<Term>,
}

/// A C statement, an initialiser, or the head of an `if` or a loop.
#[derive(Clone, Debug)]
pub(super) struct Slot {
    /// Its loops, and its place among its siblings before, between and after them.
    pub loops: Vec<usize>,
    pub places: Vec<usize>,
    pub domain: Formula,
}

/// The directives inside the nest that an access is under.
#[derive(Clone, Debug, Default)]
pub(super) struct Shelter {
    pub is_atomic: bool,
    pub critical: Vec<String>,
    /// The number of loops around its `ordered` block.
    pub ordered_depth: Option<usize>,
}

#[derive(Clone, Debug)]
pub(super) struct Access {
    pub symbol: Id,
    /// The subscripts as written. `None` is not even a polynomial.
    pub flat: Vec<Option<Polynomial>>,
    /// The subscripts after [`Region::delinearise`]. `None` is any value.
    pub subscripts: Vec<Option<Term>>,
    pub is_write: bool,
    pub span: Span,
    pub slot: usize,
    pub domain: Formula,
    /// Why it stands for more than really happens.
    pub inexact: Option<&'static str>,
    /// The loops and branches that it is in, each with a number of its own.
    pub path: Vec<usize>,
    /// The operator of the reduction that it is part of.
    pub update: Option<&'static str>,
    pub shelter: Shelter,
    /// Whether it is really an access to another variable, through a pointer that may lead here.
    pub is_stray: bool,
    /// The loop whose counter it sets.
    pub starts: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Region {
    pub loops: Vec<Level>,
    pub slots: Vec<Slot>,
    /// In the order in which one iteration makes them.
    pub accesses: Vec<Access>,
    /// The variables declared inside, each with the number of loops around it.
    pub locals: Vec<(Id, usize)>,
    /// What is known of the parameters.
    pub context: Formula,
    /// Conditions under which a flat subscript would be affine.
    pub wishes: Vec<Formula>,
}

impl Region {
    /// Fills in the subscripts, splitting flat ones where that is exact for the whole array.
    pub fn delinearise(&mut self, scope: &mut Scope, wanted: impl Fn(&Region, Id) -> bool) {
        let mut symbols: Vec<Id> = self.accesses.iter().map(|access| access.symbol).collect();
        symbols.sort_unstable();
        symbols.dedup();
        for symbol in symbols {
            let own: Vec<usize> = (0..self.accesses.len()).filter(|at| self.accesses[*at].symbol == symbol).collect();
            let conditions: Vec<Formula> =
                own.iter().map(|at| self.context.clone().and(self.accesses[*at].domain.clone())).collect();
            for dimension in 0..self.accesses[own[0]].flat.len() {
                let flat = |at: &usize| self.accesses[*at].flat[dimension].clone();
                let all: Option<Vec<_>> =
                    own.iter().zip(&conditions).map(|(at, condition)| Some((flat(at)?, condition))).collect();
                let split = all
                    .filter(|_| wanted(self, symbol))
                    .and_then(|all| delinearise::split(scope, &all, &mut self.wishes, 0));
                for (number, at) in own.iter().enumerate() {
                    let access = &mut self.accesses[*at];
                    match &split {
                        Some(split) => access.subscripts.extend(split[number].iter().cloned().map(Some)),
                        None => access.subscripts.push(access.flat[dimension].clone().and_then(Polynomial::into_term)),
                    }
                    if access.subscripts.contains(&None) {
                        access.inexact.get_or_insert("its subscript is not affine");
                    }
                }
            }
        }
    }

    pub fn is_written(&self, symbol: Id) -> bool {
        self.accesses.iter().any(|access| access.symbol == symbol && access.is_write)
    }

    pub fn is_local(&self, symbol: Id) -> bool {
        self.locals.iter().any(|(local, _)| *local == symbol)
    }

    /// A slot's places and loops in turn, from the loop at this depth inwards.
    pub fn order(&self, slot: usize, depth: usize, terms: impl Fn(&Level) -> Vec<Term>) -> Vec<Term> {
        let Slot { loops, places, .. } = &self.slots[slot];
        let steps = places.iter().enumerate().skip(depth);
        steps
            .flat_map(|(at, place)| {
                [Term::from(*place)].into_iter().chain(loops.get(at).into_iter().flat_map(|it| terms(&self.loops[*it])))
            })
            .collect()
    }
}

/// Gives the scope's variables the numbers and names that they have in a program.
pub(super) struct Numbering<'f> {
    function: &'f Function,
    /// The parameters that are used, as the scope numbers them.
    pub params: Vec<Var>,
    names: Names,
}

impl<'f> Numbering<'f> {
    /// `named` gives each parameter of the scope its name. Only those in the terms and formulas are kept.
    pub fn new<'t>(
        function: &'f Function,
        named: &[&str],
        terms: impl Iterator<Item = &'t Term>,
        formulas: impl Iterator<Item = &'t Formula>,
    ) -> Numbering<'f> {
        let vars = terms.flat_map(Term::variables).chain(formulas.flat_map(Formula::variables));
        let mut params: Vec<Var> = vars.filter(|var| var.index() >= FIRST_PARAM).collect();
        params.sort_unstable();
        params.dedup();
        let mut names = Names::default();
        for var in &params {
            push_unique(&mut names, named[var.index() - FIRST_PARAM]);
        }
        Numbering { function, params, names }
    }

    pub fn var(&self, var: Var) -> Term {
        Var::at(self.params.binary_search(&var).unwrap_or(self.params.len() + var.index())).into()
    }

    pub fn terms(&self, terms: impl IntoIterator<Item = Term>) -> Vec<Term> {
        terms.into_iter().map(|term| term.substitute(|var| self.var(var))).collect()
    }

    /// A statement in the slot's loops, with this many more counters and no references yet.
    pub fn statement(&self, name: String, region: &Region, slot: usize, domain: &Formula, extra: usize) -> Statement {
        let counters =
            region.slots[slot].loops.iter().map(|at| &self.function.symbols[region.loops[*at].counter].name[..]);
        let mut names = self.names.clone();
        let iters =
            counters.chain(std::iter::repeat_n("any", extra)).map(|name| push_unique(&mut names, name)).collect();
        let order = self.terms(region.order(slot, 0, |level| vec![level.order.clone()]));
        Statement { domain: domain.substitute(|var| self.var(var)), order, ..Statement::new(name, iters) }
    }

    pub fn program(&self, context: &Formula, statements: Vec<Statement>) -> Program {
        Program::of(self.names.iter().map(String::from).collect(), context.substitute(|var| self.var(var)), statements)
    }
}

/// Adds the name, changed if the notation has another use for it.
pub(super) fn push_unique(names: &mut Names, name: &str) -> String {
    let mut name = if Names::new([format!("{name}_")]).is_ok() {
        name.to_owned()
    } else {
        name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
    };
    while names.push(&name).is_err() {
        name.push('_');
    }
    name
}

/// The name of each symbol as an array, different for different symbols.
pub(super) fn array_names(function: &Function, symbols: impl Iterator<Item = Id>) -> rustc_hash::FxHashMap<Id, String> {
    let (mut names, mut given) = (Names::default(), rustc_hash::FxHashMap::default());
    for id in symbols {
        given.entry(id).or_insert_with(|| push_unique(&mut names, &function.symbols[id].name));
    }
    given
}
