//! Ties together the choices that test one form.
//!
//! With `0 <= b <= 2`, the term `b = 0 ? 0 : b = 1 ? 5 : 7` is a staircase over `b`. Let `s` be 1 where `b >= 1`, and `t` be 1
//! where `b >= 2`. Then the term is `5s + 2t`, with `s >= t` and `b = s + t`. The relaxation can use those rows before any
//! condition is set.

use super::circuit::{Circuit, Gate, Wire};
use super::definitions::Definition;
use crate::{Int, Term, Var};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// Fewer choices than this are soon tried in all their cases.
const FEW_CHOICES: usize = 6;

/// The most gates in a condition, and the most steps in a staircase.
const MAX_GATES: usize = 64;
const MAX_STEPS: usize = 32;

/// The choices on one form whose branches are constants or other such choices, and the bounds that they test.
#[derive(Default)]
pub(super) struct Staircase {
    choices: Vec<Var>,
    edges: BTreeSet<Int>,
}

impl Circuit {
    /// Those of each form that say more than their choices do one by one.
    pub(super) fn staircases(&self) -> BTreeMap<usize, Staircase> {
        let (mut all, mut forms) = (BTreeMap::<usize, Staircase>::new(), FxHashMap::default());
        for (definition, (var, _)) in &self.definitions {
            if let Definition::Select(condition, then, otherwise) = definition
                && let Some((form, edges)) = self.tested(*condition)
                && then.vars().iter().chain(otherwise.vars()).all(|(inner, _)| forms.get(inner) == Some(&form))
            {
                forms.insert(*var, form);
                let staircase = all.entry(form).or_default();
                staircase.choices.push(*var);
                staircase.edges.extend(edges);
            }
        }
        let is_joint = |it: &Staircase| it.edges.len() > 2 || it.edges.len() == 2 && it.choices.len() > 1;
        all.retain(|_, it| forms.len() >= FEW_CHOICES && is_joint(it) && it.edges.len() <= MAX_STEPS);
        all
    }

    /// The form and the bounds of a short condition whose atoms are all on that form.
    fn tested(&self, condition: Wire) -> Option<(usize, Vec<Int>)> {
        let (mut pending, mut only, mut edges) = (vec![condition], None, Vec::new());
        for _ in 0..MAX_GATES {
            match pending.pop().map(|wire| &self.gates[wire.gate()]) {
                None => return Some((only?, edges)),
                Some(Gate::And(inputs)) if inputs.len() <= MAX_GATES => pending.extend(inputs),
                Some(Gate::Atom { form, bound }) if only.get_or_insert(*form) == form => edges.push(bound.clone()),
                Some(_) => return None,
            }
        }
        None
    }

    fn holds_at(&self, condition: Wire, place: &Int) -> bool {
        condition.is_negated()
            != match &self.gates[condition.gate()] {
                Gate::Atom { bound, .. } => place >= bound,
                Gate::And(inputs) => inputs.iter().all(|input| self.holds_at(*input, place)),
            }
    }

    /// The value of each choice where the form has this one.
    fn heights(&self, choices: &[Var], place: &Int) -> FxHashMap<Var, Int> {
        let mut heights = FxHashMap::default();
        for choice in choices {
            if let Some(Definition::Select(condition, then, otherwise)) = self.definition(*choice) {
                let branch = if self.holds_at(*condition, place) { then } else { otherwise };
                let height =
                    branch.vars().iter().fold(branch.constant().clone(), |sum, (var, a)| sum + a * &heights[var]);
                heights.insert(*choice, height);
            }
        }
        heights
    }

    /// Terms that are never negative, for a staircase over a form with these ends.
    pub(super) fn stairs(&mut self, form: usize, staircase: Staircase, [least, most]: [Int; 2]) -> Vec<Term> {
        let Staircase { choices, edges } = staircase;
        let sum = Term::affine(self.forms[form].iter().cloned(), 0);
        let edges = Vec::from_iter(edges.into_iter().filter(|edge| least < *edge && *edge <= most));
        let ends = Vec::from_iter([least].into_iter().chain(edges).chain([most + 1]));
        let mut heights = self.heights(&choices, &ends[0]);
        let mut errors = Vec::from_iter(choices.iter().map(|choice| *choice - &heights[choice]));
        let (mut low, mut high, mut last) = (&sum - &ends[0], -&sum + (&ends[1] - 1), Term::from(1));
        let mut rows = Vec::new();
        for [before, edge, after] in ends.array_windows() {
            let is_past = self.atom(&(&sum - edge));
            let step = Term::from(self.define(Definition::Select(is_past, 1.into(), Term::ZERO)));
            let next = self.heights(&choices, edge);
            for (error, choice) in errors.iter_mut().zip(&choices) {
                *error = &*error - &step * (&next[choice] - &heights[choice]);
            }
            (low, high) = (low - &step * (edge - before), high + &step * (after - edge));
            rows.push(last - &step);
            (last, heights) = (step, next);
        }
        rows.extend(errors.into_iter().flat_map(|error| [-&error, error]).chain([low, high]));
        rows
    }
}
