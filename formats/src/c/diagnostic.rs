//! Findings as a compiler would show them: in the user's own lines, with the two iterations spelt out.

use super::entry;
use super::sources::Sources;
use crate::options::Options;
use crate::result::c::Entry;
use annotate_snippets::{AnnotationKind, Level, Renderer};
use legality::c::{Conflict, Finding, Judgement, Location, Obstacle};
use legality::{Instance, Kind};

fn renderer(options: &Options) -> Renderer {
    if options.colour { Renderer::styled() } else { Renderer::plain() }
}

/// What a conflict is, what each of its accesses does, and when it happens.
pub struct Story {
    pub title: String,
    pub accesses: [String; 2],
    pub when: String,
}

pub fn story(Conflict { witness, element, is_race, .. }: &Conflict) -> Story {
    let program = witness.program();
    let values = |names: &[String], values: &[omega::Int]| {
        let named = names.iter().zip(values).filter(|(name, _)| *name != legality::c::VECTOR_OFFSET);
        Vec::from_iter(named.map(|(name, value)| format!("{name} = {value}"))).join(", ")
    };
    let element = element.iter().fold(witness.array().to_owned(), |text, subscript| format!("{text}[{subscript}]"));
    let deed = |instance: &Instance, writes: bool| {
        let counters = values(program.statements()[instance.site.statement].iters(), &instance.iter);
        format!("iteration {counters} {} {element}", if writes { "writes" } else { "reads" })
    };
    let sizes = values(program.params(), &witness.params);
    let fate = if *is_race {
        "the directive lets these two iterations run at the same time"
    } else {
        "the directive runs the second of these before the first"
    };
    Story {
        title: format!(
            "the directive breaks {} {} dependence on `{}`",
            if witness.kind == Kind::Flow { "a" } else { "an" },
            witness.kind,
            witness.array()
        ),
        accesses: [
            format!("first, {}", deed(&witness.src, witness.kind != Kind::Anti)),
            format!("then {}", deed(&witness.dst, witness.kind != Kind::Flow)),
        ],
        when: if sizes.is_empty() { fate.into() } else { format!("when {sizes}, {fate}") },
    }
}

pub fn finding(finding: &Finding, entry: &Entry, sources: &mut Sources, options: &Options) -> String {
    let mut labels: Vec<_> =
        finding.directives.iter().map(|directive| (directive, false, AnnotationKind::Primary, String::new())).collect();
    let mut notes = finding.notes.clone();
    let (level, title) = match &finding.judgement {
        Judgement::Legal(assumptions) => {
            let (location, notes) =
                (&finding.directives[0].location, notes.iter().map(|note| format!(" ({note})")).collect::<String>());
            let directives = Vec::from_iter(finding.directives.iter().map(|it| it.text.trim_start_matches("#pragma ")))
                .join("` over `");
            let line = format!(
                "{}:{}: legal: `{directives}`, assuming that {}{notes}",
                sources.name(location),
                sources.directive_line(location),
                assumptions.join("; ")
            );
            return line.replace(char::is_control, " ");
        }
        Judgement::Illegal(conflict) => {
            let Story { title, accesses, when } = story(conflict);
            let writes = [conflict.witness.kind != Kind::Anti, conflict.witness.kind != Kind::Flow];
            labels.extend(
                conflict
                    .accesses
                    .iter()
                    .zip(writes)
                    .zip(accesses)
                    .map(|((excerpt, is_write), label)| (excerpt, is_write, AnnotationKind::Context, label)),
            );
            notes.insert(0, when);
            (Level::ERROR, title)
        }
        Judgement::Unknown(Obstacle { excerpt, .. }) => {
            let reason = entry.reason.as_deref().and_then(|reason| reason.split_once(": ")).unwrap_or_default().1;
            match labels.iter_mut().find(|label| label.0 == excerpt) {
                Some(label) => label.3 = reason.into(),
                None => labels.push((excerpt, true, AnnotationKind::Context, reason.into())),
            }
            (Level::WARNING, "undecided: the directive may or may not be legal".into())
        }
    };
    let group = sources.show(level, title, labels).elements(notes.into_iter().map(|note| Level::NOTE.message(note)));
    renderer(options).render(&[group.elements(finding.hints.iter().map(|hint| Level::HELP.message(hint.clone())))])
}

pub fn region(start: &Location, obstacle: &Obstacle, sources: &mut Sources, options: &Options) -> String {
    let title = format!("the region at line {} is not an exact program", start.line);
    renderer(options).render(&[sources.show(
        Level::WARNING,
        title,
        vec![(&obstacle.excerpt, true, AnnotationKind::Primary, entry::cause(obstacle, options))],
    )])
}
