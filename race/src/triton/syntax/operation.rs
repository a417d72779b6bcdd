//! One operation, and the ways to pick its tokens apart.
//!
//! In `%v = tt.load %p, %m {isVolatile = true} : tensor<8x!tt.ptr<f32>>` the operands are `p` and `m`, the attribute
//! `isVolatile` is `true`, and the types follow the colon.

use super::lexer::Token;
use super::types::Type;

#[derive(Debug, Default)]
pub struct Operation<'a> {
    /// Its line in the IR.
    pub line: usize,
    /// Each name, and how many values it stands for.
    pub results: Vec<(&'a str, usize)>,
    pub name: &'a str,
    /// Whether its name is in quotes, so that it has MLIR's generic grammar and not its own.
    pub is_generic: bool,
    /// All after the name, but for the regions and the location.
    pub tokens: Vec<Token<'a>>,
    pub regions: Vec<Vec<Block<'a>>>,
    pub location: Vec<Token<'a>>,
}

#[derive(Debug, Default)]
pub struct Block<'a> {
    pub label: &'a str,
    pub arguments: Vec<Argument<'a>>,
    pub operations: Vec<Operation<'a>>,
}

#[derive(Debug)]
pub struct Argument<'a> {
    pub name: &'a str,
    pub ty: &'a str,
    pub location: Vec<Token<'a>>,
}

/// Each token, with how many brackets are around it. A bracket is outside itself.
fn depths<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = (usize, Token<'a>)> + 't {
    tokens.iter().scan(0_usize, |depth, token| {
        *depth = depth.saturating_sub(matches!(token, Token::Sign(b')' | b']' | b'}')).into());
        let around = *depth;
        *depth += usize::from(matches!(token, Token::Sign(b'(' | b'[' | b'{')));
        Some((around, *token))
    })
}

/// The position of the first such token outside all brackets.
pub(super) fn outermost(tokens: &[Token], wanted: Token) -> Option<usize> {
    depths(tokens).position(|it| it == (0, wanted))
}

/// What stands in the brackets that the tokens start with.
pub(super) fn inside<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    let len = depths(tokens).skip(1).take_while(|(depth, _)| *depth > 0).count();
    tokens.get(1..1 + len).unwrap_or_default()
}

pub(super) fn split_location<'a>(tokens: &mut Vec<Token<'a>>) -> Vec<Token<'a>> {
    let is_last = |at: &usize| at + 3 + inside(&tokens[at + 1..]).len() == tokens.len();
    outermost(tokens, Token::Word("loc")).filter(is_last).map(|at| tokens.split_off(at)).unwrap_or_default()
}

/// The list in `name(%a: i32, %b: f32)`.
pub(super) fn arguments<'a>(tokens: &[Token<'a>]) -> Option<Vec<Argument<'a>>> {
    let (mut arguments, mut rest) =
        (Vec::new(), outermost(tokens, Token::Sign(b'(')).map_or(&[][..], |at| inside(&tokens[at..])));
    while !rest.is_empty() {
        let (mut own, end) =
            outermost(rest, Token::Sign(b',')).map_or((rest.to_vec(), rest.len()), |at| (rest[..at].into(), at + 1));
        let [Token::Value(name), Token::Sign(b':'), Token::Word(ty), ..] = own[..] else { return None };
        arguments.push(Argument { name, ty, location: split_location(&mut own) });
        rest = &rest[end..];
    }
    Some(arguments)
}

fn values<'a>(tokens: &[Token<'a>]) -> Vec<&'a str> {
    tokens.iter().filter_map(|token| if let Token::Value(name) = token { Some(*name) } else { None }).collect()
}

impl<'a> Operation<'a> {
    pub fn result_count(&self) -> usize {
        self.results.iter().map(|(_, count)| count).sum()
    }

    /// The names of all the values that it mentions.
    pub fn operands(&self) -> Vec<&'a str> {
        values(&self.tokens)
    }

    /// A function's arguments.
    pub fn arguments(&self) -> Option<Vec<Argument<'a>>> {
        arguments(&self.tokens)
    }

    /// The words outside brackets and before the types, such as a comparison's predicate.
    pub fn words(&self) -> Vec<&'a str> {
        let head = depths(&self.tokens).take_while(|it| *it != (0, Token::Sign(b':')));
        head.filter_map(|it| if let (0, Token::Word(word)) = it { Some(word) } else { None }).collect()
    }

    /// The blocks that it may branch to, each with its operands.
    pub fn successors(&self) -> Vec<(&'a str, Vec<&'a str>)> {
        let successor = |(at, token): (usize, &Token<'a>)| match token {
            Token::Word(label) if label.starts_with('^') => Some((*label, values(inside(&self.tokens[at + 1..])))),
            _ => None,
        };
        self.tokens.iter().enumerate().filter_map(successor).collect()
    }

    /// The value of `name = value`, in braces or in `<{…}>`.
    pub fn attribute(&self, name: &str) -> Option<&'a str> {
        self.tokens.iter().enumerate().find_map(|(at, token)| match (token, self.tokens.get(at + 1..at + 3)) {
            (Token::Word(key), Some([Token::Sign(b'='), Token::Word(value)])) if *key == name => Some(*value),
            (Token::Word(properties), _) => {
                let mut entries = properties.strip_prefix("<{")?.trim_end_matches("}>").split(", ");
                entries.find_map(|entry| entry.strip_prefix(name)?.strip_prefix(" = ")?.split(' ').next())
            }
            _ => None,
        })
    }

    /// The numbers of an attribute such as `array<i32: 1, 0>`. A missing one has none.
    pub fn numbers(&self, name: &str) -> Option<Vec<usize>> {
        let list =
            self.attribute(name).and_then(|it| it.split_once(':')).map_or("", |(_, list)| list.trim_end_matches('>'));
        list.split(',').map(str::trim).filter(|it| !it.is_empty()).map(|it| it.parse().ok()).collect()
    }

    /// Its first string.
    pub fn text(&self) -> Option<&'a str> {
        self.tokens.iter().find_map(|token| if let Token::Text(text) = token { Some(*text) } else { None })
    }

    /// The types of its results, by MLIR's custom: they follow the last `->` or `to`, or else end the list after the colon.
    pub fn result_types(&self) -> Option<Vec<Type>> {
        // With no operands, there may be only the arrow.
        let start = outermost(&self.tokens, Token::Sign(b':')).map(|at| at + 1);
        let tail = &self.tokens[start.or(outermost(&self.tokens, Token::Sign(b'>')))?..];
        let arrow = [Token::Sign(b'>'), Token::Word("to")].into_iter().find_map(|it| outermost(tail, it));
        let tail = &tail[arrow.map_or(0, |at| at + 1)
            ..outermost(tail, Token::Sign(b'{')).unwrap_or(tail.len()).max(arrow.map_or(0, |at| at + 1))];
        let words =
            Vec::from_iter(tail.iter().filter_map(|it| if let Token::Word(word) = it { Some(*word) } else { None }));
        words[words.len().checked_sub(self.result_count())?..].iter().map(|word| Type::parse(word)).collect()
    }
}
