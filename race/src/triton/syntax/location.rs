//! Where in the Python source an operation comes from.
//!
//! With `#loc3 = loc("k.py":8:9)`, the location `loc("i"(#loc3))` is line 8 of `k.py`. Of `callsite(inner at outer)` the
//! inner place is wanted, unless that lies in Triton's own library.

use super::Module;
use super::lexer::{Token, unescaped};
use super::operation::{inside, outermost};
use std::fmt;

/// How many parts of one location are looked at. Aliases could make it a vast tree, or a cycle.
const MAX_PARTS: usize = 200;

/// A place in a kernel's source, or in its IR if that does not say.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Site {
    /// The path that the IR gives. `None` stands for the IR itself.
    pub file: Option<String>,
    /// Counted from 1.
    pub line: usize,
    /// As Triton counts it, which depends on its version.
    pub column: usize,
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "line {} of {}", self.line, self.file.as_deref().unwrap_or("the IR"))
    }
}

impl Site {
    fn is_in_library(&self) -> bool {
        self.file.as_ref().is_some_and(|file| file.replace('\\', "/").contains("triton/language/"))
    }
}

impl<'a> Module<'a> {
    pub fn site(&self, location: &[Token<'a>]) -> Option<Site> {
        self.resolve(location, &mut { MAX_PARTS })
    }

    /// The innermost name in `loc("name"(…))`. Those around it are of variables that were assigned the same value.
    pub fn name(&self, location: &[Token<'a>]) -> Option<String> {
        let (mut rest, mut name) = (location, None);
        for _ in 0..MAX_PARTS {
            rest = match rest {
                [Token::Word("loc"), Token::Sign(b'('), inner @ ..] => inner,
                [Token::Text(own), Token::Sign(b'(' | b')'), inner @ ..] => {
                    name = Some(own);
                    inner
                }
                [Token::Word(alias), ..] if let Some(inner) = self.aliases.get(alias) => inner,
                _ => break,
            };
        }
        name.map(|name| unescaped(name))
    }

    fn resolve(&self, tokens: &[Token<'a>], allowance: &mut usize) -> Option<Site> {
        *allowance = allowance.checked_sub(1)?;
        match *tokens.get(..tokens.len().min(MAX_PARTS))? {
            [Token::Text(file), Token::Sign(b':'), Token::Word(line), Token::Sign(b':'), Token::Word(column), ..] => {
                Some(Site {
                    file: Some(unescaped(file)),
                    line: line.parse().ok().filter(|it| *it > 0)?,
                    column: column.parse().ok()?,
                })
            }
            [Token::Word("callsite"), ref rest @ ..] => {
                let (inner, outer) = inside(rest).split_at(outermost(inside(rest), Token::Word("at"))?);
                let inner = self.resolve(inner, allowance);
                inner
                    .clone()
                    .filter(|it| !it.is_in_library())
                    .or_else(|| self.resolve(&outer[1..], allowance))
                    .or(inner)
            }
            [_, ref rest @ ..] if matches!(rest, [Token::Sign(b'(' | b'['), ..]) => {
                let list = inside(rest);
                self.resolve(list, allowance)
                    .or_else(|| self.resolve(&list[outermost(list, Token::Sign(b','))? + 1..], allowance))
            }
            [Token::Word(alias), ..] => self.resolve(self.aliases.get(alias)?, allowance),
            _ => None,
        }
    }
}
