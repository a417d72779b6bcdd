//! Takes some dependences of two statements through the new keys, position by position.
//!
//! A dependence is *alive* while its keys may still be equal. One whose gap is surely positive is in order, and drops
//! out. One whose gap may be negative is a *suspect*: earlier witnesses are tried on the schedule, and then the solver is
//! asked for instances that agree so far and part here.

use super::goal::{Goal, Start, Wanted, at};
use super::lower::Lowering;
use super::screen::{Dependence, Emptiness, Reply, Sieve};
use super::side::Direction::{self, Backward, Forward};
use crate::certify::Conflict;
use crate::model::Program;
use omega::lanes::bits;
use omega::{Int, Solver, Stop, Term};

/// How many earlier witnesses are kept. Candidates tend to fail for the same few reasons, and trying them all costs
/// about as much as one call of the solver.
const MAX_RECALLED: usize = 24;

/// The steps that one position counts for, and the rows of one dependence.
const POSITION_STEPS: usize = 64;
const BODY_STEPS: usize = 128;

pub(super) struct Walk<'a, 'k> {
    pub program: &'a Program,
    pub goal: Goal<'k>,
    pub solver: &'a mut Solver,
    pub lowering: &'a mut Lowering,
    /// The instances that break earlier schedules, the latest first. For every pair: those that break this one.
    pub conflicts: &'a mut Vec<Conflict>,
    pub has_recalled: bool,
    /// Whether later schedules will meet the same dependences, so that it pays to learn which are empty.
    pub is_kept: bool,
    /// Whether a suspect was neither cleared nor shown, for a product, and the text of the first such product.
    pub open: Option<Option<String>>,
}

/// Instances of a dependence whose keys agree before a position, and perhaps part there.
#[derive(Clone, Copy)]
struct Question<'d, 'k> {
    number: usize,
    dependence: &'d Dependence,
    keys: [&'k [Term]; 2],
    position: usize,
    parting: Option<Direction>,
}

impl<'k> Walk<'_, 'k> {
    /// Tells whether it found a breach that ends the search.
    pub fn run(&mut self, sieve: &mut Sieve<'_, 'k>, dependences: &[Dependence], start: Start) -> Result<bool, Stop> {
        let Goal { schedule, depth, wanted } = self.goal;
        let statements @ [src, dst] = dependences[0].sites.map(|site| site.statement);
        let keys = statements.map(|statement| schedule.key(statement));
        let is_alive = |it: &Dependence| it.level >= start.level && !it.is(Emptiness::Empty);
        let mut alive = dependences.iter().rev().fold(0, |set, it| 2 * set + u64::from(is_alive(it)));
        // The suspects that the solver has cleared.
        let mut cleared = 0;
        for position in start.position..=depth {
            if alive == 0 {
                break;
            }
            self.solver.spend(POSITION_STEPS)?;
            let terms = at(keys, position);
            let mut forward = sieve.glance(terms, Forward, alive);
            let breaches: &[Option<Direction>] = match wanted {
                Wanted::LastReversal if position + 1 == depth => &[Some(Backward)],
                Wanted::LastReversal => &[],
                // Equal keys run in the order in which their statements are listed, and in one statement in no order.
                _ if position == depth => {
                    if src < dst {
                        &[]
                    } else {
                        &[None]
                    }
                }
                _ if schedule.is_parallel(src, dst, position) => &[Some(Forward), Some(Backward)],
                _ => &[Some(Backward)],
            };
            for parting in breaches {
                let harmless = match parting {
                    Some(Backward) => forward.not_negative,
                    Some(Forward) if alive & !forward.zero != 0 => sieve.glance(terms, Backward, alive).not_negative,
                    Some(Forward) => alive,
                    None => 0,
                };
                for number in bits(alive & !harmless) {
                    self.solver.spend(BODY_STEPS)?;
                    let bit = 1 << number;
                    match parting {
                        Some(Backward)
                            if let signs = sieve.examine(terms, Forward, number)
                                && signs.not_negative & bit != 0 =>
                        {
                            forward.not_negative |= bit;
                            forward.positive |= signs.positive & bit;
                            continue;
                        }
                        Some(Forward) if sieve.examine(terms, Backward, number).not_negative & bit != 0 => continue,
                        _ if self.recall(statements) => return Ok(true),
                        _ => {}
                    }
                    let question =
                        Question { number, dependence: &dependences[number], keys, position, parting: *parting };
                    // A suspect that comes back may well have no instances left, and would come back at each position.
                    let is_gone =
                        cleared & bit != 0 && parting.is_some() && self.is_empty(sieve, question, position)?;
                    if is_gone {
                        alive &= !bit;
                    } else if let Some(points) = self.breach(sieve, question)? {
                        if self.record(question.dependence, points)? {
                            return Ok(true);
                        }
                        alive &= !bit;
                    } else if self.learn_emptiness(sieve, question)? {
                        alive &= !bit;
                    }
                    cleared |= bit;
                }
            }
            // Instances whose keys first differ here are in order, so only those that tie are left.
            alive &= !forward.positive;
            sieve.tie(terms, forward.not_negative);
        }
        Ok(false)
    }

