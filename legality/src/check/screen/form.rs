//! Affine forms that need no memory of their own.
//!
//! `2t - i + 5` is the lanes `[2, -1, 0, …]` and the constant 5. A form that would not fit is `None`, and
//! the screen then does without it: knowing less can cost time, but never a wrong verdict.

/// The parameters and the counters of both instances must fit these.
pub(super) const LANES: usize = 32;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Form {
    lanes: [i16; LANES],
    pub constant: i64,
    /// A bit for each lane that is not zero.
    pub support: u32,
}

impl Form {
    #[inline]
    pub fn lane(&self, lane: usize) -> i64 {
        self.lanes[lane % LANES].into()
    }

    /// The first lane that is not zero.
    #[inline]
    pub fn lead(&self) -> usize {
        self.support.trailing_zeros() as usize
    }

    #[inline]
    pub fn add_to(&mut self, lane: usize, amount: i64) -> Option<()> {
        let slot = self.lanes.get_mut(lane)?;
        *slot = i16::try_from(amount.checked_add((*slot).into())?).ok().filter(|sum| *sum != i16::MIN)?;
        self.support = self.support & !(1 << lane) | u32::from(*slot != 0) << lane;
        Some(())
    }

    /// Subtracts `times · other`.
    #[inline]
    pub fn subtract(&mut self, times: i64, other: &Form) -> Option<()> {
        self.constant = self.constant.checked_sub(times.checked_mul(other.constant)?)?;
        Lanes(other.support).try_for_each(|lane| self.add_to(lane, times.checked_mul(-other.lane(lane))?))
    }

    #[inline]
    pub fn negated(&self) -> Option<Form> {
        Some(Form { lanes: self.lanes.map(|lane| -lane), constant: self.constant.checked_neg()?, ..*self })
    }

    /// The last lane that is 1 or -1.
    #[inline]
    pub fn unit(&self) -> Option<usize> {
        Lanes(self.support).filter(|lane| self.lane(*lane).abs() == 1).last()
    }

    /// Divides by the gcd of the lanes, rounding the constant down. Tells whether that was exact.
    pub fn normalise(&mut self) -> bool {
        let gcd = Lanes(self.support).fold(0, |mut a, lane| {
            let mut b = self.lane(lane).abs();
            while b != 0 {
                (a, b) = (b, a % b);
            }
            a
        });
        if gcd <= 1 {
            return true;
        }
        for lane in Lanes(self.support) {
            self.lanes[lane] /= gcd as i16;
        }
        let is_exact = self.constant % gcd == 0;
        self.constant = self.constant.div_euclid(gcd);
        is_exact
    }
}

struct Lanes(u32);

impl Iterator for Lanes {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        let lane = (self.0 != 0).then(|| self.0.trailing_zeros() as usize);
        self.0 &= self.0.wrapping_sub(1);
        lane
    }
}
