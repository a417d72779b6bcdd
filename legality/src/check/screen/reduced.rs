//! The dependences from one statement to another, with their equalities solved.
//!
//! In `for i { for j { s[i] += … } }` the subscripts give `i' = i`. So the loop `i` carries nothing, and there is one
//! dependence, at the level of `j`, whose *advance* is `j' - j - 1 >= 0`. None of that depends on a schedule.

use super::digits::{Cases, Ranges, has_stride};
use super::facts::{Facts, Quotient, State};
use super::form::{Form, Layout, Substitution, reduce};
use crate::check::side::Direction;
use crate::model::{Program, Site, padded};
use omega::Term;
use smallvec::SmallVec;
use std::cmp::Ordering;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// Dependences of two statements. Together they hold every pair of instances that the given references make dependent.
#[derive(Debug, Default)]
pub(in crate::check) struct Reduced {
    pub dependences: SmallVec<[Dependence; 12]>,
    substitutions: SmallVec<[Substitution; 32]>,
    quotients: Vec<Quotient>,
}

/// Instances in which two references touch one element, and whose original keys first differ at one level.
#[derive(Debug)]
pub(in crate::check) struct Dependence {
    pub sites: [Site; 2],
    pub level: usize,
    /// A reduced form that is not negative: the gap at that level, less 1. It is 0 if the gap is constant.
    pub(super) advance: Form,
    substitutions: Range<usize>,
    quotients: Range<usize>,
    state: State,
    /// An [`Emptiness`]. It is a fact about the program alone, so all threads may rely on it.
    emptiness: AtomicU8,
}

/// Whether any two instances are in a dependence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::check) enum Emptiness {
    Unknown,
    Empty,
    Inhabited,
}

impl Dependence {
    #[inline]
    pub fn is(&self, emptiness: Emptiness) -> bool {
        self.emptiness.load(Relaxed) == emptiness as u8
    }

    pub fn learn(&self, emptiness: Emptiness) {
        self.emptiness.store(emptiness as u8, Relaxed);
    }
}

impl Reduced {
    pub fn clear(&mut self) {
        self.dependences.clear();
        self.substitutions.clear();
        self.quotients.clear();
    }

    #[inline(always)]
    pub(super) fn reduce(&self, dependence: &Dependence, mut form: Form) -> Option<Form> {
        let substitutions = &self.substitutions[dependence.substitutions.clone()];
        reduce(&mut form, substitutions, dependence.state.changed).map(|()| form)
    }

    /// Gives facts about the two statements the equalities of a dependence.
    pub(super) fn restore(&self, dependence: &Dependence, facts: &mut Facts) {
        facts.substitutions.extend_from_slice(&self.substitutions[dependence.substitutions.clone()]);
        self.quotients[dependence.quotients.clone()].iter().for_each(|quotient| facts.quotients.push(*quotient));
        facts.state = dependence.state;
    }
}

/// What the two original keys do at one position.
enum Level {
    /// They are constant, or this is the position after the last, which compares the statements' places.
    Constant(Ordering),
    /// They are affine, with this gap.
    Affine(Form),
    Other,
}

/// Reduces the pairs of references of two statements.
pub(in crate::check) struct Reducer<'a> {
    program: &'a Program,
    statements: [usize; 2],
    facts: Facts,
    /// The positions at which the keys may first differ. The last is constant, and none before it is.
    levels: SmallVec<[(usize, Level); 8]>,
    ranges: Ranges,
    has_ranges: bool,
}

