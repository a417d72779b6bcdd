//! The fuzz target's body, on seeded bytes.

#[path = "../../.ci/fuzz/fuzz_targets/body.rs"]
mod body;
mod common;

use common::dice::{Tally, for_all};

#[test]
fn any_bytes_get_a_certified_answer() {
    let mut tally = Tally::default();
    for_all(500, |dice| {
        let bytes = dice.list(0..=80, |dice| dice.below(256) as u8);
        body::solve_and_check(&bytes).into_iter().for_each(|answer| tally.add(answer));
    });
    tally.assert_mixed();
}
