//! Changes to a system that must keep its answer. Each answer's certificate is checked too.

mod common;

use common::dice::{Dice, Tally, for_all};
use common::{Rows, certified, power_of_two};
use omega::{Int, Solver};

fn keeps_the_answer(change: impl Fn(&mut Dice, &mut Rows<Int>)) {
    let (mut solver, mut tally) = (Solver::default(), Tally::default());
    for_all(500, |dice| {
        let (vars, size) = (2 + dice.below(4), dice.pick(&[3, 12, 100]));
        let rows = Rows::random(dice, vars, size);
        let rows = if dice.one_in(2) { rows.boxed(dice.int(1..=20)) } else { rows };
        let before = certified(&mut solver, &rows).expect("no step limit is set");
        let mut changed = rows.long();
        change(dice, &mut changed);
        assert_eq!(certified(&mut solver, &changed), Some(before), "{rows:?} became {changed:?}");
        tally.add(before);
    });
    tally.assert_mixed();
}

/// Adds a multiple of one column to another. With the constants as the target, that is a shift.
fn add_column(rows: &mut Rows<Int>, from: usize, to: usize, times: &Int) {
    rows.all_mut().for_each(|row| row[to] = &row[to] + &row[from] * times);
}

fn shift(dice: &mut Dice, rows: &mut Rows<Int>, bits: u32) {
    for var in 0..rows.vars {
        add_column(rows, var, rows.vars, &(power_of_two(bits) * dice.pick(&[1, -1, 3]) + dice.int(-9..=9)));
    }
}

#[test]
fn permuting_variables() {
    keeps_the_answer(|dice, rows| {
        let mut order: Vec<usize> = (0..=rows.vars).collect();
        dice.shuffle(&mut order[..rows.vars]);
        rows.all_mut().for_each(|row| *row = order.iter().map(|at| row[*at].clone()).collect());
    });
}

#[test]
fn permuting_rows() {
    keeps_the_answer(|dice, rows| {
        dice.shuffle(&mut rows.eq);
        dice.shuffle(&mut rows.ge);
    });
}

#[test]
fn scaling_rows() {
    keeps_the_answer(|dice, rows| {
        let equalities = rows.eq.len();
        for (at, row) in rows.all_mut().enumerate() {
            let sign = if at < equalities { dice.pick(&[1, -1]) } else { 1 };
            let factor = power_of_two(dice.pick(&[0, 0, 30, 58, 124])) * dice.int(1..=7) * sign;
            row.iter_mut().for_each(|number| *number *= &factor);
        }
    });
}

#[test]
fn writing_equalities_as_two_inequalities() {
    keeps_the_answer(|_, rows| {
        rows.ge.extend(rows.eq.drain(..).flat_map(|row| [row.iter().map(|number| -number).collect(), row]));
    });
}

#[test]
fn a_unimodular_change_of_variables() {
    keeps_the_answer(|dice, rows| {
        let size = dice.pick(&[2, 30, 1_000_000]);
        for _ in 0..dice.int(1..=10) {
            let from = dice.below(rows.vars);
            let to = (from + 1 + dice.below(rows.vars - 1)) % rows.vars;
            add_column(rows, from, to, &dice.int(-size..=size).into());
        }
    });
}

#[test]
fn a_shift_to_the_edge_of_a_word() {
    keeps_the_answer(|dice, rows| {
        let bits = dice.pick(&[50, 114]) + dice.below(14) as u32;
        shift(dice, rows, bits);
    });
}

#[test]
fn a_shift_past_64_bits() {
    keeps_the_answer(|dice, rows| shift(dice, rows, 65));
}

#[test]
fn a_shift_past_128_bits() {
    keeps_the_answer(|dice, rows| shift(dice, rows, 129));
}
