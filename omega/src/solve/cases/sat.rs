//! Runs the SAT solver, `batsat`, with the arithmetic as its theory.

use super::Finding;
use super::circuit::{Circuit, Wire};
use super::clauses::{Ground, Log, Needs, has_long_chain};
use super::numbering::Numbering;
use super::theory::Arithmetic;
use crate::solve::engine::{Halt, OrHalt, word::Word};
use crate::solve::row_solver::RowSolver;
use crate::{Int, Stop};
use batsat::{Callbacks, ClauseKind, Lit, SolverInterface, SolverOpts, Theory, TheoryArg, lbool};
use std::cell::{Cell, RefCell};

/// About what the log takes for a conflict and the clause that is learnt from it, apart from their wires.
const BYTES_PER_CONFLICT: usize = 256;

pub(crate) fn split(
    solver: &mut RowSolver,
    circuit: &Circuit,
    [goals, assumed]: [&[Wire]; 2],
    log: Option<&mut Log>,
) -> Result<Finding, Stop> {
    let log = log.map(RefCell::new);
    let mut finding = search::<i64>(solver, circuit, [goals, assumed], log.as_ref());
    if matches!(finding, Err(Halt::Overflow)) {
        finding = search::<Int>(solver, circuit, [goals, assumed], log.as_ref());
    }
    finding.map_err(|halt| if let Halt::Stop(stop) = halt { stop } else { Stop::Unverified })
}

type SharedLog<'a, 'l> = Option<&'a RefCell<&'l mut Log>>;

fn search<W: Word>(
    solver: &mut RowSolver,
    circuit: &Circuit,
    [goals, assumed]: [&[Wire]; 2],
    log: SharedLog,
) -> OrHalt<Finding> {
    let needs = Needs::of(circuit, goals, assumed);
    let halt = Cell::new(None);
    let has_wide_clause = needs.has_wide_clause(circuit);
    let numbering = Numbering::new(circuit.gates.len(), has_wide_clause);
    let literal = |wire: Wire| numbering.literal(wire);
    let mut options = SolverOpts::default();
    // Shortening a learnt clause can take its width times the length of a chain, and no limit can end that.
    if has_wide_clause || has_long_chain(circuit) {
        options.ccmin_mode = 0;
    }
    let mut sat = batsat::Solver::new(options, Watcher { halt: &halt, log, numbering });
    for gate in numbering.gates() {
        let senses = needs.needed.get(2 * gate..2 * gate + 2).unwrap_or(&[false; 2]);
        // A guess that asks nothing of the arithmetic is tried first.
        let guess = if senses[0] == senses[1] { lbool::UNDEF } else { lbool::new(senses[1]) };
        sat.new_var(guess, senses[0] || senses[1]);
    }
    let mut clause = Vec::new();
    let mut add = |wires: &mut dyn Iterator<Item = Wire>| {
        clause.clear();
        clause.extend(wires.map(literal));
        sat.add_clause_reuse(&mut clause);
    };
    match log.map(|log| (log, log.borrow().is_whole)) {
        None => needs.clauses(circuit, goals, &mut |wires, _| add(wires)),
        Some((log, false)) => {
            needs.clauses(circuit, goals, &mut |wires, _| add(wires));
            let is_needed = |wires: &[Wire]| wires.iter().all(|wire| needs.needed[(!*wire).index()]);
            let clauses = &log.borrow().clauses;
            clauses.iter().filter(|(wires, _)| is_needed(wires)).for_each(|(wires, _)| add(&mut wires.iter().copied()));
        }
        Some((log, true)) => needs.clauses(circuit, goals, &mut |wires, ground| {
            let wires = Vec::from_iter(wires);
            add(&mut wires.iter().copied());
            log.borrow_mut().clauses.push((wires, ground));
        }),
    }
    let goals = [goals, assumed].concat();
    let arithmetic = Arithmetic::<W>::new(solver, circuit, &goals, &needs)?;
    let mut bridge =
        Bridge { arithmetic, halt: &halt, log, numbering, logged: 0, seen: 0, levels: Vec::new(), point: None };
    let answer = sat.solve_limited_th(&mut bridge, &assumed.iter().copied().map(literal).collect::<Vec<_>>());
    match (halt.get(), bridge.point) {
        (Some(halt), _) => Err(halt),
        (None, Some(point)) => Ok(Ok(point)),
        _ if answer == lbool::FALSE => {
            Ok(Err((0..assumed.len()).filter(|at| sat.unsat_core_contains_lit(!literal(assumed[*at]))).collect()))
        }
        _ => Err(Stop::Unverified.into()),
    }
}

