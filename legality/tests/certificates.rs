//! Every legal verdict has a certificate that holds, and no forged certificate or witness does.

mod common;

use common::dice::for_all;
use common::oracle::Trace;
use common::programs::{Sketch, describe};
use common::{is_legal, nests};
use legality::{Access, AffineSchedule, Instance, Nest, Program, Rejection, Schedule, Site};
use omega::{Int, Proof};

#[test]
fn every_legal_tiling_proves_and_verifies() {
    for_all(300, |dice| {
        let depth = 1 + dice.below(3);
        let (nest, schedule) = (nests::nest(dice, depth), nests::schedule(dice, depth));
        let prepared = nest.program().unwrap().prepare().unwrap();
        let proved = prepared.checker().prove(&schedule).unwrap();
        let verified = proved.certificate.map(|certificate| prepared.verify(&schedule, &certificate));
        assert_eq!(verified, is_legal(&proved.verdict).then_some(Ok(())), "{nest:?} {schedule:?}");
    });
}

#[test]
fn a_certificate_holds_only_whole_and_only_for_a_legal_schedule() {
    let (mut missing, mut transplanted) = ([0; 2], 0);
    for_all(500, |dice| {
        let sketch = Sketch::random(dice);
        let (program, trace, plan) = (sketch.program(), Trace::of(&sketch), sketch.plan(dice));
        let (prepared, schedule) = (program.prepare().unwrap(), plan.schedule(&program));
        let context = || describe(&program, &schedule);
        let proved = prepared.checker().prove(&schedule).unwrap();
        assert_eq!(is_legal(&proved.verdict), trace.broken(&plan).next().is_none(), "{}", context());
        assert_eq!(proved.certificate.is_some(), is_legal(&proved.verdict), "{}", context());
        let Some(certificate) = proved.certificate else { return };
        assert_eq!(prepared.verify(&schedule, &certificate), Ok(()), "{}", context());

        for other in dice.list(3..=3, |dice| sketch.plan(dice)) {
            if trace.broken(&other).next().is_some() {
                assert!(prepared.verify(&other.schedule(&program), &certificate).is_err(), "{}", context());
                transplanted += 1;
            }
        }
        let in_a_case = certificate.iter().position(|it| !it.cases.is_empty());
        for at in in_a_case.into_iter().chain((!certificate.is_empty()).then(|| dice.below(certificate.len()))) {
            let mut short = certificate.clone();
            missing[usize::from(short.remove(at).cases.is_empty())] += 1;
            assert!(matches!(prepared.verify(&schedule, &short), Err(Rejection::Uncovered(_))), "{}", context());

            let mut altered = certificate.clone();
            altered[at].proof = Proof::new(certificate[at].proof.steps().split_last().unwrap().1.to_vec());
            assert!(matches!(prepared.verify(&schedule, &altered), Err(Rejection::Proof(..))), "{}", context());
        }
    });
    assert!(missing.iter().all(|count| *count >= 20) && transplanted >= 50, "{missing:?} {transplanted}");
}

#[test]
fn a_certificate_for_another_nest_is_rejected() {
    let prepare = |last| {
        Nest::new([0..=3, 0..=last]).access(Access::write("A").index([5, 1], 0)).program().unwrap().prepare().unwrap()
    };
    let schedule = Schedule::tiled([2, 2]);
    let certificate = prepare(4).checker().prove(&schedule).unwrap().certificate.expect("the rows do not overlap");
    assert!(matches!(prepare(5).verify(&schedule, &certificate), Err(Rejection::Proof(..))));
}

