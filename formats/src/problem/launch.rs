//! Kernel launches.

use crate::json::{self, Name, Number, Pairs, Text, Version, Word, any_case};
use anyhow::{Context, Result, anyhow, bail, ensure};
use omega::{Formula, Names, Term, Var};
use race::{Action, Builder, Check, Init, Launch, Op, Scope, Semantics, Tensor};
use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::value::RawValue;
use std::time::Duration;

/// A kernel and its grid.
#[derive(Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase", deny_unknown_fields)]
#[schemars(!remote, rename = "Launch")]
pub struct LaunchFile {
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    #[serde(rename = "Version")]
    _version: Option<Version>,
    pub name: Option<Name>,
    #[serde(default)]
    params: Vec<String>,
    /// A condition on the parameters.
    assume: Option<Text>,
    /// One to three extents.
    grid: Vec<Text>,
    /// The size of each tile axis.
    #[serde(default, deserialize_with = "super::system::list")]
    #[schemars(!default, with = "Option<Pairs<Number>>")]
    lanes: Pairs<Number>,
    /// The condition of each iterator.
    #[serde(default, deserialize_with = "super::system::list")]
    #[schemars(!default, with = "Option<Pairs<Text>>")]
    loops: Pairs<Text>,
    /// Names that stand for terms.
    #[serde(default, deserialize_with = "super::system::list")]
    #[schemars(!default, with = "Option<Pairs<Text>>")]
    r#let: Pairs<Text>,
    tensors: Pairs<TensorFile>,
    ops: Vec<OpFile>,
    /// "all", or a list of pairs of operations, in place of the listed fences.
    fences: Option<Box<RawValue>>,
    only_pairs: Option<Vec<[String; 2]>>,
    /// A value for each parameter, for a second attempt.
    launch: Option<Pairs<Number>>,
    /// Whether that is the only attempt.
    #[serde(default)]
    launch_only: bool,
    /// The seconds for each question.
    query_timeout: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase", deny_unknown_fields)]
#[schemars(!remote, rename = "Tensor")]
struct TensorFile {
    /// In bytes. The default is 4.
    elem_size: Option<Word<u32>>,
    length: Option<Text>,
    /// A list of the elements, or one integer for all.
    init: Option<Box<RawValue>>,
}

#[derive(Default, Deserialize, JsonSchema, PartialEq)]
#[serde(remote = "Self", rename_all = "PascalCase", deny_unknown_fields)]
#[schemars(!remote, rename = "Op")]
struct OpFile {
    /// `load`, `store`, `fence`, `await`, `add`, `max`, `min`, `xchg`, `and`, `or`, `xor`, `cas`, `atomic_load` or `atomic_store`.
    op: String,
    name: Option<String>,
    /// `tensor[term]`.
    at: Option<String>,
    offset: Option<Word>,
    width: Option<Word<u32>>,
    #[serde(default)]
    lanes: Vec<String>,
    #[serde(default)]
    loops: Vec<String>,
    mask: Option<Text>,
    value: Option<Text>,
    compare: Option<Text>,
    result: Option<String>,
    #[serde(default)]
    after: Vec<String>,
    /// Earlier operations, each with the lanes of it that a lane of this one waits for.
    #[serde(default, deserialize_with = "super::system::list")]
    #[schemars(!default, with = "Option<Vec<ConsumedFile>>")]
    consumes: Vec<ConsumedFile>,
    /// `relaxed`, `acquire`, `release` or `acq_rel`.
    sem: Option<String>,
    /// `cta`, `gpu` or `sys`.
    scope: Option<String>,
    /// How an await reads: `add`, `cas`, `xchg` or `load`.
    poll: Option<String>,
    until: Option<Text>,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(remote = "Self", rename_all = "PascalCase", deny_unknown_fields)]
#[schemars(!remote, rename = "Consumed")]
struct ConsumedFile {
    op: String,
    /// A term for each lane that is tied. The other lanes are waited for at all their values.
    #[serde(default, deserialize_with = "super::system::list")]
    #[schemars(!default, with = "Option<Pairs<Text>>")]
    lanes: Pairs<Text>,
}
any_case!(strict LaunchFile, TensorFile, OpFile, ConsumedFile);

/// An await can poll with the first four.
pub const ACTIONS: [(&str, Action); 10] = [
    ("load", Action::Load),
    ("add", Action::Add),
    ("cas", Action::CompareExchange),
    ("xchg", Action::Exchange),
    ("store", Action::Store),
    ("max", Action::Max),
    ("min", Action::Min),
    ("and", Action::And),
    ("or", Action::Or),
    ("xor", Action::Xor),
];
pub const ATOMIC_ACCESSES: [(&str, Action); 2] = [("atomic_load", Action::Load), ("atomic_store", Action::Store)];
pub const SEMANTICS: [(&str, Semantics); 4] = [
    ("relaxed", Semantics::Relaxed),
    ("acquire", Semantics::Acquire),
    ("release", Semantics::Release),
    ("acq_rel", Semantics::AcquireRelease),
];
pub const SCOPES: [(&str, Scope); 3] = [("cta", Scope::Cta), ("gpu", Scope::Gpu), ("sys", Scope::Sys)];

fn choose<T: Copy>(kind: &str, word: &str, known: &[(&str, T)], others: &[&str]) -> Result<T> {
    let found = known.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
    found.map(|(_, value)| *value).ok_or_else(|| {
        anyhow!(Names::unknown(kind, word, known.iter().map(|(name, _)| *name).chain(others.iter().copied())))
    })
}

/// The variables that operations list by name.
struct Declared<'f> {
    lanes: Vec<(&'f str, Var)>,
    loops: Vec<(&'f str, Var)>,
}

impl LaunchFile {
    /// The launch, still to be validated.
    pub fn builder(&self) -> Result<Builder> {
        let mut builder = Launch::builder();
        for name in &self.params {
            builder.param(name);
        }
        let lanes = self.lanes.0.iter().map(|(name, count)| (&name[..], builder.lane(name, &count.0))).collect();
        let declared = Declared {
            lanes,
            loops: self.loops.0.iter().map(|(name, _)| (&name[..], builder.iterator(name))).collect(),
        };
        let results: Vec<_> = self.ops.iter().map(|op| op.result.as_ref().map(|name| builder.result(name))).collect();
        for (name, text) in &self.r#let.0 {
            builder.define(name, &text.0);
        }
        // A `Length` may look up a table that is listed later.
        let mut tensors = Vec::from_iter(&self.tensors.0);
        tensors.sort_by_key(|(_, file)| (file.init.is_none(), file.length.is_some()));
        for (name, file) in tensors {
            let tensor = file.read(name, &mut builder).with_context(|| format!("Tensors.{name}"))?;
            builder.tensor(tensor);
        }
        for (name, _) in self.r#let.0.iter().filter(|(name, _)| Names::new([name]).is_ok()) {
            builder
                .term(name)
                .map_err(|error| anyhow!(error.to_string().replacen("column 1: ", "", 1)))
                .context("Let")?;
        }
        for ((name, text), (_, iterator)) in self.loops.0.iter().zip(&declared.loops) {
            let condition = builder.condition(&text.0).with_context(|| format!("Loops.{name}"))?;
            builder.runs(*iterator, condition);
        }
        let assumption = condition(&mut builder, "Assume", &self.assume)?;
        let grid = self.grid.iter().map(|text| builder.term(&text.0)).collect::<Result<Vec<_>, _>>().context("Grid")?;
        builder.assume(assumption.unwrap_or_default()).grid(grid);
        for (at, (file, result)) in self.ops.iter().zip(results).enumerate() {
            match file.read(&mut builder, &declared).with_context(|| format!("Ops[{at}]"))? {
                Some(op) => builder.op(result.into_iter().fold(op, Op::result)),
                None => builder.fence(),
            };
        }
        Ok(builder)
    }

