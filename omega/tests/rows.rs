//! Both methods on random rows: against brute force in a box, and by certificate without one.

mod common;

use common::dice::{Tally, for_all, points};
use common::{Rows, certified};
use omega::{Counts, Limits, Method, Solver};

/// The answers of one reused solver on boxed systems. Tells which steps it took.
fn against_brute_force(method: Method, most_vars: usize, sizes: &[i64]) -> Counts {
    const REACH: i64 = 3;
    let boxes: Vec<_> = (0..=most_vars).map(|vars| points(&vec![-REACH..=REACH; vars])).collect();
    let (mut solver, mut tally) = (Solver::default().method(method), Tally::default());
    for_all(3000, |dice| {
        let (vars, size) = (1 + dice.below(most_vars), dice.pick(sizes));
        let rows = Rows::random(dice, vars, size).boxed(REACH);
        let expected = boxes[vars].iter().any(|point| rows.holds(point));
        assert_eq!(certified(&mut solver, &rows), Some(expected), "{rows:?}");
        tally.add(expected);
    });
    tally.assert_mixed();
    solver.counts()
}

#[test]
fn the_pure_method_equals_brute_force_through_every_shadow() {
    let counts = against_brute_force(Method::Pure, 3, &[2, 5, 12, 12, 20]);
    let reached =
        [counts.mod_hat, counts.exact_projections, counts.real_shadows, counts.dark_shadows, counts.splinters];
    assert!(reached.iter().all(|count| *count >= 50), "{counts:?}");
    assert_eq!([counts.relaxations, counts.branches, counts.reductions], [0; 3]);
}

#[test]
fn the_guarded_method_equals_brute_force_through_every_guard() {
    let counts = against_brute_force(Method::Guarded, 5, &[1, 3, 12, 100, 100_000]);
    assert!([counts.relaxations, counts.branches, counts.reductions].iter().all(|count| *count >= 100), "{counts:?}");
}

/// `solve` takes the vector path, and `prove` the general engine.
#[test]
fn the_default_method_takes_every_shadow_on_both_paths() {
    const REACH: i64 = 6;
    let boxes = [2, 3].map(|vars| points(&vec![-REACH..=REACH; vars]));
    let (mut solver, mut prover, mut tally) = (Solver::default(), Solver::default(), Tally::default());
    for_all(6000, |dice| {
        let (vars, size) = (2 + dice.below(2), dice.pick(&[4, 7, 12]));
        let mut rows = Rows::random(dice, vars, size).boxed(REACH);
        rows.eq.clear();
        let (system, expected) = (rows.system(), boxes[vars - 2].iter().any(|point| rows.holds(point)));
        let proved = prover.prove(&system);
        assert_eq!(proved.proof().map(|proof| proof.check(&system)), (!expected).then_some(Ok(())), "{rows:?}");
        assert_eq!(solver.solve(&system).decided().unwrap().is_some(), expected, "{rows:?}");
        tally.add(expected);
    });
    tally.assert_mixed();
    for counts in [solver.counts(), prover.counts()] {
        assert!(counts.dark_shadows >= 30 && counts.splinters >= 30, "{counts:?}");
    }
}

#[test]
fn every_answer_on_unbounded_systems_has_a_certificate() {
    let mut guarded = Solver::default();
    let mut pure = Solver::new(Limits::default().steps(50_000)).method(Method::Pure);
    let (mut tally, mut compared) = (Tally::default(), 0);
    for_all(2000, |dice| {
        let (vars, size) = (1 + dice.below(7), dice.pick(&[1, 3, 12, 100, 100_000, 1_000_000_000]));
        let rows = Rows::random(dice, vars, size);
        let answer = certified(&mut guarded, &rows).expect("no step limit is set");
        if let Some(other) = certified(&mut pure, &rows) {
            assert_eq!(answer, other, "{rows:?}");
            compared += 1;
        }
        tally.add(answer);
    });
    tally.assert_mixed();
    assert!(compared >= 1000, "{compared}");
}

#[test]
fn a_reused_solver_answers_as_a_fresh_one() {
    let limits = Limits::default().steps(3000);
    let mut reused = Solver::new(limits.clone());
    for_all(1000, |dice| {
        let (vars, size) = (1 + dice.below(6), dice.pick(&[3, 100, 1_000_000_000]));
        let rows = Rows::random(dice, vars, size);
        assert_eq!(reused.prove(&rows.system()), Solver::new(limits.clone()).prove(&rows.system()), "{rows:?}");
    });
}

#[test]
fn edge_cases() {
    let (min, max) = (i64::MIN, i64::MAX);
    let rows = |vars, eq: &[&[i64]], ge: &[&[i64]]| {
        let [eq, ge] = [eq, ge].map(|rows| rows.iter().map(|row| row.to_vec()).collect());
        Rows { vars, eq, ge }
    };
    let table = [
        (rows(0, &[], &[]), true),
        (rows(0, &[&[0]], &[&[0]]), true),
        (rows(0, &[&[1]], &[]), false),
        (rows(0, &[], &[&[-1]]), false),
        (rows(2, &[&[0, 0, -1]], &[]), false),
        (rows(2, &[&[6, 10, 1]], &[]), false),
        (rows(3, &[&[6, 10, 15, 1]], &[]), true),
        (rows(2, &[], &[&[11, 13, -27], &[-11, -13, 45], &[7, -9, 10], &[-7, 9, 4]]), false),
        (rows(1, &[&[1, min]], &[]), true),
        (rows(1, &[&[-1, min]], &[]), true),
        (rows(1, &[&[min, min]], &[]), true),
        (rows(1, &[&[min, max]], &[]), false),
        (rows(2, &[&[min, max, 1]], &[]), true),
        (rows(1, &[], &[&[1, min], &[-1, max]]), false),
        (rows(1, &[], &[&[-1, min], &[1, max]]), false),
        (rows(2, &[], &[&[min, min, -1], &[max, max, 0]]), false),
    ];
    for (rows, expected) in table {
        for method in [Method::Guarded, Method::Pure] {
            let answer = certified(&mut Solver::default().method(method), &rows);
            assert_eq!(answer, Some(expected), "{method:?}: {rows:?}");
        }
    }
}
