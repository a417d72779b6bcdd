//! Statements that are only a part of another.
//!
//! A reference touches one element in each instance. isl's `S[i] -> A[e] : 0 <= e < i` touches many, so it gets a statement of its
//! own with the counters `i, e`, which every schedule runs together with `S[i]`. The parts are listed after all whole statements.

use super::error::Error;
use super::program::{Program, Statement};

impl Program {
    /// The statement that this one is a part of, or else itself. Only a program in isl's terms has parts: one for each access
    /// that some instances skip or that touches many elements. A part's counters are the whole's, and then perhaps the element.
    pub fn whole(&self, statement: usize) -> usize {
        self.statements().get(statement).and_then(|it| it.whole).unwrap_or(statement)
    }

    pub(crate) fn whole_statements(&self) -> impl Iterator<Item = (usize, &Statement)> {
        self.statements().iter().enumerate().filter(|(_, it)| it.whole.is_none())
    }

    /// Orders the parts of one instance: below 0 for a read, 0 for the whole statement, and above 0 for a write.
    #[cfg(feature = "isl")]
    pub(crate) fn turn_of_part(&self, statement: usize) -> i64 {
        let it = &self.statements()[statement];
        let sign = if it.references.iter().any(|reference| reference.is_write) { 1 } else { -1 };
        if it.whole.is_some() { sign * statement as i64 } else { 0 }
    }

    /// Other forms of schedule could move a part away from its whole.
    pub(crate) fn require_no_parts(&self) -> Result<(), Error> {
        let Some(whole) = self.statements().last().and_then(|it| it.whole) else { return Ok(()) };
        let name = self.statements()[whole].name();
        let cause =
            format!("`{name}` has an access that is not one element for each instance, so give an isl map or tree");
        Err(Error::invalid("Schedule", cause))
    }
}