    /// The check that the file asks for.
    pub fn check<'l>(&self, launch: &'l Launch) -> Result<Check<'l>> {
        let mut check = Check::new(launch);
        match self.fences.as_ref().map(|raw| raw.get()) {
            None => {}
            Some(all) if all.eq_ignore_ascii_case("\"all\"") => check = check.fences(|_, _| true),
            Some(list) => {
                let pairs: Vec<[String; 2]> =
                    serde_json::from_str(list).ok().context("Fences: expected \"all\", or a list of pairs of names")?;
                let find = |name: &str| launch.find(name).map_err(|cause| anyhow!("Fences: {cause}"));
                let mut fenced: FxHashMap<String, FxHashSet<String>> = FxHashMap::default();
                for [earlier, later] in pairs {
                    ensure!(find(&earlier)? < find(&later)?, "Fences: `{earlier}` does not come before `{later}`");
                    fenced.entry(earlier).or_default().insert(later);
                }
                check = check.fences(move |earlier, later| {
                    fenced.get(earlier.name()).is_some_and(|laters| laters.contains(later.name()))
                });
            }
        }
        if let Some(pairs) = &self.only_pairs {
            check = check.only_pairs(pairs.iter().map(<[String; 2]>::each_ref))?;
        }
        if let Some(seconds) = self.query_timeout {
            ensure!(seconds > 0.0, "QueryTimeout: expected a number of seconds above zero");
            check = check.query_time(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX));
        }
        let Some(values) = self.values(launch)? else {
            return if self.launch_only { bail!("`LaunchOnly` needs `Launch`") } else { Ok(check) };
        };
        Ok(if self.launch_only { check.only_at(values) } else { check.at(values) }?)
    }

    /// The values of `Launch`, in the order of the parameters.
    pub fn values(&self, launch: &Launch) -> Result<Option<Vec<omega::Int>>> {
        let given = self.launch.as_ref().map(|given| given.select(launch.params()));
        let values = given.transpose().map_err(|cause| anyhow!("Launch: {cause}"))?;
        Ok(values.map(|values| values.into_iter().map(|number| number.0.clone()).collect()))
    }
}

