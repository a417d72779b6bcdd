//! Private copies, and the copying in and out that the data-sharing clauses stand for.
//!
//! A clause only rebinds a name, so a pointer to the original still reaches the original. The copies in and out are
//! ordinary accesses of the thread that makes them, and can race like any other.

use super::memory::Value;
use super::races::Lock;
use super::statements::{Lane, Thread};
use crate::language::{Clause, Op, Sharing, Type};

impl Thread<'_> {
    /// The names as they are inside a construct with these clauses.
    pub fn copy_in(&self, clauses: &[Clause], outer: Lane, lock: Option<Lock>) -> Lane {
        let mut inner = outer;
        for &(var, sharing) in clauses.iter().filter(|it| !matches!(it.1, Sharing::Shared | Sharing::PerThread { .. }))
        {
            self.declare_copy(&mut inner, var);
            for offset in 0..var.length() {
                let value = match sharing {
                    Sharing::Private | Sharing::Last | Sharing::Shared | Sharing::PerThread { .. } => continue,
                    Sharing::First | Sharing::FirstAndLast | Sharing::Linear(_) => {
                        self.access_under(lock, outer.address(var, offset), None, None)
                    }
                    Sharing::Reduction(reducer) => Value::identity(reducer, self.type_of(var, &outer)),
                };
                self.access(inner.address(var, offset), Some(value), None);
            }
        }
        inner
    }

    /// Makes the copies that have no initial value anew. A thread gets "at least one", so it may do that at any iteration.
    pub fn renew(&self, clauses: &[Clause], inner: &mut Lane) {
        for &(var, sharing) in clauses {
            if matches!(sharing, Sharing::Private | Sharing::Last) {
                self.declare_copy(inner, var);
            }
        }
    }

    /// The names for one thread of a new team. The first has the original of a `threadprivate` variable, and the others
    /// have whatever earlier regions left, unless it is copied in.
    pub fn for_thread(&self, clauses: &[Clause], outer: Lane, number: usize) -> Lane {
        let copy = |&(var, sharing): &Clause| match sharing {
            Sharing::PerThread { copies_in } if number > 0 => {
                Some((var, if copies_in { Sharing::First } else { Sharing::Private }))
            }
            _ => None,
        };
        self.copy_in(&clauses.iter().filter_map(copy).collect::<Vec<_>>(), outer, None)
    }

    /// Gives each `linear` variable its value for a logical iteration, from the one that it has in `start`.
    pub fn advance(&self, clauses: &[Clause], start: Lane, inner: Lane, iteration: usize) {
        for &(var, sharing) in clauses {
            let Sharing::Linear(step) = sharing else { continue };
            let distance = Value::new(step * iteration as i64, Type::Long);
            let value = self.access(start.address(var, 0), None, None).apply(Op::Add, distance);
            self.access(inner.address(var, 0), Some(value), None);
        }
    }

    pub fn copy_last(&self, clauses: &[Clause], inner: Lane, outer: Lane, lock: Option<Lock>) {
        for &(var, _) in clauses.iter().filter(|it| it.1.copies_out()) {
            for offset in 0..var.length() {
                let value = self.access(inner.address(var, offset), None, None);
                self.access_under(lock, outer.address(var, offset), Some(value), None);
            }
        }
    }

    pub fn combine(&self, clauses: &[Clause], inner: Lane, outer: Lane, lock: Option<Lock>) {
        for &(var, sharing) in clauses {
            let Sharing::Reduction(reducer) = sharing else { continue };
            for offset in 0..var.length() {
                let part = self.access(inner.address(var, offset), None, None);
                let total = self.access_under(lock, outer.address(var, offset), None, None).combine(reducer, part);
                self.access_under(lock, outer.address(var, offset), Some(total), None);
            }
        }
    }
}
