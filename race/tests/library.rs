//! What the library promises besides verdicts: the fence rule, costs, threads, and limits on size.

mod common;

use common::{check_every_way, pairs};
use race::omega::{Limits, Solver, Stop, Term};
use race::{Action, Builder, Check, Doubt, Init, Launch, Limit, Op, Report, Semantics, Tensor, Verdict};

fn within(steps: u64, launch: &Launch) -> Report {
    Check::new(launch).run(&mut Solver::new(Limits::default().steps(steps)))
}

/// The least power of two of steps with which a report is as wanted.
fn cost(launch: &Launch, is_wanted: impl Fn(&Report) -> bool) -> u64 {
    (0..40).map(|bits| 1 << bits).find(|steps| is_wanted(&within(*steps, launch))).unwrap()
}

/// Each instance stores a tile and takes a ticket, and the last one reads a tile.
fn last_block(instances: i64, semantics: Semantics) -> Launch {
    let mut builder = Launch::builder();
    let (i, old) = (builder.lane("i", 64), builder.result("old"));
    let data = builder.tensor(Tensor::new("data"));
    let count = builder.tensor(Tensor::new("count").init(Init::Every(0.into())));
    builder.grid([instances]).op(Op::new("put", Action::Store, data, 64 * Launch::pid(0) + i).lanes([i])).fence();
    builder.op(Op::new("done", Action::Add, count, 0).value(1).result(old).semantics(semantics)).fence();
    builder.op(Op::new("get", Action::Load, data, i).lanes([i]).mask(old.equals(instances - 1)));
    builder.build().unwrap()
}

#[test]
fn the_cost_does_not_depend_on_the_grid() {
    for (semantics, verdict) in [(Semantics::AcquireRelease, Verdict::RaceFree), (Semantics::Relaxed, Verdict::Races)] {
        let is_decided = |report: &Report| report.verdict == verdict && report.undecided.is_empty();
        let steps = 2 * cost(&last_block(4, semantics), is_decided);
        for instances in [4, 1000, i32::MAX.into()] {
            assert!(is_decided(&within(steps, &last_block(instances, semantics))), "{instances} in {steps} steps");
        }
    }
}

#[test]
fn too_few_steps_never_make_a_race_disappear() {
    let launch = last_block(4, Semantics::Relaxed);
    assert_eq!(within(0, &launch).verdict, Verdict::Unknown(Doubt::Stop(Stop::Steps)));
    assert!((0..400).all(|steps| within(steps * steps, &launch).verdict != Verdict::RaceFree));
}

#[test]
fn an_unfinished_third_round_leaves_the_verdict_for_two() {
    let mut builder = Launch::builder();
    let (old, out) = (builder.result("old"), builder.tensor(Tensor::new("out")));
    let lock = builder.tensor(Tensor::new("lock").init(Init::Every(0.into())));
    builder.grid([9]).op(Op::new("try", Action::Exchange, lock, 0).value(1).result(old));
    builder.op(Op::new("put", Action::Store, out, 0).mask(old.equals(0)));
    let launch = builder.build().unwrap();
    let is_free = |report: &Report| report.verdict == Verdict::RaceFree;
    assert_eq!(within(cost(&launch, is_free), &launch).limits, [Limit::Instances(2)]);
    assert_eq!(race::check(&launch).limits, [Limit::Instances(3)]);
    assert_eq!(Check::new(&launch).copies(4).run(&mut Solver::default()).limits, [Limit::Instances(4)]);
}

#[test]
fn the_fence_rule_is_asked_once_a_pair_with_the_earlier_first() {
    let launch = last_block(4, Semantics::AcquireRelease);
    let mut asked = Vec::new();
    let rule = |earlier: &Op, later: &Op| {
        asked.push([earlier, later].map(|op| launch.find(op.name()).unwrap()));
        true
    };
    assert_eq!(Check::new(&launch).fences(rule).run(&mut Solver::default()).verdict, Verdict::RaceFree);
    asked.sort_unstable();
    assert_eq!(asked, [[0, 1], [0, 2], [1, 2]]);
}

#[test]
fn threads_share_launches() {
    let launches = [last_block(9, Semantics::Relaxed), scatter(shuffled(64), "T[16*pid0 + i]", "true")];
    let check_all = || launches.each_ref().map(race::check);
    let reports = std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(check_all)).map(|it| it.join().unwrap()));
    assert!(reports.iter().all(|report| *report == check_all()));
}

/// A permutation with no long runs.
fn shuffled(length: i64) -> Vec<i64> {
    let mut table = Vec::from_iter(0..length);
    table.sort_by_key(|n| (n * n * 7919 + n) % 1_000_003);
    table
}

/// A store of 16 lanes in each of any number of instances, with a table `T`.
fn scatter(table: Vec<i64>, index: &str, mask: &str) -> Launch {
    let mut builder = Launch::builder();
    let (blocks, i) = (builder.param("G"), builder.lane("i", 16));
    builder.grid([blocks]).tensor(Tensor::new("T").init(Init::List(table.into_iter().map(Into::into).collect())));
    let out = builder.tensor(Tensor::new("out"));
    let (index, mask) = (builder.term(index).unwrap(), builder.condition(mask).unwrap());
    builder.op(Op::new("put", Action::Store, out, index).lanes([i]).mask(mask));
    builder.build().unwrap()
}

