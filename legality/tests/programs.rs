//! Random programs under quasi-affine schedules, against running them.

mod common;

use common::dice::{Tally, for_all};
use common::oracle::Trace;
use common::programs::{Sketch, describe};
use common::{is_legal, summary, words};
use legality::{AffineSchedule, Legality, Program, Site};
use std::collections::{BTreeMap, BTreeSet};

/// Comparing the broken pairs one by one keeps a true breach in one pair from hiding a missed one in another.
#[test]
fn verdicts_and_broken_pairs_equal_the_oracle() {
    let mut tally = Tally::default();
    for_all(3000, |dice| {
        let sketch = Sketch::random(dice);
        let (program, trace) = (sketch.program(), Trace::of(&sketch));
        for plan in dice.list(4..=4, |dice| sketch.plan(dice)) {
            let (schedule, expected) = (plan.schedule(&program), trace.broken_pairs(&plan));
            let context = || describe(&program, &schedule);
            let verdict = program.prepare().unwrap().checker().check(&schedule).unwrap();
            assert_eq!(is_legal(&verdict), expected.is_empty(), "{}", context());
            if let Some(witness) = verdict.witness() {
                let ends = [&witness.src, &witness.dst];
                let points = ends.map(|it| words(&[&witness.params[..], &it.iter].concat()));
                let is_real = trace.broken(&plan).any(|(sites, [x, y])| {
                    sites == ends.map(|it| it.site) && x.point == points[0] && y.point == points[1]
                });
                assert!(is_real, "{witness}{}", context());
            }
            let all = program.prepare().unwrap().checker().witnesses(&schedule).unwrap().unwrap();
            assert_eq!(all.iter().map(|it| [it.src.site, it.dst.site]).collect::<Vec<_>>(), expected, "{}", context());
            if !trace.conflicts.is_empty() {
                tally.add(expected.is_empty());
            }
        }
    });
    tally.assert_mixed();
}

#[test]
fn the_exhaustive_check_equals_the_oracle_at_each_size() {
    for_all(300, |dice| {
        let sketch = Sketch::random(dice);
        let (program, trace, plan) = (sketch.program(), Trace::of(&sketch), sketch.plan(dice));
        let (prepared, schedule) = (program.prepare().unwrap(), plan.schedule(&program));
        for size in sketch.sizes {
            let verdict = prepared.checker().brute_force(&schedule, &[size.into()]).unwrap();
            let expected = trace.broken(&plan).all(|(_, [run, _])| run.point[0] != size);
            assert_eq!(is_legal(&verdict), expected, "N = {size}{}", describe(&program, &schedule));
        }
    });
}

#[test]
fn the_disjuncts_with_a_point_are_those_of_the_broken_pairs() {
    for_all(200, |dice| {
        let sketch = Sketch::random(dice);
        let (program, plan) = (sketch.program(), sketch.plan(dice));
        let (prepared, schedule) = (program.prepare().unwrap(), plan.schedule(&program));
        let disjuncts = prepared.disjuncts(&schedule).unwrap();
        let inhabited = disjuncts.filter(|(_, system)| system.solve().decided().unwrap().is_some());
        let pairs: BTreeSet<_> = inhabited.map(|(it, _)| [it.src, it.dst]).collect();
        assert_eq!(Vec::from_iter(pairs), Trace::of(&sketch).broken_pairs(&plan), "{}", describe(&program, &schedule));
    });
}

#[test]
fn reused_checkers_agree_with_the_oracle_on_every_thread() {
    for_all(150, |dice| {
        let sketch = Sketch::random(dice);
        let (program, trace) = (sketch.program(), Trace::of(&sketch));
        let plans = dice.list(16..=16, |dice| sketch.plan(dice));
        let cases: Vec<_> = plans.iter().map(|plan| (plan.schedule(&program), trace.broken_pairs(plan))).collect();
        let (prepared, cases) = (&program.prepare().unwrap(), &cases);
        std::thread::scope(|scope| {
            for start in [0, 5, 11] {
                scope.spawn(move || {
                    let mut checker = prepared.checker();
                    for (schedule, expected) in cases[start..].iter().chain(&cases[..start]) {
                        let found = (is_legal(&checker.check(schedule).unwrap()), checker.witnesses(schedule));
                        let found = (found.0, found.1.unwrap().unwrap().len());
                        let expected = (expected.is_empty(), expected.len());
                        assert_eq!(found, expected, "{}", describe(prepared.program(), schedule));
                        let legality = if expected.0 { Legality::Legal } else { Legality::Illegal };
                        assert_eq!(checker.legality(schedule).unwrap(), legality);
                    }
                });
            }
        });
    });
}

