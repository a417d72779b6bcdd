//! Places: a base, and a path into it.
//!
//! With `struct { double v[4]; } *p;`, the place `p[i].v[j]` has the base "what `p` held" and the path `i`, `.v`, `j`.
//! A pointer that is loaded from memory continues the path that it was loaded from, so `R[i][j]` is row `i`, then `j`.

use super::aliases::{Aliases, Holder, Slot};
use super::trace::Needs;
use crate::c::ir::{Member, Span, SymbolId, TypeKind};
use omega::{Term, Var};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// A position in [`Memory`].
pub type BaseId = usize;

/// A call, with the calls that it is in. The function that is walked has 0.
pub type CallId = usize;

/// A frame in every walk alike: its first token, its depth, and the call that it is in.
pub type Site = (usize, usize, CallId);

/// What tells one base from another. Numbers other than symbols and bases are tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    /// A variable in one call, or its private copy under a construct.
    Cell(SymbolId, CallId, Option<Site>),
    /// The private copy of an array section that a pointer leads to.
    Section(SymbolId, Site),
    /// What an allocation gave.
    Fresh(usize, CallId),
    /// String literals and functions.
    Fixed,
    /// What a variable pointed to when its value was not followed.
    Held(SymbolId),
    /// What an expression that is not followed points to.
    Result(usize, usize),
    /// What the pointers in another base point to.
    Row(BaseId, Slot),
    /// What a pointer leads into that came from one of two bases.
    Either(BaseId, BaseId),
    /// All that the program prints.
    Output,
}

#[derive(Clone, Debug)]
pub struct Base {
    pub key: Key,
    pub name: String,
    origins: Vec<Holder>,
    /// For a private copy, what it is a copy of.
    pub original: Option<BaseId>,
    /// For a variable, the call that it ends with.
    pub call: CallId,
    is_exposed: bool,
}

/// How many elements a subscript ranges over.
#[derive(Clone, Debug, PartialEq)]
pub enum Extent {
    /// A variable or a member, as an array of one.
    Unit,
    /// The outermost dimension: to leave it is to leave the object.
    Open,
    /// An inner dimension: to leave it is to enter the next row.
    Row(Term),
}

/// A type, with its lengths worked out and without its qualifiers.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    pub lengths: Vec<Term>,
    pub element: TypeKind,
}

impl Shape {
    pub fn none() -> Shape {
        Shape { lengths: Vec::new(), element: TypeKind::Void }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Index(Term, Extent),
    Member(Member),
    /// Through the pointer that is stored here.
    Row,
    /// The same bytes, seen as an array of this type.
    Cast(Shape),
    /// Somewhere in what the steps so far lead to. No step follows.
    Anywhere,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pointer {
    pub base: BaseId,
    /// Which of the objects that the base may stand for. It varies where the object is made anew, or may be another.
    pub version: Var,
    pub path: Vec<Step>,
    /// The type that the path leads to.
    pub shape: Shape,
    pub needs: Needs,
}

impl Pointer {
    /// The whole of a variable.
    pub fn whole(base: BaseId, version: Var, shape: Shape) -> Pointer {
        Pointer { base, version, path: vec![Step::Index(Term::ZERO, Extent::Unit)], shape, needs: Needs::new() }
    }

    /// The last subscript, if it points into an array.
    pub fn position(&self) -> Option<&Term> {
        if let Some(Step::Index(index, Extent::Open | Extent::Row(_))) = self.path.last() { Some(index) } else { None }
    }

    /// The pointer with another [position](Pointer::position).
    pub fn at(&self, position: Term) -> Pointer {
        let mut moved = self.clone();
        if let Some(Step::Index(index, _)) = moved.path.last_mut() {
            *index = position;
        }
        moved
    }

    /// How many elements it is past another pointer, if both are known to be in one array.
    pub fn distance(&self, other: &Pointer) -> Option<Term> {
        let (own, theirs) = (self.position()?, other.position()?);
        (Pointer { needs: other.needs.clone(), ..self.at(theirs.clone()) } == *other).then(|| own - theirs)
    }

    pub fn indices(&self) -> impl Iterator<Item = &Term> {
        self.path.iter().filter_map(|step| if let Step::Index(index, _) = step { Some(index) } else { None })
    }

    /// The subscripts that C writes.
    pub fn subscripts(&self) -> impl Iterator<Item = &Term> {
        self.path.iter().filter_map(|step| match step {
            Step::Index(index, Extent::Unit) if *index == Term::ZERO => None,
            Step::Index(index, _) => Some(index),
            Step::Member(_) | Step::Row | Step::Cast(_) | Step::Anywhere => None,
        })
    }

    pub fn is_vague(&self) -> bool {
        self.path.last() == Some(&Step::Anywhere)
    }

    /// Whether it is the whole of a variable.
    pub fn is_whole(&self) -> bool {
        self.path == [Step::Index(Term::ZERO, Extent::Unit)]
    }

    /// Where the part of the path inside the last row starts.
    pub fn row_start(&self) -> usize {
        self.path.iter().rposition(|step| *step == Step::Row).map_or(0, |at| at + 1)
    }

    pub(super) fn then(mut self, steps: impl IntoIterator<Item = Step>) -> Pointer {
        if !self.is_vague() {
            self.path.extend(steps);
        }
        self
    }

    /// Any place in the same object.
    pub fn anywhere(mut self) -> Pointer {
        self.path.truncate(self.row_start());
        self.then([Step::Anywhere])
    }
}

/// Whether two bases share memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kinship {
    Same,
    /// The file shows that they may.
    Related,
    /// Nothing shows that they do, so they are assumed not to.
    Unrelated,
    /// They cannot.
    Apart,
}

impl Kinship {
    pub fn may_overlap(self) -> bool {
        matches!(self, Kinship::Same | Kinship::Related)
    }
}

/// The bases of a function. They keep their numbers from one walk to the next.
#[derive(Clone, Default)]
pub struct Bases {
    bases: Vec<Base>,
    ids: FxHashMap<Key, BaseId>,
    calls: FxHashMap<(CallId, usize, usize), CallId>,
    kinships: RefCell<FxHashMap<(BaseId, BaseId), Kinship>>,
}

/// The bases, with what the file shows about them.
pub struct Memory<'u> {
    aliases: &'u Aliases<'u>,
    pub(super) known: Bases,
}

