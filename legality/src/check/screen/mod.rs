//! A quick, one-sided test: it can show that a disjunct is empty, but never that it is not.
//!
//! It bounds the *gap* of a key: the target's value minus the source's, or the opposite when it looks backward. If
//! `i' - i >= 1`, the gap of `floor(i / 8)` is at least 0, so that position reverses nothing. Assuming the tiles *tied*,
//! that is, equal, the gap of `i mod 8` is that of `i`, at least 1, and the dependence is kept. No variable stands for a
//! tile.
//!
//! "Legal" rests on one invariant: all that the screen records follows from what it was told to assume. It may record
//! less, and does so wherever a step here gives up with `None`.

mod facts;
mod form;

pub(super) use facts::shows_at_least;

use super::prepare::Carrier;
use super::side::{Direction, Side};
use crate::model::{Program, Site, padded};
use facts::{Facts, LowerBound};
use form::Form;
use omega::{Formula, Int, Op, Term};

pub(crate) struct Screen<'a> {
    program: &'a Program,
    params: usize,
    facts: Facts,
    /// The source's and the target's statement.
    statements: [usize; 2],
    /// How far the target's counters lie after the source's.
    target_shift: usize,
    /// Whether the background of `facts` is that of `statements`.
    has_background: bool,
    /// How many positions of the original order the latest carrier tied, and the facts just after that.
    agreed: (usize, Mark),
    ties: Vec<Tie<'a>>,
}

/// How hard a bound is looked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    /// In the equalities, and one inequality between the two instances.
    Quick,
    /// Also in sums of inequalities, with those of the domains.
    Thorough,
}

/// What a position of the new keys is shown to do.
pub(super) enum Passage {
    /// It may hold a breach.
    Open,
    /// It puts all the remaining instances in order, whatever the later positions do.
    Ordered,
    /// It holds no breach, and the screen now assumes that the keys agree there.
    Tied,
}

/// The source's `x` and the target's `y` have this part of their division in common.
#[derive(Clone, Copy, PartialEq)]
struct Tie<'a> {
    part: Part,
    divisor: &'a Int,
    x: &'a Term,
    y: &'a Term,
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Quotient,
    Remainder,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Mark {
    facts: facts::Mark,
    ties: usize,
}

