//! Random systems of rows, and the checks that every answer must pass.

#![allow(dead_code, reason = "each test file uses a part")]

pub mod dice;
pub mod expr;
pub mod general;

use dice::Dice;
use omega::{Formula, Int, Outcome, Solver, Stop, System};

/// Dense rows, each with its constant last.
#[derive(Clone, Debug)]
pub struct Rows<N = i64> {
    pub vars: usize,
    pub eq: Vec<Vec<N>>,
    pub ge: Vec<Vec<N>>,
}

impl<N: Clone + Into<Int>> Rows<N> {
    pub fn system(&self) -> System {
        let mut system = System::new();
        (0..self.vars).for_each(|_| _ = system.fresh());
        self.eq.iter().for_each(|row| system.push_eq(row).unwrap());
        self.ge.iter().for_each(|row| system.push_ge(row).unwrap());
        system
    }

    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut Vec<N>> {
        self.eq.iter_mut().chain(&mut self.ge)
    }
}

impl Rows {
    /// Equalities, half-spaces and thin slabs. Thin slabs are what exact projection cannot settle.
    pub fn random(dice: &mut Dice, vars: usize, size: i64) -> Rows {
        let mut rows = Rows { vars, eq: Vec::new(), ge: Vec::new() };
        let sparseness = dice.pick(&[20, 20, 3]);
        for _ in 0..dice.int(1..=vars as i64 + 3) {
            let mut row = dice.list(vars..=vars, |dice| dice.int(-size..=size) * i64::from(!dice.one_in(sparseness)));
            row.push(dice.int(-size..=3 * size));
            match dice.below(10) {
                0..=5 => rows.ge.push(row),
                6..=8 => {
                    let mut opposite: Vec<i64> = row.iter().map(|number| -number).collect();
                    opposite[vars] += dice.int(0..=2 * size);
                    rows.ge.extend([row, opposite]);
                }
                _ => rows.eq.push(row),
            }
        }
        rows
    }

    /// Keeps every variable in `-reach..=reach`.
    pub fn boxed(mut self, reach: i64) -> Rows {
        for (var, sign) in (0..self.vars).flat_map(|var| [(var, 1), (var, -1)]) {
            self.ge.push((0..self.vars).map(|at| sign * i64::from(at == var)).chain([reach]).collect());
        }
        self
    }

    pub fn holds(&self, point: &[i64]) -> bool {
        let value = |row: &Vec<i64>| row.iter().zip(point).map(|(a, x)| a * x).sum::<i64>() + row[self.vars];
        self.eq.iter().all(|row| value(row) == 0) && self.ge.iter().all(|row| value(row) >= 0)
    }

    pub fn long(&self) -> Rows<Int> {
        let widen = |rows: &[Vec<i64>]| rows.iter().map(|row| ints(row)).collect();
        Rows { vars: self.vars, eq: widen(&self.eq), ge: widen(&self.ge) }
    }
}

/// Variables that are each within `-reach..=reach`, and satisfy a formula.
pub fn in_box(vars: usize, reach: i64, formula: Formula) -> System {
    let mut system = System::new();
    for name in &["x", "y", "z"][..vars] {
        let var = system.var(*name);
        system.require(var.within(-reach..=reach));
    }
    system.require(formula);
    system
}

pub fn text(system: &System) -> String {
    system.formula().named(system.names()).to_string()
}

pub fn ints(numbers: &[i64]) -> Vec<Int> {
    numbers.iter().map(|number| Int::from(*number)).collect()
}

pub fn words(numbers: &[Int]) -> Vec<i64> {
    numbers.iter().map(|number| number.to_i64().expect("a small number")).collect()
}

pub fn power_of_two(bits: u32) -> Int {
    (0..bits).fold(Int::ONE, |power, _| power * 2)
}

/// Whether the rows have a point, or `None` at the step limit. `prove`, `solve` and `solve_dense` must agree,
/// and their certificates must hold.
pub fn certified<N: Clone + Into<Int> + std::fmt::Debug>(solver: &mut Solver, rows: &Rows<N>) -> Option<bool> {
    let system = rows.system();
    let proved = solver.prove(&system);
    let checked = proved.proof().map(|proof| proof.check(&system));
    assert_eq!(checked, (*proved.outcome() == Outcome::Unsat).then_some(Ok(())), "{rows:?}");
    let flat = |rows: &[Vec<N>]| rows.concat().into_iter().map(|n| n.into().to_i64()).collect::<Option<Vec<_>>>();
    let dense = flat(&rows.eq).zip(flat(&rows.ge)).map(|(eq, ge)| solver.solve_dense(rows.vars, &eq, &ge).unwrap());
    let outcomes = [proved.outcome().clone(), solver.solve(&system)].into_iter().chain(dense);
    let answers = outcomes.map(|outcome| match outcome {
        Outcome::Sat(model) => {
            assert_eq!(system.formula().evaluate(model.values()), Some(true), "{rows:?}");
            Some(true)
        }
        Outcome::Unsat => Some(false),
        Outcome::Unknown(Stop::Steps) => None,
        Outcome::Unknown(stop) => panic!("{stop}: {rows:?}"),
    });
    let answers: Vec<bool> = answers.collect::<Option<_>>()?;
    assert!(answers.iter().all(|answer| *answer == answers[0]), "{answers:?}: {rows:?}");
    Some(answers[0])
}
