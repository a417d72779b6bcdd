//! The variables that a text declares for itself, with `exists` or `forall`.
//!
//! In isl's `exists (k : i = 4k)`, `k` is simply one more variable of the system. Under `not` that would be wrong, so there
//! it is projected out, which leaves `i mod 4 = 0`. If that takes too long it is bound by a quantifier, as it always is
//! outside isl files.

use super::{bindings::Bindings, parser::Parser};
use crate::{Error, Formula, Limits, Solver, Stop, System, Var, solve::Meter};

/// Once projections have kept this many variables in all, later quantifiers stay.
const MAX_KEPT: usize = 1 << 22;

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
    pub(super) fn closed(&mut self, condition: Formula, outer: usize) -> Result<Formula, Error> {
        let declared = self.declared();
        if declared == outer {
            return Ok(condition);
        }
        let bindings = self.bindings();
        (bindings.declared, bindings.kept) = (outer, bindings.kept + outer);
        if bindings.kept <= MAX_KEPT {
            let limits = bindings.clock.as_ref().map_or_else(Limits::default, Meter::time_left);
            let mut solver = Solver::new(limits.steps(bindings.steps));
            let shadow = solver.project(&System::from(&condition), &Vec::from_iter((0..outer).map(Var::at)));
            bindings.steps -= solver.meter().spent();
            match shadow {
                Ok(shadow) => return Ok(shadow),
                // What is read must not depend on the clock.
                Err(stop @ (Stop::Time | Stop::Cancelled)) => return Err(Error::Stopped(stop)),
                Err(_) => {}
            }
        }
        self.spend(condition.copy_cost()).map(|()| Formula::exists((outer..declared).map(Var::at), condition))
    }

    /// `exists` or `forall` outside isl files: names, `:` and a condition, perhaps in brackets.
    pub(super) fn quantifier(&mut self, word: &str) -> Result<Formula, Error> {
        if !self.scope.takes_quantifiers() {
            return Err(self.lexer.error(self.lexer.start, format!("`{word}` cannot be used here")));
        }
        self.lexer.advance()?;
        let (is_enclosed, outer) = (self.eat("(")?, self.bound.get_or_insert_default().depth());
        let mut vars = Vec::new();
        while vars.is_empty() || self.eat(",")? {
            let (name, var) = (self.name()?, Var::bound(outer + vars.len()));
            self.bound.get_or_insert_default().bind(name, var.into());
            vars.push(var);
        }
        self.expect(":")?;
        let body = self.nested(false, Self::formula)?;
        self.bound.get_or_insert_default().forget(outer);
        self.spend(body.copy_cost())?;
        let formula = if word == "exists" { Formula::exists(vars, body) } else { Formula::forall(vars, body) };
        if is_enclosed { self.expect(")").map(|()| formula) } else { Ok(formula) }
    }
}
