//! Pugh's search on vectors: exact projections, then the real, dark and grey shadows, for as long as they are cheap.
//!
//! In `27 <= 11x + 13y <= 45, -10 <= 7x - 9y <= 4` the point of the real shadow does not lift, and the dark shadow is
//! empty. A few splinters, such as `11x + 13y = 27`, then show that there is no point. With a thousand times the
//! coefficients there would be thousands, so the search gives up and leaves the problem to the guards.

use super::choose::Census;
use super::lift::Undo;
use super::row::{Body, Row};
use super::sides::{fit, width};
use super::{Exit, MAX_ROWS, Narrow, OrExit, has};
use crate::Counts;
use crate::int::lanes::{Lane, Lanes, MAX_LANES, OPEN, bits};
use crate::solve::engine::side::Side;
use crate::solve::pugh::Shadow;
use log::debug;

/// The most splinters of one variable that are tried. A lattice reduction costs about as much.
const MAX_SPLINTERS: i64 = 24;

/// A problem to come back to. Its rows are in `saved`, from this one on.
struct Saved {
    body: Body,
    first_row: usize,
    spent: usize,
    trail: usize,
}

/// Splinters along the bounds on one side of a variable.
#[derive(Clone, Copy)]
struct Plan {
    lane: usize,
    side: Side,
    /// The largest coefficient on the opposite bounds.
    largest_opposite: i64,
    splinters: i64,
}

impl Plan {
    /// The side of the row that this plan hugs, and how many splinters lie along it. `pugh::splinter` has the argument.
    fn along<L: Lane, const N: usize>(&self, row: &Row<L, N>) -> (Side, i64) {
        let (coefficient, m) = (row.form.lane(self.lane), self.largest_opposite);
        let side = self.side.opposite_if(coefficient < 0);
        (side, if row.sides[side] == OPEN { 0 } else { coefficient.abs() * (m - 1) / m })
    }
}

/// Turns "no point" from an exit into a value.
fn found(outcome: OrExit) -> OrExit<bool> {
    if outcome == Err(Exit::Empty) { Ok(false) } else { outcome.map(|()| true) }
}

impl<L: Lane, const N: usize> Narrow<L, N> {
    /// Leaves a point of the problem in `values`, and the problem itself in no useful state.
    pub(super) fn search(&mut self, counts: &mut Counts) -> OrExit {
        let mark = self.trail.len();
        loop {
            if self.body.alive == 0 {
                self.settle();
                break;
            }
            let rows = || bits(self.body.alive).map(|at| &self.rows[at % MAX_ROWS].occurrences);
            let (lane, is_exact) = Census::of(rows(), self.body.fixed).choose(rows());
            if is_exact {
                debug!("exact projection of lane {lane}: its real and dark shadows are the same");
                counts.exact_projections += 1;
                self.project(lane, Shadow::Real)?;
            } else if !self.shrink_equality(counts)? {
                self.shadows(lane, counts)?;
                break;
            }
        }
        if self.lift(mark)? { Ok(()) } else { Err(Exit::Unfit) }
    }

    /// A step of mod-hat, if there is an equality. One with a coefficient of ±1 would have been projected.
    fn shrink_equality(&mut self, counts: &mut Counts) -> OrExit<bool> {
        let equalities = bits(self.body.alive).map(|at| &self.rows[at % MAX_ROWS]).filter(|row| width(row.sides) == 0);
        let Some(equality) = equalities.min_by_key(|row| row.form.size()) else { return Ok(false) };
        let (lane, by) = equality.form.mod_hat(equality.occurrences.support());
        debug!("mod-hat: a new variable σ takes lane {lane}");
        counts.mod_hat += 1;
        let (rows, start) = (self.rows_of(lane).0, self.spent.len());
        self.body.alive &= !rows;
        self.spent.extend(bits(rows).map(|at| self.rows[at % MAX_ROWS]));
        if has(self.body.bounded, lane) {
            let sides = std::mem::replace(&mut self.body.bounds[lane % MAX_LANES], [OPEN; 2]);
            self.spent.push(Row { form: Lanes::unit(lane), sides, ..Row::NONE });
            self.body.bounded &= !(1 << lane);
        }
        self.spend(self.spent.len() - start)?;
        while self.spent.len() > start
            && let Some(Row { form, sides, .. }) = self.spent.pop()
        {
            self.add_rare_row(form.combined(1, &by, form.lane(lane)).ok_or(Exit::Overflow)?, sides)?;
        }
        self.spent.push(Row { form: by, ..Row::NONE });
        self.trail.push(Undo::Shear { lane, by: start });
        Ok(true)
    }

