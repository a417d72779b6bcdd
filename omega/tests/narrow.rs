//! The vector path at the edges of what it accepts. `solve` tries it first and `prove` never does,
//! so each wrong answer of the one meets a checked certificate of the other.

mod common;

use common::dice::{Dice, Tally, for_all};
use common::{Rows, certified};
use omega::{Error, Limits, Outcome, Solver, Stop, System, Var};

/// The largest coefficient, and the first constant that is too large.
const LANE: i64 = i16::MAX as i64;
const CONSTANT: i64 = 1 << 46;

/// One vector holds 16 variables, and two hold 32. Past 64 they are numbered anew.
const WIDTHS: [usize; 9] = [2, 3, 15, 16, 17, 32, 33, 64, 65];

/// The lanes at the ends of the vectors.
fn edge_lanes(vars: usize) -> Vec<usize> {
    let mut lanes = vec![0, 1, 15, 16, 31, vars - 1];
    lanes.retain(|lane| *lane < vars);
    lanes
}

fn signed(dice: &mut Dice, size: i64) -> i64 {
    size * dice.pick(&[1, -1])
}

/// Sizes that alone, or in a sum or a product of two, come near the end of a lane.
fn edge_coefficient(dice: &mut Dice) -> i64 {
    let size = dice.pick(&[1, 1, 1, 2, 128, 181, 256, LANE / 3, LANE / 2, LANE - 2, LANE, 2 * LANE + 2]);
    let size = size + dice.int(-1..=1);
    signed(dice, size)
}

/// Adds a constraint that the point just meets or just misses, so that a small slip changes the answer.
fn add_near(rows: &mut Rows, dice: &mut Dice, mut row: Vec<i64>, point: &[i64]) {
    let value: i64 = row.iter().zip(point).map(|(a, x)| a * x).sum();
    row.push(dice.pick(&[0, 0, 0, 1, -1]) - value);
    match dice.below(4) {
        0 => rows.eq.push(row),
        1 => {
            let mut opposite: Vec<i64> = row.iter().map(|number| -number).collect();
            opposite[rows.vars] += dice.int(-1..=2);
            rows.ge.extend([row, opposite]);
        }
        _ => rows.ge.push(row),
    }
}

/// One solver answers all, since the path keeps its tables from one system to the next.
fn agree(cases: u32, mut generate: impl FnMut(&mut Dice) -> Rows) {
    let (mut solver, mut tally) = (Solver::new(Limits::default().steps(2_000_000)), Tally::default());
    let (mut asked, mut decided) = (0, 0);
    for_all(cases, |dice| {
        asked += 1;
        if let Some(answer) = certified(&mut solver, &generate(dice)) {
            tally.add(answer);
            decided += 1;
        }
    });
    tally.assert_mixed();
    assert!(decided * 10 >= asked * 9, "only {decided} of {asked} were decided");
}

/// A few short rows in the edge lanes.
fn short_rows(dice: &mut Dice, point: &[i64], coefficient: fn(&mut Dice) -> i64) -> Rows {
    let vars = point.len();
    let (mut rows, lanes) = (Rows { vars, eq: Vec::new(), ge: Vec::new() }, edge_lanes(vars));
    for _ in 0..dice.int(1..=6) {
        let mut row = vec![0; vars];
        for _ in 0..dice.int(1..=3) {
            row[dice.pick(&lanes)] = coefficient(dice);
        }
        add_near(&mut rows, dice, row, point);
    }
    rows
}

#[test]
fn coefficients_near_the_end_of_a_lane() {
    agree(4000, |dice| {
        let (vars, reach) = (dice.pick(&WIDTHS), dice.pick(&[3, 1 << 30]));
        let point = dice.list(vars..=vars, |dice| dice.int(-reach..=reach));
        short_rows(dice, &point, edge_coefficient)
    });
}

#[test]
fn constants_near_their_limit() {
    agree(4000, |dice| {
        let vars = dice.pick(&WIDTHS);
        let point = dice.list(vars..=vars, |dice| {
            let size = dice.pick(&[0, 0, CONSTANT / LANE, CONSTANT / 3, CONSTANT / 2, CONSTANT]) + dice.int(-2..=1);
            signed(dice, size)
        });
        short_rows(dice, &point, |dice| dice.pick(&[1, -1, 1, -1, 2, -2, 3, -LANE / 2, LANE - 1]))
    });
}

