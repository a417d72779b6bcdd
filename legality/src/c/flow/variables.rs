//! The solver's variables: what each stands for, where it varies, and what is known of it.
//!
//! In `for (i…) a[i] = b[k]`, the value of `b[k]` does not vary with `i`, so two iterations share its variable.
//! That of `b[i]` does, so a question about two iterations gives the second a *twin*.

use super::memory::{BaseId, Pointer};
use super::trace::FrameId;
use crate::c::ir::Integer;
use omega::{Formula, Op, Term, Var};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The most factors in a product that is followed.
const MAX_DEGREE: usize = 6;

/// Where a variable's value varies. Frames are numbered as they open, so of two around one access, the inner is greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    /// The innermost loop, or loop construct, in whose iterations it differs.
    pub frame: Option<FrameId>,
    /// The innermost team among whose threads it differs.
    pub team: Option<FrameId>,
}

impl Scope {
    pub fn join(self, other: Scope) -> Scope {
        Scope { frame: self.frame.max(other.frame), team: self.team.max(other.team) }
    }

    /// Whether it varies inside a frame that is around it.
    pub fn is_inside(self, frame: FrameId) -> bool {
        self.frame.max(self.team) >= Some(frame)
    }
}

/// How far a witness may choose a variable's value.
#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    /// Any value of its type can come from outside.
    Input,
    Counter,
    /// A thread's number, or the size of its team.
    Thread,
    /// A function of its sources that is not followed.
    Opaque,
    /// Its value is known where the formula holds, such as in a loop's first iteration.
    Guessed(Formula),
    /// Its fact makes it a name for a term.
    Defined,
    /// Another variable, in a second iteration or thread.
    Twin(Var),
}

/// What the user may state of an array of integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Table {
    Distinct,
    Sorted,
}

impl Table {
    pub const ALL: [Table; 2] = [Table::Distinct, Table::Sorted];

