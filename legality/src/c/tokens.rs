//! Splits the preprocessor's output into tokens that know their original lines.
//!
//! `# 12 "kernel.c"` says that the next line is line 12 of that file. `#define` lines are remembered for
//! the directives. A pragma that matters becomes one token, `#`, and any other is dropped.

use super::directive::Pragma;
use super::macros::Macros;
use super::{Excerpt, Location, Obstacle};

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    /// Whether white space comes before it.
    is_spaced: bool,
    file: u32,
    line: u32,
}

/// The first and the last token of a construct. All spans are equal, so that trees compare by their shape.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Span {
    pub first: usize,
    pub last: usize,
}

impl PartialEq for Span {
    fn eq(&self, _: &Span) -> bool {
        true
    }
}

impl Span {
    pub fn at(token: usize) -> Span {
        Span { first: token, last: token }
    }

    pub fn holds(self, token: usize) -> bool {
        (self.first..=self.last).contains(&token)
    }

    /// Whether it holds any of these tokens.
    pub fn holds_any(self, tokens: &[usize]) -> bool {
        tokens.iter().any(|token| self.holds(*token))
    }
}

/// An [`Obstacle`], before its tokens are looked up.
#[derive(Clone, Debug)]
pub(super) struct Refusal {
    pub span: Span,
    pub cause: String,
    pub stop: Option<omega::Stop>,
}

impl Refusal {
    pub fn new(span: Span, cause: impl Into<String>) -> Refusal {
        Refusal { span, cause: cause.into(), stop: None }
    }

    pub fn stopped(span: Span, stop: omega::Stop) -> Refusal {
        Refusal { stop: Some(stop), ..Refusal::new(span, stop.to_string()) }
    }
}

#[derive(Debug, Default)]
pub(super) struct Tokens<'a> {
    pub list: Vec<Token<'a>>,
    /// Each with the position of its token, in order.
    pub pragmas: Vec<(usize, Pragma<'a>)>,
    /// The macros as they stand at the end of the file.
    pub macros: Macros<'a>,
    /// Each file's name, and whether it is a system header.
    files: Vec<(String, bool)>,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Tokens<'a> {
        let mut tokens = Tokens { files: vec![("<source>".into(), false)], ..Tokens::default() };
        let mut next = 1_u32;
        for row in text.lines() {
            let (file, line) = (tokens.files.len() as u32 - 1, next);
            next = next.saturating_add(1);
            let Some(command) = row.trim_start().strip_prefix('#').map(str::trim_start) else {
                tokens.list.extend(split(row).map(|(text, is_spaced)| Token { text, is_spaced, file, line }));
                continue;
            };
            let (word, rest) = command.split_once(char::is_whitespace).unwrap_or((command, ""));
            match (word, word.parse()) {
                (_, Ok(number)) => {
                    let (name, flags) = rest.trim_start_matches('"').rsplit_once('"').unwrap_or((rest, ""));
                    tokens.files.push((unescape(name), flags.contains('3')));
                    next = number;
                }
                ("define", _) => tokens.macros.define(rest),
                ("undef", _) => tokens.macros.undefine(rest.trim()),
                ("pragma", _) if let Some(pragma) = Pragma::read(rest, &tokens.macros) => {
                    tokens.pragmas.push((tokens.list.len(), pragma));
                    tokens.list.push(Token { text: "#", is_spaced: true, file, line });
                }
                _ => {}
            }
        }
        let mut stack = None;
        for (at, pragma) in tokens.pragmas.iter_mut().rev() {
            let is_above_for = tokens.list.get(*at + 1).is_some_and(|next| next.text == "for");
            pragma.is_of_loop = pragma.suits_loop(is_above_for, stack == Some(*at + 1));
            stack = pragma.is_of_loop.then_some(*at);
        }
        tokens
    }

    /// A token's text. Past the end it is empty.
    pub fn text(&self, at: usize) -> &'a str {
        self.list.get(at).map_or("", |token| token.text)
    }

    pub fn pragma(&self, at: usize) -> Option<&Pragma<'a>> {
        self.pragmas.binary_search_by_key(&at, |(token, _)| *token).ok().map(|found| &self.pragmas[found].1)
    }

    pub fn is_in_system_header(&self, at: usize) -> bool {
        self.list.get(at).is_some_and(|token| self.files[token.file as usize].1)
    }

    pub fn location(&self, at: usize) -> Location {
        let (file, line) = self.list.get(at).map_or((0, 0), |token| (token.file, token.line));
        Location { file: self.files[file as usize].0.clone(), line: line as usize }
    }

    pub fn excerpt(&self, Span { first, last }: Span) -> Excerpt {
        let mut text = String::new();
        for token in self.list.iter().take(last + 1).skip(first).take(200) {
            text.extend((token.is_spaced && !text.is_empty()).then_some(' '));
            text.push_str(token.text);
        }
        Excerpt {
            location: self.location(first),
            text: self.pragma(first).map_or(text, |pragma| format!("#pragma {}", pragma.text)),
        }
    }

    pub fn obstacle(&self, Refusal { span, cause, stop }: Refusal) -> Obstacle {
        Obstacle { excerpt: self.excerpt(span), cause, stop }
    }

    /// The position of the bracket that closes the one at `open`, or of the last token.
    pub fn closing(&self, open: usize) -> usize {
        let mut depth = 0;
        let closes = |at: &usize| {
            depth += nesting(self.text(*at));
            depth <= 0
        };
        (open..self.list.len()).find(closes).unwrap_or(self.list.len().saturating_sub(1).max(open))
    }
}