impl std::ops::Index<BaseId> for Memory<'_> {
    type Output = Base;

    fn index(&self, base: BaseId) -> &Base {
        &self.known.bases[base]
    }
}

impl<'u> Memory<'u> {
    pub(super) fn new(aliases: &'u Aliases<'u>, known: Bases) -> Memory<'u> {
        Memory { aliases, known }
    }

    pub(super) fn call(&mut self, caller: CallId, span: Span) -> CallId {
        let next = self.known.calls.len() + 1;
        *self.known.calls.entry((caller, span.first, span.last)).or_insert(next)
    }

    pub(super) fn base(&mut self, key: Key, name: &str, origins: Vec<Holder>, original: Option<BaseId>) -> BaseId {
        *self.known.ids.entry(key).or_insert_with(|| {
            let (call, is_exposed) =
                if let Key::Cell(id, call, _) = key { (call, self.aliases.is_exposed(id)) } else { (0, true) };
            self.known.bases.push(Base { key, name: name.into(), origins, original, call, is_exposed });
            self.known.bases.len() - 1
        })
    }

    /// The variable that a base is, or is a private copy of.
    pub fn symbol(&self, base: BaseId) -> Option<SymbolId> {
        if let Key::Cell(symbol, ..) = self[base].key { Some(symbol) } else { None }
    }

    /// Whether each version of a base is an object of its own.
    pub fn is_object(&self, base: BaseId) -> bool {
        matches!(self[base].key, Key::Cell(..) | Key::Section(..) | Key::Fresh(..) | Key::Fixed | Key::Output)
    }

    pub fn is_output(&self, base: BaseId) -> bool {
        self[base].key == Key::Output
    }

    /// Whether code that is not followed could reach a base.
    pub fn is_exposed(&self, base: BaseId) -> bool {
        self[base].is_exposed
    }

    /// Whether the file may keep a pointer to a base in memory or in a global.
    pub fn may_be_stored(&self, base: BaseId) -> bool {
        self.aliases.may_be_stored(&self[base].origins)
    }

    /// Whether a base is another one, or a private copy of it at any remove.
    pub fn stands_for(&self, copy: BaseId, original: BaseId) -> bool {
        std::iter::successors(Some(copy), |base| self[*base].original).any(|base| base == original)
    }

    /// Whether the file shows that two different rows of a base may overlap.
    pub fn has_tied_rows(&self, base: BaseId) -> bool {
        let Key::Row(container, slot) = self[base].key else { return false };
        self.aliases.is_tied(slot) || self.has_tied_rows(container)
    }

    pub fn kinship(&self, a: BaseId, b: BaseId) -> Kinship {
        if a == b {
            return Kinship::Same;
        } else if !self.is_exposed(a)
            || !self.is_exposed(b)
            || (self.is_object(a) && self.is_object(b))
            || self.stands_for(a, b)
            || self.stands_for(b, a)
        {
            return Kinship::Apart;
        } else if let Some(known) = self.known.kinships.borrow().get(&(a, b)) {
            return *known;
        }
        let is_related = match (self[a].key, self[b].key) {
            (Key::Output, _) | (_, Key::Output) => return Kinship::Apart,
            (Key::Either(x, y), _) => self.kinship(x, b).may_overlap() || self.kinship(y, b).may_overlap(),
            (_, Key::Either(..)) => self.kinship(b, a).may_overlap(),
            (Key::Row(x, slot), Key::Row(y, other)) if slot == other => {
                let is_copy = self.stands_for(x, y) || self.stands_for(y, x);
                self.aliases.is_tied(slot) || is_copy || self.kinship(x, y).may_overlap()
            }
            _ => self.aliases.are_related(&self[a].origins, &self[b].origins),
        };
        let kinship = if is_related { Kinship::Related } else { Kinship::Unrelated };
        self.known.kinships.borrow_mut().insert((a, b), kinship);
        kinship
    }
}
