//! Affine forms that need no memory of their own.
//!
//! `2t - i + 5` is the lanes `[2, -1, 0, …]` and the constant 5. The parameters and the counters of both instances
//! share 32 lanes of 16 bits. A form that would not fit is `None`.

use crate::check::side::{Direction, Side};
use crate::model::Program;
use omega::lanes::{Constraint, Lanes, MAX_LANES, OPEN};
use omega::{Term, Var};

#[derive(Clone, Copy, Debug, Default)]
pub(in crate::check) struct Form {
    pub lanes: Lanes<i16, 2>,
    pub constant: i64,
    /// A bit for each lane that is not zero.
    pub support: u32,
}

impl PartialEq for Form {
    #[inline(always)]
    fn eq(&self, other: &Form) -> bool {
        self.support == other.support && self.constant == other.constant && self.lanes == other.lanes
    }
}

impl Form {
    #[inline(always)]
    pub fn new(lanes: Lanes<i16, 2>, constant: i64) -> Form {
        Form { lanes, constant, support: lanes.support() }
    }

    /// The form's value, if all its lanes are zero.
    #[inline(always)]
    pub fn as_constant(&self) -> Option<i64> {
        (self.support == 0).then_some(self.constant)
    }

    /// Adds `times·other`. After `None` the form is of no use.
    #[inline(always)]
    pub fn add(&mut self, times: i64, other: &Form) -> Option<()> {
        let constant = self.constant.checked_add(times.checked_mul(other.constant)?)?;
        *self = Form::new(self.lanes.plus_multiple(times, &other.lanes)?, constant);
        Some(())
    }

    /// Divides a form that is not constant by the gcd of its lanes, rounding the constant down. Tells whether that was
    /// exact.
    pub fn normalise(&mut self) -> bool {
        let (lanes, gcd) = self.lanes.primitive(self.support);
        debug_assert!(gcd > 0);
        let is_exact = self.constant % gcd == 0;
        (self.lanes, self.constant) = (lanes, self.constant.div_euclid(gcd));
        is_exact
    }

    /// `0 <= form <= width`, where the width may be [`OPEN`].
    #[inline(always)]
    pub fn within(&self, width: i64) -> Option<Constraint> {
        let upper =
            if width == OPEN { OPEN } else { width.checked_sub(self.constant).filter(|upper| *upper != OPEN)? };
        (self.constant != OPEN).then_some(Constraint {
            form: self.lanes,
            support: self.support,
            sides: [self.constant, upper],
        })
    }
}

/// Where the variables of two instances lie: the parameters, then the source's counters, then the target's.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::check) struct Layout {
    pub params: usize,
    pub counters: [usize; 2],
}

impl Layout {
    #[inline]
    pub fn new(program: &Program, statements: [usize; 2]) -> Layout {
        Layout { params: program.params().len(), counters: statements.map(|at| program.statements()[at].iters.len()) }
    }

    #[inline]
    pub fn lanes(self) -> usize {
        self.params + self.counters[Side::Source] + self.counters[Side::Target]
    }

    #[inline(always)]
    pub fn lane(self, var: Var, side: Side) -> Option<usize> {
        let is_shifted = side == Side::Target && var.index() >= self.params;
        Some(var.index() + if is_shifted { self.counters[Side::Source] } else { 0 }).filter(|lane| *lane < MAX_LANES)
    }

    /// One instance's term, leaving out its operations.
    #[inline(always)]
    pub fn affine(self, term: &Term, side: Side) -> Option<Form> {
        let mut form = Form { constant: term.constant().to_i64()?, ..Form::default() };
        for (var, coefficient) in term.vars() {
            let lane = self.lane(*var, side)?;
            form.lanes = form.lanes.with_lane(lane, coefficient.to_i64()?)?;
            form.support |= 1 << lane;
        }
        Some(form)
    }

    /// The gap from the source's `x` to the target's `y` in this direction, leaving out their operations.
    #[inline(always)]
    pub fn affine_gap(self, x: &Term, y: &Term, direction: Direction) -> Option<Form> {
        let ([mut later, mut earlier], mut terms) = ([Side::Target, Side::Source], [y, x]);
        if direction == Direction::Backward {
            (later, earlier, terms) = (earlier, later, [x, y]);
        }
        let mut gap = self.affine(terms[0], later)?;
        gap.constant = gap.constant.checked_sub(terms[1].constant().to_i64()?)?;
        for (var, coefficient) in terms[1].vars() {
            let (lane, coefficient) = (self.lane(*var, earlier)?, coefficient.to_i64()?);
            // Only a parameter can be in both.
            if gap.support & 1 << lane == 0 {
                (gap.lanes, gap.support) =
                    (gap.lanes.with_lane(lane, coefficient.checked_neg()?)?, gap.support | 1 << lane);
            } else {
                gap.add(coefficient.checked_neg()?, &Form::new(Lanes::unit(lane), 0))?;
            }
        }
        Some(gap)
    }
}

/// Puts `x + by` for the variable `x` of a lane. If `by` has -1 there, the variable is gone.
#[derive(Clone, Copy, Debug)]
pub(super) struct Substitution {
    pub lane: usize,
    pub by: Form,
}

/// Makes the substitutions in turn. `changed` has a bit for each of their lanes.
#[inline(always)]
pub(super) fn reduce(form: &mut Form, substitutions: &[Substitution], changed: u32) -> Option<()> {
    for Substitution { lane, by } in substitutions {
        if form.support & changed == 0 {
            break;
        }
        if form.support & 1 << lane != 0 {
            form.add(form.lanes.lane(*lane), by)?;
        }
    }
    Some(())
}
