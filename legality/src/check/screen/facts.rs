//! What is known of two instances: solved equalities, and inequalities of the shape `form >= 0`.
//!
//! Given `i' = i + 1` and `t' - t - 1 >= 0`, the form `2t' + i' - 2t - i` reduces to `2t' - 2t + 1`. That is
//! twice the inequality plus 3, so it is at least 3. Every bound is such a sum, as in Banerjee's test, and an
//! equality whose constant its gcd does not divide is a contradiction, as in the gcd test.
//!
//! Every fact here is true of every pair of instances under consideration. Dropping one, as happens when it does not
//! fit a [`Form`], only weakens the bounds.

use super::form::Form;
use smallvec::SmallVec;

/// A number that a value is never below, or `None` if none is known. `None` stands for minus infinity, and `Option`
/// orders it so: `max` picks the better of two bounds, and `min` is `None` if either is.
pub(in crate::check) type LowerBound = Option<i64>;

/// Whether a bound shows that the value is at least `least`. An unknown bound shows nothing.
#[inline]
pub(in crate::check) fn shows_at_least(bound: LowerBound, least: i64) -> bool {
    bound.is_some_and(|bound| bound >= least)
}

/// What one search for a bound may spend. A larger allowance saves some calls of the solver, and is paid for in full
/// at every bound that does not exist.
#[derive(Clone, Copy)]
struct Allowance {
    /// The sums that it may try, in all.
    sums: u32,
    /// The *detours* in one sum: inequalities that bring in a variable which the form does not have.
    detours: u32,
}

/// Enough to go through one loop bound of each instance, such as `i < N`.
const THOROUGH: Allowance = Allowance { sums: 48, detours: 2 };

/// For contradicting an inequality of the domains. They are many, and seldom the cause.
const GLANCE: Allowance = Allowance { sums: 4, detours: 0 };

/// The most inequalities that are taken from the domains and the assumption. Each step of a thorough bound scans them.
const MAX_BACKGROUND: usize = 256;

/// Forms are aligned for vectors, and such memory is slow to get, so a list of the usual length stays on the stack.
type List<T> = SmallVec<[T; 32]>;

#[derive(Debug, Default)]
pub(super) struct Facts {
    /// In echelon form: each has 0 in the pivots of those before it.
    equalities: List<Equality>,
    /// A bit for the pivot of each equality.
    pivots: u32,
    /// The few inequalities that relate the two instances, which quick bounds use.
    relating: List<Form>,
    /// The inequalities of the two domains and of the assumption.
    background: List<Form>,
    /// If `is_reduced_fresh`, the relating inequalities and then the background, reduced, without the constant ones.
    reduced: List<Form>,
    is_reduced_fresh: bool,
    /// Whether a contradiction has turned up.
    pub is_plainly_empty: bool,
}

/// `form = 0`, solved for the lane `pivot`, which is 1 or -1.
#[derive(Debug)]
struct Equality {
    pivot: usize,
    form: Form,
}

