//! The operations that make one relation from others.
//!
//! Each is its definition, written as a formula. The least image of `x` under `R` is the `y` with
//! `R(x, y) and not exists z : R(x, z) and z < y`, where `<` is lexicographic.

use super::{Part, Relation, Space, Tuple, space};
use crate::{Formula, Var};

impl Relation {
    /// The points of either.
    pub fn union(&self, other: &Relation) -> Relation {
        let [first, second] = self.aligned(other);
        Relation::of(&first.params, first.parts.into_iter().chain(second.parts))
    }

    /// The points of both. As in isl, a set of parameters alone restricts the parameters of the other.
    pub fn intersection(&self, other: &Relation) -> Relation {
        let [mut first, mut second] = self.aligned(other);
        if first.on_params().is_some() {
            std::mem::swap(&mut first, &mut second);
        }
        let condition =
            |space: &[Tuple]| second.on_params().or_else(|| Some(second.parts.get(space)?.condition.clone()));
        first.map(|space, part| Some((space.to_vec(), part.and(condition(space)?))))
    }

    /// The condition of a set that has no tuples.
    fn on_params(&self) -> Option<Formula> {
        self.parts.get(&[][..]).filter(|_| self.parts.len() == 1).map(|part| part.condition.clone())
    }

    /// The points that are not in the other.
    pub fn difference(&self, other: &Relation) -> Relation {
        let [first, second] = self.aligned(other);
        let outside = |space: &[Tuple]| second.parts.get(space).map_or(true.into(), |part| !part.condition.clone());
        first.map(|space, part| Some((space.to_vec(), part.and(outside(space)))))
    }

    /// `y -> x` for each `x -> y`.
    pub fn inverse(&self) -> Relation {
        self.map(|space, part| {
            let [from, to] = space else { return None };
            let (y, x) = (self.vars(0..to.len), self.vars(to.len..to.len + from.len));
            let names = [&part.names[from.len..], &part.names[..from.len]].concat();
            Some((vec![to.clone(), from.clone()], Part { names, condition: self.at(part, &[&x, &y]) }))
        })
    }

    /// Composition: `x -> z` wherever this has `x -> y` and `next` has `y -> z`. For a set, it is the image under `next`.
    pub fn then(&self, next: &Relation) -> Relation {
        let [first, second] = self.aligned(next);
        let compose = |(space, part): (&Space, &Part), (onward, other): (&Space, &Part)| {
            let ((middle, from), [start, to]) = (space.split_last()?, &onward[..]) else { return None };
            (middle == start).then(|| {
                let kept = part.names.len() - middle.len;
                let all = kept + to.len;
                let [x, z, y] = [0..kept, kept..all, all..all + middle.len].map(|range| first.vars(range));
                let both = first.at(part, &[&x, &y]).and(first.at(other, &[&y, &z]));
                let names = [&part.names[..kept], &other.names[middle.len..]].concat();
                ([from, &onward[1..]].concat(), Part { names, condition: Formula::exists(y, both) })
            })
        };
        let pairs = first.parts.iter().flat_map(|a| second.parts.iter().filter_map(move |b| compose(a, b)));
        Relation::of(&first.params, pairs)
    }

    /// The pairs `x -> y` whose `x` is in the set, or whose parameters are in a set of those.
    pub fn restrict_domain(&self, set: &Relation) -> Relation {
        let [first, second] = self.aligned(set);
        first.map(|space, part| {
            let [_, _] = space else { return None };
            Some((
                space.to_vec(),
                part.and(second.on_params().or_else(|| Some(second.parts.get(&space[..1])?.condition.clone()))?),
            ))
        })
    }

    /// The set of each `x` that has an `x -> y`.
    pub fn domain(&self) -> Relation {
        self.map(|space, part| {
            let [from, _] = space else { return None };
            let condition = Formula::exists(self.vars(from.len..part.names.len()), part.condition.clone());
            Some((vec![from.clone()], Part { names: part.names[..from.len].to_vec(), condition }))
        })
    }

    /// The set of each `y` that has an `x -> y`.
    pub fn range(&self) -> Relation {
        self.inverse().domain()
    }

