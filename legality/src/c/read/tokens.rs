//! Splits the preprocessor's output into tokens that know their original lines.
//!
//! `# 12 "kernel.c"` says that the next line is line 12 of that file. `#define` lines are remembered for
//! the directives. A pragma that matters becomes one token, `#`, and so does an attribute that is a directive.

use super::macros::{Macros, arguments};
use super::pragma::Pragma;
use crate::c::ir::{Refusal, Span, Text};
use crate::c::report::{Excerpt, Location, Obstacle};
use omega::{Int, Names, Term};

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    /// Whether white space comes before it.
    is_spaced: bool,
    file: u32,
    line: u32,
}

#[derive(Debug, Default)]
pub struct Tokens<'a> {
    pub list: Vec<Token<'a>>,
    /// Each with the position of its token, in order.
    pub pragmas: Vec<(usize, Pragma<'a>)>,
    /// The macros as they stand at the end of the file.
    pub macros: Macros<'a>,
    /// The names that a pragma gives a meaning of their own, as `groupprivate` does, with that word.
    pub special: Vec<(&'a str, &'static str)>,
    /// The names in `threadprivate` directives, each with the position of the next token.
    pub per_thread: Vec<(&'a str, usize)>,
    /// Whether a `declare variant` may send a call to another function.
    pub has_variants: bool,
    /// The names in `declare target` directives, and the positions at which such a block starts or ends.
    on_device: Vec<&'a str>,
    device_blocks: Vec<(usize, bool)>,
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
                for (text, is_spaced) in split(row) {
                    tokens.list.push(Token { text, is_spaced, file, line });
                    if text == "]" {
                        tokens.read_attribute();
                    }
                }
                continue;
            };
            let (word, rest) = command.split_once(char::is_whitespace).unwrap_or((command, ""));
            match (word, word.parse()) {
                (_, Ok(number)) => {
                    tokens.files.push(marked_file(rest));
                    next = number;
                }
                ("define", _) => tokens.macros.define(rest),
                ("undef", _) => tokens.macros.undefine(rest.trim()),
                ("pragma", _) => tokens.read_pragma(rest, Token { text: "#", is_spaced: true, file, line }),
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

    fn read_pragma(&mut self, text: &'a str, token: Token<'a>) {
        let words: Vec<&str> = split(text).map(|(word, _)| word).collect();
        match words[..] {
            ["weak", name, "=", ..] | ["redefine_extname", name, ..] => self.special.push((name, "another name")),
            ["weak", name] => self.special.push((name, "weak")),
            _ => self.add(Pragma::read(text, &words, &self.macros), token),
        }
    }

    fn add(&mut self, pragma: Option<Pragma<'a>>, token: Token<'a>) {
        match pragma {
            Some(pragma) if pragma.is_declarative() => {
                let names = pragma.clauses.iter().flat_map(|clause| clause.arguments.concat());
                match &pragma.name[..] {
                    "threadprivate" => self.per_thread.extend(names.map(|name| (name, self.list.len()))),
                    "groupprivate" => self.special.extend(names.map(|name| (name, "groupprivate"))),
                    name => {
                        let words = Vec::from_iter(pragma.clauses.iter().map(|clause| clause.name).chain([name]));
                        self.has_variants |= words.iter().any(|word| word.ends_with("variant"));
                        if words.iter().any(|word| word.ends_with("target")) {
                            let has_list =
                                pragma.clauses.iter().any(|it| !it.arguments.is_empty() && it.name != "device_type");
                            self.on_device.extend(names);
                            self.device_blocks.extend((!has_list).then_some((self.list.len(), name != "end")));
                        }
                    }
                }
            }
            Some(pragma) => {
                self.pragmas.push((self.list.len(), pragma));
                self.list.push(Token { text: "#", ..token });
            }
            None => {}
        }
    }

    /// Replaces a `[[omp::directive(…)]]` at the end of the list by the pragmas that it stands for.
    fn read_attribute(&mut self) {
        let end = self.list.len();
        if self.text(end.wrapping_sub(2)) != "]" {
            return;
        }
        let mut depth = 0;
        let opens = |at: &usize| {
            depth += nesting(self.text(*at));
            depth == 0
        };
        let Some(start) = (0..end).rev().take(Pragma::MAX_TOKENS).find(opens) else { return };
        let words: Vec<&str> = self.list[start..].iter().map(|token| token.text).collect();
        let is_openmp = |pair: &[&str]| matches!(pair, ["omp" | "__omp__" | "ompx", ":"]);
        if words[1] != "[" || !words.windows(2).any(is_openmp) {
            return;
        }
        let token = self.list[start];
        self.list.truncate(start);
        let (mut rest, mut is_read) = (&words[..], false);
        while let Some(word) = rest.split_off_first() {
            if matches!(*word, "directive" | "__directive__" | "decl" | "__decl__")
                && let Some((_, after)) = arguments(rest)
            {
                let inside = &rest[1..rest.len() - after.len() - 1];
                // `[[omp::decl(threadprivate)]]` names its variable by position, which is not followed.
                let pragma = Pragma::of_attribute(inside, word.contains("decl"));
                self.add(Some(pragma), token);
                (rest, is_read) = (after, true);
            }
        }
        if !is_read {
            self.add(Some(Pragma::of_attribute(&words, true)), token);
        }
    }

    /// Whether the variable that is declared at a token is `declare target`. Another of the same name may count too.
    pub fn is_on_device(&self, name: &str, at: usize) -> bool {
        let depth: isize = self.device_blocks.iter().filter(|it| it.0 <= at).map(|it| if it.1 { 1 } else { -1 }).sum();
        depth > 0 || self.on_device.iter().any(|other| spelling(other) == name)
    }

    /// Puts some C in front of a token, on that token's line.
    pub fn insert(&mut self, at: usize, words: &[&'a str]) {
        let Some(like) = self.list.get(at).or(self.list.last()).copied() else { return };
        self.list.splice(at..at, words.iter().map(|text| Token { text, is_spaced: true, ..like }));
        let positions =
            self.pragmas.iter_mut().map(|it| &mut it.0).chain(self.per_thread.iter_mut().map(|it| &mut it.1));
        let positions = positions.chain(self.device_blocks.iter_mut().map(|it| &mut it.0));
        positions.filter(|position| **position >= at).for_each(|position| *position += words.len());
    }

    /// A token's text. Past the end it is empty.
    pub fn text(&self, at: usize) -> &'a str {
        self.list.get(at).map_or("", |token| token.text)
    }

    pub fn pragma(&self, at: usize) -> Option<&Pragma<'a>> {
        self.pragmas.binary_search_by_key(&at, |(token, _)| *token).ok().map(|found| &self.pragmas[found].1)
    }

    pub fn is_in_system_header(&self, at: usize) -> bool {
        // gcc also marks the user's own lines, where a system header's macro is expanded in them.
        let file = self.list.get(at).map(|token| &self.files[token.file as usize]);
        file.is_some_and(|(name, is_system)| *is_system && name != self.main_file())
    }

    /// The file that the preprocessor was given, which its first line marker names.
    pub fn main_file(&self) -> &str {
        &self.files[self.files.len().min(2) - 1].0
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
            text: self.pragma(first).filter(|_| first == last).map_or(text, |pragma| pragma.text.clone()),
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

impl Text for Tokens<'_> {
    fn quote(&self, span: Span) -> String {
        spelling(&self.excerpt(span).text)
    }

    fn number(&self, name: &str) -> Option<Int> {
        let tokens = self.macros.expand(&[name])?;
        Term::parse(&tokens.join(" "), &Names::default()).ok()?.as_constant().cloned()
    }
}

/// How a token changes the depth of brackets.
pub fn nesting(token: &str) -> isize {
    isize::from(matches!(token, "(" | "[" | "{")) - isize::from(matches!(token, ")" | "]" | "}"))
}

fn is_word_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '$' | '\\') || !c.is_ascii()
}

