//! Cuts a file into its top-level declarations without parsing them, so that each can fail alone.
//!
//! For a function that uses `size_t` and `N`, only `typedef unsigned long size_t;`, `enum { N = 8 };` and the
//! function go to the parser, one at a time. `immintrin.h` is never parsed. A pragma reaches the parser as
//! `switch (__pragma, its, arguments)` in front of its statement, which keeps the nesting and the scopes.

use super::directive::Pragma;
use super::tokens::{Refusal, Span, Tokens, is_identifier, nesting};
use lang_c::ast::ExternalDeclaration;
use lang_c::driver::{Config, parse_preprocessed};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

const MAX_NESTING: isize = 200;
/// The most tokens between two semicolons outside an initialiser, and the most `if`s, loops and labels.
const MAX_RUN: usize = 20_000;

const KEYWORDS: &str = "void char short int long float double signed unsigned const volatile static extern typedef struct union enum inline sizeof __asm__ asm typeof __typeof__";

#[derive(Debug)]
pub(super) struct Item {
    pub span: Span,
    pub is_function: bool,
    is_typedef: bool,
}

#[derive(Debug, Default)]
pub(super) struct Outline<'a> {
    pub items: Vec<Item>,
    /// The items that seem to declare each name.
    declarers: FxHashMap<&'a str, Vec<usize>>,
}

/// An item as the parser saw it.
pub(super) struct Parsed {
    pub declarations: Vec<ExternalDeclaration>,
    /// For each piece of the parser's text, where it starts and which token it stands for.
    offsets: Vec<(usize, usize)>,
}

impl Parsed {
    pub fn span(&self, span: lang_c::span::Span) -> Span {
        let token =
            |offset: usize| self.offsets[self.offsets.partition_point(|(start, _)| *start <= offset).max(1) - 1].1;
        Span { first: token(span.start), last: token(span.end.saturating_sub(1).max(span.start)) }
    }
}

/// The last token of an attribute that starts here, if one does.
fn attribute_end(tokens: &Tokens, at: usize) -> Option<usize> {
    match (tokens.text(at), tokens.text(at + 1)) {
        ("__attribute__" | "__attribute" | "__declspec" | "_Alignas", "(") => Some(tokens.closing(at + 1)),
        ("[", "[") => Some(tokens.closing(at)),
        ("__extension__", _) => Some(at),
        _ => None,
    }
}

impl<'a> Outline<'a> {
    pub fn new(tokens: &Tokens<'a>) -> Outline<'a> {
        let (mut outline, mut at) = (Outline::default(), 0);
        while at < tokens.list.len() {
            at = if tokens.text(at) == "#" { at } else { outline.read_item(tokens, at) } + 1;
        }
        outline
    }

    /// Reads the item that starts here, and returns its last token.
    fn read_item(&mut self, tokens: &Tokens<'a>, first: usize) -> usize {
        let mut item = Item { span: Span::at(first), is_function: false, is_typedef: false };
        let (mut at, mut before, mut is_initialiser) = (first, ["", ""], false);
        while at < tokens.list.len() && tokens.text(at) != ";" {
            let (token, next) = (tokens.text(at), tokens.text(at + 1));
            if let Some(end) = attribute_end(tokens, at) {
                at = end + 1;
                continue;
            }
            match token {
                "typedef" => item.is_typedef = true,
                "=" | "," => is_initialiser = token == "=",
                "{" if before.contains(&"enum") => {
                    let names = (at + 1..tokens.closing(at)).filter(|name| matches!(tokens.text(name - 1), "{" | ","));
                    names.for_each(|name| self.declare(tokens.text(name)));
                    at = tokens.closing(at);
                }
                // After K&R parameter declarations, a function's body starts an item of its own.
                "{" if !is_initialiser && matches!(before[1], ")" | "") => {
                    (item.is_function, at) = (true, tokens.closing(at));
                    break;
                }
                "(" if next == "*" && !is_initialiser => {}
                "(" | "[" | "{" => at = tokens.closing(at),
                _ if is_initialiser
                    || !is_identifier(token)
                    || (is_identifier(next) && !next.starts_with("__a"))
                    || next == "*" => {}
                _ if matches!(before[1], "struct" | "union" | "enum")
                    || KEYWORDS.split(' ').any(|word| word == token) => {}
                _ => self.declare(token),
            }
            (before, at) = ([before[1], tokens.text(at)], at + 1);
        }
        item.span.last = at.min(tokens.list.len() - 1);
        if item.is_function && tokens.text(first) == "{" {
            let is_header = |item: &Item| {
                (item.span.first..item.span.last).any(|at| tokens.text(at) == ")" && is_identifier(tokens.text(at + 1)))
            };
            if let Some(header) = self
                .items
                .iter()
                .rposition(|item| item.is_function || is_header(item))
                .filter(|at| !self.items[*at].is_function)
            {
                item.span.first = self.items[header].span.first;
                self.items[header..].iter_mut().for_each(|part| part.span = Span::at(usize::MAX - 1));
            }
        }
        self.items.push(item);
        at
    }

    fn declare(&mut self, name: &'a str) {
        self.declarers.entry(name).or_default().push(self.items.len());
    }

    /// Whether the user's own code defines a function of this name.
    pub fn defines(&self, name: &str, tokens: &Tokens) -> bool {
        let mut items = self.declarers.get(name).into_iter().flatten().map(|at| &self.items[*at]);
        items.any(|item| item.is_function && !tokens.is_in_system_header(item.span.first))
    }

    /// The declarations before a function that it or the extra names need, in order.
    pub fn needs(&self, function: usize, extra: &[&str], tokens: &Tokens<'a>) -> BTreeSet<usize> {
        let mut needed = BTreeSet::new();
        let mut pending: Vec<&str> = self.words(function, tokens).chain(extra.iter().copied()).collect();
        while let Some(name) = pending.pop() {
            for at in self
                .declarers
                .get(name)
                .into_iter()
                .flatten()
                .filter(|at| **at < function && !self.items[**at].is_function)
            {
                if needed.insert(*at) {
                    pending.extend(self.words(*at, tokens));
                }
            }
        }
        needed
    }

    fn words<'t>(&self, item: usize, tokens: &'t Tokens<'a>) -> impl Iterator<Item = &'a str> + 't {
        let Span { first, last } = self.items[item].span;
        let in_pragma = |at| {
            tokens
                .pragma(at)
                .into_iter()
                .flat_map(|pragma| &pragma.clauses)
                .flat_map(|clause| clause.arguments.concat())
        };
        (first..=last).flat_map(move |at| in_pragma(at).chain([tokens.text(at)])).filter(|word| is_identifier(word))
    }

