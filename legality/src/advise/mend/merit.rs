//! Whether a legal schedule is worth offering.
//!
//! `(floor(i / 8), i)` is the order `(i)` in disguise, and in `(i, floor(i / 8))` the tiles are only on paper. The first shows
//! on a *probe*, the same program with every instance writing one scalar: only the original order is legal for it.

use crate::check::{Legality, Prepared};
use crate::model::{AffineSchedule, Error, Program, Reference, moved_from};
use omega::{Formula, Op, Solver, Stop, System, Term};

pub(super) struct Merit<'a> {
    probe: &'a Prepared,
    /// How many tile loops and parallel loops each statement was given.
    wanted: Vec<[usize; 2]>,
}

impl Merit<'_> {
    pub fn probe(program: &Program, solver: &mut Solver) -> Result<Prepared, Error> {
        let mut statements = program.statements().to_vec();
        for statement in &mut statements {
            let scalar = statement.whole.is_none().then(|| Reference::new(String::new(), Vec::new(), true));
            statement.references = scalar.into_iter().collect();
        }
        Program::of(program.params().to_vec(), program.assumption().clone(), statements).prepare_with(solver)
    }

    pub fn of<'a>(probe: &'a Prepared, request: &AffineSchedule, solver: &mut Solver) -> Result<Merit<'a>, Stop> {
        let counts = probe.program.whole_statements().map(|(at, _)| live_loops(&probe.program, request, at, solver));
        Ok(Merit { probe, wanted: counts.collect::<Result<_, _>>()? })
    }

    pub fn is_kept(&self, schedule: &AffineSchedule, solver: &mut Solver) -> Result<bool, Stop> {
        match self.probe.checker_with(&mut *solver).legality(schedule) {
            Ok(Legality::Illegal) => {}
            Ok(Legality::Unknown(stop)) => return Err(stop),
            _ => return Ok(false),
        }
        for (at, wanted) in self.wanted.iter().enumerate().filter(|(_, wanted)| **wanted != [0, 0]) {
            let [tiles, parallel] = live_loops(&self.probe.program, schedule, at, solver)?;
            if tiles < wanted[0] || parallel < wanted[1] {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

pub(super) fn is_tile(term: &Term) -> bool {
    term.ops().iter().any(|(op, _)| matches!(**op, Op::Floor(..) | Op::Quotient(..)))
}

/// How many of a statement's tile loops, and of its parallel loops, can have a second iteration.
fn live_loops(
    program: &Program,
    schedule: &AffineSchedule,
    at: usize,
    solver: &mut Solver,
) -> Result<[usize; 2], Stop> {
    let (statement, key, params) = (&program.statements()[at], schedule.key(at), program.params().len());
    let other = moved_from(params, statement.iters().len());
    let both = [program.assumption().clone(), statement.domain().clone(), statement.domain().substitute(other)];
    let (mut system, mut counts) = (System::from(&Formula::all(both)), [0, 0]);
    for (position, term) in key.iter().enumerate().take(schedule.time.as_ref().map_or(key.len(), |time| time.end)) {
        let kinds = [is_tile(term), schedule.parallel_positions(at).contains(&position)];
        if kinds.contains(&true) && term.as_constant().is_none() {
            system.push();
            system.require(term.less_than(term.substitute(other)));
            if solver.solve(&system).decided()?.is_some() {
                counts = [0, 1].map(|kind| counts[kind] + usize::from(kinds[kind]));
            }
            system.pop();
        }
        system.require(term.equals(term.substitute(other)));
    }
    Ok(counts)
}
