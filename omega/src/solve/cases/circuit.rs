//! A formula as a circuit of and-gates over bounds on linear forms.
//!
//! `i mod 4 != 0` gets a new variable `q` with `0 <= i - 4q <= 3`, and becomes
//! `not (i - 4q >= 0 and not i - 4q >= 1)`. Equal forms, gates and quotients are made once, so
//! `floor(i / 4)` elsewhere is the same `q`.

use crate::term::Memo;
use crate::{Formula, Int, Op, Shared, Stop, System, Term, Var, solve::Meter, system::Rows};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;
use std::ops::Not;

/// The steps that it counts for to hash and store a formula, an operation, and one variable of a term.
const FORMULA_COST: usize = 16;
const OP_COST: usize = 32;
const TERM_COST: usize = 4;

/// About what a gate takes, with its form and its clauses.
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

/// What a new variable stands for. Its terms are affine.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Definition {
    Floor(Term, Int),
    Greatest(Vec<Term>),
    Select(Wire, Term, Term),
}

pub(crate) struct Circuit {
    /// The caller's variables, then the new ones.
    pub vars: usize,
    /// Each has coprime coefficients, the first of them positive.
    pub forms: IndexSet<Vec<(Var, Int)>, FxBuildHasher>,
    pub gates: IndexSet<Gate, FxBuildHasher>,
    /// The wires that must be true.
    pub roots: Vec<Wire>,
    /// One for each new variable, in order.
    pub(super) definitions: IndexMap<Definition, Var, FxBuildHasher>,
    terms: Memo<Op, Term>,
    wires: Memo<Vec<Formula>, Wire>,
}

