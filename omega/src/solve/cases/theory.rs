//! Judges the SAT solver's cases: over the rationals while they grow, and exactly when they are whole.
//!
//! Each form is a variable of one simplex tableau, and each atom a limit on it. Once `x + y >= 3`,
//! `x <= 1` and `y <= 1` are all set, the tableau names those three. A whole case
//! goes to the Omega engine, whose record names the atoms that it used. The engine may well use an atom
//! that it could do without, so the list is shortened before the SAT solver learns it.

use super::circuit::{Circuit, Gate, Wire};
use super::clauses::Needs;
use crate::solve::engine::problem::Bound;
use crate::solve::engine::side::Side::{self, Lower, Upper};
use crate::solve::engine::{OrHalt, record::Fact, simplex::Tableau, word::Word};
use crate::solve::row_solver::RowSolver;
use crate::{Int, Method};

/// A larger tableau would cost more than it saves, so only whole cases are judged then.
const MAX_CELLS: usize = 1 << 24;

/// The further tries at shortening that one successful try earns. Each refuted case earns one.
const REWARD: usize = 4;

/// The steps that the SAT solver's own work counts for: for each call of the arithmetic, and each wire that it sets.
const CHECK_COST: usize = 32;
const WIRE_COST: usize = 8;

pub(super) struct Arithmetic<'a, W> {
    solver: &'a mut RowSolver,
    circuit: &'a Circuit,
    goals: &'a [Wire],
    needs: &'a Needs,
    tableau: Tableau<W>,
    /// Each form's variable in the tableau. A form has none if no row shares a variable with it.
    slots: Vec<Option<usize>>,
    /// The limits that were replaced.
    undo: Vec<(usize, Side, Option<Bound<W>>)>,
    /// Whether the tableau's point is known to be within all limits.
    repaired: bool,
    /// For each gate, whether it has the same value in every case.
    fixed: Vec<bool>,
    /// How many tries at shortening may still fail.
    credit: usize,
}

impl<'a, W: Word> Arithmetic<'a, W> {
    pub fn new(solver: &'a mut RowSolver, circuit: &'a Circuit, goals: &'a [Wire], needs: &'a Needs) -> OrHalt<Self> {
        let mut is_used = vec![false; circuit.forms.len()];
        for (gate, senses) in circuit.gates.iter().zip(needs.needed.chunks(2)) {
            if let Gate::Atom { form, .. } = gate {
                is_used[*form] |= senses[0] || senses[1];
            }
        }
        let sums = || circuit.forms.iter().enumerate().filter(|(at, form)| form.len() > 1 && is_used[*at]);
        let mut column = vec![None; circuit.vars];
        let mut columns = 0;
        for (var, _) in sums().flat_map(|(_, form)| form) {
            if column[var.index()].is_none() {
                column[var.index()] = Some(columns);
                columns += 1;
            }
        }
        let (mut tableau, mut slots) = (Tableau::default(), vec![None; circuit.forms.len()]);
        let meter = &mut solver.context.meter;
        if solver.context.method == Method::Guarded && columns * sums().count() <= MAX_CELLS {
            tableau.reset((0..columns).map(|_| [None, None]), sums().count(), meter)?;
            for ((slot, form), _) in slots.iter_mut().zip(&circuit.forms).zip(&is_used).filter(|(_, used)| **used) {
                let terms = form.iter().map(|(var, a)| Ok((column[var.index()], W::from_int(a)?)));
                let terms: Vec<_> = terms.collect::<OrHalt<_>>()?;
                *slot = match terms[..] {
                    [(only, _)] => only,
                    _ => Some(tableau.add_row(
                        terms.into_iter().filter_map(|(at, a)| Some((at?, a))),
                        [None, None],
                        meter,
                    )?),
                };
            }
        }
        let (undo, fixed) = (Vec::new(), vec![false; circuit.gates.len()]);
        Ok(Arithmetic { solver, circuit, goals, needs, tableau, slots, undo, repaired: true, fixed, credit: REWARD })
    }

    pub fn hold(&self, bytes: usize) -> OrHalt {
        Ok(self.solver.context.meter.hold(bytes)?)
    }

    pub fn mark(&self) -> usize {
        self.undo.len()
    }

    pub fn rewind(&mut self, mark: usize) {
        self.undo.drain(mark..).rev().for_each(|(slot, side, limit)| self.tableau.loosen(slot, side, limit));
    }

    /// Takes more true wires, and returns some that have no rational point, if there are any.
    /// Wires are `fixed` if no decision led to them.
    pub fn relax(&mut self, wires: impl Iterator<Item = Wire>, fixed: bool) -> OrHalt<Option<Vec<Wire>>> {
        let meter = &mut self.solver.context.meter;
        meter.spend(CHECK_COST)?;
        for wire in wires {
            meter.spend(WIRE_COST)?;
            self.fixed[wire.gate()] = fixed;
            let Gate::Atom { form, bound } = &self.circuit.gates[wire.gate()] else { continue };
            let Some(slot) = self.slots[*form].filter(|_| self.needs.needed[wire.index()]) else { continue };
            let (side, constant) = if wire.is_negated() { (Upper, bound - 1) } else { (Lower, -bound) };
            let limit = Bound { constant: W::from_int(&constant)?, fact: Fact::new(wire.index()) };
            if self.tableau.limits(slot)[side].as_ref().is_none_or(|old| limit.constant < old.constant) {
                self.undo.push((slot, side, self.tableau.tighten(slot, side, limit, meter)?));
                self.repaired = false;
            }
        }
        if !self.repaired
            && let Some(conflict) = self.tableau.repair(meter)?
        {
            let wire = |fact: Fact| Wire::new(fact.index() / 2, fact.index() % 2 == 1);
            return Ok(Some(self.tableau.explain(conflict).map(|(limit, _)| wire(limit.fact)).collect()));
        }
        self.repaired = true;
        Ok(None)
    }

    /// An integer point of the case in which these wires hold, or some of them that have none.
    pub fn decide(&mut self, holds: impl Fn(Wire) -> bool) -> OrHalt<Result<Vec<Int>, Vec<Wire>>> {
        self.solver.context.meter.spend(self.circuit.gates.len())?;
        let atoms = self.circuit.case(self.goals, &self.needs.settled, holds)?;
        Ok(match self.run(&atoms)? {
            Ok(point) => Ok(point),
            Err(core) => Err(self.shorten(core, atoms)?),
        })
    }

    fn run(&mut self, atoms: &[Wire]) -> OrHalt<Result<Vec<Int>, Vec<Wire>>> {
        let point = self.solver.solve_or_record(&self.circuit.rows(atoms), self.circuit.vars)?;
        Ok(point.ok_or_else(|| self.solver.context.record.core().into_iter().map(|row| atoms[row]).collect()))
    }

    /// Tries the core without each atom that is not fixed. One that can go rules out twice the cases.
    fn shorten(&mut self, mut core: Vec<Wire>, mut base: Vec<Wire>) -> OrHalt<Vec<Wire>> {
        base.retain(|atom| self.fixed[atom.gate()]);
        self.credit += 1;
        let mut suspects: Vec<Wire> = core.iter().copied().filter(|atom| !self.fixed[atom.gate()]).collect();
        while self.credit > 0
            && let Some(suspect) = suspects.pop()
        {
            match self.run(&[&base[..], &suspects].concat())? {
                Ok(_) => {
                    base.push(suspect);
                    self.credit -= 1;
                }
                Err(shorter) => {
                    suspects.retain(|atom| shorter.contains(atom));
                    core = shorter;
                    self.credit += REWARD;
                }
            }
        }
        Ok(core)
    }
}
