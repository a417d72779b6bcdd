//! All the rows of one dependence, in what its equalities leave: for better bounds, and for the solver.
//!
//! With `i' = k`, the domains `0 <= k < j` and `0 <= i' < N` come to `0 <= k < j` and `k < N`. The gap `2j - k` is twice
//! the row `j - k - 1`, plus `k + 2`, so it is at least 2. Every bound is such a sum, as in Banerjee's test.

use super::facts::{Facts, MAX_TERM_SIZE, Quotient};
use super::form::{Form, Substitution};
use super::reduced::{Dependence, Reduced};
use crate::check::side::{Direction, Side};
use crate::model::Program;
use omega::lanes::{Constraint, Lanes, MAX_LANES, OPEN, bits};
use omega::{Formula, Int, Op, Solver, Stop, Term};
use smallvec::SmallVec;

/// The sums that a search for a bound may try, and the most rows in one. More would save some calls of the solver, and
/// be paid for in full at every bound that does not exist.
const MAX_SUMS: u32 = 12;
const MAX_ADDENDS: u32 = 3;

#[derive(Default)]
pub(in crate::check) struct Body {
    facts: Facts,
    /// They are reduced.
    rows: SmallVec<[Constraint; 48]>,
    /// How many of the quotients have their rows.
    defined: usize,
}

pub(in crate::check) enum Reply {
    Empty,
    /// The parameters and counters of the source and of the target.
    Point([Vec<Int>; 2]),
    /// Something did not fit the lanes.
    Unsure,
}

impl Body {
    /// Starts afresh, with the instances of a dependence.
    pub fn load(&mut self, program: &Program, reduced: &Reduced, dependence: &Dependence) {
        let statements = dependence.sites.map(|site| site.statement);
        self.facts.instances(program, statements);
        reduced.restore(dependence, &mut self.facts);
        self.rows.clear();
        self.defined = 0;
        self.add(Some(dependence.advance), OPEN);
        for side in Side::BOTH {
            self.require(&program.statements()[statements[side]].domain, side);
        }
        // The assumption has only parameters, which the two sides share.
        self.require(program.assumption(), Side::Source);
        self.define_quotients();
    }

    /// Adds `0 <= form <= width` for a reduced form. `None` stands for one that did not fit.
    #[inline(always)]
    fn add(&mut self, form: Option<Form>, width: i64) {
        match form.and_then(|form| form.within(width)) {
            Some(Constraint { support: 0, sides, .. }) => {
                self.facts.state.is_contradictory |= sides[0].min(sides[1]) < 0
            }
            Some(row) => self.rows.push(row),
            None => self.facts.state.is_loose = true,
        }
    }

    /// Adds the rows that a formula plainly implies.
    fn require(&mut self, formula: &Formula, side: Side) {
        match formula {
            Formula::Const(holds) => self.facts.state.is_contradictory |= !holds,
            Formula::And(parts) => parts.iter().for_each(|part| self.require(part, side)),
            // `x <= min(a, b)` is `x <= a and x <= b`.
            Formula::Ge(term)
                if let [(op, factor)] = term.ops()
                    && let (Op::Min(options), 1) | (Op::Max(options), -1) = (&**op, factor.signum())
                    && term.size() <= MAX_TERM_SIZE =>
            {
                let rest = Term::affine(term.vars().iter().cloned(), term.constant());
                options.iter().for_each(|option| self.require(&(option * factor + &rest).at_least(0), side));
            }
            Formula::Ge(term) | Formula::Eq(term) => {
                let form = self.facts.term(term, side).and_then(|form| self.facts.reduced(form));
                self.add(form, if matches!(formula, Formula::Eq(_)) { 0 } else { OPEN });
            }
            _ => self.facts.state.is_loose = true,
        }
    }

    fn define_quotients(&mut self) {
        while let Some(&Quotient { dividend: mut remainder, divisor }) = self.facts.quotients.get(self.defined) {
            let quotient = Form::new(Lanes::unit(self.facts.layout.lanes() + self.defined), 0);
            self.add(remainder.add(-divisor, &quotient).and_then(|()| self.facts.reduced(remainder)), divisor - 1);
            self.defined += 1;
        }
    }

