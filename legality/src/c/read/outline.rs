//! Cuts a file into its top-level declarations without parsing them, so that each can fail alone.
//!
//! For a function that uses `size_t` and `N`, only `typedef unsigned long size_t;`, `enum { N = 8 };` and the
//! function go to the parser, one at a time. `immintrin.h` is never parsed.

use super::tokens::{Tokens, is_identifier};
use crate::c::ir::Span;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

#[rustfmt::skip]
const KEYWORDS: [&str; 23] = [
    "void", "char", "short", "int", "long", "float", "double", "signed", "unsigned", "const", "volatile", "static",
    "extern", "typedef", "struct", "union", "enum", "inline", "sizeof", "__asm__", "asm", "typeof", "__typeof__",
];

#[derive(Debug)]
pub struct Item {
    pub span: Span,
    pub is_function: bool,
}

#[derive(Debug, Default)]
pub struct Outline<'a> {
    pub items: Vec<Item>,
    /// The items that seem to declare each name.
    declarers: FxHashMap<&'a str, Vec<usize>>,
    /// The first item that makes each name a type. The tags and enumerators in a `typedef` are none.
    typedefs: FxHashMap<&'a str, usize>,
}

/// The last token of an attribute that starts here, if one does.
pub fn attribute_end(tokens: &Tokens, at: usize) -> Option<usize> {
    match (tokens.text(at), tokens.text(at + 1)) {
        ("__attribute__" | "__attribute" | "__declspec" | "_Alignas", "(") => Some(tokens.closing(at + 1)),
        ("[", "[") => Some(tokens.closing(at)),
        ("__extension__", _) => Some(at),
        _ => None,
    }
}

impl<'a> Outline<'a> {
    pub fn new(tokens: &Tokens<'a>) -> Outline<'a> {
        let (mut outline, mut at) = (Outline::default(), 0);
        while at < tokens.list.len() {
            at = if tokens.text(at) == "#" { at } else { outline.read_item(tokens, at) } + 1;
        }
        outline
    }

    /// Reads the item that starts here, and returns its last token.
    fn read_item(&mut self, tokens: &Tokens<'a>, first: usize) -> usize {
        let mut item = Item { span: Span::at(first), is_function: false };
        let (mut is_typedef, mut declarators) = (false, Vec::new());
        let (mut at, mut before, mut is_initialiser) = (first, ["", ""], false);
        while at < tokens.list.len() && tokens.text(at) != ";" {
            let (token, next) = (tokens.text(at), tokens.text(at + 1));
            if let Some(end) = attribute_end(tokens, at) {
                at = end + 1;
                continue;
            }
            match token {
                "typedef" => is_typedef = true,
                "=" | "," => is_initialiser = token == "=",
                "{" if before.iter().any(|word| matches!(*word, "enum" | "struct" | "union")) && before[1] != ")" => {
                    self.declare_members(tokens, at, before);
                    at = tokens.closing(at);
                }
                // After K&R parameter declarations, a function's body starts an item of its own.
                "{" if !is_initialiser && matches!(before[1], ")" | "") => {
                    (item.is_function, at) = (true, tokens.closing(at));
                    break;
                }
                "(" if !is_initialiser && (next == "*" || KEYWORDS[..9].contains(&before[1])) => {}
                "(" | "[" | "{" => at = tokens.closing(at),
                _ if is_initialiser
                    || !is_identifier(token)
                    || (is_identifier(next) && !next.starts_with("__a"))
                    || next == "*" => {}
                _ if matches!(before[1], "struct" | "union" | "enum") || KEYWORDS.contains(&token) => {}
                _ => declarators.push(token),
            }
            (before, at) = ([before[1], tokens.text(at)], at + 1);
        }
        for name in declarators {
            self.declare(name);
            if is_typedef {
                self.typedefs.entry(name).or_insert(self.items.len());
            }
        }
        item.span.last = at.min(tokens.list.len() - 1);
        if item.is_function && tokens.text(first) == "{" {
            let is_header = |item: &Item| {
                (item.span.first..item.span.last).any(|at| tokens.text(at) == ")" && is_identifier(tokens.text(at + 1)))
            };
            if let Some(header) = self
                .items
                .iter()
                .rposition(|item| item.is_function || is_header(item))
                .filter(|at| !self.items[*at].is_function)
            {
                item.span.first = self.items[header].span.first;
                let name = (item.span.first..first).find(|at| tokens.text(at + 1) == "(");
                if let Some(name) = name {
                    self.declare(tokens.text(name));
                }
                for part in &mut self.items[header..] {
                    part.span = Span::at(usize::MAX - 1);
                }
            }
        }
        self.items.push(item);
        at
    }

    /// Declares the tags and enumerators in a type's braces, at any depth, since all are in the file's scope.
    fn declare_members(&mut self, tokens: &Tokens<'a>, open: usize, before: [&'a str; 2]) {
        let mut is_enum = before.contains(&"enum");
        if !KEYWORDS.contains(&before[1]) {
            self.declare(before[1]);
        }
        for at in open + 1..tokens.closing(open) {
            let token = tokens.text(at);
            is_enum = token == "enum" || (is_enum && token != ";");
            let is_enumerator = is_enum && matches!(tokens.text(at - 1), "{" | ",");
            if is_identifier(token) && !KEYWORDS.contains(&token) && (is_enumerator || tokens.text(at + 1) == "{") {
                self.declare(token);
            }
        }
    }

