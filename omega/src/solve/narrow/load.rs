//! Solves the equalities, and writes each inequality once in the variables that are left.
//!
//! After `i = 8t + r` the *image* of `r` is `i - 8t`. A later row is the sum of its variables' images, so
//! `r <= 7` arrives as `i - 8t <= 7`, and no row is ever rewritten. A variable gets a lane only when a row needs one
//! for it: `r` never has one, and nor has a variable with nothing but bounds.

use super::sides::{Sides, fit, nearest_zero, shifted, sum_of_products, swapped, tighten};
use super::source::{Line, Source};
use super::{Exit, Narrow, OrExit, contradiction, has};
use crate::Counts;
use crate::int::lanes::{Lane, Lanes, MAX_LANES, OPEN, PER_VECTOR, bits};
use crate::solve::guard::{DENSE_EQUALITIES, DENSE_TERMS};
use log::debug;

/// The most variables, so that a set of them is one word.
pub(super) const MAX_VARS: usize = 64;

/// The caller's variables, in terms of the lanes.
#[derive(Debug)]
pub(super) struct Variables<L, const N: usize> {
    images: [Image<L, N>; MAX_VARS],
    /// The variables that have an image.
    placed: u64,
    /// The lanes that no image has.
    free: u32,
    /// Each variable's plain bounds. Both are gathered, so that its image is added once.
    bounds: [Sides; MAX_VARS],
    /// The variables whose bounds are set.
    bounded: u64,
}

#[derive(Clone, Copy, Debug)]
struct Image<L, const N: usize> {
    form: Lanes<L, N>,
    constant: i64,
}

impl<L: Lane, const N: usize> Variables<L, N> {
    pub const NONE: Self = Variables {
        images: [Image { form: Lanes::ZERO, constant: 0 }; MAX_VARS],
        placed: 0,
        free: 0,
        bounds: [[OPEN; 2]; MAX_VARS],
        bounded: 0,
    };

    /// Adds a multiple of a variable's image to a sum. A variable that has none gets a lane.
    #[inline(always)]
    fn add(&mut self, sum: &mut Image<L, N>, var: usize, coefficient: i64) -> OrExit {
        let image = &mut self.images[var % MAX_VARS];
        if !has(self.placed, var) {
            if self.free == 0 {
                return Err(Exit::Crowded);
            }
            *image = Image { form: Lanes::unit(self.free.trailing_zeros() as usize), constant: 0 };
            self.free &= self.free - 1;
            self.placed |= 1 << var;
        }
        let too_wide = || if i32::fits(coefficient) { Exit::Overflow } else { Exit::Unfit };
        sum.form = sum.form.plus_multiple(coefficient, &image.form).ok_or_else(too_wide)?;
        sum.constant = sum_of_products::<L>([coefficient, image.constant], [0; 2], sum.constant)?;
        Ok(())
    }

    /// Takes one equality. Tells whether it was dense: long, and with no coefficient of ±1.
    #[inline(always)]
    fn equate(&mut self, line: impl Line, counts: &mut Counts) -> OrExit<bool> {
        let mut sum = Image { form: Lanes::ZERO, constant: fit::<L>(line.constant())? };
        // Most equalities only define a variable that no earlier one has, and so change no image.
        let new = line.variables() & !self.placed;
        let defined = new.checked_ilog2().map(|var| (var as usize, line.coefficient(var as usize)));
        let defined = defined.filter(|(_, coefficient)| coefficient.unsigned_abs() == 1);
        for (var, coefficient) in line.terms_but(defined.map(|(var, _)| var)) {
            self.add(&mut sum, var, coefficient)?;
        }
        let Some((var, sign)) = defined else { return self.solve(sum, counts) };
        debug!("substitute for x{var}, from an equality");
        self.images[var % MAX_VARS] = Image { form: sum.form.negated_if(sign > 0), constant: -sign * sum.constant };
        self.placed |= 1 << var;
        Ok(false)
    }

