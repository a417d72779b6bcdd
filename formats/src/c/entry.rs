//! A finding as an entry of the JSON result.

use super::sources::Sources;
use crate::options::Options;
use crate::result::c::Entry;
use crate::result::verdict::WitnessFile;
use legality::c::{Finding, Judgement, Obstacle};

pub fn cause(obstacle: &Obstacle, options: &Options) -> String {
    obstacle.stop.map_or(obstacle.cause.clone(), |stop| options.reason(stop))
}

pub fn reason(obstacle: &Obstacle, options: &Options) -> String {
    format!("line {}: {}", obstacle.excerpt.location.line, cause(obstacle, options))
}

impl Entry {
    pub fn of(finding: &Finding, sources: &mut Sources, options: &Options) -> Entry {
        let location = &finding.directives[0].location;
        let entry = Entry {
            file: (!sources.is_main(location)).then(|| sources.name(location)),
            line: sources.directive_line(location),
            directives: finding.directives.iter().map(|directive| directive.text.clone()).collect(),
            hints: finding.hints.clone(),
            notes: finding.notes.clone(),
            ..Entry::default()
        };
        match &finding.judgement {
            Judgement::Legal(assumptions) => {
                Entry { legal: Some(true), assumptions: Some(assumptions.clone()), ..entry }
            }
            Judgement::Unknown(obstacle) => Entry { reason: Some(reason(obstacle, options)), ..entry },
            Judgement::Illegal(conflict) => {
                let mut as_in_c = conflict.witness.clone();
                as_in_c.element.clone_from(&conflict.element);
                let mut witness = WitnessFile::of(&as_in_c, false);
                [witness.src_line, witness.dst_line] =
                    conflict.accesses.each_ref().map(|access| Some(access.location.line));
                Entry { legal: Some(false), verified: Some(true), witness: Some(witness), ..entry }
            }
        }
    }
}
