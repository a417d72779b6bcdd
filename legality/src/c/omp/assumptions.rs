//! Settles what the questions took for granted: that subscripts stay in their rows, and that values do not wrap.
//!
//! For `g[i][j]` in rows of 64 under `j < m`, nothing shows that `j < 64`. It is so if `m <= 64`, and the loops can
//! still be long then, so that is assumed and printed. For `g[i][j - 1]` from `j = 0` no sizes will do, so the
//! overrun is modelled.

use super::Judge;
use super::query::Split;
use crate::c::flow::{Extent, Guard, Role, Step};
use crate::c::ir::{Refusal, Span};
use omega::{Formula, Stop, Term, Var};
use std::collections::BTreeSet;

/// How many iterations make a loop long: beside a value that may wrap, a row, and a row of a few elements.
pub const LONG: i64 = 1000;
pub const LONG_ROW: i64 = 8;
const LONG_SHORT_ROW: i64 = 2;

/// A condition on sizes that has been assumed.
pub struct Stated {
    pub condition: Formula,
    text: String,
    purpose: &'static str,
}

pub enum Settled {
    Proved,
    /// It holds under this condition on sizes, in C.
    If(Formula, String),
    /// It depends on what memory holds, and can be so.
    Data,
    /// It holds at some long sizes, and no short condition says at which.
    Sometimes,
    /// It cannot be assumed.
    Refuted,
}

impl Judge<'_, '_> {
    /// The conditions on sizes that have been assumed.
    pub fn granted(&self) -> Formula {
        Formula::all(self.stated.iter().map(|it| it.condition.clone()))
    }

    pub fn settle(&mut self, guard: Guard, holds: Formula, iterations: i64) -> Result<Settled, Stop> {
        let failure = self.with_facts(self.trace.formula(guard, 0).and(!holds.clone()), Split::NONE, true);
        if self.is_refuted(&failure.clone().and(self.granted()))? {
            return Ok(Settled::Proved);
        }
        let claim = self.with_facts(holds.clone(), Split::NONE, false);
        let (vars, has_products) = (claim.variables(), claim.has_product());
        if vars.iter().any(|var| self.is_data(*var)) {
            return Ok(if self.is_up_to_memory(guard, holds, &vars)? { Settled::Data } else { Settled::Refuted });
        }
        // A call in the file that gives every size settles whether that call breaks it.
        let (sizes, cases, mut is_kept_by_calls) = (self.sizes(&failure), self.known_sizes(&failure), false);
        for case in cases.iter().filter(|case| sizes.iter().all(|size| case.variables().contains(size))) {
            if !self.is_refuted(&failure.clone().and(case.clone()))? {
                return Ok(Settled::Refuted);
            }
            is_kept_by_calls = true;
        }
        // All that is assumed must be able to hold at once.
        let long = self.long(if has_products { iterations.min(LONG_ROW) } else { iterations })?;
        let long = long.and(self.granted());
        // A condition should not hold merely because it keeps the code from running.
        let running = self.with_facts(long.clone().and(self.trace.formula(guard, 0)), Split::NONE, true);
        let long = if !running.has_product() && !self.is_refuted(&running)? { running } else { long };
        if !has_products && let Some((condition, text)) = self.condition_against(&failure, &long)? {
            let mut is_met = true;
            for case in cases {
                is_met &= self.is_possible(condition.clone().and(case))?;
            }
            if is_met {
                return Ok(Settled::If(condition, text));
            }
            return Ok(if is_kept_by_calls { Settled::Sometimes } else { Settled::Refuted });
        }
        let short = if is_kept_by_calls { Some(self.long(LONG_SHORT_ROW)?) } else { None };
        // Sizes are tried in growing boxes, each with negative sizes, without them, and without 0 and 1 too.
        let tries = [2, 8, 64].map(|times| (&long, times * iterations));
        let boxes = tries.into_iter().chain(short.iter().map(|it| (it, 64)));
        for (long, least, most) in boxes.flat_map(|(long, most)| [-most, 0, 2].map(|least| (long, least, most))) {
            let modest = Formula::all(sizes.iter().map(|size| size.within(least..=most)));
            if let Some(point) = self.point(&long.clone().and(modest))? {
                let pinned = Formula::all(sizes.iter().map(|size| size.equals(point.value(&size.into()))));
                if self.is_refuted(&failure.clone().and(pinned))? {
                    return Ok(Settled::Sometimes);
                }
            }
        }
        Ok(Settled::Refuted)
    }

    /// Whether a variable stands for something that changes in the root and is not followed.
    pub fn is_data(&self, var: Var) -> bool {
        let (mut pending, mut seen) = (vec![var], BTreeSet::new());
        while let Some(it) = pending.pop().map(|var| &self.variables[var]) {
            match it.role {
                _ if !it.scope.is_inside(self.root) => {}
                Role::Counter => pending.extend(it.sources.iter().filter(|source| seen.insert(source.index()))),
                Role::Input | Role::Opaque | Role::Guessed(_) => return true,
                Role::Thread | Role::Defined | Role::Twin(_) => {}
            }
        }
        false
    }

    /// Whether a condition on these variables is left to the program's input: all that is not followed in it comes
    /// from memory, and some contents satisfy it. What the code works out for itself, such as `1 << j`, is not.
    pub fn is_up_to_memory(&mut self, guard: Guard, holds: Formula, vars: &[Var]) -> Result<bool, Stop> {
        let are_loaded = vars.iter().filter(|var| self.is_data(**var)).all(|var| self.is_loaded(*var));
        Ok(are_loaded && self.is_possible(self.trace.formula(guard, 0).and(holds))?)
    }

