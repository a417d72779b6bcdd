//! One command as an S-expression, stored flat.
//!
//! `(+ (- x) 1)` is the six nodes `(`, `+`, `(`, `-`, `x`, `1`, and each knows which node follows its last
//! descendant. So nothing recurses, however deep the text nests, not even dropping the tree.

use crate::Error;
use std::borrow::Cow;
use std::fmt::{self, Display, Formatter};
use std::ops::Range;

/// The most symbols, numbers and lists in one command.
const MAX_NODES: usize = 1 << 23;

/// Words that the standard keeps for its grammar, besides the names of commands.
const RESERVED: [&str; 13] = [
    "!",
    "_",
    "as",
    "BINARY",
    "DECIMAL",
    "exists",
    "forall",
    "HEXADECIMAL",
    "let",
    "match",
    "NUMERAL",
    "par",
    "STRING",
];

/// The standard's commands.
#[rustfmt::skip]
pub(super) const COMMANDS: [&str; 31] = [
    "assert", "check-sat", "check-sat-assuming", "declare-const", "declare-datatype", "declare-datatypes",
    "declare-fun", "declare-sort", "define-const", "define-fun", "define-fun-rec", "define-funs-rec", "define-sort",
    "echo", "exit", "get-assertions", "get-assignment", "get-info", "get-model", "get-option", "get-proof",
    "get-unsat-assumptions", "get-unsat-core", "get-value", "pop", "push", "reset", "reset-assertions", "set-info",
    "set-logic", "set-option",
];

/// A position in a script, counted from 0.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Place {
    line: usize,
    column: usize,
}

impl Place {
    pub fn after(self, text: &str) -> Place {
        text.chars().fold(self, |Place { line, column }, c| match c {
            '\n' => Place { line: line + 1, column: 0 },
            _ => Place { line, column: column + 1 },
        })
    }

    pub fn error(self, message: String) -> Error {
        Error::Syntax { line: self.line + 1, column: self.column + 1, message }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    List,
    Numeral,
    Symbol,
    Keyword,
    String,
    /// A decimal, a bit-vector literal, or no token of the language.
    Other,
}

#[derive(Clone, Debug)]
struct Node {
    bytes: Range<u32>,
    /// The node after the last descendant.
    next: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Tree {
    text: String,
    place: Place,
    nodes: Vec<Node>,
}

impl Tree {
    /// The text is one list, and its parentheses match.
    pub fn parse(text: &str, place: Place) -> Result<Tree, Error> {
        let (mut nodes, mut open) = (Vec::<Node>::new(), Vec::<u32>::new());
        for Range { start, end } in tokens(text) {
            let count = nodes.len() as u32;
            match text.as_bytes()[start] {
                b')' => {
                    if let Some(list) = open.pop() {
                        let list = &mut nodes[list as usize];
                        (list.bytes.end, list.next) = (end as u32, count);
                    }
                }
                _ if nodes.len() == MAX_NODES => {
                    return Err(place.error(format!("a command may have at most {MAX_NODES} parts")));
                }
                first => {
                    if first == b'(' {
                        open.push(count);
                    }
                    nodes.push(Node { bytes: start as u32..end as u32, next: count + 1 });
                }
            }
        }
        Ok(Tree { text: text.into(), place, nodes })
    }

    pub fn root(&self) -> Expr<'_> {
        Expr { tree: self, at: 0 }
    }
}

/// Whether this byte hides the next from the closing quote. The standard bans `\` between bars, and Z3 writes `\|`.
pub(super) fn is_escape(quote: u8, byte: u8) -> bool {
    (quote, byte) == (b'|', b'\\')
}

fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let until = |from: usize, ends: &dyn Fn(u8) -> bool| {
        bytes[from..].iter().position(|byte| ends(*byte)).map_or(bytes.len(), |length| from + length)
    };
    let past = move |open: usize| {
        let quote = bytes[open];
        let mut end = open + 1;
        while bytes.get(end).is_some_and(|byte| *byte != quote) {
            end += if is_escape(quote, bytes[end]) { 2 } else { 1 };
        }
        bytes.len().min(end + 1)
    };
    std::iter::from_fn(move || {
        loop {
            let start = at;
            match *bytes.get(at)? {
                b';' => at = until(at, &|byte| matches!(byte, b'\n' | b'\r')),
                byte if byte.is_ascii_whitespace() => at += 1,
                byte => {
                    at = match byte {
                        b'(' | b')' => at + 1,
                        b'|' | b'"' => past(at),
                        _ => until(at, &|byte| byte.is_ascii_whitespace() || b"()|\";".contains(&byte)),
                    };
                    // Two quotation marks in a string stand for one.
                    while byte == b'"' && bytes.get(at) == Some(&b'"') {
                        at = past(at);
                    }
                    return Some(start..at);
                }
            }
        }
    })
}

/// A node of a tree, with all below it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Expr<'a> {
    tree: &'a Tree,
    at: u32,
}

