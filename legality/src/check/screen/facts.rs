//! What is known of two instances: solved equalities, and a lane for each quotient.
//!
//! `i' - i - 1 = 0` becomes the substitution of `i + 1` for `i'`. `2i' - 2i - 1 = 0` fails the gcd test, and
//! `2i' = 3i` is solved by mod-hat. `floor(i / 8)` gets a lane `q`, and the row `0 <= i - 8q <= 7`.

use super::form::{Form, Layout, Substitution, reduce};
use crate::check::side::{Direction, Side};
use crate::model::Program;
use omega::lanes::{Lanes, MAX_LANES};
use omega::{Op, Term};
use smallvec::SmallVec;

/// Larger terms are not looked into, since their parts may be shared and their trees vast.
pub(super) const MAX_TERM_SIZE: usize = 64;

#[derive(Debug, Default)]
pub(crate) struct Facts {
    pub(super) layout: Layout,
    pub(super) substitutions: SmallVec<[Substitution; 16]>,
    /// Each has the lane after those of the instances and of the earlier quotients.
    pub(super) quotients: SmallVec<[Quotient; 8]>,
    pub(super) state: State,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct State {
    /// A bit for the lane of each substitution.
    pub changed: u32,
    /// Whether something that was assumed is not recorded. The facts then allow more instances than there are.
    pub is_loose: bool,
    pub is_contradictory: bool,
}

/// `floor(dividend / divisor)`. The dividend is not reduced.
#[derive(Clone, Copy, Debug)]
pub(super) struct Quotient {
    pub dividend: Form,
    pub divisor: i64,
}

#[derive(Clone, Copy)]
pub(crate) struct Mark {
    substitutions: usize,
    quotients: usize,
    state: State,
}

impl Facts {
    /// Starts afresh, with any instances of two statements.
    #[inline]
    pub fn instances(&mut self, program: &Program, statements: [usize; 2]) {
        self.layout = Layout::new(program, statements);
        self.rewind(Mark { substitutions: 0, quotients: 0, state: State::default() });
    }

    #[inline]
    pub fn mark(&self) -> Mark {
        Mark { substitutions: self.substitutions.len(), quotients: self.quotients.len(), state: self.state }
    }

    /// Takes back what has been assumed since the mark.
    #[inline]
    pub fn rewind(&mut self, mark: Mark) {
        self.substitutions.truncate(mark.substitutions);
        self.quotients.truncate(mark.quotients);
        self.state = mark.state;
    }

    #[inline]
    pub fn is_contradictory(&self) -> bool {
        self.state.is_contradictory
    }

    /// Assumes that the source's `x` equals the target's `y`.
    pub fn tie(&mut self, x: &Term, y: &Term) {
        let gap = self.gap(x, y);
        self.assume_zero(gap);
    }

    /// `y - x`, if the equalities fix it.
    pub fn exact_gap(&mut self, x: &Term, y: &Term) -> Option<i64> {
        self.gap(x, y)?.as_constant()
    }

    #[inline(always)]
    pub(super) fn reduced(&self, mut form: Form) -> Option<Form> {
        reduce(&mut form, &self.substitutions, self.state.changed).map(|()| form)
    }

    /// The reduced gap from the source's `x` to the target's `y`.
    #[inline]
    pub(super) fn gap(&mut self, x: &Term, y: &Term) -> Option<Form> {
        let mut gap = self.layout.affine_gap(x, y, Direction::Forward)?;
        if !(x.ops().is_empty() && y.ops().is_empty()) {
            self.add_ops(&mut gap, x, Side::Source, -1)?;
            self.add_ops(&mut gap, y, Side::Target, 1)?;
        }
        self.reduced(gap)
    }

    /// One instance's term, not reduced.
    #[inline(always)]
    pub(super) fn term(&mut self, term: &Term, side: Side) -> Option<Form> {
        let mut form = self.layout.affine(term, side)?;
        if !term.ops().is_empty() {
            self.add_ops(&mut form, term, side, 1)?;
        }
        Some(form)
    }

    #[inline(never)]
    fn add_ops(&mut self, form: &mut Form, term: &Term, side: Side, sign: i64) -> Option<()> {
        if term.size() > MAX_TERM_SIZE {
            return None;
        }
        for (op, factor) in term.ops() {
            let (Op::Floor(dividend, divisor) | Op::Mod(dividend, divisor)) = &**op else { return None };
            let (dividend, divisor) = (self.term(dividend, side)?, divisor.to_i64()?);
            let lane = self.lane_of(Quotient { dividend, divisor })?;
            let (quotient, factor) = (Form::new(Lanes::unit(lane), 0), factor.to_i64()?.checked_mul(sign)?);
            if matches!(**op, Op::Floor(..)) {
                form.add(factor, &quotient)?;
            } else {
                form.add(factor, &dividend)?;
                form.add(factor.checked_mul(-divisor)?, &quotient)?;
            }
        }
        Some(())
    }

    /// The quotient's lane. Dividends that the equalities show to be equal share one.
    fn lane_of(&mut self, quotient: Quotient) -> Option<usize> {
        let is_same = |other: &Quotient| {
            let mut difference = other.dividend;
            other.divisor == quotient.divisor
                && difference.add(-1, &quotient.dividend).and_then(|()| self.reduced(difference)?.as_constant())
                    == Some(0)
        };
        let at = self.quotients.iter().position(is_same).unwrap_or(self.quotients.len());
        let lane = Some(self.layout.lanes() + at).filter(|lane| *lane < MAX_LANES)?;
        if at == self.quotients.len() {
            self.quotients.push(quotient);
        }
        Some(lane)
    }

    /// Assumes that a reduced form is 0. `None` stands for one that did not fit.
    #[inline(always)]
    pub(super) fn assume_zero(&mut self, form: Option<Form>) {
        self.state.is_loose |= form.and_then(|form| self.solve(form)).is_none();
    }

    #[inline]
    fn solve(&mut self, mut form: Form) -> Option<()> {
        loop {
            if let Some(value) = form.as_constant() {
                self.state.is_contradictory |= value != 0;
                return Some(());
            }
            // The target's counters come late, so they are the first to be solved for.
            if let Some(lane) = form.lanes.shape().units().checked_ilog2().map(|lane| lane as usize) {
                let is_negated = form.lanes.lane(lane) > 0;
                let constant = if is_negated { form.constant.checked_neg()? } else { form.constant };
                self.substitute(lane, Form { lanes: form.lanes.negated_if(is_negated), constant, ..form });
                return Some(());
            }
            self.shrink(&mut form)?;
        }
    }

    /// The gcd test, and then a step of mod-hat if there is still no coefficient of ±1.
    #[inline(never)]
    fn shrink(&mut self, form: &mut Form) -> Option<()> {
        if !form.normalise() {
            *form = Form::new(Lanes::ZERO, 1);
        } else if form.lanes.shape().units() == 0 {
            let (lane, by) = form.lanes.mod_hat(form.support);
            let by = Form::new(by, 0);
            self.substitute(lane, by);
            form.add(form.lanes.lane(lane), &by)?;
        }
        Some(())
    }

    #[inline(always)]
    fn substitute(&mut self, lane: usize, by: Form) {
        self.substitutions.push(Substitution { lane, by });
        self.state.changed |= 1 << lane;
    }
}