struct Watcher<'a, 'l> {
    halt: &'a Cell<Option<Halt>>,
    log: SharedLog<'a, 'l>,
    numbering: Numbering,
}

impl Callbacks for Watcher<'_, '_> {
    fn stop(&self) -> bool {
        self.halt.get().is_some()
    }

    fn on_new_clause(&mut self, clause: &[Lit], kind: ClauseKind) {
        if let Some(log) = self.log.filter(|log| !matches!(kind, ClauseKind::Axiom) && log.borrow().is_whole) {
            log.borrow_mut().clauses.push((clause.iter().map(|it| self.numbering.wire(*it)).collect(), Ground::Learnt));
        }
    }
}

struct Bridge<'a, 'l, W> {
    arithmetic: Arithmetic<'a, W>,
    halt: &'a Cell<Option<Halt>>,
    log: SharedLog<'a, 'l>,
    numbering: Numbering,
    /// About how many bytes this search has added to the log.
    logged: usize,
    /// How much of the SAT solver's trail the arithmetic has been told.
    seen: usize,
    /// For each decision: `seen` and the arithmetic's mark before it.
    levels: Vec<(usize, usize)>,
    point: Option<Vec<Int>>,
}

impl<W: Word> Bridge<'_, '_, W> {
    fn report(&mut self, clash: OrHalt<Option<Vec<Wire>>>, sat: &mut TheoryArg, costly: bool) {
        match clash {
            Ok(None) => {}
            Ok(Some(wires)) => {
                let clause = Vec::from_iter(wires.into_iter().map(|wire| !wire));
                sat.raise_conflict(&Vec::from_iter(clause.iter().map(|it| self.numbering.literal(*it))), costly);
                if let Some(log) = self.log {
                    self.logged += BYTES_PER_CONFLICT + 16 * clause.len();
                    log.borrow_mut().clauses.push((clause, Ground::Arithmetic));
                    self.halt.set(self.halt.get().or(self.arithmetic.hold(self.logged).err()));
                }
            }
            Err(halt) => self.halt.set(self.halt.get().or(Some(halt))),
        }
    }
}

impl<W: Word> Theory for Bridge<'_, '_, W> {
    fn partial_check(&mut self, sat: &mut TheoryArg) {
        if self.halt.get().is_none() {
            let news = sat.model()[self.seen..].iter().map(|it| self.numbering.wire(*it));
            let clash = self.arithmetic.relax(news, self.levels.is_empty());
            self.seen = sat.model().len();
            self.report(clash, sat, false);
        }
    }

    fn final_check(&mut self, sat: &mut TheoryArg) {
        if self.halt.get().is_none() {
            let holds = |wire: Wire| sat.value(self.numbering.literal(wire).var()) == lbool::new(!wire.is_negated());
            let clash =
                self.arithmetic.decide(holds).map(|finding| finding.map(|point| self.point = Some(point)).err());
            self.report(clash, sat, true);
        }
    }

    fn create_level(&mut self) {
        self.levels.push((self.seen, self.arithmetic.mark()));
    }

    fn pop_levels(&mut self, count: usize) {
        if let Some((seen, mark)) = self.levels.drain(self.levels.len() - count..).next() {
            self.seen = seen;
            self.arithmetic.rewind(mark);
        }
    }

    fn n_levels(&self) -> usize {
        self.levels.len()
    }

    /// The arithmetic reports only conflicts, so it has no propagation to explain.
    fn explain_propagation(&mut self, _: Lit) -> &[Lit] {
        &[]
    }
}
