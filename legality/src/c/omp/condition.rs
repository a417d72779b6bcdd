//! Conditions on the sizes that rule a failure out, written in C.
//!
//! `s[i] = s[i - gap]` in vectors of 16 fails where `1 <= gap <= 15` and the loop has two iterations that far apart.
//! Of the ways out, `n <= gap` leaves the loop empty, so only the others are given: `gap <= 0 || gap >= 16`.

use super::assumptions::LONG;
use super::query::{Split, compact};
use super::{Judge, Problem};
use crate::c::flow::{Role, Table};
use omega::{Formula, Int, Limits, Solver, Stop, System, Term, Var};
use std::collections::BTreeSet;

/// The work for each step towards a condition. One that takes more is too long to read, and delays the verdict.
const STEPS: u64 = 3_000_000;

/// The most loops that are asked to be long, and the most alternatives in a condition.
const MAX_LOOPS: usize = 24;
const MAX_PIECES: usize = 3;

impl Judge<'_, '_> {
    /// The variables of a formula that stand for the root's sizes.
    pub fn sizes(&self, formula: &Formula) -> Vec<Var> {
        let is_size = |var: &Var| {
            let it = &self.variables[*var];
            matches!(it.role, Role::Input | Role::Opaque | Role::Guessed(_))
                && !it.scope.is_inside(self.root)
                && !it.name.is_empty()
                && it.ty.is_some_and(|ty| ty.bits > 1 || it.role == Role::Input)
        };
        formula.variables().into_iter().filter(is_size).collect()
    }

    /// That each loop of the root has at least this many iterations, as far as it can.
    pub fn long(&mut self, iterations: i64) -> Result<Formula, Stop> {
        if let Some(known) = self.long.get(&iterations) {
            return Ok(known.clone());
        }
        let (trace, root) = (self.trace, &self.trace.frames[self.root]);
        let mut long = trace.formula(root.guard, 0);
        for level in trace.frames[self.root..root.end.frames].iter().filter_map(|frame| frame.level()).take(MAX_LOOPS) {
            let runs = long.clone().and(trace.formula(level.guard, root.start.conditions));
            for longer in
                level.last.iter().map(|last| runs.clone().and(last.at_least(iterations - 1))).chain([runs.clone()])
            {
                if self.is_possible(longer.clone())? {
                    long = longer;
                    break;
                }
            }
        }
        let long = self.with_facts(long, Split::NONE, true);
        self.long.insert(iterations, long.clone());
        Ok(long)
    }

    /// The weakest condition found under which a failure cannot happen and the loops can be long.
    pub fn condition_against(&mut self, failure: &Formula, long: &Formula) -> Result<Option<(Formula, String)>, Stop> {
        let (mut sizes, mut solver) = (self.sizes(failure), Solver::new(Limits::default().steps(STEPS)));
        sizes.sort_unstable();
        let near = self.in_near_rows(failure);
        let mut shadow = |formula: &Formula| {
            let (formula, vars) = compact(formula, &sizes);
            let kept = Vec::from_iter(sizes.iter().filter_map(|size| vars.binary_search(size).ok()).map(Var::at));
            let mut system = System::from(&formula);
            while system.var_count() < vars.len() {
                system.fresh();
            }
            let shadow = solver.project(&system, &kept).ok()?;
            Some(shadow.substitute(|var| Var::at(kept.binary_search(&var).unwrap_or_default()).into()))
        };
        self.solver.spend(1)?;
        let ranges = sizes.iter().enumerate().filter_map(|(at, size)| Some((Var::at(at), self.variables[*size].ty?)));
        let within_types = Formula::all(ranges.map(|(var, ty)| var.within(ty.least()..=ty.greatest())));
        let Some(bad) = (!sizes.is_empty()).then(|| shadow(&near)).flatten() else { return Ok(None) };
        let context = shadow(long).unwrap_or(within_types.clone());
        let gist = match solver.gist(&!bad.clone(), &context) {
            // Only short loops fail, and the condition must say how short.
            Ok(Formula::Const(true)) => solver.gist(&!bad, &within_types),
            other => other,
        };
        let pieces = match gist {
            Ok(Formula::Or(pieces)) => pieces.to_vec(),
            Ok(only) => vec![only],
            Err(_) => Vec::new(),
        };
        // A condition that only vast sizes meet holds by an overflow, if at all.
        let (mut found, modest) = (Vec::new(), Formula::all(sizes.iter().map(|size| size.within(i32::MIN..=i32::MAX))));
        for piece in pieces.iter().map(|piece| piece.substitute(|var| sizes[var.index()].into())) {
            let piece = self.with_signs(piece);
            let Some(text) = self.in_c(&piece) else { continue };
            if self.is_refuted(&piece.clone().and(failure.clone()))?
                && self.is_possible(Formula::all([piece.clone(), long.clone(), modest.clone()]))?
            {
                found.push((piece, text));
            }
        }
        found.sort_by_cached_key(|(_, text)| 2 * text.len() + usize::from(text.contains('-')));
        found.truncate(MAX_PIECES);
        let is_alone = found.len() == 1;
        let (pieces, texts): (Vec<_>, Vec<_>) = found
            .into_iter()
            .map(|(piece, text)| (piece, if text.contains("&&") && !is_alone { format!("({text})") } else { text }))
            .unzip();
        Ok((!pieces.is_empty()).then(|| (Formula::any(pieces), texts.join(" || "))))
    }

