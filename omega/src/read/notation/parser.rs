//! The grammar of terms.
//!
//! After `(` there may be a term or a condition, as in `(i + 1) < n` and `(i < n)`, so each rule returns
//! a [`Value`] and its caller says which it wants. isl allows fractions inside a term, as in
//! `floor(i/2 + j/3)`, so a term carries a denominator. Outside isl files it is always 1.

use super::bindings::Bindings;
use super::lexer::{Lexer, Token};
use super::names::Scope;
use crate::{Error, Formula, Int, Term};

/// How deep brackets and prefixes may nest in a text.
pub(crate) const MAX_NESTING: usize = 200;

/// How many words a text's terms may be copied into, beyond a few for each of its bytes.
const SPARE_WORDS: usize = 1 << 22;

pub(crate) enum Value {
    Fraction(Term, Int),
    Condition(Formula),
}

impl From<Term> for Value {
    fn from(term: Term) -> Value {
        Value::Fraction(term, Int::ONE)
    }
}

pub(crate) struct Parser<'a, 's> {
    pub lexer: Lexer<'a>,
    pub scope: &'s mut dyn Scope,
    pub isl: Option<Bindings<'a>>,
    /// Outside isl files, the names that the quantifiers around this place bind.
    pub bound: Option<Box<Bindings<'a>>>,
    /// Whether a comma may join terms into a list, as in `0 <= i, j < n`.
    pub lists: bool,
    nesting: usize,
    /// How many more words may be [copied](Parser::copy).
    allowance: usize,
}

type Parsed<T = Value> = Result<T, Error>;

impl<'a, 's> Parser<'a, 's> {
    pub fn new(text: &'a str, scope: &'s mut dyn Scope, isl: Option<Bindings<'a>>) -> Parsed<Self> {
        let (lexer, allowance) = (Lexer::new(text, isl.is_some())?, text.len().saturating_mul(8) + SPARE_WORDS);
        Ok(Parser { lexer, scope, lists: isl.is_some(), isl, bound: None, nesting: 0, allowance })
    }

    /// Accounts for a copy of a term. A short text can ask for many copies of a long sum.
    #[inline]
    pub fn copy(&mut self, term: &Term) -> Parsed<()> {
        // A term this short takes no more than its text.
        if term.ops().is_empty() && term.vars().len() <= 1 && term.numbers().all(|number| number.to_i64().is_some()) {
            return Ok(());
        }
        self.spend(term.numbers().map(|number| 1 + number.bits() as usize / 64).sum())
    }

    pub fn spend(&mut self, words: usize) -> Parsed<()> {
        let too_large = || self.lexer.error(self.lexer.start, "the text is too large when written out in full");
        self.allowance = self.allowance.checked_sub(words).ok_or_else(too_large)?;
        Ok(())
    }

    fn too_deep(&self) -> Error {
        self.lexer.error(self.lexer.start, format!("nested more than {MAX_NESTING} deep, which is the limit"))
    }

    /// For a chain of operators, which nests with no brackets.
    fn check_depth(&self, term: &Term) -> Parsed<()> {
        if term.depth() >= MAX_NESTING { Err(self.too_deep()) } else { Ok(()) }
    }

