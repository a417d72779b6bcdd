//! Commands on a system in any of the three notations: `project`, `compare`, `convert`, and `solve` on isl.

use super::{smtlib, solve};
use crate::args::{Compare, Convert, Format, Input, Notation, Options, Project, Solve};
use crate::batch::{self, Worker};
use crate::format::system::{Problem, Satisfiable, SystemFile};
use crate::input;
use crate::json::{Name, Number, Pairs};
use crate::report::{Report, Stats, Status, timed};
use anyhow::{Context, Result, anyhow, bail, ensure};
use omega::{Formula, IslSet, Names, Outcome, Solver, Stop, System, Validity, Var};
use serde::Serialize;
use std::path::Path;

/// JSON writes every zero of a row.
const MAX_CELLS: usize = 1 << 23;

/// A system whose unnamed variables are existential.
pub struct Set {
    name: Option<Name>,
    pub system: System,
    params: Vec<Var>,
}

impl Set {
    pub fn parse(text: &str, kind: Input) -> Result<Set> {
        Ok(match kind {
            Input::Isl => IslSet::parse(text).map(|set| Set {
                name: None,
                system: set.system().clone(),
                params: set.params().to_vec(),
            })?,
            Input::Smt2 => Set { name: None, system: smtlib::read(text)?, params: Vec::new() },
            _ => {
                let (problem, mut system) = (Problem::parse(text)?, System::new());
                problem.lower(&mut system, true)?;
                Set { name: problem.file.name, system, params: Vec::new() }
            }
        })
    }

    fn named(&self) -> impl Iterator<Item = (Var, &str)> {
        (0..).map(Var::at).zip(self.system.names().iter().map(String::as_str)).filter(|(_, name)| !name.is_empty())
    }

    /// The set as a formula over its named variables alone.
    fn closed(&self, solver: &mut Solver) -> Result<Formula, Stop> {
        let named: Vec<Var> = self.named().map(|(var, _)| var).collect();
        if named.len() == self.system.var_count() {
            Ok(self.system.formula())
        } else {
            solver.project(&self.system, &named)
        }
    }
}

/// Runs on each set of a file: one, or one a line.
fn each_set(
    path: &Path,
    options: &'static Options,
    task: impl Fn(Set, &mut Worker, &mut Report) -> Result<()> + Copy + Send + 'static,
) -> Result<Status> {
    let kind = input::kind(path, options);
    batch::run(path, None, options, move |job, worker, report| task(Set::parse(job.problem, kind)?, worker, report))
}

pub fn solve_isl(args: &Solve, text: &str, worker: &mut Worker, report: &mut Report) -> Result<()> {
    let (set, options) = (IslSet::parse(text)?, &args.files.options);
    let system = set.system();
    let (found, stats) =
        timed(options, || solve::find(&mut worker.solver, system, None, args.proof, options.wants_text()));
    let point = if let Outcome::Sat(model) = &found.outcome {
        let vars = set.params().iter().chain(set.dimensions(model));
        Some(vars.map(|var| (&system.names()[var.index()], Number(model[*var].clone()))).collect())
    } else {
        None
    };
    let mut answer = found.answer(args, system, &[])?;
    (answer.model, answer.stats) = (point, stats);
    report.raise(if answer.status == Satisfiable::Unknown { Status::Undecided } else { Status::Fine });
    if !options.wants_text() {
        return report.json(&answer);
    }
    solve::explain(&None, &answer, system, &[], report);
    Ok(())
}

/// A projection.
#[derive(Serialize, schemars::JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct ProjectResult {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<Name>,
    /// The set, in isl's notation. `null` means undecided.
    projection: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stats: Option<Stats>,
}

pub fn project(path: &Path, args: &'static Project) -> Result<Status> {
    let options = &args.files.options;
    each_set(path, options, move |set, worker, report| {
        let mut onto = Vec::new();
        for name in args.onto.iter().map(|name| name.trim()).filter(|name| !name.is_empty()) {
            let (var, _) = set
                .named()
                .find(|(_, other)| *other == name)
                .ok_or_else(|| anyhow!("--onto: {}", Names::unknown("variable", name, set.named().map(|it| it.1))))?;
            ensure!(!onto.contains(&var), "--onto: `{name}` is named twice");
            onto.push(var);
        }
        let params = if onto.iter().any(|var| set.params.contains(var)) { &[][..] } else { &set.params };
        let (shadow, stats) = timed(options, || worker.solver.project(&set.system, &[params, &onto].concat()));
        let text = shadow
            .map(|shadow| IslSet::write(&shadow, set.system.names(), params, &onto))
            .map_err(|stop| options.reason(stop));
        report.raise(if text.is_ok() { Status::Fine } else { Status::Undecided });
        if options.format == Some(Format::Json) {
            return report.json(&ProjectResult {
                name: set.name,
                reason: text.clone().err(),
                projection: text.ok(),
                stats,
            });
        }
        let comment = stats.map_or(String::new(), |stats| format!(" # {stats}"));
        report.line(text.unwrap_or_else(|reason| format!("undecided: {reason}")) + &comment);
        Ok(())
    })
}