impl<'a> Screen<'a> {
    #[inline(always)]
    pub fn new(program: &'a Program) -> Screen<'a> {
        let (params, facts) = (program.params().len(), Facts::default());
        Screen {
            program,
            params,
            facts,
            statements: [0; 2],
            target_shift: 0,
            has_background: false,
            agreed: Default::default(),
            ties: Vec::new(),
        }
    }

    /// Starts afresh, with any instances of two statements.
    pub fn instances(&mut self, src: usize, dst: usize) {
        self.agreed = Default::default();
        self.rewind(Mark::default());
        self.has_background &= self.statements == [src, dst];
        (self.statements, self.target_shift) = ([src, dst], self.program.statements()[src].iters.len());
    }

    /// Starts afresh, with two instances that the carrier orders.
    pub(super) fn enter(&mut self, carrier: &Carrier) {
        // Two statements' carriers come level by level, and each ties all that the one before it did.
        if self.statements != [carrier.src, carrier.dst] || !(1..=carrier.level).contains(&self.agreed.0) {
            self.instances(carrier.src, carrier.dst);
        }
        self.rewind(self.agreed.1);
        let [x, y] = self.statements.map(|at| &self.program.statements()[at].order);
        for position in self.agreed.0..carrier.level {
            self.tie(padded(x, position), padded(y, position));
        }
        self.agreed = (carrier.level, self.mark());
        self.ordered(padded(x, carrier.level), padded(y, carrier.level), Direction::Forward);
    }

    pub fn mark(&self) -> Mark {
        Mark { facts: self.facts.mark(), ties: self.ties.len() }
    }

    /// Takes back what has been assumed since the mark.
    pub fn rewind(&mut self, mark: Mark) {
        self.facts.rewind(mark.facts);
        self.ties.truncate(mark.ties);
    }

    /// Whether a contradiction has already turned up.
    #[inline]
    pub fn is_plainly_empty(&self) -> bool {
        self.facts.is_plainly_empty
    }

    /// Whether a short search finds a contradiction.
    pub fn is_empty(&mut self) -> bool {
        self.load_background();
        self.facts.is_empty()
    }

    /// Assumes that the two references touch one element.
    pub fn same_element(&mut self, [src, dst]: [Site; 2]) {
        debug_assert_eq!([src.statement, dst.statement], self.statements);
        if let Some((a, b)) = self.program.reference(src).zip(self.program.reference(dst)) {
            for (x, y) in a.subscripts.iter().zip(&b.subscripts) {
                self.tie(x, y);
            }
        }
    }

    /// Assumes that the gap from the source's `x` to the target's `y` is at least 1 in this direction.
    pub fn ordered(&mut self, x: &Term, y: &Term, direction: Direction) -> Option<()> {
        let mut gap = Form::default();
        self.add_gap(&mut gap, x, y, direction)?;
        match (x.ops(), y.ops()) {
            // Two constants are not compared. Past the end of the orders both are 0, and the statements' places decide.
            ([], []) if x.vars().is_empty() && y.vars().is_empty() => None,
            ([], []) => {
                gap.constant = gap.constant.checked_sub(1)?;
                self.facts.assume_not_negative(&mut gap)
            }
            // `floor` never decreases, so a greater quotient has a greater dividend.
            ([(a, p)], [(b, q)]) if p == q && gap.as_constant() == Some(0) => match (&**a, &**b) {
                (Op::Floor(x, c), Op::Floor(y, d)) if c == d => self.ordered(x, y, direction.under(p)),
                _ => None,
            },
            _ => None,
        }
    }

    /// Assumes that the source's `x` equals the target's `y`.
    #[inline]
    pub fn tie(&mut self, x: &'a Term, y: &'a Term) {
        if let (Some(x), Some(y)) = (x.as_constant(), y.as_constant()) {
            self.facts.is_plainly_empty |= x != y;
        } else if !self.is_plainly_empty() {
            self.tie_parts(x, y);
        }
    }

    /// Ties the affine parts of two equal terms, and each pair of their operations, if those must be equal too.
    fn tie_parts(&mut self, x: &'a Term, y: &'a Term) -> Option<()> {
        let (ops, mut gap) = (paired(x, y)?, Form::default());
        self.add_gap(&mut gap, x, y, Direction::Forward)?;
        if !x.ops().is_empty() {
            // The parts' gaps add up to zero. Each is zero if it is the only one, or if none is negative.
            self.facts.reduce(&mut gap)?;
            let is_alone = x.ops().len() == 1 && gap.as_constant() == Some(0);
            let is_not_negative = |(a, b, factor)| {
                shows_at_least(self.least_op_gap(a, b, Direction::Forward.under(factor), Effort::Quick), 0)
            };
            let each_is_zero =
                is_alone || (ops.clone().all(is_not_negative) && shows_at_least(self.facts.quick_bound(&gap), 0));
            if !each_is_zero {
                return None;
            }
        }
        for (a, b, _) in ops {
            let (tie, other_part) = match (a, b) {
                (Op::Floor(x, divisor), Op::Floor(y, other)) if divisor == other => {
                    (Tie { part: Part::Quotient, divisor, x, y }, Part::Remainder)
                }
                (Op::Mod(x, divisor), Op::Mod(y, other)) if divisor == other => {
                    (Tie { part: Part::Remainder, divisor, x, y }, Part::Quotient)
                }
                _ => continue,
            };
            // The quotient and the remainder together fix the dividend.
            if self.ties.contains(&Tie { part: other_part, ..tie }) {
                self.tie(tie.x, tie.y);
            }
            self.ties.push(tie);
        }
        self.facts.assume_zero(&mut gap)
    }

    /// A lower bound on the gap from the source's `x` to the target's `y`: the sum of those on its parts.
    pub(super) fn least_gap(&mut self, x: &Term, y: &Term, direction: Direction, effort: Effort) -> LowerBound {
        if let (Some(x), Some(y)) = (x.as_constant(), y.as_constant()) {
            return y.to_i64()?.checked_sub(x.to_i64()?)?.checked_mul(direction.sign());
        }
        let mut gap = Form::default();
        self.add_gap(&mut gap, x, y, direction)?;
        self.facts.reduce(&mut gap)?;
        let least = self.least(&gap, effort);
        paired(x, y)?.try_fold(least?, |sum, (a, b, factor)| {
            let least = self.least_op_gap(a, b, direction.under(factor), effort)?;
            sum.checked_add(least.checked_mul(factor.to_i64()?.checked_abs()?)?)
        })
    }

    /// A lower bound on a reduced form.
    #[inline]
    fn least(&mut self, form: &Form, effort: Effort) -> LowerBound {
        let least = self.facts.quick_bound(form);
        if effort == Effort::Quick || form.as_constant().is_some() || shows_at_least(least, 0) {
            return least;
        }
        self.load_background();
        least.max(self.facts.thorough_bound(form, 0))
    }

    /// What one position of the new keys does to the instances. It is passed only on a known bound.
    pub(super) fn pass(
        &mut self,
        x: &'a Term,
        y: &'a Term,
        is_parallel: impl FnOnce() -> bool,
        effort: Effort,
    ) -> Passage {
        // Affine keys have one form for the bound and for the tie.
        let mut gap = Form::default();
        let is_affine = x.ops().is_empty()
            && y.ops().is_empty()
            && self.add_gap(&mut gap, x, y, Direction::Forward).and_then(|()| self.facts.reduce(&mut gap)).is_some();
        if is_affine && gap.as_constant() == Some(0) {
            return Passage::Tied;
        }
        let least = if is_affine { self.least(&gap, effort) } else { self.least_gap(x, y, Direction::Forward, effort) };
        if !shows_at_least(least, 0) {
            return Passage::Open;
        } else if is_parallel() {
            // Any difference is a breach here, so the gap must be at most 0 as well.
            if !shows_at_least(self.least_gap(x, y, Direction::Backward, effort), 0) {
                return Passage::Open;
            }
        } else if shows_at_least(least, 1) {
            return Passage::Ordered;
        }
        if is_affine {
            self.facts.assume_zero(&mut gap);
        } else {
            self.tie(x, y);
        }
        Passage::Tied
    }

    fn least_op_gap(&mut self, a: &Op, b: &Op, direction: Direction, effort: Effort) -> LowerBound {
        match (a, b) {
            (Op::Floor(x, divisor), Op::Floor(y, other)) if divisor == other => {
                if self.ties.contains(&Tie { part: Part::Quotient, divisor, x, y }) {
                    return Some(0);
                }
                // `floor((x + g) / d) >= floor(x / d) + floor(g / d)`. The divisor is positive, so this rounds down.
                self.least_gap(x, y, direction, effort)?.checked_div_euclid(divisor.to_i64()?)
            }
            (Op::Mod(x, divisor), Op::Mod(y, other)) if divisor == other => {
                // Both remainders lie from 0 to `size - 1`.
                let (size, tie) = (divisor.to_i64()?, |part| Tie { part, divisor, x, y });
                let always = Some(1 - size);
                if self.ties.contains(&tie(Part::Quotient)) {
                    // Within one tile, the remainders are as far apart as the dividends.
                    return self.least_gap(x, y, direction, effort).max(always);
                }
                let is_multiple = self.exact_gap(x, y).is_some_and(|gap| gap.checked_rem(size) == Some(0));
                if is_multiple || self.ties.contains(&tie(Part::Remainder)) { Some(0) } else { always }
            }
            // If every operand gains at least `g`, so do the least and the greatest. One unknown bound leaves none.
            (Op::Min(xs), Op::Min(ys)) | (Op::Max(xs), Op::Max(ys)) if xs.len() == ys.len() => {
                xs.iter().zip(ys).map(|(x, y)| self.least_gap(x, y, direction, effort)).min()?
            }
            _ => None,
        }
    }

    /// `y - x`, if both are affine and the equalities fix it.
    pub fn exact_gap(&mut self, x: &Term, y: &Term) -> Option<i64> {
        if !(x.ops().is_empty() && y.ops().is_empty()) {
            return None;
        }
        let mut gap = Form::default();
        self.add_gap(&mut gap, x, y, Direction::Forward)?;
        self.facts.reduce(&mut gap)?;
        gap.as_constant()
    }

    /// Adds the gap from the source's `x` to the target's `y`, leaving out the operations. A form is too large to return
    /// cheaply.
    #[inline(always)]
    fn add_gap(&self, form: &mut Form, x: &Term, y: &Term, direction: Direction) -> Option<()> {
        // A tile or a remainder has nothing but its operation.
        let is_zero = |term: &Term| term.vars().is_empty() && term.constant().to_i64() == Some(0);
        if is_zero(x) && is_zero(y) { Some(()) } else { self.add_both(form, x, y, direction) }
    }

    fn add_both(&self, form: &mut Form, x: &Term, y: &Term, direction: Direction) -> Option<()> {
        self.add(form, x, Side::Source, -direction.sign())?;
        self.add(form, y, Side::Target, direction.sign())
    }

    /// Adds a multiple of a term's affine part. The lanes are the parameters, the source's counters, then the target's.
    #[inline]
    fn add(&self, form: &mut Form, term: &Term, side: Side, factor: i64) -> Option<()> {
        let shift = if side == Side::Target { self.target_shift } else { 0 };
        form.constant = form.constant.checked_add(term.constant().to_i64()?.checked_mul(factor)?)?;
        term.vars().iter().try_for_each(|(var, coefficient)| {
            let lane = var.index() + if var.index() < self.params { 0 } else { shift };
            form.add_to(lane, coefficient.to_i64()?.checked_mul(factor)?)
        })
    }

    fn load_background(&mut self) {
        if !std::mem::replace(&mut self.has_background, true) {
            self.facts.clear_background();
            for side in Side::BOTH {
                self.learn(&self.program.statements()[self.statements[side]].domain, side);
            }
            // The assumption has only parameters, which the two sides share.
            self.learn(self.program.assumption(), Side::Source);
        }
    }

    /// Keeps the affine inequalities that a formula plainly implies.
    fn learn(&mut self, formula: &Formula, side: Side) {
        match formula {
            Formula::And(parts) => parts.iter().for_each(|part| self.learn(part, side)),
            Formula::Ge(term) | Formula::Eq(term) if term.ops().is_empty() => {
                let signs: &[i64] = if matches!(formula, Formula::Eq(_)) { &[1, -1] } else { &[1] };
                for sign in signs {
                    let mut form = Form::default();
                    if self.add(&mut form, term, side, *sign).is_some() {
                        self.facts.add_background(form);
                    }
                }
            }
            _ => {}
        }
    }
}

/// The operations of two terms side by side, if they have the same coefficients.
fn paired<'t>(x: &'t Term, y: &'t Term) -> Option<impl Iterator<Item = (&'t Op, &'t Op, &'t Int)> + Clone> {
    let pairs = x.ops().iter().zip(y.ops());
    let alike = x.ops().len() == y.ops().len() && pairs.clone().all(|((_, p), (_, q))| p == q);
    alike.then(|| pairs.map(|((a, factor), (b, _))| (&**a, &**b, factor)))
}
