//! Nests and programs, with the schedules to check.

use super::schedule::{Plan, ScheduleFile};
use crate::json::{self, Name, Text, Version, Word, any_case};
use anyhow::{Context, Result, bail, ensure};
use legality::{Access, Nest, Program};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A nest or a program, and one or more schedules.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase", deny_unknown_fields)]
#[schemars(!remote, rename = "Check")]
pub struct LoopsFile {
    #[serde(rename = "$schema", skip_serializing_if = "Option::is_none")]
    schema: Option<String>,
    #[serde(rename = "Version", skip_serializing)]
    _version: Option<Version>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<Name>,
    #[serde(skip_serializing)]
    nest: Option<NestFile>,
    program: Option<ProgramFile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    schedule: Option<ScheduleFile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    schedules: Option<Vec<ScheduleFile>>,
}

/// Perfectly nested loops with constant bounds.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase", deny_unknown_fields)]
#[schemars(!remote, rename = "Nest")]
struct NestFile {
    /// The number of loops.
    d: Option<Word<usize>>,
    /// The first value of each counter.
    lo: Vec<Word>,
    /// The last value of each counter.
    hi: Vec<Word>,
    accesses: Vec<AccessFile>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase", deny_unknown_fields)]
#[schemars(!remote, rename = "Access")]
struct AccessFile {
    /// A label for the statement.
    stmt: Option<String>,
    array: String,
    write: bool,
    /// The subscripts. A scalar has none.
    #[serde(deserialize_with = "Option::deserialize")]
    index: Option<Vec<AffineFile>>,
}

/// `Const + Σ Coef[k]·i[k]`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase", deny_unknown_fields)]
#[schemars(!remote, rename = "Affine")]
struct AffineFile {
    coef: Vec<Word>,
    #[serde(default)]
    r#const: Word,
}

/// Statements over symbolic sizes.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase", deny_unknown_fields)]
#[schemars(!remote, rename = "Program")]
struct ProgramFile {
    #[serde(default)]
    params: Vec<String>,
    /// A condition on the parameters.
    #[serde(skip_serializing_if = "Option::is_none")]
    assume: Option<Text>,
    statements: Vec<StatementFile>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase", deny_unknown_fields)]
#[schemars(!remote, rename = "Statement")]
struct StatementFile {
    name: String,
    /// The counters of the loops around it.
    iters: Vec<String>,
    /// The values of the counters for which it runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    domain: Option<Text>,
    /// The key by which the program runs its instances.
    order: Vec<Text>,
    /// Elements such as `A[i][j + 1]`, or the names of scalars.
    #[serde(default)]
    writes: Vec<String>,
    #[serde(default)]
    reads: Vec<String>,
}
any_case!(strict LoopsFile, NestFile, AccessFile, AffineFile, ProgramFile, StatementFile);
any_case!(written LoopsFile, ProgramFile, StatementFile);

/// A file with its expressions parsed.
pub struct Problem {
    pub name: Option<Name>,
    pub subject: Subject,
    pub plans: Vec<Plan>,
    /// Whether the file has `Schedules`, and so gets a list of results.
    pub is_list: bool,
}

pub enum Subject {
    Nest(Nest),
    Program(Program),
}

impl Problem {
    pub fn parse(text: &str) -> Result<Problem> {
        let file: LoopsFile = json::parse(text)?;
        let subject = match (file.nest, file.program) {
            (Some(nest), None) => Subject::Nest(nest.read()?),
            (None, Some(program)) => Subject::Program(program.read()?),
            _ => bail!("a problem needs either `Nest` or `Program`"),
        };
        let is_list = file.schedules.is_some();
        let plans = match (file.schedule, file.schedules) {
            (Some(_), Some(_)) => bail!("give `Schedule` or `Schedules`, not both"),
            (one, many) => many.unwrap_or(Vec::from_iter(one)),
        };
        let parsed = is_list.then(Default::default);
        let read =
            |(at, plan): (usize, ScheduleFile)| in_list(plan.read(|| subject.program(), parsed.as_ref()), is_list, at);
        Ok(Problem {
            name: file.name,
            plans: plans.into_iter().enumerate().map(read).collect::<Result<_>>()?,
            subject,
            is_list,
        })
    }