impl<'a> Reducer<'a> {
    #[inline(always)]
    pub fn new(program: &'a Program) -> Reducer<'a> {
        Reducer {
            program,
            statements: [0; 2],
            facts: Facts::default(),
            levels: SmallVec::new(),
            ranges: Ranges::default(),
            has_ranges: false,
        }
    }

    /// Starts on two statements, in a program whose keys have this length.
    pub fn enter(&mut self, statements @ [src, dst]: [usize; 2], depth: usize) {
        (self.statements, self.has_ranges) = (statements, false);
        self.levels.clear();
        let layout = Layout::new(self.program, statements);
        for level in 0..depth {
            let [x, y] = self.order_at(level);
            match x.as_constant().zip(y.as_constant()) {
                Some((x, y)) if x == y => {}
                Some((x, y)) => return self.levels.push((level, Level::Constant(x.cmp(y)))),
                None => {
                    let gap = layout.affine_gap(x, y, Direction::Forward).filter(|_| is_affine(x, y));
                    self.levels.push((level, gap.map_or(Level::Other, Level::Affine)));
                }
            }
        }
        self.levels.push((depth, Level::Constant(src.cmp(&dst))));
    }

    #[inline(always)]
    fn order_at(&self, level: usize) -> [&'a Term; 2] {
        self.statements.map(|at| padded(&self.program.statements()[at].order, level))
    }

    /// Adds the dependences of one pair of references.
    pub fn reduce(&mut self, references: [u32; 2], reduced: &mut Reduced) {
        let sites = [0, 1].map(|side| Site { statement: self.statements[side], reference: references[side] as usize });
        let [x, y] = sites.map(|site| &self.program.statements()[site.statement].references[site.reference].subscripts);
        self.facts.instances(self.program, self.statements);
        self.tie_subscripts(sites, x, y, true, reduced);
    }

    /// Assumes that the subscripts are equal, and lists what is left. One subscript may be split into cases.
    fn tie_subscripts(&mut self, sites: [Site; 2], xs: &[Term], ys: &[Term], may_split: bool, reduced: &mut Reduced) {
        for (at, (x, y)) in xs.iter().zip(ys).enumerate() {
            if (has_stride(x) || has_stride(y)) && self.split(sites, &xs[at..], &ys[at..], may_split, reduced) {
                return;
            }
            self.facts.tie(x, y);
            if self.facts.is_contradictory() {
                return;
            }
        }
        self.list_levels(sites, reduced);
    }

    /// As [`Reducer::tie_subscripts`], taking the first apart into digits. Tells whether it could.
    #[inline(never)]
    fn split(&mut self, sites: [Site; 2], xs: &[Term], ys: &[Term], may_split: bool, reduced: &mut Reduced) -> bool {
        let (layout, mut cases) = (self.facts.layout, Cases::default());
        if !std::mem::replace(&mut self.has_ranges, true) {
            self.ranges.set(self.program, self.statements, layout);
        }
        let has_cases = is_affine(&xs[0], &ys[0]) && cases.list([&xs[0], &ys[0]], layout, &self.ranges).is_some();
        if !has_cases || (cases.is_split() && !may_split) {
            return false;
        }
        let mark = self.facts.mark();
        for case in cases.iter() {
            case.for_each(|form| self.facts.assume_zero(form.and_then(|form| self.facts.reduced(form))));
            if !self.facts.is_contradictory() {
                self.tie_subscripts(sites, &xs[1..], &ys[1..], may_split && !cases.is_split(), reduced);
            }
            self.facts.rewind(mark);
        }
        true
    }

    /// Lists a dependence for each level at which the source may first come before the target.
    fn list_levels(&mut self, sites: [Site; 2], reduced: &mut Reduced) {
        // Each level ties what the one before it did, so the lists of the later ones only grow.
        let starts = (reduced.substitutions.len(), reduced.quotients.len());
        let mut list = |facts: &Facts, level: usize, advance: Option<Form>| {
            reduced.substitutions.extend_from_slice(&facts.substitutions[reduced.substitutions.len() - starts.0..]);
            if !facts.quotients.is_empty() {
                reduced.quotients.extend_from_slice(&facts.quotients[reduced.quotients.len() - starts.1..]);
            }
            reduced.dependences.push(Dependence {
                sites,
                level,
                advance: advance.unwrap_or_default(),
                substitutions: starts.0..reduced.substitutions.len(),
                quotients: starts.1..reduced.quotients.len(),
                state: State { is_loose: facts.state.is_loose || advance.is_none(), ..facts.state },
                emptiness: AtomicU8::new(Emptiness::Unknown as u8),
            });
        };
        for (at, (level, kind)) in self.levels.iter().enumerate() {
            let gap = match kind {
                Level::Constant(order) => Some(Form { constant: -(*order as i64), ..Form::default() }),
                Level::Affine(gap) => self.facts.reduced(*gap),
                Level::Other => {
                    let [x, y] = self.order_at(*level);
                    self.facts.gap(x, y)
                }
            };
            match gap.as_ref().and_then(Form::as_constant) {
                Some(0) => {}
                Some(1..) => return list(&self.facts, *level, Some(Form::default())),
                Some(_) => return,
                None => {
                    list(&self.facts, *level, gap.and_then(advance));
                    if matches!(self.levels[at + 1].1, Level::Constant(Ordering::Equal | Ordering::Greater)) {
                        return;
                    }
                    self.facts.assume_zero(gap);
                    if self.facts.is_contradictory() {
                        return;
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn is_affine(x: &Term, y: &Term) -> bool {
    x.ops().is_empty() && y.ops().is_empty()
}

/// `gap - 1`, rounded.
#[inline(always)]
fn advance(mut gap: Form) -> Option<Form> {
    gap.constant = gap.constant.checked_sub(1)?;
    if gap.lanes.lane(gap.support.trailing_zeros() as usize).abs() != 1 {
        gap.normalise();
    }
    Some(gap)
}
