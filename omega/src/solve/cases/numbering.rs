//! Which variable of the SAT solver stands for which gate.
//!
//! The solver sorts a clause by variable. When a literal that it watches becomes false, it seeks another from the
//! clause's start. In `x = 0 or x = 1 or … or x = n`, one bound on `x` makes the literals false in just that order, so
//! one propagation takes `n²` steps, and no limit can end it. With the bits of the gates' numbers reversed, the order is
//! 0, 4, 2, 6, 1, 5, 3, 7 for eight, and a watch moves only about `log n` times.

use super::circuit::Wire;
use batsat::{Lit, Var};

#[derive(Clone, Copy)]
pub(super) struct Numbering {
    vars: u32,
    /// If so, `vars` is a power of two.
    is_reversed: bool,
}

impl Numbering {
    /// Without a wide clause there is no need to reverse, and the formula's own order is kept.
    pub fn new(gates: usize, is_reversed: bool) -> Numbering {
        let gates = gates as u32;
        Numbering { vars: if is_reversed { gates.next_power_of_two() } else { gates }, is_reversed }
    }

    /// The gate of each variable, in order. Some may lie past the circuit's end.
    pub fn gates(self) -> impl Iterator<Item = usize> {
        (0..self.vars).map(move |var| self.swap(var) as usize)
    }

    pub fn literal(self, wire: Wire) -> Lit {
        Lit::new(Var::unsafe_from_idx(self.swap(wire.gate() as u32)), !wire.is_negated())
    }

    pub fn wire(self, literal: Lit) -> Wire {
        Wire::new(self.swap(literal.var().idx()) as usize, !literal.sign())
    }

    /// From a gate to its variable, and back.
    fn swap(self, number: u32) -> u32 {
        if self.is_reversed { number.reverse_bits() >> (u32::BITS - self.vars.ilog2()) } else { number }
    }
}