#[test]
fn directions_and_distances_equal_the_oracle() {
    for_all(400, |dice| {
        let sketch = Sketch::random(dice);
        let (program, trace) = (sketch.program(), Trace::of(&sketch));
        let found = program.prepare().unwrap().checker().dependences().unwrap();
        let context = || describe(&program, &AffineSchedule::original(&program));
        let mut vectors: BTreeMap<[Site; 2], Vec<Vec<i64>>> = BTreeMap::new();
        for (sites, runs) in &trace.conflicts {
            let [x, y] = runs.map(|at| &trace.runs[at].original);
            let shared = found.loops.iter().filter(|it| sites.iter().all(|end| it.statements.contains(&end.statement)));
            let vector: Vec<i64> = shared.map(|it| y[it.position] - x[it.position]).collect();
            if vector.iter().any(|step| *step != 0) {
                vectors.entry(*sites).or_default().push(vector);
            } else {
                let is_listed = found.list.iter().any(|it| it.is_loop_independent && [it.src, it.dst] == *sites);
                assert!(is_listed, "{sites:?}{}", context());
            }
        }
        let expected: Vec<_> = vectors.iter().map(|(sites, vectors)| (*sites, summary(vectors))).collect();
        let carried = found.list.into_iter().filter(|it| !it.is_loop_independent);
        let carried: Vec<_> = carried.map(|it| ([it.src, it.dst], (it.directions, it.distance))).collect();
        assert_eq!(carried, expected, "{}", context());
    });
}

/// The screen has room for 32 variables, and must give way to the solver beyond.
#[test]
fn unused_parameters_change_no_verdict() {
    let table: [(&[&str], bool); 5] = [
        (&["i", "j"], true),
        (&["j", "i"], false),
        (&["i + j", "i"], true),
        (&["floor(i / 4)", "floor(j / 4)", "i", "j"], false),
        (&["floor(i / 4)", "floor((i + j) / 4)", "i mod 4", "j"], true),
    ];
    for unused in 24..=40 {
        let params = (0..unused).map(|at| format!("P{at}")).chain(["N".into()]);
        let builder = Program::builder(params).statement("S", ["i", "j"]).domain("0 <= i < N and 0 <= j < N");
        let program = builder.order(["i", "j"]).writes("A[i][j]").reads("A[i - 1][j + 1]").build().unwrap();
        for (key, expected) in table {
            let schedule = AffineSchedule::new(&program).order("S", key.iter().copied()).unwrap();
            let verdict = program.prepare().unwrap().checker().check(&schedule).unwrap();
            assert_eq!(is_legal(&verdict), expected, "{key:?} with {unused} unused parameters");
        }
    }
}

/// Dependences are sieved 64 at a time, and only the last of these breaks the interchange.
#[test]
fn a_long_list_of_dependences_is_seen_to_its_end() {
    for (reads, last, expected) in [(63, 1, false), (64, 1, false), (150, 1, false), (150, -1, true)] {
        let builder = Program::builder(["N"]).statement("S", ["i", "j"]).domain("0 <= i < N and 0 <= j < N");
        let builder = (1..=reads)
            .fold(builder.order(["i", "j"]).writes("A[i][j]"), |it, far| it.reads(format!("A[i - {far}][j]")));
        let prepared = builder.reads(format!("A[i - 1][j + {last}]")).build().unwrap().prepare().unwrap();
        let (swapped, mut checker) =
            (AffineSchedule::new(prepared.program()).order("S", ["j", "i"]).unwrap(), prepared.checker());
        // The second check stores the dependences, and a new checker has no witness to recall.
        let verdicts = [checker.check(&swapped), checker.check(&swapped), prepared.checker().check(&swapped)];
        assert_eq!(verdicts.map(|verdict| is_legal(&verdict.unwrap())), [expected; 3], "{reads} reads");
    }
}
