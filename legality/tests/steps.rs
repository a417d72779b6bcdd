//! Schedules as steps: the keys that each gives, and what is refused.

mod common;

use common::dice::{Dice, Tally, for_all};
use common::oracle::{Run, Trace};
use common::programs::{Sketch, describe};
use legality::{AffineSchedule, Candidate, Program, Steps};
use omega::Int;

/// Statements `S0`, `S1`, … from their counters and their original orders.
fn program(statements: &[(&str, &str)]) -> Program {
    let builder = statements.iter().enumerate().fold(Program::builder(["N"]), |builder, (at, (iters, order))| {
        builder.statement(format!("S{at}"), iters.split(' ')).order(order.split(", "))
    });
    builder.build().unwrap()
}

/// The keys, with `|` before a parallel position and `;` between statements.
fn keys(program: &Program, steps: &Steps) -> String {
    let schedule = match steps.keys(program) {
        Ok(schedule) => schedule,
        Err(error) => return error.to_string(),
    };
    let key = |at: usize| {
        let mark = |position| if schedule.parallel_positions(at).contains(&position) { "|" } else { "" };
        let terms = schedule.key(at).iter().enumerate();
        Vec::from_iter(terms.map(|(k, term)| format!("{}{}", mark(k), term.named(&program.names(at))))).join(", ")
    };
    Vec::from_iter((0..program.statements().len()).map(key)).join("; ")
}

#[test]
fn each_step_gives_the_expected_keys() {
    let nest = program(&[("i j k", "i, j, k")]);
    let siblings = program(&[("t i", "t, 0, i"), ("t i", "t, 1, i")]);
    let imperfect = program(&[("i j", "i, j, 0"), ("i j k", "i, j, 1, k")]);
    let three = program(&[("i", "i, 0"), ("i", "i, 1"), ("i", "i, 2")]);
    let apart = program(&[("i", "0, i"), ("k", "1, k"), ("j", "2, j")]);
    let backwards = program(&[("i j", "N - i, j")]);
    let renamed = program(&[("i j", "i, j, 0"), ("x y", "x, y, 1"), ("x", "x, 0, 2")]);
    let new = Steps::new;
    let table = [
        (&nest, new(), "i, j, k"),
        (&nest, new().tile([("j", 4), ("k", 8)]), "i, floor(j / 4), floor(k / 8), j, k"),
        (&nest, new().tile([("k", 4), ("i", 8)]), "floor(k / 4), floor(i / 8), i, j, k"),
        (&nest, new().tile([("i", 8)]).tile([("i", 2)]).parallel("i_tile2"), "floor(i / 8), |floor(i / 2), i, j, k"),
        (&nest, new().interchange(["i", "k"]), "k, j, i"),
        (&nest, new().interchange(["k", "i"]), "k, j, i"),
        (&nest, new().interchange(["k", "i", "j"]), "k, i, j"),
        (&nest, new().parallel("j").interchange(["i", "j"]), "|j, i, k"),
        (&nest, new().skew("j", "i", 2).skew("k", "j", 1), "i, 2i + j, 2i + j + k"),
        (&nest, new().reverse("j").shift("j", 3), "i, -j + 3, k"),
        (&siblings, new(), "t, 0, i; t, 1, i"),
        (&siblings, new().fuse(["i"]).shift("i", 1).only(["S1"]), "t, i, 0; t, i + 1, 1"),
        (&siblings, new().distribute("t"), "0, t, i; 1, t, i"),
        (&siblings, new().distribute("t").fuse(["t"]), "t, 0, i; t, 1, i"),
        (&siblings, new().reverse("i").only(["S1"]), "t, 0, i; t, 1, -i"),
        (&siblings, new().parallel("t").only(["S1"]), "|t, 0, i; |t, 1, i"),
        (&siblings, new().tile([("i", 4)]).only(["S0"]), "t, 0, floor(i / 4), i; t, 1, i"),
        (
            &siblings,
            new().tile([("t", 2), ("i", 4)]),
            "floor(t / 2), floor(i / 4), t, 0, i; floor(t / 2), floor(i / 4), t, 1, i",
        ),
        (&imperfect, new().distribute("j").interchange(["j", "k"]), "i, 0, j; i, 1, k, j"),
        (&imperfect, new().interchange(["i", "j"]), "j, i, 0; j, i, 1, k"),
        (&three, new().distribute("i"), "0, i; 1, i; 2, i"),
        (&three, new().distribute("i").only(["S2"]), "0, i, 0; 0, i, 1; 1, i, 0"),
        (&apart, new().fuse(["i", "j"]).reverse("i"), "0, -i, 0; 1, k, 0; 0, -j, 1"),
        (&backwards, new().interchange(["i", "j"]), "j, N - i"),
        (
            &renamed,
            new().shift("i", 1).tile([("j", 2)]),
            "i + 1, floor(j / 2), j, 0; x + 1, floor(y / 2), y, 1; x + 1, 0, 0, 2",
        ),
    ];
    for (program, steps, expected) in table {
        assert_eq!(keys(program, &steps), expected, "{steps:?}");
    }
}

