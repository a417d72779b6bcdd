//! Solves the equalities, and writes each inequality once in the variables that are left.
//!
//! After `i = 8t + r` the *image* of `r` is `i - 8t`. A later row is the sum of its variables' images, so
//! `r <= 7` arrives as `i - 8t <= 7`, and no row is ever rewritten.

use super::lanes::{Form, LANES, bits};
use super::{Exit, Narrow, OPEN, Step, contradiction, fit, swapped};
use crate::rows::{RowView, Rows};
use crate::{Counts, Int};
use log::debug;

#[inline]
fn small(coefficient: &Int) -> Step<i64> {
    coefficient.to_i64().filter(|n| n.unsigned_abs() <= i16::MAX as u64).ok_or(Exit::Unsure)
}

impl<const N: usize> Narrow<N> {
    pub(super) fn load(&mut self, rows: &Rows, counts: &mut Counts) -> Step {
        for row in rows.of_kind(true) {
            let (form, constant) = self.image(row)?;
            self.solve(form, constant, counts)?;
        }
        for row in rows.of_kind(false) {
            match row.terms {
                [(var, coefficient)]
                    if self.moved >> var & 1 == 0
                        && let Some(sign @ (1 | -1)) = coefficient.to_i64() =>
                {
                    let constant = fit(row.constant.to_i64().ok_or(Exit::Unsure)?)?;
                    self.add_bounds(*var as usize, swapped([constant, OPEN], sign < 0))?;
                }
                _ => {
                    let (form, constant) = self.image(row)?;
                    self.add_row(form, [constant, OPEN])?;
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn image(&self, row: RowView) -> Step<(Form<N>, i64)> {
        let (mut form, mut constant) = (Form::ZERO, fit(row.constant.to_i64().ok_or(Exit::Unsure)?)?);
        for (var, coefficient) in row.terms {
            let (factor, (image, offset)) = (small(coefficient)?, &self.images[*var as usize % LANES]);
            (form, constant) = (form.combined(1, image, factor)?, fit(constant + factor * offset)?);
        }
        Ok((form, constant))
    }

    /// Removes one lane through `form + constant = 0`, once mod-hat has made some coefficient ±1.
    fn solve(&mut self, mut form: Form<N>, mut constant: i64, counts: &mut Counts) -> Step {
        loop {
            let shape = form.shape();
            if let Some(lane) = (shape.support() & !shape.steep).checked_ilog2().map(|lane| lane as usize) {
                debug!("substitute for x{lane}, from an equality");
                let is_turned = form.lane(lane) > 0;
                let constant = if is_turned { -constant } else { constant };
                return self.shear(lane, &form.turned(is_turned), constant, shape.support());
            }
            if shape.steep == 0 {
                return if constant == 0 { Ok(()) } else { contradiction() };
            }
            match form.gcd(shape.steep) {
                1 => {}
                gcd if constant % gcd != 0 => return contradiction(),
                gcd => {
                    (form, constant) = (form.map(shape.steep, |coefficient| coefficient / gcd), constant / gcd);
                    continue;
                }
            }
            let lane = bits(shape.steep).min_by_key(|lane| form.lane(*lane).abs()).ok_or(Exit::Unsure)?;
            let pivot = form.lane(lane);
            debug!("mod-hat: a new variable σ takes the column of x{lane}, with modulus {}", pivot.abs());
            counts.mod_hat += 1;
            // Adding the nearest multiples of the pivot leaves every other lane at most half its size.
            let by = form.map(shape.steep, |a| -(2 * a * pivot.signum() + pivot.abs()).div_euclid(2 * pivot.abs()));
            let by = by.measured().combined(1, Form::unit(lane), 1)?;
            self.shear(lane, &by, 0, shape.steep)?;
            form = form.combined(1, &by, pivot)?.measured();
        }
    }

    /// Puts `x + by + constant` for the lane's variable `x` in every image.
    #[inline(always)]
    fn shear(&mut self, lane: usize, by: &Form<N>, constant: i64, support: u32) -> Step {
        let users = self.users[lane % LANES];
        self.moved |= users;
        for var in bits(users) {
            let (image, offset) = &mut self.images[var % LANES];
            let factor = image.lane(lane);
            (*image, *offset) = (image.combined(1, by, factor)?, fit(*offset + factor * constant)?);
        }
        for other in bits(support) {
            self.users[other % LANES] |= users;
        }
        Ok(())
    }
}
