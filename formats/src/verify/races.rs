//! The claims of `race`. Evaluation shows that two accesses collide; that nothing orders them is computed again.

use super::audit::{Audit, Claim, Fault, refuted, require};
use crate::problem::launch::LaunchFile;
use crate::result::races::{LIMITS, RaceFile, RacesFile, reason as reason_of};
use anyhow::Result;
use omega::Solver;
use race::Launch;

pub fn races(file: &LaunchFile, result: &str, solver: &mut Solver, audit: &mut Audit) -> Result<()> {
    let launch = file.builder()?.build()?;
    let RacesFile { _version, name, race, feasible, races, undecided, limits, reason, obstacles, notes, stats } =
        audit.read(result)?;
    audit.heading(name, reason.is_some(), stats.is_some());
    audit.remark("Explanation", races.iter().flatten().any(|race| !race.explanation.is_empty()));
    let has_lines = races.iter().flatten().any(|race| race.first_line.is_some());
    ["FirstFile", "FirstLine", "SecondFile", "SecondLine"].into_iter().for_each(|key| audit.remark(key, has_lines));
    audit.remark("Obstacles", !obstacles.is_empty());
    audit.remark("Notes", !notes.is_empty());
    let limits = limits.unwrap_or_default();
    let verdict = if race == Some(true) { "the launch can race" } else { "the launch is race-free" };
    audit.summary = match &limits[..] {
        [] => verdict.into(),
        limits => format!("{verdict}, within its limits: {}", limits.join(", ")),
    };
    if !undecided.is_empty() {
        let are_known = undecided.iter().flatten().try_for_each(|name| launch.find(name).map(drop).map_err(refuted));
        audit
            .certified("Undecided", are_known.and(require(race != Some(false), "a race-free launch has no open pair")));
    }
    for race in races.iter().flatten() {
        audit.certified("Races", collides(&launch, race));
    }

    // A verdict is checked as far as it claims to hold.
    let has = |word: &str| limits.iter().any(|it| it == word);
    let mut check = match file.check(&launch)? {
        check if has("TwoInstances") => check.copies(2),
        check if has("ThreeInstances") && race == Some(false) => check.copies(3),
        check => check,
    };
    if let Some(values) = file.values(&launch)?.filter(|_| has("Launch")) {
        check = check.only_at(values)?;
    }
    let truth = RacesFile::of(&check.run(solver), audit.options);
    let open = || Fault::Open(truth.reason.clone().unwrap_or("the second check left it open".into()));
    let agrees =
        |stated: bool, found: Option<bool>| require(stated == found.ok_or_else(open)?, format!("it is {}", !stated));
    match race {
        Some(stated) => audit.recomputed("Race", agrees(stated, truth.race)),
        None => audit.undecided(),
    }
    if let Some(stated) = feasible {
        audit.recomputed("Feasible", agrees(stated, truth.feasible));
    }
    let found = truth.races.as_deref().unwrap_or_default();
    for stated in races.iter().flatten() {
        let (params, points) = stated.claim();
        let claim = match found.iter().find(|race| race.claim() == stated.claim()) {
            Some(race) => matches(stated, race, true),
            None => match file.check(&launch)?.reproduce(&params, &points, solver) {
                Ok(Some(race)) => matches(stated, &RaceFile::of(&race), false),
                Ok(None) => {
                    Err(refuted(format!("`{}` and `{}` do not race at these values", stated.first, stated.second)))
                }
                Err(doubt) => Err(Fault::Open(reason_of(&doubt, audit.options))),
            },
        };
        audit.recomputed("Races", claim);
    }
    // A result without a verdict may have stopped anywhere, so it claims nothing of what it leaves out.
    if let (Some(_), Some(stated)) = (race, &races) {
        let is_listed = |pair| stated.iter().any(|race| race.pair() == pair) || undecided.contains(&pair);
        let missing = found.iter().find(|race| !is_listed(race.pair()));
        let claim = missing.map_or(Ok(()), |it| Err(refuted(format!("`{}` and `{}` race too", it.first, it.second))));
        audit.recomputed("Races", claim.and(require(race == Some(!stated.is_empty()), "it does not fit `Race`")));
    }
    if race.is_some() {
        audit.recomputed("Limits", covers(&limits, truth.limits.as_deref().unwrap_or_default()));
    }
    Ok(())
}

fn collides(launch: &Launch, race: &RaceFile) -> Claim {
    let (params, points) = race.claim();
    require(launch.confirm(&params, &points).map_err(refuted)? == race.byte.0, "a `Byte` is wrong")?;
    require(race.verified != Some(false), "a `Verified` is wrong")
}

/// Compares two witnesses at the same values. Unless they are the very same, their executions may differ elsewhere.
fn matches(stated: &RaceFile, found: &RaceFile, is_same: bool) -> Claim {
    require(stated.kind == found.kind, format!("a `Kind` should be {}", found.kind))?;
    require(stated.tensor == found.tensor, format!("a `Tensor` should be `{}`", found.tensor))?;
    match stated.definite {
        Some(_) if stated.definite == found.definite => Ok(()),
        // The reader of Triton's IR has doubts that its launch does not show.
        Some(false) if stated.first_line.is_some() => Ok(()),
        Some(_) if is_same => Err(refuted("a `Definite` is wrong")),
        Some(true) => Err(Fault::Open("the second check found only a race that is not definite".into())),
        Some(false) | None => Ok(()),
    }
}

/// A limit narrows the verdict, so a needless one is no false claim, and a missing one is.
fn covers(stated: &[String], needed: &[String]) -> Claim {
    if let Some(word) = stated.iter().find(|word| LIMITS.iter().all(|(_, known)| known != word)) {
        return Err(refuted(format!("there is no limit `{word}`")));
    }
    let is_stated =
        |word: &str| stated.iter().any(|it| it == word || (it == "TwoInstances" && word == "ThreeInstances"));
    match needed.iter().find(|word| !is_stated(word)) {
        // Whether the check for all parameters ends in time depends on the machine.
        Some(word) if word == "Launch" => {
            Err(Fault::Open("the second check covered only the values of `Launch`".into()))
        }
        Some(word) if word == "TwoInstances" => Err(Fault::Open("the second check covered only two instances".into())),
        Some(word) => Err(refuted(format!("`{word}` is missing"))),
        None => Ok(()),
    }
}