#[test]
fn refusals_name_the_step_and_the_cause() {
    let program = program(&[("row j", "row, 0, j"), ("row k", "row, 1, k")]);
    let new = || Steps::new().shift("row", 1);
    let table = [
        (new().reverse("rwo"), "unknown loop `rwo`; did you mean `row`?"),
        (new().reverse("k").only(["S0"]), "unknown loop `k`"),
        (new().reverse("k").only(["S7"]), "unknown statement `S7`"),
        (new().tile([("j", 0)]), "at least 1"),
        (new().tile([("j", 2), ("j", 2)]), "named twice"),
        (new().tile([("row", 2), ("j", 2)]), "`S1` would be in the tiles, but is not in loop `j`; distribute first"),
        (new().tile([("j", 2); 0]), "names no loop"),
        (new().fuse(["j"; 0]), "names no loop"),
        (new().fuse(["j"]), "no two such loops"),
        (new().interchange(["j"]), "two or more"),
        (new().interchange(["row", "j"]), "not perfectly nested"),
        (new().skew("j", "k", 1), "all around one statement"),
    ];
    for (steps, cause) in table {
        let message = keys(&program, &steps);
        assert!(message.starts_with("Schedule.Steps[1]") && message.contains(cause), "{message}");
    }
}

#[test]
fn steps_that_swell_are_refused() {
    let program = program(&[("i j", "i, j")]);
    let tiles = (2..300).fold(Steps::new(), |steps, size| steps.tile([("i", size)]));
    let mut skews = (2..80).fold(Steps::new(), |steps, size| steps.tile([("j", size)]));
    skews = (2..79).fold(skews, |steps, number| steps.skew("i", format!("j_tile{number}"), 1));
    skews = (0..100).fold(skews, |steps, _| steps.skew("j", "i", 1).skew("i", "j", 1));
    for steps in [tiles, skews] {
        assert!(keys(&program, &steps).contains("which is the limit"));
    }
}

/// The parameter, the padded key and the statement, which together say when an instance runs.
fn moment(schedule: &AffineSchedule, run: &Run) -> (i64, Vec<Int>, usize) {
    let point: Vec<Int> = run.point.iter().map(|value| Int::from(*value)).collect();
    let mut key: Vec<Int> = schedule.key(run.statement).iter().map(|term| term.evaluate(&point).unwrap()).collect();
    key.resize(64, Int::ZERO);
    (run.point[0], key, run.statement)
}

#[test]
fn no_steps_keep_the_original_order() {
    for_all(1000, |dice| {
        let sketch = Sketch::random(dice);
        let (program, steps) = (sketch.program(), Steps::new());
        let schedule = steps.keys(&program).unwrap();
        let moments: Vec<_> = Trace::of(&sketch).runs.iter().map(|run| moment(&schedule, run)).collect();
        assert!(moments.is_sorted_by(|a, b| a < b), "{}", describe(&program, &schedule));
    });
}

fn one_more(dice: &mut Dice, steps: Steps) -> Steps {
    let mut name = || dice.pick(&["i", "i", "i", "j", "j", "k", "i_tile"]);
    let (a, b, c, amount) = (name(), name(), name(), dice.int(-1..=3));
    let steps = match dice.below(10) {
        0 => steps.tile([(a, amount)]),
        1 => steps.tile([(a, 2), (b, 3)]),
        2 => steps.interchange([a, b, c].into_iter().take(2 + dice.below(2))),
        3 => steps.skew(a, b, amount),
        4 => steps.shift(a, amount),
        5 => steps.reverse(a),
        6 | 7 => steps.fuse([a, b]),
        8 => steps.distribute(a),
        _ => steps.parallel(a),
    };
    if dice.one_in(4) { steps.only([dice.pick(&["S0", "S1"])]) } else { steps }
}

#[test]
fn any_steps_are_refused_or_give_each_instance_its_own_key() {
    let mut tally = Tally::default();
    for_all(600, |dice| {
        let sketch = Sketch::random(dice);
        let (program, mut steps) = (sketch.program(), Steps::new());
        for _ in 0..12 {
            let longer = one_more(dice, steps.clone());
            let is_accepted = longer.keys(&program).is_ok();
            tally.add(is_accepted);
            steps = if is_accepted { longer } else { steps };
        }
        let (schedule, runs) = (steps.keys(&program).unwrap(), Trace::of(&sketch).runs);
        let moments: std::collections::BTreeSet<_> = runs.iter().map(|run| moment(&schedule, run)).collect();
        assert_eq!(moments.len(), runs.len(), "{steps:?}{}", describe(&program, &schedule));
    });
    tally.assert_mixed();
}

#[test]
fn a_name_that_two_nested_loops_have_is_refused() {
    let program = Program::builder(["N"])
        .statement("A", ["i"])
        .domain("0 <= i < N")
        .order(["i", "0"])
        .writes("s[i]")
        .statement("B", ["k", "i"])
        .domain("0 <= k < N and 0 <= i < N")
        .order(["k", "1", "i"])
        .writes("s[k]")
        .build()
        .unwrap();
    let error = program.prepare().unwrap().checker().check(&Steps::new().parallel("i")).unwrap_err();
    assert!(error.to_string().contains("holds another of that name"), "{error}");
}
