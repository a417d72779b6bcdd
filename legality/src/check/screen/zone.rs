//! What is known of two instances: solved equalities, and facts that are `>= 0`.
//!
//! Given `i' = i + 1` and `t' - t - 1 >= 0`, the form `2t' + i' - 2t - i` reduces to `2t' - 2t + 1`. That is
//! twice the fact plus 3, so it is at least 3. Every bound is such a sum, as in Banerjee's test, and an
//! equality whose constant its gcd does not divide empties the zone, as in the gcd test.

use super::form::Form;

/// The sums that one thorough bound may try.
const TRIES: u32 = 48;

#[derive(Debug, Default)]
pub(super) struct Zone {
    /// Each is 0, has 1 or -1 in its pivot lane, and has 0 in the pivot lanes of those before it.
    equalities: Vec<(usize, Form)>,
    pivots: u32,
    /// The few facts that relate the two instances, which quick bounds use.
    facts: Vec<Form>,
    /// The facts of the two domains.
    pub background: Vec<Form>,
    /// All facts, reduced, if `is_fresh`.
    reduced: Vec<Form>,
    is_fresh: bool,
    pub is_plainly_empty: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mark {
    equalities: usize,
    pivots: u32,
    facts: usize,
    is_plainly_empty: bool,
}

impl Zone {
    #[inline]
    pub fn mark(&self) -> Mark {
        Mark {
            equalities: self.equalities.len(),
            pivots: self.pivots,
            facts: self.facts.len(),
            is_plainly_empty: self.is_plainly_empty,
        }
    }

    #[inline]
    pub fn rewind(&mut self, mark: Mark) {
        self.equalities.truncate(mark.equalities);
        self.facts.truncate(mark.facts);
        (self.pivots, self.is_plainly_empty, self.is_fresh) = (mark.pivots, mark.is_plainly_empty, false);
    }

    /// Substitutes for every pivot.
    #[inline]
    pub fn reduce(&self, form: &mut Form) -> Option<()> {
        for (pivot, equality) in &self.equalities {
            if form.support & self.pivots == 0 {
                break;
            }
            if form.lane(*pivot) != 0 {
                form.subtract(form.lane(*pivot) * equality.lane(*pivot), equality)?;
            }
        }
        Some(())
    }

    #[inline]
    pub fn assume_zero(&mut self, form: &mut Form) -> Option<()> {
        self.reduce(form)?;
        if form.support == 0 {
            self.is_plainly_empty |= form.constant != 0;
            return Some(());
        }
        let pivot = form.unit().or_else(|| {
            self.is_plainly_empty |= !form.normalise();
            form.unit()
        });
        let Some(pivot) = pivot else {
            self.assume_not_negative(form)?;
            return self.assume_not_negative(&mut form.negated()?);
        };
        // Only a fact with the same lanes can become a constant. Older pivots in it are left to `is_empty`.
        for fact in self.facts.iter().filter(|fact| fact.support == form.support) {
            let mut rest = *fact;
            rest.subtract(fact.lane(pivot) * form.lane(pivot), form)?;
            self.is_plainly_empty |= rest.support == 0 && rest.constant < 0;
        }
        self.equalities.push((pivot, *form));
        (self.pivots, self.is_fresh) = (self.pivots | 1 << pivot, false);
        Some(())
    }

    #[inline]
    pub fn assume_not_negative(&mut self, form: &mut Form) -> Option<()> {
        self.reduce(form)?;
        self.is_plainly_empty |= form.support == 0 && form.constant < 0;
        if form.support != 0 {
            self.facts.push(*form);
        }
        self.is_fresh = false;
        Some(())
    }

    /// A lower bound on a reduced form, from at most one of the relating facts.
    #[inline]
    pub fn least(&self, form: &Form) -> Option<i64> {
        if form.support == 0 {
            return Some(form.constant);
        }
        let bound = |fact: &Form| {
            let mut fact = *fact;
            self.reduce(&mut fact)?;
            if fact.support != form.support {
                return None;
            }
            without(form, &fact).filter(|rest| rest.support == 0)
        };
        self.facts.iter().filter_map(bound).map(|rest| rest.constant).max()
    }

    /// A lower bound on a reduced form, from a few of all the facts. It stops at one that is `enough`.
    pub fn least_thoroughly(&mut self, form: &Form, enough: i64) -> Option<i64> {
        self.refresh();
        let mut tries = TRIES;
        self.peel(form, enough, 2, &mut tries)
    }

    /// Cancels the form's lead against each fact in turn. A `detour` is a step that leaves it no shorter.
    fn peel(&self, form: &Form, enough: i64, detours: u32, tries: &mut u32) -> Option<i64> {
        if form.support == 0 {
            return Some(form.constant);
        }
        let mut best = None;
        for within in [true, false] {
            if !within && detours == 0 {
                break;
            }
            let is_candidate =
                |fact: &&Form| fact.support >> form.lead() & 1 == 1 && (fact.support & !form.support == 0) == within;
            for fact in self.reduced.iter().filter(is_candidate) {
                let Some(rest) = without(form, fact) else { continue };
                if *tries == 0 || best >= Some(enough) {
                    return best;
                }
                *tries -= 1;
                best = best.max(self.peel(&rest, enough, detours - u32::from(!within), tries));
            }
        }
        best
    }

    fn refresh(&mut self) {
        if !std::mem::replace(&mut self.is_fresh, true) {
            let mut reduced = std::mem::take(&mut self.reduced);
            reduced.clear();
            for mut fact in self.facts.iter().chain(&self.background).copied() {
                match self.reduce(&mut fact) {
                    Some(()) if fact.support == 0 => self.is_plainly_empty |= fact.constant < 0,
                    Some(()) => reduced.push(fact),
                    None => {}
                }
            }
            self.reduced = reduced;
        }
    }

    /// Whether a few facts add up to a contradiction.
    pub fn is_empty(&mut self) -> bool {
        self.refresh();
        let refuted = |(at, fact): (usize, &Form)| {
            let (detours, mut tries) = if at < self.facts.len() { (2, TRIES) } else { (0, 4) };
            fact.negated().is_some_and(|opposite| self.peel(&opposite, 1, detours, &mut tries) >= Some(1))
        };
        self.is_plainly_empty || self.reduced.iter().enumerate().any(refuted)
    }
}

/// The form minus the positive multiple of a fact that cancels its lead.
#[inline]
fn without(form: &Form, fact: &Form) -> Option<Form> {
    let (wanted, unit) = (form.lane(form.lead()), fact.lane(form.lead()));
    let times = if unit.abs() == 1 {
        wanted * unit
    } else {
        wanted.checked_rem(unit).filter(|rest| *rest == 0).map(|_| wanted / unit)?
    };
    if times <= 0 {
        return None;
    }
    let mut rest = *form;
    rest.subtract(times, fact)?;
    Some(rest)
}
