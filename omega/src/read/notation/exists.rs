//! The variables that a text declares for itself, with `exists`.
//!
//! In `exists (k : i = 4k)`, `k` is simply one more variable of the system. Under `not` that would be wrong, so there
//! it is projected out first, which leaves `i mod 4 = 0`.

use super::parser::{Bindings, Parser};
use crate::{Error, Formula, Limits, Solver, System, Var};

/// The work allowed for negating an `exists`, which needs a projection.
const NEGATION_STEPS: u64 = 200_000_000;

impl<'a> Parser<'a, '_> {
    pub fn bindings(&mut self) -> &mut Bindings<'a> {
        self.isl.get_or_insert_default()
    }

    pub fn declare(&mut self, name: &'a str) -> Var {
        let bindings = self.bindings();
        let var = Var::at(bindings.declared);
        bindings.declared += 1;
        bindings.bind(name, var.into());
        var
    }

    /// What follows `exists`: names, each perhaps with a definition, then `:` and a condition.
    pub(super) fn exists(&mut self) -> Result<Formula, Error> {
        let (is_enclosed, outer) = (self.eat("(")?, self.bindings().depth());
        let mut conditions = Vec::new();
        loop {
            let name = self.name()?;
            if self.eat("=")? {
                match self.nested(false, |parser| parser.fraction(Self::choice))? {
                    (value, below) if below == 1 => self.bindings().bind(name, value),
                    (value, below) => conditions.push((self.declare(name) * below).equals(value)),
                }
            } else {
                self.declare(name);
            }
            if !self.eat(",")? {
                break;
            }
        }
        self.expect(":")?;
        conditions.push(self.nested(true, Self::formula)?);
        let body = Formula::all(conditions);
        self.bindings().forget(outer);
        if is_enclosed { self.expect(")").map(|()| body) } else { Ok(body) }
    }

    /// How many variables an isl text has declared so far.
    pub(super) fn declared(&self) -> usize {
        self.isl.as_ref().map_or(0, |bindings| bindings.declared)
    }

    /// The condition without the variables after the first `outer`, so that it can be negated.
    pub(super) fn closed(&mut self, condition: Formula, outer: usize, start: usize) -> Result<Formula, Error> {
        if self.declared() == outer {
            return Ok(condition);
        }
        self.bindings().declared = outer;
        let solver =
            self.bindings().solver.get_or_insert_with(|| Solver::new(Limits::default().steps(NEGATION_STEPS)).into());
        let projection = solver.project(&System::from(&condition), &Vec::from_iter((0..outer).map(Var::at)));
        projection.map_err(|stop| self.lexer.error(start, format!("this `exists` is too hard to negate: {stop}")))
    }
}