    /// Adds conditions on the parameters.
    pub fn assuming(mut self, conditions: &[String]) -> Result<Problem> {
        for condition in conditions {
            let Subject::Program(program) = &self.subject else { bail!("--assume: a nest has no parameters") };
            self.subject = Subject::Program(program.assuming(condition).context("--assume")?);
        }
        Ok(self)
    }

    /// As [`Problem::parse`], for commands that need a schedule.
    pub fn with_schedule(text: &str) -> Result<Problem> {
        let problem = Problem::parse(text)?;
        ensure!(
            problem.is_list || !problem.plans.is_empty(),
            "the problem has no `Schedule`; `omega-cli deps` needs none"
        );
        Ok(problem)
    }
}

/// Names the schedule that an error is about, if there are several.
pub fn in_list<T>(result: Result<T>, is_list: bool, at: usize) -> Result<T> {
    if is_list { result.with_context(|| format!("Schedules[{at}]")) } else { result }
}

impl Subject {
    pub fn program(&self) -> Result<Program, legality::Error> {
        match self {
            Subject::Nest(nest) => nest.program(),
            Subject::Program(program) => Ok(program.clone()),
        }
    }

    pub fn is_nest(&self) -> bool {
        matches!(self, Subject::Nest(_))
    }
}

#[cfg(feature = "c")]
impl LoopsFile {
    pub fn of(name: Name, program: &Program) -> LoopsFile {
        let condition =
            |it: &omega::Formula, names: &[&str]| (*it != true.into()).then(|| Text(it.named(names).to_string()));
        let statements = program.statements().iter().enumerate().map(|(statement, it)| {
            let names = program.names(statement);
            let references = |writes: bool| {
                let chosen = it.references().iter().enumerate().filter(|(_, reference)| reference.is_write() == writes);
                chosen.map(|(reference, _)| program.text(legality::Site { statement, reference })).collect()
            };
            let order = it.order().iter().map(|term| Text(term.named(&names).to_string())).collect();
            let (domain, writes, reads) = (condition(it.domain(), &names), references(true), references(false));
            StatementFile { name: it.name().into(), iters: it.iters().to_vec(), domain, order, writes, reads }
        });
        let assume = condition(program.assumption(), &program.names(0));
        let program = ProgramFile { params: program.params().to_vec(), assume, statements: statements.collect() };
        LoopsFile { name: Some(name), program: Some(program), ..LoopsFile::default() }
    }
}

impl NestFile {
    fn read(self) -> Result<Nest> {
        let (lo, hi) = (self.lo.len(), self.hi.len());
        ensure!(lo == hi, "Nest: `Lo` has {lo} numbers, but `Hi` has {hi}");
        if let Some(Word(depth)) = self.d {
            ensure!(depth == lo, "Nest: `D` is {depth}, but `Lo` and `Hi` have {lo} numbers");
        }
        let nest = Nest::new(self.lo.iter().zip(&self.hi).map(|(lo, hi)| lo.0..=hi.0));
        Ok(self.accesses.into_iter().fold(nest, |nest, AccessFile { stmt, array, write, index }| {
            let mut access = if write { Access::write(array) } else { Access::read(array) };
            access.statement = stmt.unwrap_or_default();
            nest.access(
                index.iter().flatten().fold(access, |access, it| access.index(Word::values(&it.coef), it.r#const.0)),
            )
        }))
    }
}

impl ProgramFile {
    fn read(self) -> Result<Program> {
        let mut builder =
            self.assume.into_iter().fold(Program::builder(self.params), |builder, text| builder.assume(text.0));
        for StatementFile { name, iters, domain, order, writes, reads } in self.statements {
            builder = builder.statement(name, iters).order(order.into_iter().map(|text| text.0));
            builder = domain.into_iter().fold(builder, |builder, text| builder.domain(text.0));
            builder = writes.into_iter().fold(builder, |builder, element| builder.writes(element));
            builder = reads.into_iter().fold(builder, |builder, element| builder.reads(element));
        }
        Ok(builder.build()?)
    }
}
