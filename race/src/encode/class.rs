//! How much can be said of the values that an atomic reads.
//!
//! If every instance adds 1 to `count[0]`, which starts at 0 and which nothing else writes, the add is
//! *counted*: the instances read 0, 1, 2, … in some order. A flag that only `xchg` writes is *closed*: a read
//! sees some copy's write, or the value at launch. After a plain store to it, it is *open*: any value.
//!
//! A copy has one iteration of each loop, so it does not show all that a loop writes, and that cannot be closed. Two
//! disciplines need no more than one iteration: a *lock*, and a *signal*, which is written once.

use omega::{Int, Term};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    /// A plain load or store, or an atomic with lanes.
    Untracked,
    Counted(Counted),
    /// With why it is not counted.
    Open(String),
    Closed(String),
    Signal(String),
    /// An await that takes a lock, with the operations that give it back.
    Lock(Vec<usize>),
    Unlock,
}

/// An add or a poll on a counter. It reads `Init + unit·rank`, and moves the rank on by its `share`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Counted {
    pub unit: Int,
    /// 0 for a poll.
    pub share: Int,
    /// The rank after it is at most this term over the parameters. Without one, the counter is taken not to wrap.
    pub most: Option<Term>,
    /// Whether every rank up to that bound occurs.
    pub is_exact: bool,
}

impl Class {
    /// Whether it can take part in a release sequence.
    pub fn is_followed(&self) -> bool {
        !matches!(self, Class::Untracked | Class::Open(_))
    }
}
