//! The user's own lines, and where in them an excerpt of the preprocessed text came from.

use crate::file;
use crate::report::escaped;
use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Snippet, Title};
use legality::c::{Excerpt, Location};
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};
use std::{fs::File, ops::Range, ops::RangeInclusive};

/// Labels further apart are shown apart, since the renderer works through all the lines that it is given.
const NEAR_LINES: usize = 100;

/// Labels that lie close together, with their bytes in the file.
struct Passage<'a> {
    name: String,
    location: &'a Location,
    labels: Vec<(Range<usize>, AnnotationKind, String)>,
}

/// The files that findings point into, as they were before preprocessing.
pub struct Sources {
    /// The main file as the user named it, and as the preprocessor was told.
    main: (String, PathBuf),
    directory: Option<PathBuf>,
    texts: FxHashMap<String, Text>,
}

/// A file's text, and where each line starts.
pub struct Text {
    whole: String,
    starts: Vec<usize>,
}

impl Text {
    fn new(whole: String) -> Text {
        let starts = [0].into_iter().chain(whole.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Text { whole, starts }
    }

    /// Some lines as they are, without the last one's line break.
    pub fn lines(&self, numbers: &RangeInclusive<usize>) -> Option<&str> {
        let end = self.starts.get(*numbers.end()).copied().unwrap_or(self.whole.len());
        Some(self.whole.get(*self.starts.get(numbers.start().checked_sub(1)?)?..end)?.trim_end_matches(['\r', '\n']))
    }

    /// The line of this number, from 1, without white space around it.
    pub fn line(&self, number: usize) -> Option<&str> {
        self.whole[*self.starts.get(number.checked_sub(1)?)?..].lines().next().map(str::trim)
    }

    fn snippet(&self, Passage { name, labels, .. }: Passage) -> Snippet<'static, Annotation<'static>> {
        let numbers = labels.iter().map(|(span, ..)| self.starts.partition_point(|start| *start <= span.start));
        let (first, last) = (numbers.clone().min().unwrap_or(1), numbers.max().unwrap_or(1));
        let (start, end) = (self.starts[first - 1], self.starts.get(last).copied().unwrap_or(self.whole.len()));
        let annotations = labels.into_iter().map(|(span, kind, label)| {
            kind.span(span.start - start..span.end - start).label((!label.is_empty()).then_some(label))
        });
        Snippet::source(self.whole[start..end].to_owned())
            .line_start(first)
            .path(escaped(&name))
            .annotations(annotations)
    }
}

impl Sources {
    pub fn new(shown: String, given: &Path, text: String, directory: Option<PathBuf>) -> Sources {
        Sources {
            texts: FxHashMap::from_iter([(shown.clone(), Text::new(text))]),
            main: (shown, given.into()),
            directory,
        }
    }

    pub fn is_main(&self, location: &Location) -> bool {
        Path::new(".").join(&location.file) == Path::new(".").join(&self.main.1)
    }

    pub fn name(&self, location: &Location) -> String {
        if self.is_main(location) {
            return self.main.0.clone();
        }
        // A header is named from where the user stands, as the main file is, so that a code review tool can find it.
        let path = self.directory.clone().unwrap_or_default().join(&location.file);
        let near =
            || Some(path.canonicalize().ok()?.strip_prefix(Path::new(".").canonicalize().ok()?).ok()?.to_owned());
        let near = (path.is_absolute() && Path::new(&self.main.0).is_relative()).then(near).flatten();
        near.unwrap_or(path).display().to_string()
    }

    pub fn text(&mut self, location: &Location) -> &Text {
        let read = |name: &String| {
            let header = Path::new(name).is_file().then(|| file::bytes(&mut File::open(name).ok()?).ok()).flatten();
            Text::new(String::from_utf8_lossy(&header.unwrap_or_default()).into())
        };
        self.texts.entry(self.name(location)).or_insert_with_key(read)
    }