#[test]
fn a_proof_of_one_case_or_one_breach_cannot_stand_for_more() {
    let program = |domain| {
        let builder = Program::builder(["N"]).statement("S", ["i"]).domain(domain).order(["i"]);
        builder.writes("A[i]").reads("A[i - 1]").build().unwrap()
    };
    let (legal, illegal) = (program("i = 0 or i = 2"), program("i = 0 or i = 1"));
    let reversed = |program| AffineSchedule::new(program).order("S", ["-i"]).unwrap();
    let honest = legal.prepare().unwrap().checker().prove(&reversed(&legal)).unwrap().certificate.unwrap();
    assert!(honest.iter().any(|it| !it.cases.is_empty()));
    let forgeries: [fn(&mut legality::Refutation); 5] = [
        |_| {},
        |it| it.cases.clear(),
        |it| it.disjunct.breach = None,
        |it| it.cases.iter_mut().for_each(|case| case.0 += 100),
        |it| it.cases.iter_mut().for_each(|case| case.1 = 0),
    ];
    for (number, forge) in forgeries.into_iter().enumerate() {
        let mut forged = honest.clone();
        forged.iter_mut().for_each(forge);
        assert!(illegal.prepare().unwrap().verify(&reversed(&illegal), &forged).is_err(), "{number}");
    }
}

#[test]
fn forged_witnesses_are_rejected() {
    let builder = Program::builder(["N"]).assume("N <= 50").statement("S", ["i"]).domain("0 <= i < N").order(["i"]);
    let program = builder.writes("A[i]").reads("A[i - 1]").reads("A[i]").reads("B[i - 1]").build().unwrap();
    let schedule = AffineSchedule::new(&program).order("S", ["i mod 4", "i"]).unwrap();
    let ints = |numbers: &[i64]| numbers.iter().map(|number| Int::from(*number)).collect::<Vec<_>>();
    let at = |reference, iter: &[i64]| Instance { site: Site { statement: 0, reference }, iter: ints(iter) };
    assert!(program.confirm(&schedule, &ints(&[9]), at(0, &[3]), at(1, &[4])).is_ok());
    let table: [(&[i64], _, _, _); 11] = [
        (&[], at(0, &[3]), at(1, &[4]), "each parameter"),
        (&[9], at(0, &[3, 0]), at(1, &[4]), "each"),
        (&[9], at(0, &[3]), at(7, &[4]), "no such access"),
        (&[51], at(0, &[3]), at(1, &[4]), "assum"),
        (&[4], at(0, &[3]), at(1, &[4]), "outside its loops"),
        (&[9], at(0, &[-1]), at(1, &[0]), "outside its loops"),
        (&[9], at(2, &[3]), at(1, &[4]), "only read"),
        (&[9], at(0, &[3]), at(3, &[4]), "different arrays"),
        (&[9], at(0, &[2]), at(1, &[4]), "different elements"),
        (&[9], at(1, &[3]), at(0, &[2]), "does not come first"),
        (&[9], at(0, &[2]), at(1, &[3]), "keeps the two in order"),
    ];
    let itself = (&[9][..], at(0, &[3]), at(0, &[3]), "does not come first");
    for (params, src, dst, cause) in table.into_iter().chain([itself]) {
        let refusal = program.confirm(&schedule, &ints(params), src, dst);
        assert!(matches!(refusal, Err(Rejection::Witness(said)) if said.contains(cause)), "{cause}: {refusal:?}");
    }
}

#[test]
fn nothing_is_verified_of_an_order_that_may_have_ties() {
    let program = legality::Program::builder(["N"])
        .statement("S", ["i"])
        .domain("0 <= i < 4")
        .order(["0"])
        .writes("x")
        .build()
        .unwrap();
    let prepared = program.prepare_with(&mut omega::Solver::new(omega::Limits::default().steps(1))).unwrap();
    let schedule = legality::AffineSchedule::new(&program).order("S", ["-i"]).unwrap();
    let stopped = legality::Error::Stopped(omega::Stop::Steps);
    assert_eq!(prepared.verify(&schedule, &[]), Err(stopped.clone().into()));
    assert_eq!(prepared.disjuncts(&schedule).err(), Some(stopped));
}
