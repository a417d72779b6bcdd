//! Repairs of illegal schedules, and the sizes at which a schedule is legal.

mod common;

use common::dice::{Tally, for_all};
use common::is_legal;
use common::oracle::Trace;
use common::programs::{Sketch, describe};
use legality::{AffineSchedule, Candidate, Program, Repair, Steps};
use omega::{Limits, Solver, Stop};

/// PolyBench's stencil over these offsets: two sweeps between `A` and `B`, or one in place.
fn stencil(counters: &[&str], offsets: &[&[i64]], sweeps: &[(&str, &str)]) -> Program {
    let space = &counters[1..];
    let element = |array: &str, offset: &[i64]| {
        space.iter().zip(offset).fold(array.to_owned(), |text, (name, by)| format!("{text}[{name} + {by}]"))
    };
    let domain = space.iter().fold("0 <= t < T".to_owned(), |text, name| format!("{text} and 1 <= {name} < N - 1"));
    let mut builder = Program::builder(["T", "N"]);
    for (at, (from, to)) in sweeps.iter().enumerate() {
        builder = builder.statement(format!("S{at}"), counters.iter().copied()).domain(domain.clone());
        builder = builder.order([&["t", ["0", "1"][at]], space].concat()).writes(element(to, &[0, 0]));
        builder = offsets.iter().fold(builder, |builder, offset| builder.reads(element(from, offset)));
    }
    builder.build().unwrap()
}

/// jacobi-1d, jacobi-2d and seidel-2d, each with the least repair of its tiling.
fn stencils() -> [(Program, Steps); 3] {
    let jacobi = [("A", "B"), ("B", "A")];
    let nine: [&[i64]; 9] = [&[0, 0], &[0, -1], &[0, 1], &[-1, 0], &[1, 0], &[-1, -1], &[-1, 1], &[1, -1], &[1, 1]];
    [
        (
            stencil(&["t", "i"], &[&[-1], &[0], &[1]], &jacobi),
            Steps::new().skew("i", "t", 2).shift("i", 1).only(["S1"]),
        ),
        (
            stencil(&["t", "i", "j"], &nine[..5], &jacobi),
            Steps::new().skew("j", "t", 2).skew("i", "t", 2).shift("i", 1).only(["S1"]).shift("j", 1).only(["S1"]),
        ),
        (
            stencil(&["t", "i", "j"], &nine, &[("A", "A")]),
            Steps::new().skew("j", "i", 1).skew("j", "t", 2).skew("i", "t", 1),
        ),
    ]
}

/// The repair, which must come within a budget, and be legal.
fn repair(program: &Program, schedule: &impl Candidate) -> Option<Repair> {
    let prepared = program.prepare().unwrap();
    assert!(!is_legal(&prepared.checker().check(schedule).unwrap()));
    let solver = Solver::new(Limits::default().steps(200_000_000));
    let repair = prepared.checker_with(solver).repair(schedule).unwrap().unwrap();
    assert!(repair.iter().all(|repair| is_legal(&prepared.checker().check(&repair.schedule).unwrap())));
    repair
}

fn tiles(program: &Program, steps: Steps, size: i64) -> Steps {
    steps.tile(program.statements()[0].iters().iter().map(|name| (name, size)))
}

/// A schedule from a pattern. A part with `#` is repeated for each counter, and `@` is the statement's place.
fn by_pattern(program: &Program, pattern: &str) -> AffineSchedule {
    program.statements().iter().enumerate().fold(AffineSchedule::new(program), |schedule, (at, statement)| {
        let key = pattern.split("; ").flat_map(|part| {
            let copies = if part.contains('#') { statement.iters().len() } else { 1 };
            statement.iters()[..copies].iter().map(move |name| part.replace('#', name).replace('@', &at.to_string()))
        });
        schedule.order(statement.name(), key).unwrap()
    })
}

#[test]
fn time_tiling_by_steps_gets_the_least_skews_and_shifts() {
    for (program, least) in stencils() {
        for sizes in [&[32][..], &[64, 8]] {
            let tiled = |start: Steps| sizes.iter().fold(start, |steps, size| tiles(&program, steps, *size));
            let repair = repair(&program, &tiled(Steps::new())).unwrap();
            assert_eq!(repair.steps, least);
            assert_eq!(repair.schedule, *tiled(least.clone()).keys(&program).unwrap());
        }
    }
}

