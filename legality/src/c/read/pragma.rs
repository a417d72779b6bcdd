//! The text of a pragma: its name and its clauses.
//!
//! `omp parallel for private(j) reduction(+ : s)` is named `parallel for` and has two clauses. Their
//! arguments stay tokens here; the C parser reads them where the pragma stands, so names get their meaning there.

use super::macros::{Macros, arguments, split_at_top};
use crate::c::is_among;

/// Words that can follow the first in a directive's name.
const LATER_WORDS: &str =
    "for simd parallel loop teams distribute taskloop master masked sections workshare data enter exit point";

/// Directives that belong to a loop, by the last word of their name, leaving out `simd`.
const OF_LOOPS: &str = "for simd loop distribute taskloop tile stripe interchange reverse unroll fuse split";

/// Directives that govern no statement, by the first word of their name.
const STANDALONE: &str = "scop endscop barrier flush taskwait taskyield cancel cancellation depobj scan interop";

/// Directives that are no construct, since they run nothing. What they declare matters only to calls, to
/// constructs that are not modelled, or to the variables that [`Tokens::special`](super::tokens::Tokens) lists.
const DECLARATIVE: &str = "threadprivate groupprivate declare declare_target declare_simd declare_variant \
    declare_reduction declare_mapper declare_induction begin end requires error nothing allocate assumes";

/// Clauses whose arguments are C expressions that the analysis reads.
const WITH_EXPRESSIONS: &str = "sizes permutation partial looprange collapse safelen private firstprivate lastprivate \
    reduction if num_threads schedule map num_teams thread_limit device dist_schedule grainsize num_tasks priority \
    linear ordered holds copyin copyprivate";

/// Directives that govern a statement, which need not be a loop.
const OF_BLOCKS: &str = "parallel critical atomic ordered single master masked sections section task taskgroup target teams scope assume dispatch";

/// Directives that every preprocessor knows, and whose macros it has therefore expanded.
const ALWAYS_EXPANDED: &str = "parallel for simd sections single critical atomic ordered";

/// A directive with its macros expanded once. After `#define W (W / 2)`, a `W` may be the macro or what it left.
fn expand<'a>(tokens: &[&'a str], macros: &Macros<'a>) -> Option<Vec<&'a str>> {
    let once = macros.expand(tokens)?;
    if once == tokens || macros.expand(&once)? == once {
        return Some(once);
    }
    is_among(ALWAYS_EXPANDED, tokens.first()?).then(|| tokens.to_vec())
}

#[derive(Clone, Debug)]
pub struct Clause<'a> {
    pub name: &'a str,
    /// What comes before a `:`, as the operator in `reduction(+ : s)`. It is `step` where `linear` has one, which is
    /// then the last argument.
    pub modifier: String,
    pub arguments: Vec<Vec<&'a str>>,
}

#[derive(Clone, Debug, Default)]
pub struct Pragma<'a> {
    /// The whole directive, as the preprocessor printed it.
    pub text: String,
    pub name: String,
    pub clauses: Vec<Clause<'a>>,
    pub is_malformed: bool,
    /// Whether it belongs to a loop, alone or as part of a stack.
    pub is_of_loop: bool,
}

impl<'a> Pragma<'a> {
    /// The most tokens in a directive, which bounds how deep the parser goes in its clauses.
    pub const MAX_TOKENS: usize = 2000;

    /// `None` for a pragma that is neither OpenMP's nor a scop's.
    pub fn read(text: &str, tokens: &[&'a str], macros: &Macros<'a>) -> Option<Pragma<'a>> {
        let text = ["#pragma"].into_iter().chain(text.split_whitespace()).collect::<Vec<_>>().join(" ");
        let mut pragma = Pragma { text, ..Pragma::default() };
        match *tokens {
            [name @ ("scop" | "endscop"), ..] => (pragma.text, pragma.name) = (format!("#pragma {name}"), name.into()),
            ["omp", ref rest @ ..] => {
                let expanded = expand(rest, macros).filter(|tokens| tokens.len() <= Pragma::MAX_TOKENS);
                let name = &rest[..rest.iter().take(8).take_while(|token| **token != "(").count()];
                pragma.is_malformed = pragma.parse(expanded.as_deref().unwrap_or(name)).is_none() || expanded.is_none();
            }
            // An extension, or `omp` beside a letter that one compiler takes for a space and another does not.
            [first, ..]
                if first == "ompx" || (first.contains("omp") && (!first.is_ascii() || first.contains('\\'))) =>
            {
                pragma.is_malformed = true;
            }
            [first, "omp", ..] if !first.is_ascii() || first.contains('\\') => pragma.is_malformed = true,
            _ => return None,
        }
        Some(pragma)
    }

