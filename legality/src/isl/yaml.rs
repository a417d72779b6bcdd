//! The nodes of a schedule tree, from the YAML that isl prints in block or flow style.
//!
//! ```yaml
//! domain: "{ S[i] : 0 <= i < 8 }"
//! child:
//!   schedule: "[{ S[i] -> [(i)] }]"
//!   coincident: [ 1 ]
//! ```

use saphyr_parser::{Event, Parser, StrInput};

const MAX_DEPTH: usize = 120;

const KINDS: &str = "a tree may have domain, context, band, sequence, set, filter and mark nodes";

/// A node, with the line on which it starts.
#[derive(Default)]
pub(super) struct Node {
    pub line: usize,
    pub kind: Kind,
    pub permutable: bool,
    pub coincident: Vec<bool>,
    pub child: Option<Box<Node>>,
}

#[derive(Default)]
pub(super) enum Kind {
    Domain(String),
    Context(String),
    Band(String),
    Filter(String),
    Sequence(Vec<Node>),
    Set(Vec<Node>),
    /// A mark or a leaf, which orders nothing.
    #[default]
    Plain,
}

/// Whether the text starts with a key. A map starts with its parameters or a tuple.
pub(super) fn is_tree(text: &str) -> bool {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let start = lines.flat_map(str::chars).filter(|c| !c.is_whitespace() && !"-{\"'".contains(*c));
    let mut rest = start.enumerate().skip_while(|(_, c)| c.is_ascii_alphabetic());
    matches!(rest.next(), Some((1.., ':')))
}

pub(super) fn parse(text: &str) -> Result<Node, String> {
    let mut events = Events { parser: Parser::new_from_str(text), line: 1 };
    let root = events.next().and_then(|first| events.node(first, 0)).and_then(|root| match events.next()? {
        Event::StreamEnd => Ok(root),
        _ => Err("there is more than one tree".into()),
    });
    root.map_err(|cause| format!("line {}: {cause}", events.line))
}

struct Events<'a> {
    parser: Parser<'a, StrInput<'a>>,
    line: usize,
}

impl<'a> Events<'a> {
    fn next(&mut self) -> Result<Event<'a>, String> {
        loop {
            match self.parser.next() {
                None => return Err("the tree ends too early".into()),
                Some(Err(error)) => {
                    self.line = error.marker().line();
                    return Err(error.info().into());
                }
                Some(Ok((event, span))) => {
                    self.line = span.start.line();
                    match event {
                        Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd => {}
                        Event::Alias(_) => return Err("a tree has no aliases".into()),
                        event => return Ok(event),
                    }
                }
            }
        }
    }

    fn node(&mut self, first: Event, depth: usize) -> Result<Node, String> {
        if depth > MAX_DEPTH {
            return Err(format!("nodes are nested more than {MAX_DEPTH} deep, which is the limit"));
        }
        let (mut node, mut keys, mut kind) = (Node { line: self.line, ..Node::default() }, Vec::new(), None);
        match first {
            Event::MappingStart(..) => {}
            Event::Scalar(word, ..) if word == "leaf" => return Ok(node),
            _ => return Err("expected a node".into()),
        }
        loop {
            let key = match self.next()? {
                Event::MappingEnd => break,
                key => text(key)?,
            };
            if keys.contains(&key) {
                return Err(format!("`{key}` is given twice"));
            }
            let value = self.next()?;
            let mut children = |value| self.list(value, |events, first| events.node(first, depth + 1));
            let found = match key.as_str() {
                "domain" => Some(Kind::Domain(text(value)?)),
                "context" => Some(Kind::Context(text(value)?)),
                "schedule" => Some(Kind::Band(text(value)?)),
                "filter" => Some(Kind::Filter(text(value)?)),
                "sequence" => Some(Kind::Sequence(children(value)?)),
                "set" => Some(Kind::Set(children(value)?)),
                "mark" | "leaf" => text(value).map(|_| Some(Kind::Plain))?,
                "child" => {
                    node.child = Some(self.node(value, depth + 1)?.into());
                    None
                }
                "permutable" => {
                    node.permutable = flag(value)?;
                    None
                }
                "coincident" => {
                    node.coincident = self.list(value, |_, it| flag(it))?;
                    None
                }
                // These choose the form of generated code, and not its order.
                "options" => text(value).map(|_| None)?,
                "guard" | "extension" | "expansion" | "contraction" => {
                    return Err(format!("`{key}` nodes are not supported; {KINDS}"));
                }
                _ => return Err(format!("unknown key `{key}`; {KINDS}")),
            };
            if found.is_some() && std::mem::replace(&mut kind, found).is_some() {
                return Err(format!("the node with `{key}` is of two kinds"));
            }
            keys.push(key);
        }
        node.kind = kind.ok_or_else(|| format!("a node has no kind; {KINDS}"))?;
        let is_misplaced = |key: &&String| match key.as_str() {
            "permutable" | "coincident" | "options" => !matches!(node.kind, Kind::Band(_)),
            "child" => matches!(node.kind, Kind::Sequence(_) | Kind::Set(_)),
            _ => false,
        };
        match keys.iter().find(is_misplaced) {
            Some(key) => Err(format!("the node of line {} cannot have `{key}`", node.line)),
            None => Ok(node),
        }
    }

    fn list<T>(
        &mut self,
        first: Event,
        mut item: impl FnMut(&mut Self, Event) -> Result<T, String>,
    ) -> Result<Vec<T>, String> {
        let Event::SequenceStart(..) = first else { return Err("expected a list".into()) };
        let mut items = Vec::new();
        loop {
            match self.next()? {
                Event::SequenceEnd => return Ok(items),
                event => items.push(item(self, event)?),
            }
        }
    }
}

fn text(event: Event) -> Result<String, String> {
    if let Event::Scalar(text, ..) = event { Ok(text.into()) } else { Err("expected a text in quotes".into()) }
}

fn flag(event: Event) -> Result<bool, String> {
    match event {
        Event::Scalar(word, ..) if word == "0" || word == "1" => Ok(word == "1"),
        _ => Err("expected 0 or 1".into()),
    }
}