#[test]
fn the_largest_coefficients_meet_the_largest_constants() {
    agree(4000, |dice| {
        let vars = dice.pick(&WIDTHS);
        let mut rows = short_rows(dice, &vec![0; vars], edge_coefficient);
        for row in rows.all_mut() {
            let size = dice.pick(&[0, CONSTANT - 1, CONSTANT - 1, CONSTANT]);
            row[vars] += signed(dice, size);
        }
        rows
    });
}

#[test]
fn coefficients_and_constants_near_the_ends_of_wide_lanes() {
    const WIDE: i64 = i32::MAX as i64;
    agree(4000, |dice| {
        let (vars, reach) = (dice.pick(&WIDTHS), dice.pick(&[3, 1 << 29]));
        let point = dice.list(vars..=vars, |dice| dice.int(-reach..=reach));
        let mut rows = short_rows(dice, &point, |dice| {
            let size = dice.pick(&[1, 1, 2, LANE + 2, 46_341, WIDE / 2, WIDE]) + dice.int(-1..=1);
            signed(dice, size)
        });
        for row in rows.ge.iter_mut().filter(|_| reach == 3) {
            row[vars] += dice.pick(&[0, 0, 0, 1 << 62, -1 << 62, (1 << 62) - 9]);
        }
        rows
    });
}

/// Variables get lanes as rows need them, so only a system that uses many reaches the second vector.
#[test]
fn every_lane_in_use() {
    agree(1500, |dice| {
        let vars = dice.pick(&[16, 17, 20, 32, 33, 40, 64]);
        let point = dice.list(vars..=vars, |dice| dice.int(-9..=9));
        let mut rows = Rows { vars, eq: Vec::new(), ge: Vec::new() };
        for at in (0..vars - 1).step_by(2) {
            let mut row = vec![0; vars];
            (row[at], row[at + 1]) = (dice.pick(&[1, 1, 2, 3, 200]), dice.pick(&[-1, -1, -2, 5, 300]));
            row[dice.below(vars)] += dice.pick(&[0, 0, 0, 1, -4]);
            add_near(&mut rows, dice, row, &point);
        }
        rows.boxed(dice.pick(&[9, 12]))
    });
}

#[test]
fn more_rows_than_a_word_has_bits() {
    agree(400, |dice| {
        let vars = dice.pick(&WIDTHS[2..]);
        let point = dice.list(vars..=vars, |dice| dice.int(-9..=9));
        let mut rows = Rows { vars, eq: Vec::new(), ge: Vec::new() };
        // Distinct differences `x[from] - x[to]`, which a ring through all variables ties together.
        let count = dice.pick(&[40, 62, 63, 64, 65, 66, 100, 256, 257]);
        for at in 0..count {
            let from = at % vars;
            let to = (from + 1 + at / vars % (vars - 1)) % vars;
            let mut row = vec![0; vars + 1];
            (row[from], row[to]) = (1, -1);
            row[vars] = point[to] - point[from] + i64::from(at >= vars) * dice.int(0..=2);
            rows.ge.push(row);
        }
        rows.ge[dice.below(count)][vars] -= dice.int(0..=2);
        rows
    });
}

#[test]
fn the_last_variable_is_not_taken_for_a_lane() {
    let mut system = System::new();
    system.require(Var::at(u32::MAX as usize).at_least(1));
    system.require(Var::at(31).at_most(0));
    assert_eq!(system.solve(), Outcome::Unknown(Stop::Memory));
}

#[test]
fn a_matrix_must_end_with_a_whole_row() {
    let solve = |vars, eq: &[i64], ge: &[i64]| Solver::default().solve_dense(vars, eq, ge);
    assert!(matches!(solve(2, &[1, 2], &[]), Err(Error::RowLength { expected: 3, found: 2, .. })));
    assert!(matches!(solve(2, &[], &[1, 0, 0, 1]), Err(Error::RowLength { expected: 3, found: 1, .. })));
    assert_eq!(solve(0, &[0], &[-1]), Ok(Outcome::Unsat));
    assert_eq!(solve(usize::MAX, &[], &[]), Ok(Outcome::Unknown(Stop::Memory)));
}