impl<'a> Expr<'a> {
    fn node(self) -> &'a Node {
        &self.tree.nodes[self.at as usize]
    }

    /// The text as it was written.
    pub fn text(self) -> &'a str {
        let Range { start, end } = self.node().bytes;
        &self.tree.text[start as usize..end as usize]
    }

    pub fn kind(self) -> Kind {
        let text = self.text();
        match text.as_bytes()[0] {
            b'(' => Kind::List,
            b'"' => Kind::String,
            b':' => Kind::Keyword,
            b'|' => Kind::Symbol,
            _ if text.bytes().all(|byte| byte.is_ascii_digit()) => Kind::Numeral,
            _ if is_simple(text) => Kind::Symbol,
            _ => Kind::Other,
        }
    }

    /// The members of a list. Anything else has none.
    pub fn members(self) -> impl Iterator<Item = Expr<'a>> + Clone {
        let within = move |at: u32| (at < self.node().next).then_some(Expr { at, ..self });
        std::iter::successors(within(self.at + 1), move |member| within(member.node().next))
    }

    /// All that lies inside it, at any depth.
    pub fn descendants(self) -> impl Iterator<Item = Expr<'a>> {
        (self.at + 1..self.node().next).map(move |at| Expr { at, ..self })
    }

    pub fn list(self, wanted: &str) -> Result<impl Iterator<Item = Expr<'a>> + Clone + use<'a>, Error> {
        self.of_kind(Kind::List, wanted).map(Expr::members)
    }

    /// The members of a list that must have the given form.
    pub fn exactly<const N: usize>(self, form: &str) -> Result<[Expr<'a>; N], Error> {
        let mut members = self.list(form)?;
        if members.clone().take(N + 1).count() != N {
            return Err(self.error(format!("expected {form}")));
        }
        Ok(std::array::from_fn(|_| members.next().unwrap_or(self)))
    }

    /// A symbol's name. `x` and `|x|` have the same.
    pub fn symbol(self) -> Result<&'a str, Error> {
        let text = self.of_kind(Kind::Symbol, "a name")?.text();
        // Decoding turns every bad byte into this one character, so two names could become one.
        if text.contains(char::REPLACEMENT_CHARACTER) {
            return Err(self.error(format!("the name {} is not UTF-8", self.cited())));
        }
        Ok(text.strip_prefix('|').and_then(|text| text.strip_suffix('|')).unwrap_or(text))
    }

    /// What a string literal stands for.
    pub fn string(self) -> Result<String, Error> {
        let text = self.of_kind(Kind::String, "a string")?.text();
        Ok(text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(text).replace("\"\"", "\""))
    }

    pub fn of_kind(self, kind: Kind, wanted: &str) -> Result<Expr<'a>, Error> {
        if self.kind() == kind { Ok(self) } else { Err(self.error(format!("expected {wanted}, not {}", self.cited()))) }
    }

    /// The start of the text, for a message.
    pub fn cited(self) -> String {
        let text = self.text();
        let end = text.char_indices().find(|(at, c)| *at >= 60 || c.is_control()).map(|(at, _)| at);
        end.map_or_else(|| format!("`{text}`"), |end| format!("`{}…`", &text[..end]))
    }

    pub fn error(self, message: impl Into<String>) -> Error {
        self.tree.place.after(&self.tree.text[..self.node().bytes.start as usize]).error(message.into())
    }
}

/// The text without its comments and layout.
pub(super) fn tidy(text: &str) -> impl Display {
    fmt::from_fn(move |f: &mut Formatter<'_>| {
        let mut last = "(";
        tokens(text).map(|bytes| &text[bytes]).try_for_each(|token| {
            let gap = if std::mem::replace(&mut last, token) == "(" || token == ")" { "" } else { " " };
            write!(f, "{gap}{token}")
        })
    })
}

/// Letters beyond ASCII, and the primes that Z3 leaves bare, are read without bars but never written so.
fn is_simple(name: &str) -> bool {
    let fits = |c: char| c.is_alphanumeric() || "~!@$%^&*_-+=<>.?/'\u{fffd}".contains(c);
    name.starts_with(|first: char| !first.is_ascii_digit()) && name.chars().all(fits)
}

pub(super) fn is_reserved(name: &str) -> bool {
    RESERVED.contains(&name) || COMMANDS.contains(&name)
}

/// A name as a symbol, between bars if it needs them.
pub(super) fn symbol(name: &str) -> Cow<'_, str> {
    let is_bare = name.is_ascii() && !name.contains('\'') && is_simple(name) && !is_reserved(name);
    if is_bare { name.into() } else { format!("|{name}|").into() }
}

pub(super) fn string(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}

pub(super) fn numeral(n: &crate::Int) -> impl Display {
    fmt::from_fn(move |f| if *n < 0 { write!(f, "(- {})", n.abs()) } else { write!(f, "{n}") })
}
