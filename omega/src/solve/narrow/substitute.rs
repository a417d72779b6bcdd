//! Solves the equalities, and writes each inequality once in the variables that are left.
//!
//! After `i = 8t + r` the *image* of `r` is `i - 8t`. A later row is the sum of its variables' images, so
//! `r <= 7` arrives as `i - 8t <= 7`, and no row is ever rewritten.

use super::sides::{OPEN, shifted};
use super::source::{Line, Source};
use super::{Exit, Narrow, OrExit, SINGLES, contradiction, fit, fit_sides};
use crate::Counts;
use crate::int::lanes::{Lanes, MAX_LANES, PER_VECTOR, bits};
use crate::solve::engine::side::Side::Lower;
use log::debug;

impl<const N: usize> Narrow<N> {
    pub(super) fn load(&mut self, rows: &impl Source, counts: &mut Counts) -> OrExit {
        for line in rows.lines(true) {
            let (form, constant) = self.image(line)?;
            self.solve(form, constant, counts)?;
        }
        // Most rows bound one variable. Both its bounds are gathered, so that its image is added once.
        let (mut boxes, mut boxed) = ([[OPEN; 2]; MAX_LANES], 0_u32);
        for line in rows.lines(false) {
            if let Some((var, sign @ (1 | -1))) = line.only_term() {
                let side = &mut boxes[var % MAX_LANES][Lower.opposite_if(sign < 0)];
                *side = fit(line.constant())?.min(*side);
                boxed |= 1 << var;
            } else {
                let (form, constant) = self.image(line)?;
                self.add_row(form, [constant, OPEN])?;
            }
        }
        for var in bits(boxed & !self.moved) {
            self.add_bounds(var, boxes[var % MAX_LANES])?;
        }
        for var in bits(boxed & self.moved) {
            let (form, offset) = self.images[var % MAX_LANES];
            self.add_row(form, fit_sides(shifted(boxes[var % MAX_LANES], offset))?)?;
        }
        Ok(())
    }

    /// A row in terms of the lanes.
    #[inline(always)]
    fn image(&self, line: impl Line) -> OrExit<(Lanes<N>, i64)> {
        let (mut form, mut constant) = (Lanes::ZERO, fit(line.constant())?);
        for (var, coefficient) in line.terms() {
            let (image, offset) = &self.images[var % MAX_LANES];
            // This fails unless the coefficient fits 16 bits, so the product below cannot wrap.
            form = form.plus_multiple(coefficient, image).ok_or(Exit::Unsure)?;
            constant = fit(constant + coefficient * offset)?;
        }
        Ok((form, constant))
    }

    /// Removes one lane through `form + constant = 0`, once mod-hat has made some coefficient ±1.
    fn solve(&mut self, mut form: Lanes<N>, mut constant: i64, counts: &mut Counts) -> OrExit {
        loop {
            let shape = form.shape();
            if let Some(lane) = shape.units().checked_ilog2().map(|lane| lane as usize) {
                debug!("substitute for x{lane}, from an equality");
                // With -1 in the lane, `x + form + constant` has no `x`, and equals `x` wherever the equality holds.
                let is_negated = form.lane(lane) > 0;
                let constant = if is_negated { -constant } else { constant };
                return self.shear(lane, &form.negated_if(is_negated), constant, shape.support());
            }
            if shape.non_unit == 0 {
                return if constant == 0 { Ok(()) } else { contradiction() };
            }
            match form.primitive(shape.non_unit) {
                (_, 1) => {}
                // The gcd test: the form is a multiple of the gcd at every integer point.
                (_, gcd) if constant % gcd != 0 => return contradiction(),
                (primitive, gcd) => {
                    (form, constant) = (primitive, constant / gcd);
                    continue;
                }
            }
            let lane = bits(shape.non_unit).min_by_key(|lane| form.lane(*lane).abs()).ok_or(Exit::Unsure)?;
            let pivot = form.lane(lane);
            debug!("mod-hat: a new variable σ takes the column of x{lane}, with modulus {}", pivot.abs());
            counts.mod_hat += 1;
            // Adding the nearest multiples of the pivot leaves every other lane at most half its size.
            let by =
                form.shrunk(shape.non_unit, |a| -(2 * a * pivot.signum() + pivot.abs()).div_euclid(2 * pivot.abs()));
            // The pivot's own lane is -1, and is cleared: the change of variables is then a shear, which is unimodular.
            let by = by.measured().combined(1, Lanes::unit(lane), 1).ok_or(Exit::Unsure)?;
            debug_assert_eq!(by.lane(lane), 0);
            self.shear(lane, &by, 0, shape.non_unit)?;
            form = form.combined(1, &by, pivot).ok_or(Exit::Unsure)?.measured();
        }
    }

    /// Puts `x + by + constant` for the lane's variable `x` in every image.
    #[inline(always)]
    fn shear(&mut self, lane: usize, by: &Lanes<N>, constant: i64, support: u32) -> OrExit {
        let users = self.users[lane % MAX_LANES];
        self.moved |= users;
        for var in bits(users) {
            let (image, offset) = &mut self.images[var % MAX_LANES];
            let factor = image.lane(lane);
            (*image, *offset) = (image.combined(1, by, factor).ok_or(Exit::Unsure)?, fit(*offset + factor * constant)?);
        }
        for (others, bit) in self.users[..PER_VECTOR * N].iter_mut().zip(SINGLES) {
            *others |= if support & bit != 0 { users } else { 0 };
        }
        Ok(())
    }
}