    /// Whether C compares a variable as an unsigned number.
    fn is_unsigned(&self, var: Var) -> bool {
        self.variables[var].ty.is_some_and(|ty| !ty.is_signed && ty.bits >= 32)
    }

    /// A conjunction that means the same in C, where a negative number beside an unsigned one would wrap round.
    fn with_signs(&self, piece: Formula) -> Formula {
        let parts = if let Formula::And(parts) = &piece { parts.to_vec() } else { vec![piece] };
        let mixed = parts.iter().map(Formula::variables).filter(|vars| vars.iter().any(|var| self.is_unsigned(*var)));
        let signed: BTreeSet<usize> =
            mixed.flatten().filter(|var| !self.variables[*var].is_nonnegative).map(Var::index).collect();
        let signs = signed.into_iter().map(|at| Var::at(at).at_least(0)).filter(|sign| !parts.contains(sign));
        Formula::all(signs.chain(parts.iter().cloned()))
    }

    /// What C calls a size at the root. After `n *= 2`, the size that was `n` has no name there.
    fn name_in_c(&self, var: Var) -> String {
        let (name, root) = (&self.variables[var].name, &self.trace.frames[self.root]);
        let named = root.values.iter().filter(|(id, _)| self.file.unit.symbols[*id].name == *name);
        if named.clone().next().is_some() && named.clone().all(|(_, value)| *value != var.into()) {
            return format!("(the earlier {name})");
        }
        if name.contains(' ') { format!("({name})") } else { name.clone() }
    }

    /// A conjunction of affine comparisons, as C.
    fn in_c(&self, formula: &Formula) -> Option<String> {
        let (term, signs) = match formula {
            Formula::And(parts) => {
                return Some(parts.iter().map(|part| self.in_c(part)).collect::<Option<Vec<_>>>()?.join(" && "));
            }
            Formula::Ge(term) => (term, [">=", "<="]),
            Formula::Eq(term) => (term, ["=="; 2]),
            Formula::Not(inner) if let Formula::Eq(term) = &**inner => (term, ["!="; 2]),
            Formula::Const(_) | Formula::Not(_) | Formula::Or(_) => return None,
        };
        let is_flipped = term.vars().iter().all(|(_, times)| *times < 0);
        let term: Term = term * if is_flipped { -1 } else { 1 };
        let side = |sign: i32| {
            let own = term.vars().iter().filter(|(_, times)| times.signum() == sign);
            let parts = own.map(|(var, times)| match self.name_in_c(*var) {
                name if times.abs() == 1 => name,
                name => format!("{} * {name}", times.abs()),
            });
            parts.collect::<Vec<_>>().join(" + ")
        };
        let (left, right, constant): (_, _, Int) = (side(1), side(-1), -term.constant().clone());
        let (left, right) = match constant.signum() {
            _ if right.is_empty() => (left, constant.to_string()),
            0 => (left, right),
            1 => (left, format!("{right} + {constant}")),
            _ if term.vars().iter().any(|(var, _)| self.is_unsigned(*var)) => {
                (format!("{left} + {}", -constant), right)
            }
            _ => (left, format!("{right} - {}", -constant)),
        };
        term.ops().is_empty().then(|| format!("{left} {} {right}", signs[usize::from(is_flipped)]))
    }

    /// What might be stated of the array that a subscript comes from, or that gives a counter its first value.
    fn table_for(&self, var: Var) -> Option<String> {
        let (table, source) = match &self.variables[var] {
            it if it.role == Role::Counter => (Table::Sorted, *it.sources.first()?),
            _ => (Table::Distinct, var),
        };
        let it = Some(&self.variables[source]).filter(|it| it.element.is_some() && it.scope.is_inside(self.root))?;
        let name = it.name.split('[').next()?.trim();
        name.chars().all(|c| c.is_alphanumeric() || c == '_').then(|| format!("{}({name})", table.word()))
    }

    /// Conditions that may remove all the problems, or else one of them.
    pub(super) fn find_conditions(&mut self) -> Result<(), Stop> {
        if self.is_blocked && self.outcome.problems.iter().all(|problem| problem.evidence.is_none()) {
            return Ok(());
        }
        let failure = |problem: &Problem| Formula::any(problem.failures.clone());
        let is_of_arrays = |it: &&Problem| it.symbol.is_none_or(|id| !self.file.unit.symbols[id].ty.is_scalar());
        let is_exact = |it: &&Problem| !it.indices.iter().any(|var| self.is_data(*var));
        let mut failures = Vec::from_iter(
            self.outcome.problems.iter().filter(is_of_arrays).filter(is_exact).take(MAX_PIECES).map(failure),
        );
        if failures.len() > 1 {
            failures.insert(0, Formula::any(failures.clone()));
        }
        let facts = Vec::from_iter(
            self.outcome.problems.iter().flat_map(|it| &it.indices).filter_map(|var| self.table_for(*var)),
        );
        self.outcome.conditions.extend(BTreeSet::from_iter(facts).into_iter().take(MAX_PIECES));
        for failure in failures {
            let long = self.long(LONG)?;
            if let Some((_, text)) = self.condition_against(&failure, &long)? {
                self.outcome.conditions.push(text);
            }
        }
        Ok(())
    }
}
