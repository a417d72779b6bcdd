//! The ways in which a step ends early. "No point" is one of them, so that `?` carries it out of a search.

use crate::Stop;

/// Why a step did not finish.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Halt {
    /// There is no integer point. When recording, the record holds the contradiction.
    Empty,
    /// A number does not fit this word size.
    Overflow,
    /// A trial of the dark and grey shadows has used up its allowance. It ends where the trial began.
    Costly,
    Stop(Stop),
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Halt {
        Halt::Stop(stop)
    }
}

pub(crate) type OrHalt<T = ()> = Result<T, Halt>;

/// Turns "no point" from a halt into a value, for steps that go on after a failed case.
#[inline]
pub(crate) fn found<T>(outcome: OrHalt<T>) -> OrHalt<Option<T>> {
    match outcome {
        Err(Halt::Empty) => Ok(None),
        other => other.map(Some),
    }
}
