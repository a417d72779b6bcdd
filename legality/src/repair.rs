//! Repairs a schedule with the smallest skews and shifts of its counters.
//!
//! Tiling `t` and `i` of a stencil breaks (t, i) = (0, 32) → (1, 31). Put `i + a·t` for `i` with `a` unknown:
//! that pair then needs `31 + a >= 32`. The solver gives the least `a` that all witnesses so far allow, and
//! the schedule is checked again, until it is legal or no values are left.

use crate::order::{padded, resolve};
use crate::search::Search;
use crate::witness::values;
use crate::{AffineSchedule, Breach, Candidate, Checker, Disjunct, Error, Instance, Program, Steps, Witness};
use omega::{Formula, Int, Op, Optimum, Solver, Stop, System, Term, Var};
use std::borrow::BorrowMut;

/// The largest skew factor or shift that is tried.
const LARGEST: i64 = 1024;

/// A legal schedule, made from an illegal one by skewing and shifting its counters.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Repair {
    /// The legal schedule. It has been checked.
    pub schedule: AffineSchedule,
    /// The skews and shifts, as steps on the original loops.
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
    /// `None` means that no such factors and shifts up to 1024 exist.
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
        let program = &self.prepared.program;
        let wanted = resolve(schedule, program)?;
        let unknowns = unknowns(program, &wanted);
        Ok(self.ask(|search| {
            // Unknown k is variable k, and its size is a variable after them all.
            let (mut system, mut costs) = (System::new(), [Vec::new(), Vec::new()]);
            for (at, unknown) in unknowns.iter().enumerate() {
                let (value, size) = (Var::at(at), Var::at(unknowns.len() + at));
                let least = if unknown.by.is_some() { -size } else { Term::ZERO };
                system.require(value.within(least..=size.into()).and(size.at_most(LARGEST)));
                costs[usize::from(unknown.by.is_none())].push(size);
            }
            let costs = costs.map(|sizes| sizes.into_iter().sum());
            loop {
                let model = match search.solver.lexmin(&system, &costs) {
                    Optimum::Attained(_, model) => model,
                    Optimum::Unsat => return Ok(None),
                    Optimum::Unknown(stop) => return Err(stop),
                    Optimum::Unbounded(_) => return Err(Stop::Unverified),
                };
                let schedule = moved(&wanted, &unknowns, model.values());
                let Some(witness) = search.first_witness(&schedule)? else {
                    return Ok(Some(Repair { schedule, steps: steps(program, &unknowns, model.values()) }));
                };
                for witness in search.worsened(&schedule, &witness)?.iter().chain([&witness]) {
                    // The floors are costly, so they come in only if this candidate would otherwise return.
                    let [anywhere, exactly] = keeps(&wanted, &unknowns, witness);
                    let is_enough = anywhere.evaluate(model.values()) == Some(false);
                    system.require(if is_enough { anywhere } else { anywhere.and(exactly) });
                }
            }
        }))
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
        let gain = |var: Var| -> Term {
            let own = unknowns.iter().zip(amounts).filter(|(it, _)| (it.statement, it.counter) == (statement, var));
            own.map(|(it, amount)| it.by.map_or(1.into(), Term::from) * amount).sum()
        };
        key.iter_mut().flatten().for_each(|term| *term = term.substitute(|var| var + gain(var)));
    }
    moved
}

/// Inner counters move first, so that each is skewed by the others' original values.
fn steps(program: &Program, unknowns: &[Unknown], amounts: &[Int]) -> Steps {
    let moves = unknowns.iter().zip(amounts).rev().filter_map(|(it, amount)| {
        let names = program.names(it.statement);
        Some((
            (names[it.counter.index()], it.by.map(|by| names[by.index()]), amount.to_i64().filter(|n| *n != 0)?),
            it.statement,
        ))
    });
    let moves: Vec<_> = moves.collect();
    let of =
        |statement: usize| moves.iter().filter(move |(it, at)| *at == statement && it.1.is_some()).map(|(it, _)| it);
    let all_skew_alike = (0..program.statements().len()).all(|statement| of(statement).eq(of(0)));
    moves.iter().fold(Steps::new(), |steps, &((counter, by, amount), statement)| match by {
        Some(by) if all_skew_alike && statement + 1 == program.statements().len() => steps.skew(counter, by, amount),
        Some(_) if all_skew_alike => steps,
        Some(by) => steps.skew(counter, by, amount).only([program.statements()[statement].name()]),
        None => steps.shift(counter, amount).only([program.statements()[statement].name()]),
    })
}

/// A term without its outer `floor`s and `mod`, and whether it had a `floor`.
fn bare(term: &Term) -> (Term, bool) {
    match term.ops() {
        [(op, sign)] if term.vars().is_empty() => match &**op {
            Op::Floor(dividend, _) => (bare(dividend).0 * sign.signum(), true),
            Op::Mod(dividend, _) => (dividend * sign.signum(), bare(dividend).1),
            _ => (term.clone(), false),
        },
        _ => (term.clone(), false),
    }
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
        exactly = ordered(at(dst, y) - at(src, x), exactly);
        // A tile's edge may fall between the two or not, so it may neither reverse them nor be relied on.
        anywhere = match (bare(x), bare(y)) {
            ((x, true), (y, true)) => (at(dst, &y) - at(src, &x)).at_least(0).and(anywhere),
            ((x, false), (y, false)) if x.ops().is_empty() && y.ops().is_empty() => {
                ordered(at(dst, &y) - at(src, &x), anywhere)
            }
            _ => Formula::from(true),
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
        let [x, y] = [&witness.src, &witness.dst].map(|it| {
            values(
                program.statements()[it.site.statement].order(),
                &[&witness.params[..], &it.iter].concat(),
                program.depth(),
            )
        });
        let level = x.iter().flatten().zip(y.iter().flatten()).take_while(|(a, b)| a == b).count();
        Disjunct { src, dst, level, breach: Some(witness.breach) }.lower(program, schedule, self.lowering);
        let [x, y] = sites.map(|site| bare(padded(schedule.key(site.statement), position)).0);
        let gap = self.lowering.difference(&x, &y);
        let mut system = self.lowering.whole();
        system.require(gap.at_least(-LARGEST.pow(3)));
        match self.solver.minimize(&system, gap) {
            Optimum::Attained(_, model) => {
                let (params, src, dst) = self.lowering.decode(&model, sites);
                Ok(program.witness(schedule, params, src, dst).ok())
            }
            Optimum::Unknown(stop) => Err(stop),
            _ => Ok(None),
        }
    }
}
