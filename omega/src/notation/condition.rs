//! The grammar of conditions: chains such as `0 <= i < N`, under `not`, `and` and `or`.

use super::lexer::Token;
use super::parser::{Parser, Value};
use crate::{Error, Formula, Int, Term};

type Parsed<T = Value> = Result<T, Error>;

/// The most comparisons that two lists, as in `a, b < c, d`, may stand for.
const MAX_PAIRS: usize = 1 << 20;

impl Parser<'_, '_> {
    pub fn formula(&mut self) -> Parsed<Formula> {
        self.condition(Self::choice)
    }

    fn condition(&mut self, rule: impl FnOnce(&mut Self) -> Parsed) -> Parsed<Formula> {
        let value = rule(self)?;
        self.as_condition(value)
    }

    fn as_condition(&self, value: Value) -> Parsed<Formula> {
        match value {
            Value::Condition(formula) => Ok(formula),
            Value::Fraction(..) => Err(self.stray_division().unwrap_or_else(|| self.lexer.expected("a comparison"))),
        }
    }

    fn stray_division(&self) -> Option<Error> {
        let message = "a division needs `floor(… / …)` or `ceil(… / …)` around it";
        matches!(self.lexer.token, Token::Sign("/" | "//")).then(|| self.lexer.error(self.lexer.start, message))
    }

    /// The loosest rule. isl adds `a implies b` and `condition ? a : b`.
    pub fn choice(&mut self) -> Parsed {
        let (start, outer) = (self.lexer.start, self.declared());
        let first = self.joined("or", |parser| parser.joined("and", Self::negation))?;
        if self.isl.is_none() || !matches!(self.lexer.token, Token::Sign("implies" | "?")) {
            return self.stray_division().map_or(Ok(first), Err);
        }
        let condition = self.closed(self.as_condition(first)?, outer, start)?;
        if self.eat("implies")? {
            return Ok(Value::Condition(condition.implies(self.nested(true, Self::formula)?)));
        }
        self.expect("?")?;
        let then = self.nested(false, Self::term)?;
        self.expect(":")?;
        Ok(Term::select(condition, then, self.nested(false, Self::term)?).into())
    }

    fn joined(&mut self, connective: &'static str, rule: fn(&mut Self) -> Parsed) -> Parsed {
        let first = rule(self)?;
        if self.lexer.token != Token::Sign(connective) {
            return Ok(first);
        }
        let mut parts = vec![self.as_condition(first)?];
        while self.eat(connective)? {
            parts.push(self.condition(rule)?);
        }
        Ok(Value::Condition(if connective == "and" { Formula::all(parts) } else { Formula::any(parts) }))
    }

    fn negation(&mut self) -> Parsed {
        let (start, outer) = (self.lexer.start, self.declared());
        if self.eat("not")? {
            let operand = self.nested(true, |parser| parser.condition(Self::negation))?;
            return Ok(Value::Condition(!self.closed(operand, outer, start)?));
        }
        if self.eat("exists")? {
            return self.exists().map(Value::Condition);
        }
        self.chain()
    }

    fn chain(&mut self) -> Parsed {
        let start = self.lexer.start;
        let first = self.sum()?;
        if self.relation().is_none() && !(self.lists && self.lexer.token == Token::Sign(",")) {
            return Ok(first);
        }
        let first = self.as_fraction(first, start)?;
        let mut left = self.list(first)?;
        let mut links = Vec::new();
        while let Some(relation) = self.relation() {
            self.lexer.advance()?;
            let next = self.fraction(Self::sum)?;
            let right = self.list(next)?;
            if left.len() * right.len() > MAX_PAIRS {
                return Err(self
                    .lexer
                    .error(start, format!("the lists make over {MAX_PAIRS} comparisons, which is the limit")));
            }
            for (a, below_a) in &left {
                links.extend(right.iter().map(|(b, below_b)| relation(&(a * below_b), b * below_a)));
            }
            left = right;
        }
        if links.is_empty() {
            Err(self.lexer.expected("a comparison"))
        } else {
            Ok(Value::Condition(Formula::all(links)))
        }
    }

    fn list(&mut self, first: (Term, Int)) -> Parsed<Vec<(Term, Int)>> {
        let mut list = vec![first];
        while self.lists && self.eat(",")? {
            list.push(self.fraction(Self::sum)?);
        }
        Ok(list)
    }

    fn relation(&self) -> Option<fn(&Term, Term) -> Formula> {
        Some(match self.lexer.token {
            Token::Sign("<") => Term::less_than,
            Token::Sign("<=") => Term::at_most,
            Token::Sign("=") => Term::equals,
            Token::Sign("!=") => Term::differs_from,
            Token::Sign(">=") => Term::at_least,
            Token::Sign(">") => Term::greater_than,
            _ => return None,
        })
    }
}
