//! Random nests and programs, each with an oracle of plain `i64` loops.

#![allow(dead_code, reason = "each test file uses a part")]

#[path = "../../../omega/tests/common/dice.rs"]
pub mod dice;
#[path = "../../../omega/tests/common/expr.rs"]
pub mod expr;
pub mod nests;
pub mod oracle;
pub mod programs;

use legality::{Distance, Verdict};
use omega::Int;

pub fn words(numbers: &[Int]) -> Vec<i64> {
    numbers.iter().map(|number| number.to_i64().expect("a small number")).collect()
}

/// Whether a verdict is "legal". It must be decided.
#[track_caller]
pub fn is_legal(verdict: &Verdict) -> bool {
    assert!(!matches!(verdict, Verdict::Unknown(_)), "{verdict:?}");
    verdict.is_known_legal()
}

/// The direction vectors and the distances of one or more distance vectors.
pub fn summary(vectors: &[Vec<i64>]) -> (Vec<String>, Vec<Distance>) {
    let signs = |vector: &Vec<i64>| vector.iter().map(|step| ['-', '0', '+'][(step.signum() + 1) as usize]).collect();
    let mut directions: Vec<String> = vectors.iter().map(signs).collect();
    directions.sort();
    directions.dedup();
    let steps = |at: usize| vectors.iter().map(move |vector| Int::from(vector[at]));
    (directions, (0..vectors[0].len()).map(|at| Distance { min: steps(at).min(), max: steps(at).max() }).collect())
}
