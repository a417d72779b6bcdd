//! Checks that the parts of a launch fit together: above all, that each term uses only what it can see.

use super::error::Error;
use super::launch::{Launch, Meaning, Symbol};
use super::op::{Action, Consumed, Op, Scope, Semantics};
use omega::{Formula, Term, Var};
use rustc_hash::FxHashSet;

pub(crate) const MAX_OPS: usize = 1000;
pub(crate) const MAX_SYMBOLS: usize = 10_000;

fn require(holds: bool, cause: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(cause()) }
}

impl Launch {
    pub(crate) fn validate(&self) -> Result<(), Error> {
        for (limit, count, what) in [
            (MAX_OPS, self.ops.len(), "operations"),
            (MAX_SYMBOLS, self.symbols.len(), "names, products, divisions and lookups"),
        ] {
            require(count <= limit, || format!("there are more than {limit} {what}, which is the limit"))
                .map_err(|cause| Error::new("the launch", cause))?;
        }
        self.validate_symbols()?;
        self.only_params(self.assumption.variables()).map_err(|cause| Error::new("Assume", cause))?;
        self.only_params(self.grid.iter().flat_map(Term::variables).collect())
            .map_err(|cause| Error::new("Grid", cause))?;
        let mut names = FxHashSet::default();
        for tensor in &self.tensors {
            let checks = require(names.insert(&tensor.name), || "there are two of that name".into())
                .and(require(tensor.elem_size > 0, || "its `ElemSize` must be at least 1".into()))
                .and(self.only_params(tensor.length.iter().flat_map(Term::variables).collect()));
            checks.map_err(|cause| Error::new(format!("tensor `{}`", tensor.name), cause))?;
        }
        (0..self.ops.len()).try_for_each(|at| {
            self.validate_op(at).map_err(|cause| Error::new(format!("operation `{}`", self.ops[at].name), cause))
        })
    }

    /// Whether a launch that is still being built can be encoded: all that it refers to exists.
    pub(crate) fn has_valid_frame(&self) -> bool {
        let lengths = self.tensors.iter().filter_map(|tensor| tensor.length.as_ref());
        let sizes = self.grid.iter().chain(lengths).flat_map(Term::variables).chain(self.assumption.variables());
        let exists =
            |symbol: &Symbol| !matches!(&symbol.meaning, Meaning::Lookup(table, _) if table.0 >= self.tensors.len());
        self.ops.is_empty() && self.only_params(sizes.collect()).is_ok() && self.symbols.iter().all(exists)
    }

    fn validate_symbols(&self) -> Result<(), Error> {
        for symbol in &self.symbols {
            let (place, cause) = match &symbol.meaning {
                Meaning::Lane(count) if *count < 1 => {
                    (format!("lane `{}`", symbol.name), format!("its count must be at least 1, not {count}"))
                }
                Meaning::Result(None) => (format!("result `{}`", symbol.name), "no operation reads it".into()),
                Meaning::Lookup(table, _) => match self.tensors.get(table.0) {
                    Some(tensor) if tensor.init.is_some() => continue,
                    Some(tensor) => (
                        format!("tensor `{}`", tensor.name),
                        "a term looks up its elements, but it has no `Init`".into(),
                    ),
                    None => ("a lookup".into(), "its tensor is from another builder".into()),
                },
                _ => continue,
            };
            return Err(Error::new(place, cause));
        }
        Ok(())
    }

    /// The named symbols that some variables are made of.
    fn named_parts(&self, vars: Vec<Var>) -> Result<impl Iterator<Item = Var>, String> {
        require(vars.iter().all(|var| var.index() < self.symbols.len()), || {
            "it has a variable from another builder".into()
        })?;
        Ok(self.parts(vars).into_iter().filter(|part| !self.name(*part).is_empty()))
    }

    fn only_params(&self, vars: Vec<Var>) -> Result<(), String> {
        let other = self.named_parts(vars)?.find(|part| *self.meaning(*part) != Meaning::Param);
        other.map_or(Ok(()), |part| Err(format!("it may use only parameters, and `{}` is not one", self.name(part))))
    }

