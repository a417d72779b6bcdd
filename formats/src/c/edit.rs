//! Applies a fix to a directive as the user wrote it.
//!
//! To move `t` into `firstprivate(t)`, `#pragma omp for private(j, t) // hot` becomes
//! `#pragma omp for private(j) firstprivate(t) // hot`. Where a macro hides what must change, there is no edit.

use legality::c::Fix;
use std::ops::Range;

const SHARING: [&str; 5] = ["private", "firstprivate", "lastprivate", "shared", "reduction"];
/// Each new clause, and one that it makes way for. A `simdlen` may not be more than the `safelen`.
const REPLACED: [(&str, &str); 4] =
    [("safelen", "safelen"), ("safelen", "simdlen"), ("sizes", "sizes"), ("permutation", "permutation")];

/// Each clause of this name: where it stands with the space before it, and where its arguments do.
fn clauses(text: &str, name: &str) -> Vec<[Range<usize>; 2]> {
    let clause = |(at, _): (usize, &str)| {
        let open = text.len() - text[at + name.len()..].trim_start().strip_prefix('(')?.len();
        let mut depth = 1;
        let close = open
            + text[open..].find(|c| {
                depth += i32::from(c == '(') - i32::from(c == ')');
                depth == 0
            })?;
        // One comma beside it goes too.
        let comma = text[close + 1..].trim_start_matches([' ', '\t']).strip_prefix(',');
        let start = text[..at].trim_end_matches(if comma.is_some() { &[][..] } else { &[' ', '\t', ','] }).len();
        let end = comma.map_or(close + 1, |rest| text.len() - rest.trim_start_matches(' ').len());
        (!text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_')).then_some([start..end, open..close])
    };
    text.match_indices(name).filter_map(clause).collect()
}

/// Takes a variable out of the lists that have it. Tells whether any did.
fn unlist(text: &mut String, variable: &str) -> bool {
    let before = text.len();
    for name in SHARING {
        for [whole, inside] in clauses(text, name).into_iter().rev() {
            let list = inside.start + text[inside.clone()].find(':').map_or(0, |at| at + 1)..inside.end;
            let is_other = |item: &&str| item.split('[').next().unwrap_or_default().trim_matches(is_space) != variable;
            match text[list.clone()].split(',').filter(is_other).collect::<Vec<_>>().join(",") {
                kept if kept.len() == list.len() => {}
                kept if kept.is_empty() => text.replace_range(whole, ""),
                kept => text.replace_range(list, kept.trim_start_matches(' ')),
            }
        }
    }
    text.len() < before
}

fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\\'
}

/// The lines of a directive with a fix made.
pub fn edited(lines: &str, fix: &Fix) -> Option<String> {
    let end = ["//", "/*"].iter().filter_map(|start| lines.find(start)).min().unwrap_or(lines.len());
    let (code, comment) = lines.split_at(lines[..end].trim_end_matches([' ', '\t']).len());
    let is_plain = code.trim_start().strip_prefix('#')?.trim_start().starts_with("pragma") && !comment.contains('\n');
    let mut code = Some(code.to_owned())
        .filter(|_| is_plain && comment.split_once("*/").is_none_or(|it| it.1.trim().is_empty()))?;
    for (_, name) in REPLACED.into_iter().filter(|(new, _)| fix.clauses.starts_with(new)) {
        if !clauses(&fix.directive.text, name).is_empty() {
            let [whole, _] = clauses(&code, name).pop()?;
            code.replace_range(whole, "");
        }
    }
    fix.moved.iter().all(|variable| unlist(&mut code, variable)).then(|| format!("{code} {}{comment}", fix.clauses))
}
