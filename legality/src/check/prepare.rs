//! Validates a program, and keeps what is learnt about its dependences for every schedule.
//!
//! For `S: B[i] = …` and a later loop `T: … = B[i + 1]`, `S` is *linked* to `T`: they share an array that one of them
//! writes, and `S` may run first. A link's dependences are reduced and stored when a second schedule needs them, and
//! one that is found empty is not looked at again.

use super::lower::Lowering;
use super::screen::Reduced;
use crate::certify::{self, Disjunct, Refutation, Rejection, Tuple, first_differences};
use crate::model::{Candidate, Error, Program, Statement, validate_extent, validate_key};
use omega::{Limits, Solver, Stop, System};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Ordering;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

const MAX_STATEMENTS: usize = 2000;
const MAX_REFERENCES: usize = 20_000;
const MAX_PAIRS: usize = 4_000_000;

/// Past this many pairs of accesses times levels, each schedule reduces them anew. One takes about 300 bytes.
const MAX_STORED: usize = 200_000;

/// A link takes as much as this many of those.
const STORED_LINK: usize = 20;

/// How many references to one array are searched for a repeat. Missing one costs only time, and so would a long search.
const MAX_COMPARED: usize = 32;

/// Comparing two orders counts one step for so many positions, since most pairs part early.
const POSITIONS_PER_STEP: usize = 8;

/// A valid program, ready for any number of schedules. It is `Send` and `Sync`: give each thread a
/// [`Checker`](crate::Checker) of its own, and they share the dependences, which are computed once.
#[derive(Debug)]
pub struct Prepared {
    pub(crate) program: Program,
    /// The references to arrays that are written somewhere, by statement and array, writes first.
    slots: Vec<Slot>,
    summaries: Vec<Summary>,
    pub(super) links: Vec<Link>,
    /// The length of the original keys.
    pub(super) depth: usize,
    /// Whether the reduced dependences are few enough to keep.
    pub(super) may_store: bool,
    /// Why the links are not all listed, or it is not known whether the original order is a true order.
    pub(crate) doubt: Option<Stop>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Slot {
    statement: u32,
    array: u32,
    is_read: bool,
    reference: u32,
    /// Whether an earlier slot touches the same elements, and so has all of this one's dependences: writes come first,
    /// so it writes if this one does.
    is_covered: bool,
    /// Whether it is the accumulator of a reduction.
    is_accumulator: bool,
}

/// A statement's slots, and a bit for each array that it writes or touches. Arrays may share a bit, which only adds
/// links with no pairs.
#[derive(Clone, Debug, Default)]
struct Summary {
    slots: Range<usize>,
    writes: u64,
    touches: u64,
}

/// Two statements, of which the second may depend on the first.
#[derive(Debug)]
pub(super) struct Link {
    pub statements: [usize; 2],
    pub reduced: OnceLock<Box<Reduced>>,
    /// Whether a schedule has needed its dependences.
    pub was_needed: AtomicBool,
}

impl Program {
    /// Checks that the program's parts fit together, and makes it ready for schedules.
    pub fn prepare(&self) -> Result<Prepared, Error> {
        self.prepare_with(&mut Solver::default())
    }

