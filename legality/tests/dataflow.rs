//! Dependences as relations, private arrays and reductions, against the runs of a program.

mod common;

use common::dice::{Tally, for_all};
use common::is_legal;
use common::oracle::{Run, Trace};
use common::programs::{Sketch, describe};
use legality::{AffineSchedule, Kind, Program, Steps};
use omega::{Relation, Solver};
use std::collections::{BTreeMap, BTreeSet};

/// The parameter, and two tuples as their names and values.
type Pair = (i64, [(String, Vec<i64>); 2]);

fn instance(run: &Run) -> (String, Vec<i64>) {
    (format!("S{}", run.statement), run.point[1..].to_vec())
}

fn assert_has_just(relation: &Relation, pairs: &BTreeSet<Pair>, program: &Program) {
    let piece = |(n, [from, to]): &Pair| format!("{}{:?} -> {}{:?} : N = {n}", from.0, from.1, to.0, to.1);
    let truth =
        Relation::parse(&format!("[N] -> {{ {} }}", Vec::from_iter(pairs.iter().map(piece)).join("; "))).unwrap();
    for outliers in [relation.difference(&truth), truth.difference(relation)] {
        let point = outliers.sample(&mut Solver::default()).unwrap();
        assert_eq!(point, None, "{}", describe(program, &AffineSchedule::original(program)));
    }
}

#[test]
fn each_read_sees_the_last_write() {
    let mut flows = Tally::default();
    for_all(120, |dice| {
        let sketch = Sketch::random(dice);
        let (program, trace) = (sketch.program(), Trace::of(&sketch));
        let (Ok(prepared), true) = (program.prepare(), trace.runs.len() <= 60) else { return };
        let (mut last, mut flow, mut unwritten) = (BTreeMap::new(), BTreeSet::new(), BTreeSet::new());
        for run in &trace.runs {
            for is_write in [false, true] {
                for touch in sketch.bodies[run.statement].touches.iter().filter(|touch| touch.is_write == is_write) {
                    let element = (
                        touch.array.to_owned(),
                        Vec::from_iter(touch.subscripts.iter().map(|it| it.value(&run.point))),
                    );
                    let key = (run.point[0], element.clone());
                    match last.get(&key) {
                        _ if is_write => _ = last.insert(key, run),
                        Some(write) => _ = flow.insert((key.0, [instance(write), instance(run)])),
                        None => _ = unwritten.insert((key.0, [instance(run), element])),
                    }
                }
            }
        }
        let found = prepared.checker().dataflow().unwrap();
        assert_has_just(&found.flow, &flow, &program);
        assert_has_just(&found.unwritten, &unwritten, &program);
        flows.add(flow.is_empty());

        let (kind, writes) =
            dice.pick(&[(Kind::Flow, [true, false]), (Kind::Anti, [false, true]), (Kind::Output, [true, true])]);
        let conflicts = trace
            .conflicts
            .iter()
            .filter(|(sites, _)| sites.map(|it| sketch.bodies[it.statement].touches[it.reference].is_write) == writes);
        let pairs = BTreeSet::from_iter(
            conflicts.map(|(_, runs)| (trace.runs[runs[0]].point[0], runs.map(|at| instance(&trace.runs[at])))),
        );
        if pairs.len() <= 100 {
            assert_has_just(&prepared.checker().relation(kind).unwrap(), &pairs, &program);
        }
    });
    flows.assert_mixed();
}

#[test]
fn an_array_is_private_where_no_value_comes_in() {
    let private = |filled: &str, after: &str| {
        let builder = Program::builder(["n"]).statement("Fill", ["i", "j"]).domain(format!("0 <= i < n and {filled}"));
        let builder = builder.order(["0", "i", "0", "j"]).writes("t[j]").statement("Use", ["i", "j"]);
        let builder = builder.domain("0 <= i < n and 0 <= j < n").order(["0", "i", "1", "j"]).reads("t[n - 1 - j]");
        let program = builder.statement("After", [""; 0]).order(["1"]).reads(after).build().unwrap();
        let found = program.prepare().unwrap().checker().dataflow().unwrap();
        Vec::from_iter(found.private.into_iter().map(|it| (it.array, it.name, it.is_read_later)))
    };
    assert_eq!(private("0 <= j < n", "x"), [("t".into(), "i".into(), false)]);
    assert_eq!(private("0 <= j < n", "t[0]"), [("t".into(), "i".into(), true)]);
    assert_eq!(private("0 < j < n", "x"), []);
    assert_eq!(private("i <= j < n", "x"), []);
}

#[test]
fn a_reduction_frees_only_its_own_updates() {
    let program = |other: &str| {
        let builder = Program::builder(["n"]).statement("Add", ["i"]).domain("0 <= i < n").order(["i", "0"]);
        let builder =
            builder.writes("s[0]").reads("s[0]").reads(other).statement("Show", ["i"]).domain("i = n - 1 and n > 0");
        builder.order(["n"]).reads("s[0]").build().unwrap()
    };
    let judge = |program: &Program, first: &str| {
        let schedule = AffineSchedule::new(program).order("Add", ["0", "-i"]).unwrap().order("Show", [first]).unwrap();
        let prepared = program.prepare().unwrap();
        let certified = prepared.checker().prove(&schedule).unwrap();
        certified.certificate.iter().for_each(|proofs| prepared.verify(&schedule, proofs).unwrap());
        let verdict = is_legal(&certified.verdict);
        assert_eq!(certified.certificate.is_some(), verdict);
        assert_eq!(is_legal(&prepared.checker().brute_force(&schedule, &[3.into()]).unwrap()), verdict);
        verdict
    };
    assert!(!judge(&program("x[i]"), "1"));
    assert!(judge(&program("x[i]").reducing("Add").unwrap(), "1"));
    assert!(!judge(&program("x[i]").reducing("Add").unwrap(), "-1"));
    assert!(!judge(&program("s[i]").reducing("Add").unwrap(), "1"));
    assert!(program("x[i]").reducing("Show").unwrap_err().to_string().contains("must write just one element"));
    let reduced = program("x[i]").reducing("Add").unwrap().prepare().unwrap();
    assert!(reduced.checker().dependences().unwrap().list.iter().all(|it| it.dst.statement == 1));
    assert!(is_legal(&reduced.checker().check(&Steps::new()).unwrap()));
}