    pub fn word(self) -> &'static str {
        ["distinct", "sorted"][self as usize]
    }

    /// What `distinct(idx)` states, and of which name.
    pub fn parse(text: &str) -> Option<(Table, &str)> {
        let (word, name) = text.trim().strip_suffix(')')?.split_once('(')?;
        Some((Table::ALL.into_iter().find(|it| it.word() == word.trim())?, name.trim()))
    }

    /// What it says of two elements, each a subscript and a value.
    pub fn relates(self, (at, value): (&Term, Var), (other_at, other): (&Term, Var)) -> Formula {
        match self {
            Table::Distinct => at.equals(other_at).iff(value.equals(other)),
            Table::Sorted => at
                .at_most(other_at)
                .implies(value.at_most(other))
                .and(at.at_least(other_at).implies(value.at_least(other))),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub role: Role,
    pub scope: Scope,
    pub ty: Option<Integer>,
    /// What is true of it in every run.
    pub fact: Formula,
    /// The variables that it was computed from.
    pub sources: Vec<Var>,
    /// The base that it was loaded from.
    pub memory: Option<BaseId>,
    /// For an element of an array: where it is, and a name for that array's contents at the time.
    pub element: Option<(Rc<Pointer>, Var)>,
    pub is_nonnegative: bool,
}

#[derive(Debug, Default)]
pub struct Variables {
    all: Vec<Variable>,
    /// The results of operations, so that the same one on the same operands is the same variable.
    results: FxHashMap<(String, Vec<Term>), Var>,
    twins: FxHashMap<Var, Var>,
}

impl std::ops::Index<Var> for Variables {
    type Output = Variable;

    fn index(&self, var: Var) -> &Variable {
        &self.all[var.index()]
    }
}

impl std::ops::IndexMut<Var> for Variables {
    fn index_mut(&mut self, var: Var) -> &mut Variable {
        &mut self.all[var.index()]
    }
}

impl Variables {
    pub fn add(&mut self, name: String, role: Role, scope: Scope, ty: Option<Integer>) -> Var {
        let is_nonnegative = ty.is_some_and(|ty| !ty.is_signed);
        self.all.push(Variable {
            name,
            role,
            scope,
            ty,
            fact: true.into(),
            sources: Vec::new(),
            memory: None,
            element: None,
            is_nonnegative,
        });
        Var::at(self.all.len() - 1)
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    pub fn scope(&self, vars: impl IntoIterator<Item = Var>) -> Scope {
        vars.into_iter().fold(Scope::default(), |scope, var| scope.join(self[var].scope))
    }

    /// The variable for an operation on some terms, and whether it is new. It varies where they do.
    pub fn result(&mut self, operation: String, operands: Vec<Term>, ty: Option<Integer>) -> (Var, bool) {
        let key = (operation, operands);
        if let Some(var) = self.results.get(&key) {
            return (*var, false);
        }
        let sources: Vec<Var> = key.1.iter().flat_map(Term::variables).collect();
        let var = self.add(String::new(), Role::Opaque, self.scope(sources.iter().copied()), ty);
        self[var].sources = sources;
        self.results.insert(key, var);
        (var, true)
    }

    /// A variable that equals a term.
    pub fn define(&mut self, term: Term) -> Var {
        let (var, is_new) = self.result("=".into(), vec![term.clone()], None);
        if is_new {
            let is_nonnegative = self.is_nonnegative(&term);
            self[var] = Variable { role: Role::Defined, fact: var.equals(term), is_nonnegative, ..self[var].clone() };
        }
        var
    }

    /// The term with a variable for its operations other than products, so that `ld / 2 + 1` can be seen as a stride.
    pub fn polynomial(&mut self, term: &Term) -> Term {
        let products = term.ops().iter().filter_map(|(op, times)| match &**op {
            Op::Product(left, right) => Some(left.times(right) * times),
            _ => None,
        });
        let plain = Term::affine(term.vars().iter().cloned(), term.constant()) + products.sum::<Term>();
        if plain == *term { plain } else { self.define(term - &plain) + plain }
    }

    /// Whether a glance shows that a term is never negative.
    pub fn is_nonnegative(&self, term: &Term) -> bool {
        let is_plain = |op: &Op| match op {
            Op::Mod(..) => true,
            Op::Floor(dividend, _) => self.is_nonnegative(dividend),
            Op::Product(left, right) => self.is_nonnegative(left) && self.is_nonnegative(right),
            _ => false,
        };
        *term.constant() >= 0
            && term.vars().iter().all(|(var, times)| *times > 0 && self[*var].is_nonnegative)
            && term.ops().iter().all(|(op, times)| *times > 0 && is_plain(op))
    }

    pub fn twin(&mut self, var: Var) -> Var {
        if let Some(twin) = self.twins.get(&var) {
            return *twin;
        }
        let twin = self.add(self[var].name.clone(), Role::Twin(var), self[var].scope, self[var].ty);
        self.twins.insert(var, twin);
        twin
    }

    /// The variable that this one is the twin of, or else itself.
    pub fn original(&self, var: Var) -> Var {
        if let Role::Twin(original) = self[var].role { original } else { var }
    }
}

/// `None` if the product has too many factors to follow.
pub fn multiply(left: &Term, right: &Term) -> Option<Term> {
    Some(left.times(right)).filter(|product| degree(product) <= MAX_DEGREE)
}

/// The most factors in one product, as far as a glance at each operation tells.
fn degree(term: &Term) -> usize {
    let of_op = |op: &Op| match op {
        Op::Product(left, right) => degree(left) + degree(right),
        Op::Floor(inner, _) | Op::Mod(inner, _) => degree(inner),
        Op::Min(options) | Op::Max(options) => options.iter().map(degree).max().unwrap_or(0),
        Op::Select(_, then, otherwise) => degree(then).max(degree(otherwise)),
        _ => 0,
    };
    let own = usize::from(!term.vars().is_empty());
    term.ops().iter().map(|(op, _)| of_op(op)).fold(own, usize::max)
}
