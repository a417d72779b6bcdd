//! Writes down the part of a circuit and of its clauses that a contradiction rests on.
//!
//! If the empty clause needs only clauses 7 and 40, they become steps 0 and 1. Gates and variables that those do not
//! mention are left out in the same way.

use super::chains::Clause;
use crate::solve::cases::circuit::{Circuit, Gate, Wire};
use crate::solve::cases::clauses::Ground;
use crate::solve::cases::definitions::Definition as Own;
use crate::solve::row_solver::RowSolver;
use crate::system::Rows;
use crate::{Certificate, Definition, Inference, Law, Literal, Proof, Rounding, Stop, Term, Var};

#[derive(Clone, Copy)]
enum Part {
    Gate(usize),
    Variable(Var),
}

/// The certificate's number for each gate and variable that is needed.
struct Numbers<'a> {
    circuit: &'a Circuit,
    gates: Vec<Option<Literal>>,
    vars: Vec<Option<Var>>,
}

pub(super) fn certificate(
    solver: &mut RowSolver,
    circuit: &Circuit,
    vars: usize,
    clauses: &[Clause],
) -> Result<Certificate, Stop> {
    let mut is_needed = vec![false; clauses.len()];
    for (at, clause) in clauses.iter().enumerate().rev() {
        is_needed[at] |= at + 1 == clauses.len();
        if is_needed[at] {
            clause.chain.iter().for_each(|earlier| is_needed[*earlier] = true);
        }
    }
    let needed = || clauses.iter().enumerate().filter(|(at, _)| is_needed[*at]);
    let goals = needed().filter(|(_, clause)| clause.ground == Ground::Goal);
    let laws = Vec::from_iter(goals.filter_map(|(_, clause)| circuit.laws.get(&clause.wires[0])));

    // Writing a part notes those that it is made of, so a pass from the last part to the first finds all that are needed.
    let mut numbers = Numbers { circuit, gates: vec![None; circuit.gates.len()], vars: vec![None; circuit.vars] };
    needed().for_each(|(_, clause)| drop(numbers.literals(&clause.wires)));
    laws.iter().for_each(|law| drop(numbers.law(law)));
    let mut parts = in_order(circuit);
    parts.reverse();
    parts.retain(|part| numbers.is_needed(*part) && numbers.definition(*part).is_some());
    (0..vars).for_each(|at| numbers.vars[at] = Some(Var::at(at)));
    let (mut gates, mut variables) = (1.., (vars..).map(Var::at));
    for part in parts.iter().rev() {
        match *part {
            Part::Gate(gate) => numbers.gates[gate] = gates.next(),
            Part::Variable(var) => numbers.vars[var.index()] = variables.next(),
        }
    }

    let (mut steps, mut places) = (Vec::new(), vec![0; clauses.len()]);
    for (at, Clause { wires, ground, chain }) in needed() {
        places[at] = steps.len();
        let literals = numbers.literals(wires);
        steps.push(match ground {
            Ground::Goal => Inference::Given(literals[0]),
            Ground::Gate => Inference::Gate(literals),
            Ground::Arithmetic => Inference::Case(literals, prove(solver, circuit, wires)?),
            Ground::Learnt => Inference::Chain(literals, chain.iter().map(|earlier| places[*earlier]).collect()),
        });
    }
    let definitions = parts.iter().rev().filter_map(|part| numbers.definition(*part)).collect();
    Ok(Certificate::new(vars, definitions, laws.into_iter().map(|law| numbers.law(law)).collect(), steps))
}

/// The gates and the new variables, in the order in which they were made.
fn in_order(circuit: &Circuit) -> Vec<Part> {
    let (mut parts, mut next) = (Vec::new(), 0);
    for (var, gates) in circuit.definitions.values() {
        parts.extend((next..*gates).map(Part::Gate).chain([Part::Variable(*var)]));
        next = *gates;
    }
    parts.extend((next..circuit.gates.len()).map(Part::Gate));
    parts
}

/// Refutes the negations of a clause's atoms, over just their variables.
fn prove(solver: &mut RowSolver, circuit: &Circuit, clause: &[Wire]) -> Result<Proof, Stop> {
    let margins = Vec::from_iter(clause.iter().map(|wire| circuit.margin(!*wire)));
    let mut vars = Vec::from_iter(margins.iter().flat_map(Term::variables));
    vars.sort_unstable();
    vars.dedup();
    let mut rows = Rows::default();
    for margin in &margins {
        let terms = margin.vars().iter().map(|(var, a)| (vars.partition_point(|other| other < var) as u32, a.clone()));
        rows.push(terms, margin.constant().clone(), false);
    }
    solver
        .solve_recording(&rows, vars.len())?
        .map_or_else(|| Ok(solver.context.record.proof()), |_| Err(Stop::Unverified))
}

impl Numbers<'_> {
    fn is_needed(&self, part: Part) -> bool {
        match part {
            Part::Gate(gate) => self.gates[gate].is_some(),
            Part::Variable(var) => self.vars[var.index()].is_some(),
        }
    }

    fn literal(&mut self, wire: Wire) -> Literal {
        *self.gates[wire.gate()].get_or_insert(0) * if wire.is_negated() { -1 } else { 1 }
    }

    fn literals(&mut self, wires: &[Wire]) -> Vec<Literal> {
        wires.iter().map(|wire| self.literal(*wire)).collect()
    }

    fn var(&mut self, var: Var) -> Var {
        *self.vars[var.index()].get_or_insert(var)
    }

    fn term(&mut self, term: &Term) -> Term {
        Term::affine(term.vars().iter().map(|(var, a)| (self.var(*var), a)), term.constant())
    }

    fn law(&mut self, law: &Law) -> Law {
        match law {
            Law::Signs(p, q) => Law::Signs(self.term(p), self.term(q)),
            Law::Zero(p, q) => Law::Zero(self.term(p), self.term(q)),
        }
    }

    fn definition(&mut self, part: Part) -> Option<Definition> {
        let circuit = self.circuit;
        Some(match part {
            Part::Gate(gate) => match &circuit.gates[gate] {
                Gate::Atom { .. } => Definition::Holds(self.term(&circuit.margin(Wire::new(gate, false)))),
                Gate::And(inputs) => Definition::All(self.literals(inputs)),
            },
            Part::Variable(var) => match circuit.definition(var)? {
                Own::Floor(dividend, by) => Definition::Quotient(self.term(dividend), by.into(), Rounding::Down),
                Own::Quotient(a, b, rounding) => Definition::Quotient(self.term(a), self.term(b), *rounding),
                Own::Greatest(options) => Definition::Max(options.iter().map(|option| self.term(option)).collect()),
                Own::Select(condition, a, b) => {
                    Definition::Select(self.literal(*condition), self.term(a), self.term(b))
                }
                Own::Monomial(factors) => Definition::Product(factors.iter().map(|factor| self.var(*factor)).collect()),
            },
        })
    }
}
