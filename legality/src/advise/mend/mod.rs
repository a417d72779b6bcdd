//! Finds a legal schedule a few moves away from an illegal one.
//!
//! With the dependences `(1, -1)` and `(0, 1)`, the order `(x, y)` reverses the first. Swapping the loops back is legal, but it
//! is the program's own order, and so no repair. The skew `(x + y, y)` is one. The search starts with the least
//! [skews and shifts](super::repair). Then it takes the broken dependence at the outermost position, tries each move that
//! puts its two instances in order, and goes on from the schedules with the fewest moves and the fewest faults.

mod keys;
mod merit;
mod remedy;
mod steps;

pub(crate) use keys::Keys;
pub use remedy::{Concession, Obstruction, Remedy};

use super::repair::{MAX_AMOUNT, Repair};
use crate::certify::{Breach, Witness};
use crate::check::{Checker, Search};
use crate::model::{AffineSchedule, Error, Program, Steps, resolve};
use merit::Merit;
use omega::{Solver, Stop};
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::borrow::BorrowMut;
use std::collections::BTreeMap;
use std::hash::BuildHasher;

/// The search's own allowance, in terms of keys. Making a schedule counts once for each, and checking it this many times.
const WORK: usize = 2_400_000;
const CHECK_WORK: usize = 12;

/// With more terms than this, the allowance would not last for the moves of one schedule.
const MAX_TERMS: usize = 4000;

/// How often the least skews and shifts are refined.
const ROUNDS: usize = 40;

/// The solver's steps that one term of a key counts for.
const TERM_STEPS: usize = 4;

/// The costs by which candidates are ranked. As many faults as the request has weigh as much as two moves. A legal schedule
/// without merit is nearly a repair, unless a move has already failed to give it any.
const MOVE_COST: usize = 2;
const ALL_FAULTS_COST: usize = 4;
const NO_MERIT_COST: usize = 2;
const STILL_NO_MERIT_COST: usize = 6;

/// A schedule in the form that it was asked in.
pub(crate) trait Form: Clone {
    /// The schedules one move away, the gentlest first.
    fn neighbours(&self, focus: &Focus, program: &Program) -> impl Iterator<Item = Self>;

    fn repaired(&self, repair: Repair) -> Self;
}

/// Where a witness shows the schedule to be wrong.
pub(crate) struct Focus {
    src: usize,
    dst: usize,
    /// The position of the breach in the schedule as it was given, and where the original order tells the two apart.
    position: usize,
    level: usize,
    /// Shifts that may help: 1, and by how much the two are reversed.
    amounts: Vec<i64>,
}

impl Focus {
    fn of(witness: &Witness) -> Focus {
        let (program, position) = (witness.program(), position(witness));
        let [first, second] = witness.times();
        let gap = first.get(position).zip(second.get(position)).and_then(|(a, b)| (a - b).abs().to_i64());
        let gaps = gap.into_iter().filter(|gap| (1..=MAX_AMOUNT).contains(gap)).flat_map(|gap| [gap, gap + 1]);
        let mut amounts = Vec::from_iter([1].into_iter().chain(gaps));
        amounts.dedup();
        let [src, dst] = [&witness.src, &witness.dst].map(|it| program.whole(it.site.statement));
        Focus { src, dst, position, level: witness.level(), amounts }
    }
}

fn position(witness: &Witness) -> usize {
    match witness.breach_of_times() {
        Breach::Reversed(position) | Breach::Parallel(position) => position,
        Breach::Tied => witness.times()[0].len(),
    }
}

impl<S: BorrowMut<Solver>> Checker<'_, S> {
    /// A legal schedule near this one, by skews, shifts, interchanges, reversals and distribution. Each statement keeps as many
    /// tile loops and parallel loops as it was given. The result is never the program's own order: it swaps some two instances,
    /// or runs them in parallel. A legal schedule is its own repair.
    ///
    /// ```
    /// use legality::{AffineSchedule, Program, Remedy};
    ///
    /// let program = Program::builder(["n"])
    ///     .statement("S", ["y", "x"]).domain("0 <= y < n and 0 <= x < n").order(["y", "x"])
    ///     .writes("A[y][x]").reads("A[y - 1][x + 1]").reads("A[y][x - 1]")
    ///     .build()?;
    /// let keys = |key| AffineSchedule::new(&program).order("S", key);
    /// assert_eq!(program.prepare()?.checker().mend(&keys(["x", "y"])?)?, Remedy::Found(keys(["x + y", "y"])?));
    /// # Ok::<(), legality::Error>(())
    /// ```
    pub fn mend(&mut self, schedule: &AffineSchedule) -> Result<Remedy<AffineSchedule>, Error> {
        let search = self.search();
        let program = &search.prepared.program;
        let schedule = resolve(schedule, program)?;
        program.require_no_parts()?;
        let keys = Vec::from_iter((0..program.statements().len()).map(|at| schedule.key(at).to_vec()));
        let request = Keys::new(&keys, &schedule.parallel);
        // A move must not leave a parallel loop to only some of its statements.
        let is_whole = request.require_whole_parallel_loops().is_ok();
        let complete = |keys: &Keys| {
            is_whole.then(|| keys.require_whole_parallel_loops()).transpose().map(|_| keys.schedule(program))
        };
        let remedy = mend(search, request, &complete)?;
        Ok(remedy.map(|keys| keys.schedule(program)))
    }

    /// As [`Checker::mend`], by adding steps to the list.
    pub fn mend_steps(&mut self, steps: &Steps) -> Result<Remedy<Steps>, Error> {
        let search = self.search();
        let program = &search.prepared.program;
        mend(search, steps.clone(), &|steps| resolve(steps, program).map(|keys| keys.into_owned()))
    }
}

