//! Affine forms that need no memory of their own.
//!
//! `2t - i + 5` is the lanes `[2, -1, 0, …]` and the constant 5. The parameters and the counters of both instances
//! share 32 lanes of 16 bits. A form that would not fit is `None`, and the screen then does without it: knowing less
//! can cost time, but never a wrong verdict.

use omega::lanes::Lanes;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Form {
    lanes: Lanes<2>,
    pub constant: i64,
    support: u32,
}

impl Form {
    #[inline]
    pub fn lane(&self, lane: usize) -> i64 {
        self.lanes.lane(lane)
    }

    /// A bit for each lane that is not zero.
    #[inline]
    pub fn support(&self) -> u32 {
        self.support
    }

    /// The form's value, if all its lanes are zero.
    #[inline]
    pub fn as_constant(&self) -> Option<i64> {
        (self.support == 0).then_some(self.constant)
    }

    /// The first lane that is not zero.
    #[inline]
    pub fn lead(&self) -> usize {
        debug_assert!(self.support != 0);
        self.support.trailing_zeros() as usize
    }

    /// The last lane that is 1 or -1. The target's counters come last, so they are the first to be solved for.
    #[inline]
    pub fn last_unit(&self) -> Option<usize> {
        self.lanes.shape().units().checked_ilog2().map(|lane| lane as usize)
    }

    #[inline]
    pub fn add_to(&mut self, lane: usize, amount: i64) -> Option<()> {
        debug_assert!(amount != 0, "a term keeps no summand of 0");
        self.lanes.add_to(lane, amount)?;
        // A lane that was zero cannot have cancelled, and nearly all were.
        let bit = 1 << lane;
        if self.support & bit == 0 || self.lane(lane) == 0 {
            self.support ^= bit;
        }
        Some(())
    }

    /// Subtracts `times·other`, where `times` is no larger in size than a lane can be. After `None` the form is of no use.
    #[inline]
    pub fn subtract(&mut self, times: i64, other: &Form) -> Option<()> {
        self.constant = self.constant.checked_sub(times.checked_mul(other.constant)?)?;
        self.lanes = self.lanes.plus_multiple(-times, &other.lanes)?;
        self.support = self.lanes.shape().support();
        Some(())
    }

    #[inline]
    pub fn negated(&self) -> Option<Form> {
        Some(Form { lanes: self.lanes.negated_if(true), constant: self.constant.checked_neg()?, ..*self })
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
}
