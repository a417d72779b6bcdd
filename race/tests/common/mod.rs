//! Seeded random choices, and a check under every setting of the shortcuts.

#![allow(dead_code, reason = "each test file uses a part")]

#[path = "../../../omega/tests/common/dice.rs"]
pub mod dice;

use race::omega::Solver;
use race::{Check, Launch, Report};
use std::collections::BTreeSet;

/// Pairs of operations by position, the earlier first.
pub type Pairs = BTreeSet<[usize; 2]>;

pub fn pairs(launch: &Launch, report: &Report) -> Pairs {
    report.races.iter().map(|race| race.points.each_ref().map(|point| launch.find(&point.op).unwrap())).collect()
}

/// The report, once it is seen that no pair is left open and that the shortcuts change nothing.
pub fn check_every_way(launch: &Launch, description: &str) -> Report {
    let report = race::check(launch);
    assert!(report.undecided.is_empty(), "{report:?} for {description}");
    for (precheck, facts) in [(false, true), (true, false), (false, false)] {
        let other = Check::new(launch).precheck(precheck).table_facts(facts).run(&mut Solver::default());
        assert_eq!(
            (&other.verdict, pairs(launch, &other), &other.limits),
            (&report.verdict, pairs(launch, &report), &report.limits),
            "with precheck {precheck} and facts {facts}, for {description}"
        );
    }
    report
}