    pub fn parse(&self, item: usize, tokens: &Tokens<'a>) -> Result<Parsed, Refusal> {
        let is_type = |name: &&str| {
            self.declarers
                .get(name)
                .is_some_and(|items| items.iter().any(|at| *at < item && self.items[*at].is_typedef))
        };
        let types: BTreeSet<&str> = self.words(item, tokens).filter(is_type).collect();
        let mut text: String = types.iter().map(|name| format!("typedef int {};", plain(name))).collect();
        let Span { first, last } = self.items[item].span;
        let mut parsed = Parsed { declarations: Vec::new(), offsets: vec![(0, first)] };
        let (mut at, mut depth, mut run, mut branches) = (first, 0, 0, 0);
        while at <= last {
            let token = tokens.text(at);
            (depth, run) = (depth + nesting(token), if token == ";" { 0 } else { run + 1 });
            branches += usize::from(matches!(token, "if" | "for" | "while" | "do" | "case" | "#"));
            if depth > MAX_NESTING || run > MAX_RUN || branches > MAX_RUN {
                return Err(Refusal::new(Span::at(at), "the code here is past the limits on nesting and length"));
            }
            parsed.offsets.push((text.len(), at));
            match tokens.pragma(at) {
                Some(pragma) => text += &stand_in(pragma),
                None if let Some(end) = attribute_end(tokens, at) => at = end,
                // What a table outside a function holds does not matter, and it may be long.
                None if token == "{"
                    && tokens.text(at.wrapping_sub(1)) == "="
                    && !self.items[item].is_function
                    && tokens.text(at + 2) != "}" =>
                {
                    (at, depth) = (tokens.closing(at), depth - 1);
                    text += "{0, 0}";
                }
                None => text += &plain(token),
            }
            text.push(' ');
            at += 1;
        }
        match parse_preprocessed(&Config::with_clang(), text) {
            Ok(parse) => parsed.declarations.extend(parse.unit.0.into_iter().skip(types.len()).map(|node| node.node)),
            Err(error) => {
                return Err(Refusal::new(
                    parsed.span(lang_c::span::Span::span(error.offset, error.offset)),
                    "the parser cannot read the C here",
                ));
            }
        }
        Ok(parsed)
    }
}

/// A token in a form that the parser knows.
fn plain(token: &str) -> std::borrow::Cow<'_, str> {
    match token {
        "__int128" | "__int128_t" => "long".into(),
        "__uint128_t" => "unsigned long".into(),
        "__float128" | "__float80" | "__fp16" | "__bf16" => "double".into(),
        "__thread" => "_Thread_local".into(),
        _ if is_identifier(token) && token.contains(|c: char| !c.is_ascii_alphanumeric() && c != '_') => {
            token.bytes().fold("__wide_".to_owned(), |name, byte| format!("{name}{byte:02x}")).into()
        }
        _ => token.into(),
    }
}

fn stand_in(pragma: &Pragma) -> String {
    let parts =
        pragma.clauses.iter().filter(|_| !pragma.is_standalone()).flat_map(|clause| clause.expressions().concat());
    let arguments: String = parts
        .map(|part| format!(", ({})", part.iter().map(|token| plain(token)).collect::<Vec<_>>().join(" ")))
        .collect();
    format!("switch (__pragma, 0{arguments}){}", if pragma.is_standalone() { ";" } else { "" })
}

/// The identifier that the parser knows by this name.
pub(super) fn source_name(name: &str) -> String {
    let Some(digits) = name.strip_prefix("__wide_") else { return name.into() };
    let bytes = (0..digits.len() / 2).filter_map(|at| u8::from_str_radix(&digits[2 * at..][..2], 16).ok());
    super::tokens::spelling(&String::from_utf8_lossy(&bytes.collect::<Vec<_>>()))
}
