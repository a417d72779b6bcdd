//! The signs of a key's gap, for up to 64 dependences at once. A set of them is a word.
//!
//! If `i' - i >= 1`, the gap of `floor(i / 8)` is at least 0, so that position reverses nothing. Once the tiles are
//! *tied*, that is, equal, the gap of `i mod 8` is that of `i`, and the dependence is kept. No variable stands for a tile.
//! So only affine gaps are ever bounded, and a search meets few distinct ones. Each is worked out once.

use super::body::Body;
use super::facts::MAX_TERM_SIZE;
use super::form::{Form, Layout};
use super::reduced::{Dependence, Reduced};
use crate::check::side::Direction;
use crate::model::Program;
use omega::lanes::bits;
use omega::{Int, Op, Term};
use smallvec::SmallVec;

/// The most dependences in a sieve.
pub(in crate::check) const WIDTH: usize = u64::BITS as usize;

/// The most gaps that are remembered. Each position of each schedule searches them.
const MAX_KNOWN: usize = 48;

/// The dependences for which a gap is shown to have each property. Of the others nothing is known.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::check) struct Signs {
    pub zero: u64,
    pub not_negative: u64,
    pub positive: u64,
    /// At least 2, and so perhaps a whole tile.
    far: u64,
}

impl Signs {
    /// For a gap with this lower bound.
    #[inline(always)]
    fn at_least(least: i64, set: u64) -> Signs {
        let when = |holds: bool| if holds { set } else { 0 };
        Signs { zero: 0, not_negative: when(least >= 0), positive: when(least >= 1), far: when(least >= 2) }
    }

    #[inline(always)]
    fn exactly(value: i64, set: u64) -> Signs {
        Signs { zero: if value == 0 { set } else { 0 }, ..Signs::at_least(value, set) }
    }

    /// What two findings on one gap show together.
    #[inline(always)]
    fn or(self, other: Signs) -> Signs {
        Signs {
            zero: self.zero | other.zero,
            not_negative: self.not_negative | other.not_negative,
            positive: self.positive | other.positive,
            far: self.far | other.far,
        }
    }

    /// For the sum of two gaps.
    #[inline(always)]
    fn plus(self, other: Signs) -> Signs {
        let both = self.not_negative & other.not_negative;
        Signs { zero: self.zero & other.zero, ..self.or(other).only(both) }
    }

    #[inline(always)]
    fn only(self, set: u64) -> Signs {
        Signs {
            zero: self.zero & set,
            not_negative: self.not_negative & set,
            positive: self.positive & set,
            far: self.far & set,
        }
    }
}

pub(in crate::check) type KnownGaps = SmallVec<[KnownGap; 6]>;

/// An affine gap, and what has been found of it. That is true under any schedule.
#[derive(Debug)]
pub(in crate::check) struct KnownGap {
    gap: Form,
    signs: Signs,
    /// The dependences whose equalities and advance have been consulted.
    glanced: u64,
    /// Those whose bodies have, or could add nothing.
    examined: u64,
}

/// The source's `x` and the target's `y` have the same quotient, in these dependences.
struct Tie<'k> {
    divisor: &'k Int,
    dividends: [&'k Term; 2],
    set: u64,
}

