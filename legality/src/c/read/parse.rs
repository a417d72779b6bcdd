//! Gives one top-level declaration to the parser, in a form that it can read.
//!
//! A pragma reaches the parser as `switch (__pragma, its, arguments)` in front of its statement, which keeps
//! the nesting and the scopes. Where the parser stops, as in `x = y ?: z;`, that statement is replaced by an
//! empty `asm` and it tries again, so the other nests of the function still get their verdicts.

use super::outline::{Outline, attribute_end};
use super::pragma::Pragma;
use super::tokens::{Tokens, is_identifier, nesting};
use crate::c::ir::{Refusal, Span};
use lang_c::ast::ExternalDeclaration;
use lang_c::driver::{Config, parse_preprocessed};

const MAX_NESTING: isize = 200;
const MAX_SIZEOF: usize = 6;
/// A table of numbers with more tokens than this is not parsed. Its values are not followed in any case.
const LONG_TABLE: usize = 256;
/// The most tokens between two semicolons, and the most `if`s, loops and labels in a function.
const MAX_RUN: usize = 20_000;
/// The most statements that are replaced in one function. Each costs a parse.
const MAX_UNREAD: usize = 16;

/// An item as the parser saw it.
#[derive(Default)]
pub struct Parsed {
    pub declarations: Vec<ExternalDeclaration>,
    /// The statements that were replaced.
    pub unread: Vec<Span>,
    /// The attributes, which the parser does not see. Each span ends on the token after one.
    pub attributes: Vec<Span>,
    /// For each piece of the parser's text, where it starts and which token it stands for.
    offsets: Vec<(usize, usize)>,
}

pub fn item(tokens: &Tokens, outline: &Outline, at: usize) -> Result<Parsed, Refusal> {
    let (item, types, mut parsed) = (&outline.items[at], outline.types(at, tokens), Parsed::default());
    loop {
        let mut text: String = types.iter().map(|name| format!("typedef int {};", plain(name))).collect();
        parsed.write(&mut text, tokens, item.span)?;
        let fault = match parse_preprocessed(&Config::with_clang(), text) {
            Ok(parse) => {
                parsed.declarations.extend(parse.unit.0.into_iter().skip(types.len()).map(|node| node.node));
                return Ok(parsed);
            }
            Err(error) => parsed.token(error.offset),
        };
        let may_retry = item.is_function && parsed.unread.len() < MAX_UNREAD;
        let is_new = |span: &Span| parsed.unread.iter().all(|old| old.first != span.first);
        match statement_around(tokens, item.span, fault).filter(|span| may_retry && is_new(span)) {
            Some(statement) => parsed.unread.push(statement),
            None => return Err(Refusal::new(Span::at(fault), "the parser cannot read the C here")),
        }
    }
}

impl Parsed {
    pub fn span(&self, span: lang_c::span::Span) -> Span {
        Span { first: self.token(span.start), last: self.token(span.end.saturating_sub(1).max(span.start)) }
    }

    fn token(&self, offset: usize) -> usize {
        self.offsets[self.offsets.partition_point(|(start, _)| *start <= offset).max(1) - 1].1
    }

    /// Appends the parser's text for these tokens.
    fn write(&mut self, text: &mut String, tokens: &Tokens, span: Span) -> Result<(), Refusal> {
        (self.offsets, self.attributes) = (vec![(0, span.first)], Vec::new());
        let (mut at, mut depth, mut run, mut branches) = (span.first, 0, 0, 0);
        let mut sizes: Vec<usize> = Vec::new();
        while at <= span.last {
            let token = tokens.text(at);
            let is_table = token == "{" && tokens.text(at.wrapping_sub(1)) == "=" && is_long_table(tokens, at);
            self.offsets.push((text.len(), at));
            if let Some(unread) = self.unread.iter().find(|unread| unread.first == at) {
                *text += "__asm__(\"\")";
                self.offsets.push((text.len(), unread.last));
                text.push(';');
                at = unread.last;
            } else if let Some(pragma) = tokens.pragma(at) {
                *text += &stand_in(pragma);
            } else if let Some(end) = attribute_end(tokens, at) {
                let before = self.attributes.pop_if(|before| before.last == at);
                self.attributes.push(Span { first: before.map_or(at, |before| before.first), last: end + 1 });
                at = end;
            } else if is_table {
                *text += "{}";
                at = tokens.closing(at);
            } else {
                *text += &plain(token);
                depth += nesting(token);
            }
            run = if token == ";" { 0 } else { run + 1 };
            branches += usize::from(matches!(token, "if" | "for" | "while" | "do" | "switch" | "case" | "#"));
            // The parser reads the operand of `sizeof` twice, so nested ones take exponential time.
            sizes.retain(|last| *last > at);
            sizes.extend((token == "sizeof").then(|| tokens.closing(at + 1)));
            if depth > MAX_NESTING || run > MAX_RUN || branches > MAX_RUN || sizes.len() > MAX_SIZEOF {
                return Err(Refusal::new(Span::at(at), "the code here is past the limits on nesting and length"));
            }
            text.push(' ');
            at += 1;
        }
        Ok(())
    }
}

