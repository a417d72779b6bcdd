//! Puts a function around each `#pragma scop` region that has none, as polyhedral tools keep their tests.
//!
//! In `for (t = 1; t < len; t++) z[t] = z[t - 1];` nothing is declared. A name in a subscript or in the head of a loop
//! or a branch becomes an `int`, and any other a `double`, with a dimension for each subscript that it is given.

use super::outline::Outline;
use super::tokens::{Tokens, is_identifier, split};
use crate::c::ir::Span;
use crate::c::is_among;
use std::collections::BTreeMap;

const KEYWORDS: &str = "auto break case char const continue default do double else enum extern float for goto if int \
    long register restrict return short signed sizeof static struct switch typedef union unsigned void volatile while";

/// The functions that such tests take for granted in their bounds.
const HELPERS: [(&str, &str); 4] = [
    ("min", "static long min(long a, long b) { return a < b ? a : b; }"),
    ("max", "static long max(long a, long b) { return a > b ? a : b; }"),
    ("floord", "static long floord(long n, long d) { return n < 0 ? -((d - 1 - n) / d) : n / d; }"),
    ("ceild", "static long ceild(long n, long d) { return n < 0 ? -(-n / d) : (n + d - 1) / d; }"),
];

#[derive(Default)]
struct Guess {
    is_integer: bool,
    dimensions: usize,
}

/// Makes a function of each bare region.
pub fn wrap_fragments(tokens: &mut Tokens) {
    let mut regions: Vec<Span> = Vec::new();
    let (mut at, mut start) = (0, None);
    while at < tokens.list.len() {
        match tokens.pragma(at).filter(|pragma| pragma.is_scop()).map(|pragma| &pragma.name[..]) {
            Some("scop") => start = Some(at),
            Some(_) => regions.extend(start.take().map(|first| Span { first, last: at })),
            None if tokens.text(at) == "{" => at = tokens.closing(at),
            None => {}
        }
        at += 1;
    }
    let Some(end) = regions.first().map(|region| region.first) else { return };
    let (outline, mut helpers) = (Outline::new(tokens), Vec::new());
    let is_free = |name: &str| !is_among(KEYWORDS, name) && !outline.declares_before(name, end);
    for (name, text) in HELPERS {
        let is_called = (end..tokens.list.len()).any(|at| tokens.text(at) == name && tokens.text(at + 1) == "(");
        helpers.extend(split(text).map(|(word, _)| word).filter(|_| is_called && is_free(name)));
    }
    for region in regions.into_iter().rev() {
        let mut head = vec!["void", "__fragment", "("];
        for (name, Guess { is_integer, dimensions }) in guesses(tokens, region).into_iter().filter(|it| is_free(it.0)) {
            head.push(if is_integer { "int" } else { "double" });
            head.extend(std::iter::repeat_n("*", dimensions).chain([name, ","]));
        }
        head.pop_if(|last| *last == ",");
        head.extend([")", "{"]);
        tokens.insert(region.last + 1, &["}"]);
        tokens.insert(region.first, &head);
    }
    tokens.insert(end, &helpers);
}

fn guesses<'a>(tokens: &Tokens<'a>, region: Span) -> BTreeMap<&'a str, Guess> {
    let (mut guesses, mut integers_end) = (BTreeMap::<&str, Guess>::new(), 0);
    for at in region.first..region.last {
        let (before, word) = (tokens.text(at.wrapping_sub(1)), tokens.text(at));
        if at >= integers_end && (word == "[" || (word == "(" && matches!(before, "for" | "if" | "while"))) {
            integers_end = tokens.closing(at);
        } else if is_identifier(word) && !matches!(before, "." | "->") && tokens.text(at + 1) != "(" {
            let opens = std::iter::successors(Some(at + 1), |open| Some(tokens.closing(*open) + 1));
            let guess = guesses.entry(word).or_default();
            guess.dimensions = guess.dimensions.max(opens.take_while(|open| tokens.text(*open) == "[").count());
            guess.is_integer |= at < integers_end;
        }
    }
    guesses
}
