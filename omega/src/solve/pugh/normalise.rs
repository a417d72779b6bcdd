//! Pugh's normalisation, which every row goes through as it is made.
//!
//! `3 <= 4x + 6y <= 5` is divided by 2 and rounded inwards, to `2 <= 2x + 3y <= 2`: an equality. With
//! 3 in place of 5 the sides would cross, which is the gcd test. Of parallel rows the tightest sides stay.

use crate::solve::engine::problem::{
    Bound, MASK_BITS, Problem, Row, Sides, Span, bit, is_primitive, is_tidy, scan_cost, tighten, width,
};
use crate::solve::engine::{Engine, OrHalt, word::Word};
use log::debug;

/// How many of the latest rows are searched for a parallel one. Missing one costs only time.
const PARALLEL_WINDOW: usize = 512;

impl<W: Word> Engine<'_, W> {
    /// The gcd of the coefficients at the end of the arena.
    pub fn content(&mut self, start: usize) -> OrHalt<W> {
        let terms = &self.mem.terms[start..];
        if terms.iter().any(|(_, coefficient)| coefficient.is_unit()) {
            return Ok(1.into());
        }
        let mut gcd = W::default();
        for (_, coefficient) in terms {
            self.context.meter.spend(coefficient.cost())?;
            gcd = coefficient.gcd(&gcd)?;
            if gcd.is_unit() {
                break;
            }
        }
        Ok(gcd)
    }

    /// Adds the row whose terms run from `start` to the end of the arena.
    pub fn add_row(&mut self, problem: &mut Problem<W>, start: usize, mut sides: Sides<W>) -> OrHalt {
        if start == self.mem.terms.len() {
            return self.constant_row(&sides);
        }
        debug_assert!(is_tidy(&self.mem.terms[start..]));
        let gcd = self.content(start)?;
        let terms = &mut self.mem.terms[start..];
        if !gcd.is_unit() {
            terms.iter_mut().for_each(|(_, coefficient)| *coefficient = coefficient.over(&gcd));
            // The terms are an integer at every point, so rounding the constants down loses none.
            sides.iter_mut().flatten().for_each(|side| side.constant = side.constant.over(&gcd));
        }
        if terms[0].1.sign() < 0 {
            for (_, coefficient) in terms.iter_mut() {
                *coefficient = coefficient.negated()?;
            }
            sides.reverse();
        }
        if let [(var, _)] = *terms {
            self.mem.terms.pop();
            return self.add_bounds(problem, var, sides);
        }
        self.add_primitive_row(problem, start, sides)
    }

    fn constant_row(&mut self, sides: &Sides<W>) -> OrHalt {
        match sides.iter().flatten().find(|side| side.constant.sign() < 0) {
            Some(side) => {
                debug!("contradiction: {} >= 0", side.constant);
                Err(self.contradiction(side.fact))
            }
            None => Ok(()),
        }
    }

    #[inline]
    pub fn add_bounds(&mut self, problem: &mut Problem<W>, var: u32, sides: Sides<W>) -> OrHalt {
        let bounds = &mut problem.bounds[var as usize];
        if tighten(bounds, sides) && self.sides_meet(bounds)? {
            problem.fixed.push(var);
        }
        Ok(())
    }

    fn add_primitive_row(&mut self, problem: &mut Problem<W>, start: usize, sides: Sides<W>) -> OrHalt {
        let arena = &self.mem.terms;
        let terms = &arena[start..];
        debug_assert!(terms.len() > 1 && is_primitive(terms));
        let mask = terms.iter().fold(0, |mask, (var, _)| mask | bit(*var));
        let cost = terms.iter().map(|(_, coefficient)| coefficient.cost()).sum::<usize>();
        let bytes = arena.len() * size_of::<(u32, W)>() + problem.rows.len() * size_of::<Row<W>>();
        self.context
            .meter
            .hold(bytes * terms[0].1.cost().isqrt() + if self.records { self.context.record.bytes } else { 0 })?;
        let window = problem.rows.len().saturating_sub(PARALLEL_WINDOW);
        self.context.meter.spend(cost + scan_cost(problem.rows.len() - window))?;

        let is_parallel = |row: &Row<W>| row.mask == mask && arena[row.terms.range()] == *terms;
        let at = if let Some(offset) = problem.rows[window..].iter().rposition(is_parallel) {
            self.mem.terms.truncate(start);
            let at = window + offset;
            tighten(&mut problem.rows[at].sides, sides);
            at
        } else {
            let end = arena.len().try_into().map_err(|_| crate::Stop::Memory)?;
            problem.rows.push(Row { terms: Span { start: start as u32, end }, mask, sides });
            problem.rows.len() - 1
        };
        problem.has_equality |= self.sides_meet(&problem.rows[at].sides)?;
        Ok(())
    }

    /// Whether the sides form an equality. Sides that cross are a contradiction.
    #[inline]
    pub fn sides_meet(&mut self, sides: &Sides<W>) -> OrHalt<bool> {
        let [Some(lower), Some(upper)] = sides else { return Ok(false) };
        // Far-apart bounds may overflow their sum, and that is no reason to widen the words.
        // A sum overflows only if both constants have its sign.
        let sign = match width(sides) {
            Ok(Some(width)) => width.sign(),
            _ => lower.constant.sign(),
        };
        if sign < 0 {
            debug!("contradiction: after normalisation, opposite constraints leave no integer between them");
            let one = W::from(1);
            let fact = self.sum([(lower.fact, &one), (upper.fact, &one)]);
            return Err(self.contradiction(fact));
        }
        Ok(sign == 0)
    }

    /// Writes `p·first + q·second` at the end of the arena, and returns where it starts.
    pub fn combine(&mut self, p: &W, first: Span, q: &W, second: Span) -> OrHalt<usize> {
        let terms = &mut self.mem.terms;
        let start = terms.len();
        let (mut i, mut j) = (first.start as usize, second.start as usize);
        loop {
            let left = if i < first.end as usize { terms[i].0 } else { u32::MAX };
            let right = if j < second.end as usize { terms[j].0 } else { u32::MAX };
            let var = left.min(right);
            if var == u32::MAX {
                return Ok(start);
            }
            let mut coefficient = W::default();
            if left == var {
                coefficient = p.times(&terms[i].1)?;
                i += 1;
            }
            if right == var {
                coefficient = coefficient.plus_product(q, &terms[j].1)?;
                j += 1;
            }
            self.context.meter.spend(coefficient.cost())?;
            if !coefficient.is_zero() {
                terms.push((var, coefficient));
            }
        }
    }

    /// `p·first + q·second` for positive factors, if both sides exist.
    #[inline]
    pub fn add_sides(
        &mut self,
        p: &W,
        first: &Option<Bound<W>>,
        q: &W,
        second: &Option<Bound<W>>,
    ) -> OrHalt<Option<Bound<W>>> {
        let (Some(first), Some(second)) = (first, second) else { return Ok(None) };
        debug_assert!(p.sign() > 0 && q.sign() > 0, "only positive multiples of inequalities may be added");
        let constant = p.times(&first.constant)?.plus_product(q, &second.constant)?;
        Ok(Some(Bound { constant, fact: self.sum([(first.fact, p), (second.fact, q)]) }))
    }

    /// Takes a variable's bounds out of the problem, as a row.
    #[inline]
    pub fn take_bounds(&mut self, problem: &mut Problem<W>, var: u32) -> Option<Row<W>> {
        let sides = std::mem::take(&mut problem.bounds[var as usize]);
        if matches!(sides, [None, None]) {
            return None;
        }
        let start = self.mem.terms.len() as u32;
        self.mem.terms.push((var, 1.into()));
        Some(Row { terms: Span { start, end: start + 1 }, mask: bit(var), sides })
    }

    /// Moves the rows that mention a variable, then its bounds, to the end of `kept`.
    pub fn take_rows(&mut self, problem: &mut Problem<W>, var: u32) -> OrHalt {
        self.spend(1 + scan_cost(problem.rows.len()))?;
        let exact_masks = problem.bounds.len() <= MASK_BITS as usize;
        for at in (0..problem.rows.len()).rev() {
            let row = &problem.rows[at];
            if row.mask & bit(var) != 0 && (exact_masks || self.coefficient(row, var).is_some()) {
                self.mem.kept.push(problem.rows.swap_remove(at));
            }
        }
        if let Some(bounds) = self.take_bounds(problem, var) {
            self.mem.kept.push(bounds);
        }
        Ok(())
    }
}
