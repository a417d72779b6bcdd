//! `implies` and `equivalent`. Two isl sets are compared as isl compares them, and any other pair by the names of their variables.

use crate::error::Error;
use crate::json::{Number, Pairs};
use crate::options::Notation;
use crate::problem::set::{Set, note_unread};
use crate::report::{Report, Status};
use crate::result::sets::CompareResult;
use crate::stats::timed;
use crate::worker::Worker;
use anyhow::Context;
use omega::{Int, Relation, Solver, Stop, System, Validity, Var, smtlib};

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

/// A point that only one operand has.
struct Outlier {
    holder: usize,
    values: Vec<(String, Int)>,
    /// Its tuples, if it is a point of an isl set.
    tuples: Option<String>,
}

/// Compares two systems. Between two isl sets, tuples must have the same names and lengths, and dimensions match by
/// position. Otherwise variables match by name, and a script's Boolean is true where it is positive.
pub fn compare(question: Comparison, operands: [Operand; 2], worker: &mut Worker) -> Result<Report, Error> {
    worker.limited(
        &operands.each_ref().map(|it| (it.text, it.notation)),
        "Holds",
        |Worker { options, solver, .. }| {
            let mut read = |it: Operand| match it.notation {
                Notation::Smt2 => Ok(Set::of(smtlib::read_with_booleans(it.text)?)),
                _ => Set::parse(it.text, it.notation, solver),
            };
            let [first, second] = operands.map(|it| read(it).with_context(|| it.name.to_owned()));
            let (sets, mut shared) = ([first?, second?], System::new());
            let (answer, stats) = timed(options, solver, |solver| {
                solver.question(|solver| match sets.each_ref().map(|set| set.relation.as_ref()) {
                    [Some(first), Some(second)] => by_position(question, [first, second], solver),
                    _ => by_name(question, &sets, &mut shared, solver),
                })
            });
            let mut result = CompareResult { holds: None, counterexample: None, point: None, reason: None, stats };
            match answer {
                Ok(None) => result.holds = Some(true),
                Ok(Some(Outlier { holder, values, tuples })) => {
                    let values: Pairs<_> = values.iter().map(|(name, value)| (name, Number(value.clone()))).collect();
                    result.reason = Some(format!("a point is only in {}", operands[holder].name));
                    (result.holds, result.counterexample, result.point) = (Some(false), Some(values), tuples);
                }
                Err(stop) => result.reason = Some(options.explain(stop, solver, shared.names())),
            }
            let mut report = Report::of(Status::of(result.holds));
            operands.iter().for_each(|it| note_unread(it.text, it.notation, &mut report));
            if options.wants_text() {
                let word = result.holds.map_or("undecided", |holds| if holds { "yes" } else { "no" });
                let tuples = result.point.map_or(String::new(), |tuples| format!(": {tuples}"));
                report.line(result.reason.map_or(word.into(), |reason| format!("{word}: {reason}{tuples}")));
                for (name, value) in result.counterexample.iter().flat_map(|point| &point.0) {
                    report.line(format_args!("  {name} = {}", value.0));
                }
                result.stats.iter().for_each(|stats| report.line(stats));
            } else {
                report.json(&result)?;
            }
            Ok(report)
        },
    )
}

fn by_position(question: Comparison, sets: [&Relation; 2], solver: &mut Solver) -> Result<Option<Outlier>, Stop> {
    for holder in 0..if question == Comparison::Implies { 1 } else { 2 } {
        if let Some(point) = sets[holder].difference(sets[1 - holder]).sample(solver)? {
            let tuples = Some(point.to_string()).filter(|tuples| !tuples.is_empty());
            return Ok(Some(Outlier { holder, values: [point.params(), point.dimensions()].concat(), tuples }));
        }
    }
    Ok(None)
}

/// `shared` gets the variables of both.
fn by_name(
    question: Comparison,
    sets: &[Set; 2],
    shared: &mut System,
    solver: &mut Solver,
) -> Result<Option<Outlier>, Stop> {
    let [first, second] = sets.each_ref().map(|set| set.closed(solver).map(|formula| set.over_names(&formula, shared)));
    let (first, second) = (first?, second?);
    let validity = match question {
        Comparison::Implies => solver.implies(&first, &second),
        Comparison::Equivalent => solver.equivalent(&first, &second),
    };
    match validity {
        Validity::Holds => Ok(None),
        Validity::Fails(model) => {
            let values = (0..).zip(shared.names()).map(|(at, name)| (name.clone(), model[Var::at(at)].clone()));
            let there = first.substitute(|var| (&model[var]).into());
            let holder = usize::from(solver.solve(&System::from(&there)).decided()?.is_none());
            Ok(Some(Outlier { holder, values: values.collect(), tuples: None }))
        }
        Validity::Unknown(stop) => Err(stop),
    }
}