    /// Where a directive starts. Some preprocessors name the last of its continued lines.
    pub fn directive_line(&mut self, location: &Location) -> usize {
        let text = self.text(location);
        let before = (1..location.line).rev().map_while(|number| text.line(number));
        let continued = before.take_while(|line| line.ends_with('\\'));
        // A `_Pragma` may follow a continued line of ordinary code, and is then where it is said to be.
        match continued.enumerate().last() {
            Some((back, first)) if first.starts_with('#') => location.line - back - 1,
            _ => location.line,
        }
    }

    /// The lines of a directive, with all that continue it.
    pub fn directive_lines(&mut self, location: &Location) -> RangeInclusive<usize> {
        let (first, text) = (self.directive_line(location), self.text(location));
        first..=first + (first..).take_while(|number| text.line(*number).is_some_and(|it| it.ends_with('\\'))).count()
    }

    /// The bytes of a file that an excerpt came from: its text if that is there, else its first name with
    /// any subscripts, else the whole line. Of equal texts, a write is the first and a read the last.
    fn span(&mut self, Excerpt { location, text, .. }: &Excerpt, is_write: bool) -> Option<Range<usize>> {
        let number = if text.starts_with('#') { self.directive_line(location) } else { location.line };
        let file = self.text(location);
        let line = file.line(number)?;
        let offset = line.as_ptr().addr() - file.whole.as_ptr().addr();
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let name = &text[..text.find(|c| !is_word(c)).unwrap_or(text.len())];
        let starts = line.match_indices(name).map(|(at, _)| at).filter(|at| {
            !name.is_empty() && !line[..*at].ends_with(is_word) && !line[at + name.len()..].starts_with(is_word)
        });
        let mut uses: Vec<Range<usize>> =
            starts.map(|at| at..at + name.len() + brackets(&line[at + name.len()..])).collect();
        if !is_write {
            uses.reverse();
        }
        let exact = uses.iter().find(|range| {
            line[(*range).clone()]
                .split_whitespace()
                .flat_map(str::chars)
                .eq(text.split_whitespace().flat_map(str::chars))
        });
        let plain = line.find(text.as_str()).filter(|_| uses.is_empty()).map(|at| at..at + text.len());
        let found = exact.or(uses.first()).cloned().or(plain).unwrap_or(0..line.len());
        Some(offset + found.start..offset + found.end)
    }

    /// A group with a title, and a snippet of each file that the labels are in.
    pub fn show(
        &mut self,
        title: Title<'static>,
        labels: Vec<(&Excerpt, bool, AnnotationKind, String)>,
    ) -> Group<'static> {
        let (mut passages, mut unplaced) = (Vec::<Passage>::new(), Vec::new());
        for (excerpt, is_write, kind, label) in labels {
            let (name, line) = (self.name(&excerpt.location), excerpt.location.line);
            let Some(span) = self.span(excerpt, is_write) else {
                unplaced.push(format!("{name}:{line}: `{}` {label}", excerpt.text));
                continue;
            };
            match passages.iter_mut().find(|it| it.name == name && it.location.line.abs_diff(line) <= NEAR_LINES) {
                Some(passage) => passage.labels.push((span, kind, label)),
                None => passages.push(Passage { name, location: &excerpt.location, labels: vec![(span, kind, label)] }),
            }
        }
        let group =
            Group::with_title(title).elements(passages.into_iter().map(|it| self.text(it.location).snippet(it)));
        group.elements(unplaced.into_iter().map(|text| Level::NOTE.message(escaped(&text))))
    }
}

/// The length of the subscripts, or the arguments, at the start of a text.
fn brackets(text: &str) -> usize {
    let (mut depth, mut end) = (0, 0);
    for (at, c) in text.char_indices() {
        match c {
            '[' | '(' => depth += 1,
            ']' | ')' if depth > 0 => (depth, end) = (depth - 1, at + 1),
            _ if depth == 0 && !c.is_whitespace() => break,
            _ => {}
        }
    }
    if depth == 0 { end } else { text.len() }
}
