//! The words for what a witness's two instances do, which pictures and diagnostics share.

use legality::{Kind, Witness};
use omega::Int;

pub const WRITES: &str = "writes";

/// What the first does, and what the second does.
pub fn verbs(witness: &Witness) -> [&'static str; 2] {
    [Kind::Anti, Kind::Flow].map(|reads_in| if witness.kind == reads_in { "reads" } else { WRITES })
}

/// The witness's array at these subscripts, such as `a[1][8]`.
pub fn element(witness: &Witness, subscripts: &[Int]) -> String {
    subscripts.iter().fold(witness.array().to_owned(), |text, subscript| format!("{text}[{subscript}]"))
}
