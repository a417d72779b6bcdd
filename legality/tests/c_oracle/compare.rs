//! Holds the reader's verdicts on a program against its runs.
//!
//! A legal verdict speaks of all runs, so one bad run refutes it. An illegal verdict says that a bad run exists at the
//! witness's sizes, so the search for one is much longer before the verdict is called wrong.

use crate::assumptions::{is_broken_on_device, is_met, is_unread};
use crate::language::{COLUMNS, Stmt, Var};
use crate::print::mentions;
use crate::random::{Random, mix};
use crate::run::{self, Input, Outcome};
use legality::c::{Construct, Fault, Rule, Ruling};

/// Sizes at which every legal program runs: empty loops, short ones, full rows and overrun ones, a byte that wraps.
const SIZES: [[i64; 3]; 8] =
    [[0, 2, 1], [1, 1, 0], [3, 0, 2], [2, 3, -1], [6, 5, 1], [4, COLUMNS, 0], [3, COLUMNS + 3, 3], [260, 1, 2]];
/// More sizes are drawn, so that conditions such as `k >= n` go both ways.
const DRAWN_SIZES: usize = 8;
const RUNS_FOR_EACH_SIZE: u64 = 5;
const RUNS_FOR_A_WITNESS: u64 = 1500;

/// A verdict on a whole program that the runs bear out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    Legal,
    RaceFree,
    /// A witness happens, and the program fails.
    Illegal,
    /// What the fault says does happen, but no result was seen to depend on it.
    IllegalButHarmless,
    /// No run could test the verdict: none met the assumptions, or the witness is beyond the runs.
    Untested,
    Undecided,
}

pub fn compare(program: &[Stmt], constructs: &[Construct], seed: u64) -> Result<Agreement, String> {
    let (mut assumed, mut faults) = (Vec::new(), Vec::new());
    let (mut is_undecided, mut only_races) = (false, false);
    for construct in constructs {
        match &construct.ruling {
            Ruling::Legal(assumptions) => assumed.extend(assumptions),
            Ruling::RaceFree(assumptions) => {
                assumed.extend(assumptions);
                only_races = true;
            }
            Ruling::Illegal(found) => faults.extend(found),
            Ruling::Undecided(_) => is_undecided = true,
            other => return Err(format!("the oracle does not know the ruling {other:?}")),
        }
    }
    if constructs.is_empty() {
        Err("no construct was found".into())
    } else if !faults.is_empty() {
        let confirmed: Result<Vec<_>, _> = faults.into_iter().map(|fault| confirm(program, fault, seed)).collect();
        Ok(confirmed?.into_iter().min().expect("there is a fault"))
    } else if is_undecided {
        Ok(Agreement::Undecided)
    } else {
        survive(program, &assumed, only_races, seed).map_err(|it| format!("{it}\nassuming {assumed:?}"))
    }
}

fn draw_sizes(random: &mut Random) -> [i64; 3] {
    [random.below(10) as i64 + 1, random.below(8) as i64 + 1, random.below(14) as i64 - 3]
}

fn survive(program: &[Stmt], assumed: &[&String], only_races: bool, seed: u64) -> Result<Agreement, String> {
    let mut random = Random::new(seed);
    let mut agreement = Agreement::Untested;
    let forget_unread = |run: &mut Outcome| run.results.retain(|at, _| !assumed.iter().any(|it| is_unread(it, at.0)));
    let drawn = (0..DRAWN_SIZES).map(|_| draw_sizes(&mut random));
    for (data, sizes) in (0..).zip(SIZES.into_iter().chain(drawn)) {
        let input = Input { sizes, data, keeps_histories: false };
        let Some(mut plain) = run::plain(program, input) else { continue };
        assert!(!plain.events.read_poison, "the generator left a variable without a value, for seed {seed}");
        let met: Result<Vec<_>, _> = assumed.iter().map(|it| is_met(it, input, &plain.events)).collect();
        if met?.contains(&false) {
            continue;
        }
        forget_unread(&mut plain);
        for mut outcome in
            (0..RUNS_FOR_EACH_SIZE).filter_map(|it| run::parallel(program, input, mix(mix(seed, data), it)))
        {
            if assumed.iter().any(|it| is_broken_on_device(it, &outcome.events)) {
                continue;
            }
            forget_unread(&mut outcome);
            agreement = if only_races { Agreement::RaceFree } else { Agreement::Legal };
            if let Some(failure) = if only_races { outcome.race() } else { outcome.failure(&plain) } {
                return Err(format!("called {agreement:?}, but at [n, m, k] = {sizes:?} {failure}"));
            }
        }
    }
    Ok(agreement)
}