    fn declare(&mut self, name: &'a str) {
        self.declarers.entry(name).or_default().push(self.items.len());
    }

    /// The items to read, in order: the functions that hold a pragma, the user's other functions in the same files
    /// or that these name, and the declarations that any of them or the extra names need.
    pub fn needs(&self, extra: &[&'a str], tokens: &Tokens<'a>) -> BTreeSet<usize> {
        let has_pragma = |item: &Item| {
            let first = tokens.pragmas.partition_point(|(at, _)| *at < item.span.first);
            tokens.pragmas.get(first).is_some_and(|(at, _)| item.span.holds(*at))
        };
        let functions = || self.items.iter().enumerate().filter(|(_, item)| item.is_function);
        let file = |item: &Item| tokens.location(item.span.last).file;
        let mut files: FxHashSet<String> = functions().filter(|it| has_pragma(it.1)).map(|it| file(it.1)).collect();
        if !files.is_empty() {
            files.insert(tokens.main_file().into());
        }
        let is_own = |item: &Item| !tokens.is_in_system_header(item.span.last);
        let roots = functions().filter(|(_, item)| has_pragma(item) || (is_own(item) && files.contains(&file(item))));
        let mut needed: BTreeSet<usize> = roots.map(|(at, _)| at).collect();
        let mut pending: Vec<&str> = needed.iter().flat_map(|at| self.words(*at, tokens)).collect();
        pending.extend(extra);
        let mut seen = FxHashSet::default();
        while let Some(name) = pending.pop() {
            for at in self.declarers.get(name).filter(|_| seen.insert(name)).into_iter().flatten() {
                let item = &self.items[*at];
                if (!item.is_function || is_own(item)) && needed.insert(*at) {
                    pending.extend(self.words(*at, tokens));
                }
            }
        }
        needed
    }

    /// Whether an item that ends before a token declares a name.
    pub fn declares_before(&self, name: &str, token: usize) -> bool {
        self.declarers.get(name).into_iter().flatten().any(|at| self.items[*at].span.last < token)
    }

    /// Whether the user's own code defines a function of this name.
    pub fn defines(&self, name: &str, tokens: &Tokens) -> bool {
        let mut items = self.declarers.get(name).into_iter().flatten().map(|at| &self.items[*at]);
        let is_name = |at: usize| tokens.text(at) == name && tokens.text(at + 1) == "(";
        let names =
            |item: &Item| (item.span.first..item.span.last).take_while(|at| tokens.text(*at) != "{").any(is_name);
        items.any(|item| item.is_function && !tokens.is_in_system_header(item.span.last) && names(item))
    }

    fn words<'t>(&self, item: usize, tokens: &'t Tokens<'a>) -> impl Iterator<Item = &'a str> + 't {
        let Span { first, last } = self.items[item].span;
        let in_pragma = |at| {
            tokens
                .pragma(at)
                .into_iter()
                .flat_map(|pragma| &pragma.clauses)
                .flat_map(|clause| clause.arguments.concat())
        };
        (first..=last).flat_map(move |at| in_pragma(at).chain([tokens.text(at)])).filter(|word| is_identifier(word))
    }

    /// The names in an item that an earlier `typedef` declares.
    pub fn types(&self, item: usize, tokens: &Tokens<'a>) -> BTreeSet<&'a str> {
        let is_type = |name: &&str| self.typedefs.get(name).is_some_and(|first| *first < item);
        self.words(item, tokens).filter(is_type).collect()
    }
}
