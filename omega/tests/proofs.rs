//! The proof checker rejects whatever is not a proof, and a proof's core is unsat by itself.

mod common;

use common::dice::{Dice, for_all};
use common::{Rows, ints};
use omega::{Method, Outcome, Proof, ProofError, ProofStep, Solver, System};

fn sum(addends: &[(usize, i64)]) -> ProofStep {
    ProofStep::Sum(addends.iter().map(|(fact, times)| (*fact, (*times).into())).collect())
}

fn assume(row: &[i64]) -> ProofStep {
    ProofStep::Assume(ints(row))
}

/// Runs a test on random unsat systems, with the proofs of either method.
fn for_all_proofs(mut test: impl FnMut(&mut Dice, &Rows, &Proof)) {
    let (mut proofs, mut with_cases) = (0, 0);
    for_all(2000, |dice| {
        let vars = 2 + dice.below(2);
        let rows = Rows::random(dice, vars, 12);
        let answer = Solver::default().method(dice.pick(&[Method::Guarded, Method::Pure])).prove(&rows.system());
        if let Some(proof) = answer.proof() {
            test(dice, &rows, proof);
            proofs += 1;
            with_cases += usize::from(proof.steps().iter().any(|step| matches!(step, ProofStep::Assume(_))));
        }
    });
    assert!(proofs >= 300 && with_cases >= 10, "{proofs} proofs, {with_cases} with cases");
}

#[test]
fn each_rule_is_enforced() {
    // x = 1, x >= 0 and x <= 5 have a point, so nothing may pass.
    let system = Rows { vars: 1, eq: vec![vec![1, -1]], ge: vec![vec![1, 0], vec![-1, 5]] }.system();
    let table = [
        (vec![], "the proof reaches no contradiction"),
        (vec![sum(&[])], "the proof reaches no contradiction"),
        (vec![sum(&[(1, 1), (2, 1)])], "the proof reaches no contradiction"),
        (vec![sum(&[(1, -1), (2, -1)])], "step 0 multiplies an inequality by a negative number"),
        (vec![sum(&[(0, 1), (1, -1)])], "step 0 multiplies an inequality by a negative number"),
        (vec![sum(&[(0, 1)]), sum(&[(3, -1)])], "step 1 multiplies an inequality by a negative number"),
        (vec![assume(&[0, 1]), sum(&[(3, -1)])], "step 1 multiplies an inequality by a negative number"),
        (vec![sum(&[(3, 1)])], "step 0 uses a fact that does not exist"),
        (vec![assume(&[-1])], "step 0 assumes a row of the wrong length"),
        (vec![assume(&[])], "step 0 assumes a row of the wrong length"),
        // A contradiction inside a case only closes the case.
        (vec![assume(&[0, -1]), sum(&[(3, 1)])], "the proof reaches no contradiction"),
        // The facts of a closed case are gone.
        (
            vec![assume(&[1, -6]), sum(&[(3, 1)]), sum(&[(2, 1), (4, 1)]), sum(&[(2, 1), (4, 1)])],
            "step 3 uses a fact that does not exist",
        ),
        // The negation of x >= 2 is x <= 1, and no tighter.
        (vec![assume(&[1, -2]), sum(&[(3, 1), (0, -1)]), sum(&[(3, 1), (0, 1)])], "the proof reaches no contradiction"),
    ];
    for (steps, expected) in table {
        let proof = Proof::new(steps);
        assert_eq!(proof.check(&system).map_err(|error| error.to_string()), Err(expected.into()), "{proof:?}");
    }
}

#[test]
fn proofs_written_from_the_rules_are_accepted() {
    let system = Rows { vars: 1, eq: vec![vec![2, -1]], ge: vec![] }.system();
    let by_rounding = vec![sum(&[(0, 1)]), sum(&[(1, 2), (0, -1)])];
    let by_cases = vec![assume(&[1, -1]), sum(&[(1, 2), (0, -1)]), sum(&[(1, 2), (0, 1)])];
    for steps in [by_rounding, by_cases] {
        assert_eq!(Proof::new(steps).check(&system), Ok(()));
    }
}

#[test]
fn an_altered_multiplier_in_the_last_sum_is_rejected() {
    let mut altered = 0;
    for_all_proofs(|dice, rows, proof| {
        let mut steps = proof.steps().to_vec();
        let Some(ProofStep::Sum(addends)) = steps.last_mut() else { panic!("a proof ends with a sum") };
        // A lone addend is a contradiction already, and stays one when scaled.
        if addends.len() > 1 {
            let at = dice.below(addends.len());
            addends[at].1 += 1;
            assert!(Proof::new(steps).check(&rows.system()).is_err(), "{rows:?}");
            altered += 1;
        }
    });
    assert!(altered >= 100, "{altered}");
}

#[test]
fn a_proof_cut_short_or_run_on_is_rejected() {
    for_all_proofs(|dice, rows, proof| {
        let steps = proof.steps();
        let short = Proof::new(steps[..dice.below(steps.len())].to_vec());
        assert_eq!(short.check(&rows.system()), Err(ProofError::Unfinished), "{rows:?}");
        assert!(Proof::new([steps, &[sum(&[])]].concat()).check(&rows.system()).is_err(), "{rows:?}");
    });
}

#[test]
fn a_dropped_step_is_rejected() {
    for_all_proofs(|dice, rows, proof| {
        let mut steps = proof.steps().to_vec();
        let dropped = steps.remove(dice.below(steps.len()));
        // Inside a case, renumbered facts can make another true proof.
        if !proof.steps().iter().any(|step| matches!(step, ProofStep::Assume(_))) {
            assert!(Proof::new(steps).check(&rows.system()).is_err(), "{rows:?} without {dropped:?}");
        }
    });
}

#[test]
fn no_proof_or_variant_of_it_passes_for_a_nearby_system_with_a_point() {
    let mut tried = 0;
    for_all_proofs(|dice, rows, proof| {
        let mut nearby = rows.clone();
        nearby.all_mut().for_each(|row| row[rows.vars] += dice.int(0..=8));
        let system = nearby.system();
        if matches!(system.solve(), Outcome::Sat(_)) {
            assert!(proof.check(&system).is_err(), "{nearby:?}");
            let mut steps = proof.steps().to_vec();
            for _ in 0..20 {
                let at = dice.below(steps.len());
                let numbers: Vec<_> = match &mut steps[at] {
                    ProofStep::Sum(addends) => addends.iter_mut().map(|(_, times)| times).collect(),
                    ProofStep::Assume(row) => row.iter_mut().collect(),
                };
                numbers.into_iter().for_each(|number| *number *= dice.pick(&[1, 1, -1, 2, 0]));
                assert!(Proof::new(steps.clone()).check(&system).is_err(), "{nearby:?} by {steps:?}");
            }
            tried += 1;
        }
    });
    assert!(tried >= 50, "{tried}");
}

#[test]
fn the_core_alone_is_unsat() {
    let mut smaller = 0;
    for_all_proofs(|_, rows, proof| {
        let system = rows.system();
        let (all, core): (Vec<_>, _) = (system.rows().collect(), proof.core(&system));
        let mut alone = System::new();
        core.iter().for_each(|row| alone.require(all[*row].clone()));
        assert_eq!(alone.solve(), Outcome::Unsat, "{rows:?}");
        smaller += usize::from(core.len() < all.len());
    });
    assert!(smaller >= 100, "{smaller}");
}