    /// Frees one lane through `form + constant = 0`, once mod-hat has made some coefficient ±1.
    #[inline(never)]
    fn solve(&mut self, Image { mut form, mut constant }: Image<L, N>, counts: &mut Counts) -> OrExit<bool> {
        let mut is_dense = false;
        loop {
            let shape = form.shape();
            if let Some(lane) = shape.units().checked_ilog2().map(|lane| lane as usize) {
                debug!("substitute for lane {lane}, from an equality");
                // With -1 in the lane, `x + form + constant` has no `x`, and equals `x` wherever the equality holds.
                let is_negated = form.lane(lane) > 0;
                self.shear(lane, &form.negated_if(is_negated), if is_negated { -constant } else { constant })?;
                self.free |= 1 << lane;
                return Ok(is_dense);
            }
            if shape.non_unit == 0 {
                return if constant == 0 { Ok(false) } else { contradiction().map(|()| false) };
            }
            match form.primitive(shape.non_unit) {
                (_, 1) => {}
                // The gcd test: the form is a multiple of the gcd at every integer point.
                (_, gcd) if constant % gcd != 0 => contradiction()?,
                (primitive, gcd) => {
                    (form, constant) = (primitive, constant / gcd);
                    continue;
                }
            }
            let (lane, by) = form.mod_hat(shape.non_unit);
            debug!("mod-hat: a new variable σ takes lane {lane}, with modulus {}", form.lane(lane).abs());
            counts.mod_hat += 1;
            is_dense |= shape.non_unit.count_ones() as usize >= DENSE_TERMS;
            self.shear(lane, &by, 0)?;
            form = form.combined(1, &by, form.lane(lane)).ok_or(Exit::Overflow)?.measured();
        }
    }

    /// Puts `x + by + constant` for the lane's variable `x` in every image.
    #[inline(always)]
    fn shear(&mut self, lane: usize, by: &Lanes<L, N>, constant: i64) -> OrExit {
        let has_lane = |var: usize| u64::from(self.images[var % MAX_VARS].form.lane(lane) != 0) << var;
        for var in bits(bits(self.placed).fold(0, |users, var| users | has_lane(var))) {
            let image = &mut self.images[var % MAX_VARS];
            let factor = image.form.lane(lane);
            image.form = image.form.combined(1, by, factor).ok_or(Exit::Overflow)?;
            image.constant = sum_of_products::<L>([factor, constant], [0; 2], image.constant)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn bound(&mut self, var: usize, sides: Sides) -> OrExit {
        let bounds = &mut self.bounds[var % MAX_VARS];
        *bounds = std::hint::select_unpredictable(has(self.bounded, var), *bounds, [OPEN; 2]);
        self.bounded |= 1 << var;
        tighten(bounds, sides)
    }

    /// The variables' values at a point of the lanes.
    pub fn values_at(&self, lanes: &[i64; MAX_LANES], point: &mut [i64]) -> OrExit {
        point.fill(0);
        for var in bits(self.bounded & !self.placed) {
            point[var] = nearest_zero(self.bounds[var % MAX_VARS]);
        }
        // Most values are 0.
        let moved = (0..PER_VECTOR * N).fold(0, |moved, lane| moved | u32::from(lanes[lane] != 0) << lane);
        for var in bits(self.placed) {
            let Image { form, constant } = &self.images[var % MAX_VARS];
            point[var] = form.value_at(form.support() & moved, lanes, *constant).ok_or(Exit::Unfit)?;
        }
        Ok(())
    }
}

impl<L: Lane, const N: usize> Narrow<L, N> {
    #[inline(always)]
    pub(super) fn load(&mut self, rows: &impl Source, counts: &mut Counts) -> OrExit {
        let variables = &mut self.variables;
        (variables.placed, variables.bounded, variables.free) = (0, 0, u32::MAX >> (MAX_LANES - PER_VECTOR * N));
        let mut dense = 0;
        for line in rows.lines(true) {
            dense += usize::from(variables.equate(line, counts)?);
            if dense == DENSE_EQUALITIES {
                return Err(Exit::Unfit);
            }
        }
        // Callers state what they know before what they ask, so a plain contradiction is met soonest from the end.
        for line in rows.lines(false).rev() {
            let sides = [fit::<L>(line.constant())?, line.upper().map_or(Ok(OPEN), fit::<L>)?];
            if let Some((var, sign @ (1 | -1))) = line.only_term() {
                self.variables.bound(var, swapped(sides, sign < 0))?;
                continue;
            }
            let mut sum = Image { form: Lanes::ZERO, constant: 0 };
            for (var, coefficient) in line.terms_but(None) {
                self.variables.add(&mut sum, var, coefficient)?;
            }
            self.add_row(sum.form, shifted::<L>(sides, sum.constant)?)?;
        }
        self.add_bounds()
    }

    #[inline(never)]
    fn add_bounds(&mut self) -> OrExit {
        for var in bits(self.variables.bounded & self.variables.placed) {
            let Image { form, constant } = self.variables.images[var % MAX_VARS];
            self.add_row(form, shifted::<L>(self.variables.bounds[var % MAX_VARS], constant)?)?;
        }
        Ok(())
    }
}
