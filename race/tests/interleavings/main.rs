//! Random launches with atomics and awaits, against every interleaving of two or three instances.
//!
//! Every race of a run that ends must be reported. The model allows more than interleavings do, except in *strict* launches (two instances, all
//! fences, the strongest atomics), where the two must agree.

#[path = "../common/mod.rs"]
mod common;
mod hand_overs;
mod idioms;
mod kernel;
mod run;

use common::dice::for_all;
use common::{check_every_way, pairs};
use kernel::Kernel;
use race::Verdict;
use run::Findings;

#[test]
fn every_race_of_an_interleaving_is_reported() {
    let (mut racy, mut free, mut synchronised, mut strict) = (0, 0, 0, 0);
    for_all(200, |dice| {
        let kernel = Kernel::random(dice);
        let (launch, findings) = (kernel.launch(), Findings::of(&kernel));
        let report = check_every_way(&launch, &format!("{kernel:?}"));
        let reported = pairs(&launch, &report);
        assert!(findings.races.is_subset(&reported), "{:?} but {reported:?} for {kernel:?}", findings.races);
        if kernel.is_strict && findings.has_run {
            assert_eq!(reported, findings.races, "{kernel:?}");
            // What a counter reads behind a wait is only bounded.
            let mut later = kernel.steps.iter().skip_while(|step| step.until.is_none());
            let is_exact = !later.any(|step| step.action == race::Action::Add && step.value != 0);
            assert!(!is_exact || report.races.iter().all(|race| race.is_definite), "{report:?} for {kernel:?}");
            strict += 1;
        }
        racy += usize::from(!findings.races.is_empty());
        free += usize::from(report.verdict == Verdict::RaceFree);
        synchronised += usize::from(!findings.ordered.is_subset(&reported));
    });
    println!(
        "{racy} launches race, {free} do not, {synchronised} have a pair kept apart by order, {strict} are strict"
    );
    assert!([racy, free, synchronised, strict].iter().all(|count| *count > 25));
}
