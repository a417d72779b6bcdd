//! A construct as an entry of the JSON result.

use super::sources::Sources;
use crate::json::{Number, Pairs};
use crate::options::Options;
use crate::result::c::{Entry, FaultFile};
use crate::result::verdict::WitnessFile;
use legality::c::{Conflict, Construct, Fault, Obstacle, Ruling};

pub fn cause(obstacle: &Obstacle, options: &Options) -> String {
    obstacle.stop.map_or(obstacle.cause.clone(), |stop| options.reason(stop))
}

pub fn reason(obstacle: &Obstacle, options: &Options) -> String {
    format!("line {}: {}", obstacle.excerpt.location.line, cause(obstacle, options))
}

pub fn faults(construct: &Construct) -> &[Fault] {
    if let Ruling::Illegal(faults) = &construct.ruling { faults } else { &[] }
}

pub fn obstacles(construct: &Construct) -> &[Obstacle] {
    if let Ruling::Undecided(obstacles) = &construct.ruling { obstacles } else { &[] }
}

fn witness(conflict: &Conflict) -> WitnessFile {
    let mut as_in_c = conflict.witness.clone();
    as_in_c.element.clone_from(&conflict.element);
    let mut witness = WitnessFile::of(&as_in_c, false);
    [witness.src_line, witness.dst_line] = conflict.accesses.each_ref().map(|access| Some(access.location.line));
    witness
}

impl Entry {
    pub fn of(construct: &Construct, sources: &mut Sources, options: &Options) -> Entry {
        let (location, faults) = (&construct.directives[0].location, faults(construct));
        let paired = faults.iter().find(|fault| fault.conflict.is_some());
        let reasons = Vec::from_iter(obstacles(construct).iter().map(|obstacle| reason(obstacle, options)));
        let fault = |fault: &Fault| FaultFile {
            rule: fault.rule.name(),
            message: fault.message.clone(),
            line: fault.access.location.line,
            values: Pairs(fault.sizes.iter().cloned().map(|(name, value)| (name, Number(value))).collect()),
        };
        Entry {
            file: (!sources.is_main(location)).then(|| sources.name(location)),
            line: sources.directive_line(location),
            directives: construct.directives.iter().map(|directive| directive.text.clone()).collect(),
            legal: construct.ruling.is_legal(),
            only_races: matches!(construct.ruling, Ruling::RaceFree(_)).then_some(true),
            rule: paired.or(faults.first()).map(|fault| fault.rule.name()),
            verified: paired.map(|_| true),
            witness: paired.and_then(|fault| fault.conflict.as_ref()).map(witness),
            faults: faults.iter().map(fault).collect(),
            assumptions: match &construct.ruling {
                Ruling::Legal(all) | Ruling::RaceFree(all) => Some(all.clone()),
                _ => None,
            },
            reason: reasons.first().cloned(),
            obstacles: reasons,
            suppressed: None,
            hints: construct.hints.clone(),
            notes: construct.notes.clone(),
        }
    }
}
