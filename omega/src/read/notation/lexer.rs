//! Splits text into numbers, names and signs. `3i` is two tokens; `&&` and `and` are the same one.

use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Token<'a> {
    Number(&'a str),
    Name(&'a str),
    /// An operator, bracket or keyword, in its usual spelling.
    Sign(&'static str),
    End,
}

const KEYWORDS: [&str; 6] = ["and", "or", "not", "mod", "true", "false"];
const ISL_KEYWORDS: [&str; 2] = ["exists", "implies"];

/// The sign that a text starts with, in its usual spelling, and how many bytes it takes there.
#[inline]
fn sign(text: &[u8], is_isl: bool) -> Option<(&'static str, usize)> {
    Some(match *text {
        [b'<', b'=', ..] => ("<=", 2),
        [b'>', b'=', ..] => (">=", 2),
        [b'!', b'=', ..] => ("!=", 2),
        [b'=', b'=', ..] => ("=", 2),
        [b'=', b'>', ..] => ("implies", 2),
        [b'-', b'>', ..] => ("->", 2),
        [b'/', b'/', ..] => ("//", 2),
        [b'&', b'&', ..] | [b'/', b'\\', ..] => ("and", 2),
        [b'|', b'|', ..] | [b'\\', b'/', ..] => ("or", 2),
        [b'!', ..] => ("not", 1),
        [b'%', ..] => ("mod", 1),
        [b'&', ..] if is_isl => ("and", 1),
        [b'|', ..] if is_isl => ("or", 1),
        [b'^', ..] if is_isl => ("^", 1),
        [b'<', ..] => ("<", 1),
        [b'>', ..] => (">", 1),
        [b'=', ..] => ("=", 1),
        [b'+', ..] => ("+", 1),
        [b'-', ..] => ("-", 1),
        [b'*', ..] => ("*", 1),
        [b'/', ..] => ("/", 1),
        [b'(', ..] => ("(", 1),
        [b')', ..] => (")", 1),
        [b'[', ..] => ("[", 1),
        [b']', ..] => ("]", 1),
        [b'{', ..] => ("{", 1),
        [b'}', ..] => ("}", 1),
        [b',', ..] => (",", 1),
        [b';', ..] => (";", 1),
        [b':', ..] => (":", 1),
        [b'?', ..] => ("?", 1),
        _ => {
            let mut wide = [("≤", "<="), ("≥", ">="), ("≠", "!="), ("−", "-")].into_iter();
            wide.find_map(|(spelling, sign)| text.starts_with(spelling.as_bytes()).then_some((sign, spelling.len())))?
        }
    })
}

/// Letters of any script, with their combining marks; not mathematical signs or punctuation.
fn is_letter(c: char) -> bool {
    c.is_alphabetic()
        || c == '_'
        || (c >= '\u{300}' && !c.is_whitespace() && !matches!(c, '\u{2010}'..='\u{206f}' | '\u{2190}'..='\u{2bff}'))
}

fn continues_name(c: char) -> bool {
    is_letter(c) || c.is_ascii_digit() || c == '\''
}

pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(is_letter) && text.chars().all(continues_name)
}

pub(crate) fn is_keyword(text: &str) -> bool {
    KEYWORDS.contains(&text)
}

#[derive(Clone)]
pub(crate) struct Lexer<'a> {
    text: &'a str,
    is_isl: bool,
    pub token: Token<'a>,
    /// Where the token starts and ends, in bytes.
    pub start: usize,
    end: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, is_isl: bool) -> Result<Lexer<'a>, Error> {
        let mut lexer = Lexer { text, is_isl, token: Token::End, start: 0, end: 0 };
        lexer.advance().map(|()| lexer)
    }

    pub fn advance(&mut self) -> Result<(), Error> {
        let bytes = self.text.as_bytes();
        let run =
            |start: usize, is_part: fn(&u8) -> bool| start + bytes[start..].iter().take_while(|it| is_part(it)).count();
        let start = self.end + usize::from(bytes.get(self.end) == Some(&b' '));
        let (token, end) = match bytes.get(start) {
            None => (Token::End, start),
            Some(b'0'..=b'9') => {
                let end = run(start + 1, u8::is_ascii_digit);
                (Token::Number(&self.text[start..end]), end)
            }
            Some(b'a'..=b'z' | b'A'..=b'Z' | b'_') => {
                match run(start + 1, |byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'\'')) {
                    end if bytes.get(end).is_none_or(u8::is_ascii) => (self.word(&self.text[start..end]), end),
                    _ => return self.advance_by_characters(),
                }
            }
            Some(_) => match sign(&bytes[start..], self.is_isl) {
                Some((sign, length)) => (Token::Sign(sign), start + length),
                None => return self.advance_by_characters(),
            },
        };
        (self.token, self.start, self.end) = (token, start, end);
        Ok(())
    }

    /// For what is rare: more space than one blank, a comment, a name beyond ASCII, or an error.
    #[cold]
    fn advance_by_characters(&mut self) -> Result<(), Error> {
        let mut rest = self.text[self.end..].trim_start();
        // isl also joins a line that ends with a backslash to the next.
        while self.is_isl && ["#", "\\\n", "\\\r\n"].iter().any(|start| rest.starts_with(start)) {
            rest = rest.trim_start_matches(|c| c != '\n').trim_start();
        }
        let start = self.text.len() - rest.len();
        match rest.chars().next() {
            Some(c) if is_letter(c) => {
                let length = rest.find(|c| !continues_name(c)).unwrap_or(rest.len());
                (self.token, self.start, self.end) = (self.word(&rest[..length]), start, start + length);
                Ok(())
            }
            Some(c) if !c.is_ascii_digit() && sign(rest.as_bytes(), self.is_isl).is_none() => {
                let hint = if c == '.' { "; numbers are integers" } else { "" };
                Err(self.error(start, format!("unexpected {c:?}{hint}")))
            }
            _ => {
                self.end = start;
                self.advance()
            }
        }
    }

    #[inline]
    fn word(&self, word: &'a str) -> Token<'a> {
        let keyword = match self.is_isl {
            _ if word.len() == 1 => None,
            true => KEYWORDS.into_iter().chain(ISL_KEYWORDS).find(|keyword| keyword.eq_ignore_ascii_case(word)),
            false => KEYWORDS.into_iter().find(|keyword| *keyword == word),
        };
        keyword.map_or(Token::Name(word), Token::Sign)
    }

    /// Whether a glance at the text shows that no product, call, subscript or `mod` goes on after this token.
    #[inline]
    pub fn is_summand_ending(&self) -> bool {
        let rest = &self.text.as_bytes()[self.end..];
        match rest.strip_prefix(b" ").unwrap_or(rest) {
            [] | [b'+' | b'-' | b']' | b')' | b',' | b'<' | b'>' | b'=', ..] | [b'a', b'n', b'd', b' ', ..] => true,
            [b'/', ..] => !self.is_isl,
            _ => false,
        }
    }

    /// The token after this one.
    pub fn peek(&self) -> Option<Token<'a>> {
        let mut ahead = self.clone();
        ahead.advance().ok().map(|()| ahead.token)
    }

    pub fn error(&self, at: usize, message: impl Into<String>) -> Error {
        Error::syntax(self.text, at, message.into())
    }

    /// The error for a token other than the one described.
    pub fn expected(&self, wanted: &str) -> Error {
        let found: String = self.text[self.start..self.end].chars().take(40).collect();
        let found = if found.is_empty() { "the end of the text".into() } else { format!("`{found}`") };
        self.error(self.start, format!("expected {wanted}, found {found}"))
    }
}
