//! Looks for a point at which every lookup is exact, by splitting into cases.
//!
//! The solver knows little of a long table, and may answer `v = 7` for a `v = T[e]` that is 4. Then the question is split into
//! the position that the point has, whose entry is then known, and the positions to either side.

use crate::encode::{Encoding, Lookup};
use crate::model::Doubt;
use omega::{Formula, Int, Model, Solver, Stop, Term, Var};
use std::collections::{BTreeMap, BTreeSet};

/// How deep cases may nest.
const MAX_DEPTH: usize = 200;

/// A point, or that there is none, or why neither is known.
pub(crate) type Answer = Result<Option<Model>, Doubt>;

impl Encoding<'_> {
    pub fn decide(&mut self, solver: &mut Solver) -> Answer {
        self.finish();
        let (lookups, defined) = (std::mem::take(&mut self.lookups), Formula::all(self.defined.iter().cloned()));
        let settled = lookups.iter().filter(|lookup| lookup.is_spelled_out()).map(|lookup| lookup.value).collect();
        let case = Case { settled, ..Case::default() };
        let answer = Search { encoding: self, solver, lookups: &lookups, defined, case }.split();
        self.lookups = lookups;
        answer
    }
}

struct Search<'s, 'l> {
    encoding: &'s mut Encoding<'l>,
    solver: &'s mut Solver,
    lookups: &'s [Lookup<'l>],
    defined: Formula,
    case: Case,
}

/// What the present case has fixed.
#[derive(Clone, Default)]
struct Case {
    depth: usize,
    values: BTreeMap<Var, Int>,
    /// The variables of the lookups that the system now describes exactly.
    settled: BTreeSet<Var>,
}

impl Case {
    fn value(&self, term: &Term) -> Option<Int> {
        let rest = term.substitute(|var| self.values.get(&var).map_or(var.into(), Term::from));
        rest.as_constant().cloned()
    }
}

/// Gathers the answers of cases. One open case leaves them all open, unless another has a point.
#[derive(Default)]
struct Cases {
    open: Option<Doubt>,
}

impl Cases {
    fn add(&mut self, answer: Answer) -> Answer {
        let Err(doubt @ (Doubt::Nonlinear | Doubt::Product(_))) = answer else { return answer };
        self.open.get_or_insert(doubt);
        Ok(None)
    }

    fn end_with(mut self, last: Answer) -> Answer {
        self.add(last)?.map_or(self.open.map_or(Ok(None), Err), |model| Ok(Some(model)))
    }
}

impl Search<'_, '_> {
    /// Does some work in a case of its own, and then forgets what that required and fixed.
    fn scoped(&mut self, work: impl FnOnce(&mut Self) -> Answer) -> Answer {
        if self.case.depth == MAX_DEPTH {
            return Err(Stop::Depth.into());
        }
        let outer = self.case.clone();
        self.case.depth += 1;
        self.encoding.system.push();
        let answer = work(self);
        self.encoding.system.pop();
        self.case = outer;
        answer
    }

    fn solve(&mut self) -> Answer {
        self.solver.solve(&self.encoding.system).decided().map_err(|stop| self.encoding.doubt(stop, self.solver))
    }

    fn solve_with(&mut self, condition: Formula) -> Answer {
        self.encoding.system.push();
        self.encoding.system.require(condition);
        let answer = self.solve();
        self.encoding.system.pop();
        answer
    }

    /// Gives a term a value, and settles the lookups whose index this fixes.
    fn fix(&mut self, term: &Term, value: &Int) {
        self.encoding.system.require(term.equals(value));
        if let ([(var, coefficient)], []) = (term.vars(), term.ops())
            && *coefficient == 1
        {
            self.case.values.insert(*var, value - term.constant());
        }
        let known = |case: &Case, other: &Term| case.value(other).or_else(|| case.value(&(other - term + value)));
        for lookup in self.lookups {
            let Some(index) = known(&self.case, &lookup.index) else { continue };
            self.case.settled.insert(lookup.value);
            if let Some(entry) = index.to_i64().and_then(|at| lookup.entries.get(usize::try_from(at).ok()?))
                && self.case.values.insert(lookup.value, entry.clone()).as_ref() != Some(entry)
            {
                self.encoding.system.require(lookup.value.equals(entry));
            }
        }
    }

    fn split_at(&mut self, term: &Term, value: &Int) -> Answer {
        self.scoped(|search| {
            search.fix(term, value);
            search.split()
        })
    }

    /// Splits on lookups until a point is exact or none is left.
    fn split(&mut self) -> Answer {
        let Some(mut model) = self.solve()? else { return Ok(None) };
        let mut is_defined = self.defined.evaluate(model.values()) == Some(true);
        if !is_defined && let Some(better) = self.solve_with(self.defined.clone())? {
            (model, is_defined) = (better, true);
        }
        match self.lookups.iter().find(|lookup| !lookup.is_exact(&model)) {
            Some(wrong) => self.split_lookups(wrong, &model),
            None if is_defined => Ok(Some(model)),
            None => Err(Doubt::Nonlinear),
        }
    }

    /// Settles a lookup that is confined to a few entries, or else goes through the positions of a wrong one.
    fn split_lookups(&mut self, wrong: &Lookup, model: &Model) -> Answer {
        for lookup in self.lookups {
            let Some(at) = lookup.position(model).filter(|_| !self.case.settled.contains(&lookup.value)) else {
                continue;
            };
            for window in [lookup.near_value(&model[lookup.value]), lookup.near_position(at)] {
                let is_inside = window.inside.evaluate(model.values()) == Some(true);
                if is_inside && self.solve_with(lookup.in_range().and(!window.inside))?.is_none() {
                    return self.scoped(|search| {
                        search.encoding.system.require(lookup.in_range().implies(window.entries));
                        search.case.settled.insert(lookup.value);
                        search.split()
                    });
                }
            }
        }
        self.walk(wrong)
    }

    /// Tries each position that a lookup can have, and then none.
    fn walk(&mut self, lookup: &Lookup) -> Answer {
        let mut cases = Cases::default();
        let mut untried = Vec::new();
        untried.push(0..lookup.entries.len());
        while let Some(positions) = untried.pop() {
            let Some(model) = self.solve_with(lookup.among(&positions))? else { continue };
            let at = lookup.position(&model).ok_or(Stop::Unverified)?;
            if let Some(model) = cases.add(self.split_at(&lookup.index, &at.into()))? {
                return Ok(Some(model));
            }
            untried.extend([at + 1..positions.end, positions.start..at].into_iter().filter(|rest| !rest.is_empty()));
        }
        let out_of_range = self.scoped(|search| {
            search.encoding.system.require(!lookup.in_range());
            search.case.settled.insert(lookup.value);
            search.split()
        });
        cases.end_with(out_of_range)
    }
}
