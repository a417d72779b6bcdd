//! Repairs by several kinds of move, judged by running the program.

mod common;

use common::dice::{Tally, for_all};
use common::is_legal;
use common::oracle::Trace;
use common::programs::{Sketch, describe};
use legality::{Concession, Program, Remedy, Step, Steps};
use omega::{Int, Limits, Solver};

#[test]
fn a_repair_is_legal_and_changes_something() {
    let mut found = Tally::default();
    for_all(80, |dice| {
        let sketch = Sketch::random(dice);
        let (plan, program, trace) = (sketch.plan(dice), sketch.program(), Trace::of(&sketch));
        let (Ok(prepared), Some(_)) = (program.prepare(), trace.broken(&plan).next()) else { return };
        let solver = Solver::new(Limits::default().steps(400_000));
        let remedy = prepared.checker_with(solver).mend(&plan.schedule(&program)).unwrap();
        found.add(matches!(remedy, Remedy::Found(_)));
        let Remedy::Found(repair) = remedy else { return };
        let depth = (0..sketch.bodies.len()).map(|at| repair.key(at).len()).max().unwrap();
        let keys = Vec::from_iter(trace.runs.iter().map(|run| {
            let point = Vec::from_iter(run.point.iter().map(|value| Int::from(*value)));
            let value =
                |at: usize| repair.key(run.statement).get(at).map_or(Int::ZERO, |it| it.evaluate(&point).unwrap());
            Vec::from_iter((0..depth).map(value))
        }));
        let is_kept = |x: usize, y: usize| {
            let places = [x, y].map(|at| trace.runs[at].statement);
            match (0..depth).find(|at| keys[x][*at] != keys[y][*at]) {
                Some(at) => {
                    keys[x][at] < keys[y][at] && !places.iter().all(|it| repair.parallel_positions(*it).contains(&at))
                }
                None => places[0] < places[1],
            }
        };
        assert!(trace.conflicts.iter().all(|(_, [x, y])| is_kept(*x, *y)), "{}", describe(&program, &repair));
        let mut pairs = (0..keys.len()).flat_map(|y| (0..y).map(move |x| (x, y)));
        let is_changed = pairs.any(|(x, y)| trace.runs[x].point[0] == trace.runs[y].point[0] && !is_kept(x, y));
        assert!(is_changed, "{}", describe(&program, &repair));
    });
    found.assert_mixed();
}

fn sweep(reads: &[&str]) -> Program {
    let builder = Program::builder(["n"]).statement("S", ["y", "x"]).domain("0 <= y < n and 0 <= x < n");
    reads
        .iter()
        .fold(builder.order(["y", "x"]).writes("A[y][x]"), |builder, read| builder.reads(*read))
        .build()
        .unwrap()
}

#[test]
fn steps_are_added_and_none_is_dropped() {
    let table = [
        (sweep(&["A[y - 1][x + 1]", "A[y][x - 1]"]), Steps::new().interchange(["y", "x"])),
        (sweep(&["A[y - 1][x]", "A[y][x - 1]"]), Steps::new().parallel("x")),
        (sweep(&["A[y - 1][x]", "A[y][x - 1]"]), Steps::new().tile([("y", 4), ("x", 4)]).parallel("x_tile")),
    ];
    for (program, request) in table {
        let prepared = program.prepare().unwrap();
        let Remedy::Found(repair) = prepared.checker().mend_steps(&request).unwrap() else { panic!("{request:?}") };
        assert!(is_legal(&prepared.checker().brute_force(&repair, &[9.into()]).unwrap()));
        let kept = repair.iter().filter(|(step, _)| !matches!(step, Step::Skew(..)));
        assert!(kept.eq(request.iter()), "{repair:?}");
    }
}

#[test]
fn without_a_repair_it_says_what_to_give_up() {
    let prepared = sweep(&["A[y][x - 1]", "A[y - 1][n - 1]"]).prepare().unwrap();
    let table = [
        (Steps::new().parallel("x"), Concession::Parallel("x".into())),
        (Steps::new().reverse("y"), Concession::Loop("-y".into())),
    ];
    for (request, concession) in table {
        let Remedy::GiveUp(obstruction) = prepared.checker().mend_steps(&request).unwrap() else {
            panic!("{request:?}")
        };
        assert_eq!((obstruction.concession, obstruction.witness.array()), (concession, "A"));
    }
}