    /// A lower bound on a reduced form, from a few of the rows. It stops at one that is not negative.
    pub(super) fn least(&self, form: &Form) -> Option<i64> {
        if self.facts.is_contradictory() {
            return Some(i64::MAX);
        }
        let mut bounds = [[OPEN; 2]; MAX_LANES];
        for row in self.rows.iter().filter(|row| row.support.is_power_of_two()) {
            let lane = row.support.trailing_zeros() as usize % MAX_LANES;
            if let sign @ (1 | -1) = row.form.lane(lane) {
                bounds[lane] = [0, 1].map(|side| bounds[lane][side].min(row.sides[side ^ usize::from(sign < 0)]));
            }
        }
        self.least_by_sums(form, &bounds, MAX_ADDENDS, &mut { MAX_SUMS })
    }

    /// Bounds each lane by its own bounds. Failing that, cancels one against each row in turn, and bounds the rest.
    fn least_by_sums(&self, form: &Form, bounds: &[[i64; 2]; MAX_LANES], addends: u32, sums: &mut u32) -> Option<i64> {
        let (mut best, mut lead) = (Some(form.constant), (form.support | 1).ilog2() as usize);
        for lane in bits(form.support) {
            let coefficient = form.lanes.lane(lane);
            match bounds[lane % MAX_LANES][usize::from(coefficient < 0)] {
                OPEN => (best, lead) = (None, lane),
                side => best = best.and_then(|sum| sum.checked_sub(coefficient.abs().checked_mul(side)?)),
            }
        }
        let wanted = form.lanes.lane(lead);
        for row in self.rows.iter().filter(|row| row.support & 1 << lead != 0 && !row.support.is_power_of_two()) {
            if best >= Some(0) || form.support == 0 || addends == 0 || *sums == 0 {
                break;
            }
            // `times·row` is at least `-|times|·side`. `None`, which is minus infinity, is the least of all bounds.
            let offered = row.form.lane(lead);
            let (times, side) = (wanted / offered, row.sides[usize::from((wanted < 0) != (offered < 0))]);
            let Some(least) = side.checked_mul(times.abs()).filter(|_| side != OPEN && times * offered == wanted)
            else {
                continue;
            };
            if let Some((lanes, constant)) =
                form.lanes.plus_multiple(-times, &row.form).zip(form.constant.checked_sub(least))
            {
                *sums -= 1;
                best = best.max(self.least_by_sums(&Form::new(lanes, constant), bounds, addends - 1, sums));
            }
        }
        best
    }

    /// Instances at which each pair of `tied` terms is equal, and the gap of `parted` is 1 or more in its direction.
    pub fn solve<'t>(
        &mut self,
        tied: impl Iterator<Item = [&'t Term; 2]>,
        parted: Option<([&Term; 2], Direction)>,
        solver: &mut Solver,
    ) -> Result<Reply, Stop> {
        let (mark, rows, defined) = (self.facts.mark(), self.rows.len(), self.defined);
        for [x, y] in tied {
            let gap = self.facts.gap(x, y);
            self.add(gap, 0);
        }
        if let Some(([x, y], direction)) = parted {
            let mut margin = Form { constant: -1, ..Form::default() };
            let fits = self.facts.gap(x, y).and_then(|gap| margin.add(direction.sign(), &gap));
            self.add(fits.map(|()| margin), OPEN);
        }
        self.define_quotients();
        let reply = match self.facts.state {
            state if state.is_contradictory => Ok(Reply::Empty),
            state if state.is_loose => Ok(Reply::Unsure),
            _ if self.facts.layout.lanes() > MAX_LANES => Ok(Reply::Unsure),
            _ => solver.solve_lanes(&self.rows, self.facts.layout.lanes() + self.defined).map(|point| match point {
                Some(point) => self.decode(&point).map_or(Reply::Unsure, Reply::Point),
                None => Reply::Empty,
            }),
        };
        self.facts.rewind(mark);
        self.rows.truncate(rows);
        self.defined = defined;
        reply
    }

    /// Undoes the substitutions.
    fn decode(&self, point: &[Int]) -> Option<[Vec<Int>; 2]> {
        let mut lanes = [0; MAX_LANES];
        for (lane, value) in lanes.iter_mut().zip(point) {
            *lane = value.to_i64()?;
        }
        for Substitution { lane, by } in self.facts.substitutions.iter().rev() {
            lanes[*lane] = by.lanes.value_at(by.support, &lanes, by.constant)?.checked_add(lanes[*lane])?;
        }
        let (params, counters) = lanes[..self.facts.layout.lanes()].split_at(self.facts.layout.params);
        let counters = <[&[i64]; 2]>::from(counters.split_at(self.facts.layout.counters[Side::Source]));
        Some(counters.map(|counters| params.iter().chain(counters).copied().map(Int::from).collect()))
    }
}
