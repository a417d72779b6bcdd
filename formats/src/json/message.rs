//! Errors in JSON, in the words of someone who writes JSON.

use super::pairs::Pairs;
use serde::de::IgnoredAny;
use serde_json::Error;
use serde_path_to_error::{Path, Segment};

/// How serde starts a message, and how we do.
const OPENINGS: [(&str, &str); 14] = [
    ("invalid type: sequence", "found a list"),
    ("invalid type: map", "found an object"),
    ("invalid type: floating point", "found the number"),
    ("invalid type: integer", "found the number"),
    ("invalid type: string", "found the string"),
    ("invalid type: boolean", "found"),
    ("invalid type:", "found"),
    ("invalid length", "found a list of length"),
    ("unknown variant", "unknown value"),
    ("missing field", "missing key"),
    ("duplicate field", "repeated key"),
    ("EOF while parsing", "the text ends in the middle of"),
    ("key must be a string", "expected a key in double quotes"),
    ("expected ident", "expected value"),
];

/// How serde ends a message, and how we do.
const ENDINGS: [(&str, &str); 7] = [
    ("expected a sequence", "expected a list"),
    ("expected a boolean", "expected true or false"),
    ("expected f64", "expected a number"),
    ("expected u64", "expected an integer"),
    ("expected usize", "expected an integer"),
    ("expected a tuple of size 2", "expected a pair"),
    ("expected value", "expected a JSON value"),
];

/// Each kind of problem: the key that marks it, its other keys, and who reads it.
const KINDS: [(&str, &str, &str); 4] = [
    ("Nest", "Schedule Schedules", "a loop nest, which `omega-cli check` and `omega-cli deps` read"),
    ("Program", "Schedule Schedules", "a program, which `omega-cli check` and `omega-cli deps` read"),
    ("Vars", "Eq Ge Constraints Minimize Maximize", "an integer system, which `omega-cli solve` reads"),
    ("Grid", "Params Assume Lanes Loops Let Tensors Ops Fences", "a kernel launch, which `omega-cli race` reads"),
];

/// The place and the cause of `error`. There is no `path` when a whole value was read and more text follows.
pub fn explain(text: &str, error: &Error, path: Option<&Path>) -> String {
    let (line, column) = (error.line(), error.column());
    let message = error.to_string();
    let cause = message.trim_end_matches(&format!(" at line {line} column {column}"));
    // A line of a batch has its number already.
    let line = if text.contains('\n') { format!("line {line}, ") } else { String::new() };
    let place = format!("({line}column {})", column.max(1));
    let Some(path) = path else {
        return format!("more text follows the JSON value {place}; for one problem a line, use --batch");
    };
    let mut keys: Vec<_> = path.iter().filter(|segment| !matches!(segment, Segment::Unknown)).collect();
    if cause.starts_with("unknown key")
        && let Some(Segment::Map { key }) = keys.pop()
        && keys.is_empty()
        && let Some(kind) = other_kind(text, key)
    {
        return format!("unknown key `{key}`: this is {kind}");
    }
    let step = |segment: &Segment| match segment {
        Segment::Seq { .. } => segment.to_string(),
        _ => format!(".{segment}"),
    };
    let (path, cause) = (keys.into_iter().map(step).collect::<String>(), shorten(&reword(cause)));
    match path.trim_start_matches('.') {
        "" => format!("{cause} {place}"),
        path => format!("{}: {cause} {place}", shorten(path)),
    }
}

/// The kind of problem that `text` is, if the unknown `key` belongs to that kind.
fn other_kind(text: &str, key: &str) -> Option<&'static str> {
    let Pairs(present) = serde_json::from_str::<Pairs<IgnoredAny>>(text).ok()?;
    let (_, _, kind) = KINDS.into_iter().find(|(mark, others, _)| {
        present.iter().any(|(name, _)| name.eq_ignore_ascii_case(mark))
            && others.split(' ').chain([*mark]).any(|name| name.eq_ignore_ascii_case(key))
    })?;
    Some(kind)
}

fn reword(cause: &str) -> String {
    let opened = OPENINGS.iter().find_map(|(old, new)| Some(format!("{new}{}", cause.strip_prefix(old)?)));
    let cause = opened.as_deref().unwrap_or(cause);
    let ended = ENDINGS.iter().find_map(|(old, new)| Some(format!("{}{new}", cause.strip_suffix(old)?)));
    ended.unwrap_or_else(|| cause.into())
}

/// Leaves out the middle of a long quotation from the input.
fn shorten(text: &str) -> String {
    const KEPT: usize = 150;
    match (text.char_indices().nth(KEPT), text.char_indices().nth_back(KEPT)) {
        (Some((from, _)), Some((to, _))) if from < to => format!("{}…{}", &text[..from], &text[to..]),
        _ => text.into(),
    }
}