pub(in crate::check) struct Sieve<'a, 'k> {
    program: &'a Program,
    layout: Layout,
    reduced: &'a Reduced,
    dependences: &'a [Dependence],
    known: &'a mut KnownGaps,
    body: &'a mut Body,
    /// The dependence that is in the body.
    loaded: Option<usize>,
    ties: SmallVec<[Tie<'k>; 8]>,
}

/// A gap whose signs are wanted: the target's `y` minus the source's `x`, in a direction, less the slack.
#[derive(Clone, Copy)]
struct Wanted {
    direction: Direction,
    slack: i64,
    set: u64,
    is_thorough: bool,
}

impl<'a, 'k> Sieve<'a, 'k> {
    /// `known` is empty, or was left by a sieve of the same dependences.
    #[inline(always)]
    pub fn new(
        (program, statements): (&'a Program, [usize; 2]),
        (reduced, dependences): (&'a Reduced, &'a [Dependence]),
        known: &'a mut KnownGaps,
        body: &'a mut Body,
    ) -> Sieve<'a, 'k> {
        let layout = Layout::new(program, statements);
        Sieve { program, layout, reduced, dependences, known, body, loaded: None, ties: SmallVec::new() }
    }

    pub fn body(&mut self, dependence: usize) -> &mut Body {
        if self.loaded.replace(dependence) != Some(dependence) {
            self.body.load(self.program, self.reduced, &self.dependences[dependence]);
        }
        self.body
    }

    /// The signs of the gap, from the equalities and the advance. Outside the set it may show nothing.
    #[inline]
    pub fn glance(&mut self, [x, y]: [&Term; 2], direction: Direction, set: u64) -> Signs {
        let is_small = x.ops().is_empty() || x.size() <= MAX_TERM_SIZE;
        if is_small {
            self.signs(x, y, Wanted { direction, slack: 0, set, is_thorough: false })
        } else {
            Signs::default()
        }
    }

    /// As [`Sieve::glance`], also from the domains of one dependence.
    pub fn examine(&mut self, [x, y]: [&Term; 2], direction: Direction, dependence: usize) -> Signs {
        let wanted = Wanted { direction, slack: 0, set: 1 << dependence, is_thorough: true };
        if x.size() <= MAX_TERM_SIZE { self.signs(x, y, wanted) } else { Signs::default() }
    }

    /// The sum of the signs of the parts.
    fn signs(&mut self, x: &Term, y: &Term, wanted: Wanted) -> Signs {
        let mut signs = self.affine_signs(x, y, wanted).unwrap_or_default();
        let (xs, ys) = (x.ops(), y.ops());
        for at in 0..xs.len().max(ys.len()) {
            let (ops, factor) = match (xs.get(at), ys.get(at)) {
                (Some((a, p)), Some((b, q))) if p == q => ([Some(&**a), Some(&**b)], p),
                (Some((a, p)), None) => ([Some(&**a), None], p),
                (None, Some((b, q))) if y.size() <= MAX_TERM_SIZE => ([None, Some(&**b)], q),
                _ => return Signs::default(),
            };
            signs = signs
                .plus(self.op_signs(ops, Wanted { direction: wanted.direction.under(factor), slack: 0, ..wanted }));
        }
        signs
    }

    fn op_signs(&mut self, ops: [Option<&Op>; 2], wanted: Wanted) -> Signs {
        // A missing operation is 0, which is also the quotient and the remainder of 0.
        let zero = const { &Term::ZERO };
        match ops {
            [Some(Op::Floor(x, divisor)), Some(Op::Floor(y, other))] if divisor == other => {
                self.floor_signs([x, y], divisor, wanted)
            }
            [Some(Op::Floor(x, divisor)), None] => self.floor_signs([x, zero], divisor, wanted),
            [None, Some(Op::Floor(y, divisor))] => self.floor_signs([zero, y], divisor, wanted),
            [Some(Op::Mod(x, divisor)), Some(Op::Mod(y, other))] if divisor == other => {
                // Within one tile, the remainders are as far apart as the dividends.
                let tied = self.tied([x, y], divisor);
                let signs =
                    self.signs(x, y, Wanted { is_thorough: wanted.is_thorough && tied & wanted.set != 0, ..wanted });
                signs.only(tied | signs.zero)
            }
            [None, Some(Op::Mod(..))] if wanted.direction == Direction::Forward => Signs::at_least(0, u64::MAX),
            [Some(Op::Mod(..)), None] if wanted.direction == Direction::Backward => Signs::at_least(0, u64::MAX),
            // If every operand gains at least so much, so do the least and the greatest.
            [Some(Op::Min(xs)), Some(Op::Min(ys))] | [Some(Op::Max(xs)), Some(Op::Max(ys))] if xs.len() == ys.len() => {
                let all = |all: Signs, signs: Signs| Signs {
                    positive: all.positive & signs.positive,
                    far: 0,
                    ..all.plus(signs)
                };
                xs.iter().zip(ys).map(|(x, y)| self.signs(x, y, wanted)).reduce(all).unwrap_or_default()
            }
            _ => Signs::default(),
        }
    }

    /// `floor` never decreases, and it grows if its dividend gains a whole divisor.
    fn floor_signs(&mut self, dividends @ [x, y]: [&Term; 2], divisor: &Int, wanted: Wanted) -> Signs {
        let (inner, tied) = (self.signs(x, y, wanted), self.tied(dividends, divisor));
        let mut signs = Signs { positive: 0, far: 0, ..inner }.or(Signs::exactly(0, tied));
        if let (set @ 1.., Some(slack)) = (inner.far & wanted.set, divisor.to_i64()) {
            signs.positive = self.signs(x, y, Wanted { slack, set, is_thorough: false, ..wanted }).not_negative & set;
        }
        signs
    }

    #[inline(always)]
    fn affine_signs(&mut self, x: &Term, y: &Term, wanted: Wanted) -> Option<Signs> {
        if x.vars().is_empty() && y.vars().is_empty() {
            let gap =
                y.constant().to_i64()?.checked_sub(x.constant().to_i64()?)?.checked_mul(wanted.direction.sign())?;
            return Some(Signs::exactly(gap.checked_sub(wanted.slack)?, u64::MAX));
        }
        let mut gap = self.layout.affine_gap(x, y, wanted.direction)?;
        gap.constant = gap.constant.checked_sub(wanted.slack)?;
        let at = self.known.iter().position(|known| known.gap == gap).unwrap_or_else(|| {
            self.known.truncate(MAX_KNOWN - 1);
            self.known.push(KnownGap { gap, signs: Signs::default(), glanced: 0, examined: 0 });
            self.known.len() - 1
        });
        if wanted.set & !self.known[at].glanced != 0 {
            self.glance_at(at, wanted.set);
        }
        if wanted.is_thorough && wanted.set & !self.known[at].examined != 0 {
            self.examine_at(at, wanted.set.trailing_zeros() as usize);
        }
        Some(self.known[at].signs)
    }

    #[inline(never)]
    fn glance_at(&mut self, at: usize, set: u64) {
        let known = &mut self.known[at];
        for number in bits(set & !known.glanced) {
            let (dependence, bit) = (&self.dependences[number], 1 << number);
            let Some(gap) = self.reduced.reduce(dependence, known.gap) else { continue };
            if let Some(value) = gap.as_constant() {
                known.signs = known.signs.or(Signs::exactly(value, bit));
                known.examined |= bit;
            } else if let Some(least) = least_by_advance(gap, &dependence.advance) {
                known.signs = known.signs.or(Signs::at_least(least, bit));
            }
        }
        known.glanced |= set;
        known.examined |= known.signs.not_negative;
    }

    #[inline(never)]
    fn examine_at(&mut self, at: usize, number: usize) {
        let gap = self.reduced.reduce(&self.dependences[number], self.known[at].gap);
        let least = gap.and_then(|gap| self.body(number).least(&gap));
        let known = &mut self.known[at];
        known.signs = known.signs.or(least.map_or(Signs::default(), |least| Signs::at_least(least, 1 << number)));
        known.examined |= 1 << number;
    }

    #[inline(always)]
    fn tied(&self, dividends: [&Term; 2], divisor: &Int) -> u64 {
        let ties = self.ties.iter().filter(|tie| tie.divisor == divisor && tie.dividends == dividends);
        ties.fold(0, |set, tie| set | tie.set)
    }

    /// Assumes that the keys are equal in all dependences. In those of `even`, no part of the gap is negative.
    #[inline]
    pub fn tie(&mut self, keys @ [x, y]: [&'k Term; 2], even: u64) {
        if !x.ops().is_empty() && x.ops().len() == y.ops().len() && x.size() <= MAX_TERM_SIZE {
            self.tie_parts(keys, u64::MAX, even);
        }
    }

    fn tie_parts(&mut self, [x, y]: [&'k Term; 2], set: u64, even: u64) {
        // The parts' gaps add up to zero. Each is zero if it is the only one, or if none is negative.
        let is_alone = |term: &Term| term.ops().len() == 1 && term.vars().is_empty();
        let set = if is_alone(x) && is_alone(y) && x.constant() == y.constant() { set } else { set & even };
        for ((a, _), (b, _)) in x.ops().iter().zip(y.ops()).filter(|((_, p), (_, q))| p == q && set != 0) {
            match (&**a, &**b) {
                (Op::Floor(x, divisor), Op::Floor(y, other)) if divisor == other => {
                    self.ties.push(Tie { divisor, dividends: [x, y], set });
                }
                // The quotient and the remainder together fix the dividend.
                (Op::Mod(x, divisor), Op::Mod(y, other)) if divisor == other && !x.ops().is_empty() => {
                    self.tie_parts([x, y], set & self.tied([x, y], divisor), 0);
                }
                _ => {}
            }
        }
    }
}

/// A lower bound on a reduced gap, if it is a positive multiple of the advance plus a constant.
#[inline(always)]
fn least_by_advance(mut gap: Form, advance: &Form) -> Option<i64> {
    if gap.support != advance.support {
        return None;
    }
    let lead = gap.support.trailing_zeros() as usize;
    let times = match (gap.lanes.lane(lead), advance.lanes.lane(lead)) {
        (wanted, offered @ (1 | -1)) => wanted * offered,
        (wanted, offered) => wanted / offered,
    };
    gap.add(-times, advance).and_then(|()| gap.as_constant()).filter(|_| times > 0)
}
