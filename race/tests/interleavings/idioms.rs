//! The idioms of real kernels, and their twins: each with one or two things changed.

use crate::common::dice::{Dice, for_all};
use crate::common::pairs;
use crate::kernel::{Kernel, Place, Step};
use crate::run::Findings;
use race::Action::{Add, CompareExchange, Exchange, Load, Store};
use race::{Action, Semantics, Verdict};

fn at(action: Action, cell: usize, place: Place) -> Step {
    Step { place, ..Step::new(action, cell) }
}

fn draw(place: Place, value: i64) -> Step {
    Step { value, ..at(Add, 4, place) }
}

fn idioms() -> Vec<(&'static str, Kernel)> {
    let kernel = |instances, body, steps: &[Step]| Kernel { instances, body, steps: steps.into(), is_strict: false };
    let (own, next, first) = (Place::Around(0, 3), Place::Around(1, 3), Place::At(0));
    let last = |step: Step, ticket| Step { only_if: Some((1, ticket)), ..step };
    let wait = |action, least| Step { until: Some(least..=99), is_marked: true, ..at(action, 4, first) };
    let (put, get) = (at(Store, 0, own), at(Load, 0, next));
    let lock = |action| Step { value: 1, until: Some(0..=0), ..at(action, 2, Place::Trip) };
    let (update, unlock) = (at(Store, 0, Place::Trip), |action| Step { is_marked: true, ..at(action, 2, Place::Trip) });
    let by = |instance, step: Step| Step { who: [instance, instance], ..step };
    let flag = |place| {
        let poll = Step { until: Some(1..=1), is_marked: true, ..at(Load, 2, place) };
        let raise = Step { value: 1, is_marked: true, ..at(Store, 2, place) };
        [by(0, at(Store, 0, place)), by(0, raise), by(1, poll), by(1, at(Load, 0, place))]
    };
    let tile = Place::Around(0, 2);
    vec![
        ("a counter for each tile", kernel(3, 0..0, &[put.clone(), draw(tile, 1), last(at(Load, 0, tile), 1)])),
        (
            "a reset",
            kernel(3, 0..0, &[put.clone(), draw(first, 1), last(get.clone(), 2), last(at(Store, 4, first), 2)]),
        ),
        ("a countdown", kernel(3, 0..0, &[put.clone(), draw(first, -1), last(get.clone(), -2)])),
        ("a barrier", kernel(3, 0..0, &[put.clone(), draw(first, 1), wait(Add, 3), get.clone()])),
        (
            "two barriers",
            kernel(2, 0..0, &[put.clone(), draw(first, 1), wait(Load, 2), get, draw(first, 1), wait(Load, 4), put]),
        ),
        ("a lock in a loop", kernel(2, 0..3, &[lock(CompareExchange), update.clone(), unlock(Exchange)])),
        ("a lock by a swap and a store", kernel(3, 0..3, &[lock(Exchange), update, unlock(Store)])),
        (
            "a work queue",
            kernel(3, 0..2, &[Step { semantics: Semantics::Relaxed, ..draw(first, 1) }, at(Store, 0, Place::Read(0))]),
        ),
        ("a poll by a load", kernel(2, 0..0, &flag(first))),
        ("a flag for each trip", kernel(2, 0..4, &flag(Place::Trip))),
    ]
}

const CHANGES: usize = 9;

/// Changes one thing about a step, if it has that thing.
fn change(step: &mut Step, kind: usize) {
    let shift = |step: &mut Step, by: i64| {
        step.only_if = step.only_if.map(|(source, wanted)| (source, wanted + by));
        step.until = step.until.take().map(|wanted| wanted.start() + by..=wanted.end() + by);
    };
    match kind {
        0 => step.semantics = Semantics::Relaxed,
        1 => step.is_fenced_from_earlier = false,
        2 => shift(step, -1),
        3 => shift(step, 1),
        4 => step.is_cta = true,
        5 if step.until.is_none() => step.value = i64::from(step.value == 0),
        6 if step.until.is_none() => step.is_marked = false,
        7 => step.place = Place::At(0),
        8 if step.action != Add => step.who = [0, 0],
        _ => {}
    }
}

/// Whether the kernel has a race, once it is seen that the model misses none and calls none certain that is not.
fn races(name: &str, kernel: &Kernel) -> bool {
    let (launch, findings) = (kernel.launch(), Findings::of(kernel));
    let report = race::check(&launch);
    let is_open = matches!(report.verdict, Verdict::Unknown(_)) && report.races.is_empty();
    assert!(is_open || findings.races.is_subset(&pairs(&launch, &report)), "{name}: {report:?} for {kernel:?}");
    for race in report.races.iter().filter(|race| race.is_definite && findings.has_run) {
        assert!(!findings.races.is_empty(), "{name}: {race:?} for {kernel:?}");
    }
    !findings.races.is_empty() && !is_open
}

#[test]
fn each_idiom_is_proved_and_each_flaw_of_it_is_found() {
    for (name, kernel) in idioms() {
        assert_eq!(race::check(&kernel.launch()).verdict, Verdict::RaceFree, "{name}");
        assert!(!races(name, &kernel) && Findings::of(&kernel).has_run, "{name}");
        let twins = (0..kernel.steps.len()).flat_map(|step| (0..CHANGES).map(move |kind| (step, kind)));
        let broken = twins.filter(|(step, kind)| {
            let mut twin = kernel.clone();
            change(&mut twin.steps[*step], *kind);
            races(name, &twin)
        });
        assert!(broken.count() > 0, "{name}");
    }
}

#[test]
fn no_race_is_missed_among_several_flaws() {
    let (idioms, mut racy) = (idioms(), 0);
    for_all(150, |dice: &mut Dice| {
        let (name, mut kernel) = idioms[dice.below(idioms.len())].clone();
        for _ in 0..dice.int(2..=3) {
            let step = dice.below(kernel.steps.len());
            change(&mut kernel.steps[step], dice.below(CHANGES));
        }
        racy += usize::from(races(name, &kernel));
    });
    assert!(racy > 40, "{racy}");
}