/// How a token changes the depth of brackets.
pub(super) fn nesting(token: &str) -> isize {
    isize::from(matches!(token, "(" | "[" | "{")) - isize::from(matches!(token, ")" | "]" | "}"))
}

fn is_word_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '$' | '\\') || !c.is_ascii()
}

pub(super) fn is_identifier(token: &str) -> bool {
    token.starts_with(|c: char| is_word_part(c) && !c.is_ascii_digit()) && !token.ends_with(['"', '\''])
}

/// The tokens of one line, each with whether white space comes before it.
pub(super) fn split(mut rest: &str) -> impl Iterator<Item = (&str, bool)> {
    let mut is_first = true;
    std::iter::from_fn(move || {
        let trimmed = rest.trim_start();
        let is_spaced = std::mem::take(&mut is_first) || trimmed.len() < rest.len();
        let token;
        (token, rest) = trimmed.split_at(token_length(trimmed)?);
        Some((token, is_spaced))
    })
}

fn token_length(text: &str) -> Option<usize> {
    let (first, bytes) = (text.chars().next()?, text.as_bytes());
    let run = |belongs: &mut dyn FnMut(usize, char) -> bool| {
        text.char_indices().find(|(at, c)| !belongs(*at, *c)).map_or(text.len(), |(at, _)| at)
    };
    if first.is_ascii_digit() || (first == '.' && bytes.get(1).is_some_and(u8::is_ascii_digit)) {
        return Some(run(&mut |at, c| {
            is_word_part(c) || c == '.' || (matches!(c, '+' | '-') && b"eEpP".contains(&bytes[at - 1]))
        }));
    }
    let word = run(&mut |_, c| is_word_part(c));
    if let (Some(&quote @ (b'"' | b'\'')), "" | "L" | "u" | "U" | "u8") = (bytes.get(word), &text[..word]) {
        let mut is_escaped = false;
        let inside = run(&mut |at, c| {
            let is_inside = at <= word || is_escaped || c != char::from(quote);
            is_escaped = !is_escaped && c == '\\';
            is_inside
        });
        return Some(text.len().min(inside + 1));
    }
    Some(match bytes {
        _ if word > 0 => word,
        [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] | [b'.', b'.', b'.', ..] => 3,
        [b'-', b'>', ..]
        | [b'<' | b'>' | b'=' | b'!' | b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^', b'=', ..] => 2,
        [a @ (b'+' | b'-' | b'<' | b'>' | b'&' | b'|'), b, ..] if a == b => 2,
        _ => 1,
    })
}

/// A file's name from a line marker, where `\` comes before a quote, a backslash or three octal digits.
fn unescape(name: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), name.as_bytes());
    while let Some((byte, after)) = match rest {
        [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', after @ ..] => {
            Some(((a & 7) << 6 | (b & 7) << 3 | c & 7, after))
        }
        [b'\\', b'n', after @ ..] => Some((b'\n', after)),
        [b'\\', byte, after @ ..] | [byte, after @ ..] => Some((*byte, after)),
        [] => None,
    } {
        bytes.push(byte);
        rest = after;
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// An identifier with its `\u00e9` escapes, which gcc writes for letters beyond ASCII, turned back.
pub(super) fn spelling(identifier: &str) -> String {
    let mut parts = identifier.split('\\');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| {
        let end = if part.starts_with('u') { 5 } else { 9 };
        let letter = part.get(1..end).and_then(|digits| char::from_u32(u32::from_str_radix(digits, 16).ok()?));
        letter.map_or(format!("{text}_{part}"), |letter| format!("{text}{letter}{}", &part[end..]))
    })
}
