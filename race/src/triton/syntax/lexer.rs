//! Cuts MLIR's text into tokens. A type such as `tensor<4x!tt.ptr<f32>>` is one word, with all between its angles.

use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    /// A keyword, a number, a type, or a name after `#`, `^` or `@`.
    Word(&'a str),
    /// A name after `%`, without that.
    Value(&'a str),
    /// What stands between quotes, still escaped.
    Text(&'a str),
    /// Punctuation. `->` is `>`.
    Sign(u8),
    LineEnd,
}

pub fn error(line: usize, cause: impl ToString) -> Error {
    Error::new(format!("line {line}"), cause)
}

/// The tokens, each with its line. The last is a line's end.
pub fn tokens(text: &str) -> Result<Vec<(Token<'_>, usize)>, Error> {
    let mut tokens = Vec::with_capacity(text.len() / 5);
    for (number, line) in (1..).zip(text.lines().flat_map(|line| line.split('\r'))) {
        let mut rest = line.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        while !rest.is_empty() && !rest.starts_with("//") {
            let (token, len) = first(rest).map_err(|cause| error(number, cause))?;
            tokens.push((token, number));
            rest = rest[len..].trim_start();
        }
        tokens.push((Token::LineEnd, number));
    }
    Ok(tokens)
}

fn first(text: &str) -> Result<(Token<'_>, usize), String> {
    let bytes = text.as_bytes();
    let run =
        |more: &[u8]| 1 + bytes[1..].iter().take_while(|it| it.is_ascii_alphanumeric() || more.contains(it)).count();
    let word = |len: usize| (Token::Word(&text[..len]), len);
    Ok(match *bytes {
        [b'"', ..] => quoted(bytes).map(|len| (Token::Text(&text[1..len - 1]), len))?,
        [b'%', ..] => (Token::Value(&text[1..run(b"_.$-#")]), run(b"_.$-#")),
        [b'-', b'>', ..] => (Token::Sign(b'>'), 2),
        [b'@', b'"', ..] => word(1 + quoted(&bytes[1..])?),
        [b'<', ..] => word(angled(bytes)?),
        [b'-' | b'0'..=b'9', ..] => word(run(b".+-")),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'!' | b'#' | b'^' | b'@', ..] => match run(b"_.$") {
            len if bytes.get(len) == Some(&b'<') => word(len + angled(&bytes[len..])?),
            len => word(len),
        },
        [sign @ (b'(' | b')' | b'[' | b']' | b'{' | b'}' | b',' | b':' | b'=' | b'*' | b'|' | b'+' | b'?'), ..] => {
            (Token::Sign(sign), 1)
        }
        _ => return Err(format!("unexpected {:?}", text.chars().next().unwrap_or_default())),
    })
}

/// The length of a string, with both its quotes.
fn quoted(bytes: &[u8]) -> Result<usize, &'static str> {
    let mut at = 1;
    while *bytes.get(at).ok_or("a string has no end")? != b'"' {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    Ok(at + 1)
}

/// The length up to the `>` that matches the first `<`.
fn angled(bytes: &[u8]) -> Result<usize, &'static str> {
    let (mut at, mut depth) = (0, 0_usize);
    loop {
        match bytes.get(at).ok_or("a `<` has no `>`")? {
            b'"' => at += quoted(&bytes[at..])? - 1,
            b'-' if bytes.get(at + 1) == Some(&b'>') => at += 1,
            b'<' => depth += 1,
            b'>' if depth == 1 => return Ok(at + 1),
            b'>' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
}

/// A string's text. MLIR writes each byte beyond ASCII as `\` and two hexadecimal digits.
pub fn unescaped(text: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), text);
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let byte = escape.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        let len = if byte.is_some() { 2 } else { usize::from(escape.starts_with(['\\', '"'])) };
        bytes.extend(byte.or(escape.bytes().next().filter(|_| len == 1)));
        rest = &escape[len..];
    }
    bytes.extend(rest.bytes());
    String::from_utf8_lossy(&bytes).into()
}