type Complete<'a, F> = &'a dyn Fn(&F) -> Result<AffineSchedule, Error>;

/// `complete` gives the keys that a form means.
pub(crate) fn mend<F: Form>(search: Search, request: F, complete: Complete<F>) -> Result<Remedy<F>, Error> {
    let wanted = complete(&request)?;
    let probe = Merit::probe(&search.prepared.program, search.solver)?;
    let remedy = search.ask(|search| {
        let witnesses = search.all_witnesses(&wanted)?;
        let faults = witnesses.len();
        let Some(witness) = witnesses.into_iter().min_by_key(position) else { return Ok(Remedy::Found(request)) };
        let obstruction = Obstruction::of(&witness, &wanted);
        let merit = Merit::of(&probe, &wanted, search.solver)?;
        let mut walk =
            Walk { search, complete, merit, faults, work: 0, seen: Default::default(), open: BTreeMap::new() };
        let start = State { form: request, moves: 0, witness, is_legal: false };
        Ok(walk.run(start, &wanted)?.map_or(Remedy::GiveUp(obstruction.into()), Remedy::Found))
    });
    Ok(remedy.unwrap_or_else(Remedy::Unknown))
}

struct State<F> {
    form: F,
    moves: usize,
    /// What the next move must put right. A legal schedule without merit keeps its parent's, and moves near that.
    witness: Witness,
    is_legal: bool,
}

struct Walk<'a, 's, F> {
    search: &'a mut Search<'s>,
    complete: Complete<'a, F>,
    merit: Merit<'a>,
    /// How many pairs of accesses the request breaks.
    faults: usize,
    work: usize,
    seen: FxHashSet<u64>,
    /// By cost, and then by age.
    open: BTreeMap<(usize, usize), State<F>>,
}

impl<F: Form> Walk<'_, '_, F> {
    fn run(&mut self, start: State<F>, wanted: &AffineSchedule) -> Result<Option<F>, Stop> {
        let program = &self.search.prepared.program;
        if let Some(repair) = unless_open(self.search.skew_and_shift(wanted, ROUNDS))?.flatten()
            && let Some(found) = self.visit(start.form.repaired(repair), &start)?
        {
            return Ok(Some(found));
        }
        if program.statements().len() * wanted.depth() <= MAX_TERMS {
            self.open.insert((0, 0), start);
        }
        while let Some((_, state)) = self.open.pop_first() {
            let focus = Focus::of(&state.witness);
            for form in state.form.neighbours(&focus, program) {
                if self.work > WORK {
                    return Ok(None);
                } else if let Some(found) = self.visit(form, &state)? {
                    return Ok(Some(found));
                }
            }
        }
        Ok(None)
    }

    /// Gives the form back if it is a repair, and else keeps it for later if it is a step forward.
    fn visit(&mut self, form: F, parent: &State<F>) -> Result<Option<F>, Stop> {
        let program = &self.search.prepared.program;
        let size = program.statements().len() * (parent.witness.keys[0].len() + 1);
        self.work += size;
        self.search.solver.spend(TERM_STEPS * size)?;
        let Ok(schedule) = (self.complete)(&form) else { return Ok(None) };
        let Witness { params, src, dst, .. } = &parent.witness;
        if program.witness(&schedule, params, src.clone(), dst.clone()).is_ok()
            || !self.seen.insert(FxBuildHasher.hash_one((&schedule.keys, &schedule.parallel)))
        {
            return Ok(None);
        }
        self.work += CHECK_WORK * size;
        let Some(witnesses) = unless_open(self.search.all_witnesses(&schedule))? else { return Ok(None) };
        let (faults, moves) = (witnesses.len(), parent.moves + 1);
        let (cost, state) = match witnesses.into_iter().min_by_key(position) {
            Some(witness) => {
                ((ALL_FAULTS_COST * faults).div_ceil(self.faults), State { form, moves, witness, is_legal: false })
            }
            None => {
                self.work += CHECK_WORK * size;
                if unless_open(self.merit.is_kept(&schedule, self.search.solver))? == Some(true) {
                    return Ok(Some(form));
                }
                (
                    if parent.is_legal { STILL_NO_MERIT_COST } else { NO_MERIT_COST },
                    State { form, moves, witness: parent.witness.clone(), is_legal: true },
                )
            }
        };
        self.open.insert((cost + MOVE_COST * moves, self.seen.len()), state);
        Ok(None)
    }
}

/// A product that stays open ends one candidate, and not the search.
fn unless_open<T>(result: Result<T, Stop>) -> Result<Option<T>, Stop> {
    if matches!(result, Err(Stop::Product)) { Ok(None) } else { result.map(Some) }
}
