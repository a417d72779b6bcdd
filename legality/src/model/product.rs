//! Products and divisions of a statement, over other variables.
//!
//! Both lowerings give the operands of `i * lda` variables of their own, and need the same operation on those.

use omega::{Op, Term};

/// The operation on operands that `place` has rewritten. `None` if it is not a product or a division by a term.
pub(crate) fn placed_product(op: &Op, mut place: impl FnMut(&Term) -> Term) -> Option<Term> {
    match op {
        Op::Product(left, right) => Some(place(left).times(place(right))),
        Op::Quotient(dividend, divisor, rounding) => {
            Some(place(dividend).div_mod_rounding(place(divisor), *rounding).0)
        }
        Op::Remainder(dividend, divisor, rounding) => {
            Some(place(dividend).div_mod_rounding(place(divisor), *rounding).1)
        }
        _ => None,
    }
}
