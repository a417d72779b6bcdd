//! Programs, maps and trees in isl's terms.

#![cfg(feature = "isl")]

mod common;

use common::dice::{Tally, for_all};
use common::is_legal;
use common::oracle::Trace;
use common::programs::{Sketch, describe};
use legality::isl::{IslProgram, IslSchedule, Property};
use legality::{Candidate, Program, Remedy, Steps};
use omega::{Relation, Solver};

const DOMAIN: &str = "[n] -> { S[i, j] : 0 <= i, j < n; T[i] : 0 <= i < n }";

/// `S` has the distance `(1, 0)`, and `T` reads a whole row.
fn rows() -> Program {
    let program = IslProgram::new(DOMAIN, "{ S[i, j] -> [i, 0, j]; T[i] -> [i, 1, 0] }");
    let program = program.reads("[n] -> { S[i, j] -> A[i - 1, j] : i > 0; T[i] -> A[i, e] : 0 <= e < n }");
    program.writes("{ S[i, j] -> A[i, j]; T[i] -> B[i] }").to_program().unwrap()
}

/// A tree over that domain. Its texts are in single quotes.
fn tree(child: &str) -> String {
    format!("{{ domain: \"{DOMAIN}\", child: {} }}", child.replace('\'', "\""))
}

fn verdict(program: &Program, schedule: &impl Candidate) -> bool {
    is_legal(&program.prepare().unwrap().checker().check(schedule).unwrap())
}

#[test]
fn a_converted_program_has_the_verdicts_of_its_runs() {
    let mut verdicts = Tally::default();
    for_all(150, |dice| {
        let sketch = Sketch::random(dice);
        let (mut plan, program) = (sketch.plan(dice), sketch.program());
        plan.parallel.iter_mut().for_each(Vec::clear);
        let (schedule, Ok(_)) = (plan.schedule(&program), program.prepare()) else { return };
        let converted = IslProgram::of(&program).unwrap().to_program().unwrap();
        let map = IslProgram::schedule_of(&program, &schedule).unwrap();
        let truth = Trace::of(&sketch).broken(&plan).next().is_none();
        // Simplified, a map is constraints on its outputs, as isl prints it.
        let printed = Relation::parse(&map).unwrap().to_isl(&mut Solver::new(omega::Limits::default().steps(1 << 22)));
        for (text, may_be_refused) in [(map, false)].into_iter().chain(printed.map(|text| (text, true))) {
            match IslSchedule::parse(&text, &converted) {
                Ok(read) => assert_eq!(verdict(&converted, &read), truth, "{text}{}", describe(&program, &schedule)),
                Err(error) => assert!(may_be_refused && error.to_string().contains("cannot solve"), "{error}: {text}"),
            }
        }
        verdicts.add(truth);
    });
    verdicts.assert_mixed();
}

#[test]
fn what_is_unordered_must_be_independent() {
    let (s, t) = ("{ filter: '{ S[i, j] }', child: { schedule: '[{ S[i, j] -> [(i)] }]' } }", "{ filter: '{ T[i] }' }");
    let table = [
        ("{ S[i, j] -> [i, 0]; T[i] -> [i, 1] }".into(), true),
        ("{ S[i, j] -> [i]; T[i] -> [i] }".into(), false),
        ("{ S[i, j] -> [0, j]; T[i] -> [1, 0] }".into(), false),
        ("{ S[i, j] -> [o, p] : p = 0 and i - 1 <= 2o <= i; T[i] -> [i, 1] }".into(), false),
        ("{ S[i, j] -> [o, p] : (o - 3i) mod 7 = 0 and 3i <= o < 3i + 7 and p = 0; T[i] -> [3i, 1] }".into(), true),
        (tree(&format!("{{ sequence: [ {s}, {t} ] }}")), true),
        (tree(&format!("{{ sequence: [ {t}, {s} ] }}")), false),
        (tree(&format!("{{ mark: 'm', child: {{ set: [ {s}, {t} ] }} }}")), false),
        (tree(&format!("{{ context: '[n] -> {{ [] : n <= 0 }}', child: {{ set: [ {s}, {t} ] }} }}")), true),
        (tree(&format!("{{ context: '[n] -> {{ [] : n <= 1 }}', child: {{ set: [ {s}, {t} ] }} }}")), false),
    ];
    let program = rows();
    let prepared = program.prepare().unwrap();
    for (text, truth) in table {
        let (schedule, mut checker) = (IslSchedule::parse(&text, &program).unwrap(), prepared.checker());
        let certified = checker.prove(&schedule).unwrap();
        assert_eq!(is_legal(&certified.verdict), truth, "{text}");
        assert_eq!(certified.certificate.is_some(), truth, "{text}");
        certified.certificate.iter().for_each(|proofs| prepared.verify(&schedule, proofs).unwrap());
        let runs = [0, 1, 3].map(|n| is_legal(&checker.brute_force(&schedule, &[n.into()]).unwrap()));
        assert_eq!(runs == [true; 3], truth, "{text}");
    }
}