    /// The directive in `[[omp::directive(…)]]`, whose macros have been expanded.
    pub fn of_attribute(tokens: &[&'a str], is_malformed: bool) -> Pragma<'a> {
        let mut pragma = Pragma { text: format!("[[omp::directive({})]]", tokens.join(" ")), ..Pragma::default() };
        pragma.is_malformed = is_malformed || pragma.parse(tokens).is_none();
        pragma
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
                let mut step = None;
                match split_at_top(list, ":")[..] {
                    [names, ["step", "(", amount @ .., ")"] | amount] if *name == "linear" => {
                        (clause.modifier, list, step) = ("step".into(), names, Some(amount));
                    }
                    [modifier, _, ..] if !modifier.contains(&"?") => {
                        (clause.modifier, list) = (modifier.concat(), &list[modifier.len() + 1..]);
                    }
                    _ => {}
                }
                clause.arguments = split_at_top(list, ",").into_iter().chain(step).map(<[_]>::to_vec).collect();
            }
            self.clauses.extend((*name != ",").then_some(clause));
        }
        Some(())
    }

    fn first_word(&self) -> &str {
        self.name.split(' ').next().unwrap_or_default()
    }

    pub fn is_declarative(&self) -> bool {
        let has = |name: &str| self.clauses.iter().any(|clause| clause.name == name);
        // These two do run: the first chooses a directive, and the second may end the program.
        let runs = has("metadirective") || (self.name == "error" && has("at"));
        is_among(DECLARATIVE, self.first_word()) && !runs && !self.is_malformed
    }

    pub fn is_scop(&self) -> bool {
        !self.text.contains("omp") && matches!(&self.name[..], "scop" | "endscop")
    }

    pub fn is_standalone(&self) -> bool {
        let has = |name: &str| self.clauses.iter().any(|clause| clause.name == name);
        is_among(STANDALONE, self.first_word())
            || is_among(DECLARATIVE, self.first_word())
            || (self.name == "ordered" && (has("depend") || has("doacross")))
            || (self.first_word() == "target"
                && (has("update") || self.name.contains("enter") || self.name.contains("exit")))
    }

    /// Whether it belongs to a loop, given what follows it. A name that OpenMP does not have may be a misspelt one.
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
    /// For each argument that the analysis reads, its C expressions: one, or for an array section
    /// `a[first : count]` the name and two for each dimension. A count that is left out has no tokens.
    pub fn expressions(&self) -> Vec<Vec<&[&'a str]>> {
        let is_read = is_among(WITH_EXPRESSIONS, self.name) || self.modifier == "sink";
        let arguments = self.arguments.iter().filter(|_| is_read).skip(usize::from(self.name.ends_with("schedule")));
        let parts = arguments.map(|argument| match argument.iter().position(|token| *token == "[") {
            Some(open) if matches!(self.name, "reduction" | "map") => section(argument, open),
            _ => vec![&argument[..]],
        });
        parts.collect()
    }
}

/// The name in `a[2][:n][1:]`, then each start and length: `2, 1, 0, n, 1` and nothing.
fn section<'t, 'a>(tokens: &'t [&'a str], open: usize) -> Vec<&'t [&'a str]> {
    let (mut parts, mut rest) = (vec![&tokens[..open]], &tokens[open..]);
    while let (Some((inside, after)), "[") = (arguments(rest), rest.first().copied().unwrap_or_default()) {
        match (&inside[..], &split_at_top(inside[0], ":")[..]) {
            ([_], [index]) => parts.extend([*index, &["1"]]),
            ([_], [start, length]) => parts.extend([if start.is_empty() { &["0"] } else { *start }, *length]),
            _ => break,
        }
        rest = after;
    }
    // Anything else stands as a number, which is refused as no place.
    if rest.is_empty() { parts } else { vec![&["0"]] }
}
