//! Nests and programs, with the schedules to check.

use super::schedule::{Plan, PlanFile};
use crate::json::{self, Name, Text, Version, Word, any_case};
use anyhow::{Context, Result, bail, ensure};
use legality::isl::IslProgram;
use legality::{Access, Candidate, Nest, Program};
use omega::Solver;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::cell::LazyCell;

/// Schedules times statements. A schedule holds a key for each statement, however short its text is.
const MAX_KEYS: usize = 1 << 24;

/// A nest, a program or one in isl's terms, and one or more schedules.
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
    #[serde(skip_serializing_if = "Option::is_none")]
    program: Option<ProgramFile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    isl: Option<IslFile>,
    /// The statements whose updates may run in any order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    reductions: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    schedule: Option<PlanFile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    schedules: Option<Vec<PlanFile>>,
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

/// A program in isl's terms.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase", deny_unknown_fields)]
#[schemars(!remote, rename = "Isl")]
struct IslFile {
    /// A union set of the statements' instances.
    domain: String,
    /// A union map from instances to elements.
    reads: String,
    writes: String,
    /// The program's own order, as a union map or a schedule tree.
    original: String,
    /// A set of the parameters' values.
    #[serde(skip_serializing_if = "Option::is_none")]
    context: Option<String>,
}
any_case!(strict IslFile, LoopsFile, NestFile, AccessFile, AffineFile, ProgramFile, StatementFile);
any_case!(written IslFile, LoopsFile, ProgramFile, StatementFile);

/// A file with its expressions parsed.
pub struct Problem {
    pub name: Option<Name>,
    pub subject: Subject,
    pub plans: Vec<Plan>,
    /// Whether the file has `Schedules`, and so gets a list of results.
    pub is_list: bool,
    pub reductions: Vec<String>,
}

pub enum Subject {
    Nest(Nest),
    Program(Program),
}

impl Problem {
    pub fn parse(text: &str) -> Result<Problem> {
        Problem::parse_with(text, &mut Solver::default())
    }

    /// Reads what is in isl's terms under the solver's time limit.
    pub fn parse_with(text: &str, solver: &mut Solver) -> Result<Problem> {
        let file = json::parse(text)?;
        solver.question(|solver| Problem::read(file, solver))
    }

    fn read(file: LoopsFile, solver: &mut Solver) -> Result<Problem> {
        let subject = match (file.nest, file.program, file.isl) {
            (Some(nest), None, None) => Subject::Nest(nest.read()?),
            (None, Some(program), None) => Subject::Program(program.read()?),
            (None, None, Some(isl)) => Subject::Program(isl.read(solver)?),
            _ => bail!("a problem needs either `Nest` or `Program` or `Isl`"),
        };
        ensure!(file.reductions.is_empty() || !subject.is_nest(), "`Reductions` names statements, and a nest has none");
        let is_list = file.schedules.is_some();
        let plans = match (file.schedule, file.schedules) {
            (Some(_), Some(_)) => bail!("give `Schedule` or `Schedules`, not both"),
            (one, many) => many.unwrap_or(Vec::from_iter(one)),
        };
        let (parsed, program, mut keys) = (is_list.then(Default::default), LazyCell::new(|| subject.program()), 0);
        let read = |(at, plan): (usize, PlanFile)| {
            if keys > MAX_KEYS {
                return Ok(Plan::Unread(omega::Stop::Memory));
            }
            let program = || program.clone().inspect(|program| keys += program.statements().len());
            in_list(plan.read(program, parsed.as_ref(), solver), is_list, at)
        };
        let plans = plans.into_iter().enumerate().map(read).collect::<Result<_>>()?;
        Ok(Problem { name: file.name, plans, subject, is_list, reductions: file.reductions })
    }

    /// The program, with its reductions.
    pub fn program(&self) -> Result<Program, legality::Error> {
        self.reductions.iter().try_fold(self.subject.program()?, |program, name| program.reducing(name))
    }

    /// The same problem in isl's terms.
    pub fn in_isl(self, solver: &mut Solver) -> Result<LoopsFile> {
        let program = self.program()?;
        let write = |(at, plan): (usize, &Plan)| match plan {
            Plan::Isl(schedule) => Ok(PlanFile::Isl(schedule.to_string())),
            _ => in_list(
                IslProgram::schedule_of(&program, plan).map(PlanFile::Isl).map_err(Into::into),
                self.is_list,
                at,
            ),
        };
        let mut plans = self.plans.iter().enumerate().map(write).collect::<Result<Vec<_>>>()?;
        let (schedule, mut file) = (plans.pop_if(|_| !self.is_list), LoopsFile::in_isl(self.name, &program)?);
        // A statement may have got another name, and has kept its place.
        let renamed =
            file.isl.as_ref().filter(|_| !self.reductions.is_empty()).map(|isl| isl.read(solver)).transpose()?;
        for (name, renamed) in self.reductions.iter().zip(renamed.iter().cycle()) {
            file.reductions.push(renamed.statements()[program.find(name)?].name().into());
        }
        Ok(LoopsFile { schedule, schedules: self.is_list.then_some(plans), ..file })
    }

    /// Adds conditions on the parameters.
    pub fn assuming(mut self, conditions: &[String]) -> Result<Problem> {
        for condition in conditions {
            let Subject::Program(program) = &self.subject else { bail!("--assume: a nest has no parameters") };
            self.subject = Subject::Program(program.assuming(condition).context("--assume")?);
        }
        Ok(self)
    }

    /// Fails unless all steps can be applied within the solver's limits. What follows then need not count that work.
    pub fn within_limits(self, solver: &mut Solver) -> Result<Problem> {
        let program = self.subject.program()?;
        let stop = |solver: &mut Solver| {
            self.plans.iter().find_map(|plan| match plan.keys_with(&program, solver) {
                Err(stopped @ legality::Error::Stopped(_)) => Some(stopped),
                _ => None,
            })
        };
        solver.question(stop).map_or(Ok(self), |stopped| Err(stopped.into()))
    }

    /// As [`Problem::parse_with`], for commands that need a schedule.
    pub fn with_schedule(text: &str, solver: &mut Solver) -> Result<Problem> {
        let problem = Problem::parse_with(text, solver)?;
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

impl LoopsFile {
    pub fn in_isl(name: Option<Name>, program: &Program) -> Result<LoopsFile> {
        let IslProgram { domain, reads, writes, original, context, .. } = IslProgram::of(program)?;
        Ok(LoopsFile { name, isl: Some(IslFile { domain, reads, writes, original, context }), ..LoopsFile::default() })
    }
}

impl IslFile {
    fn read(&self, solver: &mut Solver) -> Result<Program> {
        let mut program = IslProgram::new(&self.domain, &self.original).reads(&self.reads).writes(&self.writes);
        program.context = self.context.clone();
        Ok(program.to_program_with(solver)?)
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
