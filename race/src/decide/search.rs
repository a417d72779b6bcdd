//! Looks for a point at which every product and every lookup is exact, by splitting into cases.
//!
//! The solver may answer `x = 3, y = 5, p = 1` for `p = x·y`. If `y` can only be 4 or 5, the cases `p = 4x`
//! and `p = 5x` are linear and settle the question. Likewise a wrong `v = T[e]` is split into the position
//! that the point has, whose entry is then known, and the positions to either side.

use crate::encode::{Encoding, Lookup, Product};
use crate::model::Doubt;
use omega::{Formula, Int, Model, Solver, Stop, System, Term, Var};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// The most values on which a factor is split.
const FEW: usize = 16;
/// Parameters are tried from 0 to this, in at most so many combinations.
const SMALL: i64 = 8;
const COMBINATIONS: usize = 1000;
/// How deep cases may nest.
const MAX_DEPTH: usize = 200;

/// A point, or that there is none, or why neither is known.
pub(crate) type Answer = Result<Option<Model>, Doubt>;

pub(crate) struct Search<'s> {
    system: &'s mut System,
    solver: &'s mut Solver,
    products: &'s [Product],
    lookups: &'s [Lookup<'s>],
    defined: Formula,
    case: Case,
}

/// What the present case has fixed.
#[derive(Clone, Default)]
struct Case {
    depth: usize,
    values: BTreeMap<Var, Int>,
    /// The variables of the products and lookups that the system now describes exactly.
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
    is_open: bool,
}

impl Cases {
    fn add(&mut self, answer: Answer) -> Answer {
        if answer != Err(Doubt::Nonlinear) {
            return answer;
        }
        self.is_open = true;
        Ok(None)
    }

    fn first_point(mut self, answers: impl Iterator<Item = Answer>) -> Answer {
        for answer in answers {
            if let Some(model) = self.add(answer)? {
                return Ok(Some(model));
            }
        }
        if self.is_open { Err(Doubt::Nonlinear) } else { Ok(None) }
    }
}

impl Product {
    fn is_exact(&self, model: &Model) -> bool {
        let [a, b] = self.factors.each_ref().map(|factor| factor.evaluate(model.values()));
        a.zip(b).is_some_and(|(a, b)| a * b == model[self.value])
    }
}

fn value_at(term: &Term, model: &Model) -> Result<Int, Stop> {
    term.evaluate(model.values()).ok_or(Stop::Depth)
}

