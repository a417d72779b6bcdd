//! Cuts text into commands as it arrives.
//!
//! Given `(echo ")") (check-`, the reader hands out the first command, and keeps the rest until `sat)`
//! comes. It only counts parentheses outside strings, quoted symbols and comments, so it looks at each
//! byte once, and a bad command does not spoil the next one.

use super::syntax::{Place, Tree, is_escape};
use crate::Error;

/// The longest command.
const MAX_BYTES: usize = 64 << 20;

#[derive(Debug, Default)]
pub(super) struct Reader {
    text: String,
    /// Where the next command starts, in `text` and in the script.
    start: usize,
    place: Place,
    /// How much of `text` has been looked at.
    seen: usize,
    depth: usize,
    /// The byte that ends the present string, quoted symbol or comment.
    awaited: Option<u8>,
    /// Whether the last byte was a backslash that hides the next one.
    is_escaped: bool,
    is_closed: bool,
}

impl Reader {
    pub fn feed(&mut self, text: &str) {
        if !self.is_closed {
            self.text.drain(..self.start);
            self.seen -= std::mem::take(&mut self.start);
            self.text.push_str(text);
        }
    }

    /// No more text will come.
    pub fn close(&mut self) {
        self.is_closed = true;
    }

    /// Forgets the text that is left, and takes no more.
    pub fn abandon(&mut self) {
        *self = Reader { is_closed: true, ..Reader::default() };
    }

    pub fn is_finished(&self) -> bool {
        self.is_closed && self.start == self.text.len()
    }

    /// The next command, if all of it has arrived.
    pub fn next(&mut self) -> Option<Result<Tree, Error>> {
        while self.depth == 0 {
            if let Err(error) = self.skip_gap()? {
                return Some(Err(error));
            }
        }
        while let Some(&byte) = self.text.as_bytes().get(self.seen) {
            self.seen += 1;
            match (self.awaited, byte) {
                _ if self.seen - self.start > MAX_BYTES => {
                    return self.give_up(format!("a command may be at most {} MiB long", MAX_BYTES >> 20));
                }
                _ if self.is_escaped => self.is_escaped = false,
                (Some(quote), _) if is_escape(quote, byte) => self.is_escaped = true,
                (Some(b'\n'), b'\r') => self.awaited = None,
                (Some(end), _) => self.awaited = (byte != end).then_some(end),
                (None, b'"' | b'|') => self.awaited = Some(byte),
                (None, b';') => self.awaited = Some(b'\n'),
                (None, b'(') => self.depth += 1,
                (None, b')') if self.depth > 1 => self.depth -= 1,
                (None, b')') => {
                    self.depth = 0;
                    let tree = Tree::parse(&self.text[self.start..self.seen], self.place);
                    self.consume(self.seen - self.start);
                    return Some(tree);
                }
                _ => {}
            }
        }
        let missing = if let Some(quote @ (b'"' | b'|')) = self.awaited { char::from(quote) } else { ')' };
        self.is_closed.then(|| self.give_up(format!("the text ends inside this command: a `{missing}` is missing")))?
    }

    /// Passes one blank, comment or stray word between commands, or enters a command.
    fn skip_gap(&mut self) -> Option<Result<(), Error>> {
        let rest = &self.text[self.start..];
        match rest.chars().next()? {
            first if first == ';' || self.awaited.is_some() => {
                let end = rest.find(['\n', '\r']);
                self.awaited = end.is_none().then_some(b'\n');
                self.consume(end.unwrap_or(rest.len()));
            }
            '(' => (self.depth, self.seen) = (1, self.start + 1),
            first if first.is_ascii_whitespace() || first == '\u{feff}' => self.consume(first.len_utf8()),
            first => {
                let error = self.place.error(format!("expected `(` and a command, not `{}`", first.escape_debug()));
                self.consume(rest.find(['(', ';', '\n']).unwrap_or(rest.len()));
                return Some(Err(error));
            }
        }
        Some(Ok(()))
    }

    fn consume(&mut self, length: usize) {
        self.place = self.place.after(&self.text[self.start..][..length]);
        self.start += length;
        self.seen = self.start;
    }

    fn give_up(&mut self, message: String) -> Option<Result<Tree, Error>> {
        let error = self.place.error(message);
        self.abandon();
        Some(Err(error))
    }
}