    pub fn whole<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let parsed = rule(self)?;
        if self.lexer.token == Token::End { Ok(parsed) } else { Err(self.lexer.expected("the end of the text")) }
    }

    #[inline(always)]
    pub fn eat(&mut self, sign: &'static str) -> Parsed<bool> {
        let found = self.lexer.token == Token::Sign(sign);
        if found { self.lexer.advance().map(|()| true) } else { Ok(false) }
    }

    pub fn expect(&mut self, sign: &'static str) -> Parsed<()> {
        if self.eat(sign)? { Ok(()) } else { Err(self.lexer.expected(&format!("`{sign}`"))) }
    }

    pub fn name(&mut self) -> Parsed<&'a str> {
        let Token::Name(name) = self.lexer.token else { return Err(self.lexer.expected("a name")) };
        self.lexer.advance().map(|()| name)
    }

    pub fn nested<T>(&mut self, lists: bool, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == MAX_NESTING {
            return Err(self.too_deep());
        }
        let outer = std::mem::replace(&mut self.lists, lists && self.isl.is_some());
        self.nesting += 1;
        let parsed = rule(self);
        (self.nesting, self.lists) = (self.nesting - 1, outer);
        parsed
    }

    pub fn fraction(&mut self, rule: impl FnOnce(&mut Self) -> Parsed) -> Parsed<(Term, Int)> {
        let start = self.lexer.start;
        let value = rule(self)?;
        self.as_fraction(value, start)
    }

    pub fn as_fraction(&self, value: Value, start: usize) -> Parsed<(Term, Int)> {
        match value {
            Value::Fraction(term, denominator) => Ok((term, denominator)),
            Value::Condition(_) => Err(self.lexer.error(start, "expected a term, found a condition")),
        }
    }

    pub fn whole_number(&self, (term, denominator): (Term, Int), start: usize) -> Parsed<Term> {
        if denominator == 1 {
            Ok(term)
        } else {
            Err(self.lexer.error(start, "a fraction needs `floor` or `ceil` here"))
        }
    }

    pub fn term(&mut self) -> Parsed<Term> {
        let start = self.lexer.start;
        let fraction = self.fraction(Self::choice)?;
        self.whole_number(fraction, start)
    }

    pub fn sum(&mut self) -> Parsed {
        let start = self.lexer.start;
        let first = self.summand()?;
        if !matches!(self.lexer.token, Token::Sign("+" | "-")) {
            return Ok(first);
        }
        // Whole summands are added up as they come, and fractions wait for their common denominator.
        let (mut whole, mut parts) = (Term::ZERO, Vec::new());
        let mut part = self.as_fraction(first, start)?;
        loop {
            if part.1 == 1 {
                whole.absorb(part.0)
            } else {
                parts.push(part)
            }
            let Token::Sign(sign @ ("+" | "-")) = self.lexer.token else { break };
            self.lexer.advance()?;
            part = self.fraction(Self::summand)?;
            if sign == "-" {
                part.0.negate();
            }
        }
        whole.tidy();
        if parts.is_empty() {
            return Ok(whole.into());
        }
        parts.insert(0, (whole, Int::ONE));
        let mut common = Int::ONE;
        for (_, own) in parts.iter().filter(|(_, own)| *own != 1) {
            self.spend(common.bits() as usize / 8)?;
            common *= own.quotient(&common.gcd(own));
            self.check_size(&common, start)?;
        }
        let mut terms = Vec::new();
        for (term, own) in parts {
            terms.push(if own == common { term } else { self.multiply(term, common.quotient(&own).into(), start)? });
        }
        Ok(Value::Fraction(terms.into_iter().sum(), common))
    }

    /// A product. Most are one name or number, and skip the rules between.
    #[inline(always)]
    fn summand(&mut self) -> Parsed {
        let is_bare = matches!(self.lexer.token, Token::Name(_) | Token::Number(_)) && self.lexer.is_summand_ending();
        if is_bare { self.operand() } else { self.product() }
    }

    #[inline(never)]
    fn product(&mut self) -> Parsed {
        let start = self.lexer.start;
        let negated = self.signs()?;
        let mut after_number = matches!(self.lexer.token, Token::Number(_));
        // To isl, `-7 mod 3` is `(-7) mod 3`, though `-i mod 3` is `-(i mod 3)`.
        let is_negative_number = negated && after_number && self.isl.is_some();
        let first = if is_negative_number {
            let (number, _) = self.fraction(Self::operand)?;
            self.remainders((-number).into(), start)?
        } else {
            self.factor(negated)?
        };
        if !negated && !self.product_continues(after_number) {
            return Ok(first);
        }
        let (mut term, mut denominator) = self.as_fraction(first, start)?;
        while self.product_continues(after_number) {
            let at = self.lexer.start;
            if self.eat("/")? {
                denominator *= self.constant_divisor()?;
                after_number = true;
            } else if self.eat("//")? {
                self.check_depth(&term)?;
                term = term.floor_by(std::mem::replace(&mut denominator, Int::ONE) * self.constant_divisor()?);
            } else {
                let is_negative = self.eat("*")? && self.signs()?;
                let is_scaled = after_number && term.as_constant().is_some();
                after_number = matches!(self.lexer.token, Token::Number(_));
                let (mut other, mut below) = self.fraction(|parser| parser.factor(true))?;
                // isl reads `3i // 2` as `3(i // 2)`.
                if is_scaled && self.isl.is_some() && self.eat("//")? {
                    (other, below) = (other.floor_by(below * self.constant_divisor()?), Int::ONE);
                }
                term = self.multiply(term, if is_negative { -other } else { other }, at)?;
                denominator *= below;
            }
            self.spend(denominator.bits() as usize / 64)?;
            self.check_size(&denominator, at)?;
        }
        Ok(Value::Fraction(if negated && !is_negative_number { -term } else { term }, denominator))
    }

    fn product_continues(&self, after_number: bool) -> bool {
        match self.lexer.token {
            Token::Sign("/" | "//") => self.isl.is_some(),
            Token::Name(_) | Token::Sign("(") => after_number,
            token => token == Token::Sign("*"),
        }
    }

    /// Whether a run of signs negates.
    fn signs(&mut self) -> Parsed<bool> {
        let mut negated = false;
        while let Token::Sign(sign @ ("+" | "-")) = self.lexer.token {
            negated ^= sign == "-";
            self.lexer.advance()?;
        }
        Ok(negated)
    }

    pub fn multiply(&mut self, left: Term, right: Term, at: usize) -> Parsed<Term> {
        let (term, factor) = match (left.as_constant().cloned(), right.as_constant().cloned()) {
            (Some(factor), _) => (right, factor),
            (_, Some(factor)) => (left, factor),
            _ if self.isl.is_none() && self.scope.takes_products() => {
                self.check_depth(&left)?;
                (Term::product(left, right), Int::ONE)
            }
            _ => (self.scope.product(left, right).map_err(|message| self.lexer.error(at, message))?, Int::ONE),
        };
        self.copy(&term)?;
        self.spend(term.numbers().count().saturating_mul(factor.bits() as usize / 64))?;
        let product = term * factor;
        product.numbers().try_for_each(|number| self.check_size(number, at))?;
        Ok(product)
    }

    fn check_size(&self, number: &Int, at: usize) -> Parsed<()> {
        let too_long =
            || self.lexer.error(at, format!("a product has over {} digits, which is the limit", Int::MAX_DIGITS));
        if number.bits() > Int::MAX_READ_BITS { Err(too_long()) } else { Ok(()) }
    }

    /// An operand and any `mod`s after it. isl binds `mod` tighter than a sign or a factor before it,
    /// and C does not, so outside isl files a `scaled` operand must not be followed by one.
    fn factor(&mut self, scaled: bool) -> Parsed {
        let start = self.lexer.start;
        let value = self.operand()?;
        if scaled && self.isl.is_none() && self.lexer.token == Token::Sign("mod") {
            let message = "`mod` after a product or a sign needs parentheses: write `(2i) mod 3` or `2(i mod 3)`";
            return Err(self.lexer.error(self.lexer.start, message));
        }
        self.remainders(value, start)
    }

    fn remainders(&mut self, mut value: Value, start: usize) -> Parsed {
        while self.eat("mod")? {
            let dividend = self.whole_number(self.as_fraction(value, start)?, start)?;
            self.check_depth(&dividend)?;
            value = self.divide(dividend, Rounding::Remainder)?.into();
        }
        Ok(value)
    }

    fn divisor(&mut self) -> Parsed<Term> {
        let start = self.lexer.start;
        let negated = self.signs()?;
        let fraction = self.fraction(Self::operand)?;
        let divisor = self.whole_number(fraction, start)? * if negated { -1 } else { 1 };
        match divisor.as_constant() {
            Some(n) if *n <= 0 => Err(self.lexer.error(start, Error::Divisor(n.clone()).to_string())),
            _ => Ok(divisor),
        }
    }

    fn constant_divisor(&mut self) -> Parsed<Int> {
        let start = self.lexer.start;
        self.divisor()?
            .as_constant()
            .cloned()
            .ok_or_else(|| self.lexer.error(start, "a divisor must be a positive constant"))
    }

    /// Reads a divisor, and divides by it.
    fn divide(&mut self, dividend: Term, rounding: Rounding) -> Parsed<Term> {
        let start = self.lexer.start;
        let divisor = self.divisor()?;
        if divisor.as_constant().is_none() && self.isl.is_none() && self.scope.takes_products() {
            return Ok(match rounding {
                Rounding::Down => dividend.quotient_by(divisor, crate::Rounding::Down),
                Rounding::Up => -(-dividend).quotient_by(divisor, crate::Rounding::Down),
                Rounding::Remainder => dividend.remainder_by(divisor, crate::Rounding::Down),
            });
        }
        let dividend = if rounding == Rounding::Up { dividend + &divisor - 1 } else { dividend };
        match divisor.as_constant() {
            Some(n) if rounding == Rounding::Remainder => Ok(dividend.mod_by(n.clone())),
            Some(n) => Ok(dividend.floor_by(n.clone())),
            None => {
                let (quotient, remainder) =
                    self.scope.division(dividend, divisor).map_err(|message| self.lexer.error(start, message))?;
                Ok(if rounding == Rounding::Remainder { remainder } else { quotient })
            }
        }
    }

    fn operand(&mut self) -> Parsed {
        let (start, token) = (self.lexer.start, self.lexer.token);
        if !matches!(token, Token::Number(_) | Token::Name(_) | Token::Sign("(" | "true" | "false")) {
            if self.isl.is_some() && self.eat("[")? {
                let (term, denominator) = self.nested(false, |parser| parser.fraction(Self::sum))?;
                return self.expect("]").map(|()| term.floor_by(denominator).into());
            }
            return Err(self.lexer.expected("a term"));
        }
        self.lexer.advance()?;
        match token {
            Token::Number(digits) => match digits.parse::<Int>() {
                Ok(n) => Ok(Term::from(self.power(n, start)?).into()),
                Err(error) => Err(self.lexer.error(start, error.to_string())),
            },
            Token::Name(name) => self.named(name, start).map(Value::from),
            Token::Sign("(") => {
                let inner = self.nested(true, Self::choice)?;
                self.expect(")").map(|()| inner)
            }
            _ => Ok(Value::Condition((token == Token::Sign("true")).into())),
        }
    }

    /// The number, or in isl's `2^32` its power.
    #[inline]
    fn power(&mut self, base: Int, start: usize) -> Parsed<Int> {
        if !self.eat("^")? {
            return Ok(base);
        }
        let exponent = if let Token::Number(digits) = self.lexer.token { digits.parse::<u16>().ok() } else { None };
        let exponent = exponent.ok_or_else(|| self.lexer.expected("an exponent from 0 to 65535"))?;
        self.lexer.advance()?;
        let mut power = Int::ONE;
        for _ in 0..exponent {
            power *= &base;
            self.spend(1 + power.bits() as usize / 4096)?;
            self.check_size(&power, start)?;
        }
        Ok(power)
    }

    fn named(&mut self, name: &'a str, start: usize) -> Parsed<Term> {
        let meaning = match (self.lexer.token, &self.isl) {
            (Token::Sign("("), _) => {
                self.lexer.advance()?;
                let result = self.nested(false, |parser| parser.call(name, start))?;
                return self.expect(")").map(|()| result);
            }
            (_, Some(bindings)) => bindings
                .find(name)
                .cloned()
                .ok_or_else(|| super::Names::unknown("name", name, bindings.names().filter(|name| !name.is_empty()))),
            (Token::Sign("["), None) => {
                let subscripts = self.subscripts()?;
                self.scope.lookup(name, subscripts)
            }
            _ if let Some(var) = self.bound.as_ref().and_then(|bound| bound.find(name)) => Ok(var.clone()),
            _ => self.scope.name(name),
        };
        let term = meaning.map_err(|message| self.lexer.error(start, message))?;
        self.copy(&term).map(|()| term)
    }

    pub fn subscripts(&mut self) -> Parsed<Vec<Term>> {
        let mut subscripts = Vec::new();
        while self.eat("[")? {
            subscripts.push(self.nested(false, Self::term)?);
            self.expect("]")?;
        }
        Ok(subscripts)
    }

    fn call(&mut self, function: &str, start: usize) -> Parsed<Term> {
        let function = if self.isl.is_some() { &function.to_ascii_lowercase() } else { function };
        let rounding = if function.starts_with("ceil") { Rounding::Up } else { Rounding::Down };
        match (function, self.isl.is_some()) {
            ("min" | "max", _) => {
                let mut options = vec![self.term()?];
                while self.eat(",")? {
                    options.push(self.term()?);
                }
                Ok(Term::extreme(options, function == "max"))
            }
            ("floor" | "ceil", true) => {
                let (term, denominator) = self.fraction(Self::sum)?;
                Ok((term + if rounding == Rounding::Up { &denominator - 1 } else { Int::ZERO }).floor_by(denominator))
            }
            ("floor" | "ceil", false) => {
                let (dividend, _) = self.fraction(Self::summand)?;
                if !self.eat("/")? {
                    return Err(self.lexer.expected(&format!("`/` (a sum under `{function}` needs parentheses)")));
                }
                self.divide(dividend, rounding)
            }
            ("ediv" | "emod", false) if self.scope.takes_products() => {
                let dividend = self.term()?;
                self.expect(",")?;
                let (quotient, remainder) = dividend.div_mod_rounding(self.term()?, crate::Rounding::Euclid);
                Ok(if function == "ediv" { quotient } else { remainder })
            }
            ("floord" | "ceild", true) => {
                let dividend = self.term()?;
                self.expect(",")?;
                self.divide(dividend, rounding)
            }
            _ => {
                let euclid = ["ediv", "emod"].into_iter().filter(|_| self.isl.is_none() && self.scope.takes_products());
                let known = ["floor", "ceil", "min", "max"].into_iter().chain(euclid);
                Err(self.lexer.error(start, super::Names::unknown("function", function, known)))
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rounding {
    Down,
    Up,
    Remainder,
}