pub fn is_identifier(token: &str) -> bool {
    token.starts_with(|c: char| is_word_part(c) && !c.is_ascii_digit()) && !token.ends_with(['"', '\''])
}

/// The tokens of one line, each with whether white space comes before it.
pub fn split(mut rest: &str) -> impl Iterator<Item = (&str, bool)> {
    let mut is_first = true;
    std::iter::from_fn(move || {
        let trimmed = rest.trim_start();
        let is_spaced = std::mem::take(&mut is_first) || trimmed.len() < rest.len();
        let token;
        (token, rest) = trimmed.split_at(token_length(trimmed)?);
        let digraph = [("<:", "["), (":>", "]"), ("<%", "{"), ("%>", "}")].into_iter().find(|(it, _)| *it == token);
        Some((digraph.map_or(token, |(_, bracket)| bracket), is_spaced))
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
        [b'-' | b':' | b'%', b'>', ..]
        | [b'<', b':' | b'%', ..]
        | [b'<' | b'>' | b'=' | b'!' | b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^', b'=', ..] => 2,
        [a @ (b'+' | b'-' | b'<' | b'>' | b'&' | b'|'), b, ..] if a == b => 2,
        _ => 1,
    })
}

/// The file in the rest of a line marker, and whether it is a system header.
pub fn marked_file(rest: &str) -> (String, bool) {
    let (name, flags) = rest.trim_start_matches('"').rsplit_once('"').unwrap_or((rest, ""));
    (unescape(name), flags.contains('3'))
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
pub fn spelling(identifier: &str) -> String {
    let mut parts = identifier.split('\\');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| {
        let end = if part.starts_with('u') { 5 } else { 9 };
        let digits = part.get(1..end).filter(|_| part.starts_with(['u', 'U']));
        let letter = digits.and_then(|digits| char::from_u32(u32::from_str_radix(digits, 16).ok()?));
        letter.map_or(format!("{text}\\{part}"), |letter| format!("{text}{letter}{}", &part[end..]))
    })
}
