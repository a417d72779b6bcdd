//! The solver's variables: what each stands for, where it varies, and what is known of it.
//!
//! In `for (i…) a[i] = b[k]`, the value of `b[k]` does not vary with `i`, so two iterations share its variable.
//! That of `b[i]` does, so a question about two iterations gives the second a *twin*.
//!
//! A product is a variable too. `(i - 1) * n` is multiplied out to `p - n`, where `p` stands for `i * n`.

use super::memory::BaseId;
use super::trace::FrameId;
use crate::c::ir::Integer;
use omega::{Formula, Int, Term, Var};
use rustc_hash::FxHashMap;

/// The most factors in a product, and the most products in a term that is multiplied out.
const MAX_DEGREE: usize = 6;
const MAX_MONOMIALS: usize = 64;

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
    /// The product of its sources.
    Product,
    /// Another variable, in a second iteration or thread.
    Twin(Var),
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
    pub is_nonnegative: bool,
}

#[derive(Debug, Default)]
pub struct Variables {
    all: Vec<Variable>,
    /// The results of operations, so that the same one on the same operands is the same variable.
    results: FxHashMap<(String, Vec<Term>), Var>,
    products: FxHashMap<Vec<Var>, Var>,
    twins: FxHashMap<Var, Var>,
    /// The factors of products, as they were written. Each may be the stride of a flat subscript.
    pub strides: Vec<Term>,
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

    /// Whether a glance shows that a term is never negative.
    pub fn is_nonnegative(&self, term: &Term) -> bool {
        let is_plain = |op: &omega::Op| match op {
            omega::Op::Mod(..) => true,
            omega::Op::Floor(dividend, _) => self.is_nonnegative(dividend),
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

    /// The factors of a product. Any other variable is its own only factor.
    pub fn factors(&self, var: Var) -> Vec<Var> {
        if self[var].role == Role::Product { self[var].sources.clone() } else { vec![var] }
    }

    pub fn monomial(&mut self, mut factors: Vec<Var>) -> Term {
        factors.sort_unstable();
        match factors[..] {
            [] => 1.into(),
            [only] => only.into(),
            _ if let Some(var) = self.products.get(&factors) => var.into(),
            _ => {
                let name = Vec::from_iter(factors.iter().map(|factor| &self[*factor].name[..])).join(" * ");
                let var = self.add(name, Role::Product, self.scope(factors.iter().copied()), None);
                self[var].is_nonnegative = factors.iter().all(|factor| self[*factor].is_nonnegative);
                self[var].sources = factors.clone();
                self.products.insert(factors, var);
                var.into()
            }
        }
    }

    /// A term as a sum of multiples of products. Its operations get variables of their own.
    fn monomials(&mut self, term: &Term) -> Vec<(Vec<Var>, Int)> {
        let affine = Term::affine(term.vars().iter().cloned(), term.constant());
        let mut parts = Vec::from_iter(term.vars().iter().map(|(var, times)| (self.factors(*var), times.clone())));
        parts.extend((!term.constant().is_zero()).then(|| (Vec::new(), term.constant().clone())));
        parts.extend((!term.ops().is_empty()).then(|| (vec![self.define(term - affine)], Int::ONE)));
        parts
    }

    /// `None` if the product is too large to multiply out.
    pub fn multiply(&mut self, left: &Term, right: &Term) -> Option<Term> {
        match (left.as_constant(), right.as_constant()) {
            (Some(times), _) => return Some(right * times),
            (_, Some(times)) => return Some(left * times),
            (None, None) => {}
        }
        let [ours, theirs] = [left, right].map(|term| self.monomials(term));
        let degree = |parts: &[(Vec<Var>, Int)]| parts.iter().map(|(factors, _)| factors.len()).max().unwrap_or(0);
        if ours.len() * theirs.len() > MAX_MONOMIALS || degree(&ours) + degree(&theirs) > MAX_DEGREE {
            return None;
        }
        let pairs = ours.iter().flat_map(|a| theirs.iter().map(move |b| (a, b)));
        Some(pairs.map(|((a, x), (b, y))| self.monomial([&a[..], b].concat()) * (x * y)).sum())
    }

    pub fn has_products(&self, term: &Term) -> bool {
        term.vars().iter().any(|(var, _)| self[*var].role == Role::Product)
    }

    /// The quotient and the remainder of a polynomial by a stride, as far as the stride's first variable tells.
    pub fn divide(&mut self, term: &Term, stride: &Term) -> Option<(Term, Term)> {
        let (lead, unit) = stride.vars().first().filter(|_| !self.has_products(stride))?;
        let mut quotient = Term::ZERO;
        for (var, times) in term.vars() {
            let mut factors = self.factors(*var);
            if let Some(at) = factors.iter().position(|factor| factor == lead) {
                factors.remove(at);
                quotient = quotient + self.monomial(factors) * times.div_floor(unit)?;
            }
        }
        let remainder = term - self.multiply(&quotient, stride)?;
        (quotient.as_constant().is_none()).then_some((quotient, remainder))
    }
}
