//! Repairs a schedule with the smallest skews and shifts of its counters.
//!
//! Tiling `t` and `i` of a stencil breaks (t, i) = (0, 32) → (1, 31). Put `i + a·t` for `i` with `a` unknown:
//! that pair then needs `31 + a >= 32`. The solver gives the least `a` that all witnesses so far allow, and
//! the schedule is checked again, until it is legal or no values are left.

use crate::certify::{Breach, Disjunct, Instance, Witness};
use crate::check::{Checker, Search};
use crate::model::{AffineSchedule, Candidate, Error, Program, Step, Steps, padded, resolve};
use omega::{Formula, Int, Op, Optimum, Shared, Solver, Stop, System, Term, Var};
use std::borrow::BorrowMut;

/// The largest skew factor or shift that is tried.
pub(super) const MAX_AMOUNT: i64 = 1024;

/// Each unknown takes three rows, and no search would end with more.
const MAX_UNKNOWNS: usize = 100_000;

/// A legal schedule, made from an illegal one by skewing and shifting its counters.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Repair {
    /// The legal schedule. It has been checked.
    pub schedule: AffineSchedule,
    /// The skews and shifts, as steps on the loops that have the counters' names. They make the same
    /// change wherever the original loops are plain counters.
    pub steps: Steps,
}

/// In one statement, a counter gains an unknown multiple of another, or else of 1.
struct Unknown {
    statement: usize,
    counter: Var,
    by: Option<Var>,
}

impl<S: BorrowMut<Solver>> Checker<'_, S> {
    /// The least skews, and then the least shifts, that make the schedule legal. A counter is skewed only
    /// by those that come before it in its key, and tiles are made legal wherever their edges fall.
    /// Shifts are negative only where they must be. `None` means that no such factors and shifts up to 1024 exist.
    ///
    /// ```
    /// use legality::{Program, Steps};
    ///
    /// let program = Program::builder(["T", "N"])
    ///     .statement("S", ["t", "i"]).domain("0 <= t < T and 0 < i < N").order(["t", "i"])
    ///     .writes("A[i]").reads("A[i - 1]").reads("A[i + 1]")
    ///     .build()?;
    /// let repair = program.prepare()?.checker().repair(&Steps::new().tile([("t", 32), ("i", 32)]))?;
    /// assert_eq!(repair.unwrap().unwrap().steps, Steps::new().skew("i", "t", 1));
    /// # Ok::<(), legality::Error>(())
    /// ```
    pub fn repair(&mut self, schedule: &impl Candidate) -> Result<Result<Option<Repair>, Stop>, Error> {
        repair(self.search(), schedule)
    }
}

fn repair(search: Search, schedule: &dyn Candidate) -> Result<Result<Option<Repair>, Stop>, Error> {
    let wanted = resolve(schedule, &search.prepared.program)?;
    Ok(search.ask(|search| search.skew_and_shift(&wanted, usize::MAX)))
}

impl Search<'_> {
    /// The least skews and shifts, if so many rounds find them.
    pub(super) fn skew_and_shift(&mut self, wanted: &AffineSchedule, rounds: usize) -> Result<Option<Repair>, Stop> {
        let program = &self.prepared.program;
        let unknowns = unknowns(program, wanted);
        if unknowns.len() > MAX_UNKNOWNS {
            return Err(Stop::Memory);
        }
        // Unknown k is variable k, and its size is a variable after them all.
        let mut system = System::new();
        let [mut skews, mut advances, mut shifts] = [Vec::new(), Vec::new(), Vec::new()];
        for (at, unknown) in unknowns.iter().enumerate() {
            let (value, size) = (Var::at(at), Var::at(unknowns.len() + at));
            system.require(value.within(-size..=size.into()).and(size.at_most(MAX_AMOUNT)));
            if unknown.by.is_some() {
                skews.push(Term::from(size));
            } else {
                advances.push(size - value);
                shifts.push(Term::from(size));
            }
        }
        let costs = [skews, advances, shifts].map(|sizes| sizes.into_iter().sum());
        for _ in 0..rounds {
            let model = match self.solver.lexmin(&system, &costs) {
                Optimum::Attained(_, model) => model,
                Optimum::Unsat => return Ok(None),
                Optimum::Unknown(stop) => return Err(stop),
                Optimum::Unbounded(_) => return Err(Stop::Unverified),
            };
            let schedule = moved(wanted, &unknowns, model.values());
            let Some(witness) = self.first_witness(&schedule)? else {
                return Ok(Some(Repair { schedule, steps: steps(program, &unknowns, model.values()) }));
            };
            for witness in self.worsened(&schedule, &witness)?.iter().chain([&witness]) {
                // The floors are costly, so they come in only if this candidate would otherwise return.
                let [anywhere, exactly] = keeps(wanted, &unknowns, witness);
                let is_enough = anywhere.evaluate(model.values()) == Some(false);
                system.require(if is_enough { anywhere } else { anywhere.and(exactly) });
            }
        }
        Ok(None)
    }
}

