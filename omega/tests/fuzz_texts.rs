//! The bodies of the fuzz targets for text, on sound texts with a few seeded changes.

#![cfg(all(feature = "sat", feature = "text"))]

mod common;
#[path = "../../.ci/fuzz/fuzz_targets/texts.rs"]
mod texts;

use common::dice::{Dice, Tally, for_all};
use common::expr::Cond;

fn damaged(dice: &mut Dice, text: &str) -> String {
    let mut words: Vec<&str> = text.split(' ').collect();
    for _ in 0..dice.below(3) {
        let at = dice.below(words.len());
        words[at] = dice.pick(&["", "-", "mod", "/", "//", "(", ")", ",", "2^3", "0", "i", "not", "exists k :", "≤"]);
    }
    words.join(" ")
}

#[test]
fn damaged_texts_are_refused_or_read_back() {
    let mut tally = Tally::default();
    for_all(1000, |dice| {
        let text = Cond::random(dice, 3, 2, false).formula().named(&["i", "j", "N"]).to_string();
        tally.add(texts::notation(&damaged(dice, &text)));
        tally.add(texts::isl(&damaged(dice, &format!("[N] -> {{ [i] -> [j] : {text} }}"))));
    });
    tally.assert_mixed();
}
