//! Finds the counters, and bounds how far each can count.
//!
//! On a grid of 3 by 4, the adds to `tickets[pid0]` that meet at one element agree on `pid0` and may have any `pid1`. So there
//! are at most 4 of them, and whoever reads 3 comes after all others. That bound is what makes a last ticket or a barrier safe.

use super::asker::Asker;
use crate::encode::{Counted, Encoding, Event};
use crate::model::{Action, Scope};
use omega::{Formula, Int, Optimum, Term};

/// An add or a poll, and what it adds.
type Member = (usize, Int);

/// At most how many events of an operation there are at one place, and whether that is each place's number.
type Count = (Option<Term>, bool);

fn sign(step: &Int) -> Int {
    step.signum().into()
}

fn require(holds: bool, why: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(why.to_owned()) }
}

impl Asker<'_, '_> {
    /// The adds and polls of this add's counter, or why it has none.
    pub(super) fn counter(&mut self, seed: usize) -> Result<Vec<(usize, Counted)>, String> {
        let launch = self.subject.launch;
        require(launch.ops[seed].action == Action::Add, "it is not an `add`")?;
        self.solver.spend(launch.ops.len()).map_err(|stop| stop.to_string())?;
        require(launch.is_whole(seed), "its address is not one whole element")?;
        require(launch.tensor(seed).init.is_some(), "its element has no `Init`")?;
        let step =
            self.step(seed).filter(|step| !step.is_zero()).ok_or("its `Value` is not a constant other than 0")?;
        let group = self.group(seed);
        let steps = group.iter().filter_map(|op| Some((*op, self.step(*op)?)));
        let alike = Vec::from_iter(steps.filter(|(_, own)| own.signum() != -step.signum()));
        let alone = Vec::from_iter(alike.iter().filter(|(op, own)| *op == seed || own.is_zero()).cloned());
        // A further add that waits for the last ticket is better taken for a reset, which keeps the bound tight.
        let first = (alone.len() < alike.len()).then(|| self.counted(&alone, &group).ok()).flatten();
        first.map_or_else(|| self.counted(&alike, &group), Ok)
    }

    /// What a tracked add or load of a whole element adds, if that is constant.
    fn step(&self, op: usize) -> Option<Int> {
        let launch = self.subject.launch;
        match Some(&launch.ops[op]).filter(|it| it.is_tracked() && launch.is_whole(op))? {
            it if it.action == Action::Add => self.encoding().term(0, it.value.as_ref()?).as_constant().cloned(),
            it => (!it.changes()).then_some(Int::ZERO).filter(|_| it.action != Action::CompareExchange),
        }
    }

    fn counted(&mut self, members: &[Member], group: &[usize]) -> Result<Vec<(usize, Counted)>, String> {
        let ops = &self.subject.launch.ops;
        let is_in_scope = members.len() == 1 || members.iter().all(|(op, _)| ops[*op].scope != Scope::Cta);
        require(is_in_scope, "an atomic on its counter has the scope `cta`")?;
        let adds = Vec::from_iter(members.iter().filter(|(_, step)| !step.is_zero()).cloned());
        let unit = adds.iter().fold(Int::ZERO, |unit, (_, step)| unit.gcd(step) * sign(step));
        let share = |step: &Int| step.div_floor(&unit).unwrap_or_default();
        let counts = Vec::from_iter(adds.iter().map(|(op, _)| self.count(*op)));
        let is_exact = counts.iter().all(|(_, is_exact)| *is_exact) && adds.iter().all(|(_, step)| *step == unit);
        // The ranks that the adds up to each can take.
        let mut total = Some(Term::ZERO);
        let totals = Vec::from_iter(adds.iter().zip(counts).map(|((_, step), (count, _))| {
            total = total.take().zip(count).map(|(total, count)| total + count * share(step));
            total.clone()
        }));
        if let Some(total) = &total {
            require(!adds.iter().any(|(op, _)| self.may_wrap(*op, total * &unit)), "the counter may wrap around")?;
        }
        for &other in group.iter().filter(|op| members.iter().all(|(member, _)| member != *op)) {
            // A poll could come after a reset.
            let end = total.as_ref().filter(|_| adds.len() == members.len()).map(|total| total * &unit);
            let interferes = members.iter().any(|(op, _)| self.interferes([*op, other], &adds, end.as_ref()));
            require(!interferes, &format!("`{}` may write the counter too", ops[other].name))?;
        }
        let phases = Vec::from_iter((0..adds.len()).filter_map(|at| {
            let full = totals[at].as_ref()?;
            let is_phase = adds[at + 1..].iter().all(|(op, _)| self.waits_for(*op, members, &unit, full));
            is_phase.then_some((adds[at].0, full))
        }));
        let class = |(op, step): &Member| {
            let phase = phases.iter().find(|(last, _)| op <= last && !step.is_zero()).map(|(_, full)| (*full).clone());
            (*op, Counted { unit: unit.clone(), share: share(step), most: phase.or(total.clone()), is_exact })
        };
        Ok(members.iter().map(class).collect())
    }

