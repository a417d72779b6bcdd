//! A program written against release 0.1.0, which every later release must compile and pass.
//!
//! It is never edited to fit a change: if it fails, the change breaks users. So it names every public
//! item, and matches exhaustive enums without a wildcard. It leaves alone what may change: wording, which
//! of several witnesses is named, and what is undecided.

#![allow(clippy::all, deprecated, reason = "a new lint is no cause to edit it")]

use race::omega::{self, Formula, Int, Limits, Solver, Stop, Term, Var};
use race::{
    Action, Builder, Check, Doubt, Error, Init, Kind, Launch, Limit, Op, Point, Race, Report, Scope, Semantics, Tensor,
    TensorId, Verdict,
};
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::time::Duration;

/// Compiles only if each type has the traits.
macro_rules! implements {
    ([$($bounds:tt)*]: $($Type:ty),+) => {{
        fn has<T: $($bounds)*>() {}
        $(has::<$Type>();)+
    }};
}

fn is_free(report: &Report) -> Option<bool> {
    match &report.verdict {
        Verdict::RaceFree => Some(true),
        Verdict::Races => Some(false),
        Verdict::Unknown(doubt) => {
            let _: &Doubt = doubt;
            None
        }
    }
}

fn run(check: Check<'_>) -> Report {
    check.run(&mut Solver::default())
}

/// Each of `G` instances stores 64 lanes, `stride` apart.
fn blocks(stride: i64) -> Launch {
    let mut builder: Builder = Launch::builder();
    let (blocks, i): (Var, Var) = (builder.param("G"), builder.lane("i", 64));
    let out: TensorId = builder.tensor(Tensor::new("out"));
    builder.grid([blocks]).op(Op::new("put", Action::Store, out, stride * Launch::pid(0) + i).lanes([i]));
    builder.build().unwrap()
}

/// One instance makes two accesses to a row, the second one element further on.
fn shifted(first: Action, second: Action) -> Launch {
    let mut builder = Launch::builder();
    let (i, row) = (builder.lane("i", 32), builder.tensor(Tensor::new("row")));
    builder.op(Op::new("first", first, row, i).lanes([i])).op(Op::new("second", second, row, i + 1).lanes([i]));
    builder.build().unwrap()
}

