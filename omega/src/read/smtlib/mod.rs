//! SMT-LIB 2.6 scripts over the integers: the logics QF_LIA, QF_NIA and LIA.
//!
//! A [`Session`] answers a script command by command, [`read`] turns one into a [`System`](crate::System),
//! and [`write()`] goes the other way, for a second opinion from another solver.
//!
//! ```
//! use omega::{Solver, smtlib::Session};
//!
//! let replies = Session::new(Solver::default()).run(
//!     "(declare-const x Int)
//!      (assert (< 2 (- x) 4))
//!      (check-sat)
//!      (get-value (x (mod x 5)))",
//! );
//! let lines: Vec<String> = replies.iter().map(ToString::to_string).collect();
//! assert_eq!(lines, ["sat", "((x (- 3)) ((mod x 5) 2))"]);
//! ```

mod builder;
mod channel;
mod commands;
mod division;
mod elaborate;
mod operator;
mod query;
mod reader;
mod reply;
mod session;
mod settings;
mod stack;
mod syntax;
mod write;

pub use channel::Channel;
pub use reply::{Doubt, Reply};
pub use session::{Session, goes_on, read, read_with_booleans};
pub use write::write;
