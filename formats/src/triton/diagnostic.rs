//! Races as a compiler would show them, on the kernel's own lines.

use super::Checked;
use crate::options::Options;
use crate::report::escaped;
use crate::result::races::reason;
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet, Title};
use race::Verdict;
use race::triton::{Site, Story};
use std::ops::Range;

/// The most races, and the most obstacles, that are shown.
const MAX_SHOWN: usize = 100;

/// A site, the call to underline there, and what to say of it.
type Label<'l> = (&'l Site, &'l str, String);

impl Checked<'_> {
    pub(super) fn diagnostics(&mut self, options: &Options) -> String {
        let (mut groups, name) = (Vec::new(), self.reading.name().to_owned());
        for story in Vec::from_iter(self.found.races.iter().take(MAX_SHOWN).map(|race| self.reading.story(race))) {
            let Story { title, sites, words, deeds, when, doubt, help, .. } = story;
            let id = if doubt.is_none() { "race" } else { "possible-race" };
            let labels = sites.iter().zip(words).zip(deeds).map(|((site, word), deed)| (site, word, deed));
            let when = when.map_or(String::new(), |when| format!("when {when}, ")) + "nothing orders these two";
            let notes = [when].into_iter().chain(doubt.map(|doubt| format!("it is only possible: {doubt}")));
            let group = self.show(Level::ERROR.primary_title(title).id(id), labels.collect());
            groups.push(
                group
                    .elements(notes.map(|note| Level::NOTE.message(escaped(&note))))
                    .element(Level::HELP.message(escaped(&help))),
            );
        }
        let obstacles = Vec::from_iter(self.reading.obstacles().take(MAX_SHOWN).cloned());
        if !obstacles.is_empty() {
            let labels = obstacles.iter().map(|it| (&it.site, "", it.cause.clone()));
            groups.push(self.show(
                Level::WARNING.primary_title(format!("undecided: `{name}` may or may not race")),
                labels.collect(),
            ));
        }
        let renderer = if options.colour { Renderer::styled() } else { Renderer::plain() };
        let text = String::from_iter(groups.into_iter().map(|group| renderer.render(&[group]) + "\n\n"));
        let verdict = match &self.found.verdict {
            Verdict::RaceFree if self.reading.condition().is_some() => {
                Some(format!("{name}: race-free, unless an offset wraps around"))
            }
            Verdict::RaceFree => Some(format!("{name}: race-free")),
            Verdict::Unknown(doubt) if obstacles.is_empty() => {
                Some(format!("{name}: undecided: {}", reason(doubt, options)))
            }
            _ => None,
        };
        let open = self
            .found
            .undecided
            .iter()
            // Once a limit is reached, all further pairs are open for that same reason.
            .filter(|(_, doubt)| {
                !matches!(doubt, race::Doubt::Stop(omega::Stop::Time | omega::Stop::Steps | omega::Stop::Cancelled))
                    || !self.found.races.is_empty()
            })
            .map(|([a, b], doubt)| format!("`{a}` and `{b}` are undecided: {}", reason(doubt, options)));
        let limits = self
            .found
            .limits
            .iter()
            .filter(|_| self.found.verdict == Verdict::RaceFree)
            .map(|it| format!("this covers only {it}"));
        let hidden = self.found.races.len().max(self.reading.obstacles().count()).saturating_sub(MAX_SHOWN);
        let hidden = (hidden > 0).then(|| format!("{hidden} more are not shown; --format json lists all"));
        let notes =
            hidden.into_iter().chain(open).chain(limits).chain(self.notes()).map(|note| format!("note: {note}"));
        let lines = verdict.into_iter().chain(notes).chain(self.stats.map(|stats| stats.to_string()));
        lines.fold(text, |text, line| text + &escaped(&line) + "\n")
    }

    /// A label whose line cannot be shown becomes a note.
    fn show(&mut self, title: Title<'static>, labels: Vec<Label>) -> Group<'static> {
        let mut group = Group::with_title(title);
        for labels in labels.chunk_by(|a, b| a.0.file == b.0.file) {
            let (name, mut marks, mut notes) = (self.sources.name(labels[0].0), Vec::new(), Vec::new());
            for (site, word, label) in labels {
                match self.sources.span(site, word) {
                    Some(span) => marks.push((site.line, span, escaped(label))),
                    None => notes.push(Level::NOTE.message(escaped(&format!("{name}:{}: {label}", site.line)))),
                }
            }
            // The renderer goes through all the text that it is given, so it gets only the lines from the first mark to the last.
            let (text, last) = (&self.sources.file(labels[0].0).1, marks.iter().map(|it| it.1.end).max().unwrap_or(0));
            let snippet = marks.iter().map(|it| (it.0, it.1.start)).min().map(|(line, first)| {
                let start = text[..first].rfind('\n').map_or(0, |at| at + 1);
                let end = text[last..].find('\n').map_or(text.len(), |at| last + at + 1);
                let mark = |(_, span, label): (_, Range<usize>, String)| {
                    AnnotationKind::Primary.span(span.start - start..span.end - start).label(label)
                };
                let snippet = Snippet::source(text[start..end].to_owned()).line_start(line).path(escaped(&name));
                snippet.annotations(marks.into_iter().map(mark))
            });
            group = group.elements(snippet).elements(notes);
        }
        group
    }
}
