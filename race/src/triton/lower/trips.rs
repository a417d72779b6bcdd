//! Loops and scopes as conditions, and the carried values that have no closed form.
//!
//! In `at = start; while at < stop: …; at = min(next_tile(at), stop)`, no formula gives `at` by the trip. But `at >= start` holds
//! by induction, and with the loop's own condition that keeps each program within its share.

use super::Lowering;
use super::evaluate::Known;
use super::integer::{Basis, Integer, Truth, power_of_two};
use crate::triton::graph::Trips;
use omega::{Formula, Int, Stop, Term, Var};

/// How many guesses at a bound may rest on each other.
const MAX_GUESSES: usize = 2;

/// A loop's trip, and when it is made.
#[derive(Clone)]
pub struct Course {
    pub trip: Integer,
    pub runs: Truth,
}

/// A guard or a loop around an access.
pub struct Condition {
    pub truth: Truth,
    /// A loop's condition is its iterator's, and no part of the mask.
    pub is_loop: bool,
}

impl Lowering<'_> {
    pub(super) fn iterator(&mut self, number: usize) -> Var {
        self.course(number);
        self.symbols.iterators[&number].0
    }

    pub(super) fn course(&mut self, number: usize) -> Course {
        if let Some((_, course)) = self.symbols.iterators.get(&number) {
            return course.clone();
        }
        // An iterator outlives a guess, so its bounds must not rest on one.
        let known = (self.guesses > 0).then(|| std::mem::take(&mut self.known));
        let guesses = std::mem::replace(&mut self.guesses, if known.is_some() { MAX_GUESSES } else { 0 });
        let course = self.new_course(number);
        (self.guesses, self.known) = (guesses, known.unwrap_or_else(|| std::mem::take(&mut self.known)));
        course
    }

    fn new_course(&mut self, number: usize) -> Course {
        let range = self.range(number);
        let line = self.graph.sites[self.graph.loops[number].site].line;
        let name = self.symbols.fresh_name(&format!("trip{line}"));
        let iterator = self.builder.iterator(&name);
        let mut course = Course {
            trip: Integer::open(iterator.into(), Int::ZERO, power_of_two(62)),
            runs: Truth { formula: iterator.at_least(0), basis: Basis::default() },
        };
        if let Some([distance, step]) = &range {
            let (basis, position) = (distance.basis.and(&step.basis), self.builder.product(iterator, &step.term));
            // A loop whose step is not positive never ends, unless its counter wraps.
            let formula =
                Formula::all([iterator.at_least(0), step.term.at_least(1), position.less_than(&distance.term)]);
            let last =
                (&distance.most - 1).div_floor(&step.least.clone().max(Int::ONE)).unwrap_or_default().max(Int::ZERO);
            course = Course {
                trip: Integer::new(iterator.into(), Int::ZERO, last, basis.clone()),
                runs: Truth { formula, basis },
            };
        }
        self.builder.runs(iterator, course.runs.formula.clone());
        self.symbols.loop_names.push((name, line));
        self.symbols.iterators.insert(number, (iterator, course.clone()));
        if let (Some(next), Some([distance, step])) = (self.graph.loops[number].next_counter, range) {
            let zero = Integer::constant(0);
            let runs_away = zero.less_than(&distance).with(&step.is_negative(), Formula::and);
            let overshoots = self.number(next, &[], true).basis;
            let mut basis = self.while_running(overshoots, course.runs.formula.clone());
            if runs_away.formula != false.into() {
                basis.hazards.insert(self.hazard(runs_away.formula, runs_away.basis.is_open, next));
            }
            course.runs.basis.hazards.extend(basis.hazards);
            self.symbols.iterators.insert(number, (iterator, course.clone()));
        }
        course
    }

    fn range(&mut self, number: usize) -> Option<[Integer; 2]> {
        let Trips::Range { distance, step } = self.graph.loops[number].trips else { return None };
        Some([distance, step].map(|node| self.integer(node, &[])))
    }

    pub(super) fn trips(&mut self, number: usize) -> Option<Integer> {
        let ([distance, step], one) = (self.range(number)?, Integer::constant(1));
        let (distance, step) = (distance.max(&Integer::constant(0)), step.max(&one));
        // If the counter wraps, the loop goes on.
        let basis = self.course(number).runs.basis;
        Some(self.floor_division(&distance.plus(&step).minus(&one), &step).0.resting_on(&basis))
    }

    /// Whether a scope runs whenever its parent does.
    pub(super) fn always_runs(&mut self, scope: usize) -> bool {
        let is_entered = |[distance, step]: [Integer; 2]| {
            distance.least > 0 && step.least > 0 && distance.basis.and(&step.basis).hazards.is_empty()
        };
        let is_true = |it: Truth| it.formula == true.into() && it.basis.hazards.is_empty();
        self.graph.opened(scope).is_none_or(|number| self.range(number).is_some_and(is_entered))
            && self.graph.scopes[scope].guard.is_none_or(|guard| is_true(self.truth(guard, &[])))
    }

    /// What must hold for a scope to run, from the outside in.
    pub(super) fn conditions(&mut self, scope: usize) -> Result<Vec<Condition>, Stop> {
        let mut conditions = Vec::new();
        for scope in Vec::from_iter(self.graph.enclosing(scope)).into_iter().rev() {
            self.solver.spend(20)?;
            conditions
                .extend(self.graph.opened(scope).map(|it| Condition { truth: self.course(it).runs, is_loop: true }));
            conditions.extend(
                self.graph.scopes[scope].guard.map(|it| Condition { truth: self.truth(it, &[]), is_loop: false }),
            );
        }
        Ok(conditions)
    }

    /// The first value in the first trip, and then any, or any on one side of it.
    pub(super) fn carried(&mut self, number: usize, slot: usize, lane: &[Term]) -> Integer {
        let slot = self.graph.loops[number].slots[slot];
        let (first, any) = (self.number(slot.first, lane, true), self.unknown(slot.current, lane));
        let is_first = self.course(number).trip.equals(&Integer::constant(0));
        let premise = match &self.graph.loops[number] {
            _ if self.guesses == MAX_GUESSES => None,
            it if matches!(it.trips, Trips::Range { .. }) => Some(None),
            it => it.premise.map(Some),
        };
        for (premise, is_rising) in premise.into_iter().flat_map(|it| [(it, true), (it, false)]) {
            let guess = is_first.select(&first, &if is_rising { any.max(&first) } else { any.min(&first) });
            let mark = self.known.len();
            self.known.insert((slot.current, lane.into()), Known::Integer(guess.clone()));
            self.guesses += 1;
            let goes_on = premise.map_or(self.course(number).runs, |it| self.truth(it, &[]));
            let next = self.number(slot.next, lane, true);
            self.guesses -= 1;
            self.known.truncate(mark);
            let crosses = if is_rising { next.less_than(&first) } else { first.less_than(&next) };
            if !self.may(goes_on.formula.clone().and(crosses.formula)) {
                return guess.resting_on(&self.while_running(next.basis, goes_on.formula));
            }
        }
        is_first.select(&first, &any)
    }

    /// The same hazards, which matter only in a trip that is made.
    fn while_running(&mut self, basis: Basis, goes_on: Formula) -> Basis {
        let narrowed = basis.hazards.iter().map(|at| {
            let mut hazard = self.hazards[*at].clone();
            hazard.wraps = hazard.wraps.and(goes_on.clone());
            self.hazards.push(hazard);
            self.hazards.len() - 1
        });
        Basis { hazards: narrowed.collect(), ..basis }
    }
}