    /// Decides a problem that has no exact step.
    #[inline(never)]
    fn shadows(&mut self, lane: usize, counts: &mut Counts) -> OrExit {
        let before = self.save();
        debug!("real shadow of lane {lane}");
        counts.real_shadows += 1;
        // The real shadow holds the projection of every point. If it is empty so is the problem, and `?` says so.
        if self.search_shadow(lane, Shadow::Real, counts)? {
            return Ok(());
        }
        self.restore(&before);
        let plan = self.fewest_splinters()?;
        debug!("dark shadow of lane {}: the point of the real shadow did not lift", plan.lane);
        counts.dark_shadows += 1;
        match self.search_shadow(plan.lane, Shadow::Dark, counts) {
            Ok(true) => Ok(()),
            Ok(false) => Err(Exit::Unfit),
            Err(Exit::Empty) if plan.splinters > MAX_SPLINTERS => Err(Exit::Costly),
            Err(Exit::Empty) => {
                self.restore(&before);
                self.search_splinters(plan, counts)
            }
            Err(exit) => Err(exit),
        }
    }

    /// Finds a point of the shadow, and tells whether it lifts.
    fn search_shadow(&mut self, lane: usize, shadow: Shadow, counts: &mut Counts) -> OrExit<bool> {
        let mark = self.trail.len();
        self.project(lane, shadow)?;
        self.search(counts)?;
        self.lift(mark)
    }

    /// Tries each splinter along a side of a row, which moves inwards as each one fails.
    fn search_splinters(&mut self, plan: Plan, counts: &mut Counts) -> OrExit {
        for at in bits(self.rows_of(plan.lane).0) {
            let ((side, count), shape) = (plan.along(&self.rows[at]), self.rows[at].form.shape());
            for _ in 0..count {
                debug!("splinter: a bound of lane {} is tight", plan.lane);
                counts.splinters += 1;
                self.spend(1)?;
                let (before, hugged) = (self.save(), self.rows[at].sides[side]);
                let [mut tight, mut raised] = [[OPEN; 2]; 2];
                (tight[side.opposite()], raised[side]) = (-hugged, fit::<L>(hugged - 1)?);
                if found(self.rows[at].tighten(shape, tight).and_then(|()| self.search(counts)))? {
                    return Ok(());
                }
                self.restore(&before);
                self.rows[at].tighten(shape, raised)?;
            }
        }
        Err(Exit::Empty)
    }

    /// Any lane and side would be complete. This picks those with the fewest splinters and new rows.
    fn fewest_splinters(&self) -> OrExit<Plan> {
        let present = bits(self.body.alive).fold(0, |lanes, at| lanes | self.rows[at].occurrences.support());
        let plans = bits(present).flat_map(|lane| {
            let rows = self.rows_of(lane).0;
            Side::BOTH.map(|side| {
                let mut plan = Plan { lane, side, largest_opposite: 1, splinters: 0 };
                for row in bits(rows).map(|at| &self.rows[at]) {
                    if row.sides[side.opposite_if(row.form.lane(lane) > 0)] != OPEN {
                        plan.largest_opposite = plan.largest_opposite.max(row.form.lane(lane).abs());
                    }
                }
                for row in bits(rows).map(|at| &self.rows[at]) {
                    // A narrow slab runs out of splinters early.
                    plan.splinters += plan.along(row).1.min(width(row.sides).saturating_add(1));
                }
                (plan.splinters + i64::from(rows.count_ones().pow(2) / 2), plan)
            })
        });
        plans.min_by_key(|(cost, _)| *cost).map(|(_, plan)| plan).ok_or(Exit::Unfit)
    }

    #[inline]
    fn save(&mut self) -> Saved {
        let first_row = self.saved.len();
        self.saved.extend(bits(self.body.alive).map(|at| self.rows[at % MAX_ROWS]));
        Saved { body: self.body, first_row, spent: self.spent.len(), trail: self.trail.len() }
    }

    fn restore(&mut self, saved: &Saved) {
        self.body = saved.body;
        self.saved.truncate(saved.first_row + self.body.alive.count_ones() as usize);
        for (at, row) in bits(self.body.alive).zip(&self.saved[saved.first_row..]) {
            self.rows[at % MAX_ROWS] = *row;
        }
        self.spent.truncate(saved.spent);
        self.trail.truncate(saved.trail);
    }
}
