//! A quick, one-sided test: it can show that a disjunct is empty, but never that it is not.
//!
//! It bounds the *gap* between the source's and the target's value of a key. If `i' - i >= 1`, the gap of
//! `floor(i / 8)` is at least 0, so that position reverses nothing. Assuming the tiles *tied*, the gap of
//! `i mod 8` is that of `i`, at least 1, and the dependence is kept. No variable stands for a tile.

mod form;
mod zone;

use super::prepare::Carrier;
use crate::model::{Program, Site, padded};
use form::Form;
use omega::{Formula, Int, Op, Term};
use zone::Zone;

pub(crate) struct Screen<'a> {
    program: &'a Program,
    zone: Zone,
    /// The source's and the target's statement.
    statements: [usize; 2],
    /// How far the target's counters lie after the source's.
    shift: usize,
    has_background: bool,
    ties: Vec<Tie<'a>>,
}

/// Two dividends whose quotients, or else whose remainders, are equal.
#[derive(Clone, Copy, PartialEq)]
struct Tie<'a> {
    of_quotients: bool,
    divisor: &'a Int,
    x: &'a Term,
    y: &'a Term,
}

#[derive(Clone, Copy)]
pub(crate) struct Mark(zone::Mark, usize);

impl<'a> Screen<'a> {
    pub fn new(program: &'a Program) -> Screen<'a> {
        Screen { program, zone: Zone::default(), statements: [0; 2], shift: 0, has_background: false, ties: Vec::new() }
    }

    /// Starts afresh, with any instances of two statements.
    #[inline]
    pub fn instances(&mut self, src: usize, dst: usize) {
        self.rewind(Mark(zone::Mark::default(), 0));
        self.has_background &= self.statements == [src, dst];
        (self.statements, self.shift) = ([src, dst], self.program.statements()[src].iters.len());
    }

    /// Starts afresh, with two instances that the carrier orders.
    pub fn enter(&mut self, carrier: &Carrier) {
        self.instances(carrier.src, carrier.dst);
        let [x, y] = self.statements.map(|at| &self.program.statements()[at].order);
        for position in 0..carrier.level {
            self.tie(padded(x, position), padded(y, position));
        }
        self.ordered(padded(x, carrier.level), padded(y, carrier.level), 1);
    }

    #[inline]
    pub fn mark(&self) -> Mark {
        Mark(self.zone.mark(), self.ties.len())
    }

    #[inline]
    pub fn rewind(&mut self, Mark(zone, ties): Mark) {
        self.zone.rewind(zone);
        self.ties.truncate(ties);
    }

    /// Whether a contradiction has already turned up.
    #[inline]
    pub fn is_plainly_empty(&self) -> bool {
        self.zone.is_plainly_empty
    }

    /// Whether a short search finds a contradiction.
    pub fn is_empty(&mut self) -> bool {
        self.load_background();
        self.zone.is_empty()
    }

    /// Assumes that the two references touch one element.
    #[inline]
    pub fn same_element(&mut self, [src, dst]: [Site; 2]) {
        if let Some((a, b)) = self.program.reference(src).zip(self.program.reference(dst)) {
            for (x, y) in a.subscripts.iter().zip(&b.subscripts) {
                self.tie(x, y);
            }
        }
    }

    /// Assumes that the target's `y` minus the source's `x` has this sign. Two constants are not compared.
    pub fn ordered(&mut self, x: &Term, y: &Term, sign: i64) -> Option<()> {
        let mut gap = self.affine_gap(x, y, sign)?;
        match (x.ops(), y.ops()) {
            ([], []) if x.vars().is_empty() && y.vars().is_empty() => None,
            ([], []) => {
                gap.constant = gap.constant.checked_sub(1)?;
                self.zone.assume_not_negative(&mut gap)
            }
            ([(a, p)], [(b, q)]) if p == q && gap.support == 0 && gap.constant == 0 => match (&**a, &**b) {
                (Op::Floor(x, c), Op::Floor(y, d)) if c == d => self.ordered(x, y, sign * i64::from(p.signum())),
                _ => None,
            },
            _ => None,
        }
    }

    /// Assumes that the source's `x` equals the target's `y`.
    #[inline]
    pub fn tie(&mut self, x: &'a Term, y: &'a Term) {
        if let (Some(x), Some(y)) = (x.as_constant(), y.as_constant()) {
            self.zone.is_plainly_empty |= x != y;
        } else if !self.is_plainly_empty() {
            self.tie_parts(x, y);
        }
    }

    fn tie_parts(&mut self, x: &'a Term, y: &'a Term) -> Option<()> {
        let mut gap = self.affine_gap(x, y, 1)?;
        let ops = paired(x, y)?;
        if !x.ops().is_empty() {
            // A sum of parts that are not negative is zero only if each is.
            self.zone.reduce(&mut gap)?;
            let is_alone = x.ops().len() == 1 && gap.support == 0 && gap.constant == 0;
            let mut gaps = ops.clone().map(|(a, b, factor)| self.least_op_gap(a, b, factor.signum().into(), false));
            let each_is_zero = is_alone || (gaps.all(|gap| gap >= Some(0)) && self.zone.least(&gap) >= Some(0));
            if !each_is_zero {
                return None;
            }
        }
        for (a, b, _) in ops {
            if let (Op::Floor(x, divisor), Op::Floor(y, other)) | (Op::Mod(x, divisor), Op::Mod(y, other)) = (a, b)
                && divisor == other
            {
                let tie = Tie { of_quotients: matches!(a, Op::Floor(..)), divisor, x, y };
                if self.ties.contains(&Tie { of_quotients: !tie.of_quotients, ..tie }) {
                    self.tie(x, y);
                }
                self.ties.push(tie);
            }
        }
        self.zone.assume_zero(&mut gap)
    }

    /// A lower bound on `sign · (y - x)`, for the source's `x` and the target's `y`.
    #[inline]
    pub fn least_gap(&mut self, x: &Term, y: &Term, sign: i64, thorough: bool) -> Option<i64> {
        if let (Some(x), Some(y)) = (x.as_constant(), y.as_constant()) {
            return y.to_i64()?.checked_sub(x.to_i64()?)?.checked_mul(sign);
        }
        let mut gap = self.affine_gap(x, y, sign)?;
        self.zone.reduce(&mut gap)?;
        let mut least = self.zone.least(&gap);
        if thorough && gap.support != 0 && least < Some(0) {
            self.load_background();
            least = least.max(self.zone.least_thoroughly(&gap, 0));
        }
        paired(x, y)?.try_fold(least?, |sum, (a, b, factor)| {
            let least = self.least_op_gap(a, b, sign * i64::from(factor.signum()), thorough)?;
            sum.checked_add(least.checked_mul(factor.to_i64()?.checked_abs()?)?)
        })
    }

    fn least_op_gap(&mut self, a: &Op, b: &Op, sign: i64, thorough: bool) -> Option<i64> {
        match (a, b) {
            (Op::Floor(x, divisor), Op::Floor(y, other)) if divisor == other => {
                if self.ties.contains(&Tie { of_quotients: true, divisor, x, y }) {
                    return Some(0);
                }
                self.least_gap(x, y, sign, thorough)?.checked_div_euclid(divisor.to_i64()?)
            }
            (Op::Mod(x, divisor), Op::Mod(y, other)) if divisor == other => {
                let (size, tie) = (divisor.to_i64()?, Tie { of_quotients: true, divisor, x, y });
                if self.ties.contains(&tie) {
                    return self.least_gap(x, y, sign, thorough).max(Some(1 - size));
                }
                let is_multiple = self.exact_gap(x, y).is_some_and(|gap| gap.checked_rem(size) == Some(0));
                Some(if is_multiple || self.ties.contains(&Tie { of_quotients: false, ..tie }) { 0 } else { 1 - size })
            }
            (Op::Min(xs), Op::Min(ys)) | (Op::Max(xs), Op::Max(ys)) if xs.len() == ys.len() => {
                xs.iter().zip(ys).map(|(x, y)| self.least_gap(x, y, sign, thorough)).min()?
            }
            _ => None,
        }
    }

    /// `y - x`, if both are affine and the equalities fix it.
    pub fn exact_gap(&mut self, x: &Term, y: &Term) -> Option<i64> {
        let mut gap = self.affine_gap(x, y, 1).filter(|_| x.ops().is_empty() && y.ops().is_empty())?;
        self.zone.reduce(&mut gap)?;
        (gap.support == 0).then_some(gap.constant)
    }

    /// `sign · (y - x)`, leaving out the operations.
    #[inline]
    fn affine_gap(&self, x: &Term, y: &Term, sign: i64) -> Option<Form> {
        let mut form = Form::default();
        self.add(&mut form, x, 0, -sign)?;
        self.add(&mut form, y, self.shift, sign)?;
        Some(form)
    }

    #[inline]
    fn add(&self, form: &mut Form, term: &Term, shift: usize, sign: i64) -> Option<()> {
        form.constant = form.constant.checked_add(term.constant().to_i64()?.checked_mul(sign)?)?;
        term.vars().iter().try_for_each(|(var, coefficient)| {
            let lane = var.index() + if var.index() < self.program.params().len() { 0 } else { shift };
            form.add_to(lane, coefficient.to_i64()?.checked_mul(sign)?)
        })
    }

    fn load_background(&mut self) {
        if !std::mem::replace(&mut self.has_background, true) {
            let [src, dst] = self.statements.map(|at| &self.program.statements()[at].domain);
            self.zone.background.clear();
            self.learn(src, 0);
            self.learn(dst, self.shift);
            self.learn(self.program.assumption(), 0);
        }
    }

    /// Keeps the affine inequalities that a formula plainly implies.
    fn learn(&mut self, formula: &Formula, shift: usize) {
        match formula {
            Formula::And(parts) => parts.iter().for_each(|part| self.learn(part, shift)),
            Formula::Ge(term) | Formula::Eq(term) if term.ops().is_empty() && self.zone.background.len() < 256 => {
                let signs: &[i64] = if matches!(formula, Formula::Eq(_)) { &[1, -1] } else { &[1] };
                for sign in signs {
                    let mut form = Form::default();
                    if self.add(&mut form, term, shift, *sign).is_some() {
                        self.zone.background.push(form);
                    }
                }
            }
            _ => {}
        }
    }
}

/// The operations of two terms side by side, if they have the same coefficients.
#[inline]
fn paired<'t>(x: &'t Term, y: &'t Term) -> Option<impl Iterator<Item = (&'t Op, &'t Op, &'t Int)> + Clone> {
    let pairs = x.ops().iter().zip(y.ops());
    let alike = x.ops().len() == y.ops().len() && pairs.clone().all(|((_, p), (_, q))| p == q);
    alike.then(|| pairs.map(|((a, factor), (b, _))| (&**a, &**b, factor)))
}