fn tables(length: i64) -> [(Launch, Verdict); 6] {
    let mut repeat = shuffled(length);
    repeat[length as usize - 3] = repeat[20];
    let offsets = Vec::from_iter((0..length).map(|n| 5 * n + n * n % 7 / 2));
    let (each, before_repeat) = ("T[16*pid0 + i]", format!("16*pid0 + i < {}", length - 3));
    [
        (scatter(shuffled(length), each, "true"), Verdict::RaceFree),
        (scatter(repeat.clone(), each, "true"), Verdict::Races),
        (scatter(repeat, each, &before_repeat), Verdict::RaceFree),
        (scatter(shuffled(length).iter().map(|n| n / 2).collect(), each, "true"), Verdict::Races),
        (scatter(offsets.clone(), "T[pid0] + i", "T[pid0] + i < T[pid0 + 1]"), Verdict::RaceFree),
        (scatter(offsets, "T[pid0] + i", "T[pid0] + i <= T[pid0 + 1]"), Verdict::Races),
    ]
}

#[test]
fn the_usual_tables_cost_few_steps_at_any_length() {
    for length in [4096, 100_000] {
        for (at, (launch, verdict)) in tables(length).into_iter().enumerate() {
            assert_eq!(within(5_000_000, &launch).verdict, verdict, "table {at} of {length}");
        }
    }
    for (at, (launch, verdict)) in tables(100).into_iter().enumerate() {
        assert_eq!(check_every_way(&launch, &format!("table {at}")).verdict, verdict);
    }
}

/// Stores to `stride * pid0 + k`, for each `k` below the count.
fn unrolled(count: i64, stride: i64, tensor: Tensor) -> Launch {
    let mut builder = Launch::builder();
    let out = builder.grid([64]).tensor(tensor);
    for k in 0..count {
        builder.op(Op::new(format!("put{k}"), Action::Store, out, stride * Launch::pid(0) + k));
    }
    builder.build().unwrap()
}

#[test]
fn operations_of_one_shape_share_their_prechecks() {
    assert_eq!(within(5_000_000, &unrolled(1000, 1000, Tensor::new("out"))).verdict, Verdict::RaceFree);
    for (tensor, expected) in
        [(Tensor::new("out"), vec![[0, 18], [1, 19]]), (Tensor::new("out").length(19), vec![[0, 18]])]
    {
        let launch = unrolled(20, 18, tensor);
        assert_eq!(Vec::from_iter(pairs(&launch, &check_every_way(&launch, "unrolled"))), expected);
    }
}

#[test]
fn a_hundred_atomics_are_decided_or_left_open() {
    let verdict = |stride: i64| {
        let mut builder = Launch::builder();
        let (old, out) = (builder.result("old"), builder.tensor(Tensor::new("out")));
        let flags = builder.grid([2]).tensor(Tensor::new("flags").init(Init::Every(0.into())));
        builder.op(Op::new("try", Action::Exchange, flags, 0).value(1).result(old));
        for k in 1..100 {
            builder.op(Op::new(format!("set{k}"), Action::Exchange, flags, stride * k).value(1));
        }
        builder.op(Op::new("put", Action::Store, out, 0).mask(old.equals(0)));
        race::check(&builder.build().unwrap()).verdict
    };
    assert_eq!(verdict(1), Verdict::RaceFree);
    assert!(matches!(verdict(0), Verdict::Unknown(Doubt::Unsupported(_))));
}

/// A store at an index over `N`, after some definitions.
fn store_at(index: &str, definitions: impl IntoIterator<Item = (String, String)>) -> Result<Launch, String> {
    let mut builder: Builder = Launch::builder();
    builder.param("N");
    let out = builder.grid([2]).tensor(Tensor::new("out"));
    for (name, text) in definitions {
        builder.define(name, text);
    }
    let index: Term = builder.term(index).map_err(|error| error.to_string())?;
    builder.op(Op::new("put", Action::Store, out, index));
    builder.build().map_err(|error| error.to_string())
}

/// Defines `a0`, and each next name by a rule in which `@` is the one before.
fn chain(first: &str, rule: &str, length: usize) -> Result<Launch, String> {
    let links = (1..=length).map(|at| (format!("a{at}"), rule.replace('@', &format!("a{}", at - 1))));
    store_at(&format!("a{length}"), links.chain([("a0".into(), first.into())]))
}

#[test]
fn long_chains_of_definitions_are_decided() {
    for (rule, length) in [("@ + 1", 10_000), ("@ + @", 60), ("@ + @", 10_000)] {
        let launch = chain("pid0", rule, length).unwrap();
        assert_eq!(race::check(&launch).verdict, Verdict::RaceFree, "{rule}");
    }
    let launch = chain("N", "min(@, @ + 1)", 60).unwrap();
    assert_eq!(pairs(&launch, &race::check(&launch)), [[0, 0]].into());
}

#[test]
fn vast_terms_are_refused_or_left_open() {
    let floors = Vec::from_iter((2..70).map(|n| format!("floor(N / {n})"))).join(" + ");
    for launch in [
        chain("N", "@ * @", 30),
        chain("3", "@ * @", 60),
        chain(&floors, "@ + @", 60),
        store_at(&["N"; 100_000].join("*"), []),
        store_at(&format!("{}N{}", "(".repeat(100_000), ")".repeat(100_000)), []),
        store_at(&"9".repeat(1_000_000), []),
    ] {
        let message = launch.err().unwrap();
        assert!(message.contains("limit"), "{message:.200}");
    }
    let deep = chain("pid0 + N", "floor((@ + 1) / 2)", 10_000).unwrap();
    assert_eq!(race::check(&deep).verdict, Verdict::Unknown(Doubt::Stop(Stop::Depth)));
}