impl Circuit {
    pub fn of(system: &System, vars: usize, meter: &mut Meter) -> Result<Circuit, Stop> {
        let mut circuit = Circuit {
            vars,
            forms: IndexSet::default(),
            gates: IndexSet::from_iter([Gate::And(Vec::new())]),
            roots: Vec::new(),
            definitions: IndexMap::default(),
            terms: Memo::default(),
            wires: Memo::default(),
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

    pub fn formula(&mut self, formula: &Formula, meter: &mut Meter) -> Result<Wire, Stop> {
        meter.spend(FORMULA_COST)?;
        meter.hold(self.gates.len() * BYTES_PER_GATE)?;
        Ok(match formula {
            Formula::Const(holds) => Wire::new(0, !holds),
            Formula::Ge(term) => self.comparison(term, meter)?,
            Formula::Eq(term) => {
                let term = self.affine(term, meter)?;
                self.zero(&term)
            }
            Formula::Not(inner) => !self.formula(inner, meter)?,
            Formula::And(parts) | Formula::Or(parts) => match self.wires.get(parts) {
                Some(known) => known,
                None => {
                    let inputs = parts.iter().map(|part| self.formula(part, meter)).collect::<Result<_, _>>()?;
                    let wire = if matches!(formula, Formula::And(_)) { self.all(inputs) } else { self.any(inputs) };
                    self.wires.keep(parts, wire)
                }
            },
        })
    }

    /// `term >= 0`. One plain `min` or `max` needs no variable: `x <= min(a, b)` is `x <= a and x <= b`.
    fn comparison(&mut self, term: &Term, meter: &mut Meter) -> Result<Wire, Stop> {
        if let [(op, factor)] = term.ops()
            && let Op::Min(options) | Op::Max(options) = &**op
        {
            let rest = Term::affine(term.vars().iter().cloned(), term.constant());
            let mut inputs = Vec::new();
            for option in options {
                let case = self.affine(option, meter)? * factor + &rest;
                inputs.push(self.atom(&case));
            }
            return Ok(if matches!(**op, Op::Min(_)) == (*factor > 0) { self.all(inputs) } else { self.any(inputs) });
        }
        if term.ops().is_empty() {
            return Ok(self.atom(term));
        }
        let term = self.affine(term, meter)?;
        Ok(self.atom(&term))
    }

    /// The term with a variable for each operation.
    pub fn affine(&mut self, term: &Term, meter: &mut Meter) -> Result<Term, Stop> {
        meter.spend(TERM_COST * term.vars().len())?;
        let mut parts = vec![Term::affine(term.vars().iter().cloned(), term.constant())];
        for (op, factor) in term.ops() {
            parts.push(self.op(op, meter)? * factor);
        }
        Ok(parts.into_iter().sum())
    }

    fn op(&mut self, op: &Shared<Op>, meter: &mut Meter) -> Result<Term, Stop> {
        if let Some(known) = self.terms.get(op) {
            return Ok(known);
        }
        meter.spend(OP_COST)?;
        let value = match &**op {
            Op::Floor(term, divisor) | Op::Mod(term, divisor) => {
                let term = self.affine(term, meter)?;
                let quotient = self.quotient(&term, divisor);
                if matches!(**op, Op::Floor(..)) { quotient.into() } else { term - quotient * divisor }
            }
            Op::Min(options) | Op::Max(options) => {
                let sign = if matches!(**op, Op::Max(_)) { 1 } else { -1 };
                let options = options.iter().map(|option| Ok(self.affine(option, meter)? * sign));
                let options = options.collect::<Result<_, Stop>>()?;
                self.define(Definition::Greatest(options)) * sign
            }
            Op::Select(condition, then, otherwise) => {
                let condition = self.formula(condition, meter)?;
                let (then, otherwise) = (self.affine(then, meter)?, self.affine(otherwise, meter)?);
                self.select(condition, then, otherwise)
            }
            Op::TooDeep => return Err(Stop::Depth),
        };
        Ok(self.terms.keep(op, value))
    }

    /// `floor(floor(x / 2) / 4)` is the variable of `floor(x / 8)`, so that the digits of a number share their quotients.
    fn quotient(&mut self, dividend: &Term, divisor: &Int) -> Var {
        if let [(var, factor)] = dividend.vars()
            && *factor == 1
            && let Some(at) = (var.index() + self.definitions.len()).checked_sub(self.vars)
            && let Some((Definition::Floor(inner, by), _)) = self.definitions.get_index(at)
        {
            let quotient = self.define(Definition::Floor(inner + dividend.constant() * by, by * divisor));
            let remainder = dividend - quotient * divisor;
            let range = [self.atom(&remainder), !self.atom(&(remainder - divisor))];
            self.roots.extend(range);
            return quotient;
        }
        self.define(Definition::Floor(dividend.clone(), divisor.clone()))
    }

    /// Only what differs between the branches gets a variable: `c ? x : x - 256` is `x - 256 + 256 * (c ? 1 : 0)`.
    /// So the arithmetic knows the residue before it knows `c`, and choices on one condition share the variable.
    fn select(&mut self, condition: Wire, then: Term, otherwise: Term) -> Term {
        if condition.is_negated() {
            return self.select(!condition, otherwise, then);
        }
        let common = then.vars().iter().filter(|(var, a)| otherwise.coefficient(*var) == *a);
        let common = Term::affine(common.cloned(), otherwise.constant());
        let rests = [&then - &common, otherwise - &common];
        let numbers = || rests.iter().flat_map(Term::vars).map(|(_, a)| a).chain([rests[0].constant()]);
        let sign = numbers().next().map_or(0, Int::signum);
        let unit = numbers().fold(Int::ZERO, |gcd, a| gcd.gcd(a)) * Int::from(sign);
        if condition == Wire::TRUE || unit.is_zero() {
            return then;
        }
        let [then, otherwise] = rests.map(|rest| {
            Term::affine(rest.vars().iter().map(|(var, a)| (*var, a.quotient(&unit))), rest.constant().quotient(&unit))
        });
        common + self.define(Definition::Select(condition, then, otherwise)) * unit
    }

    fn define(&mut self, definition: Definition) -> Var {
        if let Some(known) = self.definitions.get(&definition) {
            return *known;
        }
        let var = Var::at(self.vars);
        self.vars += 1;
        let mut facts = Vec::new();
        match &definition {
            Definition::Floor(term, divisor) => {
                let remainder = term - var * divisor;
                facts.extend([self.atom(&remainder), !self.atom(&(remainder - divisor))]);
            }
            Definition::Greatest(options) => {
                facts.extend(options.iter().map(|option| self.atom(&(var - option))));
                let reached = options.iter().map(|option| self.atom(&(option - var))).collect();
                facts.push(self.any(reached));
            }
            Definition::Select(condition, then, otherwise) => {
                for (skipped, value) in [(!*condition, then), (*condition, otherwise)] {
                    let equal = self.zero(&(var - value));
                    facts.push(self.any(vec![skipped, equal]));
                }
                if let (Some(a), Some(b)) = (then.as_constant(), otherwise.as_constant()) {
                    facts.extend([self.atom(&(var - a.min(b))), self.atom(&(-var + a.max(b)))]);
                }
            }
        }
        self.roots.extend(facts);
        self.definitions.insert(definition, var);
        var
    }

    /// `term >= 0`, for an affine term.
    pub fn atom(&mut self, term: &Term) -> Wire {
        let Some((_, first)) = term.vars().first() else { return Wire::new(0, *term.constant() < 0) };
        let gcd = term.vars().iter().fold(Int::ZERO, |gcd, (_, a)| if gcd == 1 { gcd } else { gcd.gcd(a) });
        let (negated, slack) = (*first < 0, term.constant().quotient(&gcd));
        let scale = |a: &Int| if negated { -a.quotient(&gcd) } else { a.quotient(&gcd) };
        let (form, _) = self.forms.insert_full(term.vars().iter().map(|(var, a)| (*var, scale(a))).collect());
        let bound = if negated { slack + 1 } else { -slack };
        Wire::new(self.gates.insert_full(Gate::Atom { form, bound }).0, negated)
    }

    fn zero(&mut self, term: &Term) -> Wire {
        let sides = vec![self.atom(term), !self.atom(&(term - 1))];
        self.all(sides)
    }

    fn all(&mut self, mut inputs: Vec<Wire>) -> Wire {
        inputs.retain(|input| *input != Wire::TRUE);
        inputs.sort_unstable();
        inputs.dedup();
        match inputs[..] {
            [only] => only,
            [first, ..] if first == !Wire::TRUE => first,
            _ if inputs.windows(2).any(|pair| pair[0] == !pair[1]) => !Wire::TRUE,
            _ => Wire::new(self.gates.insert_full(Gate::And(inputs)).0, false),
        }
    }

    fn any(&mut self, inputs: Vec<Wire>) -> Wire {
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
    pub(super) fn certain_atoms(&self) -> Vec<Wire> {
        self.justify(&self.roots, |_, _| Some(Wire::TRUE)).unwrap_or_default()
    }

    /// The atoms that the roots come to, if they leave no choice.
    pub fn conjunction(&self) -> Option<Vec<Wire>> {
        self.justify(&self.roots, |_, _| None)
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
        self.case(roots, |wire| truths[wire.gate()] != wire.is_negated())
    }

    /// Atoms among the wires that hold, in order, that are enough to make the goals true.
    pub fn case(&self, goals: &[Wire], holds: impl Fn(Wire) -> bool) -> Result<Vec<Wire>, Stop> {
        let atoms = self.justify(goals, |inputs, seen| {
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
