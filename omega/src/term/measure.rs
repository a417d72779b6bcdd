//! The size and depth of terms and formulas. A shared node knows its own, so no walk goes below one.

use super::shared::{Extent, Measure};
use super::{Formula, Op, Term};

/// A larger formula is mostly parts that are shared, which a copy does not repeat.
const MAX_COPY_COST: usize = 1 << 16;

impl Measure for Term {
    #[inline]
    fn extent(&self) -> Extent {
        let own = Extent { size: 1, vars: self.vars.last().map_or(0, |(var, _)| var.0 + 1), ..Extent::default() };
        self.ops.iter().fold(own, |extent, (op, _)| extent.beside(op.extent()))
    }
}

impl Measure for Op {
    fn extent(&self) -> Extent {
        match self {
            Op::Floor(term, _) | Op::Mod(term, _) | Op::ByZero(term, _) => term.extent(),
            Op::Min(terms) | Op::Max(terms) => terms.extent(),
            Op::Select(condition, then, otherwise) => {
                condition.extent().beside(then.extent()).beside(otherwise.extent())
            }
            Op::Product(left, right) | Op::Quotient(left, right, _) | Op::Remainder(left, right, _) => {
                Extent { has_product: true, ..left.extent().beside(right.extent()) }
            }
            Op::Exists(body, free) => Extent { vars: 0, has_quantifier: true, ..body.extent() }.beside(free.extent()),
            Op::TooDeep => Extent::GAP,
        }
    }
}

impl Measure for Formula {
    #[inline]
    fn extent(&self) -> Extent {
        match self {
            Formula::Const(_) => Extent::default(),
            Formula::Ge(term) | Formula::Eq(term) => term.extent(),
            Formula::Not(inner) => inner.extent(),
            Formula::And(parts) | Formula::Or(parts) => parts.extent(),
        }
    }
}

impl Term {
    /// One more than the position of the last variable, inside operations or not.
    #[inline]
    pub fn var_count(&self) -> usize {
        self.extent().vars as usize
    }

    /// How many terms and operations it would take to write this out, up to `u32::MAX`.
    #[inline]
    pub fn size(&self) -> usize {
        self.extent().size as usize
    }

    /// Whether it multiplies or divides by a term that is not constant.
    #[inline]
    pub fn has_product(&self) -> bool {
        self.extent().has_product
    }

    /// Whether it has a condition with `exists` or `forall`.
    pub fn has_quantifier(&self) -> bool {
        self.extent().has_quantifier
    }

    /// How deep the operations and connectives nest.
    #[cfg(feature = "text")]
    pub(crate) fn depth(&self) -> usize {
        self.extent().depth as usize
    }

    /// Whether some part was too deep or too long to keep.
    #[cfg(feature = "text")]
    pub(crate) fn has_gap(&self) -> bool {
        self.extent().has_gap
    }
}

impl Formula {
    /// The work to copy it, as binding a variable does.
    pub(crate) fn copy_cost(&self) -> usize {
        self.size().min(MAX_COPY_COST)
    }

    /// One more than the position of the last variable.
    #[inline]
    pub fn var_count(&self) -> usize {
        self.extent().vars as usize
    }

    /// See [`Term::has_product`].
    #[inline]
    pub fn has_product(&self) -> bool {
        self.extent().has_product
    }

    /// Whether it has `exists` or `forall`.
    #[inline]
    pub fn has_quantifier(&self) -> bool {
        self.extent().has_quantifier
    }

    /// See [`Term::size`].
    pub fn size(&self) -> usize {
        self.extent().size as usize
    }

    /// How deep the operations and connectives nest.
    #[cfg(feature = "text")]
    pub(crate) fn depth(&self) -> usize {
        self.extent().depth as usize
    }
}