#[test]
fn claims_are_checked_within_the_outer_bands() {
    let program = rows();
    let prepared = program.prepare().unwrap();
    let false_claims = |band: &str| {
        let text = tree(&format!(
            "{{ sequence: [ {{ filter: '{{ S[i, j] }}', child: {band} }}, {{ filter: '{{ T[i] }}' }} ] }}"
        ));
        let schedule = IslSchedule::parse(&text, &program).unwrap();
        assert!(verdict(&program, &schedule));
        let broken = schedule.claims().filter(|claim| !is_legal(&prepared.checker().check(claim).unwrap()));
        Vec::from_iter(broken.map(|claim| (claim.property, claim.band, claim.member)))
    };
    let [i, j, skewed] = ["i", "j", "j - i"].map(|term| format!("{{ S[i, j] -> [({term})] }}"));
    let flags = "permutable: 1, coincident: [ 0, 1 ]";
    assert_eq!(false_claims(&format!("{{ schedule: '[{i}, {j}]', {flags} }}")), []);
    assert_eq!(false_claims(&format!("{{ schedule: '[{j}, {i}]', {flags} }}")), [(Property::Coincident, 0, 1)]);
    assert_eq!(
        false_claims(&format!("{{ schedule: '[{i}, {skewed}]', {flags} }}")),
        [(Property::Coincident, 0, 1), (Property::Permutable, 0, 1)]
    );
    let nested =
        format!("{{ schedule: 'L[{i}]', child: {{ schedule: '[{skewed}]', permutable: 1, coincident: [ 1 ] }} }}");
    assert_eq!(false_claims(&nested), []);
}