    fn validate_op(&self, at: usize) -> Result<(), String> {
        let op @ Op { action, lanes, loops, .. } = &self.ops[at];
        require(self.find(&op.name) == Ok(at), || "there are two of that name".into())?;
        require(op.tensor.0 < self.tensors.len(), || "its tensor is from another builder".into())?;
        require(op.width != Some(0), || "its `Width` must be at least 1".into())?;
        let is = |var: &Var, kind: fn(&Meaning) -> bool| {
            self.symbols.get(var.index()).is_some_and(|symbol| kind(&symbol.meaning))
        };
        require(lanes.iter().all(|it| is(it, |meaning| matches!(meaning, Meaning::Lane(_)))), || {
            "its `Lanes` has something that is not a lane".into()
        })?;
        require(loops.iter().all(|it| is(it, |meaning| matches!(meaning, Meaning::Iterator(_)))), || {
            "its `Loops` has something that is not an iterator".into()
        })?;
        require([lanes, loops].iter().all(|list| list.is_sorted_by(|a, b| a < b)), || {
            "it lists a lane or a loop twice".into()
        })?;
        let is_cas = *action == Action::CompareExchange;
        require(!is_cas || (op.value.is_some() && op.compare.is_some()), || {
            "a `cas` needs both `Compare` and `Value`".into()
        })?;
        require(is_cas || op.compare.is_none(), || "only a `cas` has a `Compare`".into())?;
        require(*action != Action::Store || op.result.is_none(), || {
            "a store reads nothing, so it has no `Result`".into()
        })?;
        let has_defaults = op.semantics == Semantics::default() && op.scope == Scope::default();
        require(has_defaults || op.is_atomic() || op.until.is_some(), || "only an atomic has `Sem` or `Scope`".into())?;
        if op.until.is_some() {
            require(lanes.is_empty(), || "an await has no `Lanes`".into())?;
            let polls = match action {
                Action::Add => op.value == Some(Term::ZERO),
                Action::Exchange => op.value.is_some(),
                _ => is_cas || *action == Action::Load,
            };
            require(polls, || "an await polls with a load, an add of 0, a `cas`, or an `xchg` with a `Value`".into())?;
        }
        for Consumed { op: name, lanes: tied } in &op.consumed {
            let earlier = self.find(name).map_err(|cause| format!("`Consumes`: {cause}"))?;
            require(earlier < at, || format!("`Consumes` names `{name}`, which does not come before it"))?;
            require(tied.iter().all(|(lane, _)| self.ops[earlier].lanes.contains(lane)), || {
                format!("`Consumes` names a lane that `{name}` does not have")
            })?;
            self.visible(tied.iter().flat_map(|(_, term)| term.variables()).collect(), at, op, lanes)?;
        }
        for name in &op.after {
            let earlier = self.find(name).map_err(|cause| format!("`After`: {cause}"))?;
            require(earlier < at, || format!("`After` names `{name}`, which does not come before it"))?;
            require((&self.ops[earlier].lanes, &self.ops[earlier].loops) == (lanes, loops), || {
                format!("`After` names `{name}`, which has other lanes or loops")
            })?;
        }
        let operands = [&op.value, &op.compare].into_iter().flatten().chain([&op.index]).flat_map(Term::variables);
        self.visible(operands.chain(op.mask.variables()).collect(), at, op, lanes)?;
        self.visible(op.until.iter().flat_map(Formula::variables).collect(), at + 1, op, lanes)?;
        self.visible(self.guards(at).skip(1).flat_map(Formula::variables).collect(), at, op, &[])
            .map_err(|cause| format!("in the condition of one of its loops, {cause}"))
    }

    /// Checks that the variables use only these lanes, the operation's loops, and results from before `end`.
    fn visible(&self, vars: Vec<Var>, end: usize, op: &Op, lanes: &[Var]) -> Result<(), String> {
        self.named_parts(vars)?.try_for_each(|part| {
            let name = self.name(part);
            match self.meaning(part) {
                Meaning::Lane(_) => {
                    require(lanes.contains(&part), || format!("it uses the lane `{name}`, which is not in its `Lanes`"))
                }
                Meaning::Iterator(_) => require(op.loops.contains(&part), || {
                    format!("it uses the iterator `{name}`, which is not in its `Loops`")
                }),
                Meaning::Result(Some(source)) => {
                    require(*source < end, || format!("it uses the result `{name}` before that is read"))?;
                    let source = &self.ops[*source];
                    let spans = source.lanes.iter().all(|it| lanes.contains(it))
                        && source.loops.iter().all(|it| op.loops.contains(it));
                    require(spans, || {
                        format!("it uses the result `{name}` without all the lanes and loops of `{}`", source.name)
                    })
                }
                _ => Ok(()),
            }
        })
    }
}