impl Equality {
    /// Makes the pivot 0 in a form, and keeps its value. A unit is its own inverse, so nothing is divided.
    #[inline]
    fn eliminate(&self, form: &mut Form) -> Option<()> {
        debug_assert_eq!(self.form.lane(self.pivot).abs(), 1);
        form.subtract(form.lane(self.pivot) * self.form.lane(self.pivot), &self.form)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mark {
    equalities: usize,
    pivots: u32,
    relating: usize,
    is_plainly_empty: bool,
}

impl Facts {
    pub fn mark(&self) -> Mark {
        Mark {
            equalities: self.equalities.len(),
            pivots: self.pivots,
            relating: self.relating.len(),
            is_plainly_empty: self.is_plainly_empty,
        }
    }

    pub fn rewind(&mut self, mark: Mark) {
        self.equalities.truncate(mark.equalities);
        self.relating.truncate(mark.relating);
        (self.pivots, self.is_plainly_empty) = (mark.pivots, mark.is_plainly_empty);
        self.is_reduced_fresh = false;
    }

    pub fn clear_background(&mut self) {
        self.background.clear();
        self.is_reduced_fresh = false;
    }

    /// Adds an inequality to the background, if there is room.
    pub fn add_background(&mut self, form: Form) {
        if self.background.len() < MAX_BACKGROUND {
            self.background.push(form);
        }
    }

    /// Substitutes for every pivot. Most forms have none.
    #[inline]
    pub fn reduce(&self, form: &mut Form) -> Option<()> {
        if form.support() & self.pivots == 0 { Some(()) } else { self.substitute(form) }
    }

    /// One pass is enough, since no equality brings back the pivot of an earlier one.
    fn substitute(&self, form: &mut Form) -> Option<()> {
        for equality in &self.equalities {
            if form.support() & 1 << equality.pivot != 0 {
                equality.eliminate(form)?;
                if form.support() & self.pivots == 0 {
                    break;
                }
            }
        }
        debug_assert_eq!(form.support() & self.pivots, 0);
        Some(())
    }

    pub fn assume_zero(&mut self, form: &mut Form) -> Option<()> {
        self.reduce(form)?;
        if let Some(value) = form.as_constant() {
            self.is_plainly_empty |= value != 0;
            return Some(());
        }
        let pivot = form.last_unit().or_else(|| {
            // The gcd test. If it fails, the rounded form is a different equality, but one about no instances.
            self.is_plainly_empty |= !form.normalise();
            form.last_unit()
        });
        let Some(pivot) = pivot else {
            self.assume_not_negative(form)?;
            return self.assume_not_negative(&mut form.negated()?);
        };
        let equality = Equality { pivot, form: *form };
        // Only an inequality with the same lanes can become a constant. Older pivots in it are left to `is_empty`.
        for inequality in self.relating.iter().filter(|inequality| inequality.support() == form.support()) {
            let mut rest = *inequality;
            equality.eliminate(&mut rest)?;
            self.is_plainly_empty |= rest.as_constant().is_some_and(|value| value < 0);
        }
        self.equalities.push(equality);
        self.pivots |= 1 << pivot;
        self.is_reduced_fresh = false;
        Some(())
    }

    pub fn assume_not_negative(&mut self, form: &mut Form) -> Option<()> {
        self.reduce(form)?;
        match form.as_constant() {
            Some(value) => self.is_plainly_empty |= value < 0,
            None => self.relating.push(*form),
        }
        self.is_reduced_fresh = false;
        Some(())
    }

    /// A lower bound on a reduced form, from at most one of the relating inequalities.
    #[inline]
    pub fn quick_bound(&self, form: &Form) -> LowerBound {
        if form.support() == 0 { Some(form.constant) } else { self.bound_by_one(form) }
    }

    fn bound_by_one(&self, form: &Form) -> LowerBound {
        let bound = |inequality: &Form| {
            let mut inequality = *inequality;
            self.reduce(&mut inequality)?;
            if inequality.support() != form.support() {
                return None;
            }
            cancel_lead(form, &inequality)?.as_constant()
        };
        // Reducing changes an inequality only if it has a pivot.
        let may_fit =
            |inequality: &&Form| inequality.support() == form.support() || inequality.support() & self.pivots != 0;
        self.relating.iter().filter(may_fit).filter_map(bound).max()
    }

    /// A lower bound on a reduced form, from a few of all the inequalities. It stops at one that is `enough`.
    pub fn thorough_bound(&mut self, form: &Form, enough: i64) -> LowerBound {
        self.refresh();
        self.bound_within(THOROUGH, form, enough)
    }

    /// Whether a few inequalities add up to a contradiction.
    pub fn is_empty(&mut self) -> bool {
        self.refresh();
        // If `form >= 0` is known and `-form >= 1` follows, no instances are left.
        let is_contradicted = |(at, form): (usize, &Form)| {
            let allowance = if at < self.relating.len() { THOROUGH } else { GLANCE };
            form.negated().is_some_and(|opposite| shows_at_least(self.bound_within(allowance, &opposite, 1), 1))
        };
        self.is_plainly_empty || self.reduced.iter().enumerate().any(is_contradicted)
    }

    fn bound_within(&self, Allowance { mut sums, detours }: Allowance, form: &Form, enough: i64) -> LowerBound {
        debug_assert!(self.is_reduced_fresh);
        self.bound_by_sums(form, enough, detours, &mut sums)
    }

    /// Cancels the form's lead against each inequality in turn, and bounds the rest in the same way. Whatever constant
    /// is left at the end is a lower bound, so the search may stop anywhere.
    fn bound_by_sums(&self, form: &Form, enough: i64, detours: u32, sums: &mut u32) -> LowerBound {
        if let Some(value) = form.as_constant() {
            return Some(value);
        }
        let (lead, other_lanes) = (1 << form.lead(), !form.support());
        let mut best = None;
        for is_detour in [false, true] {
            let Some(detours) = detours.checked_sub(is_detour.into()) else { break };
            let is_candidate = |inequality: &&Form| {
                inequality.support() & lead != 0 && (inequality.support() & other_lanes != 0) == is_detour
            };
            for inequality in self.reduced.iter().filter(is_candidate) {
                let Some(rest) = cancel_lead(form, inequality) else { continue };
                if *sums == 0 || shows_at_least(best, enough) {
                    return best;
                }
                *sums -= 1;
                best = best.max(self.bound_by_sums(&rest, enough, detours, sums));
            }
        }
        best
    }

    fn refresh(&mut self) {
        if std::mem::replace(&mut self.is_reduced_fresh, true) {
            return;
        }
        self.reduced.clear();
        for mut inequality in self.relating.iter().chain(&self.background).copied() {
            if self.reduce(&mut inequality).is_some() {
                match inequality.as_constant() {
                    Some(value) => self.is_plainly_empty |= value < 0,
                    None => self.reduced.push(inequality),
                }
            }
        }
    }
}

/// The form minus the multiple of an inequality that cancels its lead, if that multiple is whole and positive. What is
/// taken away is then not negative, so a lower bound on the rest is one on the form.
#[inline]
fn cancel_lead(form: &Form, inequality: &Form) -> Option<Form> {
    let (wanted, offered) = (form.lane(form.lead()), inequality.lane(form.lead()));
    debug_assert!(offered != 0);
    let times = match offered {
        1 | -1 => wanted * offered,
        _ if wanted % offered == 0 => wanted / offered,
        _ => return None,
    };
    if times <= 0 {
        return None;
    }
    let mut rest = *form;
    rest.subtract(times, inequality)?;
    Some(rest)
}