#[test]
fn a_schedule_that_does_not_fit_is_refused_with_its_cause() {
    let all = "{ filter: '{ S[i, j]; T[i] }' }";
    let table = [
        ("{ S[i, j] -> [i] }".into(), "it never runs T[0] (when n = 1)"),
        ("{ S[i, j] -> [i] : j != 2; T[i] -> [i] }".into(), "it never runs S[0, 2] (when n = 3)"),
        ("{ S[i, j] -> [i]; T[i] -> [o] : i <= o <= 2i }".into(), "it runs T[1] (when n = 2) more than once"),
        ("{ S[i, j] -> [i]; T[i] -> [i]; T[2] -> [0] }".into(), "it runs T[2] (when n = 3) more than once"),
        ("{ S[i, j] -> [i, j]; T[i] -> [i] }".into(), "isl does not order times in `[_, _]` and `[_]`"),
        ("[m] -> { S[i, j] -> [m]; T[i] -> [i] }".into(), "no parameter `m`"),
        (
            "domain: \"[n] -> { S[i, j] : 0 <= i, j < n; T[i] : 0 <= i <= n }\"".into(),
            "runs T[0] (when n = 0), which the",
        ),
        (tree(&format!("{{ sequence: [ {all}, {all} ] }}")), "more than once"),
        (tree("{ filter: '{ S[i, j] }' }"), "it never runs T[0]"),
        (tree("{ guard: '{ [] }' }"), "`guard` nodes are not supported"),
        (tree("{ extension: '{ [] -> X[] }' }"), "`extension` nodes are not supported"),
        (tree("{ schedule: '[{ S[i, j] -> [(i)]; T[i] -> [(i)] }]', coincident: [ 1, 1 ] }"), "2 flags for 1 members"),
        (
            tree("{ schedule: '[{ S[i, j] -> [(i)]; T[i] -> [(i)] }]', child: { context: '{ [t] : t < 4 }' } }"),
            "context is false at S[4, 0]",
        ),
        (tree(&format!("{{ sequence: [ &a {all}, *a ] }}")), "no aliases"),
        (tree(&("{ mark: 'm', child: ".repeat(200) + "leaf" + &" }".repeat(200))), "nested more than 120 deep"),
    ];
    let program = rows();
    for (text, cause) in table {
        let error = IslSchedule::parse(&text, &program).unwrap_err().to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
    assert!(Steps::new().keys(&program).unwrap_err().to_string().contains("give an isl map or tree"));
}

#[test]
fn a_program_that_does_not_fit_is_refused_with_its_cause() {
    let plain = IslProgram::new("{ S[i] : 0 <= i < 4 }", "{ S[i] -> [0] }").writes("{ S[i] -> A[i] }");
    assert!(plain.to_program().is_ok());
    let table = [
        (plain.clone().reads("{ S[i] -> A[0] }"), "Isl.Original: it leaves S[0] and S[1] unordered"),
        (plain.clone().reads("{ s[i] -> A[0] }"), "Isl.Reads: the domain has no statement `s[_]`"),
        (plain.clone().reads("{ S[i] }"), "Isl.Reads: expected a map"),
        (plain.context("{ [n] : n > 0 }"), "Isl.Context: expected a set of parameters"),
    ];
    for (program, cause) in table {
        let error = program.to_program().unwrap_err().to_string();
        assert!(error.starts_with(cause), "{error}");
    }
}

#[test]
fn a_repair_has_the_form_of_the_request() {
    let program = rows();
    let prepared = program.prepare().unwrap();
    let band = tree(
        "{ schedule: '[{ S[i, j] -> [(-i)]; T[i] -> [(-i)] }, { S[i, j] -> [(j)]; T[i] -> [(0)] }]', coincident: [ 0, 1 ] }",
    );
    for text in ["{ S[i, j] -> [j, i]; T[i] -> [0, i] }", &band] {
        let request = IslSchedule::parse(text, &program).unwrap();
        let Remedy::Found(repair) = prepared.checker().mend_isl(&request).unwrap() else { panic!("{text}") };
        assert_eq!(repair.is_tree(), request.is_tree());
        let brute = |schedule| is_legal(&prepared.checker().brute_force(schedule, &[4.into()]).unwrap());
        assert!(brute(&repair) && !brute(&request), "{repair}");
    }
}

#[test]
fn a_schedule_that_no_tree_expresses_is_not_converted() {
    let statement = |builder: legality::ProgramBuilder, name| builder.statement(name, [""; 0]).writes("x");
    let program = ["A", "B", "C"].into_iter().fold(Program::builder([""; 0]), statement).build().unwrap();
    let keys = [("A", "0"), ("B", "1"), ("C", "2")].into_iter();
    let keys = keys.fold(legality::AffineSchedule::new(&program), |keys, (name, key)| keys.order(name, [key]).unwrap());
    let keys = keys.parallel_in("A", [0]).unwrap();
    assert!(IslProgram::schedule_of(&program, &keys).is_ok());
    assert!(IslProgram::schedule_of(&program, &keys.parallel_in("B", [0]).unwrap()).is_err());
}

#[test]
fn a_schedule_is_only_for_the_instances_that_it_was_read_for() {
    let program = |domain: &str| IslProgram::new(domain, "{ S[i] -> [i] }").to_program().unwrap();
    let narrow = program("[n] -> { S[i] : 0 <= i < n }");
    let schedule = IslSchedule::parse("{ S[i] -> [i] : i >= 0 }", &narrow).unwrap();
    assert!(schedule.keys(&narrow.assuming("n > 4").unwrap()).is_ok());
    assert!(schedule.keys(&program("[n] -> { S[i] : i < n }")).is_err());
}

#[test]
fn a_stated_time_has_the_keys_of_the_same_time_as_a_constraint() {
    const VALUES: &str =
        "i; 7; n - 2j; (j); -i mod 3; 2i mod 3; floor(i/2 + j/3); i - (i) mod 8; min(i, n) + floor((j + 1)/4); i/2";
    let (program, values) = (rows(), Vec::from_iter(VALUES.split("; ")));
    let keys = |map: String| {
        let schedule = IslSchedule::parse(&format!("[n] -> {{ T[k] -> [k, n]; S[i, j] -> {map} }}"), &program);
        schedule
            .map(|it| it.keys(&program).unwrap().into_owned())
            .map_err(|error| error.to_string().contains("never runs"))
    };
    for (a, b) in values.iter().flat_map(|a| values.iter().map(move |b| (a, b))) {
        for condition in ["", ": i < n", ": j > 0", ": i >= 0 or j = 1"] {
            let stated = keys(format!("[{a}, {b}] {condition}"));
            assert_eq!(stated.is_ok(), condition != ": j > 0" && ![*a, *b].contains(&"i/2"), "{a}, {b} {condition}");
            assert_eq!(stated, keys(format!("[a = {a}, b = {b}] {condition}")), "{a}, {b} {condition}");
        }
    }
}