fn unknowns(program: &Program, schedule: &AffineSchedule) -> Vec<Unknown> {
    let mut unknowns = Vec::new();
    for statement in 0..program.statements().len() {
        let mut counters: Vec<Var> = Vec::new();
        for term in schedule.key(statement) {
            term.substitute(|var| {
                counters.extend((var.index() >= program.params().len() && !counters.contains(&var)).then_some(var));
                var.into()
            });
        }
        for (at, counter) in counters.iter().enumerate() {
            unknowns.extend([None].into_iter().chain(counters[..at].iter().copied().map(Some)).map(|by| Unknown {
                statement,
                counter: *counter,
                by,
            }));
        }
    }
    unknowns
}

fn moved(schedule: &AffineSchedule, unknowns: &[Unknown], amounts: &[Int]) -> AffineSchedule {
    let mut moved = schedule.clone();
    for (statement, key) in moved.keys.iter_mut().enumerate() {
        let first = unknowns.partition_point(|it| it.statement < statement);
        let gain = |var: Var| -> Term {
            let own = unknowns[first..].iter().zip(&amounts[first..]).take_while(|(it, _)| it.statement == statement);
            let own = own.filter(|(it, _)| it.counter == var);
            own.map(|(it, amount)| it.by.map_or(1.into(), Term::from) * amount).sum()
        };
        key.iter_mut().flatten().for_each(|term| *term = term.substitute(|var| var + gain(var)));
    }
    moved
}

/// Inner counters move first, and shifts come last, so that each is skewed by the others' original values.
fn steps(program: &Program, unknowns: &[Unknown], amounts: &[Int]) -> Steps {
    let (mut skews, mut shifts) = (vec![Vec::new(); program.statements().len()], Vec::new());
    for (Unknown { statement, counter, by }, amount) in unknowns.iter().zip(amounts) {
        let Some(amount) = amount.to_i64().filter(|amount| *amount != 0) else { continue };
        let name = |var: &Var| program.names(*statement)[var.index()].to_owned();
        match by {
            Some(by) => skews[*statement].insert(0, Step::Skew(name(counter), name(by), amount)),
            None => shifts.push((*statement, Step::Shift(name(counter), amount))),
        }
    }
    let mut steps = Steps::new();
    if skews.windows(2).all(|pair| pair[0] == pair[1]) {
        steps = skews.drain(..).take(1).flatten().fold(steps, Steps::then);
    }
    let skews = skews.into_iter().enumerate().flat_map(|(at, list)| list.into_iter().map(move |step| (at, step)));
    skews.chain(shifts).fold(steps, |steps, (at, step)| steps.then(step).only([program.statements()[at].name()]))
}

/// What one position of a key runs along.
enum Axis {
    /// Each value of a term. Inside the tiles of `i`, `i mod 8` runs along `i`.
    Points(Term),
    /// The tiles of terms: one for `floor(i / 8)`, and more for a wavefront, which is a sum of such.
    Tiles(Vec<Term>),
    Other,
}

impl Axis {
    fn at(key: &[Term], position: usize) -> Axis {
        let term = padded(key, position);
        if let Some(terms) = tiled(term) {
            return Axis::Tiles(terms);
        }
        if let ([], [(op, factor)]) = (term.vars(), term.ops())
            && let Some((inner, _)) = inside(op, factor)
            && key[..position].iter().filter_map(tiled).flatten().any(|outer| outer == inner || outer == -&inner)
        {
            return Axis::Points(inner);
        }
        // `i - 8*floor(i / 8)` may be a remainder in disguise, which starts again in each tile.
        let has_floor = term.ops().iter().any(|(op, _)| matches!(**op, Op::Floor(..) | Op::Quotient(..)));
        if has_floor { Axis::Other } else { Axis::Points(term.clone()) }
    }

    fn terms(&self) -> &[Term] {
        match self {
            Axis::Points(term) => std::slice::from_ref(term),
            Axis::Tiles(terms) => terms,
            Axis::Other => &[],
        }
    }
}

/// The terms whose tiles this one adds up, if it is such a sum.
fn tiled(term: &Term) -> Option<Vec<Term>> {
    let part = |(op, factor): &(Shared<Op>, Int)| inside(op, factor).filter(|(_, has_floor)| *has_floor).map(|it| it.0);
    if term.vars().is_empty() && !term.ops().is_empty() { term.ops().iter().map(part).collect() } else { None }
}