#[test]
fn types_keep_their_traits() {
    implements!([Clone + Debug + Eq + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static]:
        Action, Doubt, Error, Init, Kind, Limit, Op, Point, Race, Report, Scope, Semantics, Tensor, TensorId, Verdict);
    implements!([Clone + Debug + Send + Sync + UnwindSafe + RefUnwindSafe + 'static]: Builder, Launch);
    implements!([Copy]: Action, Kind, Limit, Scope, Semantics, TensorId);
    implements!([Hash]: TensorId);
    implements!([Default]: Point);
    implements!([Display]: Limit);
    implements!([std::error::Error]: Doubt, Error);
    assert_eq!((Semantics::default(), Scope::default()), (Semantics::AcquireRelease, Scope::Gpu));
    assert_eq!(Doubt::from(Stop::Time), Doubt::Stop(Stop::Time));
    for doubt in [Doubt::QueryTime, Doubt::Nonlinear, Doubt::Unsupported("why".into()), Doubt::Infeasible("why".into())]
    {
        assert!(!doubt.to_string().is_empty());
    }
    for limit in [Limit::Instances(3_usize), Limit::Iterations, Limit::Launch, Limit::OnlyPairs] {
        assert!(!limit.to_string().is_empty());
    }
}

#[test]
fn a_race_names_two_accesses() {
    assert_eq!(is_free(&race::check(&blocks(64))), Some(true));
    let launch = blocks(60);
    assert_eq!(launch.params().collect::<Vec<&str>>(), ["G"]);
    assert_eq!(launch.find("put"), Ok::<usize, String>(0));
    assert_eq!((launch.ops()[0].name(), launch.ops()[0].action()), ("put", Action::Store));

    let Report { verdict, is_feasible, races, undecided, limits, .. } = race::check(&launch);
    assert_eq!((verdict, is_feasible, races.len()), (Verdict::Races, Some(true), 1));
    assert_eq!((undecided, limits), (Vec::<([String; 2], Doubt)>::new(), Vec::<Limit>::new()));
    let Race { points, params, kind, tensor, byte, is_definite, explanation, .. } = races[0].clone();
    assert_eq!((kind, tensor.as_str(), is_definite), (Kind::WriteAfterWrite, "out", true));
    assert!(!explanation.is_empty());
    assert_eq!(launch.confirm(&params, &points), Ok::<Int, &'static str>(byte.clone()));
    for Point { op, pid, lanes, loops, results, .. } in points {
        let _: (&[Int; 3], [&Vec<(String, Int)>; 3]) = (&pid, [&lanes, &loops, &results]);
        assert_eq!((op.as_str(), (&pid[0] * 60 + &lanes[0].1) * 4), ("put", byte.clone()));
    }

    let point = |pid: i64, lane: i64| {
        let mut point = Point::default();
        (point.op, point.pid[0], point.lanes) = ("put".into(), pid.into(), vec![("i".into(), lane.into())]);
        point
    };
    let params = [("G".to_owned(), Int::from(2))];
    assert_eq!(launch.confirm(&params, &[point(0, 60), point(1, 0)]), Ok(240.into()));
    assert!(launch.confirm(&params, &[point(0, 59), point(1, 0)]).is_err());
}

#[test]
fn kinds_say_who_writes() {
    for actions in [(Action::Store, Action::Load), (Action::Load, Action::Store), (Action::Store, Action::Store)] {
        let told = match race::check(&shifted(actions.0, actions.1)).races[0].kind {
            Kind::ReadAfterWrite => (Action::Store, Action::Load),
            Kind::WriteAfterRead => (Action::Load, Action::Store),
            Kind::WriteAfterWrite => (Action::Store, Action::Store),
        };
        assert_eq!(told, actions);
    }
}

#[test]
fn checks_have_options() -> Result<(), Error> {
    let launch = shifted(Action::Load, Action::Store);
    let mut asked = 0;
    let rule = |earlier: &Op, _: &Op| {
        asked += 1;
        earlier.action() == Action::Load
    };
    assert_eq!(run(Check::new(&launch).fences(rule)).verdict, Verdict::RaceFree);
    assert_eq!(asked, 1);
    let report = run(Check::new(&launch).only_pairs([["second", "second"]])?);
    assert_eq!((report.verdict, report.limits), (Verdict::RaceFree, vec![Limit::OnlyPairs]));
    assert!(Check::new(&launch).only_pairs::<String>(vec![["first".into(), "missing".into()]]).is_err());

    let launch = blocks(60);
    let tuned = Check::new(&launch).query_time(Duration::from_secs(600)).copies(2).precheck(false).table_facts(false);
    assert_eq!(run(tuned).verdict, Verdict::Races);
    assert_eq!(run(Check::new(&launch).at([1])?).verdict, Verdict::Races);
    let report = run(Check::new(&launch).only_at([Int::from(1)])?);
    assert_eq!((report.verdict, report.limits), (Verdict::RaceFree, vec![Limit::Launch]));
    let Err(Error { place, cause, .. }) = Check::new(&launch).at([1, 2]) else { panic!() };
    let _: (String, String) = (place, cause);
    let starved = Check::new(&launch).run(&mut Solver::new(Limits::default().steps(0)));
    assert_ne!(starved.verdict, Verdict::RaceFree);
    Ok(())
}

#[test]
fn launches_are_built_from_text_or_terms() -> Result<(), Box<dyn std::error::Error>> {
    let tensor = Tensor::new(String::from("T")).elem_size(8).length(2).init(Init::List(vec![0.into(), 8.into()]));
    let Tensor { name, elem_size, length, init, .. } = tensor.clone();
    assert_eq!((name.as_str(), elem_size, length), ("T", 8_u32, Some(Term::from(2))));
    assert_eq!(init, Some(Init::List(vec![Int::from(0), Int::from(8)])));

    let mut builder = Launch::builder();
    let (size, i, k) = (builder.param(String::from("S")), builder.lane("i", Int::from(8)), builder.iterator("k"));
    let (table, rows) = (builder.tensor(tensor), builder.tensor(Tensor::new("rows")));
    builder.grid(vec![Term::from(2)]).runs(k, k.within(0..=3)).define("start", "pid0 * S");
    let wide: Result<Formula, omega::Error> = builder.condition("S >= 8");
    let start: Result<Term, omega::Error> = builder.term("start");
    let start = start?;
    assert_eq!(builder.product(Launch::pid(0), size), start);
    assert_eq!(builder.division(i, 4), (Term::from(i).floor_div(4)?, Term::from(i).modulo(4)?));
    let entry: Term = builder.lookup(table, Launch::pid(0));
    let element: Result<(TensorId, Term), String> = builder.element("rows[T[pid0]]");
    assert_eq!(element?, (rows, entry.clone()));

    let packed = builder.tensor(Tensor::new("packed"));
    builder.op(Op::new("get", Action::Load, rows, &start + i).lanes([i]).loops([k]).mask(i.less_than(7)));
    builder.op(Op::new("put", Action::Store, rows, start + i).lanes([i]).loops([k]).after(["get"])).fence();
    builder.op(Op::new(String::from("half"), Action::Store, packed, entry).offset(2).width(2));
    assert_eq!(race::check(&builder.clone().build()?).verdict, Verdict::Races);
    builder.assume(wide?);
    assert_eq!(race::check(&builder.clone().build()?).verdict, Verdict::RaceFree);
    builder.assume(size.at_most(0));
    let report = race::check(&builder.clone().build()?);
    assert!(matches!(report.verdict, Verdict::Unknown(Doubt::Infeasible(_))));
    assert_eq!(report.is_feasible, Some(false));
    builder.param("S");
    assert!(builder.build().is_err());
    Ok(())
}

#[test]
fn atomics_order_accesses() {
    let handover = |release, acquire, scope| {
        let mut builder = Launch::builder();
        let (seen, data) = (builder.result("seen"), builder.tensor(Tensor::new("data")));
        let flag = builder.tensor(Tensor::new("flag").init(Init::Every(0.into())));
        let (producer, consumer) = (Launch::pid(0).equals(0), Launch::pid(0).equals(1));
        builder.grid([2]).op(Op::new("put", Action::Store, data, 0).mask(producer.clone())).fence();
        builder.op(Op::new("set", Action::Exchange, flag, 0).value(1).mask(producer).semantics(release).scope(scope));
        let wait = Op::new("wait", Action::CompareExchange, flag, 0).compare(1).value(1).result(seen);
        builder.op(wait.until(seen.equals(1)).mask(consumer.clone()).semantics(acquire).scope(scope)).fence();
        builder.op(Op::new("get", Action::Load, data, 0).mask(consumer));
        is_free(&race::check(&builder.build().unwrap()))
    };
    assert_eq!(handover(Semantics::Release, Semantics::Acquire, Scope::Gpu), Some(true));
    assert_eq!(handover(Semantics::AcquireRelease, Semantics::AcquireRelease, Scope::Sys), Some(true));
    assert_eq!(handover(Semantics::Relaxed, Semantics::Acquire, Scope::Gpu), Some(false));
    assert_eq!(handover(Semantics::Release, Semantics::Acquire, Scope::Cta), Some(false));

    for action in [Action::Add, Action::Max, Action::Min, Action::And, Action::Or, Action::Xor] {
        let mut builder = Launch::builder();
        let total = builder.tensor(Tensor::new("total"));
        builder.grid([8]).op(Op::new("update", action, total, 0).value(1));
        assert_eq!(is_free(&race::check(&builder.build().unwrap())), Some(true));
    }
}
