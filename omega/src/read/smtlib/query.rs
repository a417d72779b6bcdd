//! Questions about the last check: its model, or the reasons why there is none.
//!
//! `(get-value ((+ x 1)))` reads the term again with `x` standing for its value, so it folds to a number.
//! A check never looks for a core. `(get-unsat-core)` asks the solver again, with the named assertions
//! as assumptions.

use super::builder::Value;
use super::elaborate::{Elaborator, Mode};
use super::stack::{Stack, Symbol};
use super::syntax::{Expr, numeral, symbol, tidy};
use crate::{Error, Formula, Model, Solver};

pub(super) fn list(members: impl Iterator<Item = impl ToString>) -> String {
    format!("({})", members.map(|member| member.to_string()).collect::<Vec<_>>().join(" "))
}

fn constant(value: &Value) -> String {
    match value {
        Value::Int(term) => numeral(term.constant()).to_string(),
        Value::Bool(formula) => (*formula == Formula::Const(true)).to_string(),
    }
}

pub(super) fn model(stack: &Stack, model: &Model) -> String {
    let lines = stack.symbols().filter_map(|(name, meaning)| {
        let Symbol::Declared(_, value) = meaning else { return None };
        let (name, value) = (symbol(name), value.at(model.values())?);
        Some(format!("  (define-fun {name} () {} {})\n", value.sort(), constant(&value)))
    });
    format!("(\n{})", lines.collect::<String>())
}

pub(super) fn assignment(stack: &Stack, model: &Model) -> String {
    list(stack.symbols().filter_map(|(name, meaning)| {
        let Symbol::Label(value @ Value::Bool(_)) = meaning else { return None };
        Some(format!("({} {})", symbol(name), constant(&value.at(model.values())?)))
    }))
}

pub(super) fn values(stack: &Stack, model: &Model, terms: Expr<'_>) -> Result<String, Error> {
    let mut elaborator = Elaborator::new(stack, Mode::Evaluate(model.values()));
    let pair = |term| {
        let value = elaborator.value(term)?.at(&[]).ok_or_else(|| term.error("the value is too large to compute"))?;
        Ok(format!("({} {})", tidy(Expr::text(term)), constant(&value)))
    };
    let pairs: Vec<_> = terms.list("a list of terms")?.map(pair).collect::<Result<_, Error>>()?;
    Ok(list(pairs.iter()))
}

/// A check that found no model.
#[derive(Debug)]
pub(super) struct Refutation {
    /// The check's assumptions, each with its text.
    assumed: Vec<(String, Formula)>,
    /// What [`Refutation::blame`] found, once a query has asked.
    blamed: Option<[String; 2]>,
}

impl Refutation {
    pub fn new(assumed: Vec<(String, Formula)>) -> Refutation {
        Refutation { assumed, blamed: None }
    }

    /// Named assertions and assumptions that contradict the other assertions, then those assumptions alone.
    /// The standard has no core after a check with assumptions. Listing them is what Z3 does.
    pub fn blame(&mut self, stack: &Stack, solver: &mut Solver) -> &[String; 2] {
        self.blamed.get_or_insert_with(|| {
            let unnamed = stack.assertions().iter().filter(|assertion| assertion.name.is_none());
            let system = stack.system(unnamed.map(|assertion| &assertion.formula), &[]);
            let named =
                stack.assertions().iter().filter_map(|it| Some((symbol(it.name.as_ref()?), it.formula.clone())));
            let assumed = self.assumed.iter().map(|(text, formula)| (text.into(), formula.clone()));
            let (texts, suspects): (Vec<_>, Vec<_>) = named.chain(assumed).unzip();
            // If the limits allow no better answer, all of them together are known to be one.
            let core = solver.core(&system, &suspects).ok().flatten().unwrap_or_else(|| (0..texts.len()).collect());
            [0, texts.len() - self.assumed.len()]
                .map(|first| list(core.iter().filter(|at| **at >= first).map(|at| &texts[*at])))
        })
    }
}
