//! Where the kernel's arithmetic may wrap around, so that the exact terms are not what it computes.
//!
//! `pid * stride` in 32 bits wraps at `pid = 40000` if `stride` is 65536. With those numbers given, the launch is undecided. With
//! either left open it can always wrap, and the verdict is for the sizes at which it does not. In 64 bits that goes without
//! saying, unless the value is a hash.

use super::Lowering;
use super::access::Draft;
use super::integer::{Integer, range, signed};
use crate::triton::graph::Id;
use crate::triton::reading::{Obstacle, Wrap};
use omega::{Formula, Stop};
use rustc_hash::FxHashSet;

#[derive(Clone)]
pub struct Hazard {
    /// When the value does not fit.
    pub wraps: Formula,
    is_open: bool,
    node: Id,
}

impl Lowering<'_> {
    /// Notes when a node wraps, and gives the position of that.
    pub(super) fn hazard(&mut self, wraps: Formula, is_open: bool, node: Id) -> usize {
        self.hazards.push(Hazard { wraps, is_open, node });
        self.hazards.len() - 1
    }

    /// A node's value as a signed number, if it does not wrap.
    pub(super) fn fit(&mut self, mut value: Integer, node: Id) -> Integer {
        let (bits, (least, most)) = (self.bits(node), range(self.bits(node)));
        if let Some(constant) = value.term.as_constant() {
            return Integer::constant(signed(constant, bits)).resting_on(&value.basis);
        }
        if value.least < least || value.most > most {
            let is_open = value.basis.is_open;
            // No tensor is so large that sizes and indices within it pass 64 bits.
            if bits < 64 || !is_open || value.basis.is_hashed {
                value.basis.hazards.insert(self.hazard(!value.term.within(&least..=&most), is_open, node));
            }
            // Bounds that all lie outside the type must not make the value a constant.
            let is_inside = value.most > least && value.least < most;
            return if is_inside { value.within(&least, &most) } else { Integer { least, most, ..value } };
        }
        value
    }

    /// The first place at which a value that an access needs can wrap. One that needs no open size comes before all others.
    pub(super) fn wrap(&mut self, drafts: &[Draft]) -> Result<Option<Wrap>, Stop> {
        let (mut found, mut asked) = (None, FxHashSet::default());
        for draft in drafts {
            // Each condition is computed when those before it hold, and the operands when all do.
            let mut context = Formula::all(self.frame.ranges.iter().cloned());
            let conditions = draft.conditions.iter().map(|it| (&it.truth.basis, it.truth.formula.clone()));
            for (basis, formula) in conditions.chain([(&draft.basis, true.into())]) {
                for hazard in &basis.hazards {
                    let Hazard { wraps, is_open, node } = self.hazards[*hazard].clone();
                    let question = context.clone().and(wraps);
                    self.solver.spend(question.size())?;
                    if !(is_open && found.is_some()) && asked.insert(question.clone()) && self.may(question) {
                        let (site, bits) = (self.graph.sites[self.graph.nodes[node].site].clone(), self.bits(node));
                        let cause = format!("an offset or a condition can wrap around in {bits} bits");
                        found = Some(Wrap { obstacle: Obstacle { site, cause }, is_open });
                        if !is_open {
                            return Ok(found);
                        }
                    }
                }
                context = context.and(formula);
            }
        }
        Ok(found)
    }
}
