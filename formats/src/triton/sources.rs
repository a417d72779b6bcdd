//! The kernel's Python source, which the IR names by the path that it had when it was compiled.

use super::Ir;
use crate::file;
use race::triton::Site;
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// The most calls of one name in a line that are looked at.
const MAX_CALLS: usize = 16;

pub struct Sources<'a> {
    ir: Ir<'a>,
    /// For each path in the IR: where the file is now, and its text if it is there.
    files: FxHashMap<Option<String>, (String, String)>,
}

impl<'a> Sources<'a> {
    pub fn new(ir: Ir<'a>) -> Sources<'a> {
        Sources { ir, files: FxHashMap::default() }
    }

    pub fn file(&mut self, site: &Site) -> &(String, String) {
        let Ir { path, text } = self.ir;
        self.files.entry(site.file.clone()).or_insert_with(|| {
            let Some(named) = site.file.as_deref().map(Path::new) else {
                return (path.display().to_string(), text.into());
            };
            let folder = path.parent().unwrap_or(Path::new(""));
            let places = [folder.join(named), named.into(), folder.join(named.file_name().unwrap_or_default())];
            let found: PathBuf = places.into_iter().find(|it| it.is_file()).unwrap_or(named.into());
            // The IR may name any file, and only Python's are shown.
            let is_source = found.is_file() && found.extension().is_some_and(|it| it == "py");
            let bytes = is_source.then(|| file::bytes(&mut std::fs::File::open(&found).ok()?).ok()).flatten();
            (found.display().to_string(), String::from_utf8_lossy(&bytes.unwrap_or_default()).into())
        })
    }

    pub fn name(&mut self, site: &Site) -> String {
        self.file(site).0.clone()
    }

    /// The bytes of the call of this name that is nearest to the site's column, or else of its line.
    pub fn span(&mut self, site: &Site, word: &str) -> Option<Range<usize>> {
        let text = &self.file(site).1;
        let line = text.lines().nth(site.line.checked_sub(1)?)?;
        let is_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.');
        let call = |(at, _): (usize, &str)| {
            let mut depth = 0;
            let length = line[at..].find(|c| {
                depth += i32::from(c == '(') - i32::from(c == ')');
                c == ')' && depth == 0
            });
            line[..at].trim_end_matches(is_name).len()..length.map_or(line.trim_end().len(), |length| at + length + 1)
        };
        let opening = format!("{word}(");
        let calls = line.match_indices(&opening).filter(|_| !word.is_empty()).take(MAX_CALLS).map(call);
        let around = calls.min_by_key(|span| (!span.contains(&site.column), span.start.abs_diff(site.column)));
        let Range { start, end } = around.unwrap_or(line.len() - line.trim_start().len()..line.trim_end().len());
        let offset = line.as_ptr().addr() - text.as_ptr().addr();
        (start < end).then_some(offset + start..offset + end)
    }
}