fn is_long_table(tokens: &Tokens, open: usize) -> bool {
    let close = tokens.closing(open);
    close - open > LONG_TABLE && !(open..close).any(|at| is_identifier(tokens.text(at)))
}

/// The statement of a function that holds a token, as far as brackets and semicolons tell.
fn statement_around(tokens: &Tokens, function: Span, fault: usize) -> Option<Span> {
    let (mut first, mut at) = (None, function.first);
    while at < fault {
        match tokens.text(at) {
            "(" | "[" => at = tokens.closing(at),
            "{" if tokens.text(at.wrapping_sub(1)) == "=" => at = tokens.closing(at),
            "{" => first = Some(at + 1),
            ";" | "}" | "#" | "else" | "do" => first = first.and(Some(at + 1)),
            _ => {}
        }
        at += 1;
    }
    let first = first?;
    let mut last = first;
    while last < function.last && tokens.text(last) != "}" {
        let is_body = tokens.text(last) == "{" && matches!(tokens.text(last - 1), ")" | "else");
        if nesting(tokens.text(last)) > 0 {
            last = tokens.closing(last);
        }
        if (is_body || tokens.text(last) == ";") && tokens.text(last + 1) != "else" {
            return (last < function.last).then_some(Span { first, last });
        }
        last += 1;
    }
    None
}

/// A token in a form that the parser knows.
fn plain(token: &str) -> std::borrow::Cow<'_, str> {
    match token {
        // No valid type has three `long`s, or a `short double`, so these can be told apart afterwards.
        "__int128" | "__int128_t" => "long long long".into(),
        "__uint128_t" => "unsigned long long long".into(),
        "__float128" | "__float80" | "__fp16" | "__bf16" => "short double".into(),
        "thread_local" => "_Thread_local".into(),
        "__thread" => "_Thread_local".into(),
        _ if is_identifier(token) && token.contains(|c: char| !c.is_ascii_alphanumeric() && c != '_') => {
            token.bytes().fold("__wide_".to_owned(), |name, byte| format!("{name}{byte:02x}")).into()
        }
        _ => token.into(),
    }
}

fn stand_in(pragma: &Pragma) -> String {
    let parts = pragma
        .clauses
        .iter()
        .filter(|_| (!pragma.is_standalone() || pragma.name == "ordered") && !pragma.is_malformed)
        .flat_map(|clause| clause.expressions().concat());
    let arguments: String = parts
        .filter(|part| !part.is_empty())
        .map(|part| format!(", ({})", part.iter().map(|token| plain(token)).collect::<Vec<_>>().join(" ")))
        .collect();
    format!("switch (__pragma, 0{arguments}){}", if pragma.is_standalone() { ";" } else { "" })
}

/// The identifier that the parser knows by this name.
pub fn source_name(name: &str) -> String {
    let Some(digits) = name.strip_prefix("__wide_") else { return name.into() };
    let bytes = (0..digits.len() / 2).filter_map(|at| u8::from_str_radix(&digits[2 * at..][..2], 16).ok());
    super::tokens::spelling(&String::from_utf8_lossy(&bytes.collect::<Vec<_>>()))
}
