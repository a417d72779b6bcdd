//! Tells the relaxation how a choice between two constants follows its condition.
//!
//! Let `s` be `x >= 6 ? 1 : 0`, with `0 <= x <= 9`. Clauses say so, but the arithmetic learns nothing from them until the
//! condition is set, and a sum of such choices would be tried in all its cases. The rows `x >= 6s` and `x <= 5 + 4s` hold
//! either way, and over the integers they say the same.

use super::circuit::{Circuit, Gate, Wire};
use super::definitions::Definition;
use crate::{Int, Term, Var};

/// A condition whose term has a longer range than this is not linked. Its rows would say little, in large numbers.
const MAX_RANGE_BITS: u64 = 32;

/// The least and the greatest value, where they are known.
type Range = [Option<Int>; 2];

/// What the roots plainly imply of each form and each variable.
struct Ranges<'a> {
    circuit: &'a Circuit,
    forms: Vec<Range>,
    vars: Vec<Range>,
}

/// `None` is less than any number, which suits an open lower end but not an upper one.
fn meet([least, most]: &mut Range, [low, high]: Range) {
    (*least, *most) = (least.take().max(low), most.take().into_iter().chain(high).min());
}

impl<'a> Ranges<'a> {
    fn of(circuit: &'a Circuit) -> Ranges<'a> {
        let unknown = |count: usize| vec![Range::default(); count];
        let mut ranges = Ranges { circuit, forms: unknown(circuit.forms.len()), vars: unknown(circuit.vars) };
        for wire in circuit.certain_atoms(&circuit.goals()) {
            let Gate::Atom { form, bound } = &circuit.gates[wire.gate()] else { continue };
            let range = if wire.is_negated() { [None, Some(bound - 1)] } else { [Some(bound.clone()), None] };
            if let [(var, _)] = circuit.forms[*form][..] {
                meet(&mut ranges.vars[var.index()], range.clone());
            }
            meet(&mut ranges.forms[*form], range);
        }
        for (definition, (var, _)) in &circuit.definitions {
            if let Definition::Floor(dividend, divisor) = definition {
                let range = ranges.sum(dividend.vars()).map(|end| Some((end? + dividend.constant()).quotient(divisor)));
                meet(&mut ranges.vars[var.index()], range);
            }
        }
        ranges
    }

    fn sum(&self, terms: &[(Var, Int)]) -> Range {
        [0, 1].map(|end| {
            let add = |sum: Int, (var, a): &(Var, Int)| {
                Some(sum + self.vars[var.index()][end ^ usize::from(*a < 0)].as_ref()? * a)
            };
            terms.iter().try_fold(Int::ZERO, add)
        })
    }

    fn of_form(&self, form: usize) -> Range {
        let mut range = self.sum(&self.circuit.forms[form]);
        meet(&mut range, self.forms[form].clone());
        range
    }

    /// For an atom: the term that is zero or more just where it holds, and that term's range.
    fn margin(&self, wire: Wire) -> Option<(Term, Range)> {
        let Gate::Atom { form, bound } = &self.circuit.gates[wire.gate()] else { return None };
        let [least, most] =
            self.of_form(*form).map(|end| Some(end? - bound).filter(|end| end.bits() <= MAX_RANGE_BITS));
        let range = if wire.is_negated() { [most, least].map(|end| Some(-end? - 1)) } else { [least, most] };
        Some((self.circuit.margin(wire), range))
    }

    /// Adds terms that are never negative, for a variable that is 1 where the condition holds and 0 elsewhere.
    fn link(&self, choice: Var, condition: Wire, rows: &mut Vec<Term>) {
        debug_assert!(!condition.is_negated(), "`Circuit::select` swaps the branches instead");
        let parts = match &self.circuit.gates[condition.gate()] {
            Gate::And(parts) => &parts[..],
            Gate::Atom { .. } => &[condition],
        };
        // An open lower end is `None`, and so below 0.
        let may_fail =
            |margin: &Option<(Term, Range)>| margin.as_ref().is_none_or(|(_, [least, _])| *least < Some(Int::ZERO));
        let margins = Vec::from_iter(parts.iter().map(|part| self.margin(*part)).filter(may_fail));
        for (term, [least, _]) in margins.iter().flatten() {
            rows.extend(least.as_ref().map(|least| term + (choice - 1) * least));
        }
        // If the condition fails, some margin is negative. So is their sum, if there is but one or none is ever positive.
        let is_alone = margins.len() == 1;
        let shortfall = |margin: Option<(Term, Range)>| {
            let (term, [_, most]) = margin?;
            Some(choice * most.filter(|most| is_alone || *most <= 0)?.max(Int::ZERO) - term)
        };
        rows.extend(margins.into_iter().map(shortfall).sum::<Option<Term>>().map(|sum| sum + choice - 1));
    }
}

impl Circuit {
    pub(super) fn link_choices(&mut self) {
        let choices = self.definitions.iter().filter_map(|(definition, (var, _))| match definition {
            Definition::Select(condition, then, otherwise) if (then, otherwise) == (&1.into(), &Term::ZERO) => {
                Some((*var, *condition))
            }
            _ => None,
        });
        let (mut rows, mut ranges) = (Vec::new(), None);
        for (choice, condition) in choices {
            ranges.get_or_insert_with(|| Ranges::of(self)).link(choice, condition, &mut rows);
        }
        let staircases = Vec::from_iter(self.staircases().into_iter().filter_map(|(form, staircase)| {
            let [least, most] = ranges.get_or_insert_with(|| Ranges::of(self)).of_form(form);
            let ends = [least?, most?];
            (ends[0] <= ends[1] && (&ends[1] - &ends[0]).bits() <= MAX_RANGE_BITS).then_some((form, staircase, ends))
        }));
        for (form, staircase, ends) in staircases {
            rows.extend(self.stairs(form, staircase, ends));
        }
        for row in rows {
            let atom = self.atom(&row);
            self.hints.push(atom);
        }
    }
}
