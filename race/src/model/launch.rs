//! The model of a launch: a grid, tensors, and one list of operations that every instance runs.
//!
//! Terms are over *symbols*. In `out[row * S + i]`, `S` is a parameter, `i` a lane, and the product a
//! symbol of its own, which names its two factors. So every term is quasi-affine in the symbols.

use super::op::{Action, Op};
use super::summary::Summary;
use super::tensor::{Tensor, TensorId};
use omega::{Formula, Int, Term, Var};
use std::collections::BTreeSet;
use std::sync::OnceLock;

/// A product with more symbols is not written into a message.
const MAX_SPELT_SYMBOLS: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Meaning {
    Pid,
    Param,
    Lane(Int),
    Iterator(Formula),
    /// With the operation that reads it.
    Result(Option<usize>),
    /// The second factor is the one made only of parameters, if there is one.
    Product(Term, Term),
    Quotient(Term, Term),
    Remainder(Term, Term),
    Lookup(TensorId, Term),
}

impl Meaning {
    /// The terms that a symbol is made of.
    pub fn operands(&self) -> impl Iterator<Item = &Term> {
        let operands = match self {
            Meaning::Product(a, b) | Meaning::Quotient(a, b) | Meaning::Remainder(a, b) => [Some(a), Some(b)],
            Meaning::Lookup(_, index) => [Some(index), None],
            _ => [None, None],
        };
        operands.into_iter().flatten()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Symbol {
    /// Empty for a symbol that is made of others.
    pub name: String,
    pub meaning: Meaning,
    /// The named symbols and the lookups that it is made of, itself included if it is one.
    pub parts: BTreeSet<Var>,
}

/// A valid kernel launch.
#[derive(Clone, Debug)]
pub struct Launch {
    pub(crate) symbols: Vec<Symbol>,
    pub(crate) assumption: Formula,
    pub(crate) grid: [Term; 3],
    pub(crate) tensors: Vec<Tensor>,
    /// For each tensor, made when a question first looks up its elements.
    pub(crate) summaries: Vec<OnceLock<Summary>>,
    pub(crate) ops: Vec<Op>,
    /// For each operation, how many fences are listed before it.
    pub(crate) fences: Vec<usize>,
}

/// The largest extents of a grid that are not given as constants.
pub(crate) const MAX_EXTENTS: [i64; 3] = [i32::MAX as i64, 65535, 65535];

impl Launch {
    /// An instance's position along axis 0, 1 or 2 of the grid. Along any other it is 0.
    pub fn pid(axis: usize) -> Term {
        if axis < 3 { Var::at(axis).into() } else { Term::ZERO }
    }

    /// The operations, without the fences.
    pub fn ops(&self) -> &[Op] {
        &self.ops
    }

    /// The names of the parameters.
    pub fn params(&self) -> impl Iterator<Item = &str> {
        self.param_vars().map(|var| self.name(var))
    }

    /// The position in [`Launch::ops`] of the operation with this name.
    pub fn find(&self, name: &str) -> Result<usize, String> {
        let names = || self.ops.iter().map(|op| &op.name[..]);
        names().position(|other| other == name).ok_or_else(|| omega::Names::unknown("operation", name, names()))
    }

    pub(crate) fn vars(&self) -> impl Iterator<Item = (Var, &Symbol)> {
        (0..).map(Var::at).zip(&self.symbols)
    }

    pub(crate) fn param_vars(&self) -> impl Iterator<Item = Var> {
        self.vars().filter(|(_, symbol)| symbol.meaning == Meaning::Param).map(|(var, _)| var)
    }

    pub(crate) fn name(&self, var: Var) -> &str {
        &self.symbols[var.index()].name
    }

    /// A product or a division as text, if it is short.
    pub(crate) fn spelling(&self, symbol: Var) -> Option<String> {
        fn spelt(launch: &Launch, var: Var, allowance: &mut usize) -> Term {
            *allowance = allowance.saturating_sub(1);
            let is_open = *allowance > 0;
            let mut inner = |term: &Term| term.substitute(|var| spelt(launch, var, allowance));
            match launch.meaning(var) {
                Meaning::Product(left, right) if is_open => inner(left).times(inner(right)),
                Meaning::Quotient(dividend, divisor) if is_open => inner(dividend).div_mod(inner(divisor)).0,
                Meaning::Remainder(dividend, divisor) if is_open => inner(dividend).div_mod(inner(divisor)).1,
                _ => var.into(),
            }
        }
        let names = Vec::from_iter(self.symbols.iter().map(|symbol| match &symbol.meaning {
            Meaning::Lookup(table, _) => format!("{}[…]", self.tensors[table.0].name),
            _ => symbol.name.clone(),
        }));
        let mut allowance = MAX_SPELT_SYMBOLS;
        let term = spelt(self, symbol, &mut allowance);
        (allowance > 0).then(|| term.named(&names).to_string())
    }

    pub(crate) fn meaning(&self, var: Var) -> &Meaning {
        &self.symbols[var.index()].meaning
    }

    pub(crate) fn tensor(&self, op: usize) -> &Tensor {
        &self.tensors[self.ops[op].tensor.0]
    }

    pub(crate) fn width(&self, op: usize) -> u32 {
        self.ops[op].width.unwrap_or(self.tensor(op).elem_size)
    }

    /// Whether the operation touches exactly one element.
    pub(crate) fn is_whole(&self, op: usize) -> bool {
        self.ops[op].offset == 0 && self.width(op) == self.tensor(op).elem_size
    }

    pub(crate) fn is_read_only(&self, tensor: TensorId) -> bool {
        self.ops.iter().all(|op| op.tensor != tensor || op.action == Action::Load)
    }

    /// Whether the operation is a load whose result, when it is active, is the element's value at launch.
    pub(crate) fn reads_init(&self, op: usize) -> bool {
        self.is_whole(op) && self.tensor(op).init.is_some() && self.is_read_only(self.ops[op].tensor)
    }

    /// The named symbols and the lookups that these variables are made of.
    pub(crate) fn parts(&self, vars: impl IntoIterator<Item = Var>) -> BTreeSet<Var> {
        vars.into_iter()
            .filter_map(|var| self.symbols.get(var.index()))
            .flat_map(|symbol| &symbol.parts)
            .copied()
            .collect()
    }

    /// The operations whose results these variables are made of.
    pub(crate) fn sources(&self, vars: impl IntoIterator<Item = Var>) -> impl Iterator<Item = usize> {
        self.parts(vars)
            .into_iter()
            .filter_map(|part| if let Meaning::Result(op) = self.meaning(part) { *op } else { None })
    }

    /// An operation's mask, and the conditions of its loops.
    pub(crate) fn guards(&self, op: usize) -> impl Iterator<Item = &Formula> {
        let loops = self.ops[op]
            .loops
            .iter()
            .filter_map(|it| if let Meaning::Iterator(runs) = self.meaning(*it) { Some(runs) } else { None });
        [&self.ops[op].mask].into_iter().chain(loops)
    }

    /// The variables on which it depends whether, and where, an operation touches memory.
    pub(crate) fn footprint(&self, op: usize) -> Vec<Var> {
        self.guards(op).flat_map(Formula::variables).chain(self.ops[op].index.variables()).collect()
    }

    /// The operations whose results bear on its footprint, directly or through loads of known contents.
    pub(crate) fn feeders(&self, op: usize) -> BTreeSet<usize> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![op]);
        while let Some(op) = pending.pop() {
            pending.extend(
                self.sources(self.footprint(op)).filter(|source| found.insert(*source) && self.reads_init(*source)),
            );
        }
        found
    }

    /// The table and the index of each lookup among the parts of these variables.
    pub(crate) fn lookups(&self, vars: impl IntoIterator<Item = Var>) -> impl Iterator<Item = (TensorId, &Term)> {
        self.parts(vars).into_iter().filter_map(|part| {
            if let Meaning::Lookup(table, index) = self.meaning(part) { Some((*table, index)) } else { None }
        })
    }
}