    fn may_wrap(&mut self, op: usize, growth: Term) -> bool {
        let limit = (1..self.subject.launch.width(op).min(64)).fold(Int::from(128), |limit, _| limit * 256);
        self.may(|it| {
            let event = Event { view: 0, op };
            it.active(event).and(!(it.initial(event) + it.term(0, &growth)).within(-&limit..=&limit - 1))
        })
    }

    /// Whether `other` may touch the member's counter, unless its own instance has just drawn the last ticket there. Until the
    /// first such write the counter is pure, so by then every add has been made.
    fn interferes(&mut self, [member, other]: [usize; 2], adds: &[Member], growth: Option<&Term>) -> bool {
        self.may_meet([member, other], |it, [counter, Event { view, .. }]| {
            let Some(growth) = growth else { return true.into() };
            !Formula::any(adds.iter().filter(|(op, _)| *op < other).map(|(op, step)| {
                let draw = Event { view, op: *op };
                let counted = (it.read(draw) - it.initial(draw)) * sign(step);
                let is_last = (&counted + step.abs()).at_least(it.term(0, growth) * sign(step));
                Formula::all([it.active(draw), it.same_place(counter, draw), is_last.or(counted.less_than(0))])
            }))
        })
    }

    /// Whether an add always follows an await that saw this rank. If all later adds do, then the lower ranks go to the
    /// earlier adds alone, so one counter can serve several barriers.
    fn waits_for(&mut self, add: usize, members: &[Member], unit: &Int, rank: &Term) -> bool {
        let ops = &self.subject.launch.ops;
        let earlier = members.iter().filter(|(op, _)| *op < add && ops[*op].loops.is_empty());
        let awaits = Vec::from_iter(earlier.filter_map(|(op, _)| Some((*op, ops[*op].until.as_ref()?))));
        !awaits.is_empty()
            && !self.may(|it| {
                let add = Event { view: 0, op: add };
                let is_early = Formula::all(awaits.iter().map(|(op, until)| {
                    let wait = Event { view: 0, op: *op };
                    let seen = (it.read(wait) - it.initial(wait)) * sign(unit);
                    let has_seen = it.same_place(add, wait).and(seen.at_least(it.term(0, rank) * unit.abs()));
                    it.active(wait).implies(it.formula(0, until).and(!has_seen))
                }));
                it.active(add).and(is_early)
            })
    }

    /// The product, over the coordinates, of how many values each can have among events that agree on those before.
    fn count(&mut self, op: usize) -> Count {
        let launch = self.subject.launch;
        let (used, loops) = (launch.parts(launch.ops[op].index.variables()), launch.ops[op].loops.len());
        let is_prompt = launch.ops[..op].iter().all(|it| it.until.is_none());
        let mut is_exact = loops == 0 && is_prompt && !self.may(|it| !it.active(Event { view: 0, op }));
        let mut count = Some(Term::from(1));
        for axis in 0..3 + loops {
            let extent = launch.grid.get(axis);
            let is_used = extent.is_none() || used.contains(&omega::Var::at(axis)) || !is_exact;
            let values = (is_used && extent != Some(&1.into())).then(|| self.values_along(op, axis)).flatten();
            let values = values
                .filter(|values| extent.is_none_or(|extent| self.may(|it| it.term(0, extent).greater_than(values))));
            is_exact &= !is_used || extent == Some(&1.into()) || values == Some(Int::ONE) && self.is_fixed(op, axis);
            count = count.zip(values.map(Term::from).or(extent.cloned())).map(|(count, values)| count.times(values));
        }
        (count, is_exact)
    }

    /// Whether the place fixes this coordinate, whatever the others are.
    fn is_fixed(&mut self, op: usize, axis: usize) -> bool {
        !self.may_meet([op, op], |it, [a, b]| it.coordinates(a)[axis].differs_from(&it.coordinates(b)[axis]))
    }

    /// Values that lie within `spread` of each other, and at least `gap` apart, number at most `spread / gap + 1`.
    fn values_along(&mut self, op: usize, axis: usize) -> Option<Int> {
        self.solver.spend(1).ok()?;
        let mut encoding = self.encoding();
        let distance = apart(&mut encoding, op, axis);
        encoding.finish();
        let system = &encoding.system;
        let bounds = self.timed(|solver| Ok([solver.minimize(system, &distance), solver.maximize(system, &distance)]));
        match bounds.ok()? {
            [Optimum::Unsat, _] => Some(Int::ONE),
            [Optimum::Attained(gap, _), Optimum::Attained(spread, _)] => Some(spread.div_floor(&gap)? + 1),
            _ => None,
        }
    }
}

/// Requires two events at one place that first differ in this coordinate, and gives their distance there.
fn apart(encoding: &mut Encoding, op: usize, axis: usize) -> Term {
    let [a, b] = [0, encoding.any_instance()].map(|view| Event { view, op });
    let [low, high] = [a, b].map(|event| encoding.coordinates(event));
    let agree = Formula::all(low.iter().zip(&high).take(axis).map(|(low, high)| low.equals(high)));
    let distance = &high[axis] - &low[axis];
    let meet = [encoding.active(a), encoding.active(b), encoding.same_place(a, b), agree, distance.at_least(1)];
    encoding.system.require(Formula::all(meet));
    distance
}