/// The term under a nest of `floor`s and `mod`s, and whether there is a `floor` among them.
fn inside(op: &Op, factor: &Int) -> Option<(Term, bool)> {
    let (Op::Floor(dividend, _) | Op::Mod(dividend, _) | Op::Quotient(dividend, ..) | Op::Remainder(dividend, ..)) = op
    else {
        return None;
    };
    let nested = if let ([], [(op, factor)]) = (dividend.vars(), dividend.ops()) { inside(op, factor) } else { None };
    let (term, has_floor) = nested.unwrap_or_else(|| (dividend.clone(), false));
    Some((term * factor.signum(), has_floor || matches!(op, Op::Floor(..) | Op::Quotient(..))))
}

/// The terms that two keys compare at a position. A lone one faces each term of a wavefront.
fn facing<'a>(x: &'a Axis, y: &'a Axis) -> impl Iterator<Item = (&'a Term, &'a Term)> {
    let (x, y) = (x.terms(), y.terms());
    x.iter().cycle().zip(y.iter().cycle()).take(x.len().max(y.len()))
}

/// What the unknowns must satisfy for the witness's two instances to stay in order: wherever the tiles'
/// edges fall, which is linear; and where they do fall.
fn keeps(schedule: &AffineSchedule, unknowns: &[Unknown], Witness { src, dst, params, .. }: &Witness) -> [Formula; 2] {
    let at = |instance: &Instance, term: &Term| {
        let point = [&params[..], &instance.iter].concat();
        term.substitute(|var| {
            let own = unknowns
                .iter()
                .enumerate()
                .filter(|(_, it)| (it.statement, it.counter) == (instance.site.statement, var));
            Term::affine(
                own.map(|(k, it)| (Var::at(k), it.by.map_or(Int::ONE, |by| point[by.index()].clone()))),
                &point[var.index()],
            )
        })
    };
    let places = [src, dst].map(|instance| instance.site.statement);
    let (mut exactly, mut anywhere) = (Formula::from(places[0] < places[1]), Formula::from(places[0] < places[1]));
    for position in (0..schedule.depth()).rev() {
        let [x, y] = places.map(|statement| padded(schedule.key(statement), position));
        let is_parallel = schedule.is_parallel(places[0], places[1], position);
        let ordered = |gap: Term, rest: Formula| match is_parallel {
            true => gap.equals(0).and(rest),
            false => gap.at_least(0).and(gap.greater_than(0).or(rest)),
        };
        let gap = at(dst, y) - at(src, x);
        exactly = ordered(gap.clone(), exactly);
        let [x, y] = places.map(|statement| Axis::at(schedule.key(statement), position));
        let gaps: Vec<Term> = facing(&x, &y).map(|(x, y)| at(dst, y) - at(src, x)).collect();
        anywhere = match (&x, &y) {
            (Axis::Points(_), Axis::Points(_)) => ordered(gaps.into_iter().sum(), anywhere),
            // A tile's edge may fall between the two or not, so it may neither reverse them nor be relied on.
            (Axis::Tiles(_), Axis::Tiles(_)) => {
                // Tiles of one wavefront that keep their order are the same tile.
                let is_in_wavefront = (0..position).any(|outer| {
                    places.iter().any(|statement| Axis::at(schedule.key(*statement), outer).terms().len() > 1)
                });
                let kept = |gap: &Term| if is_parallel && !is_in_wavefront { gap.equals(0) } else { gap.at_least(0) };
                Formula::all(gaps.iter().map(kept)).and(anywhere)
            }
            (Axis::Other, _) | (_, Axis::Other) => Formula::from(true),
            _ => ordered(gap, anywhere),
        };
    }
    [anywhere, exactly]
}

impl Search<'_> {
    /// A witness of the same disjunct that the schedule reverses by as much as possible, or by very much.
    /// It rules out at once all the small repairs that the first witness would only lead to one by one.
    fn worsened(&mut self, schedule: &AffineSchedule, witness: &Witness) -> Result<Option<Witness>, Stop> {
        let (program, sites) = (&self.prepared.program, [witness.src.site, witness.dst.site]);
        let (Breach::Reversed(position), [src, dst]) = (witness.breach, sites) else { return Ok(None) };
        let level = witness.level();
        self.lowering.disjunct(program, schedule, Disjunct { src, dst, level, breach: Some(witness.breach) });
        let [x, y] = sites.map(|site| match Axis::at(schedule.key(site.statement), position) {
            Axis::Other => padded(schedule.key(site.statement), position).clone(),
            axis => axis.terms().iter().sum(),
        });
        let gap = self.lowering.difference(&x, &y);
        let mut system = self.lowering.whole();
        system.require(gap.at_least(-MAX_AMOUNT.pow(3)));
        match self.solver.minimize(&system, gap) {
            Optimum::Attained(_, model) => {
                let conflict = program.conflict(sites, self.lowering.decode(&model));
                Ok(conflict.and_then(|conflict| conflict.witness(program, schedule)).ok())
            }
            Optimum::Unknown(stop) => Err(stop),
            _ => Ok(None),
        }
    }
}
