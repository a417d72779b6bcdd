//! The text of a pragma: its name and its clauses.
//!
//! `omp parallel for private(j) reduction(+ : s)` is named `parallel for` and has two clauses. Their
//! arguments stay tokens here; the C parser reads them where the pragma stands, so names get their meaning there.

use super::macros::{Macros, arguments, split_at_top};
use super::tokens::split;

/// Words that can follow the first in a directive's name.
const LATER_WORDS: &str =
    "for simd parallel loop teams distribute taskloop master masked sections workshare data enter exit point";

/// Directives that belong to a loop, by the last word of their name, leaving out `simd`.
const OF_LOOPS: &str = "for simd loop distribute taskloop tile stripe interchange reverse unroll fuse split";

/// Directives that govern no statement, by the first word of their name.
const STANDALONE: &str = "scop endscop barrier flush taskwait taskyield cancel cancellation threadprivate declare begin end requires depobj scan error nothing allocate assumes groupprivate interop";

/// Directives that govern a statement, which need not be a loop.
const OF_BLOCKS: &str = "parallel critical atomic ordered single master masked sections section task taskgroup target teams scope assume dispatch";

/// The most tokens in a directive, which bounds how deep the parser goes in its clauses.
const MAX_TOKENS: usize = 2000;

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|other| other == word)
}

#[derive(Clone, Debug)]
pub(super) struct Clause<'a> {
    pub name: &'a str,
    /// What comes before a `:`, as the operator in `reduction(+ : s)`.
    pub modifier: String,
    pub arguments: Vec<Vec<&'a str>>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Pragma<'a> {
    /// All that follows `#pragma`, as the preprocessor printed it.
    pub text: String,
    pub name: String,
    pub clauses: Vec<Clause<'a>>,
    pub is_malformed: bool,
    /// Whether it gets a verdict, alone or as part of a stack.
    pub is_of_loop: bool,
}

impl<'a> Pragma<'a> {
    /// `None` for a pragma that is neither OpenMP's nor a scop's.
    pub fn read(text: &'a str, macros: &Macros<'a>) -> Option<Pragma<'a>> {
        let tokens: Vec<&str> = split(text).map(|(token, _)| token).collect();
        let mut pragma = Pragma { text: text.split_whitespace().collect::<Vec<_>>().join(" "), ..Pragma::default() };
        match tokens[..] {
            [name @ ("scop" | "endscop"), ..] => pragma.name = name.into(),
            ["omp", ref rest @ ..] => {
                let expanded = macros.expand(rest).filter(|tokens| tokens.len() <= MAX_TOKENS);
                let name = &rest[..rest.iter().take(8).take_while(|token| **token != "(").count()];
                pragma.is_malformed = pragma.parse(expanded.as_deref().unwrap_or(name)).is_none() || expanded.is_none();
            }
            _ => return None,
        }
        Some(pragma)
    }

    fn parse(&mut self, tokens: &[&'a str]) -> Option<()> {
        let later =
            tokens.get(1..)?.iter().take_while(|word| is_among(LATER_WORDS, word) && tokens[0] != "ordered").count();
        self.name = tokens[..=later].join(" ");
        // In `critical(name)` the directive is its own clause.
        let mut rest = &tokens[if tokens.get(later + 1) == Some(&"(") { later } else { later + 1 }..];
        while let [name, after @ ..] = rest {
            rest = after;
            let mut clause = Clause { name, modifier: String::new(), arguments: Vec::new() };
            if after.first() == Some(&"(") {
                rest = arguments(after)?.1;
                let mut list = &after[1..after.len() - rest.len() - 1];
                if let (false, [modifier, _, ..]) = (list.contains(&"?"), &split_at_top(list, ":")[..]) {
                    (clause.modifier, list) = (modifier.concat(), &list[modifier.len() + 1..]);
                }
                clause.arguments = split_at_top(list, ",").into_iter().map(<[_]>::to_vec).collect();
            }
            self.clauses.extend((*name != ",").then_some(clause));
        }
        Some(())
    }

    fn first_word(&self) -> &str {
        self.name.split(' ').next().unwrap_or_default()
    }

    pub fn is_standalone(&self) -> bool {
        let has = |name: &str| self.clauses.iter().any(|clause| clause.name == name);
        is_among(STANDALONE, self.first_word())
            || (self.name == "ordered" && (has("depend") || has("doacross")))
            || (self.first_word() == "target"
                && (has("update") || self.name.contains("enter") || self.name.contains("exit")))
    }

    /// Whether it gets a verdict, given what follows it. A name that OpenMP does not have may be a misspelt one.
    pub fn suits_loop(&self, is_above_for: bool, is_above_stack: bool) -> bool {
        match self.first_word() {
            _ if self.is_standalone() => false,
            _ if self.name.split(' ').any(|word| is_among(OF_LOOPS, word)) => true,
            "target" | "teams" => !self.name.contains("data") && (is_above_for || is_above_stack),
            "parallel" => is_above_for,
            word => !is_among(OF_BLOCKS, word),
        }
    }
}

impl<'a> Clause<'a> {
    /// The C expressions in each argument that the analysis reads: one, or for an array section
    /// `a[first : count]` the name and two for each dimension. Other clauses have none.
    pub fn expressions(&self) -> Vec<Vec<&[&'a str]>> {
        let is_read = is_among(
            "sizes permutation partial looprange collapse safelen private firstprivate lastprivate reduction",
            self.name,
        );
        let arguments = self.arguments.iter().filter(|argument| is_read && !argument.is_empty());
        let parts = arguments.map(|argument| match &argument[..] {
            [_, "[", ..] if self.name == "reduction" => section(argument),
            whole => vec![whole],
        });
        parts.collect()
    }
}

/// The name in `a[2][:n][1:]`, then each start and length: `2, 1, 0, n, 1, 0`. A length of 0 means all the rest.
fn section<'t, 'a>(tokens: &'t [&'a str]) -> Vec<&'t [&'a str]> {
    let (mut parts, mut rest) = (vec![&tokens[..1]], &tokens[1..]);
    while let Some((inside, after)) = arguments(rest) {
        let mut range = split_at_top(inside[0], ":");
        range.resize(2, &["1"]);
        parts.extend(range.into_iter().map(|part| if part.is_empty() { &["0"] } else { part }));
        rest = after;
    }
    parts
}