#[test]
fn time_tiling_by_keys_gets_the_same_in_every_spelling() {
    let patterns = [
        "floor(# / 32); #",
        "floor(# / 32); #; @",
        "floor(# / 32); t; @; #",
        "floor(# / 32); # mod 32",
        "floor(# / 32); t mod 32; @; # mod 32",
        "floor(# / 32); # - 32*floor(# / 32)",
        "floor(# / 64); floor(# / 8); #",
        "floor(# / 64); floor((# mod 64) / 8); # mod 8",
        "floor(# / 64); floor(# / 8) mod 8; # mod 8",
    ];
    for (program, least) in stencils() {
        for pattern in patterns {
            let found = repair(&program, &by_pattern(&program, pattern));
            assert_eq!(found.map(|repair| repair.steps).as_ref(), Some(&least), "{pattern}");
        }
    }
}

#[test]
fn a_wavefront_of_parallel_tiles_is_repaired() {
    let [(program, least), ..] = stencils();
    let wavefront = by_pattern(&program, "floor(t / 32) + floor(i / 32); floor(i / 32); t; @; i").parallel([1]);
    assert_eq!(repair(&program, &wavefront).unwrap().steps, least);
}

#[test]
fn a_shift_is_negative_where_nothing_else_can_move() {
    let builder = Program::builder(["N"]).statement("first", ["i"]).domain("0 <= i < 3").order(["0", "i"]);
    let program = builder.writes("A[i]").statement("last", [""; 0]).order(["1"]).reads("A[2]").build().unwrap();
    let schedule = AffineSchedule::new(&program).order("first", ["i"]).unwrap().order("last", ["0"]).unwrap();
    assert_eq!(repair(&program, &schedule).unwrap().steps, Steps::new().shift("i", -2).only(["first"]));
}

#[test]
fn that_there_is_no_repair_is_told_within_a_budget() {
    for (program, _) in stencils() {
        let tiled = || tiles(&program, Steps::new(), 32);
        for steps in [tiled().reverse("t_tile"), tiled().parallel("t_tile"), tiled().parallel("i_tile")] {
            assert_eq!(repair(&program, &steps), None, "{steps:?}");
        }
    }
}

#[test]
fn repairs_of_random_schedules_are_legal_by_brute_force() {
    let mut tally = Tally::default();
    for_all(400, |dice| {
        let sketch = Sketch::random(dice);
        let (program, plan) = (sketch.program(), sketch.plan(dice));
        let (prepared, schedule) = (program.prepare().unwrap(), plan.schedule(&program));
        let is_legal_as_given = Trace::of(&sketch).broken_pairs(&plan).is_empty();
        let solver = Solver::new(Limits::default().steps(2_000_000));
        match prepared.checker_with(solver).repair(&schedule).unwrap() {
            Ok(found) if is_legal_as_given => assert_eq!(found.map(|repair| repair.steps), Some(Steps::new())),
            Ok(found) => {
                tally.add(found.is_some());
                for (repair, size) in found.iter().flat_map(|it| sketch.sizes.clone().map(move |size| (it, size))) {
                    let verdict = prepared.checker().brute_force(&repair.schedule, &[size.into()]).unwrap();
                    assert!(is_legal(&verdict), "{}", describe(&program, &repair.schedule));
                }
            }
            Err(stop) => assert_eq!(stop, Stop::Steps, "{}", describe(&program, &schedule)),
        }
    });
    tally.assert_mixed();
}

#[test]
fn conditions_equal_the_oracle_at_each_size() {
    let mut tally = Tally::default();
    for_all(1000, |dice| {
        let sketch = Sketch::random(dice);
        let (program, trace, plan) = (sketch.program(), Trace::of(&sketch), sketch.plan(dice));
        let schedule = plan.schedule(&program);
        let condition = program.prepare().unwrap().checker().conditions(&schedule).unwrap().unwrap();
        for size in sketch.sizes {
            let expected = trace.broken(&plan).all(|(_, [run, _])| run.point[0] != size);
            assert_eq!(condition.evaluate(&[size.into()]), Some(expected), "{size}{}", describe(&program, &schedule));
            tally.add(expected);
        }
    });
    tally.assert_mixed();
}

#[test]
fn conditions_on_two_sizes_equal_brute_force() {
    let [(program, _), ..] = stencils();
    let prepared = program.prepare().unwrap();
    for pattern in ["floor(# / 4); #", "floor((t + 2i) / 8) + floor((t - i) / 8); floor((t - i) / 8); t; @; i"] {
        let schedule = by_pattern(&program, pattern);
        let condition = prepared.checker().conditions(&schedule).unwrap().unwrap();
        for sizes in common::dice::points(&[-1..=10, -1..=12]) {
            let sizes = [sizes[0].into(), sizes[1].into()];
            let expected = is_legal(&prepared.checker().brute_force(&schedule, &sizes).unwrap());
            assert_eq!(condition.evaluate(&sizes), Some(expected), "{pattern} at {sizes:?}");
        }
    }
}
