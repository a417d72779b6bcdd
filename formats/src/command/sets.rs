//! Commands on a system in any of the three notations: `project` and `convert`.

use crate::error::Error;
use crate::json;
use crate::options::{Format, Notation};
use crate::problem::loops;
use crate::problem::marks::Marks;
use crate::problem::set::{EMPTY_NAME, Set, has_tuples, note_unread};
use crate::problem::system::{Problem, SystemFile};
use crate::report::{Report, Status};
use crate::result::sets::ProjectResult;
use crate::stats::timed;
use crate::worker::Worker;
use anyhow::{Context, anyhow, ensure};
use omega::{IslSet, Names, System, Var, smtlib};

/// JSON writes every zero of a row.
const MAX_CELLS: usize = 1 << 23;

/// isl's notation and JSON's write out a shared term at each use.
const MAX_FORMULA_SIZE: usize = 1 << 20;

const NO_PRODUCTS: &str = "isl's notation has no products of variables";

/// Eliminates all variables but those of `onto` and an isl set's parameters, and writes the rest as an isl set.
pub fn project(problem: &str, notation: Notation, onto: &[String], worker: &mut Worker) -> Result<Report, Error> {
    worker.limited(&[(problem, notation)], "Projection", |Worker { options, solver, .. }| {
        let (set, mut kept) = (Set::parse(problem, notation, solver)?, Vec::new());
        let onto = Vec::from_iter(onto.iter().map(|name| name.trim()).filter(|name| !name.is_empty()));
        for &name in &onto {
            let (var, _) = set
                .named()
                .find(|(_, other)| *other == name)
                .ok_or_else(|| anyhow!("--onto: {}", Names::unknown("variable", name, set.named().map(|it| it.1))))?;
            ensure!(!kept.contains(&var), "--onto: `{name}` is named twice");
            kept.push(var);
        }
        let params = if kept.iter().any(|var| set.params.contains(var)) { &[][..] } else { &set.params };
        let by_space = set.projected_by_space(&onto);
        let (text, stats) = timed(options, solver, |solver| match &by_space {
            Some(relation) => relation.to_isl(solver).map(Some),
            None => solver.project(&set.system, &[params, &kept].concat()).map(|shadow| {
                (!shadow.has_product()).then(|| IslSet::write(&shadow, set.system.names(), params, &kept))
            }),
        });
        let text = match text {
            Ok(text) => text.ok_or_else(|| format!("the projection has a product, and {NO_PRODUCTS}")),
            Err(stop) => Err(options.explain(stop, solver, set.system.names())),
        };
        let mut report = Report::of(if text.is_ok() { Status::Fine } else { Status::Undecided });
        note_unread(problem, notation, &mut report);
        if options.format == Some(Format::Json) {
            let (reason, projection) = (text.clone().err(), text.ok());
            let onto = by_space.map(|_| onto.iter().map(|name| name.to_string()).collect());
            report.json(&ProjectResult { _version: None, name: set.name, projection, onto, reason, stats })?;
        } else {
            let comment = stats.map_or(String::new(), |stats| format!(" # {stats}"));
            report.line(text.unwrap_or_else(|reason| format!("undecided: {reason}")) + &comment);
        }
        Ok(report)
    })
}

/// Writes a system's constraints in another notation, or a nest or a program in isl's terms.
pub fn convert(problem: &str, from: Notation, to: Notation, worker: &mut Worker) -> Result<Report, Error> {
    worker.limited(&[(problem, from)], "Vars", |worker| {
        let mut report = Report::default();
        if from == Notation::Json && json::parse::<Marks>(problem).is_ok_and(|marks| marks.has_loops()) {
            ensure!(
                to == Notation::Isl,
                "a nest or a program converts only `--to isl`; `omega-cli disjuncts` gives its systems"
            );
            let problem = loops::Problem::parse_with(problem, &mut worker.solver)?.within_limits(&mut worker.solver)?;
            return report
                .json(&problem.assuming(&worker.options.assume)?.in_isl(&mut worker.solver)?)
                .map(|()| report);
        }
        ensure!(worker.options.assume.is_empty(), "--assume suits only programs");
        let set = Set::parse(problem, from, &mut worker.solver)?;
        note_unread(problem, from, &mut report);
        if to == Notation::Smt2 {
            report.text = smtlib::write(&set.system)?;
            return Ok(report);
        }
        if let Some(relation) = set.relation.as_ref().filter(|it| to == Notation::Isl && has_tuples(it)) {
            let text = relation.to_isl(&mut worker.solver);
            report.line(text.map_err(|stop| anyhow!("cannot simplify it: {}", worker.options.reason(stop)))?);
            return Ok(report);
        }
        let formula = set
            .closed(&mut worker.solver)
            .map_err(|stop| anyhow!("cannot eliminate its hidden variables: {}", worker.options.reason(stop)))?;
        ensure!(formula.size() <= MAX_FORMULA_SIZE, "its shared terms are too large to write out");
        if to == Notation::Isl {
            ensure!(!formula.has_product(), NO_PRODUCTS);
            let dimensions: Vec<Var> =
                set.named().map(|(var, _)| var).filter(|var| !set.params.contains(var)).collect();
            report.line(IslSet::write(&formula, set.system.names(), &set.params, &dimensions));
            return Ok(report);
        }
        let mut system = System::new();
        let formula = set.over_names(&formula, &mut system);
        system.require(formula);
        let cells = system.rows().count().saturating_mul(system.var_count() + 1);
        ensure!(cells <= MAX_CELLS, "its rows would hold {cells} numbers in JSON, and the limit is {MAX_CELLS}");
        let mut file = SystemFile::of(set.name, &system);
        file.vars.iter_mut().filter(|name| from == Notation::Json && *name == EMPTY_NAME).for_each(String::clear);
        report.json(&file)?;
        Problem::parse(report.text()).context("JSON's notation cannot express it")?;
        Ok(report)
    })
}
