//! Races as one SARIF 2.1.0 log. A race-free launch adds no result.

use super::{Checked, Ir};
use crate::error::{Error, refusing};
use crate::report::Report;
use crate::result::races::reason;
use crate::sarif::{Log, message, place};
use crate::worker::Worker;
use race::Verdict;
use race::triton::{Setup, Site};
use serde_json::{Value, json};

const RULES: [[&str; 2]; 3] = [
    ["race", "Two accesses of a kernel can touch one element with nothing to order them."],
    ["possible-race", "Two accesses of a kernel race if a value that is not known allows it."],
    ["undecided-kernel", "It is not known whether a kernel can race."],
];

/// One SARIF 2.1.0 log, for any number of kernels.
#[derive(Debug, Default)]
pub struct Sarif(Log);

fn result([rule, level]: [&str; 2], text: &str, place: Value, related: Vec<Value>) -> Value {
    json!({"ruleId": rule, "level": level, "message": message(text), "locations": [{"physicalLocation": place}], "relatedLocations": related})
}

impl Sarif {
    /// As [`race`](super::race), with the findings added to the log, and not to the report's text.
    pub fn race(&mut self, ir: Ir, setup: &Setup, worker: &mut Worker) -> Result<Report, Error> {
        let checked = refusing(|| Checked::new(ir, setup, worker))?;
        let (report, Checked { reading, found, mut sources, .. }) = (Report::of(checked.status()), checked);
        let mut at = |site: &Site| place(&sources.name(site), site.line);
        for race in &found.races {
            let (story, rule) = (reading.story(race), if race.is_definite { "race" } else { "possible-race" });
            let related = [0, 1].map(
                |id| json!({"id": id, "physicalLocation": at(&story.sites[id]), "message": message(&story.deeds[id])}),
            );
            self.0.results.push(result(
                [rule, "error"],
                &format!("{}. {story}", story.title),
                at(&story.sites[1]),
                related.into(),
            ));
        }
        let mut doubts = Vec::from_iter(reading.obstacles().map(|it| (it.cause.clone(), at(&it.site))));
        if let (Verdict::Unknown(doubt), []) = (&found.verdict, &doubts[..]) {
            doubts.push((reason(doubt, &worker.options), place(&ir.path.display().to_string(), 1)));
        }
        let undecided =
            |(cause, place)| result(["undecided-kernel", "warning"], &format!("undecided: {cause}"), place, Vec::new());
        self.0.results.extend(doubts.into_iter().map(undecided));
        Ok(report)
    }

    /// Notes a file that could not be checked.
    pub fn fail(&mut self, text: &str) {
        self.0.fail(text);
    }

    /// The log, as a line of JSON.
    pub fn finish(self) -> String {
        self.0.finish(&RULES, json!([]))
    }
}