    /// Whether the instances of an earlier witness break this schedule too. Those of these statements are tried first.
    pub fn recall(&mut self, statements: [usize; 2]) -> bool {
        if self.goal.wanted != Wanted::Any || std::mem::replace(&mut self.has_recalled, true) {
            return false;
        }
        let find = |is_near: bool| {
            self.conflicts.iter().position(|conflict| {
                (conflict.sites.map(|site| site.statement) == statements) == is_near
                    && conflict.breach(self.goal.schedule, self.goal.depth).is_some()
            })
        };
        find(true).or_else(|| find(false)).map(|at| self.conflicts[..=at].rotate_right(1)).is_some()
    }

    /// Keeps instances that the solver found, and tells whether they end the search. If evaluation refuses them, the
    /// verdict is undecided, and never legal.
    fn record(&mut self, dependence: &Dependence, points: [Vec<Int>; 2]) -> Result<bool, Stop> {
        let conflict = self.program.conflict(dependence.sites, points).map_err(|_| Stop::Unverified)?;
        conflict.breach(self.goal.schedule, self.goal.depth).ok_or(Stop::Unverified)?;
        dependence.learn(Emptiness::Inhabited);
        if self.goal.wanted == Wanted::EveryPair {
            self.conflicts.push(conflict);
            return Ok(false);
        }
        self.conflicts.truncate(MAX_RECALLED - 1);
        self.conflicts.insert(0, conflict);
        Ok(true)
    }

    /// Whether a dependence that later schedules will meet has no instances at all.
    fn learn_emptiness(&mut self, sieve: &mut Sieve, question: Question) -> Result<bool, Stop> {
        if self.is_kept && question.dependence.is(Emptiness::Unknown) {
            let is_empty = self.is_empty(sieve, question, 0)?;
            question.dependence.learn(if is_empty { Emptiness::Empty } else { Emptiness::Inhabited });
        }
        Ok(question.dependence.is(Emptiness::Empty))
    }

    /// Whether it is shown that no instances of the dependence agree before this position.
    fn is_empty(&mut self, sieve: &mut Sieve, question: Question, position: usize) -> Result<bool, Stop> {
        match self.solve(sieve, Question { position, parting: None, ..question }) {
            Err(Stop::Product) => Ok(false),
            points => Ok(points?.is_none()),
        }
    }

    /// Instances that break the schedule. The walk goes on past an open product, as another suspect may have a witness.
    fn breach(&mut self, sieve: &mut Sieve, question: Question) -> Result<Option<[Vec<Int>; 2]>, Stop> {
        let points = self.solve(sieve, question);
        if matches!(points, Err(Stop::Product)) {
            self.open.get_or_insert_with(|| self.lowering.open_product(self.program, self.solver));
            return Ok(None);
        }
        points
    }

    fn solve(&mut self, sieve: &mut Sieve, question: Question) -> Result<Option<[Vec<Int>; 2]>, Stop> {
        let Question { number, dependence, keys, position, parting } = question;
        let (tied, parted) =
            ((0..position).map(|before| at(keys, before)), parting.map(|way| (at(keys, position), way)));
        match sieve.body(number).solve(tied, parted, self.solver)? {
            Reply::Empty => return Ok(None),
            Reply::Point(points) => return Ok(Some(points)),
            Reply::Unsure => {}
        }
        self.lowering.dependence(self.program, dependence.sites, dependence.level);
        self.lowering.agree(keys, 0..position);
        if let Some(([x, y], direction)) = parted {
            self.lowering.ordered(x, y, direction);
        }
        Ok(self.lowering.solve(self.solver)?.map(|model| self.lowering.decode(&model)))
    }
}
