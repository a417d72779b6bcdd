//! Findings as a compiler would show them: in the user's own lines, with the two iterations spelt out.

use super::entry;
use super::sources::Sources;
use super::suppression::Suppression;
use crate::options::Options;
use crate::result::deeds;
use annotate_snippets::{AnnotationKind, Level, Renderer};
use legality::c::{Conflict, Construct, Excerpt, Fault, Location, Obstacle, Ruling};

fn renderer(options: &Options) -> Renderer {
    if options.colour { Renderer::styled() } else { Renderer::plain() }
}

/// A fault in words: what each access does, and when.
pub struct Story<'a> {
    /// Each access, whether it writes, and its part.
    pub accesses: Vec<(&'a Excerpt, bool, String)>,
    pub when: Option<String>,
}

fn values(pairs: &[(String, omega::Int)]) -> String {
    Vec::from_iter(pairs.iter().map(|(name, value)| format!("{name} = {value}"))).join(", ")
}

pub fn story(fault: &Fault) -> Story<'_> {
    let sizes = Some(values(&fault.sizes)).filter(|it| !it.is_empty());
    let Some(Conflict { witness, element, accesses, is_race, counters, threads, .. }) = &fault.conflict else {
        let label = sizes.map_or("here".into(), |sizes| format!("here, when {sizes}"));
        return Story { accesses: vec![(&fault.access, false, label)], when: None };
    };
    let element = deeds::element(witness, element);
    let deed = |side: usize| {
        let who = match (threads, values(&counters[side])) {
            (Some(threads), at) if at.is_empty() => format!("thread {}", threads[side]),
            (Some(threads), at) => format!("thread {}, at {at},", threads[side]),
            (None, at) => format!("iteration {at}"),
        };
        let verb = deeds::verbs(witness)[side];
        (&accesses[side], verb == deeds::WRITES, format!("{} {who} {verb} {element}", ["first,", "then"][side]))
    };
    let fate =
        if *is_race { "these two may run at the same time" } else { "the second of these may run before the first" };
    Story {
        accesses: vec![deed(0), deed(1)],
        when: Some(sizes.map_or(fate.into(), |sizes| format!("when {sizes}, {fate}"))),
    }
}

/// A line for a legal construct, and else a diagnostic for each fault, or one for all obstacles.
pub fn construct(construct: &Construct, allowed: &Suppression, sources: &mut Sources, options: &Options) -> String {
    let heads =
        || Vec::from_iter(construct.directives.iter().map(|it| (it, false, AnnotationKind::Primary, String::new())));
    let mut groups = Vec::new();
    if let Ruling::Legal(assumptions) | Ruling::RaceFree(assumptions) = &construct.ruling {
        return legal(construct, assumptions, sources).replace(char::is_control, " ") + "\n";
    } else if allowed.covers(construct) {
        let hidden = entry::faults(construct).iter().map(|fault| format!(" ({})", fault.message)).collect::<String>();
        let line = format!("{}{hidden}: {}", headline(construct, "suppressed", sources), allowed.reason);
        return line.replace(char::is_control, " ") + "\n";
    }
    for fault in entry::faults(construct).iter().filter(|fault| !allowed.allows(Some(fault.rule))) {
        let (Story { accesses, when }, mut labels) = (story(fault), heads());
        labels.extend(
            accesses.into_iter().map(|(excerpt, writes, label)| (excerpt, writes, AnnotationKind::Context, label)),
        );
        let title = Level::ERROR.primary_title(fault.message.clone()).id(fault.rule.name());
        groups.push(sources.show(title, labels).elements(when.map(|when| Level::NOTE.message(when))));
    }
    if let obstacles @ [_, ..] = entry::obstacles(construct) {
        let mut labels = heads();
        for obstacle in obstacles {
            let cause = entry::cause(obstacle, options);
            match labels.iter_mut().find(|label| *label.0 == obstacle.excerpt && label.3.is_empty()) {
                Some(label) => label.3 = cause,
                None => labels.push((&obstacle.excerpt, true, AnnotationKind::Context, cause)),
            }
        }
        groups.push(
            sources.show(Level::WARNING.primary_title("undecided: the directive may or may not be legal"), labels),
        );
    }
    let notes = construct.notes.iter().map(|note| Level::NOTE.message(note.clone()));
    let hints = construct.hints.iter().map(|hint| Level::HELP.message(hint.clone()));
    let last = groups.pop().map(|last| last.elements(notes.chain(hints)));
    groups.into_iter().chain(last).map(|group| renderer(options).render(&[group]) + "\n\n").collect()
}

fn headline(construct: &Construct, verdict: &str, sources: &mut Sources) -> String {
    let location = &construct.directives[0].location;
    let directives = Vec::from_iter(construct.directives.iter().map(|it| it.text.trim_start_matches("#pragma ")));
    format!(
        "{}:{}: {verdict}: `{}`",
        sources.name(location),
        sources.directive_line(location),
        directives.join("` over `")
    )
}

fn legal(construct: &Construct, assumptions: &[String], sources: &mut Sources) -> String {
    let mut line = headline(construct, "legal", sources);
    if !assumptions.is_empty() {
        line += &format!(", assuming that {}", assumptions.join("; "));
    }
    let scope = matches!(construct.ruling, Ruling::RaceFree(_))
        .then_some("its result depends on the team, so only the absence of races is claimed");
    scope
        .into_iter()
        .chain(construct.notes.iter().map(String::as_str))
        .fold(line, |line, note| format!("{line} ({note})"))
}

pub fn region(start: &Location, obstacle: &Obstacle, sources: &mut Sources, options: &Options) -> String {
    let title = format!("the region at line {} is not an exact program", start.line);
    renderer(options).render(&[sources.show(
        Level::WARNING.primary_title(title),
        vec![(&obstacle.excerpt, true, AnnotationKind::Primary, entry::cause(obstacle, options))],
    )])
}