impl TensorFile {
    fn read(&self, name: &str, builder: &mut Builder) -> Result<Tensor> {
        let mut tensor = self.elem_size.into_iter().fold(Tensor::new(name), |tensor, size| tensor.elem_size(size.0));
        tensor.length = term(builder, "Length", &self.length)?;
        let init = |raw: &str| match raw.starts_with('[') {
            true => json::parse::<Vec<Number>>(raw).map(|values| Init::List(Number::values(&values))),
            false => json::parse::<Number>(raw).map(|value| Init::Every(value.0)),
        };
        tensor.init = self.init.as_ref().map(|raw| init(raw.get())).transpose().context("Init")?;
        Ok(tensor)
    }
}

impl OpFile {
    /// `None` for a fence.
    fn read(&self, builder: &mut Builder, declared: &Declared) -> Result<Option<Op>> {
        if self.op.eq_ignore_ascii_case("fence") {
            ensure!(*self == OpFile { op: self.op.clone(), ..OpFile::default() }, "a fence takes no other key");
            return Ok(None);
        }
        let is_await = self.op.eq_ignore_ascii_case("await");
        let action = match is_await {
            true => choose("poll", self.poll.as_deref().unwrap_or("add"), &ACTIONS[..4], &[])?,
            false => choose("operation", &self.op, &[&ACTIONS[..], &ATOMIC_ACCESSES].concat(), &["fence", "await"])?,
        };
        let is_marked = ATOMIC_ACCESSES.iter().any(|(word, _)| word.eq_ignore_ascii_case(&self.op));
        ensure!(
            is_await == self.until.is_some() && (is_await || self.poll.is_none()),
            "an await needs `Until`, and only an await has `Until` or `Poll`"
        );
        let is_plain = !is_await && !is_marked && matches!(action, Action::Load | Action::Store);
        ensure!(!is_plain || (self.sem.is_none() && self.scope.is_none()), "only an atomic has `Sem` or `Scope`");
        let (tensor, index) =
            builder.element(self.at.as_ref().context("it needs `At`")?).map_err(|cause| anyhow!("At: {cause}"))?;
        let listed = |kind: &str, names: &[String], known: &[(&str, Var)]| {
            let find = |name: &String| known.iter().find(|(other, _)| other == name).map(|(_, var)| *var);
            names
                .iter()
                .map(|name| {
                    find(name).ok_or_else(|| anyhow!(Names::unknown(kind, name, known.iter().map(|(name, _)| *name))))
                })
                .collect::<Result<Vec<_>>>()
        };
        let mut op = Op::new(self.name.as_ref().context("it needs a `Name`")?, action, tensor, index)
            .lanes(listed("lane", &self.lanes, &declared.lanes)?)
            .loops(listed("loop", &self.loops, &declared.loops)?)
            .after(&self.after)
            .offset(self.offset.map_or(0, |offset| offset.0))
            .semantics(choose("semantics", self.sem.as_deref().unwrap_or("acq_rel"), &SEMANTICS, &[])?)
            .scope(choose("scope", self.scope.as_deref().unwrap_or("gpu"), &SCOPES, &[])?);
        if is_marked || is_await && self.sem.is_some() {
            op = op.atomic();
        }
        for ConsumedFile { op: earlier, lanes } in &self.consumes {
            let (names, texts): (Vec<_>, Vec<_>) = lanes.0.iter().cloned().unzip();
            let terms =
                texts.iter().map(|text| builder.term(&text.0)).collect::<Result<Vec<_>, _>>().context("Consumes")?;
            op = op.consumes(earlier, listed("lane", &names, &declared.lanes)?.into_iter().zip(terms));
        }
        if let Some(width) = self.width {
            op = op.width(width.0);
        }
        if let Some(value) = term(builder, "Value", &self.value)? {
            op = op.value(value);
        }
        if let Some(expected) = term(builder, "Compare", &self.compare)? {
            op = op.compare(expected);
        }
        if let Some(exit) = condition(builder, "Until", &self.until)? {
            op = op.until(exit);
        }
        Ok(Some(op.mask(condition(builder, "Mask", &self.mask)?.unwrap_or_default())))
    }
}

fn term(builder: &mut Builder, key: &'static str, text: &Option<Text>) -> Result<Option<Term>> {
    text.as_ref().map(|text| builder.term(&text.0)).transpose().context(key)
}

fn condition(builder: &mut Builder, key: &'static str, text: &Option<Text>) -> Result<Option<Formula>> {
    text.as_ref().map(|text| builder.condition(&text.0)).transpose().context(key)
}