    fn is_loaded(&self, var: Var) -> bool {
        let (mut pending, mut seen) = (vec![var], BTreeSet::new());
        while let Some(var) = pending.pop() {
            let it = &self.variables[var];
            let symbol =
                it.memory.and_then(|base| self.trace.memory.symbol(base)).map(|id| &self.file.unit.symbols[id]);
            if it.memory.is_some() && !symbol.is_some_and(|it| it.ty.is_const && it.initialiser.is_some()) {
                return true;
            }
            pending.extend(it.sources.iter().filter(|source| seen.insert(source.index())));
        }
        false
    }

    /// The values that the file itself gives to the sizes in a formula: by a global's only value, and by each call.
    fn known_sizes(&self, formula: &Formula) -> Vec<Formula> {
        let starts = formula.variables().into_iter().filter_map(|var| match &self.variables[var].role {
            Role::Guessed(known) if self.variables[var].scope == Default::default() && known.variables() == [var] => {
                Some(known.clone())
            }
            _ => None,
        });
        let starts = Formula::all(starts);
        let calls = self.file.aliases.constant_arguments(self.function.symbol).map(|arguments| {
            let given = self.trace.parameters.iter().zip(arguments);
            starts.clone().and(Formula::all(given.filter_map(|(var, value)| Some((*var)?.equals(value?)))))
        });
        let mut cases = Vec::from_iter(calls.chain([starts.clone()]));
        cases.dedup();
        cases
    }

    /// Adds a condition to those that have the same purpose, in place of any that it implies.
    pub fn assume_so_that(&mut self, condition: Formula, text: String, purpose: &'static str) -> Result<(), Stop> {
        for earlier in std::mem::take(&mut self.stated) {
            if earlier.purpose != purpose || !self.is_refuted(&condition.clone().and(!earlier.condition.clone()))? {
                self.stated.push(earlier);
            }
        }
        let text = if text.contains("||") { format!("({text})") } else { text };
        self.stated.push(Stated { condition, text, purpose });
        let texts = Vec::from_iter(self.stated.iter().filter(|it| it.purpose == purpose).map(|it| &it.text[..]));
        let ending = format!(", so that {purpose}");
        self.outcome.assumptions.retain(|it| !it.ends_with(&ending));
        self.outcome.assumptions.push(texts.join(" && ") + &ending);
        Ok(())
    }

    /// Assumes something of an expression that no condition on sizes says.
    pub fn assume_of(&mut self, span: Span, claim: &str) {
        let text = format!("`{}` {claim}", self.quote(span));
        self.unstated.push(Refusal::new(span, format!("no affine condition says when {text}")));
        self.assume(text);
    }

    pub fn stays_in_rows(&mut self, position: usize) -> Result<bool, Stop> {
        if let Some(known) = self.rows.get(&position) {
            return Ok(*known);
        }
        let (access, mut stays) = (&self.trace.accesses[position], true);
        for step in &access.place.path {
            let Step::Index(index, Extent::Row(length)) = step else { continue };
            // Two iterations that see one object with rows of different lengths can be compared only when it is flat.
            let scope = self.variables.scope(length.variables());
            let object = self.variables[access.place.version].scope;
            if scope.is_inside(self.root) && scope.join(object) != object {
                stays = false;
                continue;
            }
            let is_short = length.as_constant().is_some_and(|length| *length < 2 * LONG_ROW);
            let holds = index.within(Term::ZERO..=length - 1);
            match self.settle(access.guard, holds, if is_short { LONG_SHORT_ROW } else { LONG_ROW })? {
                Settled::Proved => {}
                Settled::If(condition, text) => {
                    self.assume_so_that(condition, text, "subscripts stay in their rows")?
                }
                Settled::Data | Settled::Sometimes => self.assume_of(access.span, "stays in its row"),
                Settled::Refuted => stays = false,
            }
        }
        self.rows.insert(position, stays);
        Ok(stays)
    }

    /// Some fits, with all that they rely on in turn.
    pub fn with_needs(&self, fits: impl Iterator<Item = usize>) -> BTreeSet<usize> {
        let (trace, mut all, mut pending) = (self.trace, BTreeSet::new(), Vec::from_iter(fits));
        while let Some(at) = pending.pop() {
            if all.insert(at) {
                pending.extend(
                    trace
                        .chain(trace.fits[at].guard)
                        .flat_map(|it| &trace.conditions[it].needs)
                        .chain(&trace.fits[at].needs),
                );
            }
        }
        all
    }

    /// The operations that were taken not to wrap round, and that must be modelled as wrapping instead.
    pub fn settle_wraps(&mut self) -> Result<Vec<Span>, Stop> {
        let (trace, mut wraps) = (self.trace, Vec::new());
        // A condition decides which accesses and barriers there are at all, and a subscript whether two are told apart.
        let root = &trace.frames[self.root];
        let conditions = (root.start.conditions..root.end.conditions).chain(trace.chain(root.guard));
        let written =
            Vec::from_iter(trace.accesses[root.accesses()].iter().filter(|it| it.is_write).map(|it| it.place.base));
        let places = trace.accesses[root.accesses()]
            .iter()
            .filter(|it| !it.place.needs.is_empty() && written.contains(&it.place.base));
        let needs = conditions.flat_map(|at| &trace.conditions[at].needs).chain(places.flat_map(|it| &it.place.needs));
        for at in self.with_needs(needs.chain(&self.relied).copied()) {
            let fit = &trace.fits[at];
            match self.settle(fit.guard, fit.holds.clone(), LONG)? {
                Settled::Proved => {}
                Settled::If(condition, text) => self.assume_so_that(condition, text, "nothing wraps round")?,
                Settled::Sometimes => self.assume_of(fit.span, "does not wrap round"),
                Settled::Data | Settled::Refuted => wraps.push(fit.span),
            }
        }
        Ok(wraps)
    }
}
