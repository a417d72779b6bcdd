//! How much can be said of the values that an atomic reads.
//!
//! If every instance adds 1 to `count[0]`, which starts at 0 and which nothing else writes, the add is
//! *counted*: the instances read 0, 1, 2, … in some order. A flag that only `xchg` writes is *closed*: a read
//! sees some copy's write, or the value at launch. After a plain store to it, it is *open*: any value.

use omega::Int;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    /// A load, a store, or an atomic with lanes or loops.
    Untracked,
    Counted {
        start: Int,
        step: Int,
    },
    /// With why it is not counted.
    Open(String),
    Closed(String),
}
