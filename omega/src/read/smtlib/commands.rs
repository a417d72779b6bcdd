//! The commands that read a term and put it on the stack: `assert`, `define-const` and `define-fun`.

use super::builder::Value;
use super::elaborate::{Elaborator, Mode, distinct_names, labels};
use super::stack::{Assertion, Stack, Symbol};
use super::syntax::{Expr, Tree};
use crate::Error;

impl Stack {
    pub fn define_constant(&mut self, name: Expr<'_>, sort: Expr<'_>, body: Expr<'_>) -> Result<(), Error> {
        let mut elaborator = Elaborator::new(self, Mode::Build);
        let value = elaborator.definition(body, self.sort(sort)?)?;
        let mut additions = elaborator.finish();
        let name = self.new_name(name, |name| additions.symbols.contains_key(name))?;
        additions.symbols.insert(name.into(), Symbol::Defined(value));
        self.add(additions);
        Ok(())
    }

    pub fn define_function(&mut self, command: &Tree) -> Result<(), Error> {
        let [_, symbol, list, sort, body] = command.root().exactly("(define-fun name ((name sort) …) sort term)")?;
        let pairs = distinct_names(list, "(name sort)")?;
        if pairs.is_empty() {
            return self.define_constant(symbol, sort, body);
        }
        let (name, result) = (self.new_name(symbol, |_| false)?, self.sort(sort)?);
        let (mut elaborator, mut parameters) = (Elaborator::new(self, Mode::Check), Vec::new());
        for (parameter, sort) in pairs {
            let sort = self.sort(sort)?;
            elaborator.bind(parameter, Value::sample(sort));
            parameters.push((parameter.into(), sort));
        }
        elaborator.definition(body, result)?;
        // The lapsed variables that the body uses are declared again now, so that nothing later can take their names.
        let additions = elaborator.finish();
        self.new_name(symbol, |name| additions.symbols.contains_key(name))?;
        if !additions.symbols.is_empty() {
            self.add(additions);
        }
        self.add_function(name, parameters, result, command.clone());
        Ok(())
    }

    pub fn assert(&mut self, term: Expr<'_>) -> Result<(), Error> {
        let mut elaborator = Elaborator::new(self, Mode::Build);
        let formula = elaborator.formula(term)?;
        let name = labels(term)?.first().map(|name| name.symbol().map(String::from)).transpose()?;
        self.add(elaborator.finish());
        self.add_assertion(Assertion { formula, name, text: term.text().into() });
        Ok(())
    }
}