    /// As [`Program::prepare`], under a solver's limits. If it reaches one, every verdict is undecided.
    pub fn prepare_with(&self, solver: &mut Solver) -> Result<Prepared, Error> {
        self.validate()?;
        let ((slots, pairs), depth) = (self.slots()?, self.depth());
        let mut prepared = Prepared {
            program: self.clone(),
            slots,
            summaries: Vec::new(),
            links: Vec::new(),
            depth,
            may_store: false,
            doubt: None,
        };
        prepared.summarise();
        prepared.doubt = solver.question(|solver| prepared.list_links(solver)).err();
        prepared.may_store = pairs * (depth + 1) + STORED_LINK * prepared.links.len() <= MAX_STORED;
        for (at, statement) in self.statements().iter().enumerate().filter(|(_, it)| !self.orders_plainly(it)) {
            match solver.question(|solver| Lowering::default().tied_instances(self, at, solver)) {
                Ok(None) => {}
                Ok(Some([first, second])) => {
                    let cause = format!("it gives the instances {} and {} the same key", Tuple(&first), Tuple(&second));
                    return Err(Error::invalid(format!("Order of statement `{}`", statement.name), cause));
                }
                Err(stop) => prepared.doubt = Some(stop),
            }
        }
        Ok(prepared)
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        let (params, statements) = (self.params().len(), self.statements());
        Error::at_most(MAX_STATEMENTS, "statements", statements.len())?;
        validate_extent(self.assumption().var_count() <= params, self.assumption().size(), || "Assume".into())?;
        let mut names = FxHashSet::with_capacity_and_hasher(
            if statements.len() > 1 { statements.len() } else { 0 },
            Default::default(),
        );
        for Statement { name, iters, domain, order, references, .. } in statements {
            if statements.len() > 1 && !names.insert(name) {
                return Err(Error::invalid("Statements", format!("two statements are named `{name}`")));
            }
            let (vars, place) = (params + iters.len(), || format!("statement `{name}`"));
            validate_extent(domain.var_count() <= vars, domain.size(), place)?;
            if domain.has_quantifier() || self.assumption().has_quantifier() {
                return Err(Error::invalid(place(), "its domain or the assumption has a quantifier; project it first"));
            }
            validate_key(order, vars, place)?;
            for reference in references {
                validate_key(&reference.subscripts, vars, place)?;
            }
        }
        Ok(())
    }

    /// The slots, and how many pairs of them conflict.
    fn slots(&self) -> Result<(Vec<Slot>, usize), Error> {
        let count = self.statements().iter().map(|statement| statement.references.len()).sum();
        Error::at_most(MAX_REFERENCES, "accesses", count)?;
        let mut numbers = FxHashMap::with_capacity_and_hasher(count, Default::default());
        // For each array: its rank, and how often it is read and written.
        let mut arrays: Vec<(usize, [usize; 2])> = Vec::with_capacity(count);
        let mut slots = Vec::with_capacity(count);
        for (statement, it) in (0..).zip(self.statements()) {
            for (reference, access) in (0..).zip(&it.references) {
                let rank = access.subscripts.len();
                let array = *numbers.entry(&access.array).or_insert(arrays.len());
                if array == arrays.len() {
                    arrays.push((rank, [0; 2]));
                }
                if arrays[array].0 != rank {
                    let cause = format!("it has {} subscripts in one access and {rank} in another", arrays[array].0);
                    return Err(Error::invalid(format!("array `{}`", access.array), cause));
                }
                arrays[array].1[usize::from(access.is_write)] += 1;
                slots.push(Slot {
                    statement,
                    array: array as u32,
                    is_read: !access.is_write,
                    reference,
                    is_covered: false,
                    is_accumulator: access.accumulator_of.is_some(),
                });
            }
        }
        let pairs = arrays.iter().map(|(_, [reads, writes])| writes * (writes + 2 * reads)).sum();
        Error::at_most(MAX_PAIRS, "pairs of conflicting accesses", pairs)?;
        slots.retain(|slot| arrays[slot.array as usize].1[1] > 0);
        slots.sort_unstable();
        Ok((slots, pairs))
    }

    /// Whether each counter, from the first, is the last variable of some affine term of the order.
    /// Then equal keys mean equal counters.
    fn orders_plainly(&self, statement: &Statement) -> bool {
        let affine = statement.order.iter().filter(|term| term.ops().is_empty());
        let counters = affine.filter_map(|term| term.var_count().checked_sub(self.params().len() + 1));
        counters.fold(0_u64, |seen, counter| seen | 1 << counter).count_ones() as usize == statement.iters.len()
    }
}

impl Prepared {
    /// The program.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Checks that the proofs leave no way for the schedule to be illegal.
    pub fn verify(&self, schedule: &impl Candidate, certificate: &[Refutation]) -> Result<(), Rejection> {
        self.checker_with(Solver::new(Limits::default().memory(usize::MAX))).verify(schedule, certificate)
    }

