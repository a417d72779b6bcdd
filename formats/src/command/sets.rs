//! Commands on a system in any of the three notations: `project`, `convert`, `implies` and `equivalent`.

use crate::error::{Error, refusing};
use crate::json::{Number, Pairs};
use crate::options::{Format, Notation};
use crate::problem::set::Set;
use crate::problem::system::{Problem, SystemFile};
use crate::report::{Report, Status};
use crate::result::sets::{CompareResult, ProjectResult};
use crate::stats::timed;
use crate::worker::Worker;
use anyhow::{Context, anyhow, ensure};
use omega::{IslSet, Names, System, Validity, Var, smtlib};

/// JSON writes every zero of a row.
const MAX_CELLS: usize = 1 << 23;

/// isl's notation and JSON's write out a shared term at each use.
const MAX_FORMULA_SIZE: usize = 1 << 20;

const NO_PRODUCTS: &str = "isl's notation has no products of variables";

/// Eliminates all variables but those of `onto` and an isl set's parameters, and writes the rest as an isl set.
pub fn project(problem: &str, notation: Notation, onto: &[String], worker: &mut Worker) -> Result<Report, Error> {
    let Worker { options, solver, .. } = worker;
    refusing(|| {
        let (set, mut kept) = (Set::parse(problem, notation)?, Vec::new());
        for name in onto.iter().map(|name| name.trim()).filter(|name| !name.is_empty()) {
            let (var, _) = set
                .named()
                .find(|(_, other)| *other == name)
                .ok_or_else(|| anyhow!("--onto: {}", Names::unknown("variable", name, set.named().map(|it| it.1))))?;
            ensure!(!kept.contains(&var), "--onto: `{name}` is named twice");
            kept.push(var);
        }
        let params = if kept.iter().any(|var| set.params.contains(var)) { &[][..] } else { &set.params };
        let (shadow, stats) = timed(options, solver, |solver| solver.project(&set.system, &[params, &kept].concat()));
        let text = match shadow {
            Ok(shadow) if shadow.has_product() => Err(format!("the projection has a product, and {NO_PRODUCTS}")),
            Ok(shadow) => Ok(IslSet::write(&shadow, set.system.names(), params, &kept)),
            Err(stop) => Err(options.explain(stop, solver, set.system.names())),
        };
        let mut report = Report::of(if text.is_ok() { Status::Fine } else { Status::Undecided });
        if options.format == Some(Format::Json) {
            let (reason, projection) = (text.clone().err(), text.ok());
            report.json(&ProjectResult { _version: None, name: set.name, projection, reason, stats })?;
        } else {
            let comment = stats.map_or(String::new(), |stats| format!(" # {stats}"));
            report.line(text.unwrap_or_else(|reason| format!("undecided: {reason}")) + &comment);
        }
        Ok(report)
    })
}

/// Writes a system's constraints in another notation.
pub fn convert(problem: &str, from: Notation, to: Notation, worker: &mut Worker) -> Result<Report, Error> {
    refusing(|| {
        let (set, mut report) = (Set::parse(problem, from)?, Report::default());
        if to == Notation::Smt2 {
            report.text = smtlib::write(&set.system)?;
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
        report.json(&SystemFile::of(set.name, &system))?;
        Problem::parse(report.text()).context("JSON's notation cannot express it")?;
        Ok(report)
    })
}

/// What [`compare`] asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Comparison {
    /// Whether every point of the first system is in the second.
    Implies,
    /// Whether they have the same points.
    Equivalent,
}

/// One of the two systems of a comparison.
#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    name: &'a str,
    text: &'a str,
    notation: Notation,
}

impl<'a> Operand<'a> {
    /// A system, and what messages call it.
    pub fn new(name: &'a str, text: &'a str, notation: Notation) -> Operand<'a> {
        Operand { name, text, notation }
    }
}

/// Compares two systems, whose variables are matched by name.
pub fn compare(question: Comparison, operands: [Operand; 2], worker: &mut Worker) -> Result<Report, Error> {
    let Worker { options, solver, .. } = worker;
    refusing(|| {
        let [first, second] = operands.map(|it| Set::parse(it.text, it.notation).with_context(|| it.name.to_owned()));
        let (sets, mut shared) = ([first?, second?], System::new());
        let (answer, stats) = timed(options, solver, |solver| {
            solver.question(|solver| {
                let [first, second] =
                    sets.each_ref().map(|set| set.closed(solver).map(|formula| set.over_names(&formula, &mut shared)));
                let (first, second) = (first?, second?);
                let validity = match question {
                    Comparison::Implies => solver.implies(&first, &second),
                    Comparison::Equivalent => solver.equivalent(&first, &second),
                };
                match validity {
                    Validity::Holds => Ok(None),
                    Validity::Fails(model) => {
                        let point: Vec<_> = (0..shared.var_count()).map(|at| model[Var::at(at)].clone()).collect();
                        let there = first.substitute(|var| (&model[var]).into());
                        let holder = operands[usize::from(solver.solve(&System::from(&there)).decided()?.is_none())];
                        Ok(Some((holder, point)))
                    }
                    Validity::Unknown(stop) => Err(stop),
                }
            })
        });
        let (holds, counterexample, reason) = match answer {
            Ok(None) => (Some(true), None, None),
            Ok(Some((holder, point))) => {
                let point: Pairs<_> = shared.names().iter().zip(Number::list(&point)).collect();
                (Some(false), Some(point), Some(format!("a point is only in {}", holder.name)))
            }
            Err(stop) => (None, None, Some(options.explain(stop, solver, shared.names()))),
        };
        let mut report = Report::of(Status::of(holds));
        if options.wants_text() {
            let word = holds.map_or("undecided", |holds| if holds { "yes" } else { "no" });
            report.line(reason.map_or(word.into(), |reason| format!("{word}: {reason}")));
            for (name, value) in counterexample.iter().flat_map(|point| &point.0) {
                report.line(format_args!("  {name} = {}", value.0));
            }
        } else {
            report.json(&CompareResult { holds, counterexample, reason, stats })?;
        }
        Ok(report)
    })
}
