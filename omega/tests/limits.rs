//! A limit gives "unknown" with its reason, and never another answer.

mod common;

use common::Rows;
use common::dice::{Tally, for_all};
use omega::{Limits, Method, Optimum, Outcome, Proof, ProofError, ProofStep, Solver, Stop, System, Term, Var};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// A market split: twenty items, to be shared evenly under three weights at once.
fn hard() -> System {
    let mut system = System::new();
    let vars: Vec<Var> = (0..20).map(|_| system.fresh()).collect();
    vars.iter().for_each(|var| system.require(var.within(0..=1)));
    for row in 1..=3_i64 {
        let weights: Vec<i64> = (1..=20_i64).map(|at| (at * at * at * 7919 + row * at * 104_729) % 997).collect();
        let half = weights.iter().sum::<i64>() / 2;
        system.require(Term::affine(vars.iter().copied().zip(weights), 0).within(half..=half + 1));
    }
    system
}

#[test]
fn each_limit_stops_each_kind_of_question() {
    let table = [
        (Limits::default().steps(0), Stop::Steps),
        (Limits::default().steps(1000), Stop::Steps),
        (Limits::default().time(Duration::ZERO), Stop::Time),
        (Limits::default().memory(100), Stop::Memory),
        (Limits::default().cancel(Arc::new(AtomicBool::new(true))), Stop::Cancelled),
    ];
    let (system, x) = (hard(), Var::at(0));
    for (limits, stop) in table {
        for method in [Method::Guarded, Method::Pure] {
            let mut solver = Solver::new(limits.clone()).method(method);
            assert_eq!(solver.solve(&system), Outcome::Unknown(stop), "{method:?}");
            let proved = solver.prove(&system);
            assert_eq!((proved.outcome(), proved.proof()), (&Outcome::Unknown(stop), None), "{method:?}");
            assert_eq!(solver.minimize(&system, x), Optimum::Unknown(stop), "{method:?}");
            assert_eq!(solver.lexmin(&system, &[x.into()]), Optimum::Unknown(stop), "{method:?}");
        }
    }
}

#[test]
fn growing_shadows_reach_the_memory_limit() {
    let mut solver = Solver::new(Limits::default().memory(1 << 18)).method(Method::Pure);
    assert_eq!(solver.solve(&hard()), Outcome::Unknown(Stop::Memory));
}

#[test]
fn a_solver_works_again_once_the_flag_is_cleared() {
    let flag = Arc::new(AtomicBool::new(true));
    let mut solver = Solver::new(Limits::default().cancel(flag.clone()));
    let system = Rows { vars: 2, eq: vec![vec![2, 4, 1]], ge: vec![] }.system();
    assert_eq!(solver.solve(&hard()), Outcome::Unknown(Stop::Cancelled));
    flag.store(false, Ordering::Relaxed);
    assert_eq!(solver.solve(&system), Outcome::Unsat);
}

#[test]
fn a_question_shares_one_allowance_and_the_next_gets_a_new_one() {
    let mut solver = Solver::new(Limits::default().steps(100));
    assert_eq!(solver.question(|solver| [solver.spend(60), solver.spend(60)]), [Ok(()), Err(Stop::Steps)]);
    assert_eq!(solver.question(|solver| solver.spend(100)), Ok(()));
}

#[test]
fn a_step_limit_never_changes_a_decided_answer() {
    let mut decided = Tally::default();
    for_all(3000, |dice| {
        let vars = 2 + dice.below(4);
        let rows = Rows::random(dice, vars, 30);
        let (system, steps) = (rows.system(), 1 << dice.below(14));
        let hasty = Solver::new(Limits::default().steps(steps + dice.below(steps as usize) as u64)).solve(&system);
        let is_decided = hasty != Outcome::Unknown(Stop::Steps);
        assert!(!is_decided || hasty == system.solve(), "{rows:?}");
        decided.add(is_decided);
    });
    decided.assert_mixed();
}

#[test]
fn a_term_nested_too_deeply_is_undecided() {
    let mut system = System::new();
    let x = system.var("x");
    let deep = (0..=Term::MAX_DEPTH).fold(Term::from(x), |term, _| (term + x).floor_div(2).unwrap());
    system.require(deep.equals(1));
    assert_eq!(system.solve(), Outcome::Unknown(Stop::Depth));
}

#[test]
fn two_terms_that_are_too_deep_do_not_cancel() {
    let mut system = System::new();
    let x = system.var("x");
    let deep = |start: Term| (0..Term::MAX_DEPTH + 2).fold(start, |term, _| term.floor_div(2).unwrap());
    system.require(deep(x.into()).differs_from(deep(x - 5)));
    assert_eq!(system.solve(), Outcome::Unknown(Stop::Depth));
}

#[test]
fn checking_a_proof_counts_as_work() {
    let mut system = System::new();
    let x = system.var("x");
    system.require(x.at_least(1).and(x.at_most(0)));
    let idle = std::iter::repeat_n(ProofStep::Sum(vec![(0, 1.into())]), 10_000);
    let proof = Proof::new(idle.chain([ProofStep::Sum(vec![(0, 1.into()), (1, 1.into())])]).collect());
    let checked = |limits| proof.check_with(&system, &mut Solver::new(limits));
    assert_eq!(checked(Limits::default()), Ok(()));
    assert_eq!(checked(Limits::default().steps(10_000)), Err(ProofError::Stopped(Stop::Steps)));
    assert_eq!(checked(Limits::default().memory(10_000)), Err(ProofError::Stopped(Stop::Memory)));
}
