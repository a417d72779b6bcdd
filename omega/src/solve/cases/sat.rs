//! Everything that touches the SAT solver, `batsat`.
//!
//! A gate `g = a and b` that is only ever needed true gives the clauses `g → a` and `g → b`, and no
//! others. Bounds on one form are chained, `x >= 5 → x >= 3`, so they never reach the arithmetic crossed.

use super::Finding;
use super::circuit::{Circuit, Gate, Wire};
use super::theory::Arithmetic;
use crate::solve::engine::{Halt, OrHalt, word::Word};
use crate::solve::row_solver::RowSolver;
use crate::{Int, Stop};
use batsat::{Callbacks, Lit, SolverInterface, SolverOpts, Theory, TheoryArg, Var, lbool};
use std::cell::Cell;

pub(super) fn split(solver: &mut RowSolver, circuit: &Circuit, assumed: &[Wire]) -> Result<Finding, Stop> {
    let mut finding = search::<i64>(solver, circuit, assumed);
    if matches!(finding, Err(Halt::Overflow)) {
        finding = search::<Int>(solver, circuit, assumed);
    }
    finding.map_err(|halt| if let Halt::Stop(stop) = halt { stop } else { Stop::Unverified })
}

fn literal(wire: Wire) -> Lit {
    Lit::new(Var::unsafe_from_idx(wire.gate() as u32), !wire.is_negated())
}

fn search<W: Word>(solver: &mut RowSolver, circuit: &Circuit, assumed: &[Wire]) -> OrHalt<Finding> {
    let goals = [&circuit.roots, assumed].concat();
    let needed = needed(circuit, &goals);
    let halt = Cell::new(None);
    let mut sat = batsat::Solver::new(SolverOpts::default(), Halted(&halt));
    for senses in needed.chunks(2) {
        // A guess that asks nothing of the arithmetic is tried first.
        let guess = if senses[0] == senses[1] { lbool::UNDEF } else { lbool::new(senses[1]) };
        sat.new_var(guess, senses[0] || senses[1]);
    }
    let mut clause = Vec::new();
    clauses(circuit, &needed, &mut |wires| {
        clause.clear();
        clause.extend(wires.map(literal));
        sat.add_clause_reuse(&mut clause);
    });
    let arithmetic = Arithmetic::<W>::new(solver, circuit, &goals, &needed)?;
    let mut bridge = Bridge { arithmetic, halt: &halt, seen: 0, levels: Vec::new(), point: None };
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

/// For each wire, whether the goals may need it to be true.
fn needed(circuit: &Circuit, goals: &[Wire]) -> Vec<bool> {
    let mut needed = vec![false; 2 * circuit.gates.len()];
    for goal in goals {
        needed[goal.index()] = true;
    }
    for (at, gate) in circuit.gates.iter().enumerate().rev() {
        let Gate::And(inputs) = gate else { continue };
        for negated in [false, true] {
            if needed[Wire::new(at, negated).index()] {
                for input in inputs {
                    needed[input.index() ^ usize::from(negated)] = true;
                }
            }
        }
    }
    needed
}

fn clauses(circuit: &Circuit, needed: &[bool], add: &mut dyn FnMut(&mut dyn Iterator<Item = Wire>)) {
    for root in circuit.roots.iter().chain([&Wire::TRUE]) {
        add(&mut [*root].into_iter());
    }
    let mut bounds = Vec::new();
    for (at, gate) in circuit.gates.iter().enumerate() {
        let output = Wire::new(at, false);
        let [as_true, as_false] = [output, !output].map(|wire| needed[wire.index()]);
        match gate {
            Gate::Atom { form, bound } => bounds.extend((as_true || as_false).then_some((form, bound, output))),
            Gate::And(inputs) => {
                if as_true {
                    for input in inputs {
                        add(&mut [!output, *input].into_iter());
                    }
                }
                if as_false {
                    add(&mut inputs.iter().map(|input| !*input).chain([output]));
                }
            }
        }
    }
    bounds.sort_unstable();
    for pair in bounds.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
        add(&mut [!pair[1].2, pair[0].2].into_iter());
    }
}

struct Halted<'a>(&'a Cell<Option<Halt>>);

impl Callbacks for Halted<'_> {
    fn stop(&self) -> bool {
        self.0.get().is_some()
    }
}

struct Bridge<'a, W> {
    arithmetic: Arithmetic<'a, W>,
    halt: &'a Cell<Option<Halt>>,
    /// How much of the SAT solver's trail the arithmetic has been told.
    seen: usize,
    /// For each decision: `seen` and the arithmetic's mark before it.
    levels: Vec<(usize, usize)>,
    point: Option<Vec<Int>>,
}

impl<W: Word> Bridge<'_, W> {
    fn report(&mut self, clash: OrHalt<Option<Vec<Wire>>>, sat: &mut TheoryArg, costly: bool) {
        match clash {
            Ok(None) => {}
            Ok(Some(wires)) => {
                sat.raise_conflict(&wires.into_iter().map(|wire| literal(!wire)).collect::<Vec<_>>(), costly)
            }
            Err(halt) => self.halt.set(self.halt.get().or(Some(halt))),
        }
    }
}

impl<W: Word> Theory for Bridge<'_, W> {
    fn partial_check(&mut self, sat: &mut TheoryArg) {
        if self.halt.get().is_none() {
            let news = sat.model()[self.seen..].iter().map(|lit| Wire::new(lit.var().idx() as usize, !lit.sign()));
            let clash = self.arithmetic.relax(news, self.levels.is_empty());
            self.seen = sat.model().len();
            self.report(clash, sat, false);
        }
    }

    fn final_check(&mut self, sat: &mut TheoryArg) {
        if self.halt.get().is_none() {
            let holds = |wire: Wire| sat.value(literal(wire).var()) == lbool::new(!wire.is_negated());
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
