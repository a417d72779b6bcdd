//! Cuts the text into operations, blocks and regions, without knowing any operation's own grammar.
//!
//! MLIR prints one operation on a line, and a `{` that ends a line opens a region. So `%r = scf.if %c -> (i32) {` has the
//! result `r`, the name `scf.if`, the tokens `%c -> (i32)` and a region. An operation that we do not know is still found.

mod lexer;
mod location;
mod operation;
mod types;

pub use lexer::{Token, error};
pub use location::Site;
pub use operation::{Argument, Block, Operation};
pub use types::{Element, Type};

use crate::Error;
use rustc_hash::FxHashMap;

const MAX_BYTES: usize = 16 << 20;
const MAX_NESTING: usize = 64;
const MAX_RESULTS: usize = 1024;

pub struct Module<'a> {
    pub operations: Vec<Operation<'a>>,
    /// What each `#name = …` stands for.
    aliases: FxHashMap<&'a str, Vec<Token<'a>>>,
}

struct Parser<'a> {
    tokens: Vec<(Token<'a>, usize)>,
    next: usize,
    nesting: usize,
}

impl<'a> Module<'a> {
    pub fn parse(text: &'a str) -> Result<Module<'a>, Error> {
        if text.len() > MAX_BYTES {
            return Err(Error::new("the IR", format!("it is longer than {} MiB, which is the limit", MAX_BYTES >> 20)));
        }
        let mut parser = Parser { tokens: lexer::tokens(text)?, next: 0, nesting: 0 };
        let mut module = Module { operations: Vec::new(), aliases: FxHashMap::default() };
        while let Some(token) = parser.start_of_line() {
            match token {
                Token::Word(name) if name.starts_with(['#', '!']) => {
                    let definition = parser.rest_of_line();
                    module.aliases.insert(name, definition.get(2..).unwrap_or_default().into());
                }
                _ => module.operations.push(parser.operation()?),
            }
        }
        Ok(module)
    }
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Option<Token<'a>> {
        self.tokens.get(self.next).map(|(token, _)| *token)
    }

    fn line(&self) -> usize {
        self.tokens.get(self.next).or(self.tokens.last()).map_or(1, |(_, line)| *line)
    }

    fn eat(&mut self, token: Token) -> bool {
        let is_there = self.peek() == Some(token);
        self.next += usize::from(is_there);
        is_there
    }

    fn start_of_line(&mut self) -> Option<Token<'a>> {
        while self.eat(Token::LineEnd) {}
        self.peek()
    }

    fn rest_of_line(&mut self) -> Vec<Token<'a>> {
        let rest = self.tokens[self.next..].iter().map(|(token, _)| *token);
        let line = Vec::from_iter(rest.take_while(|token| *token != Token::LineEnd));
        self.next += line.len();
        line
    }

    fn operation(&mut self) -> Result<Operation<'a>, Error> {
        let mut op = Operation { line: self.line(), results: self.results()?, ..Operation::default() };
        (op.name, op.is_generic) = match self.peek() {
            Some(Token::Word(name)) if is_operation(name) || name == "module" => (name, false),
            Some(Token::Text(name)) => (name, true),
            _ => return Err(error(op.line, "expected an operation of Triton's IR")),
        };
        self.next += 1;
        let mut open = Vec::new();
        while let Some(token) = self.peek().filter(|token| *token != Token::LineEnd || !open.is_empty()) {
            self.next += 1;
            match token {
                Token::LineEnd => continue,
                Token::Sign(b'{') if self.peek() == Some(Token::LineEnd) => {
                    op.regions.push(self.region()?);
                    continue;
                }
                _ if open.len() > MAX_NESTING => return Err(self.too_deep()),
                Token::Sign(sign @ (b'(' | b'[' | b'{')) => open.push(sign),
                Token::Sign(sign @ (b')' | b']' | b'}'))
                    if !matches!((open.pop(), sign), (Some(b'('), b')') | (Some(b'['), b']') | (Some(b'{'), b'}')) =>
                {
                    return Err(error(self.line(), format!("unexpected `{}`", sign as char)));
                }
                Token::Word(word) if is_operation(word) && !open.contains(&b'{') => {
                    return Err(error(self.line(), format!("`{word}` must start a line of its own")));
                }
                Token::Text(name)
                    if self.peek() == Some(Token::Sign(b'(')) && is_operation(name) && open.is_empty() =>
                {
                    return Err(error(self.line(), format!("`{name}` must start a line of its own")));
                }
                _ => {}
            }
            op.tokens.push(token);
        }
        if !open.is_empty() {
            return Err(error(op.line, "a bracket is not closed"));
        }
        op.location = operation::split_location(&mut op.tokens);
        Ok(op)
    }

    /// The names before `=`. `%r:2` stands for `r#0` and `r#1`.
    fn results(&mut self) -> Result<Vec<(&'a str, usize)>, Error> {
        let mut results = Vec::new();
        while let Some(Token::Value(name)) = self.peek() {
            self.next += 1;
            let count = match (self.eat(Token::Sign(b':')), self.peek()) {
                (true, Some(word @ Token::Word(count))) if self.eat(word) => count.parse().ok(),
                (is_counted, _) => (!is_counted).then_some(1),
            };
            let count = count.filter(|count| *count <= MAX_RESULTS && results.len() < MAX_RESULTS);
            results.push((
                name,
                count.ok_or_else(|| error(self.line(), format!("expected up to {MAX_RESULTS} results")))?,
            ));
            if !self.eat(Token::Sign(b',')) {
                break;
            }
        }
        if results.is_empty() || self.eat(Token::Sign(b'=')) {
            Ok(results)
        } else {
            Err(error(self.line(), "expected `=`"))
        }
    }

    fn too_deep(&self) -> Error {
        error(self.line(), format!("regions or brackets are nested more than {MAX_NESTING} deep, which is the limit"))
    }

    /// The blocks up to the closing brace.
    fn region(&mut self) -> Result<Vec<Block<'a>>, Error> {
        if self.nesting == MAX_NESTING {
            return Err(self.too_deep());
        }
        let (start, mut blocks, mut block) = (self.line(), Vec::new(), Block::default());
        self.nesting += 1;
        loop {
            match self.start_of_line().ok_or_else(|| error(start, "the text ends inside this region"))? {
                Token::Sign(b'}') => break,
                Token::Word(label) if label.starts_with('^') => {
                    let arguments = operation::arguments(&self.rest_of_line())
                        .ok_or_else(|| error(self.line(), "expected a block's arguments"))?;
                    let done = std::mem::replace(&mut block, Block { label, arguments, operations: Vec::new() });
                    blocks.extend((!done.label.is_empty() || !done.operations.is_empty()).then_some(done));
                }
                _ => block.operations.push(self.operation()?),
            }
        }
        (self.next, self.nesting) = (self.next + 1, self.nesting - 1);
        blocks.push(block);
        Ok(blocks)
    }
}

/// Whether a word is `dialect.name`.
fn is_operation(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic()) && word.contains('.') && !word.contains('<')
}
