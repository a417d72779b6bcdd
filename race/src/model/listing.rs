//! A launch with each term as text, which [`Builder::term`](super::Builder::term) reads back.
//!
//! A product, a division or a lookup gets a definition of its own. So `out[pid0 * S + i]` is listed as `out[i + _5]`, where
//! `_5` is `(pid0)*(S)`.

use super::launch::{Launch, Meaning};
use super::op::{Action, Op, Scope, Semantics};
use super::tensor::Init;
use omega::{Formula, Int, Term, Var};
use rustc_hash::FxHashSet;

/// All that a launch says. Each field is as the [`Builder`](super::Builder) takes it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the builder documents each part")]
pub struct Listing {
    pub params: Vec<String>,
    pub assumption: Option<String>,
    pub grid: Vec<String>,
    pub lanes: Vec<(String, Int)>,
    pub loops: Vec<(String, String)>,
    pub definitions: Vec<(String, String)>,
    pub tensors: Vec<TensorListing>,
    pub ops: Vec<OpListing>,
}

/// A [`Tensor`](super::Tensor) as text.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "`Tensor` documents each part")]
pub struct TensorListing {
    pub name: String,
    pub elem_size: u32,
    pub length: Option<String>,
    pub init: Option<Init>,
}

/// An [`Op`] as text.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "`Op` documents each part")]
pub struct OpListing {
    /// Whether a fence is listed just before it.
    pub is_fenced: bool,
    pub name: String,
    pub action: Action,
    /// `tensor[index]`.
    pub element: String,
    pub offset: i64,
    pub width: Option<u32>,
    pub lanes: Vec<String>,
    pub loops: Vec<String>,
    pub mask: Option<String>,
    pub value: Option<String>,
    pub compare: Option<String>,
    pub result: Option<String>,
    pub after: Vec<String>,
    pub consumed: Vec<(String, Vec<(String, String)>)>,
    /// `None` unless it is atomic.
    pub atomicity: Option<(Semantics, Scope)>,
    pub until: Option<String>,
}

struct Speller(Vec<String>);

impl Speller {
    fn term(&self, term: &Term) -> String {
        term.named(&self.0).to_string()
    }

    fn formula(&self, formula: &Formula) -> String {
        formula.named(&self.0).to_string()
    }

    fn restriction(&self, formula: &Formula) -> Option<String> {
        (*formula != true.into()).then(|| self.formula(formula))
    }

    fn name(&self, var: &Var) -> String {
        self.0[var.index()].clone()
    }
}

impl Launch {
    /// The launch as text, to be saved.
    pub fn listing(&self) -> Listing {
        let taken: FxHashSet<&str> = self.symbols.iter().map(|symbol| &symbol.name[..]).collect();
        let stand_in =
            |at: usize| (1..).map(|len| format!("{}{at}", "_".repeat(len))).find(|it| !taken.contains(&it[..]));
        let names = self.symbols.iter().enumerate().filter_map(|(at, it)| match it.name.is_empty() {
            true => stand_in(at),
            false => Some(it.name.clone()),
        });
        let (spell, mut listing) = (Speller(names.collect()), Listing::default());
        for (var, symbol) in self.vars() {
            let mut define = |text: String| listing.definitions.push((spell.name(&var), text));
            match &symbol.meaning {
                Meaning::Pid | Meaning::Result(_) => {}
                Meaning::Param => listing.params.push(spell.name(&var)),
                Meaning::Lane(count) => listing.lanes.push((spell.name(&var), count.clone())),
                Meaning::Iterator(runs) => listing.loops.push((spell.name(&var), spell.formula(runs))),
                Meaning::Product(a, b) => define(format!("({})*({})", spell.term(a), spell.term(b))),
                Meaning::Quotient(a, b) => define(format!("floor(({}) / ({}))", spell.term(a), spell.term(b))),
                Meaning::Remainder(a, b) => define(format!("({}) mod ({})", spell.term(a), spell.term(b))),
                Meaning::Lookup(table, index) => {
                    define(format!("{}[{}]", self.tensors[table.0].name, spell.term(index)))
                }
            }
        }
        let tensors = self.tensors.iter().map(|it| TensorListing {
            name: it.name.clone(),
            elem_size: it.elem_size,
            length: it.length.as_ref().filter(|_| !matches!(it.init, Some(Init::List(_)))).map(|it| spell.term(it)),
            init: it.init.clone(),
        });
        Listing {
            assumption: spell.restriction(&self.assumption),
            grid: self.grid.iter().map(|extent| spell.term(extent)).collect(),
            tensors: tensors.collect(),
            ops: self.ops.iter().enumerate().map(|(at, op)| self.list_op(at, op, &spell)).collect(),
            ..listing
        }
    }

    fn list_op(&self, at: usize, op: &Op, spell: &Speller) -> OpListing {
        let names = |vars: &[Var]| vars.iter().map(|var| spell.name(var)).collect();
        let ties =
            |lanes: &[(Var, Term)]| lanes.iter().map(|(lane, term)| (spell.name(lane), spell.term(term))).collect();
        OpListing {
            is_fenced: at > 0 && self.fences[at - 1] < self.fences[at],
            name: op.name.clone(),
            action: op.action,
            element: format!("{}[{}]", self.tensor(at).name, spell.term(&op.index)),
            offset: op.offset,
            width: op.width,
            lanes: names(&op.lanes),
            loops: names(&op.loops),
            mask: spell.restriction(&op.mask),
            value: op.value.as_ref().map(|it| spell.term(it)),
            compare: op.compare.as_ref().map(|it| spell.term(it)),
            result: op.result.as_ref().map(|it| spell.name(it)),
            after: op.after.clone(),
            consumed: op.consumed.iter().map(|it| (it.op.clone(), ties(&it.lanes))).collect(),
            atomicity: op.is_atomic().then_some((op.semantics, op.scope)),
            until: op.until.as_ref().map(|it| spell.formula(it)),
        }
    }
}