impl<'s> Search<'s> {
    pub fn new(encoding: &'s mut Encoding, solver: &'s mut Solver) -> Search<'s> {
        let Encoding { system, products, lookups, defined, .. } = encoding;
        let settled = lookups.iter().filter(|lookup| lookup.is_spelled_out()).map(|lookup| lookup.value).collect();
        let case = Case { settled, ..Case::default() };
        Search { system, solver, products, lookups, defined: Formula::all(defined.iter().cloned()), case }
    }

    /// Does some work in a case of its own, and then forgets what that required and fixed.
    fn scoped(&mut self, work: impl FnOnce(&mut Self) -> Answer) -> Answer {
        if self.case.depth == MAX_DEPTH {
            return Err(Stop::Depth.into());
        }
        let outer = self.case.clone();
        self.case.depth += 1;
        self.system.push();
        let answer = work(self);
        self.system.pop();
        self.case = outer;
        answer
    }

    fn solve(&mut self) -> Answer {
        Ok(self.solver.solve(self.system).decided()?)
    }

    fn solve_with(&mut self, condition: Formula) -> Answer {
        self.system.push();
        self.system.require(condition);
        let answer = self.solve();
        self.system.pop();
        answer
    }

    /// Gives a term a value, and settles the lookups and the products that this makes linear.
    fn fix(&mut self, term: &Term, value: &Int) {
        self.system.require(term.equals(value));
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
                self.system.require(lookup.value.equals(entry));
            }
        }
        for Product { value: product, factors: [left, right] } in self.products {
            let line = match (known(&self.case, left), known(&self.case, right)) {
                (Some(a), Some(b)) => Term::from(a * b),
                (Some(a), None) => right * a,
                (None, Some(b)) => left * b,
                (None, None) => continue,
            };
            if let Some(constant) = line.as_constant() {
                self.case.values.insert(*product, constant.clone());
            }
            if self.case.settled.insert(*product) {
                self.system.require(product.equals(line));
            }
        }
    }

    fn split_at(&mut self, term: &Term, value: &Int) -> Answer {
        self.scoped(|search| {
            search.fix(term, value);
            search.split()
        })
    }

    /// Splits on lookups, and on factors that have few values, until a point is exact or none is left.
    pub fn split(&mut self) -> Answer {
        let Some(mut model) = self.solve()? else { return Ok(None) };
        let mut is_defined = self.defined.evaluate(model.values()) == Some(true);
        if !is_defined && let Some(better) = self.solve_with(self.defined.clone())? {
            (model, is_defined) = (better, true);
        }
        if let Some(wrong) = self.lookups.iter().find(|lookup| !lookup.is_exact(&model)) {
            return self.split_lookups(wrong, &model);
        }
        let (exact, inexact): (Vec<&Product>, Vec<_>) = self.products.iter().partition(|it| it.is_exact(&model));
        if is_defined && inexact.is_empty() {
            return Ok(Some(model));
        }
        if is_defined && let Some(nearby) = self.exact_point_near(&model)? {
            return Ok(Some(nearby));
        }
        let mut factors: Vec<&Term> = Vec::new();
        let open = inexact.into_iter().chain(exact).filter(|product| !self.case.settled.contains(&product.value));
        for factor in open.flat_map(|product| product.factors.iter().rev()) {
            if !factors.contains(&factor) {
                factors.push(factor);
            }
        }
        if let Some((factor, values)) = self.few_values(&factors, &model)? {
            return Cases::default().first_point(values.iter().map(|value| self.split_at(factor, value)));
        }
        // A factor may have few values only because of entries that have not been read.
        let in_factors: Vec<Var> = factors.into_iter().flat_map(Term::variables).collect();
        let unread = |it: &&Lookup| in_factors.contains(&it.value) && !self.case.settled.contains(&it.value);
        match self.lookups.iter().find(unread) {
            Some(lookup) => self.walk(lookup),
            None => Err(Doubt::Nonlinear),
        }
    }

    /// Keeping a point's lookups and second factors often leaves an exact point.
    fn exact_point_near(&mut self, model: &Model) -> Answer {
        let mut kept = vec![self.defined.clone()];
        for Product { value, factors: [digit, radix] } in self.products {
            let scale = value_at(radix, model)?;
            kept.extend([radix.equals(&scale), value.equals(digit * scale)]);
        }
        for lookup in self.lookups.iter().filter(|lookup| !self.case.settled.contains(&lookup.value)) {
            kept.push(lookup.index.equals(value_at(&lookup.index, model)?));
            kept.push(lookup.value.equals(&model[lookup.value]));
        }
        self.solve_with(Formula::all(kept))
    }

    /// The first factor that has few values, with those.
    fn few_values(&mut self, factors: &[&'s Term], model: &Model) -> Result<Option<(&'s Term, BTreeSet<Int>)>, Doubt> {
        let mut seen = vec![BTreeSet::new(); factors.len()];
        let note = |seen: &mut [BTreeSet<Int>], model: &Model| {
            for (values, factor) in seen.iter_mut().zip(factors) {
                values.insert(value_at(factor, model)?);
            }
            Ok::<_, Stop>(())
        };
        note(&mut seen, model)?;
        // Where all factors can grow together, one series of points shows that each has many values.
        while seen.first().is_some_and(|values| values.len() <= FEW) {
            let greater = factors.iter().zip(&seen).filter_map(|(it, values)| Some(it.greater_than(values.last()?)));
            let Some(model) = self.solve_with(Formula::all(greater))? else { break };
            note(&mut seen, &model)?;
        }
        for (at, factor) in factors.iter().enumerate() {
            while seen[at].len() <= FEW {
                match self.solve_with(outside(factor, &seen[at]))? {
                    Some(model) => note(&mut seen, &model)?,
                    None => return Ok(Some((factor, seen.swap_remove(at)))),
                }
            }
        }
        Ok(None)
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
                        search.system.require(lookup.in_range().implies(window.entries));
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
            search.system.require(!lookup.in_range());
            search.case.settled.insert(lookup.value);
            search.split()
        });
        cases.first_point(std::iter::once(out_of_range))
    }

    /// A point at small values of the parameters. Finding none proves nothing.
    pub fn small_params(&mut self, params: &[Var]) -> Answer {
        let mut options = Vec::new();
        for param in params {
            let mut values = Vec::new();
            for value in 0..=SMALL {
                if self.solve_with(param.equals(value).and(self.defined.clone()))?.is_some() {
                    values.push(Int::from(value));
                }
            }
            // A parameter that cannot be small is left to the split.
            if !values.is_empty() {
                options.push((Term::from(param), values));
            }
        }
        if options.is_empty() {
            return Ok(None);
        }
        let counts: Vec<usize> = options.iter().map(|(_, values)| values.len()).collect();
        let answers = by_sum(counts).take(COMBINATIONS).map(|choice| {
            self.scoped(|search| {
                for ((param, values), at) in options.iter().zip(choice) {
                    search.fix(param, &values[at]);
                }
                search.split()
            })
        });
        match Cases::default().first_point(answers) {
            Err(Doubt::Nonlinear) => Ok(None),
            answer => answer,
        }
    }

    /// Tries every value of each pid, which comes with its extent.
    pub fn enumerate(&mut self, pids: &[(Term, i64)]) -> Answer {
        let [(pid, extent), rest @ ..] = pids else { return self.split() };
        if self.solve()?.is_none() {
            return Ok(None);
        }
        Cases::default().first_point((0..*extent).map(|value| {
            self.scoped(|search| {
                search.fix(pid, &value.into());
                search.enumerate(rest)
            })
        }))
    }
}

/// That a term has none of these values. Neighbours are left out as one interval, which keeps the cases few.
fn outside(term: &Term, values: &BTreeSet<Int>) -> Formula {
    let values = Vec::from_iter(values);
    let intervals = values.chunk_by(|a, b| *b - *a == 1);
    Formula::all(intervals.map(|interval| !term.within(interval[0]..=interval[interval.len() - 1])))
}

/// Every choice of one position below each count, those with the smaller sums first.
fn by_sum(counts: Vec<usize>) -> impl Iterator<Item = Vec<usize>> {
    let mut queue = VecDeque::from([vec![0; counts.len()]]);
    std::iter::from_fn(move || {
        let choice = queue.pop_front()?;
        // Raising only the last raised position or a later one reaches each choice once.
        let last_raised = choice.iter().rposition(|at| *at > 0).unwrap_or(0);
        for raised in last_raised..counts.len() {
            if choice[raised] + 1 < counts[raised] && queue.len() < COMBINATIONS {
                let mut next = choice.clone();
                next[raised] += 1;
                queue.push_back(next);
            }
        }
        Some(choice)
    })
}
