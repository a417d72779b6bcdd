//! `race`.

use crate::error::Error;
use crate::json::{self, Name};
use crate::problem::launch::LaunchFile;
use crate::report::{Report, Status};
use crate::result::races::{self, RacesFile};
use crate::stats::timed;
use crate::worker::Worker;
use anyhow::Result;
use race::Verdict;

/// Whether two accesses of a kernel launch can race.
pub fn race(problem: &str, worker: &mut Worker) -> Result<Report, Error> {
    let mut report = Report::default();
    worker.limited(&[(problem, crate::Notation::Json)], "Race", |worker| {
        answer(problem, worker, &mut report).map(|()| report)
    })
}

fn answer(text: &str, Worker { options, solver, .. }: &mut Worker, report: &mut Report) -> Result<()> {
    let file: LaunchFile = json::parse(text)?;
    let builder = file.builder()?;
    let (found, stats) = timed(options, solver, |solver| anyhow::Ok(file.check(&builder.build()?)?.run(solver)));
    let found = found?;
    let mut result = RacesFile::of(&found, options);
    report.raise(Status::of(result.race.map(|races| !races)));
    if !options.wants_text() {
        (result.name, result.stats) = (file.name, stats);
        return report.json(&result);
    }
    let prefix = Name::prefix(&file.name);
    match &found.verdict {
        Verdict::RaceFree => report.line(format_args!("{prefix}race-free")),
        Verdict::Unknown(doubt) => report.line(format_args!("{prefix}undecided: {}", races::reason(doubt, options))),
        Verdict::Races => {}
    }
    for race in &found.races {
        let [first, second] = race.points.each_ref().map(|point| &point.op);
        report.line(format_args!(
            "{prefix}race: `{first}` and `{second}` on `{}` ({})",
            race.tensor,
            races::kind(race)
        ));
        race.explanation
            .split_inclusive(". ")
            .for_each(|sentence| report.line(format_args!("  {}", sentence.trim_end())));
    }
    for ([first, second], doubt) in &found.undecided {
        report.line(format_args!("note: `{first}` and `{second}` are undecided: {}", races::reason(doubt, options)));
    }
    found.limits.iter().for_each(|limit| report.line(format_args!("note: this covers only {limit}")));
    stats.iter().for_each(|stats| report.line(stats));
    Ok(())
}
