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

/// Other spellings. Like [`SIGNS`], longer ones come first.
const SYNONYMS: [(&str, &str); 12] = [
    ("&&", "and"),
    ("/\\", "and"),
    ("||", "or"),
    ("\\/", "or"),
    ("==", "="),
    ("≤", "<="),
    ("≥", ">="),
    ("≠", "!="),
    ("−", "-"),
    ("%", "mod"),
    ("&", "and"),
    ("|", "or"),
];
const SIGNS: [&str; 24] = [
    "<=", ">=", "!=", "->", "//", "<", ">", "=", "+", "-", "*", "/", "(", ")", "[", "]", "{", "}", ",", ";", ":", "?",
    "!", "^",
];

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
        let mut rest = self.text[self.end..].trim_start();
        while self.is_isl && rest.starts_with('#') {
            rest = rest.trim_start_matches(|c| c != '\n').trim_start();
        }
        self.start = self.text.len() - rest.len();
        let run = |belongs: fn(char) -> bool| &rest[..rest.find(|c| !belongs(c)).unwrap_or(rest.len())];
        let (spelling, token) = match rest.chars().next() {
            None => ("", Token::End),
            Some('0'..='9') => (run(|c| c.is_ascii_digit()), Token::Number(run(|c| c.is_ascii_digit()))),
            Some(c) if is_letter(c) => (run(continues_name), self.word(run(continues_name))),
            Some(c) => {
                let mut signs =
                    SYNONYMS.into_iter().chain(SIGNS.map(|sign| (sign, if sign == "!" { "not" } else { sign })));
                let found = signs.find(|(spelling, _)| {
                    rest.starts_with(spelling) && (self.is_isl || !matches!(*spelling, "&" | "|" | "^"))
                });
                let hint = if c == '.' { "; numbers are integers" } else { "" };
                let (spelling, sign) =
                    found.ok_or_else(|| self.error(self.start, format!("unexpected {c:?}{hint}")))?;
                (spelling, Token::Sign(sign))
            }
        };
        (self.token, self.end) = (token, self.start + spelling.len());
        Ok(())
    }

    fn word(&self, word: &'a str) -> Token<'a> {
        let keyword = match self.is_isl {
            true => KEYWORDS.into_iter().chain(ISL_KEYWORDS).find(|keyword| keyword.eq_ignore_ascii_case(word)),
            false => KEYWORDS.into_iter().find(|keyword| *keyword == word),
        };
        keyword.map_or(Token::Name(word), Token::Sign)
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