    /// The set of distances `y - x`, of the pairs `x -> y` whose two tuples are alike.
    pub fn deltas(&self) -> Relation {
        self.map(|space, part| {
            let [from, to] = space else { return None };
            (from == to).then(|| {
                let [delta, x, y] = [0, 1, 2].map(|at| self.vars(at * to.len..(at + 1) * to.len));
                let apart = Formula::all((0..to.len).map(|at| delta[at].equals(y[at] - x[at])));
                let condition = Formula::exists([&x[..], &y].concat(), self.at(part, &[&x, &y]).and(apart));
                (vec![from.clone()], Part { names: part.names[..from.len].to_vec(), condition })
            })
        })
    }

    /// For two schedules, the pairs `x -> y` such that this one runs `x` at a time before the other runs `y`. Times are
    /// compared lexicographically, and only within one space.
    ///
    /// ```
    /// use omega::{Relation, Solver};
    ///
    /// // Which write does each read see?
    /// let writes = Relation::parse("{ W[i] -> A[floor(i / 2)] : 0 <= i < 10 }")?;
    /// let reads = Relation::parse("{ R[j] -> A[j] }")?;
    /// let time = Relation::parse("{ W[i] -> [0, i]; R[j] -> [1, j] }")?;
    /// let last = reads.then(&writes.inverse()).intersection(&time.precedes(&time).inverse()).lexmax();
    /// assert!(last.is_equal(&Relation::parse("{ R[j] -> W[2j + 1] : 0 <= j < 5 }")?, &mut Solver::default())?);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn precedes(&self, other: &Relation) -> Relation {
        let plain = Relation::default();
        let order = self.parts.iter().filter_map(|(space, part)| {
            let [_, time] = &space[..] else { return None };
            let condition = is_before(&plain.vars(0..time.len), &plain.vars(time.len..2 * time.len));
            let names = &part.names[part.names.len() - time.len..];
            Some((vec![time.clone(), time.clone()], Part { names: [names, names].concat(), condition }))
        });
        let order = Relation { parts: order.collect(), ..Relation::default() };
        self.map(|space, part| (space.len() == 2).then(|| (space.to_vec(), part.clone())))
            .then(&order)
            .then(&other.inverse())
    }

    /// In each space, the lexicographically least point of a set, or the least `y` for each `x` of a relation. Where the
    /// points fall for ever there is none.
    pub fn lexmin(&self) -> Relation {
        self.unbeaten(is_before)
    }

    /// As [`Relation::lexmin`], for the greatest.
    pub fn lexmax(&self) -> Relation {
        self.unbeaten(|rival, own| is_before(own, rival))
    }

    /// Eliminates each dimension whose name is not wanted. Its tuple stays, and is shorter.
    pub fn project(&self, mut is_wanted: impl FnMut(&str) -> bool) -> Relation {
        self.map(|space, part| {
            let kept = Vec::from_iter(part.names.iter().map(|name| is_wanted(name)));
            let names = Vec::from_iter(part.names.iter().zip(&kept).filter(|it| *it.1).map(|it| it.0.clone()));
            let (mut visible, mut hidden) = (0.., names.len()..);
            let places = kept.iter().flat_map(|is_kept| if *is_kept { visible.next() } else { hidden.next() });
            let body = self.at(part, &[&Vec::from_iter(places.map(|at| Var::at(self.params.len() + at)))]);
            let condition = Formula::exists(self.vars(names.len()..kept.len()), body);
            Some((space::shrunk(space, &mut kept.into_iter()), Part { names, condition }))
        })
    }

    fn unbeaten(&self, beats: impl Fn(&[Var], &[Var]) -> Formula) -> Relation {
        self.map(|space, part| {
            let (all, len) = (part.names.len(), space.last().map_or(0, |tuple| tuple.len));
            let [x, own, rival] = [0..all - len, all - len..all, all..all + len].map(|range| self.vars(range));
            let is_better = self.at(part, &[&x, &rival]).and(beats(&rival, &own));
            Some((space.to_vec(), part.and(!Formula::exists(rival, is_better))))
        })
    }

    fn map(&self, mut change: impl FnMut(&[Tuple], &Part) -> Option<(Space, Part)>) -> Relation {
        Relation::of(&self.params, self.parts.iter().filter_map(|(space, part)| change(space, part)))
    }
}

impl Part {
    fn and(&self, condition: Formula) -> Part {
        Part { names: self.names.clone(), condition: self.condition.clone().and(condition) }
    }
}

fn is_before(first: &[Var], second: &[Var]) -> Formula {
    let tied = |len: usize| Formula::all((0..len).map(|at| first[at].equals(second[at])));
    Formula::any((0..first.len()).map(|at| tied(at).and(first[at].less_than(second[at]))))
}