pub fn convert(path: &Path, args: &'static Convert) -> Result<Status> {
    each_set(path, &args.files.options, move |set, worker, report| {
        if args.to == Notation::Smt2 {
            report.bytes.extend(smtlib::write(&set.system)?.bytes());
            return Ok(());
        }
        let formula = set
            .closed(&mut worker.solver)
            .map_err(|stop| anyhow!("cannot eliminate its hidden variables: {}", args.files.options.reason(stop)))?;
        ensure!(formula.size() <= 1 << 20, "its shared terms are too large to write out");
        if args.to == Notation::Isl {
            let dimensions: Vec<Var> =
                set.named().map(|(var, _)| var).filter(|var| !set.params.contains(var)).collect();
            report.line(IslSet::write(&formula, set.system.names(), &set.params, &dimensions));
            return Ok(());
        }
        let mut system = System::new();
        let formula = over_names(&set, &formula, &mut system);
        system.require(formula);
        let cells = system.rows().count().saturating_mul(system.var_count() + 1);
        ensure!(cells <= MAX_CELLS, "its rows would hold {cells} numbers in JSON, and the limit is {MAX_CELLS}");
        let file = SystemFile::of(set.name, &system);
        Problem::parse(&serde_json::to_string(&file)?).context("JSON's notation cannot express it")?;
        report.json(&file)
    })
}

/// The formula over the variables of `shared` that have the same names. Those that it lacks are added.
fn over_names(set: &Set, formula: &Formula, shared: &mut System) -> Formula {
    let known: rustc_hash::FxHashMap<String, Var> = shared.names().iter().cloned().zip((0..).map(Var::at)).collect();
    let mut vars = vec![Var::at(0); set.system.var_count()];
    set.named()
        .for_each(|(var, name)| vars[var.index()] = known.get(name).copied().unwrap_or_else(|| shared.var(name)));
    formula.substitute(|var| vars[var.index()].into())
}

/// Whether one set lies in another, or equals it.
#[derive(Serialize, schemars::JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct CompareResult {
    /// `null` means undecided.
    holds: Option<bool>,
    /// A point that is in only one of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    counterexample: Option<Pairs<Number>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stats: Option<Stats>,
}

pub fn compare(args: &Compare, both_ways: bool) -> Result<Status> {
    let options = &args.options;
    let read = |path: &Path| match input::kind(path, options) {
        Input::Jsonl => bail!("{}: expected one system, not a batch", input::name(path)),
        kind => input::read(path).and_then(|text| Set::parse(&text, kind)).with_context(|| input::name(path)),
    };
    let (sets, mut shared) = ([read(&args.first)?, read(&args.second)?], System::new());
    let (answer, stats) = timed(options, || {
        options.solver().question(|solver| {
            let [first, second] =
                [0, 1].map(|at| sets[at].closed(solver).map(|formula| over_names(&sets[at], &formula, &mut shared)));
            let (first, second) = (first?, second?);
            match if both_ways { solver.equivalent(&first, &second) } else { solver.implies(&first, &second) } {
                Validity::Holds => Ok(None),
                Validity::Fails(model) => {
                    let point: Vec<_> = (0..shared.var_count()).map(|at| model[Var::at(at)].clone()).collect();
                    Ok(Some((first.evaluate(&point) == Some(true), point)))
                }
                Validity::Unknown(stop) => Err(stop),
            }
        })
    });
    let (holds, counterexample, reason) = match answer {
        Ok(None) => (Some(true), None, None),
        Ok(Some((is_first, point))) => {
            let reason =
                format!("a point is only in {}", input::name(if is_first { &args.first } else { &args.second }));
            (Some(false), Some(shared.names().iter().zip(Number::list(&point)).collect::<Pairs<_>>()), Some(reason))
        }
        Err(stop) => (None, None, Some(options.reason(stop))),
    };
    let mut report = Report { status: Status::of(holds), ..Report::default() };
    if options.wants_text() {
        let word = holds.map_or("undecided", |holds| if holds { "yes" } else { "no" });
        report.line(reason.map_or(word.into(), |reason| format!("{word}: {reason}")));
        counterexample
            .iter()
            .flat_map(|point| &point.0)
            .for_each(|(name, value)| report.line(format_args!("  {name} = {}", value.0)));
    } else {
        report.json(&CompareResult { holds, counterexample, reason, stats })?;
    }
    Ok(report.print()?)
}