    /// The program, if it is known that no two instances have one key. Only then do the disjuncts cover every dependence.
    pub(super) fn without_ties(&self) -> Result<&Program, Error> {
        self.doubt.map_or(Ok(&self.program), |stop| Err(Error::Stopped(stop)))
    }

    /// Every way in which the schedule could be illegal, each with the system whose points are its
    /// witnesses. The variables are the parameters, the source's counters, the target's (with a `'`),
    /// and one for each quotient, `min` or `max`.
    ///
    /// ```
    /// use legality::{Access, Nest, Schedule, omega::Outcome};
    ///
    /// let nest = Nest::new([1..=100]).access(Access::write("A").index([1], 0)).access(Access::read("A").index([1], -1));
    /// let (prepared, schedule) = (nest.program()?.prepare()?, Schedule::tiled([4]));
    /// let answers: Vec<_> = prepared.disjuncts(&schedule)?.map(|(_, system)| system.solve()).collect();
    /// assert_eq!(answers, vec![Outcome::Unsat; 9]);
    /// # Ok::<(), legality::Error>(())
    /// ```
    pub fn disjuncts(&self, schedule: &impl Candidate) -> Result<impl Iterator<Item = (Disjunct, System)>, Error> {
        certify::disjuncts(self.without_ties()?, schedule)
    }

    fn summarise(&mut self) {
        self.summaries.resize(self.program.statements().len(), Summary::default());
        let mut start = 0;
        for group in self.slots.chunk_by_mut(|a, b| (a.statement, a.array) == (b.statement, b.array)) {
            let Slot { statement, array, is_read, .. } = group[0];
            let summary = &mut self.summaries[statement as usize];
            summary.slots = if summary.slots.is_empty() { start } else { summary.slots.start }..start + group.len();
            let bit = 1 << (array % u64::BITS);
            summary.touches |= bit;
            // Writes are sorted first, so the group has one exactly if it starts with one.
            summary.writes |= if is_read { 0 } else { bit };
            start += group.len();
            let references = &self.program.statements()[statement as usize].references;
            let subscripts = |slot: &Slot| &references[slot.reference as usize].subscripts;
            for at in 1..group.len() {
                group[at].is_covered =
                    group[..at.min(MAX_COMPARED)].iter().any(|earlier| subscripts(earlier) == subscripts(&group[at]));
            }
        }
    }

    fn list_links(&mut self, solver: &mut Solver) -> Result<(), Stop> {
        let statements = self.program.statements();
        self.links.reserve(3 * statements.len());
        for (src, a) in self.summaries.iter().enumerate() {
            solver.spend(statements.len() * self.depth / POSITIONS_PER_STEP)?;
            for (dst, b) in self.summaries.iter().enumerate() {
                let levels =
                    || first_differences((src, &statements[src].order), (dst, &statements[dst].order), self.depth);
                if (a.writes & b.touches) | (a.touches & b.writes) != 0
                    && (src == dst || levels().any(|(_, order)| order.is_none_or(Ordering::is_lt)))
                {
                    self.links.push(Link {
                        statements: [src, dst],
                        reduced: OnceLock::new(),
                        was_needed: false.into(),
                    });
                }
            }
        }
        Ok(())
    }

    /// The pairs of references of a link that name one array, at least one of them to write it. Unless `all` are wanted,
    /// those are left out whose instances another pair has too.
    #[inline]
    pub(super) fn pairs(&self, link: &Link, all: bool) -> impl Iterator<Item = [u32; 2]> {
        let [sources, targets] = link.statements.map(|statement| &self.slots[self.summaries[statement].slots.clone()]);
        let is_wanted = move |slot: &&Slot| all || !slot.is_covered;
        sources.iter().filter(is_wanted).flat_map(move |a| {
            let group = targets[targets.partition_point(|b| b.array < a.array)..].iter();
            let conflicting = group.take_while(move |b| b.array == a.array && !(a.is_read && b.is_read));
            let commutes = move |b: &Slot| a.is_accumulator && b.is_accumulator && a.statement == b.statement;
            conflicting.filter(move |b| is_wanted(b) && !commutes(b)).map(move |b| [a.reference, b.reference])
        })
    }
}
