//! isl's maps that state their values, as nearly all schedules do.
//!
//! As a relation, `{ S[i] -> [2i] }` is `o >= 2i and o <= 2i`, which a caller must solve for `o` again. Here it is read as the
//! term `2i`, several times as fast. A text of any other shape, or with a fault, is left to the general reader.

use super::notation::{bindings::Bindings, lexer::Token, parser::Parser};
use crate::{Formula, Names, Term, Var};

/// A piece of a set or a map, over the caller's parameters and then its inputs. It is internal to the Omega workspace.
#[derive(Debug)]
pub struct Explicit<'a> {
    /// The name of the first tuple.
    pub name: &'a str,
    /// The length of that tuple, whose dimensions are distinct new names.
    pub inputs: usize,
    /// A map's second tuple: its name, and one or more values.
    pub outputs: Option<(&'a str, Vec<Term>)>,
    /// It has no quantifier.
    pub condition: Formula,
}

impl<'a> Explicit<'a> {
    /// The pieces of a text whose parameters are among these.
    pub fn parse(text: &'a str, params: &[String]) -> Option<Vec<Explicit<'a>>> {
        let mut scope = &Names::default();
        let mut parser = Parser::new(text, &mut scope, Some(Bindings::with_steps(0))).ok()?;
        if parser.takes("[") {
            parser.list(|parser| parser.new_name(|name| params.iter().position(|it| it == name)))?;
            parser.skip("->")?;
        }
        parser.skip("{")?;
        let (mut pieces, outer) = (Vec::new(), parser.bindings().depth());
        while pieces.is_empty() || parser.takes(";") {
            pieces.push(parser.explicit(params.len())?);
            parser.bindings().forget(outer);
        }
        parser.skip("}").filter(|()| parser.lexer.token == Token::End).map(|()| pieces)
    }
}

impl<'a> Parser<'a, '_> {
    fn explicit(&mut self, params: usize) -> Option<Explicit<'a>> {
        let (name, mut next) = (self.opening()?, params..);
        self.list(|parser| parser.new_name(|_| next.next()))?;
        self.bindings().declared = next.start;
        let mut piece = Explicit { name, inputs: next.start - params, outputs: None, condition: true.into() };
        if self.takes("->") {
            let (name, mut values) = (self.opening()?, Vec::new());
            // There the general reader takes a bracket for a nested tuple, and not for a rounded quotient.
            if self.lexer.token == Token::Sign("[") {
                return None;
            }
            self.list(|parser| {
                let (value, below) = parser.nested(false, |parser| parser.fraction(Self::sum)).ok()?;
                (below == 1 && !value.has_quantifier()).then(|| values.push(value))
            })?;
            piece.outputs = Some(Some((name, values)).filter(|(_, values)| !values.is_empty())?);
        }
        if self.takes(":") {
            piece.condition = self.formula().ok().filter(|it| !it.has_quantifier())?;
        }
        (self.bindings().declared == next.start).then_some(piece)
    }

    /// A tuple's name, which may be empty, and its bracket.
    fn opening(&mut self) -> Option<&'a str> {
        let name = if let Token::Name(_) = self.lexer.token { self.name().ok()? } else { "" };
        self.skip("[").map(|()| name)
    }

    fn new_name(&mut self, position: impl FnOnce(&str) -> Option<usize>) -> Option<()> {
        let name = self.name().ok().filter(|name| self.bindings().find(name).is_none())?;
        position(name).map(|at| self.bindings().bind(name, Var::at(at).into()))
    }

    /// Items between commas, and the closing bracket.
    fn list(&mut self, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        let mut is_due = self.lexer.token != Token::Sign("]");
        while is_due {
            item(self)?;
            is_due = self.takes(",");
        }
        self.skip("]")
    }

    /// A fault after the sign leaves the lexer on the sign, where no rule can go on.
    fn takes(&mut self, sign: &'static str) -> bool {
        self.eat(sign).unwrap_or(false)
    }

    fn skip(&mut self, sign: &'static str) -> Option<()> {
        self.takes(sign).then_some(())
    }
}