/// The value that a fault gives to each size, if any.
fn witness_sizes(fault: &Fault) -> Result<[Option<i64>; 3], String> {
    let mut named: Vec<_> = fault.sizes.iter().map(|(name, value)| (name.as_str(), value)).collect();
    if let Some(conflict) = &fault.conflict {
        named.extend(conflict.witness.program().params().iter().map(AsRef::as_ref).zip(&conflict.witness.params));
    }
    let mut sizes = [None; 3];
    for (size, var) in sizes.iter_mut().zip(Var::SIZES) {
        for (_, value) in named.iter().filter(|it| it.0 == var.to_string()) {
            let fitted = value.to_i64().filter(|&it| i32::try_from(it).is_ok());
            if fitted.is_none() || size.is_some_and(|it| Some(it) != fitted) {
                return Err(format!("the witness has no single int for {var}: {named:?}"));
            }
            *size = fitted;
        }
    }
    Ok(sizes)
}

fn confirm(program: &[Stmt], fault: &Fault, seed: u64) -> Result<Agreement, String> {
    let (given, has_lanes) = (witness_sizes(fault)?, mentions(program, "simd"));
    let mut random = Random::new(seed);
    let (mut has_run, mut harmless_runs, mut abandoned) = (false, 0, 0);
    for attempt in 0..RUNS_FOR_A_WITNESS {
        let drawn = draw_sizes(&mut random);
        let input =
            Input { sizes: [0, 1, 2].map(|it| given[it].unwrap_or(drawn[it])), data: attempt, keeps_histories: true };
        let runs = run::plain(program, input)
            .and_then(|plain| Some((run::parallel(program, input, mix(seed, attempt))?, plain)));
        let Some((outcome, plain)) = runs else {
            abandoned += 1;
            if abandoned > 10 && !has_run {
                return Ok(Agreement::Untested);
            }
            continue;
        };
        has_run = true;
        // Lanes share a thread, so their races show as accesses out of order.
        let needs_race = fault.rule == Rule::Race && !has_lanes;
        if outcome.events.used_poison || if needs_race { outcome.race() } else { outcome.failure(&plain) }.is_some() {
            return Ok(Agreement::Illegal);
        }
        harmless_runs += u64::from(!needs_race && happens_unseen(fault, &outcome, &plain));
        if harmless_runs > RUNS_FOR_A_WITNESS / 20 {
            break;
        }
    }
    if harmless_runs > 0 {
        return Ok(Agreement::IllegalButHarmless);
    }
    let threads: Vec<_> = fault.conflict.iter().flat_map(|it| it.threads.iter().flatten()).collect();
    // The runs set only `n`, `m` and `k`, and a witness may also choose what `x` holds.
    let needs_data = fault.sizes.iter().any(|(name, _)| name.starts_with("x["));
    // Near the limit on a run's length, only the teams of one thread finish.
    let is_too_long = abandoned > RUNS_FOR_A_WITNESS / 2;
    if needs_data || is_too_long || threads.iter().any(|it| it.to_i64().is_none_or(|it| it >= run::LARGEST_TEAM as i64))
    {
        return Ok(Agreement::Untested);
    }
    let Fault { rule, message, access, .. } = fault;
    Err(format!(
        "called illegal ({rule}, line {}: {message}), but no run fails at [n, m, k] = {given:?}, threads {threads:?}",
        access.location.line
    ))
}

/// The rules ask whether something happens, and not whether a result depends on it: it may be overwritten later.
fn happens_unseen(fault: &Fault, outcome: &Outcome, plain: &Outcome) -> bool {
    let named = fault.access.text.split(|it: char| !it.is_alphanumeric()).find(|it| !it.is_empty()).unwrap_or_default();
    let is_pointer = [Var::Alias, Var::Row, Var::Cursor].iter().any(|it| it.to_string() == named);
    // Where a clause makes the read, the fault is at the directive, and only the message names the variable.
    let is_quoted = |var: Var| fault.rule == Rule::Uninitialised && fault.message.contains(&format!("`{var}`"));
    let is_meant = |var: Var| is_pointer || var.to_string() == named || is_quoted(var);
    match fault.rule {
        Rule::SimdTemporary if outcome.events.shared_counters.iter().copied().any(is_meant) => true,
        Rule::Race | Rule::Reorder | Rule::SimdTemporary => outcome.reorders(plain, is_meant),
        Rule::Uninitialised | Rule::LostValue => {
            outcome.events.read_poison || outcome.sees_other_values(plain, is_meant)
        }
        Rule::Reduction => outcome.sees_other_values(plain, is_meant),
        _ => false,
    }
}
