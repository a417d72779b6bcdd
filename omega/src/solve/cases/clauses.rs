//! A circuit as clauses.
//!
//! A gate `g = a and b` that is only ever needed true gives the clauses `g → a` and `g → b`, and no others. Bounds on
//! one form are chained, `x >= 5 → x >= 3`, so they never reach the arithmetic crossed. Beside `n >= 1`, the choice
//! `n >= 0 or …` is settled, and its other options are not needed at all.

use super::circuit::{Circuit, Gate, Wire};
use crate::Int;

/// Past these, some work of the SAT solver that grows with their square is felt: wires in a clause, and bounds on a form.
const WIDE_CLAUSE: usize = 256;
const LONG_CHAIN: usize = 1024;

/// Why a clause holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ground {
    Goal,
    Gate,
    /// Its negated atoms have no integer point.
    Arithmetic,
    /// Unit propagation over earlier clauses refutes its negation.
    Learnt,
}

/// The clauses that searches have come upon, in order.
#[derive(Default)]
pub(crate) struct Log {
    pub clauses: Vec<(Vec<Wire>, Ground)>,
    /// Whether to keep all that a certificate needs. Otherwise the arithmetic's clauses are kept, for the next search.
    pub is_whole: bool,
}

pub(super) struct Needs {
    /// For each wire, whether the goals may need it to be true.
    pub needed: Vec<bool>,
    /// For each wire, whether it follows from the bounds that every case has.
    pub settled: Vec<bool>,
}

impl Needs {
    pub fn of(circuit: &Circuit, goals: &[Wire], assumed: &[Wire]) -> Needs {
        let mut needs = Needs { needed: vec![false; 2 * circuit.gates.len()], settled: settled(circuit, goals) };
        for goal in goals.iter().chain(assumed) {
            needs.needed[goal.index()] = true;
        }
        for (at, gate) in circuit.gates.iter().enumerate().rev() {
            let Gate::And(inputs) = gate else { continue };
            for negated in [false, true] {
                if needs.is_open(Wire::new(at, negated)) {
                    inputs.iter().for_each(|input| needs.needed[input.index() ^ usize::from(negated)] = true);
                }
            }
        }
        needs
    }

    /// Whether the output of an and-gate needs clauses.
    fn is_open(&self, output: Wire) -> bool {
        self.needed[output.index()] && !(output.is_negated() && self.settled[output.index()])
    }

    pub fn has_wide_clause(&self, circuit: &Circuit) -> bool {
        let is_wide = |gate: &Gate| matches!(gate, Gate::And(inputs) if inputs.len() > WIDE_CLAUSE);
        circuit.gates.iter().enumerate().any(|(at, gate)| is_wide(gate) && self.is_open(Wire::new(at, true)))
    }

    pub fn clauses(
        &self,
        circuit: &Circuit,
        goals: &[Wire],
        add: &mut dyn FnMut(&mut dyn Iterator<Item = Wire>, Ground),
    ) {
        add(&mut [Wire::TRUE].into_iter(), Ground::Gate);
        goals.iter().for_each(|goal| add(&mut [*goal].into_iter(), Ground::Goal));
        let mut bounds = Vec::new();
        for (at, gate) in circuit.gates.iter().enumerate() {
            let output = Wire::new(at, false);
            match gate {
                Gate::Atom { form, bound } if self.needed[output.index()] || self.needed[(!output).index()] => {
                    bounds.push((form, bound, output));
                }
                Gate::Atom { .. } => {}
                Gate::And(inputs) => {
                    if self.is_open(output) {
                        inputs.iter().for_each(|input| add(&mut [!output, *input].into_iter(), Ground::Gate));
                    }
                    if self.is_open(!output) {
                        add(&mut [output].into_iter().chain(inputs.iter().map(|input| !*input)), Ground::Gate);
                    }
                }
            }
        }
        bounds.sort_unstable();
        for pair in bounds.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            add(&mut [!pair[1].2, pair[0].2].into_iter(), Ground::Arithmetic);
        }
    }
}

pub(super) fn has_long_chain(circuit: &Circuit) -> bool {
    let mut bounds = vec![0; circuit.forms.len()];
    for gate in &circuit.gates {
        if let Gate::Atom { form, .. } = gate {
            bounds[*form] += 1;
        }
    }
    bounds.into_iter().any(|count| count > LONG_CHAIN)
}

fn settled(circuit: &Circuit, goals: &[Wire]) -> Vec<bool> {
    // For each form: the greatest bound that it reaches, and the least that it stays below.
    let mut ends: Vec<[Option<&Int>; 2]> = vec![[None, None]; circuit.forms.len()];
    for wire in circuit.certain_atoms(goals) {
        if let Gate::Atom { form, bound } = &circuit.gates[wire.gate()] {
            let end = &mut ends[*form][usize::from(wire.is_negated())];
            *end = Some(end.map_or(bound, |end| if wire.is_negated() { end.min(bound) } else { end.max(bound) }));
        }
    }
    let mut settled = Vec::with_capacity(2 * circuit.gates.len());
    for gate in &circuit.gates {
        let senses = match gate {
            Gate::Atom { form, bound } => {
                [ends[*form][0].is_some_and(|end| end >= bound), ends[*form][1].is_some_and(|end| end <= bound)]
            }
            Gate::And(inputs) => {
                [inputs.iter().all(|it| settled[it.index()]), inputs.iter().any(|it| settled[(!*it).index()])]
            }
        };
        settled.extend(senses);
    }
    settled
}
