//! The grammar of conditions: chains such as `0 <= i < N`, under `not`, `and` and `or`.

use super::lexer::Token;
use super::parser::{Parser, Value};
use crate::{Error, Formula, Int, Term};
use smallvec::SmallVec;

type Parsed<T = Value> = Result<T, Error>;

/// The fractions on one side of a comparison. There is one, except in isl's `0 <= i, j`.
type List = SmallVec<[(Term, Int); 1]>;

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

    /// The loosest rule. It has `a => b`, and in systems and isl sets `condition ? a : b`.
    pub fn choice(&mut self) -> Parsed {
        let outer = self.declared();
        let first = self.joined("or", |parser| parser.joined("and", Self::negation))?;
        let is_choice = self.lexer.token == Token::Sign("?") && (self.isl.is_some() || self.scope.takes_choices());
        if !is_choice && self.lexer.token != Token::Sign("implies") {
            return self.stray_division().map_or(Ok(first), Err);
        }
        let condition = self.closed(self.as_condition(first)?, outer)?;
        if self.eat("implies")? {
            return Ok(Value::Condition(condition.implies(self.nested(true, Self::formula)?)));
        }
        self.expect("?")?;
        let then = self.nested(false, Self::term)?;
        self.expect(":")?;
        Ok(Term::select(condition, then, self.nested(false, Self::term)?).into())
    }

    #[inline(always)]
    fn joined(&mut self, connective: &'static str, rule: impl Fn(&mut Self) -> Parsed) -> Parsed {
        let first = rule(self)?;
        if self.lexer.token != Token::Sign(connective) {
            return Ok(first);
        }
        let mut parts = Vec::with_capacity(8);
        parts.push(self.as_condition(first)?);
        while self.eat(connective)? {
            parts.push(self.condition(&rule)?);
        }
        Ok(Value::Condition(if connective == "and" { Formula::all(parts) } else { Formula::any(parts) }))
    }

    fn negation(&mut self) -> Parsed {
        let outer = self.declared();
        if self.eat("not")? {
            let operand = self.nested(true, |parser| parser.condition(Self::negation))?;
            return Ok(Value::Condition(!self.closed(operand, outer)?));
        }
        if self.eat("exists")? {
            return self.exists().map(Value::Condition);
        }
        // Elsewhere the words are not reserved, so that a variable may still be called `exists`.
        if let (Token::Name(word @ ("exists" | "forall")), None) = (self.lexer.token, &self.isl)
            && matches!(self.lexer.peek(), Some(Token::Name(_) | Token::Sign("(")))
        {
            return self.quantifier(word).map(Value::Condition);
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
        let mut left = List::from_buf([first]);
        self.extend_list(&mut left)?;
        let mut links = SmallVec::<[Formula; 2]>::new();
        while let Some(relation) = self.relation() {
            self.lexer.advance()?;
            let mut right = List::from_buf([self.fraction(Self::sum)?]);
            self.extend_list(&mut right)?;
            for (a, below_a) in &left {
                for (b, below_b) in &right {
                    let mut margin = self.cleared(b, below_a, start)?;
                    let mut lesser = self.cleared(a, below_b, start)?;
                    lesser.negate();
                    margin.absorb(lesser);
                    margin.tidy();
                    self.spend(4)?;
                    links.push(compare(margin, relation, below_a * below_b));
                }
            }
            left = right;
        }
        if links.is_empty() {
            Err(self.lexer.expected("a comparison"))
        } else {
            Ok(Value::Condition(Formula::all(links)))
        }
    }

    #[inline]
    fn extend_list(&mut self, list: &mut List) -> Parsed<()> {
        while self.lists && self.eat(",")? {
            list.push(self.fraction(Self::sum)?);
        }
        Ok(())
    }

    /// A copy of one side of a comparison, times the other side's denominator.
    #[inline]
    fn cleared(&mut self, term: &Term, denominator: &Int, start: usize) -> Parsed<Term> {
        if *denominator == 1 {
            self.copy(term).map(|()| term.clone())
        } else {
            self.multiply(term.clone(), denominator.into(), start)
        }
    }

    fn relation(&self) -> Option<&'static str> {
        match self.lexer.token {
            Token::Sign(sign @ ("<" | "<=" | "=" | "!=" | ">=" | ">")) => Some(sign),
            _ => None,
        }
    }
}

/// Compares two fractions with this denominator, given the right one's numerator minus the left one's. isl takes
/// `a < b` for `a + 1 <= b`, even between fractions.
fn compare(mut margin: Term, relation: &str, one: Int) -> Formula {
    if matches!(relation, "=" | "!=" | ">=" | ">") {
        margin.negate();
    }
    match relation {
        "<" | ">" => margin.add_constant(&-one),
        "=" => return Formula::eq(margin),
        "!=" if one == 1 => return !Formula::eq(margin),
        "!=" => return Formula::ge(-&margin - &one).or(Formula::ge(margin - one)),
        _ => {}
    }
    Formula::ge(margin)
}
