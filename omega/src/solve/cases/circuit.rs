//! A formula as a circuit of and-gates over bounds on linear forms.
//!
//! `i mod 4 != 0` gets a new variable `q` with `0 <= i - 4q <= 3`, and becomes
//! `not (i - 4q >= 0 and not i - 4q >= 1)`. Equal forms, gates and quotients are made once, so
//! `floor(i / 4)` elsewhere is the same `q`.

use super::definitions::Definition;
use super::monomials::Origin;
use crate::solve::engine::word::Word;
use crate::term::{Lists, Memo};
use crate::{Formula, Int, Law, Op, Stop, System, Term, Var, solve::Meter, system::Rows};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::ops::Not;

/// The steps that it counts for to hash and store a formula.
const FORMULA_COST: usize = 16;

/// About what a gate takes, with its clauses.
const BYTES_PER_GATE: usize = 256;

/// A gate's output, or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Wire(u32);

impl Wire {
    pub const TRUE: Wire = Wire(0);

    pub fn new(gate: usize, negated: bool) -> Wire {
        Wire(2 * gate as u32 + u32::from(negated))
    }

    pub fn gate(self) -> usize {
        self.0 as usize / 2
    }

    pub fn is_negated(self) -> bool {
        self.0 % 2 == 1
    }

    /// A number below twice the number of gates.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Not for Wire {
    type Output = Wire;
    fn not(self) -> Wire {
        Wire(self.0 ^ 1)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Gate {
    /// `form >= bound`.
    Atom {
        form: usize,
        bound: Int,
    },
    And(Vec<Wire>),
}

pub(crate) struct Circuit {
    /// The caller's variables, then the new ones.
    pub vars: usize,
    /// Each has coprime coefficients, the first of them positive.
    pub forms: IndexSet<Vec<(Var, Int)>, FxBuildHasher>,
    pub gates: IndexSet<Gate, FxBuildHasher>,
    /// The wires that must be true.
    pub roots: Vec<Wire>,
    /// Rows that follow from the roots, and tell the relaxation more.
    pub hints: Vec<Wire>,
    /// Instances of the laws of products, which hold at every exact point.
    pub laws: IndexMap<Wire, Law, FxBuildHasher>,
    /// One for each new variable, in order, with the number of gates that came before it.
    pub definitions: IndexMap<Definition, (Var, usize), FxBuildHasher>,
    pub origins: Vec<Origin>,
    /// Whether the circuit keeps the formula's own shape, by which the checker of a certificate knows it.
    pub keeps_shape: bool,
    /// If it does, the roots that define variables.
    pub defining: Vec<Wire>,
    /// For a quotient of a quotient, the equal one with a single division.
    pub(super) merged: FxHashMap<Var, Var>,
    pub(super) terms: Memo<Op, Term>,
    wires: Lists<Wire>,
    /// The steps of arithmetic since the meter was last [charged](Circuit::charge), and the terms of all forms and values.
    unpaid: usize,
    pub(super) held_terms: usize,
}

impl Circuit {
    pub fn of(system: &System, vars: usize, meter: &mut Meter) -> Result<Circuit, Stop> {
        Circuit::new(system, vars, false, meter)
    }

    #[cfg(feature = "sat")]
    pub fn for_certificate(system: &System, meter: &mut Meter) -> Result<Circuit, Stop> {
        Circuit::new(system, system.var_count(), true, meter)
    }

    fn new(system: &System, vars: usize, keeps_shape: bool, meter: &mut Meter) -> Result<Circuit, Stop> {
        let mut circuit = Circuit {
            vars,
            forms: IndexSet::default(),
            gates: IndexSet::from_iter([Gate::And(Vec::new())]),
            roots: Vec::new(),
            hints: Vec::new(),
            laws: IndexMap::default(),
            definitions: IndexMap::default(),
            origins: Vec::new(),
            keeps_shape,
            defining: Vec::new(),
            merged: FxHashMap::default(),
            terms: Memo::default(),
            wires: Lists::default(),
            unpaid: 0,
            held_terms: 0,
        };
        for formula in system.rows() {
            let wire = circuit.formula(&formula, meter)?;
            circuit.roots.push(wire);
        }
        for formula in &system.conditions {
            let wire = circuit.formula(formula, meter)?;
            circuit.roots.push(wire);
        }
        circuit.link_choices();
        Ok(circuit)
    }

    /// Notes arithmetic on each number of a term, for the next charge.
    pub(super) fn owe(&mut self, term: &Term) {
        self.unpaid += term.numbers().map(Word::cost).sum::<usize>();
    }

    /// Spends these steps and those that are owed, and checks the circuit's size.
    pub(super) fn charge(&mut self, steps: usize, meter: &mut Meter) -> Result<(), Stop> {
        meter.spend(steps + std::mem::take(&mut self.unpaid))?;
        meter.hold(self.gates.len() * BYTES_PER_GATE + self.held_terms * size_of::<(Var, Int)>())
    }

    pub fn formula(&mut self, formula: &Formula, meter: &mut Meter) -> Result<Wire, Stop> {
        self.charge(FORMULA_COST, meter)?;
        Ok(match formula {
            Formula::Const(holds) => Wire::new(0, !holds),
            Formula::Ge(term) => self.comparison(term, meter)?,
            Formula::Eq(term) => {
                let term = self.affine(term, meter)?;
                self.zero(&term)
            }
            Formula::Not(inner) => !self.formula(inner, meter)?,
            Formula::And(parts) | Formula::Or(parts) => match self.wires.like(formula).get(parts) {
                Some(known) => known,
                None => {
                    let inputs = parts.iter().map(|part| self.formula(part, meter)).collect::<Result<_, _>>()?;
                    let wire = if matches!(formula, Formula::And(_)) { self.all(inputs) } else { self.any(inputs) };
                    self.wires.like(formula).keep(parts, wire)
                }
            },
        })
    }

    /// `term >= 0`. One plain `min` or `max` needs no variable: `x <= min(a, b)` is `x <= a and x <= b`.
    fn comparison(&mut self, term: &Term, meter: &mut Meter) -> Result<Wire, Stop> {
        if let [(op, factor)] = term.ops()
            && let Op::Min(options) | Op::Max(options) = &**op
            && !self.keeps_shape
        {
            let rest = Term::affine(term.vars().iter().cloned(), term.constant());
            let mut inputs = Vec::new();
            for option in options {
                let case = self.affine(option, meter)? * factor + &rest;
                inputs.push(self.atom(&case));
                self.charge(0, meter)?;
            }
            return Ok(if matches!(**op, Op::Min(_)) == (*factor > 0) { self.all(inputs) } else { self.any(inputs) });
        }
        if term.ops().is_empty() {
            return Ok(self.atom(term));
        }
        let term = self.affine(term, meter)?;
        Ok(self.atom(&term))
    }

    /// `term >= 0`, for an affine term.
    pub fn atom(&mut self, term: &Term) -> Wire {
        let Some((_, first)) = term.vars().first() else { return Wire::new(0, *term.constant() < 0) };
        let gcd = term.vars().iter().fold(Int::ZERO, |gcd, (_, a)| if gcd == 1 { gcd } else { gcd.gcd(a) });
        let (negated, slack) = (*first < 0, term.constant().quotient(&gcd));
        let scale = |a: &Int| if negated { -a.quotient(&gcd) } else { a.quotient(&gcd) };
        let (form, is_new) = self.forms.insert_full(term.vars().iter().map(|(var, a)| (*var, scale(a))).collect());
        self.held_terms += if is_new { term.vars().len() } else { 0 };
        self.owe(term);
        let bound = if negated { slack + 1 } else { -slack };
        Wire::new(self.gates.insert_full(Gate::Atom { form, bound }).0, negated)
    }

    pub fn zero(&mut self, term: &Term) -> Wire {
        let sides = vec![self.atom(term), !self.atom(&(term - 1))];
        self.all(sides)
    }

    pub fn all(&mut self, mut inputs: Vec<Wire>) -> Wire {
        inputs.retain(|input| *input != Wire::TRUE);
        inputs.sort_unstable();
        inputs.dedup();
        match inputs[..] {
            [only] => only,
            [first, ..] if first == !Wire::TRUE => first,
            _ if !self.keeps_shape && inputs.windows(2).any(|pair| pair[0] == !pair[1]) => !Wire::TRUE,
            _ => Wire::new(self.gates.insert_full(Gate::And(inputs)).0, false),
        }
    }

    pub fn any(&mut self, inputs: Vec<Wire>) -> Wire {
        !self.all(inputs.into_iter().map(Wire::not).collect())
    }

    /// Atoms that make the `goals` true. Where an and-gate must be false, `choose` picks the reason
    /// among its negated inputs. The wire `false` stands for itself.
    fn justify(&self, goals: &[Wire], mut choose: impl FnMut(&[Wire], &[bool]) -> Option<Wire>) -> Option<Vec<Wire>> {
        let mut seen = vec![false; 2 * self.gates.len()];
        let (mut pending, mut choices, mut atoms) = (goals.to_vec(), Vec::new(), Vec::new());
        loop {
            // Choices wait, so that they can use what is needed anyway.
            let Some(wire) = pending.pop() else {
                let Some(inputs) = choices.pop() else { break };
                pending.push(choose(inputs, &seen)?);
                continue;
            };
            if std::mem::replace(&mut seen[wire.index()], true) {
                continue;
            }
            match &self.gates[wire.gate()] {
                Gate::And(inputs) if !wire.is_negated() => pending.extend(inputs.iter().rev()),
                Gate::And(inputs) if !inputs.is_empty() => choices.push(&inputs[..]),
                _ => atoms.push(wire),
            }
        }
        atoms.sort_unstable();
        Some(atoms)
    }

    /// Atoms that hold in every case.
    pub fn certain_atoms(&self, goals: &[Wire]) -> Vec<Wire> {
        self.justify(goals, |_, _| Some(Wire::TRUE)).unwrap_or_default()
    }

    /// The atoms that the goals come to, if they leave no choice.
    pub fn conjunction(&self, goals: &[Wire]) -> Option<Vec<Wire>> {
        self.justify(goals, |_, _| None)
    }

    /// The roots, and all that is known to follow from them.
    pub fn goals(&self) -> Vec<Wire> {
        self.roots.iter().chain(&self.hints).chain(self.laws.keys()).copied().collect()
    }

    /// The term that is zero or more just where an atom holds.
    pub fn margin(&self, atom: Wire) -> Term {
        let margin = match &self.gates[atom.gate()] {
            Gate::Atom { form, bound } => Term::affine(self.forms[*form].iter().cloned(), -bound),
            Gate::And(_) => Term::ZERO,
        };
        if atom.is_negated() { -margin - 1 } else { margin }
    }

    /// Atoms that hold at a point of the circuit, and that make its roots true wherever they hold.
    pub fn case_of(&self, roots: &[Wire], point: &[Int]) -> Result<Vec<Wire>, Stop> {
        let value = |form: &Vec<(Var, Int)>| form.iter().fold(Int::ZERO, |sum, (var, a)| sum + a * &point[var.index()]);
        let values: Vec<Int> = self.forms.iter().map(value).collect();
        let mut truths: Vec<bool> = Vec::new();
        for gate in &self.gates {
            truths.push(match gate {
                Gate::Atom { form, bound } => values[*form] >= *bound,
                Gate::And(inputs) => inputs.iter().all(|input| truths[input.gate()] != input.is_negated()),
            });
        }
        self.case(roots, &[], |wire| truths[wire.gate()] != wire.is_negated())
    }

    /// Atoms among the wires that hold, in order, that are enough to make the goals true. The wires that are
    /// `settled` follow from atoms that every case has.
    pub fn case(&self, goals: &[Wire], settled: &[bool], holds: impl Fn(Wire) -> bool) -> Result<Vec<Wire>, Stop> {
        let atoms = self.justify(goals, |inputs, seen| {
            if inputs.iter().any(|input| settled.get((!*input).index()) == Some(&true)) {
                return Some(Wire::TRUE);
            }
            let reasons = || inputs.iter().map(|input| !*input).filter(|reason| holds(*reason));
            reasons().find(|reason| seen[reason.index()]).or_else(|| reasons().next())
        });
        atoms.ok_or(Stop::Unverified)
    }

    /// One inequality for each atom, in order.
    pub fn rows(&self, atoms: &[Wire]) -> Rows {
        let mut rows = Rows::default();
        for wire in atoms {
            let (terms, constant) = match &self.gates[wire.gate()] {
                Gate::Atom { form, bound } => {
                    (&self.forms[*form][..], if wire.is_negated() { bound - 1 } else { -bound })
                }
                Gate::And(_) => (&[][..], Int::from(-1)),
            };
            rows.push(
                terms.iter().map(|(var, a)| (var.0, if wire.is_negated() { -a } else { a.clone() })),
                constant,
                false,
            );
        }
        rows
    }
}
